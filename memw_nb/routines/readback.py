"""Reading back what was typed or chosen."""

import re
import unicodedata

import cv2

from memw_nb.perception.boxes import Box, grown, holds, same_row
from memw_nb.perception.edges import INK, changed_pixels
from memw_nb.perception.finding import says as closer_reading
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import token_at, values_in
from memw_nb.perception.text import contains, is_cjk, plain, same_label, shows
from memw_nb.perception.tokens import Token, face, text_of
from memw_nb.sessions.tree import is_whole


def changed_texts(before: Screen, after: Screen) -> list[Token]:
    old = {(token.text, token.box[:2]) for token in before.tokens}
    return [t for t in after.tokens if t.kind in ("text", "button") and (t.text, t.box[:2]) not in old]


def changed_line(before: Screen, after: Screen) -> Box | None:
    """The box round all that changed, if that is one line of text."""
    if before.frame.size != after.frame.size or is_whole(after.frame.tree):
        return None
    left, top, wide, tall = cv2.boundingRect(changed_pixels(before.pixels, after.pixels, INK))
    box = grown((left, top, left + wide, top + tall), 2)
    is_appended = any(
        t.text and "faint" not in t.flags and same_row(t.box, box) and 0 <= box[0] - t.box[2] + 4 < tall / 2
        for t in before.tokens
        if t.kind == "text"
    )
    return box if 0 < tall < 2.5 * after.phrases.unit and not is_appended else None


def holds_text(screen: Screen, token: Token) -> bool:
    """Whether a text still stands where it stood."""
    there = token_at(screen, token.point)
    return there is not None and same_label(there.text, token.text)


def held_by(screen: Screen, field: Token) -> str:
    """What a field holds, without a grey hint, or a caret read as a letter."""
    return text_of(t for t in values_in(screen, field) if not t.flags & {"faint", "menu"} and t.text not in "|lI")


def pieces(typed: str) -> list[str]:
    """The parts of a typed text that OCR can be trusted to read."""
    parts = [part for part in re.split(r"[\t\n]|<secret:[^>]*>", typed) if any(map(str.isalnum, part))]
    return [p for p in parts if all(c.isascii() or is_cjk(c) or "LATIN" in unicodedata.name(c, "") for c in p)]


def is_on(screen: Screen, typed: str) -> bool:
    """Whether a text can be read on a screen; or much of it, in a field that is too narrow for it."""
    texts = [token for token in screen.tokens if token.kind in ("text", "button")]
    closer = (closer_reading(screen, token) for token in texts if shows(token.text, typed) or "value" in token.flags)
    return (
        contains(" ".join(token.text for token in texts), typed)
        or any(8 <= len(plain(token.text)) < len(plain(typed)) and shows(typed, token.text) for token in texts)
        or any(contains(text, typed) for text in closer)
    )


def completions(screen: Screen, typed: str) -> list[Token]:
    """The texts that begin with a typed one and stand right under it. From pixels, such a line passes for a field."""
    if not (start := plain(typed)):
        return []
    unit = screen.phrases.unit
    texts = {t: face(t) for t in screen.tokens if t.kind in ("text", "button") and plain(t.text).startswith(start)}
    return [
        token
        for above in texts.values()
        for token, box in texts.items()
        if abs(above[0] - box[0]) < unit and 0 <= box[1] - above[3] < 2 * unit
    ]


def is_completed(before: Screen, after: Screen, typed: str) -> bool:
    """Whether typing has opened a list of completions."""
    found = completions(after, typed)
    return any(not any(old.text == t.text and holds(old.box, t.point) for old in before.tokens) for t in found)
