"""`explore`: the state map, to zoom into and select from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from memw_nb.display import jpeg
from memw_nb.errors import MemwError
from memw_nb.states.discovery import discover
from memw_nb.states.drawing import NOISE, colour_of
from memw_nb.states.states import States

THUMBNAIL_WIDTH = 720


def explore(source: Any) -> "Explorer":
    """The map of some states, or of anything that `discover` takes: a memory, sessions, or images."""
    return Explorer(source if isinstance(source, States) else discover(source))


class Explorer(anywidget.AnyWidget):
    """A dot for each of `states.frames`. `selection` holds positions in that list; read it, set it or observe it."""

    _esm = Path(__file__).with_suffix(".js")
    _css = Path(__file__).with_suffix(".css")

    selection = traitlets.Any([]).tag(sync=True)
    _points = traitlets.Bytes().tag(sync=True)  # float32: x, y, x, y, ...
    _labels = traitlets.Bytes().tag(sync=True)  # int32
    _legend: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, states: States) -> None:
        self.states = states
        super().__init__(selection=[], **_map_of(states))
        self.on_msg(self._send_thumbnail)

    def refresh(self) -> None:
        """Draw the states anew, after a `rename`, `merge` or `split`."""
        with self.hold_sync():
            for name, value in _map_of(self.states).items():
                setattr(self, name, value)

    @traitlets.validate("selection")
    def _positions(self, proposal: Any) -> list[int]:
        given, count = proposal["value"], len(self.states.frames)
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(f"selection is a list of positions in states.frames, not {type(given).__name__}")
        positions = list(given)
        for i in positions:
            if isinstance(i, bool) or not isinstance(i, int | np.integer) or not 0 <= i < count:
                raise ValueError(f"Cannot select {i!r}: it is not the position of one of the map's {count} frames")
        return list(dict.fromkeys(map(int, positions)))

    def _send_thumbnail(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        position = request["thumbnail"]
        try:
            picture = jpeg(self.states.frames[position].image, THUMBNAIL_WIDTH)
        except MemwError as error:
            self.send({"thumbnail": position, "error": str(error)})
        else:
            self.send({"thumbnail": position}, [picture])

    def __repr__(self) -> str:
        return f"<Map of {len(self.states)} states in {len(self.states.frames)} frames, {len(self.selection)} selected>"


def _map_of(states: States) -> dict[str, Any]:
    labels = np.array(states.labels, "<i4")
    label_of = {state.name: state.label for state in states}
    links = {(label_of[edge.start], label_of[edge.end]) for edge in states.graph.edges if edge.start != edge.end}
    entries = []
    for state in states:
        members = np.flatnonzero(labels == state.label)
        points = states.points[members]
        # A state may lie in several islands, so its name goes to a member, never to the empty space between them.
        anchor = members[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]
        entries.append(
            {"name": state.name, "colour": colour_of(state.label), "count": len(members), "anchor": int(anchor)}
        )
    return {
        "_points": states.points.astype("<f4").tobytes(),
        "_labels": labels.tobytes(),
        "_legend": {"states": entries, "links": [list(link) for link in sorted(links)], "noise": NOISE},
    }
