"""`review`: read and change what a memory holds. Every button is one public call."""

import warnings
from types import SimpleNamespace
from typing import Any

import pandas as pd
import traitlets

from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.display import counted, jpeg_url
from memw_nb.errors import FormatError
from memw_nb.lifecycle.audit import audit
from memw_nb.lifecycle.forgetting import forget
from memw_nb.lifecycle.rules import Rules, consolidate, rules
from memw_nb.memory.erasure import with_followers
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import SHOWN, StoredStep, step_ids, with_ids
from memw_nb.perception.targets import action_in_words
from memw_nb.routines.language.routine import Routine, plain_lines
from memw_nb.routines.library import known
from memw_nb.routines.versions import versions
from memw_nb.sessions import markers
from memw_nb.sessions.actions import Type
from memw_nb.sessions.session import Step
from memw_nb.widgets.base import ScriptedWidget, bundle, require_front_end
from memw_nb.widgets.routine_editor import Editor, picture

PAGE = 20
SHOW: dict[str, dict[str, Any]] = {
    "active": {},
    "archived": {"archived": True},
    "all": {"archived": None},
    "failed": {"failed": True},
    "untrusted": {"trusted": False},
    "pinned": {"archived": None, "pinned": True},
}
NO_FILTERS = {"task": "", "session": "", "kind": "", "show": "active", "order": "oldest"}
STEP_COLUMNS = ("value", "session", "note", "model", "failed", "trusted", "pinned", "archived", "successes", "failures")
MOST_SESSIONS = 200
"""Of runs, the filter offers the latest so many."""
VERBS: dict[str, tuple[Any, ...]] = {
    "Pin": ("Pinned", "pin"),
    "Unpin": ("Unpinned", "pin", False),
    "Approve": ("Approved", "approve"),
    "Unapprove": ("Withdrew approval of", "approve", False),
    "Archive": ("Archived", "archive"),
    "Restore": ("Restored", "restore"),
    "Delete": ("Deleted", "delete"),
}
"""By a button's text: how the notice begins, the method of a memory or a rule, and its last arguments."""


def review(memory: Memory, desktop: Desktop | None = None, *, task: str | None = None) -> "Review":
    """Show a panel to read and edit a memory's routines, steps and rules, and to consolidate, forget and audit.

    Parameters
    ----------
    memory
        On a read-only one, the buttons that would change it are off.
    desktop
        The routine's editor can then show its present screen too, to point at.
    task
        The one whose routine is shown first.

    Returns
    -------
    Review
        A widget. Its `selection` holds the ids of the ticked steps.

    Examples
    --------
    >>> mw.review(memory).selection
    []
    """
    require_front_end()
    if not isinstance(memory, Memory):
        raise TypeError(f"review takes a memory, not a {type(memory).__name__}. For a folder, pass mw.Memory(path).")
    if desktop is not None:
        require_desktop(desktop)
    return Review(memory, desktop, None if task is None else known(memory, task).key)


