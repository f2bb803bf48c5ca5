"""Icons and checkboxes: describing a picture so that any theme gives the same description."""

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, grown, height, region, width
from memw_nb.perception.edges import Edges, usual_colour
from memw_nb.perception.parts import Part

PATCH = 32


def icon(edges: Edges, box: Box) -> Part:
    return Part("icon", "", box, shape=strokes(edges.pixels, box))


def is_ticked(pixels: np.ndarray, box: Box) -> bool:
    """Whether a checkbox has a mark in its middle, or is filled."""
    inset = round(0.3 * min(height(box), width(box)))
    middle = pixels[box[1] + inset + 1 : box[3] - inset, box[0] + inset + 1 : box[2] - inset]
    if not middle.size:
        return False
    around = pixels[region(grown(box, height(box) // 2))]
    is_filled = all(np.abs(usual_colour(middle) - usual_colour(around[[row]])).max() > 90 for row in (0, -1))
    return bool(np.ptp(middle.reshape(-1, 3), axis=0).max() > 45 or is_filled)


def strokes(pixels: np.ndarray, box: Box) -> bytes:
    """How strongly strokes run in each of 8 directions, in each cell of a 4x4 grid, light or dark alike."""
    side = max(width(box), height(box)) * 1.15 + 1
    zoom = side / PATCH
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    crop = grown(box, 1)
    picture = pixels[region(crop)].astype(np.float32)
    if zoom > 1.5:
        picture = cv2.GaussianBlur(picture, (0, 0), zoom / 2)
    start = (x - side / 2 - max(0, crop[0]) + zoom / 2, y - side / 2 - max(0, crop[1]) + zoom / 2)
    placing = np.array([[zoom, 0, start[0]], [0, zoom, start[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(picture, placing, (PATCH, PATCH), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    patch = cv2.GaussianBlur(patch, (0, 0), 1.0)
    dx, dy = cv2.Sobel(patch, cv2.CV_32F, 1, 0), cv2.Sobel(patch, cv2.CV_32F, 0, 1)
    xx, yy, xy = (dx * dx).sum(2), (dy * dy).sum(2), (dx * dy).sum(2)
    strength, doubled_angle = (xx + yy) ** 0.35, np.arctan2(2 * xy, xx - yy)
    directions = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    votes = strength[..., None] * np.maximum(np.cos(doubled_angle[..., None] - directions), 0) ** 3
    cells = np.sqrt(votes.reshape(4, PATCH // 4, 4, PATCH // 4, 8).mean((1, 3)))
    return (255 * cells / (cells.max() or 1)).astype(np.uint8).tobytes()
