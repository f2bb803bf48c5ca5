"""Whether a screen is one that is remembered, whatever its data."""

from collections.abc import Iterable, Set
from dataclasses import replace
from weakref import WeakKeyDictionary

from memw_nb.perception.matching import Match, match
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token

TELLING = 0.5
"""The cost from which a difference is more than data or noise."""
MOST_UNSHARED = 0.3

_skeletons: WeakKeyDictionary[Scene, Scene] = WeakKeyDictionary()


def words_of(values: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word for value in values if value for word in split_words(value)[0])


def skeleton(screen: Scene) -> Scene:
    """The screen with all that its tables and cards hold flagged as data, even plain words."""
    if screen not in _skeletons:
        layout = screen.layout
        cells = [cell for table in layout.tables if table.header for row in table.rows for cell in row]
        cards = [each for each in layout.lists if any(sum(bool(t.text) for t in i.tokens) > 2 for i in each.items)]
        data = {token for cell in (*cells, *(item for each in cards for item in each.items)) for token in cell.tokens}
        tokens = tuple(replace(t, flags=t.flags | {"data"}) if t in data else t for t in screen.tokens)
        _skeletons[screen] = replace(screen, tokens=tokens)
    return _skeletons[screen]


def compare(remembered: Scene, screen: Scene, varying: Set[str] = frozenset()) -> Match:
    """Match two screens, if need be without their tables' data. `varying` has the words of the parameters."""
    found = match(remembered, screen, varying)
    return found if found.same else match(skeleton(remembered), skeleton(screen), varying)


def is_same(remembered: Scene, screen: Scene, varying: Set[str] = frozenset()) -> bool:
    return remembered.frame == screen.frame or compare(remembered, screen, varying).same


def tab_left(remembered: Scene, screen: Scene, control: Token) -> Token | None:
    """The tab that was open above a control, if the screen has it closed. Another tab can hold the same form."""
    was = [
        t for t in remembered.tokens if t.kind == "button" and t.flags & {"selected", "menu", "behind"} == {"selected"}
    ]
    names = {tab.text for tab in was if tab.box[3] <= control.box[1]}
    now = [t for t in screen.tokens if t.kind == "button" and t.text in names]
    has_another = any(t.kind == "button" and "selected" in t.flags for t in screen.tokens)
    return now[0] if now and has_another and not any("selected" in tab.flags for tab in now) else None


def shares(remembered: Scene, screen: Scene, varying: Set[str] = frozenset()) -> float:
    """How much of a remembered screen's own text is here too, from 0 to 1."""
    found = compare(remembered, screen, varying)
    lost = sum(difference.cost for difference in found.differences if difference.side == 0)
    return max(0.0, 1 - lost / max(float(found.first.phrases.weights.sum()), 1))


def resembles(remembered: Scene, screen: Scene, varying: Set[str] = frozenset()) -> bool:
    """Whether two screens are one state, or nearly: other labels, but no other title, dialog or error."""
    if (found := compare(remembered, screen, varying)).same:
        return True
    telling = [d.token for d in found.differences if d.cost >= TELLING]
    if any(token.flags & {"title", "heading", "alert"} and "behind" not in token.flags for token in telling):
        return False
    if screen.dialog is not None and remembered.dialog is None:
        return False
    wholes = [float(each.phrases.weights.sum()) for each in (found.first, found.second)]
    lost = [sum(d.cost for d in found.differences if d.side == side) for side in (0, 1)]
    return min(wholes) >= 4 and all(part <= MOST_UNSHARED * whole for part, whole in zip(lost, wholes, strict=True))
