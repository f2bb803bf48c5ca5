"""How like a demonstrated control another one is, trait by trait. The examples say which traits count."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from memw_nb.perception.boxes import Box, height, width
from memw_nb.perception.cache import Recent
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import plain, split_words
from memw_nb.perception.tokens import Token, face
from memw_nb.perception.words import colours
from memw_nb.routines.readback import held_by

LEAST_LIKENESS, SAME_LOOK = 0.55, 0.8
_known_colours: Recent[tuple[str, Box], np.ndarray] = Recent(2000)


class Seen(NamedTuple):
    screen: Screen
    token: Token


def in_order(screen: Screen, kind: str) -> list[Token]:
    return sorted((token for token in screen.tokens if token.kind == kind), key=lambda token: token.point[::-1])


def looks_like(seen: Seen, examples: Sequence[Seen]) -> float:
    """From 0 to 1, by kind and colours: what tells a link or a button from the same word in a sentence."""
    return float(np.mean([0.75 * _same_colours(seen, shown) + 0.25 * _same_kind(seen, shown) for shown in examples]))


def vote(screen: Screen, options: Sequence[Token], examples: Sequence[Seen]) -> Token | None:
    """A trait counts as far as the examples agree on it. A label that never changed must be there."""
    traits = [
        (_same_label, 4.0),
        (_same_kind, 1.5),
        (_same_picture, 2.0),
        (_same_filling, 3.0),
        (_same_colours, 1.0),
        (_same_size, 1.0),
        (_same_rank, 1.5),
        (_same_place, 0.7),
    ]
    options = [t for t in options if "value" not in t.flags or any("value" in e.token.flags for e in examples)]
    pairs = [(a, b) for a in examples for b in examples if a is not b]
    weights = np.array([weight * np.mean([trait(a, b) for a, b in pairs]) ** 2 for trait, weight in traits])
    if all(_same_label(a, b) > 0.8 for a, b in pairs):
        options = [token for token in options if _same_label(Seen(screen, token), examples[0]) > 0.8]

    def likeness(token: Token) -> float:
        agreement = [np.mean([trait(Seen(screen, token), example) for example in examples]) for trait, _ in traits]
        return float(weights @ agreement / weights.sum())

    best = max(options, key=likeness, default=None)
    return best if best and likeness(best) >= LEAST_LIKENESS else None


def _same_label(a: Seen, b: Seen) -> float:
    """The same words; a number in them may differ."""
    if not (a.token.text and b.token.text):
        return 0.0
    first, second = ("".join(split_words(seen.token.text)[0]) or plain(seen.token.text) for seen in (a, b))
    return max(fuzz.ratio(first, second) - 60, 0) / 40 * (1 if a.token.text[-1] == b.token.text[-1] else 0.9)


def _same_kind(a: Seen, b: Seen) -> float:
    return 1.0 if a.token.kind == b.token.kind else 0.5 if {a.token.kind, b.token.kind} == {"text", "button"} else 0.0


def _same_picture(a: Seen, b: Seen) -> float:
    return max(float(a.token.vector @ b.token.vector), 0) if a.token.shape and b.token.shape else 0.0


def _same_filling(a: Seen, b: Seen) -> float:
    """Two fields that are both empty, or both not."""
    are_fields = a.token.kind == b.token.kind == "field"
    return float(are_fields and bool(held_by(*a)) == bool(held_by(*b)))


def _same_colours(a: Seen, b: Seen) -> float:
    return float(np.exp(-np.abs(_colours(a) - _colours(b)).max(1) / 60).mean())


def _colours(seen: Seen) -> np.ndarray:
    """A vote asks for each token's many times."""
    key = seen.screen.frame.key, face(seen.token)
    if (found := _known_colours.get(key)) is None:
        found = _known_colours[key] = colours(seen.screen.pixels, seen.token)
    return found


def _same_size(a: Seen, b: Seen) -> float:
    sizes = np.array([(width(face(seen.token)), height(face(seen.token))) for seen in (a, b)], float)
    return float((sizes.min(0) / sizes.max(0)).prod())


def _same_rank(a: Seen, b: Seen) -> float:
    """The second field from the top, say."""
    ranks = [[t.point for t in in_order(screen, token.kind)].index(token.point) for screen, token in (a, b)]
    return float(ranks[0] == ranks[1] and a.token.kind == b.token.kind)


def _same_place(a: Seen, b: Seen) -> float:
    places = [np.array(seen.token.point) / seen.screen.frame.size for seen in (a, b)]
    return float(np.exp(-np.linalg.norm(places[0] - places[1]) / 0.15))
