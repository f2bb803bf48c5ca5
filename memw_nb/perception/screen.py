"""`perceive`, and the screen that it gives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from memw_nb.perception.cache import Recent
from memw_nb.perception.encoders import Encoder, require_encoder
from memw_nb.perception.matching import Match, match
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import plain, same_label
from memw_nb.perception.tokenise import remember_tokens, tokens_of
from memw_nb.perception.tokens import Token, normalised
from memw_nb.perception.transitions import Change, changes
from memw_nb.sessions.frame import Picture, as_frame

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
        open_to_clicks = [t for t in self.tokens if t.kind != "window" and "behind" not in t.flags and t.text]
        exact = [token for token in open_to_clicks if plain(token.text) == plain(text)]
        found = exact or [token for token in open_to_clicks if same_label(token.text, text)]
        controls = [token for token in found if token.kind in ("field", "checkbox")]
        return sorted((t for t in found if not (controls and "label" in t.flags)), key=prominence, reverse=True)

    def match(self, other: "Screen | Picture") -> Match:
        """Whether the two show the same state, and why."""
        return match(self, _as_screen(other))

    def changes_to(self, after: "Screen | Picture") -> tuple[Change, ...]:
        """Transition tokens: what opened, closed, appeared, vanished or was ticked by a later screen."""
        return changes(self, _as_screen(after))

    def show(self, ax: Any = None) -> "Figure":
        """Draw the tokens over the screenshot."""
        from memw_nb.perception.drawing import draw_tokens

        return draw_tokens(self, ax)

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(t.kind, t.text, t.box, " ".join(sorted(t.flags))) for t in self.tokens]
        return pd.DataFrame(rows, columns=["kind", "text", "box", "flags"])

    def _repr_html_(self) -> str:
        from memw_nb.display import card, strip

        said = [repr(token) for token in self.tokens if token.text and "data" not in token.flags]
        return strip(repr(self), [card(self.frame.image, width=360), card(None, "Tokens", *said[:14], width=360)])

    def __repr__(self) -> str:
        return f"<Screen of {len(self.tokens)} tokens>"


def prominence(token: Token) -> int:
    """How likely a token is to be the one meant, among those with its text."""
    if token.flags & {"title", "heading", "notification"}:
        return 0
    return 3 if token.kind != "text" else 1 if "value" in token.flags else 2


def perceive(image: Screen | Picture, encoder: Encoder | None = None) -> Screen:
    """The tokens and the embedding of a PIL image, a frame or an image file. A screen seen lately costs nothing."""
    encoder = require_encoder(encoder)
    frame = image.frame if isinstance(image, Screen) else as_frame(image)
    tokens, key = tokens_of(frame), (frame.key, hash(frame.tree), encoder.name)
    if (embedding := _embeddings.get(key)) is None:
        embedding = np.asarray(encoder.encode(frame, tokens), np.float32)
        if embedding.ndim != 1 or not embedding.size or not np.isfinite(embedding).all():
            raise ValueError(f"The encoder {encoder.name!r} must return one flat vector of finite numbers")
        embedding = _embeddings[key] = normalised(embedding)
        embedding.flags.writeable = False
    return Screen(frame, tokens, embedding)


def remember(screen: Screen, encoder: Encoder | None) -> None:
    """Spare `perceive` a screen that a store has kept: its tokens and, if its encoder is given, its embedding."""
    remember_tokens(screen.frame, screen.tokens)
    if encoder is not None:
        _embeddings[screen.frame.key, hash(screen.frame.tree), encoder.name] = screen.embedding


def _as_screen(picture: Screen | Picture) -> Screen:
    return picture if isinstance(picture, Screen) else perceive(picture)
