// A desktop's picture that reports a person's input as actions, in the screenshot's pixels.

import { button, enlarger, fill, h, pointOf } from "./base.js";

const SLIP = 5; // how far, in the page's pixels, a click may move before it is a drag
const PAUSE = 280; // ms after which a click is not a double click, and a scroll has ended
const NOTCH = [100, 3, 1]; // a wheel's notch, by deltaMode
const REST = 400; // ms after which a pointer at rest is a hover
const HEARTBEAT = 2000;
const BUTTONS = ["left", "middle", "right"];
const MODIFIERS = { ctrlKey: "ctrl", altKey: "alt", shiftKey: "shift" };
const NAMED = /^(enter|tab|backspace|delete|escape|home|end|pageup|pagedown|insert|up|down|left|right|f\d+)$/;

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

/** The words of an action, by the point where it is marked; or else at the picture's foot. */
function captionOf({ label, point }) {
  const [x, y] = point ?? [0.5, 1];
  const [across, down] = [x < 0.2 ? 10 : x > 0.8 ? 90 : 50, y < 0.8 ? "12px" : "calc(-100% - 12px)"];
  return label && h(".caption.line", { style: `left:${100 * x}%;top:${100 * y}%;translate:-${across}% ${down}` }, label);
}

/** Turns the pointer on `picture`, and the keys in `field`, into actions. */
function listen(model, picture, field, sizeOf) {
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
  function at(event) {
    const [x, y] = pointOf(event, sizeOf().map((side) => side - 1));
    return { x, y };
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
    const hover = { kind: "hover", ...at(event) };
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
    const [start, end] = [at(pressed), at(event)];
    if (button === "left" && far(pressed, event)) {
      sendWaiting();
      send({ kind: "drag", ...start, to_x: end.x, to_y: end.y });
    } else {
      const keys = heldKeys(event, model.get("command")).join("+") || null;
      hold({ kind: "click", ...start, button, count: (waiting?.count ?? 0) + 1, keys });
    }
    const ripple = h(".ripple", { style: `left:${event.offsetX}px;top:${event.offsetY}px`, onanimationend: () => ripple.remove() });
    picture.after(ripple);
  });
  on(picture, "wheel", (event) => {
    if (!field.matches(":focus")) return; // the wheel is the notebook's until the picture has the keys
    keep(event);
    if (waiting?.kind !== "scroll") sendAll();
    const scroll = waiting ?? { kind: "scroll", ...at(event), dx: 0, dy: 0 };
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
  for (const type of ["input", "compositionend"]) on(field, type, (event) => model.get("gathers_text") || event.isComposing || sendAll());
}

function render(model, el) {
  const [picture, words, hint] = [h("img", { alt: "The desktop", draggable: false }), h(""), h(".quiet.line.gap")];
  const stage = h(".stage", { hidden: true }, picture, words);
  const title = "Keys typed here go to the desktop. Shift+Esc gives them back to the notebook.";
  const field = h("input.masked", { autocomplete: "off", spellcheck: false, ariaLabel: "Keys for the desktop", title });
  const reveal = button("Show", () => {
    fill(reveal, field.classList.toggle("memw-masked") ? "Show" : "Hide");
    field.focus();
  });
  const footer = h(".row.footer", {}, hint, field, reveal, enlarger(() => el.closest(".memw-panel")));
  const root = el.appendChild(h(".live", {}, h(".backdrop", {}, stage), footer));
  let [size, visible] = [[1, 1], true];

  /** Tells the kernel that the picture is in sight. */
  function beat() {
    try {
      if (visible && !document.hidden) model.send({});
    } catch {} // the kernel has just gone, which the panel is about to say
  }
  function showPicture(message, [jpeg]) {
    URL.revokeObjectURL(picture.src);
    picture.onload = () => {
      size = message.size;
      Object.assign(stage, { hidden: false, style: `--ratio:${size[0] / size[1]}` });
      fill(words, captionOf(message));
      beat();
    };
    picture.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
  }
  function showMode() {
    const [takes, gathers] = [model.get("takes_input"), model.get("gathers_text")];
    hint.textContent = hint.title = model.get("hint");
    Object.assign(field, { hidden: !takes, placeholder: gathers ? "Type, then Enter" : "Keyboard" });
    reveal.hidden = !(takes && gathers);
  }

  listen(model, picture, field, () => size);
  model.on("msg:custom", (message, buffers) => (message.drop ? (field.value = "") : showPicture(message, buffers)));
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
