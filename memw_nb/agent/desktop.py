"""All that a run does to its desktop: looking, sending an action, and waiting. It is the interpreter's `Desk`."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from memw_nb.agent.history import RunStep
from memw_nb.agent.params import Params
from memw_nb.desktop.browser import shows_alert
from memw_nb.desktop.protocol import Desktop
from memw_nb.memory.experience import Experience
from memw_nb.perception.pages import whole_scene
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.recorder.watcher import Watcher, differs
from memw_nb.routines.language.vocabulary import WAITING, says
from memw_nb.sessions.actions import Action, Hover, Read, Scroll, Wait, require_action
from memw_nb.sessions.frame import Frame, packed
from memw_nb.sessions.step import Request
from memw_nb.sessions.tree import Node, is_whole

QUIET, TURN = 0.1, 0.25
"""In seconds: for how long a screen must hold still; and after how long a wait asks its test again."""
MOST_PATIENCE, LATEST_REQUEST = 90.0, 30.0


def is_input(action: Action) -> bool:
    """Whether an action can change a record."""
    return not isinstance(action, Hover | Read | Scroll | Wait)


class LiveDesktop:
    is_live = True
    announce: Callable[[], None] | None = None
    """Called before input is sent, so that a log can know it first."""

    def __init__(self, desktop: Desktop, experience: Experience, params: Params, cancelled: Callable[[], bool]) -> None:
        self.watcher, self._experience, self._params, self._cancelled = Watcher(desktop), experience, params, cancelled
        self.select_all: str = getattr(desktop, "select_all", "ctrl+a")
        self._has_events = hasattr(desktop, "wait_until_ready")
        self._looked_away = True
        self._pixels: np.ndarray | None = None
        self.seen: Screen | None = None
        self.tree: Sequence[Node] | None = None
        """Of the last screen, even where that was read from pixels."""
        self._whole: tuple[Screen, Scene | None] | None = None
        self.revealed: tuple[int, int] | None = None
        self.uses_tree, self.sent = True, 0
        self._earlier_downloads = len(getattr(desktop, "downloads", ()))
        self.downloads: list[Path] = []
        self.timings: dict[str, float] = defaultdict(float)
        """The seconds spent since the last step."""

    @property
    def screen(self) -> Screen:
        return self.seen or self.look()

    @property
    def shares_screen(self) -> bool:
        """Whether the notebook may be in front of the program whenever a person has used it."""
        return hasattr(self.watcher.desktop, "activate")

    def turn_to_the_program(self) -> None:
        self._looked_away = True

    def look(self) -> Screen:
        """The screen now. It is read again only if it has changed, and once it holds still."""
        if self.seen and self._has_events and not self._looked_away:
            return self.seen  # it was ready a moment ago, and nobody has had it since
        if self._looked_away and self.shares_screen:
            self.watcher.desktop.activate()  # type: ignore[attr-defined]
        self._looked_away = False
        if self._has_events:
            return self._read(self.watcher.settle(np.zeros(0, np.uint8), 0, QUIET, self._cancelled).pixels)
        pixels = self.watcher.grab()
        if self.seen is None or self._pixels is None:
            return self._read(pixels)
        if not differs(self._pixels, pixels, self.watcher.restless):
            return self.seen
        return self._read(self.watcher.settle(pixels, QUIET, QUIET, self._cancelled).pixels)

    def prepare(self, action: Action) -> Action:
        """The action with its secrets filled in. Whatever can be wrong with it is raised here, before it is sent."""
        require_action(action, self.screen.frame.size)
        filled, secrets = self._params.fill(action)
        for secret in secrets:
            self.watcher.secrets.add(secret, self.screen.frame)
        return filled

    def send(self, action: Action, reveal: tuple[int, int] | None = None) -> None:
        """Send an action. With `reveal`, a scroll goes straight to that point of the whole page."""
        if self.announce and is_input(action):
            self.announce()
        began = time.monotonic()
        if reveal:
            self.revealed = self.watcher.desktop.reveal(*reveal)  # type: ignore[attr-defined]
        elif not isinstance(action, Wait | Read):
            self.sent += 1
            self.watcher.desktop.do(action)
        while isinstance(action, Wait) and time.monotonic() < began + action.seconds and not self._cancelled():
            time.sleep(0.02)
        self.timings["act"] += time.monotonic() - began

    def settle(self, step: RunStep, usual: float, quiet: float = QUIET) -> Screen:
        """Wait until the screen has answered an action, which usually takes so many seconds."""
        assert self._pixels is not None
        if isinstance(step.action, Read):
            return self.screen
        began, patience = time.perf_counter(), 0 if self._has_events or isinstance(step.action, Wait) else usual + 0.2
        settled = self.watcher.settle(self._pixels, patience, quiet, self._cancelled)
        step.seconds = settled.seconds
        self.timings["wait"] += time.perf_counter() - began
        return self._read(settled.pixels) if settled.changed or self.tree else self.screen

    def note(self, step: RunStep, before: Screen) -> None:
        """Write into a step what has come of it."""
        known = len(self.downloads)
        step.after, step.downloads = self.screen.frame, self.count_downloads() - known
        own = self.requests(self.sent - (not isinstance(step.action, Wait | Read)))
        step.requests = None if own is None else tuple(own)
        step.changes = before.changes_to(self.screen)
        step.timings = {name: self.timings.pop(name, 0.0) for name in ("look", "decide", "act", "wait")}
        packed(before.frame)

    def wait_for(self, test: Callable[[], object], seconds: float) -> bool:
        """Look until the test passes, or the seconds are spent and nothing says that the program is at work."""
        began, seconds = time.monotonic(), min(seconds, getattr(self.watcher.desktop, "patience", seconds))
        while not test():
            waited = time.monotonic() - began
            is_late = waited > seconds and (waited > MOST_PATIENCE or self._is_idle(waited))
            if self._cancelled() or is_late:
                return False
            assert self._pixels is not None
            settled = self.watcher.settle(self._pixels, TURN, QUIET, self._cancelled)
            self.timings["wait"] += time.monotonic() - began - waited
            # A page may have changed between the last tree and its screenshot, so that no pixel tells of it.
            if settled.changed or (self._has_events and self.uses_tree and self.tree):
                self._read(settled.pixels)
        return True

    def _is_idle(self, waited: float) -> bool:
        if self._has_events:
            return waited > LATEST_REQUEST or not self.expects_request()
        says_wait = any(len(token.text) < 30 and says(token.text, WAITING) for token in self.screen.tokens)
        return not (says_wait or self.watcher.is_busy())

    def whole(self) -> Scene | None:
        desktop, has_tree = self.watcher.desktop, self.uses_tree and is_whole(self.tree)
        if not (has_tree and hasattr(desktop, "whole_tree") and hasattr(desktop, "reveal")):
            return None
        if self._whole is None or self._whole[0] is not self.screen:
            tree = desktop.whole_tree()
            self._whole = self.screen, whole_scene([self._scrubbed(node) for node in tree]) if tree else None
        return self._whole[1]

    def _scrubbed(self, node: Node) -> Node:
        if self.watcher.secrets.is_empty:
            return node
        return replace(node, name=self._params.scrub(node.name), value=self._params.scrub(node.value))

    def requests(self, since: int) -> list[Request] | None:
        if not hasattr(desktop := self.watcher.desktop, "requests"):
            return None
        return [each for own in desktop.requests()[since - self.sent :] for each in own] if since < self.sent else []

    def expects_request(self) -> bool:
        return bool(getattr(self.watcher.desktop, "expects_request", bool)())

    def count_downloads(self) -> int:
        self.downloads = list(getattr(self.watcher.desktop, "downloads", ()))[self._earlier_downloads :]
        return len(self.downloads)

    def shows_alert(self) -> bool:
        return shows_alert(self.watcher.desktop)

    def hide(self, secret: str, before: Screen) -> Screen:
        """The last screen again, without a secret that was typed unannounced."""
        assert self._pixels is not None
        self.watcher.secrets.add(secret, before.frame)
        return self._read(self._pixels)

    def _read(self, pixels: np.ndarray) -> Screen:
        began = time.perf_counter()
        for secret in self._params.spoken if self.seen is None else ():
            self.watcher.secrets.add(secret, self.watcher.frame(pixels))
        frame = self.watcher.frame(pixels)
        self.tree, self._pixels = frame.tree, pixels
        if is_whole(frame.tree) and not self.uses_tree:
            frame = self.watcher.secrets.hide(Frame(frame.image))
        if self.seen is None or (frame.key, frame.tree) != (self.seen.frame.key, self.seen.frame.tree):
            self.seen = self._experience.screen(frame)
        self._whole = None
        self.timings["look"] += time.perf_counter() - began
        return self.seen


class ReplayedDesktop(LiveDesktop):
    """It touches nothing: after an action, it shows the screen that it is told to."""

    is_live = False
    next: Screen | None = None

    def look(self) -> Screen:
        return self.seen or super().look()

    def prepare(self, action: Action) -> Action:
        return action

    def send(self, action: Action, reveal: tuple[int, int] | None = None) -> None:
        pass

    def settle(self, step: RunStep, usual: float, quiet: float = QUIET) -> Screen:
        self.seen, self.tree = self.next or self.screen, None
        return self.seen

    def wait_for(self, test: Callable[[], object], seconds: float) -> bool:
        return bool(test())

    def whole(self) -> None:
        return None

    def shows_alert(self) -> bool:
        return False
