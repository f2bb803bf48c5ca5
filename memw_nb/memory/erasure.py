"""Taking steps, secrets and regions of the screen out for good: from the rows, the folder and RAM."""

import ast
import json
import re
import sqlite3
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from memw_nb.display import progress
from memw_nb.errors import MemwError
from memw_nb.memory import steps as stored
from memw_nb.memory.index import FILE
from memw_nb.memory.schema import empty_log
from memw_nb.memory.steps import PERSON, RUN, Steps, StoredStep, log, select, step_ids
from memw_nb.memory.store import AMONG, Store
from memw_nb.perception.redaction import hidden, labels, reveals
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.perception.text import plain
from memw_nb.perception.tokenise import forget_screens
from memw_nb.sessions.actions import Open, Type
from memw_nb.sessions.edits import Secret, blanked, require_region
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session

DAY = 86_400
_USED_FRAMES = "SELECT before FROM steps UNION SELECT after FROM steps WHERE after IS NOT NULL"
_SUPPORTED = "SELECT rule FROM evidence WHERE supports"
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
AND shown.id NOT IN (SELECT step FROM log WHERE what IN ('{stored.ACTION_EDITED}', '{stored.SHOWN_AGAIN}'))
"""
# A point means something only on its own picture. What was typed stays as it was.
_COMPACT = f"""
UPDATE steps SET compacted = 1, (before, after, action) = (
    SELECT before, after, iif(json_extract(action, '$.x') IS NULL, steps.action, action)
    FROM steps AS shown WHERE shown.id = steps.origin
) WHERE id IN ({_OLD_REPEATS}) RETURNING id
"""
_TEXTS = {
    "sessions": ["task", "app"],
    "frames": ["state"],
    "steps": ["note", "expects"],
    "rules": ["note"],
    "routines": ["task", "text", "base"],
}
"""By table, the columns of free text."""


class Erasure:
    """The part of `Memory` that takes things out for good."""

    _store: Store

    def delete(self, steps: Steps) -> list[int]:
        """Delete steps for good, with those of runs and corrections that stem from them. Gives all their ids."""
        with purging(store := self._store):
            gone = with_followers(store, steps)
            ids, sessions = sorted(step.id for step in gone), {step.session for step in gone}
            rules = store.column(f"SELECT rule FROM evidence WHERE step {AMONG}", ids)
            store.write(f"INSERT OR IGNORE INTO deleted SELECT session, position FROM steps WHERE id {AMONG}", ids)
            store.write(f"DELETE FROM steps WHERE id {AMONG}", ids)
            store.write(f"DELETE FROM rules WHERE id {AMONG} AND id NOT IN ({_SUPPORTED})", rules)
            store.write(f"DELETE FROM sessions WHERE id {AMONG} AND id NOT IN (SELECT session FROM steps)", sessions)
            _drop_approvals(store, gone)
            log(store, ids, PERSON, "deleted")
        return ids

    def compact(self, older_than: float = 30) -> int:
        """Free the space of a daily job, after `mw.consolidate`. It cannot be undone. Gives the number of steps.

        Archived repeats of runs that succeeded over `older_than` days ago lose their own pictures and points, and show
        those of the step that they repeated. They keep what they typed, and still count for their rules. The log
        loses the agent's "worked" lines of that age.
        """
        limit = time.time() - stored.require_number(older_than, "older_than is a number of days from 0 up") * DAY
        with purging(store := self._store):
            store.write("DELETE FROM log WHERE who = 'agent' AND what = 'worked' AND time <= ?", limit)
            return len(store.write(_COMPACT, limit))

    def mark_secret(self, text: str, name: str) -> None:
        """Take a secret out of every step, frame and file here. Steps that typed it now type the secret `name`."""
        secret, steps = Secret(text, name), select(store := self._store)
        typing = [step for step in steps if secret.is_typed_by(step.action)]
        tasks = {step.task for step in typing}
        secret.require_free_name(step.action for step in steps if step.task in tasks)
        likely = typing or [step for step in steps if secret.may_be_typed_by(step.action)]
        firsts = [step.before for step in {step.session: step for step in reversed(likely)}.values()]
        for screen in firsts:
            remember(screen, None)
        innocent = labels(screen.frame for screen in firsts)  # what was on the screen before it was typed
        edited = _edited(store, store.column("SELECT id FROM frames"), lambda own: hidden(own, secret.text, innocent))
        with purging(store):
            changes = store.db.total_changes
            _replace_frames(store, edited, {step.session for step in steps})
            log(store, _ids_showing(steps, edited) | _mark_steps(store, typing, secret), PERSON, "secret marked")
            _mark_approvals(store, secret, innocent)
            _mark_texts(store, secret)
            found = store.db.total_changes > changes
            store.name_states([])  # a state's name may have held it
        if not found:
            secret.warn_not_found()

    def blank(self, box: Sequence[float], sessions: Session | str | Iterable[Session | str]) -> None:
        """Paint over (left, top, right, bottom) in every frame of one session or several, given as such or by id."""
        given = [sessions] if isinstance(sessions, str) or not isinstance(sessions, Iterable) else sessions
        ids = {session.id if isinstance(session, Session) else str(session) for session in given}
        steps = select(store := self._store, f"session {AMONG}", ids)
        if unknown := ids.difference(store.column("SELECT id FROM sessions")):
            raise MemwError(f"This memory has no session with the id {min(unknown)!r}. See memory.sessions.")
        frame_ids = store.with_same_image({i for step in steps for i in (step.before_id, step.after_id)})
        region = require_region(box, (store.screen(i).frame for i in frame_ids))
        edited = _edited(store, frame_ids, lambda frame: blanked(frame, region))
        with purging(store):
            shared, showing = _replace_frames(store, edited, ids), _ids_showing(steps, edited)
            sql = "UPDATE sessions SET blanked = json_insert(coalesce(blanked, '[]'), '$[#]', json(?))"
            store.write(f"{sql} WHERE id {AMONG}", list(region), {s.session for s in steps if s.id in showing})
            log(store, showing, PERSON, "blanked")
        if shared:
            message = f"Other sessions hold {shared} of the same screens, and still show that region. Blank them too."
            warnings.warn(message, stacklevel=2)


def with_followers(store: Store, steps: Steps) -> list[StoredStep]:
    """The steps, and those of runs and corrections that stem from them."""
    return select(store, f"steps.id IN ({_WITH_FOLLOWERS})", step_ids(store, steps, deleted_too=True))


@contextmanager
def purging(store: Store) -> Iterator[None]:
    """One transaction. After it, frames that no step or approval uses are gone, with every trace of the old rows."""
    with store.lock:
        with store.writing():
            yield
            store.write(f"DELETE FROM frames WHERE id NOT IN ({_USED_FRAMES} UNION SELECT frame FROM approvals)")
            store.set(purging=1, encoding=uuid.uuid4().hex)  # at a new encoding, every kernel drops its caches
        _erase_traces(store)


def finish_purge(store: Store) -> None:
    """Complete a purge that a crash or an error cut short."""
    if not store.read_only and store.setting("purging"):
        try:
            _erase_traces(store)
        except MemwError as error:
            warnings.warn(str(error), stacklevel=3)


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


def _ids_showing(steps: list[StoredStep], frames: dict[int, Screen]) -> set[int]:
    return {step.id for step in steps if step.before_id in frames or step.after_id in frames}


def _edited(store: Store, ids: list[int], edit: Callable[[Frame], Frame]) -> dict[int, Screen]:
    """The frames that an edit changes, read again. This is the slow part, so it comes before the transaction."""
    store.require_writable()
    edited = {}
    for frame_id in progress(ids, "Editing screens"):
        remember(old := store.screen(frame_id), None)
        new = edit(old.frame)
        if (new.key, new.tree) != (old.frame.key, old.frame.tree):
            edited[frame_id] = perceive(new, store.encoder)
    return edited


def _replace_frames(store: Store, edited: dict[int, Screen], sessions: set[str]) -> int:
    """Point the sessions' steps at the edited screens. Gives the number of old frames that other steps still use."""
    own = f"(session {AMONG} OR compacted)"  # a compacted step only borrows its pictures
    others = f"SELECT before FROM steps WHERE NOT {own} UNION SELECT after FROM steps WHERE NOT {own}"
    shared, names = edited.keys() & store.column(others, sessions, sessions), store.state_names()
    for old, screen in edited.items():
        gone = {plain(t.text) for t in store.screen(old).tokens} - {plain(t.text) for t in screen.tokens} - {""}
        new = store.add_screen(screen)
        store.write("UPDATE frames SET state = coalesce(state, ?) WHERE id = ?", names.get(old), new)
        for column in ("before", "after"):
            store.write(f"UPDATE steps SET {column} = ? WHERE {column} = ? AND {own}", new, old, sessions)
        for control, action in store.rows("SELECT control, action FROM approvals WHERE frame = ?", old):
            if gone.isdisjoint(control.split(" to ")):
                store.write("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", new, control, action)
    store.write(f"DELETE FROM approvals WHERE frame {AMONG}", edited.keys() - shared)
    return len(shared)


