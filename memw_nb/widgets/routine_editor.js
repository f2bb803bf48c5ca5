// Review's Tasks tab: a routine's text, beside the demonstrated screen of the row at the cursor.

import { enlarges, sendUnlessGone } from "./base.js";
import { faint, fill, gap, h, pointOf, screenOf, toggle } from "./review_parts.js";

const TYPING_PAUSE = 150; // ms

const diffOf = (diff) => h("pre.diff", {}, diff.split("\n").filter((row) => !row.startsWith("@@")).map((row) => h(`.${{ "+": "added", "-": "removed" }[row[0]] ?? ""}`, {}, row)));

export class Editor {
  /** What was typed and not yet saved, by task. */
  drafts = new Map();
  side = "Before";
  answer = {};

  constructor(panel) {
    this.panel = panel;
    const placeholder = "The task's wording, and then a step in each row, such as: click the button 'Save'";
    this.input = h("textarea.text", { ariaLabel: "Routine", spellcheck: false, placeholder });
    [this.mirror, this.fault, this.doubts] = [h(".mirror", { ariaHidden: true }), h(".fault", { role: "note" }), h(".doubts")];
    [this.switches, this.stage, this.tools, this.buttons] = [h(".line"), h(".stage"), h(".line"), h(".line")];
    this.adds = h("select", { ariaLabel: "A click adds" }, h("option", {}, "step"), h("option", {}, "read"));
    const sheet = h(".list", {}, h(".sheet", {}, this.mirror, this.input), this.doubts);
    const beside = h(".detail", {}, this.switches, this.stage, this.tools);
    this.root = h(".body", {}, h(".writing", {}, sheet, this.fault), beside);
    this.input.oninput = () => this.edited();
    this.input.onkeyup = this.input.onclick = () => this.row !== this.askedRow && this.check();
  }

  get rows() { return this.input.value.split("\n"); }
  get row() { return this.input.value.slice(0, this.input.selectionStart).split("\n").length - 1; }

  draw({ task, text, doubts, readOnly }) {
    const value = this.drafts.get(task) ?? text;
    if (value !== this.input.value) Object.assign(this.input, { value, selectionEnd: 0 });
    Object.assign(this, { task, saved: text }).input.readOnly = readOnly;
    fill(this.doubts, doubts.map((doubt) => faint(`Unsure: ${doubt}`)));
    this.edited();
  }

  edited() {
    if (this.input.value === this.saved) this.drafts.delete(this.task);
    else this.drafts.set(this.task, this.input.value);
    this.answer = { ...this.answer, diff: null };
    this.check();
  }

  /** The kernel answers the latest question alone, and sends a picture only if it is another. */
  check(point) {
    clearTimeout(this.timer);
    this.askedRow = this.row;
    const asked = (this.asked = Math.random());
    const question = { asked, text: this.input.value, row: this.row, side: this.side, has: this.picture?.key, point };
    this.timer = setTimeout(() => sendUnlessGone(this.panel.model, { do: "draft", ...question }), point ? 0 : TYPING_PAUSE);
    this.drawText();
  }

  hear(answer) {
    if (answer.asked !== this.asked) return;
    if (answer.pointed) return this.insert(answer.pointed);
    this.answer = answer;
    if ("picture" in answer) this.picture = answer.picture;
    this.drawText();
    this.drawScreen();
  }

  /** Above the cursor's row if its screen before is shown, and else below it. */
  insert([step, ...looks]) {
    const { rows, row, input } = this;
    const isEmpty = row > 0 && !rows[row].trim();
    const at = row + (!isEmpty && (this.side !== "Before" || !this.answer.numbers[row]));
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
    const { numbers = [], fault, faultRow, diff } = this.answer;
    const { panel, row } = this;
    const isDraft = this.drafts.has(this.task);
    const isFaulty = isDraft && fault;
    const mark = (i) => (isFaulty && i === faultRow ? "removed" : i === row ? "open" : "");
    fill(this.mirror, this.rows.map((text, i) => h(`.${mark(i)}`, {}, h("span.number", {}, `${numbers[i] ?? ""}`), text || " ")));
    fill(this.fault, isFaulty && `${numbers[faultRow] ? `Step ${numbers[faultRow]}` : "The marked row"}: ${fault}`);
    const save = () => panel.confirm("Save these changes?", diffOf(diff), () => panel.ask("save", { text: this.input.value }), "Save as a new version", "");
    fill(this.buttons, panel.change("Save", save, "solid", !(isDraft && diff)), panel.button("Discard", () => this.discard(), "", !isDraft),
      panel.button(`Versions (${panel.page.versions?.length ?? 0})`, () => this.showVersions(), "", !panel.page.versions?.length));
  }

  discard() {
    this.drafts.delete(this.task);
    if (this.panel.page.tab === "tasks") this.draw(this.panel.page);
  }

  drawScreen() {
    const { panel, picture, side } = this;
    const number = this.answer.numbers[this.row];
    const choose = (name) => toggle(name, name === side, false, () => Object.assign(this, { side: name }).check());
    const sides = ["Before", "After", ...(panel.page.hasDesktop ? ["Now"] : [])].map(choose);
    fill(this.switches, h("b", {}, number && `Step ${number}`), gap(), sides, enlarges(panel.button(""), () => panel.root));
    const canPoint = picture?.url && !panel.page.readOnly;
    const onclick = (event) => this.check([...pointOf(event, picture.size), this.adds.value === "read"]);
    const image = picture?.url && h("img", { src: picture.url, alt: "The step's screen", ...(canPoint && { onclick, style: "cursor:crosshair" }) });
    fill(this.stage, image ? screenOf(picture.size, image) : faint(picture?.error ?? "No demonstration shows this screen."));
    fill(this.tools, canPoint && [faint("Click a control in the picture to add a"), this.adds, faint(side === "Before" ? "above this row." : "below this row.")]);
  }

  showVersions() {
    const { versions, readOnly } = this.panel.page;
    const entry = ({ who, time, diff }, i) => [h("div", {}, h("b", {}, `Version ${i + 1}`), ` by ${who} ${time}`), diff && diffOf(diff)];
    const undo = !readOnly && versions.at(-1).time && (() => this.panel.ask("undo_version", { task: this.task }));
    this.panel.confirm("Versions, the newest first", h(".versions", {}, versions.map(entry).reverse()), undo, `Undo version ${versions.length}`, "");
  }
}
