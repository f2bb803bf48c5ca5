"""Which browser to launch, with which options, and why it may not start. It imports nothing of Playwright."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from memw_nb.errors import DesktopError

VARIABLE = "MEMW_BROWSER"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_STILL = ["--disable-smooth-scrolling", "--disable-lcd-text"]
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_LINUX = ("/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium")
_MACOS = [f"{name}.app/Contents/MacOS/{name}" for name in ("Chromium", "Google Chrome", "Microsoft Edge")]
_WINDOWS = [f"{name}/Application/chrome.exe" for name in ("Chromium", "Google/Chrome")]
_WINDOWS += ["Microsoft/Edge/Application/msedge.exe"]


def launch_options(headless: bool, sandbox: bool) -> dict[str, Any]:
    """The arguments of Playwright's `launch`. Chromium refuses its sandbox to root."""
    browser, sandbox = find_browser(), sandbox and getattr(os, "geteuid", lambda: None)() != 0
    options = {"executable_path": browser, "args": _QUIET + _STILL, "downloads_path": _snap_folder(browser)}
    return options | {"headless": headless, "chromium_sandbox": sandbox}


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


def _snap_folder(browser: str) -> str | None:
    """A folder for downloads if the browser is a snap, whose /tmp is private. Ubuntu starts its snap by a script."""
    with Path(browser).open("rb") as file:
        script = start.decode(errors="replace") if (start := file.read(8192)).startswith(b"#!") else ""
    link = Path(browser).readlink() if Path(browser).is_symlink() else ""
    snap = re.search(r"/snap/bin/([\w-]+)", f"{browser} {link} {script}")
    return str(Path.home() / "snap" / snap[1] / "common" / "memw-downloads") if snap else None


def why_not_launched(message: str, profile: str | None) -> str:
    if "Singleton" in message or "existing browser session" in message:
        return f"The profile {profile} is in use by another browser. Close that one first."
    if re.search("sandboxing failed|No usable sandbox|SUID sandbox|Failed to move to new namespace", message):
        return (
            "Chromium cannot start its sandbox, which keeps pages from your files: this system allows it no user "
            "namespaces, as in many containers and under AppArmor. Allow them, or install the system's own Chrome or "
            "Chromium. If you trust every page that you will open, pass sandbox=False (memw run: --no-sandbox)."
        )
    if "X server" in message or "XServer" in message:
        return "headless=False needs a screen, and there is none here."
    return f"The browser did not start: {message.splitlines()[0]}"
