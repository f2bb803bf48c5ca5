"""What a click on the `teach` picture means, when it points at a value and is not sent to the desktop."""

from collections.abc import Container

from memw_nb.errors import MemwError
from memw_nb.perception.labelled import labels_of, read_value, require_readable, table_at, value_at
from memw_nb.perception.screen import Screen
from memw_nb.routines.language.wording import identifier, unused_name
from memw_nb.routines.queries.surroundings import column_of
from memw_nb.sessions.actions import Read

ACT, READ, TABLE, KEY = "Act", "Read value", "Read table", "Row key"
HINTS = {
    READ: "Click the value that a run should read.",
    TABLE: "Click any cell of the table that a run should read.",
    KEY: "Click the text that names the row. A run is given another, and acts in that row.",
}


def default_name(screen: Screen, x: int, y: int, taken: Container[str], is_table: bool = False) -> str:
    """A value is named after its column or its label."""
    value = None if is_table else value_at(screen, (x, y))
    label = value and (column_of(screen, value) or next((text for text, _ in labels_of(screen, value)), ""))
    base = "table" if is_table else identifier(label or "")
    return unused_name(base, taken)


def reading_of(read: Read, screen: Screen) -> str:
    """What a recorded read took, in a few words."""
    if read.table:
        return f"a table with {len(table.rows)} rows in view" if (table := table_at(screen, (read.x, read.y))) else "?"
    return repr(read_value(screen, value).text) if (value := value_at(screen, (read.x, read.y))) else "?"


def text_at(screen: Screen, x: int, y: int) -> str:
    require_readable(Read(x, y), screen)
    value = value_at(screen, (x, y))
    assert value is not None
    if not (reading := read_value(screen, value)).sure or not reading.text:
        raise MemwError("That text cannot be read for sure. Quote it in the task's name instead.")
    return reading.text
