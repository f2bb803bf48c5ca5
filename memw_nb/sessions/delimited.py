"""Text files as people and spreadsheets write them: any usual delimiter, and titles above the header."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from memw_nb import limits
from memw_nb.errors import FormatError

HEADER_LINES = 20
DELIMITERS = ",;\t|"
_DECOMPOSED = re.compile(".[\u0300-\u036f\u3099\u309a\u1160-\u11ff]+")  # NFC of all would also change some names' kanji


def require_encoding(encoding: str | None) -> None:
    try:
        "text".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError):
        raise ValueError(f'There is no encoding {encoding!r}. It is a name such as "cp1251" or "gbk".') from None


def decode(file: Path, data: bytes, encoding: str | None, errors: str = "strict") -> str:
    """A file's text, in `encoding` or else in Unicode. No code page is guessed: a few names cannot tell them apart."""
    try:
        return data.decode(encoding or json.detect_encoding(data), errors).removeprefix("\ufeff")
    except UnicodeError:
        raise FormatError(
            f'{file} is not in {encoding or "UTF-8"}. Save it as "CSV UTF-8", or name its encoding, as in '
            'encoding="cp1252" for Windows in Western Europe and the Americas (memw run: --encoding).'
        ) from None


def as_typed(text: str) -> str:
    """The text as a keyboard gives it, or no search would find its record: with plain spaces, and accents composed."""
    return _DECOMPOSED.sub(lambda found: normalize("NFC", found[0]), re.sub("[\u00a0\u202f]", " ", text))


def plain_heading(word: str) -> str:
    """A heading without its case, spaces or unit."""
    return re.sub(r"\(.*\)|[\W_]", "", normalize("NFKC", word).casefold())


def records(
    file: Path, text: str, merit: Callable[[Sequence[str]], int], skip_padding: bool = False
) -> Iterator[tuple[str, list[str]]]:
    """Yield each record's place and cells, from the header on; nothing if there is no header.

    The header is the first line, under any delimiter, whose cells have the highest `merit` above 0.
    """
    lines = io.StringIO(text, newline="").readlines()
    tops = [
        (merit(next(csv.reader([line[:10_000]], delimiter=delimiter), [])), index, delimiter)
        for index, line in enumerate(lines[:HEADER_LINES])
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True)
    ]
    most, start, delimiter = max(tops, key=lambda top: top[0], default=(0, 0, ","))
    reader = csv.reader(lines[start:] if most else [], delimiter=delimiter, strict=True, skipinitialspace=skip_padding)
    number = start + 1
    try:
        for cells in reader:
            yield f"{file}, line {number}", cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        is_long = "field limit" in str(error)
        cause = f"a cell is too long: the limit is {limits.CELL_CHARACTERS:,} characters" if is_long else error
        raise FormatError(f"{file}, line {number}: not valid CSV ({cause}). Check its quotation marks.") from None
