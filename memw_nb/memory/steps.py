"""Stored steps: selecting them, inserting them, and keeping their values and their log."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from memw_nb.errors import MemwError
from memw_nb.memory.store import AMONG, Store
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action, action_from_dict, action_to_dict
from memw_nb.sessions.session import Session, Step
from memw_nb.sessions.step import Request, requests_from_json, requests_to_json

SHOWN, RUN, CORRECTION = "demonstration", "run", "correction"
FIRST_VALUE = {None: 0.5, True: 0.5, False: 0.1}
"""By a new step's outcome."""
LEARNING_RATE = 0.25
LEAST_VALUE = 0.15
"""A correction of less value is followed no more."""
VERDICT_WEIGHT = {True: 1, False: 3}
"""How many uses a verdict counts as. A step that looked right has been credited, and must end below where it began."""
PERSON = "person"
ACTION_EDITED, TASK_EDITED, SHOWN_AGAIN = "action edited", "task edited", "shown again"
"""Words of the log that are read back."""

JOINED = "steps JOIN sessions ON sessions.id = session"
FAILED = "coalesce(outcome, success) IS 0"
TRUSTED = f"(approved OR (trusted AND (model IS NULL OR kind = '{RUN}')))"
"""A model's step is followed only once a person has approved it, whatever its session."""
DEMONSTRATED_TASKS = f"""SELECT DISTINCT task FROM sessions WHERE kind = '{SHOWN}'
AND EXISTS (SELECT 1 FROM steps WHERE session = sessions.id AND archived IS NULL) ORDER BY rowid"""
VERSIONS = f"""SELECT routines.id, task, text, base, who, step, created FROM routines LEFT JOIN steps ON steps.id = step
WHERE step IS NULL OR (outcome = 1 AND archived IS NULL AND value >= {LEAST_VALUE}) ORDER BY routines.id"""
"""Of routines: those that a person wrote, and those of the corrections that are still followed."""

Steps = Any
"""A step's id, a session, several of either, or rows of `memory.table()`."""


@dataclass(frozen=True, eq=False)
class StoredStep:
    """A row of `steps`, with what its session adds. docs/formats.md describes the columns."""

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


def select(store: Store, where: str = "1", *values: Any) -> list[StoredStep]:
    """The steps that meet a condition in SQL, archived ones too, in the order of their sessions and positions."""
    columns = f"{TRUSTED} AS trusted, {FAILED} AS failed, before AS before_id, after AS after_id, task, app, kind"
    sql = f"SELECT {columns}, steps.* FROM {JOINED} WHERE {where} ORDER BY sessions.rowid, position"
    return [_stored_step(store, row) for row in store.rows(sql, *values)]


def with_ids(store: Store, ids: Iterable[int]) -> list[StoredStep]:
    return select(store, f"steps.id {AMONG}", list(ids))


def _stored_step(store: Store, row: sqlite3.Row) -> StoredStep:
    values = {name: row[name] for name in StoredStep.__annotations__ if name != "store"}
    values |= {name: bool(row[name]) for name in ("trusted", "failed", "pinned", "archived")}
    values["action"] = row["action"] and action_from_dict(json.loads(row["action"]))
    values["requests"] = requests_from_json(json.loads(row["requests"] or "null"))
    return StoredStep(**values, store=store)


def step_ids(store: Store, steps: Steps, deleted_too: bool = False) -> list[int]:
    """The ids that a user's argument means. An id of no step is an error, unless `deleted_too` and it was deleted."""
    ids: list[int] = []
    for item in _items(steps):
        if isinstance(item, Session):
            ids += (own := store.column("SELECT id FROM steps WHERE session = ? ORDER BY position", item.id))
            if not own and not (deleted_too and store.one("SELECT 1 FROM deleted WHERE session = ?", item.id)):
                raise MemwError(f"This memory has no steps of the session {item.task!r}. See memory.sessions.")
        elif isinstance(item, Integral) and not isinstance(item, bool):
            ids.append(int(item))
        else:
            raise TypeError(
                f"Steps are given by id, as a session, or as rows of memory.table(); not as a {type(item).__name__}"
            )
    for missing in store.column("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM steps)", ids):
        if not ((deleted := is_logged(store, missing, "deleted")) and deleted_too):
            cause = "It was deleted." if deleted else "The ids are the index of memory.table()."
            raise MemwError(f"This memory has no step {missing}, so nothing changed. {cause}")
    return list(dict.fromkeys(ids))


