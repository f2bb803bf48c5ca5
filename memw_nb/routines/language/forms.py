"""The forms of a value: another case, a part of it, or another spelling of a number, a date or a time."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import accumulate, permutations
from typing import Any
from urllib.parse import quote

from memw_nb import limits
from memw_nb.perception.text import same_value
from memw_nb.routines.language.syntax import BELOW, IS, Slot, Target, Value, names_in, ordinal, parts_of
from memw_nb.routines.language.wording import items
from memw_nb.sessions.actions import Open
from memw_nb.sessions.edits import PLACEHOLDER

Values = Mapping[str, str]

ORDINALS = {
    word: place
    for spelling in (
        [ordinal(n) for n in range(1, 21)],
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"],
    )
    for place, word in enumerate(spelling)
}
"""Each with its position, counted from 0."""
_ON = {"on", "yes", "y", "true", "1", "x", "ticked", "checked", "✓"}
_ON |= {"ja", "wahr", "oui", "vrai", "sí", "si", "да", "是"}
_OFF = {"off", "no", "n", "false", "0", "", "unticked", "unchecked", "nein", "falsch", "non", "faux", "нет", "否"}
_FIELDS = {"YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "DD": "%d", "D": "%d"}
_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "A": "%p"}
_FIELD = re.compile("|".join(_FIELDS))
_PICTURE = rf"(?>{_FIELD.pattern}|[ ,./:T-]){{1,20}}"
_CLEAR: tuple[str, ...] = ("YYYY-MM-DD", "DD.MM.YYYY", "YYYY/MM/DD", "MMMM D, YYYY", "MMM D, YYYY", "D MMMM YYYY")
_CLEAR += ("MMMM YYYY", "MMM YYYY", "YYYY-MM-DDTHH:mm", "YYYY-MM-DD HH:mm", "h:mm A", "h:mmA", "HH:mm", "HH:mm:ss")
_CLEAR += ("hA", "h A", "hhmmA", "YYYY MMMM", "D MMM YYYY")
"""The spellings that can be read in one way only."""
_AMBIGUOUS = ("MM/DD/YYYY", "DD/MM/YYYY", "MM-DD-YYYY", "DD-MM-YYYY", "MM/DD/YY", "DD/MM/YY", "MMDDYYYY", "DDMMYYYY")
_WRITTEN = (*_CLEAR, *_AMBIGUOUS, "YYYYMMDD", "hh:mm A", "HHmm")
_UNPADDED = ("M/D/YYYY", "D/M/YYYY", "D.M.YYYY", "H:mm", "DD.MM.YY", "YYYY", "MMMM", "MMM", "MM", "M", "DD", "D")
_DOTTED = r"(?<=[^\W\d])\."
"""The dot of "Rs.50" is no decimal mark."""
_MAGNITUDE = re.compile(r"\d\s?(?:(?:k|K|M|bn|Mio|Mrd|mln)\b|[千万萬亿億])")
LEAST_PHONE_DIGITS = 9
"""So long a number may be grouped in any way. Another grouping of a shorter one may be another date."""


class Unfit(ValueError):
    """A value is missing, or lacks the form that a routine asks for."""


def number_in(text: str) -> Decimal | None:
    """The number that a text is, perhaps with a unit. Commas count only between thousands."""
    found = re.fullmatch(r"-?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)", _number(text.strip()))
    return Decimal(found[0].replace(",", "")) if found else None


def state_in(text: str) -> bool | None:
    """Whether a word says "on" or "off", as people and spreadsheets write them."""
    word = text.strip().casefold()
    return True if word in _ON else False if word in _OFF else None


def place_in(word: str) -> int:
    """The position that "3rd", "third" or "3" names, counted from 0; -1 for "last"."""
    found = re.fullmatch(r"([1-9]\d{0,5})(?:st|nd|rd|th|\.)?", word := word.strip().casefold())
    if not (found or word in ORDINALS or word == "last"):
        raise Unfit(f"{word!r} is no count such as 2nd")
    return int(found[1]) - 1 if found else ORDINALS.get(word, -1)


def moment_in(text: str, picture: str | None = None) -> datetime | None:
    """The date or time that a text is, in this spelling or in one that is clear by itself."""
    return _read_moment(text, picture)[0]


def _read_moment(text: str, picture: str | None = None) -> tuple[datetime | None, set[str]]:
    """The date or time that a text is, and which of its parts the text states."""
    for each in filter(None, (picture, *_CLEAR)) if len(text) < 40 and any(map(str.isdigit, text)) else ():
        with suppress(ValueError, re.error):
            return datetime.strptime(text.strip(), _FIELD.sub(lambda name: _FIELDS[name[0]], each)), _stated(each)
    return None, set()


def _stated(picture: str) -> set[str]:
    """Which of year, month, day and hour a date's spelling has."""
    return set(picture.replace("h", "H")) & set("YMDH")


