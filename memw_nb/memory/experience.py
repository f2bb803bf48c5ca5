"""What the other folders read from a memory, and what runs write into it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import groupby

from memw_nb.memory.episodes import (
    CORRECTION,
    RUN,
    SHOWN,
    TRUSTED,
    Episode,
    credit,
    demonstrated_tasks,
    insert_session,
    insert_step,
    log,
)
from memw_nb.memory.memory import Memory
from memw_nb.memory.review import ACTION_EDITED, AMONG, SHOWN_AGAIN
from memw_nb.memory.texts import LEAST_VALUE
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action, Open, action_to_dict
from memw_nb.sessions.frame import Frame, Picture
from memw_nb.sessions.session import Session

FIRST, INSTEAD, OVERRIDES = "first", "instead", "overrides"
"""A correction comes before the step that was due, stands in where it cannot be done, or replaces it anyway."""
NEARBY = 20
_SUPPORT = "SELECT step FROM evidence JOIN rules ON rules.id = rule WHERE supports AND rules.archived IS NULL"


class Experience:
    def __init__(self, memory: Memory) -> None:
        self.memory, self._store = memory, memory._store

    def screen(self, frame: Picture | Screen) -> Screen:
        """A frame's tokens and embedding; the stored ones, if it is stored."""
        return self.memory._screen(frame)

    def keep(self, frame: Frame) -> int:
        """Store a frame, and give its id."""
        return self.memory._keep(frame)

    def episodes(self, where: str = "1", *values: object) -> list[Episode]:
        """The active steps that meet a condition in SQL."""
        return self.memory._episodes(where, *values)

    def demonstrations(self, task: str) -> list[list[Episode]]:
        """The steps of each that is not known to have failed, the oldest first."""
        steps = self.episodes("task = ? AND kind = ? AND success IS NOT 0", task, SHOWN)
        return [list(group) for _, group in groupby(steps, key=lambda step: step.session)]

    def session(self, session: str) -> list[Episode]:
        return self.episodes("session = ?", session)

    def values(self, session: str) -> dict[str, str]:
        """What was given to `record` as `params`."""
        return json.loads(self._store.one("SELECT params FROM sessions WHERE id = ?", session) or "{}")

    def steps(self, ids: Iterable[int]) -> list[Episode]:
        return self.episodes(f"steps.id {AMONG}", json.dumps(list(ids)))

    def demonstrated_tasks(self) -> list[str]:
        return demonstrated_tasks(self._store)

    def corrections(self, ids: Iterable[int] | None = None, unwritten: bool = False) -> list[Episode]:
        """Those that helped and may last: of some steps, or of any. `unwritten` ones have no version of a routine."""
        helped = f"kind = '{CORRECTION}' AND outcome = 1 AND role IS NOT NULL AND value >= {LEAST_VALUE}"
        helped += " AND steps.id NOT IN (SELECT step FROM routines WHERE step IS NOT NULL)" * unwritten
        return (
            self.episodes(helped)
            if ids is None
            else self.episodes(f"{helped} AND origin {AMONG}", json.dumps(list(ids)))
        )

    def filed_waits(self, ids: Iterable[int]) -> dict[int, list[float]]:
        """For each of these steps, the seconds of its latest repeats that support a rule."""
        waits = defaultdict(list)
        sql = (
            f"SELECT origin, seconds FROM steps WHERE origin {AMONG} AND id IN ({_SUPPORT}) ORDER BY id DESC LIMIT 500"
        )
        for origin, seconds in self._store.rows(sql, json.dumps(list(ids))):
            waits[origin].append(seconds)
        return {origin: own[:NEARBY] for origin, own in waits.items()}

    def rule_steps(self) -> list[Episode]:
        """What people did so often, and with one outcome, that it supports a rule."""
        return self.episodes(f"kind != '{RUN}' AND value >= {LEAST_VALUE} AND steps.id IN ({_SUPPORT})")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._store.writing()

    def edited(self, ids: Iterable[int]) -> dict[int, bool]:
        """Those that a person has changed. True where it was only the action, so that the screen after is stale."""
        sql = f"SELECT step, what FROM log WHERE what IN (?, ?) AND step {AMONG} ORDER BY id"
        rows = self._store.rows(sql, ACTION_EDITED, SHOWN_AGAIN, json.dumps(list(ids)))
        return {step: what == ACTION_EDITED for step, what in rows}

    def shown_near(self, screen: Screen) -> list[Episode]:
        """What people did, in any task, on screens like this one. A run's step stands for the step that it repeated."""
        places = [(hit.session, hit.position) for hit in self.memory.recall(screen, NEARBY)]
        steps = [step for place in places for step in self.episodes("session = ? AND position = ?", *place)]
        steps += self.steps({step.origin for step in steps if step.kind == RUN and step.origin})
        return [step for step in steps if step.kind != RUN]

    def opened_origins(self) -> set[str | None]:
        steps = self.episodes(f"{TRUSTED} AND kind != ? AND json_extract(action, '$.kind') = 'open'", RUN)
        return {step.action.origin for step in steps if isinstance(step.action, Open)}

    def untrusted_source(self, action: Action) -> Episode | None:
        """A step of an untrusted session with this very action."""
        if not self._store.one("SELECT 1 FROM sessions WHERE NOT trusted LIMIT 1"):
            return None
        steps = self.episodes("NOT sessions.trusted AND action = ?", json.dumps(action_to_dict(action)))
        return next(iter(steps), None)

    def approved_screens(self, control: str, action: str) -> list[Screen]:
        rows = self._store.rows("SELECT frame FROM approvals WHERE control = ? AND action = ?", control, action)
        return [self._store.screen(row[0]) for row in rows]

    def approve(self, frame: Frame, control: str, action: str) -> None:
        frame_id = self.keep(frame)
        with self._store.writing() as db:
            db.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", (frame_id, control, action))

    @property
    def shown_version(self) -> object:
        """It changes with a new session or a state's new name, but not with a run."""
        sql = (
            "SELECT count(*), total(steps.id), total(length(action)) FROM steps JOIN sessions ON sessions.id = session"
        )
        shown = self._store.rows(f"{sql} WHERE kind != '{RUN}' AND archived IS NULL")[0]
        return *shown, self._store.setting("names"), self._store.setting("encoding")

    def keep_last(
        self, session: Session, kind: str, outcome: bool | None, origin: int | None, role: str | None, model: str | None
    ) -> int:
        """Store a session's last step, durably, and give its id."""
        step, store = session.steps[-1], self._store
        with store.writing():
            origin = store.one("SELECT id FROM steps WHERE id = ?", origin)  # a person may have deleted it meanwhile
            frames = self.keep(step.before), self.keep(step.after) if step.after else None
            insert_session(store, session, kind, trusted=True)
            return insert_step(store, session, len(session) - 1, frames, outcome, origin, role, model)

    def keep_demonstration(self, session: Session, models: list[str | None]) -> None:
        """Store a run as a demonstration. `models` names who chose each step."""
        frames = [(self.keep(s.before), self.keep(s.after) if s.after else None) for s in session.steps]
        with self._store.writing():
            insert_session(self._store, session, SHOWN, trusted=True)
            ids = [insert_step(self._store, session, i, frames[i], model=model) for i, model in enumerate(models)]
            log(self._store, ids, "agent", "added")

    def set_outcome(self, step: int, worked: bool | None) -> None:
        with self._store.writing() as db:
            db.execute("UPDATE steps SET outcome = ? WHERE id = ?", (worked, step))

    def set_success(self, session: Session) -> None:
        with self._store.writing() as db:
            db.execute("UPDATE sessions SET success = ? WHERE id = ?", (session.success, session.id))

    def credit(self, step: int, worked: bool, who: str) -> None:
        credit(self._store, step, worked, who)
