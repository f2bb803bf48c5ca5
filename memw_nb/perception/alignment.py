"""Pairing the texts of two screens, and learning from the pairs where any other point has gone."""

from typing import Any

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from memw_nb.perception.phrases import Phrases

NEIGHBOURS = 4


class Alignment:
    """A graph match: texts are the nodes, and an edge holds if two neighbours keep their places to each other.

    There is no one transform for the whole screen, so a moved panel or a stretched window still aligns.
    """

    def __init__(self, a: Phrases, b: Phrases) -> None:
        self.a, self.b = a, b
        shared = [key for key in a.by_key if key in b.by_key]
        single = [key for key in shared if len(a.by_key[key]) == len(b.by_key[key]) == 1]
        self.pairs: dict[int, int] = {a.by_key[key][0]: b.by_key[key][0] for key in single}
        self.scale = self._scale()
        self._index()
        for key in shared:
            if a.by_key[key][0] not in self.pairs:
                self._pair_nearest([(i, j) for i in a.by_key[key] for j in b.by_key[key]], np.inf)
        self._index()
        self._pair_misread()
        self._index()

    def _scale(self) -> float:
        long = [
            (i, j) for i, j in self.pairs.items() if len(self.a.keys[i]) >= 4 and "title" not in self.a.tokens[i].flags
        ]
        if not long:
            return self.b.unit / self.a.unit if self.a.tokens and self.b.tokens else 1.0
        first, second = self.a.boxes[[i for i, _ in long]], self.b.boxes[[j for _, j in long]]
        return float(np.median((second[:, 2] - second[:, 0]) / (first[:, 2] - first[:, 0])))

    def _index(self) -> None:
        self.here, self.there = self.a.centres[list(self.pairs)], self.b.centres[list(self.pairs.values())]

    def _pair_nearest(self, options: list[tuple[int, int]], reach: float) -> None:
        if not options:
            return
        guesses = self.guesses(self.a.centres[[i for i, _ in options]])
        misses = np.linalg.norm(guesses - self.b.centres[[j for _, j in options]][:, None], axis=2).min(1)
        taken = set(self.pairs.values())
        for option in np.argsort(misses, kind="stable"):
            i, j = options[option]
            if misses[option] <= reach and i not in self.pairs and j not in taken:
                self.pairs[i] = j
                taken.add(j)

    def _pair_misread(self) -> None:
        left, right = self.unpaired()
        if left and right:
            keys = [self.a.keys[i] for i in left], [self.b.keys[j] for j in right]
            alike = process.cdist(*keys, scorer=fuzz.ratio, score_cutoff=74)
            options = [(left[i], right[j]) for i, j in np.argwhere(alike) if _misread(keys[0][i], keys[1][j])]
            self._pair_nearest(options, 8 * self.b.unit)

    def unpaired(self) -> tuple[list[int], list[int]]:
        taken = set(self.pairs.values())
        return (
            [i for i in range(len(self.a.keys)) if i not in self.pairs],
            [j for j in range(len(self.b.keys)) if j not in taken],
        )

    def guesses(self, points: Any, backwards: bool = False, neighbours: int = NEIGHBOURS) -> np.ndarray:
        """For each point, where each of its nearest paired texts would put it on the other screen, nearest first."""
        points = np.asarray(points, float).reshape(-1, 2)
        here, there = (self.there, self.here) if backwards else (self.here, self.there)
        if not len(here):
            return points[:, None]
        offsets = points[:, None] - here
        nearest = np.argsort((offsets**2 * (0.3, 1)).sum(2), axis=1, kind="stable")[:, :neighbours]
        scale = 1 / self.scale if backwards else self.scale
        return there[nearest] + scale * np.take_along_axis(offsets, nearest[..., None], axis=1)

    def displaced(self) -> list[int]:
        """Paired texts that stand where none of their neighbours would put them."""
        if len(self.here) < 3:
            return []
        guesses = self.guesses(self.here, neighbours=NEIGHBOURS + 1)[:, 1:]
        spans = np.linalg.norm(guesses - self.guesses(self.here, neighbours=1), axis=2)
        stretch = np.sort(np.linalg.norm(self.here[:, None] - self.here, axis=2), axis=1)[:, 1:2]
        far = (spans > 2 * self.b.unit + 0.6 * stretch).all(1)
        return [i for i, lost in zip(self.pairs, far, strict=True) if lost]


def _misread(a: str, b: str) -> bool:
    return Levenshtein.distance(a, b) <= 1 + min(len(a), len(b)) // 20 and min(len(a), len(b)) >= 4
