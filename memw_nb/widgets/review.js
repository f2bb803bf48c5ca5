// The review panel: the frame around its tabs. The kernel sends one page as plain data.

import { ask, button, counted, fill, gap, h, number, quiet, tab } from "./base.js";
import { Detail } from "./review_detail.js";
import { TABS, chip } from "./review_tabs.js";
import { Editor } from "./routine_editor.js";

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
      this.change("Delete", () => this.confirm(question, consequence, () => this.do("delete", { ids })), { style: "fault" }),
    ];
  }
}

function render(model, el) {
  const panel = new Panel(model);
  el.append(panel.root);
  model.on("change:_page", () => panel.draw());
  model.on("change:selection", () => panel.drawFoot());
  panel.draw();
}
