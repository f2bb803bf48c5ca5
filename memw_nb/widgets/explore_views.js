// The views besides the map: the side, with the states, a session's steps or the selection; and the Graph and Frame tabs.

import { button, counted, enlarger, fill, gap, h, number, quiet, svg } from "./base.js";
import { FULL, LARGE, LEVELS, arrow, caption } from "./explore_data.js";

const PAGE = 12;
const CAPTION = 17; // the height of a graph node's name
const heading = (text, tool) => h(".row.heading", {}, h("b.gap", {}, text), tool);

export class Side {
  root = h(".side");

  constructor(data, map) {
    Object.assign(this, { data, map });
  }

  load() {
    const { data, data: { selection, path } } = this;
    const open = (frame, options) => data.card(frame, () => data.set({ frame, tab: "frame" }), options);
    this.lit = null;
    if (selection.length) {
      const width = selection.length === 1 ? LARGE : undefined;
      const cards = this.gallery(selection, (frame) => [frame, open(frame, { width, note: data.nameOf(frame) })]);
      const title = heading(`${counted(selection.length, "frame")} selected`, button("Clear", () => data.select([])));
      fill(this.root, title, this.editor(), cards, quiet("Click a picture for its tokens and neighbours."));
    } else if (path.length) {
      const step = ({ frame, action }, i) => [frame, h("", {}, open(frame), h(".line.action", { title: action }, `${i + 1}. ${action}`))];
      fill(this.root, heading(`A path of ${counted(path.length, "frame")}`), this.gallery(path, step));
    } else fill(this.root, data.labels.length ? this.tree() : quiet("There are no frames yet. Add a session, then explore again."));
    this.root.scrollTop = 0;
    this.map.spotlight(this.lit);
  }

  /** Programs, their screens, or the states. A click on a program or a screen goes one level finer, within it. */
  tree() {
    const { data } = this;
    const level = LEVELS.includes(data.by) ? data.by : "state";
    const [coarser, finer] = [-1, 1].map((step) => LEVELS[LEVELS.indexOf(level) + step]);
    const within = this.within?.level === level && this.within.name;
    const isWithin = (frame) => data.labels[frame] >= 0 && (!within || data.state(frame)[coarser] === within);
    const entries = (level === "state" ? data.states : data.shades).filter(({ anchor }) => isWithin(anchor)).sort((a, b) => b.count - a.count);
    const go = (colour, name) => {
      this.within = { level: colour, name };
      data.set({ colour });
    };
    const card = (about) => {
      const onclick = (event) => (finer ? go(finer, about.name) : data.selectState(data.labels[about.anchor], event));
      return [about.anchor, data.card(about.anchor, onclick, { note: number(about.count), about })];
    };
    if (within) this.lit = data.frames(isWithin);
    return [
      heading(`${counted(entries.length, level)} in ${within || counted(data.labels.length, "frame")}`, coarser && button(`All ${coarser}s`, () => go(coarser))),
      quiet("Drag to pan, Shift-drag to lasso. Click the map, then scroll to zoom."),
      this.gallery(entries, card),
    ];
  }

  /** `cardOf` gives an item's frame and its card. A page is shown at a time, since every picture is asked of the kernel. */
  gallery(items, cardOf) {
    const grid = h(`.gallery.${items.length > 1 ? "several" : ""}`);
    const extend = () => {
      for (const item of items.slice(grid.children.length, grid.children.length + PAGE)) {
        const [frame, card] = cardOf(item, grid.children.length);
        card.onpointerenter = () => this.map.spotlight([frame]);
        card.onpointerleave = () => this.map.spotlight(this.lit);
        grid.append(card);
      }
      const left = items.length - grid.children.length;
      Object.assign(more, { hidden: !left, textContent: `Show more (${number(left)} left)` });
    };
    const more = button("", extend);
    extend();
    return [grid, more];
  }

  /** Enter does what changes the selected frames and no others. It never merges: one may only mean to name a program. */
  editor() {
    const { data, data: { selection, labels, states } } = this;
    const touched = [...new Set(selection.map((frame) => labels[frame]))];
    const names = touched.filter((label) => label >= 0).map((label) => states[label].name);
    const whole = touched.reduce((sum, label) => sum + (states[label]?.count ?? NaN), 0) === selection.length;
    const input = h("input.gap", { placeholder: "New name", ariaLabel: "New name" });
    const named = (done, verb, what) => () => {
      const name = input.value.trim();
      name ? data.edit(`${done} “${name}”`, verb, [what, name]) : data.say("Type a name first.", true);
      input.focus();
    };
    const merge = () => data.edit(`Merged ${counted(names.length, "state")}`, "merge", names, { name: input.value.trim() || null });
    const rename = names.length === 1 && button("Rename", named("Renamed to", "rename", names[0]), { title: `Rename the whole state “${names[0]}”` });
    const split = !whole && button("Split off", named("Split off", "split", selection), { title: "Make a new state of just the selected frames" });
    const usual = split || rename;
    if (usual) usual.classList.add("memw-solid");
    const refuse = () => data.say(`These are ${names.length} states, and only a state takes a name. Merge would make them one.`, true);
    input.onkeydown = ({ key, isComposing }) => void (key === "Enter" && !isComposing && (usual ? usual.click() : refuse()));
    const title = `Make one state of all of: ${names.join(", ")}`;
    return h(".row", {}, input, rename, names.length > 1 && button(`Merge ${names.length}`, merge, { title }), split);
  }
}

