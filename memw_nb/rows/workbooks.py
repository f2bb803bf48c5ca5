"""The rows of a workbook, as its cells show them."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from memw_nb import limits
from memw_nb.errors import FormatError
from memw_nb.rows.cells import IS_ERROR, Record, as_text, unclear

_TRUE = ("1", "true")
_EAST_ASIAN = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd") | {32: "h:mm", 33: "h:mm:ss"}
"""Built-in formats that openpyxl takes for General."""
_UNCALCULATED = "holds a formula that was never calculated. Open the file in a spreadsheet program, and save it"
_MERGED = "is merged with another. Unmerge them, and give each its value"


class Span(NamedTuple):
    """Columns of one row, counted from 1, whose stored values are not what a person sees."""

    first: int
    last: int
    text: str
    why: str


class Workbook:
    def __init__(self, file: Path, book: Any, is_stale: bool) -> None:
        self._file, self._epoch, self._is_stale = file, book.epoch, is_stale
        self.sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]

    def texts(self, sheet: Any) -> Iterator[list[str]]:
        """The stored values of each row."""
        sheet.reset_dimensions()  # some programs state too few rows
        for row in sheet.iter_rows():
            cells = ["" if cell.value is None else self._text(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            yield cells

    def records(self, sheet: Any) -> Iterator[Record]:
        """As `texts`, with what is hidden or in doubt marked so."""
        hidden, spans = self._layout(sheet)
        for number, cells in enumerate(self.texts(sheet), 1):
            for first, last, text, why in spans.get(number, ()):
                cells += [""] * (min(last, limits.COLUMNS) - len(cells))
                cells[first - 1 : last] = [unclear(text, why) for _ in cells[first - 1 : last]]
            yield Record(f"{self._file}, sheet {sheet.title!r}, row {number}", cells, number in hidden)

    def _text(self, cell: Any) -> str:
        value, code = cell.value, cell.style_array.numFmtId
        if isinstance(value, str):
            return unclear(value, IS_ERROR) if cell.data_type == "e" else unescape(value)
        if code in BUILTIN_FORMATS or code >= BUILTIN_FORMATS_MAX_SIZE or cell.data_type != "n":
            return as_text(value, cell.number_format)
        # In some languages, one of the date formats shows a time.
        if code in _EAST_ASIAN and 0 <= value < 2_958_466 and ("h" in _EAST_ASIAN[code] or value % 1 == 0):
            return as_text(from_excel(value, self._epoch), _EAST_ASIAN[code])
        return unclear(str(value), "is shown in a format that depends on the computer's language. Enter it as text")

    def _layout(self, sheet: Any) -> tuple[set[int], dict[int, list[Span]]]:
        """The hidden rows, and the spans of each row. openpyxl's streaming reader tells neither."""
        hidden, spans, number = set(), defaultdict(list), 0

        def mark(cells: str, text: str, why: str, keeps_first: bool = False) -> None:
            left, top, right, bottom = range_boundaries(cells)
            for row in range(top, min(bottom, top + limits.ROWS) + 1):
                spans[row].append(Span(left + (keeps_first and row == top), right, text, why))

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
                        if formula is not None and (self._is_stale or not has_value):
                            place = cell.get("r", f"{get_column_letter(column)}{number}")
                            mark(
                                formula.get("ref", place) if formula.get("t") == "array" else place, "=", _UNCALCULATED
                            )
                    element.clear()
        return hidden, spans


@contextmanager
def open_workbook(file: Path) -> Iterator[Workbook]:
    """Any fault of the file, also one that shows only as it is read, is a FormatError."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.ROWS_UNPACKED_BYTES:
                raise FormatError(
                    f"{file} is too large: the limit is {limits.ROWS_UNPACKED_BYTES >> 20} MB when unpacked"
                )
            parts = [name for name in archive.namelist() if name.rpartition("/")[2].startswith("workbook")]
            settings = [ElementTree.fromstring(archive.read(name)) for name in parts if name.endswith(".xml")]
        # A library that writes formulas stores 0 for each, and asks for them to be calculated on opening.
        is_stale = any(each.get("fullCalcOnLoad") in _TRUE for part in settings for each in part.iterfind("{*}calcPr"))
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            yield Workbook(file, book, is_stale)
    except (FormatError, PermissionError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise FormatError(f"{file} is no workbook, is damaged, or has a password ({type(error).__name__})") from None
