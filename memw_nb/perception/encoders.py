"""Encoders sum a screen up in one vector. Any object with a `name` and `encode(frame, tokens)` is one."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import cv2
import numpy as np

from memw_nb.perception.boxes import region, union
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.phrases import DATA_WEIGHT, Phrases
from memw_nb.perception.tokens import Token, hashed, normalised
from memw_nb.perception.vision import resnet_features
from memw_nb.sessions.frame import Frame

Run = tuple[Sequence[np.ndarray], Sequence[str | None]]
"""The embeddings of a few steps' screens, the oldest first, and the kind of action that was taken on each."""


class Encoder(Protocol):
    name: str
    """Change it whenever the vectors change: a store never mixes the vectors of two names."""

    def encode(self, frame: Frame, tokens: Sequence[Token]) -> np.ndarray: ...


class TokenEncoder:
    """The default encoder: the screen's words (384 numbers), their neighbours (64), and ResNet-18 on outlines (64).

    Examples
    --------
    >>> mw.perceive(session.steps[0].before, mw.TokenEncoder()).embedding.shape
    (512,)
    """

    name = "tokens-1"

    def encode(self, frame: Frame, tokens: Sequence[Token]) -> np.ndarray:
        """The vector of one screen."""
        phrases = Phrases(tokens)
        worded = min(1.0, float(phrases.weights.sum()) / 6)
        parts = [
            0.9 * worded * normalised(hashed(_words(phrases), 384)),
            0.3 * worded * normalised(hashed(_layout(phrases), 64)),
            0.25 * normalised(resnet_features(_outlines(frame, tokens)) @ _projection()),
        ]
        return np.concatenate(parts)


class ResNetEncoder:
    """The baseline: ResNet-18 on the whole screenshot. It sees theme and position, and hardly any text.

    Examples
    --------
    >>> mw.perceive(session.steps[0].before, mw.ResNetEncoder()).embedding.shape
    (512,)
    """

    name = "resnet18-1"

    def encode(self, frame: Frame, tokens: Sequence[Token]) -> np.ndarray:
        """The vector of one screen."""
        return resnet_features(cv2.resize(pixels_of(frame), (224, 224), interpolation=cv2.INTER_AREA))


DEFAULT_ENCODER = TokenEncoder()


def require_encoder(encoder: Any) -> Encoder:
    if encoder is None:
        return DEFAULT_ENCODER
    if isinstance(encoder, type) or not hasattr(encoder, "encode") or not isinstance(getattr(encoder, "name", 0), str):
        raise TypeError(
            f"{encoder!r} is no encoder: it needs a name and encode(frame, tokens), as mw.ResNetEncoder() has"
        )
    return encoder


def _words(phrases: Phrases) -> list[tuple[str, float]]:
    weights: dict[str, float] = {}
    for words, weight in zip(phrases.words, phrases.weights, strict=True):
        for word in words:
            weights[word] = max(weights.get(word, 0), weight / len(words) ** 0.5)
    return list(weights.items())


def _layout(phrases: Phrases) -> list[tuple[str, float]]:
    """Each fixed text with its nearest fixed neighbour to the right, and below."""
    fixed = np.flatnonzero(phrases.weights > DATA_WEIGHT)
    features = []
    for i in fixed:
        dx, dy = (phrases.boxes[fixed, :2] - phrases.boxes[i, :2]).T
        for way, along, aside in (("beside", dx, dy), ("over", dy, dx)):
            in_line = np.flatnonzero((along > phrases.unit / 2) & (np.abs(aside) < phrases.unit))
            if len(in_line):
                j = fixed[in_line[along[in_line].argmin()]]
                features.append((f"{phrases.keys[i]} {way} {phrases.keys[j]}", min(phrases.weights[[i, j]])))
    return features


def _outlines(frame: Frame, tokens: Sequence[Token]) -> np.ndarray:
    """The edges of the part of the screen that matters: the same in any theme, wherever the window stands."""
    grey = cv2.cvtColor(pixels_of(frame), cv2.COLOR_RGB2GRAY)
    boxes = [
        t.box for t in tokens if not t.flags & {"notification", "behind"} and (t.kind != "window" or "modal" in t.flags)
    ]
    crop = grey[region(union(boxes))] if boxes else grey
    edges = cv2.morphologyEx(crop if crop.size else grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    small = cv2.resize(np.minimum(edges, 63) * 4, (128, 96), interpolation=cv2.INTER_AREA)
    return np.repeat(255 - small[..., None], 3, axis=2)


@cache
def _projection() -> np.ndarray:
    # RandomState, because its stream is frozen: stored vectors must stay comparable across NumPy versions.
    return np.random.RandomState(0).standard_normal((512, 64)).astype(np.float32)
