"""Where a screenshot's colour changes. Edges look the same in a light theme and a dark one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np
from scipy.fft import dctn, idctn

from memw_nb.perception.boxes import Box, grown, region

INK = 18
"""The step in colour, of 255, that counts as ink. Disabled text in a dark theme is just above it."""
OUTLINE = 7
"""The step that ends a flat surface. Gradients stay below it."""
STRONG, SMOOTH = 80, 2
"""The step at a letter of ordinary contrast; and the largest in a gradient."""
BLOCK = 8
"""The side of JPEG's blocks."""
FEW_RIPPLES = 4
"""A lossy picture has eight and more faint specks for each corner of a letter. With fewer, no closer look is needed."""
TILE, CLEAN_SHARE = 28, 0.3
"""Of the tiles with letters, at most 0.05 have no ripple in a lossy picture, and 0.8 and more in a lossless one."""
USUAL_RIPPLE, LARGEST_RIPPLE = 10, 25
"""The mean ripple at quality 75; and the step above which a letter's own faint parts would swamp the mean."""
RIPPLE_GROWTH = 1.5
"""The largest ripples grow as this power of the mean."""
ECHO = 6
"""A step this many times weaker than one beside it is what cleaning has left of a ripple."""
RIPPLE_STEP, GRAIN_STEP = 22, 4.5
"""At quality 75, the steps that are smoothed away within `WAVE_ERRORS`, and those that are smoothed away anywhere."""
WAVE_ERRORS = np.interp(np.add.outer(range(BLOCK), range(BLOCK)), (2, 13), (2, 20)).astype(np.float32)[:, None]
"""How far quality 75 usually moves each cosine wave of a block: the finer, the further."""
SIDE, FAINT_SIDE, CORNER = 21, 6, 6
"""In a cleaned picture: the least length of a border's side, its least step, and the radius of its corners."""
USUAL_UNIT = 11.0
WORD_HEIGHTS, LONGEST_WORD, WORD_FILL = (7, 90), 15, 0.45
"""What is measured as a word: its height in pixels, its length in heights, and the share of its box that is ink."""
CROWDED = 0.1
"""A mark with this share of ink just above or below it is more likely part of a photograph than a word."""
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
    blots: np.ndarray
    """The boxes of the connected ink, with the letters that nearly touch joined."""
    lossy: bool

    @cached_property
    def regions(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat region of each pixel (0 on an edge); and each region's left, top, width, height and area."""
        flat = (cv2.max(self.across, self.down) <= OUTLINE).view(np.uint8)
        # JPEG wipes out a faint border's corners first, and a field would run into the page. Its sides still meet.
        for steps, shape in ((self.across, (SIDE, 1)), (self.down, (1, SIDE))) if self.lossy else ():
            sides = runs(steps >= FAINT_SIDE, *shape[::-1])
            flat &= 1 - cv2.dilate(sides, np.ones(np.minimum(shape, 2 * CORNER + 1), np.uint8))
        return cv2.connectedComponentsWithStats(flat, connectivity=4)[1:3]

    def region_under(self, box: Box) -> int:
        """The flat region that a text or an icon stands on."""
        around = self.regions[0][region(grown(box, 2))]
        labels, counts = np.unique(around[around > 0], return_counts=True)
        return int(labels[counts.argmax()]) if len(labels) else 0


def find_edges(pixels: np.ndarray) -> Edges:
    """The edges of a screenshot. A lossy one is cleaned first, and `Edges.pixels` is then the clean picture."""
    across, down = _steps(pixels)
    if ripple := _ripple(across, down):
        pixels = _without_ripples(pixels, (ripple / USUAL_RIPPLE) ** RIPPLE_GROWTH)
        across, down = _steps(pixels)
    step = cv2.max(across, down)
    ink = (step > INK).view(np.uint8)
    if ripple >= USUAL_RIPPLE:
        ink &= step >= spread(step, BLOCK // 2) // ECHO
    words = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    blots = component_boxes(words)
    return Edges(pixels, across, down, ink, *_text_size(words, blots), blots, ripple > 0)


def _steps(pixels: np.ndarray) -> np.ndarray:
    across, down = steps = np.zeros((2, *pixels.shape[:2]), np.uint8)
    for plane in cv2.split(pixels) if min(pixels.shape[:2]) > 4 else ():
        cv2.max(across[:, :-1], cv2.absdiff(plane[:, :-1], plane[:, 1:]), across[:, :-1])
        cv2.max(down[:-1], cv2.absdiff(plane[:-1], plane[1:]), down[:-1])
    return steps


def _ripple(across: np.ndarray, down: np.ndarray) -> int:
    """The mean step of the ripples that JPEG and video leave round every letter; 0 in a lossless picture."""
    both = cv2.min(across, down)
    corners = (both > STRONG).view(np.uint8)
    if np.count_nonzero(both) - np.count_nonzero(both > OUTLINE) <= FEW_RIPPLES * np.count_nonzero(corners):
        return 0
    step = cv2.max(across, down)
    beside = spread(corners, 3) & (spread(step, 1) <= STRONG)
    # A photograph is rough beside its edges too, but has no smooth block next to them.
    beside &= spread((spread(step, BLOCK // 2 - 1) <= SMOOTH).view(np.uint8), BLOCK + 2)
    rippled = beside & (both > 0)
    lettered = tile_sums(beside, TILE) >= TILE
    if (tile_sums(rippled, TILE)[lettered] == 0).sum() >= CLEAN_SHARE * lettered.sum():
        return 0
    return round(cv2.mean(np.minimum(step, LARGEST_RIPPLE), rippled)[0])


def _without_ripples(pixels: np.ndarray, strength: float) -> np.ndarray:
    """Smooth the brightness, but by no more than JPEG can have changed it, which spares faint borders."""
    rows, columns = pixels.shape[:2]
    padded = cv2.copyMakeBorder(pixels, 0, -rows % BLOCK, 0, -columns % BLOCK, cv2.BORDER_REPLICATE)
    grey, *colours = cv2.split(cv2.cvtColor(padded, cv2.COLOR_RGB2YCrCb))
    change = cv2.subtract(_smoothed(grey, strength * RIPPLE_STEP), grey, dtype=cv2.CV_32F)
    blocks = change.reshape(-1, BLOCK, grey.shape[1] // BLOCK, BLOCK)
    waves = dctn(blocks, axes=(1, 3), norm="ortho").clip(-strength * WAVE_ERRORS, strength * WAVE_ERRORS)
    grey = cv2.add(grey, idctn(waves, axes=(1, 3), norm="ortho").reshape(grey.shape), dtype=cv2.CV_8U)
    grey = _smoothed(grey, strength * GRAIN_STEP)
    clean = cv2.cvtColor(cv2.merge([grey, *_sharpened(colours, grey)]), cv2.COLOR_YCrCb2RGB)
    return np.ascontiguousarray(clean[:rows, :columns])


def _smoothed(grey: np.ndarray, step: float) -> np.ndarray:
    """A grey picture without its steps of about this size and less."""
    return cv2.bilateralFilter(grey, 5, step, BLOCK)


def _sharpened(colours: list[np.ndarray], grey: np.ndarray) -> Iterator[np.ndarray]:
    """The colour planes with the edges of the brightness, by a guided filter: JPEG halves their resolution."""
    mean, guide = partial(cv2.blur, ksize=(BLOCK - 1, BLOCK - 1)), grey.astype(np.float32)
    level = mean(guide)
    variance = mean(guide * guide) - level * level + (OUTLINE / 2) ** 2
    for colour in (plane.astype(np.float32) for plane in colours):
        hue = mean(colour)
        slope = (mean(guide * colour) - level * hue) / variance
        yield cv2.convertScaleAbs(mean(slope) * guide + mean(hue - slope * level))


def tile_sums(mask: np.ndarray, side: int) -> np.ndarray:
    """How many pixels are set in each whole square of a grid."""
    return np.diff(np.diff(cv2.integral(mask.view(np.uint8))[::side, ::side], axis=0), axis=1)


def spread(mask: np.ndarray, by: int) -> np.ndarray:
    """The mask grown by this many pixels each way."""
    return cv2.dilate(mask, np.ones((2 * by + 1, 2 * by + 1), np.uint8))


def _text_size(words: np.ndarray, boxes: np.ndarray) -> tuple[float, float]:
    left, top, right, bottom = boxes.T
    widths, heights, sums = right - left, bottom - top, cv2.integral(words)

    def filled(first: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (sums[end, right] - sums[first, right] - sums[end, left] + sums[first, left]) / (widths * (end - first))

    solid = (heights >= WORD_HEIGHTS[0]) & (heights <= WORD_HEIGHTS[1]) & (widths <= LONGEST_WORD * heights)
    boxed = np.minimum(filled(top, top + 1), filled(bottom - 1, bottom)) > BOX_FILL
    above, below = (top - 3).clip(0), bottom.clip(None, len(words) - 3) + 1
    crowded = np.maximum(filled(above, above + 2), filled(below, below + 2)) > CROWDED
    solid &= (filled(top, bottom) >= WORD_FILL) & ~boxed
    if (solid & crowded).sum() > (solid & ~crowded).sum():  # a photograph's scraps would outvote the words
        solid &= ~crowded
    if solid.sum() < 2:
        return USUAL_UNIT, 0
    # Weighted by length, so that words outvote icons and single letters.
    unit = np.percentile(np.repeat(heights[solid], widths[solid] * 4 // heights[solid] + 1), 45)
    lengths = widths[solid] / heights[solid]
    return float(unit), float(2 * lengths[lengths >= 1.8].sum())


def largest_channel(pixels: np.ndarray) -> np.ndarray:
    """As `pixels.max(2)`, which is ten times slower on a screenshot."""
    return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])


def changed_pixels(before: np.ndarray, after: np.ndarray, step: int) -> np.ndarray:
    """A mask of 0 and 1: where any channel differs by more than `step`."""
    return (largest_channel(cv2.absdiff(before, after)) > step).view(np.uint8)


def runs(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    """The parts of a mask that lie in straight runs of at least this size."""
    mask, found = mask.view(np.uint8), np.zeros(mask.shape, np.uint8)
    # Long level runs are slow to find, and few rows have enough ink for one.
    rows = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0] >= width if height == 1 else slice(None)
    if (kept := mask[rows]).size:
        kernel = np.ones((height | 1, width | 1), np.uint8)
        found[rows] = cv2.morphologyEx(kept, cv2.MORPH_OPEN, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return found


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
