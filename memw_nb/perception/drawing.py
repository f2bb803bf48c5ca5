"""Tokens and matches drawn over their screenshots."""

from collections.abc import Iterable, Iterator
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from memw_nb.perception.boxes import Box, height, width
from memw_nb.perception.layout import Layout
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
LAYOUT_COLOURS = {"table": "#00a5b5", "list": "#7f9c00", "scroll area": "#8c564b", "menu": "#d7005f"}
STATES = {"ticked", "disabled", "focused", "modal", "notification"}


def draw_tokens(screen: Scene, ax: Any = None) -> Figure:
    figure, ax = axes(ax, (11, 11 * min(screen.frame.size[1] / screen.frame.size[0], 1) + 0.4))
    _picture(ax, screen)
    for token in screen.tokens:
        is_data = token.kind == "text" and token.flags & {"data", "value", "content"}
        colour = COLOURS["data" if is_data else token.kind]
        _outline(ax, token.box, colour)
        if states := token.flags & STATES - ({"notification"} if token.kind != "window" else set()):
            _tag(ax, *token.box[:2], " ".join(sorted(states)), colour)
    drawn = {}
    for name, box, caption in _layout(screen.layout):
        colour = drawn[name] = LAYOUT_COLOURS[name]
        _outline(ax, box, colour, 1.6 if caption else 0.4)
        if caption:
            _tag(ax, box[2], box[3], caption, colour, ha="right")
    _legend(ax, [*COLOURS.items(), *drawn.items()])
    return figure


def _layout(layout: Layout) -> Iterator[tuple[str, Box, str]]:
    """Each box with what it belongs to, and its caption if it is the whole of that."""
    for table in layout.tables:
        yield from (("table", cell.box, "") for row in (table.header, *table.rows) for cell in row)
        yield "table", table.box, f"table: {len(table.rows)} rows" + " and a header" * bool(table.header)
    for each in layout.lists:
        yield from (("list", item.box, "") for item in each.items)
        yield "list", each.box, f"list of {len(each.items)}"
    yield from (("scroll area", area.box, f"more {', '.join(sorted(area.more))}") for area in layout.scroll_areas)
    yield from (("menu", layer.box, "menu") for layer in layout.layers if layer.kind == "menu")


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


def _tag(ax: Any, x: int, y: int, text: str, colour: str, ha: str = "left") -> None:
    box = {"facecolor": colour, "pad": 1, "linewidth": 0}
    label(ax, x, y, text, color="white", size=6, ha=ha, va="bottom", bbox=box)


def _outline(ax: Any, box: Box, colour: str, lw: float = 1.1) -> None:
    ax.add_patch(Rectangle((box[0] - 1, box[1] - 1), width(box) + 1, height(box) + 1, fill=False, color=colour, lw=lw))


def _legend(ax: Any, colours: Iterable[tuple[str, str]]) -> None:
    handles = [Patch(fill=False, color=colour, label=name) for name, colour in colours]
    ax.legend(handles=handles, ncols=min(len(handles), 7), loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)
