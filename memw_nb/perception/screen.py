"""`perceive`, and the screen that it gives."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from memw_nb.perception.boxes import Box, grown, overlap
from memw_nb.perception.cache import Recent
from memw_nb.perception.encoders import Encoder, TokenEncoder, require_encoder
from memw_nb.perception.finding import find_label
from memw_nb.perception.layout import Cell, written
from memw_nb.perception.matching import Match, match
from memw_nb.perception.reading import Reading
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokenise import Stages, remember_tokens, tokenise, tokens_of
from memw_nb.perception.tokens import Token, face, normalised
from memw_nb.perception.transitions import Change, changes
from memw_nb.perception.values import read_values
from memw_nb.sessions.frame import Frame, Picture, as_frame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_embeddings: Recent[tuple[str, int, str], np.ndarray] = Recent(12_000)


class Screen(Scene):
    """A frame with its memory tokens, and one unit vector that sums it up."""

    def find(self, text: str) -> Token | None:
        """The control or text called so, or None. A label gives its field or box; a dialog hides what is behind."""
        return next(iter(self.find_all(text)), None)

    def find_all(self, text: str) -> list[Token]:
        """Everything called so, the likeliest to be meant first."""
        return find_label(self, text)

    def read(self, place: Box | Token | Cell) -> Reading:
        """The exact text in a box, a token or a cell, by a second, closer look. For a field, that is what it holds.

        The result has `.text`, `.confidence` (0 to 1), `.sure` and `.alternatives`. Do not act on one that is not sure.
        """
        if isinstance(place, Token):
            box = place.box if place.kind in ("field", "window", "cell") else grown(face(place), 2)
        elif isinstance(place, Cell):
            box = written(place)
        elif len(place) == 4 and overlap(place, (0, 0, *self.frame.size)):
            box = (round(place[0]), round(place[1]), round(place[2]), round(place[3]))
        else:
            raise ValueError(
                f"{place!r} is no box (left, top, right, bottom) within an image of size {self.frame.size}"
            )
        return read_values(self.frame, self.tokens, [box])[0]

    def match(self, other: "Screen | Picture") -> Match:
        """Whether the two show the same state, and why."""
        return match(self, _as_screen(other))

    def changes_to(self, after: "Screen | Picture") -> tuple[Change, ...]:
        """Transition tokens: what opened, closed, appeared, vanished or was ticked by a later screen."""
        return changes(self, _as_screen(after))

    def show(self, ax: Any = None) -> "Figure":
        """Draw the tokens and the layout over the screenshot."""
        from memw_nb.perception.drawing import draw_tokens

        return draw_tokens(self, ax)

    def table(self) -> "pd.DataFrame":
        """A row for each token."""
        import pandas as pd

        rows = [(t.kind, t.text, t.box, " ".join(sorted(t.flags))) for t in self.tokens]
        return pd.DataFrame(rows, columns=["kind", "text", "box", "flags"])

    def _repr_html_(self) -> str:
        from memw_nb.display import card, strip

        said = [repr(token) for token in self.tokens if token.text and "data" not in token.flags]
        return strip(repr(self), [card(self.frame.image, width=360), card(None, "Tokens", *said[:14], width=360)])

    def __repr__(self) -> str:
        return f"<Screen of {len(self.tokens)} tokens>"


def perceive(image: Screen | Picture, encoder: Encoder | None = None, *, stages: Stages | None = None) -> Screen:
    """Read a picture as tokens, a layout and an embedding. A screen seen lately costs nothing.

    Parameters
    ----------
    image
        A PIL image, a frame, an image file's path, or an array of rows, columns and 1, 3 or 4 channels (integers to
        255, or floats to 1).
    encoder
        By default, `TokenEncoder`.
    stages
        Replaces parts of the pipeline for this call, which is then not cached.

    Returns
    -------
    Screen
        With `.tokens`, `.layout` and `.embedding`.

    Raises
    ------
    MemwError
        If the picture holds more text than can be read.

    Examples
    --------
    >>> mw.perceive(desk.screenshot()).find("Log in").kind
    'button'
    """
    encoder = require_encoder(encoder)
    frame = image.frame if isinstance(image, Screen) else as_frame(image)
    if stages is not None:
        tokens = tokenise(frame, stages)
        return Screen(frame, tokens, _encode(frame, tokens, encoder), stages.lay_out)
    embedding = partial(_embedding_of, frame, tokens := tokens_of(frame), encoder)
    # Another encoder may fail, or be trained further, and is asked at once.
    return Screen(frame, tokens, embedding if type(encoder) is TokenEncoder else embedding())


def _embedding_of(frame: Frame, tokens: tuple[Token, ...], encoder: Encoder) -> np.ndarray:
    if (embedding := _embeddings.get(key := (frame.key, hash(frame.tree), encoder.name))) is None:
        embedding = _embeddings[key] = _encode(frame, tokens, encoder)
    return embedding


def _encode(frame: Frame, tokens: tuple[Token, ...], encoder: Encoder) -> np.ndarray:
    embedding = np.asarray(encoder.encode(frame, tokens), np.float32)
    if embedding.ndim != 1 or not embedding.size or not np.isfinite(embedding).all():
        raise ValueError(f"The encoder {encoder.name!r} must return one flat vector of finite numbers")
    embedding = normalised(embedding)
    embedding.flags.writeable = False
    return embedding


def remember(screen: Screen, encoder: Encoder | None) -> None:
    """Spare `perceive` a screen that a store has kept: its tokens and, if its encoder is given, its embedding."""
    remember_tokens(screen.frame, screen.tokens)
    if encoder is not None:
        _embeddings[screen.frame.key, hash(screen.frame.tree), encoder.name] = screen.embedding


def _as_screen(picture: Screen | Picture) -> Screen:
    return picture if isinstance(picture, Screen) else perceive(picture)
