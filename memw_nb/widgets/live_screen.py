"""A desktop's picture that a person can click, scroll and type on."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import traitlets
from PIL import Image

from memw_nb.desktop.browser import BrowserDesktop
from memw_nb.desktop.protocol import Desktop, unsupported
from memw_nb.desktop.sandbox import Sandbox
from memw_nb.desktop.virtual import VirtualDesktop
from memw_nb.display import jpeg
from memw_nb.errors import MemwError
from memw_nb.recorder.hovers import Stir, revealing
from memw_nb.recorder.timeline import MOST_STIRS, QUIET
from memw_nb.recorder.watcher import Watcher, differs
from memw_nb.sessions.actions import Action, Click, Hover, Pointed, action_from_dict
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.markers import marked
from memw_nb.widgets.base import ScriptedWidget, bundle

PICTURE_WIDTH = 1280
QUICK, SLOW, LIVELY = 0.08, 0.5, 3.0
"""The seconds between screenshots are QUICK for LIVELY seconds after input or a change, and otherwise SLOW."""
ABANDONED = 12.0
"""After so many seconds without a message from a view, the screenshots end."""


class LiveScreen(ScriptedWidget):
    """Pictures and input travel as messages, never as state, so a saved notebook holds neither."""

    _esm = bundle("base.js", "live_screen.js")
    _css = bundle("base.css", "panels.css")

    hint = traitlets.Unicode().tag(sync=True)
    takes_input = traitlets.Bool(False).tag(sync=True)
    gathers_text = traitlets.Bool(False).tag(sync=True)
    """Whether text waits in the browser until it is complete, or is sent key by key."""
    command = traitlets.Unicode("ctrl").tag(sync=True)
    """What a Mac's Command key is sent as."""
    conceal = traitlets.Callable(lambda image: image, help="Gives what may be shown of a live picture, or None")
    seen = traitlets.Callable(lambda: None, help="Called again and again, for as long as a view is in sight")

    def __init__(self, desktop: Desktop, on_action: Callable[[Action], None], **traits: Any) -> None:
        super().__init__(command="command" if "command" in getattr(desktop, "select_all", "") else "ctrl", **traits)
        self._desktop, self._on_action = desktop, on_action
        self._watcher, self._stirs, self._home = Watcher(desktop), list[Stir](), Hover(1, 1)
        # Another desktop may not be thread-safe, and a look at the local one could swallow its stop hotkey.
        self._can_follow = isinstance(desktop, Sandbox | VirtualDesktop | BrowserDesktop)
        self._showing, self._received = threading.RLock(), threading.Event()
        self._message: tuple[dict[str, Any], list[bytes]] | None = None
        self._pixels: np.ndarray | None = None
        self._live, self._heard, self._stirred = False, 0.0, 0.0

    def show(self, frame: Frame, action: Action | None = None, label: str = "", live: bool = False) -> None:
        """Show a picture with an action drawn on it. If `live`, both give way as soon as the desktop changes."""
        with self._showing:
            self._live, self._pixels = live and self._can_follow, None
            if self._live:
                with suppress(MemwError):
                    self._pixels = np.asarray(self._desktop.screenshot())
            point = [action.x / frame.size[0], action.y / frame.size[1]] if isinstance(action, Pointed) else None
            self._send_picture(marked(frame, action), point, label)

    def hover(self, hover: Hover) -> None:
        """Move the desktop's pointer, and note what that reveals."""
        if not unsupported(self._desktop, hover):
            before, end = self._watcher.grab(), time.monotonic() + 1
            self._desktop.do(hover)
            after = self._watcher.settle(before, QUIET, 0.1, lambda: time.monotonic() > end).pixels
            if not np.array_equal(before, after):
                self._stirs = [*self._stirs[-MOST_STIRS:], Stir(before, after, [(hover.x, hover.y)])]

    def with_hovers(self, action: Action) -> list[Action]:
        """The action, after the hovers that revealed its target. Those are undone, so that they can be recorded."""
        points = revealing(self._stirs, (action.x, action.y)).values() if isinstance(action, Click) else ()
        if points:
            before = self._watcher.grab()
            self._desktop.do(self._home)  # where the last step left the pointer
            self._watcher.settle(before, 0.7, QUIET)
        self._stirs, self._home = [], Hover(action.x, action.y) if isinstance(action, Pointed) else self._home
        return [*(Hover(*point) for point in points), action]

    def _send_picture(self, image: Image.Image, point: list[float] | None = None, label: str = "") -> None:
        self._message = {"size": image.size, "point": point, "label": label}, [jpeg(image, PICTURE_WIDTH)]
        self._received.clear()
        self.send(*self._message)

    def _hear(self, message: dict[str, Any]) -> None:
        self._heard = time.monotonic()
        self._received.set()
        self.seen()
        if "action" in message and self.takes_input:
            self._stirred = self._heard
            self._on_action(action_from_dict(message["action"]))
        if message.get("opened") and self._message:
            self.send(*self._message)
        if self._can_follow and not self._worker.busy:
            self._worker.submit(self._follow)

    def _follow(self) -> None:
        with suppress(MemwError):  # the desktop has gone, which the next action reports
            while self.comm is not None and time.monotonic() - self._heard < ABANDONED:
                self._received.wait(1)  # on a slow line, pictures are skipped and do not pile up
                self._refresh()
                time.sleep(QUICK if time.monotonic() - self._stirred < LIVELY else SLOW)

    def _refresh(self) -> None:
        if (last := self._pixels) is None:
            return
        pixels = np.asarray(image := self._desktop.screenshot())
        # A blinking caret must not wipe a mark, but a typed "l" is just as thin and has to show.
        typing = not self.gathers_text and time.monotonic() - self._stirred < LIVELY
        changed = not np.array_equal(last, pixels) if typing else differs(last, pixels)
        if changed and (picture := self.conceal(image)) is not None:
            with self._showing:
                if self._pixels is last:
                    self._pixels, self._stirred = pixels, self._stirred if typing else time.monotonic()
                    self._send_picture(picture)
