"""Finding what there is to read: marks of ink, joined into lines.

A screen's text stands on flat colour, so edges find it in a fiftieth of a detection network's time, and to the pixel.
That makes a line's picture the same wherever it stands, and lets `ocr` remember it.
"""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from memw_nb.perception.boxes import Box, grown, height, region, union, width
from memw_nb.perception.edges import INK, OUTLINE, Edges, component_boxes, near_pairs, runs
from memw_nb.perception.shapes import Surface

# Sizes are in units, the height of ordinary text, unless they say pixels.
TALLEST_MARK = 6
"""Anything taller is a picture."""
LOWEST_LINE = 0.45
"""Anything lower, with no letter beside it, is a speck."""
RULE_LENGTH, LONG_RULE = 3.6, 12
"""No stroke of ordinary text runs straight for the first length, and no bold word for the second."""
MANY_LINES, BLANK_ROW = 1000, 24
"""From this many lines it is worth asking whether most are specks; and the length that specks never leave blank."""
BORDER_PIXELS = 4
"""A border's two edges, with a bevel or the spacing between two cells."""
SLIVER_PIXELS, CORNER_INK = 3, 2.2
"""How thick a lone line's edges are; and the most ink that a corner has for each pixel of its width and height."""
BAR_HEIGHT, DASH_LENGTH = 1.35, 1.5
"""A sliver that is taller, or longer, is no stroke of ordinary text."""
SPACE = 0.8
"""A space is about half the text's height; the gap between two menus is more than all of it."""
LEVEL, SAME_TYPE, SMALL_LETTER = 0.55, 2.1, 0.7
"""In one line: the share of the lower mark that is beside the taller; their greatest ratio; an "x" for an "l"."""
STOP_HEIGHT, SIGN_HEIGHT, SIGN_GAP = 0.5, 0.6, 0.65
"""A full stop need not be level with its word, nor a sign as tall if it is within this share of the word's height."""
ICON_HEIGHT, SQUARE = 1.3, (0.75, 1.35)
"""An icon is this many times as tall as its label, and its width for its height is in this range."""
SOLID, SMALLEST_SOLID, INDENT = 0.4, 5, 4
"""No letter fills a square of this share of its line's height and these pixels; and where in a line one is sought."""
DOT_HEIGHT, DOT_GAP = 0.55, 0.25
"""A dot or an accent is this low, and this near to its letter."""
CELL_WIDTH, CELL_HEIGHT = 0.6, 1.4
"""The smallest box that holds a character."""


def find_lines(
    edges: Edges, surfaces: list[Surface], checkboxes: list[Box]
) -> tuple[list[list[Box]], np.ndarray | None]:
    """Each line as its marks (words, letters or icons), from left to right; and the ink of pictures, if any."""
    unit = edges.unit
    frames = _frames(edges, surfaces)
    for box in checkboxes:
        frames[region(grown(box, 1))] = 1
    ink = _closed(edges.ink & ~frames, 3) & ~frames
    marks = component_boxes(ink)
    crumb = np.array([_is_crumb(mark, frames, ink) for mark in marks.tolist()], bool)
    picture = marks[:, 3] - marks[:, 1] > TALLEST_MARK * unit
    marks = _merge_touching(marks[~picture & ~_rules(marks, ink, unit) & ~crumb], unit)
    dashed = _rules(marks, ink, unit)  # an upright's dashes have only now become one mark
    for rule in marks[dashed]:
        frames[region(rule)] = 1
    marks = marks[~dashed]
    marks = np.array([half for mark in marks.tolist() for half in _part_from_icon(mark, edges)], int).reshape(-1, 4)
    lines = [sorted(line) for line in grouped(marks, _neighbours_in_line(marks, frames, unit))]
    lines = [line for line in lines if max(mark[3] - mark[1] for mark in line) >= LOWEST_LINE * unit]
    if len(lines) > MANY_LINES:  # text has blank rows between its lines, and a speckled wallpaper has none
        blank = runs(ink == 0, int(BLANK_ROW * unit), 1)
        return lines, ink > cv2.dilate(blank, np.ones((int(RULE_LENGTH * unit), 1), np.uint8))
    if not picture.any():
        return lines, None
    labels, stats = cv2.connectedComponentsWithStats(ink)[1:3]
    return lines, (stats[:, cv2.CC_STAT_HEIGHT] > TALLEST_MARK * unit)[labels] & (ink > 0)


def _closed(mask: np.ndarray, width: int, height: int = 1) -> np.ndarray:
    """The mask without its gaps that are smaller than this."""
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((height, width), np.uint8))


