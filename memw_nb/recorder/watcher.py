"""Looking at a desktop, and waiting for it to hold still."""

import time
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from memw_nb.desktop.browser import frame_of
from memw_nb.desktop.protocol import Desktop
from memw_nb.errors import DesktopError
from memw_nb.recorder.secrets import SecretMask
from memw_nb.sessions.frame import Frame

POLL = 0.05
TURN = 0.5
"""Seconds for which a desktop is asked to wait at a time, so that a person can cancel, and other threads can look."""
RESTLESS = 10.0
"""What still moves after this many seconds is a video or an ornament, not a spinner."""


def differs(a: np.ndarray, b: np.ndarray, ignore: np.ndarray | None = None) -> bool:
    """Whether more has changed than a caret."""
    if a.shape != b.shape:
        return True
    changed = _changed(a, b)
    if ignore is not None and ignore.shape == changed.shape:
        changed[ignore] = 0
    wide, tall = cv2.boundingRect(changed)[2:]
    return bool(wide) and not (wide <= max(3, tall // 6) and tall <= 80)


def _changed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (cv2.cvtColor(cv2.absdiff(a, b), cv2.COLOR_RGB2GRAY) > 3).view(np.uint8)


class Settled(NamedTuple):
    pixels: np.ndarray
    changed: bool
    seconds: float
    """Until the last change."""


class Watcher:
    """Takes a desktop's screenshots, and waits for it to settle. `frame` gives them with secrets painted over."""

    def __init__(self, desktop: Desktop) -> None:
        self.desktop = desktop
        self.secrets = SecretMask()
        self.restless: np.ndarray | None = None
        """The part of the screen that never holds still."""
        self._settled: tuple[np.ndarray, Frame] | None = None

    def grab(self) -> np.ndarray:
        image = self.desktop.screenshot()
        if not isinstance(image, Image.Image):
            raise DesktopError(f"The desktop's screenshot() returned {type(image).__name__}, not a PIL image")
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

    def frame(self, pixels: np.ndarray | None = None) -> Frame:
        return self.secrets.hide(self.bare_frame(pixels))

    def bare_frame(self, pixels: np.ndarray | None = None) -> Frame:
        """The screen now, or these pixels of it, as a frame with its tree. Secrets are not hidden."""
        settled, self._settled = self._settled, None
        if settled and settled[0] is pixels:
            return settled[1]
        if pixels is None and (frame := frame_of(self.desktop)):
            return frame
        image = Image.fromarray(self.grab() if pixels is None else pixels)
        return Frame(image, self.desktop.tree() if hasattr(self.desktop, "tree") else None)

    def is_busy(self) -> bool:
        """Whether something like a spinner is turning."""
        pixels = self.grab()
        for _ in range(2):
            time.sleep(0.15)
            last, pixels = pixels, self.grab()
            if not differs(last, pixels, self.restless):
                return False
        return True

    def settle(
        self, since: np.ndarray, patience: float, quiet: float, cancelled: Callable[[], bool] = lambda: False
    ) -> Settled:
        """Wait up to `patience` for a change from `since`, then until nothing has changed for `quiet` seconds.

        A spinner changes too often to leave such a pause; a clock does not. A desktop that can tell when it is ready
        is asked instead.
        """
        if hasattr(self.desktop, "wait_until_ready"):
            return self._settle_by_events(self.desktop.wait_until_ready, since, patience, cancelled)
        began, last, changed_at = time.monotonic(), since, None
        moving = np.zeros(since.shape[:2], np.uint8)
        while True:
            looked_at, pixels = time.monotonic(), self.grab()
            if differs(last, pixels, self.restless):
                if looked_at - began > RESTLESS - 2 and last.shape == pixels.shape == since.shape:
                    moving |= _changed(last, pixels)
                last, changed_at = pixels, time.monotonic()
            elif looked_at >= (began + patience if changed_at is None else changed_at + quiet):
                break
            if looked_at - began > max(RESTLESS, patience):
                self.restless = cv2.dilate(moving, np.ones((25, 25), np.uint8)) > 0
                break
            if cancelled():
                break
            time.sleep(POLL)
        return Settled(pixels, changed_at is not None, round((changed_at or began) - began, 3))

    def _settle_by_events(
        self, is_ready: Callable[[float], bool], since: np.ndarray, patience: float, cancelled: Callable[[], bool]
    ) -> Settled:
        began = time.monotonic()
        while True:
            while not (is_ready(TURN) or cancelled() or time.monotonic() - began > max(RESTLESS, patience)):
                pass
            seconds, frame = time.monotonic() - began, frame_of(self.desktop)
            pixels = np.asarray(frame.image) if frame else self.grab()
            self._settled = (pixels, frame) if frame else None
            if differs(since, pixels):
                return Settled(pixels, True, round(seconds, 3))
            if cancelled() or time.monotonic() - began >= patience:
                return Settled(pixels, False, 0.0)
            time.sleep(POLL)
