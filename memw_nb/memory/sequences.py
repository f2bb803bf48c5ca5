"""Embeddings of runs of steps, and the alignment of two runs."""

import json
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from memw_nb.memory.episodes import Episode
from memw_nb.memory.index import VectorIndex
from memw_nb.memory.store import Store, vector
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import hashed, normalised
from memw_nb.sessions.actions import Action

SPAN = 4
GAP = 0.25
"""What it costs an alignment to pass over a step that only one of the runs has."""


def sequence_embedding(embeddings: Sequence[np.ndarray], kinds: Sequence[str | None]) -> np.ndarray:
    """The last screen, plus the fading ones before it. Those are rotated, so that past and present do not mix."""
    size = len(embeddings[-1])
    steps = [e + hashed([(kind, 0.15)] if kind else [], size) for e, kind in zip(embeddings, kinds, strict=True)]
    past = sum((0.75**age * step for age, step in enumerate(steps[-SPAN:-1][::-1])), np.zeros(size))
    return normalised(steps[-1] + 0.7 * np.roll(normalised(past), size // 3))


class SequenceIndex(VectorIndex):
    """For each stored step, the embedding of the steps that end in it. Made on first use, from the frames' vectors."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._last_id, self._encoding = store, 0, store.setting("encoding")

    def nearest(self, screens: list[Screen], actions: list[Action | None], k: int, among: np.ndarray) -> list[int]:
        self._catch_up()
        kinds = [type(action).__name__.lower() if action else None for action in actions]
        return [i for i, _ in self.search(sequence_embedding([s.embedding for s in screens], kinds), k, among)]

    def _catch_up(self) -> None:
        if (encoding := self._store.setting("encoding")) != self._encoding:
            self.faiss, self._last_id, self._encoding = None, 0, encoding
        rows = self._store.rows(
            "SELECT steps.id, session, action, embedding FROM steps JOIN frames ON frames.id = before "
            "WHERE session IN (SELECT session FROM steps WHERE id > ?) ORDER BY session, position",
            self._last_id,
        )
        for _, group in groupby(rows, key=lambda row: row["session"]):
            steps = list(group)
            vectors = [vector(row["embedding"]) for row in steps]
            kinds = [row["action"] and json.loads(row["action"])["kind"] for row in steps]
            spans = {
                r["id"]: slice(max(0, i + 1 - SPAN), i + 1) for i, r in enumerate(steps) if r["id"] > self._last_id
            }
            self.add(list(spans), np.stack([sequence_embedding(vectors[s], kinds[s]) for s in spans.values()]))
        self._last_id = max((row["id"] for row in rows), default=self._last_id)


def align(length: int, past: list[Episode], likeness: Callable[[int, Episode], float]) -> tuple[float, int]:
    """Align `length` steps with the end of `past`, last to last. Gives the mean likeness and the first position."""
    # best[i][j]: the score of the first i steps against past[:j], and the first step of past that it uses.
    best = [[(0.0, j) for j in range(len(past))] for _ in range(length)]
    for i in range(1, length):
        for j in range(1, len(past)):
            score, start = best[i - 1][j - 1]
            alike = likeness(i - 1, past[j - 1])
            options = [best[i - 1][j], (best[i][j - 1][0] - GAP, best[i][j - 1][1])]
            best[i][j] = max(options + ([(score + alike, start)] if alike >= 0.3 else []))
    score, start = best[-1][-1]
    return (score + likeness(length - 1, past[-1])) / length, start
