// Beside review's list: one step's pictures, and the form that edits it.

import { enlarges } from "./base.js";
import { faint, fill, gap, h, labelled } from "./review_parts.js";

const LEAST_DRAG = 4;

export class Detail {
  /** What was typed and not yet saved, by step. */
  drafts = new Map();

  constructor(panel) {
    this.panel = panel;
    this.form = h("form.detail");
  }

  draw(step, isInRoutine) {
    const key = JSON.stringify([step, isInRoutine]);
    if (key === this.key) return; // keeps what is being typed
    Object.assign(this, { key, step, isBlanking: false });
    if (!step) return fill(this.form);
    const { panel, drafts } = this;
    const draft = drafts.get(step.id) ?? {};
    const input = (name, value, more) => {
      const kind = typeof value === "number" ? { type: "number", step: "any", required: true } : { type: "text" };
      return h("input", { name, ...kind, defaultValue: value, ...(name in draft && { value: draft[name] }), disabled: panel.page.readOnly, ...more });
    };
    const action = (this.action = Object.fromEntries(Object.entries(step.action).map(([name, value]) => [name, input(name, value)])));
    const own = isInRoutine
      ? [input("check", step.check, { placeholder: "as learnt; or a text that must appear, such as Saved {name}" })]
      : [input("value", +step.value.toFixed(2), { min: 0, max: 1 }), input("task", step.task, { title: "Renames the whole session" }), input("note", step.note)];
    const changed = (box) => box.value !== box.defaultValue.replace(/[\r\n]/g, "");
    const edits = (inputs) => Object.fromEntries(inputs.filter(changed).map((box) => [box.name, box.type === "number" ? box.valueAsNumber : box.value]));
    const save = h("button.solid", {}, "Save");
    this.ring = h(".ring");
    this.form.oninput = () => {
      const unsaved = edits([...own, ...Object.values(action)]);
      save.disabled = !Object.keys(unsaved).length;
      if (save.disabled) drafts.delete(step.id);
      else drafts.set(step.id, unsaved);
      if (action.x) this.ring.style.cssText = `left:${(100 * action.x.value) / step.size[0]}%;top:${(100 * action.y.value) / step.size[1]}%`;
    };
    this.form.onsubmit = (event) => {
      event.preventDefault();
      drafts.delete(step.id);
      panel.ask("edit", { id: step.id, action: edits(Object.values(action)), ...edits(own) });
    };
    const fields = (inputs) => inputs.map((box) => labelled(box.name.replace("_", " "), box));
    [this.stage, this.switches] = [h(".stage"), h(".line")];
    const upper = [...Object.values(action), ...own.filter((box) => box.type === "number")];
    fill(this.form, this.switches, this.stage, h(".line", {}, fields(upper)), h(".line", {}, fields(own.filter((box) => !upper.includes(box))), save));
    this.show("before");
    this.form.oninput();
  }

  show(side) {
    const { step, panel, action, isBlanking } = this;
    const { url, error } = step[side];
    const aims = side === "before" && action.x && !isBlanking;
    const title = isBlanking ? "Drag over what is to be painted out" : aims ? "Click to aim the action elsewhere" : "";
    const image = h("img", { src: url, alt: `The screen ${side}`, title, draggable: false, style: title && "cursor:crosshair;touch-action:none" });
    const style = `aspect-ratio:${step.size[0]}/${step.size[1]};width:min(100cqw,${(100 * step.size[0]) / step.size[1]}cqh)`;
    fill(this.stage, url ? h(".screen", { style }, image, aims && this.ring) : faint(error));
    if (isBlanking) image.onpointerdown = (event) => this.drag(event);
    else if (aims && !panel.page.readOnly) image.onclick = (event) => this.aim(event);
    const toggle = (text, ariaPressed, disabled, onclick) => h("button", { type: "button", ariaPressed, disabled, onclick }, text);
    const blank = () => {
      this.isBlanking = !isBlanking;
      this.show(side);
    };
    fill(this.switches, h("b", { title: `It worked ${step.successes} times, and failed ${step.failures}` }, `Step ${step.id}`), gap(),
      ["Before", "After"].map((text) => toggle(text, text.toLowerCase() === side, !step[text.toLowerCase()], () => this.show(text.toLowerCase()))),
      toggle("Blank", isBlanking, panel.page.readOnly, blank), panel.change("Secret", () => this.markSecret()), enlarges(panel.button(""), this.form));
  }

  /** In the screenshot's pixels. */
  pointOf({ clientX, clientY, target }) {
    const { left, top, width, height } = target.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share, axis) => Math.round(Math.min(1, Math.max(0, share)) * this.step.size[axis]));
  }

  aim(event) {
    [this.action.x.value, this.action.y.value] = this.pointOf(event);
    this.form.oninput();
  }

  drag(down) {
    const { step, panel } = this;
    const [image, start, region] = [down.target, this.pointOf(down), h(".region")];
    const boxTo = (event) => [Math.min, Math.max].flatMap((pick) => this.pointOf(event).map((place, axis) => pick(place, start[axis])));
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
      const consequence = `The region ${box.join(", ")} is painted over in every picture of this session. This cannot be undone.`;
      this.confirm("Blank this region?", consequence, () => panel.ask("blank", { id: step.id, box }), "Blank for good");
    };
  }

  markSecret() {
    const text = h("input", { type: "password", required: true, autocomplete: "off", value: this.step.action.text ?? "" });
    const name = h("input", { type: "text", required: true, placeholder: "password" });
    const consequence = "It is erased from every step and picture of the memory. A run is then given it by its name.";
    const act = () => {
      this.drafts.clear();
      this.panel.ask("secret", { text: text.value, name: name.value.trim() });
    };
    this.confirm("Mark a text secret", [labelled("The text", text), labelled("Its name", name), consequence], act, "Erase for good");
  }

  confirm(...question) {
    this.form.popover = null; // or it would cover the question
    this.panel.confirm(...question);
  }
}
