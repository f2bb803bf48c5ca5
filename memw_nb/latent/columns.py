"""What the numbers in a token's row mean. A trained model depends on all of it: see FORMAT in files.py.

A row has three parts. Its traits go through learned weights. What it is about, and when it happened, are only ever
compared with other rows, or averaged; so no network here can learn a word, and each works on words it never saw.
"""

import zlib
from collections.abc import Iterable
from functools import cache

import numpy as np

from memw_nb.latent.trajectories import KINDS, OUTCOMES
from memw_nb.perception.cache import Recent
from memw_nb.perception.text import plain

TOKEN_KINDS = ("text", "button", "field", "checkbox", "icon", "window")
FLAGS = (
    *("ticked", "disabled", "modal", "title", "heading", "label", "alert", "highlighted", "faint"),
    *("value", "data", "content", "status", "outside", "notification"),
)
SEEN = (*TOKEN_KINDS, *FLAGS, "has text", "length", "digits", "own words")
MENTION = ("mentioned", "to the letter", "in part", "quoted", "by a parameter", "by its rank", "where said", "echo")
ITEMS = ("summary", "on screen", "word", "parameter", "remembered text", "keys", "action", "change", "outcome")
TRAITS = (*SEEN, "weight 0", "weight 1", "new", "in view", *MENTION, *ITEMS, *KINDS, *OUTCOMES, "faulty", "ends")
AT = {name: column for column, name in enumerate(TRAITS)}
MOVES = slice(AT[KINDS[0]], AT[KINDS[-1]] + 1)


def _slices(sizes: dict[str, int], start: int) -> dict[str, slice]:
    ends = start + np.cumsum(list(sizes.values()))
    return {name: slice(int(end) - size, int(end)) for (name, size), end in zip(sizes.items(), ends, strict=True)}


NAME_SIZE, CUE_SIZE, DEED_SIZE, TASK_SIZE = 128, 32, 48, 64
WHAT = _slices(
    {"name": NAME_SIZE, "before": CUE_SIZE, "after": CUE_SIZE, "near": 48, "form": 21, "place": 25, "rank": 10},
    len(TRAITS),
)
"""Its text or strokes; the words before and after it in the task, or its parameter; its neighbours; and so on."""
NOW_SIZE = WHAT["rank"].stop
WHEN = _slices({"screen": 2 * NAME_SIZE, "task": TASK_SIZE, "deeds": 3 * DEED_SIZE, "position": 1}, NOW_SIZE)
"""For a step: its screen, its task, its own action with the two before it, and its number."""
ROW_SIZE = WHEN["position"].stop

_vectors: Recent[str, np.ndarray] = Recent(20_000)


@cache
def _table() -> np.ndarray:
    # RandomState, because its stream is frozen: a saved model must keep reading the same vectors.
    return np.random.RandomState(0).standard_normal((8191, NAME_SIZE)).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + np.float32(1e-6))


def bag(features: Iterable[str], size: int) -> np.ndarray:
    """A unit vector that is near those of bags with the same features, and far from others."""
    return unit(_table()[[zlib.crc32(feature.encode(errors="replace")) % 8191 for feature in features], :size].sum(0))


def name_vector(text: str) -> np.ndarray:
    """A label's hashed vector: near that of an OCR slip of it, yet far apart for "Tab 1" and "Tab 2"."""
    if (vector := _vectors.get(text)) is None:
        padded = f"^{plain(text)[:60]}$"
        vector = _vectors[text] = bag([padded, *(padded[i : i + 3] for i in range(len(padded) - 2))], NAME_SIZE)
    return vector
