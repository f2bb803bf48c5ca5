// The review panel: the frame around its tabs, and the open step beside them. The kernel sends one page as plain data.

import { ask, button, counted, enlarger, fill, gap, h, labelled, number, pointOf, quiet, tab } from "./base.js";
import { TABS, chip } from "./review_tabs.js";
import { Editor, screenOf } from "./routine_editor.js";

const LEAST_DRAG = 4;

class Panel {
  waiting = 0;

  constructor(model) {
    const [head, tools, list, notice, foot, veil] = [".bar", ".bar.tools", ".list", ".row.notice", ".bar", ".veil"].map((name) => h(name));
    Object.assign(this, { model, head, tools, list, notice, foot, veil, detail: new Detail(this), editor: new Editor(this) });
    this.search = h("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
    this.search.onkeydown = (event) => void (event.key === "Enter" && this.go({ search: this.search.value, filters: { ...this.page.filters, show: "all" } }));
    this.search.oninput = () => !this.search.value && this.go({ search: "" });
    this.body = h(".body", {}, list, this.detail.form);
    this.root = h(".review", {}, head, tools, this.body, this.editor.root, notice, foot, veil);
  }

  get page() { return this.model.get("_page"); }
  get selection() { return this.model.get("selection"); }
  go(place) { return this.do("go", place); }

  /** A question that changes nothing. Gives nothing after an error, which the notice shows. */
  ask(call, args) {
    return ask(this.model, call, args).catch((error) => this.tell(String(error), "alert"));
  }

  /** A call after which the kernel sends the page anew. The way to undo an earlier one stays while the reader looks around. */
  async do(call, args) {
    if (!this.undo || !["go", "follow"].includes(call)) this.tell();
    this.root.ariaBusy = ++this.waiting > 0;
    const said = await this.ask(call, args);
    this.root.ariaBusy = --this.waiting > 0;
    if (said) this.tell(said.text, "status", said.undo);
    return said;
  }

  tell(text, role, undo) {
    [this.notice.role, this.undo] = [role, undo];
    fill(this.notice, text, undo && button("Undo", () => this.do(...undo)));
  }

  /** A button that changes the memory. */
  change(text, onclick, more) {
    return button(text, onclick, { ...more, disabled: more?.disabled || this.page.readOnly });
  }

  select(ids) {
    this.model.set("selection", ids);
    this.model.save_changes();
  }

  /** Show a dialog. Without `act`, it only tells. */
  confirm(question, consequence, act, verb = "Delete for good", tone = "fault") {
    const close = () => fill(this.veil);
    const cancel = button(act ? "Cancel" : "Close", close);
    const onsubmit = (event) => {
      event.preventDefault();
      act();
      close();
    };
    const form = { role: "alertdialog", onkeydown: (event) => void (event.key === "Escape" && close()), onsubmit };
    fill(this.veil, h("form.dialog", form, h("b", {}, question), consequence, h(".row", {}, gap(), cancel, act && h(`button.solid.${tone}`, {}, verb))));
    (this.veil.querySelector("input") ?? cancel).focus();
  }

  draw() {
    const { page } = this;
    const tabs = Object.keys(TABS).map((name) => tab(name[0].toUpperCase() + name.slice(1), page.tab, (tab) => this.go({ tab })));
    fill(this.head, tabs, gap(), quiet(page.title), page.readOnly && chip("read-only", "amber"), button("Refresh", () => this.go({})));
    const { tools, row, empty } = TABS[page.tab](this, page);
    const typing = document.activeElement === this.search;
    fill(this.tools, tools);
    if (typing) this.search.focus();
    [this.body.hidden, this.editor.root.hidden] = [!row, !!row];
    if (!row) this.editor.draw(page);
    const place = JSON.stringify([page.tab, page.page, page.filters]);
    const scrolled = place === this.place ? this.list.scrollTop : 0;
    fill(this.list, page.rows.length ? page.rows.map((data, i) => row(data, page.first + i, page.rows[i - 1])) : quiet(empty));
    [this.place, this.list.scrollTop] = [place, scrolled];
    this.detail.draw(page.detail);
    this.drawFoot();
  }

  drawFoot() {
    const { page, selection } = this;
    for (const box of this.list.querySelectorAll("[type=checkbox]")) box.checked = selection.includes(+box.value);
    const last = page.first + page.rows.length;
    const turn = (text, title, to, disabled) => button(text, () => this.go({ page: to }), { style: "repeats", ariaLabel: title, title, disabled });
    const pager = page.total > 0 && [
      quiet(`${number(page.first + 1)}–${number(last)} of ${number(page.total)}`),
      turn("«", "First page", 0, !page.first), turn("‹", "Previous page", page.page - 1, !page.first),
      turn("›", "Next page", page.page + 1, last >= page.total), turn("»", "Last page", page.total, last >= page.total),
    ];
    fill(this.foot, page.tab === "tasks" ? this.editor.buttons : page.detail && this.stepButtons(page.detail), gap(), pager);
  }

  /** For the ticked steps, or else for the one that is open. */
  stepButtons({ id, pinned, trusted, archived }) {
    const some = this.selection.length > 0;
    const ids = some ? this.selection : [id];
    const pairs = [["Pin", "Unpin", pinned], ["Approve", "Unapprove", trusted], ["Archive", "Restore", archived]];
    const verbs = pairs.flatMap(([on, off, isOn]) => (some ? [on, off] : isOn ? off : on));
    const question = `Delete ${ids.length === 1 ? `step #${ids[0]}` : counted(ids.length, "step")}?`;
    const consequence = "This cannot be undone. The agent's repeats and your corrections go too. To keep a way back, archive instead.";
    return [
      some ? button("Select none", () => this.select([])) : button("Select all", () => this.do("select_all")),
      h("b", {}, some ? `${number(ids.length)} selected` : `#${id}`),
      verbs.map((verb) => this.change(verb, () => this.do("steps", { verb, ids }))),
      this.change("Delete", () => this.confirm(question, consequence, () => this.do("steps", { verb: "Delete", ids })), { style: "fault" }),
    ];
  }
}

/** One step's pictures, and the form that edits its value, task and note. */
class Detail {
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
      const [session, box] = [this.step.session, boxTo(event)];
      image.onpointermove = image.onpointerup = null;
      region.remove();
      if (Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_DRAG) return;
      const consequence = `The region ${box.join(", ")} is painted over in every picture of this session. A text that was typed or is in a routine stays there: use Secret for that. This cannot be undone.`;
      this.panel.confirm("Blank this region?", consequence, () => this.panel.do("blank", { session, box }), "Blank for good");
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

function render(model, el) {
  const panel = new Panel(model);
  el.append(panel.root);
  model.on("change:_page", () => panel.draw());
  model.on("change:selection", () => panel.drawFoot());
  panel.draw();
}
