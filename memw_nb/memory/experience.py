"""What the other folders read from a memory, and what runs write into it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import groupby

from memw_nb.memory import texts
from memw_nb.memory.edits import ACTION_EDITED, AMONG, SHOWN_AGAIN
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import (
    CORRECTION,
    LEAST_VALUE,
    RUN,
    SHOWN,
    TRUSTED,
    StoredStep,
    credit,
    demonstrated_tasks,
    insert_session,
    insert_step,
    log,
)
from memw_nb.memory.texts import StoredVersion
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
        if not isinstance(memory, Memory):
            raise TypeError(f"Expected a mw.Memory, not a {type(memory).__name__}")
        self.memory, self.store = memory, memory._store

    def screen(self, frame: Picture | Screen) -> Screen:
        """A frame's tokens and embedding; the stored ones, if it is stored."""
        return self.memory._screen(frame)

    def keep(self, frame: Frame) -> int:
        """Store a frame, and give its id."""
        return self.memory._keep(frame)

    def steps_where(self, where: str = "1", *values: object) -> list[StoredStep]:
        """The active steps that meet a condition in SQL."""
        return self.memory._episodes(where, *values)

    def demonstrations(self, task: str) -> list[list[StoredStep]]:
        """The steps of each that is not known to have failed, the oldest first."""
        steps = self.steps_where("task = ? AND kind = ? AND success IS NOT 0", task, SHOWN)
        return [list(group) for _, group in groupby(steps, key=lambda step: step.session)]

    def session(self, session: str) -> list[StoredStep]:
        return self.steps_where("session = ?", session)

    def values(self, session: str) -> dict[str, str]:
        """What was given to `record` as `params`."""
        return json.loads(self.store.one("SELECT params FROM sessions WHERE id = ?", session) or "{}")

    def steps(self, ids: Iterable[int]) -> list[StoredStep]:
        return self.steps_where(f"steps.id {AMONG}", json.dumps(list(ids)))

    def demonstrated_tasks(self) -> list[str]:
        return demonstrated_tasks(self.store)

    def corrections(self, ids: Iterable[int] | None = None, unwritten: bool = False) -> list[StoredStep]:
        """Those that helped and may last: of some steps, or of any. `unwritten` ones have no version of a routine."""
        helped = f"kind = '{CORRECTION}' AND outcome = 1 AND role IS NOT NULL AND value >= {LEAST_VALUE}"
        helped += " AND steps.id NOT IN (SELECT step FROM routines WHERE step IS NOT NULL)" * unwritten
        return (
            self.steps_where(helped)
            if ids is None
            else self.steps_where(f"{helped} AND origin {AMONG}", json.dumps(list(ids)))
        )

    def filed_waits(self, ids: Iterable[int]) -> dict[int, list[float]]:
        """For each of these steps, the seconds of its latest repeats that support a rule."""
        waits = defaultdict(list)
        sql = (
            f"SELECT origin, seconds FROM steps WHERE origin {AMONG} AND id IN ({_SUPPORT}) ORDER BY id DESC LIMIT 500"
        )
        for origin, seconds in self.store.rows(sql, json.dumps(list(ids))):
            waits[origin].append(seconds)
        return {origin: own[:NEARBY] for origin, own in waits.items()}

    def rule_steps(self) -> list[StoredStep]:
        """What people did so often, and with one outcome, that it supports a rule."""
        return self.steps_where(f"kind != '{RUN}' AND value >= {LEAST_VALUE} AND steps.id IN ({_SUPPORT})")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self.store.writing()

    def edited(self, ids: Iterable[int]) -> dict[int, bool]:
        """Those that a person has changed. True where it was only the action, so that the screen after is stale."""
        sql = f"SELECT step, what FROM log WHERE what IN (?, ?) AND step {AMONG} ORDER BY id"
        rows = self.store.rows(sql, ACTION_EDITED, SHOWN_AGAIN, json.dumps(list(ids)))
        return {step: what == ACTION_EDITED for step, what in rows}

    def shown_near(self, screen: Screen) -> list[StoredStep]:
        """What people did, in any task, on screens like this one. A run's step stands for the step that it repeated."""
        places = [(hit.session, hit.position) for hit in self.memory.recall(screen, NEARBY)]
        steps = [step for place in places for step in self.steps_where("session = ? AND position = ?", *place)]
        steps += self.steps({step.origin for step in steps if step.kind == RUN and step.origin})
        return [step for step in steps if step.kind != RUN]

    def opened_origins(self) -> set[str | None]:
        steps = self.steps_where(f"{TRUSTED} AND kind != ? AND json_extract(action, '$.kind') = 'open'", RUN)
        return {step.action.origin for step in steps if isinstance(step.action, Open)}

    def untrusted_source(self, action: Action) -> StoredStep | None:
        """A step of an untrusted session with this very action."""
        if not self.store.one("SELECT 1 FROM sessions WHERE NOT trusted LIMIT 1"):
            return None
        steps = self.steps_where("NOT sessions.trusted AND action = ?", json.dumps(action_to_dict(action)))
        return next(iter(steps), None)

    def approved_screens(self, control: str, action: str) -> list[Screen]:
        rows = self.store.rows("SELECT frame FROM approvals WHERE control = ? AND action = ?", control, action)
        return [self.store.screen(row[0]) for row in rows]

    def approve(self, frame: Frame, control: str, action: str) -> None:
        frame_id = self.keep(frame)
        with self.store.writing() as db:
            db.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", (frame_id, control, action))

    @property
    def shown_version(self) -> object:
        """It changes with a new session or a state's new name, but not with a run."""
        sql = (
            "SELECT count(*), total(steps.id), total(length(action)) FROM steps JOIN sessions ON sessions.id = session"
        )
        shown = self.store.rows(f"{sql} WHERE kind != '{RUN}' AND archived IS NULL")[0]
        return *shown, self.store.setting("names"), self.store.setting("encoding")

    def keep_last(
        self, session: Session, kind: str, outcome: bool | None, origin: int | None, role: str | None, model: str | None
    ) -> int:
        """Store a session's last step, durably, and give its id."""
        step, store = session.steps[-1], self.store
        with store.writing():
            origin = store.one("SELECT id FROM steps WHERE id = ?", origin)  # a person may have deleted it meanwhile
            frames = self.keep(step.before), self.keep(step.after) if step.after else None
            insert_session(store, session, kind, trusted=True)
            return insert_step(store, session, len(session) - 1, frames, outcome, origin, role, model)

    def keep_demonstration(self, session: Session, models: list[str | None]) -> None:
        """Store a run as a demonstration. `models` names who chose each step."""
        frames = [(self.keep(s.before), self.keep(s.after) if s.after else None) for s in session.steps]
        with self.store.writing():
            insert_session(self.store, session, SHOWN, trusted=True)
            ids = [insert_step(self.store, session, i, frames[i], model=model) for i, model in enumerate(models)]
            log(self.store, ids, "agent", "added")

    def versions(self) -> dict[str, list[StoredVersion]]:
        return texts.versions(self.store)

    def add_version(self, task: str, text: str, base: str, who: str, step: int | None) -> None:
        texts.add_version(self.store, task, text, base, who, step)

    def drop_version(self, version: int) -> None:
        texts.drop_version(self.store, version)

    def set_outcome(self, step: int, worked: bool | None) -> None:
        with self.store.writing() as db:
            db.execute("UPDATE steps SET outcome = ? WHERE id = ?", (worked, step))

    def set_success(self, session: Session) -> None:
        with self.store.writing() as db:
            db.execute("UPDATE sessions SET success = ? WHERE id = ?", (session.success, session.id))

    def credit(self, step: int, worked: bool, who: str) -> None:
        credit(self.store, step, worked, who)
