// The review panel. The kernel sends one page as plain data.

import { Detail } from "./review_detail.js";
import { Editor } from "./routine_editor.js";
import { chip, counted, faint, fill, gap, h, labelled, marks, meter, number, stressed, thumbnail, toggle } from "./review_parts.js";

const TABS = ["Tasks", "Memories", "Rules", "Consolidate", "Forget", "Audit", "Log"];
const SHOWN = { active: "Active", archived: "Archived", all: "Active and archived", failed: "Failed", untrusted: "Not approved", pinned: "Pinned" };
const KINDS = { "": "All kinds", demonstration: "Demonstrations", run: "Runs", correction: "Corrections" };
const ORDERS = { oldest: "Oldest first", newest: "Newest first", lowest: "Lowest value", highest: "Highest value" };
const STEP_VERBS = { Pin: "Pinned", Unpin: "Unpinned", Approve: "Approved", Unapprove: "Withdrew approval of", Archive: "Archived", Restore: "Restored" };

class Panel {
  constructor(model, el) {
    this.model = model;
    const [head, tools, list, foot] = [".head", ".tools", ".list", ".foot"].map((name) => h(name));
    Object.assign(this, { head, tools, list, foot, detail: new Detail(this), editor: new Editor(this), notice: h(".notice"), veil: h(".veil") });
    this.search = h("input.search", { type: "search", placeholder: "Search", ariaLabel: "Search" });
    this.search.onkeydown = (event) => void (event.key === "Enter" && this.go({ search: this.search.value, filters: { ...this.page.filters, show: "all" } }));
    this.search.oninput = () => !this.search.value && this.go({ search: "" });
    this.body = h(".body", {}, list, this.detail.form);
    this.root = h("div", { className: "memw-review" }, head, tools, this.body, this.editor.root, this.notice, foot, this.veil);
    this.root.dataset.lmSuppressShortcuts = true; // or the notebook would take "d d" for a command
    el.append(this.root);
  }

  get page() { return this.model.get("_page"); }
  get selection() { return this.model.get("selection"); }
  ask(what, details) { this.model.send({ do: what, ...details }); }
  go(place) { this.ask("go", place); }
  button(text, onclick, style = "", disabled = false) { return h(`button.${style}`, { type: "button", onclick, disabled }, text); }
  change(text, onclick, style = "", disabled = false) { return this.button(text, onclick, style, disabled || this.page.readOnly); }

  select(ids) {
    this.model.set("selection", ids);
    this.model.save_changes();
  }

  /** Without `act`, it only tells. */
  confirm(question, consequence, act, verb = "Delete for good", tone = "danger") {
    const close = () => fill(this.veil);
    const cancel = this.button(act ? "Cancel" : "Close", close);
    const buttons = h(".line", {}, gap(), cancel, act && h(`button.solid.${tone}`, {}, verb));
    const onkeydown = (event) => void (event.key === "Escape" && close());
    const onsubmit = (event) => {
      event.preventDefault();
      act();
      close();
    };
    fill(this.veil, h("form.dialog", { role: "alertdialog", onkeydown, onsubmit }, h("b", {}, question), consequence, buttons));
    (this.veil.querySelector("input") ?? cancel).focus();
  }

  draw() {
    const { page } = this;
    const tab = (name) => h("button.tab", { role: "tab", ariaSelected: page.tab === name.toLowerCase(), onclick: () => this.go({ tab: name.toLowerCase() }) }, name);
    fill(this.head, TABS.map(tab), gap(), faint(page.title), page.readOnly && chip("read-only", "amber"), this.button("Refresh", () => this.go({})));
    const { tools, row, empty } = this[page.tab](page);
    const typing = document.activeElement === this.search;
    fill(this.tools, tools);
    if (typing) this.search.focus();
    [this.body.hidden, this.editor.root.hidden] = [!row, !!row];
    if (!row) this.editor.draw(page);
    const place = JSON.stringify([page.tab, page.page, page.filters]);
    const scrolled = place === this.place ? this.list.scrollTop : 0;
    fill(this.list, page.rows.length ? page.rows.map((data, i) => row(data, page.first + i, page.rows[i - 1])) : h(".empty", {}, empty));
    [this.place, this.list.scrollTop] = [place, scrolled];
    this.detail.draw(page.detail);
    this.drawFoot();
  }

