"""All that a run does to its desktop: looking, sending an action, and waiting."""

import time
from collections import defaultdict
from collections.abc import Callable, Set
from pathlib import Path

import numpy as np

from memw_nb.agent.params import Params
from memw_nb.agent.working import RunStep
from memw_nb.desktop.browser import shows_alert
from memw_nb.desktop.protocol import Desktop
from memw_nb.memory.experience import Experience
from memw_nb.perception.screen import Screen
from memw_nb.recorder.watching import Watcher, differs
from memw_nb.routines.observation import Observation
from memw_nb.routines.vocabulary import WAITING, says
from memw_nb.sessions.actions import Action, Hover, Read, Scroll, Wait, require_action
from memw_nb.sessions.frame import Frame, packed
from memw_nb.sessions.tree import is_whole

QUIET = 0.1
LEAST_PATIENCE, MOST_PATIENCE = 3.0, 90.0


def is_input(action: Action) -> bool:
    """Whether an action can change a record."""
    return not isinstance(action, Hover | Read | Scroll | Wait)


class LiveDesktop:
    announce: Callable[[], None] | None = None
    """Called before input is sent, so that a log can know it first."""

    def __init__(
        self, desktop: Desktop, experience: Experience, params: Params, varying: Set[str], cancelled: Callable[[], bool]
    ) -> None:
        self.watcher, self._experience, self._params = Watcher(desktop), experience, params
        self.varying, self._cancelled = varying, cancelled
        self._looked_away = True
        self._pixels: np.ndarray | None = None
        self.seen: Observation | None = None
        """What it saw last."""
        self.uses_tree = True
        self._earlier_downloads = len(getattr(desktop, "downloads", ()))
        self.downloads: list[Path] = []
        self.timings: dict[str, float] = defaultdict(float)
        """The seconds spent since the last step."""

    @property
    def shares_screen(self) -> bool:
        """Whether the notebook may be in front of the program whenever a person has used it."""
        return hasattr(self.watcher.desktop, "activate")

    def turn_to_the_program(self) -> None:
        self._looked_away = True

    def look(self) -> Observation:
        """The screen now. It is read again only if it has changed, and once it holds still."""
        if self._looked_away and self.shares_screen:
            self.watcher.desktop.activate()  # type: ignore[attr-defined]
        self._looked_away = False
        pixels = self.watcher.grab()
        if self.seen is None or self._pixels is None:
            return self._read(pixels)
        if not differs(self._pixels, pixels, self.watcher.restless):
            return self.seen
        return self._read(self.watcher.settle(pixels, QUIET, QUIET, self._cancelled).pixels)

    def prepare(self, action: Action) -> Action:
        """The action with its secrets filled in. Whatever can be wrong with it is raised here, before it is sent."""
        screen = (self.seen or self.look()).screen
        require_action(action, screen.frame.size)
        filled, secrets = self._params.fill(action)
        for secret in secrets:
            self.watcher.secrets.add(secret, screen.frame)
        return filled

    def send(self, action: Action) -> None:
        if self.announce and is_input(action):
            self.announce()
        began = time.monotonic()
        if not isinstance(action, Wait | Read):
            self.watcher.desktop.do(action)
        while isinstance(action, Wait) and time.monotonic() < began + action.seconds and not self._cancelled():
            time.sleep(0.02)
        self.timings["act"] += time.monotonic() - began

    def wait(
        self, step: RunStep, accept: Callable[[Observation], bool], usual: float, quiet: float = QUIET
    ) -> Observation:
        """Wait for what a step brings, and note that in the step."""
        before, began, looked = self.seen or self.look(), time.perf_counter(), self.timings["look"]
        usual = 0 if isinstance(step.action, Wait) else usual
        after, step.seconds = (before, 0) if isinstance(step.action, Read) else self._await(accept, usual, quiet)
        step.after, step.downloads = after.screen.frame, self.count_downloads()
        step.changes = before.screen.changes_to(after.screen)
        self.timings["wait"] = time.perf_counter() - began - (self.timings["look"] - looked)
        step.timings = {name: self.timings.pop(name, 0.0) for name in ("look", "decide", "act", "wait")}
        packed(before.screen.frame)
        return after

    def _await(self, accept: Callable[[Observation], bool], usual: float, quiet: float) -> tuple[Observation, float]:
        """The first settled screen that is accepted, else the last one; and how long it took to come.

        Patience is three times the usual wait, and lasts as long as something says that the program is at work.
        """
        assert self.seen is not None and self._pixels is not None
        began, patience, seconds, was_waiting = time.monotonic(), usual + 0.2, 0.0, _says_wait(self.seen.screen)
        deadline = began + max(LEAST_PATIENCE, 3 * usual)
        while True:
            waited = time.monotonic() - began
            settled = self.watcher.settle(self._pixels, patience, quiet, self._cancelled)
            seconds = waited + settled.seconds if settled.changed else seconds
            seen = self._read(settled.pixels) if settled.changed else self.seen
            waiting, now = _says_wait(seen.screen) and not was_waiting, time.monotonic()
            if self._cancelled() or (not waiting and accept(seen)) or now > began + max(MOST_PATIENCE, 3 * usual):
                return seen, round(seconds, 3)
            if now > deadline and not settled.changed and not waiting and not self.watcher.is_busy():
                return seen, round(seconds, 3)
            patience = max(deadline - time.monotonic(), 0.3)

    def count_downloads(self) -> int:
        """How many files have come since the last count. It waits for those under way."""
        known = len(self.downloads)
        self.downloads = list(getattr(self.watcher.desktop, "downloads", ()))[self._earlier_downloads :]
        return len(self.downloads) - known

    def hide(self, secret: str, before: Screen) -> Observation:
        """The last screen again, without a secret that was typed unannounced."""
        assert self._pixels is not None
        self.watcher.secrets.add(secret, before.frame)
        return self._read(self._pixels)

    def changes_soon(self, seconds: float) -> bool:
        """Whether the screen changes by itself, as that of a program which is still starting."""
        assert self._pixels is not None
        return self.watcher.settle(self._pixels, seconds, QUIET, self._cancelled).changed

    def _read(self, pixels: np.ndarray) -> Observation:
        began = time.perf_counter()
        for secret in self._params.spoken if self.seen is None else ():
            self.watcher.secrets.add(secret, self.watcher.frame(pixels))
        frame = self.watcher.frame(pixels)
        tree = frame.tree
        if is_whole(tree) and not self.uses_tree:
            frame = self.watcher.secrets.hide(Frame(frame.image))
        seen = Observation(self._experience.screen(frame), self.varying)
        desktop, seen.tree = self.watcher.desktop, tree
        seen.is_alert = shows_alert(desktop)
        self.seen, self._pixels = seen, pixels
        self.timings["look"] += time.perf_counter() - began
        return seen


class ReplayedDesktop(LiveDesktop):
    """It touches nothing: after an action, it shows the screen that it is told to."""

    def __init__(self, live: LiveDesktop) -> None:
        super().__init__(live.watcher.desktop, live._experience, live._params, live.varying, live._cancelled)
        self.next: Screen | None = None

    def see(self, screen: Screen) -> Observation:
        self.seen = Observation(screen, self.varying)
        return self.seen

    def look(self) -> Observation:
        return self.seen or super().look()

    def prepare(self, action: Action) -> Action:
        return action

    def send(self, action: Action) -> None:
        pass

    def _await(self, accept: Callable[[Observation], bool], usual: float, quiet: float) -> tuple[Observation, float]:
        return self.see(self.next or self.look().screen), 0.0

    def changes_soon(self, seconds: float) -> bool:
        return False


def _says_wait(screen: Screen) -> bool:
    return any(len(token.text) < 30 and says(token.text, WAITING) for token in screen.tokens)
