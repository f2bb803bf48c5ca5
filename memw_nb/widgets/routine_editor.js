// Review's Tasks tab: a routine's text, beside the demonstrated screen of the row at the cursor.

import { button, enlarger, fill, gap, h, menu, pointOf, quiet } from "./base.js";

const TYPING_PAUSE = 150; // ms

const diffRow = (row) => !row.startsWith("@@") && h(`.${{ "+": "added", "-": "removed" }[row[0]] ?? ""}`, {}, row);
const diffOf = (diff) => h("pre.diff", {}, diff.split("\n").map(diffRow));

/** A picture of the kernel's, as large as fits; or why there is none. */
export function screenOf(picture, properties) {
  const { url, size, error = "No demonstration shows this screen." } = picture ?? {};
  return h(".backdrop", {}, url ? h(".stage", { style: `--ratio:${size[0] / size[1]}` }, h("img", { src: url, draggable: false, ...properties })) : quiet(error));
}

export class Editor {
  /** What was typed and not yet saved, by task. */
  drafts = new Map();
  side = "Before";
  /** What the kernel has said of the draft. */
  answer = {};

  constructor(panel) {
    this.panel = panel;
    const placeholder = "The task's wording, and then a step in each row, such as: click the button 'Save'";
    this.input = h("textarea", { ariaLabel: "Routine", spellcheck: false, placeholder, oninput: () => this.edited() });
    this.input.onkeyup = this.input.onclick = () => this.row !== this.askedRow && this.check();
    [this.mirror, this.fault, this.doubts] = [h(".mirror", { ariaHidden: true }), h(".notice.red", { role: "note" }), h(".notice")];
    [this.beside, this.buttons] = [h(".side"), h(".row")];
    this.adds = menu("A click adds", [["step", "step"], ["read", "read"]], "step", () => {});
    this.root = h(".body", {}, h(".main", {}, h(".list", {}, h(".sheet", {}, this.mirror, this.input), this.doubts), this.fault), this.beside);
  }

  get rows() { return this.input.value.split("\n"); }
  get row() { return this.input.value.slice(0, this.input.selectionStart).split("\n").length - 1; }
  get place() { return { text: this.input.value, row: this.row, side: this.side }; }

  draw({ task, text, doubts, readOnly }) {
    const value = this.drafts.get(task) ?? text;
    if (value !== this.input.value) Object.assign(this.input, { value, selectionEnd: 0 });
    Object.assign(this, { task, saved: text }).input.readOnly = readOnly;
    fill(this.doubts, doubts.map((doubt) => quiet(`Unsure: ${doubt}`)));
    this.edited();
  }

  edited() {
    this.input.value === this.saved ? this.drafts.delete(this.task) : this.drafts.set(this.task, this.input.value);
    this.answer = { ...this.answer, diff: null };
    this.check();
  }

  /** Only the answer to the latest question counts. It has a picture only if that is another. */
  check() {
    clearTimeout(this.timer);
    this.askedRow = this.row;
    const timer = (this.timer = setTimeout(async () => {
      const answer = await this.panel.ask("draft", { ...this.place, has: this.picture?.key });
      if (!answer || timer !== this.timer) return;
      this.answer = answer;
      if ("picture" in answer) this.picture = answer.picture;
      this.drawText();
      this.drawScreen();
    }, TYPING_PAUSE));
    this.drawText();
  }

  /** Add the step for a point of the picture: above the cursor's row if its screen before is shown, and else below it. */
  async insert(point) {
    const { rows, row, input, place } = this;
    const [step, ...looks] = (await this.panel.ask("point", { ...place, point, reads: this.adds.value === "read" })) ?? [];
    if (!step || input.value !== place.text) return;
    const isEmpty = row > 0 && !rows[row].trim();
    const at = row + (!isEmpty && (place.side !== "Before" || !this.answer.numbers[row]));
    const indent = rows[row].match(/^\s*/)[0] + (at > row && /:\s*$/.test(rows[row]) ? "  " : "");
    rows.splice(at, +isEmpty, indent + step);
    input.value = [...rows, ...looks.filter((look) => !rows.includes(look))].join("\n");
    const caret = rows.slice(0, at + 1).join("\n").length - step.endsWith(" to ''");
    input.focus();
    input.setSelectionRange(caret, caret);
    this.edited();
  }

  /** The mirror lies under the text, wraps as it does, and carries the numbers and the marks. */
  drawText() {
    const { panel, row, answer: { numbers = [], fault, faultRow, diff } } = this;
    const isDraft = this.drafts.has(this.task);
    const mark = (i) => (isDraft && fault && i === faultRow ? "removed" : i === row ? "open" : "");
    fill(this.mirror, this.rows.map((text, i) => h(`.${mark(i)}`, {}, h("span", {}, `${numbers[i] ?? ""}`), text || " ")));
    fill(this.fault, isDraft && fault && `${numbers[faultRow] ? `Step ${numbers[faultRow]}` : "The marked row"}: ${fault}`);
    const save = async () => {
      const { task, input: { value: text } } = this;
      if ((await panel.do("save", { text })) && this.drafts.get(task) === text) this.discard(task);
    };
    const count = panel.page.versions?.length ?? 0;
    fill(this.buttons,
      panel.change("Save", () => panel.confirm("Save these changes?", diffOf(diff), save, "Save as a new version", ""), { style: "solid", disabled: !(isDraft && diff) }),
      button("Discard", () => this.discard(this.task), { disabled: !isDraft }),
      button(`Versions (${count})`, () => this.showVersions(), { disabled: !count }));
  }

  discard(task) {
    this.drafts.delete(task);
    if (this.panel.page.tab === "tasks") this.draw(this.panel.page);
  }

  drawScreen() {
    const { panel, picture, side } = this;
    const step = this.answer.numbers[this.row];
    const choose = (name) => button(name, () => Object.assign(this, { side: name }).check(), { ariaPressed: name === side });
    const pointing = picture?.url && !panel.page.readOnly && { onclick: (event) => this.insert(pointOf(event, picture.size)), style: "cursor:crosshair" };
    fill(this.beside,
      h(".row", {}, h("b", {}, step && `Step ${step}`), gap(), ["Before", "After"].map(choose), panel.page.hasDesktop && choose("Now"), enlarger(() => panel.root)),
      screenOf(picture, { alt: "The step's screen", ...pointing }),
      pointing && h(".row", {}, quiet("Click a control in the picture to add a"), this.adds, quiet(side === "Before" ? "above this row." : "below this row.")));
  }

  showVersions() {
    const { versions, readOnly } = this.panel.page;
    const entry = ({ who, time, diff }, i) => [h("div", {}, h("b", {}, `Version ${i + 1}`), ` by ${who} ${time}`), diff && diffOf(diff)];
    const undo = !readOnly && versions.at(-1).time && (() => this.panel.do("undo_version", { task: this.task }));
    this.panel.confirm("Versions, the newest first", h(".versions", {}, versions.map(entry).reverse()), undo, `Undo version ${versions.length}`, "");
  }
}
