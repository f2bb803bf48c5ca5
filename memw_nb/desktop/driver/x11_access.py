"""Who may open an X display. The old Xlib that pyautogui brings cannot say this, so libX11 does."""

import ctypes
import os

SERVER_INTERPRETED = 5


class _User(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_int * 2), ("kind", ctypes.c_char_p), ("value", ctypes.c_char_p))


class _Host(ctypes.Structure):
    _fields_ = (("family", ctypes.c_int), ("length", ctypes.c_int), ("address", ctypes.POINTER(_User)))


def admit_own_user() -> None:
    """As `xhost +si:localuser:NAME` does, so that this user's own tools need no cookie."""
    x11, kind, value = ctypes.CDLL("libX11.so.6"), b"localuser", b"#%d" % os.getuid()
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if display := ctypes.c_void_p(x11.XOpenDisplay(None)):
        user = _User((len(kind), len(value)), kind, value)
        x11.XAddHost(display, ctypes.byref(_Host(SERVER_INTERPRETED, 0, ctypes.pointer(user))))
        x11.XCloseDisplay(display)
