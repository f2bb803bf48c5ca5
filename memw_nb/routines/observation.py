"""The present screen, held against remembered ones. Its data do not count."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from memw_nb.perception.locate import Search
from memw_nb.perception.matching import Match, match
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import Token
from memw_nb.routines.vocabulary import headline
from memw_nb.sessions.actions import Scroll

TELLING = 0.5
"""The cost from which a difference is more than data or noise."""
MOST_UNSHARED = 0.3

_skeletons: WeakKeyDictionary[Screen, Screen] = WeakKeyDictionary()


def skeleton(screen: Screen) -> Screen:
    """The screen with all that its tables and cards hold flagged as data, even plain words."""
    if screen not in _skeletons:
        layout = screen.layout
        cells = [cell for table in layout.tables if table.header for row in table.rows for cell in row]
        cards = [
            each for each in layout.lists if any(sum(bool(t.text) for t in item.tokens) > 2 for item in each.items)
        ]
        cells += [item for each in cards for item in each.items]
        data: set[Token] = {token for cell in cells for token in cell.tokens}
        tokens = tuple(replace(t, flags=t.flags | {"data"}) if t in data else t for t in screen.tokens)
        _skeletons[screen] = Screen(screen.frame, tokens, screen.embedding)
    return _skeletons[screen]


def compare(first: Screen, second: Screen, varying: Set[str]) -> Match:
    """Most screens match as they are, which spares working out their layouts."""
    found = match(first, second, varying)
    return found if found.same else match(skeleton(first), skeleton(second), varying)


class Turn(NamedTuple):
    """A page that was left by a click."""

    screen: Screen
    control: Token
    rows: tuple[tuple[str, ...], ...] = ()
    """Its table, if that is being read; the column names first."""


@dataclass
class Trail:
    """What has been looked through for the step that is due."""

    turns: list[Turn] = field(default_factory=list)
    scrolls: list[tuple[Screen, Scroll]] = field(default_factory=list)
    """On the present page, each with the view before it."""


class Observation:
    """`varying` holds the words of the parameters, which differ from run to run and say nothing about the state."""

    def __init__(self, screen: Screen, varying: Set[str]) -> None:
        self.screen, self.varying = screen, varying
        self.is_alert = False
        """Whether a page tells something that can only be acknowledged."""
        self.tree = screen.frame.tree
        """The desktop's tree, even where the screen was read from pixels."""
        self.trail = Trail()
        self._matches: dict[object, Match] = {}
        self._searches: dict[object, Search] = {}

    def of(self, view: Screen, trail: Trail | None = None) -> "Observation":
        """Another view; on the same trail, unless one is given."""
        seen = Observation(view, self.varying)
        seen.trail = trail or self.trail
        return seen

    def view(self, remembered: Screen) -> Screen:
        """The part of a remembered screen that counts."""
        return remembered

    def match(self, remembered: Screen) -> Match:
        if remembered.frame not in self._matches:
            self._matches[remembered.frame] = compare(self.view(remembered), self.screen, self.varying)
        return self._matches[remembered.frame]

    def search(self, remembered: Screen) -> Search:
        """The run's place in its routine vouches for the screen so far that a label of its own is enough."""
        if remembered.frame not in self._searches:
            search = self._searches[remembered.frame] = Search(self.view(remembered), self.screen, self.varying)
            search.likeness = max(self.match(remembered).score, 0.5 if self.fits(remembered) else 0.3)
        return self._searches[remembered.frame]

    def has_other_dialog(self, remembered: Screen) -> bool:
        """Whether a dialog is in front that the remembered screen lacks, or the other way round."""
        here, there = self.screen.dialog, self.view(remembered).dialog
        if not (here or there) or self.fits(remembered):
            return False
        return not (here and there and self.shares(remembered) >= 0.5)

    def shares(self, remembered: Screen) -> float:
        """How much of a remembered screen's own text is here too, from 0 to 1."""
        found = self.match(remembered)
        lost = sum(difference.cost for difference in found.differences if difference.side == 0)
        return max(0.0, 1 - lost / max(float(found.first.phrases.weights.sum()), 1))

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
        wholes = [float(screen.phrases.weights.sum()) for screen in (found.first, found.second)]
        lost = [sum(d.cost for d in found.differences if d.side == side) for side in (0, 1)]
        return min(wholes) >= 4 and all(part <= MOST_UNSHARED * whole for part, whole in zip(lost, wholes, strict=True))

    def contrast(self, remembered: Screen) -> str:
        """How this screen differs from the one expected."""
        found, expected, seen = self.match(remembered), headline(remembered), headline(self.screen)
        if expected != seen:
            return f"it needs {expected}, but this is {seen}"
        parts = [f"{word} {texts}" for side, word in ((1, "shows"), (0, "lacks")) if (texts := found.only_on(side))]
        return f"{seen} {' and '.join(parts) or 'is not as remembered'}"

    def same_state(self, a: Screen, b: Screen) -> bool:
        return a.frame == b.frame or compare(a, b, self.varying).same
