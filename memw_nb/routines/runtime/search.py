"""Looking for a target beyond the present view: it waits, scrolls and turns pages, and rules out a namesake."""

from dataclasses import replace

from rapidfuzz import fuzz

from memw_nb.perception.boxes import Box, area, height, union
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import COUNT, NEXT, Slot, Target
from memw_nb.routines.queries.finder import Found, is_record
from memw_nb.routines.queries.surroundings import is_exact, main_header, pager_on, table_of, tables_of, texts_of
from memw_nb.routines.runtime.driver import Driver, Moves, NotFound, Stuck
from memw_nb.routines.runtime.scroller import (
    DOWN,
    MOST_PAGES,
    UP,
    Scroller,
    bring_into_view,
    next_page_control,
    to_first_page,
    turn_page,
)

UNTIL_ENABLED, UNTIL_UNCOVERED = 20.0, 8.0
"""In seconds."""
TELLING_ORDER = 6
"""So many rows are hardly in order by chance."""
NEAR_TWIN = 80
"""How alike, of 100, a doubtful text must be to a name for it to be perhaps that name."""


def locate(driver: Driver, target: Target, may_be_disabled: bool = False) -> Moves[Token]:
    """The one control that a target names, in view and ready. Raises NotFound."""

    def is_there() -> bool:
        return not driver.find(target).is_absent

    screen = driver.screen
    looks_first = (is_record(target) and tables_of(screen)) or (is_exact(screen) and screen.layout.scroll_areas)
    if not looks_first and target.nth != NEXT:
        driver.wait(is_there)
    found = yield from search(driver, target, pages=is_record(target))
    if found.is_absent and looks_first and driver.wait(is_there):
        found = yield from search(driver, target, pages=False)
    if found.keys and not found.obstacle and driver.may_leave_page and _may_have_namesake(driver.screen, found.keys[0]):
        found = yield from _on_every_page(driver, target)
    if found.obstacle is Obstacle.DISABLED and may_be_disabled:
        return found.token
    is_hidden = found.is_absent and bool(driver.screen.phrases.covers) and is_exact(driver.screen)
    if found.obstacle in (Obstacle.DISABLED, Obstacle.COVERED) or is_hidden:
        seconds = UNTIL_ENABLED if found.obstacle is Obstacle.DISABLED else UNTIL_UNCOVERED
        driver.wait(lambda: not driver.find(target).obstacle, seconds)
        found = (yield from search(driver, target, pages=False)) if target.compares else driver.find(target)
    if found.obstacle:
        raise NotFound(_why_not(driver, target, found), target, found)
    return found.token


def _may_have_namesake(screen: Scene, key: Token) -> bool:
    """Whether a table's other pages could have a row of this key. In a sorted column it would stand next to it."""
    pager, table = pager_on(screen), table_of(screen, key)
    if not (pager and pager.page and (pager.next or pager.previous) and table and table.header):
        return False  # without page numbers, there may be no way back
    keys = [cell.text.casefold() for row in table.rows for cell in row if cell.box[0] <= key.point[0] < cell.box[2]]
    is_sorted = len(keys) >= TELLING_ORDER and sorted(keys) in (keys, keys[::-1])
    return not (is_sorted and key.text.casefold() in keys[1:-1])


def _on_every_page(driver: Driver, target: Target) -> Moves[Found]:
    """Look for a record on all pages, and then go back to its own. Two pages that have it make it ambiguous."""
    why, seen, pages = f"another page may have {driver.words(target)} too", list[frozenset[str]](), 0
    yield from to_first_page(driver)
    while texts_of(driver.screen) not in seen and len(seen) < MOST_PAGES:
        seen.append(texts_of(driver.screen))
        found = yield from _on_page(driver, target)
        if (pages := pages + bool(found.keys)) > 1:
            return replace(found, obstacle=Obstacle.SEVERAL)
        if not (yield from turn_page(driver, next_page_control, why)):
            break
    driver.may_leave_page = False
    return (yield from search(driver, target, pages=True))


def _why_not(driver: Driver, target: Target, found: Found) -> str:
    assert found.obstacle is not None
    screen, why = driver.screen, f"{driver.words(target)} is {found.obstacle.value}"
    if found.is_absent and screen.dialog:
        return f"{why}, which shows the dialog {screen.dialog.text!r}"
    return why + "; a notification may cover it" * (found.is_absent and bool(screen.phrases.covers))


def search(driver: Driver, target: Target, pages: bool) -> Moves[Found]:
    """What the finder gives once the target is in view, or has been looked for on this page or on all."""
    if not driver.desk.is_live:
        return driver.find(target)
    if target.compares:
        return (yield from _among_all(driver, target))
    counts = pages and isinstance(target.nth, Slot)
    if counts:
        yield from to_first_page(driver)
    found = yield from _on_page(driver, target)
    if pages and found.is_absent and not found.keys and not counts and (yield from to_first_page(driver)):
        found = yield from _on_page(driver, target)
    seen: list[frozenset[str]] = []
    while pages and found.is_absent and not found.keys and texts_of(driver.screen) not in seen:
        if len(seen) == MOST_PAGES:
            raise Stuck(f"{driver.words(target)} is on none of the first {MOST_PAGES} pages")
        seen.append(texts_of(driver.screen))
        if not (yield from turn_page(driver, next_page_control, f"{driver.words(target)} may be on another page")):
            break
        driver.env = replace(driver.env, passed=driver.env.passed + len(found.counted))
        found = yield from _on_page(driver, target)
    return found


