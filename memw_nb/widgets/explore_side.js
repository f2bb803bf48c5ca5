// Beside the map: the states, a session's steps, or the selection with what can be done to it.

import { LARGE, LEVELS, button, counted, element, onEnter } from "./explore_parts.js";

const PAGE = 12;

export class Side {
  /** `edit` makes a change in the kernel, and says how it went. */
  constructor(data, parent, map, edit) {
    Object.assign(this, { data, map, edit, root: element("div", "side", parent) });
  }

  load() {
    const { data, root } = this;
    root.replaceChildren();
    root.scrollTop = 0;
    this.map.spotlight((this.lit = null));
    const open = (frame) => () => data.set({ frame, tab: "frame" });
    if (data.selection.length) {
      const heading = this.heading(`${counted(data.selection.length, "frame")} selected`);
      button(heading, "Clear", () => data.select([]));
      this.editor();
      const width = data.selection.length === 1 ? LARGE : undefined;
      this.gallery(data.selection, (frame) => [frame, { width, note: data.files[frame] ?? `#${frame}`, onclick: open(frame) }]);
      element("div", "note", root, "Click a picture for its tokens and neighbours.");
    } else if (data.path.length) {
      this.heading(`A path of ${counted(data.path.length, "frame")}`);
      this.gallery(data.path, ({ frame, action }, i) => [frame, { note: "", onclick: open(frame) }, `${i + 1}. ${action}`]);
    } else if (data.labels.length) {
      this.tree();
    } else element("div", "note", root, "There are no frames yet. Add a session, then explore again.");
  }

  /** Programs, their screens, or the states. A click on a program or a screen goes one level finer, within it. */
  tree() {
    const { data, root } = this;
    const level = LEVELS.includes(data.by) ? data.by : "state";
    const [coarser, finer] = [-1, 1].map((step) => LEVELS[LEVELS.indexOf(level) + step]);
    const within = this.within?.level === level && this.within.name;
    const all = (level === "state" ? data.states : data.shades).map((entry, code) => ({ ...entry, code }));
    const entries = all.filter(({ anchor }) => data.labels[anchor] >= 0 && (!within || data.state(anchor)[coarser] === within));
    const heading = this.heading(`${counted(entries.length, level)} in ${within || counted(data.labels.length, "frame")}`);
    const go = (to, name) => {
      this.within = { level: to, name };
      data.set({ colour: to });
    };
    if (coarser) button(heading, `All ${coarser}s`, () => go(coarser));
    element("div", "note", root, "Drag to pan, Shift-drag to lasso. Click the map, then scroll to zoom.");
    this.gallery(entries.sort((a, b) => b.count - a.count), (about) => {
      const onclick = (event) => (finer ? go(finer, about.name) : data.selectState(about.code, event));
      return [about.anchor, { note: about.count.toLocaleString("en"), onclick, about }];
    });
    if (within) this.map.spotlight((this.lit = data.frames((i) => data.state(i)[coarser] === within)));
  }

  heading(text) {
    const heading = element("div", "heading", this.root);
    element("b", "caption", heading, text);
    return heading;
  }

  /** A page at a time, since every picture is a question to the kernel. */
  gallery(items, describe) {
    const grid = element("div", "gallery", this.root);
    grid.classList.toggle("explore-several", items.length > 1);
    const extend = () => {
      for (const item of items.slice(grid.children.length, grid.children.length + PAGE)) {
        const [frame, options, words] = describe(item, grid.children.length);
        const card = this.data.card(grid, frame, options);
        if (words) Object.assign(element("div", "words", card, words), { title: words });
        card.onpointerenter = () => this.map.spotlight([frame]);
        card.onpointerleave = () => this.map.spotlight(this.lit);
      }
      const left = items.length - grid.children.length;
      Object.assign(more, { hidden: !left, textContent: `Show more (${left.toLocaleString("en")} left)` });
    };
    const more = button(this.root, "", extend);
    extend();
  }

  editor() {
    const { selection, labels, states } = this.data;
    const touched = [...new Set(selection.map((frame) => labels[frame]))];
    const names = touched.filter((label) => label >= 0).map((label) => states[label].name);
    const whole = touched.reduce((sum, label) => sum + (states[label]?.count ?? NaN), 0) === selection.length;
    const form = element("div", "editor", this.root);
    const input = Object.assign(element("input", "input", form), { placeholder: "New name", ariaLabel: "New name" });
    const offer = (text, title, change) => button(form, text, () => change(input.value.trim()), title);
    const named = (change) => (name) => (name ? change(name) : this.edit.refuse("Type a name first.", input));
    const offers = [];
    if (names.length === 1) {
      const rename = (name) => this.edit.make(`Renamed to “${name}”`, "rename", [names[0], name]);
      offers.push(offer("Rename", `Rename the whole state “${names[0]}”`, named(rename)));
    } else if (names.length) {
      const done = `Merged ${counted(names.length, "state")}`;
      const merge = (name) => this.edit.make(done, "merge", names, { name: name || null });
      offer(`Merge ${names.length}`, `Make one state of all of: ${names.join(", ")}`, merge);
    }
    if (!whole) {
      const split = (name) => this.edit.make(`Split off “${name}”`, "split", [selection, name]);
      offers.push(offer("Split off", "Make a new state of just the selected frames", named(split)));
    }
    // Enter does what changes the selected frames and no others. It never merges: one may only mean to name a program.
    const refusal = `These are ${names.length} states, and only a state takes a name. Merge would make them one.`;
    offers.at(-1)?.classList.add("explore-default");
    onEnter(input, () => (offers.length ? offers.at(-1).click() : this.edit.refuse(refusal, input)));
  }
}
