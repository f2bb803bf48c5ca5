"""The rows of a workbook, as its cells show them."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from memw_nb import limits
from memw_nb.errors import FormatError
from memw_nb.rows.cells import IS_ERROR, Record, as_text, unclear
from memw_nb.sessions.delimited import HEADER_LINES

_TRUE = ("1", "true")
_EAST_ASIAN = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd") | {32: "h:mm", 33: "h:mm:ss"}
"""Built-in formats that openpyxl takes for General."""
_UNCALCULATED = "holds a formula that was never calculated. Open the file in a spreadsheet program, and save it"
_MERGED = "is merged with another. Unmerge them, and give each its value"


def workbook_records(file: Path, merit: Callable[[Sequence[str]], int], full: int) -> Iterator[Record]:
    """The records, from the header on, of the visible sheet whose header has the highest `merit`.

    It raises FormatError if two sheets have the `full` merit, or the file is damaged.
    """
    try:
        is_stale = _awaits_calculation(file)
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            tops = [(merit(cells), s, i) for s in sheets for i, cells in enumerate(islice(_texts(s), HEADER_LINES))]
            most, best, start = max(tops, key=lambda top: top[0], default=(0, book, 0))
            if other := next((sheet for count, sheet, _ in tops if count == full and sheet is not best), None):
                raise FormatError(
                    f"{file}: the sheets {best.title!r} and {other.title!r} both have the task's columns. Hide one."
                )
            yield from _records(file, best, start, is_stale) if most else ()
    except (FormatError, PermissionError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise FormatError(f"{file} is no workbook, is damaged, or has a password ({type(error).__name__})") from None


def _awaits_calculation(file: Path) -> bool:
    """Whether a workbook asks to be calculated on opening. A library that writes formulas stores 0 for each."""
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.ROWS_UNPACKED_BYTES:
            raise FormatError(f"{file} is too large: the limit is {limits.ROWS_UNPACKED_BYTES >> 20} MB when unpacked")
        parts = [name for name in archive.namelist() if name.rpartition("/")[2].startswith("workbook")]
        settings = [ElementTree.fromstring(archive.read(name)) for name in parts if name.endswith(".xml")]
    return any(each.get("fullCalcOnLoad") in _TRUE for part in settings for each in part.iterfind("{*}calcPr"))


def _records(file: Path, sheet: Any, start: int, is_stale: bool) -> Iterator[Record]:
    """The rows from the index `start` on, with what is hidden or in doubt marked so."""
    (hidden, spans), width = _layout(sheet, is_stale), 0
    for number, cells in islice(enumerate(_texts(sheet), 1), start, None):
        for first, last, text, why in spans.get(number, ()):
            cells += [""] * (min(last, limits.COLUMNS) - len(cells))
            cells[first - 1 : last] = [unclear(text, why) for _ in cells[first - 1 : last]]
        width = width or len(cells)
        cells += [""] * (width - len(cells))  # a sheet does not store its empty cells
        yield Record(f"{file}, sheet {sheet.title!r}, row {number}", cells, number in hidden)


def _texts(sheet: Any) -> Iterator[list[str]]:
    """The stored values of each row."""
    sheet.reset_dimensions()  # some programs state too few rows
    for row in sheet.iter_rows():
        cells = ["" if cell.value is None else _text(cell, sheet.parent.epoch) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _text(cell: Any, epoch: Any) -> str:
    value, code = cell.value, cell.style_array.numFmtId
    if isinstance(value, str):
        return unclear(value, IS_ERROR) if cell.data_type == "e" else unescape(value)
    if code in BUILTIN_FORMATS or code >= BUILTIN_FORMATS_MAX_SIZE or cell.data_type != "n":
        return as_text(value, cell.number_format)
    # In some languages, one of the date formats shows a time.
    if code in _EAST_ASIAN and 0 <= value < 2_958_466 and ("h" in _EAST_ASIAN[code] or value % 1 == 0):
        return as_text(from_excel(value, epoch), _EAST_ASIAN[code])
    return unclear(str(value), "is shown in a format that depends on the computer's language. Enter it as text")


def _layout(sheet: Any, is_stale: bool) -> tuple[set[int], dict[int, list[tuple[int, int, str, str]]]]:
    """The hidden rows, and for each row its doubtful spans: (first column, last column, text, why), from 1.

    openpyxl's streaming reader tells neither.
    """
    hidden, spans, number = set(), defaultdict(list), 0

    def mark(cells: str, text: str, why: str, keeps_first: bool = False) -> None:
        left, top, right, bottom = range_boundaries(cells)
        for row in range(top, min(bottom, top + limits.ROWS) + 1):
            spans[row].append((left + (keeps_first and row == top), right, text, why))

    with sheet._get_source() as source:
        for _, element in ElementTree.iterparse(source):
            if element.tag.endswith("}mergeCell"):
                mark(element.attrib["ref"], "", _MERGED, keeps_first=True)
            elif element.tag.endswith("}row"):
                number = int(element.get("r", number + 1))
                if element.get("hidden") in _TRUE or element.get("ht") == "0":
                    hidden.add(number)
                for column, cell in enumerate(element, 1):
                    formula, has_value = cell.find("{*}f"), cell.findtext("{*}v") or cell.get("t") == "str"
                    if formula is not None and (is_stale or not has_value):
                        place = cell.get("r", f"{get_column_letter(column)}{number}")
                        mark(formula.get("ref", place) if formula.get("t") == "array" else place, "=", _UNCALCULATED)
                element.clear()
    return hidden, spans
