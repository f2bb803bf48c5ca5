"""Recall by a screen, by steps and by meaning. For the first two, FAISS proposes and the match of tokens ranks."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np

from memw_nb.errors import MemwError
from memw_nb.memory.hits import Hit, Hits
from memw_nb.memory.index import FrameIndex, Scope, SequenceIndex, StoreIndex, in_scope
from memw_nb.memory.steps import FAILED, JOINED, RUN, StoredStep, select, with_ids
from memw_nb.memory.store import Store
from memw_nb.perception.matching import Match, match
from memw_nb.perception.meaning import embed
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.actions import Action

SPARE = 8
"""How many more frames than were asked for FAISS proposes."""
TIE = 0.001
"""Scores this close are as good as equal."""
GAP = 0.25
"""What it costs an alignment to pass over a step that only one of the sequences has."""
MOST_STEPS, LONGEST_TEXT = 10_000, 1_000
OTHER_PART = 0.2
"""A text may mean a step's task or its action. The nearer one counts most, and the other this much."""
ALIKE = 0.97
"""From this cosine up, two steps with one task, action and outcome are repeats."""
REACHES = 4, 512, 4096
"""The search widens while it finds only repeats, to these multiples of the vectors wanted."""
_STEP = np.dtype([("id", "i8"), ("rank", "i8"), ("value", "f4"), ("deed", "i8")])
"""`rank` is the place of its vector among the nearest, and `deed` a hash of its task, action and outcome."""


def by_screen(index: FrameIndex, screen: Screen, k: int, scope: Scope) -> Hits:
    near = _candidates(index, scope, screen.embedding, k, k + SPARE)
    match_with = cache(lambda frame_id: match(index.store.screen(frame_id), screen))
    # Matching is most of the cost, so it stops once even a perfect match could not enter the best k.
    ceilings = {step: _weighed(_nudged(1, step.before, screen), step) for step in with_ids(index.store, near)}
    options, distinct = [], defaultdict[int, float](float)
    enough = len(set(near.values())) >= k
    for step, ceiling in sorted(ceilings.items(), key=lambda pair: -pair[1]):
        if sum(best > ceiling - TIE for best in distinct.values()) >= k:
            break
        if enough and distinct[near[step.id]] > ceiling - TIE:  # nor could it outdo what it repeats
            continue
        options.append(([step], score := _score(found := match_with(step.before_id)), found))
        distinct[near[step.id]] = max(distinct[near[step.id]], _weighed(score, step))
    return _best(options, near, k)


def by_sequence(
    index: SequenceIndex, screens: list[Screen], actions: list[Action | None], k: int, scope: Scope
) -> Hits:
    kinds = [type(action).__name__.lower() if action else None for action in actions]
    [query] = index.embed([([screen.embedding for screen in screens], kinds)])
    near = _candidates(index, scope, query, k, 2 * k + SPARE)
    match_with = cache(lambda i, frame_id: match(index.store.screen(frame_id), screens[i]))

    def likeness(i: int, step: StoredStep) -> float:
        does_alike = actions[i] is None or type(actions[i]) is type(step.action)
        return _score(match_with(i, step.before_id)) * (1 if does_alike else 0.7)

    options, stretch = [], "session = ? AND position BETWEEN ? AND ? AND archived IS NULL"
    for end in with_ids(index.store, near):
        past = select(index.store, stretch, end.session, end.position - 2 * len(screens), end.position)
        score, start = _align(len(screens), past, likeness)
        options.append((past[start:], score, match_with(len(screens) - 1, end.before_id)))
    return _best(options, near, k)


def by_meaning(store: Store, text: str, k: int, scope: Scope) -> Hits:
    """The k steps nearest to a text in meaning, without runs' repeats. No vector is stored, so none is purged."""
    if not isinstance(text, str) or not text.strip() or len(text) > LONGEST_TEXT:
        raise ValueError(f"text= takes a few words, of at most {LONGEST_TEXT:,} characters")
    where = f"{in_scope(scope)} AND (kind != '{RUN}' OR origin IS NULL)"
    if (count := store.one(f"SELECT count(*) FROM {JOINED} WHERE {where}", *scope.values())) > MOST_STEPS:
        raise MemwError(f"Recall by meaning reads {MOST_STEPS:,} steps, and there are {count:,}. Give task= or app=.")

    def nearness(step: StoredStep) -> float:
        said = step.task, action_in_words(step.action, step.before) if step.action else step.task
        other, nearer = sorted(float(embed(text) @ embed(each)) for each in said)
        return min(max((1 - OTHER_PART) * nearer + OTHER_PART * other, 0), 1)

    scores = {step: nearness(step) for step in select(store, where, *scope.values())}
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:k]
    return Hits(Hit._of([step], scores[step], match(step.before, step.before)) for step in best)


def _candidates(index: StoreIndex, scope: Scope, query: np.ndarray, k: int, most: int) -> dict[int, int]:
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


def _align(length: int, past: list[StoredStep], likeness: Callable[[int, StoredStep], float]) -> tuple[float, int]:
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


def _score(tokens: Match) -> float:
    """A step's score. The match of tokens decides which side of 0.5 it is on, and the embeddings order ties."""
    nudged = _nudged(tokens.score, tokens.first, tokens.second)
    return max(nudged, 0.5) if tokens.same else min(nudged, 0.499)


def _nudged(score: float, first: Scene, second: Scene) -> float:
    return 0.9 * score + 0.1 * min(max(float(first.embedding @ second.embedding), 0), 1)


def _weighed(score: float, step: StoredStep) -> float:
    return score * (0.9 + 0.2 * step.value)


def _best(options: list[tuple[list[StoredStep], float, Match]], repeated: dict[int, int], k: int) -> Hits:
    """The best k, by score and value. A repeat of a better one is taken only if nothing else is left."""
    options.sort(key=lambda option: -_weighed(option[1], option[0][-1]))
    firsts: dict[int, int] = {}
    is_repeat = [firsts.setdefault(repeated[option[0][-1].id], i) != i for i, option in enumerate(options)]
    chosen = sorted(sorted(range(len(options)), key=is_repeat.__getitem__)[:k])
    return Hits(Hit._of(*options[i]) for i in chosen)
