"""Whether a text on the screen says what a value says, whole: its own words loosely, its numbers and slots exactly."""

import re
from collections.abc import Iterable
from dataclasses import replace

from memw_nb.perception.boxes import height, union
from memw_nb.perception.tokens import Token, face, in_lines
from memw_nb.routines.language.forms import Values, fill
from memw_nb.routines.language.syntax import Slot, Value

LONGEST = 500
"""A longer text is no label and no message."""
NUMBER = r"[-\u2212]?\d+(?:[.,:/-]\d+)*"
_NOT_IN_A_NUMBER = r"(?<![\d\u2212])(?<!\d[.,])(?<!(?<!\w)-)", r"(?![.,]?\d)"
_TAKEN = r"(?![.,:;]?\s).+?"  # without the mark and the space that end the words before it
_LOOKALIKES = {"i": "[il1|]", "l": "[il1|]", "o": "[o0]"}


def has_wildcard(value: Value, capture: str | None = None) -> bool:
    return any(isinstance(part, Slot) and (part.is_wildcard or part.text == capture) for part in value.parts)


def matcher(value: Value, values: Values, from_pixels: bool, capture: str | None = None) -> re.Pattern[str]:
    """The pattern of a value, for `fits`. The slot named `capture` is the group "taken", and `{#1}` is "n1"."""
    parts, seen = [], set()
    for earlier, part, later in zip(("", *value.parts), value.parts, (*value.parts[1:], ""), strict=False):
        if part == " " and Slot("*") in (earlier, later) and isinstance(earlier, Slot) and isinstance(later, Slot):
            parts.append(r"(?<![^\s(])" if earlier == Slot("*") else r"(?![^\s,:;)])")  # a word's edge, also the text's
        elif isinstance(part, str):
            is_counted = isinstance(earlier, Slot) and earlier.text.startswith("#")
            noun = re.match(r" [^\W\d_]+(?=s\b)", part) if is_counted else None  # "1 row", for "2 rows"
            pieces = [noun[0], part[noun.end() + 1 :]] if noun else [part]
            parts.append("s?".join(_loosely(piece, from_pixels) for piece in pieces))
        elif part.text in seen:
            parts.append(f"(?P={_group(part, capture)})")
        elif part.text == capture or (part.text[1:].isdigit() and part.is_wildcard):
            seen.add(part.text)
            parts.append(f"(?P<{_group(part, capture)}>{_TAKEN if part.text == capture else NUMBER})")
        else:
            parts.append(
                {"*": "(.*?)", "#": NUMBER}.get(part.text) or _exactly(fill(Value((part,)), values), from_pixels)
            )
    # Wildcards backtrack into each other, so a text that lacks one of the words is turned away first.
    words = (word for part in value.parts if isinstance(part, str) for word in re.findall(r"[^\W\d_]+", part))
    guards = "".join(f"(?=.*?{_loosely(word.removesuffix('s'), from_pixels)})" for word in words)
    return re.compile(guards + r"[^\w\u2212-]*?" + "".join(parts) + r"[\s.!:…]*", re.IGNORECASE | re.DOTALL)


def _group(slot: Slot, capture: str | None) -> str:
    return "taken" if slot.text == capture else f"n{slot.text[1:]}"


def _exactly(text: str, from_pixels: bool) -> str:
    inner = (r"\s*" if from_pixels else r"\s+").join(map(re.escape, text.split()))
    return _NOT_IN_A_NUMBER[0] * text[:1].isdigit() + inner + _NOT_IN_A_NUMBER[1] * text[-1:].isdigit()


def _loosely(text: str, from_pixels: bool) -> str:
    """A pattern for fixed words, whose marks may differ. From pixels, so may spaces and look-alike letters."""

    def piece(found: re.Match[str]) -> str:
        if found[1]:
            return _exactly(found[1], from_pixels)
        if found[2]:
            letters = (_LOOKALIKES.get(letter.lower(), re.escape(letter)) for letter in found[2])
            return r"\s?".join(letters) if from_pixels else re.escape(found[2])
        is_gap = found[0].isspace() and not from_pixels
        return r"[\W_]+?" if is_gap else r"[\W_]*?"

    return re.sub(rf"((?<!\w){NUMBER}|\d+)|([^\W\d_]+)|(?:(?!-\d)[\W_])+|-", piece, text)


def fits(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return pattern.fullmatch(text) if len(text) <= LONGEST else None


def sentences(tokens: Iterable[Token]) -> list[Token]:
    """The texts that stand word on word in a line, such as a message with a link in it, each joined into one."""
    found = []
    for line in in_lines(token for token in tokens if token.kind == "text" and "value" not in token.flags):
        runs: list[list[Token]] = []
        for token in line:
            is_near = runs and face(token)[0] - face(runs[-1][-1])[2] < 0.7 * height(face(token))
            runs[-1].append(token) if is_near else runs.append([token])
        for run in (run for run in runs if run[1:]):
            text, box = _joined(run), union(token.box for token in run)
            found.append(replace(max(run, key=lambda token: len(token.text)), text=text, box=box, ink=None))
    return found


def _joined(run: list[Token]) -> str:
    return re.sub(r"(?<=[“„«(\[]) | (?=[”»)\].,])", "", " ".join(token.text for token in run))
