"""The colours of a map's dots and the dots that get names, the same in the widget and in matplotlib."""

from statistics import mean
from typing import NamedTuple

import numpy as np

from memw_nb.errors import suggest
from memw_nb.states.sources import Source, walk_names
from memw_nb.states.state import Discovered

LEVELS = ("program", "screen", "state")
COLOURINGS = (*LEVELS, "task", "app", "session", "outcome", "value")
# Middle tones only, which show on white and on black.
PALETTE = (
    *("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#17becf", "#9c755f", "#d4a900", "#ff7fa7", "#6b6ecf"),
    *("#00897b", "#c2410c", "#9ac23c", "#c9379d", "#7db4f5", "#8a8a1e", "#a855f7", "#45cf9c", "#e8a87c", "#2f7bf5"),
)
NOISE, SHARED = "#aaaaaa", "#6f7b8a"
OUTCOMES = {"worked": "#3b8fd4", "failed": "#e8552d", "both": "#b07aa1"}
RAMP = ("#d63a2f", "#e35d2f", "#ee832f", "#e8a72e", "#c9bb3a", "#8dbf5a", "#4fb78a", "#2aa5b0", "#2f88cc", "#4468d8")
VALUES = {f"{i / 10:.1f} to {(i + 1) / 10:.1f}": colour for i, colour in enumerate(RAMP)}


class Shade(NamedTuple):
    name: str
    colour: str
    frames: int
    anchor: int
    """The frame whose dot gets the name. The dots may lie in several islands, so their middle would not do."""


def colour_of(label: int) -> str:
    return NOISE if label < 0 else PALETTE[label % len(PALETTE)]


def require_colouring(by: str) -> str:
    if by not in COLOURINGS:
        raise ValueError(f"Cannot colour by {by!r}. {suggest(by, COLOURINGS)}")
    return by


def colouring(states: Discovered, by: str) -> tuple[np.ndarray, list[Shade]]:
    """A legend, and each frame's position in it."""
    kinds: list[tuple[str, str]]
    if require_colouring(by) in LEVELS:
        names = [state.name if by == "state" else getattr(state, by) for state in states]
        colours = {name: colour_of(i) for i, name in enumerate(dict.fromkeys(names))}
        of_states = [*((name, colours[name]) for name in names), ("no state", NOISE)]
        legend, kinds = list(dict.fromkeys(of_states)), [of_states[label] for label in states.labels]
    else:
        legend, of_screens = _by_steps(states._source, by)
        kinds = [of_screens[i] for i in states._source.order]
    present = set(kinds)
    code = {kind: i for i, kind in enumerate(kind for kind in legend if kind in present)}
    codes = np.array([code[kind] for kind in kinds], int)
    return codes, [shade(states, *kind, codes == i) for kind, i in code.items()]


def state_shades(states: Discovered) -> list[Shade]:
    """One for each state, by its label."""
    labels = np.array(states.labels)
    return [shade(states, state.name, colour_of(state.label), labels == state.label) for state in states]


def shade(states: Discovered, name: str, colour: str, chosen: np.ndarray) -> Shade:
    points = states.points[members := np.flatnonzero(chosen)]
    anchor = members[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]
    return Shade(name, colour, len(members), int(anchor))


def _by_steps(source: Source, by: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Every name and colour that may occur, and each screen's."""
    seen: list[list] = [[] for _ in source.screens]
    for walk, name in zip(source.walks, walk_names(source.walks), strict=True):
        for screen, move in walk.stops:
            outcome = "failed" if move.failed else "worked"
            fact = {"task": walk.task, "app": walk.app, "session": name, "outcome": outcome, "value": move.value}[by]
            if fact is not None:
                seen[screen].append(fact)
    if by == "value":
        colours, bands = VALUES, list(VALUES)
        seen = [[bands[min(max(int(10 * mean(values)), 0), 9)]] if values else [] for values in seen]
    elif by == "outcome":
        colours = OUTCOMES
    else:
        own = dict.fromkeys(facts[0] for facts in seen if len(set(facts)) == 1)
        colours = {name: colour_of(i) for i, name in enumerate(own)}
    several = ("both", OUTCOMES["both"]) if by == "outcome" else (f"several {by}s", SHARED)
    unknown = (f"no {by}", NOISE)
    kinds = [several if len(set(facts)) > 1 else (facts[0], colours[facts[0]]) if facts else unknown for facts in seen]
    return list(dict.fromkeys([*colours.items(), several, unknown])), kinds
