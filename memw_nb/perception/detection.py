"""The first stage: where a screenshot has lines to read, flat surfaces and controls."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, centre, height, holds, union
from memw_nb.perception.classifier import TALLEST_CONTROL, candidates, find_controls
from memw_nb.perception.edges import Edges, find_edges
from memw_nb.perception.lines import find_lines, part_from_picture
from memw_nb.perception.network import find_large_type, with_text_on_pictures
from memw_nb.perception.parts import Part
from memw_nb.perception.shapes import find_surfaces, grid_cells

LARGEST_UNIT = 19
"""Text taller than this comes from a dense display, and is read as well, and faster, at a fraction of the size."""


@dataclass
class Detection:
    """All boxes are in the pixels of `edges`, which are `zoom` times fewer each way than the screenshot's."""

    edges: Edges
    zoom: int
    surfaces: list[Box]
    lines: list[list[Box]]
    """Each line as its marks (words, letters or icons), from left to right."""
    controls: Sequence[Part] = ()
    """The buttons, fields and checkboxes, without their texts."""
    cells: Collection[Box] = ()
    """The surfaces that are the body of a grid."""


def detect(pixels: np.ndarray) -> Detection:
    edges, zoom = at_working_size(pixels)
    surfaces = find_surfaces(edges)
    boxes = [surface.box for surface in surfaces]
    cells, body = grid_cells([box for box in boxes if height(box) <= TALLEST_CONTROL * edges.unit])
    controls = find_controls(edges, [box for box in candidates(edges, boxes) if box not in cells])
    lines, pictures = find_lines(edges, surfaces, [control.box for control in controls if control.kind == "checkbox"])
    lines = [half for line in with_text_on_pictures(edges, lines, pictures) for half in part_from_picture(line, edges)]
    for large in find_large_type(edges):  # edges took its strokes for borders, and its stems for surfaces
        lines = [*(line for line in lines if not holds(large, centre(union(line)))), [large]]
        boxes = [box for box in boxes if not holds(large, centre(box)) or height(box) > height(large)]
        controls = [c for c in controls if not holds(large, centre(c.box)) or height(c.box) > height(large)]
    return Detection(edges, zoom, boxes, lines, controls, body)


def at_working_size(pixels: np.ndarray) -> tuple[Edges, int]:
    edges = find_edges(pixels)
    zoom = round(edges.unit / 12) if edges.unit > LARGEST_UNIT else 1
    # On a phone, letters stand too far apart to be measured as words until the picture has shrunk.
    if zoom == 1 and min(pixels.shape[:2]) >= 400 and edges.letters < 100:
        thirds = _shrunk(pixels, 3)
        zoom = max(round(thirds.unit / 4), 2) if thirds.letters > 2 * edges.letters + 10 else 1
    return (edges, 1) if zoom == 1 or min(pixels.shape[:2]) < 50 * zoom else (_shrunk(pixels, zoom), zoom)


def _shrunk(pixels: np.ndarray, zoom: int) -> Edges:
    return find_edges(cv2.resize(pixels, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA))
