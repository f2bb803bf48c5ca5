"""Input on macOS and Windows. pyautogui names the keys, and on macOS presses some. pynput does the rest, since it
knows layouts, extended keys, double clicks, drags and notches."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

import pyautogui
from pynput import keyboard, mouse

from memw_nb.desktop.driver.native_listener import KEY_NAMES, US_KEYS, Listener
from memw_nb.desktop.driver.router import EventRouter
from memw_nb.errors import DesktopError
from memw_nb.sessions.keys import key_name

if sys.platform == "darwin":
    from memw_nb.desktop.driver import macos

_CODES = pyautogui.platformModule.keyboardMapping
_MODIFIERS = {name: keyboard.Key[name] for name in ("ctrl", "shift", "alt")} | {KEY_NAMES["cmd"]: keyboard.Key.cmd}
_EXTENDED = {*range(0x21, 0x29), 0x2C, 0x2D, 0x2E, 0x5B, 0x5C, 0x5D, 0x6F, 0x90, 0xA3, 0xA5, *range(0xA6, 0xB8)}
"""Virtual keys that Windows wants marked as extended. Unmarked, End is the keypad's, and with Shift selects nothing."""


class Input:
    typing = nullcontext

    def __init__(self, router: EventRouter) -> None:
        self._router, self._mouse, self._keyboard = router, mouse.Controller(), keyboard.Controller()
        self.codes = {name: code for name, code in _CODES.items() if code is not None}
        if sys.platform == "darwin":
            macos.require_permissions()
        self._listener, self._were_hidden = Listener(router), False
        self._listener.start()

    def note_hidden_keys(self) -> None:
        if sys.platform == "darwin":
            were_hidden, self._were_hidden = self._were_hidden, macos.hides_keys()
            if self._were_hidden and not were_hidden:
                self._router.keys_hidden()

    def catch_up(self) -> None:
        """Called when a recording begins. Our own input is marked as injected, so there is none to wait for."""
        self._were_hidden = False

    def move(self, x: int, y: int) -> None:
        self._mouse.position = (x, y)

    def click(self, button: str, count: int) -> None:
        self._mouse.click(mouse.Button[button], count)

    @contextmanager
    def holding_button(self, button: str) -> Iterator[None]:
        self._mouse.press(mouse.Button[button])
        try:
            yield
        finally:
            self._mouse.release(mouse.Button[button])

    def scroll(self, dx: int, dy: int) -> None:
        self._mouse.scroll(-dx if sys.platform == "darwin" else dx, -dy)

    def type(self, char: str) -> None:
        if sys.platform == "win32" and char not in "\n\t":
            # As Unicode, a UTF-16 unit at a time, so that neither the layout nor Caps Lock has a say.
            from pynput._util.win32 import INPUT, KEYBDINPUT, INPUT_union, SendInput

            for unit in memoryview(char.encode("utf-16-le")).cast("H"):
                for flags in (KEYBDINPUT.UNICODE, KEYBDINPUT.UNICODE | KEYBDINPUT.KEYUP):
                    event = INPUT(type=INPUT.KEYBOARD, value=INPUT_union(ki=KEYBDINPUT(wScan=unit, dwFlags=flags)))
                    SendInput(1, ctypes.byref(event), ctypes.sizeof(INPUT))
        else:
            self._keyboard.type(char)

    @contextmanager
    def holding_keys(self, names: list[str]) -> Iterator[None]:
        with ExitStack() as held:
            for name in names:
                # On macOS, pyautogui's letters are places on a US keyboard; pynput must then hold the modifiers too.
                if sys.platform == "win32" and (names[1:] or name[1:]):
                    for key in _virtual_keys(name):
                        held.enter_context(self._keyboard.pressed(key))
                elif key_name(name) in _MODIFIERS:
                    held.enter_context(self._keyboard.pressed(_MODIFIERS[key_name(name)]))
                elif len(name) == 1:
                    # A Mac's non-Latin layout lacks the letter, and takes a shortcut from its place on a US keyboard.
                    is_absent = sys.platform == "darwin" and names[1:] and name not in self._keyboard._mapping
                    held.enter_context(
                        self._keyboard.pressed(keyboard.KeyCode.from_vk(_CODES[name]) if is_absent else name)
                    )
                else:
                    held.enter_context(pyautogui.hold(name))
                time.sleep(0.01)
            yield

    def close(self) -> None:
        self._listener.stop()


def _virtual_keys(name: str) -> list[keyboard.KeyCode]:
    """On Windows, the key of this name, after any modifiers that the layout needs for it."""
    code = US_KEYS.get(name, -1) if len(name) == 1 else _CODES[name]
    if len(name) == 1 and not name.isalnum():
        from pynput._util.win32 import VkKeyScan

        code = code if (own := ctypes.c_short(VkKeyScan(name)).value) == -1 else own
    if code == -1:
        raise DesktopError(f"The keyboard's layout has no key {name!r}")
    codes = [*(key for bit, key in ((0x100, 0x10), (0x200, 0x11), (0x400, 0x12)) if code & bit), code & 0xFF]
    return [keyboard.KeyCode.from_vk(key, _flags=int(key in _EXTENDED)) for key in codes]
