"""A group of screens that may be one state, and what its members teach about it."""

from collections import Counter
from functools import cached_property

import numpy as np

from memw_nb.perception.matching import Match, match
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import normalised

EXAMPLES = 3
SAMPLE = 60


class Group:
    def __init__(self, members: list[int], screens: list[Screen], name: str | None = None) -> None:
        self.members, self._screens = members, screens
        self.name = name
        """The name that a person gave to some of its members."""

    @property
    def screens(self) -> list[Screen]:
        return [self._screens[i] for i in self.members]

    @cached_property
    def sample(self) -> list[Screen]:
        return self.screens[:: 1 + len(self.members) // SAMPLE]

    @cached_property
    def centre(self) -> np.ndarray:
        return normalised(np.mean([screen.embedding for screen in self.sample], axis=0))

    @cached_property
    def examples(self) -> list[Screen]:
        """The most typical screen, and a few that are less so."""
        ranked = sorted(self.sample, key=lambda screen: -float(screen.embedding @ self.centre))
        return [ranked[i] for i in dict.fromkeys(n * len(ranked) // EXAMPLES for n in range(EXAMPLES))]

    @cached_property
    def varying(self) -> frozenset[str]:
        """Words that come and go while the state stays: data, whatever they look like."""
        counts = Counter(word for screen in self.sample for word in screen.phrases.fixed)
        return frozenset(word for word, count in counts.items() if count <= len(self.sample) / 2)

    def best_match(self, screen: Screen) -> Match:
        nearest = sorted(self.sample, key=lambda member: -float(member.embedding @ screen.embedding))[:EXAMPLES]
        return max((match(member, screen, self.varying) for member in nearest), key=lambda found: found.score)

    def joined(self, *others: "Group") -> "Group":
        members = sorted(member for group in (self, *others) for member in group.members)
        return Group(members, self._screens, next((g.name for g in (self, *others) if g.name), None))