  openable(id, ...children) {
    const open = () => this.go({ opened: id });
    const onkeydown = (event) => void (event.key === "Enter" && open());
    const unsaved = id !== this.page.detail.id && this.detail.drafts.has(id) && chip("unsaved", "amber");
    return h(`.row.step.${id === this.page.detail.id ? "open" : ""}`, { onclick: open, onkeydown, tabIndex: 0 }, children, unsaved);
  }

  tasks({ task, tasks, params, uses }) {
    const onchange = (event) => this.go({ task: event.target.value });
    const session = (id) => () => this.go({ tab: "memories", among: null, filters: { task: "", session: id, kind: "", show: "all", order: "oldest" } });
    return {
      tools: !tasks.length ? faint("This memory has no task yet. Add a session with memory.add(session), or write a routine here.") : [
        faint(counted(tasks.length, "task")),
        h("select.task", { ariaLabel: "task", onchange }, tasks.map((name) => h("option", { value: name, selected: name === task }, name))),
        faint(params.length && `Parameters: ${params.join(", ")}`), gap(),
        uses.length > 0 && faint("It follows"), uses.map(([id, name]) => this.button(name, session(id))),
      ],
    };
  }

  divider(step, { task, name }) {
    const remove = () => this.ask("weigh_session", { id: step.id });
    return h(".row.divider", {}, h("b.words", {}, `${task}: ${name}`), this.change("Delete session", remove, "danger"));
  }

  memories({ filters, tasks, sessions, searched, among, total, routines }) {
    const choice = (name, options) => {
      const onchange = (event) => this.go({ filters: { ...filters, ...(name === "task" && { session: "" }), [name]: event.target.value } });
      return h("select", { ariaLabel: name, onchange }, options.map(([value, text]) => h("option", { value, selected: value === filters[name] }, text)));
    };
    if (among && !searched) this.search.value = "";
    const taskNames = [...new Set([...tasks, filters.task])].filter(Boolean).map((task) => [task, task]);
    const widen = () => { this.search.value = ""; this.go({ among: null, search: "" }); };
    return {
      tools: [
        this.search,
        (among || searched) && this.button(`${among ? "Chosen steps" : "Search results"} ✕`, widen, "solid"),
        choice("task", [["", "All tasks"], ...taskNames]),
        choice("session", [["", "All sessions"], ...Object.entries(sessions).filter(([, { task }]) => [task, ""].includes(filters.task)).map(([id, { task, name }]) => [id, `${task}: ${name}`])]),
        ...Object.entries({ kind: KINDS, show: SHOWN, order: ORDERS }).map(([name, options]) => choice(name, Object.entries(options))),
        searched && h(".found.line", {}, faint(`Found in ${counted(total, "step")} and ${counted(routines.length, "routine")}`), routines.map((task) => this.button(task, () => this.go({ tab: "tasks", task })))),
      ],
      empty: tasks.length ? "No step fits these filters." : "This memory is empty. Add a session with memory.add(session).",
      row: (step, _, above) => {
        const tick = (event) => {
          event.stopPropagation();
          this.select(event.target.checked ? [...this.selection, step.id] : this.selection.filter((id) => id !== step.id));
        };
        const isInOrder = ["oldest", "newest"].includes(filters.order);
        const about = faint(`#${step.id}`, !isInOrder && step.task, step.found && `found: ${step.found}`, step.note);
        const box = h("input", { type: "checkbox", value: step.id, ariaLabel: `Select step ${step.id}`, onclick: tick });
        return [
          isInOrder && step.session !== above?.session && this.divider(step, sessions[step.session]),
          this.openable(step.id, box, thumbnail(step.picture), h(".words", {}, h("b", {}, step.words), about), marks(step), meter("Value", step.value)),
        ];
      },
    };
  }

