"""A screen's tokens as rows of numbers, and the relations between them."""

from typing import NamedTuple

import numpy as np

from memw_nb.latent.columns import FLAGS, NAME_SIZE, NOW_SIZE, SEEN, TOKEN_KINDS, WHAT, name_vector, unit
from memw_nb.latent.trajectories import Tokens
from memw_nb.perception.cache import Recent
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token

MOST_TOKENS = 250
RELATIONS = ("same row", "same column", "close", "inside", "holds", "above", "same window", "same text")
_GRID = np.linspace(0, 1, 5, dtype=np.float32)
_FORM = np.array([1.0] * len(TOKEN_KINDS) + [0.5] * len(FLAGS), np.float32)

_own: Recent[tuple[object, ...], np.ndarray] = Recent(20_000)


class Sheet(NamedTuple):
    tokens: Tokens
    rows: np.ndarray
    boxes: np.ndarray
    """In heights of a line, so that scale makes no difference."""


def sheet(tokens: Tokens) -> Sheet:
    """A screen's tokens as arrays, without what is behind a dialog; of a crowded screen, without its last data."""
    front = [token for token in tokens if "behind" not in token.flags]
    if len(front) > MOST_TOKENS:
        kept = set(sorted(front, key=lambda token: "data" in token.flags)[:MOST_TOKENS])
        front = [token for token in front if token in kept]
    rows = np.zeros((len(front), NOW_SIZE), np.float32)
    if not front:
        return Sheet((), rows, np.zeros((0, 4), np.float32))
    own, boxes = np.array([_own_part(token) for token in front]), np.array([t.box for t in front], np.float32)
    rows[:, : len(SEEN)], rows[:, WHAT["name"]] = own[:, : len(SEEN)], own[:, len(SEEN) :]
    rows[:, WHAT["form"]] = unit(own[:, : len(_FORM)] * _FORM)
    boxes /= max(float(np.sort(boxes[:, 3] - boxes[:, 1])[len(boxes) // 3]), 1)
    corners = boxes[:, :2] - boxes[:, :2].min(0)

    gaps = np.abs(corners[:, None] - corners) @ np.array([0.15, 0.7], np.float32)
    pull = np.exp(-gaps) * (gaps > 0)
    rows[:, WHAT["near"]] = unit(pull @ rows[:, WHAT["name"]][:, :48])
    across, down = np.exp(-20 * ((corners / np.maximum(corners.max(0), 1)).T[..., None] - _GRID) ** 2)
    rows[:, WHAT["place"]] = unit((across[:, :, None] * down[:, None]).reshape(len(front), -1))

    kinds, order = own[:, : len(TOKEN_KINDS)], np.round(corners[:, 1]) * 1e3 + corners[:, 0]
    fellows = kinds @ kinds.T
    earlier = (fellows * (order[:, None] > order)).sum(1).astype(int)
    later, each = fellows.sum(1).astype(int) - earlier - 1, np.arange(len(front))
    rows[each, WHAT["rank"].start + np.minimum(earlier, 6)] = 0.85
    rows[each, WHAT["rank"].start + 7 + np.minimum(later, 2)] = 0.5
    return Sheet(tuple(front), rows, boxes)


def _own_part(token: Token) -> np.ndarray:
    if (part := _own.get(key := (token.kind, token.text, token.flags, token.shape))) is None:
        text = token.text
        part = np.zeros(len(SEEN) + NAME_SIZE, np.float32)
        part[[i for i, name in enumerate(SEEN) if name == token.kind or name in token.flags]] = 1
        if text:
            digits, own_words = sum(map(str.isdigit, text)) / len(text), min(len(split_words(text)[0]), 4) / 4
            part[len(SEEN) - 4 : len(SEEN)] = 1, min(len(text), 40) / 20, digits, own_words
            part[len(SEEN) :] = name_vector(text)
        elif token.kind == "icon":
            part[len(SEEN) :] = token.vector
        _own[key] = part
    return part


def relations(boxes: np.ndarray, names: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """For a batch of screens: [screen, token, relation, other token]. A tree, where there is one, gave the windows."""
    left, top, right, bottom = (edge[:, :, None] for edge in boxes.transpose(2, 0, 1))

    def other(edge: np.ndarray) -> np.ndarray:
        return edge.transpose(0, 2, 1)

    across, down = left - other(left), (top + bottom - other(top + bottom)) / 2
    inside = (left >= other(left)) & (right <= other(right)) & (top >= other(top)) & (bottom <= other(bottom))
    found = [np.abs(down) < 0.5, np.abs(across) < 0.5, 1 / (1 + np.abs(across) / 6 + np.abs(down) / 2), inside]
    found += [other(inside), down > 0.5, windows[:, :, None] == windows[:, None], names @ other(names)]
    return np.stack(found, axis=2, dtype=np.float32)
