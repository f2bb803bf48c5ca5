"""Which of a desktop's requests belong to which step of a recording."""

import time

from memw_nb.sessions.step import Request

LONGEST_WAIT = 20.0
"""Seconds that a recording's end waits for a request which a step may yet send, and for its answer."""


class RequestLog:
    def __init__(self, desktop: object) -> None:
        self._desktop = desktop
        self._own_actions = 0
        self._spans: dict[int, range] = {}

    @property
    def actions(self) -> int:
        """How many actions the desktop has done: by its own count if it keeps one, else by ours."""
        return getattr(self._desktop, "actions_done", self._own_actions)

    def count_action(self) -> None:
        self._own_actions += 1

    def assign(self, step: int, actions: range) -> None:
        self._spans[step] = actions

    def by_step(self) -> dict[int, tuple[Request, ...]]:
        """The requests so far, by the position of each step whose actions the desktop still reports."""
        if not hasattr(self._desktop, "requests"):
            return {}
        reported = self._desktop.requests()
        first = self.actions - len(reported)
        self._spans = {step: span for step, span in self._spans.items() if span.start >= first}
        return {step: tuple(r for i in span for r in reported[i - first]) for step, span in self._spans.items()}

    def await_late(self) -> None:
        deadline, expects = time.monotonic() + LONGEST_WAIT, getattr(self._desktop, "expects_request", bool)
        while expects() and time.monotonic() < deadline:
            time.sleep(0.05)
