"""Embeddings of runs of steps, and the alignment of two runs."""

import json
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from memw_nb.memory.catalogue import Catalogue, Scope
from memw_nb.memory.steps import StoredStep
from memw_nb.memory.store import Store, vector
from memw_nb.memory.vectors import VectorIndex, with_room
from memw_nb.perception.encoders import Encoder, Run
from memw_nb.perception.tokens import hashed, normalised

SPAN, BATCH = 4, 10_000
GAP = 0.25
"""What it costs an alignment to pass over a step that only one of the runs has."""


def sequence_embedding(embeddings: Sequence[np.ndarray], kinds: Sequence[str | None]) -> np.ndarray:
    """The last screen, plus the fading ones before it. Those are rotated, so that past and present do not mix."""
    size = len(embeddings[-1])
    steps = [e + hashed([(kind, 0.15)] if kind else [], size) for e, kind in zip(embeddings, kinds, strict=True)]
    past = sum((0.75**age * step for age, step in enumerate(steps[-SPAN:-1][::-1])), np.zeros(size))
    return normalised(steps[-1] + 0.7 * np.roll(normalised(past), size // 3))


def embed_runs(encoder: Encoder, runs: Sequence[Run]) -> np.ndarray:
    """A row for each run of steps. An encoder with `encode_steps` has its own way."""
    own = getattr(encoder, "encode_steps", None)
    return np.asarray(own(runs), np.float32) if own else np.stack([sequence_embedding(*run) for run in runs])


class SequenceIndex(VectorIndex):
    """For each step of the scopes asked about, the embedding of the steps that end in it, from the frames' vectors."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        super().__init__()
        self._store, self._encoder, self._encoding = store, encoder, store.setting("encoding")

    def catch_up(self, catalogue: Catalogue, scope: Scope) -> None:
        """Take in what a scope needs, so that a narrow one never pays for the whole store."""
        if (encoding := self._store.setting("encoding")) != self._encoding:
            self.adopt(None)
            self._encoding = encoding
        wanted = catalogue.unseen(scope, self, "id")
        self.cell_of = with_room(self.cell_of, wanted)
        missing = wanted[self.cell_of[wanted] == 0]
        for start in range(0, len(missing), BATCH):
            self._take(set(missing[start : start + BATCH].tolist()))

    def _take(self, ids: set[int]) -> None:
        rows = self._store.rows(
            "SELECT steps.id, session, json_extract(action, '$.kind') AS kind, embedding "
            "FROM steps JOIN frames ON frames.id = before "
            "WHERE session IN (SELECT session FROM steps WHERE id IN (SELECT value FROM json_each(?))) "
            "ORDER BY session, position",
            json.dumps(list(ids)),
        )
        runs: dict[int, Run] = {}
        for _, group in groupby(rows, key=lambda row: row["session"]):
            steps = list(group)
            vectors, kinds = [vector(row["embedding"]) for row in steps], [row["kind"] for row in steps]
            for i, row in enumerate(steps):
                if row["id"] in ids:
                    span = slice(max(0, i + 1 - SPAN), i + 1)
                    runs[row["id"]] = vectors[span], kinds[span]
        if runs:
            self.add(np.array(list(runs)), embed_runs(self._encoder, list(runs.values())))


def align(length: int, past: list[StoredStep], likeness: Callable[[int, StoredStep], float]) -> tuple[float, int]:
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