def _rules(marks: np.ndarray, ink: np.ndarray, unit: float) -> np.ndarray:
    """Which marks are dashes, carets or dividers. A heading's "l" is none: it has letters on its baseline."""
    widths, heights = marks[:, 2] - marks[:, 0], marks[:, 3] - marks[:, 1]
    rule = (heights <= SLIVER_PIXELS) & (widths > DASH_LENGTH * unit)
    for i in np.flatnonzero(widths > LONG_RULE * unit):  # a dashed rule, with stubs of those that cross it
        rule[i] = np.count_nonzero(ink[region(marks[i])]) <= SLIVER_PIXELS * widths[i] and heights[i] <= unit
    bars = np.flatnonzero((widths <= SLIVER_PIXELS) & (heights > BAR_HEIGHT * unit))
    order = np.argsort(marks[:, 3])
    spans = np.searchsorted(marks[order, 3], marks[bars, 3, None] + [-1, 2])
    for i, (first, last) in zip(bars, spans, strict=True):
        level = order[first:last]
        near = np.abs(marks[level, 0] + marks[level, 2] - marks[i, 0] - marks[i, 2]) - widths[level] < 3 * heights[i]
        rule[i] = not (near & (heights[level] >= SMALL_LETTER * heights[i]) & (widths[level] > SLIVER_PIXELS)).any()
    return rule


