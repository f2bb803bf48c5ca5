"""A small convolutional network that tells which boxes of a screenshot are controls, and in what state.

benchmarks/train_controls.py makes its weights, from generated screens.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import Box, area, grown, height, overlap, region, width
from memw_nb.perception.cache import per_process
from memw_nb.perception.edges import Edges
from memw_nb.perception.parts import Part
from memw_nb.perception.shapes import find_outlines

WEIGHTS = Path(__file__).with_name("classifier.onnx")
KINDS = ("", "button", "field", "checkbox")
STATES = {"ticked": "checkbox", "radio": "checkbox", "focused": "field", "choice": "field", "disabled": None}
"""Each with the one kind of control that can be in it."""
TALLEST_CONTROL = 9
"""In heights of text."""
BORDER = 4
"""In pixels: a surface that is this near to an outline on all sides is the same control."""
RIM = np.array([-8, -5, -3, -2, -1, 0, 1, 2])
"""Where each side of a box is sampled, in pixels inwards. A border is one pixel thick whatever the box's size."""
ROWS, COLUMNS = 16, 48
"""How many samples lie between the rims."""
END_STEP, LABEL_REACH = 1 / 7, 5
"""In heights of text: the step between samples at either end of a long box, and how far a label is looked for."""
BUTTON_HANDICAP = 0.3
"""A field wins over a button that is this much likelier, since selected text looks like a button."""
DISABLED = {"button": 0.7, "checkbox": 0.5, "field": 0.85}
"""The least odds of a disabled control. A run would wait in vain for a button that is only pale; and a hint is pale."""
FLARE = 32
"""Added to each brightness in a ratio of two, lest black rule it."""
DARK = 110
"""A ground below this brightness is inverted, so that a dark theme looks like a light one."""


def find_controls(edges: Edges, boxes: Sequence[Box]) -> list[Part]:
    """The buttons, fields and checkboxes, the likeliest to have the focus first. Of two that overlap, the likelier."""
    if not boxes:
        return []
    patches, measures = describe(edges, boxes)
    kinds, states = _network().run(None, {"patches": patches, "measures": measures})
    controls: dict[Part, float] = {}
    for i in np.argsort(kinds[:, 0] + BUTTON_HANDICAP * kinds[:, 1], kind="stable"):
        box, kind, odds = boxes[i], KINDS[kinds[i].argmax()], dict(zip(STATES, states[i], strict=True))
        if kind and not any(2 * overlap(box, other.box) > min(area(box), area(other.box)) for other in controls):
            flags = {state for state, own in STATES.items() if own in (kind, None) and odds[state] > 0.5}
            flags -= {"disabled"} if odds["disabled"] < DISABLED[kind] else set()
            controls[Part(kind, "", box, flags)] = odds["focused"] * ("focused" in flags)
    return sorted(controls, key=lambda control: -controls[control])


@per_process
def _network() -> Any:
    return ocr.onnx_session(WEIGHTS, threads=1)


def candidates(edges: Edges, surfaces: Sequence[Box]) -> list[Box]:
    """The low surfaces, and the closed outlines: a caret, a selection or a tick cuts a control's surface to pieces."""
    tallest = TALLEST_CONTROL * edges.unit
    low = np.array([box for box in surfaces if height(box) <= tallest], int).reshape(-1, 4)
    outlines = np.array(find_outlines(edges, tallest), int).reshape(-1, 4)
    is_new = ~(np.abs(outlines[:, None] - low) <= BORDER).all(2).any(1)
    return [tuple(box) for box in np.concatenate([low, outlines[is_new]]).tolist()]


