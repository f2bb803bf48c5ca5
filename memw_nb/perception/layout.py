"""A screen's structure: its tables, lists, fields, scroll areas and layers. Pixels and trees give the same types."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memw_nb.perception.boxes import Box, Point, area, holds
from memw_nb.perception.reading import Reading
from memw_nb.perception.tokens import Token, text_of
from memw_nb.perception.values import read_values
from memw_nb.sessions.frame import Frame

if TYPE_CHECKING:
    import pandas as pd

SORT_MARKS = "▲▼△▽▴▾▵▿↑↓↕⇅⬆⬇"


@dataclass(frozen=True)
class Cell:
    """A cell of a table, or an item of a list."""

    box: Box
    tokens: tuple[Token, ...] = ()

    @property
    def text(self) -> str:
        """As first read. `Screen.read(cell)` looks closer."""
        return text_of(self.tokens)


Row = tuple[Cell, ...]


@dataclass(frozen=True, repr=False)
class Table:
    """The rows that are in view. Every row has a cell for every column."""

    box: Box
    header: Row
    """Empty if the table has none, or it is out of view."""
    rows: tuple[Row, ...]
    frame: Frame = field(compare=False)

    def read(self) -> list[list[Reading]]:
        """The exact reading of each row's cells, without the header."""
        rows = (([token for cell in row for token in cell.tokens], list(map(written, row))) for row in self.rows)
        return [read_values(self.frame, tokens, boxes) for tokens, boxes in rows]

    def to_dataframe(self) -> "pd.DataFrame":
        """The cells as exact text, under the header's names; a column without a name is called by its position.

        It warns if a cell is in doubt, and `attrs["doubtful"]` lists those cells as (row, column) positions.
        """
        import pandas as pd

        rows = self.read()
        names = column_names([cell.text for cell in self.header]) or None
        table = pd.DataFrame([[reading.text for reading in row] for row in rows], columns=names, dtype=object)
        doubtful = [(r, c) for r, row in enumerate(rows) for c, reading in enumerate(row) if not reading.sure]
        table.attrs["doubtful"] = doubtful
        if doubtful:
            some = ", ".join(f"{rows[r][c].text!r} in row {r}" for r, c in doubtful[:3])
            warnings.warn(f"{len(doubtful)} cells are in doubt, such as {some}: see .attrs['doubtful']", stacklevel=2)
        return table

    def __repr__(self) -> str:
        names = ", ".join(cell.text for cell in self.header if cell.text)
        return f"<Table of {len(self.rows)} rows{names and ': '}{names}>"


def _is_within(row: Row, box: Box) -> bool:
    points = [token.point for cell in row for token in cell.tokens]
    return bool(points) and all(holds(box, point) for point in points)


def column_names(header: Sequence[str]) -> list[str | int]:
    """Without a sorted column's arrow, unless only that tells two apart. A nameless column has its position."""
    bare = [text.strip(SORT_MARKS).strip() or text for text in header]
    return [(name if bare.count(name) == 1 else header[i]) or i for i, name in enumerate(bare)]


def written(cell: Cell) -> Box:
    """The part of a cell to read: all of it, but for the pictures before and after its text."""
    left, top, right, bottom = cell.box
    texts = [token.box for token in cell.tokens if token.kind in ("text", "button", "field")]
    for picture in (token.box for token in cell.tokens if token.kind in ("icon", "checkbox")):
        if all(picture[2] <= text[0] for text in texts):
            left = max(left, picture[2] + 1)
        elif all(picture[0] >= text[2] for text in texts):
            right = min(right, picture[0] - 1)
    return min(left, right - 1), top, right, bottom


@dataclass(frozen=True)
class ItemList:
    """Things of one kind, one after the other: lines of a list, or cards."""

    box: Box
    items: tuple[Cell, ...]


@dataclass(frozen=True)
class Field:
    """A form's field or checkbox, with its label."""

    label: str
    control: Token
    value: str | bool
    """The text in a field as first read, or whether a checkbox is ticked. `Screen.read(field.control)` looks closer."""


@dataclass(frozen=True)
class ScrollArea:
    box: Box
    more: frozenset[str]
    """Where there is more to see: "above", "below", "left", "right"."""


@dataclass(frozen=True)
class Layer:
    kind: str
    """"window", "dialog", "popover", "menu" (an open drop-down list too) or "notification"."""
    box: Box
    title: str = ""


@dataclass(frozen=True, repr=False)
class Layout:
    tables: tuple[Table, ...] = ()
    lists: tuple[ItemList, ...] = ()
    fields: tuple[Field, ...] = ()
    scroll_areas: tuple[ScrollArea, ...] = ()
    layers: tuple[Layer, ...] = ()
    """From back to front."""

    def records_at(self, point: Point) -> tuple[Row, tuple[Row, ...]] | None:
        """The table's row, or else the list's item, that a point is in; and all of its kind. An item is one cell.

        A point in a dialog, a pop-over, a menu or a notification is in no record of what lies behind that.
        """
        over = next((one.box for one in self.layers[::-1] if one.kind != "window" and holds(one.box, point)), None)
        items = [tuple((item,) for item in each.items) for each in self.lists]
        for kind in ([table.rows for table in self.tables], items):
            found = [(row, rows) for rows in kind for row in rows if any(holds(cell.box, point) for cell in row)]
            found = [pair for pair in found if not over or _is_within(pair[0], over)]
            if found:
                return min(found, key=lambda pair: sum(area(cell.box) for cell in pair[0]))
        return None

    def __repr__(self) -> str:
        counts = [f"{len(parts)} {name.replace('_', ' ')}" for name, parts in vars(self).items() if parts]
        return f"<Layout: {', '.join(counts) or 'nothing'}>"
