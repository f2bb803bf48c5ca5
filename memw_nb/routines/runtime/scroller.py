"""Moving through a list that is longer than its pane, and from one of its pages to another."""

from collections.abc import Callable
from statistics import median

from memw_nb.perception.boxes import Box, area, centre, height, holds
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import token_at
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import TO_THE_END
from memw_nb.routines.queries.surroundings import in_order, is_exact, pager_on, tables_of, texts_of
from memw_nb.routines.runtime.driver import AID, Driver, Move, Moves, Stuck
from memw_nb.sessions.actions import Click, Scroll

MOST_SCROLLS, MOST_PAGES = 400, 200
PAGE = 0.7
"""The share of a pane that one scroll moves it by, so that two views have rows in common."""
DOWN, UP = 1, -1
_SIDES = {DOWN: "below", UP: "above"}


class Scroller:
    """Scrolls one pane, and keeps how far. Where the desktop gives the whole page, a view is all that is drawn."""

    def __init__(self, driver: Driver, rows: Box | None) -> None:
        self._driver, screen = driver, driver.screen
        self.view: Scene = driver.desk.whole() or screen
        self.is_whole = self.view is not screen
        panes = [each.box for each in screen.layout.scroll_areas if each.more]
        rows = rows or (None if screen.dialog else min(panes, key=area, default=None)) or front_box(screen)
        self._rows = (rows[0], max(rows[1], 0), rows[2], min(rows[3], screen.frame.size[1]))
        self._spot = _safe_spot(screen, self._rows if height(self._rows) > 0 else front_box(screen))
        self.pane = min((b for b in panes if holds(b, self._spot)), key=area, default=front_box(screen))
        self.offset, self._notch, self.scrolls = 0.0, 0.0, 0
        self.ended: set[int] = set()
        self.has_gap = False
        """Whether two views had nothing in common."""

    def has_more(self, way: int) -> bool | None:
        """Whether the pane goes on in this direction; None if pixels cannot tell, as a scroll bar may be hidden."""
        screen = self._driver.screen
        if way in self.ended:
            return False
        if any(_SIDES[way] in each.more for each in screen.layout.scroll_areas if holds(each.box, self._spot)):
            return True
        return False if is_exact(screen) else None

    def move(self, way: int, why: str, far: bool = False) -> Moves[bool]:
        """Scroll one view further, or with `far` to the end. Gives whether that brought anything new."""
        if self.has_more(way) is False or not self._driver.desk.is_live:
            return False
        if self.scrolls >= MOST_SCROLLS:
            raise Stuck(f"the list is longer than {MOST_SCROLLS} screens")
        before, self.scrolls, self._driver.has_scrolled = self.view, self.scrolls + 1, True
        tall = min(height(self.pane), max(height(self._rows), 1))
        notches = TO_THE_END if far else max(int(PAGE * tall / self._notch), 1) if self._notch else 1
        yield Move(Scroll(*self._spot, way * notches), why, AID, self._edge(way))
        self.view = (self._driver.desk.whole() if self.is_whole else None) or self._driver.screen
        is_new = len(texts_of(self.view) - texts_of(before)) > (0 if is_exact(self.view) else 1)
        moved = _shift(before, self.view)
        if moved is None and is_new and not self.is_whole:
            moved, self.has_gap = way * (notches * self._notch or tall), not far
        elif moved and not far:
            self._notch = max(self._notch, abs(moved) / notches)
        self.offset += moved or 0
        went_on = is_new if self.is_whole else bool(moved)
        self.ended = set() if went_on else self.ended | {way}
        return went_on

    def grows(self, why: str) -> Moves[bool]:
        """Whether more is drawn once an end of the list is in view."""
        return (yield from self.move(DOWN, why)) or (yield from self.move(UP, why))

    def _edge(self, way: int) -> tuple[int, int] | None:
        """A point in the first or last row that is drawn. A virtual list draws more once that is in view."""
        x = self._spot[0]
        tables = [t for t in tables_of(self.view) if t.rows and t.box[0] <= x < t.box[2]] if self.is_whole else []
        table = max(tables, key=lambda each: len(each.rows), default=None)
        tokens = in_order(t for cell in table.rows[0 if way == UP else -1] for t in cell.tokens) if table else []
        return tokens[0].point if tokens else None


def bring_into_view(driver: Driver, token: Token, why: str) -> Moves[Token | None]:
    """Scroll to a token of the whole page, and give it as the screen then has it."""
    x, y = _safe_spot(driver.screen, front_box(driver.screen))
    driver.has_scrolled = True
    yield Move(Scroll(x, y, DOWN if token.point[1] > y else UP), why, AID, token.point)
    return token_at(driver.screen, point) if (point := driver.desk.revealed) else None


def turn_page(driver: Driver, pick: Callable[[Scene], Token | None], why: str) -> Moves[bool | None]:
    """Click what `pick` gives, wherever on the page it is. Gives whether the page changed; None without a control."""
    if not driver.desk.is_live:
        return None
    if (
        not pick(driver.screen)
        and driver.screen.layout.scroll_areas
        and (whole := driver.desk.whole())
        and (control := pick(whole))
    ):
        yield from bring_into_view(driver, control, why)
    if (control := pick(driver.screen)) is None:
        return None
    before = texts_of(driver.screen)
    yield Move(Click(*control.point), why, AID)
    return driver.wait(lambda: texts_of(driver.screen) != before)


def to_first_page(driver: Driver) -> Moves[bool]:
    """Turn back to a list's first page. Gives whether it was on another."""
    for turns in range(MOST_PAGES):
        if not (yield from turn_page(driver, _earlier_page_control, "the list begins on an earlier page")):
            return turns > 0
    raise Stuck(f"the list has more than {MOST_PAGES} pages")


def next_page_control(scene: Scene) -> Token | None:
    return pager.next if (pager := pager_on(scene)) else None


def _earlier_page_control(scene: Scene) -> Token | None:
    return pager.first or pager.previous if (pager := pager_on(scene)) else None


def front_box(scene: Scene) -> Box:
    windows = [t for t in scene.tokens if t.kind == "window" and "notification" not in t.flags]
    front = scene.dialog or (windows[0] if len(windows) == 1 else None)
    return front.box if front else (0, 0, *scene.frame.size)


def _shift(before: Scene, after: Scene) -> float | None:
    """How far the texts that both views have went up. None if none of them moved."""
    a, b = before.phrases, after.phrases
    single = [
        (a.centres[i[0]], b.centres[j[0]])
        for key, i in a.by_key.items()
        if len(i) == len(j := b.by_key.get(key, [])) == 1
    ]
    moves = [p[1] - q[1] for p, q in single if abs(p[0] - q[0]) <= 2 and abs(p[1] - q[1]) > 2]
    return float(median(moves)) if len(moves) > 1 else None


def _safe_spot(scene: Scene, pane: Box) -> tuple[int, int]:
    """A point in a pane at which to turn the wheel. Over a drop-down or a number, that would change its value."""
    x = int(centre(pane)[0])
    spots = [(x, int(pane[1] + share * height(pane))) for share in (0.55, 0.65, 0.45, 0.75, 0.35)]
    spots.append((pane[0] + 4, spots[0][1]))
    free = (spot for spot in spots if not any(holds(cover, spot) for cover in scene.phrases.covers))
    return next((spot for spot in free if (under := token_at(scene, spot)) is None or under.kind != "field"), spots[-1])
