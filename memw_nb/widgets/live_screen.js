// A desktop's picture that reports a person's input as actions, in the screenshot's pixels.

import { enlarges, sendUnlessGone } from "./base.js";

const SLIP = 5; // how far, in the page's pixels, a click may move before it is a drag
const PAUSE = 280; // ms after which a click is not a double click, and a scroll has ended
const NOTCH = [100, 3, 1]; // a wheel's notch, by deltaMode
const REST = 400; // ms after which a pointer at rest is a hover
const HEARTBEAT = 5000;
const BUTTONS = ["left", "middle", "right"];
const MODIFIERS = { ctrlKey: "ctrl", altKey: "alt", shiftKey: "shift" };
const NAMED = /^(enter|tab|backspace|delete|escape|home|end|pageup|pagedown|insert|up|down|left|right|f\d+)$/;

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

function shape(tag, attributes, parent) {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** pyautogui's name for a key or a shortcut; null for whatever gives text. */
function keysOf(event, command) {
  const key = event.key.toLowerCase().replace("arrow", "");
  const control = event.ctrlKey || event.metaKey;
  const composed = event.getModifierState("AltGraph") || (event.altKey && !control && !/^[a-z]$/.test(key));
  const shortcut = key.length === 1 && (control || event.altKey) && !composed;
  if (event.isComposing || !(NAMED.test(key) || shortcut) || (control && key === "v")) return null;
  return [...heldKeys(event, command), key === " " ? "space" : key].join("+");
}

/** `command` is what a Mac's Command key is to the desktop: itself, or Ctrl. */
function heldKeys(event, command) {
  const held = Object.entries({ ...MODIFIERS, metaKey: command }).filter(([flag]) => event[flag]);
  return [...new Set(held.map(([, name]) => name))].sort((a, b) => (b === "ctrl") - (a === "ctrl"));
}

function drawMark(overlay, caption, { size: [width, height], mark, label }) {
  overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
  overlay.replaceChildren();
  caption.textContent = label;
  caption.hidden = !label;
  // The ring goes round the control, so that its label can be read.
  const box = mark?.box ?? [0, 0, 0, 0];
  const radius = Math.max(width / 70, (box[3] - box[1]) / 2 + width / 200);
  const reach = Math.max(radius, (box[2] - box[0]) / 2 + width / 130);
  const [x, y] = mark?.box ? [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2] : mark ? [mark.x, mark.y] : [width / 2, height - radius / 2];
  const below = mark && y < 0.8 * height;
  caption.style.left = `${(100 * x) / width}%`;
  caption.style.top = `${(100 * (y + (mark ? radius * (below ? 1.3 : -1.3) : 0))) / height}%`;
  const shift = x < 0.2 * width ? 10 : x > 0.8 * width ? 90 : 50;
  caption.style.transform = `translate(-${shift}%, ${below ? 0 : -100}%)`;
  if (!mark) return;
  const x2 = mark.to_x ?? x + 3 * radius * Math.sign(mark.dx ?? 0);
  const y2 = mark.to_y ?? y + 3 * radius * Math.sign(mark.dy ?? 0);
  for (const layer of ["memw-halo", "memw-ink"]) {
    const group = shape("g", { class: layer }, overlay);
    shape("rect", { x: x - reach, y: y - radius, width: 2 * reach, height: 2 * radius, rx: radius }, group);
    if (mark.kind !== "drag" && mark.kind !== "scroll") continue;
    shape("line", { x1: x, y1: y, x2, y2 }, group);
    shape("circle", { cx: x2, cy: y2, r: radius / 5 }, group);
  }
}

/** Turns the pointer on `picture`, and the keys in `field`, into actions. */
function listen(model, { root, stage, picture, field }, sizeOf) {
  let waiting = null; // a click or a scroll that may yet grow
  let timer, resting, pressed;
  const send = (action) => model.send({ action });

  function sendWaiting() {
    clearTimeout(timer);
    if (waiting?.kind === "scroll") {
      const notches = (turned) => Math.sign(turned) * Math.max(1, Math.round(Math.abs(turned)));
      const minor = Math.abs(waiting.dx) > Math.abs(waiting.dy) ? "dy" : "dx";
      send({ ...waiting, dx: notches(waiting.dx), dy: notches(waiting.dy), [minor]: 0 });
    } else if (waiting) send(waiting);
    waiting = null;
  }
  function sendAll() {
    sendWaiting();
    if (field.value) send({ kind: "type", text: field.value });
    field.value = "";
  }
  function hold(action) {
    clearTimeout(timer);
    waiting = action;
    timer = setTimeout(sendWaiting, PAUSE);
  }
  function pointOf(event) {
    const box = picture.getBoundingClientRect();
    const [width, height] = sizeOf();
    const within = (share, length) => Math.min(length - 1, Math.max(0, Math.round(share * length)));
    const [x, y] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return { x: within(x, width), y: within(y, height) };
  }
  function on(target, type, handler) {
    target.addEventListener(type, (event) => model.get("takes_input") && handler(event), { passive: false });
  }
  function keep(event) {
    event.preventDefault();
    event.stopPropagation();
  }
  const far = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) > SLIP;

  on(picture, "contextmenu", keep);
  on(picture, "dblclick", keep);
  on(picture, "mousedown", (event) => {
    keep(event);
    field.focus({ preventScroll: true });
  });
  on(picture, "pointermove", (event) => {
    clearTimeout(resting);
    const hover = { kind: "hover", ...pointOf(event) };
    if (!event.buttons) resting = setTimeout(() => waiting || send(hover), REST);
  });
  on(picture, "pointerleave", () => clearTimeout(resting));
  on(picture, "pointerdown", (event) => {
    clearTimeout(resting);
    const again = waiting?.button === BUTTONS[event.button] && waiting?.count < 3 && !far(pressed, event);
    if (again) clearTimeout(timer);
    else sendAll();
    pressed = event;
    picture.setPointerCapture(event.pointerId);
  });
  on(picture, "pointerup", (event) => {
    const button = BUTTONS[event.button];
    if (!pressed || !button || !picture.hasPointerCapture(event.pointerId)) return;
    const [start, end] = [pointOf(pressed), pointOf(event)];
    if (button === "left" && far(pressed, event)) {
      sendWaiting();
      send({ kind: "drag", ...start, to_x: end.x, to_y: end.y });
    } else {
      const keys = heldKeys(event, model.get("command")).join("+") || null;
      hold({ kind: "click", ...start, button, count: (waiting?.count ?? 0) + 1, keys });
    }
    const ripple = element("span", "memw-ripple", stage);
    Object.assign(ripple.style, { left: `${event.offsetX}px`, top: `${event.offsetY}px` });
    ripple.onanimationend = () => ripple.remove();
  });
  on(picture, "wheel", (event) => {
    if (!field.matches(":focus")) return; // the wheel is the notebook's until the picture has the keys
    keep(event);
    if (waiting?.kind !== "scroll") sendAll();
    const scroll = waiting ?? { kind: "scroll", ...pointOf(event), dx: 0, dy: 0 };
    const notch = NOTCH[event.deltaMode];
    hold({ ...scroll, dx: scroll.dx + event.deltaX / notch, dy: scroll.dy + event.deltaY / notch });
  });
  on(field, "keydown", (event) => {
    event.stopPropagation();
    const keys = keysOf(event, model.get("command"));
    if (keys === "shift+escape") return field.blur();
    if (!keys || (field.value && !["enter", "tab", "escape"].includes(keys))) return; // it edits the gathered text
    event.preventDefault();
    const endsText = field.value && keys !== "tab";
    if (keys === "escape") field.value = "";
    sendAll();
    if (!endsText) send({ kind: "key", keys });
  });
  for (const type of ["input", "compositionend"]) {
    on(field, type, (event) => {
      if (!model.get("gathers_text") && !event.isComposing) sendAll();
    });
  }
  root.dataset.lmSuppressShortcuts = "true";
}

