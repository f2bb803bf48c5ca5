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
    return ax.annotate(text, (x, y), parse_math=False, family=families(), **style)


@cache
def families() -> list[str]:
    """matplotlib's own font has no Chinese, so those of the system's fonts that do stand behind it."""
    installed = {font.name for font in fontManager.ttflist}
    return ["sans-serif", *(name for name in CJK_FONTS if name in installed)]
