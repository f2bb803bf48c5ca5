// The review panel. The kernel sends one page as plain data, and all of its text enters the document as text nodes.

const TABS = ["Memories", "Rules", "Consolidate", "Forget", "Audit", "Log"];
const SHOWN = { active: "Active", archived: "Archived", all: "Active and archived", failed: "Failed", untrusted: "Not approved", pinned: "Pinned" };
const KINDS = { "": "All kinds", demonstration: "Demonstrations", run: "Runs", correction: "Corrections" };
const ORDERS = { oldest: "Oldest first", newest: "Newest first", lowest: "Lowest value", highest: "Highest value" };
const STEP_VERBS = { Pin: "Pinned", Unpin: "Unpinned", Approve: "Approved", Unapprove: "Withdrew approval of", Archive: "Archived", Restore: "Restored" };

/** h("div.a.b", { onclick }, ...children), where a class "a" is "memw-review-a". */
function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes.filter(Boolean).map((short) => `memw-review-${short}`));
  fill(element, children);
  return element;
}

const fill = (element, ...children) => element.replaceChildren(...children.flat(3).filter(Boolean));
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const faint = (...parts) => h(".faint", {}, parts.filter(Boolean).join(" · "));
const chip = (text, tone = "") => h(`span.chip.${tone}`, {}, text);
const gap = () => h(".gap");
const stressed = (text) => text.split(/\*([^*]+)\*/).map((part, i) => (i % 2 ? h("b", {}, part) : part));
const thumbnail = (url) => (url ? h("img.thumb", { src: url, alt: "" }) : h(".thumb", {}, "no image"));
const labelled = (text, input, unit) => h("label.field", {}, h("span.faint", {}, text), input, unit && h("span.faint", {}, unit));

function meter(title, share) {
  const level = h(`.level.${share < 0.3 ? "low" : ""}`, { style: `width:${100 * share}%` });
  return h(".meter", { title }, share.toFixed(2), h(".track", {}, level));
}

function marks(row) {
  return [
    row.pinned && chip("pinned", "blue"),
    row.failed && chip("failed", "red"),
    row.model && chip(`model: ${row.model}`),
    row.trusted === false && chip("not approved", "amber"),
    row.archived && chip("archived"),
  ];
}

