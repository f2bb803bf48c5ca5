"""`explore`: the states of a memory, to look through and to correct."""

from pathlib import Path
from typing import Any

import traitlets

from memw_nb.states import map_data
from memw_nb.states.colours import require_colouring
from memw_nb.states.discovery import discover
from memw_nb.states.states import States
from memw_nb.widgets.base import ScriptedWidget, bundle, require_front_end
from memw_nb.widgets.parts import in_words
from memw_nb.widgets.worker import Worker

SCRIPTS = ("explore_parts.js", "explore_dots.js", "explore_map.js", "explore_views.js", "explore_side.js", "explore.js")
EDITS = ("rename", "merge", "split", "recluster", "undo")
MANY_STATES = 12
"""With more, a map of several programs opens on those."""
QUESTIONS = {"graph": map_data.graph, "frame": map_data.frame, "search": States.search}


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


class Explorer(ScriptedWidget):
    """A dot for each of `states.frames`. Read, set or observe `selection`, `colour`, `session`, `tab` and `frame`."""

    _esm = bundle(*SCRIPTS)
    _css = Path(__file__).with_suffix(".css")

    selection = traitlets.Any([], help="Positions in states.frames").tag(sync=True)
    colour = traitlets.Unicode("state").tag(sync=True)
    session = traitlets.Any(None, help="The id of the session whose path is drawn").tag(sync=True)
    tab = traitlets.Enum(["map", "graph", "frame"], "map").tag(sync=True)
    frame = traitlets.Any(0, help="The position of the frame in the Frame tab").tag(sync=True)
    _points = traitlets.Bytes().tag(sync=True)  # float32: x, y, x, y, ...
    _states: Any = traitlets.Dict().tag(sync=True)
    _colours: Any = traitlets.Dict().tag(sync=True)
    _path: Any = traitlets.List().tag(sync=True)

    def __init__(self, states: States) -> None:
        self.states = states
        if len({state.program for state in states}) > 1 and len(states) > MANY_STATES:
            self.colour = "program"
        super().__init__(selection=[], _points=states.points.astype("<f4").tobytes(), **self._picture())
        self._worker = Worker(on_error=lambda error: self.log.error("explore: %s", error), on_idle=lambda: None)
        self.on_msg(self._receive)

    def refresh(self) -> None:
        """Draw the states anew, after a change to them in Python."""
        with self.hold_sync():
            for name, value in self._picture().items():
                setattr(self, name, value)

    def _picture(self) -> dict[str, Any]:
        return {
            "_states": map_data.overview(self.states),
            "_colours": map_data.colours(self.states, self.colour),
        }

    @traitlets.validate("selection")
    def _valid_selection(self, proposal: Any) -> list[int]:
        return list(dict.fromkeys(map_data.positions(self.states, proposal["value"])))

    @traitlets.validate("frame")
    def _valid_frame(self, proposal: Any) -> int:
        return map_data.positions(self.states, [proposal["value"]])[0]

    @traitlets.validate("colour")
    def _valid_colour(self, proposal: Any) -> str:
        return require_colouring(proposal["value"])

    @traitlets.validate("session")
    def _valid_session(self, proposal: Any) -> str | None:
        return None if proposal["value"] is None else map_data.session_id(self.states, proposal["value"])

    @traitlets.observe("selection")
    def _follow_selection(self, _change: Any) -> None:
        if self.selection:
            self.frame = self.selection[0]

    @traitlets.observe("colour")
    def _recolour(self, _change: Any) -> None:
        self._colours = map_data.colours(self.states, self.colour)

    @traitlets.observe("session")
    def _trace(self, _change: Any) -> None:
        self._path = [] if self.session is None else map_data.path(self.states, self.session)

    def _receive(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        if request["call"] == "picture":  # not behind a long re-clustering
            self._answer(request)
        else:
            self._worker.submit(lambda: self._answer(request))

    def _answer(self, request: dict[str, Any]) -> None:
        call, args, result, buffers = request["call"], request["args"], None, []
        try:
            map_data.require_current(self.states)
            if call == "picture":
                buffers = [map_data.picture(self.states, *args)]
            elif call in EDITS:
                getattr(self.states, call)(*args, **request.get("options", {}))
                self.refresh()
            else:
                result = QUESTIONS[call](self.states, *args)  # type: ignore[operator]
        except Exception as error:
            self.send({"id": request["id"], "error": in_words(error)})
        else:
            self.send({"id": request["id"], "result": result}, buffers)

    def __repr__(self) -> str:
        return f"<Map of {len(self.states)} states in {len(self.states.frames)} frames, {len(self.selection)} selected>"
