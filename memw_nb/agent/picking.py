"""Picking the control that is most like those clicked in several demonstrations, wherever it stands today."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from memw_nb.agent.phrasing import ORDINALS, clicked, in_order
from memw_nb.memory.episodes import Episode
from memw_nb.perception.boxes import height, width
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at
from memw_nb.perception.text import figures, plain, same_wording, split_words
from memw_nb.perception.tokens import Token, face
from memw_nb.perception.words import colours, read_whole, words_in
from memw_nb.sessions.actions import Click

LEAST_TEXT, LEAST_LIKENESS = 0.5, 0.55


class Seen(NamedTuple):
    screen: Screen
    token: Token


def pick(screen: Screen, examples: Sequence[Episode], called: str | None, task: str) -> Token | None:
    """`called` is its label today, if the task names it. The task's own words on the screen are never the control."""
    shown = [
        Seen(e.before, t[0]) for e in examples if isinstance(e.action, Click) and (t := clicked(e.before, e.action))
    ]
    options = [
        t for t in screen.tokens if t.kind != "window" and "behind" not in t.flags and not _quotes(t, task, called)
    ]
    if not shown or not options:
        return None
    if (place := ORDINALS.get((called or "").casefold())) is not None and not screen.find(called or ""):
        return next(iter(in_order(screen, shown[0].token.kind)[place:]), None)
    if called is None:
        return _by_likeness(screen, options, shown)
    shown = [
        Seen(e.before, t[1]) for e in examples if isinstance(e.action, Click) and (t := clicked(e.before, e.action))
    ]
    return _by_label(screen, options, shown, called)


def _quotes(token: Token, task: str, called: str | None) -> bool:
    text = plain(token.text)
    is_label = called is not None and fuzz.ratio(text, plain(called)) > 90
    return (
        token.kind == "text"
        and len(token.text.split()) > 1
        and not is_label
        and fuzz.partial_ratio(text, plain(task)) > 90
        and len(text) > 8
    )


def _by_label(screen: Screen, options: list[Token], shown: list[Seen], called: str) -> Token | None:
    labelled = [token for token in options if token.text and token.kind != "field"]
    lines = [t for t in labelled if len(t.text) > len(called) and fuzz.partial_ratio(plain(called), plain(t.text)) > 70]
    labelled += [word for line in lines for word in words_in(screen.pixels, line) if word is not line]
    if len(called) <= 3:
        labelled += [read_whole(screen.pixels, token) for token in options if token.kind in ("icon", "button")]
    reads = [(score, token) for token in labelled if (score := _reads_as(token.text, called)) >= LEAST_TEXT]

    def merit(score: float, token: Token) -> float:
        looks = np.mean([_same_colours(Seen(screen, token), example) for example in shown])
        is_control = (token.kind != "text") == np.mean([example.token.kind != "text" for example in shown]).round()
        return score + 0.3 * float(looks) + 0.05 * is_control - 0.1 * ("value" in token.flags)

    best = max(reads, key=lambda pair: merit(*pair), default=(0, None))[1]
    return best and (checkbox_at(screen, best.point) or best)


def _reads_as(text: str, called: str) -> float:
    if text == called:
        return 1.0
    if figures(text) != figures(called) and not same_wording(text, called):
        return 0.0
    if text.casefold() == called.casefold() or text.strip(".,") == called.strip(".,"):
        return 0.95
    slip = fuzz.ratio(text, called) / 100
    return (
        0.85 + 0.05 * slip
        if plain(text) == plain(called)
        else 0.7 * fuzz.ratio(plain(text), plain(called)) / 100 + 0.05 * slip
    )


def _by_likeness(screen: Screen, options: list[Token], shown: list[Seen]) -> Token | None:
    """A trait counts as far as the demonstrations agree on it: a label that never changes, or a place that does not."""
    traits = [
        (_same_label, 4.0),
        (_same_kind, 1.5),
        (_same_picture, 2.0),
        (_same_colours, 1.0),
        (_same_size, 1.0),
        (_same_rank, 1.5),
        (_same_place, 0.7),
    ]
    pairs = [(a, b) for a in shown for b in shown if a is not b] or [(shown[0], shown[0])]
    weights = np.array([weight * np.mean([trait(a, b) for a, b in pairs]) ** 2 for trait, weight in traits])

    def likeness(token: Token) -> float:
        agreement = [np.mean([trait(Seen(screen, token), example) for example in shown]) for trait, _ in traits]
        return float(weights @ agreement / weights.sum())

    best = max(options, key=likeness)
    return best if likeness(best) >= LEAST_LIKENESS else None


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


def _same_colours(a: Seen, b: Seen) -> float:
    return float(
        np.exp(-np.abs(colours(a.screen.pixels, a.token) - colours(b.screen.pixels, b.token)).max(1) / 60).mean()
    )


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
