"""Recall: FAISS proposes, and the match of tokens ranks."""

import json
from collections import defaultdict

from memw_nb.memory.candidates import candidates
from memw_nb.memory.catalogue import Catalogue, Scope
from memw_nb.memory.hits import Hit, Hits
from memw_nb.memory.index import FrameIndex
from memw_nb.memory.sequences import SequenceIndex, align, embed_runs
from memw_nb.memory.steps import StoredStep, episodes
from memw_nb.memory.store import Store
from memw_nb.perception.encoders import Encoder
from memw_nb.perception.matching import Match, match
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action

SPARE = 8
"""How many more frames than were asked for FAISS proposes."""
TIE = 0.001
"""Scores this close are as good as equal."""


class Recaller:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self.store, self._encoder = store, encoder
        self.index = FrameIndex(store)
        self._sequences = SequenceIndex(store, encoder)
        self._catalogue = Catalogue(store)

    def by_screen(self, screen: Screen, k: int, scope: Scope) -> Hits:
        with self.store.lock:
            self._catalogue.catch_up()
            self.index.catch_up()
            near = candidates(self._catalogue, scope, self.index, "frame", screen.embedding, k, k + SPARE)
            found = self._episodes(near)
            seen = {i: self.store.screen(i) for i in {episode.before_id for episode in found}}
        # Matching is most of the cost, so it stops once even a perfect match could not enter the best k.
        ceilings = {e: _weighed(_nudged(1, seen[e.before_id], screen), e) for e in found}
        matches: dict[int, Match] = {}
        options, distinct = [], defaultdict[int, float](float)
        enough = len(set(near.values())) >= k
        for episode in sorted(found, key=lambda e: -ceilings[e]):
            if sum(best > ceilings[episode] - TIE for best in distinct.values()) >= k:
                break
            if enough and distinct[near[episode.id]] > ceilings[episode] - TIE:  # nor could it outdo what it repeats
                continue
            if (frame := episode.before_id) not in matches:
                matches[frame] = match(seen[frame], screen)
            options.append(([episode], score := _score(matches[frame]), matches[frame]))
            distinct[near[episode.id]] = max(distinct[near[episode.id]], _weighed(score, episode))
        return _best(options, near, k)

    def by_sequence(self, screens: list[Screen], actions: list[Action | None], k: int, scope: Scope) -> Hits:
        kinds = [type(action).__name__.lower() if action else None for action in actions]
        query = embed_runs(self._encoder, [([screen.embedding for screen in screens], kinds)])[0]
        with self.store.lock:
            self._catalogue.catch_up()
            self._sequences.catch_up(self._catalogue, scope)
            near = candidates(self._catalogue, scope, self._sequences, "id", query, k, 2 * k + SPARE)
        matches: dict[tuple[int, int], Match] = {}

        def likeness(i: int, episode: StoredStep) -> float:
            if (i, episode.before_id) not in matches:
                matches[i, episode.before_id] = match(episode.before, screens[i])
            score = _score(matches[i, episode.before_id])
            return score * (1 if actions[i] is None or type(actions[i]) is type(episode.action) else 0.7)

        options, earlier = [], "session = ? AND position >= ? AND position < ? AND archived IS NULL"
        for end in self._episodes(near):
            past = [*episodes(self.store, earlier, end.session, end.position - 2 * len(screens), end.position), end]
            score, start = align(len(screens), past, likeness)
            options.append((past[start:], score, matches[len(screens) - 1, end.before_id]))
        return _best(options, near, k)

    def _episodes(self, ids: dict[int, int]) -> list[StoredStep]:
        return episodes(self.store, "steps.id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def _score(tokens: Match) -> float:
    """The match decides which side of 0.5 a score is on; the embeddings order what the match finds equal."""
    nudged = _nudged(tokens.score, tokens.first, tokens.second)
    return max(nudged, 0.5) if tokens.same else min(nudged, 0.499)


def _nudged(score: float, first: Scene, second: Scene) -> float:
    return 0.9 * score + 0.1 * min(max(float(first.embedding @ second.embedding), 0), 1)


def _weighed(score: float, episode: StoredStep) -> float:
    return score * (0.9 + 0.2 * episode.value)


def _best(options: list[tuple[list[StoredStep], float, Match]], repeated: dict[int, int], k: int) -> Hits:
    """Value tips the order, and a repeat of a step yields to steps that say something new."""
    options.sort(key=lambda option: -_weighed(option[1], option[0][-1]))
    firsts: dict[int, int] = {}
    is_repeat = [firsts.setdefault(repeated[option[0][-1].id], i) != i for i, option in enumerate(options)]
    chosen = sorted(sorted(range(len(options)), key=is_repeat.__getitem__)[:k])
    return Hits(Hit._of(*options[i]) for i in chosen)
