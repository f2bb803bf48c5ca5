"""Knowing a bin icon by its outline: a lid, on a narrower body with straight sides and a flat bottom."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from memw_nb.perception.boxes import Box, grown, height, region, width

SIDE, LEAST_SIDE, MOST_SIDE = 64, 8, 128
"""In pixels: the height at which an icon is judged, and the sizes that one can have."""
LID, BODY = slice(0, 24), slice(28, 56)
"""The rows, of `SIDE`, where the lid is widest; and those that are all body."""


def is_bin(pixels: np.ndarray, box: Box) -> bool:
    """Whether a box shows a bin: in any colours, outlined or filled, and also on a disc or a square."""
    crop = pixels[region(grown(box, 2))]
    if min(crop.shape[:2]) < LEAST_SIDE or max(width(box), height(box)) > MOST_SIDE:
        return False
    ground = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    contrast = np.abs(crop - ground).max(2).astype(np.float32)
    zoom = 2 * SIDE / len(crop)
    ink = cv2.resize(contrast, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) > 0.4 * contrast.max()
    return _has_the_outline(ink) or _has_the_outline(binary_fill_holes(ink) & ~ink)


def _has_the_outline(ink: np.ndarray) -> bool:
    x, y, wide, tall = cv2.boundingRect(ink.view(np.uint8))
    if tall < SIDE / 2 or not 0.6 <= wide / tall <= 1.1:
        return False
    shape = cv2.resize(ink[y : y + tall, x : x + wide].view(np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)
    # For each row, as shares of the icon's width: how much is ink, what it spans, and how far that is off the middle.
    left, right = shape.argmax(1) / SIDE, shape[:, ::-1].argmax(1) / SIDE
    filled, spans, skew = shape.mean(1), (1 - left - right) * shape.any(1), np.abs(left - right)
    body, lid = spans[BODY], int(filled[LID].argmax())
    has_lid = filled[lid] >= 0.9 and np.median(skew[: lid + 1]) <= 0.1
    has_handle = 0.1 <= spans[1:3].max() <= 0.65 and lid > 2
    is_straight = np.abs(body - np.linspace(body[0], body[-1], len(body))).max() <= 0.06 and skew[BODY].max() <= 0.09
    is_narrower = body.min() >= 0.5 and body.max() <= 0.93 and -0.04 <= body[0] - body[-1] <= 0.18
    has_bottom = filled[-4:].max() >= 0.7 * body[-1]
    # A roof widens row by row, where a lid stands out at once.
    is_roof = np.count_nonzero((spans[:lid] > 0.68) & (spans[:lid] < 0.88)) > 3
    return bool(has_lid and has_handle and is_straight and is_narrower and has_bottom and not is_roof)