def moments_in(text: str) -> set[datetime]:
    """Each date that a text may be: 03/04/2026 is two."""
    return {moment for picture in _AMBIGUOUS if (moment := moment_in(text, picture))}


def relates(text: str, relation: str, wanted: str) -> bool | None:
    """Whether a text is another, or is below or above it as a number or a date. None if they are neither."""
    if relation == IS:
        return same_value(text, wanted, any_case=True)
    for read in (number_in, moment_in):
        if (a := read(text)) is not None and (b := read(wanted)) is not None:
            return a < b if relation == BELOW else a > b  # type: ignore[operator]
    return None


def magnitudes(texts: list[str]) -> list[Any] | None:
    """A sort key for each text, if all are dates, numbers of one unit, or like "2h 30m". Else None."""

    def parts(text: str) -> list[int] | None:
        return [int(n) for n in re.findall(r"\d+", text)] if re.fullmatch(r"(\d+ ?[^\W\d]+ ?)+", text) else None

    has_one_unit = len({re.sub(r"[\d.,\s\u2212-]", "", text) for text in texts}) == 1
    readers = (moment_in, number_in, parts) if has_one_unit else (moment_in,)
    return next((found for read in readers if None not in (found := list(map(read, texts)))), None)


def _written(moment: datetime, picture: str) -> str:
    def field(name: re.Match[str]) -> str:
        text = moment.strftime(_FIELDS[name[0]])
        return text.removeprefix("0") if len(name[0]) == 1 else text

    return _FIELD.sub(field, picture)


def _number(text: str) -> str:
    """A number without its currency or unit. A text that says more, as "<5" and "5k" do, stays as it is."""
    unit = r"[^\d().,<>≤≥~±-]"
    signed = text.translate(str.maketrans("\u2212\u2013", "--"))
    found = re.fullmatch(rf"(-?){unit}{{0,4}}?(-?[\d.,]*\d)(?:{unit}|[.,]){{0,5}}", re.sub(_DOTTED, " ", signed))
    return found[1] + found[2] if found and not _MAGNITUDE.search(text) else text


def _digits(text: str) -> str:
    """The digits of a date, a time or a telephone number. An amount keeps its sign and its decimal mark."""
    return re.sub(r"\D", "", text) if re.fullmatch(r"\(?\d+(?:[/:\s)-]+\d+)+", text) else text


def _decimals(text: str, count: str) -> str:
    if (number := number_in(text)) is None or Decimal(written := f"{number:.{count}f}") != number:
        raise Unfit(f"{text!r} is no number with at most {count} decimals")
    return written


def _reckoned(text: str, operation: str, other: str) -> str:
    a, b = number_in(text), number_in(other)
    if a is None or b is None:
        raise Unfit(f"{text if a is None else other!r} is no number")
    return f"{a + b if operation == 'plus' else a - b if operation == 'minus' else a * b:f}"


def _counted_to(text: str) -> list[str]:
    if not (text.strip().isdecimal() and Decimal(text) <= limits.LISTED_VALUES):
        raise Unfit(f"{text[:30]!r} is no count from 0 to {limits.LISTED_VALUES:,}")
    return [str(number) for number in range(1, int(text) + 1)]


def _respelt(text: str, source: str | None, picture: str) -> str:
    moment, stated = _read_moment(text, source)
    if moment is None or not _stated(picture) <= stated:
        raise Unfit(f"{text!r} is no date or time like {source or 'YYYY-MM-DD or HH:mm'} that gives {picture}")
    return _written(moment, picture)


