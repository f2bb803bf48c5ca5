// If a module is not loaded within 2 s, as in a stalled tab, anywidget drops every later message to its model.
// By the time of `render` it is loaded, so messages go straight to ipywidgets' own handler.
async function hearAgain(model) {
  const own = await model.widget_manager?.get_model(model.get("_comm_id"));
  const handler = own && Object.getPrototypeOf(Object.getPrototypeOf(own))._handle_comm_msg;
  if (!handler || !own.comm) return;
  own.comm.on_msg(handler.bind(own));
  own.comm.send({ method: "request_state" }, own.callbacks());
}

export default {
  async render(context) {
    await hearAgain(context.model).catch(console.warn);
    return render(context);
  },
};
