"""Input on macOS and Windows. pyautogui presses named keys. pynput types, since it knows layouts, and works the
mouse, since it knows double clicks, drags and notches on both systems."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyautogui
from pynput import keyboard, mouse

from memw_nb.desktop.driver.hearing import Hearing, plain_key
from memw_nb.desktop.driver.native_listener import KEY_NAMES, Listener
from memw_nb.errors import DesktopError, suggest

if sys.platform == "darwin":
    from memw_nb.desktop.driver import macos

_MODIFIERS = {name: keyboard.Key[name] for name in ("ctrl", "shift", "alt")} | {KEY_NAMES["cmd"]: keyboard.Key.cmd}


class Input:
    def __init__(self, hearing: Hearing) -> None:
        self._hearing, self._mouse, self._keyboard = hearing, mouse.Controller(), keyboard.Controller()
        self._known = [name for name, code in pyautogui.platformModule.keyboardMapping.items() if code is not None]
        if sys.platform == "darwin":
            macos.require_permissions()
        self._listener, self._were_hidden = Listener(hearing), False
        self._listener.start()

    def note_hidden_keys(self) -> None:
        if sys.platform == "darwin":
            were_hidden, self._were_hidden = self._were_hidden, macos.hides_keys()
            if self._were_hidden and not were_hidden:
                self._hearing.keys_hidden()

    def catch_up(self) -> None:
        """A recording begins. There is nothing to wait for: the system marks our input as injected."""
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

    def require_keys(self, names: list[str]) -> None:
        for name in names:
            if name not in self._known:
                raise DesktopError(f"There is no key {name!r}. {suggest(name, (n for n in self._known if n[1:]))}")

    @contextmanager
    def typing(self) -> Iterator[None]:
        yield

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
                if key := name if len(name) == 1 else _MODIFIERS.get(plain_key(name)):
                    held.enter_context(self._keyboard.pressed(key))
                else:
                    pyautogui.keyDown(name)
                    held.callback(pyautogui.platformModule._keyUp, name)  # the fail-safe would refuse keyUp
                time.sleep(0.01)
            yield

    def close(self) -> None:
        self._listener.stop()
