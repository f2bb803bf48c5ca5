"""`explore`: the states of a memory, to look through and to correct."""

import base64
from typing import Any

import numpy as np
import traitlets

from memw_nb.states import map_data
from memw_nb.states.colours import require_colouring
from memw_nb.states.discovery import discover
from memw_nb.states.states import States
from memw_nb.widgets.base import ScriptedWidget, bundle, require_front_end

EDITS = ("rename", "merge", "split", "recluster", "undo")
MANY_STATES = 12  # with more, a map of several programs opens on those


def explore(source: Any) -> "Explorer":
    """Show a map of states, to look through and to correct.

    Parameters
    ----------
    source
        States, or anything that `discover` takes.

    Returns
    -------
    Explorer
        A widget. Read, assign to or `observe` its `selection`, `colour`, `session`, `tab` and `frame`.

    Examples
    --------
    >>> state_map = mw.explore(mw.datasets.states())
    >>> state_map.selection = state_map.states.search("wrong user name")
    >>> len(state_map.selection)
    2
    """
    require_front_end()
    return Explorer(source if isinstance(source, States) else discover(source))


def in_unit_square(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Points of a map as shares of the extent of `among`, with y downwards as on a page."""
    middle, extent = (among.min(0) + among.max(0)) / 2, np.maximum(np.ptp(among, axis=0), 1e-6)
    return 0.5 + (points - middle) / extent * (1, -1)


class Explorer(ScriptedWidget):
    """A dot for each of `states.frames`. Read, set or observe `selection`, `colour`, `session`, `tab` and `frame`."""

    _esm = bundle("base.js", "explore_data.js", "explore_map.js", "explore_views.js", "explore.js")
    _css = bundle("base.css", "explore.css")

    selection = traitlets.Any([], help="Positions in states.frames").tag(sync=True)
    colour = traitlets.Unicode("state").tag(sync=True)
    session = traitlets.Any(None, help="The id of the session whose path is drawn").tag(sync=True)
    tab = traitlets.Enum(["map", "graph", "frame"], "map").tag(sync=True)
    frame = traitlets.Any(0, help="The position of the frame in the Frame tab").tag(sync=True)
    _points = traitlets.Bytes().tag(sync=True)  # float32: x, y, x, y, ..., from 0 to 1
    _states: Any = traitlets.Dict().tag(sync=True)
    _colours: Any = traitlets.Dict().tag(sync=True)
    _path: Any = traitlets.List().tag(sync=True)

    def __init__(self, states: States) -> None:
        self.states = states
        if len({state.program for state in states}) > 1 and len(states) > MANY_STATES:
            self.colour = "program"
        points = in_unit_square(states.points, states.points) if states.frames else states.points
        super().__init__(selection=[], _points=points.astype("<f4").tobytes())
        self.refresh()

    def refresh(self) -> None:
        """Draw the states anew, after a change to them in Python."""
        with self.hold_sync():
            self._states, self._colours = map_data.overview(self.states), map_data.colours(self.states, self.colour)

    @traitlets.validate("selection", "frame", "colour", "session")
    def _valid(self, proposal: Any) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        if name == "colour":
            return require_colouring(value)
        if name == "session":
            return None if value is None else map_data.session_id(self.states, value)
        positions = map_data.positions(self.states, [value] if name == "frame" else value)
        return positions[0] if name == "frame" else list(dict.fromkeys(positions))

    @traitlets.observe("selection", "colour", "session")
    def _follow(self, change: Any) -> None:
        if change["name"] == "colour":
            self._colours = map_data.colours(self.states, self.colour)
        elif change["name"] == "session":
            self._path = [] if self.session is None else map_data.path(self.states, self.session)
        elif self.selection:
            self.frame = self.selection[0]

    def _hear(self, message: dict[str, Any]) -> None:
        if message["call"] == "picture":  # not behind a long re-clustering
            self._answer(**message)
        else:
            super()._hear(message)

    def _call(self, call: str, args: dict[str, Any]) -> Any:
        map_data.require_current(self.states)
        match call:
            case "picture":
                picture = map_data.picture(self.states, args["frame"], args["width"], args["whole"])
                return f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}"
            case "graph":
                return map_data.graph(self.states)
            case "frame":
                return map_data.frame(self.states, args["frame"])
            case "search":
                return self.states.search(args["text"])
            case "edit" if args["verb"] in EDITS:
                getattr(self.states, args["verb"])(*args["args"], **args["options"])
                self.refresh()
                return True

    def __repr__(self) -> str:
        return f"<Map of {len(self.states)} states in {len(self.states.frames)} frames, {len(self.selection)} selected>"
