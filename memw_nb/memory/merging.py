"""Taking another store's steps into this one. A step is known by its session's id and its position."""

import sqlite3
import warnings
from collections.abc import Iterable
from typing import Any

from memw_nb.display import progress
from memw_nb.errors import FormatError
from memw_nb.memory.edits import trust_by_step
from memw_nb.memory.encoding import encoded_again, require_current
from memw_nb.memory.steps import log
from memw_nb.memory.store import Store
from memw_nb.perception.encoders import Encoder
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokenise import TOKENS_VERSION
from memw_nb.sessions.edits import PLACEHOLDER
from memw_nb.sessions.frame import Frame, source_name

# An origin is older than its followers, so this order meets it first.
_STEPS = "SELECT steps.*, (SELECT key FROM frames WHERE frames.id = before) AS key FROM steps ORDER BY id"
_KEPT = ("session", "position", "action", "seconds", "outcome", "role", "value", "successes", "failures", "used")
"""With `archived` and `note`. Trust, approvals and pins are each memory's own: they say what its agent follows."""
_TEXTS = "SELECT task, text FROM routines WHERE step IS NULL"
"""They stay behind: a text runs without approval, and would take the place of this memory's own."""


def merge(store: Store, encoder: Encoder, other: Store) -> int:
    """Gives the number of steps that arrived. They arrive in one transaction."""
    with other.reading():
        steps, sessions = other.rows(_STEPS), {row["id"]: row for row in other.rows("SELECT * FROM sessions")}
        texts = other.rows(_TEXTS)
        names = other.rows("SELECT state, key FROM frames WHERE state IS NOT NULL")
        same_tokens = other.setting("tokens") == TOKENS_VERSION
        same_vectors = same_tokens and other.setting("encoder") == encoder.name

    def bring(frame_id: int) -> int:
        screen = other.screen(frame_id)
        if known := store.frame_id(screen.frame):
            return known
        return _keep(store, encoder, screen if same_vectors else encoded_again(screen, encoder, same_tokens))

    # Each frame is kept as it comes, so other kernels are not held up, and an interrupted merge resumes.
    for frame_id in progress(_frames(_sort_out(store, steps)[0]), "Merging screens"):
        bring(frame_id)
    with store.writing() as db:
        new, ids, clashing = _sort_out(store, steps)
        frames = {frame_id: bring(frame_id) for frame_id in _frames(new)}
        for session in dict.fromkeys(step["session"] for step in new):
            trust_by_step(store, session)
            _insert(db, "OR IGNORE INTO sessions", {**sessions[session], "trusted": 0})
        for step in new:
            links = {"before": frames[step["before"]], "after": frames.get(step["after"])}
            row = {
                name: step[name]
                for name in (*_KEPT, "archived", "note", "downloads", "requests", "model", "expects", "compacted")
            }
            ids[step["id"]] = _insert(db, "INTO steps", {**row, **links, "origin": ids.get(step["origin"])})
        log(store, [ids[step["id"]] for step in new], "merge", "added")
        if db.executemany("UPDATE frames SET state = ? WHERE key = ? AND state IS NULL", names).rowcount > 0:
            store.set("names", (store.setting("names") or 0) + 1)
    for session in clashing:
        message = f"The session {session} differs here, as after mark_secret or blank. It stays as it is."
        warnings.warn(message, stacklevel=3)
    for task in sorted({task for task, _ in set(map(tuple, texts)) - set(map(tuple, store.rows(_TEXTS)))}):
        way = "Read it, and take it with memory.add(mw.routine(other, task))."
        warnings.warn(f"What a person wrote of the routine {task!r} is not merged. {way}", stacklevel=3)
    return len(new)


def _sort_out(store: Store, steps: list[sqlite3.Row]) -> tuple[list[sqlite3.Row], dict[int, int], set[str]]:
    """The steps that are new; our ids of those that are not; the sessions that differ from ours."""
    ours = {(step["session"], step["position"]): step for step in store.rows(_STEPS)}
    deleted = set(map(tuple, store.rows("SELECT session, position FROM deleted")))
    twins = [(step, ours[place]) for step in steps if (place := (step["session"], step["position"])) in ours]
    clashing = {step["session"] for step, twin in twins if _clashes(step, twin)}
    # What follows a clashing session stays out with it, as it may show what was hidden here.
    ids = {step["id"]: twin["id"] for step, twin in twins if step["session"] not in clashing}
    new: dict[int, sqlite3.Row] = {}
    for step in steps:
        barred = step["session"] in clashing or (step["session"], step["position"]) in deleted
        rooted = step["origin"] is None or step["origin"] in ids or step["origin"] in new
        if step["id"] not in ids and rooted and not barred:
            new[step["id"]] = step
    return list(new.values()), ids, clashing


def _clashes(theirs: sqlite3.Row, ours: sqlite3.Row) -> bool:
    hidden_here = PLACEHOLDER.search(ours["action"] or "") and theirs["action"] != ours["action"]
    return theirs["key"] != ours["key"] or bool(hidden_here)


def _frames(steps: Iterable[sqlite3.Row]) -> list[int]:
    return list(dict.fromkeys(i for step in steps for i in (step["before"], step["after"]) if i is not None))


def _keep(store: Store, encoder: Encoder, screen: Screen) -> int:
    """An image is known by its key, so one with other pixels must not come in under it."""
    try:
        whole = Frame(screen.frame.image) == screen.frame
    except FormatError:
        whole = False
    if not whole:
        warnings.warn(f"The image {source_name(screen.frame)} is damaged. Its steps arrive without it.", stacklevel=5)
    with store.writing():
        require_current(store, encoder)
        return store.add_screen(screen, with_image=whole)


def _insert(db: sqlite3.Connection, where: str, row: dict[str, Any]) -> int:
    sql = f"INSERT {where} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return db.execute(sql, list(row.values())).lastrowid or 0
