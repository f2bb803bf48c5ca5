"""Taking a secret, or a region of the screen, out of what a store holds."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable

from memw_nb.display import progress
from memw_nb.memory.edits import PERSON
from memw_nb.memory.index import FrameIndex
from memw_nb.memory.purging import purging
from memw_nb.memory.steps import StoredStep, episodes, log
from memw_nb.memory.store import Store, vector_bytes
from memw_nb.perception.encoders import Encoder
from memw_nb.perception.redaction import hidden, labels, reveals
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import tokens_to_json
from memw_nb.sessions.actions import Open, Type, action_to_dict
from memw_nb.sessions.edits import Secret, blanked, require_region
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import tree_to_json

_AMONG = "session IN (SELECT value FROM json_each(?))"
_TEXTS = [
    ("sessions", "task"),
    ("sessions", "app"),
    ("frames", "state"),
    ("steps", "note"),
    ("steps", "expects"),
    ("rules", "note"),
    *(("routines", column) for column in ("task", "text", "base")),
]


def mark_secret(store: Store, index: FrameIndex, encoder: Encoder, secret: Secret) -> None:
    store.require_writable()
    steps = episodes(store)
    typing = [step for step in steps if secret.is_typed_by(step.action)]
    tasks = {step.task for step in typing}
    secret.require_free_name(step.action for step in steps if step.task in tasks)
    likely = typing or [step for step in steps if secret.may_be_typed_by(step.action)]
    firsts = [step.before for step in {step.session: step for step in reversed(likely)}.values()]
    for screen in firsts:
        remember(screen, None)
    innocent = labels(screen.frame for screen in firsts)
    frame_ids = [row[0] for row in store.rows("SELECT id FROM frames")]
    edited = _edited(store, encoder, frame_ids, lambda frame: hidden(frame, secret.text, innocent))
    with purging(store, index) as db:
        changes = db.total_changes
        _replace_frames(store, edited, {step.session for step in steps})
        retyped = {step.id for step in typing if secret.out_of_action(step.action) != step.action}
        log(store, _ids_showing(steps, edited) | retyped, PERSON, "secret marked")
        _mark_steps(store, typing, secret)
        _mark_approvals(store, secret, innocent)
        for table, column in _TEXTS:
            for (text,) in store.rows(f"SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL"):
                escaped = re.sub(r"([\\'{}])", r"\\\1", secret.text)  # as a routine writes it
                if (
                    clean := secret.out_of(text.replace(escaped, secret.text) if table == "routines" else text)
                ) != text:
                    db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (clean, text))
        for session, stored in store.rows("SELECT id, params FROM sessions WHERE params IS NOT NULL"):
            kept = {name: value for name, value in json.loads(stored).items() if secret.out_of(value) == value}
            db.execute("UPDATE sessions SET params = ?1 WHERE id = ?2 AND params != ?1", (json.dumps(kept), session))
        found = db.total_changes > changes
        store.set("names", (store.setting("names") or 0) + 1)
    if not found:
        secret.warn_not_found()


def blank(store: Store, index: FrameIndex, encoder: Encoder, box: object, sessions: set[str]) -> None:
    store.require_writable()
    steps = episodes(store, _AMONG, json.dumps(list(sessions)))
    frame_ids = sorted({i for step in steps for i in (step.before_id, step.after_id) if i is not None})
    region = require_region(box, (store.screen(i).frame for i in frame_ids))
    edited = _edited(store, encoder, frame_ids, lambda frame: blanked(frame, region))
    with purging(store, index) as db:
        shared = _replace_frames(store, edited, sessions)
        showing = _ids_showing(steps, edited)
        sql = "UPDATE sessions SET blanked = json_insert(coalesce(blanked, '[]'), '$[#]', json(?)) WHERE id = ?"
        db.executemany(sql, {(json.dumps(region), step.session) for step in steps if step.id in showing})
        log(store, showing, PERSON, "blanked")
    if shared:
        message = f"Other sessions hold {shared} of the same screens, and still show that region. Blank them too."
        warnings.warn(message, stacklevel=3)


def _ids_showing(steps: list[StoredStep], frames: dict[int, Screen]) -> set[int]:
    return {step.id for step in steps if step.before_id in frames or step.after_id in frames}


def _edited(store: Store, encoder: Encoder, ids: list[int], edit: Callable[[Frame], Frame]) -> dict[int, Screen]:
    """The frames that an edit changes, read again. This is the slow part, so it comes before the transaction."""
    edited = {}
    for frame_id in progress(ids, "Editing screens"):
        remember(old := store.screen(frame_id), None)
        new = edit(old.frame)
        if (new.key, new.tree) != (old.frame.key, old.frame.tree):
            edited[frame_id] = perceive(new, encoder)
    return edited


def _replace_frames(store: Store, edited: dict[int, Screen], sessions: Iterable[str]) -> int:
    """Point the sessions' steps at the edited screens. Gives the number of old frames that other steps still use."""
    db, among, shared = store.db, json.dumps(list(sessions)), 0
    own = f"({_AMONG} OR compacted)"  # a compacted step only borrows its pictures
    used = f"SELECT before FROM steps WHERE NOT {own} UNION SELECT after FROM steps WHERE NOT {own}"
    used_elsewhere = {row[0] for row in store.rows(used, among, among)}
    for old, screen in edited.items():
        gone = {plain(t.text) for t in store.screen(old).tokens} - {plain(t.text) for t in screen.tokens} - {""}
        new = store.add_screen(screen)
        # These pixels may be here already, with a tree that still names what was painted over.
        tree = screen.frame.tree and json.dumps(tree_to_json(screen.frame.tree))
        db.execute(
            "UPDATE frames SET tree = ?, tokens = ?, embedding = ?, "
            "state = coalesce(state, (SELECT state FROM frames WHERE id = ?)) WHERE id = ?",
            (tree, tokens_to_json(screen.tokens), vector_bytes(screen.embedding), old, new),
        )
        for column in ("before", "after"):
            db.execute(f"UPDATE steps SET {column} = ? WHERE {column} = ? AND {own}", (new, old, among))
        approvals = store.rows("SELECT control, action FROM approvals WHERE frame = ?", old)
        if new != old and old in used_elsewhere:
            shared += 1
        else:
            db.execute("DELETE FROM approvals WHERE frame = ?", (old,))
        kept = [(new, control, action) for control, action in approvals if gone.isdisjoint(control.split(" to "))]
        db.executemany("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", kept)
    return shared


