"""`read`: a value as exact text, or a table through all its scrolling and pages. Every row once, or a stop."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from memw_nb.errors import MemwError
from memw_nb.perception.boxes import area, centre, height, holds, union
from memw_nb.perception.labelled import read_value, require_readable, table_at, value_at
from memw_nb.perception.layout import Row, Table, column_names
from memw_nb.perception.reading import Reading
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.perception.tables import next_row
from memw_nb.perception.text import is_unfinished, same_wording
from memw_nb.perception.tokens import Token, TokenIndex
from memw_nb.routines.language.syntax import Target
from memw_nb.routines.queries.contents import as_screen
from memw_nb.routines.queries.surroundings import is_exact, pager_on, tables_of
from memw_nb.routines.runtime.driver import Driver, Moves, Stuck
from memw_nb.routines.runtime.scroller import (
    DOWN,
    MOST_PAGES,
    UP,
    Scroller,
    next_page_control,
    to_first_page,
    turn_page,
)
from memw_nb.routines.runtime.search import locate
from memw_nb.sessions.actions import Read
from memw_nb.sessions.edits import PLACEHOLDER

if TYPE_CHECKING:
    import pandas as pd

Cells = tuple[tuple[str, ...], ...]
"""A table's text; the column names first."""


class Unreadable(Stuck):
    def __init__(self, why: str) -> None:
        super().__init__(f"the table cannot be read: {why}")


def sure_text(reading: Reading, what: object) -> str:
    if is_unfinished(reading.text):
        raise Stuck(f"{what}, which reads as {reading.text!r}, is cut short or still to come")
    if not reading.sure or PLACEHOLDER.search(reading.text):
        raise Stuck(f"{what}, which reads as {reading.text!r}, is in doubt")
    return reading.text


def read_table(driver: Driver, target: Target, pager: Target | None) -> Moves[Cells]:
    """Every row of a table, through all its pages. `pager` names what turns them, where that is not made out."""

    def onward(scene: Scene) -> Token | None:
        found = driver.find(pager, scene) if pager else None
        return next_page_control(scene) if found is None or found.is_absent else None if found.obstacle else found.token

    yield from locate(driver, target)
    yield from to_first_page(driver)
    pages: list[Cells] = []
    while len(pages) < MOST_PAGES:
        page, total = yield from _page(driver, target, onward)
        if pages[1:] and page == pages[0]:  # the last page leads to the first
            break
        if page in pages:
            raise Unreadable(f"page {len(pages) + 1} has the same rows as an earlier one")
        pages.append(page)
        is_pale = (control := onward(driver.screen)) is not None and "faint" in control.flags
        if not (turned := (yield from turn_page(driver, onward, "the table goes on"))):
            if turned is False and not is_pale and total is None:
                raise Unreadable("a click on its pager turned no page, though that is not greyed")
            break
    else:
        raise Unreadable(f"it has more than {MOST_PAGES} pages")
    whole = _joined(pages)
    if total is not None and total != len(whole) - 1 and driver.desk.is_live:
        raise Unreadable(f"the page states {total} rows, and {len(whole) - 1} were found")
    return whole


class _View(NamedTuple):
    scene: Scene
    offset: float
    table: Table


def _page(driver: Driver, target: Target, onward: Callable[[Scene], Token | None]) -> Moves[tuple[Cells, int | None]]:
    """One page's rows, and the total that it states. It ends where the way to the next page is in view."""
    shown = driver.find(target)
    scroller, why = Scroller(driver, shown.token.box if shown.tokens else None), "more of the table may be out of view"
    while (yield from scroller.move(UP, why, far=True)):
        pass
    found = driver.find(target, scroller.view)
    if found.obstacle:
        raise Unreadable(f"it is {found.obstacle.value}")
    views = [
        _View(scroller.view, scroller.offset, next(t for t in tables_of(scroller.view) if t.box == found.token.box))
    ]
    scenes = [scroller.view]
    while (yield from scroller.move(DOWN, why)):
        if scroller.has_gap:
            raise Unreadable("two views of it have no rows in common, so some may have been missed")
        scenes.append(scroller.view)
        table = _continuation(views[-1], scroller)
        views += [_View(scroller.view, scroller.offset, table)] if table else []
    if not scroller.is_whole and not onward(scenes[-1]) and any(map(onward, scenes)):
        while not onward(driver.screen) and (yield from scroller.move(UP, "the way to the next page is out of view")):
            pass
    totals = [pager.total for scene in scenes if (pager := pager_on(scene)) and pager.total is not None]
    return _rows(views), next(iter(totals), None)


def _continuation(last: _View, scroller: Scroller) -> Table | None:
    """The table in the present view that goes on where the last view's ended. Its header may be out of view."""
    x, bottom = centre(last.table.box)[0], last.table.box[3] + last.offset - scroller.offset
    same = [t for t in tables_of(scroller.view) if t.rows and t.box[0] < x < t.box[2] and t.box[1] < bottom - 4]
    same = [table for table in same if table.box[3] > bottom - height(last.table.box)]
    return max(same, key=lambda table: (len(table.rows[0]) > 1, area(table.box)), default=None)