def _among_all(driver: Driver, target: Target) -> Moves[Found]:
    """Count or rank a whole list. Raises Stuck unless it is all on this page and drawn."""
    screen, why = driver.screen, f"{driver.words(target)} needs the whole list"
    scroller = Scroller(driver, _rows_for(screen, target, Found()))
    pager, is_long = pager_on(scroller.view), any(area.more for area in screen.layout.scroll_areas)
    if not is_exact(screen) or (is_long and (target.look or not scroller.is_whole)):
        raise Stuck(f"{why}, and the pixels cannot show that nothing is missed")
    if (pager and (pager.next or pager.previous)) or (yield from scroller.grows(why)):
        raise Stuck(f"{why}, which is not all on this page")
    found = driver.find(target, scroller.view)
    return (
        found if found.obstacle or target.nth == COUNT or not is_long else (yield from _scrolled_to(driver, found, why))
    )


def _scrolled_to(driver: Driver, found: Found, why: str) -> Moves[Found]:
    """Scroll to a token that was found in the whole page, and give it with its box on the screen."""
    shown = yield from bring_into_view(driver, found.token, why)
    is_same = shown is not None and (shown.text == found.token.text or found.token.kind == "cell")
    return replace(found, tokens=[replace(found.token, box=shown.box, ink=shown.ink)]) if shown and is_same else Found()


def _on_page(driver: Driver, target: Target) -> Moves[Found]:
    """Look for a target in all of the present page, scrolling where need be."""
    found, screen = driver.find(target), driver.screen
    is_settled = found.obstacle is Obstacle.SEVERAL or not (
        found.is_absent or is_record(target) or target.nth not in (None, NEXT)
    )
    if is_settled or ((is_exact(screen) or screen.dialog) and not screen.layout.scroll_areas):
        return found
    scroller = Scroller(driver, _rows_for(screen, target, found))
    _keep_header(driver)
    return (yield from (_in_whole_page if scroller.is_whole else _by_scrolling)(driver, target, scroller))


def _in_whole_page(driver: Driver, target: Target, scroller: Scroller) -> Moves[Found]:
    why = f"{driver.words(target)} may be out of view"
    found = driver.find(target, scroller.view)
    for way in (DOWN, UP) if is_record(target) or target.kind == "option" else ():
        while found.is_absent and not found.keys and (yield from scroller.move(way, why)):
            found = driver.find(target, scroller.view)
    if found.obstacle is Obstacle.SEVERAL or not (found.tokens or found.keys):
        return found if found.obstacle is Obstacle.SEVERAL or target.nth else driver.find(target)
    _keep_header(driver, scroller.view)
    if target.nth and found.tokens and not target.look:
        return (yield from _scrolled_to(driver, found, why))
    if (shown_now := driver.find(target)).is_absent or any("cut" in token.flags for token in shown_now.tokens):
        yield from bring_into_view(driver, (found.tokens or found.keys)[0], why)
    return driver.find(target)


def _by_scrolling(driver: Driver, target: Target, scroller: Scroller) -> Moves[Found]:
    """Scroll up and then down until the target shows. For a record, go through its whole list for a namesake."""
    sightings: list[float] = []

    def look() -> Found:
        _keep_header(driver)
        found, unit = driver.find(target), driver.screen.phrases.unit
        places = (key.point[1] + scroller.offset for key in found.keys or found.tokens)
        sightings.extend(y for y in places if all(abs(y - known) > 1.2 * unit for known in sightings))
        return found

    found = look()
    for way in () if target.nth else (UP, DOWN):
        while not sightings or (is_record(target) and _may_go_on(scroller, way)):
            why = "the list may hold a second record of that name" if sightings else "it may be out of view"
            if sightings[1:] or not (yield from scroller.move(way, why)):
                break
            found = look()
    if sightings[1:]:
        return replace(found, obstacle=Obstacle.SEVERAL)
    while sightings and found.is_absent:
        way = UP if sightings[0] - scroller.offset < (scroller.pane[1] + scroller.pane[3]) / 2 else DOWN
        if not (yield from scroller.move(way, "it is out of view")) or (found := driver.find(target)).keys:
            break
    return found


def _may_go_on(scroller: Scroller, way: int) -> bool:
    """Whether the records reach the edge of their pane, so that more of them may lie beyond it."""
    more, pane = scroller.has_more(way), scroller.pane
    for table in (table for table in tables_of(scroller.view) if table.rows):
        room = pane[3] - table.box[3] if way == DOWN else table.box[1] - pane[1]
        reach = 1.5 * height(table.box) / len(table.rows) + scroller.view.phrases.unit
        if -height(table.box) < room < reach and (more or (more is None and (way == DOWN or not table.header))):
            return True
    return False


def _rows_for(screen: Scene, target: Target, found: Found) -> Box | None:
    """The box over which to turn the wheel: an open list's, or the records'."""
    if menu := [token.box for token in screen.tokens if "menu" in token.flags]:
        return union(menu)
    own = next((table for key in found.keys if (table := table_of(screen, key))), None)
    tables = [own] if own else tables_of(screen) if is_record(target) else []
    return max(tables, key=lambda t: (bool(t.header), area(t.box))).box if tables else None


def _keep_header(driver: Driver, scene: Scene | None = None) -> None:
    driver.env = replace(driver.env, header=main_header(scene or driver.screen) or driver.env.header)


def doubtful_twin(driver: Driver, name: str) -> str | None:
    """A text that is in doubt and could be this name, so that the name does not count as absent."""
    screen = driver.screen
    texts = (t for t in screen.tokens if t.kind == "text" and "value" not in t.flags and not is_exact(screen))
    alike = (token for token in texts if fuzz.ratio(plain(token.text), plain(name)) >= NEAR_TWIN)
    return next((token.text for token in alike if not screen.read(token).sure), None)
