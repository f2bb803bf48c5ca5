"""Comparing texts: labels loosely, values exactly. And guessing which words are data."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LOOKALIKES = str.maketrans("i1|0", "lllo")
_SHORTCUT = re.compile(r"(?i)^((ctrl|shift|alt|cmd|meta|super)\s?\+\s?)+\S{1,10}( \w+)?$|^F\d{1,2}$")
_DATA = re.compile(r"\d|\w[.@_+]\w|^[/~]\w|\w[/\\]\w+[/\\]|:\\")
_FIGURE = re.compile(r"[-(<>]?[$€£¥]?(?:(?<!\w)[.,])?\d+(?:[^\w\s]\d+)*(?:[%)]|-(?!\w))?")
_DIGIT_FOR_LETTER = re.compile(r"(?<=[^\W\d])[01](?![\d.,])|(?<![\d.,-])[01](?=[^\W\d])")
_SAME_CHARACTER = str.maketrans("\u2212\u2010\u2011", "---", "\u200b\u00ad")
_QUOTED = re.compile(r"""["“«「][^"”»」]{1,80}["”»」]|(?<!\w)['‘][^'’]{1,80}['’](?!\w)""")


def is_cjk(text: str) -> bool:
    return re.search(f"[{_CJK}]", text) is not None


@lru_cache(50_000)
def plain(text: str) -> str:
    """A label without case, accents, spaces, punctuation and look-alike letters. Never compare values by it."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text).casefold() if char.isalnum())
    return letters.translate(_LOOKALIKES) or "".join(text.split())


def figures(text: str) -> list[str]:
    """The numbers in a text as they are written: with their signs, decimal marks and leading zeros."""
    return _FIGURE.findall(unicodedata.normalize("NFKC", text).translate(_SAME_CHARACTER))


def same_value(a: str, b: str, *, any_case: bool = False) -> bool:
    """Equal to a reader: only the amount of white space, and how a character is encoded, may differ."""
    first, second = (unicodedata.normalize("NFC", text).translate(_SAME_CHARACTER) for text in (a, b))
    return first.casefold().split() == second.casefold().split() if any_case else first.split() == second.split()


def same_wording(a: str, b: str) -> bool:
    """The same letters, in plain form, and exactly the same numbers. OCR's "0K" is "OK"."""
    if plain(a) != plain(b):
        return False
    if figures(a) and figures(b):
        return figures(a) == figures(b)
    return not figures(_DIGIT_FOR_LETTER.sub("", f"{a} {b}"))


def is_unfinished(text: str) -> bool:
    """Whether a value is cut short, or is still to come, as "Loading…" is."""
    return text.endswith(("…", "..."))


def is_shortcut(text: str) -> bool:
    return _SHORTCUT.match(text) is not None


@lru_cache(50_000)
def split_words(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words of a text, in plain form: those that read as the program's own, and those that read as data.

    Data is a number, a date, a file name, an address, or anything in quotes. Chinese counts in pairs of characters.
    """
    if is_shortcut(text):
        return (plain(text),), ()
    own, data = [], [plain(word) for quote in _QUOTED.findall(text) for word in quote.split()]
    for word in re.findall(rf"[{_CJK}]+|[^\s{_CJK}]+", _QUOTED.sub(" ", text)):
        if is_cjk(word):
            own += [word[i : i + 2] for i in range(max(1, len(word) - 1))]
        elif _DATA.search(word):
            data.append(plain(word))
        elif sum(char.isalpha() for char in word) >= 2:
            own.append(plain(word))
    return tuple(own), tuple(data)


def same_label(a: str, b: str) -> bool:
    """Equal but for a slip of OCR. "Save" is not "Save All", "Enable" not "Disable", and "Row 12" not "Row 13"."""
    first, second = plain(a), plain(b)
    if first == second:
        return bool(first) and same_wording(a, b)
    shorter = min(len(first), len(second))
    if figures(a) or figures(b) or is_cjk(first):
        return False
    if re.sub(r"(.)\1", r"\1", first) == re.sub(r"(.)\1", r"\1", second):
        return shorter >= 3
    if shorter < 7 or Levenshtein.distance(first, second) > 1 + shorter // 25:
        return False
    # The slip must not be a whole word: "Plan A" is not "Plan B".
    odd = {plain(word) for word in a.split()} ^ {plain(word) for word in b.split()}
    return all(len(word) > 3 for word in odd)


def shows(screen_text: str, typed: str) -> bool:
    """Whether something like what was typed can be read in a text. It is lenient, to find secrets; see `contains`."""
    seen, wanted = plain(screen_text), plain(typed)
    if len(wanted) < 6 or len(seen) < 0.8 * len(wanted):
        return bool(wanted) and wanted in seen
    return fuzz.partial_ratio(wanted, seen) >= 85


def contains(screen_text: str, typed: str) -> bool:
    """Whether what was typed can be read in a text. Its letters may slip, but not its numbers."""
    seen = {figure.strip("()") for figure in figures(screen_text)}
    return shows(screen_text, typed) and all(figure.strip("()") in seen for figure in figures(typed))
