// `explore`: the bars and the legend around the views, and what each change of the model redraws.

import { MapView } from "./explore_map.js";
import { Data, button, counted, element, onEnter, swatch } from "./explore_parts.js";
import { Side } from "./explore_side.js";
import { FrameView, GraphView } from "./explore_views.js";

const TABS = { map: "Map", graph: "Graph", frame: "Frame" };
const MAX_SHADES = 100;
const TYPING_DELAY = 250;

class Explorer {
  constructor(model, el) {
    this.data = new Data(model, (error) => this.say(error, true));
    this.root = Object.assign(element("div", "root", el), { className: "memw-explore" });
    this.buildBar(element("div", "bar", this.root));
    const body = element("div", "body", this.root);
    const main = element("div", "main", body);
    this.map = new MapView(this.data, main);
    this.legend = element("div", "legend", main);
    this.graph = new GraphView(this.data, main);
    this.side = new Side(this.data, body, this.map, this);
    this.frame = new FrameView(this.data, body);
    this.buildSliders(element("div", "bar", this.root));
  }

  buildBar(bar) {
    const { data } = this;
    const tabs = Object.assign(element("div", "tabs", bar), { role: "tablist" });
    this.tabs = Object.entries(TABS).map(([tab, text]) =>
      Object.assign(button(tabs, text, () => data.set({ tab })), { role: "tab", value: tab }),
    );
    const menu = (text, options, choose) => {
      const select = element("select", "input", element("label", "field", bar, text));
      for (const [value, name] of options) select.add(new Option(name, value));
      return Object.assign(select, { ariaLabel: text, onchange: () => choose(select.value) });
    };
    this.colour = menu("Colour", data.colourings.map((by) => [by, by]), (colour) => data.set({ colour, tab: "map" }));
    const trace = (id) => data.set({ session: id || null, selection: [], tab: "map" });
    this.session = menu("Path", [["", "none"], ...data.sessions], trace);
    this.session.disabled = !data.sessions.length;
    this.query = element("input", "input", bar);
    Object.assign(this.query, { type: "search", placeholder: "Search the screens’ text", ariaLabel: "Search" });
    this.query.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.attempt(this.search()), TYPING_DELAY);
    };
    onEnter(this.query, this.query.oninput);
    this.undo = button(bar, "Undo", () => this.make("Undone", "undo"), "Take back the last change to the states");
  }

  buildSliders(bar) {
    const { data } = this;
    const slider = (text, title, range, words) => {
      const label = Object.assign(element("label", "field", bar, text), { title });
      const input = Object.assign(element("input", "slider", label), { type: "range", ariaLabel: text }, range);
      const output = element("span", "amount", label);
      (input.oninput = () => (output.textContent = words(input.value)))();
      return input;
    };
    const max = Math.min(500, Math.max(10, Math.round(data.labels.length / 10)));
    const size = slider("Smallest cluster", "The fewest frames of a cluster", { min: 2, max, value: 2 }, String);
    const percent = (value) => `${value}%`;
    const reach = slider("Join within", "Clusters this near on the map become one", { max: 30, value: 0 }, percent);
    const label = element("label", "field", bar);
    const refine = Object.assign(element("input", "check", label), { type: "checkbox", checked: data.refined });
    label.append("Refine by tokens");
    label.title = "Then split and join the clusters by what their screens say, as discover does";
    const recluster = async () => {
      // One at a time, and then only the latest: an arrow key held down must not queue a hundred.
      this.stale = true;
      if (this.clustering) return;
      this.clustering = true;
      while (this.stale) {
        this.stale = false;
        const kept = data.named ? `; ${counted(data.named, "named frame")} kept` : "";
        await this.make(`Re-clustered${kept}`, "recluster", [Number(size.value), reach.value / 100, refine.checked]);
      }
      this.clustering = false;
    };
    for (const input of [size, reach, refine]) Object.assign(input, { onchange: recluster, disabled: !data.labels.length });
    this.status = Object.assign(element("span", "status", bar), { role: "status" });
  }

  say(text, failed = false) {
    this.status.textContent = text;
    this.status.classList.toggle("explore-error", failed);
  }

  refuse(text, input) {
    this.say(text, true);
    input.focus();
  }

  attempt(work) {
    return work.catch((error) => this.say(String(error), true));
  }

  make(done, call, args, options) {
    this.say("Working…");
    const { saved, hasMemory } = this.data;
    const fate = call === "recluster" ? "" : saved ? ", and saved" : hasMemory ? "" : ", in this map only. To keep it, explore a mw.Memory";
    return this.attempt(this.data.kernel.ask(call, args, options).then(() => this.say(`${done}${fate}.`)));
  }

  async search() {
    const text = this.query.value;
    const found = text.trim() ? await this.data.kernel.ask("search", [text]) : [];
    if (text !== this.query.value) return;
    this.data.select(found);
    this.say(text.trim() ? `“${text}” is on ${counted(found.length, "frame")}.` : "");
  }

  showLegend() {
    const { data, legend, map } = this;
    legend.replaceChildren();
    data.shades.slice(0, MAX_SHADES).forEach(({ name, colour, count }, code) => {
      const entry = Object.assign(element("button", "shade", legend), { title: name });
      swatch(entry, colour);
      element("span", "words", entry, name);
      element("span", "position", entry, count.toLocaleString("en"));
      const members = () => data.frames((i) => data.codes[i] === code);
      entry.onclick = (event) => data.selectShade(code, event);
      entry.onpointerenter = () => map.spotlight(members());
      entry.onpointerleave = () => map.spotlight(null);
    });
    if (data.shades.length > MAX_SHADES) element("span", "note", legend, `and ${data.shades.length - MAX_SHADES} more`);
  }

  /** Changes come in bursts, and are shown once. */
  changed(name) {
    if (!this.changes) queueMicrotask(() => this.show());
    (this.changes ??= new Set()).add(name);
  }

  show() {
    const { data, changes } = this;
    this.changes = null;
    const any = (...names) => !changes || names.some((name) => changes.has(name));
    data.load();
    const tab = (this.root.dataset.tab = data.model.get("tab"));
    for (const node of this.tabs) node.ariaSelected = String(node.value === tab);
    this.colour.value = data.model.get("colour");
    this.session.value = data.model.get("session") ?? "";
    this.undo.disabled = !data.edits;
    if (any("_states", "_colours")) {
      this.map.load();
      this.showLegend();
    }
    if (any("_states", "_colours", "_path", "selection")) this.side.load();
    if (tab === "graph" && any("_states", "tab")) this.attempt(this.graph.load());
    else if (tab === "graph" && any("selection")) this.graph.draw();
    if (tab === "frame" && any("_states", "tab", "frame", "selection")) this.attempt(this.frame.load());
  }
}

function render({ model, el }) {
  const view = new Explorer(model, el);
  const traits = ["_states", "_colours", "_path", "selection", "colour", "session", "tab", "frame"];
  const listeners = traits.map((name) => [`change:${name}`, () => view.changed(name)]);
  listeners.push(["msg:custom", (message, buffers) => view.data.kernel.receive(message, buffers)]);
  for (const [event, listener] of listeners) model.on(event, listener);
  view.show();
  const resizing = new ResizeObserver(() => {
    view.map.redraw();
    view.graph.draw();
  });
  for (const node of [view.map.stage, view.graph.root]) resizing.observe(node);
  return () => {
    for (const [event, listener] of listeners) model.off(event, listener);
    resizing.disconnect();
    clearTimeout(view.typing);
    view.map.hover(-1);
    view.data.kernel.close();
  };
}
