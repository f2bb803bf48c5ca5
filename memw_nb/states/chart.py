"""The state graph laid out on a grid, so that no thumbnail covers another."""

from collections import defaultdict
from itertools import combinations
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from memw_nb.states.state import Discovered, State

MAX_STATES = 30
TRIES = 4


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
    """Swap cells for as long as that shortens the arrows, and keeps them from running through other cells."""
    if not links:
        return grid
    gaps = np.abs(grid[:, None] - grid)
    costs = np.linalg.norm(gaps, axis=2) ** 1.5 + 2 * (np.gcd(gaps[..., 0], gaps[..., 1]) - 1)
    (starts, ends), results = np.array(links).T, []
    swaps = np.tile(np.arange(len(grid)), (1 + len(grid) * (len(grid) - 1) // 2, 1))
    for swap, (a, b) in zip(swaps[1:], combinations(range(len(grid)), 2), strict=True):
        swap[[a, b]] = b, a
    for seed in range(TRIES):
        order, best = np.random.default_rng(seed).permutation(len(grid)), -1
        while best:  # the first swap changes nothing
            options = order[swaps]
            totals = costs[options[:, starts], options[:, ends]].sum(1).round(6)
            order = options[best := int(totals.argmin())]
        results.append((totals[0], order.tolist()))
    return grid[min(results)[1]]
