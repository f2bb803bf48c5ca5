"""Changing stored steps. Each call is one transaction, and the log says who made it."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

from memw_nb.errors import MemwError
from memw_nb.memory.selecting import AMONG, Steps, step_ids
from memw_nb.memory.steps import FIRST_VALUE, RUN, VERDICT_WEIGHT, StoredStep, credit, episodes, log, requests_column
from memw_nb.memory.store import Store
from memw_nb.sessions.actions import Action, Click, Key, Type, action_to_dict, redacted, require_action
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.keys import require_known_keys
from memw_nb.sessions.step import Step

PERSON = "person"
ACTION_EDITED, TASK_EDITED, CHECK_EDITED, SHOWN_AGAIN = "action edited", "task edited", "check edited", "shown again"
DISMISSED, RAISED = "{} dismissed", "{} raised again"


def archive(store: Store, steps: Steps, who: str = PERSON, what: str = "archived") -> list[int]:
    """Gives the ids of those that were active. `what` may add a reason, with no screen or typed text in it."""
    return _set(store, steps, "archived", time.time(), who, what, only="archived IS NULL")


def restore(store: Store, steps: Steps, who: str = PERSON) -> list[int]:
    return _set(store, steps, "archived", None, who, "restored")


def pin(store: Store, steps: Steps, pinned: bool = True, who: str = PERSON) -> list[int]:
    return _set(store, steps, "pinned", _truth(pinned), who, "pinned" if pinned else "unpinned")


def approve(store: Store, steps: Steps, approved: bool = True, who: str = PERSON) -> None:
    with store.writing() as db:
        chosen = _chosen(store, steps)
        if not _truth(approved):
            for session in {step.session for step in chosen}:
                trust_by_step(store, session)
            screens = json.dumps([step.before_id for step in chosen + _repeats(store, chosen)])
            db.execute(f"DELETE FROM approvals WHERE frame {AMONG}", (screens,))
        what = "approved" if approved else "approval withdrawn"
        _set(store, [step.id for step in chosen], "approved", bool(approved), who, what)


def trust_by_step(store: Store, session: str) -> None:
    """Turn a session's trust into approvals of its present steps, so that it can hold others that have none."""
    with store.writing() as db:
        if db.execute("UPDATE sessions SET trusted = 0 WHERE id = ? AND trusted", (session,)).rowcount:
            db.execute("UPDATE steps SET approved = 1 WHERE session = ? AND model IS NULL", (session,))


def verdict(store: Store, steps: Steps, good: bool, who: str = PERSON) -> None:
    good = _truth(good)
    with store.writing() as db:
        for step in _chosen(store, steps):
            if step.kind == RUN:
                db.execute("UPDATE steps SET outcome = ? WHERE id = ?", (good, step.id))
            for _ in range(VERDICT_WEIGHT[good]):
                credit(store, step.id, good, who)


def edit(store: Store, steps: Steps, action: Any, value: Any, note: Any, task: Any, check: Any) -> None:
    """What is None stays as it is."""
    if all(change is None for change in (action, value, note, task, check)):
        raise TypeError("Say what to change: action=, check=, value=, note= or task=")
    if not isinstance(check, str | None) or (check and not any(map(str.isalnum, check))):
        raise ValueError(f'A check is a text that must appear after the step, or "" for the learnt one; not {check!r}')
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"A value is a number from 0 to 1, not {value!r}")
    if not isinstance(note, str | None):
        raise TypeError(f'A note is a string, or "" for none; not a {type(note).__name__}')
    if task is not None and not (isinstance(task, str) and task.strip()):
        raise ValueError(f"A task is a non-empty string, not {task!r}")
    with store.writing():
        chosen = _chosen(store, steps)
        ids = [step.id for step in chosen]
        if action is not None:
            _set_action(store, chosen, action, PERSON)
        if check is not None:
            _set(store, ids, "expects", check.strip() or None, PERSON, CHECK_EDITED)
        if value is not None:
            _set(store, ids, "value", float(value), PERSON, f"value set to {float(value):.2f}")
        if note is not None:
            _set(store, ids, "note", note or None, PERSON, "note edited")
        if task is not None:
            sessions = json.dumps([step.session for step in chosen if step.task != task])
            store.db.execute(f"UPDATE sessions SET task = ? WHERE id {AMONG}", (task, sessions))
            log(store, [step.id for step in episodes(store, f"session {AMONG}", sessions)], PERSON, TASK_EDITED)


