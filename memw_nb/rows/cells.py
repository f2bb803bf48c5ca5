"""A cell of a workbook or a DataFrame as the text that would be typed."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import NamedTuple

import pandas as pd

DIGITS = 15
"""As many as a spreadsheet keeps. Any further ones are the noise of binary fractions."""
_DECORATION = re.compile(r'\[[^\]]*\]|[_*].|["\\\s$€£¥]')
_NUMBER_FORMAT = re.compile(r"[#,]*(?P<whole>0*)(?:\.(?P<least>0*)(?P<further>#*))?")
_LITERALS = re.compile(r'"[^"]*"|\[(?!h+\])[^\]]*\]|[_*].|\\')
_CLOCK = re.compile(r"(?P<elapsed>\[)?(?P<hours>h+)\]?:?mm(?P<seconds>:?ss)?(?P<half> ?am/pm)?")
IS_ERROR = "holds a spreadsheet's error in place of a value"


class Record(NamedTuple):
    """A line of a file, or a row of a sheet."""

    where: str
    cells: Sequence[str]
    is_hidden: bool = False


class Unclear(str):
    """The text of a cell that could be typed in more than one way. That matters only in a column which is used."""

    why: str


def unclear(text: str, why: str) -> Unclear:
    cell = Unclear(text)
    cell.why = why
    return cell


def as_text(value: object, cell_format: str | None = None) -> str:
    """Nothing is "", 12.0 is "12", and a date is in ISO form. A workbook's cell is as exact as its format."""
    if isinstance(value, str):
        return value
    if not pd.api.types.is_scalar(value):
        return unclear(str(value), f"is a {type(value).__name__}, and not text or a number")
    if pd.isna(value):
        return ""
    if cell_format and isinstance(value, date | time | timedelta):
        return _moment(value, cell_format) or _in_odd_format(str(value), cell_format)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        return unclear(str(value), "is a duration, which has no one spelling. Give text")
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    number = Decimal(str(value) if isinstance(value, Integral) else f"{float(str(value)):.{DIGITS}g}")
    if (cell_format or not isinstance(value, Integral)) and abs(number) >= 10**DIGITS:
        return unclear(f"{number:f}", f"is a number of more than {DIGITS} digits, and may have lost some. Give text")
    is_general = not cell_format or cell_format.lower() in ("general", "@")
    return f"{number:f}" if is_general else _formatted(number, str(cell_format))


def _moment(value: date | time | timedelta, cell_format: str) -> str | None:
    """The day, the time or both, as far as the format shows them. None if it shows something else, such as a month."""
    shape = _LITERALS.sub("", cell_format.split(";")[0]).lower()
    clock, rest = _CLOCK.search(shape), _CLOCK.sub("", shape)
    shows_day = "m" in rest and re.search("(?<!d)dd?(?!d)", rest) and not re.search(r"[hs]|\.0", rest)
    if shows_day and isinstance(value, date):
        moment = pd.Timestamp(value).round("s")
        # Libraries that write workbooks give a plain date a format with seconds.
        if not clock or (clock["seconds"] and moment.time() == time()):
            return moment.date().isoformat()
        return moment.isoformat(" ", "seconds" if clock["seconds"] else "minutes")
    if not clock or rest.strip():
        return None
    since = value if isinstance(value, timedelta) else pd.Timedelta(f"{value:%H:%M:%S.%f}")
    minutes, seconds = divmod(abs(total := round(since.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    hours = hours if clock["elapsed"] else hours % 24
    hours, half = (hours % 12 or 12, " AM" if hours < 12 else " PM") if clock["half"] else (hours, "")
    text = f"{hours:0{len(clock['hours'])}}:{minutes:02}" + (f":{seconds:02}" if clock["seconds"] else "")
    return "-" * (total < 0) + text + half


def _in_odd_format(text: str, cell_format: str) -> Unclear:
    return unclear(text, f"is shown in the format {cell_format!r}. Enter it as text")


def _formatted(number: Decimal, number_format: str) -> str:
    shape = _NUMBER_FORMAT.fullmatch(_DECORATION.sub("", number_format.split(";")[0]))
    if not shape:
        return _in_odd_format(f"{number:f}", number_format)
    whole, _, fraction = f"{abs(number):f}".partition(".")
    least, further = shape["least"] or "", shape["further"] or ""
    if len(fraction) > len(least + further):
        return unclear(f"{number:f}", "holds more decimals than it shows. Round it with ROUND, or show them all")
    fraction = fraction.ljust(len(least), "0")
    return "-" * (number < 0) + whole.zfill(len(shape["whole"])) + (f".{fraction}" if fraction else "")