  ruleRow(rule, ...rest) {
    const effect = rule.end === rule.start ? " stays there" : [" leads to ", h("b", {}, rule.end), rule.seconds >= 0.1 && ` in ${rule.seconds.toFixed(1)} s`];
    const about = faint(rule.id && `#${rule.id}`, `held in ${number(rule.evidence)} of ${number(rule.evidence + rule.against)} tries`);
    const words = h(".words", {}, h("div", {}, "In ", h("b", {}, rule.start), ", ", stressed(rule.action), effect), about);
    return h(".row", {}, thumbnail(rule.picture), words, marks(rule), !rule.id && chip("new", "blue"), meter("Strength", rule.strength), rest);
  }

  rules() {
    return {
      tools: faint("What repeated steps have taught. To change a rule's words, edit its steps or rename its states."),
      empty: "No rules yet. Consolidate finds them among repeated steps.",
      row: (rule, row) => {
        const call = (verb) => () => this.ask("rule", { verb, id: rule.id });
        const remove = () => this.confirm(`Delete rule ${rule.id}?`, "Its steps stay, and may teach it again.", call("Deleted"));
        const toggles = [rule.pinned ? "Unpin" : "Pin", rule.archived ? "Restore" : "Archive"].map((text) => this.change(text, call(STEP_VERBS[text]), "even"));
        return this.ruleRow(rule, this.button("Steps", () => this.ask("follow", { row })), toggles, this.change("Delete", remove, "danger"));
      },
    };
  }

  consolidate(page) {
    const outcome = `Preview: ${counted(page.new, "new rule")}, and ${counted(page.redundant, "repeat")} to archive.`;
    return {
      tools: [h("b", {}, outcome), faint("Nothing changes until you apply it."), gap(), this.change("Apply", () => this.ask("consolidate"), "solid", !page.total)],
      empty: "No step has been repeated yet, so there is no rule to make.",
      row: (rule) => this.ruleRow(rule),
    };
  }

  forget({ limits, total }) {
    const apply = this.change(`Archive ${counted(total, "step")}`, () => this.ask("forget"), "solid", !total);
    const oninput = () => (apply.disabled = true); // it would apply the old preview
    const input = (name, bounds) => h("input", { type: "number", name, min: 0, step: "any", value: limits[name] ?? "", oninput, ...bounds });
    const inputs = [input("older_than"), input("below", { max: 1 }), input("keep", { step: 1 })];
    const onsubmit = (event) => {
      event.preventDefault();
      const wanted = Object.fromEntries(inputs.filter((box) => box.value).map((box) => [box.name, box.valueAsNumber]));
      if (inputs.every(({ name }) => wanted[name] === limits[name])) this.draw(); // the kernel will send no new page
      this.go({ limits: wanted });
    };
    const fields = [labelled("Unused for", inputs[0], "days"), labelled("or value below", inputs[1]), labelled("or beyond the best", inputs[2], "steps")];
    return {
      tools: [h("form.line", { onsubmit }, fields, h("button", {}, "Preview")), gap(), apply],
      empty: `${Object.keys(limits).length ? "Nothing would be forgotten." : "Set a limit, and preview."} Pinned steps and the best way to each goal always stay.`,
      row: (step) => h(".row", {}, thumbnail(step.picture), h(".words", {}, h("b", {}, step.words), faint(`#${step.id}`, step.task, step.kind)), faint(step.reason), meter("Value", step.value)),
    };
  }

  audit({ dismissed }) {
    return {
      tools: [faint("Steps that contradict each other, and memories that look wrong. Nothing is changed."), gap(), toggle("Dismissed ones", dismissed, false, () => this.go({ dismissed: !dismissed }))],
      empty: dismissed ? "No finding is dismissed." : "No contradiction, and no suspect memory.",
      row: (finding, row) => h(".row", {},
        chip(finding.kind, finding.kind === "suspect" ? "red" : "amber"),
        h(".words", {}, h("div", {}, "In ", h("b", {}, finding.state), ", ", stressed(finding.reason)), faint(finding.task, finding.advice)),
        this.button(`Show ${counted(finding.ids.length, "step")}`, () => this.ask("follow", { row })),
        this.change(dismissed ? "Bring back" : "Dismiss", () => this.ask("dismiss", { kind: finding.kind, steps: finding.ids, dismissed: !dismissed }))),
    };
  }

