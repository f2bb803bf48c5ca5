"""Keeping a store's tokens and vectors of one encoder."""

import uuid
from collections.abc import Callable

from memw_nb.display import progress
from memw_nb.errors import MemwError
from memw_nb.memory.store import Store, vector_bytes
from memw_nb.perception.encoders import Encoder, ResNetEncoder, TokenEncoder
from memw_nb.perception.perceive import TOKENS_VERSION, perceive, remember, require_encoder
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import tokens_to_json
from memw_nb.sessions.frame import Frame

OWN_ENCODERS: dict[str, Callable[[], Encoder]] = {"tokens": TokenEncoder, "resnet18": ResNetEncoder}


def adopt_encoder(store: Store, wanted: Encoder | None) -> Encoder:
    """The encoder asked for, else the store's own. If the store was encoded otherwise, it is encoded again."""
    stored = store.setting("encoder")
    if wanted is None and stored is not None:
        if (kind := OWN_ENCODERS.get(stored.rpartition("-")[0])) is None:
            raise MemwError(
                f"The memory {store.folder} was made with the encoder {stored!r}. Pass it as encoder=, "
                "or pass encoder=mw.TokenEncoder() to encode the memory again."
            )
        wanted = kind()
    encoder = require_encoder(wanted)
    if (stored, store.setting("tokens")) != (encoder.name, TOKENS_VERSION):
        _encode_again(store, encoder)
    return encoder


def _encode_again(store: Store, encoder: Encoder) -> None:
    """One transaction, so that the store never holds vectors of two encoders."""
    same_tokens = store.setting("tokens") == TOKENS_VERSION
    with store.writing() as db:
        for (frame_id,) in progress(store.rows("SELECT id FROM frames"), "Encoding the memory again"):
            old = store.screens([frame_id])[frame_id]
            if same_tokens:
                remember(old, None)
            new = perceive(old.frame, encoder)
            row = (tokens_to_json(new.tokens), vector_bytes(new.embedding), frame_id)
            db.execute("UPDATE frames SET tokens = ?, embedding = ? WHERE id = ?", row)
        store.set("encoder", encoder.name)
        store.set("tokens", TOKENS_VERSION)
        store.set("encoding", uuid.uuid4().hex)


def screen_of(store: Store, encoder: Encoder, frame: Frame) -> Screen:
    """What the store holds is never encoded twice."""
    if (current := store.setting("encoder")) != encoder.name:
        raise MemwError(f"The memory {store.folder} has since been encoded with {current!r}. Open it again.")
    if (frame_id := store.frame_id(frame)) is not None:
        known = store.screen(frame_id)
        if known.frame.tree == frame.tree:
            screen = Screen(frame, known.tokens, known.embedding)
            remember(screen, encoder)
            return screen
    return perceive(frame, encoder)
