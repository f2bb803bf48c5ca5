"""The arrows between states, the same in the widget and in matplotlib: on the map, and on a grid of thumbnails."""

from collections import Counter, defaultdict
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from memw_nb.states.state import Discovered, State

MAX_STATES, MAX_LINKS = 30, 60
TRIES = 8


class Arrow(NamedTuple):
    start: int
    end: int
    actions: list[str]
    """The most often taken first."""
    taken: int


class Chart(NamedTuple):
    states: list[State]
    cells: list[list[int]]
    """Each state's column and row."""
    size: tuple[int, int]
    arrows: list[Arrow]


def links(states: Discovered) -> list[tuple[int, int]]:
    """The pairs of labels between which steps were taken most often."""
    label = dict(zip(states._source.order, states.labels, strict=True))
    steps = ((label[move.before], label[move.after]) for move in states._source.moves if move.after is not None)
    counts = Counter((start, end) for start, end in steps if start != end and min(start, end) >= 0)
    return [link for link, _ in counts.most_common(MAX_LINKS)]


def chart(states: Discovered) -> Chart:
    shown = sorted(states, key=lambda state: -len(state._group.members))[:MAX_STATES]
    node = {state.name: i for i, state in enumerate(shown)}
    between = defaultdict(list)
    for edge in sorted(states.graph.edges, key=lambda edge: -edge.count):
        if edge.start != edge.end and edge.start in node and edge.end in node:
            between[node[edge.start], node[edge.end]].append(edge)
    arrows = [Arrow(*ends, [e.action for e in own], sum(e.count for e in own)) for ends, own in between.items()]
    columns = max(1, ceil(sqrt(len(shown))))
    rows = max(1, ceil(len(shown) / columns))
    grid = np.array([(column, row) for row in range(rows) for column in range(columns)])
    return Chart(shown, _arranged(grid, list(between))[: len(shown)].tolist(), (columns, rows), arrows)


def _arranged(grid: np.ndarray, links: list[tuple[int, int]]) -> np.ndarray:
    """The cells in an order that makes the arrows short, and keeps them from running through other cells."""
    from scipy.optimize import quadratic_assignment

    gaps = np.abs(grid[:, None] - grid)
    costs = np.linalg.norm(gaps, axis=2) ** 1.5 + 2 * (np.gcd(gaps[..., 0], gaps[..., 1]) - 1)
    linked = np.zeros(costs.shape)
    for link in links:
        linked[link] = 1
    options = {"rng": np.random.default_rng(0)}
    tries = (quadratic_assignment(linked, costs, "2opt", options) for _ in range(TRIES))
    return grid[min(tries, key=lambda found: found.fun).col_ind] if links else grid
