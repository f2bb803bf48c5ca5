// Review's tabs. Each takes the panel and the kernel's page, and gives its tools, how to draw a row, and what to say if there is none.

import { button, counted, gap, h, labelled, menu, number, quiet } from "./base.js";

const FILTERS = {
  kind: { "": "All kinds", demonstration: "Demonstrations", run: "Runs", correction: "Corrections" },
  show: { active: "Active", archived: "Archived", all: "Active and archived", failed: "Failed", untrusted: "Not approved", pinned: "Pinned" },
  order: { oldest: "Oldest first", newest: "Newest first", lowest: "Lowest value", highest: "Highest value" },
};

export const chip = (text, tone = "") => h(`span.chip.${tone}`, {}, text);
const stressed = (text) => text.split(/\*([^*]+)\*/).map((part, i) => (i % 2 ? h("b", {}, part) : part));
const thumbnail = (url) => (url ? h("img.thumb", { src: url, alt: "" }) : h(".thumb", {}, "no image"));
const words = (title, ...about) => h(".words", {}, h("div", {}, title), quiet(...about));
const gauge = (name, value) => h(".gauge", {}, quiet(name), value.toFixed(2), h("meter", { ariaLabel: name, value, low: 0.3, optimum: 1 }));
const marks = (row) => [
  row.pinned && chip("pinned", "blue"),
  row.failed && chip("failed", "red"),
  row.model && chip(`model: ${row.model}`),
  row.trusted === false && chip("not approved", "amber"),
  row.archived && chip("archived"),
];

function ruleRow(rule, ...buttons) {
  const effect = rule.end === rule.start ? " stays there" : [" leads to ", h("b", {}, rule.end), rule.seconds >= 0.1 && ` in ${rule.seconds.toFixed(1)} s`];
  const tries = `held in ${number(rule.evidence)} of ${number(rule.evidence + rule.against)} tries`;
  const text = words(["In ", h("b", {}, rule.start), ", ", stressed(rule.action), effect], rule.id && `#${rule.id}`, tries);
  return h(".row", {}, thumbnail(rule.picture), text, marks(rule), !rule.id && chip("new", "blue"), gauge("strength", rule.strength), buttons);
}

