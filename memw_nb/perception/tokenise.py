"""From a screenshot to its tokens, a stage a line. A screen read lately is not read again."""

from collections.abc import Sequence

import numpy as np

from memw_nb.perception.cache import Recent, pixels_of
from memw_nb.perception.controls import add_controls
from memw_nb.perception.detection import detect
from memw_nb.perception.fusion import fuse_tree
from memw_nb.perception.glyphs import read_lines
from memw_nb.perception.pages import parts_of_page
from memw_nb.perception.parts import finished
from memw_nb.perception.roles import mark_documents, mark_roles
from memw_nb.perception.text import plain, split_words
from memw_nb.perception.tokens import Token, text_vector
from memw_nb.perception.windows import add_windows
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, is_whole

TOKENS_VERSION = 1
"""Raise it when `tokenise` gives other tokens: stores then read their images again."""

_tokens: Recent[tuple[str, int], tuple[Token, ...]] = Recent(2000)


def tokenise(frame: Frame) -> tuple[Token, ...]:
    if frame.tree and is_whole(frame.tree):
        return finished(parts_of_page(pixels_of(frame), frame.tree, _read))
    return _read(pixels_of(frame), frame.tree)


def _read(pixels: np.ndarray, tree: Sequence[Node] | None = None) -> tuple[Token, ...]:
    detection = detect(pixels)
    edges, zoom = detection.edges, detection.zoom
    parts = read_lines(detection)
    parts = add_controls(edges, parts, detection.surfaces)
    parts = add_windows(edges, parts)
    if tree:
        parts = fuse_tree(parts, tree, zoom)
    mark_roles(parts, edges.unit)
    mark_documents(edges, parts)
    return finished(parts, zoom)


def tokens_of(frame: Frame) -> tuple[Token, ...]:
    if (tokens := known_tokens(frame)) is None:
        remember_tokens(frame, tokens := tokenise(frame))
    return tokens


def known_tokens(frame: Frame) -> tuple[Token, ...] | None:
    return _tokens.get((frame.key, hash(frame.tree)))


def remember_tokens(frame: Frame, tokens: tuple[Token, ...]) -> None:
    _tokens[frame.key, hash(frame.tree)] = tokens


def forget_screens() -> None:
    """Drop all that was read, so that no text of a blanked or deleted screen stays in RAM."""
    Recent.clear_all()
    for function in (plain, split_words, text_vector):
        function.cache_clear()
