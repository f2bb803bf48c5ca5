"""The ways in which a value may be written differently when it is typed."""

import re
from collections.abc import Callable


def _number(text: str) -> str:
    """Without a currency or a unit, and with its sign. A text that is more than one number stays as it is."""
    found = re.fullmatch(r"([-\u2212]?)[^\d()-]{0,4}?([-\u2212]?\d[\d.,]*\d|-?\d)[^\d()-]{0,5}", text)
    return (found[1] + found[2]).replace("\u2212", "-") if found else text


def _digits(text: str) -> str:
    """Of a date, a time or a telephone number. An amount keeps its sign and its decimal mark."""
    return re.sub(r"\D", "", text) if re.fullmatch(r"\(?\d+(?:[/:\s)-]+\d+)+", text) else text


SPELLINGS = (str, str.upper, str.lower, _number, _digits)


def spelling_of(value: str, typed: str) -> Callable[[str], str] | None:
    return next((spelling for spelling in SPELLINGS if spelling(value) == typed), None)
