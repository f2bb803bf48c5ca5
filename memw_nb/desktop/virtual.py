"""A private X display, for any Linux program."""

import os
import secrets
import select
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from memw_nb.desktop.display import DisplayDesktop, wait_until
from memw_nb.desktop.processes import closed_on_error
from memw_nb.errors import DesktopError

_WINDOW_MANAGERS = ("openbox", "xfwm4", "metacity", "fluxbox", "icewm")
_OF_THE_USERS_SESSION = (
    "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS", "SESSION_MANAGER", "XDG_CURRENT_DESKTOP",
    "XMODIFIERS", "GTK_IM_MODULE", "QT_IM_MODULE",
)  # fmt: skip


class VirtualDesktop(DisplayDesktop):
    """A private screen for any Linux program. It cannot touch your mouse. `.display` is its DISPLAY.

    Parameters
    ----------
    size
        In pixels.
    accessibility
        Whether it offers `tree()`. That needs the extra `a11y`.

    Examples
    --------
    >>> with mw.VirtualDesktop((800, 600)) as private:
    ...     private.launch("mousepad").screenshot().size
    (800, 600)
    """

    display: str
    """Its DISPLAY, such as ":1". Only this user's programs can open it."""

    def __init__(self, size: tuple[int, int] = (1280, 800), *, accessibility: bool = False) -> None:
        if not (isinstance(size, tuple | list) and len(size) == 2 and all(n in range(100, 8193) for n in size)):
            raise ValueError(f"size must be (width, height), each from 100 to 8192 pixels, not {size!r}")
        if sys.platform != "linux" or not shutil.which("Xvfb"):
            raise DesktopError(
                "A VirtualDesktop needs Linux and Xvfb. On Debian or Ubuntu: sudo apt-get install xvfb openbox dbus "
                "libxkbcommon0. mw.Sandbox() and mw.LocalDesktop() need neither."
            )
        super().__init__(accessibility)
        with closed_on_error(self):
            self._start(f"{size[0]:.0f}x{size[1]:.0f}x24")

    def _start(self, screen: str) -> None:
        runtime = tempfile.mkdtemp(prefix="memw-desktop-")
        self._parts.callback(shutil.rmtree, runtime, ignore_errors=True)
        self._env = {name: value for name, value in self._env.items() if name not in _OF_THE_USERS_SESSION}
        # With no cookie, any user of the machine could watch the screen and type into it.
        authority = Path(runtime, "Xauthority")
        fields = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)  # for any address and display
        authority.write_bytes(b"\xff\xff" + b"".join(len(field).to_bytes(2) + field for field in fields))
        options = ["-auth", str(authority), "-screen", "0", screen, "-nolisten", "tcp", "-noreset", "-s", "0"]
        self.display = ":" + self._serve(lambda fd: ["Xvfb", "-displayfd", f"{fd}", *options])
        # Python's Xlib knows no wildcards.
        named = socket.gethostname().encode(), self.display[1:].encode(), *fields[2:]
        authority.write_bytes(b"\x01\x00" + b"".join(len(f).to_bytes(2) + f for f in named) + authority.read_bytes())
        self._env["XAUTHORITY"] = str(authority)
        self._env |= {"DISPLAY": self.display, "XDG_RUNTIME_DIR": runtime, "XDG_SESSION_TYPE": "x11"}
        self._env |= {"GDK_BACKEND": "x11", "QT_QPA_PLATFORM": "xcb"}
        if not self._accessibility:
            self._env["NO_AT_BRIDGE"] = "1"
        # Without a bus of its own, a program would hand its work to a copy on the user's screen.
        self._env["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
        if shutil.which("dbus-daemon"):
            self._env["DBUS_SESSION_BUS_ADDRESS"] = self._serve(
                lambda fd: ["dbus-daemon", "--session", "--nofork", f"--print-address={fd}"]
            )
        name = next(filter(shutil.which, _WINDOW_MANAGERS), None)
        manager = self._run(name) if name else None
        self._connect()
        self._ask("windows.admit_own_user")
        if manager:
            wait_until(lambda: not manager.running or self._ask("windows.set_up_manager").result, 20)

    def _serve(self, command: Callable[[int], list[str]]) -> str:
        """Start a server that writes its address to a file descriptor once it is ready."""
        read, write = os.pipe()
        with os.fdopen(read) as pipe:
            with os.fdopen(write, "w"):
                server = self._run(command(write), fds=[write])
            address = pipe.readline().strip() if select.select([pipe], [], [], 60)[0] else ""
        if not address:
            raise server.failure("did not start")
        return address
