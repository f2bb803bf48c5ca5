"""Reading a whole table: to its top, down through it, and on to its next page. Every row once, or a stop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from memw_nb.errors import MemwError
from memw_nb.perception.boxes import area, centre, height, holds, union
from memw_nb.perception.labelled import read_value, require_readable, table_at, value_at
from memw_nb.perception.layout import Cell, Row, Table, column_names
from memw_nb.perception.screen import Screen
from memw_nb.perception.tables import next_row
from memw_nb.perception.text import same_wording
from memw_nb.perception.tokens import Token, TokenIndex, in_lines
from memw_nb.routines.examples import Example
from memw_nb.routines.observation import Observation, Turn
from memw_nb.routines.paging import MOST_PAGES, Pager, offers_next, page_of
from memw_nb.routines.scrolling import DOWN, PAGE, UP, area_at, front_box, has_more, safe_spot, shift
from memw_nb.sessions.actions import Read, Scroll
from memw_nb.sessions.editing import PLACEHOLDER
from memw_nb.sessions.tree import is_whole

if TYPE_CHECKING:
    import pandas as pd

MOST_VIEWS = 400
"""Of one page."""
TO_THE_TOP = 50
"""In notches."""
Rows = tuple[tuple[str, ...], ...]
"""A table's text; the column names first."""


class Unreadable(Exception):
    """Why a table cannot be read whole and exactly."""


class Sighting(NamedTuple):
    top: float
    bottom: float
    """Both from the top of the page."""
    row: Row
    screen: Screen
    is_inner: bool
    """Whether the view had rows above and below it, so that it is not cut off."""


def tables_of(screen: Screen) -> list[Table]:
    """A list, or a stack of cards, counts as a table of its items' first texts."""
    lists = [
        [(Cell(item.box, tuple(own[:1])),) for item in each.items if (own := _texts(item))]
        for each in screen.layout.lists
    ]
    more = [Table(union(row[0].box for row in rows), (), tuple(rows), screen.frame) for rows in lists if rows]
    return [*screen.layout.tables, *more]


def _texts(item: Cell) -> list[Token]:
    return [token for line in in_lines(item.tokens) for token in line if token.kind == "text"]


def shown_table(example: Example) -> Table | None:
    lists = (table for table in tables_of(example.before) if holds(table.box, example.point))
    return table_at(example.before, example.point) or next(lists, None)


def twin_table(example: Example, screen: Screen) -> Table | None:
    """The table with most of the shown one's column names; without names, the largest with as many columns."""
    if (shown := shown_table(example)) is None:
        return None
    names = [cell.text for cell in shown.header if cell.text]

    def likeness(table: Table) -> float:
        if not names:
            return float(bool(table.rows) and len(table.rows[0]) == len(shown.rows[0]))
        return sum(any(same_wording(name, cell.text) for cell in table.header) for name in names) / len(names)

    alike = [table for table in tables_of(screen) if likeness(table) > 0.5]
    if len(alike) > 1:  # those of one form are told apart by their order
        then = [table for table in tables_of(example.before) if likeness(table) > 0.5]
        alike = [alike[[t.box for t in then].index(shown.box)]] if len(then) == len(alike) else []
    return alike[0] if alike else None


