"""A memory token: one thing on a screen, readable and with a vector."""

import base64
import json
import sys
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np

from memw_nb.perception.boxes import Box, centre, same_row
from memw_nb.perception.text import plain

VECTOR_SIZE = 128


@dataclass(frozen=True, repr=False, slots=True)
class Token:
    kind: str
    """"text", "button", "field", "checkbox", "icon" or "window"."""
    text: str
    """What it says. For a field or a checkbox, its label; for a window, its title."""
    box: Box
    """Left, top, right, bottom, in the screenshot's pixels."""
    flags: frozenset[str] = frozenset()
    """Its state and part in the screen, such as "ticked", "disabled", "modal" or "data": see docs/formats.md."""
    ink: Box | None = None
    """Where the text or picture of a button stands within it."""
    shape: bytes = field(default=b"", compare=False)
    """For an icon, the directions of its strokes."""
    window: int | None = None
    """The position, among the screen's tokens, of the window that holds it."""

    @property
    def point(self) -> tuple[int, int]:
        """Where to click it: `mw.Click(*token.point)`."""
        x, y = centre(self.ink or self.box)
        return int(x), int(y)

    @property
    def vector(self) -> np.ndarray:
        """A unit vector of its strokes if it is a picture, else of its letters: alike tokens have alike vectors."""
        if self.shape:
            strokes = np.frombuffer(self.shape, np.uint8).astype(np.float32)
            return normalised(strokes - strokes.mean())
        return text_vector(plain(self.text) or self.kind)

    def __repr__(self) -> str:
        parts = [self.kind.upper(), self.text, str(self.point), *sorted(self.flags)]
        return f"[{' '.join(filter(None, parts))}]"


class TokenIndex:
    """Tokens, to be looked up by where they stand."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.tokens = list(tokens)
        self._points = np.array([token.point for token in self.tokens]).reshape(-1, 2)

    def within(self, box: Box) -> tuple[Token, ...]:
        """Those whose middle is in a box."""
        held = ((self._points >= box[:2]) & (self._points < box[2:])).all(1)
        return tuple(self.tokens[i] for i in np.flatnonzero(held))


def face(token: Token) -> Box:
    """The box of a token's text or picture."""
    return token.ink or token.box


def in_lines(tokens: Iterable[Token]) -> list[list[Token]]:
    """Tokens as a reader meets them: lines from the top, each from the left."""
    lines: list[list[Token]] = []
    for token in sorted(tokens, key=lambda token: token.point[1]):
        if lines and same_row(face(lines[-1][0]), face(token)):
            lines[-1].append(token)
        else:
            lines.append([token])
    return [sorted(line, key=lambda token: token.box) for line in lines]


def text_of(tokens: Iterable[Token]) -> str:
    """What texts and buttons say together."""
    lines = in_lines(token for token in tokens if token.kind in ("text", "button"))
    return " ".join(token.text for line in lines for token in line)


def is_label_of(text: Token, field: Token) -> bool:
    """Whether a text is a field's label, which may float within the field without being its value."""
    return field.kind == "field" and text.text == field.text and "label" in text.flags and "value" not in text.flags


def normalised(vector: np.ndarray) -> np.ndarray:
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


def hashed(features: Iterable[tuple[str, float]], size: int) -> np.ndarray:
    """Weighted features as a vector of fixed size, the same in every process."""
    vector = np.zeros(size, np.float32)
    for feature, weight in features:
        code = zlib.crc32(feature.encode(errors="replace"))
        for part in (code, code * 2654435761 >> 13):  # in two places, so that one collision costs half
            vector[(part >> 1) % size] += weight if part & 1 else -weight
    return vector


@lru_cache(20_000)
def text_vector(text: str) -> np.ndarray:
    padded = f"^{text}$"
    vector = normalised(hashed(((padded[i : i + 3], 1.0) for i in range(len(text))), VECTOR_SIZE))
    vector.flags.writeable = False
    return vector


def tokens_to_json(tokens: Iterable[Token]) -> str:
    rows = [
        [t.kind, t.text, t.box, " ".join(sorted(t.flags)), t.ink, base64.b64encode(t.shape).decode(), t.window]
        for t in tokens
    ]
    return json.dumps(rows, separators=(",", ":"), ensure_ascii=False)


def tokens_from_json(data: str) -> tuple[Token, ...]:
    return tuple(map(_token_of_row, json.loads(data)))


def _token_of_row(row: list[Any]) -> Token:
    kind, text, box, flags, ink, shape, window = row
    return Token(
        sys.intern(kind),
        text,
        tuple(box),
        _flags(flags),
        ink and tuple(ink),
        base64.b64decode(shape) if shape else b"",
        window,
    )


@cache
def _flags(names: str) -> frozenset[str]:
    """Tokens share their sets of flags: a set weighs more than the rest of a token."""
    return frozenset(names.split())
