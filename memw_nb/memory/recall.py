"""Recall: FAISS proposes, and the match of tokens ranks."""

import json
from collections import Counter
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from memw_nb.memory.episodes import Episode, episodes
from memw_nb.memory.hits import Hit, Hits
from memw_nb.memory.index import FrameIndex
from memw_nb.memory.sequences import SequenceIndex, align
from memw_nb.memory.store import Store
from memw_nb.perception.matching import Match, match
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action

SPARE = 8
"""How many more frames than were asked for FAISS proposes."""


@dataclass(frozen=True)
class Scope:
    task: str | None = None
    app: str | None = None
    session: str | None = None

    @property
    def sql(self) -> tuple[str, list[str]]:
        given = {c: v for c, v in zip(("task", "app", "sessions.id"), astuple(self), strict=True) if v is not None}
        return " AND ".join(f"{column} = ?" for column in given) or "1", list(given.values())


class Recaller:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.index = FrameIndex(store)
        self._scopes: dict[tuple[Scope, str], np.ndarray] = {}
        self._revision = store.revision

    @cached_property
    def _sequences(self) -> SequenceIndex:
        return SequenceIndex(self.store)

    def by_screen(self, screen: Screen, k: int, scope: Scope) -> Hits:
        with self.store.lock:
            self.index.catch_up()
            near = dict(self.index.search(screen.embedding, k + SPARE, self._ids(scope, "before")))
        matches = {frame_id: match(self.store.screen(frame_id), screen) for frame_id in near}
        found = self._episodes(scope, "before", list(near))
        return _best([([e], _score(matches[e.before_id], near[e.before_id]), matches[e.before_id]) for e in found], k)

    def by_sequence(self, screens: list[Screen], actions: list[Action | None], k: int, scope: Scope) -> Hits:
        with self.store.lock:
            near = self._sequences.nearest(screens, actions, 2 * k + SPARE, self._ids(scope, "steps.id"))
        matches: dict[tuple[int, int], Match] = {}

        def likeness(i: int, episode: Episode) -> float:
            if (i, episode.before_id) not in matches:
                matches[i, episode.before_id] = match(episode.before, screens[i])
            score = _score(matches[i, episode.before_id], float(episode.before.embedding @ screens[i].embedding))
            return score * (1 if actions[i] is None or type(actions[i]) is type(episode.action) else 0.7)

        options = []
        for end in self._episodes(scope, "steps.id", near):
            first = end.position - 2 * len(screens)
            past = episodes(self.store, "session = ? AND position BETWEEN ? AND ?", end.session, first, end.position)
            score, start = align(len(screens), past, likeness)
            options.append((past[start:], score, matches[len(screens) - 1, end.before_id]))
        return _best(options, k)

    def _episodes(self, scope: Scope, column: str, ids: list[int]) -> list[Episode]:
        where, values = scope.sql
        return episodes(
            self.store, f"{where} AND {column} IN (SELECT value FROM json_each(?))", *values, json.dumps(ids)
        )

    def _ids(self, scope: Scope, column: str) -> np.ndarray:
        if self._revision != self.store.revision or len(self._scopes) > 64:
            self._scopes, self._revision = {}, self.store.revision
        if (scope, column) not in self._scopes:
            where, values = scope.sql
            sql = f"SELECT DISTINCT {column} FROM steps JOIN sessions ON sessions.id = session WHERE {where}"
            self._scopes[scope, column] = np.array([row[0] for row in self.store.rows(sql, *values)], np.int64)
        return self._scopes[scope, column]


def _score(tokens: Match, cosine: float) -> float:
    """The match decides which side of 0.5 a score is on; the embeddings order what the match finds equal."""
    nudged = 0.9 * tokens.score + 0.1 * min(max(cosine, 0), 1)
    return max(nudged, 0.5) if tokens.same else min(nudged, 0.499)


def _best(options: list[tuple[list[Episode], float, Match]], k: int) -> Hits:
    """Value tips the order, and a repeat of a step yields to steps that say something new."""
    options.sort(key=lambda option: -option[1] * (0.9 + 0.2 * option[0][-1].value))
    seen: Counter[object] = Counter()
    repeats = []
    for stretch, _, _ in options:
        key = (stretch[-1].before_id, stretch[-1].action, stretch[-1].failed, stretch[-1].task)
        repeats.append(seen[key] > 0)
        seen[key] += 1
    chosen = sorted(sorted(range(len(options)), key=lambda i: repeats[i])[:k])
    return Hits(Hit._of(*options[i]) for i in chosen)
