"""Which moves of the pointer are part of a task: those that revealed what was then clicked."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, distance, region
from memw_nb.perception.edges import changed_pixels

Point = tuple[int, int]
NEAR = 60
"""What a hover opens begins within this many pixels of the pointer."""


class Stir(NamedTuple):
    """A change of the screen that no button or key caused."""

    before: np.ndarray
    after: np.ndarray
    points: Sequence[Point]
    """Where the pointer was about then, the likeliest cause first."""


def revealing(stirs: Sequence[Stir], target: Point) -> dict[int, Point]:
    """The hovers that revealed a target, as through a menu and its submenu: a point by each one's index."""
    found: dict[int, Point] = {}
    for position, stir in reversed(list(enumerate(stirs))):
        if stir.points and _reveals(stir, target) and (cause := _cause(stir, target)):
            found[position] = target = cause
    return dict(sorted(found.items()))


def new_outlines(before: np.ndarray, after: np.ndarray, box: Box) -> tuple[int, int]:
    """How many of the outline pixels in a box were not there before, and of how many. Colours do not count."""
    old, new = (cv2.Canny(cv2.cvtColor(pixels[region(box)], cv2.COLOR_RGB2GRAY), 30, 90) for pixels in (before, after))
    return int(((new > 0) & (cv2.dilate(old, np.ones((3, 3), np.uint8)) == 0)).sum()), int(np.count_nonzero(new))


def _reveals(stir: Stir, point: Point, reaches: Sequence[int] = (25, 120)) -> bool:
    """Whether new outlines appeared at a point, or up to `reaches` to its left, where a menu item's label is."""
    (x, y), (tall, wide) = point, stir.after.shape[:2]
    if stir.before.shape != stir.after.shape or not (0 <= x < wide and 0 <= y < tall):
        return False
    counts = (new_outlines(stir.before, stir.after, (x - reach, y - 7, x + 25, y + 7)) for reach in reaches)
    return any(new >= max(12, 0.4 * whole) for new, whole in counts)


def _cause(stir: Stir, target: Point) -> Point | None:
    """The pointer's place that caused a change. None if most of the screen changed, or a part far from it."""
    changed = changed_pixels(stir.before, stir.after, 6)
    x, y, wide, tall = cv2.boundingRect(changed)
    if wide * tall > 0.6 * changed.size:
        return None
    near = [p for p in stir.points if distance((x, y, x + wide, y + tall), (target[0], p[1])) <= NEAR]
    near = [p for p in near if 0 <= p[0] < changed.shape[1] and 0 <= p[1] < len(changed)]
    return next((point for point in near if not _reveals(stir, point, (10,))), near[0] if near else None)
