"""What sessions need of perception. That is built on sessions, so `memw_nb/__init__.py` hands it in."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from memw_nb.sessions.frame import Frame


class ScreenReader(Protocol):
    def labels(self, frames: Iterable["Frame"]) -> set[str]: ...
    def hidden(self, frame: "Frame", secret: str, innocent: set[str]) -> "Frame": ...
    def label_at(self, frame: "Frame", point: tuple[int, int]) -> str | None: ...
    def label_box_at(self, frame: "Frame", point: tuple[int, int]) -> tuple[int, int, int, int] | None: ...


get: Callable[[], ScreenReader]