def _items(steps: Steps) -> Iterable[Any]:
    if hasattr(steps, "columns"):
        if steps.index.name != "id" and "id" not in steps.columns:
            raise TypeError("This DataFrame has no step ids: pass rows of memory.table(), with their index")
        return steps.index if steps.index.name == "id" else steps["id"]
    if hasattr(steps, "iloc") and steps.name not in ("id", "step", "origin"):  # its values might pass for ids
        raise TypeError("That is one row or column of a table. Pass its id, or rows such as table[table.value < 0.2].")
    return steps if isinstance(steps, Iterable) and not isinstance(steps, Session | str | bytes) else [steps]


def action_column(action: Action | None) -> str | None:
    return json.dumps(action_to_dict(action)) if action else None


def recorded_columns(store: Store, step: Step) -> dict[str, Any]:
    """The columns of `steps` that come from a recording. Its frames are stored, unless they are already."""
    return {
        "before": store.keep(step.before),
        "action": action_column(step.action),
        "after": step.after and store.keep(step.after),
        "seconds": step.seconds,
        "downloads": step.downloads,
        "requests": None if step.requests is None else json.dumps(requests_to_json(step.requests)),
    }


def insert_session(store: Store, session: Session, kind: str, trusted: bool) -> None:
    """Add a session's row. If it is there already, it can only gain trust and an outcome."""
    store.write(
        "INSERT INTO sessions (id, task, app, kind, success, trusted, created, params) VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET trusted = max(trusted, ?6), success = coalesce(?5, success)",
        *(session.id, session.task, session.app, kind, session.success, trusted, time.time()),
        json.dumps(session.values) if session.values else None,
    )


def insert_step(store: Store, session: Session, position: int, outcome: bool | None = None, **columns: Any) -> int:
    """Add one step of an inserted session, and give its id. `columns` may be its origin, role and model."""
    step = session.steps[position]
    columns |= recorded_columns(store, step)
    columns["value"] = FIRST_VALUE[session.success if outcome is None else outcome]
    columns["note"] = None if step.action else step.before.file  # a bare screenshot is known by its file
    return store.insert("steps", session=session.id, position=position, outcome=outcome, **columns)


def log(store: Store, ids: Iterable[int], who: str, what: str) -> None:
    """Note one change to some steps. `what` holds no screen text and no typed text, as the log outlives a deletion."""
    sql = "INSERT INTO log (time, step, who, what) SELECT ?, value, ?, ? FROM json_each(?)"
    store.write(sql, time.time(), who, what, list(ids))


def is_logged(store: Store, step_id: int, what: str) -> bool:
    return bool(store.one("SELECT 1 FROM log WHERE step = ? AND what = ?", step_id, what))


def credit(store: Store, step_id: int, success: bool, who: str = "agent") -> None:
    """Move a step's value a part of the way to 1 or to 0, so that recent outcomes count most."""
    with store.writing():
        counts = "successes = successes + ?1, failures = failures + 1 - ?1"
        sql = f"UPDATE steps SET value = value + ?2 * (?1 - value), {counts}, used = ?3 WHERE id = ?4"
        store.write(sql, success, LEARNING_RATE, time.time(), step_id)
        log(store, [step_id], who, "worked" if success else "failed")


def require_number(given: object, rule: str, most: float = float("inf")) -> float:
    """A number from 0 to `most`. Anything else is an error that states the rule."""
    if isinstance(given, bool) or not isinstance(given, Real) or not 0 <= float(given) <= most:
        raise ValueError(f"{rule}, not {given!r}")
    return float(given)
