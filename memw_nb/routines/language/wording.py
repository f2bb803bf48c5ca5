"""Matching a task to a routine's wording. Case, punctuation and fillers make no difference; any other word does."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from memw_nb.routines.language.syntax import Slot, Value
from memw_nb.routines.language.vocabulary import says

FILLERS = {"the", "a", "an", "please", "then", "and", "now", "also", "my", ","}
NEGATIONS = ("not", "don't", "never", "no", "without", "except", "undo", "unless", "but", "不", "别")
JOINERS = {",", "and", "和"}
NOTHING = {"nothing", "none"}
LONGEST_VALUE = 40
"""In words, where no quotes tell its end."""
MOST_FILLERS = 4
"""In a row."""
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_QUOTED = r'"([^"]*)"|“([^“”]*)”|„([^„“]*)“|«([^«»]*)»|「([^「」]*)」|(?<!\w)[\'‘]([^\'‘’]*)[\'’](?!\w)'
_LETTER = rf'[^\s,，、"。.;:!?{_CJK}]|(?<=\d),(?=\d{{3}}\b)'
_WORD = re.compile(rf"{_QUOTED}|(?P<plain>(?:(?<![.;:!?])[.;:!?]*+(?:{_LETTER}))+|[,，、{_CJK}])")
_MARK = "\ue000"


class Word(NamedTuple):
    text: str
    start: int
    end: int
    quoted: bool

    @property
    def key(self) -> str:
        return "," if self.text in ("，", "、") else unicodedata.normalize("NFC", self.text).casefold()


def words(text: str) -> list[Word]:
    """Split a task's wording into words. What stands in quotes is one word."""
    return [Word(m[m.lastindex or 0], *m.span(), m.lastgroup != "plain") for m in _WORD.finditer(text)]


def text_of_words(wording: str, span: list[Word]) -> str:
    return span[0].text if len(span) == 1 else wording[span[0].start : span[-1].end]


def items(value: str) -> list[str]:
    """The members of "a, b and c"."""
    groups: list[list[Word]] = [[]]
    for word in words(value):
        groups.append([]) if not word.quoted and word.key in JOINERS else groups[-1].append(word)
    return [] if value.casefold() in NOTHING else [text_of_words(value, group) for group in groups if group]


def identifier(label: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", label.casefold())[:3]) or "value"


def unused_name(base: str, taken: Container[str]) -> str:
    return next(name for n in range(1, 10_000) if (name := f"{base}_{n}" if n > 1 else base) not in taken)


def _parts(wording: Value) -> list[str | tuple[str, str, str]]:
    """A wording's words; and for a slot its name, with what is joined to it before and after, as in "#{number}"."""
    names = (part.text for part in wording.parts if isinstance(part, Slot))
    parts: list[str | tuple[str, str, str]] = []
    for word in words("".join(p.replace(_MARK, "") if isinstance(p, str) else _MARK for p in wording.parts)):
        before, *rest = word.text.split(_MARK)
        parts += [(next(names), before * (i == 0), after) for i, after in enumerate(rest)] or [word.key]
    return parts


def fixed_words(wording: Value) -> int:
    return sum(isinstance(part, str) and part not in FILLERS for part in _parts(wording))


def read_task(wording: Value, task: str, lists: Container[str] = ()) -> dict[str, str] | None:
    """The task's value for each slot, or None if it is another task. A slot of `lists` keeps its members' quotes.

    Raises ValueError where the task can be parted into values in two ways.
    """
    parts, given = _parts(wording), words(task)
    if len(parts) > 200 or (len(given) > 200 and not lists):
        return {} if [word.key for word in given] == parts else None

    @cache
    def best(i: int, j: int) -> tuple[int, frozenset[tuple[tuple[int, int], ...]]]:
        """The fewest fillers passed over, and up to two ways to the end that pass over so many."""
        if i == len(parts):
            is_over = len(given) - j <= MOST_FILLERS and all(map(_is_filler, given[j:]))
            return len(given) - j, frozenset([()] if is_over else [])
        ways = [
            (cost + later[0], (*span, *way))
            for cost, span, step in _moves(parts, i, given, j, lists)
            for later in [best(*step)]
            for way in later[1]
        ]
        least = min((cost for cost, _ in ways), default=0)
        return least, frozenset(sorted({way for cost, way in ways if cost == least})[:2])

    slots = [part for part in parts if not isinstance(part, str)]
    found = [_values(task, slots, [given[a:b] for a, b in way], lists) for way in best(0, 0)[1]]
    found = [values for values in found if values is not None]
    if len(found) > 1:
        raise ValueError("The task can be parted into its values in more than one way. Put each value in quotes.")
    return found[0] if found else None


def _is_filler(word: Word) -> bool:
    return not word.quoted and word.key in FILLERS


def _moves(
    parts: list[str | tuple[str, str, str]], i: int, given: list[Word], j: int, lists: Container[str]
) -> Iterator[tuple[int, tuple[tuple[int, int], ...], tuple[int, int]]]:
    """The matcher's next steps from part `i` and word `j`: the cost, the words taken as a value, the new place."""
    part, word = parts[i], given[j] if j < len(given) else None
    if word and _is_filler(word) and (j < MOST_FILLERS or not all(map(_is_filler, given[j - MOST_FILLERS : j]))):
        yield 1, (), (i, j + 1)
    if not isinstance(part, str):
        ahead, left = given[j : j + LONGEST_VALUE], len(given) - j
        most = left if part[0] in lists else next((n or 1 for n, w in enumerate(ahead) if w.quoted), len(ahead))
        least = max(1, left - MOST_FILLERS) if i == len(parts) - 1 else 1
        yield from ((0, ((j, j + n),), (i + 1, j + n)) for n in range(least, most + 1))
        return
    parts_values = 0 < i < len(parts) - 1 and not isinstance(parts[i - 1], str) and not isinstance(parts[i + 1], str)
    is_counted = i > 0 and not isinstance(parts[i - 1], str) and given[j - 1].text.isdecimal()  # "1 note", "2 notes"
    if word and (
        word.key == part
        or (is_counted and word.key.removesuffix("s") == part.removesuffix("s"))
        or (parts_values and {part, word.key} <= JOINERS)
    ):
        yield 0, (), (i + 1, j + 1)
    if part in FILLERS and not parts_values:
        yield 1, (), (i + 1, j)


def _values(
    task: str, slots: list[tuple[str, str, str]], spans: list[list[Word]], lists: Container[str]
) -> dict[str, str] | None:
    """Each slot's value, from its words. None if a value holds a negation, or a name gets two values."""
    values: dict[str, str] = {}
    for (name, before, after), span in zip(slots, spans, strict=True):
        text = task[span[0].start : span[-1].end] if name in lists else text_of_words(task, span)
        # In 'to bob but do not send it', the last words are no part of the name.
        if span[1:] and says(" ".join(word.text for word in span if not word.quoted), NEGATIONS):
            return None
        found = re.fullmatch(f"(?is){re.escape(before)}(.*){re.escape(after)}", text)
        if found is None or values.setdefault(name, found[1]) != found[1]:
            return None
    return values
