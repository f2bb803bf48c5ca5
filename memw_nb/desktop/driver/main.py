"""The driver's entry point, which makes pyautogui safe to import."""

import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any


def main(serve: Callable[..., None]) -> None:
    if sys.platform == "win32":
        # Real pixels on every monitor. The first choice holds, so it must come before pyautogui's.
        ctypes.windll.shcore.SetProcessDpiAwareness(2)
    elif not Path(os.environ.get("XAUTHORITY") or Path.home() / ".Xauthority").is_file():
        # pyautogui brings an old Xlib, which can overwrite pynput's, and fails where there is no authority file.
        os.environ["XAUTHORITY"] = os.devnull
    # Parts of pyautogui that we do not use. The first exits the process where there is no tkinter.
    unused: dict[str, Any] = dict.fromkeys(["mouseinfo", "pymsgbox", "pyscreeze"])
    sys.modules.update(unused)
    from memw_nb.desktop.driver.server import Driver

    with closing(Driver()) as driver:
        serve(driver)
