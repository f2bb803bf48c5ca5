"""What recall must know of every step, in RAM. Keeping it current costs only what has changed."""

from typing import Literal, NamedTuple

import numpy as np

from memw_nb.memory.store import Store
from memw_nb.memory.vectors import Subset, VectorIndex, with_room

BATCH, MAX_SUBSETS = 20_000, 64

Column = Literal["id", "frame"]

# Texts are held as their hashes. A deed is a task, an action and whether it failed: what repeats have in common.
_PLACE = ["frame", "active", "task", "app", "session"]
_ROW = np.dtype(
    [("id", "i8"), *((name, "?" if name == "active" else "i8") for name in _PLACE), ("deed", "i8"), ("value", "f4")]
)
_SELECT = (
    "SELECT steps.id, before, archived IS NULL, task, app, session, action, coalesce(outcome, success, 1), value "
    "FROM steps CROSS JOIN sessions ON sessions.id = session WHERE "
)


class Scope(NamedTuple):
    task: str | None = None
    app: str | None = None
    session: str | None = None

    def select(self, steps: np.ndarray) -> np.ndarray:
        """Of rows of the catalogue, which are active and in this scope."""
        chosen = steps["active"].copy()
        for name, value in self._asdict().items():
            if value is not None:
                chosen &= steps[name] == hash(value)
        return chosen


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.steps = np.zeros(1, _ROW)
        """By id. The row of a deleted step is not active."""
        self._last_id = 0
        self._last_change: int | None = None
        self._subsets: dict[tuple[Scope, Column], tuple[Subset, int]] = {}

    def catch_up(self) -> None:
        """Take in the steps added, changed and deleted since, by this kernel or another."""
        store = self._store
        if self._last_change is None:
            self._last_change = store.one("SELECT coalesce(max(id), 0) FROM changes")
        sql = "SELECT id, step FROM changes WHERE id > ? ORDER BY id LIMIT ?"
        while changes := store.rows(sql, self._last_change, BATCH):
            ids = [step for _, step in changes if step <= self._last_id]
            fresh = self._read("steps.id IN (SELECT value FROM json_each(?))", str(ids))
            if len(fresh) < len(ids) or (self.steps[fresh["id"]][_PLACE] != fresh[_PLACE]).any():
                self._subsets.clear()
            self.steps["active"][ids] = False
            self.steps[fresh["id"]] = fresh
            self._last_change = changes[-1][0]
        while len(fresh := self._read("steps.id > ? ORDER BY steps.id LIMIT ?", self._last_id, BATCH)):
            self.steps = with_room(self.steps, fresh["id"])
            self.steps[fresh["id"]] = fresh
            self._last_id = int(fresh["id"][-1])

    def unseen(self, scope: Scope, index: VectorIndex, column: Column) -> np.ndarray:
        """The ids, of frames or of steps, that a scope's subset has yet to take in."""
        subset, start = self._subsets.get((scope, column), (None, 0))
        steps = self.steps[start if subset and subset.edition is index.edition else 0 : self._last_id + 1]
        return steps[column][scope.select(steps)]

    def subset(self, scope: Scope, index: VectorIndex, column: Column) -> Subset:
        """The vectors of a scope's active steps, in an index that has caught up as well."""
        unseen = self.unseen(scope, index, column)
        subset, _ = self._subsets.pop((scope, column), (None, 0))
        if subset is None or subset.edition is not index.edition:
            subset = Subset(index)
        subset.add(unseen)
        self._subsets[scope, column] = subset, self._last_id + 1
        if len(self._subsets) > MAX_SUBSETS:
            del self._subsets[next(iter(self._subsets))]
        return subset

    def find(self, scope: Scope, column: Column, ids: np.ndarray) -> np.ndarray:
        """The rows of a scope's active steps with these ids, or on these frames."""
        if column == "frame":
            sql = "SELECT group_concat(id) FROM steps WHERE before IN (SELECT value FROM json_each(?))"
            ids = np.fromstring(self._store.one(sql, str(ids.tolist())) or "", np.int64, sep=",")
        steps = self.steps.take(ids[ids <= self._last_id])
        return steps.compress(scope.select(steps))

    def _read(self, where: str, *values: object) -> np.ndarray:
        rows = [
            (step, frame, active, hash(task), hash(app), hash(session), hash((task, action, worked)), value)
            for step, frame, active, task, app, session, action, worked, value in self._store.rows(
                _SELECT + where, *values
            )
        ]
        return np.array(rows, _ROW)