def _set_action(store: Store, steps: list[StoredStep], action: Action, who: str) -> None:
    for step in steps:
        require_action(action, step.before.frame.size)
    if isinstance(action, Key):
        require_known_keys(action.parts)
    text = json.dumps(action_to_dict(redacted(action) or action))
    changed = _set(store, [step.id for step in steps], "action", text, who, ACTION_EDITED)
    # The agent also finds a control where its own repeats found it, and those did the old action.
    repeats = _repeats(store, [step for step in steps if step.id in changed])
    archive(store, [step.id for step in repeats], who, "archived: it repeats an edited step")


def replace_step(store: Store, steps: Steps, new: Step, keep: Callable[[Frame], int]) -> None:
    """The step keeps its place and its parameter. What was learnt of the old one is archived."""
    if not isinstance(new, Step) or new.action is None or new.after is None:
        raise TypeError("A step is replaced by a recorded one, as recording.do(action) gives it")
    chosen = _chosen(store, steps)
    if len(chosen) != 1:
        raise ValueError(f"One step is replaced at a time, not {len(chosen)}")
    old, action = chosen[0], new.action
    if isinstance(action, Click | Type) and type(old.action) is type(action) and not action.name:
        if getattr(old.action, "secret", False):
            raise MemwError(f"Step {old.id} types a secret, and the new one would keep its text. Use secret=True.")
        action = replace(action, name=getattr(old.action, "name", None))
    store.db.execute(
        "UPDATE steps SET before = ?, action = ?, after = ?, seconds = ?, downloads = ?, requests = ?, value = ?, "
        "successes = 0, failures = 0, model = NULL WHERE id = ?",
        (
            *(keep(new.before), json.dumps(action_to_dict(action)), keep(new.after)),
            *(new.seconds, new.downloads, requests_column(new), FIRST_VALUE[None], old.id),
        ),
    )
    log(store, [old.id], PERSON, SHOWN_AGAIN)
    archive(store, [step.id for step in episodes(store, "origin = ?", old.id)], PERSON, "archived: its step is new")


def dismiss(store: Store, findings: Any, dismissed: bool) -> None:
    if not {"kind", "steps"} <= set(getattr(findings, "columns", ())):
        raise TypeError("dismiss takes rows of mw.audit(memory), such as findings.iloc[[0]]")
    with store.writing():
        for kind, steps in zip(findings["kind"], findings["steps"], strict=True):
            log(store, step_ids(store, steps), PERSON, (DISMISSED if dismissed else RAISED).format(kind))


def _chosen(store: Store, steps: Steps) -> list[StoredStep]:
    return episodes(store, f"steps.id {AMONG}", json.dumps(step_ids(store, steps)))


def _repeats(store: Store, steps: list[StoredStep]) -> list[StoredStep]:
    return episodes(store, f"kind = ? AND origin {AMONG}", RUN, json.dumps([step.id for step in steps]))


def _set(store: Store, steps: Steps, column: str, value: Any, who: str, what: str, only: str = "1") -> list[int]:
    """Gives the ids of the steps that this changed; only those are logged."""
    with store.writing() as db:
        sql = f"SELECT id FROM steps WHERE id {AMONG} AND {column} IS NOT ? AND {only}"
        changed = [row[0] for row in store.rows(sql, json.dumps(step_ids(store, steps)), value)]
        db.execute(f"UPDATE steps SET {column} = ? WHERE id {AMONG}", (value, json.dumps(changed)))
        log(store, changed, who, what)
    return changed


def _truth(answer: Any) -> bool:
    if answer not in (True, False):
        raise TypeError(f"Expected True or False, not {answer!r}. Several steps go in one list.")
    return bool(answer)