def _words(text: str) -> list[str]:
    return [word for each in text.split() if (word := each.strip(".,;:!?\"'()"))]


def _nth(parts: list[str], place: str) -> str:
    if not -len(parts) <= (at := place_in(place)) < len(parts):
        raise Unfit(f"of {len(parts)} parts, none is the {place}")
    return parts[at]


def _listed(value: str | list[str]) -> list[str]:
    return items(value) if isinstance(value, str) else value


_FORMS: dict[str, Callable[..., Any]] = {
    "upper case": str.upper,
    "lower case": str.lower,
    "number": _number,
    "digits": _digits,
    r"(\d) decimals": _decimals,
    "decimal comma": lambda text: text.translate(str.maketrans(".,", ",.")),
    rf"([1-9]\d{{0,3}}(?:st|nd|rd|th)|last|{'|'.join(ORDINALS)}|\{{[^{{}}]+\}}) word": lambda text, place: _nth(
        _words(text), place
    ),
    rf"(?:({_PICTURE}) )?as ({_PICTURE})": _respelt,
    r"(plus|minus|times) (\{[^{}]+\}|\d{1,9}(?:\.\d{1,9})?)": _reckoned,
    "from 1": _counted_to,
    r"split at ([^\s'\"{}])": lambda text, mark: [part.strip() for part in text.split(mark) if part.strip()],
    "(first|last)": lambda value, place: _nth(_listed(value), place),
    "all but the (first|last)": lambda value, end: _listed(value)[1:] if end == "first" else _listed(value)[:-1],
}


def require_form(form: str) -> None:
    if len(form) > 60 or not any(re.fullmatch(pattern, form) for pattern in _FORMS):
        raise ValueError(
            f"{form[:30]!r} is no form of a value. What would fit there: upper case, lower case, number, digits, "
            "2 decimals, decimal comma, plus {n}, minus {n}, times {n}, 3rd word, last word, as DD.MM.YYYY, "
            "split at /, from 1, first, last, all but the last"
        )


def in_form(value: Any, form: str, values: Values) -> Any:
    found, change = next((found, _FORMS[pattern]) for pattern in _FORMS if (found := re.fullmatch(pattern, form)))
    if not isinstance(value, str) and "first" not in found.re.pattern:
        raise Unfit(f"a list has no form {form!r}")
    return change(value, *(values[each[1:-1]] if each and each[0] == "{" else each for each in found.groups()))


def _evaluate(slot: Slot, values: Values) -> Any:
    if missing := [name for name in slot.names if name not in values]:
        raise Unfit(f"{{{missing[0]}}} has no value yet")
    results = []
    for name, *forms in slot.readings:
        results.append(values[name])
        for form in forms:
            results[-1] = in_form(results[-1], form, values)
    if any(result != results[0] for result in results):
        raise Unfit(f"the demonstrations did not tell which of {slot} is meant, and today they differ")
    return results[0]


def fill(value: Value, values: Values) -> str:
    """The text with today's values in its slots. A wildcard stays as it is written."""
    parts = [
        part if isinstance(part, str) else str(part) if part.is_wildcard else _evaluate(part, values)
        for part in value.parts
    ]
    if not all(isinstance(part, str) for part in parts):
        raise Unfit(f"{value} is a list, where one text is needed")
    return "".join(parts)


def with_values(part: object, values: Values) -> str:
    """A part of a routine in words, with the values in it that are known."""
    text = str(part)
    for value in (own for own in parts_of(part, Value) if set(names_in(own)) <= values.keys()):
        text = text.replace(str(value), repr(fill(value, values).removeprefix("{*}").removesuffix("{*}")))
    for nth in (target.nth for target in parts_of(part, Target)):
        text = text.replace(str(nth), values[nth.text]) if isinstance(nth, Slot) and nth.text in values else text
    return text


def members(slot: Slot, values: Values) -> list[str]:
    """The list that a slot gives with today's values."""
    return _listed(_evaluate(slot, values))


