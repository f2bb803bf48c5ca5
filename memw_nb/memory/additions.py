"""New steps, from a session or from another store. A step is known by its session's id and its position."""

import json
import sqlite3
import warnings
from collections.abc import Iterable, Sequence
from functools import reduce

from memw_nb.display import progress
from memw_nb.errors import FormatError, MemwError
from memw_nb.memory import steps as stored
from memw_nb.memory.edits import trust_by_step
from memw_nb.memory.store import Store
from memw_nb.sessions.edits import PLACEHOLDER
from memw_nb.sessions.frame import Frame, source_name
from memw_nb.sessions.session import Session, Step, is_recorded_here

# An origin is older than its followers, so this order meets it first.
_STEPS = "SELECT steps.*, (SELECT key FROM frames WHERE frames.id = before) AS key FROM steps ORDER BY id"
_NOT_MERGED = ("id", "key", "pinned", "approved")
"""Approvals and pins are each memory's own, as is a session's trust: they say what its agent follows."""
_WHOLLY_DELETED = "SELECT 1 FROM deleted WHERE session = ? AND session NOT IN (SELECT id FROM sessions)"
_ROUTINES = "SELECT task, text FROM routines WHERE step IS NULL"
"""These are not merged: a text runs without approval, and would take the place of this memory's own."""


def add_sessions(store: Store, sessions: Sequence[Session], trusted: bool) -> None:
    """Store what is new in some demonstrations, in a transaction for each."""
    sessions = [_as_blanked(store, session) for session in sessions]
    with store.reading():
        new = [session.steps[position] for session in sessions for position in _new_positions(store, session)]
    # Each frame is kept as soon as it is encoded, so an interrupted add resumes where it stopped.
    frames = {(frame, frame.tree): frame for step in new for frame in (step.before, step.after) if frame}
    for frame in progress(list(frames.values()), "Encoding screens"):
        store.keep(frame)
    for session in sessions:
        with store.writing():
            positions = _new_positions(store, session)  # again: another kernel may have added or deleted meanwhile
            is_trusted = trusted or is_recorded_here(session)
            if positions and not is_trusted:
                trust_by_step(store, session.id)
            if positions or not store.one(_WHOLLY_DELETED, session.id):
                stored.insert_session(store, session, stored.SHOWN, is_trusted)
            stored.log(store, [stored.insert_step(store, session, i) for i in positions], stored.PERSON, "added")


def _as_blanked(store: Store, session: Session) -> Session:
    """The session without the regions that were blanked in it here, so that a notebook can be run again."""
    regions = json.loads(store.one("SELECT blanked FROM sessions WHERE id = ?", session.id) or "[]")
    return reduce(Session.blank, regions, session)


def _new_positions(store: Store, session: Session) -> list[int]:
    """The positions of a session's steps that are not stored yet. It may have grown; any other change raises."""
    here = stored.select(store, "session = ?", session.id)
    deleted = store.column("SELECT position FROM deleted WHERE session = ?", session.id)

    def is_same(old: stored.StoredStep, new: Step) -> bool:
        does_same = old.action == new.action or stored.is_logged(store, old.id, stored.ACTION_EDITED)
        is_alike = (old.before.frame == new.before and does_same) or stored.is_logged(store, old.id, stored.SHOWN_AGAIN)
        return is_alike and (old.task == session.task or stored.is_logged(store, old.id, stored.TASK_EDITED))

    if all(old.position < len(session) and is_same(old, session.steps[old.position]) for old in here):
        return sorted(set(range(len(session))) - {old.position for old in here} - set(deleted))
    if len(here) == len(session) and all(map(is_same, here, session.steps)):
        return []  # as memory.sessions gives it, with the gaps of deleted steps closed
    raise MemwError(
        f"The session {session.task!r} is in this memory already, with another task or other steps. "
        "To keep both, add mw.Session(session.task, session.steps). "
        "To hide something in the one that is here, use memory.mark_secret or memory.blank."
    )