def _frames(edges: Edges, surfaces: list[Surface]) -> np.ndarray:
    """The ink that only frames things: borders and rules."""
    unit, level = edges.unit, edges.down > INK // 2
    frames = runs(level, int(RULE_LENGTH * unit), 1)
    frames &= ~runs(frames, 1, 5)  # a bold word is a run too, but a thick one
    frames |= runs(level, int(LONG_RULE * unit), 1)
    uprights = runs(edges.across > INK // 2, 1, int(1.2 * unit))
    # The tops of narrow cells that stand a little apart are a rule with gaps in it.
    dashes = runs(level & (edges.across <= OUTLINE), int(CELL_WIDTH * unit), 1)
    dashes = runs(_closed(dashes, 2 * BORDER_PIXELS - 1), int(RULE_LENGTH * unit), 1)
    sides = np.zeros_like(frames)
    for side in component_boxes(uprights).tolist():  # however short, a line from one rule to the next is a border
        if width(side) <= BORDER_PIXELS and (
            _joins(side, frames) or (height(side) >= CELL_HEIGHT * unit and _joins(side, dashes))
        ):
            sides[region(side)] = uprights[region(side)]
    for rule in component_boxes(dashes & ~frames).tolist() if np.count_nonzero(sides) else ():
        if sides[region(grown(rule, 2))].any():
            frames[region(rule)] |= dashes[region(rule)]
    crossed = _closed(uprights, 1, 3)  # a rule has no edge where another crosses it
    frames |= sides | runs(crossed, 1, int(RULE_LENGTH * unit))
    # A contour bends round text that touches it, and a hull cuts across what covers it: a border is both.
    for surface in surfaces:
        window = region(grown(surface.box, BORDER_PIXELS))
        corner = (window[1].start, window[0].start)
        contour, hull = np.zeros((2, *frames[window].shape), np.uint8)
        cv2.polylines(contour, [surface.contour - corner], True, 1, BORDER_PIXELS)
        cv2.polylines(hull, [surface.hull - corner], True, 1, BORDER_PIXELS)
        frames[window] |= cv2.fillConvexPoly(contour & hull, surface.hull - corner, 0)
    return frames


def _joins(side: Box, rules: np.ndarray) -> bool:
    left, top, right, bottom = grown(side, 2)
    return bool(
        rules[region((left, top, right, top + 3))].any() and rules[region((left, bottom - 4, right, bottom - 1))].any()
    )


def _is_crumb(mark: Box, frames: np.ndarray, ink: np.ndarray) -> bool:
    """Whether a mark is only what is left of a border, at its corners or along its side."""
    around, w, h = frames[region(grown(mark, 1))], width(mark), height(mark)
    if not np.count_nonzero(around):
        return False
    if w > 2 and (around == around[0]).all():  # it only leans on a cell's wall, as a minus sign may
        return False
    own = ink[region(mark)]
    is_corner = own.sum() < CORNER_INK * (w + h) and not own[h // 2, (w - 1) // 2 : w // 2 + 1].any()  # unlike a "7"
    return min(w, h) <= SLIVER_PIXELS or max(w, h) <= 2 * SLIVER_PIXELS or bool(is_corner)


def _part_from_icon(mark: Box, edges: Edges) -> list[Box]:
    """An icon that nearly touches its label, as two marks: it reaches above the label and below."""
    left, top, right, bottom = mark
    tall = bottom - top
    if tall < 1.35 * edges.unit or right - left < 1.6 * tall:
        return [mark]
    ink = edges.ink[top:bottom, left:right]
    for cut in np.flatnonzero(~ink[:, : int(1.4 * tall)].any(0))[:1].tolist():  # letters have earlier gaps
        rows = np.flatnonzero(ink[:, cut:].any(1))
        if cut >= 0.7 * tall and len(rows) and rows[0] >= 1 and rows[-1] <= tall - 2 and len(rows) <= 0.75 * tall:
            return [(left, top, left + cut, bottom), (left + cut + 1, top + rows[0], right, top + rows[-1] + 1)]
    return [mark]


def part_from_picture(line: list[Box], edges: Edges) -> list[list[Box]]:
    """A line as two, if it begins with a filled picture, as a tree's row does with its branches and its folder."""
    left, top, right, bottom = box = union(line)
    if (side := max(SMALLEST_SOLID, int(SOLID * height(box)))) > height(box) / 2 or width(box) < 2 * height(box):
        return [line]
    start = region((left, top, min(right, left + int(INDENT * edges.unit)), bottom))
    colour = edges.pixels[top, right - 1].astype(float)
    paper = cv2.inRange(edges.pixels[start], colour - OUTLINE, colour + OUTLINE)
    if cv2.dilate(paper, np.ones((side | 1, side | 1), np.uint8), borderValue=(255,)).all():
        return [line]
    soft = edges.across[start] < edges.across[region(box)].max() / 2  # the counters of small, bold letters fill up too
    solid = np.flatnonzero(runs((paper == 0) & soft, side, side).any(0))
    # Without a gap soon after the picture, a cut could cost the label its first letter.
    gaps = np.flatnonzero(paper[:, solid[-1] : solid[-1] + side + 1].all(0)) if len(solid) else solid
    if not len(gaps):
        return [line]
    cut = left + int(solid[-1] + gaps[0])
    x, y, wide, tall = cv2.boundingRect(edges.ink[top:bottom, cut : right + 1])
    label = [(max(m[0], cut + x), max(m[1], top + y), m[2], min(m[3], top + y + tall)) for m in line if m[2] > cut + x]
    label = [mark for mark in label if height(mark) > 0]
    return [[(left, top, cut, bottom)], label] if label and wide > height(box) else [line]


def _gaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The horizontal and the vertical gaps between two lists of boxes, pair by pair; negative where they overlap."""
    return (np.maximum(a[:, :2], b[:, :2]) - np.minimum(a[:, 2:], b[:, 2:])).T


def grouped(marks: np.ndarray, pairs: np.ndarray) -> list[list[Box]]:
    """The sets of marks that the pairs connect."""
    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(len(marks), len(marks)))
    count, labels = connected_components(graph, directed=False)
    groups: list[list[Box]] = [[] for _ in range(count)]
    for label, mark in zip(labels.tolist(), marks.tolist(), strict=True):
        groups[label].append(tuple(mark))
    return groups


def _merge_touching(marks: np.ndarray, unit: float) -> np.ndarray:
    """Join the parts of one icon or character: nested marks, dots and accents, stacked strokes."""
    if len(marks) < 2:
        return marks
    pairs = near_pairs(marks, 0, DOT_GAP * unit)
    across, down = _gaps(*marks[pairs.T])
    stacked = pairs[across < 0][np.argsort(down[across < 0], kind="stable")]
    ends = np.stack([stacked, stacked[:, ::-1]], 1).reshape(-1, 2)
    nearest = ends[np.unique(ends[:, 0], return_index=True)[1]]
    dots = nearest[marks[nearest[:, 0], 3] - marks[nearest[:, 0], 1] < DOT_HEIGHT * unit]
    groups = grouped(marks, np.concatenate([pairs[(across < -1) & (down < -2)], dots]))
    return np.array([union(group) for group in groups])


def _neighbours_in_line(marks: np.ndarray, frames: np.ndarray, unit: float) -> np.ndarray:
    pairs = near_pairs(marks, SPACE * np.maximum(unit, SPACE * (marks[:, 3] - marks[:, 1])), 1)
    a, b = marks[pairs.T]
    across, down = _gaps(a, b)
    lower, taller = np.sort([a[:, 3] - a[:, 1], b[:, 3] - b[:, 1]], axis=0)
    level = (lower < STOP_HEIGHT * unit) | (-down >= LEVEL * lower)
    alike = (taller <= SAME_TYPE * lower) | ((lower < SIGN_HEIGHT * unit) & (across <= SIGN_GAP * taller))
    apart = (_towers(a, b, unit) | _towers(b, a, unit)) & (taller >= ICON_HEIGHT * lower)
    pairs = pairs[level & alike & ~apart]
    return pairs[[not _has_border_between(one, other, frames) for one, other in marks[pairs].tolist()]]


def _towers(a: np.ndarray, b: np.ndarray, unit: float) -> np.ndarray:
    """Where the first of a pair is an icon that reaches above the second and below it."""
    widths, heights = (a[:, 2:] - a[:, :2]).T
    return (
        (heights >= ICON_HEIGHT * unit)
        & (widths > SQUARE[0] * heights)
        & (widths < SQUARE[1] * heights)
        & (a[:, 1] < b[:, 1])
        & (a[:, 3] > b[:, 3])
    )


def _has_border_between(a: Box, b: Box, frames: np.ndarray) -> bool:
    middle = (max(a[1], b[1]) + min(a[3], b[3])) // 2
    return bool(frames[min(middle, len(frames) - 1), min(a[2], b[2]) : max(a[0], b[0])].any())
