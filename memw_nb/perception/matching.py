"""Do two screens show the same state? Whatever is on one of them only has a cost, and the costs are the explanation."""

from collections.abc import Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from memw_nb.perception.alignment import Alignment
from memw_nb.perception.boxes import height, holds
from memw_nb.perception.phrases import ASIDE, DATA_WEIGHT, Phrases
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SAME_STATE = 0.5
REWORDED, FOR_DATA = "reworded", "in the place of data"
COVERED, OUT_OF_VIEW = HIDDEN = "under a notification", "out of view"
BASE_TOLERANCE, TOLERANCE_PER_SHARED = 1.5, 0.02


class Difference(NamedTuple):
    side: int
    """0 if it is on the first screen, 1 if on the second."""
    token: Token
    cost: float
    why: str


@dataclass(frozen=True, repr=False)
class Match:
    first: Scene
    second: Scene
    score: float
    """From 0 to 1. From 0.5 up, the screens show the same state."""
    shared: tuple[tuple[Token, Token], ...]
    differences: tuple[Difference, ...]
    """The costliest first."""

    @property
    def same(self) -> bool:
        return self.score >= SAME_STATE

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(("first", "second")[d.side], d.token.kind, d.token.text, d.why, d.cost) for d in self.differences]
        return pd.DataFrame(rows, columns=["screen", "kind", "text", "why", "cost"])

    def show(self, ax: Any = None) -> "Figure":
        """Both screens side by side: what they share, what was excused, and what counts against the match."""
        from memw_nb.perception.drawing import draw_match

        verdicts = [[(pair[side].box, "shared") for pair in self.shared] for side in (0, 1)]
        for side, token, cost, _ in self.differences:
            verdicts[side].append((token.box, "counts against" if cost >= 0.25 else "excused"))
        title = f"{'Same state' if self.same else 'Different states'}: score {self.score:.2f}"
        return draw_match(title, zip((self.first, self.second), verdicts, strict=True), ax)

    def only_on(self, side: int, most: int = 4) -> list[str]:
        """The costliest texts that only the first screen (0) or the second (1) has."""
        return [d.token.text or d.token.kind for d in self.differences if d.side == side and d.cost >= 0.3][:most]

    def _repr_html_(self) -> str:
        from memw_nb.display import card, strip

        cards = []
        for side, screen in enumerate((self.first, self.second)):
            lines = [
                f"{d.token.text or d.token.kind}: {d.why}, {d.cost:.2f}" for d in self.differences if d.side == side
            ]
            cards.append(
                card(screen.frame.image, "Only here" if lines else "Nothing of its own", *lines[:8], width=360)
            )
        return strip(repr(self), cards)

    def __repr__(self) -> str:
        parts = [
            f"{'Same state' if self.same else 'Different states'} ({self.score:.2f}): {len(self.shared)} texts shared"
        ]
        parts += [
            f"only on the {('first', 'second')[side]}: {texts}" for side in (0, 1) if (texts := self.only_on(side))
        ]
        return "; ".join(parts)


def match(first: Scene, second: Scene, varying: Set[str] = frozenset()) -> Match:
    """`varying` holds the words, in plain form, that are known to come and go within one state."""
    a, b = first.phrases, second.phrases
    alignment = Alignment(a, b)
    left, right = alignment.unpaired()
    differences = [
        *_costs(0, a, left, b, right, alignment.guesses(a.centres[left]), second.frame.size, varying),
        *_costs(1, b, right, a, left, alignment.guesses(b.centres[right], True), first.frame.size, varying),
        *(Difference(0, a.tokens[i], 0.1 * min(a.weights[i], 1), "moved") for i in alignment.displaced()),
    ]
    differences = _damped(_damped(differences, ASIDE, 1.2), {"content"}, 2.0)
    shared = sum(min(a.weights[i], b.weights[j]) for i, j in alignment.pairs.items())
    # With little text to go by, the pictures and the look of the whole screen decide.
    wordless = max(0.0, 1 - shared / 4)
    differences += _picture_costs(a, b, 0.03 + 0.5 * wordless)
    unlike = 1 - float(first.embedding @ second.embedding) if first.embedding.shape == second.embedding.shape else 0
    cost = sum(difference.cost for difference in differences) + 4 * wordless * max(unlike, 0)
    score = 1 / (1 + (cost / (BASE_TOLERANCE + TOLERANCE_PER_SHARED * shared)) ** 2)
    pairs = tuple((a.tokens[i], b.tokens[j]) for i, j in alignment.pairs.items())
    return Match(first, second, float(score), pairs, tuple(sorted(differences, key=lambda d: -d.cost)))


