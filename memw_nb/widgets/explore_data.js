// The model of `explore`, unpacked, and the pictures and captions that all its views share.

import { ask, button, h, quiet } from "./base.js";

const MAX_PICTURES = 400;
export const [SMALL, LARGE, FULL] = [360, 720, 1280]; // FULL is the whole desktop; the others show only the window
export const LEVELS = ["program", "screen", "state"];

export const typed = (Type, view) => new Type(view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));

/** An SVG path between two points, with an arrowhead a share of the way. It is bent, so that the way back lies apart. */
export function arrow([ax, ay], [bx, by], share = 0.5) {
  const [dx, dy] = [bx - ax, by - ay];
  const point = (along, aside) => [ax + along * dx - aside * dy, ay + along * dy + aside * dx];
  const [x, y] = point(share, (share * (1 - share)) / 4);
  const barb = (turn) => [x - 8 * Math.cos(Math.atan2(dy, dx) + turn), y - 8 * Math.sin(Math.atan2(dy, dx) + turn)];
  const head = Math.hypot(dx, dy) < 28 ? "" : `M${barb(-0.45)} L${x},${y} L${barb(0.45)}`;
  return `M${ax},${ay} Q${point(0.5, 1 / 8)} ${bx},${by} ${head}`;
}

export function caption({ name, colour }, note) {
  return h(".row.caption", { title: name }, h(".swatch", { style: `background:${colour}` }), h(".line.words", {}, name), quiet(note));
}

export class Data {
  pictures = new Map();

  /** `say(text, failed)` writes the status line. */
  constructor(model, say) {
    Object.assign(this, { model, say }).load();
  }

  load() {
    const [overview, colours] = [this.model.get("_states"), this.model.get("_colours")];
    Object.assign(this, overview, colours, { path: this.model.get("_path"), selection: this.model.get("selection") });
    [this.labels, this.codes] = [typed(Int32Array, overview.labels), typed(Int32Array, colours.codes)];
  }

  set(values) {
    this.say("");
    for (const [name, value] of Object.entries(values)) this.model.set(name, value);
    this.model.save_changes();
  }

  /** Gives nothing after an error, which the status line shows. */
  ask(call, args) {
    return ask(this.model, call, args).catch((error) => void this.say(String(error), true));
  }

  /** Call a method of the states that changes them, and say that it is `done`. */
  async edit(done, verb, args = [], options = {}) {
    this.say("Working…");
    const fate = verb === "recluster" ? "" : this.saved ? ", and saved" : this.hasMemory ? "" : ", in this map only. To keep it, explore a mw.Memory";
    if (await this.ask("edit", { verb, args, options })) this.say(`${done}${fate}.`);
  }

  state(frame) { return this.states[this.labels[frame]] ?? { name: "no state", colour: this.noise }; }
  frames(test) { return [...this.labels.keys()].filter(test); }
  selectState(label, event) { this.select(this.frames((i) => this.labels[i] === label), event); }
  selectShade(code, event) { this.select(this.frames((i) => this.codes[i] === code), event); }
  nameOf(frame) { return this.files[frame] ?? `#${frame}`; }

  select(frames, event) {
    const kept = event?.ctrlKey || event?.metaKey ? this.selection : [];
    this.set({ selection: [...new Set([...kept, ...frames])] });
  }

  picture(frame, width = SMALL) {
    const [key, box, alt] = [`${frame} ${width}`, h(".picture"), this.state(frame).name];
    if (this.pictures.size >= MAX_PICTURES) this.pictures.clear();
    if (!this.pictures.has(key)) this.pictures.set(key, this.ask("picture", { frame, width, whole: width === FULL }));
    this.pictures.get(key).then((src) => box.append(src ? h("img", { src, alt, draggable: false }) : "No picture"));
    return box;
  }

  /** A frame's picture, over the name of its state or of `about`. */
  card(frame, onclick, { width, note, about = this.state(frame) } = {}) {
    return button([this.picture(frame, width), caption(about, note)], onclick, { style: "card" });
  }
}
