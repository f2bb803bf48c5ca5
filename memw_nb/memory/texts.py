"""The stored versions of routines' texts. The memory keeps them, and `memw_nb.routines` reads them."""

import time
from collections import defaultdict
from typing import NamedTuple

from memw_nb.memory.steps import LEAST_VALUE
from memw_nb.memory.store import Store

_ACTIVE = (
    "SELECT routines.id, task, text, base, who, step, created FROM routines LEFT JOIN steps ON steps.id = step "
    f"WHERE step IS NULL OR (outcome = 1 AND archived IS NULL AND value >= {LEAST_VALUE}) ORDER BY routines.id"
)


class StoredVersion(NamedTuple):
    id: int
    task: str
    text: str
    base: str
    """The text that it was made of; "" if there was none."""
    who: str
    step: int | None
    """The correction that gave it. The version counts for as long as that does."""
    created: float


def versions(store: Store) -> dict[str, list[StoredVersion]]:
    """Those that count, by task, the oldest first."""
    chains = defaultdict(list)
    for row in store.rows(_ACTIVE):
        chains[row["task"]].append(StoredVersion(*row))
    return dict(chains)


def add_version(store: Store, task: str, text: str, base: str, who: str, step: int | None) -> None:
    with store.writing() as db:
        sql = "INSERT INTO routines (task, text, base, who, step, created) VALUES (?, ?, ?, ?, ?, ?)"
        db.execute(sql, (task, text, base, who, step, time.time()))


def drop_version(store: Store, version: int) -> None:
    """Its correction stays as a step, which counts as having failed."""
    with store.writing() as db:
        db.execute("UPDATE steps SET outcome = 0 WHERE id = (SELECT step FROM routines WHERE id = ?)", (version,))
        db.execute("DELETE FROM routines WHERE id = ?", (version,))
