"""A screen as the agent knows it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from memw_nb.perception.boxes import area
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.phrases import Phrases
from memw_nb.perception.text import plain, same_label
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import Frame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from memw_nb.perception.matching import Match
    from memw_nb.perception.transitions import Change


@dataclass(frozen=True, eq=False, repr=False)
class Screen:
    """A frame with its memory tokens, and one unit vector that sums it up."""

    frame: Frame
    tokens: tuple[Token, ...]
    embedding: np.ndarray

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

    def match(self, other: "Screen") -> "Match":
        """Whether the two show the same state, and why."""
        from memw_nb.perception.matching import match

        return match(self, other)

    def changes_to(self, after: "Screen") -> tuple["Change", ...]:
        """Transition tokens: what opened, closed, appeared, vanished or was ticked by a later screen."""
        from memw_nb.perception.transitions import changes

        return changes(self, after)

    def show(self, ax: Any = None) -> "Figure":
        """Draw the tokens over the screenshot."""
        from memw_nb.perception.drawing import draw_tokens

        return draw_tokens(self, ax)

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(t.kind, t.text, t.box, " ".join(sorted(t.flags))) for t in self.tokens]
        return pd.DataFrame(rows, columns=["kind", "text", "box", "flags"])

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.tokens)

    @property
    def _pixels(self) -> np.ndarray:
        return pixels_of(self.frame)

    @property
    def _dialog(self) -> Token | None:
        dialogs = [token for token in self.tokens if token.kind == "window" and "modal" in token.flags]
        return min(dialogs, key=lambda token: area(token.box), default=None)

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