export const TABS = {
  tasks(panel, { task, tasks, params, uses }) {
    if (!tasks.length) return { tools: quiet("This memory has no task yet. Add a session with memory.add(session), or write a routine here.") };
    const show = (session) => () => panel.go({ tab: "memories", among: null, filters: { task: "", session, kind: "", show: "all", order: "oldest" } });
    const choice = menu("routine's task", tasks.map((name) => [name, name]), task, (task) => panel.go({ task }));
    const followed = uses.length > 0 && [quiet("It follows"), uses.map(([id, name]) => button(name, show(id)))];
    return { tools: [quiet(counted(tasks.length, "task")), choice, quiet(params.length && `Parameters: ${params.join(", ")}`), gap(), followed] };
  },

  memories(panel, { filters, tasks, sessions, searched, among, total, routines, detail }) {
    const filter = (name, value) => panel.go({ filters: { ...filters, ...(name === "task" && { session: "" }), [name]: value } });
    const choice = (name, options) => menu(name, options, filters[name], (value) => filter(name, value));
    const ofTask = Object.entries(sessions).filter(([, { task }]) => [task, ""].includes(filters.task));
    const isInOrder = ["oldest", "newest"].includes(filters.order);
    if (among && !searched) panel.search.value = "";
    const divider = ({ session }) => {
      const remove = async () => {
        const [question, consequence, ids] = (await panel.ask("session_warning", { session })) ?? [];
        if (ids) panel.confirm(question, consequence, () => panel.do("steps", { verb: "Delete", ids }));
      };
      return h(".row.divider", {}, h("b.words", {}, `${sessions[session].task}: ${sessions[session].name}`), panel.change("Delete session", remove, { style: "fault" }));
    };
    return {
      tools: [
        panel.search,
        (among || searched) && button(`${among ? "Chosen steps" : "Search results"} ✕`, () => panel.go({ among: null, search: (panel.search.value = "") }), { style: "solid" }),
        choice("task", [...new Set(["", ...tasks, filters.task])].map((task) => [task, task || "All tasks"])),
        choice("session", [["", "All sessions"], ...ofTask.map(([id, { task, name }]) => [id, `${task}: ${name}`])]),
        Object.entries(FILTERS).map(([name, options]) => choice(name, Object.entries(options))),
        searched && h(".row.found", {}, quiet(`Found in ${counted(total, "step")} and ${counted(routines.length, "routine")}`),
          routines.map((task) => button(task, () => panel.go({ tab: "tasks", task })))),
      ],
      empty: tasks.length ? "No step fits these filters." : "This memory is empty. Add a session with memory.add(session).",
      row(step, _, above) {
        const tick = (event) => {
          event.stopPropagation();
          panel.select(event.target.checked ? [...panel.selection, step.id] : panel.selection.filter((id) => id !== step.id));
        };
        const [isOpen, open] = [step.id === detail.id, () => panel.go({ opened: step.id })];
        const row = h(`.row.step.${isOpen ? "open" : ""}`, { onclick: open, onkeydown: ({ key }) => void (key === "Enter" && open()), tabIndex: 0 },
          h("input", { type: "checkbox", value: step.id, ariaLabel: `Select step ${step.id}`, onclick: tick }), thumbnail(step.picture),
          words(h("b", {}, step.words), `#${step.id}`, !isInOrder && step.task, step.found && `found: ${step.found}`, step.note),
          marks(step), gauge("value", step.value), !isOpen && panel.detail.drafts.has(step.id) && chip("unsaved", "amber"));
        return [isInOrder && step.session !== above?.session && divider(step), row];
      },
    };
  },

  rules: (panel) => ({
    tools: quiet("What repeated steps have taught. To change a rule's words, edit its steps or rename its states."),
    empty: "No rules yet. Consolidate finds them among repeated steps.",
    row(rule, row) {
      const call = (verb) => () => panel.do("rule", { verb, id: rule.id });
      const remove = () => panel.confirm(`Delete rule ${rule.id}?`, "Its steps stay, and may teach it again.", call("Delete"));
      const toggles = [rule.pinned ? "Unpin" : "Pin", rule.archived ? "Restore" : "Archive"].map((verb) => panel.change(verb, call(verb), { style: "even" }));
      return ruleRow(rule, button("Steps", () => panel.do("follow", { row })), toggles, panel.change("Delete", remove, { style: "fault" }));
    },
  }),

  consolidate: (panel, page) => ({
    tools: [
      h("b", {}, `Preview: ${counted(page.new, "new rule")}, and ${counted(page.redundant, "repeat")} to archive.`),
      quiet("Nothing changes until you apply it."), gap(), panel.change("Apply", () => panel.do("consolidate"), { style: "solid", disabled: !page.total }),
    ],
    empty: "No step has been repeated yet, so there is no rule to make.",
    row: (rule) => ruleRow(rule),
  }),

  forget(panel, { limits, total }) {
    const apply = panel.change(`Archive ${counted(total, "step")}`, () => panel.do("forget"), { style: "solid", disabled: !total });
    const oninput = () => (apply.disabled = true); // it would apply the old preview
    const input = (name, bounds) => h("input", { type: "number", name, min: 0, step: "any", value: limits[name] ?? "", oninput, ...bounds });
    const inputs = [input("older_than"), input("below", { max: 1 }), input("keep", { step: 1 })];
    const onsubmit = (event) => {
      event.preventDefault();
      const wanted = Object.fromEntries(inputs.filter((box) => box.value).map((box) => [box.name, box.valueAsNumber]));
      panel.go({ limits: wanted }).then(() => panel.draw()); // the page may be the same as before
    };
    const fields = [labelled("Unused for", inputs[0], "days"), labelled("or value below", inputs[1]), labelled("or beyond the best", inputs[2], "steps")];
    return {
      tools: [h("form.row", { onsubmit }, fields, h("button", {}, "Preview")), gap(), apply],
      empty: `${Object.keys(limits).length ? "Nothing would be forgotten." : "Set a limit, and preview."} Pinned steps and the best way to each goal always stay.`,
      row: (step) => h(".row", {}, thumbnail(step.picture), words(h("b", {}, step.words), `#${step.id}`, step.task, step.kind), quiet(step.reason), gauge("value", step.value)),
    };
  },

  audit: (panel, { dismissed }) => ({
    tools: [quiet("Steps that contradict each other, and memories that look wrong. Nothing is changed."), gap(),
      button("Dismissed ones", () => panel.go({ dismissed: !dismissed }), { ariaPressed: dismissed })],
    empty: dismissed ? "No finding is dismissed." : "No contradiction, and no suspect memory.",
    row: ({ kind, state, reason, task, advice, steps }, row) => h(".row", {},
      chip(kind, kind === "suspect" ? "red" : "amber"), words(["In ", h("b", {}, state), ", ", stressed(reason)], task, advice),
      button(`Show ${counted(steps.length, "step")}`, () => panel.do("follow", { row })),
      panel.change(dismissed ? "Bring back" : "Dismiss", () => panel.do("dismiss", { kind, steps, dismissed: !dismissed }))),
  }),

  log: (panel) => ({
    tools: quiet("Every change to a step, the latest first. Times are in UTC."),
    empty: "Nothing has happened yet.",
    row: ({ time, count, step, who, what, undo, change }) => h(".row.entry", {},
      quiet(time), h("", {}, count > 1 ? counted(count, "step") : step && `step #${step}`), h("", {}, who), h("b.gap", {}, what),
      undo > 0 && panel.change(`Restore ${counted(undo, "step")}`, () => panel.do("undo", { change }))),
  }),
};
