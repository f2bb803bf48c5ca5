// Beside the map: the states, a session's steps, or the selection with what can be done to it.

import { button, counted, fill, h, number, quiet } from "./base.js";
import { LARGE, LEVELS } from "./explore_data.js";

const PAGE = 12;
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