def _mark_steps(store: Store, typing: list[StoredStep], secret: Secret) -> None:
    for step in typing:
        if (action := secret.out_of_action(step.action)) and action != step.action:
            store.db.execute("UPDATE steps SET action = ? WHERE id = ?", (json.dumps(action_to_dict(action)), step.id))
            if isinstance(step.action, Type) and step.action.name:  # approved under the parameter's old name
                store.db.execute(
                    "INSERT OR IGNORE INTO approvals SELECT frame, control, ? FROM approvals "
                    "WHERE action = ? AND frame = (SELECT before FROM steps WHERE id = ?)",
                    (_typing_deed(action), f"type {{{step.action.name}}}", step.id),
                )


def _mark_approvals(store: Store, secret: Secret, innocent: set[str]) -> None:
    for rowid, control, deed in store.rows("SELECT rowid, control, action FROM approvals"):
        if (control and reveals(control, secret.text, innocent)) or (
            deed.startswith("open ") and secret.is_typed_by(Open(deed.removeprefix("open ")))
        ):
            store.db.execute("DELETE FROM approvals WHERE rowid = ?", (rowid,))
        elif deed.startswith(("type '", 'type "')):
            typed = Type(ast.literal_eval(deed.removeprefix("type ")))
            if (marked := secret.out_of_action(typed)) != typed:
                sql = "UPDATE OR REPLACE approvals SET action = ? WHERE rowid = ?"
                store.db.execute(sql, (_typing_deed(marked), rowid))


def _typing_deed(action: object) -> str:
    """As the agent's guard words it."""
    assert isinstance(action, Type)
    return f"type {{{action.name}}}" if action.secret else f"type {action.text!r}"
