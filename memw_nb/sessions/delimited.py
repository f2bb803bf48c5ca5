"""Delimited text as people and spreadsheets write it: any usual delimiter, and titles above the header."""

import csv
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from unicodedata import normalize

import chardet

from memw_nb import limits
from memw_nb.errors import FormatError

HEADER_LINES = 20
DELIMITERS = ",;\t|"
_UNICODE, _LATIN = ("utf-8", "utf-8-sig", "utf-16"), ("cp1252", "cp1250", "cp1254")
_ENCODINGS = (*_UNICODE, *_LATIN, "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp932", "cp949")


def require_encoding(encoding: str | None) -> None:
    try:
        "text".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError):
        raise ValueError(f'There is no encoding {encoding!r}. It is a name such as "cp1251" or "gbk".') from None


def decode(data: bytes, encoding: str | None = None, may_guess: bool = False) -> str:
    """A file's text, with U+FFFD for bytes that are none. It raises ValueError if the encoding is in doubt."""
    found = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    text = data.decode(found or "utf-8", "replace")
    # A few names are too little text to tell code pages apart, so a guess counts only where it makes no difference.
    is_sure = encoding or str(found).lower() in _UNICODE or all(data.decode(c, "replace") == text for c in _LATIN)
    if not (is_sure or may_guess):
        raise ValueError(
            f'it is not in UTF-8, and its bytes do not tell their encoding. Save it as "CSV UTF-8", or name the '
            f"encoding, as in encoding={found or 'cp1252'!r}, and check that the letters are right."
        )
    return text.removeprefix("\ufeff")


def plain_heading(word: str) -> str:
    """A heading without its case, spaces or unit."""
    return re.sub(r"\(.*\)|[\W_]", "", normalize("NFKC", word).casefold())


def find_header(lines: list[str], merit: Callable[[list[str]], int]) -> tuple[int, str] | None:
    """The index of the first line whose cells have the highest merit, and its delimiter. None if none has any."""
    found = [
        (merit(next(csv.reader([line[:10_000]], delimiter=delimiter), [])), index, delimiter)
        for index, line in enumerate(lines[:HEADER_LINES])
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True)
    ]
    best = max(found, key=lambda each: each[0], default=None)
    return best[1:] if best and best[0] else None


def records(
    file: Path, lines: list[str], start: int, delimiter: str, skip_padding: bool = False
) -> Iterator[tuple[str, list[str]]]:
    """Yield each record's place in the file and its cells, from the line with the index `start` on."""
    reader = csv.reader(lines[start:], delimiter=delimiter, strict=True, skipinitialspace=skip_padding)
    while True:
        where = f"{file}, line {start + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            is_long = "field limit" in str(error)
            cause = f"a cell is too long: the limit is {limits.CELL_CHARACTERS:,} characters" if is_long else error
            raise FormatError(f"{where}: not valid CSV ({cause}). Check its quotation marks.") from None
        if cells is None:
            return
        yield where, cells
