// Beside review's list: one step's pictures, and the form that edits its value, task and note.

import { button, enlarger, fill, gap, h, labelled, pointOf, quiet } from "./base.js";

const LEAST_DRAG = 4;

/** A picture of the kernel's, as large as fits; or why there is none. */
export function screenOf(picture, properties) {
  const { url, size, error = "No demonstration shows this screen." } = picture ?? {};
  return h(".backdrop", {}, url ? h(".stage", { style: `--ratio:${size[0] / size[1]}` }, h("img", { src: url, draggable: false, ...properties })) : quiet(error));
}

export class Detail {
  /** What was typed and not yet saved, by step. */
  drafts = new Map();
  form = h("form.side");

  constructor(panel) {
    this.panel = panel;
  }

  draw(step) {
    const key = JSON.stringify(step);
    if (key === this.key) return; // keeps what is being typed
    Object.assign(this, { key, step });
    if (!step) return fill(this.form);
    const { panel, drafts, form } = this;
    const draft = drafts.get(step.id) ?? {};
    const input = (name, defaultValue, more) =>
      h("input", { name, type: "text", defaultValue, ...(name in draft && { value: draft[name] }), disabled: panel.page.readOnly, ...more });
    const share = { type: "number", step: "any", required: true, min: 0, max: 1 };
    const own = [input("value", +step.value.toFixed(2), share), input("task", step.task, { title: "Renames the whole session" }), input("note", step.note)];
    const changed = (box) => box.value !== box.defaultValue.replace(/[\r\n]/g, "");
    const edits = () => Object.fromEntries(own.filter(changed).map((box) => [box.name, box.type === "number" ? box.valueAsNumber : box.value]));
    const save = h("button.solid", {}, "Save");
    form.oninput = () => {
      save.disabled = !own.some(changed);
      save.disabled ? drafts.delete(step.id) : drafts.set(step.id, edits());
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      drafts.delete(step.id);
      panel.do("edit", { id: step.id, ...edits() });
    };
    const [value, task, note] = own.map((box) => labelled(box.name, box));
    fill(form, (this.pictures = h("", { style: "display:contents" })), h(".row", {}, value, task), h(".row", {}, note, save));
    this.show("Before", false);
    form.oninput();
  }

  show(side, isBlanking) {
    const { step, panel } = this;
    const picture = step[side.toLowerCase()];
    const blanking = { title: "Drag over what is to be painted out", style: "cursor:crosshair;touch-action:none", onpointerdown: (event) => this.drag(event, picture.size) };
    const choose = (name) => button(name, () => this.show(name, isBlanking), { ariaPressed: name === side, disabled: !step[name.toLowerCase()] });
    const switches = h(".row", {}, h("b", { title: `It worked ${step.successes} times, and failed ${step.failures}` }, `#${step.id}`), gap(),
      ["Before", "After"].map(choose), panel.change("Blank", () => this.show(side, !isBlanking), { ariaPressed: isBlanking }),
      panel.change("Secret", () => this.markSecret()), enlarger(() => panel.root));
    fill(this.pictures, switches, screenOf(picture, { alt: `The screen ${side.toLowerCase()}`, ...(isBlanking && blanking) }));
  }

  drag(down, size) {
    const [image, start, region] = [down.target, pointOf(down, size), h(".region")];
    const boxTo = (event) => [Math.min, Math.max].flatMap((pick) => pointOf(event, size).map((place, axis) => pick(place, start[axis])));
    down.preventDefault();
    image.setPointerCapture(down.pointerId);
    image.after(region);
    image.onpointermove = (event) => {
      const [left, top, right, bottom] = boxTo(event).map((edge, i) => (100 * edge) / size[i % 2]);
      region.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    };
    image.onpointerup = (event) => {
      const [id, box] = [this.step.id, boxTo(event)];
      image.onpointermove = image.onpointerup = null;
      region.remove();
      if (Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_DRAG) return;
      const consequence = `The region ${box.join(", ")} is painted over in every picture of this session. A text that was typed or is in a routine stays there: use Secret for that. This cannot be undone.`;
      this.panel.confirm("Blank this region?", consequence, () => this.panel.do("blank", { id, box }), "Blank for good");
    };
  }

  markSecret() {
    const text = h("input", { type: "password", required: true, autocomplete: "off", value: this.step.typed });
    const name = h("input", { type: "text", required: true, placeholder: "password" });
    const consequence = "It is erased from every step, picture, routine, task and note of the memory. A run is then given it by its name.";
    const act = () => {
      for (const { drafts } of [this, this.panel.editor]) drafts.clear();
      this.panel.do("secret", { text: text.value, name: name.value.trim() });
    };
    this.panel.confirm("Mark a text secret", [labelled("The text", text), labelled("Its name", name), consequence], act, "Erase for good");
  }
}
