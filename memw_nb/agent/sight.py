"""The present screen, held against remembered ones."""

from collections.abc import Set

from memw_nb.agent.wording import headline
from memw_nb.perception.locate import Search
from memw_nb.perception.matching import Match, match
from memw_nb.perception.screen import Screen
from memw_nb.sessions.frame import Frame

TELLING = 0.5
"""The cost from which a difference is more than data or noise."""
MOST_UNSHARED = 0.3


class Sight:
    """`varying` holds the words of the parameters, which differ from run to run and say nothing about the state."""

    def __init__(self, screen: Screen, varying: Set[str]) -> None:
        self.screen, self.varying = screen, varying
        self.is_alert = False
        """Whether a page tells something that can only be acknowledged."""
        self._matches: dict[Frame, Match] = {}
        self._searches: dict[Frame, Search] = {}

    def view(self, remembered: Screen) -> Screen:
        """The part of a remembered screen that counts."""
        return remembered

    def match(self, remembered: Screen) -> Match:
        if remembered.frame not in self._matches:
            self._matches[remembered.frame] = match(self.view(remembered), self.screen, self.varying)
        return self._matches[remembered.frame]

    def search(self, remembered: Screen) -> Search:
        if remembered.frame not in self._searches:
            search = self._searches[remembered.frame] = Search(self.view(remembered), self.screen, self.varying)
            search.likeness = max(self.match(remembered).score, 0.5 * self.fits(remembered))
        return self._searches[remembered.frame]

    def is_same(self, remembered: Screen) -> bool:
        return self.match(remembered).same

    def fits(self, remembered: Screen) -> bool:
        """The same state; or nearly, as after a new release: other labels, but no other title, dialog or error."""
        found = self.match(remembered)
        if found.same:
            return True
        telling = [d for d in found.differences if d.cost >= TELLING]
        if any(d.token.flags & {"title", "heading", "alert"} and "behind" not in d.token.flags for d in telling):
            return False
        if self.screen.dialog is not None and remembered.dialog is None:
            return False
        wholes = [float(screen.phrases.weights.sum()) for screen in (remembered, self.screen)]
        lost = [sum(d.cost for d in found.differences if d.side == side) for side in (0, 1)]
        return min(wholes) >= 4 and all(part <= MOST_UNSHARED * whole for part, whole in zip(lost, wholes, strict=True))

    def contrast(self, remembered: Screen) -> str:
        """How this screen differs from the one expected."""
        found, expected, seen = self.match(remembered), headline(remembered), headline(self.screen)
        if expected != seen:
            return f"expected {expected}, but see {seen}"
        parts = [f"{word} {texts}" for side, word in ((1, "shows"), (0, "lacks")) if (texts := found.only_on(side))]
        return f"{seen} {' and '.join(parts) or 'is not as remembered'}"

    def same_state(self, a: Screen, b: Screen) -> bool:
        return a.frame == b.frame or match(a, b, self.varying).same
