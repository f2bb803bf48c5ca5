"""Reading lines of text with RapidOCR's recognition model. A line read once is remembered, in RAM only."""

import hashlib
import os
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from typing import Any, NamedTuple

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, region
from memw_nb.perception.cache import Recent, per_process

MODEL_HEIGHT = 48
STRIDE = 8
MAX_WIDTH = 3200
SMALL_L = 0.02
"""In a word of small letters, the odds from which "l" is taken for the "I" that the model prefers, as in ".xlsx"."""


class Letter(NamedTuple):
    char: str
    x: float
    """From the left of the line's box."""
    confidence: float


read_before: Recent[bytes, list[Letter]] = Recent(20_000)


def load_model(name: str, threads: int) -> Any:
    return onnx_session(distribution("rapidocr").locate_file(f"rapidocr/models/{name}.onnx"), threads)


def onnx_session(path: object, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@per_process
def recogniser() -> tuple[Any, list[str], ThreadPoolExecutor]:
    # One line a core is faster than all cores on one line.
    model = load_model("PP-OCRv6_rec_small", threads=1)
    alphabet = ["", *model.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    return model, alphabet, ThreadPoolExecutor(min(8, os.cpu_count() or 1), "memw-ocr")


def unknown_script(text: str) -> str | None:
    """The script of a text's first letter that the model cannot give, such as "Cyrillic". None if it has them all."""
    letters = (char for char in text if char.isalpha() and not char.isascii())
    unknown = next((char for char in letters if char not in recogniser()[1]), None)
    return unknown and unicodedata.name(unknown, "unknown").split()[0].capitalize()


def read(pixels: np.ndarray, boxes: list[Box]) -> list[list[Letter]]:
    crops = [pixels[region((left, top, right + 1, bottom + 1))] for left, top, right, bottom in boxes]
    keys = [hashlib.sha1(b"%d " % len(crop) + crop.tobytes(), usedforsecurity=False).digest() for crop in crops]
    known = {key: read_before.get(key) for key in keys}
    new = {key: crop for key, crop in zip(keys, crops, strict=True) if known[key] is None}
    if new:
        order = sorted(new, key=lambda key: -new[key].shape[1])
        for key, letters in zip(order, pool().map(_read_line, map(new.get, order)), strict=True):
            known[key] = read_before[key] = letters
    return [known[key] or [] for key in keys]


def _read_line(crop: Any) -> list[Letter]:
    """The model's time goes by width, so read the line wider only if in doubt. Narrower, it drops letters."""
    letters = _read_at(crop, 1.0)
    if len(letters) < 2 or _certainty(letters) > 0.8:
        return letters
    return max(letters, _read_at(crop, 1.3), key=_certainty)


def _certainty(letters: list[Letter]) -> float:
    return min((letter.confidence for letter in letters if letter.char.isalnum()), default=1.0)


def pool() -> ThreadPoolExecutor:
    """The threads that run the model. Work in it must not call `read`, which would wait for the same threads."""
    return recogniser()[2]


def odds_of(line: np.ndarray) -> np.ndarray:
    batch = np.broadcast_to(line / np.float32(127.5) - 1, (1, 3, *line.shape)).copy()
    return recogniser()[0].run(None, {"x": batch})[0][0]


def _read_at(crop: np.ndarray, widening: float) -> list[Letter]:
    line, stretch, margin = _as_printed(crop, widening)
    alphabet, odds = recogniser()[1], odds_of(line)
    best = odds.argmax(1)
    starts = np.flatnonzero((best != 0) & (best != np.r_[0, best[:-1]]))
    chars = [alphabet[index] for index in best[starts]]
    for match in re.finditer(r"\b[a-z]+I", "".join(chars)):
        if odds[starts[match.end() - 1], alphabet.index("l")] > SMALL_L:
            chars[match.end() - 1] = "l"
    places = ((starts + 0.5) * STRIDE - margin) / stretch
    return list(map(Letter, chars, places.tolist(), odds[starts, best[starts]].tolist()))


def _as_printed(crop: np.ndarray, widening: float) -> tuple[np.ndarray, float, int]:
    """Black on white at the model's height, whatever the theme."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    paper = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    ink = grey - paper
    ink = np.maximum(ink if ink.max() > -ink.min() else -ink, 0)
    if ink.max() < 25:  # colours of equal brightness
        ink = np.abs(crop - np.median(crop[0], axis=0)).max(2).astype(np.float32)
    ink *= 255 / max(float(ink.max()), 1)
    if len(ink) >= 8:
        _erase_caret(ink)
        _erase_underlines(ink)
    tall = 32
    stretch = min(widening * tall / len(ink), MAX_WIDTH / ink.shape[1])
    wide = max(4, round(ink.shape[1] * stretch))
    ink = cv2.resize(ink, (wide, tall), interpolation=cv2.INTER_CUBIC if len(ink) < tall else cv2.INTER_AREA)
    margin, top = 6, (MODEL_HEIGHT - tall) // 2
    line = np.full((MODEL_HEIGHT, -(-(wide + 2 * margin) // STRIDE) * STRIDE), 255, np.float32)
    line[top : top + tall, margin : margin + wide] -= ink.clip(0, 255)
    return line, stretch, margin


def _baseline(ink: np.ndarray) -> int:
    """The first row under the letters: where the ink drops most, after two rows of it."""
    filled, lower = ink.sum(1), len(ink) // 2
    return lower + int(np.argmax(np.minimum(filled[lower:-1], 2 * filled[lower - 1 : -2]) - filled[lower + 1 :])) + 1


def _erase_caret(ink: np.ndarray) -> None:
    """A bar after the last letter, from above the line to below it, would be read as an "l"."""
    inked = np.flatnonzero((ink > 60).any(0))
    if len(inked) < 6:
        return
    bar = ink[:, inked[-1]] > 150
    rows = np.flatnonzero(bar)
    if (
        len(rows) >= len(ink) - 3
        and rows[-1] > _baseline(ink)
        and not (ink[rows[0], inked[-1] - 3 : inked[-1] - 1] > 60).any()
    ):
        ink[:, inked[-1] - int((ink[rows, inked[-1] - 1] > 150).all()) :] = 0


def _erase_underlines(ink: np.ndarray) -> None:
    """The line under a menu's hot key turns "Open" into "Oopen". An underscore has nothing above it, and stays."""
    baseline = _baseline(ink)
    for row in range(baseline, len(ink)):
        for start, end in spans(ink[row] > 50):
            if end - start < max(5, 0.4 * len(ink)):
                continue
            run = ink[row, start:end]
            even = (np.abs(run - np.median(run)) < 8).mean() >= 0.7
            if even and (ink[: baseline - 1, start:end] > 100).any(0).mean() >= 0.5:
                ink[row, max(0, start - 1) : end + 1] = 0
                last = spans(ink[row] > 50)[-1:]
                for left, right in last if end - start > ink.shape[1] / 2 else ():
                    # What is left of a link's line after a last descender would be read as a full stop.
                    ink[row, left:right] *= right - left > 4 or ink[row - 1, left:right].max() > 50


def spans(mask: np.ndarray) -> np.ndarray:
    """Each run of a one-dimensional mask, as a row: start, end."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