  log() {
    return {
      tools: faint("Every change to a step, the latest first. Times are in UTC."),
      empty: "Nothing has happened yet.",
      row: (entry) => h(".row.entry", {}, faint(entry.time), h("span", {}, entry.count > 1 ? counted(entry.count, "step") : entry.step && `step #${entry.step}`),
        h("span", {}, entry.who), h("b", {}, entry.what), entry.undo > 0 && this.change(`Restore ${counted(entry.undo, "step")}`, () => this.ask("undo", { change: entry.change }))),
    };
  }

  drawFoot() {
    const { page, selection } = this;
    const chosen = new Set(selection);
    for (const box of this.list.querySelectorAll("[type=checkbox]")) box.checked = chosen.has(+box.value);
    const last = page.first + page.rows.length;
    const turn = (text, ariaLabel, to, disabled) => {
      const button = h("button", { ariaLabel, title: ariaLabel, disabled, onclick: () => this.go({ page: to }) }, text);
      button.dataset.repeats = true;
      return button;
    };
    const [atStart, atEnd] = [!page.first, last >= page.total];
    const pager = page.total > 0 && [
      faint(`${number(page.first + 1)}–${number(last)} of ${number(page.total)}`),
      turn("«", "First page", 0, atStart), turn("‹", "Previous page", page.page - 1, atStart),
      turn("›", "Next page", page.page + 1, atEnd), turn("»", "Last page", page.total, atEnd),
    ];
    const buttons = page.tab === "tasks" ? this.editor.buttons : page.detail && this.stepButtons(selection.length ? selection : [page.detail.id]);
    fill(this.foot, buttons, gap(), pager);
  }

  stepButtons(ids) {
    const some = this.selection.length > 0;
    const { pinned, trusted, archived } = this.page.detail;
    const offered = some ? Object.keys(STEP_VERBS) : [pinned ? "Unpin" : "Pin", trusted ? "Unapprove" : "Approve", archived ? "Restore" : "Archive"];
    const subject = ids.length === 1 ? `step #${ids[0]}` : counted(ids.length, "step");
    const consequence = "This cannot be undone. The agent's repeats and your corrections go too. To keep a way back, archive instead.";
    const remove = () => this.confirm(`Delete ${subject}?`, consequence, () => this.ask("delete", { ids }));
    return [
      some ? this.button("Select none", () => this.select([])) : this.button("Select all", () => this.ask("select_all")),
      h("b.subject", {}, some ? `${number(ids.length)} selected` : `#${ids[0]}`),
      offered.map((text) => this.change(text, () => this.ask("steps", { verb: STEP_VERBS[text], ids }))),
      this.change("Delete", remove, "danger"),
    ];
  }

  hear({ question, consequence, request, saved, ...answer }) {
    if (question) this.confirm(question, consequence, () => this.model.send(request));
    else if (saved === this.editor.input.value) this.editor.discard();
    else this.editor.hear(answer);
  }

  drawNotice() {
    const { text, error, undo } = this.model.get("_notice");
    this.notice.role = error ? "alert" : "status";
    fill(this.notice, text && [h("span", {}, text), undo && this.button("Undo", () => this.model.send(undo))]);
  }
}

function render({ model, el }) {
  const panel = new Panel(model, el);
  const watchers = {
    "change:_page": () => panel.draw(),
    "change:selection": () => panel.drawFoot(),
    "change:_notice": () => panel.drawNotice(),
    "change:_busy": () => (panel.root.ariaBusy = model.get("_busy")),
    "msg:custom": (message) => message && panel.hear(message),
  };
  for (const [event, watcher] of Object.entries(watchers)) {
    model.on(event, watcher);
    watcher();
  }
  return () => Object.entries(watchers).forEach(([event, watcher]) => model.off(event, watcher));
}
