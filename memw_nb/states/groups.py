"""A group of screens that may be one state, and what its members teach about it."""

from collections import Counter
from functools import cached_property
from itertools import product

import numpy as np

from memw_nb.perception.matching import Match, match
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import normalised

EXAMPLES = 3
SAMPLE = 60
ESTABLISHED = 20
"""From this many members up, a group's most typical screen speaks for it."""


class Group:
    def __init__(self, members: list[int], screens: list[Screen], name: str | None = None) -> None:
        self.members, self._screens = members, screens
        self.name = name
        """The name that a person gave to some of its members."""

    @property
    def established(self) -> bool:
        return len(self.members) >= ESTABLISHED

    @cached_property
    def sample(self) -> list[Screen]:
        return [self._screens[i] for i in self.members[:: 1 + len(self.members) // SAMPLE]]

    @cached_property
    def centre(self) -> np.ndarray:
        return normalised(np.mean([screen.embedding for screen in self.sample], axis=0))

    @cached_property
    def examples(self) -> list[Screen]:
        """The most typical screen, and a few that are less so."""
        ranked = sorted(self.sample, key=lambda screen: -float(screen.embedding @ self.centre))
        return [ranked[i] for i in dict.fromkeys(n * len(ranked) // EXAMPLES for n in range(EXAMPLES))]

    @cached_property
    def word_shares(self) -> dict[str, float]:
        counts = Counter(word for screen in self.sample for word in screen.phrases.fixed)
        return {word: count / len(self.sample) for word, count in counts.items()}

    @cached_property
    def varying(self) -> frozenset[str]:
        """Words that come and go while the state stays: data, whatever they look like."""
        return frozenset(word for word, share in self.word_shares.items() if share <= 0.5)

    def best_match(self, screen: Screen) -> Match:
        nearest = sorted(self.sample, key=lambda member: -float(member.embedding @ screen.embedding))[:EXAMPLES]
        return max((match(member, screen, self.varying) for member in nearest), key=lambda found: found.score)

    def likeness(self, other: "Group") -> float:
        # What one state always says is not excused because the other said it once.
        varying = {
            w
            for a, b in ((self, other), (other, self))
            for w in a.varying
            if len(b.sample) < 3 or b.word_shares.get(w, 0) <= 0.5
        }
        first = match(self.examples[0], other.examples[0], varying).score
        if first < 0.08 or first > 0.9:
            return first
        pairs = list(product(self.examples, other.examples))
        if self.established and other.established:
            pairs = list(zip(self.examples, other.examples, strict=True))
        return float(np.mean([first, *(match(a, b, varying).score for a, b in pairs[1:])]))

    def joined(self, *others: "Group") -> "Group":
        members = sorted(member for group in (self, *others) for member in group.members)
        return Group(members, self._screens, next((g.name for g in (self, *others) if g.name), None))
