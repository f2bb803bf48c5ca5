"""`Experience`: the other folders' one way into a memory."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from memw_nb.memory import steps as stored
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import CORRECTION, LEAST_VALUE, RUN, SHOWN, StoredStep
from memw_nb.memory.store import AMONG
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action, Open
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session

FIRST, INSTEAD, OVERRIDES = "first", "instead", "overrides"
"""A correction comes before the step that was due, stands in where it cannot be done, or replaces it anyway."""
NEARBY = 20
_SUPPORT = "SELECT step FROM evidence JOIN rules ON rules.id = rule WHERE supports AND rules.archived IS NULL"


class StoredVersion(NamedTuple):
    """A version of a routine's text."""

    id: int
    task: str
    text: str
    base: str
    """The text that it was made of; "" if there was none."""
    who: str
    step: int | None
    """The correction that gave it. The version counts for as long as that is followed."""
    created: float


class Experience:
    """What routines and policies read from a memory, and what runs write into it. It gives only active steps."""

    def __init__(self, memory: Memory) -> None:
        if not isinstance(memory, Memory):
            raise TypeError(f"Expected a mw.Memory, not a {type(memory).__name__}")
        self.memory, self.store = memory, memory._store
        self.screen, self.keep, self.writing = self.store.screen_of, self.store.keep, self.store.writing

    def steps_where(self, where: str = "1", *values: object) -> list[StoredStep]:
        """The active steps that meet a condition in SQL."""
        return stored.select(self.store, f"({where}) AND archived IS NULL", *values)

    def steps(self, ids: Iterable[int]) -> list[StoredStep]:
        return self.steps_where(f"steps.id {AMONG}", list(ids))

    def session(self, session: str) -> list[StoredStep]:
        return self.steps_where("session = ?", session)

    def demonstrated_tasks(self) -> list[str]:
        return self.store.column(stored.DEMONSTRATED_TASKS)

    def demonstrations(self, task: str) -> list[list[StoredStep]]:
        """The steps of each of a task's demonstrations that is not known to have failed, the oldest first."""
        steps = self.steps_where("task = ? AND kind = ? AND success IS NOT 0", task, SHOWN)
        return [list(group) for _, group in groupby(steps, key=lambda step: step.session)]

    def values(self, session: str) -> dict[str, str]:
        """What was given to `record` as `params`."""
        return json.loads(self.store.one("SELECT params FROM sessions WHERE id = ?", session) or "{}")

    def corrections(self, ids: Iterable[int] | None = None, unwritten: bool = False) -> list[StoredStep]:
        """The lasting corrections that helped: of some steps, or of any. `unwritten` ones have no version."""
        helped = f"kind = '{CORRECTION}' AND outcome = 1 AND role IS NOT NULL AND value >= {LEAST_VALUE}"
        helped += " AND steps.id NOT IN (SELECT step FROM routines WHERE step IS NOT NULL)" * unwritten
        return self.steps_where(helped) if ids is None else self.steps_where(f"{helped} AND origin {AMONG}", list(ids))

    def filed_waits(self, ids: Iterable[int]) -> dict[int, list[float]]:
        """For each of these steps, the seconds of its latest repeats that support a rule."""
        waits, where = defaultdict(list), f"origin {AMONG} AND id IN ({_SUPPORT}) ORDER BY id DESC LIMIT 500"
        for origin, seconds in self.store.rows(f"SELECT origin, seconds FROM steps WHERE {where}", list(ids)):
            waits[origin].append(seconds)
        return {origin: own[:NEARBY] for origin, own in waits.items()}

    def rule_steps(self) -> list[StoredStep]:
        """People's steps that support a rule."""
        return self.steps_where(f"kind != '{RUN}' AND value >= {LEAST_VALUE} AND steps.id IN ({_SUPPORT})")

    def edited(self, ids: Iterable[int]) -> dict[int, bool]:
        """The steps that a person has changed. True where only the action was, so that the screen after is stale."""
        sql = f"SELECT step, what = ?1 FROM log WHERE what IN (?1, ?2) AND step {AMONG} ORDER BY id"
        return dict(map(tuple, self.store.rows(sql, stored.ACTION_EDITED, stored.SHOWN_AGAIN, list(ids))))

    def shown_near(self, screen: Screen) -> list[StoredStep]:
        """What people did, in any task, on screens like this one. A run's step stands for the step that it repeated."""
        steps = [step for hit in self.memory.recall(screen, NEARBY) for step in self.steps([hit.id])]
        steps += self.steps({step.origin for step in steps if step.kind == RUN and step.origin})
        return [step for step in steps if step.kind != RUN]

    def opened_origins(self) -> set[str | None]:
        """The web origins that trusted steps of people have opened."""
        steps = self.steps_where(f"{stored.TRUSTED} AND kind != ? AND json_extract(action, '$.kind') = 'open'", RUN)
        return {step.action.origin for step in steps if isinstance(step.action, Open)}

    def untrusted_source(self, action: Action) -> StoredStep | None:
        """A step of an untrusted session with this very action."""
        where = "session IN (SELECT id FROM sessions WHERE NOT trusted) AND action = ?"
        return next(iter(self.steps_where(where, stored.action_column(action))), None)

    def approved_screens(self, control: str, action: str) -> list[Screen]:
        sql = "SELECT frame FROM approvals WHERE control = ? AND action = ?"
        return [self.store.screen(frame_id) for frame_id in self.store.column(sql, control, action)]

    def approve(self, frame: Frame, control: str, action: str) -> None:
        self.store.write("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", self.keep(frame), control, action)

    @property
    def shown_version(self) -> object:
        """A value that changes with a new session or a state's new name, but not with a run."""
        totals = "count(*), total(steps.id), total(length(action))"
        [shown] = self.store.rows(f"SELECT {totals} FROM {stored.JOINED} WHERE kind != ? AND archived IS NULL", RUN)
        return *shown, self.store.setting("names"), self.store.setting("encoding")

    def keep_last(
        self, session: Session, kind: str, outcome: bool | None, origin: int | None, role: str | None, model: str | None
    ) -> int:
        """Store a session's last step, durably, and give its id."""
        with self.writing():
            origin = self.store.one("SELECT id FROM steps WHERE id = ?", origin)  # a person may have deleted it
            stored.insert_session(self.store, session, kind, trusted=True)
            columns = {"origin": origin, "role": role, "model": model}
            return stored.insert_step(self.store, session, len(session) - 1, outcome, **columns)

    def keep_demonstration(self, session: Session, models: list[str | None]) -> None:
        """Store a run as a demonstration. `models` names who chose each step."""
        with self.writing():
            stored.insert_session(self.store, session, SHOWN, trusted=True)
            ids = [stored.insert_step(self.store, session, i, model=model) for i, model in enumerate(models)]
            stored.log(self.store, ids, "agent", "added")

    def set_outcome(self, step: int, worked: bool | None) -> None:
        self.store.update("steps", step, outcome=worked)

    def set_success(self, session: Session) -> None:
        self.store.update("sessions", session.id, success=session.success)

    def credit(self, step: int, worked: bool, who: str) -> None:
        stored.credit(self.store, step, worked, who)

    def versions(self) -> dict[str, list[StoredVersion]]:
        """The routines' versions that count, by task, the oldest first."""
        chains = defaultdict(list)
        for row in self.store.rows(stored.VERSIONS):
            chains[row["task"]].append(StoredVersion(*row))
        return dict(chains)

    def add_version(self, task: str, text: str, base: str, who: str, step: int | None) -> None:
        self.store.insert("routines", task=task, text=text, base=base, who=who, step=step, created=time.time())

    def drop_version(self, version: int) -> None:
        """Delete it. Its correction stays as a step, which counts as having failed."""
        with self.writing():
            for step in self.store.write("DELETE FROM routines WHERE id = ? RETURNING step", version):
                self.set_outcome(step, False)
