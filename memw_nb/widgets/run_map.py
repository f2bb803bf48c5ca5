"""The agent's dot on a small map of the states."""

from collections.abc import Sequence
from html import escape

import numpy as np

from memw_nb.sessions.frame import Frame
from memw_nb.states.colours import colour_of
from memw_nb.states.states import States
from memw_nb.widgets.explore import in_unit_square

WIDTH, HEIGHT, MARGIN = 220, 132, 14
MOST_DOTS, TRAIL = 600, 12


class RunMap:
    def __init__(self, states: States) -> None:
        self.states = states
        self._places: dict[str, tuple[np.ndarray, str | None]] = {}
        chosen = range(0, len(states.frames), 1 + len(states.frames) // MOST_DOTS)
        places = self._on_page(states.points[chosen]) if chosen else ()
        self._dots = "".join(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colour_of(label)}">'
            f"<title>{escape(states[label].name) if label >= 0 else 'no state'}</title></circle>"
            for (x, y), label in zip(places, (states.labels[i] for i in chosen), strict=True)
        )

    def state_of(self, frame: Frame) -> str | None:
        return self._place(frame)[1] if self.states.frames else None

    def svg(self, path: Sequence[Frame]) -> str:
        """The map, with the way through these frames and a ring on the last."""
        agent = "" if self.states.frames else '<text x="110" y="70" text-anchor="middle">The memory is empty</text>'
        if path and self.states.frames:
            trail = [self._place(frame)[0] for frame in path[-TRAIL:]]
            (x, y), name = self._place(path[-1])
            anchor = "start" if x < WIDTH / 3 else "end" if x > 2 * WIDTH / 3 else "middle"
            text = f'x="{x:.0f}" y="{y + (21 if y < HEIGHT / 2 else -13):.0f}" text-anchor="{anchor}"'
            points = " ".join(f"{x:.0f},{y:.0f}" for x, y in trail)
            agent = (
                f'<polyline class="memw-agent" opacity="0.6" points="{points}"/>'
                f'<circle class="memw-agent" cx="{x:.0f}" cy="{y:.0f}" r="7" stroke-width="3"/>'
                f"<text {text}>{escape(name or 'an unknown screen')}</text>"
            )
        return f'<svg class="memw-minimap" viewBox="0 0 {WIDTH} {HEIGHT}">{self._dots}{agent}</svg>'

    def _place(self, frame: Frame) -> tuple[np.ndarray, str | None]:
        if frame.key not in self._places:
            state = self.states.identify(frame)
            self._places[frame.key] = self._on_page(np.array(self.states.place(frame))), state.name if state else None
        return self._places[frame.key]

    def _on_page(self, points: np.ndarray) -> np.ndarray:
        return MARGIN + in_unit_square(points, self.states.points) * (WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN)