def merge(store: Store, other: Store) -> int:
    """Take in the other's new steps, in one transaction, and give their number."""
    with other.reading():
        steps, sessions = other.rows(_STEPS), {row["id"]: row for row in other.rows("SELECT * FROM sessions")}
        routines = set(map(tuple, other.rows(_ROUTINES)))
        names = other.rows("SELECT state, key FROM frames WHERE state IS NOT NULL")
    # Each frame is kept as it comes, so other kernels are not held up, and an interrupted merge resumes.
    for frame_id in progress(_frame_ids(_sort_out(store, steps)[0]), "Merging screens"):
        _copy_frame(store, other, frame_id)
    with store.writing():
        new, ids, clashing = _sort_out(store, steps)
        frames = {frame_id: _copy_frame(store, other, frame_id) for frame_id in _frame_ids(new)}
        for session in dict.fromkeys(step["session"] for step in new):
            trust_by_step(store, session)
            if not store.one("SELECT 1 FROM sessions WHERE id = ?", session):
                store.insert("sessions", **{**sessions[session], "trusted": 0})
        for step in new:
            row = {name: value for name, value in dict(step).items() if name not in _NOT_MERGED}
            row.update(before=frames[step["before"]], after=frames.get(step["after"]), origin=ids.get(step["origin"]))
            ids[step["id"]] = store.insert("steps", **row)
        stored.log(store, [ids[step["id"]] for step in new], "merge", "added")
        unnamed = set(store.column("SELECT key FROM frames WHERE state IS NULL"))
        if names := [row for row in names if row["key"] in unnamed]:
            store.name_states(map(tuple, names))
    for session in clashing:
        message = f"The session {session} differs here, as after mark_secret or blank. It stays as it is."
        warnings.warn(message, stacklevel=3)
    for task in sorted({task for task, _ in routines - set(map(tuple, store.rows(_ROUTINES)))}):
        way = "Read it, and take it with memory.add(mw.routine(other, task))."
        warnings.warn(f"What a person wrote of the routine {task!r} is not merged. {way}", stacklevel=3)
    return len(new)


def _sort_out(store: Store, steps: list[sqlite3.Row]) -> tuple[list[sqlite3.Row], dict[int, int], set[str]]:
    """Of another store's steps: those that are new; our ids of the others; the sessions that differ from ours."""
    ours = {(step["session"], step["position"]): step for step in store.rows(_STEPS)}
    deleted = set(map(tuple, store.rows("SELECT session, position FROM deleted")))
    twins = [(step, ours[place]) for step in steps if (place := (step["session"], step["position"])) in ours]
    clashing = {
        step["session"]
        for step, twin in twins
        if step["key"] != twin["key"] or (PLACEHOLDER.search(twin["action"] or "") and step["action"] != twin["action"])
    }
    # What follows a clashing session stays out with it, as it may show what was hidden here.
    ids = {step["id"]: twin["id"] for step, twin in twins if step["session"] not in clashing}
    new: dict[int, sqlite3.Row] = {}
    for step in steps:
        barred = step["session"] in clashing or (step["session"], step["position"]) in deleted
        rooted = step["origin"] is None or step["origin"] in ids or step["origin"] in new
        if step["id"] not in ids and rooted and not barred:
            new[step["id"]] = step
    return list(new.values()), ids, clashing


def _frame_ids(steps: Iterable[sqlite3.Row]) -> list[int]:
    return list(dict.fromkeys(i for step in steps for i in (step["before"], step["after"]) if i is not None))


def _copy_frame(store: Store, other: Store, frame_id: int) -> int:
    """Give our id of the other's frame. An image is known by its key, so one with other pixels is left behind."""
    screen = other.screen(frame_id)
    if known := store.frame_id(screen.frame):
        return known
    if not other.is_encoded_by(store.encoder):
        screen = other.encoded_with(store.encoder, screen)
    try:
        whole = Frame(screen.frame.image) == screen.frame
    except FormatError:
        whole = False
    if not whole:
        warnings.warn(f"The image {source_name(screen.frame)} is damaged. Its steps arrive without it.", stacklevel=4)
    return store.add_screen(screen, with_image=whole)
