// What the views of `explore` share. Names come from screens, so they enter the page through textContent only.

const MAX_PICTURES = 400;
export const SMALL = 360;
export const LARGE = 720;
export const FULL = 1280; // the whole desktop; smaller pictures show only the window
export const LEVELS = ["program", "screen", "state"];

export function element(tag, name, parent, text = "") {
  const node = document.createElement(tag);
  node.className = `explore-${name}`;
  node.textContent = text;
  // Or JupyterLab would take a control's keys for its own commands.
  if (["button", "input", "select"].includes(tag)) node.dataset.lmSuppressShortcuts = "true";
  parent?.append(node);
  return node;
}

export function shape(tag, name, parent, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries({ class: `explore-${name}`, ...attributes })) node.setAttribute(key, value);
  parent.append(node);
  return node;
}

export function button(parent, text, onclick, title = "") {
  return Object.assign(element("button", "tool", parent, text), { onclick, title });
}

export function onEnter(input, act) {
  input.addEventListener("keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && act());
}

export function swatch(parent, colour) {
  element("span", "swatch", parent).style.background = colour;
}

export function typed(Type, view) {
  return new Type(new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice().buffer);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Questions to the kernel, as promises. */
export class Kernel {
  constructor(model) {
    this.model = model;
    this.waiting = new Map();
    this.pictures = new Map();
  }

  ask(call, args = [], options = {}) {
    const id = Math.random(); // every view of the widget hears every answer
    return new Promise((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      this.model.send({ id, call, args, options });
    });
  }

  receive({ id, result, error }, buffers) {
    if (error === undefined) this.waiting.get(id)?.resolve(buffers?.[0] ?? result);
    else this.waiting.get(id)?.reject(error);
    this.waiting.delete(id);
  }

  picture(frame, width) {
    const key = `${frame} ${width}`;
    if (!this.pictures.has(key)) {
      if (this.pictures.size >= MAX_PICTURES) this.forget(this.pictures.keys().next().value);
      const address = (bytes) => URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" }));
      this.pictures.set(key, this.ask("picture", [frame, width, width === FULL]).then(address));
    }
    return this.pictures.get(key);
  }

  forget(key) {
    this.pictures.get(key).then(URL.revokeObjectURL, () => {});
    this.pictures.delete(key);
  }

  close() {
    for (const key of [...this.pictures.keys()]) this.forget(key);
  }
}

/** The model, unpacked, and what any view can do with it. */
export class Data {
  constructor(model, onLost) {
    Object.assign(this, { model, onLost, kernel: new Kernel(model) });
    this.load();
  }

  load() {
    const [overview, colours] = [this.model.get("_states"), this.model.get("_colours")];
    Object.assign(this, overview, colours, { path: this.model.get("_path") });
    this.labels = typed(Int32Array, overview.labels);
    this.codes = typed(Int32Array, colours.codes);
    this.selection = this.model.get("selection");
  }

  set(values) {
    for (const [name, value] of Object.entries(values)) this.model.set(name, value);
    this.model.save_changes();
  }

  state(frame) {
    return this.states[this.labels[frame]] ?? { name: "no state", colour: this.noise };
  }

  frames(test) {
    return [...this.labels.keys()].filter(test);
  }

  select(frames, event) {
    const kept = event?.ctrlKey || event?.metaKey ? this.selection : [];
    this.set({ selection: [...new Set([...kept, ...frames])] });
  }

  selectState(label, event) {
    this.select(this.frames((i) => this.labels[i] === label), event);
  }

  selectShade(code, event) {
    this.select(this.frames((i) => this.codes[i] === code), event);
  }

  picture(parent, frame, width = SMALL) {
    const [box, alt] = [element("div", "picture", parent), this.state(frame).name];
    this.kernel.picture(frame, width).then(
      (src) => Object.assign(element("img", "image", box), { src, alt, draggable: false }),
      (error) => this.onLost(Object.assign(box, { textContent: "No picture", title: error }).title),
    );
    return box;
  }

  caption(parent, frame, note = this.files[frame] ?? `frame ${frame}`, { name, colour } = this.state(frame)) {
    const caption = Object.assign(element("div", "caption", parent), { title: name });
    swatch(caption, colour);
    element("span", "words", caption, name);
    element("span", "position", caption, note);
  }

  card(parent, frame, { width, note, onclick, about } = {}) {
    const card = element(onclick ? "button" : "div", "card", parent);
    card.onclick = onclick ?? null;
    this.picture(card, frame, width);
    this.caption(card, frame, note, about);
    return card;
  }
}
