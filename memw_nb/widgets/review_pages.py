"""What the review panel shows: one page of one tab, as plain data."""

from typing import Any

import pandas as pd

from memw_nb.errors import MemwError
from memw_nb.lifecycle.auditing import audit
from memw_nb.lifecycle.consolidating import consolidate
from memw_nb.lifecycle.forgetting import forget
from memw_nb.lifecycle.rules import Rule, rules, steps_with_ids
from memw_nb.memory.episodes import Episode
from memw_nb.memory.memory import Memory
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.actions import action_to_dict
from memw_nb.widgets.review_pictures import close_up, picture

PAGE = 20
SHOWN: dict[str, dict[str, Any]] = {
    "active": {"archived": False},
    "archived": {"archived": True},
    "all": {"archived": None},
    "failed": {"archived": False, "failed": True},
    "untrusted": {"archived": False, "trusted": False},
    "pinned": {"archived": None, "pinned": True},
}
NO_FILTERS = {"task": "", "kind": "", "show": "active", "order": "oldest"}
EDITABLE = ("x", "y", "to_x", "to_y", "dx", "dy", "text", "keys", "url", "seconds")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Pages:
    """Where the reader is. A tab's rows are fetched once, and again only when the memory or the question changes."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.tab, self.page, self.filters = "memories", 0, NO_FILTERS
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

    def rule(self, rule_id: int) -> Rule:
        known = self.found if self.tab == "rules" else rules(self._memory, archived=True)
        if (rule := next((rule for rule in known if rule.id == rule_id), None)) is None:
            raise MemwError(f"Rule {rule_id} is no longer in the memory.")
        return rule

    def read(self) -> dict[str, Any]:
        memory = self._memory
        asked = (memory._store.revision, self.tab, self.filters, self.search, self.among, self.limits)
        if asked != self._asked:
            try:
                self.found, self._asked = self._fetch(), asked
            except ValueError:
                self.limits = {}  # or the tab could never be opened again
                raise
        self.page = max(0, min(self.page, (len(self.found) - 1) // PAGE))
        first = self.page * PAGE
        with memory._store.reading():
            content = self._content(self.found[first : first + PAGE])
        return content | {
            "tab": self.tab,
            "page": self.page,
            "first": first,
            "total": len(self.found),
            "title": f"{memory.path.name if memory.path else 'In RAM'} · {counted(len(memory), 'active step')}",
            "readOnly": memory.read_only,
        }

    def _fetch(self) -> Any:
        memory = self._memory
        match self.tab:
            case "rules":
                return rules(memory, archived=True)
            case "consolidate":
                return consolidate(memory, preview=True)
            case "forget":
                return forget(memory, **self.limits, preview=True) if self.limits else pd.DataFrame()
            case "audit":
                return audit(memory).sort_values("kind", ascending=False, kind="stable")  # the few suspects first
            case "log":
                return memory.log()[::-1]
        filters: dict[str, Any] = {name: self.filters[name] or None for name in ("task", "kind")}
        filters |= SHOWN[self.filters["show"]]
        steps = memory.search(self.search, **filters) if self.search.strip() else memory.table(**filters)
        steps = steps if self.among is None else steps[steps.index.isin(self.among)]
        if (order := self.filters["order"]) in ("lowest", "highest"):
            return steps.sort_values("value", ascending=order == "lowest", kind="stable")
        return steps[::-1] if order == "newest" else steps

    def _content(self, part: Any) -> dict[str, Any]:
        match self.tab:
            case "rules":
                return {"rows": self._rules(part)}
            case "consolidate":
                new = sum(rule.id is None for rule in self.found)
                return {"rows": self._rules(part), "new": new, "redundant": len(self.found.redundant)}
            case "forget":
                return {"rows": self._steps(part, "value", "kind", "reason"), "limits": self.limits}
            case "audit":
                return {"rows": part.assign(steps=part.steps.map(len)).drop(columns="session").to_dict("records")}
            case "log":
                times = part.time.dt.strftime("%Y-%m-%d %H:%M:%S")
                return {"rows": part.assign(time=times, step=part.step.astype("string").fillna("")).to_dict("records")}
        flags = ("failed", "trusted", "pinned", "archived")
        rows = self._steps(part, "value", "kind", "note", "model", *flags, *(["found"] if "found" in part else []))
        opened = next((row for row in rows if row["id"] == self.opened), rows[0] if rows else None)
        return {
            "rows": rows,
            "detail": opened and opened | _detail(steps_with_ids(self._memory._store, [opened["id"]])[0]),
            "filters": self.filters,
            "tasks": [row[0] for row in self._memory._store.rows("SELECT DISTINCT task FROM sessions ORDER BY task")],
            "searched": bool(self.search.strip()),
            "among": self.among is not None,
        }

    def _steps(self, part: pd.DataFrame, *columns: str) -> list[dict[str, Any]]:
        steps = steps_with_ids(self._memory._store, part.index.tolist())
        values, close_ups = part.reindex(columns=columns).to_dict("index"), self._pictures(steps)
        rows = {
            step.id: {"id": step.id, "task": step.task, "words": _words(step), "picture": close_up, **values[step.id]}
            for step, close_up in zip(steps, close_ups, strict=True)
        }
        return [rows[i] for i in part.index if i in rows]

    def _rules(self, part: list[Rule]) -> list[dict[str, Any]]:
        plain = ("id", "start", "action", "end", "seconds", "strength", "pinned", "archived")
        return [
            {name: getattr(rule, name) for name in plain}
            | {"picture": close_up, "evidence": len(rule.evidence), "against": len(rule.against)}
            for rule, close_up in zip(part, self._pictures([rule._example for rule in part]), strict=True)
        ]

    def _pictures(self, episodes: list[Episode]) -> list[str]:
        """Only this page's are kept, so that none outlives the deletion of its step."""
        steps = [episode.step for episode in episodes]
        self._close_ups = {step: self._close_ups.get(step) or close_up(step) for step in steps}
        return [self._close_ups[step] for step in steps]


def _words(step: Episode) -> str:
    if step.action is None:
        return "no action"
    return str(step.action) if hasattr(step.action, "text") else action_in_words(step.action, step.before)


def _detail(episode: Episode) -> dict[str, Any]:
    step = episode.step
    action = action_to_dict(step.action) if step.action else {}
    return {
        "before": picture(step.before),
        "after": step.after and picture(step.after),
        "size": step.before.size,
        # A secret's text is given when a run starts, never here.
        "action": {} if action.get("secret") else {name: action[name] for name in EDITABLE if name in action},
        **{name: getattr(episode, name) for name in ("position", "successes", "failures")},
    }
