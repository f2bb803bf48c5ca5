"""Which steps of a session are new to a store, and keeping them."""

import json
from collections.abc import Callable
from functools import reduce

from memw_nb.errors import MemwError
from memw_nb.memory.edits import ACTION_EDITED, PERSON, SHOWN_AGAIN, TASK_EDITED, trust_by_step
from memw_nb.memory.steps import SHOWN, StoredStep, episodes, insert_session, insert_step, log
from memw_nb.memory.store import Store
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session, Step


def as_blanked(store: Store, session: Session) -> Session:
    """The session without the regions that were blanked in it here, so that a notebook can be run again."""
    regions = json.loads(store.one("SELECT blanked FROM sessions WHERE id = ?", session.id) or "[]")
    return reduce(Session.blank, regions, session)


def new_positions(store: Store, session: Session) -> list[int]:
    """A session that is here may have grown since, but not changed. Its deleted steps are not new."""
    stored, deleted = episodes(store, "session = ?", session.id), deleted_positions(store, session.id)

    def is_same(old: StoredStep, new: Step) -> bool:
        is_alike = old.before.frame == new.before and (old.action == new.action or _was(store, old, ACTION_EDITED))
        is_alike = is_alike or _was(store, old, SHOWN_AGAIN)
        return is_alike and (old.task == session.task or _was(store, old, TASK_EDITED))

    if all(old.position < len(session) and is_same(old, session.steps[old.position]) for old in stored):
        return sorted(set(range(len(session))) - {old.position for old in stored} - deleted)
    if len(stored) == len(session) and all(map(is_same, stored, session.steps)):
        return []  # as memory.sessions gives it, with the gaps of deleted steps closed
    raise MemwError(
        f"The session {session.task!r} is in this memory already, with another task or other steps. "
        "To keep both, add mw.Session(session.task, session.steps). "
        "To hide something in the one that is here, use memory.mark_secret or memory.blank."
    )


def new_frames(store: Store, session: Session) -> list[Frame]:
    with store.reading():
        steps = [session.steps[position] for position in new_positions(store, session)]
    return [frame for step in steps for frame in (step.before, step.after) if frame]


def add_session(store: Store, session: Session, trusted: bool, keep: Callable[[Frame], int]) -> None:
    """One transaction, which looks everything up again: another kernel may have added or purged meanwhile."""
    with store.writing():
        positions = new_positions(store, session)
        known = store.one("SELECT 1 FROM sessions WHERE id = ?", session.id)
        if not positions and not known and deleted_positions(store, session.id):
            return
        if positions and not trusted:
            trust_by_step(store, session.id)
        insert_session(store, session, SHOWN, trusted)
        ids = []
        for position in positions:
            step = session.steps[position]
            frames = keep(step.before), keep(step.after) if step.after else None
            ids.append(insert_step(store, session, position, frames))
        log(store, ids, PERSON, "added")


def deleted_positions(store: Store, session: str) -> set[int]:
    return {row[0] for row in store.rows("SELECT position FROM deleted WHERE session = ?", session)}


def _was(store: Store, step: StoredStep, what: str) -> bool:
    return bool(store.one("SELECT 1 FROM log WHERE step = ? AND what = ?", step.id, what))
