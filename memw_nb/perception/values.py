"""The exact text in a box: from a page's tree where that has it, else by a closer look at the pixels."""

from collections.abc import Sequence

import numpy as np

from memw_nb.perception.boxes import Box, holds, inside, overlap
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.reading import Reading, read_boxes
from memw_nb.perception.tokens import Token, face, is_label_of, text_of
from memw_nb.sessions.frame import Frame, is_drawn
from memw_nb.sessions.tree import is_whole

SLACK = 3
"""How many pixels a text's ink may stand out of its box."""


def read_values(frame: Frame, tokens: Sequence[Token], boxes: Sequence[Box]) -> list[Reading]:
    """A reading for each box. `tokens` are the frame's."""
    known: list[Reading | None] = [None] * len(boxes)
    if frame.tree and is_whole(frame.tree):
        pictures = [node.box for node in frame.tree if node.role == "picture"]
        faces = np.array([face(token) for token in tokens]).reshape(-1, 4)
        for i, box in enumerate(boxes):
            touched = np.flatnonzero(((faces[:, :2] < box[2:]) & (faces[:, 2:] > box[:2])).all(1)).tolist()
            if not any(overlap(box, picture) for picture in pictures):
                known[i] = _from_tree([tokens[j] for j in touched], box)
            if known[i] is None and not is_drawn(frame):
                known[i] = Reading(text_of(tokens[j] for j in touched), 0.0)
    unknown = [box for box, reading in zip(boxes, known, strict=True) if reading is None]
    looked = iter(read_boxes(pixels_of(frame), unknown) if unknown else ())
    return [reading or next(looked) for reading in known]


def _from_tree(touched: list[Token], box: Box) -> Reading | None:
    """None if the box takes only a part of some text."""
    fields = [
        token for token in touched if token.kind == "field" and inside(box, token.box, SLACK) and inside(token.box, box)
    ]
    touched = [token for token in touched if not any(is_label_of(token, field) for field in fields)]
    texts = [token for token in touched if token.kind in ("text", "button") and holds(box, token.point)]
    grazed = [token for token in touched if token.kind in ("text", "button") and token not in texts]
    if any(not inside(face(t), box, SLACK) for t in texts) or (grazed and not texts):
        return None
    is_partial = any(token.flags & {"cut", "password"} for token in touched if token not in grazed)
    return Reading(text_of(texts), 0.0 if is_partial else 1.0)
