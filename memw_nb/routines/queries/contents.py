"""What a control holds: its text by a closer look, and whether that is a wanted value."""

import re
import unicodedata

from memw_nb.perception.labelled import read_value
from memw_nb.perception.reading import Reading
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import tick_at
from memw_nb.perception.text import figures, is_cjk, plain, same_wording
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.forms import is_reformatted, state_in
from memw_nb.routines.language.syntax import Target
from memw_nb.routines.queries.finder import Env
from memw_nb.routines.queries.patterns import fits, has_wildcard, matcher
from memw_nb.routines.queries.surroundings import held_by, is_exact

LEAST_PART = 8
"""How many letters of a long text must show in a narrow field."""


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
    """Where the target's label names what is being read, only that part of the text."""
    reading = reading_of(scene, token)
    if not (target.label and target.kind and env.capture and has_wildcard(target.label, env.capture)):
        return reading
    found = fits(matcher(target.label, env.values, not is_exact(scene), env.capture), reading.text)
    return (
        Reading(found.groupdict().get("taken", reading.text), reading.confidence) if found else Reading(reading.text, 0)
    )


def shows(scene: Scene, control: Token, wanted: str) -> bool | None:
    """Whether a control holds a value. None where the screen cannot tell."""
    if control.kind in ("checkbox", "icon"):
        state = "ticked" in control.flags if control.kind == "checkbox" else tick_at(scene, control.point)
        return None if state is None else state is state_in(wanted)
    if "password" in control.flags or "<secret:" in wanted:
        return None
    if "file" in control.flags:
        return held_by(scene, control) == re.split(r"[\\/]", wanted)[-1]
    reading = reading_of(scene, control)
    if is_exact(scene):
        return is_reformatted(wanted, reading.text) if reading.sure else None
    return _shows_in_pixels(
        wanted, [reading.text, *(() if reading.sure else reading.alternatives)], held_by(scene, control), reading.sure
    )


def _shows_in_pixels(wanted: str, readings: list[str], first: str, is_sure: bool) -> bool | None:
    """A caret may touch the last letter, and a narrow field shows only an end of a long text."""
    if not wanted:
        return not first
    readings = [each for text in readings for each in (text, text[:-1] if text[-1:] in "lI|" else text)]
    if any(is_reformatted(wanted, text) for text in readings):
        return True
    if not is_sure and any(same_wording(wanted, text) and len(plain(text)) > 2 for text in (*readings, first)):
        return True
    ends = [
        plain(text)[1:]
        for text in readings
        if len(plain(text)) >= LEAST_PART and set(figures(text)[1:]) <= set(figures(wanted))
    ]
    if any(plain(wanted).endswith(end) and len(end) + 1 < len(plain(wanted)) for end in ends):
        return True
    is_start = any(len(plain(text)) >= LEAST_PART and plain(wanted).startswith(plain(text)[:-1]) for text in readings)
    return None if not is_legible(wanted) or (is_start and not is_sure) else False


def is_legible(text: str) -> bool:
    """Whether OCR can be trusted to read it."""
    is_latin = all(c.isascii() or is_cjk(c) or "LATIN" in unicodedata.name(c, "") for c in text)
    return is_latin and any(map(str.isalnum, text))
