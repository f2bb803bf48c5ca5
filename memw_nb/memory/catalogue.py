"""What recall must know of every step, in RAM. Keeping it current costs only what has changed."""

import json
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
# A column at a time, as JSON: several times quicker than a Python object for each row.
_COLUMNS = (
    "id",
    "before",
    "archived IS NULL",
    "CAST(value * 1e6 AS INTEGER)",
    "coalesce(outcome, -1)",
    "session",
    "action",
)
_SELECT = f"SELECT {', '.join(f'json_group_array({c})' for c in _COLUMNS)} FROM (SELECT * FROM steps WHERE {{}})"
_SESSIONS = "SELECT id, task, app, coalesce(success, 1) FROM sessions WHERE id IN (SELECT value FROM json_each(?))"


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
            fresh = self._read("id IN (SELECT value FROM json_each(?))", str(ids))
            if len(fresh) < len(ids) or (self.steps[fresh["id"]][_PLACE] != fresh[_PLACE]).any():
                self._subsets.clear()
            self.steps["active"][ids] = False
            self.steps[fresh["id"]] = fresh
            self._last_change = changes[-1][0]
        while len(fresh := self._read("id > ? ORDER BY id LIMIT ?", self._last_id, BATCH)):
            self.steps = with_room(self.steps, fresh["id"])
            self.steps[fresh["id"]] = fresh
            self._last_id = int(fresh["id"].max())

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
        *numbers, sessions, actions = self._store.rows(_SELECT.format(where), *values)[0]
        ids, frames, active, value, outcome = (np.fromstring(text[1:-1], np.int64, sep=",") for text in numbers)
        steps = np.zeros(len(ids), _ROW)
        if len(ids):
            names = json.loads(sessions)
            places = {name: i for i, name in enumerate(set(names))}
            facts = np.zeros((len(places), 4), np.int64)
            for name, task, app, success in self._store.rows(_SESSIONS, json.dumps(list(places))):
                facts[places[name]] = hash(name), hash(task), hash(app), success
            steps["session"], steps["task"], steps["app"], success = facts[list(map(places.__getitem__, names))].T
            steps["id"], steps["frame"], steps["active"], steps["value"] = ids, frames, active, value / 1e6
            action = np.fromiter(map(hash, json.loads(actions)), np.int64)
            steps["deed"] = 31 * steps["task"] + 2 * action + np.where(outcome < 0, success, outcome)
        return steps
