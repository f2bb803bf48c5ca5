"""A person's input on X11, by the RECORD extension. pynput's listener keeps the layout that it started with, does not
know AltGr, loses the order of keys and buttons, and needs a C compiler to install."""

import struct
import threading
import time
import unicodedata
from collections import Counter
from typing import Any

from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import record

from memw_nb.desktop.driver.libx11 import ALT_GR, GROUP, NUM_LOCK, Connection, char_of
from memw_nb.desktop.driver.router import EventRouter

BUTTONS = {1: "left", 2: "middle", 3: "right"}
WHEEL = {4: (0, -1), 5: (0, 1), 6: (-1, 0), 7: (1, 0)}
LONGEST_LAG = 10.0
_CHANGE_KEYBOARD_MAPPING = 100
_NAMES = {
    "enter": "Return KP_Enter", "tab": "Tab", "esc": "Escape", "backspace": "BackSpace", "space": "space",
    "delete": "Delete KP_Delete", "insert": "Insert KP_Insert", "home": "Home KP_Home", "end": "End KP_End",
    "pageup": "Prior KP_Prior", "pagedown": "Next KP_Next", "left": "Left KP_Left", "right": "Right KP_Right",
    "up": "Up KP_Up", "down": "Down KP_Down", "ctrl": "Control_L Control_R", "shift": "Shift_L Shift_R",
    "alt": "Alt_L Alt_R", "win": "Super_L Super_R", "capslock": "Caps_Lock", "numlock": "Num_Lock",
    "scrolllock": "Scroll_Lock", "printscreen": "Print", "pause": "Pause", "apps": "Menu",
} | {f"f{n}": f"F{n}" for n in range(1, 25)}  # fmt: skip
_KEYS = {XK.string_to_keysym(symbol): name for name, symbols in _NAMES.items() for symbol in symbols.split()}


class Listener(threading.Thread):
    def __init__(self, router: EventRouter) -> None:
        super().__init__(daemon=True)
        self.router, self.live = router, threading.Event()
        self._ours: Counter[tuple[int, int]] = Counter()
        self._heard = threading.Condition()
        self._remapped: dict[int, int] = {}
        self._held: dict[int, str] = {}
        self._clock_offset = float("inf")

    def expect(self, kind: int, detail: int) -> None:
        """Announce a press or a release of our own, so that it is not reported as the person's."""
        with self._heard:
            self._ours[kind, detail] += 1

    def catch_up(self) -> None:
        """Wait until our own input has come back. What the server dropped must not hide the person's later."""
        with self._heard:
            self._heard.wait_for(lambda: not self._ours.total(), 2)
            self._ours.clear()

    def run(self) -> None:
        # Input methods and on-screen keyboards lend a character to a spare key for an instant. Hear that in order.
        wanted = dict.fromkeys(["core_replies", "delivered_events", "errors"], (0, 0)) | {
            "core_requests": (_CHANGE_KEYBOARD_MAPPING,) * 2,
            "device_events": (X.KeyPress, X.MotionNotify),
            "ext_requests": (0, 0, 0, 0),
            "ext_replies": (0, 0, 0, 0),
            "client_started": False,
            "client_died": False,
        }
        display = Display()
        display.record_enable_context(display.record_create_context(0, [record.AllClients], [wanted]), self._handler)

    def _handler(self, reply: Any) -> None:
        if not self.live.is_set():
            self._lag(reply.server_time)
            self.live.set()
        data = reply.data
        while reply.category == record.FromClient and data and not reply.client_swapped:
            count, length, first, width = struct.unpack_from("=xBHBB", data)
            for index in range(count if length else 0):
                self._remapped[first + index] = struct.unpack_from("=I", data, 8 + 4 * width * index)[0]
            data = data[4 * length :] if length else b""
        if reply.category == record.FromServer:
            for event in struct.iter_unpack("=BB2xI12xhh4xH2x", data or b""):
                self._hear(*event)

    def _lag(self, server_time: int) -> float:
        """Seconds since the server's clock read this. On a busy machine, two slow clicks can arrive together."""
        offset = time.monotonic() - server_time / 1000
        if not 0 <= offset - self._clock_offset < LONGEST_LAG:  # a quicker delivery, or a clock that has jumped
            self._clock_offset = offset
        return offset - self._clock_offset

    def _hear(self, kind: int, detail: int, server_time: int, x: int, y: int, state: int) -> None:
        self.router.lag = self._lag(server_time)
        with self._heard:
            if self._ours[kind, detail]:
                self._ours[kind, detail] -= 1
                self._heard.notify_all()
                return
        if kind == X.MotionNotify:
            self.router.move(x, y)
        elif kind == X.KeyPress:
            self._hear_key(detail, state)
        elif kind == X.KeyRelease:
            if detail in self._held:
                self.router.key(False, self._held.pop(detail))
        elif detail in BUTTONS:
            self.router.button(kind == X.ButtonPress, x, y, BUTTONS[detail])
        elif detail in WHEEL and kind == X.ButtonPress:
            self.router.scroll(x, y, *WHEEL[detail])

    def _hear_key(self, keycode: int, state: int) -> None:
        with Connection() as layout:
            keysym, bare = layout.keysym(keycode, state), layout.keysym(keycode, state & (NUM_LOCK | GROUP | ALT_GR))
            latin = layout.keysym(keycode, state & NUM_LOCK)  # Ctrl+S is Ctrl+S in a Russian group too
        if not bare:
            keysym = bare = latin = self._remapped.get(keycode, 0)
        char = char_of(keysym)
        if char and unicodedata.combining(char) and 0xFE50 <= keysym <= 0xFE8F:
            self.router.key(True, "", accent=char)
        elif key := _KEYS.get(bare) or (char_of(latin) or char).lower():
            self._held[keycode] = key
            self.router.key(True, key, char)