function render({ model, el }) {
  const root = element("div", "memw-screen", el);
  const stage = element("div", "memw-stage", element("div", "memw-backdrop", root));
  const picture = Object.assign(element("img", "memw-picture", stage), { alt: "The desktop", draggable: false });
  const overlay = shape("svg", {}, stage);
  const caption = Object.assign(element("span", "memw-caption", stage), { hidden: true });
  const footer = element("div", "memw-footer", root);
  const hint = element("span", "memw-advice", footer);
  const field = element("input", "memw-keys memw-masked", footer);
  Object.assign(field, { autocomplete: "off", spellcheck: false, ariaLabel: "Keys for the desktop" });
  field.title = "Keys typed here go to the desktop. Shift+Esc gives them back to the notebook.";
  const reveal = Object.assign(element("button", "memw-reveal", footer), { textContent: "Show" });
  reveal.onclick = () => {
    reveal.textContent = field.classList.toggle("memw-masked") ? "Show" : "Hide";
    field.focus();
  };
  enlarges(element("button", "memw-reveal", footer), () => el.closest(".memw-panel") ?? root);
  let size = [1, 1];
  let visible = true;
  stage.hidden = true;

  function showPicture(message, [jpeg]) {
    URL.revokeObjectURL(picture.src);
    picture.onload = () => {
      size = message.size;
      stage.style.setProperty("--memw-ratio", size[0] / size[1]);
      stage.hidden = false;
      drawMark(overlay, caption, message);
      beat();
    };
    picture.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
  }
  function showMode() {
    const [takes, gathers] = [model.get("takes_input"), model.get("gathers_text")];
    hint.textContent = hint.title = model.get("hint");
    root.classList.toggle("memw-takes-input", takes);
    field.hidden = !takes;
    reveal.hidden = !(takes && gathers);
    field.placeholder = gathers ? "Type, then Enter" : "Keyboard";
  }
  const beat = () => visible && !document.hidden && sendUnlessGone(model, {});

  listen(model, { root, stage, picture, field }, () => size);
  model.on("msg:custom", (message, buffers) => {
    if (message.drop) field.value = "";
    else if (message.size) showPicture(message, buffers);
    else beat();
  });
  for (const name of ["hint", "takes_input"]) model.on(`change:${name}`, showMode);
  showMode();
  model.send({ opened: true });
  const heartbeat = setInterval(beat, HEARTBEAT);
  const watcher = new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    beat();
  });
  watcher.observe(root);
  return () => {
    clearInterval(heartbeat);
    watcher.disconnect();
    URL.revokeObjectURL(picture.src);
  };
}