@dataclass
class Scan:
    """It follows from the trail of scrolls alone, so it has no state of its own."""

    example: Example
    seen: Observation

    def next(self) -> Scroll | Turn | Rows:
        """A scroll, a page to turn, or the whole table."""
        screen, turns, ways = self.seen.screen, self.seen.trail.turns, [s.dy > 0 for _, s in self.seen.trail.scrolls]
        if len(ways) > MOST_VIEWS or len(turns) > MOST_PAGES:
            raise Unreadable(f"it has more than {MOST_PAGES} pages, or a page of more than {MOST_VIEWS} screens")
        pager = Pager(self.example.pages) if self.example.pages else None
        if turns and not ways and page_of(screen) == page_of(turns[-1].screen):
            if pager and pager.looks_greyed(self.seen, turns[-1].control):
                return _joined([turn.rows for turn in turns])
            raise Unreadable(f"a click on {turns[-1].control.text or 'next'!r} turned no page, though it is not greyed")
        if not any(ways) and not self._is_at_end(UP):
            return Scroll(*self._spot, -TO_THE_TOP)
        is_on_way_back = any(ways) and not ways[-1]
        control = pager.find(self.seen) if pager else None
        if (
            not is_on_way_back
            and not self._is_at_end(DOWN)
            and not (self._has_left_the_table and (control or not pager))
        ):
            return Scroll(*self._spot, self._notches)
        rows = self._page()
        if turns and rows == turns[0].rows and len(turns) > 1:  # the last page leads to the first
            return _joined([turn.rows for turn in turns])
        if any(rows == turn.rows for turn in turns):
            raise Unreadable(f"page {len(turns) + 1} has the same rows as an earlier one")
        if control:
            return Turn(screen, control, rows)
        if pager and any(pager.find(self.seen.of(view)) for view, _ in self._views):
            if is_on_way_back and self._is_at_end(UP):
                raise Unreadable("its way to the next page has gone")
            return Scroll(*self._spot, -self._notches)
        if not pager and any(offers_next(view) for view, _ in self._views) and not offers_next(self.example.before):
            raise Unreadable('it goes on on another page, and no click on "next" was shown')
        return _joined([*(turn.rows for turn in turns), rows])

    @cached_property
    def _spot(self) -> tuple[int, int]:
        screen = self.seen.screen
        tables = [table for table in self._tables[-1:] if table and table.rows]
        if not tables and self.seen.trail.scrolls:
            return self.seen.trail.scrolls[-1][1].x, self.seen.trail.scrolls[-1][1].y
        pane = tables[0].box if tables else front_box(screen)
        x, y = centre(pane)
        return safe_spot(screen, pane, x) or (int(x), int(y))

    def _is_at_end(self, way: int) -> bool:
        screen, last = self.seen.screen, self.seen.trail.scrolls[-1:]
        has_tried = bool(last) and (last[0][1].dy > 0) == (way == DOWN) and self._moved(last[0][0], screen) == 0
        return has_tried or has_more(screen, self._spot, way) is False

    @staticmethod
    def _moved(before: Screen, after: Screen) -> float | None:
        moved = shift(before, after, (0, 0, *after.frame.size))
        return 0 if moved is None and len(page_of(before) ^ page_of(after)) <= 2 else moved

    @cached_property
    def _views(self) -> list[tuple[Screen, float]]:
        """Those on the way down, each with how far the page was scrolled."""
        scrolls = self.seen.trail.scrolls
        screens = [*(view for view, _ in scrolls), self.seen.screen]
        down = [i for i, (_, scroll) in enumerate(scrolls) if scroll.dy > 0]
        views = [(screens[down[0]] if down else screens[-1], 0.0)]
        for i in down:
            if (moved := self._moved(screens[i], screens[i + 1])) is None:
                raise Unreadable("two views of it have no rows in common, so some may have been missed")
            views.append((screens[i + 1], views[-1][1] + moved))
        return views

    @property
    def _notches(self) -> int:
        down = [scroll.dy for _, scroll in self.seen.trail.scrolls if scroll.dy > 0]
        notch = max((abs(b[1] - a[1]) / dy for (a, b), dy in zip(pairwise(self._views), down, strict=True)), default=0)
        pane = area_at(self.seen.screen, self._spot) or front_box(self.seen.screen)
        tall = min(height(pane), max((height(table.box) for table in self._tables if table), default=height(pane)))
        return max(int(PAGE * tall / notch), 1) if notch else 1

    @cached_property
    def _tables(self) -> list[Table | None]:
        """In each view. Once its header has gone, it is the table that goes on where the last view's ended."""
        tables: list[Table | None] = []
        last: tuple[Table, float] | None = None
        for view, offset in self._views:
            if last is None:
                table = twin_table(self.example, view)
            else:
                x, bottom = centre(last[0].box)[0], last[0].box[3] + last[1] - offset
                same = [t for t in tables_of(view) if t.rows and t.box[0] < x < t.box[2] and t.box[1] < bottom - 4]
                table = max(
                    (t for t in same if t.box[3] > bottom - height(last[0].box)),
                    key=lambda t: (len(t.rows[0]) > 1, area(t.box)),
                    default=None,
                )
            last = (table, offset) if table else last
            tables.append(table)
        return tables

    @property
    def _has_left_the_table(self) -> bool:
        """Whether the last scroll, by more than a few lines, has brought no row."""
        ends = [t.box[3] + offset if t else None for t, (_, offset) in zip(self._tables, self._views, strict=True)]
        unit = self.seen.screen.phrases.unit
        if len(ends) < 2 or ends[-2] is None or self._views[-1][1] - self._views[-2][1] < 4 * unit:
            return False
        return ends[-1] is not None and abs(ends[-1] - ends[-2]) < unit

    def _page(self) -> Rows:
        first = next((table for table in self._tables if table), None)
        if first is None:
            raise Unreadable("it is not on the screen")
        columns = first.header or first.rows[0]
        view = self._views[self._tables.index(first)][0]
        for pane in view.layout.scroll_areas:
            if (
                holds(pane.box, centre(first.box))
                and "right" in pane.more
                and first.box[2] > pane.box[2] - 2 * view.phrases.unit
            ):
                raise Unreadable("some of its columns are out of view. Make the window wider")
        last, (view, _) = [pair for pair in zip(self._tables, self._views, strict=True) if pair[0]][-1]
        if last and last.rows and not is_whole(view.frame.tree) and next_row(last, TokenIndex(view.tokens)):
            raise Unreadable("it seems to go on under the last row that was made out")
        names = tuple(cell.text if first.header else "" for cell in columns)
        return names, *(_read(each, columns) for each in self._sightings(names))

    def _sightings(self, names: Sequence[str]) -> list[Sighting]:
        """The best view of each row, from the top."""
        every = [
            Sighting(box[1] + offset, box[3] + offset, row, view, 0 < i < len(table.rows) - 1)
            for table, (view, offset) in zip(self._tables, self._views, strict=True)
            if table
            for i, row in enumerate(table.rows)
            for box in [union(cell.box for cell in row)]
            if any(cell.tokens for cell in row) and [cell.text for cell in row] != list(names)
        ]
        kept: list[Sighting] = []
        for each in sorted(every, key=lambda s: (s.is_inner, s.bottom - s.top), reverse=True):
            if all(min(each.bottom, s.bottom) - max(each.top, s.top) < (each.bottom - each.top) / 3 for s in kept):
                kept.append(each)
        kept.sort(key=lambda each: each.top)
        usual = median(each.bottom - each.top for each in kept) if kept else 0
        if any(b.top - a.bottom > 0.8 * usual and a.screen is not b.screen for a, b in pairwise(kept)):
            raise Unreadable("a row between two views of it was not made out")
        return kept


