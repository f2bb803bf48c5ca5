"""What Python's Xlib cannot do, through libX11: XKB's groups and levels, and access by user."""

import ctypes
import os
from typing import Self

from memw_nb.errors import DesktopError

SHIFT, CAPS_LOCK, NUM_LOCK, ALT_GR, GROUP = 1, 2, 16, 128, 3 << 13
_UNICODE, _KEYBOARD, _SERVER_INTERPRETED = 0x1000000, 0x100, 5
_ACCENTS = (
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0345\u3099\u309a\u0323\u0309\u031b"
)
_DEAD_KEYS = dict(enumerate(_ACCENTS, 0xFE50))

_xkb = ctypes.CDLL("libxkbcommon.so.0")
_x11 = ctypes.CDLL("libX11.so.6")
_x11.XOpenDisplay.restype = ctypes.c_void_p


def char_of(keysym: int) -> str:
    """The character, or a dead key's combining accent, or nothing."""
    char = chr(_xkb.xkb_keysym_to_utf32(keysym))
    return _DEAD_KEYS.get(keysym) or (char if char.isprintable() or char == "\xa0" else "")


def keysym_of(char: str) -> int:
    return ord(char) if ord(char) <= 0xFF else _UNICODE + ord(char)


class _User(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_int * 2), ("kind", ctypes.c_char_p), ("value", ctypes.c_char_p))


class _Host(ctypes.Structure):
    _fields_ = (("family", ctypes.c_int), ("length", ctypes.c_int), ("address", ctypes.POINTER(_User)))


class Connection:
    """A connection to the display, for `with`. Make a new one for each use: libX11 caches the layout."""

    def __init__(self) -> None:
        self._display = ctypes.c_void_p(_x11.XOpenDisplay(None))
        if not self._display:
            raise DesktopError("The X display has gone, or takes no more clients.")

    def keysym(self, keycode: int, state: int) -> int:
        used, keysym = ctypes.c_uint(), ctypes.c_ulong()
        _x11.XkbLookupKeySym(self._display, keycode, state, ctypes.byref(used), ctypes.byref(keysym))
        return keysym.value

    def set_caps_lock(self, on: bool) -> None:
        _x11.XkbLockModifiers(self._display, _KEYBOARD, CAPS_LOCK, CAPS_LOCK * on)
        _x11.XSync(self._display, 0)

    def admit_own_user(self) -> None:
        """As `xhost +si:localuser:NAME` does, so that this user's own tools need no cookie."""
        kind, value = b"localuser", b"#%d" % os.getuid()
        user = _User((len(kind), len(value)), kind, value)
        _x11.XAddHost(self._display, ctypes.byref(_Host(_SERVER_INTERPRETED, 0, ctypes.pointer(user))))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        _x11.XCloseDisplay(self._display)
