"""The state map, in matplotlib."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from memw_nb.plots import axes, label

if TYPE_CHECKING:
    from memw_nb.states.states import States

PALETTE = ("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#17becf", "#9c755f", "#d4a900", "#ff7fa7", "#6b6ecf")
NOISE = "#aaaaaa"
MAX_LABELS = 40


def colour_of(state_label: int) -> str:
    return NOISE if state_label < 0 else PALETTE[state_label % len(PALETTE)]


def draw_map(states: "States", ax: Any = None) -> Figure:
    figure, ax = axes(ax, (8, 5.5))
    labels, size = np.array(states.labels, int), 70 if len(states.frames) < 300 else 8
    ax.scatter(*states.points.T, c=[colour_of(i) for i in labels], s=size, edgecolors="white", linewidths=0.5, zorder=2)
    largest = sorted(states, key=lambda state: -len(state._group.members))[:MAX_LABELS]
    centres = {state.name: np.median(states.points[labels == state.label], axis=0) for state in largest}
    for start, end in sorted({(edge.start, edge.end) for edge in states.graph.edges}):
        if start != end and start in centres and end in centres:
            arrow = {
                "arrowstyle": "-|>",
                "color": NOISE,
                "shrinkA": 9,
                "shrinkB": 9,
                "connectionstyle": "arc3,rad=0.15",
            }
            ax.annotate("", centres[end], centres[start], arrowprops=arrow, zorder=1)
    ax.margins(0.15)
    ax.set(xticks=[], yticks=[], title=f"{len(states)} states in {len(states.frames)} frames")
    figure.draw_without_rendering()
    placed: list[Any] = []
    for state in largest:
        box = {"facecolor": "white", "edgecolor": colour_of(state.label), "boxstyle": "round", "alpha": 0.9}
        style = {"textcoords": "offset points", "ha": "center", "va": "center", "size": 9, "bbox": box}
        text = label(ax, *centres[state.name], state.name, xytext=(0, 18), **style)
        for lift in (18, -18, 36, -36, 54, -54):  # the first height at which it covers no other name
            text.set_position((0, lift))
            if not text.get_window_extent().padded(5).count_overlaps(placed):
                break
        placed.append(text.get_window_extent())
    return figure
