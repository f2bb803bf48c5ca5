"""A frame with its tokens: what matching, locating and drawing work on. `Screen` adds the verbs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL.Image import Image

from memw_nb.perception.boxes import area, union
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
    _embedding: np.ndarray | Callable[[], np.ndarray]
    _lay_out: Callable[[Frame, Sequence[Token]], Layout] = lay_out

    @cached_property
    def embedding(self) -> np.ndarray:
        """One unit vector that sums it up. It is worked out when first asked for."""
        return self._embedding() if callable(self._embedding) else self._embedding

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

    def window_image(self, image: Image | None = None) -> Image:
        """For a thumbnail: the screenshot, or a marked copy of it, without the desktop round the program's windows."""
        windows = [token.box for token in self.tokens if token.kind == "window" and "notification" not in token.flags]
        has_main = any(t.kind == "window" and not t.flags & {"modal", "popover", "notification"} for t in self.tokens)
        image = image or self.frame.image
        return image.crop(union(windows)) if has_main else image

    @property
    def dialog(self) -> Token | None:
        """The modal window in front, if there is one."""
        dialogs = [token for token in self.tokens if token.kind == "window" and "modal" in token.flags]
        return min(dialogs, key=lambda token: ("behind" in token.flags, area(token.box)), default=None)
