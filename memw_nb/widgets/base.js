// What every scripted widget shares. It is joined to the widget's own `render`.

const GONE = "The kernel of this panel has ended or restarted. Run the cell again.";

/** Makes `button` switch a node between its place in the notebook and the whole browser window. */
export function enlarges(button, nodeOf) {
  const label = () => (button.textContent = nodeOf().popover ? "Shrink" : "Enlarge");
  button.onclick = () => {
    const node = nodeOf();
    node.popover = node.popover ? null : "manual";
    if (node.popover) node.showPopover();
    label();
  };
  label();
  return button;
}

/** For what a timer sends: the kernel may just have gone, which the panel is about to say. */
export function sendUnlessGone(model, message) {
  try {
    model.send(message);
  } catch {}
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
  const style = "padding: 8px 12px; border-left: 3px solid #b45f06; background: #8882; color: var(--jp-ui-font-color1)";
  panel.before(Object.assign(document.createElement("div"), { textContent: GONE, role: "note", style }));
  panel.hidden = true;
  panel.style.setProperty("display", "none", "important");
}

function guardAgainstDoubleClicks(el) {
  // The second click would act on what the first has led to, which nobody has seen yet.
  const drop = (event) => event.detail > 1 && event.target.closest("button:not([data-repeats])") && event.stopPropagation();
  el.addEventListener("click", drop, { capture: true });
}

export default {
  async render(context) {
    const { model, el } = context;
    const own = await Promise.resolve(model.widget_manager?.get_model(model.get("_comm_id"))).catch(console.warn);
    if (own) hearAgain(own);
    own?.on("comm_live_update", () => own.comm_live || retire(el));
    guardAgainstDoubleClicks(el);
    return render(context);
  },
};
