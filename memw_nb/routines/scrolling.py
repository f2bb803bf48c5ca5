"""Scrolling: to a target that is out of view, and through a list, to be sure that its record is there only once."""

from dataclasses import dataclass, field
from statistics import median

from memw_nb.perception.boxes import Box, area, centre, height, holds
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import token_at
from memw_nb.perception.text import same_wording
from memw_nb.recorder.watching import differs
from memw_nb.routines.examples import Example
from memw_nb.routines.observation import Observation
from memw_nb.routines.rows import column_of
from memw_nb.routines.targets import Found, Target
from memw_nb.sessions.actions import Scroll
from memw_nb.sessions.tree import is_whole

MOST_SCROLLS = 30
MOST_BEYOND = 6
"""How many screens past a record are searched for a second one of its name."""
PAGE = 0.7
"""The share of an area that one scroll moves it by, so that the two views have rows in common."""
DOWN, UP = 1, -1
_SIDES = {DOWN: "below", UP: "above"}


@dataclass
class Survey:
    """What scrolling for one step has shown so far. Heights count from the first view."""

    spot: tuple[int, int]
    box: Box
    rows: int
    """The height of the records in view. A table may scroll within an area that is larger."""
    offset: float = 0
    notch: float = 0
    """How far one notch moves it, once that is known."""
    scrolls: int = 0
    beyond: int = 0
    ended: set[int] = field(default_factory=set)
    sightings: list[float] = field(default_factory=list)

    def note(self, scroll: Scroll, before: Screen, after: Screen) -> None:
        way, moved = DOWN if (scroll.dy or scroll.dx) > 0 else UP, shift(before, after, self.box)
        if moved is None and not differs(before.pixels, after.pixels):
            self.ended |= set() if has_more(after, self.spot, way) and is_whole(after.frame.tree) else {way}
        elif moved is None:  # the two views have nothing in common, or only a scroll bar has shown
            moved = way * (abs(scroll.dy) * self.notch or height(self.box)) * _has_other_text(before, after)
        elif scroll.dy:
            self.notch = max(self.notch, abs(moved / scroll.dy))
        self.offset += moved or 0
        self.scrolls, self.beyond = self.scrolls + 1, self.beyond + bool(self.sightings)

    def look(self, found: Found, screen: Screen) -> None:
        for key in found.keys if len(self.ended) < len(_SIDES) or not self.sightings else ():  # not on the way back
            if all(abs(key.point[1] + self.offset - y) > 1.2 * screen.phrases.unit for y in self.sightings):
                self.sightings.append(key.point[1] + self.offset)
        self.ended |= {way for way in _SIDES if has_more(screen, self.spot, way) is False}

    def next(self, shown: Example | None, found: Found, screen: Screen) -> Scroll | None:
        """None when the target is in view and nothing is left to look at, or when it is nowhere.

        `shown` is the demonstration's scroll.
        """
        ways = [way for way in _SIDES if way not in self.ended]
        hint = shown.action if shown and isinstance(shown.action, Scroll) else None
        if self.scrolls >= MOST_SCROLLS:
            return None
        if hint and (hint.dx or found.obstacle is Obstacle.DISABLED):
            way = DOWN if (hint.dy or hint.dx) > 0 else UP
            return Scroll(*self.spot, hint.dy, hint.dx) if way in ways or (hint.dx and not self.scrolls) else None
        if self.sightings:
            self.ended |= {way for way in ways if self.beyond >= MOST_BEYOND or not _runs_on(screen, self, way)}
            ways = [way for way in ways if way not in self.ended]
            if not ways and not found.keys:
                ways = [UP if self.sightings[0] < self.offset + centre(self.box)[1] else DOWN]
        notches = int(PAGE * min(height(self.box), self.rows) / self.notch) if self.notch else 1
        return Scroll(*self.spot, ways[0] * max(notches, 1)) if ways else None


