"""Makes pyautogui safe to import, then serves."""

import os
import sys
from pathlib import Path
from typing import Any

from memw_nb.desktop.child import serve

if sys.platform == "linux":
    # pyautogui brings an old Xlib, which can overwrite pynput's, and fails where there is no authority file.
    if not Path(os.environ.get("XAUTHORITY") or Path.home() / ".Xauthority").is_file():
        os.environ["XAUTHORITY"] = os.devnull
elif sys.platform == "win32":
    import ctypes

    # Real pixels on every monitor. The first choice holds, so it must come before pyautogui's.
    ctypes.windll.shcore.SetProcessDpiAwareness(2)

# Parts of pyautogui that we do not use. The first exits the process where there is no tkinter.
unused: dict[str, Any] = dict.fromkeys(["mouseinfo", "pymsgbox", "pyscreeze"])
sys.modules.update(unused)

from memw_nb.desktop.driver.server import Driver  # noqa: E402

driver = Driver()
try:
    serve(driver)
finally:
    driver.close()
os._exit(0)  # the listeners' threads wait for input for ever
