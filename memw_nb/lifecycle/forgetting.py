"""`forget`: archive the stale and the low-valued, and never the last way to a goal."""

import time
from collections import defaultdict
from datetime import timedelta

import pandas as pd

from memw_nb.lifecycle.outcomes import Outcomes
from memw_nb.memory.edits import archive
from memw_nb.memory.erasure import DAY
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import JOINED, RUN, SHOWN, StoredStep, require_number
from memw_nb.memory.store import Store


def forget(
    memory: Memory,
    older_than: float | timedelta | None = None,
    below: float | None = None,
    keep: int | None = None,
    preview: bool = False,
) -> pd.DataFrame:
    """Archive steps. Give one or more of `older_than`, `below` and `keep`.

    Parameters
    ----------
    memory
        It is changed, but loses no step.
    older_than
        What was neither made nor used in so many days, or in this `timedelta`.
    below
        What has a lower value than this.
    keep
        Then the least valuable, runs first, until at most so many steps are active.
    preview
        If true, nothing is changed.

    Returns
    -------
    DataFrame
        A row for each step, with the reason. `memory.restore(result)` is the way back.

    Examples
    --------
    >>> gone = mw.forget(memory, below=0.3)
    >>> len(memory) + len(gone)
    148
    """
    store = Experience(memory).store
    days = older_than / timedelta(days=1) if isinstance(older_than, timedelta) else older_than
    if days is None and below is None and keep is None:
        raise ValueError("Say what to forget: older_than= (days), below= (a value), or keep= (a number of steps)")
    require_number(0 if days is None else days, "older_than is a number of days from 0 up, or a timedelta")
    require_number(0 if below is None else below, "below is a value from 0 to 1", 1)
    if keep is not None and require_number(keep, "keep is a number of steps from 0 up") % 1:
        raise ValueError(f"keep is a whole number, not {keep!r}")
    with store.lock if preview else store.writing():
        outcomes, now = Outcomes(store), time.time()
        spared = _spared(store, outcomes)
        used = dict(map(tuple, store.rows(f"SELECT steps.id, max(created, coalesce(used, 0)) FROM {JOINED}")))

        def idle_days(steps: list[StoredStep]) -> float:
            return (now - max(used.get(step.id, now) for step in steps)) / DAY

        def reason(steps: list[StoredStep]) -> str:
            if below is not None and (value := outcomes.value(steps)) < below:
                whose = "the value of its demonstration" if steps[0].kind == SHOWN else "its value"
                return f"{whose}, {value:.2f}, is below {below:g}"
            return f"not used for {idle_days(steps):.0f} days" if days is not None and idle_days(steps) > days else ""

        # A demonstration goes whole, and after the agent's own steps, which are easier to come by.
        units = outcomes.demonstrations + [[step] for step in outcomes.steps if step.kind != SHOWN]
        units.sort(key=lambda unit: (not reason(unit), unit[0].kind != RUN, outcomes.value(unit), -idle_days(unit)))
        rows: list[tuple] = []
        for steps in units:
            is_over = keep is not None and len(outcomes.steps) - len(rows) > keep
            if (reason(steps) or is_over) and spared.isdisjoint(step.id for step in steps):
                why = reason(steps) or f"over the budget of {keep} steps"
                rows += [(s.id, s.task, s.kind, s.session, s.value, idle_days(steps), why) for s in steps]
        if not preview:
            archive(store, [row[0] for row in rows], "forgetting")
    columns = ["id", "task", "kind", "session", "value", "idle_days", "reason"]
    return pd.DataFrame(sorted(rows), columns=columns).set_index("id")


def _spared(store: Store, outcomes: Outcomes) -> set[int]:
    """The ids of what is pinned, and of the best way to each goal: a task, or a state that a person has named."""
    pinned = set(store.column("SELECT step FROM evidence JOIN rules ON id = rule WHERE pinned AND supports"))
    pinned |= {step.id for step in outcomes.steps if step.pinned}
    # A correction is of no use without the demonstration that it corrects.
    pinned |= {step.origin for step in outcomes.steps if step.id in pinned and step.origin and step.kind != RUN}
    named, succeeded = store.state_names(), set(store.column("SELECT id FROM sessions WHERE success"))
    ways: dict[object, list[list[StoredStep]]] = defaultdict(list)
    for steps in outcomes.sessions:
        first = steps[0]
        if (first.kind == SHOWN and not all(step.failed for step in steps)) or first.session in succeeded:
            ways[first.app, first.task].append(steps)
        arrivals = {named[s.after_id]: i for i, s in enumerate(steps) if s.after_id in named and not s.failed}
        for state, position in arrivals.items():
            ways[state].append(steps[: position + 1])

    def rank(steps: list[StoredStep]) -> tuple[bool, float, bool, int]:
        """The agent follows only what a person showed, so that comes first. Of equals, the newer is the better."""
        return steps[0].kind == SHOWN, outcomes.value(steps), all(step.trusted for step in steps), steps[0].id

    kept = [max(found, key=rank) for found in ways.values()]
    # An untried newcomer ranks well, but must not push out the one way that is known to work.
    kept += [best for found in ways.values() if outcomes.record(best := max(found, key=outcomes.record)) > 0]
    kept += [steps for steps in outcomes.demonstrations if any(step.id in pinned for step in steps)]
    return pinned | {way.id for steps in kept for step in steps for way in outcomes.with_corrections(step)}
