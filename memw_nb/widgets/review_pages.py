"""What the review panel shows: one page of one tab, as plain data."""

from contextlib import suppress
from typing import Any

import pandas as pd

from memw_nb.display import counted, jpeg_url
from memw_nb.errors import FormatError
from memw_nb.lifecycle.audit import audit
from memw_nb.lifecycle.forgetting import forget
from memw_nb.lifecycle.rules import Rule, consolidate, rules
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import SHOWN, StoredStep, step_ids, with_ids
from memw_nb.perception.targets import action_in_words
from memw_nb.routines.language.routine import plain_lines
from memw_nb.routines.language.syntax import escaped
from memw_nb.routines.library import Known, known
from memw_nb.routines.versions import versions
from memw_nb.sessions import markers
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Step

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
STEP_COLUMNS = ("value", "kind", "session", "note", "model", "failed", "trusted", "pinned", "archived")
MOST_SESSIONS = 200
"""Of runs, the filter offers the latest so many."""


class Pages:
    """Where the reader is. A tab's rows are fetched once, and again only when the memory or the question changes."""

    def __init__(self, memory: Memory, task: str | None, has_desktop: bool) -> None:
        self._memory, self.store, self._has_desktop = memory, Experience(memory).store, has_desktop
        self.tab, self.page, self.filters = "tasks", 0, NO_FILTERS
        self.task, self.dismissed = task, False
        self.known: Known | None = None
        self.opened: int | None = None
        self.search = ""  # never a part of a page, which is saved with the notebook: one may search for a secret
        self.among: list[int] | None = None
        self.limits: dict[str, Any] = {}
        self.found: Any = None
        self._asked: object = None
        self._close_ups: dict[object, str] = {}

    def go(self, **place: Any) -> None:
        if place.keys() - {"page", "opened"}:
            self.page, self.opened = 0, None
        vars(self).update(place)

    def follow(self, row: int) -> None:
        """Go to the steps behind a rule or a finding, given by its position."""
        ids = self.found.steps.iloc[row] if self.tab == "audit" else self.found[row].evidence + self.found[row].against
        self.go(tab="memories", among=ids, search="", filters=NO_FILTERS | {"show": "all"})

    def step(self, step_id: int) -> StoredStep:
        return with_ids(self.store, step_ids(self.store, step_id))[0]

    def last_change(self) -> int:
        return self.store.one("SELECT coalesce(max(id), 0) FROM log")

    def archived_by(self) -> dict[int, list[int]]:
        """For each logged archiving, the steps that are still archived because of it."""
        log = self._memory.log()
        latest = log[log.what.str.match("archived|restored|deleted")].drop_duplicates("step", keep="last")
        return latest[latest.what.str.startswith("archived")].groupby("change").step.agg(list).to_dict()

    def read(self) -> dict[str, Any]:
        memory, place = self._memory, (self.tab, self.task, self.filters, self.search, self.among, self.limits)
        if (asked := (self.store.revision, self.dismissed, *place)) != self._asked:
            try:
                self.found, self._asked = self._fetch(), asked
            except ValueError:
                self.limits = {}  # or the tab could never be opened again
                raise
        self.page = max(0, min(self.page, (len(self.found) - 1) // PAGE))
        first = self.page * PAGE
        title = f"{memory.path.name if memory.path else 'In RAM'} · {counted(len(memory), 'active step')}"
        page = {"tab": self.tab, "page": self.page, "first": first, "total": len(self.found), "title": title}
        page |= {"readOnly": memory.read_only, "hasDesktop": self._has_desktop}
        with self.store.reading():
            return page | self._content(self.found[first : first + PAGE])

    def _fetch(self) -> Any:
        """All the rows of the tab."""
        memory = self._memory
        match self.tab:
            case "tasks":
                self.task = self.task if self.task in memory.tasks else next(iter(memory.tasks), None)
                self.known = None
                with suppress(ValueError):  # its steps may be mere screenshots
                    self.known = known(memory, self.task) if self.task else None
                return []
            case "rules":
                return rules(memory, archived=True)
            case "consolidate":
                return consolidate(memory, preview=True)
            case "forget":
                return forget(memory, **self.limits, preview=True) if self.limits else pd.DataFrame()
            case "audit":
                findings = audit(memory)
                if self.dismissed:
                    every = audit(memory, dismissed=True)
                    findings = every[~every.steps.map(tuple).isin(set(findings.steps.map(tuple)))]
                return findings.sort_values("kind", ascending=False, kind="stable")  # the few suspects first
            case "log":
                firsts = dict.fromkeys(("time", "who", "what", "step"), "first")
                changes = memory.log().assign(count=1).groupby("change").agg(firsts | {"count": "sum"})
                undone = {change: len(steps) for change, steps in self.archived_by().items()}
                return changes.assign(undo=[undone.get(change, 0) for change in changes.index]).reset_index()[::-1]
        filters: dict[str, Any] = {name: self.filters[name] or None for name in ("task", "kind", "session")}
        filters |= {"archived": False} | SHOW[self.filters["show"]]
        steps = memory.search(self.search, **filters) if self.search.strip() else memory.table(**filters)
        steps = steps if self.among is None else steps[steps.index.isin(self.among)]
        if (order := self.filters["order"]) in ("lowest", "highest"):
            return steps.sort_values("value", ascending=order == "lowest", kind="stable")
        return steps[::-1] if order == "newest" else steps

    def _content(self, part: Any) -> dict[str, Any]:
        """What the tab shows for some of its rows."""
        match self.tab:
            case "tasks":
                return self._routine()
            case "rules" | "consolidate":
                new = sum(rule.id is None for rule in self.found)
                return {"rows": self._rules(part), "new": new, "redundant": len(self.found.redundant)}
            case "forget":
                return {"rows": self._steps(part, "value", "kind", "reason"), "limits": self.limits}
            case "audit":
                return {"rows": part.drop(columns="session").to_dict("records"), "dismissed": self.dismissed}
            case "log":
                times = part.time.dt.strftime("%Y-%m-%d %H:%M:%S")
                return {"rows": part.assign(time=times, step=part.step.astype("string").fillna("")).to_dict("records")}
        rows = self._steps(part, *STEP_COLUMNS, *(["found"] if "found" in part else []))
        ids, sessions, searched = [row["id"] for row in rows], self.sessions(), self.search.strip()
        offered = {*list(sessions)[-MOST_SESSIONS:], self.filters["session"], *part.session}
        return {
            "rows": rows,
            "detail": self._detail(self.opened if self.opened and self.opened in ids else ids[0]) if ids else None,
            "filters": self.filters,
            "tasks": sorted({session["task"] for session in sessions.values()}),
            "sessions": {key: about for key, about in sessions.items() if key in offered or about["kind"] == SHOWN},
            "searched": bool(searched),
            "routines": self.routines_with(searched) if searched else [],
            "among": self.among is not None,
        }

    def _routine(self) -> dict[str, Any]:
        page: dict[str, Any] = {"task": self.task, "tasks": self._memory.tasks, "text": ""}
        page |= {name: [] for name in ("rows", "params", "doubts", "uses", "versions")}
        if (found := self.known) is None:
            return page
        shown = (act.step.session for each in found.demonstrations for act in each.acts[:1] if act.step)
        sessions = self.sessions()
        return page | {
            "text": "\n".join(plain_lines(found.routine)),
            "params": found.routine.params,
            "doubts": found.routine.doubts,
            "uses": [[key, sessions[key]["name"]] for key in shown],
            "versions": [
                {"who": each.who, "time": f"{each.time:%Y-%m-%d %H:%M}" if each.time else "", "diff": each.diff}
                for each in versions(self._memory, found.key)
            ],
        }

    def routines_with(self, text: str) -> list[str]:
        """The tasks with this text in any stored version of their routines."""
        chains, wanted = Experience(self._memory).versions().items(), escaped(text, "'").casefold()
        return [task for task, chain in chains if any(wanted in (v.text + v.base).casefold() for v in chain)]

    def sessions(self) -> dict[str, dict[str, str]]:
        """Each goes by its kind and its number within its task: "demonstration 2"."""
        nth = "row_number() OVER (PARTITION BY task, kind ORDER BY rowid)"
        rows = self.store.rows(f"SELECT id, task, kind, {nth} FROM sessions ORDER BY rowid")
        return {key: {"task": task, "kind": kind, "name": f"{kind} {number}"} for key, task, kind, number in rows}

    def _detail(self, step_id: int) -> dict[str, Any]:
        stored, note = self.step(step_id), self.store.one("SELECT note FROM steps WHERE id = ?", step_id)
        plain = ("id", "task", "value", "successes", "failures", "pinned", "trusted", "archived")
        return {name: getattr(stored, name) for name in plain} | {
            "before": picture(stored.before.frame, action := stored.action),
            "after": stored.after and picture(stored.after.frame),
            "typed": action.text if isinstance(action, Type) and not action.secret else "",
            "note": note or "",
        }

    def _steps(self, part: pd.DataFrame, *columns: str) -> list[dict[str, Any]]:
        values = part.reindex(columns=columns).to_dict("index")
        steps = sorted(with_ids(self.store, values), key=lambda step: list(values).index(step.id))
        return [
            {"id": step.id, "task": step.task, "words": _words(step), "picture": close_up, **values[step.id]}
            for step, close_up in zip(steps, self._pictures(steps), strict=True)
        ]

    def _rules(self, part: list[Rule]) -> list[dict[str, Any]]:
        plain = ("id", "start", "action", "end", "seconds", "strength", "pinned", "archived")
        return [
            {name: getattr(rule, name) for name in plain}
            | {"picture": close_up, "evidence": len(rule.evidence), "against": len(rule.against)}
            for rule, close_up in zip(part, self._pictures([self.step(r.evidence[-1]) for r in part]), strict=True)
        ]

    def _pictures(self, stored: list[StoredStep]) -> list[str]:
        """Only this page's are kept, so that none outlives the deletion of its step."""
        steps = [each.step for each in stored]
        self._close_ups = {step: self._close_ups.get(step) or _close_up(step) for step in steps}
        return [self._close_ups[step] for step in steps]


def picture(frame: Frame, action: Action | None = None) -> dict[str, Any]:
    """With the action drawn on it; or the error, if the image is lost."""
    try:
        return {"url": jpeg_url(markers.marked(frame, action), 1280), "size": frame.size}
    except FormatError as error:
        return {"error": str(error)}


def _close_up(step: Step) -> str:
    try:
        return jpeg_url(markers.close_up(step.before, step.action, step.after), markers.CLOSE_UP[0])
    except FormatError:
        return ""


def _words(step: StoredStep) -> str:
    if step.action is None:
        return "a screenshot"
    return str(step.action) if hasattr(step.action, "text") else action_in_words(step.action, step.before)
