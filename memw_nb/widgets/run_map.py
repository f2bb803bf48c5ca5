"""The agent's dot on a small map of the states, and the breakpoints beside it."""

import threading
from collections.abc import Sequence
from functools import partial
from html import escape

import ipywidgets as ipw
import numpy as np

from memw_nb.agent.agent import Agent
from memw_nb.sessions.frame import Frame
from memw_nb.states.colours import colour_of
from memw_nb.states.states import States
from memw_nb.widgets.base import Worker, in_words
from memw_nb.widgets.explore import in_unit_square
from memw_nb.widgets.panel import column, line, on_input, row, set_children

WIDTH, HEIGHT, MARGIN = 220, 132, 14
MOST_DOTS, MOST_BOXES, TRAIL = 600, 60, 12
_discovering = threading.Lock()


class RunMap:
    """The states stay the same until `found` is cleared, so that a run's dot and breakpoints keep their meaning."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self.breakpoints = agent, frozenset[str]()
        self.found: States | None = None
        self._picture, self._boxes = ipw.HTML(line("Discovering the states…", "quiet")), column([], "grow")
        self._worker = Worker(lambda error: setattr(self._picture, "value", line(in_words(error), "fault")))
        picture = column([ipw.HTML(line("Map", "head")), self._picture], "grow")
        self.widget = row([picture, column([ipw.HTML(line("Break on", "head")), self._boxes], "breaks")], "atlas")

    @property
    def states(self) -> States:
        with _discovering:
            if (found := self.found) is None:
                self._places: dict[str, tuple[np.ndarray, str]] = {}
                found = self.found = self._agent.states
                self.offer(found, self.breakpoints & {state.name for state in found})
            return found

    def offer(self, states: States, breakpoints: frozenset[str]) -> None:
        self.breakpoints, boxes = breakpoints, []
        for state in list(states)[:MOST_BOXES]:
            name, layout = state.name, {"border_left": f"3px solid {colour_of(state.label)}"}
            boxes.append(ipw.Checkbox(name in breakpoints, description=name, tooltip=name, indent=False, layout=layout))
            on_input(boxes[-1], "value", partial(self._toggle, name))
        set_children(self._boxes, boxes)

    def _toggle(self, name: str) -> None:
        self.breakpoints ^= {name}

    def breakpoint_entered(self, before: Frame, after: Frame | None) -> str:
        """The name of its state, or ""."""
        if after is None or not self.breakpoints or not self.states.frames:
            return ""
        left, entered = self._place(before)[1], self._place(after)[1]
        return entered if entered != left and entered in self.breakpoints else ""

    def draw(self, path: Sequence[Frame]) -> None:
        """Show the way through these frames, with a ring on the last. It returns at once: discovery takes long."""
        self._worker.submit(lambda: setattr(self._picture, "value", self._svg(self.states, path)))

    def _svg(self, states: States, path: Sequence[Frame]) -> str:
        if not states.frames:
            return line("The memory is empty.", "quiet")
        every = 1 + len(states.frames) // MOST_DOTS
        dots = "".join(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colour_of(label)}">'
            f"<title>{escape(states[label].name) if label >= 0 else 'no state'}</title></circle>"
            for (x, y), label in zip(self._on_page(states.points[::every]), states.labels[::every], strict=True)
        )
        trail = " ".join("{:.0f},{:.0f}".format(*self._place(frame)[0]) for frame in path[-TRAIL:])
        (x, y), name = self._place(path[-1])
        anchor = "start" if x < WIDTH / 3 else "end" if x > 2 * WIDTH / 3 else "middle"
        return (
            f'<svg class="memw-minimap" viewBox="0 0 {WIDTH} {HEIGHT}">{dots}'
            f'<polyline class="memw-agent" opacity="0.6" points="{trail}"/>'
            f'<circle class="memw-agent" cx="{x:.0f}" cy="{y:.0f}" r="7" stroke-width="3"/>'
            f'<text x="{x:.0f}" y="{y + (21 if y < HEIGHT / 2 else -13):.0f}" text-anchor="{anchor}">'
            f"{escape(name or 'an unknown screen')}</text></svg>"
        )

    def _place(self, frame: Frame) -> tuple[np.ndarray, str]:
        states, places = self.states, self._places
        if frame.key not in places:
            state = states.identify(frame)
            places[frame.key] = self._on_page(np.array(states.place(frame))), state.name if state else ""
        return places[frame.key]

    def _on_page(self, points: np.ndarray) -> np.ndarray:
        return MARGIN + in_unit_square(points, self.states.points) * (WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN)
