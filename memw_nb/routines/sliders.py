"""A slider is set to the same share of its track, however wide that is today."""

from dataclasses import replace

import numpy as np

from memw_nb.perception.boxes import Point, height, holds
from memw_nb.perception.screen import Screen
from memw_nb.routines.examples import Example
from memw_nb.sessions.actions import Click, Drag

SHORTEST_TRACK, CONTRAST = 6, 8
"""In heights of text; and as a step in colour, of 255."""


def on_slider(example: Example, screen: Screen, near: Point) -> Click | Drag | None:
    """The example's click or drag on today's track. None if it was on no slider, or there is none near the point."""
    action, control = example.action, example.control
    is_level_drag = isinstance(action, Drag) and abs(action.to_y - action.y) < abs(action.to_x - action.x) / 3
    if not isinstance(action, Click | Drag) or not (is_level_drag or (control and "slider" in control.flags)):
        return None
    if not (then := _track(example.before, example.point)) or not (now := _track(screen, near)):
        return None

    def moved(x: int) -> int:
        return round(now[0] + min(max((x - then[0]) / (then[1] - then[0]), 0), 1) * (now[1] - now[0]))

    if isinstance(action, Click):
        return replace(action, x=moved(action.x), y=now[2])
    # A track that only a tree names takes a press anywhere; else the drag starts on the knob.
    start = moved(action.x) if control and "slider" in control.flags else round(near[0])
    return Drag(start, now[2], moved(action.to_x), now[2])


def _track(screen: Screen, point: Point) -> tuple[float, float, int] | None:
    """Where the middle of the knob starts and ends, and its height on the screen."""
    if slider := next((t for t in screen.tokens if "slider" in t.flags and holds(t.box, point, 2)), None):
        return slider.box[0] + height(slider.box) / 2, slider.box[2] - height(slider.box) / 2, slider.point[1]
    pixels, unit, (x, y) = screen.pixels.astype(np.int16), int(screen.phrases.unit), map(int, point)
    if not (unit <= y < len(pixels) - unit and 0 <= x < pixels.shape[1]):
        return None
    paper = np.median(pixels[[y - unit, y + unit], max(0, x - 4 * unit) : x + 4 * unit], axis=(0, 1))
    inked = (np.abs(pixels[y - unit // 3 : y + unit // 3 + 1] - paper).max(2) > CONTRAST).any(0)
    runs = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()
    left, right = next(((a, b) for a, b in runs if a <= x < b), (x, x))
    if (
        right - left < SHORTEST_TRACK * unit
        or (np.abs(pixels[y - unit, left:right] - paper).max(1) > CONTRAST).mean() > 0.3
    ):
        return None
    return left + 0.6 * unit, right - 0.6 * unit, y
