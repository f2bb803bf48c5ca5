"""What a control holds: its text by a closer look, and whether that is a wanted value."""

import re
import unicodedata
from itertools import pairwise, product

import numpy as np

from memw_nb.perception.boxes import grown, height, region, width
from memw_nb.perception.labelled import read_value
from memw_nb.perception.reading import Reading
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import tick_at
from memw_nb.perception.text import figures, is_cjk, plain, same_label, same_wording
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.forms import is_reformatted, state_in
from memw_nb.routines.language.syntax import Target
from memw_nb.routines.queries.finder import Env
from memw_nb.routines.queries.patterns import fits, has_wildcard, matcher
from memw_nb.routines.queries.surroundings import held_by, is_exact

CARET = ("l", "I", "|")
FULL = 0.6
"""The share of a field's width from which its text may be cut off. The rest can be padding and icons."""
LEAST_PART = 8
"""How many letters of a long text must show in a narrow field."""
FAINTEST_INK = 40
"""As a step in colour, of 255."""


def as_screen(scene: Scene) -> Screen:
    return scene if isinstance(scene, Screen) else Screen(scene.frame, scene.tokens, lambda: scene.embedding)


def reading_of(scene: Scene, token: Token) -> Reading:
    """What a text, a cell or a field says, by a closer look."""
    if is_exact(scene) and token.kind == "field":
        return Reading(held_by(scene, token), float("password" not in token.flags))
    if is_exact(scene) and token.kind in ("text", "button", "count"):
        return Reading(token.text, float("cut" not in token.flags))
    return read_value(as_screen(scene), token)


def taken_from(scene: Scene, token: Token, target: Target, env: Env) -> Reading:
    """What a `read` takes from a token: its text, or the part for which the target's label has the read's name."""
    reading = reading_of(scene, token)
    if not (target.label and target.kind and env.capture and has_wildcard(target.label, env.capture)):
        return reading
    found = fits(matcher(target.label, env.values, not is_exact(scene), env.capture), reading.text)
    return (
        Reading(found.groupdict().get("taken", reading.text), reading.confidence) if found else Reading(reading.text, 0)
    )


def shows(scene: Scene, control: Token, wanted: str) -> bool | None:
    """Whether a control holds a value. None where the screen cannot tell, as when only a part of the value shows."""
    if control.kind in ("checkbox", "icon"):
        state = "ticked" in control.flags if control.kind == "checkbox" else tick_at(scene, control.point)
        return None if state is None else state is state_in(wanted) and "mixed" not in control.flags
    if "password" in control.flags or "<secret:" in wanted:
        return None
    if "file" in control.flags:
        return held_by(scene, control) == re.split(r"[\\/]", wanted)[-1]
    reading = reading_of(scene, control)
    if is_exact(scene):
        return is_reformatted(wanted, reading.text) if reading.sure else None
    first, texts = held_by(scene, control), _possible_texts(reading)
    if not wanted:
        return not first
    if any(is_reformatted(wanted, text) for text in texts):
        return True
    alike = (text for text in (*texts, first) if same_wording(wanted, text) and _keeps_marks(wanted, text))
    if not reading.sure and any(len(plain(text)) > 2 for text in alike):
        return True
    return None if not is_legible(wanted) or parts_shown(scene, control, wanted) else False


def _keeps_marks(wanted: str, text: str) -> bool:
    """Whether a reading joins no two parts of a value that a clear mark parts, as "annlee" does of "ann.lee"."""
    ours, theirs = ([plain(part) for part in re.split(r"[.@/-]", each)] for each in (wanted, text))
    return not any(a and b and a[-3:] + b[:3] in part for a, b in pairwise(ours) for part in theirs)


def other_text(scene: Scene, field: Token, wanted: str, earlier: str) -> str:
    """What a field surely holds in place of a value; "" if it holds that, nothing, or what it held earlier."""
    if held_by(scene, field) in ("", earlier) or shows(scene, field, wanted) is not False:
        return ""
    reading = reading_of(scene, field)
    is_other = reading.sure or not (is_exact(scene) or same_label(reading.text, wanted) or scene.phrases.covers)
    return reading.text if is_other and not same_wording(reading.text, earlier) else ""


def _possible_texts(reading: Reading) -> list[str]:
    """What a reading from pixels may say. A caret at its end can pass for a letter."""
    texts = [reading.text, *(() if reading.sure else reading.alternatives)]
    return [*texts, *(text[:-1] for text in texts if text.endswith(CARET))]


def inked_columns(scene: Scene, field: Token) -> np.ndarray:
    """The columns of pixels within a field's border that are not of one colour, from the left."""
    inside = scene.pixels[region(grown(field.box, -height(field.box) // 4))]
    return np.flatnonzero(np.ptp(inside, axis=0).max(axis=1) > FAINTEST_INK if inside.size else [])


def parts_shown(scene: Scene, control: Token, wanted: str) -> list[range]:
    """The stretches of a long value that a narrow field may be showing, as positions in `plain(wanted)`.

    The field's edge may cut a letter, so the outermost one is left out; but not at the value's own start or end, where
    it would be a letter too many.
    """
    if control.kind != "field" or not len(inked := inked_columns(scene, control)):
        return []
    if inked[-1] - inked[0] < FULL * width(control.box):
        return []
    whole, texts, parts = plain(wanted), _possible_texts(reading_of(scene, control)), []
    for text in (*texts, *(text[1:] for text in texts if text.startswith(CARET))):
        seen, is_faithful = plain(text), set(figures(text)[1:-1]) <= set(figures(wanted)) and _keeps_marks(wanted, text)
        for left, right in product((0, 1), repeat=2) if is_faithful and len(seen) >= LEAST_PART else ():
            part = seen[left : len(seen) - right]
            starts = range(left, len(whole) - len(part) - right + 1)
            parts += [range(at, at + len(part)) for at in starts if whole.startswith(part, at) and part != whole]
    return parts


def is_legible(text: str) -> bool:
    """Whether OCR can be trusted to read it."""
    is_latin = all(c.isascii() or is_cjk(c) or "LATIN" in unicodedata.name(c, "") for c in text)
    return is_latin and any(map(str.isalnum, text))
