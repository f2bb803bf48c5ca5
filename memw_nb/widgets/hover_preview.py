"""Hovering on a live picture: the desktop's pointer follows, and the hovers that a click needed become steps."""

import time

import numpy as np

from memw_nb.desktop.protocol import Desktop, unsupported
from memw_nb.recorder.hovers import Stir, revealing
from memw_nb.recorder.timeline import MOST_STIRS, QUIET
from memw_nb.recorder.watcher import Watcher
from memw_nb.sessions.actions import Action, Click, Hover, Pointed


class HoverPreview:
    def __init__(self, desktop: Desktop) -> None:
        self._watcher = Watcher(desktop)
        self._stirs: list[Stir] = []
        self._home = Hover(1, 1)
        """Where the last step left the pointer."""

    def rest(self, hover: Hover) -> None:
        if not unsupported(self._watcher.desktop, hover):
            before, end = self._watcher.grab(), time.monotonic() + 1
            self._watcher.desktop.do(hover)
            settled = self._watcher.settle(before, QUIET, 0.1, lambda: time.monotonic() > end)
            if not np.array_equal(before, settled.pixels):
                self._stirs = [*self._stirs[-MOST_STIRS:], Stir(before, settled.pixels, [(hover.x, hover.y)])]

    def steps_for(self, action: Action) -> list[Action]:
        """The action, after the hovers that revealed its target. Those are undone, so that they can be recorded."""
        points = revealing(self._stirs, (action.x, action.y)).values() if isinstance(action, Click) else ()
        if points:
            before = self._watcher.grab()
            self._watcher.desktop.do(self._home)
            self._watcher.settle(before, 0.7, QUIET)
        self._stirs = []
        self._home = Hover(action.x, action.y) if isinstance(action, Pointed) else self._home
        return [*(Hover(*point) for point in points), action]
