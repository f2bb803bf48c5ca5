"""The rectangles of a screen: flat surfaces (buttons, fields, rows) and outlined panels (windows, menus)."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, grown, overlap, region
from memw_nb.perception.edges import OUTLINE, Edges, component_boxes, runs

MAX_PANEL_SEEDS = 200


@dataclass
class Surface:
    box: Box
    contour: np.ndarray
    hull: np.ndarray


def find_surfaces(edges: Edges) -> list[Surface]:
    """Flat regions shaped like a box, with square or round corners."""
    labels, stats = edges.regions
    large = (stats[:, 2] >= 1.8 * edges.unit) & (stats[:, 3] >= 1.2 * edges.unit)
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
    found = []
    for left, top, right, bottom in seeds[np.argsort(seeds[:, 0] - seeds[:, 2], kind="stable")][:MAX_PANEL_SEEDS]:
        reach = int(0.6 * unit)  # a rounded corner shortens the line
        sides = upright[:, max(0, left - reach) : left + 3].max(1) & upright[:, right - 3 : right + reach].max(1) > 0
        drawn = level[:, left:right].mean(1)
        closed = (drawn > 0.25) & (drawn + hidden[:, left:right].mean(1) > 0.85) if covers else drawn > 0.85
        end = _far_end(sides[top:], closed[top:], unit)
        start = _far_end(sides[:bottom][::-1], closed[:bottom][::-1], unit)
        found += [(int(left), int(top), int(right), int(top + end + 1))] if end else []
        found += [(int(left), int(bottom - start - 1), int(right), int(bottom))] if start else []
    panels: list[Box] = []
    for box in sorted(found, key=area, reverse=True):
        if all(overlap(box, other) < 0.97 * area(other) for other in panels):
            panels.append(box)
    return panels


def _far_end(sides: np.ndarray, closed: np.ndarray, unit: float) -> int:
    """How far both sides run from a line, to the last line that joins them; 0 if that is no panel."""
    gap = int(0.8 * unit)
    if len(sides) <= gap:
        return 0
    broken = np.flatnonzero(np.convolve(~sides, np.ones(gap), "valid") >= gap)
    joins = np.flatnonzero(closed[: broken[0] + gap if len(broken) else None])
    return int(joins[-1]) if len(joins) and joins[-1] >= 3.5 * unit else 0
