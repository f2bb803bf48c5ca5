"""Eyes and hands: all that a run does to its desktop."""

import time
from collections.abc import Callable, Set
from pathlib import Path

import numpy as np

from memw_nb.agent.params import Params
from memw_nb.agent.sight import Sight
from memw_nb.agent.wording import WAITING, says
from memw_nb.desktop.browser import BrowserDesktop
from memw_nb.desktop.protocol import Desktop
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.recorder.watching import Watcher, differs
from memw_nb.sessions.actions import Action, Wait, require_action
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import is_whole

QUIET = 0.1
LEAST_PATIENCE, MOST_PATIENCE = 3.0, 90.0


class Body:
    def __init__(
        self, desktop: Desktop, memory: Memory, params: Params, varying: Set[str], cancelled: Callable[[], bool]
    ) -> None:
        self._watcher, self._memory, self._params = Watcher(desktop), memory, params
        self._varying, self._cancelled = varying, cancelled
        self._looked_away = True
        self._pixels: np.ndarray | None = None
        self.sight: Sight | None = None
        """What it saw last."""
        self.uses_tree = True
        self._earlier_downloads = len(getattr(desktop, "downloads", ()))
        self.downloads: list[Path] = []
        self.looking = 0.0
        """The seconds that reading screens has taken so far."""

    @property
    def shares_screen(self) -> bool:
        """Whether the notebook may be in front of the program whenever a person has used it."""
        return hasattr(self._watcher.desktop, "activate")

    def turn_to_the_program(self) -> None:
        self._looked_away = True

    def look(self) -> Sight:
        """The screen now. It is read again only if it has changed, and once it holds still."""
        if self._looked_away and self.shares_screen:
            self._watcher.desktop.activate()  # type: ignore[attr-defined]
        self._looked_away = False
        pixels = self._watcher.grab()
        if self.sight is None or self._pixels is None:
            return self._read(pixels)
        if not differs(self._pixels, pixels, self._watcher.restless):
            return self.sight
        return self._read(self._watcher.settle(pixels, QUIET, QUIET, self._cancelled).pixels)

    def act(self, action: Action) -> None:
        screen = (self.sight or self.look()).screen
        require_action(action, screen.frame.size)
        filled, secrets = self._params.fill(action)
        for secret in secrets:
            self._watcher.secrets.add(secret, screen.frame)
        if not isinstance(action, Wait):
            self._watcher.desktop.do(filled)
            return
        deadline = time.monotonic() + action.seconds
        while time.monotonic() < deadline and not self._cancelled():
            time.sleep(0.02)

    def wait_for(self, accept: Callable[[Sight], bool], usual: float, quiet: float = QUIET) -> tuple[Sight, float]:
        """The first settled screen that is accepted, else the last one; and how long it took to come.

        Patience is three times the usual wait, and lasts as long as something says that the program is at work.
        """
        assert self.sight is not None and self._pixels is not None
        began, patience, seconds, was_waiting = time.monotonic(), usual + 0.2, 0.0, _says_wait(self.sight.screen)
        deadline = began + max(LEAST_PATIENCE, 3 * usual)
        while True:
            waited = time.monotonic() - began
            settled = self._watcher.settle(self._pixels, patience, quiet, self._cancelled)
            seconds = waited + settled.seconds if settled.changed else seconds
            sight = self._read(settled.pixels) if settled.changed else self.sight
            waiting, now = _says_wait(sight.screen) and not was_waiting, time.monotonic()
            if self._cancelled() or (not waiting and accept(sight)) or now > began + max(MOST_PATIENCE, 3 * usual):
                return sight, round(seconds, 3)
            if now > deadline and not settled.changed and not waiting and not self._watcher.is_busy():
                return sight, round(seconds, 3)
            patience = max(deadline - time.monotonic(), 0.3)

    def count_downloads(self) -> int:
        """How many files have come since the last count. It waits for those under way."""
        known = len(self.downloads)
        self.downloads = list(getattr(self._watcher.desktop, "downloads", ()))[self._earlier_downloads :]
        return len(self.downloads) - known

    def hide(self, secret: str, before: Screen) -> Sight:
        """The last screen again, without a secret that was typed unannounced."""
        assert self._pixels is not None
        self._watcher.secrets.add(secret, before.frame)
        return self._read(self._pixels)

    def changes_soon(self, seconds: float) -> bool:
        """Whether the screen changes by itself, as that of a program which is still starting."""
        assert self._pixels is not None
        return self._watcher.settle(self._pixels, seconds, QUIET, self._cancelled).changed

    def _read(self, pixels: np.ndarray) -> Sight:
        began = time.perf_counter()
        for secret in self._params.spoken if self.sight is None else ():
            self._watcher.secrets.add(secret, self._watcher.frame(pixels))
        frame = self._watcher.frame(pixels)
        if is_whole(frame.tree) and not self.uses_tree:
            frame = self._watcher.secrets.hide(Frame(frame.image))
        sight = Sight(self._memory._screen(frame), self._varying)
        if isinstance(self._watcher.desktop, BrowserDesktop) and self._watcher.desktop._question() == "alert":
            sight.is_alert = True
        self.sight, self._pixels = sight, pixels
        self.looking += time.perf_counter() - began
        return sight


class Imagination(Body):
    """A body that touches nothing: after an action, it sees the screen that it is told to expect."""

    def __init__(self, body: Body) -> None:
        super().__init__(body._watcher.desktop, body._memory, body._params, body._varying, body._cancelled)
        self.next: Screen | None = None

    def see(self, screen: Screen) -> Sight:
        self.sight = Sight(screen, self._varying)
        return self.sight

    def look(self) -> Sight:
        return self.sight or super().look()

    def act(self, action: Action) -> None:
        pass

    def wait_for(self, accept: Callable[[Sight], bool], usual: float, quiet: float = QUIET) -> tuple[Sight, float]:
        return self.see(self.next or self.look().screen), 0.0

    def changes_soon(self, seconds: float) -> bool:
        return False


def _says_wait(screen: Screen) -> bool:
    return any(len(token.text) < 30 and says(token.text, WAITING) for token in screen.tokens)
