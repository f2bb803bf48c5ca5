"""Keeping a store's tokens and vectors of one encoder."""

import uuid
import warnings
from collections.abc import Callable

import numpy as np
from PIL import Image

from memw_nb.display import progress
from memw_nb.errors import FormatError, MemwError
from memw_nb.memory.store import Store, vector_bytes
from memw_nb.perception.encoders import Encoder, ResNetEncoder, TokenEncoder, require_encoder
from memw_nb.perception.finding import prominence
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.perception.targets import control_key
from memw_nb.perception.tokenise import TOKENS_VERSION
from memw_nb.perception.tokens import normalised, tokens_to_json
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
        if store.read_only and stored == encoder.name:  # an older release's tokens still match today's screens
            return encoder
        if store.read_only:
            raise MemwError(
                f"The memory {store.folder} must be encoded again for {encoder.name!r}, and is read-only. "
                "Open a copy of the folder, or merge it into a new memory."
            )
        _encode_again(store, encoder)
    return encoder


def _encode_again(store: Store, encoder: Encoder) -> None:
    """One transaction, so that the store never holds vectors of two encoders."""
    with store.writing() as db:
        same_tokens = store.setting("tokens") == TOKENS_VERSION
        if same_tokens and store.setting("encoder") == encoder.name:  # another kernel was first
            return
        for (frame_id,) in progress(store.rows("SELECT id FROM frames"), "Encoding the memory again"):
            new = encoded_again(old := store.screens([frame_id])[frame_id], encoder, same_tokens)
            _rekey_approvals(store, frame_id, old, new)
            row = (tokens_to_json(new.tokens), vector_bytes(new.embedding), frame_id)
            db.execute("UPDATE frames SET tokens = ?, embedding = ? WHERE id = ?", row)
        store.set("encoder", encoder.name)
        store.set("tokens", TOKENS_VERSION)
        store.set("encoding", uuid.uuid4().hex)


def _rekey_approvals(store: Store, frame_id: int, old: Screen, new: Screen) -> None:
    """An approval names its control by the old tokens: keep it on what stands in the same place."""
    approvals = store.rows("SELECT control, action FROM approvals WHERE frame = ? AND control != ''", frame_id)
    controls = sorted((t for t in old.tokens if t.kind != "window"), key=prominence) if approvals else ()
    places = {control_key(old, token.point): token.point for token in controls}
    store.db.execute("DELETE FROM approvals WHERE frame = ? AND control != ''", (frame_id,))
    for control, action in approvals:
        ends = [control_key(new, places[key]) if key in places else key for key in control.split(" to ")]
        store.db.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", (frame_id, " to ".join(ends), action))


def encoded_again(old: Screen, encoder: Encoder, same_tokens: bool) -> Screen:
    if same_tokens:
        remember(old, None)
    try:
        return perceive(old.frame, encoder)
    except FormatError as error:
        warnings.warn(f"{error}. That screen is encoded from its stored tokens alone.", stacklevel=2)
    blank = Frame(Image.new("RGB", old.frame.size, "white"))
    return Screen(old.frame, old.tokens, normalised(np.asarray(encoder.encode(blank, old.tokens), np.float32)))


def require_current(store: Store, encoder: Encoder) -> None:
    if (current := store.setting("encoder")) != encoder.name:
        raise MemwError(f"The memory {store.folder} has since been encoded with {current!r}. Open it again.")


def screen_of(store: Store, encoder: Encoder, frame: Frame) -> Screen:
    """What the store holds is never encoded twice."""
    with store.reading():
        require_current(store, encoder)
        known = store.screen(frame_id) if (frame_id := store.frame_id(frame)) else None
        is_current = store.setting("tokens") == TOKENS_VERSION
    if known is not None and is_current and known.frame.tree == frame.tree:
        screen = Screen(frame, known.tokens, known.embedding)
        remember(screen, encoder)
        return screen
    return perceive(frame, encoder)
