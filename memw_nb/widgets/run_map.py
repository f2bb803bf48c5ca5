"""The agent's dot on a small map of the states."""

from collections.abc import Sequence
from html import escape

import numpy as np

from memw_nb.sessions.frame import Frame
from memw_nb.states.drawing import colour_of
from memw_nb.states.states import States

WIDTH, HEIGHT, MARGIN = 220, 132, 14
MOST_DOTS, TRAIL = 600, 12


class RunMap:
    def __init__(self, states: States) -> None:
        self.states = states
        self._places: dict[str, tuple[np.ndarray, str | None]] = {}
        points = states.points if states.frames else np.zeros((1, 2))
        self._middle = (points.min(0) + points.max(0)) / 2
        self._scale = (np.array([WIDTH, HEIGHT]) - 2 * MARGIN) / np.maximum(np.ptp(points, axis=0), 1e-6) * (1, -1)
        stride = 1 + len(states.frames) // MOST_DOTS
        self._dots = "".join(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colour_of(label)}">'
            f"<title>{escape(states[label].name) if label >= 0 else 'no state'}</title></circle>"
            for (x, y), label in zip(self._on_page(states.points[::stride]), states.labels[::stride], strict=True)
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
            agent = (
                f'<polyline points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in trail)}"/>'
                f'<circle class="memw-agent" cx="{x:.0f}" cy="{y:.0f}" r="7"/>'
                f"<text {text}>{escape(name or 'an unknown screen')}</text>"
            )
        return f'<svg class="memw-minimap" viewBox="0 0 {WIDTH} {HEIGHT}">{self._dots}{agent}</svg>'

    def _place(self, frame: Frame) -> tuple[np.ndarray, str | None]:
        if frame.key not in self._places:
            state = self.states.identify(frame)
            self._places[frame.key] = self._on_page(np.array(self.states.place(frame))), state.name if state else None
        return self._places[frame.key]

    def _on_page(self, points: np.ndarray) -> np.ndarray:
        return (points - self._middle) * self._scale + (WIDTH / 2, HEIGHT / 2)
