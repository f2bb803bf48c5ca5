"""`perceive`: from a picture to a screen, once."""

from typing import Any

import numpy as np

from memw_nb.perception.cache import Recent
from memw_nb.perception.encoders import Encoder, TokenEncoder
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import plain, split_words
from memw_nb.perception.tokenise import tokenise
from memw_nb.perception.tokens import Token, normalised, text_vector
from memw_nb.sessions.frame import Frame, as_frame

DEFAULT_ENCODER = TokenEncoder()
TOKENS_VERSION = 1
"""Raise it when `tokenise` gives other tokens: stores then read their images again."""

_tokens: Recent[tuple[str, int], tuple[Token, ...]] = Recent(2000)
_embeddings: Recent[tuple[str, int, str], np.ndarray] = Recent(12_000)


def perceive(image: Any, encoder: Encoder | None = None) -> Screen:
    """The tokens and the embedding of a PIL image, a frame or an image file. A screen seen lately costs nothing."""
    encoder = require_encoder(encoder)
    frame = image.frame if isinstance(image, Screen) else as_frame(image)
    tokens, key = tokens_of(frame), (*_key(frame), encoder.name)
    if (embedding := _embeddings.get(key)) is None:
        embedding = np.asarray(encoder.encode(frame, tokens), np.float32)
        if embedding.ndim != 1 or not embedding.size or not np.isfinite(embedding).all():
            raise ValueError(f"The encoder {encoder.name!r} must return one flat vector of finite numbers")
        embedding = _embeddings[key] = normalised(embedding)
        embedding.flags.writeable = False
    return Screen(frame, tokens, embedding)


def tokens_of(frame: Frame) -> tuple[Token, ...]:
    if (tokens := _tokens.get(_key(frame))) is None:
        tokens = _tokens[_key(frame)] = tokenise(frame)
    return tokens


def remember(screen: Screen, encoder: Encoder | None) -> None:
    """Spare `perceive` a screen that a store has kept: its tokens and, if its encoder is given, its embedding."""
    remember_tokens(screen.frame, screen.tokens)
    if encoder is not None:
        _embeddings[(*_key(screen.frame), encoder.name)] = screen.embedding


def remember_tokens(frame: Frame, tokens: tuple[Token, ...]) -> None:
    _tokens[_key(frame)] = tokens


def forget_screens() -> None:
    """Drop all that was read, so that no text of a blanked or deleted screen stays in RAM."""
    Recent.clear_all()
    for function in (plain, split_words, text_vector):
        function.cache_clear()


def require_encoder(encoder: Any) -> Encoder:
    if encoder is None:
        return DEFAULT_ENCODER
    if isinstance(encoder, type) or not hasattr(encoder, "encode") or not isinstance(getattr(encoder, "name", 0), str):
        raise TypeError(
            f"{encoder!r} is no encoder: it needs a name and encode(frame, tokens), as mw.ResNetEncoder() has"
        )
    return encoder


def _key(frame: Frame) -> tuple[str, int]:
    return frame.key, hash(frame.tree)