def _read(sighting: Sighting, columns: Row) -> tuple[str, ...]:
    texts = [""] * len(columns)
    for cell in (cell for cell in sighting.row if cell.text or len(sighting.row) == len(columns)):
        token = cell.tokens[0] if len(columns) == 1 and len(cell.tokens) == 1 else None
        reading, x = sighting.screen.read(token or cell), centre(union(t.box for t in cell.tokens or [cell]))[0]
        at = min(range(len(columns)), key=lambda i: max(columns[i].box[0] - x, x - columns[i].box[2]))
        if not reading.sure or PLACEHOLDER.search(reading.text) or (texts[at] and reading.text):
            raise Unreadable(f"its cell {reading.text!r} is in doubt")
        texts[at] = texts[at] or reading.text
    return tuple(texts)


def _joined(pages: list[Rows]) -> Rows:
    """A "load more" keeps the rows so far, and adds to them."""
    whole = pages[0]
    for last, page in pairwise(pages):
        if len(page[0]) != len(whole[0]) or not all(map(lambda a, b: a == b or same_wording(a, b), page[0], whole[0])):
            raise Unreadable("its pages have different columns")
        whole += page[len(last) :] if page[1 : len(last)] == last[1:] else page[1:]
    return whole


def as_dataframe(table: Rows) -> "pd.DataFrame":
    """A column without a name is called by its position, and left out if it is empty too."""
    import pandas as pd

    names, *rows = table
    kept = [i for i, name in enumerate(names) if name or any(row[i] for row in rows)]
    columns = column_names(names)
    return pd.DataFrame([[row[i] for i in kept] for row in rows], columns=[columns[i] for i in kept], dtype=object)


def read_at(read: Read, screen: Screen) -> str | Rows:
    """What a read takes that no routine has aimed: a person's, or a policy's. Of a table, the rows in view."""
    require_readable(read, screen)
    value, table = value_at(screen, (read.x, read.y)), table_at(screen, (read.x, read.y))
    rows = table.read() if table and read.table else [[read_value(screen, value)]] if value else []
    if doubt := next((each for row in rows for each in row if not each.sure or PLACEHOLDER.search(each.text)), None):
        raise MemwError(f"Cannot {read}: {doubt.text!r} is in doubt")
    if not (table and read.table):
        return rows[0][0].text
    names = tuple(cell.text for cell in table.header) or ("",) * len(rows[0])
    return names, *(tuple(each.text for each in row) for row in rows)
