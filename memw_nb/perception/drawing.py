"""Tokens and matches drawn over their screenshots."""

from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from memw_nb.perception.boxes import Box, height, width
from memw_nb.perception.scene import Scene
from memw_nb.plots import axes, label

COLOURS = {
    "text": "#0072b2",
    "button": "#d55e00",
    "field": "#009e73",
    "checkbox": "#cc79a7",
    "icon": "#e69f00",
    "window": "#8e44ad",
    "data": "#999999",
}
STATES = {"ticked", "disabled", "modal", "notification"}


def draw_tokens(screen: Scene, ax: Any = None) -> Figure:
    figure, ax = axes(ax, (11, 11 * min(screen.frame.size[1] / screen.frame.size[0], 1) + 0.4))
    _picture(ax, screen)
    for token in screen.tokens:
        is_data = token.kind == "text" and token.flags & {"data", "value", "content"}
        colour = COLOURS["data" if is_data else token.kind]
        _outline(ax, token.box, colour)
        if states := token.flags & STATES - ({"notification"} if token.kind != "window" else set()):
            box = {"facecolor": colour, "pad": 1, "linewidth": 0}
            label(ax, *token.box[:2], " ".join(sorted(states)), color="white", size=6, va="bottom", bbox=box)
    _legend(ax, COLOURS.items())
    return figure


def draw_match(title: str, sides: Iterable[tuple[Scene, list[tuple[Box, str]]]], ax: Any = None) -> Figure:
    """Two screens, each with its boxes and their verdicts."""
    figure, ax = axes(ax, (13, 4.8))
    ax.set_axis_off()
    ax.set_title(title)
    colours = {"shared": "#009e73", "excused": "#999999", "counts against": "#d55e00"}
    for side, (screen, verdicts) in enumerate(sides):
        half = ax.inset_axes([0.505 * side, 0, 0.495, 1])
        _picture(half, screen)
        for box, verdict in verdicts:
            _outline(half, box, colours[verdict])
    _legend(ax, colours.items())
    return figure


def _picture(ax: Any, screen: Scene) -> None:
    ax.imshow(screen.pixels)
    ax.set_axis_off()


def _outline(ax: Any, box: Box, colour: str) -> None:
    ax.add_patch(Rectangle((box[0] - 1, box[1] - 1), width(box) + 1, height(box) + 1, fill=False, color=colour, lw=1.1))


def _legend(ax: Any, colours: Iterable[tuple[str, str]]) -> None:
    handles = [Patch(fill=False, color=colour, label=name) for name, colour in colours]
    ax.legend(handles=handles, ncols=len(handles), loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)
