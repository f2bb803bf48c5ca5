"""A remembered step, with what the store knows about it."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from memw_nb.errors import MemwError
from memw_nb.memory.store import Store
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action, action_from_dict, action_to_dict
from memw_nb.sessions.session import Session, Step
from memw_nb.sessions.step import Request, requests_from_json, requests_to_json

SHOWN, RUN, CORRECTION = "demonstration", "run", "correction"
FIRST_VALUE = {None: 0.5, True: 0.5, False: 0.1}
LEARNING_RATE = 0.25
LEAST_VALUE = 0.15
"""A correction of less value is followed no more."""
VERDICT_WEIGHT = {True: 1, False: 3}
"""In uses: a step that looked right has been credited already, and must end below where it began."""

TRUSTED = f"(approved OR (trusted AND (model IS NULL OR kind = '{RUN}')))"
"""A model's step is followed only once a person has approved it, whatever its session."""

_SELECT = (
    f"SELECT steps.*, task, app, kind, {TRUSTED} AS trusted, success FROM steps JOIN sessions ON sessions.id = session "
    "WHERE {} ORDER BY sessions.rowid, position"
)


@dataclass(frozen=True, eq=False)
class StoredStep:
    id: int
    session: str
    position: int
    task: str
    app: str | None
    kind: str
    """Whether its session is a "demonstration", a "run" of the agent, or a person's "correction"."""
    trusted: bool
    action: Action | None
    seconds: float
    downloads: int
    requests: tuple[Request, ...] | None
    failed: bool
    value: float
    successes: int
    failures: int
    origin: int | None
    """For a step of a run or a correction, the demonstrated step that was due."""
    role: str | None
    """Whether it took that step's place ("instead"), or came before it ("first")."""
    model: str | None
    """The name of the policy that chose it, unless that was a person or the memory."""
    expects: str | None
    """The text that must appear after it, if a person has said so."""
    pinned: bool
    archived: bool
    before_id: int
    after_id: int | None
    store: Store = field(repr=False)

    @property
    def before(self) -> Screen:
        return self.store.screen(self.before_id)

    @property
    def after(self) -> Screen | None:
        return None if self.after_id is None else self.store.screen(self.after_id)

    @property
    def step(self) -> Step:
        before, after = self.before.frame, self.after.frame if self.after else None
        return Step(before, self.action, after, self.seconds, downloads=self.downloads, requests=self.requests)


def episodes(store: Store, where: str = "1", *values: Any) -> list[StoredStep]:
    return [_episode(store, row) for row in store.rows(_SELECT.format(where), *values)]


def demonstrated_tasks(store: Store) -> list[str]:
    active = "EXISTS (SELECT 1 FROM steps WHERE session = sessions.id AND archived IS NULL)"
    sql = f"SELECT DISTINCT task FROM sessions WHERE kind = ? AND {active} ORDER BY rowid"
    return [row[0] for row in store.rows(sql, SHOWN)]


def _episode(store: Store, row: sqlite3.Row) -> StoredStep:
    plain = ("id", "session", "position", "task", "app", "kind", "seconds", "value", "successes", "failures")
    return StoredStep(
        **{name: row[name] for name in (*plain, "origin", "role", "downloads", "model", "expects")},
        trusted=bool(row["trusted"]),
        pinned=bool(row["pinned"]),
        archived=row["archived"] is not None,
        action=row["action"] and action_from_dict(json.loads(row["action"])),
        requests=requests_from_json(json.loads(row["requests"] or "null")),
        failed=(row["success"] if row["outcome"] is None else row["outcome"]) == 0,
        before_id=row["before"],
        after_id=row["after"],
        store=store,
    )


def insert_session(store: Store, session: Session, kind: str, trusted: bool) -> None:
    with store.writing() as db:
        db.execute(
            "INSERT INTO sessions (id, task, app, kind, success, trusted, created, params) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET trusted = max(trusted, excluded.trusted), success = coalesce(excluded.success, success)",
            (
                session.id,
                session.task,
                session.app,
                kind,
                session.success,
                trusted,
                time.time(),
                json.dumps(session.values) if session.values else None,
            ),
        )


def requests_column(step: Step) -> str | None:
    return None if step.requests is None else json.dumps(requests_to_json(step.requests))


def insert_step(
    store: Store,
    session: Session,
    position: int,
    frames: tuple[int, int | None],
    outcome: bool | None = None,
    origin: int | None = None,
    role: str | None = None,
    model: str | None = None,
) -> int:
    step = session.steps[position]
    action = step.action and json.dumps(action_to_dict(step.action))
    value = FIRST_VALUE[session.success if outcome is None else outcome]
    note = None if action else step.before.file  # a bare screenshot is known by its file
    rest = step.downloads, requests_column(step), model, note
    with store.writing() as db:
        if origin is not None and not store.one("SELECT 1 FROM steps WHERE id = ?", origin):
            raise MemwError(f"Step {origin} was deleted while this run followed it. Start the task again.")
        cursor = db.execute(
            "INSERT INTO steps (session, position, before, after, action, seconds, outcome, origin, role, value, "
            "downloads, requests, model, note) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (session.id, position, *frames, action, step.seconds, outcome, origin, role, value, *rest),
        )
        return cursor.lastrowid or 0


def log(store: Store, step_ids: Iterable[int], who: str, what: str) -> None:
    """`what` holds no screen text and no typed text, as the log outlives a deletion."""
    with store.writing() as db:
        now = time.time()  # one time for all, by which they are known as one change
        rows = [(now, step_id, who, what) for step_id in step_ids]
        db.executemany("INSERT INTO log (time, step, who, what) VALUES (?, ?, ?, ?)", rows)


def credit(store: Store, step_id: int, success: bool, who: str = "agent") -> None:
    """Move a step's value a part of the way to 1 or to 0, so that recent outcomes count most."""
    with store.writing() as db:
        db.execute(
            "UPDATE steps SET value = value + ? * (? - value), successes = successes + ?, failures = failures + ?, "
            "used = ? WHERE id = ?",
            (LEARNING_RATE, success, success, not success, time.time(), step_id),
        )
        log(store, [step_id], who, "worked" if success else "failed")