export function drawGraph(root, data, { nodes, size, arrows }) {
  const cell = [root.clientWidth / size[0], (root.clientHeight - 22) / size[1]];
  const width = Math.min(200, 0.6 * cell[0], 1.6 * (0.7 * cell[1] - CAPTION));
  const centres = nodes.map((node) => node.cell.map((place, axis) => (place + 0.5) * cell[axis] + 4 * axis));
  const at = (i) => `left:${centres[i][0]}px;top:${centres[i][1]}px`;
  const drawn = arrows.map(({ start, end, actions, taken }) => {
    const cells = Math.max(...nodes[start].cell.map((place, axis) => Math.abs(place - nodes[end].cell[axis])));
    const d = arrow(centres[start], centres[end], 1 - 0.5 / cells); // its head lies in the gap before the last picture
    const line = svg("path", { d, "stroke-width": Math.min(3, 1 + Math.log10(taken)) });
    // At the state that it leads to: midway, the words of a busy state would cover each other.
    const words = h(".tag.line.solid.action", { hidden: true, style: at(end) }, actions[0], actions.length > 1 && ` +${actions.length - 1}`, ` (${taken})`);
    return { start, end, line, words };
  });
  const cards = nodes.map(({ label, frame }, i) => {
    const card = data.card(frame, (event) => data.selectState(label, event));
    card.style = `${at(i)};width:${width}px;border-color:${data.states[label].colour}`;
    card.ariaPressed = data.selection.some((chosen) => data.labels[chosen] === label);
    card.onpointerenter = card.onpointerleave = card.onfocus = card.onblur = ({ type }) => {
      const on = ["pointerenter", "focus"].includes(type);
      for (const { start, end, line, words } of drawn) {
        line.classList.toggle("memw-lit", on && (start === i || end === i));
        words.hidden = !(on && start === i);
      }
    };
    return card;
  });
  const part = nodes.length < data.states.length && `The ${nodes.length} largest of ${counted(data.states.length, "state")}`;
  const hint = arrows.length ? "Point at a state for the actions that leave it." : "No step joins these states.";
  fill(root, svg("svg", {}, drawn.map(({ line }) => line)), cards, drawn.map(({ words }) => words), quiet(part, hint));
}

export function drawFrame(root, data, frame, { size, tokens, neighbours }) {
  const [boxes, list] = [svg("svg", { viewBox: `0 0 ${size.join(" ")}` }), h(".tokens")];
  for (const { kind, text, box: [x, y, right, bottom], data: isData, full } of tokens) {
    const box = boxes.appendChild(svg("rect", { x, y, width: right - x, height: bottom - y }, svg("title", {}, full)));
    const chip = list.appendChild(h("span.token", { title: full }, h("small", {}, kind), text));
    for (const node of [box, chip]) {
      node.dataset.kind = isData ? "data" : kind;
      node.onpointerenter = node.onpointerleave = ({ type }) => {
        for (const twin of [box, chip]) twin.classList.toggle("memw-lit", type === "pointerenter");
        if (node === box) list.scrollTop = chip.offsetTop - list.clientHeight / 3;
      };
    }
  }
  // Previous and Next go through the selection or the path, if the frame is in one.
  const choices = [data.selection, data.path.map((stop) => stop.frame)];
  const order = [...new Set(choices.find((frames) => frames.length > 1 && frames.includes(frame)) ?? data.labels.keys())];
  const turn = (text, other) => button(text, () => data.set({ frame: other }), { style: "repeats", disabled: other === undefined });
  const main = h(".main");
  const heading = h(".row.heading", {}, caption(data.state(frame), `${data.nameOf(frame)}, ${counted(tokens.length, "token")}`), gap(),
    turn("Previous", order[order.indexOf(frame) - 1]), turn("Next", order[order.indexOf(frame) + 1]), enlarger(() => main));
  const neighbour = ({ frame, score, same, reasons }) => button([
    data.picture(frame),
    h("", {}, caption(data.state(frame), data.nameOf(frame)),
      h(same ? "b" : "b.quiet", {}, `${same ? "Matches" : "Differs"}: ${score.toFixed(2)}`), h("meter", { value: score, ariaLabel: "Match score" })),
    Object.entries(reasons).map(([which, texts]) => h(".reason", {}, h("span.quiet", {}, `${which}: `), texts.join(" · "))),
  ], () => data.set({ frame }), { style: "card.neighbour" });
  const side = h(".side", {}, h("b", {}, neighbours.length ? "Nearest frames, and why" : "There is no other frame."), neighbours.map(neighbour));
  fill(root, fill(main, heading, h(".screen", {}, data.picture(frame, FULL), boxes), list), side);
}
