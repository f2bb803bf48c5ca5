"""What sessions need of perception. That is built on sessions, so it is imported by name, on first use."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

from memw_nb.sessions.frame import Frame

PLUG_IN = "memw_nb.perception.redaction"


class Reader(Protocol):
    def labels(self, frames: Iterable[Frame]) -> set[str]:
        """The texts that these screens show outside their fields."""

    def hidden(self, frame: Frame, secret: str, innocent: set[str]) -> Frame:
        """The frame without the secret, or the same object if it has none. `innocent` labels are no pieces of it."""

    def known_label(self, frame: Frame, point: tuple[int, int]) -> str | None:
        """The text of the control at a point, if the screen has been read already."""

    def known_label_box(self, frame: Frame, point: tuple[int, int]) -> tuple[int, int, int, int] | None:
        """Where that text is."""


def reader() -> Reader:
    return cast(Reader, import_module(PLUG_IN))


def label_at(frame: Frame, x: int, y: int) -> str | None:
    """The label at a point, from cached tokens or from the tree. It never runs OCR."""
    if "memw_nb.perception.tokenise" in sys.modules and (label := reader().known_label(frame, (x, y))):
        return label
    under = [n for n in frame.tree or () if n.name and n.box[0] <= x < n.box[2] and n.box[1] <= y < n.box[3]]
    return under[-1].name if under and under[-1].role != "window" else None


def label_box_at(frame: Frame, x: int, y: int) -> tuple[int, int, int, int] | None:
    return reader().known_label_box(frame, (x, y)) if "memw_nb.perception.tokenise" in sys.modules else None
