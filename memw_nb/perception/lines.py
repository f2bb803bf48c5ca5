"""Finding what there is to read: marks of ink, joined into lines.

A screen's text stands on flat colour, so edges find it in a fiftieth of a detection network's time, and to the pixel.
That makes a line's picture the same wherever it stands, and lets `ocr` remember it.
"""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from memw_nb.perception.boxes import Box, grown, region
from memw_nb.perception.edges import INK, Edges, component_boxes, runs
from memw_nb.perception.shapes import Surface

MAX_MARKS = 4000


def find_lines(edges: Edges, surfaces: list[Surface]) -> list[list[Box]]:
    """Each line as its marks (words, letters or icons), from left to right."""
    unit = edges.unit
    frames = _frames(edges, surfaces)
    ink = cv2.morphologyEx(edges.ink & ~frames, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8)) & ~frames
    marks = component_boxes(ink)
    widths, heights = marks[:, 2] - marks[:, 0], marks[:, 3] - marks[:, 1]
    picture = heights > 6 * unit
    rule = (heights <= 3) & (widths > 1.5 * unit)
    for i in np.flatnonzero((widths <= 3) & (heights > 1.35 * unit)):  # a caret or a divider, unless a heading's "l"
        near = np.abs(marks[:, 0] + marks[:, 2] - marks[i, 0] - marks[i, 2]) - widths < 3 * heights[i]
        level = (np.abs(marks[:, 3] - marks[i, 3]) <= 1) & (heights >= 0.7 * heights[i]) & (widths > 3)
        rule[i] = not (near & level).any()
    crumb = np.array([_is_crumb(mark, frames, ink) for mark in marks.tolist()], bool)
    marks = marks[~picture & ~rule & ~crumb]
    marks = _merge_touching(marks[np.argsort(marks[:, 1] - marks[:, 3], kind="stable")[:MAX_MARKS]], unit)
    marks = np.array([half for mark in marks.tolist() for half in _part_from_icon(mark, edges)], int).reshape(-1, 4)
    lines = [sorted(map(_box, line)) for line in _groups(marks, _neighbours_in_line(marks, frames, unit))]
    return [line for line in lines if max(mark[3] - mark[1] for mark in line) >= 0.45 * unit]


def _box(row: np.ndarray) -> Box:
    return int(row[0]), int(row[1]), int(row[2]), int(row[3])


