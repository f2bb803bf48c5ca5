// Beside review's list: one step's pictures, and the form that edits its value, task and note.

import { enlarges } from "./base.js";
import { faint, fill, gap, h, labelled, pointOf, screenOf, toggle } from "./review_parts.js";

const LEAST_DRAG = 4;

export class Detail {
  /** What was typed and not yet saved, by step. */
  drafts = new Map();

  constructor(panel) {
    this.panel = panel;
    this.form = h("form.detail");
  }

  draw(step) {
    const key = JSON.stringify(step);
    if (key === this.key) return; // keeps what is being typed
    Object.assign(this, { key, step, isBlanking: false });
    if (!step) return fill(this.form);
    const { panel, drafts } = this;
    const draft = drafts.get(step.id) ?? {};
    const input = (name, value, more) => {
      const kind = typeof value === "number" ? { type: "number", step: "any", required: true } : { type: "text" };
      return h("input", { name, ...kind, defaultValue: value, ...(name in draft && { value: draft[name] }), disabled: panel.page.readOnly, ...more });
    };
    const own = [input("value", +step.value.toFixed(2), { min: 0, max: 1 }), input("task", step.task, { title: "Renames the whole session" }), input("note", step.note)];
    const changed = (box) => box.value !== box.defaultValue.replace(/[\r\n]/g, "");
    const edits = () => Object.fromEntries(own.filter(changed).map((box) => [box.name, box.type === "number" ? box.valueAsNumber : box.value]));
    const save = h("button.solid", {}, "Save");
    this.form.oninput = () => {
      const unsaved = edits();
      save.disabled = !Object.keys(unsaved).length;
      if (save.disabled) drafts.delete(step.id);
      else drafts.set(step.id, unsaved);
    };
    this.form.onsubmit = (event) => {
      event.preventDefault();
      drafts.delete(step.id);
      panel.ask("edit", { id: step.id, ...edits() });
    };
    const [value, task, note] = own.map((box) => labelled(box.name, box));
    [this.stage, this.switches] = [h(".stage"), h(".line")];
    fill(this.form, this.switches, this.stage, h(".line", {}, value, task), h(".line", {}, note, save));
    this.show("before");
    this.form.oninput();
  }

  show(side) {
    const { step, panel, isBlanking } = this;
    const { url, error } = step[side];
    const title = isBlanking ? "Drag over what is to be painted out" : "";
    const image = h("img", { src: url, alt: `The screen ${side}`, title, draggable: false, style: title && "cursor:crosshair;touch-action:none" });
    fill(this.stage, url ? screenOf(step.size, image) : faint(error));
    if (isBlanking) image.onpointerdown = (event) => this.drag(event);
    const blank = () => {
      this.isBlanking = !isBlanking;
      this.show(side);
    };
    fill(this.switches, h("b", { title: `It worked ${step.successes} times, and failed ${step.failures}` }, `#${step.id}`), gap(),
      ["Before", "After"].map((text) => toggle(text, text.toLowerCase() === side, !step[text.toLowerCase()], () => this.show(text.toLowerCase()))),
      toggle("Blank", isBlanking, panel.page.readOnly, blank), panel.change("Secret", () => this.markSecret()), enlarges(panel.button(""), () => panel.root));
  }

  drag(down) {
    const { step, panel } = this;
    const [image, start, region] = [down.target, pointOf(down, step.size), h(".region")];
    const boxTo = (event) => [Math.min, Math.max].flatMap((pick) => pointOf(event, step.size).map((place, axis) => pick(place, start[axis])));
    down.preventDefault();
    image.setPointerCapture(down.pointerId);
    image.after(region);
    image.onpointermove = (event) => {
      const [left, top, right, bottom] = boxTo(event).map((edge, i) => (100 * edge) / step.size[i % 2]);
      region.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    };
    image.onpointerup = (event) => {
      const box = boxTo(event);
      image.onpointermove = image.onpointerup = null;
      region.remove();
      if (Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_DRAG) return;
      const consequence = `The region ${box.join(", ")} is painted over in every picture of this session. A text that was typed or is in a routine stays there: use Secret for that. This cannot be undone.`;
      this.panel.confirm("Blank this region?", consequence, () => panel.ask("blank", { id: step.id, box }), "Blank for good");
    };
  }

  markSecret() {
    const text = h("input", { type: "password", required: true, autocomplete: "off", value: this.step.typed });
    const name = h("input", { type: "text", required: true, placeholder: "password" });
    const consequence = "It is erased from every step, picture, routine, task and note of the memory. A run is then given it by its name.";
    const act = () => {
      for (const { drafts } of [this, this.panel.editor]) drafts.clear();
      this.panel.ask("secret", { text: text.value, name: name.value.trim() });
    };
    this.panel.confirm("Mark a text secret", [labelled("The text", text), labelled("Its name", name), consequence], act, "Erase for good");
  }
}
