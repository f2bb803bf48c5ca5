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
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
"""A few names are too little text to tell code pages apart, so there is only the one of Western Windows."""


def decode(data: bytes) -> str:
    """A file's text, with U+FFFD for bytes that are none."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    return data.decode(found["encoding"] or "utf-8", "replace")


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
    """The cells of each record from the line with the index `start` on, after the record's place in the file."""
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