def _damped(differences: list[Difference], flags: Set[str], most: float) -> list[Difference]:
    """However much differs behind a dialog, or in a document, it is one difference."""
    total = sum(d.cost for d in differences if d.token.flags & flags and "alert" not in d.token.flags)
    share = 1 / (1 + total / most)
    return [
        d._replace(cost=d.cost * share) if d.token.flags & flags and "alert" not in d.token.flags else d
        for d in differences
    ]


def _costs(
    side: int,
    own: Phrases,
    lone: list[int],
    other: Phrases,
    other_lone: list[int],
    guesses: np.ndarray,
    other_size: tuple[int, int],
    varying: Set[str],
) -> list[Difference]:
    other_text = "".join(other.keys[j] for j in other_lone)
    other_words = [word for j in other_lone for word in other.words[j]]
    differences = []
    for i, places in zip(lone, guesses, strict=True):
        token, cost = own.tokens[i], float(own.weights[i])
        missing = [] if cost <= DATA_WEIGHT else [w for w in own.words[i] if not _among(w, other_words, other_text)]
        news = [word for word in missing if word not in varying and word not in own.entered]
        if cost <= DATA_WEIGHT or (missing and not news):
            cost, why = 0.1 * DATA_WEIGHT, "data"
        elif not missing or _cut_off(own.keys[i], [other.keys[j] for j in other_lone]):
            cost, why = 0.03 * cost, "split or cut off"
        elif any(holds(cover, place, other.unit) for cover in other.covers for place in places[:2]):
            cost, why = 0.0, COVERED
        elif any(holds(cover, own.centres[i], 4 * own.unit) for cover in own.covers):
            cost, why = 0.1 * cost, "cut off by a notification"
        elif not holds((0, 0, *other_size), places[0], -other.unit / 2):
            cost, why = 0.15 * cost, OUT_OF_VIEW
        elif _pushed_out(token, own, other, places[0]):
            cost, why = 0.4 * cost, OUT_OF_VIEW
        else:
            share, why = _replacement(own, i, places, other, other_lone, varying)
            cost *= share * min(1.0, 0.5 + len(news) / len(own.words[i]))
        differences.append(Difference(side, token, cost, why))
    return differences


def _pushed_out(token: Token, own: Phrases, other: Phrases, place: np.ndarray) -> bool:
    """Larger text in a window of the same size pushes its last rows out of view."""
    if not (own.front and other.front and token.kind == "text" and holds(own.front, token.point)):
        return False
    tighter = height(other.front) / other.unit < 0.93 * height(own.front) / own.unit
    return tighter and "alert" not in token.flags and place[1] > other.front[3] - 6 * other.unit


def _among(word: str, words: list[str], text: str) -> bool:
    if word in words or (len(word) >= 4 and word in text):
        return True
    return len(word) >= 5 and process.extractOne(word, words, scorer=fuzz.ratio, score_cutoff=80) is not None


def _cut_off(key: str, others: list[str]) -> bool:
    """A long text of which a menu or a window's edge hides more on one screen than on the other."""
    long = [other for other in others if len(other) >= 14]
    return len(key) >= 14 and process.extractOne(key, long, scorer=fuzz.partial_ratio, score_cutoff=93) is not None


def _replacement(
    own: Phrases, i: int, places: np.ndarray, other: Phrases, other_lone: list[int], varying: Set[str]
) -> tuple[float, str]:
    """Other text in the same place is usually data that changed, unless it names something: a title, a button."""
    token = own.tokens[i]
    names_something = token.kind == "button" or token.flags & {"title", "heading", "label", "alert", "highlighted"}
    half, guesses = float(own.boxes[i, 2] - own.boxes[i, 0]) / 2, places[:3].tolist()
    for j, (left, top, right, bottom) in zip(other_lone, other.boxes[other_lone].tolist(), strict=True):
        if any(top - 3 <= y <= bottom + 3 and x - half < right and x + half > left for x, y in guesses):
            if other.weights[j] <= DATA_WEIGHT or (other.words[j] and set(other.words[j]) <= varying):
                return (0.5 if names_something else 0.08), FOR_DATA
            return (1.0 if names_something else 0.25), REWORDED
    return 1.0, "absent from the other"


def _picture_costs(a: Phrases, b: Phrases, each: float) -> list[Difference]:
    if a.pictures and b.pictures:
        alike = a.picture_vectors @ b.picture_vectors.T
        best = alike.max(1), alike.max(0)
    else:
        best = np.zeros(len(a.pictures)), np.zeros(len(b.pictures))
    lone = [(side, p.pictures[i]) for side, p in enumerate((a, b)) for i in np.flatnonzero(best[side] < 0.75)]
    each = min(each, 12 * each / max(len(lone), 1))
    return [Difference(side, token, each, "a picture absent from the other") for side, token in lone]