class Panel {
  constructor(model, el) {
    this.model = model;
    const [head, tools, list, detail, foot] = [".head", ".tools", ".list", "form.detail", ".foot"].map((name) => h(name));
    Object.assign(this, { head, tools, list, detail, foot, notice: h(".notice"), veil: h(".veil") });
    this.search = h("input.search", { type: "search", placeholder: "Search screens, typed text and notes", ariaLabel: "Search" });
    this.search.onkeydown = (event) => void (event.key === "Enter" && this.go({ search: this.search.value }));
    this.search.oninput = () => !this.search.value && this.go({ search: "" });
    this.root = h("div", { className: "memw-review" }, head, tools, h(".body", {}, list, detail), this.notice, foot, this.veil);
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

  confirm(question, consequence, act) {
    const close = () => fill(this.veil);
    const cancel = this.button("Cancel", close);
    const buttons = h(".line", {}, gap(), cancel, this.button("Delete for good", () => { close(); act(); }, "danger.solid"));
    const onkeydown = (event) => void (event.key === "Escape" && close());
    fill(this.veil, h(".dialog", { role: "alertdialog", onkeydown }, h("b", {}, question), h("div", {}, consequence), buttons));
    cancel.focus();
  }

  draw() {
    const { page } = this;
    const tab = (name) => h("button.tab", { role: "tab", ariaSelected: page.tab === name.toLowerCase(), onclick: () => this.go({ tab: name.toLowerCase() }) }, name);
    fill(this.head, TABS.map(tab), gap(), faint(page.title), page.readOnly && chip("read-only", "amber"), this.button("Refresh", () => this.go({})));
    const { tools, row, empty } = this[page.tab](page);
    const typing = document.activeElement === this.search;
    fill(this.tools, tools);
    if (typing) this.search.focus();
    const place = JSON.stringify([page.tab, page.page, page.filters]);
    const scrolled = place === this.place ? this.list.scrollTop : 0;
    fill(this.list, page.rows.length ? page.rows.map((data, i) => row(data, page.first + i)) : h(".empty", {}, empty));
    [this.place, this.list.scrollTop] = [place, scrolled];
    this.drawDetail(page.detail);
    this.drawFoot();
  }

  memories({ filters, tasks, detail, searched, among }) {
    const choice = (name, options) => {
      const onchange = (event) => this.go({ filters: { ...filters, [name]: event.target.value } });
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
        ...Object.entries({ kind: KINDS, show: SHOWN, order: ORDERS }).map(([name, options]) => choice(name, Object.entries(options))),
      ],
      empty: tasks.length ? "No step fits these filters." : "This memory is empty. Add a session with memory.add(session).",
      row: (step) => {
        const toggle = (event) => {
          event.stopPropagation();
          this.select(event.target.checked ? [...this.selection, step.id] : this.selection.filter((id) => id !== step.id));
        };
        const open = () => this.go({ opened: step.id });
        const onkeydown = (event) => void (event.key === "Enter" && open());
        const about = faint(`#${step.id}`, step.task, step.kind !== "demonstration" && step.kind, step.found && `found: ${step.found}`, step.note);
        return h(`.row.step.${step.id === detail.id ? "open" : ""}`, { onclick: open, onkeydown, tabIndex: 0 },
          h("input", { type: "checkbox", value: step.id, ariaLabel: `Select step ${step.id}`, onclick: toggle }),
          thumbnail(step.picture), h(".words", {}, h("b", {}, step.words), about), marks(step), meter("Value", step.value));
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

  audit() {
    return {
      tools: faint("Steps that contradict each other, and memories that look wrong. Nothing is changed."),
      empty: "No contradiction, and no suspect memory.",
      row: (finding, row) => h(".row", {},
        chip(finding.kind, finding.kind === "suspect" ? "red" : "amber"),
        h(".words", {}, h("div", {}, "In ", h("b", {}, finding.state), ", ", stressed(finding.reason)), faint(finding.task)),
        this.button(`Show ${counted(finding.steps, "step")}`, () => this.ask("follow", { row }))),
    };
  }

  log() {
    return {
      tools: faint("Every change to a step, the latest first. Times are in UTC."),
      empty: "Nothing has happened yet.",
      row: (entry) => h(".row.entry", {}, faint(entry.time), h("span", {}, entry.step && `step ${entry.step}`), h("span", {}, entry.who), h("b", {}, entry.what)),
    };
  }

  drawDetail(step) {
    const key = JSON.stringify(step);
    if (key === this.detailKey) return; // keeps what is being typed
    this.detailKey = key;
    if (!step) return fill(this.detail);
    const input = (name, value, more) => {
      const kind = typeof value === "number" ? { type: "number", step: "any", required: true } : { type: "text" };
      return h("input", { name, defaultValue: value, disabled: this.page.readOnly, ...kind, ...more });
    };
    const action = Object.fromEntries(Object.entries(step.action).map(([name, value]) => [name, input(name, value)]));
    const own = [input("value", +step.value.toFixed(2), { min: 0, max: 1 }), input("task", step.task, { title: "Renames the whole session" }), input("note", step.note)];
    const edits = (inputs) => inputs.filter((box) => box.value !== box.defaultValue.replace(/[\r\n]/g, "")).map((box) => [box.name, box.type === "number" ? box.valueAsNumber : box.value]);
    const save = h("button.solid", { disabled: true }, "Save");
    const ring = h(".ring");
    const update = () => {
      save.disabled = !edits([...own, ...Object.values(action)]).length;
      if (action.x) ring.style.cssText = `left:${(100 * action.x.value) / step.size[0]}%;top:${(100 * action.y.value) / step.size[1]}%`;
    };
    const aim = ({ offsetX, offsetY, target }) => {
      action.x.value = Math.round((offsetX / target.width) * step.size[0]);
      action.y.value = Math.round((offsetY / target.height) * step.size[1]);
      update();
    };
    const [stage, switches] = [h(".stage"), h(".line")];
    const show = (side) => {
      const { url, error } = step[side];
      const aimed = side === "before" && action.x;
      const aiming = aimed && !this.page.readOnly && { onclick: aim, title: "Click to aim the action elsewhere", style: "cursor:crosshair" };
      const shape = `aspect-ratio:${step.size[0]}/${step.size[1]};width:min(100cqw,${(100 * step.size[0]) / step.size[1]}cqh)`;
      fill(stage, url ? h(".screen", { style: shape }, h("img", { src: url, alt: `The screen ${side}`, ...aiming }), aimed && ring) : faint(error));
      const sides = ["Before", "After"].map((text) => [text, text.toLowerCase()]);
      fill(switches, h("b", {}, `Step ${step.id}`), faint(`worked ${step.successes}, failed ${step.failures}`), gap(),
        sides.map(([text, other]) => h("button", { type: "button", ariaPressed: other === side, disabled: !step[other], onclick: () => show(other) }, text)));
    };
    this.detail.oninput = update;
    this.detail.onsubmit = (event) => {
      event.preventDefault();
      this.ask("edit", { id: step.id, action: Object.fromEntries(edits(Object.values(action))), ...Object.fromEntries(edits(own)) });
    };
    const field = (box) => labelled(box.name.replace("_", " "), box);
    fill(this.detail, switches, stage, h(".line", {}, Object.values(action).map(field), field(own[0])), h(".line", {}, own.slice(1).map(field), save));
    show("before");
    update();
  }

  drawFoot() {
    const { page, selection } = this;
    const chosen = new Set(selection);
    for (const box of this.list.querySelectorAll("[type=checkbox]")) box.checked = chosen.has(+box.value);
    const last = page.first + page.rows.length;
    const turn = (text, ariaLabel, to, disabled) => h("button", { ariaLabel, title: ariaLabel, disabled, onclick: () => this.go({ page: to }) }, text);
    const [atStart, atEnd] = [!page.first, last >= page.total];
    const pager = page.total > 0 && [
      faint(`${number(page.first + 1)}–${number(last)} of ${number(page.total)}`),
      turn("«", "First page", 0, atStart), turn("‹", "Previous page", page.page - 1, atStart),
      turn("›", "Next page", page.page + 1, atEnd), turn("»", "Last page", page.total, atEnd),
    ];
    fill(this.foot, page.detail && this.stepButtons(selection.length ? selection : [page.detail.id]), gap(), pager);
  }

  stepButtons(ids) {
    const some = this.selection.length > 0;
    const { pinned, trusted, archived } = this.page.detail;
    const offered = some ? Object.keys(STEP_VERBS) : [pinned ? "Unpin" : "Pin", trusted ? "Unapprove" : "Approve", archived ? "Restore" : "Archive"];
    const subject = ids.length === 1 ? `step ${ids[0]}` : counted(ids.length, "step");
    const consequence = "This cannot be undone. The agent's repeats and your corrections go too. To keep a way back, archive instead.";
    const remove = () => this.confirm(`Delete ${subject}?`, consequence, () => this.ask("delete", { ids }));
    return [
      some ? this.button("Select none", () => this.select([])) : this.button("Select all", () => this.ask("select_all")),
      h("b.subject", {}, some ? `${number(ids.length)} selected` : `Step ${ids[0]}`),
      offered.map((text) => this.change(text, () => this.ask("steps", { verb: STEP_VERBS[text], ids }))),
      this.change("Delete", remove, "danger"),
    ];
  }

  drawNotice() {
    const { text, error, undo } = this.model.get("_notice");
    this.notice.role = error ? "alert" : "status";
    fill(this.notice, text && [h("span", {}, text), undo && this.button("Restore them", () => this.ask("undo"))]);
  }
}

function render({ model, el }) {
  const panel = new Panel(model, el);
  const watchers = {
    _page: () => panel.draw(),
    selection: () => panel.drawFoot(),
    _notice: () => panel.drawNotice(),
    _busy: () => (panel.root.ariaBusy = model.get("_busy")),
  };
  for (const [name, watcher] of Object.entries(watchers)) {
    model.on(`change:${name}`, watcher);
    watcher();
  }
  return () => Object.entries(watchers).forEach(([name, watcher]) => model.off(`change:${name}`, watcher));
}
