"""The rectangles of a screen: flat surfaces (buttons, fields, rows) and outlined panels (windows, menus)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np
from scipy.spatial import KDTree

from memw_nb.perception.boxes import Box, area, grown, region
from memw_nb.perception.edges import OUTLINE, Edges, component_boxes, runs

WHOLE_SIDE, SIDE_IN_VIEW = 0.85, 0.25
"""A panel's side is drawn or hidden for this share of its length, since corners are round; and this much is in view."""
SAME_PANEL = 0.97
"""A box that fills this much of a panel is the other edge of the same border."""
WALL = 2
"""The thickest line between two cells, in pixels. Controls stand further apart, as each has a border of its own."""
LEAST_GRID = 12
"""So many cells hold data. Fewer may lay out a form."""
FAINT_OUTLINE, SMALLEST_TICK_BOX = 5, 11
"""The step in colour at the border of a disabled control in a dark theme; and a checkbox's least side, in pixels."""
ROUND, CONVEX = 0.68, 0.92
"""The share of its box that a small circle encloses; and of its hull, a checkbox whose tick sticks out."""


@dataclass
class Surface:
    box: Box
    contour: np.ndarray
    hull: np.ndarray


def find_surfaces(edges: Edges) -> list[Surface]:
    """Flat regions shaped like a box, with square or round corners."""
    labels, stats = edges.regions
    large = (stats[:, 2] >= 1.8 * edges.unit) & (stats[:, 3] >= 1.1 * edges.unit)
    surfaces = []
    for label in np.flatnonzero(large[1:]) + 1:
        x, y, w, h, filled = map(int, stats[label])
        if filled < 0.25 * w * h:
            continue
        mask = (labels[y : y + h, x : x + w] == label).view(np.uint8)
        contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))[0], key=len)
        hull, whole = cv2.convexHull(contour), (w - 1) * (h - 1)
        if cv2.contourArea(hull) >= 0.88 * whole and cv2.contourArea(contour) >= 0.6 * whole:
            surfaces.append(Surface((x, y, x + w + 1, y + h + 1), contour, hull))
    return surfaces


def grid_cells(surfaces: list[Box]) -> tuple[set[Box], set[Box]]:
    """Boxes that stand wall to wall with a neighbour, and with a twin above or below; and those with a twin above."""
    left, top, right, bottom = np.array(surfaces).reshape(-1, 4).T

    def meets(own: tuple[np.ndarray, ...], others: tuple[np.ndarray, ...]) -> np.ndarray:
        return KDTree(np.column_stack(others)).query(np.column_stack(own), p=np.inf)[0] <= WALL

    in_row = meets((top, bottom, right), (top, bottom, left)) | meets((top, bottom, left), (top, bottom, right))
    # On a stripe of their own colour the walls do not show, so the twin may be a row further.
    skips = 0, bottom - top + 1
    under = np.any([meets((left, right, top - skip), (left, right, bottom)) for skip in skips], axis=0)
    over = np.any([meets((left, right, bottom + skip), (left, right, top)) for skip in skips], axis=0)
    cells, body = (set(compress(surfaces, in_row & twinned)) for twinned in (under | over, under))
    return cells if len(cells) >= 4 else set(), body if len(body) >= LEAST_GRID else set()


def find_outlines(edges: Edges, tallest: float) -> list[Box]:
    """The boxes of the closed, convex lines that are large enough for a checkbox, whatever is within them."""
    drawn = (cv2.max(edges.across, edges.down) > FAINT_OUTLINE).view(np.uint8)
    contours, nesting = cv2.findContours(drawn, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outlines, smallest = [], min(SMALLEST_TICK_BOX, edges.unit)
    for i in np.flatnonzero(nesting[0, :, 3] < 0) if contours else ():
        x, y, w, h = cv2.boundingRect(contours[i])
        if smallest <= h <= tallest and w >= 0.8 * h:
            enclosed = cv2.contourArea(contours[i])
            if enclosed >= max(ROUND * (w - 1) * (h - 1), CONVEX * cv2.contourArea(cv2.convexHull(contours[i]))):
                outlines.append((x + 1, y + 1, x + w, y + h))
    return outlines


def find_panels(edges: Edges, covers: Sequence[Box] = ()) -> list[Box]:
    """Large rectangles with all four sides drawn, but for what `covers` hide; largest first."""
    unit = edges.unit
    level = runs(edges.down > OUTLINE, int(3 * unit), 1)
    upright = runs(edges.across > OUTLINE, 1, int(1.3 * unit))
    seeds = component_boxes(level)
    seeds = seeds[seeds[:, 2] - seeds[:, 0] >= 7 * unit]
    level[[0, -1]] = upright[:, [0, -1]] = 1  # the screen's edge closes a panel too
    hidden = np.zeros_like(level)
    for cover in covers:
        hidden[region(grown(cover, 3))] = 1
    upright |= hidden
    level &= ~hidden
    found, level_sums, hidden_sums = [], cv2.integral(level), cv2.integral(hidden) if covers else None
    for left, top, right, bottom in seeds:
        reach = int(0.6 * unit)  # a rounded corner shortens the line
        sides = upright[:, max(0, left - reach) : left + 3].max(1) & upright[:, right - 3 : right + reach].max(1) > 0
        drawn = _row_shares(level_sums, left, right)
        unseen = 0 if hidden_sums is None else _row_shares(hidden_sums, left, right)
        closed = (drawn > SIDE_IN_VIEW) & (drawn + unseen > WHOLE_SIDE)
        end = _far_end(sides[top:], closed[top:], unit)
        start = _far_end(sides[:bottom][::-1], closed[:bottom][::-1], unit)
        found += [(int(left), int(top), int(right), int(top + end + 1))] if end else []
        found += [(int(left), int(bottom - start - 1), int(right), int(bottom))] if start else []
    boxes = np.array(sorted(set(found), key=lambda box: (-area(box), box)), int).reshape(-1, 4)
    kept = np.ones(len(boxes), bool)
    for i, box in enumerate(boxes.tolist()):
        if kept[i]:
            shared = np.minimum(boxes[i + 1 :, 2:], box[2:]) - np.maximum(boxes[i + 1 :, :2], box[:2])
            kept[i + 1 :] &= shared.clip(0).prod(1) < SAME_PANEL * area(box)
    return list(map(tuple, boxes[kept].tolist()))


def _row_shares(integral: np.ndarray, left: int, right: int) -> np.ndarray:
    """How much of each row of a mask is set between two columns."""
    return np.diff(integral[:, right] - integral[:, left]) / (right - left)


def _far_end(sides: np.ndarray, closed: np.ndarray, unit: float) -> int:
    """How far both sides run from a line, to the last line that joins them; 0 if that is no panel."""
    gap = int(0.8 * unit)
    if len(sides) <= gap:
        return 0
    broken = np.flatnonzero(np.convolve(~sides, np.ones(gap), "valid") >= gap)
    joins = np.flatnonzero(closed[: broken[0] + gap if len(broken) else None])
    return int(joins[-1]) if len(joins) and joins[-1] >= 3.5 * unit else 0
