"""Controls that pick a value: a calendar, with its month, arrows and days, and a slider's track."""

from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from memw_nb.perception.boxes import height, holds, same_row
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token, in_lines
from memw_nb.routines.language.forms import moment_in

WEEK = 7
SHORTEST_TRACK, CONTRAST = 6, 8
"""In heights of text; and as a step in colour, of 255."""


class Calendar(NamedTuple):
    month: datetime
    days: list[Token]
    """Of this month alone, from its first on."""
    back: Token | None
    forward: Token | None

    def months_to(self, date: datetime) -> int:
        return 12 * (date.year - self.month.year) + date.month - self.month.month


def calendar_on(scene: Scene) -> Calendar | None:
    """The first calendar on a screen: a grid of days under the name of a month and a year."""
    tokens = open_to_clicks(scene)
    for line in in_lines(tokens):
        texts = [token for token in line if token.text and token.kind != "icon"]
        for title in [[token] for token in texts] + [list(pair) for pair in pairwise(texts)]:
            text = " ".join(token.text for token in title)
            month = moment_in(text) if len(text.split()) == 2 and any(map(str.isalpha, text)) else None
            if month and month.year > 1900 and (days := _days(tokens, title[0])):
                return Calendar(month, days, *_arrows(tokens, title, days))
    return None


def _days(tokens: list[Token], title: Token) -> list[Token]:
    """The days of the title's month, in order. The grid also has days of the months before and after."""
    numbers = [t for t in tokens if t.text.isdecimal() and len(t.text) < 3 and t.box[1] >= title.box[3]]
    days: list[Token] = []
    for token in (token for line in in_lines(numbers) for token in line if token.window == title.window):
        if int(token.text) == len(days) + 1:
            days.append(token)
    return days if len(days) >= 4 * WEEK else []


def _arrows(tokens: list[Token], title: list[Token], days: list[Token]) -> tuple[Token | None, Token | None]:
    """The arrows that turn back and on by a month. They are the nearest to the title; others turn by a year."""
    left, right = min(day.box[0] for day in days), max(day.box[2] for day in days)
    band = (left - (right - left) // WEEK, title[0].box[1] - 99, right + (right - left) // WEEK, title[0].box[3] + 99)
    line = [t for t in tokens if t not in title and same_row(t.box, title[0].box) and holds(band, t.point)]
    line = sorted((token for token in line if "value" not in token.flags), key=lambda token: token.box[0])
    before, after = [t for t in line if t.box[0] < title[0].box[0]], [t for t in line if t.box[0] > title[-1].box[0]]
    if before:
        return before[-1], next(iter(after), None)
    return (after[-2], after[-1]) if after[1:] else (None, next(iter(after), None))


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