def _mark_steps(store: Store, typing: list[StoredStep], secret: Secret) -> set[int]:
    """Make the steps type the secret by its name. Gives the ids of those that changed."""
    marked = {step: action for step in typing if (action := secret.out_of_action(step.action)) != step.action}
    for step, action in marked.items():
        store.update("steps", step.id, action=stored.action_column(action))
        if isinstance(step.action, Type) and step.action.name:  # approved under the parameter's old name
            store.write(
                "INSERT OR IGNORE INTO approvals SELECT frame, control, ? FROM approvals "
                "WHERE action = ? AND frame = (SELECT before FROM steps WHERE id = ?)",
                *(_as_approved(action), f"type {{{step.action.name}}}", step.id),
            )
    return {step.id for step in marked}


def _mark_approvals(store: Store, secret: Secret, innocent: set[str]) -> None:
    for rowid, control, words in store.rows("SELECT rowid, control, action FROM approvals"):
        opens_it = words.startswith("open ") and secret.is_typed_by(Open(words.removeprefix("open ")))
        if opens_it or (control and reveals(control, secret.text, innocent)):
            store.write("DELETE FROM approvals WHERE rowid = ?", rowid)
        elif words.startswith(("type '", 'type "')):
            typed = Type(ast.literal_eval(words.removeprefix("type ")))
            if (marked := secret.out_of_action(typed)) != typed:
                store.write("UPDATE OR REPLACE approvals SET action = ? WHERE rowid = ?", _as_approved(marked), rowid)


def _mark_texts(store: Store, secret: Secret) -> None:
    escaped = re.sub(r"([\\'{}])", r"\\\1", secret.text)  # as a routine writes it
    for table, column in ((table, column) for table, columns in _TEXTS.items() for column in columns):
        for text in store.column(f"SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL"):
            clean = secret.out_of(text.replace(escaped, secret.text) if table == "routines" else text)
            if clean != text:
                store.write(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", clean, text)
    for session, params in store.rows("SELECT id, params FROM sessions WHERE params IS NOT NULL"):
        kept = {name: value for name, value in json.loads(params).items() if secret.out_of(value) == value}
        store.write("UPDATE sessions SET params = ?1 WHERE id = ?2 AND params != ?1", json.dumps(kept), session)


def _as_approved(typing: object) -> str:
    """A typing action as the agent's guard words it in an approval."""
    assert isinstance(typing, Type)
    return f"type {{{typing.name}}}" if typing.secret else f"type {typing.text!r}"
