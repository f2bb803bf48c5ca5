"""A person's changes to stored steps. Each call is one transaction, and is logged."""

import time
from dataclasses import replace
from typing import Any

import pandas as pd

from memw_nb.errors import MemwError
from memw_nb.memory import steps as stored
from memw_nb.memory.erasure import purging
from memw_nb.memory.steps import PERSON, RUN, Steps, StoredStep, credit, log, select, step_ids, with_ids
from memw_nb.memory.store import AMONG, Store
from memw_nb.sessions.actions import Action, Click, Key, Type, redacted, require_action
from memw_nb.sessions.keys import require_known_keys
from memw_nb.sessions.step import Step

DISMISSED, RAISED = "{} dismissed", "{} raised again"
"""How the log words a finding's kind."""


class Edits:
    """The part of `Memory` that changes steps."""

    _store: Store

    def pin(self, steps: Steps, pinned: bool = True) -> None:
        """Keep steps from being forgotten. The agent prefers a demonstration with a pinned step."""
        self._set(steps, "pinned", _truth(pinned), "pinned" if pinned else "unpinned")

    def approve(self, steps: Steps, approved: bool = True) -> None:
        """Let the agent follow steps without asking. It holds in this memory only."""
        with (store := self._store).writing():
            chosen = with_ids(store, ids := step_ids(store, steps))
            if not _truth(approved):  # this also withdraws the approvals that runs were given on the steps' screens
                for session in {step.session for step in chosen}:
                    trust_by_step(store, session)
                screens = store.with_same_image([step.before_id for step in chosen + self._repeats(ids)])
                store.write(f"DELETE FROM approvals WHERE frame {AMONG}", screens)
            self._set(ids, "approved", bool(approved), "approved" if approved else "approval withdrawn")

    def verdict(self, steps: Steps, good: bool) -> None:
        """Raise the value of steps, or lower it."""
        good = _truth(good)
        with (store := self._store).writing():
            for step in with_ids(store, step_ids(store, steps)):
                if step.kind == RUN:
                    store.update("steps", step.id, outcome=good)
                for _ in range(stored.VERDICT_WEIGHT[good]):
                    credit(store, step.id, good, PERSON)

    def edit(
        self,
        steps: Steps,
        *,
        action: Action | None = None,
        value: float | None = None,
        note: str | None = None,
        task: str | None = None,
        check: str | None = None,
    ) -> None:
        """Change what is given. `note=""` removes a note, and `task` renames the steps' whole sessions.

        `check` is a text that must appear after the step, in which `{name}` stands for a parameter's value.
        `check=""` goes back to the check that was learnt.
        """
        if all(change is None for change in (action, value, note, task, check)):
            raise TypeError("Say what to change: action=, check=, value=, note= or task=")
        with (store := self._store).writing():
            chosen = with_ids(store, ids := step_ids(store, steps))
            if action is not None:
                for step in chosen:
                    require_action(action, step.before.frame.size)
                require_known_keys(action.parts if isinstance(action, Key) else [])
                changed = self._set(
                    ids, "action", stored.action_column(redacted(action) or action), stored.ACTION_EDITED
                )
                # The agent also finds a control where its own repeats found it, and those did the old action.
                archive(store, [step.id for step in self._repeats(changed)], PERSON, ": it repeats an edited step")
            if check is not None:
                if not isinstance(check, str) or (check and not any(map(str.isalnum, check))):
                    raise ValueError(f'A check is a text that must appear after the step, or ""; not {check!r}')
                self._set(ids, "expects", check.strip() or None, "check edited")
            if value is not None:
                share = stored.require_number(value, "A value is a number from 0 to 1", 1)
                self._set(ids, "value", share, f"value set to {share:.2f}")
            if note is not None:
                if not isinstance(note, str):
                    raise TypeError(f'A note is a string, or "" for none; not a {type(note).__name__}')
                self._set(ids, "note", note or None, "note edited")
            if task is not None:
                if not (isinstance(task, str) and task.strip()):
                    raise ValueError(f"A task is a non-empty string, not {task!r}")
                sessions = [step.session for step in chosen if step.task != task]
                store.write(f"UPDATE sessions SET task = ? WHERE id {AMONG}", task, sessions)
                log(
                    store,
                    store.column(f"SELECT id FROM steps WHERE session {AMONG}", sessions),
                    PERSON,
                    stored.TASK_EDITED,
                )

    def replace(self, step: int, new: Step) -> None:
        """Put a newly recorded step in the place of a stored one. Show it with the values of its demonstration."""
        if not isinstance(new, Step) or new.action is None or new.after is None:
            raise TypeError("A step is replaced by a recorded one, as recording.do(action) gives it")
        with purging(store := self._store):
            if len(chosen := with_ids(store, step_ids(store, step))) != 1:
                raise ValueError(f"One step is replaced at a time, not {len(chosen)}")
            old, action = chosen[0], new.action
            if isinstance(action, Click | Type) and type(old.action) is type(action) and not action.name:
                if getattr(old.action, "secret", False):
                    raise MemwError(f"Step {old.id} types a secret; the new one would keep its text. Use secret=True.")
                new = replace(new, action=replace(action, name=getattr(old.action, "name", None)))
            untried = {"value": stored.FIRST_VALUE[None], "successes": 0, "failures": 0, "model": None}
            store.update("steps", old.id, **stored.recorded_columns(store, new), **untried)
            log(store, [old.id], PERSON, stored.SHOWN_AGAIN)
            archive(store, store.column("SELECT id FROM steps WHERE origin = ?", old.id), PERSON, ": its step is new")

    def dismiss(self, findings: pd.DataFrame, dismissed: bool = True) -> None:
        """Leave these rows of `mw.audit(memory)` out of later audits, until the step fails anew. False undoes it."""
        if not {"kind", "steps"} <= set(getattr(findings, "columns", ())):
            raise TypeError("dismiss takes rows of mw.audit(memory), such as findings.iloc[[0]]")
        with (store := self._store).writing():
            for kind, steps in zip(findings["kind"], findings["steps"], strict=True):
                log(store, step_ids(store, steps), PERSON, (DISMISSED if dismissed else RAISED).format(kind))

    def archive(self, steps: Steps) -> None:
        """Put steps out of reach of recall and the agent, until `restore`."""
        archive(self._store, steps, PERSON)

    def restore(self, steps: Steps) -> None:
        """Bring archived steps back: `memory.restore(memory.table(archived=True))` for all."""
        self._set(steps, "archived", None, "restored")

    def _set(self, steps: Steps, column: str, value: Any, what: str) -> list[int]:
        """Set a column, and log `what` for the steps that this changes. Gives their ids."""
        with (store := self._store).writing():
            sql = f"UPDATE steps SET {column} = ? WHERE id {AMONG} AND {column} IS NOT ? RETURNING id"
            log(store, changed := store.write(sql, value, step_ids(store, steps), value), PERSON, what)
        return changed

    def _repeats(self, ids: list[int]) -> list[StoredStep]:
        return select(self._store, f"kind = ? AND origin {AMONG}", RUN, ids)


def archive(store: Store, steps: Steps, who: str, reason: str = "") -> None:
    """Archive those that are active."""
    with store.writing():
        sql = f"UPDATE steps SET archived = ? WHERE id {AMONG} AND archived IS NULL RETURNING id"
        log(store, store.write(sql, time.time(), step_ids(store, steps)), who, f"archived{reason}")


def trust_by_step(store: Store, session: str) -> None:
    """Turn a session's trust into approvals of its present steps, so that it can hold others that have none."""
    if store.write("UPDATE sessions SET trusted = 0 WHERE id = ? AND trusted RETURNING id", session):
        store.write("UPDATE steps SET approved = 1 WHERE session = ? AND model IS NULL", session)


def _truth(answer: Any) -> bool:
    if answer not in (True, False):
        raise TypeError(f"Expected True or False, not {answer!r}. Several steps go in one list.")
    return bool(answer)
