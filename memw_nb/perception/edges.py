"""Where a screenshot's colour changes. Edges look the same in a light theme and a dark one."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, grown, region

INK = 18
"""The step in colour, of 255, that counts as ink. Disabled text in a dark theme is just above it."""
OUTLINE = 7
"""The step that ends a flat surface. Gradients stay below it."""
USUAL_UNIT = 11.0
WORD_HEIGHTS, LONGEST_WORD, WORD_FILL = (7, 90), 15, 0.45
"""What is measured as a word: its height in pixels, its length in heights, and the share of its box that is ink."""
BOX_FILL = 0.92
"""A mark whose first and last rows are this full is a box round a word, and taller than it."""


@dataclass
class Edges:
    pixels: np.ndarray
    across: np.ndarray
    """The step from each pixel to its right neighbour, in the channel that changes most."""
    down: np.ndarray
    ink: np.ndarray
    unit: float
    """The height of ordinary text. Every other size is measured in it, which makes scale irrelevant."""
    letters: float
    """About how many letters stand together in words at this size."""

    @cached_property
    def regions(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat region of each pixel (0 on an edge); and each region's left, top, width, height and area."""
        flat = (cv2.max(self.across, self.down) <= OUTLINE).view(np.uint8)
        return cv2.connectedComponentsWithStats(flat, connectivity=4)[1:3]

    def region_under(self, box: Box) -> int:
        """The flat region that a text or an icon stands on."""
        around = self.regions[0][region(grown(box, 2))]
        labels, counts = np.unique(around[around > 0], return_counts=True)
        return int(labels[counts.argmax()]) if len(labels) else 0


def find_edges(pixels: np.ndarray) -> Edges:
    across, down = np.zeros((2, *pixels.shape[:2]), np.uint8)
    for plane in cv2.split(pixels) if min(pixels.shape[:2]) > 4 else ():
        cv2.max(across[:, :-1], cv2.absdiff(plane[:, :-1], plane[:, 1:]), across[:, :-1])
        cv2.max(down[:-1], cv2.absdiff(plane[:-1], plane[1:]), down[:-1])
    step = cv2.max(across, down)
    ink = (step > INK).view(np.uint8)
    if _is_lossy(across, (step > 80).view(np.uint8)):
        ink &= step >= cv2.dilate(step, np.ones((9, 9), np.uint8)) // 3
    return Edges(pixels, across, down, ink, *_text_size(ink))


def _is_lossy(across: np.ndarray, ink: np.ndarray) -> bool:
    """JPEG and video leave ripples round every letter, which would join one menu's name to the next."""
    beside = cv2.dilate(ink, np.ones((7, 7), np.uint8)) & ~cv2.dilate(ink, np.ones((3, 3), np.uint8))
    return cv2.countNonZero(beside & (across > 0)) > 0.25 * cv2.countNonZero(beside)


def _text_size(ink: np.ndarray) -> tuple[float, float]:
    words = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    left, top, right, bottom = component_boxes(words).T
    widths, heights, sums = right - left, bottom - top, cv2.integral(words)

    def filled(first: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (sums[end, right] - sums[first, right] - sums[end, left] + sums[first, left]) / (widths * (end - first))

    solid = (heights >= WORD_HEIGHTS[0]) & (heights <= WORD_HEIGHTS[1]) & (widths <= LONGEST_WORD * heights)
    boxed = np.minimum(filled(top, top + 1), filled(bottom - 1, bottom)) > BOX_FILL
    solid &= (filled(top, bottom) >= WORD_FILL) & ~boxed
    if solid.sum() < 2:
        return USUAL_UNIT, 0
    # Weighted by length, so that words outvote icons and single letters.
    unit = np.percentile(np.repeat(heights[solid], widths[solid] * 4 // heights[solid] + 1), 45)
    lengths = widths[solid] / heights[solid]
    return float(unit), float(2 * lengths[lengths >= 1.8].sum())


def runs(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    """The parts of a mask that lie in straight runs of at least this size."""
    kernel = np.ones((height | 1, width | 1), np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0)


def component_boxes(mask: np.ndarray) -> np.ndarray:
    """Each connected part as a row: left, top, right, bottom. Ink is sparse, so tracing beats labelling."""
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [contours[i] for i in np.flatnonzero(nesting[0, :, 3] < 0)[::-1]] if contours else []
    boxes = np.array([cv2.boundingRect(contour) for contour in outer], np.int32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def near_pairs(boxes: np.ndarray, across: np.ndarray | float, down: float) -> np.ndarray:
    """The pairs of boxes whose gaps are at most `across` and `down`, as rows of two indices, the lower first.

    `across` may be given for each box; the larger of a pair counts. The time goes by the pairs found, not by all pairs.
    """
    if len(boxes) < 2:
        return np.zeros((0, 2), int)
    left, top, right, bottom = boxes.astype(np.int64).T
    reach = np.broadcast_to(across, len(boxes)).astype(np.int64)
    # Cut the screen into bands, lay them end to end, and sweep once from left to right.
    band, length = max(1, int(np.median(bottom - top))), right.max() + 2 * reach.max() + 1
    owner, bands = _ranges(top // band, (bottom + int(down)) // band + 1)
    starts, ends = bands * length + (left - reach)[owner], bands * length + (right + reach)[owner]
    order = np.argsort(starts)
    found = _ranges(np.arange(len(order)) + 1, np.searchsorted(starts[order], ends[order], "right"))
    a, b = np.sort(owner[order][np.array(found)], axis=0)
    a, b = np.divmod(np.unique(a * len(boxes) + b), len(boxes))
    gaps = np.maximum(boxes[a, :2], boxes[b, :2]) - np.minimum(boxes[a, 2:], boxes[b, 2:])
    return np.stack([a, b], 1)[(gaps[:, 0] <= np.maximum(reach[a], reach[b])) & (gaps[:, 1] <= down)]


def _ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number of every range, after the index of its range."""
    owner = np.repeat(np.arange(len(starts)), ends - starts)
    return owner, np.arange(len(owner)) + (ends - np.cumsum(ends - starts))[owner]


def usual_colour(pixels: np.ndarray) -> np.ndarray:
    step = max(1, int((pixels.size / 3000) ** 0.5))
    flat = pixels[::step, ::step].reshape(-1, 3)
    return np.median(flat, axis=0) if len(flat) else np.zeros(3)