def forms_that_give(wanted: str, value: str) -> Iterator[tuple[float, str]]:
    """Each form in which a value is the wanted text, with its cost. The value itself has the form ""."""
    if value == wanted:
        yield 0, ""
        return
    forms = [(0.2, form) for form in ("upper case", "lower case")]
    if any(map(str.isdigit, value)):
        forms += [(0.3, "number"), (0.3, "digits"), (0.4, "decimal comma"), (0.5, "2 decimals")]
        sources = [""] if moment_in(value) else [f"{each} " for each in _AMBIGUOUS if moment_in(value, each)]
        forms += [
            (0.6 + 0.1 * (to in _UNPADDED), f"{source}as {to}") for source in sources for to in (*_WRITTEN, *_UNPADDED)
        ]
    if wanted in (parts := _words(value)) and parts[1:]:
        forms += [(0.8, "last word"), (0.9, f"{ordinal(parts.index(wanted) + 1)} word")]
    forms += [(0.85, f"split at {mark}: {end}") for mark in "@/" if mark in value for end in ("first", "last")]
    for cost, form in forms:
        with suppress(Unfit):
            if _evaluate(Slot(f"value: {form}"), {"value": value}) == wanted:
                yield cost, form


def sums_that_give(wanted: str, values: Values) -> Iterator[Slot]:
    """Each sum, difference and product of two values that is the wanted text."""
    numbers = [name for name, value in values.items() if ":" not in name and number_in(value) is not None]
    for a, b in permutations(numbers, 2):
        for operation in ("plus", "minus", "times") if a < b else ("minus",):
            result = _reckoned(values[a], operation, values[b])
            yield from (
                Slot(": ".join(filter(None, [a, f"{operation} {{{b}}}", form])))
                for _, form in forms_that_give(wanted, result)
            )


def is_reformatted(wanted: str, shown: str) -> bool:
    """Whether a control shows the wanted value, as it is or in a format of its own, with nothing lost or gained."""
    if same_value(wanted, shown, any_case=True):
        return True
    if re.fullmatch(r"-?[\d,]*\.?\d+", wanted) and (number := number_in(shown)) is not None:
        return (
            number == number_in(wanted)
            and not re.match(r"-?0\d", wanted)
            and not re.search(r"^[^\W\d]|\d[^\W\d]", shown)
        )
    if (moment := moment_in(wanted) or moment_in(shown)) and moment in moments_in(wanted) & moments_in(shown):
        months = [_read_moment(text)[1] == set("YM") for text in (wanted, shown)]
        return months[0] == months[1]  # a month is not its first day
    if re.fullmatch(r"[\d\s()/+]+|\+?\d+(?:[\s-]\d+)+", wanted):
        return _is_regrouped(wanted, shown)
    # A mask adds marks between the characters, and takes none away.
    return wanted.isalnum() and wanted.casefold() == re.sub(r"(?<=\w)[\s-]+(?=\w)", "", shown).casefold()


def _is_regrouped(wanted: str, shown: str) -> bool:
    """Whether two texts have the same digits in other groups. A sign or a decimal mark is no grouping."""
    ours, theirs = (re.findall(r"\d+", text) for text in (wanted, shown))
    if "".join(ours) != "".join(theirs) or not re.fullmatch(r"[+(\d][\d\s()/:.-]*\d", shown) or shown.count(".") == 1:
        return False
    our_ends, their_ends = (set(accumulate(map(len, groups))) for groups in (ours, theirs))
    return our_ends <= their_ends or max(our_ends) >= LEAST_PHONE_DIGITS


def address(value: Value, values: Values) -> Open:
    """The action that opens an address. A value within it stays one part of it, whatever it holds."""

    def part(slot: Slot) -> str:
        if (text := fill(Value((slot,)), values)) in (".", ".."):
            raise Unfit(f"{text!r} cannot stand in an address: it would lead to another page")
        return text if value.slot or PLACEHOLDER.fullmatch(text) else quote(text, safe="")

    try:
        return Open("".join(each if isinstance(each, str) else part(each) for each in value.parts))
    except ValueError as error:
        raise Unfit(str(error)) from None
