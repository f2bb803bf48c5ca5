"""The requests and downloads that the steps of a recording caused."""

import time
from dataclasses import replace

from memw_nb.sessions.step import Step

LONGEST_WAIT = 20.0
"""Seconds that a recording's end waits for a request which a step may yet send, and for its answer."""


class RequestLog:
    def __init__(self, desktop: object) -> None:
        self._desktop, self._downloaded = desktop, len(getattr(desktop, "downloads", ()))
        self.sent = 0
        """How many actions the recording has sent."""
        self.spans: dict[int, range] = {}
        """By a step's position, the numbers of its actions."""

    @property
    def actions(self) -> int:
        """How many actions the desktop has done: by its own count if it keeps one, else by ours."""
        return getattr(self._desktop, "actions_done", self.sent)

    def add_downloads(self, steps: list[Step]) -> None:
        """Count the files downloaded since the last call towards the last step."""
        known, self._downloaded = self._downloaded, len(getattr(self._desktop, "downloads", ()))
        if steps and self._downloaded > known:
            steps[-1] = replace(steps[-1], downloads=steps[-1].downloads + self._downloaded - known)

    def update(self, steps: list[Step]) -> None:
        """Give the steps their downloads and requests so far. A request may be sent or answered steps later."""
        self.add_downloads(steps)
        if not hasattr(self._desktop, "requests"):
            return
        reported = self._desktop.requests()
        first = self.actions - len(reported)
        for position, span in self.spans.items():
            if span.start >= first:
                own = tuple(request for number in span for request in reported[number - first])
                if own != steps[position].requests:
                    steps[position] = replace(steps[position], requests=own)

    def await_late(self) -> None:
        deadline, expects = time.monotonic() + LONGEST_WAIT, getattr(self._desktop, "expects_request", bool)
        while expects() and time.monotonic() < deadline:
            time.sleep(0.05)
