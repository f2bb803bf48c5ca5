"""The state map, in matplotlib."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from memw_nb.plots import axes, label

if TYPE_CHECKING:
    from memw_nb.states.states import States

PALETTE = ("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#17becf", "#9c755f", "#d4a900", "#ff7fa7", "#6b6ecf")
NOISE = "#aaaaaa"
MAX_LABELS = 40
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 0.8), (-0.8, 0.8), (0.8, -0.8), (-0.8, -0.8))
DISTANCES = (0, 10, 22, 38, 60, 90, 130)
"""In points, between a state's dots and its name."""


def colour_of(state_label: int) -> str:
    return NOISE if state_label < 0 else PALETTE[state_label % len(PALETTE)]


def draw_map(states: "States", ax: Any = None) -> Figure:
    figure, ax = axes(ax, (8, 5.5))
    labels, size = np.array(states.labels, int), 70 if len(states.frames) < 300 else 8
    ax.scatter(*states.points.T, c=[colour_of(i) for i in labels], s=size, edgecolors="white", linewidths=0.5, zorder=2)
    ax.margins(0.15)
    ax.set(xticks=[], yticks=[], title=f"{len(states)} states in {len(states.frames)} frames")
    ax.spines[:].set_color("#dddddd")
    figure.draw_without_rendering()  # arrows and names are laid out in pixels
    largest = sorted(states, key=lambda state: -len(state._group.members))[:MAX_LABELS]
    dots = {state.name: _core(states.points[labels == state.label], states.points) for state in largest}
    steps = sorted({(e.start, e.end) for e in states.graph.edges if e.start != e.end and {e.start, e.end} <= set(dots)})
    trails = [_draw_arrow(ax, dots[start], dots[end]) for start, end in steps]
    trail, obstacles = np.concatenate([np.empty((0, 2)), *trails]), ax.transData.transform(states.points)
    taken: list[Bbox] = []
    for state in largest:
        taken.append(_draw_name(ax, state.name, colour_of(state.label), dots[state.name], obstacles, trail, taken))
    return figure


def _core(points: np.ndarray, whole_map: np.ndarray) -> np.ndarray:
    """A state can lie on several islands: the dots around its most crowded spot, the nearest first."""
    reach, spots = 0.1 * np.ptp(whole_map, axis=0).max(), points[:: 1 + len(points) // 200]
    distances = np.linalg.norm(spots[:, None] - points, axis=2)
    from_spot = distances[np.minimum(distances, reach).sum(1).argmin()]
    order = np.argsort(from_spot, kind="stable")
    return points[order[from_spot[order] <= reach]]


def _draw_arrow(ax: Any, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Draw from the near edge of one state to that of the other. Gives pixels along the arrow."""
    tail = start[np.linalg.norm(start - end[0], axis=1).argmin()]
    head = end[np.linalg.norm(end - tail, axis=1).argmin()]
    style = {"arrowstyle": "-|>", "color": "#888888", "shrinkA": 6, "shrinkB": 6, "connectionstyle": "arc3,rad=0.15"}
    ax.annotate("", head, tail, arrowprops=style, zorder=1)
    (a, b), t = ax.transData.transform([tail, head]), np.linspace(0, 1, 40)[:, None]
    bend = (a + b) / 2 + 0.15 * np.array([b[1] - a[1], a[0] - b[0]])
    return (1 - t) ** 2 * a + 2 * t * (1 - t) * bend + t**2 * b


def _draw_name(
    ax: Any, name: str, colour: str, own: np.ndarray, dots: np.ndarray, trail: np.ndarray, taken: list[Bbox]
) -> Bbox:
    """Write a name at the nearest place that covers no other name, no dot and, if it can, no arrow."""
    per_point, pixels = ax.figure.dpi / 72, ax.transData.transform(own)
    frame = {"facecolor": "white", "edgecolor": colour, "boxstyle": "round", "linewidth": 1.3}
    style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center", "size": 10, "bbox": frame}
    text = label(ax, own[0, 0], own[0, 1], name, xytext=(0, 0), zorder=3, in_layout=False, **style)
    half = text.get_window_extent().size / 2 + 5 * per_point
    low, high = pixels.min(0), pixels.max(0)

    def cost(option: tuple[Bbox, int]) -> float:
        box, distance = option
        outside = ax.bbox.count_contains(box.corners()) < 4
        covered = min(box.padded(4 * per_point).count_contains(dots), 5)
        return 2000 * (box.count_overlaps(taken) + outside) + 200 * covered + 8 * box.count_contains(trail) + distance

    options = []
    for distance in DISTANCES:
        for direction in DIRECTIONS:
            middle = (low + high) / 2 + ((high - low) / 2 + half + (6 + distance) * per_point) * direction
            options.append((Bbox([middle - half, middle + half]), distance))
    box, distance = min(options, key=cost)
    offset = tuple((box.get_points().mean(0) - pixels[0]) / per_point)
    text.set_position(offset)
    if distance:
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.8}
        ax.annotate("", own[0], offset, textcoords="offset points", arrowprops=line, zorder=1)
    return box
