// `explore`: the bars and the legend around the views, and what each change of the model redraws.

import { button, counted, fill, h, labelled, menu, number, quiet, tab } from "./base.js";
import { Data, caption } from "./explore_data.js";
import { MapView } from "./explore_map.js";
import { Side, drawFrame, drawGraph } from "./explore_views.js";

const MAX_SHADES = 100;
const TYPING_DELAY = 250;

function searchBox(data) {
  const box = h("input", { type: "search", placeholder: "Search the screens’ text", ariaLabel: "Search" });
  const search = async () => {
    const text = box.value;
    const found = text.trim() ? await data.ask("search", { text }) : [];
    if (!found || text !== box.value) return;
    data.select(found);
    data.say(text.trim() && `“${text}” is on ${counted(found.length, "frame")}.`);
  };
  let typing;
  box.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_DELAY);
  };
  box.onkeydown = ({ key }) => void (key === "Enter" && box.oninput());
  return box;
}

function clusteringTools(data) {
  let timer; // an arrow key held down must not queue a hundred
  const onchange = () => {
    const done = `Re-clustered${data.named ? `; ${counted(data.named, "named frame")} kept` : ""}`;
    clearTimeout(timer);
    timer = setTimeout(() => data.edit(done, "recluster", [size.valueAsNumber, reach.value / 100, refine.checked]), TYPING_DELAY);
  };
  const input = (properties) => h("input", { type: "range", onchange, disabled: !data.labels.length, ...properties });
  const slider = (range, unit) => {
    const amount = h("span.quiet.amount", {}, range.value + unit);
    range.oninput = () => fill(amount, range.value + unit);
    return labelled(range.ariaLabel, [range, amount]);
  };
  const max = Math.min(500, Math.max(10, Math.round(data.labels.length / 10)));
  const size = input({ ariaLabel: "Smallest cluster", title: "The fewest frames of a cluster", min: 2, max, value: 2 });
  const reach = input({ ariaLabel: "Join within", title: "Clusters this near on the map become one", max: 30, value: 0 });
  const refine = input({ type: "checkbox", checked: data.refined, title: "Then split and join the clusters by what their screens say, as discover does" });
  return [slider(size, ""), slider(reach, "%"), labelled("Refine by tokens", refine)];
}

function legendOf(data, map) {
  const entry = (shade, code) => button(caption(shade, number(shade.count)), (event) => data.selectShade(code, event), {
    style: "card",
    onpointerenter: () => map.spotlight(data.frames((i) => data.codes[i] === code)),
    onpointerleave: () => map.spotlight(null),
  });
  return [data.shades.slice(0, MAX_SHADES).map(entry), data.shades.length > MAX_SHADES && quiet(`and ${data.shades.length - MAX_SHADES} more`)];
}

function render(model, el) {
  const status = h(".status", { role: "status" });
  const data = new Data(model, (text, failed = false) => fill(status, text).classList.toggle("memw-fault", failed));
  const map = new MapView(data);
  const [side, tabs, legend, graph, frame] = [new Side(data, map), h(".row"), h(".legend"), h(".graph"), h(".frame")];
  const colour = menu("Colour", data.colourings.map((by) => [by, by]), data.by, (colour) => data.set({ colour, tab: "map" }));
  const session = menu("Path", [["", "none"], ...data.sessions], "", (id) => data.set({ session: id || null, selection: [], tab: "map" }));
  const undo = button("Undo", () => data.edit("Undone", "undo"), { title: "Take back the last change to the states" });
  const root = el.appendChild(h(".explore", {},
    h(".bar", {}, tabs, labelled("Colour", colour), labelled("Path", session), searchBox(data), undo),
    h(".body", {}, h(".main", {}, map.root, legend, graph), side.root, frame),
    h(".bar", {}, clusteringTools(data), status)));
  let [changes, chart] = [null, null];
  const redrawGraph = () => chart && drawGraph(graph, data, chart);

  async function show() {
    const [changed, open] = [changes, (root.dataset.tab = model.get("tab"))];
    const any = (...names) => !changed || names.some((name) => changed.has(name));
    changes = null;
    data.load();
    if (any("tab")) fill(tabs, ["Map", "Graph", "Frame"].map((name) => tab(name, open, (tab) => data.set({ tab }))));
    [colour.value, session.value] = [model.get("colour"), model.get("session") ?? ""];
    [session.disabled, undo.disabled] = [!data.sessions.length, !data.edits];
    if (any("_states", "_colours")) {
      map.load();
      fill(legend, legendOf(data, map));
    }
    if (any("_states", "_colours", "_path", "selection")) side.load();
    // The kernel answers in order, so the last answer is to the last question.
    if (any("_states")) chart = null;
    if (open === "graph") chart ??= await data.ask("graph");
    if (open === "graph") redrawGraph();
    if (open !== "frame" || !any("_states", "tab", "frame", "selection")) return;
    const position = model.get("frame");
    const answer = data.labels.length && (await data.ask("frame", { frame: position }));
    answer ? drawFrame(frame, data, position, answer) : fill(frame, quiet("There is no frame to show."));
  }

  for (const name of ["_states", "_colours", "_path", "selection", "colour", "session", "tab", "frame"]) {
    model.on(`change:${name}`, () => {
      if (!changes) queueMicrotask(show); // changes come in bursts, and are shown once
      (changes ??= new Set()).add(name);
    });
  }
  show();
  const resizing = new ResizeObserver(() => [map.redraw(), redrawGraph()]);
  resizing.observe(map.root.parentNode);
  resizing.observe(map.root);
  return () => resizing.disconnect();
}
