"""RapidOCR's detection model, for the text that edges cannot find: on photographs and patterns, and in very large type.

It takes fifty times as long as edges, so it sees only those parts of a screen, and each of them once.
"""

import hashlib
from typing import Any

import cv2
import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import Box, centre, grown, height, holds, region, same_row, union, width
from memw_nb.perception.cache import Recent, per_process
from memw_nb.perception.edges import OUTLINE, SMOOTH, Edges, component_boxes, near_pairs, spread, tile_sums
from memw_nb.perception.lines import SPACE, grouped

# Sizes are in units, the height of ordinary text, unless they say pixels.
GRAINY, PATTERNED = 0.8, 0.15
"""A place is busy if this share of it is rough, which is more than in dense text; or this share a picture's ink."""
SOFT_PARTS = 0.5
"""A picture goes on for as long as it is this share as busy."""
SMALLEST_PICTURE = 30
"""In square units. A smaller busy place is an icon."""
CONTEXT = 3
"""How far round a busy place the model sees."""
RING, FLAT_RING = 2, 0.9
"""A line stands on flat colour if, this many pixels away, this share of the ring round it is flat."""
WHOLE_LINE = 0.8
"""Edges have found a text if their lines cover this share of its width."""
LARGE_TYPE = 3
"""From this height, strokes are nearly as long as rules."""
LOWER_CASE, LETTER_GAP, BASELINE = 0.55, 0.35, 0.08
"""For a capital's height: the least height of the next letter, the gap to it, and how far their feet differ."""
WIDEST_LETTERS = 3
"""For their height, how wide the large letters are that touch."""
BOXED = 0.75
"""A mark whose top and bottom are both this full is more likely a button than a letter."""

MODEL_TEXT_HEIGHT, MODEL_STRIDE, MODEL_PIXELS = 24, 32, 1920 * 1088
"""In pixels: the text that the model finds best, the multiple that it needs of each side, and the most it is given."""
CORE_ODDS, TEXT_ODDS = 0.3, 0.5
"""The odds of a pixel in a line's core, and of the core as a whole."""
CORE_MARGIN = 1.0
"""The model marks a line's core; the letters reach beyond it by this many times its area over its perimeter."""

_found_before: Recent[bytes, list[Box]] = Recent(500)


