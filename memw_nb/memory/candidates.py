"""The few steps that are worth a match of tokens: the nearest, looking past repeats of one another."""

from collections import Counter

import numpy as np

from memw_nb.memory.index import Scope, StoreIndex
from memw_nb.memory.steps import FAILED

ALIKE = 0.97
"""From this cosine up, two steps with one task, action and outcome are repeats."""
REACHES = 4, 512, 4096
"""The search widens while it finds only repeats, to these multiples of the vectors wanted."""
_STEP = np.dtype([("id", "i8"), ("rank", "i8"), ("value", "f4"), ("deed", "i8")])
"""`rank` is the place of its vector among the nearest, and `deed` a hash of its task, action and outcome."""


def candidates(index: StoreIndex, scope: Scope, query: np.ndarray, k: int, most: int) -> dict[int, int]:
    """Steps on about `most` vectors, k of them distinct if there are so many. Each maps to the step that it repeats."""
    subset = index.subset(scope)
    sql = f"SELECT steps.id, listed.key, steps.value, task, action, {FAILED} FROM {index.steps_on(scope)}"
    for reach in (most * multiple for multiple in REACHES):
        ids, cosines = subset.search(query, reach)
        rows = index.store.rows(sql, ids.tolist(), *scope.values())
        steps = np.array([(*row[:3], hash(row[3:])) for row in rows], _STEP)
        steps = steps[np.lexsort((steps["id"], -steps["value"], steps["rank"]))]
        groups = _repeats(steps, ids[steps["rank"]], cosines[steps["rank"]], index, k, most)
        if len(groups) >= k or len(ids) < reach:
            break
    # A group is stood for by its nearest step and by its most valued.
    chosen = {i: group[0] for group in groups for i in (group[0], group[steps["value"][group].argmax()])}
    ranks, leader = steps["rank"], np.full(len(steps), -1)
    for group in groups:
        leader[group] = group[0]
    # Then repeats take what room is left: the tokens may tell apart what the embeddings do not.
    covered = set(ranks[list(chosen)])
    for i in np.flatnonzero((np.diff(ranks, prepend=-1) > 0) & (leader >= 0))[:most]:
        if len(covered) < most:
            covered.add(ranks[i])
            chosen[i] = leader[i]
    if len(chosen) < k:
        chosen |= {i: leader[i] for i in np.flatnonzero(leader >= 0)[:k]}
    return {int(steps["id"][i]): int(steps["id"][first]) for i, first in chosen.items()}


def _repeats(
    steps: np.ndarray, ids: np.ndarray, cosines: np.ndarray, index: StoreIndex, k: int, most: int
) -> list[np.ndarray]:
    """Group the positions of steps that repeat each other, the nearest first, until `most` vectors lead a group."""
    groups: list[np.ndarray] = []
    free, led = np.ones(len(steps), bool), Counter[int]()
    while free.any():
        first = int(free.argmax())
        if len(led) == most and ids[first] not in led:
            break
        # Vectors as close as ALIKE cannot differ by more than this in their cosines with the query.
        in_reach = cosines >= cosines[first] - (2 - 2 * ALIKE) ** 0.5
        group = np.flatnonzero(free & in_reach & (steps["deed"] == steps["deed"][first]))
        if len(group) > 1:
            starts = np.diff(ids[group], prepend=-1) != 0
            vectors = index.faiss.reconstruct_batch(ids[group][starts])
            alike = (np.einsum("ij,j", vectors, vectors[0]) >= ALIKE)[starts.cumsum() - 1]
            group = group[alike | (ids[group] == ids[first])]
        groups.append(group)
        free[group] = False
        led[ids[first]] += 1
        if led[ids[first]] == 2 * k:  # no more of one frame's steps could be among the best
            free[ids == ids[first]] = False
    return groups
