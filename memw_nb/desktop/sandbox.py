"""The demo app on a screen of its own: no display, no permission, and no touching the user's mouse."""

import io
import os
import re
import shutil
import tempfile
import threading
import time
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from PIL import Image

from memw_nb.demo_app.look import SCREEN, Look
from memw_nb.desktop.child import Child
from memw_nb.errors import DesktopError
from memw_nb.sessions.actions import Action, Click, Drag, Key, Scroll, Type, Wait
from memw_nb.sessions.tree import Node

_QT_PACKAGES = "libegl1 libgl1 libglib2.0-0 libxkbcommon0 libfontconfig1 libdbus-1-3"


class Sandbox:
    """SalesDataProcessor in a child process, on a 1280x800 screen that exists only in memory.

    The look's options are seed, theme, scale, position, size, release, relabel, notification, modal, delay, start,
    ticked, folder and password; docs/demo-app.md describes them. With `accessibility=True` it offers a tree.
    """

    folder: Path
    """Where relative export paths lead. Unless it was given, it is temporary and `close()` removes it."""

    def __init__(self, *, accessibility: bool = False, **look: Any) -> None:
        self._accessibility, self._lock = accessibility, threading.RLock()
        Look.from_options(look)  # refuse bad options before starting anything
        self.folder = Path(tempfile.mkdtemp(prefix="memw-sandbox-")).resolve()
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._child = _start_child()
        try:
            self._show(look)
        except BaseException:
            self.close()
            raise

    def reset(self, *, accessibility: bool | None = None, **look: Any) -> None:
        """Restart the program, even after a crash. Options return to their defaults, but for the folder,
        whose files stay, and accessibility."""
        with self._lock:
            if self._remove_folder.alive and not self._child.running:
                self._child = _start_child()
            self._show(look)
            if accessibility is not None:
                self._accessibility = accessibility

    def _show(self, options: dict[str, Any]) -> None:
        folder = Path(options.get("folder") or self.folder).expanduser().resolve()
        look = Look.from_options({**options, "folder": str(folder)})
        if self._remove_folder.alive:
            folder.mkdir(parents=True, exist_ok=True)
        try:
            self._child.request("reset", asdict(look), timeout=60)
        except DesktopError as error:
            if missing := re.search(r"(lib\S+): cannot open shared object file", str(error)):
                raise DesktopError(
                    f"The sandbox needs Qt's system libraries, and {missing[1]} is missing. "
                    f"On Debian or Ubuntu: sudo apt-get install {_QT_PACKAGES}"
                ) from None
            raise
        self.folder, self._look = folder, look

    def screenshot(self) -> Image.Image:
        return Image.frombytes("RGB", SCREEN, self._child.request("screenshot").payload, "raw", "BGRX")

    def do(self, action: Action) -> None:
        match action:
            case Click(x, y, button, count):
                _require_on_screen(action, (x, y))
                self._child.request("click", {"x": x, "y": y, "button": button, "count": count})
            case Drag(x, y, to_x, to_y):
                _require_on_screen(action, (x, y), (to_x, to_y))
                self._child.request("drag", asdict(action))
            case Scroll(x, y):
                _require_on_screen(action, (x, y))
                self._child.request("scroll", asdict(action))
            case Type(text):
                self._child.request("type", {"text": text}, timeout=30 + len(text) / 20)
            case Key():
                self._child.request("key", {"names": action.parts})
            case Wait(seconds):
                time.sleep(seconds)
            case _:
                raise TypeError(f"do() takes a Click, Drag, Scroll, Type, Key or Wait, not a {type(action).__name__}")

    def tree(self) -> list[Node] | None:
        """What is visible, or None unless the sandbox was made with `accessibility=True`."""
        if not self._accessibility:
            return None
        nodes = self._child.request("tree").result
        return [Node(**{**node, "box": tuple(node["box"]), "flags": tuple(node["flags"])}) for node in nodes]

    def truth(self) -> dict[str, Any]:
        """The program's true state. It is for tests and benchmarks: an agent must not look."""
        truth = self._child.request("truth").result
        controls = {label: tuple(box) for label, box in truth["controls"].items()}
        return {**truth, "controls": controls, "window": truth["window"] and tuple(truth["window"])}

    def close(self) -> None:
        with self._lock:
            self._child.close()
            self._remove_folder()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        usual, hidden = asdict(Look()), ("folder", "password")
        options = asdict(self._look).items()
        changed = [f"{name}={value!r}" for name, value in options if value != usual[name] and name not in hidden]
        return f"Sandbox({', '.join(changed)})" if self._child.running else "<Sandbox, closed>"

    def _repr_png_(self) -> bytes | None:
        if not self._child.running:
            return None
        self.screenshot().save(png := io.BytesIO(), "PNG", compress_level=3)
        return png.getvalue()


def _start_child() -> Child:
    # The user's Qt settings would change the look, and importing OpenCV points Qt at plugins of its own.
    env = {name: value for name, value in os.environ.items() if not name.startswith("QT_")}
    return Child("memw_nb.demo_app.server", "The sandbox", env)


def _require_on_screen(action: Action, *points: tuple[int, int]) -> None:
    if not all(0 <= x < SCREEN[0] and 0 <= y < SCREEN[1] for x, y in points):
        raise DesktopError(f"cannot {action}: that is off the {SCREEN[0]}x{SCREEN[1]} screen")
