"""Judging, from the screens around it, whether typed text is a secret."""

import re

import cv2
import numpy as np
from rapidfuzz import fuzz

from memw_nb.perception import ocr
from memw_nb.perception.boxes import Box, holds, region
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.edges import changed_pixels
from memw_nb.perception.text import plain, shows
from memw_nb.perception.tokenise import tokens_of
from memw_nb.perception.tokens import Token
from memw_nb.recorder.watcher import differs
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, is_whole
from memw_nb.sessions.wording import sounds_secret

_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){2}")
MOST_LINES = 12


def is_secret(text: str, before: Frame, after: Frame, later: Frame | None = None) -> bool:
    """Whether text typed between two frames went into a field for secrets, or cannot be shown not to have.

    `text` is one field's, without Tab or Enter. `later` is a settled screen, if `after` was taken in haste.
    """
    if not text.strip():
        return False
    if before.size != after.size:
        return True
    focused = _focused(before)
    if is_whole(before.tree) and len(focused) == 1:
        return _is_for_secrets(focused[0])
    changed = [token for token in tokens_of(after) if token.kind != "window" and _has_changed(token, before, after)]
    texts, lines = [token for token in changed if token.kind in ("text", "button")], _changed_lines(before, after)
    guarded = [node.box for frame in (before, after) for node in _focused(frame) if _is_for_secrets(node)]
    guarded += [token.box for token in changed if token.kind == "field" and sounds_secret(token.text)]
    guarded += [line for line in lines if text.strip(". ") and _is_dots(pixels_of(after)[region(line)], len(text))]
    if guarded:  # a fast typist may have filled another field as well
        elsewhere = [t for t in texts if "value" in t.flags and not any(holds(box, t.point, 2) for box in guarded)]
        return not any(plain(token.text) == plain(text) for token in elsewhere)
    if lines and len(text.strip()) <= 3 and not any(map(str.isalnum, text)):  # too slight for OCR, and for a password
        return False
    if _is_beyond_ocr(text) and any(_is_spelt_out(pixels_of(after)[region(line)], text) for line in lines):
        return False
    known = {plain(token.text) for token in tokens_of(before)}
    if shows(" ".join(token.text for token in texts), text):
        return False
    if _DATE.fullmatch(text) and any(_numbers(text) <= _numbers(token.text) for token in texts):
        return False  # a date field spells it in its own way
    if any(plain(token.text) not in known and _is_piece(token.text, text) for token in texts):
        return False
    # Read what appeared by itself: a lone letter makes no token, and a line's new end is lost in the whole.
    if any(shows(line, text) or (plain(line) not in known and _is_piece(line, text)) for line in _read(after, lines)):
        return False
    if later is None or later.size != before.size:
        return True
    # By now the program may be on another page, so a likeness is not enough.
    if any(_ends_with(token.text, text) and _has_changed(token, before, later) for token in tokens_of(later)):
        return False
    lines = [line for line in _changed_lines(before, later) if not _is_dots(pixels_of(later)[region(line)], len(text))]
    return not any(_ends_with(line, text) for line in _read(later, lines))


def secret_name(before: Frame, after: Frame) -> str:
    """What to call a secret: its field's label, such as "new_password"."""
    fields = [t for t in tokens_of(after) if t.kind == "field" and sounds_secret(t.text)]
    labels = [t.text for t in fields if before.size == after.size and _has_changed(t, before, after)]
    labels += [node.name for node in _focused(before) if sounds_secret(node.name)]
    return "_".join(re.findall(r"\w+", labels[0].lower())) if labels else "password"


def _focused(frame: Frame) -> list[Node]:
    return [node for node in frame.tree or () if node.role == "field" and "focused" in node.flags]


def _is_for_secrets(field: Node) -> bool:
    return "password" in field.flags or sounds_secret(field.name)


def _numbers(text: str) -> set[int]:
    return set(map(int, re.findall(r"\d{1,9}", text)))


def _read(frame: Frame, lines: list[Box]) -> list[str]:
    return ["".join(letter.char for letter in letters) for letters in ocr.read(pixels_of(frame), lines)]


def _has_changed(token: Token, before: Frame, after: Frame) -> bool:
    left, top, right, bottom = token.box
    rim = 4 if token.kind == "field" else 0  # a focus ring is no typing
    old, new = (
        pixels_of(frame)[region((left + rim, top + rim, right - rim, bottom - rim))] for frame in (before, after)
    )
    if not old.size or np.array_equal(old, new):
        return False
    return differs(old, new) or all(token.text != other.text for other in tokens_of(before))


def _is_piece(seen: str, typed: str) -> bool:
    """Whether a text that was read could be the end or the beginning of a typed one."""
    part, whole = plain(seen), plain(typed)
    if len(part) >= 2 and whole.startswith(part):
        return True
    return 4 <= len(part) <= len(whole) and fuzz.partial_ratio(part, whole) >= 85


def _ends_with(seen: str, typed: str) -> bool:
    return plain(seen) == plain(typed) or (len(plain(typed)) >= 4 and plain(seen).endswith(plain(typed)))


def _changed_lines(before: Frame, after: Frame) -> list[Box]:
    """The places that changed and are as high as a line of text, the widest first."""
    changed = changed_pixels(pixels_of(before), pixels_of(after), 40)
    # Long rules are a field's border, which would swallow its text.
    for shape in ((1, 60), (60, 1)):
        changed &= 1 - cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
    stats = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((5, 17), np.uint8)))[2][1:].tolist()
    boxes = [(x + 6, y, x + wide - 6, y + tall) for x, y, wide, tall, _ in stats if tall <= 70 and wide > 12]
    return sorted(boxes, key=lambda box: box[0] - box[2])[:MOST_LINES]


def _marks(pixels: np.ndarray) -> list[tuple[int, int, int]]:
    """The width, height and ink of each mark on a line, but for the caret and a border."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.int16)
    contrast = np.abs(grey - np.median(grey))  # its rim may be the field's border
    stats = cv2.connectedComponentsWithStats((contrast > 0.5 * contrast.max()).view(np.uint8))[2][1:].tolist()
    return [
        (wide, tall, ink) for _, _, wide, tall, ink in stats if 2 < wide < grey.shape[1] or (wide <= 2 and tall < 8)
    ]


def _is_dots(pixels: np.ndarray, typed: int) -> bool:
    """Whether a line is a row of filled circles, which OCR would as soon read as "0000"."""
    marks = _marks(pixels)
    dots = sum(wide >= 3 and abs(wide - tall) <= 1 and ink >= 0.68 * wide * tall for wide, tall, ink in marks)
    return dots >= max(min(typed, 3), 0.75 * len(marks))


def _is_beyond_ocr(text: str) -> bool:
    """Whether it is mostly in a script between Greek and Georgian, such as Cyrillic, or in Korean."""
    return len(re.findall("[\u0370-\u10ff\uac00-\ud7af]", text)) > 0.5 * sum(map(str.isalnum, text))


def _is_spelt_out(pixels: np.ndarray, text: str) -> bool:
    """Whether a line has about a mark for each letter, and they differ as letters do and asterisks do not."""
    marks, letters = _marks(pixels), "".join(text.split())
    shapes = {(wide // 2, tall // 2, ink // 6) for wide, tall, ink in marks}
    return 0.6 * len(letters) <= len(marks) <= 2 * len(letters) and len(shapes) >= max(3, len(set(letters)) / 3)