def _rows(views: list[_View]) -> Cells:
    """The header and each row of a table that was seen in several views. Raises Unreadable where any is in doubt."""
    first, last = views[0], views[-1]
    columns = first.table.header or first.table.rows[0]
    for pane in (pane for pane in first.scene.layout.scroll_areas if holds(pane.box, centre(first.table.box))):
        if "right" in pane.more and first.table.box[2] > pane.box[2] - 2 * first.scene.phrases.unit:
            raise Unreadable("some of its columns are out of view. Make the window wider")
    if last.table.rows and not is_exact(last.scene) and next_row(last.table, TokenIndex(last.scene.tokens)):
        raise Unreadable("it seems to go on under the last row that was made out")
    names = tuple(cell.text if first.table.header else "" for cell in columns)
    return names, *(_read(each, columns) for each in _sightings(views, names))


class _Sighting(NamedTuple):
    top: float
    bottom: float
    """Both from the top of the page."""
    row: Row
    scene: Scene
    is_inner: bool
    """Whether the view had rows above and below it, so that it is not cut off."""


def _sightings(views: list[_View], names: Sequence[str]) -> list[_Sighting]:
    """The best view of each row, from the top."""
    every = [
        _Sighting(box[1] + offset, box[3] + offset, row, scene, 0 < i < len(table.rows) - 1)
        for scene, offset, table in views
        for i, row in enumerate(table.rows)
        for box in [union(cell.box for cell in row)]
        if any(cell.tokens for cell in row) and [cell.text for cell in row] != list(names)
    ]
    kept = [] if views[1:] else every
    for each in sorted(every, key=lambda s: (s.is_inner, s.bottom - s.top), reverse=True) if views[1:] else ():
        if all(min(each.bottom, s.bottom) - max(each.top, s.top) < (each.bottom - each.top) / 3 for s in kept):
            kept.append(each)
    kept.sort(key=lambda each: each.top)
    usual = median(each.bottom - each.top for each in kept) if kept else 0
    if any(b.top - a.bottom > 0.8 * usual and a.scene is not b.scene for a, b in pairwise(kept)):
        raise Unreadable("a row between two views of it was not made out")
    return kept


def _read(sighting: _Sighting, columns: Row) -> tuple[str, ...]:
    texts, screen = [""] * len(columns), as_screen(sighting.scene)
    for cell in (cell for cell in sighting.row if cell.text or len(sighting.row) == len(columns)):
        token = cell.tokens[0] if len(columns) == 1 and len(cell.tokens) == 1 else None
        is_plain = is_exact(screen) and not any(t.flags & {"cut", "password"} for t in cell.tokens)
        reading = Reading(cell.text, 1) if is_plain else screen.read(token or cell)
        x = centre(union(t.box for t in cell.tokens or [cell]))[0]
        at = min(range(len(columns)), key=lambda i: max(columns[i].box[0] - x, x - columns[i].box[2]))
        if not reading.sure or PLACEHOLDER.search(reading.text) or (texts[at] and reading.text):
            raise Unreadable(f"its cell {reading.text!r} is in doubt")
        texts[at] = texts[at] or reading.text
    return tuple(texts)


def _joined(pages: list[Cells]) -> Cells:
    """The pages as one table. A page that repeats the last one's rows, as after "load more", adds only the rest."""
    whole = pages[0]
    for last, page in pairwise(pages):
        if len(page[0]) != len(whole[0]) or not all(map(lambda a, b: a == b or same_wording(a, b), page[0], whole[0])):
            raise Unreadable("its pages have different columns")
        whole += page[len(last) :] if page[1 : len(last)] == last[1:] else page[1:]
    return whole


def as_dataframe(table: Cells) -> "pd.DataFrame":
    """A table as text in a DataFrame. A nameless column is called by its position, and left out if empty."""
    import pandas as pd

    names, *rows = table
    kept = [i for i, name in enumerate(names) if name or any(row[i] for row in rows)]
    columns = column_names(names)
    return pd.DataFrame([[row[i] for i in kept] for row in rows], columns=[columns[i] for i in kept], dtype=object)


def read_at(read: Read, screen: Screen) -> str | Cells:
    """The value, or the table's rows in view, at the point of a read that a person or a policy has made."""
    require_readable(read, screen)
    value, table = value_at(screen, (read.x, read.y)), table_at(screen, (read.x, read.y))
    rows = table.read() if table and read.table else [[read_value(screen, value)]] if value else []
    if doubt := next((each for row in rows for each in row if not each.sure or PLACEHOLDER.search(each.text)), None):
        raise MemwError(f"Cannot {read}: {doubt.text!r} is in doubt")
    if not (table and read.table):
        return rows[0][0].text
    names = tuple(cell.text for cell in table.header) or ("",) * len(rows[0])
    return names, *(tuple(each.text for each in row) for row in rows)
