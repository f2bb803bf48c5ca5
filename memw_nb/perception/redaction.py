"""Finding a secret on screens that were kept, and painting it out. This module is the `Reader` of sessions."""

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
    seen, wanted = plain(text), plain(secret)
    if len(wanted) < SHORT:
        return wanted in (seen, *map(plain, text.split()))
    # A narrow field shows only a piece of what was typed.
    piece = 5 <= len(seen) <= len(wanted) and seen not in innocent and fuzz.partial_ratio(seen, wanted) >= 85
    return piece or shows(text, secret)


def labels(frames: Iterable[Frame]) -> set[str]:
    found: set[str] = set()
    for tokens in map(tokens_of, frames):
        fields = [token.box for token in tokens if token.kind == "field"]
        found |= {plain(t.text) for t in tokens if not any(holds(box, t.point) for box in fields)}
    return found


def hidden(frame: Frame, secret: str, innocent: set[str]) -> Frame:
    for _ in range(PASSES):  # painting changes how the rest is read, so look again
        written = [token for token in tokens_of(frame) if token.kind in ("text", "button")]
        boxes = [grown(face(token), 2) for token in written if reveals(token.text, secret, innocent)]
        nodes = frame.tree or ()
        tree = tuple(_without(node, secret, innocent) for node in nodes)
        boxes += [a.box for a, b in zip(nodes, tree, strict=True) if a.role == "text" and a.name != b.name]
        boxes += [grown(a.box, -3) for a, b in zip(nodes, tree, strict=True) if a.value != b.value]
        if tree != nodes and not is_whole(nodes):  # its words stand in for OCR's, so look at the pixels too
            boxes += [
                grown(face(token), 2)
                for token in tokens_of(Frame(frame.image))
                if token.kind in ("text", "button") and reveals(token.text, secret, innocent)
            ]
        if not boxes and tree == nodes:
            break
        frame = painted(frame, boxes, tree)
    return frame


def _without(node: Node, secret: str, innocent: set[str]) -> Node:
    name, value = ("" if text and reveals(text, secret, innocent) else text for text in (node.name, node.value))
    return replace(node, name=name, value=value)


def known_label(frame: Frame, point: tuple[int, int]) -> str | None:
    if (tokens := known_tokens(frame)) is None:
        return None
    token = control_at(Scene(frame, tokens, np.zeros(0, np.float32)), point)
    return token.text if token else None


def known_label_box(frame: Frame, point: tuple[int, int]) -> Box | None:
    tokens = known_tokens(frame) or ()
    under = [face(t) for t in tokens if t.kind in ("text", "button") and holds(t.box, point, 2)]
    for tick in (t for t in tokens if t.kind == "checkbox" and holds(t.box, point, 2)):
        under = [union([tick.box, *(face(t) for t in tokens if t.text == tick.text and same_row(t.box, tick.box))])]
    box = min((box for box in under if box[2] - box[0] < frame.size[0] / 3), key=area, default=None)
    return box and (int(box[0]), int(box[1]), int(box[2]), int(box[3]))
