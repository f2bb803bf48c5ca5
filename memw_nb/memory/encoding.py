"""Choosing a store's encoder, and encoding the store again when that or the tokeniser has changed."""

import uuid
import warnings
from collections.abc import Callable

import numpy as np
from PIL import Image

from memw_nb.display import progress
from memw_nb.errors import FormatError, MemwError
from memw_nb.memory.store import Store, encoding_columns
from memw_nb.perception.encoders import Encoder, ResNetEncoder, TokenEncoder, require_encoder
from memw_nb.perception.finding import prominence
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.perception.targets import control_key
from memw_nb.perception.tokenise import TOKENS_VERSION
from memw_nb.perception.tokens import normalised
from memw_nb.sessions.frame import Frame

OWN_ENCODERS: dict[str, Callable[[], Encoder]] = {"tokens": TokenEncoder, "resnet18": ResNetEncoder}


def adopt_encoder(store: Store, wanted: Encoder | None) -> None:
    """Set `store.encoder` to the one wanted, or else to the store's own."""
    stored = store.setting("encoder")
    if wanted is None and stored is not None:
        if (kind := OWN_ENCODERS.get(stored.rpartition("-")[0])) is None:
            raise MemwError(
                f"The memory {store.folder} was made with the encoder {stored!r}. Pass it as encoder=, "
                "or pass encoder=mw.TokenEncoder() to encode the memory again."
            )
        wanted = kind()
    store.encoder = require_encoder(wanted)
    if store.read_only and stored != store.encoder.name:  # older tokens alone are no obstacle: they still match
        raise MemwError(
            f"The memory {store.folder} must be encoded again for {store.encoder.name!r}, and is read-only. "
            "Open a copy of the folder, or merge it into a new memory."
        )
    if not store.read_only and not _is_current(store):
        _encode_again(store)


def _is_current(store: Store) -> bool:
    return (store.setting("encoder"), store.setting("tokens")) == (store.encoder.name, TOKENS_VERSION)


def _encode_again(store: Store) -> None:
    """One transaction, so that the store never holds vectors of two encoders."""
    with store.writing():
        if _is_current(store):  # another kernel was first
            return
        for frame_id in progress(store.column("SELECT id FROM frames"), "Encoding the memory again"):
            new = encoded_again(store, old := store.screens([frame_id])[frame_id], store.encoder)
            _rekey_approvals(store, frame_id, old, new)
            store.update("frames", frame_id, **encoding_columns(new))
        store.set("encoder", store.encoder.name)
        store.set("tokens", TOKENS_VERSION)
        store.set("encoding", uuid.uuid4().hex)


def _rekey_approvals(store: Store, frame_id: int, old: Screen, new: Screen) -> None:
    """An approval names its control by the old tokens: keep it on what stands in the same place."""
    approvals = store.rows(
        "DELETE FROM approvals WHERE frame = ? AND control != '' RETURNING control, action", frame_id
    )
    controls = sorted((t for t in old.tokens if t.kind != "window"), key=prominence) if approvals else ()
    places = {control_key(old, token.point): token.point for token in controls}
    for control, action in approvals:
        ends = [control_key(new, places[key]) if key in places else key for key in control.split(" to ")]
        store.write("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", frame_id, " to ".join(ends), action)


def encoded_again(source: Store, old: Screen, encoder: Encoder) -> Screen:
    """A screen of `source` by another encoder. Its picture is read again only if its tokens are an older release's."""
    if source.setting("tokens") == TOKENS_VERSION:
        remember(old, None)
    try:
        return perceive(old.frame, encoder)
    except FormatError as error:
        warnings.warn(f"{error}. That screen is encoded from its stored tokens alone.", stacklevel=2)
    blank = Frame(Image.new("RGB", old.frame.size, "white"))
    return Screen(old.frame, old.tokens, normalised(np.asarray(encoder.encode(blank, old.tokens), np.float32)))
