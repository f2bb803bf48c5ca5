"""The state map, in matplotlib."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from memw_nb.plots import axes, families, label
from memw_nb.states.chart import links
from memw_nb.states.colours import Shade, colour_of, colouring, state_shades
from memw_nb.states.state import Discovered

MAX_LEGEND = 20
MAX_LABELS = 40
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 0.8), (-0.8, 0.8), (0.8, -0.8), (-0.8, -0.8))
DISTANCES = (0, 10, 22, 38, 60, 90, 130)
"""In points, between a state's dot and its name."""


def draw_map(states: Discovered, ax: Any, colour: str, path: list[int], selection: list[int]) -> Figure:
    codes, shades = colouring(states, colour)
    figure, ax = axes(ax, (8, 5.5))
    size = 70 if len(states.frames) < 300 else 8
    colours = np.array([shade.colour for shade in shades])[codes]
    dot = {"s": size, "linewidths": 0.5, "zorder": 2}
    ax.scatter(*states.points.T, c=colours, edgecolors="white", alpha=0.3 if selection else None, **dot)
    if selection:
        ax.scatter(*states.points[selection].T, c=colours[selection], edgecolors="#222222", **dot)
    if colour != "state":
        _draw_legend(ax, colour, shades)
    ax.margins(0.15)
    ax.set(xticks=[], yticks=[], title=f"{len(states)} states in {len(states.frames)} frames")
    ax.spines[:].set_color("#dddddd")
    figure.draw_without_rendering()  # arrows and names are laid out in pixels
    named = state_shades(states)
    largest = sorted(states, key=lambda state: -named[state.label].frames)[:MAX_LABELS]
    largest = [] if colour == "program" else [s for s in largest if colour != "screen" or s.name == s.screen]
    spots = {state.label: states.points[named[state.label].anchor] for state in largest}
    arrows = [(spots[start], spots[end]) for start, end in links(states) if start in spots and end in spots]
    trails = _draw_path(ax, states.points, path) if path else [_draw_arrow(ax, *ends) for ends in arrows]
    trail, obstacles = np.concatenate([np.empty((0, 2)), *trails]), ax.transData.transform(states.points)
    taken: list[Bbox] = []
    for state in largest:
        edge = colour_of(state.label if colour == "state" else -1)
        taken.append(_draw_name(ax, state.name, edge, spots[state.label], obstacles, trail, taken))
    return figure


def _draw_legend(ax: Any, title: str, shades: list[Shade]) -> None:
    shown = shades[:MAX_LEGEND]
    marks = [Line2D([], [], color=shade.colour, marker="o", linestyle="") for shade in shown]
    title += f" ({len(shown)} of {len(shades)})" if len(shown) < len(shades) else ""
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "alignment": "left"}
    for text in ax.legend(marks, [shade.name for shade in shown], title=title, **place).get_texts():
        text.set(parse_math=False, family=families())


def _draw_path(ax: Any, points: np.ndarray, path: list[int]) -> list[np.ndarray]:
    badge = {"boxstyle": "circle,pad=0.2", "facecolor": "#222222", "edgecolor": "white"}
    numbered: list[np.ndarray] = []
    for number, (x, y) in enumerate(points[path], 1):
        pixel = ax.transData.transform((x, y))
        if all(np.linalg.norm(pixel - earlier) > ax.figure.dpi / 6 for earlier in numbered):
            numbered.append(pixel)
            label(ax, x, y, str(number), color="white", size=8, ha="center", va="center", bbox=badge)
    return [_draw_arrow(ax, points[a], points[b], "#222222") for a, b in pairwise(path) if a != b]


def _draw_arrow(ax: Any, tail: np.ndarray, head: np.ndarray, colour: str = "#888888") -> np.ndarray:
    """Gives pixels along the arrow."""
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 6, "shrinkB": 6, "connectionstyle": "arc3,rad=0.15"}
    ax.annotate("", head, tail, arrowprops=style, zorder=1)
    (a, b), t = ax.transData.transform([tail, head]), np.linspace(0, 1, 40)[:, None]
    bend = (a + b) / 2 + 0.15 * np.array([b[1] - a[1], a[0] - b[0]])
    return (1 - t) ** 2 * a + 2 * t * (1 - t) * bend + t**2 * b


def _draw_name(
    ax: Any, name: str, colour: str, spot: np.ndarray, dots: np.ndarray, trail: np.ndarray, taken: list[Bbox]
) -> Bbox:
    """Write a name at the nearest place that covers no other name, no dot and, if it can, no arrow."""
    per_point, pixel = ax.figure.dpi / 72, ax.transData.transform(spot)
    frame = {"facecolor": "white", "edgecolor": colour, "boxstyle": "round", "linewidth": 1.3}
    style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center", "size": 10, "bbox": frame}
    text = label(ax, spot[0], spot[1], name, xytext=(0, 0), zorder=3, in_layout=False, **style)
    half = text.get_window_extent().size / 2 + 5 * per_point

    def cost(option: tuple[Bbox, int]) -> float:
        box, distance = option
        outside = ax.bbox.count_contains(box.corners()) < 4
        covered = min(box.padded(4 * per_point).count_contains(dots), 5)
        return 2000 * (box.count_overlaps(taken) + outside) + 200 * covered + 8 * box.count_contains(trail) + distance

    options = []
    for distance in DISTANCES:
        for direction in DIRECTIONS:
            middle = pixel + (half + (6 + distance) * per_point) * direction
            options.append((Bbox([middle - half, middle + half]), distance))
    box, distance = min(options, key=cost)
    offset = tuple((box.get_points().mean(0) - pixel) / per_point)
    text.set_position(offset)
    if distance:
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.8}
        ax.annotate("", spot, offset, textcoords="offset points", arrowprops=line, zorder=1)
    return box
