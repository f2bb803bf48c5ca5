"""Removing steps and pictures for good: from the rows, the folder and RAM."""

import sqlite3
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from memw_nb.errors import MemwError
from memw_nb.memory.index import FILE
from memw_nb.memory.schema import empty_log
from memw_nb.memory.steps import ACTION_EDITED, PERSON, RUN, SHOWN_AGAIN, Steps, StoredStep, log, select, step_ids
from memw_nb.memory.store import AMONG, Store
from memw_nb.perception.tokenise import forget_screens
from memw_nb.sessions.actions import Type

_USED_FRAMES = "SELECT before FROM steps UNION SELECT after FROM steps WHERE after IS NOT NULL"
_WITH_FOLLOWERS = """
WITH RECURSIVE found(id) AS (SELECT value FROM json_each(?)
UNION SELECT steps.id FROM steps JOIN found ON origin = found.id) SELECT id FROM found
"""
# After an edit, the step that was repeated no longer shows what the repeat did.
_OLD_REPEATS = f"""
SELECT steps.id FROM steps JOIN sessions ON sessions.id = steps.session JOIN steps AS shown ON shown.id = steps.origin
WHERE kind = '{RUN}' AND success AND steps.outcome IS NOT 0 AND steps.role IS NULL AND created <= ?
AND steps.archived IS NOT NULL AND NOT steps.pinned AND NOT steps.compacted AND shown.after IS NOT NULL
AND json_extract(steps.action, '$.kind') = json_extract(shown.action, '$.kind')
AND shown.id NOT IN (SELECT step FROM log WHERE what IN ('{ACTION_EDITED}', '{SHOWN_AGAIN}'))
"""
# A point means something only on its own picture. What was typed stays as it was.
_COMPACT = f"""
UPDATE steps SET compacted = 1, (before, after, action) = (
    SELECT before, after, iif(json_extract(action, '$.x') IS NULL, steps.action, action)
    FROM steps AS shown WHERE shown.id = steps.origin
) WHERE id IN ({_OLD_REPEATS}) RETURNING id
"""


def with_followers(store: Store, steps: Steps) -> list[StoredStep]:
    """The steps, and those of runs and corrections that stem from them."""
    return select(store, f"steps.id IN ({_WITH_FOLLOWERS})", step_ids(store, steps, deleted_too=True))


def delete(store: Store, steps: Steps) -> list[int]:
    """Delete steps with their followers, and the rules, sessions and approvals that rest on them. Gives the ids."""
    with purging(store):
        gone = with_followers(store, steps)
        ids, sessions = sorted(step.id for step in gone), {step.session for step in gone}
        rules = store.column(f"SELECT rule FROM evidence WHERE step {AMONG}", ids)
        store.write(f"INSERT OR IGNORE INTO deleted SELECT session, position FROM steps WHERE id {AMONG}", ids)
        store.write(f"DELETE FROM steps WHERE id {AMONG}", ids)
        store.write(
            f"DELETE FROM rules WHERE id {AMONG} AND id NOT IN (SELECT rule FROM evidence WHERE supports)", rules
        )
        store.write(f"DELETE FROM sessions WHERE id {AMONG} AND id NOT IN (SELECT session FROM steps)", sessions)
        _drop_approvals(store, gone)
        log(store, ids, PERSON, "deleted")
    return ids


def _drop_approvals(store: Store, gone: list[StoredStep]) -> None:
    """Drop those of deleted steps' screens and typed texts, unless a step that stays does the same."""
    for frame, action in {(step.before_id, step.action) for step in gone}:
        frames = store.with_same_image([frame])
        if not any(step.action == action for step in select(store, f"before {AMONG}", frames)):
            store.write(f"DELETE FROM approvals WHERE frame {AMONG}", frames)
    for text in {step.action.text for step in gone if isinstance(step.action, Type)}:
        if not store.one("SELECT 1 FROM steps WHERE json_extract(action, '$.text') = ?", text):
            store.write("DELETE FROM approvals WHERE action = ?", f"type {text!r}")
    # An approval must not keep an image that only these steps had.
    frames = store.with_same_image({step.after_id for step in gone})
    store.write(f"DELETE FROM approvals WHERE frame {AMONG} AND frame NOT IN ({_USED_FRAMES})", frames)


def compact(store: Store, made_before: float) -> int:
    """Give old repeats the pictures of the steps that they repeated, and purge their own. Gives their number."""
    with purging(store):
        # The steps' own counts say the same.
        store.write("DELETE FROM log WHERE who = 'agent' AND what = 'worked' AND time <= ?", made_before)
        return len(store.write(_COMPACT, made_before))


@contextmanager
def purging(store: Store) -> Iterator[None]:
    """One transaction. After it, frames that no step or approval uses are gone, with every trace of the old rows."""
    with store.lock:
        with store.writing():
            yield
            store.write(f"DELETE FROM frames WHERE id NOT IN ({_USED_FRAMES} UNION SELECT frame FROM approvals)")
            store.set("encoding", uuid.uuid4().hex)  # every kernel then rebuilds its indexes and rereads its screens
            store.set("purging", 1)
        _erase_traces(store)


def finish_purge(store: Store) -> None:
    """Complete a purge that a crash or an error cut short."""
    if not store.read_only and store.setting("purging"):
        try:
            _erase_traces(store)
        except MemwError as error:
            warnings.warn(str(error), stacklevel=4)


def _erase_traces(store: Store) -> None:
    encoding = store.setting("encoding")
    try:
        _remove_files(store)
        store.db.execute("VACUUM")
        empty_log(store.db)
        with store.writing():
            if store.setting("encoding") == encoding:  # else the mark is that of another kernel's purge
                store.write("DELETE FROM meta WHERE key = 'purging'")
    except (sqlite3.OperationalError, OSError, MemwError) as error:
        raise MemwError(
            f"The memory {store.folder} was changed, but its files may still hold the old content: "
            f"{error.__cause__ or error}. Mend that, and repeat the call or open the memory again."
        ) from error
    finally:
        forget_screens()


def _remove_files(store: Store) -> None:
    with store.writing():  # no other kernel is then between writing an image and naming it
        keys = set(store.column("SELECT key FROM frames"))
        store._images = {key: data for key, data in store._images.items() if key in keys}
        if store.folder is not None:
            images = [file for file in store.folder.glob("images/*/*.png") if file.stem not in keys]
            cut_off = [*store.folder.glob("images/*/.*.partial"), *store.folder.glob(".*.partial")]
            for file in [*images, *cut_off, store.folder / FILE]:
                file.unlink(missing_ok=True)
