"""Which browser to launch, and how. It imports nothing of Playwright."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from memw_nb.errors import DesktopError

VARIABLE = "MEMW_BROWSER"
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_LINUX = ("/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium")
_MACOS = [f"{name}.app/Contents/MacOS/{name}" for name in ("Chromium", "Google Chrome", "Microsoft Edge")]
_WINDOWS = [f"{name}/Application/chrome.exe" for name in ("Chromium", "Google/Chrome")]
_WINDOWS += ["Microsoft/Edge/Application/msedge.exe"]


class Settings(NamedTuple):
    """The options of a `BrowserDesktop`, as its child process gets them."""

    browser: str
    viewport: dict[str, int]
    scale: float
    dark: bool
    profile: str | None
    headless: bool
    downloads: str | None
    sandbox: bool


def find_browser() -> str:
    """The browser's executable: the one that MEMW_BROWSER names, or the first on the PATH or in a usual place."""
    roots = filter(None, map(os.environ.get, ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")))
    places = [*_NAMES, *_LINUX, *(str(Path(root, path)) for root in roots for path in _WINDOWS)]
    places += [str(Path(root, "Applications", path)) for root in ("/", Path.home()) for path in _MACOS]
    named = os.environ.get(VARIABLE)
    if found := next(filter(None, map(shutil.which, [named] if named else places)), None):
        return found
    cause = f"{VARIABLE} is set to {named}, which is no program" if named else "No Chromium was found"
    raise DesktopError(f"{cause}. Install Chromium, Chrome or Edge, or set {VARIABLE} to one.")


def shared_folder(browser: str) -> Path | None:
    """A folder for downloads if the browser is a snap, whose /tmp is private. Ubuntu starts its snap by a script."""
    with Path(browser).open("rb") as file:
        script = start.decode(errors="replace") if (start := file.read(8192)).startswith(b"#!") else ""
    link = Path(browser).readlink() if Path(browser).is_symlink() else ""
    snap = re.search(r"/snap/bin/([\w-]+)", f"{browser} {link} {script}")
    return Path.home() / "snap" / snap[1] / "common" / "memw-downloads" if snap else None
