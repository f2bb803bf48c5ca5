"""Figures without pyplot, whose global state is not safe on a widget's thread."""

import io
from typing import Any

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """Shows itself in a notebook although pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


def axes(ax: Any, size: tuple[float, float]) -> tuple[Figure, Any]:
    """The user's axes, or new ones, with their figure."""
    if ax is None:
        ax = NotebookFigure(figsize=size, layout="constrained").subplots()
    return ax.figure, ax


def label(ax: Any, x: float, y: float, text: str, **style: Any) -> Any:
    """Screen text is data: a pair of dollar signs in it is no formula."""
    return ax.annotate(text, (x, y), parse_math=False, **style)
