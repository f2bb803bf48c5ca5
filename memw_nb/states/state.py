"""One abstract state; and what the pictures need of a discovery."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from memw_nb.display import card, strip
from memw_nb.perception.matching import Match
from memw_nb.perception.text import split_words
from memw_nb.sessions.frame import Frame
from memw_nb.states.chrome import BACKGROUND, chrome_of
from memw_nb.states.graph import StateGraph
from memw_nb.states.groups import Group
from memw_nb.states.sources import Source


@dataclass(frozen=True, eq=False)
class State:
    """An abstract state: "login", whatever the theme, the data or the window's place."""

    name: str
    label: int
    _group: Group = field(repr=False)
    _source: Source = field(repr=False)
    program: str = ""
    """By its window's title, or else by its sessions' `app`."""
    screen: str = ""
    """The state that it is a view of: for an open menu or a dialog, the one beneath. It may be this state."""

    @property
    def frames(self) -> list[Frame]:
        """The frames that show it."""
        return [screen.frame for screen in self._group.screens]

    @property
    def example(self) -> Frame:
        """Its most typical frame."""
        return self._group.examples[0].frame

    @property
    def fixed(self) -> list[str]:
        """The texts that make it this state. Any other text on its frames is data."""
        weights, varying = chrome_of(self._group.examples[0]).weights, self._group.varying
        own = (token.text for token, weight in weights.items() if weight > BACKGROUND)
        return [text for text in own if not varying.issuperset(split_words(text)[0])]

    def match(self, image: Any) -> Match:
        """How well a screen fits this state, and why."""
        return self._group.best_match(self._source.screen(image))

    def _card(self) -> str:
        return card(self._group.examples[0].window_image, self.name, f"frames: {len(self._group.members)}")

    def _repr_html_(self) -> str:
        frames = self.frames
        return strip(self.name, [card(frame) for frame in frames[:8]], more=len(frames) - 8)


class Discovered(Protocol):
    frames: list[Frame]
    labels: list[int]
    points: np.ndarray
    _source: Source

    @property
    def graph(self) -> StateGraph: ...

    def neighbours(self, frame: int, k: int, /) -> Any: ...

    def __getitem__(self, label: int, /) -> State: ...

    def __iter__(self) -> Iterator[State]: ...

    def __len__(self) -> int: ...
