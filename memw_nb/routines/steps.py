"""From a step and the present screen to actions."""

from dataclasses import replace
from urllib.parse import quote

import numpy as np

from memw_nb.perception.boxes import height, holds
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.routines.driver import Driver, Move, Moves, Stuck
from memw_nb.routines.searching import locate
from memw_nb.routines.spellings import Unfit, Values, fill
from memw_nb.routines.syntax import Slot, Step, Value
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Scroll, Type, placeholder
from memw_nb.sessions.edits import PLACEHOLDER

SHORTEST_TRACK, CONTRAST = 6, 8
"""In heights of text; and as a step in colour, of 255."""
_WAYS = {"down": (1, 0), "up": (-1, 0), "right": (0, 1), "left": (0, -1)}


def keys_for(value: Value, values: Values) -> Type:
    """A value that is one name keeps that name, and a secret stays its placeholder."""
    text, name = fill(value, values), value.slot.names[0] if value.slot else None
    return Type(text, name, secret=name is not None and text == placeholder(name))


def address(value: Value, values: Values) -> Open:
    """A value within an address stays one part of it, whatever it holds."""

    def part(slot: Slot) -> str:
        if (text := fill(Value((slot,)), values)) in (".", ".."):
            raise Unfit(f"{text!r} cannot stand in an address: it would lead to another page")
        return text if value.slot or PLACEHOLDER.fullmatch(text) else quote(text, safe="")

    try:
        return Open("".join(each if isinstance(each, str) else part(each) for each in value.parts))
    except ValueError as error:
        raise Unfit(str(error)) from None


def move_for(driver: Driver, step: Step) -> Moves[Move]:
    """The one action of any step but `set`, `read` and `wait`. Only the search for its target is yielded."""
    values = driver.env.values
    action: Action
    if step.target is None:
        action = (
            Key(step.detail)
            if step.value is None
            else (address if step.verb == "open" else keys_for)(step.value, values)
        )
        return Move(action, "it is due")
    token = yield from locate(driver, step.target, may_be_disabled=step.verb in ("scroll", "hover"))
    end = (yield from locate(driver, step.end)) if step.end else None
    action = _aimed(step, token, end, driver.screen)
    if (
        isinstance(action, Click)
        and step.target.label
        and step.target.label.slot
        and not step.target.label.slot.is_wildcard
    ):
        action = replace(action, name=step.target.label.slot.names[0])
    if not all(holds((0, 0, *driver.screen.frame.size), each.point) for each in (token, end) if each):
        raise Stuck(f"{driver.words(step.target)} lies outside the screen")
    return Move(action, f"found {driver.words(step.target)}")


def _aimed(step: Step, token: Token, end: Token | None, screen: Scene) -> Action:
    x, y = token.point
    if step.is_click:
        keys, _, how = step.verb.rpartition("+")
        button = next((name for name in ("right", "middle") if name in how), "left")
        return Click(x, y, button, 2 if "double" in how else 3 if "triple" in how else 1, keys=keys or None)
    if step.verb == "scroll":
        way, notches = step.detail.split()
        return Scroll(x, y, *(int(notches) * sign for sign in _WAYS[way]))
    if step.verb == "hover" or end:
        return Drag(x, y, *end.point) if end else Hover(x, y)
    if (track := track_at(screen, token.point)) is None:
        raise Stuck(f"{step.target} is on no slider's track")
    return Drag(x, track[2], round(track[0] + min(float(step.detail), 100) / 100 * (track[1] - track[0])), track[2])


def track_at(screen: Scene, point: tuple[int, int]) -> tuple[float, float, int] | None:
    """Where the middle of a slider's knob starts and ends, and its height on the screen."""
    if slider := next((t for t in screen.tokens if "slider" in t.flags and holds(t.box, point, 2)), None):
        return slider.box[0] + height(slider.box) / 2, slider.box[2] - height(slider.box) / 2, slider.point[1]
    pixels, unit, (x, y) = screen.pixels.astype(np.int16), int(screen.phrases.unit), point
    if not (unit <= y < len(pixels) - unit and 0 <= x < pixels.shape[1]):
        return None
    paper = np.median(pixels[[y - unit, y + unit], max(0, x - 4 * unit) : x + 4 * unit], axis=(0, 1))
    inked = (np.abs(pixels[y - unit // 3 : y + unit // 3 + 1] - paper).max(2) > CONTRAST).any(0)
    runs = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()
    left, right = next(((a, b) for a, b in runs if a <= x < b), (x, x))
    is_long = right - left >= SHORTEST_TRACK * unit
    if not is_long or (np.abs(pixels[y - unit, left:right] - paper).max(1) > CONTRAST).mean() > 0.3:
        return None
    return left + 0.6 * unit, right - 0.6 * unit, y
