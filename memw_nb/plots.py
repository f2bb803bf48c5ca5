"""Figures without pyplot, whose global state is not safe on a widget's thread."""

import io
from functools import cache
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),  # Linux
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "SimHei"),
)


class NotebookFigure(Figure):
    """A figure that displays in a notebook without pyplot."""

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
    """Write text at a point. Dollar signs in it are not read as a formula."""
    return ax.annotate(text, (x, y), parse_math=False, family=families(), **style)


@cache
def families() -> list[str]:
    """The default font family, then the installed ones that have Chinese and Japanese glyphs."""
    installed = {font.name for font in fontManager.ttflist}
    return ["sans-serif", *(name for name in CJK_FONTS if name in installed)]
