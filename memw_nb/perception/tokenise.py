"""From a screenshot to its tokens, a stage a line."""

from collections.abc import Sequence

import cv2
import numpy as np

from memw_nb.perception.cache import pixels_of
from memw_nb.perception.controls import add_controls
from memw_nb.perception.edges import Edges, find_edges
from memw_nb.perception.fusion import fuse_tree
from memw_nb.perception.glyphs import read_lines
from memw_nb.perception.lines import find_lines
from memw_nb.perception.pages import parts_of_page
from memw_nb.perception.parts import finished
from memw_nb.perception.roles import mark_documents, mark_roles
from memw_nb.perception.shapes import find_surfaces
from memw_nb.perception.tokens import Token
from memw_nb.perception.windows import add_windows
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, is_whole

LARGEST_UNIT = 19
"""Text taller than this comes from a dense display, and is read as well, and faster, at a fraction of the size."""


def tokenise(frame: Frame) -> tuple[Token, ...]:
    if frame.tree and is_whole(frame.tree):
        return finished(parts_of_page(pixels_of(frame), frame.tree, _read))
    return _read(pixels_of(frame), frame.tree)


def _read(pixels: np.ndarray, tree: Sequence[Node] | None = None) -> tuple[Token, ...]:
    edges, zoom = _at_working_size(pixels)
    surfaces = find_surfaces(edges)
    parts = read_lines(edges, find_lines(edges, surfaces))
    parts = add_controls(edges, parts, [surface.box for surface in surfaces])
    parts = add_windows(edges, parts)
    if tree:
        parts = fuse_tree(parts, tree, zoom)
    mark_roles(parts, edges.unit)
    mark_documents(edges, parts)
    return finished(parts, zoom)


def _at_working_size(pixels: np.ndarray) -> tuple[Edges, int]:
    edges = find_edges(pixels)
    zoom = round(edges.unit / 12) if edges.unit > LARGEST_UNIT else 1
    # On a phone, letters stand too far apart to be measured as words until the picture has shrunk.
    if zoom == 1 and min(pixels.shape[:2]) >= 400 and edges.letters < 100:
        thirds = _shrunk(pixels, 3)
        zoom = max(round(thirds.unit / 4), 2) if thirds.letters > 2 * edges.letters + 10 else 1
    return (edges, 1) if zoom == 1 or min(pixels.shape[:2]) < 50 * zoom else (_shrunk(pixels, zoom), zoom)


def _shrunk(pixels: np.ndarray, zoom: int) -> Edges:
    return find_edges(cv2.resize(pixels, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA))
