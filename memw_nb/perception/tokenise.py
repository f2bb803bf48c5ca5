"""From a screenshot to its tokens, a stage a line. A screen read lately is not read again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from memw_nb.perception.boxes import union
from memw_nb.perception.cache import Recent, pixels_of
from memw_nb.perception.controls import add_controls, label_controls
from memw_nb.perception.detection import Detection, detect
from memw_nb.perception.fusion import fuse_tree
from memw_nb.perception.glyphs import read_lines
from memw_nb.perception.layout import Layout
from memw_nb.perception.menus import mark_menus, stacks_of
from memw_nb.perception.pages import parts_of_page
from memw_nb.perception.parts import Part, finished
from memw_nb.perception.roles import mark_documents, mark_roles
from memw_nb.perception.structure import lay_out
from memw_nb.perception.text import plain, split_words
from memw_nb.perception.tokens import Token, text_vector
from memw_nb.perception.windows import add_windows
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, is_whole

TOKENS_VERSION = 5
"""Raise it when `tokenise` gives other tokens: stores then read their images again."""

_tokens: Recent[tuple[str, int], tuple[Token, ...]] = Recent(2000)


def classify(detection: Detection, parts: list[Part]) -> list[Part]:
    """Make controls, menus and windows of the texts and icons, and of the surfaces that they stand on."""
    edges, parts = detection.edges, add_controls(detection, parts)
    stacks = stacks_of(detection.surfaces, edges.unit)
    menus = mark_menus(edges, parts, stacks)
    label_controls(parts, edges.unit, edges.region_under)
    parts = add_windows(edges, parts, list(map(union, stacks)), menus)
    for part in parts:
        if "behind" in part.flags:  # a dialog dims it, whatever its state
            part.flags -= {"disabled", "focused"}
    for part in [part for part in parts if "focused" in part.flags][1:]:  # the likeliest comes first
        part.flags.remove("focused")
    return parts


@dataclass(frozen=True)
class Stages:
    """The steps from pixels to a layout. `mw.Stages()` holds the defaults, to be called from your own.

    Parameters
    ----------
    detect
        From the pixels to a `Detection`: edges, flat surfaces, and the lines to read.
    read
        From that to a `Part` for each text and icon.
    classify
        From both to the parts as controls, menus and windows.
    lay_out
        From the frame and its tokens to a `Layout`.

    Examples
    --------
    >>> blind = mw.Stages(read=lambda detection: [])
    >>> mw.perceive(desk.screenshot(), stages=blind).find("Log in") is None
    True
    """

    detect: Callable[[np.ndarray], Detection] = detect
    read: Callable[[Detection], list[Part]] = read_lines
    classify: Callable[[Detection, list[Part]], list[Part]] = classify
    lay_out: Callable[[Frame, Sequence[Token]], Layout] = lay_out


DEFAULT_STAGES = Stages()


def tokenise(frame: Frame, stages: Stages = DEFAULT_STAGES) -> tuple[Token, ...]:
    if frame.tree and is_whole(frame.tree):
        return finished(parts_of_page(pixels_of(frame), frame.tree, partial(_read, stages)))
    return _read(stages, pixels_of(frame), frame.tree)


def _read(stages: Stages, pixels: np.ndarray, tree: Sequence[Node] | None = None) -> tuple[Token, ...]:
    detection = stages.detect(pixels)
    parts = stages.classify(detection, stages.read(detection))
    if tree:
        parts = fuse_tree(parts, tree, detection.zoom)
    mark_roles(parts, detection.edges.unit)
    mark_documents(detection.edges, parts)
    return finished(parts, detection.zoom)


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