def _frames(edges: Edges, surfaces: list[Surface]) -> np.ndarray:
    """The ink that only frames things: borders and rules."""
    unit, level = edges.unit, edges.down > INK // 2
    frames = runs(level, int(3.6 * unit), 1)
    frames &= ~runs(frames, 1, 5)  # a bold word is a run too, but a thick one
    frames |= runs(level, int(12 * unit), 1)
    uprights = runs(edges.across > INK // 2, 1, int(1.2 * unit))
    sides = [
        (left, top, right, bottom)
        for left, top, right, bottom in component_boxes(uprights).tolist()
        if right - left <= 4
        and frames[region((left - 2, top - 2, right + 2, top + 1))].any()
        and frames[region((left - 2, bottom - 2, right + 2, bottom + 1))].any()
    ]
    frames |= runs(uprights, 1, int(3.6 * unit))
    for side in sides:  # however short, a line from one rule to the next is a border
        frames[region(side)] |= uprights[region(side)]
    # A contour bends round text that touches it, and a hull cuts across what covers it: a border is both.
    for surface in surfaces:
        window = region(grown(surface.box, 2))
        corner = (window[1].start, window[0].start)
        contour, hull = np.zeros((2, *frames[window].shape), np.uint8)
        cv2.polylines(contour, [surface.contour - corner], True, 1, 2)
        cv2.polylines(hull, [surface.hull - corner], True, 1, 2)
        frames[window] |= contour & hull
    return frames


def _is_crumb(mark: Box, frames: np.ndarray, ink: np.ndarray) -> bool:
    """What is left of a border, at its corners or along its side."""
    left, top, right, bottom = mark
    if not frames[region((left - 1, top - 1, right + 1, bottom + 1))].any():
        return False
    w, h = right - left, bottom - top
    return min(w, h) <= 3 or max(w, h) <= 6 or int(ink[top:bottom, left:right].sum()) < 2.2 * (w + h)


def _part_from_icon(mark: Box, edges: Edges) -> list[Box]:
    """An icon that nearly touches its label, as two marks: it reaches above the label and below."""
    left, top, right, bottom = mark
    tall = bottom - top
    if tall < 1.35 * edges.unit or right - left < 1.6 * tall:
        return [mark]
    ink = edges.ink[top:bottom, left:right]
    for cut in np.flatnonzero(~ink[:, : int(1.4 * tall)].any(0)).tolist():
        rows = np.flatnonzero(ink[:, cut:].any(1))
        if cut >= 0.7 * tall and len(rows) and rows[0] >= 1 and rows[-1] <= tall - 2 and len(rows) <= 0.75 * tall:
            return [(left, top, left + cut, bottom), (left + cut + 1, top + rows[0], right, top + rows[-1] + 1)]
    return [mark]


def _gaps(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The horizontal and vertical gap of every pair; negative where they overlap."""
    left, top, right, bottom = marks.astype(np.int16).T
    return (
        np.maximum.outer(left, left) - np.minimum.outer(right, right),
        np.maximum.outer(top, top) - np.minimum.outer(bottom, bottom),
    )


def _groups(marks: np.ndarray, pairs: np.ndarray) -> list[np.ndarray]:
    if not len(marks):
        return []
    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(len(marks), len(marks)))
    labels = connected_components(graph, directed=False)[1]
    order = np.argsort(labels, kind="stable")
    return np.split(marks[order], np.flatnonzero(np.diff(labels[order])) + 1)


def _merge_touching(marks: np.ndarray, unit: float) -> np.ndarray:
    """Join the parts of one icon or character: nested marks, dots and accents, stacked strokes."""
    if len(marks) < 2:
        return marks
    across, down = _gaps(marks)
    heights = marks[:, 3] - marks[:, 1]
    pairs = np.argwhere((across < -1) & (down < -2)).tolist()
    for small in np.flatnonzero(heights < 0.55 * unit).tolist():
        near = np.where(across[small] < 0, down[small], 99)
        near[small] = 99
        if near.min() <= 0.25 * unit:
            pairs.append([small, int(near.argmin())])
    groups = _groups(marks, np.array(pairs).reshape(-1, 2))
    return np.array([[*group[:, :2].min(0), *group[:, 2:].max(0)] for group in groups])


def _neighbours_in_line(marks: np.ndarray, frames: np.ndarray, unit: float) -> np.ndarray:
    across, down = _gaps(marks)
    heights = (marks[:, 3] - marks[:, 1]).astype(np.float32)
    lower, taller = np.minimum.outer(heights, heights), np.maximum.outer(heights, heights)
    # A space is about half the text's height; the gap between two menus is more than all of it.
    close = across <= 0.8 * np.maximum(unit, 0.8 * taller)
    level = np.where(lower < 0.5 * unit, down <= 1, -down >= 0.55 * lower)
    alike = (taller <= 2.1 * lower) | ((lower < 0.6 * unit) & (across <= 0.65 * taller))
    icon = (heights >= 1.3 * unit) & (np.abs((marks[:, 2] - marks[:, 0]) / heights - 1.05) < 0.3)
    towers = icon[:, None] & (np.less.outer(marks[:, 1], marks[:, 1]) & np.greater.outer(marks[:, 3], marks[:, 3]))
    towers &= taller >= 1.3 * lower
    pairs = []
    for i, j in np.argwhere(np.triu(close & level & alike & ~towers & ~towers.T, 1)):
        a, b = marks[i], marks[j]
        middle = (max(a[1], b[1]) + min(a[3], b[3])) // 2
        if not frames[min(middle, len(frames) - 1), min(a[2], b[2]) : max(a[0], b[0])].any():
            pairs.append((i, j))
    return np.array(pairs, int).reshape(-1, 2)