def survey_for(target: Target, shown: Example | None, found: Found, seen: Observation) -> Survey | None:
    """Where to scroll for a target; None if there is nowhere, or if its place is in view and so it has gone."""
    screen, example, search = seen.screen, target.example, seen.search(target.example.before)
    x, y = found.keys[0].point if found.keys else search.alignment.guesses(example.point)[0, 0]
    menu = [token for token in screen.tokens if "menu" in token.flags]
    pane = front_box(screen)
    spot: tuple[int, int] | None
    if menu:
        spot = menu[len(menu) // 2].point
    elif target.is_record and (rows := _rows_like(target, screen, (x, y))):
        spot = safe_spot(screen, rows, x)
    elif shown:
        x, y = search.find(shown.point) or search.alignment.guesses(shown.point)[0, 0]
        spot = (int(x), int(y)) if holds(pane, (x, y)) else safe_spot(screen, pane, x)
    elif holds(pane, (x, y), -screen.phrases.unit) and not is_whole(screen.frame.tree) and not target.is_record:
        return None
    else:
        spot = safe_spot(screen, area_at(screen, (x, y)) or pane, x)
    if spot is None or example.control is None:
        return None
    box = area_at(screen, spot) or pane
    stacks = [each.box for each in screen.layout.tables if holds(each.box, spot)]
    return Survey(spot, box, height(min([*stacks, box], key=height)))


def area_at(screen: Screen, point: tuple[float, float]) -> Box | None:
    return min((each.box for each in screen.layout.scroll_areas if holds(each.box, point)), key=area, default=None)


def has_more(screen: Screen, spot: tuple[int, int], way: int) -> bool | None:
    """From pixels, only a scroll bar can tell; and it may be hidden."""
    around = [each for each in screen.layout.scroll_areas if holds(each.box, spot)]
    if any(_SIDES[way] in each.more for each in around):
        return True
    return False if is_whole(screen.frame.tree) else None


def _rows_like(target: Target, screen: Screen, near: tuple[float, float]) -> Box | None:
    """Today's table with the column that named the demonstrated record; else the table or list nearest its place."""
    key, layout = target.row_key[0] if target.row_key else target.example.control, screen.layout
    column = column_of(target.example.before, key) if key else ""
    named = [table.box for table in layout.tables if column and any(same_wording(c.text, column) for c in table.header)]
    boxes = named or [table.box for table in layout.tables] + [each.box for each in layout.lists]
    return max(boxes, key=lambda box: (box[0] <= near[0] < box[2], area(box)), default=None)


def _runs_on(screen: Screen, survey: Survey, way: int) -> bool:
    """Whether the records reach the edge of their area, so that more of them may lie beyond it."""
    layout, more = screen.layout, has_more(screen, survey.spot, way)
    stacks = [(t.box, len(t.rows)) for t in layout.tables if t.rows] + [
        (each.box, len(each.items)) for each in layout.lists
    ]
    for box, count in (stack for stack in stacks if stack[0][0] <= survey.spot[0] < stack[0][2]):
        room = survey.box[3] - box[3] if way == DOWN else box[1] - survey.box[1]
        if -height(box) < room < 1.5 * height(box) / count + screen.phrases.unit and (
            more or (more is None and way == DOWN)
        ):
            return True
    return False


def shift(before: Screen, after: Screen, box: Box) -> float | None:
    """How far the texts that both views have in an area went up. None if none of them moved."""
    a, b = before.phrases, after.phrases
    single = [
        (a.centres[i[0]], b.centres[j[0]])
        for key, i in a.by_key.items()
        if len(i) == len(j := b.by_key.get(key, [])) == 1
    ]
    moves = [p[1] - q[1] for p, q in single if holds(box, p) and abs(p[0] - q[0]) <= 2 and abs(p[1] - q[1]) > 2]
    return float(median(moves)) if len(moves) > 1 else None


def _has_other_text(before: Screen, after: Screen) -> bool:
    return len(after.phrases.by_key.keys() - before.phrases.by_key.keys()) > 1


def front_box(screen: Screen) -> Box:
    windows = [t for t in screen.tokens if t.kind == "window" and "notification" not in t.flags]
    front = screen.dialog or (windows[0] if len(windows) == 1 else None)
    return front.box if front else (0, 0, *screen.frame.size)


def safe_spot(screen: Screen, pane: Box, x: float) -> tuple[int, int] | None:
    """The wheel changes the value of a drop-down or a number under it."""
    column = int(min(max(x, pane[0] + 8), pane[2] - 8))
    spots = [(column, int(pane[1] + share * height(pane))) for share in (0.55, 0.65, 0.45, 0.75, 0.35)]
    free = (spot for spot in spots if not any(holds(cover, spot) for cover in screen.phrases.covers))
    return next((spot for spot in free if (under := token_at(screen, spot)) is None or under.kind != "field"), None)
