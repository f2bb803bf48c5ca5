"""The `ScreenReader` of sessions: it paints secrets out of frames, and finds the label under a click."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz

from memw_nb.perception.boxes import Box, area, grown, holds, same_row, union
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import control_at
from memw_nb.perception.text import plain, shows
from memw_nb.perception.tokenise import known_tokens, tokens_of
from memw_nb.perception.tokens import face
from memw_nb.sessions.edits import SHORT, painted
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, is_whole

PASSES = 3


def reveals(text: str, secret: str, innocent: set[str]) -> bool:
    """Whether a text shows the secret, or a piece of it that is none of the `innocent` labels."""
    seen, wanted = plain(text), plain(secret)
    if len(wanted) < SHORT:
        return wanted in (seen, *map(plain, text.split()))
    # A narrow field shows only a piece of what was typed.
    piece = 5 <= len(seen) <= len(wanted) and seen not in innocent and fuzz.partial_ratio(seen, wanted) >= 85
    return piece or shows(text, secret)


def labels(frames: Iterable[Frame]) -> set[str]:
    """The texts that these frames show outside their fields."""
    found: set[str] = set()
    for tokens in map(tokens_of, frames):
        fields = [token.box for token in tokens if token.kind == "field"]
        found |= {plain(t.text) for t in tokens if not any(holds(box, t.point) for box in fields)}
    return found


def hidden(frame: Frame, secret: str, innocent: set[str]) -> Frame:
    """The frame with the secret out of its pixels and its tree; the same object if it does not show it."""

    def written(frame: Frame) -> list[Box]:
        texts = [token for token in tokens_of(frame) if token.kind in ("text", "button")]
        return [grown(face(token), 2) for token in texts if reveals(token.text, secret, innocent)]

    for _ in range(PASSES):  # painting changes how the rest is read, so look again
        boxes, nodes = written(frame), frame.tree or ()
        tree = tuple(_without(node, secret, innocent) for node in nodes)
        boxes += [a.box for a, b in zip(nodes, tree, strict=True) if a.role == "text" and a.name != b.name]
        boxes += [grown(a.box, -3) for a, b in zip(nodes, tree, strict=True) if a.value != b.value]
        if tree != nodes and not is_whole(nodes):  # its words stand in for OCR's, so look at the pixels too
            boxes += written(Frame(frame.image))
        if not boxes and tree == nodes:
            break
        frame = painted(frame, boxes, tree)
    return frame


def _without(node: Node, secret: str, innocent: set[str]) -> Node:
    name, value = ("" if text and reveals(text, secret, innocent) else text for text in (node.name, node.value))
    return replace(node, name=name, value=value)


def label_at(frame: Frame, point: tuple[int, int]) -> str | None:
    """The label at a point, from cached tokens or from the tree. It never runs OCR."""
    tokens = known_tokens(frame)
    if tokens and (token := control_at(Scene(frame, tokens, np.zeros(0, np.float32)), point)) and token.text:
        return token.text
    under = [node for node in frame.tree or () if node.name and holds(node.box, point)]
    return under[-1].name if under and under[-1].role != "window" else None


def label_box_at(frame: Frame, point: tuple[int, int]) -> Box | None:
    """The box of the label at a point, from cached tokens."""
    tokens = known_tokens(frame) or ()
    under = [face(t) for t in tokens if t.kind in ("text", "button") and holds(t.box, point, 2)]
    for tick in (t for t in tokens if t.kind == "checkbox" and holds(t.box, point, 2)):
        under = [union([tick.box, *(face(t) for t in tokens if t.text == tick.text and same_row(t.box, tick.box))])]
    box = min((box for box in under if box[2] - box[0] < frame.size[0] / 3), key=area, default=None)
    return box and (int(box[0]), int(box[1]), int(box[2]), int(box[3]))
