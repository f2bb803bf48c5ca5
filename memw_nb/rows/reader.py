"""Read rows of text from a DataFrame, dicts, a CSV file or a workbook."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from memw_nb import limits
from memw_nb.errors import FormatError, suggest
from memw_nb.rows.cells import Record, as_text, unclear
from memw_nb.rows.workbooks import workbook_records
from memw_nb.sessions.delimited import HEADER_LINES, decode, plain_heading, records, require_encoding

TOTALS = ("total", "totals", "grandtotal", "sum")
TEXT_SUFFIXES, WORKBOOK_SUFFIXES = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm")

Rows: TypeAlias = pd.DataFrame | Iterable[Mapping[str, Any]] | str | os.PathLike[str]
_LACKING = 'is missing from its row. For an empty value, give "", or in a file the delimiter'


@dataclass(frozen=True)
class FileOptions:
    """What a file of rows cannot tell by itself."""

    encoding: str | None = None
    hidden_rows: str | None = None

    def __post_init__(self) -> None:
        if self.hidden_rows not in (None, "run", "skip"):
            raise ValueError(f'hidden_rows is "run" or "skip", not {self.hidden_rows!r}')
        require_encoding(self.encoding)


class Row(NamedTuple):
    label: Any
    """Its label in a DataFrame; else its position among the rows, from 0."""
    where: str
    """Its place, for a message."""
    cells: dict[str, str]


def read_rows(source: Rows, needed: Sequence[str], optional: Sequence[str], options: FileOptions) -> list[Row]:
    """The rows that hold anything. A column that is asked for goes by the name given, whatever its heading's case.

    Raises
    ------
    FormatError
        If a `needed` column is missing, or the source is damaged, ambiguous or past a limit.
    """
    labels = None
    if isinstance(source, str | os.PathLike):
        found = _file_records(Path(source).expanduser(), needed, options.encoding)
    else:
        frame = source if isinstance(source, pd.DataFrame) else _frame_of(source)
        if frame.shape == (0, 0):
            return []
        found, labels = _frame_records(frame), list(frame.index)
    if not (header := next(found, None)):  # the message quotes no line, since one may hold a secret
        raise FormatError(f"{source}: none of its first {HEADER_LINES} lines is a header with the columns {needed}")
    where, headings, _ = header
    names, rows = _column_names(where, headings, needed, optional), list[Row]()
    is_apart, note = False, None
    for position, (where, cells, is_hidden) in enumerate(found):
        filled = sum(bool(cell.strip()) for cell in cells)
        if not filled or (is_hidden and options.hidden_rows == "skip"):
            is_apart |= not filled and bool(rows)
            continue
        if is_hidden and not options.hidden_rows:
            raise FormatError(
                f"{where}: the row is hidden, as by a filter. Say what to do with hidden rows: "
                'hidden_rows="skip" or hidden_rows="run" (--hidden-rows).'
            )
        if labels is None and _count_named(needed, cells) == len(needed):
            if [*map(plain_heading, filter(None, cells))] == [*map(plain_heading, filter(None, headings))]:
                continue
            raise FormatError(f"{where}: this reads like a second header. Keep one header, with one table under it.")
        if any(map(str.strip, cells[len(names) :])):
            raise FormatError(
                f"{where}: the row has more cells than the header. Put quotation marks round text that holds the "
                "delimiter, or give the column a heading."
            )
        if len(rows) == limits.ROWS:
            raise FormatError(f"{where}: there are too many rows. The limit is {limits.ROWS:,}: do them in parts.")
        named = {name: cells[i] if i < len(cells) else unclear("", _LACKING) for i, name in enumerate(names) if name}
        is_lone = filled == 1 and not all(named[name].strip() for name in needed)
        is_apart, note = is_apart and is_lone, (note or where) if is_apart and is_lone else None
        rows.append(Row(len(rows) if labels is None else labels[position], where, named))
    if labels is None and rows[1:] and plain_heading(next(filter(None, rows[-1].cells.values()), "")) in TOTALS:
        raise FormatError(f"{rows[-1].where}: this reads like a row of totals. Delete it, or move it up if it is not.")
    if labels is None and note:
        raise FormatError(f"{note}: this reads like a note under the table. Delete it, or the empty row above it.")
    return rows


def _key(heading: str) -> str:
    return plain_heading(heading) or heading.strip()


def _count_named(needed: Sequence[str], cells: Sequence[str]) -> int:
    keys = set(map(_key, cells))
    return sum(_key(name) in keys for name in needed)


def _column_names(where: str, headings: Sequence[str], needed: Sequence[str], optional: Sequence[str]) -> list[str]:
    """A name for each column; "" for one that has no heading."""
    if len(headings) > limits.COLUMNS:
        raise FormatError(f"{where}: there are {len(headings):,} columns, and the limit is {limits.COLUMNS}")
    names = [heading.strip() for heading in headings]
    for name in (*needed, *optional):
        alike = [i for i, heading in enumerate(headings) if _key(heading) == _key(name)]
        # "Price (EUR)" will do for "price", but not for "price (USD)".
        fitting = [i for i in alike if "(" not in name or names[i].casefold() == name.casefold()]
        if len(fitting) > 1:
            both = " and ".join(repr(names[i]) for i in fitting[:2])
            raise FormatError(f"{where}: the columns {both} both mean {name!r}. Rename or remove one.")
        if fitting:
            names[fitting[0]] = name
        elif name in needed:
            raise FormatError(f"{where}: the task needs a column {name!r}. {suggest(name, filter(None, names))}")
    return [f"{name}_{i + 1}" if name and name in names[:i] else name for i, name in enumerate(names)]


def _frame_of(source: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    dicts = list(islice(source, limits.ROWS + 1)) if isinstance(source, Iterable) else None
    if dicts is None or isinstance(source, Mapping) or not all(isinstance(row, Mapping) for row in dicts):
        raise TypeError("rows is a DataFrame, a list with a dict for each row, or the path of a .csv or .xlsx file")
    lacking = dict.fromkeys((name for row in dicts for name in row), unclear("", _LACKING))
    return pd.DataFrame([lacking | dict(row) for row in dicts], dtype=object)


def _frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    if len(frame) > limits.ROWS:
        raise FormatError(f"There are too many rows. The limit is {limits.ROWS:,}: do them in parts.")
    yield Record("The rows", [str(name) for name in frame.columns])
    columns = [column.array for _, column in frame.items()]
    for label, *values in zip(frame.index, *columns, strict=True):
        yield Record(f"Row {label!r}", [as_text(value) for value in values])


def _file_records(file: Path, needed: Sequence[str], encoding: str | None) -> Iterator[Record]:
    """The file's records, from its header on."""
    if not file.is_file():
        raise FormatError(f"{file} is not a file")
    if file.suffix.lower() not in TEXT_SUFFIXES + WORKBOOK_SUFFIXES:
        raise FormatError(f"{file}: rows are read from .csv, .tsv, .txt, .xlsx and .xlsm. Save it as one of those.")
    if file.stat().st_size > limits.ROWS_BYTES:
        raise FormatError(f"{file} is too large: the limit is {limits.ROWS_BYTES >> 20} MB")
    merit = partial(_count_named, needed)
    if file.suffix.lower() in WORKBOOK_SUFFIXES:
        return workbook_records(file, merit, len(needed))
    return (Record(*each) for each in records(file, decode(file, file.read_bytes(), encoding), merit, True))
