"""Icons and checkboxes: describing a picture so that any theme gives the same description."""

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, centre, grown, height, region, width
from memw_nb.perception.edges import Edges, usual_colour
from memw_nb.perception.parts import Part

PATCH = 32


def icon(edges: Edges, box: Box) -> Part:
    part = Part("icon", "", box, shape=strokes(edges.pixels, box))
    if is_closed(edges, box) and _has_even_rim(edges, box):
        part.kind = "checkbox"  # until it turns out to have no label
        part.flags |= {"ticked"} if is_ticked(edges.pixels, box) else set()
    return part


def is_ticked(pixels: np.ndarray, box: Box) -> bool:
    """Whether a checkbox has a mark in its middle, or is filled."""
    inset = round(0.3 * min(height(box), width(box)))
    middle = pixels[box[1] + inset + 1 : box[3] - inset, box[0] + inset + 1 : box[2] - inset]
    if not middle.size:
        return False
    around = pixels[region(grown(box, height(box) // 2))]
    is_filled = all(np.abs(usual_colour(middle) - usual_colour(around[[row]])).max() > 90 for row in (0, -1))
    return bool(np.ptp(middle.reshape(-1, 3), axis=0).max() > 45 or is_filled)


def is_closed(edges: Edges, box: Box) -> bool:
    """A square or a circle with a closed outline."""
    if abs(width(box) - height(box)) > 1 + height(box) // 10 or not 0.8 <= height(box) / edges.unit <= 2.4:
        return False
    outline = (np.maximum(edges.across[region(box)], edges.down[region(box)]) > 8).view(np.uint8)
    contours = cv2.findContours(outline, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        return False
    contour = max(contours, key=cv2.contourArea)
    enclosed = cv2.contourArea(contour)
    whole = (width(box) - 1) * (height(box) - 1)
    return enclosed >= 0.72 * whole and enclosed >= 0.94 * cv2.contourArea(cv2.convexHull(contour))


def _has_even_rim(edges: Edges, box: Box) -> bool:
    """A checkbox's rim is the same all round, which a square picture's seldom is."""
    side = max(width(box), height(box)) + 1
    around = cv2.getRectSubPix(edges.pixels, (side + 2, side + 2), centre(box))
    around = cv2.GaussianBlur(around, (0, 0), 0.7).astype(np.int16)
    face, rim, inset = around[1:-1, 1:-1], np.ones((side, side), bool), side // 5 + 1
    rim[inset:-inset, inset:-inset] = False
    shifted = [around[y : y + side, x : x + side] for x in range(3) for y in range(3)]  # a scaled one is off the grid
    turned = face[::-1, ::-1], face.swapaxes(0, 1)
    uneven = min(np.abs(a - b).max(2)[rim].mean() for a in shifted for b in turned)
    return bool(uneven <= (7 if _is_hollow(face, inset) else 3) + 0.05 * np.ptp(face))


def _is_hollow(face: np.ndarray, inset: int) -> bool:
    middle = face[inset + 1 : -inset - 1, inset + 1 : -inset - 1].reshape(-1, 3)
    return bool(len(middle) and np.ptp(middle, axis=0).max() < 12)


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