class Review(ScriptedWidget):
    """`selection` holds the ids of the ticked steps; read it, set it or observe it."""

    _esm = bundle("base.js", "routine_editor.js", "review_tabs.js", "review.js")
    _css = bundle("base.css", "review.css")

    selection = traitlets.Any([]).tag(sync=True)
    _page: Any = traitlets.Dict().tag(sync=True)
    """One page of one tab, as plain data. It is saved with the notebook, so it never holds what was searched for."""

    def __init__(self, memory: Memory, desktop: Desktop | None, task: str | None) -> None:
        self.memory, self._store, self._editor = memory, Experience(memory).store, Editor(memory, desktop)
        self._at = SimpleNamespace(tab="tasks", task=task, filters=NO_FILTERS, search="", among=None, limits={})
        self._at.dismissed, self._number, self._opened = False, 0, 0
        self._found: Any = None
        self._asked, self._close_ups = object(), dict[object, str]()
        super().__init__(selection=[], _page=self._read())

    def refresh(self) -> None:
        """Show what has changed in the memory meanwhile. It returns at once."""
        self._worker.submit(lambda: self._call("go", {}))

    def wait(self, timeout: float | None = None) -> bool:
        """Block until what was asked of the panel is done. False if the time ran out first."""
        return self._worker.wait(timeout)

    @traitlets.validate("selection")
    def _ids(self, proposal: Any) -> list[int]:
        return step_ids(self._store, proposal["value"], deleted_too=True)

    def _call(self, call: str, args: dict[str, Any]) -> Any:
        """After a change, send the page anew, and give the notice: its `text`, and the call that would `undo` it."""
        if call in ("draft", "point", "session_warning"):  # their answers are messages, which no notebook saves
            return getattr(self._editor, call, self._session_warning)(**args)
        self._since = self._store.one("SELECT coalesce(max(id), 0) FROM log")
        self._undo: tuple[str, dict[str, Any]] | None = None
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                said = getattr(self, f"_do_{call}")(**args)
        finally:
            self._page = self._read()
        if call in ("steps", "consolidate", "forget"):
            self._undo = next((("undo", {"change": c}) for c in self._archived_by() if c > self._since), None)
        warned = [str(each.message) for each in caught if each.category is UserWarning]
        return said and {"text": " ".join([said, *warned]), "undo": self._undo}

    def _do_go(self, page: int | None = None, opened: int = 0, **place: Any) -> None:
        if place:  # a button must not act on steps that a filter hides
            self.selection, self._number, self._opened = [], 0, 0
        self._number, self._opened = self._number if page is None else page, opened or self._opened
        vars(self._at).update(place)

    def _do_follow(self, row: int) -> None:
        """Go to the steps behind a rule or a finding, given by its position."""
        found = self._found
        ids = found.steps.iloc[row] if self._at.tab == "audit" else found[row].evidence + found[row].against
        self._do_go(tab="memories", among=ids, search="", filters=NO_FILTERS | {"show": "all"})

    def _do_select_all(self) -> None:
        self.selection = self._found

    def _do_steps(self, verb: str, ids: list[int]) -> str:
        done, method, *arguments = VERBS[verb]
        changed = getattr(self.memory, method)(ids, *arguments) or ids
        self.selection, more = [], len(set(changed) - set(ids))
        return f"{done} {counted(len(changed), 'step')}{f', {more} of them repeats or corrections' * bool(more)}."

    def _do_undo(self, change: int) -> str:
        return self._do_steps("Restore", self._archived_by().get(change, []))

    def _do_rule(self, verb: str, id: int) -> str:
        done, method, *arguments = VERBS[verb]
        for rule in self._found if self._at.tab == "rules" else rules(self.memory, archived=True):
            if rule.id == id:
                getattr(rule, method)(*arguments)
                return f"{done} rule {id}."
        return f"Rule {id} is no longer in the memory."

    def _do_edit(self, id: int, **changes: Any) -> str:
        self.memory.edit(id, **changes)
        return f"Saved step #{id}."

    def _do_save(self, text: str) -> str:
        self.memory.add(routine := Routine(text))
        self._do_go(task=(task := known(self.memory, routine.task).key))
        self._undo = "undo_version", {"task": task}
        return f"Saved version {len(versions(self.memory, task))} of {routine.task!r}. New runs follow it."

    def _do_undo_version(self, task: str) -> str:
        self._undo = "save", {"text": "\n".join(plain_lines(versions(self.memory, task).undo()))}
        return "Took the newest version back."

    def _session_warning(self, session: str) -> tuple[str, str, list[int]]:
        """The question before a session is deleted, what would go with it, and the ids of its steps."""
        about, own = self._sessions()[session], self.memory.table(session=session, archived=None).index.tolist()
        more = len(with_followers(self._store, own)) - len(own)
        shown = self.memory.table(task=about["task"], kind=SHOWN, failed=False).session
        consequence = f"Its {counted(len(own), 'step')} and their pictures go for good"
        consequence += f", and so do {counted(more, 'step')} of runs and corrections that followed it." if more else "."
        consequence += " It is the task's only demonstration." * (set(shown) == {session})
        return f"Delete {about['name']} of “{about['task']}”?", consequence, own

    def _do_blank(self, session: str, box: list[float]) -> str:
        self.memory.blank(box, session)
        return f"Blanked that region in the pictures of {self._steps_changed()}."

    def _do_secret(self, text: str, name: str) -> str:
        routines = counted(len(self._editor.tasks_with(text)), "edited routine")
        self.memory.mark_secret(text, name)
        return f"Erased the secret {name!r} from {self._steps_changed()} and {routines}."

    def _steps_changed(self) -> str:
        """How many steps the call that is under way has changed, in words."""
        return counted(self._store.one("SELECT count(DISTINCT step) FROM log WHERE id > ?", self._since), "step")

    def _do_dismiss(self, kind: str, steps: list[int], dismissed: bool) -> str:
        self.memory.dismiss(pd.DataFrame({"kind": [kind], "steps": [steps]}), dismissed)
        self._undo = "dismiss", {"kind": kind, "steps": steps, "dismissed": not dismissed}
        return "Dismissed the finding. It comes back if the step fails anew." if dismissed else "The finding is back."

    def _do_consolidate(self) -> str:
        found = consolidate(self.memory)
        self._do_go(tab="rules")
        return f"The memory has {counted(len(found), 'rule')}. Archived {counted(len(found.redundant), 'repeat')}."

    def _do_forget(self) -> str:
        archived, self._at.limits = forget(self.memory, **self._at.limits), {}
        return f"Archived {counted(len(archived), 'step')}."

    def _archived_by(self) -> dict[int, list[int]]:
        """For each logged archiving, the steps that are still archived because of it."""
        log = self.memory.log()
        latest = log[log.what.str.match("archived|restored|deleted")].drop_duplicates("step", keep="last")
        return latest[latest.what.str.startswith("archived")].groupby("change").step.agg(list).to_dict()

    def _read(self) -> dict[str, Any]:
        """The page. A tab's rows are fetched again only when the memory or the question has changed."""
        if (asked := (self._store.revision, *vars(self._at).values())) != self._asked:
            try:
                self._found, self._asked = self._fetch(), asked
            except ValueError:
                self._at.limits = {}  # or the tab could never be opened again
                raise
        memory, total = self.memory, len(self._found)
        self._number = max(0, min(self._number, (total - 1) // PAGE))
        title = f"{memory.path.name if memory.path else 'In RAM'} · {counted(len(memory), 'active step')}"
        page = {"page": self._number, "first": (first := self._number * PAGE), "total": total, "title": title}
        page |= {name: getattr(self._at, name) for name in ("tab", "filters", "limits", "dismissed")}
        with self._store.reading():
            return page | {"readOnly": memory.read_only} | self._content(self._found[first : first + PAGE])

    def _fetch(self) -> Any:
        """All the rows of the tab."""
        memory, at = self.memory, self._at
        match at.tab:
            case "tasks":
                self._editor.open(at.task)
                return []
            case "rules":
                return rules(memory, archived=True)
            case "consolidate":
                return consolidate(memory, preview=True)
            case "forget":
                return forget(memory, **at.limits, preview=True) if at.limits else pd.DataFrame()
            case "audit":
                findings = audit(memory)
                if at.dismissed:
                    every = audit(memory, dismissed=True)
                    findings = every[~every.steps.map(tuple).isin(set(findings.steps.map(tuple)))]
                return findings.sort_values("kind", ascending=False, kind="stable")  # the few suspects first
            case "log":
                firsts = dict.fromkeys(("time", "who", "what", "step"), "first")
                changes = memory.log().assign(count=1).groupby("change").agg(firsts | {"count": "sum"})
                undone = {change: len(steps) for change, steps in self._archived_by().items()}
                return changes.assign(undo=[undone.get(change, 0) for change in changes.index]).reset_index()[::-1]
        filters: dict[str, Any] = {name: at.filters[name] or None for name in ("task", "kind", "session")}
        filters |= {"archived": False} | SHOW[at.filters["show"]]
        steps = memory.search(at.search, **filters) if at.search.strip() else memory.table(**filters)
        steps = steps if at.among is None else steps[steps.index.isin(at.among)]
        if (order := at.filters["order"]) in ("lowest", "highest"):
            return steps.sort_values("value", ascending=order == "lowest", kind="stable")
        return steps[::-1] if order == "newest" else steps

    def _content(self, part: Any) -> dict[str, Any]:
        """What the tab shows for some of its rows."""
        match (at := self._at).tab:
            case "tasks":
                return self._editor.page(self._sessions())
            case "rules" | "consolidate":
                pictures = self._pictures([with_ids(self._store, rule.evidence[-1:])[0] for rule in part])
                rows = Rules(part).table().assign(picture=pictures).astype(object)
                counts = {"new": sum(rule.id is None for rule in self._found), "redundant": len(self._found.redundant)}
                return {"rows": rows.where(rows.notna(), None).to_dict("records"), **counts}
            case "forget":
                return {"rows": self._steps(part, "value", "kind", "reason")}
            case "audit":
                return {"rows": part.drop(columns="session").to_dict("records")}
            case "log":
                times = part.time.dt.strftime("%Y-%m-%d %H:%M:%S")
                return {"rows": part.assign(time=times, step=part.step.astype("string").fillna("")).to_dict("records")}
        rows, sessions = self._steps(part, *STEP_COLUMNS, *{"found"} & set(part)), self._sessions()
        opened = next((row for row in rows if row["id"] == self._opened), rows[0] if rows else None)
        offered = {*list(sessions)[-MOST_SESSIONS:], at.filters["session"], *part.session}
        return {
            "rows": rows,
            "detail": opened and opened | _detail(with_ids(self._store, [opened["id"]])[0]),
            "tasks": sorted({session["task"] for session in sessions.values()}),
            "sessions": {key: about for key, about in sessions.items() if key in offered or about["kind"] == SHOWN},
            "searched": bool(searched := at.search.strip()),
            "routines": self._editor.tasks_with(searched) if searched else [],
            "among": at.among is not None,
        }

    def _sessions(self) -> dict[str, dict[str, str]]:
        """Each goes by its kind and its number within its task: "demonstration 2"."""
        nth = "row_number() OVER (PARTITION BY task, kind ORDER BY rowid)"
        rows = self._store.rows(f"SELECT id, task, kind, {nth} FROM sessions ORDER BY rowid")
        return {key: {"task": task, "kind": kind, "name": f"{kind} {number}"} for key, task, kind, number in rows}

    def _steps(self, part: pd.DataFrame, *columns: str) -> list[dict[str, Any]]:
        values = part.reindex(columns=columns).to_dict("index")
        steps = sorted(with_ids(self._store, values), key=lambda step: list(values).index(step.id))
        return [
            {"id": step.id, "task": step.task, "words": _words(step), "picture": close_up, **values[step.id]}
            for step, close_up in zip(steps, self._pictures(steps), strict=True)
        ]

    def _pictures(self, stored: list[StoredStep]) -> list[str]:
        """The pictures of this page's steps. No others are kept, so that none outlives the deletion of its step."""
        steps = [each.step for each in stored]
        self._close_ups = {step: self._close_ups.get(step) or _close_up(step) for step in steps}
        return [self._close_ups[step] for step in steps]

    def __repr__(self) -> str:
        return f"<Review of {self.memory!r}>"


def _detail(step: StoredStep) -> dict[str, Any]:
    typed = step.action.text if isinstance(step.action, Type) and not step.action.secret else ""
    after = step.after and picture(step.after.frame)
    return {"before": picture(step.before.frame, step.action), "after": after, "typed": typed}


def _close_up(step: Step) -> str:
    try:
        return jpeg_url(markers.close_up(step.before, step.action, step.after), markers.CLOSE_UP[0])
    except FormatError:
        return ""


def _words(step: StoredStep) -> str:
    if step.action is None or isinstance(step.action, Type):
        return str(step.action or "a screenshot")
    return action_in_words(step.action, step.before)
