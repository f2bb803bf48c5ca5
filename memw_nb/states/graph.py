"""The state graph: which action leads from which state to which."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, Any

from memw_nb.errors import suggest
from memw_nb.perception.targets import action_in_words
from memw_nb.states.sources import Move, Source

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Edge:
    start: str
    action: str
    """In words, such as "click Export"."""
    end: str
    count: int
    success_rate: float
    """The share of this action's tries in `start` that worked and led to `end`."""
    wait: float
    """The median of the seconds that the screen took."""
    _moves: tuple[Move, ...] = field(repr=False, compare=False)


class StateGraph:
    """Which action leads from which state to which."""

    def __init__(self, source: Source, names: list[str | None]) -> None:
        self._names = list(dict.fromkeys(filter(None, names)))
        tries: dict[tuple[str, str], dict[str, list[Move]]] = defaultdict(lambda: defaultdict(list))
        for move in source.moves:
            start, end = names[move.before], None if move.after is None else names[move.after]
            if start and end and move.action:
                tries[start, action_in_words(move.action, source.screens[move.before])][end].append(move)
        self.edges = [
            Edge(
                start,
                action,
                end,
                len(moves),
                sum(not move.failed for move in moves) / sum(map(len, ends.values())),
                median(move.seconds for move in moves),
                tuple(moves),
            )
            for (start, action), ends in tries.items()
            for end, moves in ends.items()
        ]

    def predict(self, state: Any, action: str | None = None) -> dict[str, float]:
        """The chance of each next state, the likeliest first, after an action in an edge's words or after any."""
        start, counts = getattr(state, "name", state), dict[str, int]()
        if start not in self._names:
            raise ValueError(f"There is no state called {start!r}. {suggest(start, self._names)}")
        for edge in self.edges:
            if edge.start == start and action in (None, edge.action):
                counts[edge.end] = counts.get(edge.end, 0) + edge.count
        return {end: counts[end] / sum(counts.values()) for end in sorted(counts, key=lambda end: -counts[end])}

    def table(self) -> "pd.DataFrame":
        """A row for each edge: `start`, `action`, `end`, `count`, `success_rate`, and the median `wait` in seconds."""
        import pandas as pd

        columns = ["start", "action", "end", "count", "success_rate", "wait"]
        return pd.DataFrame([[getattr(edge, name) for name in columns] for edge in self.edges], columns=columns)

    def _repr_html_(self) -> str:
        return self.table().to_html(max_rows=60, float_format="{:.2f}".format)

    def __repr__(self) -> str:
        return f"<StateGraph of {len(self.edges)} edges>"


def steps_that_worked(edge: Edge) -> list[int]:
    """Their ids in the memory."""
    return [move.step_id for move in edge._moves if not move.failed and move.step_id]
