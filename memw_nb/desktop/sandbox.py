"""The demo app on a screen of its own: no display, no permission, and no touching the user's mouse."""

import os
import re
import shutil
import tempfile
import threading
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PIL import Image

from memw_nb.demo_app.look import SCREEN, Look
from memw_nb.desktop.base import ChildDesktop
from memw_nb.desktop.child import Child
from memw_nb.desktop.processes import closed_on_error
from memw_nb.errors import DesktopError
from memw_nb.sessions.keys import key_name, require_known_keys
from memw_nb.sessions.tree import Node, tree_from_json

_QT_PACKAGES = "libegl1 libgl1 libglib2.0-0 libxkbcommon0 libfontconfig1 libdbus-1-3"


class Sandbox(ChildDesktop):
    """SalesDataProcessor, a program to practise on, on a 1280x800 screen that exists only in memory.

    Its accounts are auto_bot, ops and ada. The same options give the same pixels.

    Parameters
    ----------
    accessibility
        Whether it offers a tree.
    start
        "login", "dashboard", "reports", "customers", "settings", "invoices" or "ledger". The last two lead only to each
        other.
    seed
        Chooses the data. The customers' names stay the same.
    theme, scale
        "light" or "dark"; and from 0.75 to 2.
    position, size
        The window's (x, y) and (width, height), in pixels. It is at least 620x400 times the scale.
    release
        2 and 3 move buttons and panels.
    relabel
        `{"Save": "Delete"}` renames every Save button. What it does stays.
    notification
        True shows one in a corner; a button's label puts it over that button.
    modal
        The page on whose first appearance an update dialog opens.
    delay
        Seconds of loading at each change of page, and each export.
    ticked
        The settings that are ticked at the start.
    folder
        Where exports go, which are real files. By default a temporary one, which `close` removes.
    password
        By default, "demo-password".

    Examples
    --------
    >>> with mw.Sandbox(start="reports", theme="dark") as practice:
    ...     practice.truth()["state"]
    'reports'
    """

    folder: Path
    _size = SCREEN

    def __init__(self, *, accessibility: bool = False, **look: Any) -> None:
        self._accessibility, self._lock = accessibility, threading.RLock()
        Look.from_options(look)  # refuse bad options before starting anything
        self.folder = Path(tempfile.mkdtemp(prefix="memw-sandbox-")).resolve()
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._child = _start_child()
        with closed_on_error(self):
            self._show(look)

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
            self._ask("reset", **asdict(look))
        except DesktopError as error:
            if missing := re.search(r"(lib\S+): cannot open shared object file", str(error)):
                raise DesktopError(
                    f"The sandbox needs Qt's system libraries, and {missing[1]} is missing. "
                    f"On Debian or Ubuntu: sudo apt-get install {_QT_PACKAGES}"
                ) from None
            raise
        self.folder, self._look = folder, look

    def _press(self, names: list[str]) -> None:
        require_known_keys(names, DesktopError)
        super()._press([key_name(name) for name in names])

    def screenshot(self) -> Image.Image:
        """The screen as it is, as a PIL image."""
        return self._decode(self._ask("screenshot").payload, SCREEN)

    def tree(self) -> list[Node] | None:
        """What is visible, or None unless the sandbox was made with `accessibility=True`."""
        return (tree_from_json(self._ask("tree").result) or []) if self._accessibility else None

    def truth(self) -> dict[str, Any]:
        """The program's true state. It is for tests and benchmarks: an agent must not look.

        The keys are state, user, period, status, files, customers, selected, invoices, invoice_page, total_due, ledger,
        fields and update_installed; settings (as applied) and checkboxes (as shown); log (the controls used); and
        controls and window (boxes).
        """
        truth = self._ask("truth").result
        controls = {label: tuple(box) for label, box in truth["controls"].items()}
        return {**truth, "controls": controls, "window": truth["window"] and tuple(truth["window"])}

    def close(self) -> None:
        """End the program."""
        with self._lock:
            self._child.close()
            self._remove_folder()

    def __repr__(self) -> str:
        usual, hidden = asdict(Look()), ("folder", "password")
        options = asdict(self._look).items()
        changed = [f"{name}={value!r}" for name, value in options if value != usual[name] and name not in hidden]
        return f"Sandbox({', '.join(changed)})" if self._child.running else "<Sandbox, closed>"


def _start_child() -> Child:
    # The user's Qt settings would change the look, and importing OpenCV points Qt at plugins of its own.
    env = {name: value for name, value in os.environ.items() if not name.startswith("QT_")}
    return Child("memw_nb.demo_app.offscreen", "The sandbox", env)
