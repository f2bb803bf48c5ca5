"""The windows of macOS, through Quartz, and of Windows, through PyGetWindow. pyautogui brings both."""

import ctypes
import sys
from contextlib import suppress

from memw_nb.desktop.processes import Window

if sys.platform == "win32":
    import pygetwindow

    class Windows:
        def listed(self) -> list[Window]:
            """From back to front."""
            return [Window(w._hWnd, w.title, self._pid(w._hWnd)) for w in pygetwindow.getAllWindows()[::-1] if w.title]

        def front(self) -> int | None:
            return ctypes.windll.user32.GetForegroundWindow() or None

        def activate(self, window_id: int) -> None:
            window = pygetwindow.Win32Window(window_id)
            with suppress(pygetwindow.PyGetWindowException):  # Windows may refuse; the caller checks
                if window.isMinimized:
                    window.restore()
                window.activate()

        def _pid(self, window_id: int) -> int:
            pid = ctypes.c_ulong()
            ctypes.windll.user32.GetWindowThreadProcessId(window_id, ctypes.byref(pid))
            return pid.value

else:
    import AppKit
    import Quartz

    class Windows:
        def listed(self) -> list[Window]:
            """From back to front. Layer 0 leaves out the menu bar and the Dock."""
            rows = Quartz.CGWindowListCopyWindowInfo(Quartz.kCGWindowListOptionOnScreenOnly, Quartz.kCGNullWindowID)
            return [
                Window(
                    int(row["kCGWindowNumber"]),
                    f"{row.get('kCGWindowName') or ''} - {row.get('kCGWindowOwnerName') or ''}".strip(" -"),
                    int(row["kCGWindowOwnerPID"]),
                )
                for row in reversed(list(rows or ()))
                if row["kCGWindowLayer"] == 0
            ]

        def front(self) -> int | None:
            return next((window.id for window in reversed(self.listed())), None)

        def activate(self, window_id: int) -> None:
            with suppress(StopIteration):  # it has closed
                pid = next(window.pid for window in self.listed() if window.id == window_id)
                if app := AppKit.NSRunningApplication.runningApplicationWithProcessIdentifier_(pid):
                    app.activateWithOptions_(AppKit.NSApplicationActivateIgnoringOtherApps)
