"""`forget`: archive the stale and the low-valued, and never the last way to a goal."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral, Real
from typing import TYPE_CHECKING

from memw_nb.lifecycle.routes import Routes
from memw_nb.memory.edits import archive
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import RUN, SHOWN, StoredStep

if TYPE_CHECKING:
    import pandas as pd

DAY = 86_400


@dataclass(eq=False)
class Piece:
    """What is forgotten as one: a whole demonstration, or one step of a run or a correction."""

    steps: list[StoredStep]
    value: float
    idle: float
    """The days since it was made or last used."""


def forget(
    memory: Memory,
    older_than: float | timedelta | None = None,
    below: float | None = None,
    keep: int | None = None,
    preview: bool = False,
) -> "pd.DataFrame":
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
    import pandas as pd

    store = Experience(memory).store
    days = older_than / timedelta(days=1) if isinstance(older_than, timedelta) else older_than
    _check(days, below, keep)
    with store.lock if preview else store.writing():
        routes = Routes(memory)
        spared, reasons = _spared(memory, routes), dict[Piece, str]()
        pieces = [piece for piece in _pieces(memory, routes) if spared.isdisjoint(step.id for step in piece.steps)]
        for piece in pieces:
            if below is not None and piece.value < below:
                whose = "the value of its demonstration" if piece.steps[0].kind == SHOWN else "its value"
                reasons[piece] = f"{whose}, {piece.value:.2f}, is below {below:g}"
            elif days is not None and piece.idle > days:
                reasons[piece] = f"not used for {piece.idle:.0f} days"
        left = len(routes.steps) - sum(len(piece.steps) for piece in reasons)
        # What a person showed is harder to come by than what the agent did.
        for piece in sorted(pieces, key=lambda piece: (piece.steps[0].kind != RUN, piece.value, -piece.idle)):
            if keep is not None and left > keep and piece not in reasons:
                reasons[piece] = f"over the budget of {keep} steps"
                left -= len(piece.steps)
        rows = [(e.id, e.task, e.kind, e.session, e.value, p.idle, why) for p, why in reasons.items() for e in p.steps]
        if not preview:
            archive(store, [row[0] for row in rows], "forgetting")
    columns = ["id", "task", "kind", "session", "value", "idle_days", "reason"]
    return pd.DataFrame(sorted(rows), columns=columns).set_index("id")


def _check(days: object, below: object, keep: object) -> None:
    def is_number(given: object, most: float = float("inf")) -> bool:
        return isinstance(given, Real) and not isinstance(given, bool) and 0 <= float(given) <= most

    if days is None and below is None and keep is None:
        raise ValueError("Say what to forget: older_than= (days), below= (a value), or keep= (a number of steps)")
    if days is not None and not is_number(days):
        raise ValueError(f"older_than is a number of days from 0 up, or a timedelta, not {days!r}")
    if below is not None and not is_number(below, 1):
        raise ValueError(f"below is a value from 0 to 1, not {below!r}")
    if keep is not None and not (is_number(keep) and isinstance(keep, Integral)):
        raise ValueError(f"keep is a whole number of steps from 0 up, not {keep!r}")


def _pieces(memory: Memory, routes: Routes) -> list[Piece]:
    sql = (
        "SELECT steps.id, max(created, coalesce(used, 0)) FROM steps JOIN sessions ON sessions.id = session "
        "WHERE archived IS NULL"
    )
    last, now = dict(map(tuple, Experience(memory).store.rows(sql))), time.time()
    groups = routes.demonstrations + [[step] for step in routes.steps if step.kind != SHOWN]
    return [
        Piece(steps, routes.value(steps), (now - max(last.get(e.id, now) for e in steps)) / DAY) for steps in groups
    ]


def _spared(memory: Memory, routes: Routes) -> set[int]:
    """The ids of what is pinned, and of the best route to each goal: a task, or a state that a person has named."""
    store = Experience(memory).store
    pinned = {
        row[0] for row in store.rows("SELECT step FROM evidence JOIN rules ON id = rule WHERE pinned AND supports")
    }
    pinned |= {step.id for step in routes.steps if step.pinned}
    # A correction is of no use without the demonstration that it corrects.
    pinned |= {step.origin for step in routes.steps if step.id in pinned and step.origin and step.kind != RUN}
    named = dict(map(tuple, store.rows("SELECT id, state FROM frames WHERE state IS NOT NULL")))
    succeeded = {row[0] for row in store.rows("SELECT id FROM sessions WHERE success")}
    ways: dict[object, list[list[StoredStep]]] = defaultdict(list)
    for steps in routes.sessions:
        first = steps[0]
        if (first.kind == SHOWN and not all(step.failed for step in steps)) or first.session in succeeded:
            ways[first.app, first.task].append(steps)
        arrivals = {named[e.after_id]: i for i, e in enumerate(steps) if e.after_id in named and not e.failed}
        for state, position in arrivals.items():
            ways[state].append(steps[: position + 1])
    kept = [max(found, key=routes.standing) for found in ways.values()]
    # An untried newcomer stands well, but must not push out the one route that is known to work.
    kept += [best for found in ways.values() if routes.record(best := max(found, key=routes.record)) > 0]
    kept += [steps for steps in routes.demonstrations if any(step.id in pinned for step in steps)]
    return pinned | {way.id for steps in kept for step in steps for way in [step, *routes.corrections[step.id]]}
