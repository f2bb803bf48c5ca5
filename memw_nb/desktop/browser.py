"""A web page as a desktop."""

import io
import os
import shutil
import time
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from PIL import Image

from memw_nb.desktop.child import Child
from memw_nb.errors import DesktopError
from memw_nb.sessions.actions import Action, Click, Drag, Key, Scroll, Type, Wait
from memw_nb.sessions.tree import Node, tree_from_json

BROWSER_VARIABLE = "MEMW_BROWSER"
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge")
_PLACES = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


class BrowserDesktop:
    """A page in the system's Chromium, headless and with a fresh profile.

    `size` is in the page's own pixels; screenshots and actions are in `scale` times as many.
    """

    select_all = "ctrl+a"

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        size: tuple[int, int] = (1280, 800),
        scale: float = 1,
        *,
        dark: bool = False,
        accessibility: bool = False,
    ) -> None:
        if len(size) != 2 or not all(isinstance(side, int) and 50 <= side <= 4096 for side in size):
            raise ValueError(f"size is (width, height), each from 50 to 4096 pixels, not {size!r}")
        if not isinstance(scale, int | float) or not 0.5 <= scale <= 4:
            raise ValueError(f"scale must be from 0.5 to 4, not {scale!r}")
        if find_spec("playwright") is None:
            raise DesktopError("BrowserDesktop needs Playwright. In the project's folder: pip install '.[browser]'")
        self._size, self._accessibility = (round(size[0] * scale), round(size[1] * scale)), accessibility
        browser = _find_browser()
        # Playwright's own loop cannot share a thread with Jupyter's, and a child ends with a killed kernel.
        self._child = Child("memw_nb.desktop.web", "The browser")
        try:
            self._child.request("start", {"browser": browser, "size": size, "scale": scale, "dark": dark}, timeout=120)
            if url is not None:
                self.open(url)
        except BaseException:
            self.close()
            raise

    def open(self, url: str | os.PathLike[str]) -> Self:
        """Load an address, or a file by its path."""
        is_address = isinstance(url, str) and ("://" in url or url.startswith(("about:", "data:")))
        if not is_address and not Path(url).expanduser().is_file():
            raise DesktopError(f"{url} is no file, and no address: an address begins with https://, for instance")
        self._child.request("open", {"url": url if is_address else Path(url).expanduser().resolve().as_uri()}, 60)
        return self

    def evaluate(self, script: str) -> Any:
        """Run your own JavaScript in the page, to set it up or to check a result. The agent never does."""
        return self._child.request("evaluate", {"script": script}).result

    def screenshot(self) -> Image.Image:
        return Image.open(io.BytesIO(self._child.request("screenshot").payload)).convert("RGB")

    def do(self, action: Action) -> None:
        match action:
            case Click(x, y, button, count):
                self._require_on_screen(action, (x, y))
                self._child.request("click", {"x": x, "y": y, "button": button, "count": count})
            case Drag(x, y, to_x, to_y):
                self._require_on_screen(action, (x, y), (to_x, to_y))
                self._child.request("drag", asdict(action))
            case Scroll(x, y):
                self._require_on_screen(action, (x, y))
                self._child.request("scroll", asdict(action))
            case Type(text):
                self._child.request("type", {"text": text}, timeout=30 + len(text) / 10)
            case Key():
                self._child.request("key", {"names": action.parts})
            case Wait(seconds):
                time.sleep(seconds)
            case _:
                raise TypeError(f"do() takes a Click, Drag, Scroll, Type, Key or Wait, not a {type(action).__name__}")

    def tree(self) -> list[Node] | None:
        """What is in view, or None unless the desktop was made with `accessibility=True`."""
        return tree_from_json(self._child.request("tree").result) if self._accessibility else None

    def close(self) -> None:
        self._child.close()

    def _require_on_screen(self, action: Action, *points: tuple[int, int]) -> None:
        if not all(0 <= x < self._size[0] and 0 <= y < self._size[1] for x, y in points):
            raise DesktopError(f"cannot {action}: that is off the {self._size[0]}x{self._size[1]} page")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<BrowserDesktop, {'{}x{}'.format(*self._size) if self._child.running else 'closed'}>"

    def _repr_png_(self) -> bytes | None:
        return self._child.request("screenshot").payload if self._child.running else None


def _find_browser() -> str:
    named = os.environ.get(BROWSER_VARIABLE)
    if found := next(filter(None, map(shutil.which, [named] if named else [*_NAMES, *_PLACES])), None):
        return found
    cause = f"{BROWSER_VARIABLE} is set to {named}, which is no program" if named else "No Chromium was found"
    raise DesktopError(f"{cause}. Install Chromium, Chrome or Edge, or set {BROWSER_VARIABLE} to one.")
