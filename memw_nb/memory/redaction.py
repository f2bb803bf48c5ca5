"""Taking a secret, or a region of the screen, out of what a store holds."""

import ast
import json
import re
import warnings
from collections.abc import Callable

from memw_nb.display import progress
from memw_nb.memory.erasure import purging
from memw_nb.memory.steps import PERSON, StoredStep, action_column, log, select
from memw_nb.memory.store import AMONG, Store
from memw_nb.perception.redaction import hidden, labels, reveals
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.perception.text import plain
from memw_nb.sessions.actions import Open, Type
from memw_nb.sessions.edits import Secret, blanked, require_region
from memw_nb.sessions.frame import Frame

_TEXTS = {
    "sessions": ["task", "app"],
    "frames": ["state"],
    "steps": ["note", "expects"],
    "rules": ["note"],
    "routines": ["task", "text", "base"],
}
"""By table, the columns of free text."""


def mark_secret(store: Store, secret: Secret) -> None:
    store.require_writable()
    steps = select(store)
    typing = [step for step in steps if secret.is_typed_by(step.action)]
    tasks = {step.task for step in typing}
    secret.require_free_name(step.action for step in steps if step.task in tasks)
    likely = typing or [step for step in steps if secret.may_be_typed_by(step.action)]
    firsts = [step.before for step in {step.session: step for step in reversed(likely)}.values()]
    for screen in firsts:
        remember(screen, None)
    innocent = labels(screen.frame for screen in firsts)  # what was on the screen before it was typed
    edited = _edited(store, store.column("SELECT id FROM frames"), lambda frame: hidden(frame, secret.text, innocent))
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


def blank(store: Store, box: object, sessions: set[str]) -> None:
    store.require_writable()
    steps = select(store, f"session {AMONG}", sessions)
    frame_ids = store.with_same_image({i for step in steps for i in (step.before_id, step.after_id)})
    region = require_region(box, (store.screen(i).frame for i in frame_ids))
    edited = _edited(store, frame_ids, lambda frame: blanked(frame, region))
    with purging(store):
        shared, showing = _replace_frames(store, edited, sessions), _ids_showing(steps, edited)
        sql = f"UPDATE sessions SET blanked = json_insert(coalesce(blanked, '[]'), '$[#]', json(?)) WHERE id {AMONG}"
        store.write(sql, list(region), {step.session for step in steps if step.id in showing})
        log(store, showing, PERSON, "blanked")
    if shared:
        message = f"Other sessions hold {shared} of the same screens, and still show that region. Blank them too."
        warnings.warn(message, stacklevel=3)


def _ids_showing(steps: list[StoredStep], frames: dict[int, Screen]) -> set[int]:
    return {step.id for step in steps if step.before_id in frames or step.after_id in frames}


def _edited(store: Store, ids: list[int], edit: Callable[[Frame], Frame]) -> dict[int, Screen]:
    """The frames that an edit changes, read again. This is the slow part, so it comes before the transaction."""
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
        store.update("steps", step.id, action=action_column(action))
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
