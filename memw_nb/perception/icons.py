"""Finding a picture without text again: by its strokes, and by the pictures and texts around it."""

from collections.abc import Callable

import numpy as np

from memw_nb.perception.alignment import Alignment
from memw_nb.perception.boxes import Point, centre, height, width
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token, face

SURE, LIKELY = 0.85, 0.6


def find_icon(
    alignment: Alignment, demo: Scene, target: Token, screen: Scene, belongs: Callable[[Point], bool]
) -> Point | None:
    before, now = _pictures(demo, target), _pictures(screen, target)
    if not now:
        return None
    index = next(i for i, token in enumerate(before) if token is target)
    alike = _likeness(before, now, alignment.scale)
    here, there = (np.array([centre(face(token)) for token in tokens]) for tokens in (before, now))
    support = _support(alignment, alike, here, there, index, max(width(face(target)), height(face(target)), 12))
    score = alike[index] + 0.7 * support
    score[[not belongs(token.point) for token in now]] = -np.inf
    best = int(score.argmax())
    likeness, lead = alike[index, best], score[best] - np.delete(score, best).max(initial=0)
    # Its picture must not belong better to another of the demonstration's icons.
    own = likeness >= alike[:, best].max() - 0.08
    unique = (alike[index] > likeness - 0.1).sum() == 1 and (alike[:, best] > likeness - 0.1).sum() == 1
    if (
        own
        and lead >= 0.03
        and ((likeness >= LIKELY and support[best] >= 0.45) or (likeness >= SURE and support[best] >= 0.25))
    ):
        return now[best].point
    return (
        now[best].point if unique and likeness >= 0.92 and len(alignment.pairs) >= 0.6 * len(alignment.a.keys) else None
    )


def _pictures(screen: Scene, target: Token) -> list[Token]:
    passing = "notification" in target.flags
    return [token for token in screen.tokens if token.shape and ("notification" in token.flags) == passing]


def _likeness(before: list[Token], now: list[Token], scale: float) -> np.ndarray:
    """Icons grow with the text, or not at all."""
    alike = np.array([token.vector for token in before]) @ np.array([token.vector for token in now]).T
    sizes = [np.array([max(width(face(t)), height(face(t))) for t in tokens]) for tokens in (before, now)]
    growth = np.log(sizes[1] / sizes[0][:, None])
    return alike - 0.6 * np.maximum(np.minimum(np.abs(growth), np.abs(growth - np.log(scale))) - 0.25, 0)


def _support(
    alignment: Alignment, alike: np.ndarray, here: np.ndarray, there: np.ndarray, index: int, size: float
) -> np.ndarray:
    """For each candidate, how well the target's nearest neighbours are found round it."""
    a, b = alignment.a, alignment.b
    texts = [i for i in range(len(a.keys)) if i in alignment.pairs or a.weights[i] >= 0.4]
    same_text = np.zeros((len(texts), len(b.keys)))
    for row, i in enumerate(texts):
        same_text[row, [*b.by_key.get(a.keys[i], []), *([alignment.pairs[i]] if i in alignment.pairs else [])]] = 1
    witnesses = [(here[i], there, np.clip((alike[i] - 0.45) / 0.35, 0, 1)) for i in range(len(here)) if i != index]
    witnesses += [(a.centres[i], b.centres, same_text[row]) for row, i in enumerate(texts)]
    witnesses.sort(key=lambda witness: (((witness[0] - here[index]) * (1, 1.7)) ** 2).sum())
    votes = []
    for place, places, likeness in witnesses[:6]:
        offset, seen = place - here[index], places[None] - there[:, None]
        miss = np.minimum(*(np.linalg.norm(seen - scale * offset, axis=2) for scale in (1, alignment.scale)))
        votes.append(
            (likeness * np.exp(-((miss / (0.4 * size + 0.15 * np.linalg.norm(offset))) ** 2))).max(1, initial=0)
        )
    if not votes:
        return np.zeros(len(there))
    ranked = np.sort(votes, axis=0)[::-1]  # a menu may hide the neighbours on one side
    return 0.6 * ranked[:3].mean(0) + 0.4 * ranked.mean(0)
