"""A cell of a workbook or a DataFrame as the text that would be typed."""

import re
from datetime import datetime, time
from decimal import Decimal
from numbers import Integral, Real

import pandas as pd

DIGITS = 15
"""As many as a spreadsheet keeps. Any further ones are the noise of binary fractions."""
_DECORATION = re.compile(r'\[[^\]]*\]|[_*].|["\\\s$€£¥]')
_NUMBER_FORMAT = re.compile(r"[#,]*(?P<whole>0*)(?:\.(?P<least>0*)(?P<further>#*))?")


class Unclear(str):
    """The text of a cell that could be typed in more than one way. That matters only in a column which is used."""

    why: str


def unclear(text: str, why: str) -> Unclear:
    cell = Unclear(text)
    cell.why = why
    return cell


def as_text(value: object, number_format: str = "General") -> str:
    """Nothing is "", 12.0 is "12", a date is in ISO form, and a number has the zeros that its format shows."""
    if isinstance(value, str):
        return value
    if not pd.api.types.is_scalar(value):
        return unclear(str(value), f"is a {type(value).__name__}, and not text or a number")
    if pd.isna(value):
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    number = Decimal(str(value) if isinstance(value, Integral) else f"{float(str(value)):.{DIGITS}g}")
    if not isinstance(value, Integral) and abs(number) >= 10**DIGITS:
        return unclear(f"{number:f}", f"is a number of more than {DIGITS} digits, and may have lost some. Give text")
    return f"{number:f}" if number_format.casefold() in ("general", "@") else _formatted(number, number_format)


def _formatted(number: Decimal, number_format: str) -> str:
    shape = _NUMBER_FORMAT.fullmatch(_DECORATION.sub("", number_format.split(";")[0]))
    if not shape:
        return unclear(f"{number:f}", f"is a number shown in the format {number_format!r}. Enter it as text")
    whole, _, fraction = f"{abs(number):f}".partition(".")
    least, further = shape["least"] or "", shape["further"] or ""
    if len(fraction) > len(least + further):
        return unclear(f"{number:f}", "holds more decimals than it shows. Round it with ROUND, or show them all")
    fraction = fraction.ljust(len(least), "0")
    return "-" * (number < 0) + whole.zfill(len(shape["whole"])) + (f".{fraction}" if fraction else "")