def describe(edges: Edges, boxes: Sequence[Box]) -> tuple[np.ndarray, np.ndarray]:
    """The network's inputs for each box: a patch of its colours against its ground, and some measures."""
    sides = np.array(boxes, np.float32)
    xs = _samples(sides[:, 0], sides[:, 2], COLUMNS, END_STEP * edges.unit)
    ys = _samples(sides[:, 1], sides[:, 3], ROWS, 2 * END_STEP * edges.unit)
    places = np.ravel_multi_index((ys[:, :, None], xs[:, None]), edges.ink.shape, mode="clip")
    patches = edges.pixels.reshape(-1, 3).take(places, axis=0)  # several times faster than indexing by two arrays
    grounds = np.median(patches[:, [1, 2, -3, -2], ::4], axis=(1, 2)).astype(np.float32)
    brightness = grounds.mean(1)
    contrasts = patches - grounds[:, None, None]
    contrasts[brightness < DARK] *= -1
    steps = edges.across[::4][edges.ink[::4] > 0]
    usual_contrast = np.full(len(boxes), np.percentile(steps, 95) if len(steps) else 0)
    grey = cv2.cvtColor(edges.pixels, cv2.COLOR_RGB2GRAY)
    own, ratios = np.hsplit(np.array([_measures(edges, grey, box) for box in boxes]), [-3])
    peers = _beside_peers(sides, contrasts, ratios)
    measures = np.column_stack([own, usual_contrast / 128, brightness / 128, peers, ratios])
    return contrasts.transpose(0, 3, 1, 2), measures.astype(np.float32)


def _beside_peers(sides: np.ndarray, contrasts: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """How each box's border, fill and ink differ from the median, and from the maximum, of the boxes of its height."""
    top = contrasts[:, : len(RIM) + 2, len(RIM) + COLUMNS // 2]
    border, hue, fill = np.abs(top[:, 2:]).max(2).sum(1), np.ptp(top, axis=2).sum(1), top[:, -1].mean(1)
    looks, heights = np.column_stack([border, hue, 8 * fill, 100 * ratios]), sides[:, 3] - sides[:, 1]
    peers = {tall: looks[np.abs(heights - tall) <= 3] for tall in set(heights.tolist())}
    norms = {tall: np.append(np.median(some, axis=0), some.max(0)) for tall, some in peers.items()}
    return np.arcsinh((np.tile(looks, 2) - [norms[tall] for tall in heights.tolist()]) / 50) / 2


def _samples(starts: np.ndarray, ends: np.ndarray, count: int, step: float) -> np.ndarray:
    """For each box, positions along one axis: close together at its rims and its ends, and sparse in its middle."""
    first, last = starts[:, None] + RIM[-1], ends[:, None] - 1 - RIM[-1]
    end = np.minimum(step, (last - first) / (count + 1)) * np.arange(1, count // 3 + 1)
    inner = np.linspace(first + end[:, -1:], last - end[:, -1:], count - 2 * (count // 3) + 2, axis=1)[:, 1:-1, 0]
    places = [starts[:, None] + RIM, first + end, inner, last - end[:, ::-1], ends[:, None] - 1 - RIM[::-1]]
    return np.hstack(places).round().astype(int)


def _measures(edges: Edges, grey: np.ndarray, box: Box) -> list[float]:
    """Its size, its ink's margins, the gaps to other ink; and the steps and ratios of contrast in and beside it."""
    unit, reach, inner = edges.unit, int(LABEL_REACH * edges.unit), grown(box, -BORDER)
    ink = edges.ink[region(inner)]
    x, y, wide, tall = cv2.boundingRect(ink) if ink.size else (0, 0, 0, 0)
    margins = np.maximum([x, ink.shape[1] - x - wide, y, len(ink) - y - tall], 0) / unit
    before, after = (box[0] - reach, inner[1], box[0] - 2, inner[3]), (box[2] + 2, inner[1], box[2] + reach, inner[3])
    contrasts = [edges.across[region(place)].max(initial=0) / 128 for place in (inner, before, after)]
    columns = edges.ink[region(before)].sum(0)[::-1] > 0, edges.ink[region(after)].sum(0) > 0
    gaps = [(inked.argmax() if inked.any() else reach) / unit for inked in columns]
    sizes = [width(box) / unit, height(box) / unit, *margins, abs(margins[0] - margins[1]), *gaps]
    tones = (cv2.minMaxLoc(crop) if (crop := grey[region(place)]).size else (0, 0) for place in (inner, before, after))
    return [*np.log1p(sizes), *contrasts, *(math.log((tone[1] + FLARE) / (tone[0] + FLARE)) for tone in tones)]
