"""The user's own screen."""

import math
import os
import sys
import time
from collections.abc import Hashable
from numbers import Real

from PIL import Image

from memw_nb.desktop.display import DisplayDesktop
from memw_nb.desktop.processes import Window
from memw_nb.errors import DesktopError, suggest

_OTHERS = "mw.Sandbox() and mw.VirtualDesktop() need no display of yours."


class LocalDesktop(DisplayDesktop):
    """Your own screen, mouse and keyboard.

    Parameters
    ----------
    monitor
        From 1, the primary one; 0 is all of them.
    region
        (left, top, right, bottom) within it; in points on macOS.
    window
        Part of the title of the window that comes to the front before a run or a recording. By default, the launched
        program's.
    delay
        Seconds in which to switch windows yourself, if none can be brought to the front.
    hotkey
        It stops a run or a recording.
    accessibility
        Whether it offers `tree()`. That needs the extra `a11y`.

    Examples
    --------
    >>> with mw.LocalDesktop(region=(0, 0, 300, 200)) as mine:
    ...     mine.select_all.endswith("+a")
    True
    """

    def __init__(
        self,
        monitor: int = 1,
        region: tuple[int, int, int, int] | None = None,
        *,
        window: str | None = None,
        delay: float = 3,
        hotkey: str = "ctrl+shift+f12",
        accessibility: bool = False,
    ) -> None:
        if not isinstance(monitor, int):
            raise ValueError(f"monitor must be a number from 1, or 0 for all, not {monitor!r}")
        if region is not None and not (
            isinstance(region, tuple | list) and len(region) == 4 and all(isinstance(n, Real) for n in region)
        ):
            raise ValueError(f"region must be (left, top, right, bottom), not {region!r}")
        if window is not None and not (isinstance(window, str) and window):
            raise ValueError(f"window must be a part of a window's title, not {window!r}")
        if not (isinstance(delay, int | float) and 0 <= delay < math.inf):
            raise ValueError(f"delay must be a number of seconds from 0 up, not {delay!r}")
        _require_display()
        super().__init__(accessibility)
        self._title, self._delay = window, delay
        try:
            self._connect(monitor, region and [int(n) for n in region], hotkey)
        except BaseException as error:
            self.close()
            if isinstance(error, DesktopError) and "Xlib.error.Display" in str(error):
                raise DesktopError(
                    f"Cannot open the display {os.environ['DISPLAY']}. Start Jupyter from a terminal on that desktop, "
                    f"so that DISPLAY and XAUTHORITY are right. {_OTHERS}"
                ) from None
            raise

    def screenshot(self) -> Image.Image:
        """The screen as it is, as a PIL image."""
        image = super().screenshot()
        # On a bare X server, black is what a program leaves behind.
        if not image.getbbox() and not self._launched and self._ask("all_black").result:
            raise DesktopError(
                "The screen is all black. Wake and unlock it, and keep a remote session's window open. On macOS, allow "
                "Screen Recording in System Settings, Privacy & Security. Under Wayland, log in with Xorg instead."
            )
        return image

    def activate(self) -> Hashable | None:
        """Get ready for a run or a recording: bring the program to the front, and forget an old stop."""
        self._ask("forget_stop")
        window = self._titled(self._title) if self._title else self._launched_window()
        if not (window and self._bring_forward(window)) and self._delay:
            print(f"Switch to the program: starting in {self._delay:g} s.", flush=True)
            time.sleep(self._delay)
        front = next((own for own in self._windows() if own.id == self.front_window()), None) if window else None
        if window and front and front.is_notebook and front.id != window.id:
            raise DesktopError(
                f"The system would not bring {window.title!r} to the front, and the notebook is still there. Switch to "
                "the program within `delay` seconds, or open the notebook in another browser than the program."
            )
        return self._notebook

    def _titled(self, part: str) -> Window:
        windows = self._windows()[::-1]
        matches = [window for window in windows if part.casefold() in window.title.casefold()]
        if not matches:
            raise DesktopError(f"No window has {part!r} in its title. {suggest(part, (w.title for w in windows))}")
        # The notebook is in front, and may well be named after the program.
        return min(matches, key=lambda window: window.is_notebook)


def _require_display() -> None:
    if sys.platform != "linux":
        return
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise DesktopError(
            f"This is a Wayland session, where one program may not see or drive another. Log in with Xorg. {_OTHERS}"
        )
    if not os.environ.get("DISPLAY"):
        raise DesktopError(f"There is no display: DISPLAY is not set. Start Jupyter on a desktop. {_OTHERS}")
