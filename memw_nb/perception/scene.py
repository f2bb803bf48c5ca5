"""A frame with its tokens: what matching, locating and drawing work on. `Screen` adds the verbs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memw_nb.perception.boxes import area
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.layout import Layout
from memw_nb.perception.phrases import Phrases
from memw_nb.perception.structure import lay_out
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import Frame


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    frame: Frame
    tokens: tuple[Token, ...]
    embedding: np.ndarray
    _lay_out: Callable[[Frame, Sequence[Token]], Layout] = lay_out

    @cached_property
    def layout(self) -> Layout:
        """Its tables, lists, fields, scroll areas and layers. They are worked out when first asked for."""
        return self._lay_out(self.frame, self.tokens)

    @cached_property
    def phrases(self) -> Phrases:
        """Its texts, each weighed by how much it says about the state."""
        return Phrases(self.tokens)

    @property
    def pixels(self) -> np.ndarray:
        """The screenshot as rows of red, green and blue."""
        return pixels_of(self.frame)

    @property
    def dialog(self) -> Token | None:
        """The modal window in front, if there is one."""
        dialogs = [token for token in self.tokens if token.kind == "window" and "modal" in token.flags]
        return min(dialogs, key=lambda token: area(token.box), default=None)
