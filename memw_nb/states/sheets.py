"""Sheets of thumbnails in matplotlib: a gallery, the state graph, and a frame's neighbours."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL.Image import Image

from memw_nb.perception.matching import Match
from memw_nb.plots import axes, label
from memw_nb.states.chart import chart
from memw_nb.states.colours import colour_of
from memw_nb.states.state import Discovered

MAX_FRAMES, COLUMNS = 24, 4
MAX_ACTIONS = 16
"""With more arrows than this, their words would cover each other."""
SHAPE = 0.625


def reasons(match: Match) -> dict[str, list[str]]:
    """Why two screens match or do not: what they share, titles first, and what counts against them."""
    ranked = sorted((a for a, _ in match.shared), key=lambda token: not token.flags & {"title", "heading", "alert"})
    shared = list(dict.fromkeys(token.text for token in ranked if token.text))
    found = {"Both": shared[:4], "Only this": match.only_on(0), "Only that": match.only_on(1)}
    return {side: texts for side, texts in found.items() if texts}


def draw_gallery(states: Discovered, frames: list[int], ax: Any) -> Figure:
    shown = frames[:MAX_FRAMES]
    columns, rows = min(max(len(shown), 1), COLUMNS), max(ceil(len(shown) / COLUMNS), 1)
    figure, ax = _sheet(ax, 1.08 * columns, 0.82 * rows, 2.4)
    for i, frame in enumerate(shown):
        _draw_frame(ax, states, frame, 0.04 + 1.08 * (i % COLUMNS), 0.03 + 0.82 * (i // COLUMNS))
    ax.set_title(f"{len(shown)} of {len(frames)} frames" if len(shown) < len(frames) else "")
    return figure


def draw_graph(states: Discovered, ax: Any) -> Figure:
    shown, cells, (columns, rows), arrows = chart(states)
    figure, ax = _sheet(ax, 1.6 * columns, 1.2 * rows, min(1.8, 7 / columns))
    corners = [(0.3 + 1.6 * column, 0.25 + 1.2 * row) for column, row in cells]
    for state, (x, y) in zip(shown, corners, strict=True):
        _draw_picture(ax, state._group.examples[0].window_image(), x, y, state.name, colour_of(state.label))
    # Arrows stop short of the name too.
    borders = [Rectangle(corner, 1, SHAPE + 0.16, transform=ax.transData) for corner in corners]
    for start, end, actions, _ in arrows:
        (tail_x, tail_y), (head_x, head_y) = ends = [
            (corners[i][0] + 0.5, corners[i][1] + SHAPE / 2) for i in (start, end)
        ]
        style = {"arrowstyle": "-|>", "color": "#666666", "connectionstyle": "arc3,rad=0.15"}
        ax.annotate("", *ends[::-1], arrowprops={**style, "patchA": borders[start], "patchB": borders[end]}, zorder=1)
        if len(arrows) <= MAX_ACTIONS:
            x, y = (tail_x + head_x) / 2 - 0.12 * (head_y - tail_y), (tail_y + head_y) / 2 + 0.12 * (head_x - tail_x)
            label(ax, x, y, _short(actions[0], 20), size=7, ha="center", va="center", bbox=_paper(), zorder=4)
    ax.set_title(f"The {len(shown)} largest of {len(states)} states" if len(shown) < len(states) else "")
    return figure


def draw_neighbours(states: Discovered, frame: int, ax: Any) -> Figure:
    neighbours = states.neighbours(frame, 3)
    figure, ax = _sheet(ax, 6.6, 2.45, 1.7)
    border = _draw_frame(ax, states, frame, 0.03, 0.03, 3.5)
    screen = states._source.screens[states._source.order[frame]]
    scale = border.get_width() / screen.frame.size[0]
    for box in (token.box for token in screen.tokens):
        corner, size = border.get_xy() + scale * np.array(box[:2]), scale * np.subtract(box[2:], box[:2])
        ax.add_patch(Rectangle(corner, *size, fill=False, edgecolor=colour_of(1), linewidth=0.6, zorder=3))
    for row, (other, match) in enumerate(neighbours.items()):
        _draw_frame(ax, states, other, 3.65, 0.03 + 0.8 * row)
        lines = [f"{'Same state' if match.same else 'Different'}, {match.score:.2f}"]
        lines += [_short(f"{side}: {', '.join(texts)}", 48) for side, texts in reasons(match).items()]
        label(ax, 4.72, 0.03 + 0.8 * row, "\n".join(lines), size=8, va="top", linespacing=1.5)
    return figure


def _sheet(ax: Any, width: float, height: float, inches: float) -> tuple[Figure, Any]:
    """Axes in which a thumbnail is one unit wide, and y runs down."""
    figure, ax = axes(ax, (inches * width, inches * height + 0.3))
    ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal", autoscale_on=False)
    ax.set_axis_off()
    return figure, ax


def _draw_frame(ax: Any, states: Discovered, frame: int, x: float, y: float, width: float = 1) -> Rectangle:
    state = states.labels[frame]
    name = states[state].name if state >= 0 else "no state"
    screen = states._source.screens[states._source.order[frame]]
    image = screen.window_image() if width == 1 else screen.frame.image
    return _draw_picture(ax, image, x, y, f"{frame}: {name}", colour_of(state), width)


def _draw_picture(ax: Any, image: Image, x: float, y: float, name: str, colour: str, width: float = 1) -> Rectangle:
    image.thumbnail((int(480 * width),) * 2)
    scale = width * min(1 / image.width, SHAPE / image.height)
    w, h = scale * image.width, scale * image.height
    left, top = x + (width - w) / 2, y + (SHAPE * width - h) / 2
    ax.imshow(image, extent=(left, left + w, top + h, top), zorder=2)
    caption = {"size": 8, "ha": "center", "va": "top", "bbox": _paper(), "zorder": 3}
    label(ax, x + width / 2, top + h + 0.04, _short(name, 32), **caption)
    return ax.add_patch(Rectangle((left, top), w, h, fill=False, edgecolor=colour, linewidth=2, zorder=3))


def _paper() -> dict[str, Any]:
    return {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
