"""The base class of LocalDesktop and VirtualDesktop: a real display, and the programs launched on it."""

import importlib.util
import os
import sys
import threading
import time
import unicodedata
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self

from PIL import Image

from memw_nb.desktop.base import ChildDesktop
from memw_nb.desktop.child import Child
from memw_nb.desktop.processes import Command, Program, Window, closed_on_error
from memw_nb.desktop.protocol import InputEvent, Listener
from memw_nb.errors import DesktopError
from memw_nb.sessions.actions import Action, Key
from memw_nb.sessions.tree import Node, tree_from_json

_PIECE = 16
"""Text goes in pieces, so that interrupting a cell interrupts the typing."""
_ACCESSIBLE = {"QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1", "QT_ACCESSIBILITY": "1", "ACCESSIBILITY_ENABLED": "1"}


class DisplayDesktop(ChildDesktop):
    select_all = "command+a" if sys.platform == "darwin" else "ctrl+a"
    _notebook: Hashable | None = None
    """The window that was in front before a launched program came up."""

    def __init__(self, accessibility: bool) -> None:
        if accessibility and not importlib.util.find_spec("xa11y"):
            raise DesktopError("accessibility=True needs xa11y: pip install xa11y, or memw_nb's extra a11y.")
        self._accessibility, self._acting = accessibility, threading.RLock()
        self._programs: list[Program] = []
        self._launched: list[Window] = []
        self._reader: Child | None = None
        self._parts = ExitStack()
        self._close = weakref.finalize(self, self._parts.close)
        # Importing OpenCV points Qt at plugins of its own, which no other program can load.
        self._env = {k: v for k, v in os.environ.items() if not (k.startswith("QT_QPA") and "cv2" in v)}
        if accessibility:
            self._env = {k: v for k, v in self._env.items() if k != "NO_AT_BRIDGE"} | _ACCESSIBLE

    def _connect(self, monitor: int = 0, region: Sequence[int] | None = None, hotkey: str | None = None) -> None:
        self._child = Child("memw_nb.desktop.driver.main", "The desktop", self._env)
        self._parts.callback(self._child.close)
        keys = Key(hotkey).parts if hotkey is not None else []
        self._box = self._ask("open", monitor=monitor, region=region, hotkey=keys).result
        self._grab(stoppable=False)

    def _run(self, command: Command, env: Mapping[str, str] | None = None, **options: Any) -> Program:
        program = Program(command, self._env | {name: str(value) for name, value in (env or {}).items()}, **options)
        self._parts.callback(program.close)
        return program

    def launch(
        self,
        command: Command,
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        timeout: float = 60,
    ) -> Self:
        """Start a program, and wait for its window. No shell is involved; `env` adds to the environment."""
        with self._acting:
            known = {window.id for window in self._windows()}
            self._programs = [program for program in self._programs if program.running]
            if not self._launched_window():
                self._notebook = self.front_window()

            def opened() -> list[Window]:
                return [window for window in self._windows() if window.id not in known]

            with closed_on_error(program := self._run(command, env, cwd=cwd)):
                # A launcher may exit with 0 and leave the window to another process.
                wait_until(lambda: program.exit_code or opened(), timeout)
                if program.exit_code:
                    raise program.failure("ended before it showed a window")
                if not (windows := opened()):
                    raise program.failure(f"showed no window in {timeout:g} s")
            self._programs.append(program)
            windows = [window for window in windows if window.pid == program.pid] or windows
            self._launched.append(windows[-1])
            self._bring_forward(windows[-1])
            self._wait_for_paint()
            return self

    def screenshot(self) -> Image.Image:
        """The screen as it is, as a PIL image. After a program's crash, DesktopError until the next `launch`."""
        self._require_no_crash()
        return self._grab(stoppable=True)

    def do(self, action: Action) -> None:
        """Do an action. An unknown key or a point off the screen is refused before anything is done."""
        with self._acting:
            self._require_no_crash()
            super().do(action)

    def _type(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if any(unicodedata.category(char) in ("Cc", "Cs") and char not in "\n\t" for char in text):
            raise DesktopError("Cannot type a control character other than tab and newline: use mw.Key.")
        for start in range(0, len(text), _PIECE):
            super()._type(text[start : start + _PIECE])

    def _wait(self, seconds: float) -> None:
        wait_until(lambda: self._ask("check_stop").result, seconds)

    def tree(self) -> list[Node] | None:
        """What is visible of the program in front. None without `accessibility=True`, or if the program is silent."""
        if not self._accessibility:
            return None
        with self._acting:
            front, windows = self.front_window(), self._windows()
            window = next((window for window in windows if window.id == front), None)
            if window is None:
                return None
            if not (self._reader and self._reader.running):  # a process apart: a walk is slow, and can hang
                self._reader = Child("memw_nb.desktop.accessibility", "The accessibility reader", self._env)
                self._parts.callback(self._reader.close)
            reader = self._reader
        titles = [other.title for other in windows if other.pid == window.pid]
        request = {"pid": window.pid, "titles": titles, "area": {**self._box, "pixels": self._size}}
        try:
            return tree_from_json(reader.request("tree", request, timeout=20).result)
        except DesktopError:
            if reader.running:
                raise
            return None  # a huge or frozen program: the pixels will have to do

    def listen(self) -> Listener:
        """Start reporting a person's input."""
        return _Listener(self._child)

    def activate(self) -> Hashable | None:
        """Get ready for a run or a recording: bring the launched program to the front, and forget an old stop."""
        self._ask("forget_stop")
        if window := self._launched_window():
            self._bring_forward(window)
        return None

    def front_window(self) -> Hashable | None:
        """An id of the window that has the keyboard, or None where that is unknown."""
        return self._ask("windows.front").result

    def close(self) -> None:
        """End the launched programs, without saving, and the desktop's own processes."""
        self._close()

    def __repr__(self) -> str:
        state = "{}x{}".format(*self._size) if self._close.alive else "closed"
        running = [program.name for program in self._programs if program.running]
        return f"<{', '.join([f'{type(self).__name__} {state}', *running])}>"

    def _picture(self) -> Image.Image:
        return self._grab(stoppable=False)

    def _grab(self, stoppable: bool) -> Image.Image:
        (width, height), pixels = self._ask("screenshot", stoppable=stoppable)
        self._size = width, height
        return self._decode(pixels, (width, height))

    def _windows(self) -> list[Window]:
        return [Window(*row) for row in self._ask("windows.listed").result]

    def _launched_window(self) -> Window | None:
        """The foremost window of the last launched program that has one: it may be a dialog by now."""
        windows = self._windows()[::-1]
        ours = (w for first in self._launched[::-1] for w in windows if w.id == first.id or 0 < w.pid == first.pid)
        return next(ours, None)

    def _bring_forward(self, window: Window) -> bool:
        """Activate a window, and return whether its program has come to the front."""
        if self.front_window() == window.id:
            return True
        self._ask("windows.activate", window_id=window.id)
        # The system may put the window's dialog in front instead. macOS raises a whole program, which may be the
        # notebook's browser too.
        family = {window.id} | {w.id for w in self._windows() if 0 < w.pid == window.pid and not w.is_notebook}
        arrived = wait_until(lambda: self.front_window() in family, 3)
        self._wait_for_paint()
        return arrived

    def _wait_for_paint(self) -> None:
        last = None
        for _ in range(10):
            if last == (last := self._grab(stoppable=False)):
                break
            time.sleep(0.2)

    def _require_no_crash(self) -> None:
        for program in self._programs:
            if program.exit_code and self._close.alive:
                raise program.failure("has crashed; launch it again")


class _Listener:
    def __init__(self, driver: Child) -> None:
        self._driver, self._lock = driver, threading.Lock()
        self._id: dict[str, int] | None = {"listener": driver.request("listen").result}

    def poll(self) -> list[InputEvent]:
        with self._lock:
            return [InputEvent(**row) for row in self._driver.request("poll", self._id).result] if self._id else []

    def pointer(self) -> tuple[int, int]:
        return tuple(self._driver.request("pointer").result)

    def close(self) -> None:
        with self._lock, suppress(DesktopError):  # the desktop may have closed first
            listener, self._id = self._id, None
            if listener:
                self._driver.request("unlisten", listener)


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        time.sleep(min(left, 0.03))
    return True
