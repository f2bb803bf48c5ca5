// What every scripted widget is built from. Text enters the page only as text nodes: screen text is data.

const GONE = "The kernel of this panel has ended or restarted. Run the cell again.";

/** h("div.a.b", { onclick }, ...children), where a class "a" is "memw-a". Children that are false are left out. */
export function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag || "div"), properties);
  node.classList.add(...classes.filter(Boolean).map((short) => `memw-${short}`));
  // Or JupyterLab would take a control's keys for its own commands. It cancels Enter's default even so.
  if (node.tabIndex >= 0) node.dataset.lmSuppressShortcuts = true;
  if (tag === "form") node.addEventListener("keydown", submitOnEnter);
  return fill(node, children);
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

function submitOnEnter(event) {
  if (event.key !== "Enter" || event.isComposing || event.target.tagName !== "INPUT") return;
  event.preventDefault();
  event.currentTarget.querySelector("button:not([type=button])")?.click();
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const quiet = (...parts) => h(".quiet", {}, parts.filter(Boolean).join(" · "));
export const gap = () => h(".gap");
export const labelled = (text, input, unit) => h("label.field", {}, quiet(text), input, unit && quiet(unit));
export const button = (text, onclick, { style = "", ...more } = {}) => h(`button.${style}`, { type: "button", onclick, ...more }, text);
export const tab = (name, open, choose) => button(name, () => choose(name.toLowerCase()), { role: "tab", ariaSelected: open === name.toLowerCase() });

/** A drop-down of [value, text] pairs. */
export function menu(ariaLabel, options, chosen, choose) {
  const onchange = (event) => choose(event.target.value);
  return h("select", { ariaLabel, onchange }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/** A button that switches a node between its place in the notebook and the whole browser window. */
export function enlarger(nodeOf) {
  const label = () => (nodeOf()?.popover ? "Shrink" : "Enlarge");
  return button(label(), ({ target }) => {
    nodeOf().popover = nodeOf().popover ? null : "manual";
    if (nodeOf().popover) nodeOf().showPopover();
    target.textContent = label();
  });
}

/** Where a pointer event is on its picture, in the pixels of a screenshot of this size. */
export function pointOf({ clientX, clientY, target }, size) {
  const { left, top, width, height } = target.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, axis) => Math.round(Math.min(1, Math.max(0, share)) * size[axis]));
}

/** Call the widget's `_call` in the kernel. Gives a promise of its result, which an error's words reject. */
export function ask(model, call, args = {}) {
  const id = Math.random(); // every view of the widget hears every answer
  return new Promise((resolve, reject) => {
    const hear = (answer) => {
      if (answer.id !== id) return;
      model.off("msg:custom", hear);
      "error" in answer ? reject(answer.error) : resolve(answer.result);
    };
    model.on("msg:custom", hear);
    model.send({ id, call, args });
  });
}

// If a module is not loaded within 2 s, as in a stalled tab, anywidget drops every later message to its model.
// By the time of `render` it is loaded, so messages go straight to ipywidgets' own handler.
function hearAgain(own) {
  const handler = Object.getPrototypeOf(Object.getPrototypeOf(own))._handle_comm_msg;
  if (!handler || !own.comm) return;
  own.comm.on_msg(handler.bind(own));
  own.comm.send({ method: "request_state" }, own.callbacks());
}

function retire(el) {
  const panel = el.closest(".memw-panel") ?? el;
  if (!panel.isConnected || panel.hidden) return;
  panel.before(h(".note", { role: "note" }, GONE));
  panel.hidden = true;
  panel.style.setProperty("display", "none", "important");
}

// A second click would act on what the first has led to, which nobody has seen yet.
const OUR_BUTTONS = ":is(.memw-panel, .memw-explore, .memw-review) button:not(.memw-repeats)";
window.memwDropRepeat ??= (event) => event.detail > 1 && event.target.closest(OUR_BUTTONS) && event.stopPropagation();
document.addEventListener("click", window.memwDropRepeat, { capture: true });

/** `render` is the widget's own, from a file that `ScriptedWidget` joins to this one. */
export default {
  async render({ model, el }) {
    const own = await Promise.resolve(model.widget_manager?.get_model(model.get("_comm_id"))).catch(console.warn);
    if (own) hearAgain(own);
    own?.on("comm_live_update", () => own.comm_live || retire(el));
    return render(model, el);
  },
};