def with_text_on_pictures(edges: Edges, lines: list[list[Box]], pictures: np.ndarray | None) -> list[list[Box]]:
    """The lines, with the model's texts in the place of the scraps that edges find in a photograph or a pattern."""
    side = int(edges.unit)
    busy = _busy_tiles(edges, pictures, side)
    if not busy.any():
        return lines
    rows, columns = edges.ink.shape
    seen = spread(busy, CONTEXT)
    in_view = np.pad(seen, (0, 1), "edge").repeat(side, 0).repeat(side, 1)[:rows, :columns]
    # With the rest blanked, a wallpaper is known again whatever the window on it shows.
    pixels = edges.pixels * in_view[..., None]
    texts = [text for box in component_boxes(in_view).tolist() for text in _find_texts(pixels, box, 1)]
    boxes = np.array([union(line) for line in lines], int).reshape(-1, 4)
    tiles = np.minimum((boxes[:, :2] + boxes[:, 2:]) // (2 * side), np.array(busy.shape[::-1]) - 1)
    flat = cv2.max(edges.across, edges.down) <= OUTLINE
    if pictures is not None:
        flat &= spread(pictures.view(np.uint8), RING) == 0
    in_picture = spread(busy, 1)[tiles[:, 1], tiles[:, 0]]
    kept = np.array(
        [not doubt or _stands_clear(box, flat) for doubt, box in zip(in_picture, boxes.tolist(), strict=True)], bool
    )
    added = []
    for text in texts:
        touching = kept & (np.minimum(boxes[:, 2:], text[2:]) > np.maximum(boxes[:, :2], text[:2])).all(1)
        pieces = [i for i in np.flatnonzero(touching) if same_row(boxes[i].tolist(), text)]
        if sum(boxes[pieces, 2] - boxes[pieces, 0]) < WHOLE_LINE * width(text):
            kept[pieces] = False
            left, _, right, _ = union([text, *boxes[pieces].tolist()])
            added.append([(left, text[1], right, text[3])])
    return [line for line, keep in zip(lines, kept, strict=True) if keep] + added


def _busy_tiles(edges: Edges, pictures: np.ndarray | None, side: int) -> np.ndarray:
    def shares(mask: np.ndarray) -> np.ndarray:
        sums = tile_sums(mask, side).astype(np.float32)
        return cv2.blur(sums, (3, 3)) / side**2 if sums.size else sums

    busy = shares(cv2.max(edges.across, edges.down) > SMOOTH) / GRAINY
    if pictures is not None:
        busy = np.maximum(busy, shares(pictures) / PATTERNED)
    if (busy > 1).sum() < SMALLEST_PICTURE:
        return np.zeros(busy.shape, np.uint8)
    count, labels = cv2.connectedComponents((busy > SOFT_PARTS).view(np.uint8))
    return (np.bincount(labels[busy > 1], minlength=count) >= SMALLEST_PICTURE)[labels].view(np.uint8)


def _stands_clear(box: Box, flat: np.ndarray) -> bool:
    around = flat[region(grown(box, RING))]
    return bool(np.concatenate([around[0], around[-1], around[:, 0], around[:, -1]]).mean() >= FLAT_RING)


def find_large_type(edges: Edges) -> list[Box]:
    """Lines of very large letters. The model is asked where tall marks stand shoulder to shoulder on a baseline."""
    marks = edges.blots
    marks = marks[marks[:, 3] - marks[:, 1] >= LOWER_CASE * LARGE_TYPE * edges.unit]
    heights = marks[:, 3] - marks[:, 1]
    pairs = near_pairs(marks, SPACE * heights, 0)
    a, b = marks[pairs.T]
    lower, taller = np.sort(heights[pairs.T], axis=0)
    gaps = np.maximum(a[:, 0], b[:, 0]) - np.minimum(a[:, 2], b[:, 2])
    level = (lower >= LOWER_CASE * taller) & (gaps > -BASELINE * taller - 2)
    letters = level & (taller >= LARGE_TYPE * edges.unit) & (gaps <= LETTER_GAP * taller)
    letters &= np.abs(a[:, 3] - b[:, 3]) <= BASELINE * taller
    seeds = [marks[i].tolist() for i in pairs[letters].ravel()]
    seeds = [seed for seed in seeds if _is_letter_shaped(edges.ink[region(seed)])]
    found: list[Box] = []
    for group in grouped(marks, pairs[level]) if seeds else ():
        if tall := max((height(seed) for seed in seeds if tuple(seed) in group), default=0):
            line = union(group)
            around = (line[0] - 2 * tall, line[1] - tall // 2, line[2] + 2 * tall, line[3] + tall // 2)
            for text in _find_texts(edges.pixels, around, min(1, MODEL_TEXT_HEIGHT / tall)):
                own = [
                    mark for mark in marks.tolist() if holds(text, centre(mark)) and height(mark) <= 2 * height(text)
                ]
                is_new = not any(holds(other, centre(text)) for other in found)
                if is_new and any(seed in own for seed in seeds) and height(text) >= tall - 2:
                    found.append(union([text, *own]))
    return found


def _is_letter_shaped(ink: np.ndarray) -> bool:
    is_boxed = min(ink[:3].any(0).mean(), ink[-3:].any(0).mean()) > BOXED
    return not is_boxed and ink.shape[1] <= WIDEST_LETTERS * len(ink)


@per_process
def _detector() -> Any:
    return ocr.load_model("PP-OCRv6_det_small", threads=0)


def _find_texts(pixels: np.ndarray, box: Box, scale: float) -> list[Box]:
    crop, x, y = pixels[region(box)], max(0, box[0]), max(0, box[1])
    key = hashlib.sha1(f"{crop.shape} {scale}".encode() + crop.tobytes(), usedforsecurity=False).digest()
    if (texts := _found_before.get(key)) is None:
        texts = _found_before[key] = _run_model(crop, scale)
    return [(left + x, top + y, right + x, bottom + y) for left, top, right, bottom in texts]


def _run_model(crop: np.ndarray, scale: float) -> list[Box]:
    size = np.array(crop.shape[1::-1])
    scale = min(scale, (MODEL_PIXELS / size.prod()) ** 0.5)
    scaled = np.ceil(size * scale / MODEL_STRIDE).astype(int) * MODEL_STRIDE
    picture = cv2.dnn.blobFromImage(
        cv2.resize(crop, scaled.tolist(), interpolation=cv2.INTER_AREA), 2 / 255, swapRB=True
    )
    odds = _detector().run(None, {"x": picture - 1})[0][0, 0]
    texts: list[Box] = []
    for core in component_boxes((odds > CORE_ODDS).view(np.uint8)).tolist():
        w, h = width(core), height(core)
        if min(w, h) >= 3 and odds[region(core)].mean() >= TEXT_ODDS:
            margin = CORE_MARGIN * w * h / (2 * (w + h))
            corners = (np.reshape(core, (2, 2)) + np.array([[-margin], [margin]])) * size / scaled
            texts.append(tuple(corners.clip(0, size).round().astype(int).ravel().tolist()))
    return texts
