"""Exact reading: a second, closer look at a box, which says when it is in doubt."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import Box, region
from memw_nb.perception.cache import Recent
from memw_nb.perception.edges import INK, runs

SURE = 0.8
LOOKS = ((24, 1.15), (28, 1.3))


@dataclass(frozen=True)
class Reading:
    """What a box says, with a confidence from 0 to 1 and the other readings that its pixels allow."""

    text: str
    confidence: float
    alternatives: tuple[str, ...] = ()

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    def __str__(self) -> str:
        return self.text


_read_before: Recent[bytes, Reading] = Recent(5_000)


def read_boxes(pixels: np.ndarray, boxes: Sequence[Box]) -> list[Reading]:
    """Read the text in each box of an RGB screenshot."""
    return list(ocr.pool().map(_read_box, [pixels[region(box)] for box in boxes]))


def _read_box(crop: np.ndarray) -> Reading:
    key = hashlib.sha1(b"%d " % len(crop) + crop.tobytes(), usedforsecurity=False).digest()
    if (reading := _read_before.get(key)) is None:
        reading = _read_before[key] = _read(crop) if crop.size else Reading("", 0.0)
    return reading


def _read(crop: np.ndarray) -> Reading:
    ink = np.abs(crop - np.median(crop, axis=(0, 1))).mean(2).astype(np.float32)
    if min(ink.shape) > 16:
        ink[(runs(ink > INK, ink.shape[1] - 6, 1) | runs(ink > INK, 1, len(ink) - 3)) > 0] = 0
    rows, columns = np.nonzero(ink > max(INK, 0.3 * ink.max()))
    if not len(rows):
        return Reading("", 1.0)
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] / ink.max()
    votes: Counter[str] = Counter()
    for tall, widening in LOOKS:
        wide = round(ink.shape[1] * widening * tall / max(8, len(ink)))
        line = np.full((ocr.MODEL_HEIGHT, wide + 24), 255, np.float32)
        line[10 : 10 + tall, 12:-12] -= 255 * cv2.resize(ink, (wide, tall), interpolation=cv2.INTER_CUBIC).clip(0, 1)
        best = [max(step, key=step.__getitem__) for step in ocr.choices(line, 0.1)]
        votes["".join(char for char, last in zip(best, ["", *best], strict=False) if char != last).strip()] += 1
    (text, count), *others = votes.most_common()
    return Reading(text, count / len(LOOKS) * bool(text), tuple(other for other, _ in others))
