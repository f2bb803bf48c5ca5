"""A web page as a desktop."""

import io
import os
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from PIL import Image

from memw_nb.desktop.base import PATIENCE, ChildDesktop
from memw_nb.desktop.child import Child
from memw_nb.desktop.processes import closed_on_error
from memw_nb.desktop.web.settings import launch_options
from memw_nb.errors import DesktopError
from memw_nb.sessions.frame import Frame, frame_from_png
from memw_nb.sessions.step import Request
from memw_nb.sessions.tree import Node, tree_from_json

LONGEST_DOWNLOAD = 600
"""Seconds."""

Opener = Callable[[str, Callable[[], object]], None]


class BrowserDesktop(ChildDesktop):
    """A page in the system's Chromium, Chrome or Edge; the variable MEMW_BROWSER names another.

    Parameters
    ----------
    url
        An address, or a file's path.
    size, scale
        In the page's own pixels. Screenshots and actions are in `scale` times as many.
    dark
        The colour scheme that the page is told to prefer.
    accessibility
        With False it gives no tree, and the page is read from pixels alone.
    profile
        A folder that keeps logins.
    headless
        False shows a window, in which a person can log in.
    downloads
        The folder for downloads; by default, a new temporary one.
    sandbox
        False turns Chromium's sandbox off, where the system offers none. Open only pages that you trust then.
        Root never has one.

    Examples
    --------
    >>> with mw.BrowserDesktop(size=(400, 300), scale=2) as browser:
    ...     browser.screenshot().size
    (800, 600)
    """

    select_all = "ctrl+a"
    supports = ChildDesktop.supports | {"open"}

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        size: tuple[int, int] = (1280, 800),
        scale: float = 1,
        *,
        dark: bool = False,
        accessibility: bool = True,
        profile: str | os.PathLike[str] | None = None,
        headless: bool = True,
        downloads: str | os.PathLike[str] | None = None,
        sandbox: bool = True,
    ) -> None:
        if len(size) != 2 or not all(isinstance(side, int) and 50 <= side <= 4096 for side in size):
            raise ValueError(f"size is (width, height), each from 50 to 4096 pixels, not {size!r}")
        if not isinstance(scale, int | float) or not 0.5 <= scale <= 4:
            raise ValueError(f"scale must be from 0.5 to 4, not {scale!r}")
        if find_spec("playwright") is None:
            raise DesktopError("BrowserDesktop needs Playwright. In the project's folder: pip install '.[browser]'")
        self._size, self._accessibility = (round(size[0] * scale), round(size[1] * scale)), accessibility
        viewport, scheme = {"width": size[0], "height": size[1]}, "dark" if dark else "light"
        self._settings = {
            "launch": launch_options(headless, sandbox),
            "look": {"viewport": viewport, "device_scale_factor": scale, "color_scheme": scheme},
            "profile": _folder("profile", profile, 0o700),
            "downloads": _folder("downloads", downloads),
        }
        self._downloads: list[Path] = []
        self._closed, self.actions_done = False, 0
        self._opener: Callable[[], Opener | None] = lambda: None
        with closed_on_error(self):
            self._start()
            if url is not None:
                self.open(url)

    def _start(self) -> None:
        # Playwright's own loop cannot share a thread with Jupyter's, and a child ends with a killed kernel.
        self._child = Child("memw_nb.desktop.web.server", "The browser")
        self._ask("start", 120, **self._settings)

    def open(self, url: str | os.PathLike[str]) -> Self:
        """Load an address, or a file by its path, whatever the page asks. A dead browser is started again."""
        is_address = isinstance(url, str) and ("://" in url or url.startswith(("about:", "data:")))
        if not is_address and not Path(url).expanduser().is_file():
            raise DesktopError(f"{url} is no file, and no address: an address begins with https://, for instance")
        address = str(url) if is_address else Path(url).expanduser().resolve().as_uri()
        try:
            self._ask("finish")
            self._ask("clear", PATIENCE / 2)
        except DesktopError:
            if self._closed:
                raise
            self._quit()
            self._start()
        load, opener = partial(self._ask, "load", 2 * PATIENCE, url=address), self._opener()
        opener(address, load) if opener else load()
        return self

    def evaluate(self, script: str) -> Any:
        """Run your own JavaScript in the page, to set it up or to check a result. The agent never does.

        A dialog that is in its way is dismissed, with a warning.
        """
        answer = self._ask("evaluate", script=script).result
        for message in answer["dismissed"]:
            warnings.warn(f"evaluate() dismissed the page's dialog {message[:200]!r}", stacklevel=2)
        return answer["value"]

    def screenshot(self) -> Image.Image:
        """The screen as it is, as a PIL image."""
        return Image.open(io.BytesIO(self._ask("screenshot").payload)).convert("RGB")

    def tree(self) -> list[Node] | None:
        """What is in view, or None if the desktop was made with `accessibility=False`."""
        return tree_from_json(self._ask("tree").result) if self._accessibility else None

    def whole_tree(self) -> list[Node] | None:
        """As `tree()`, but of the top layer alone, and with what is scrolled out of view.

        Scroll areas are laid out at their full size, so a box is no place to click: `reveal` gives that.
        """
        return tree_from_json(self._ask("tree", whole=True).result) if self._accessibility else None

    def reveal(self, x: int, y: int) -> tuple[int, int] | None:
        """Scroll to what the last `whole_tree()` had at a point. It gives its point on the screen; None if it went."""
        point = self._ask("reveal", x=x, y=y).result
        return point and (point[0], point[1])

    def wait_until_ready(self, seconds: float) -> bool:
        """Wait until the page has done what the last action or load set off. False if the time ran out first."""
        return self._ask("ready", seconds + PATIENCE, seconds=seconds).result

    def requests(self) -> list[list[Request]]:
        """For each of the last 50 actions, the oldest first, the requests that it has caused so far."""
        return [[Request(*row) for row in rows] for rows in self._ask("requests").result]

    def expects_request(self) -> bool:
        """Whether an action's request or WebSocket message is unanswered, or its timer of up to 15 s is pending."""
        return self._ask("expects_request").result

    def _act(self, op: str, timeout: float = PATIENCE, /, **args: Any) -> None:
        self.actions_done += 1
        self._ask("act", timeout, kind=op, **args)

    def _wait(self, seconds: float) -> None:
        self._act("wait")
        super()._wait(seconds)

    def _question(self) -> str | None:
        """The kind of the dialog that is shown: "alert", "confirm", "prompt", "beforeunload", "file" or None."""
        return self._ask("question").result

    @property
    def downloads(self) -> list[Path]:
        """The files downloaded so far, the oldest first. It waits for those under way, and warns of one that failed."""
        self._await_downloads(LONGEST_DOWNLOAD)
        return list(self._downloads)

    def _await_downloads(self, seconds: int) -> None:
        for left in range(seconds, 0, -1) if self._child.running else ():  # in turns, so that other threads can look
            ended, under_way = self._ask("downloads", seconds=1).result
            self._downloads += [Path(path) for path, _ in ended if path]
            for failure in (failure for _, failure in ended if failure):
                warnings.warn(failure, stacklevel=3)
            if not under_way:
                return
            if left == 1:
                warnings.warn(f"A download has not ended in {seconds} s", stacklevel=3)

    def close(self) -> None:
        """End the browser, once the saves and downloads under way have ended."""
        self._closed = True
        try:
            with suppress(DesktopError):
                self._ask("finish")
            with suppress(DesktopError):
                self._await_downloads(PATIENCE)
        finally:
            self._quit()

    def _quit(self) -> None:
        with suppress(DesktopError):
            self._ask("quit", 20)
        self._child.close()

    def __repr__(self) -> str:
        return f"<BrowserDesktop, {'{}x{}'.format(*self._size) if self._child.running else 'closed'}>"


def _folder(name: str, path: str | os.PathLike[str] | None, mode: int = 0o777) -> str | None:
    if path is None:
        return None
    folder = Path(path).expanduser().resolve()
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise DesktopError(f"{name} must be a folder, and {path} cannot be made one: {error.strerror}") from None
    return str(folder)


def route_opens(desktop: object, opener: Opener) -> None:
    """Make a browser's `open(url)` call `opener(address, load)`, for as long as that method's object lives."""
    if isinstance(desktop, BrowserDesktop):
        desktop._opener = weakref.WeakMethod(opener)


def frame_of(desktop: object) -> Frame | None:
    """A browser's screenshot and tree in one exchange, with its PNG kept for storing. None for another desktop."""
    if type(desktop) is not BrowserDesktop:  # a subclass may have its own screenshot() or tree()
        return None
    tree, png = desktop._ask("look" if desktop._accessibility else "screenshot")
    return frame_from_png(png, tree_from_json(tree))


def shows_alert(desktop: object) -> bool:
    return isinstance(desktop, BrowserDesktop) and desktop._question() == "alert"
