"""A person's changes to stored steps. Each call is one transaction, and is logged."""

import time
from dataclasses import replace
from numbers import Real
from typing import Any

from memw_nb.errors import MemwError
from memw_nb.memory.steps import (
    ACTION_EDITED,
    FIRST_VALUE,
    PERSON,
    RUN,
    SHOWN_AGAIN,
    TASK_EDITED,
    VERDICT_WEIGHT,
    Steps,
    StoredStep,
    action_column,
    credit,
    log,
    recorded_columns,
    select,
    step_ids,
    with_ids,
)
from memw_nb.memory.store import AMONG, Store
from memw_nb.sessions.actions import Action, Click, Key, Type, redacted, require_action
from memw_nb.sessions.keys import require_known_keys
from memw_nb.sessions.step import Step

DISMISSED, RAISED = "{} dismissed", "{} raised again"
"""How the log words a finding's kind."""


def set_column(store: Store, steps: Steps, column: str, value: Any, what: str) -> list[int]:
    """Set a column, and log `what` for the steps that this changes. Gives their ids."""
    with store.writing():
        sql = f"UPDATE steps SET {column} = ? WHERE id {AMONG} AND {column} IS NOT ? RETURNING id"
        log(store, changed := store.write(sql, value, step_ids(store, steps), value), PERSON, what)
    return changed


def archive(store: Store, steps: Steps, who: str = PERSON, what: str = "archived") -> None:
    """Archive those that are active. `what` may add a reason."""
    with store.writing():
        sql = f"UPDATE steps SET archived = ? WHERE id {AMONG} AND archived IS NULL RETURNING id"
        log(store, store.write(sql, time.time(), step_ids(store, steps)), who, what)


def approve(store: Store, steps: Steps, approved: bool) -> None:
    """Withdrawing an approval also withdraws those that runs were given on the steps' screens."""
    with store.writing():
        chosen = with_ids(store, ids := step_ids(store, steps))
        if not approved:
            for session in {step.session for step in chosen}:
                trust_by_step(store, session)
            screens = store.with_same_image([step.before_id for step in chosen + _repeats(store, ids)])
            store.write(f"DELETE FROM approvals WHERE frame {AMONG}", screens)
        set_column(store, ids, "approved", approved, "approved" if approved else "approval withdrawn")


def trust_by_step(store: Store, session: str) -> None:
    """Turn a session's trust into approvals of its present steps, so that it can hold others that have none."""
    if store.write("UPDATE sessions SET trusted = 0 WHERE id = ? AND trusted RETURNING id", session):
        store.write("UPDATE steps SET approved = 1 WHERE session = ? AND model IS NULL", session)


def verdict(store: Store, steps: Steps, good: bool) -> None:
    with store.writing():
        for step in with_ids(store, step_ids(store, steps)):
            if step.kind == RUN:
                store.update("steps", step.id, outcome=good)
            for _ in range(VERDICT_WEIGHT[good]):
                credit(store, step.id, good, PERSON)


def edit(store: Store, steps: Steps, action: Action | None, value: Any, note: Any, task: Any, check: Any) -> None:
    """As `Memory.edit`."""
    if all(change is None for change in (action, value, note, task, check)):
        raise TypeError("Say what to change: action=, check=, value=, note= or task=")
    with store.writing():
        ids = step_ids(store, steps)
        if action is not None:
            for step in with_ids(store, ids):
                require_action(action, step.before.frame.size)
            if isinstance(action, Key):
                require_known_keys(action.parts)
            changed = set_column(store, ids, "action", action_column(redacted(action) or action), ACTION_EDITED)
            # The agent also finds a control where its own repeats found it, and those did the old action.
            archive(store, [step.id for step in _repeats(store, changed)], what="archived: it repeats an edited step")
        if check is not None:
            if not isinstance(check, str) or (check and not any(map(str.isalnum, check))):
                raise ValueError(
                    f'A check is a text that must appear after the step, or "" for the learnt one; not {check!r}'
                )
            set_column(store, ids, "expects", check.strip() or None, "check edited")
        if value is not None:
            if not (isinstance(value, Real) and 0 <= float(value) <= 1):
                raise ValueError(f"A value is a number from 0 to 1, not {value!r}")
            set_column(store, ids, "value", float(value), f"value set to {float(value):.2f}")
        if note is not None:
            if not isinstance(note, str):
                raise TypeError(f'A note is a string, or "" for none; not a {type(note).__name__}')
            set_column(store, ids, "note", note or None, "note edited")
        if task is not None:
            if not (isinstance(task, str) and task.strip()):
                raise ValueError(f"A task is a non-empty string, not {task!r}")
            sessions = [step.session for step in with_ids(store, ids) if step.task != task]
            store.write(f"UPDATE sessions SET task = ? WHERE id {AMONG}", task, sessions)
            log(store, store.column(f"SELECT id FROM steps WHERE session {AMONG}", sessions), PERSON, TASK_EDITED)


def replace_step(store: Store, steps: Steps, new: Step) -> None:
    """Within a transaction, put a recorded step in a stored one's place. The parameter stays; repeats are archived."""
    if not isinstance(new, Step) or new.action is None or new.after is None:
        raise TypeError("A step is replaced by a recorded one, as recording.do(action) gives it")
    if len(chosen := with_ids(store, step_ids(store, steps))) != 1:
        raise ValueError(f"One step is replaced at a time, not {len(chosen)}")
    old, action = chosen[0], new.action
    if isinstance(action, Click | Type) and type(old.action) is type(action) and not action.name:
        if getattr(old.action, "secret", False):
            raise MemwError(f"Step {old.id} types a secret, and the new one would keep its text. Use secret=True.")
        new = replace(new, action=replace(action, name=getattr(old.action, "name", None)))
    untried = {"value": FIRST_VALUE[None], "successes": 0, "failures": 0, "model": None}
    store.update("steps", old.id, **recorded_columns(store, new), **untried)
    log(store, [old.id], PERSON, SHOWN_AGAIN)
    archive(store, store.column("SELECT id FROM steps WHERE origin = ?", old.id), what="archived: its step is new")


def dismiss(store: Store, findings: Any, dismissed: bool) -> None:
    if not {"kind", "steps"} <= set(getattr(findings, "columns", ())):
        raise TypeError("dismiss takes rows of mw.audit(memory), such as findings.iloc[[0]]")
    with store.writing():
        for kind, steps in zip(findings["kind"], findings["steps"], strict=True):
            log(store, step_ids(store, steps), PERSON, (DISMISSED if dismissed else RAISED).format(kind))


def _repeats(store: Store, ids: list[int]) -> list[StoredStep]:
    return select(store, f"kind = ? AND origin {AMONG}", RUN, ids)
