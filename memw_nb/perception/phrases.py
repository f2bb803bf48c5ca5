"""A screen's texts, each weighed by how much it says about the state."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from memw_nb.perception.boxes import area, centre, height
from memw_nb.perception.text import is_shortcut, plain, split_words
from memw_nb.perception.tokens import Token

DATA_WEIGHT = 0.02
ASIDE = frozenset({"behind", "outside"})


def weight(token: Token) -> float:
    """What it costs a match when this text is on one screen only. Ordinary text costs 1."""
    flags = token.flags
    own = split_words(token.text)[0]
    if not own or flags & {"data", "value"}:
        return DATA_WEIGHT
    if "alert" in flags and len(own) > 1:
        base = 3.0
    elif flags & {"title", "heading"} or "highlighted" in flags:
        base = 2.0
    elif token.kind == "button" or "label" in flags:
        base = 1.5
    elif is_shortcut(token.text):
        base = 0.6
    else:
        base = min(0.8 + 0.2 * len(own), 2.2)
    if "content" in flags and "alert" not in flags:
        base = min(base, 1.5) * 0.15
    if sum(map(len, own)) <= 2:  # often a misread icon
        base *= 0.25
    base *= 0.5 if flags & {"faint", "disabled", "status"} else 1
    return base * (0.3 if flags & ASIDE else 1)


class Phrases:
    """The texts that count in a match, as parallel lists. Notifications do not count."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = [t for t in tokens if t.kind in ("text", "button") and t.text and "notification" not in t.flags]
        self.keys = [plain(token.text) for token in self.tokens]
        self.words = [split_words(token.text)[0] for token in self.tokens]
        self.weights = np.array([weight(token) for token in self.tokens])
        self.boxes = np.array([token.ink or token.box for token in self.tokens], float).reshape(-1, 4)
        self.centres = np.array([centre(token.ink or token.box) for token in self.tokens]).reshape(-1, 2)
        self.unit = float(np.median([height(t.ink or t.box) for t in self.tokens] or [12]))
        self.covers = [t.box for t in tokens if t.kind == "window" and "notification" in t.flags]
        self.pictures = [t for t in tokens if t.kind == "icon" and not t.flags & {"notification", "content", *ASIDE}]
        windows = [t for t in tokens if t.kind == "window" and "notification" not in t.flags]
        self.front = min(windows, key=lambda t: ("modal" not in t.flags, area(t.box))).box if windows else None
        self.by_key: dict[str, list[int]] = defaultdict(list)
        for i, key in enumerate(self.keys):
            self.by_key[key].append(i)
        # A name in a field is data wherever else it shows, even in the heading.
        self.entered = {w for t, own in zip(self.tokens, self.words, strict=True) if "value" in t.flags for w in own}
        self.fixed = frozenset(
            word for words, w in zip(self.words, self.weights, strict=True) if w > DATA_WEIGHT for word in words
        )

    @cached_property
    def picture_vectors(self) -> np.ndarray:
        return np.array([token.vector for token in self.pictures])
