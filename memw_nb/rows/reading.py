"""Read rows of text from a DataFrame, dicts, a CSV file or a workbook."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from memw_nb import limits
from memw_nb.errors import FormatError, suggest
from memw_nb.rows.cells import as_text
from memw_nb.sessions.delimited import HEADER_LINES, decode, find_header, plain_heading, records

TOTALS = ("total", "totals", "grandtotal", "sum")
TEXT_SUFFIXES, WORKBOOK_SUFFIXES = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm")

Rows: TypeAlias = pd.DataFrame | Iterable[Mapping[str, Any]] | str | os.PathLike[str]
Record = tuple[str, Sequence[str]]


class Row(NamedTuple):
    label: Any
    """Its label in a DataFrame; else its position among the rows, from 0."""
    where: str
    """Its place, for a message."""
    cells: dict[str, str]


def read_rows(source: Rows, needed: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows that hold anything. A column that is asked for goes by the name given, whatever its heading's case.

    Raises
    ------
    FormatError
        If a `needed` column is missing, or the source is damaged, ambiguous or past a limit.
    """
    labels = None
    if isinstance(source, str | os.PathLike):
        found = _file_records(Path(source).expanduser(), needed)
    else:
        frame = source if isinstance(source, pd.DataFrame) else _frame_of(source)
        if frame.shape == (0, 0):
            return []
        found, labels = _frame_records(frame), list(frame.index)
    where, headings = next(found)
    names, rows = _column_names(where, headings, needed, optional), list[Row]()
    for position, (where, cells) in enumerate(found):
        if not any(map(str.strip, cells)):
            continue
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
        named = {name: cells[i] if i < len(cells) else "" for i, name in enumerate(names) if name}
        rows.append(Row(len(rows) if labels is None else labels[position], where, named))
    if labels is None and rows[1:] and plain_heading(next(filter(None, rows[-1].cells.values()), "")) in TOTALS:
        raise FormatError(f"{rows[-1].where}: this reads like a row of totals. Delete it, or move it up if it is not.")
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
    return pd.DataFrame([dict(row) for row in dicts], dtype=object)


def _frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    if len(frame) > limits.ROWS:
        raise FormatError(f"There are too many rows. The limit is {limits.ROWS:,}: do them in parts.")
    yield "The rows", [str(name) for name in frame.columns]
    columns = [column.array for _, column in frame.items()]
    for label, *values in zip(frame.index, *columns, strict=True):
        yield f"Row {label!r}", [as_text(value) for value in values]


def _file_records(file: Path, needed: Sequence[str]) -> Iterator[Record]:
    """From the header on."""
    if not file.is_file():
        raise FormatError(f"{file} is not a file")
    if file.suffix.lower() not in TEXT_SUFFIXES + WORKBOOK_SUFFIXES:
        raise FormatError(f"{file}: rows are read from .csv, .tsv, .txt, .xlsx and .xlsm. Save it as one of those.")
    if file.stat().st_size > limits.ROWS_BYTES:
        raise FormatError(f"{file} is too large: the limit is {limits.ROWS_BYTES >> 20} MB")
    return (_workbook_records if file.suffix.lower() in WORKBOOK_SUFFIXES else _text_records)(file, needed)


def _text_records(file: Path, needed: Sequence[str]) -> Iterator[Record]:
    lines = io.StringIO(decode(file.read_bytes()), newline="").readlines()
    if not (header := find_header(lines, partial(_count_named, needed))):
        raise _no_header(file, needed)
    return records(file, lines, *header, skip_padding=True)


def _workbook_records(file: Path, needed: Sequence[str]) -> Iterator[Record]:
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.ROWS_UNPACKED_BYTES:
                raise FormatError(
                    f"{file} is too large: the limit is {limits.ROWS_UNPACKED_BYTES >> 20} MB when unpacked"
                )
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            sheet, start = _find_sheet(file, book, needed)
            yield from islice(_sheet_records(file, sheet), start, None)
    except (FormatError, PermissionError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise FormatError(f"{file} is no workbook, is damaged, or has a password ({type(error).__name__})") from None


def _find_sheet(file: Path, book: Any, needed: Sequence[str]) -> tuple[Any, int]:
    """The sheet whose header names the most of the columns, and the index of that header."""
    tops = [
        (_count_named(needed, cells), sheet, index)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
        for index, (_, cells) in enumerate(islice(_sheet_records(file, sheet), HEADER_LINES))
    ]
    best = max(tops, key=lambda top: top[0], default=None)
    if not best or not best[0]:
        raise _no_header(file, needed)
    if other := next((sheet for count, sheet, _ in tops if count == len(needed) and sheet is not best[1]), None):
        raise FormatError(
            f"{file}: the sheets {best[1].title!r} and {other.title!r} both have the task's columns. Hide one of them."
        )
    return best[1:]


def _sheet_records(file: Path, sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # some programs state too few rows
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [as_text(cell.value, cell.number_format or "General") if cell.value is not None else "" for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield f"{file}, sheet {sheet.title!r}, row {number}", cells


def _no_header(file: Path, needed: Sequence[str]) -> FormatError:
    """It quotes nothing: a line that is no header may hold a secret."""
    names = ", ".join(map(repr, needed))
    return FormatError(f"{file}: none of its first {HEADER_LINES} lines is a header with the task's columns: {names}")
