"""Input on macOS and Windows. pyautogui presses named keys. pynput types, since it knows layouts, and works the
mouse, since it knows double clicks, drags and notches on both systems."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyautogui
from pynput import keyboard, mouse

from memw_nb.desktop.driver.hearing import Hearing, plain_key
from memw_nb.errors import DesktopError, suggest

_NAMES = {"cmd": "command" if sys.platform == "darwin" else "win", "menu": "apps"}
_MODIFIERS = {name: keyboard.Key[name] for name in ("ctrl", "shift", "alt")} | {_NAMES["cmd"]: keyboard.Key.cmd}


class Input:
    def __init__(self, hearing: Hearing) -> None:
        self._hearing, self._mouse, self._keyboard = hearing, mouse.Controller(), keyboard.Controller()
        self._known = [name for name, code in pyautogui.platformModule.keyboardMapping.items() if code is not None]
        self._held: dict[Any, str] = {}
        _require_permissions()
        self._listeners = [
            keyboard.Listener(
                lambda key, injected: self._on_key(True, key, injected),
                lambda key, injected: self._on_key(False, key, injected),
            ),
            mouse.Listener(self._on_move, self._on_click, self._on_scroll),
        ]
        for listener in self._listeners:
            listener.start()
            listener.wait()

    def catch_up(self) -> None:
        """Nothing to wait for: the system marks our input as injected."""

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
        for listener in self._listeners:
            listener.stop()

    def _on_key(self, down: bool, key: Any, injected: bool) -> None:
        if injected or key is None:
            return
        if isinstance(key, keyboard.Key):
            name = key.name.removesuffix("_l").removesuffix("_r").replace("_", "")
            if name != "altgr":
                self._hearing.key(down, _NAMES.get(name, name), " " if down and name == "space" else "")
        elif not down:
            if key.vk in self._held:  # Shift may have gone up first, and changed the character
                self._hearing.key(False, self._held.pop(key.vk))
        elif key.is_dead:
            self._hearing.key(True, "", accent=key.combining)
        else:
            char = key.char or ""
            # With Ctrl, a letter comes as a control character, and on Windows a digit as none.
            digit = chr(key.vk) if sys.platform == "win32" and key.vk in range(48, 58) else ""
            if name := (chr(ord(char) + 64) if "" < char < " " else char or digit).lower():
                self._held[key.vk] = name
                self._hearing.key(True, name, char if char.isprintable() else "")

    def _on_move(self, x: float, y: float, injected: bool) -> None:
        if not injected:
            self._hearing.move(round(x), round(y))

    def _on_click(self, x: float, y: float, button: Any, down: bool, injected: bool) -> None:
        if not injected and button.name in ("left", "middle", "right"):
            self._hearing.button(down, round(x), round(y), button.name)

    def _on_scroll(self, x: float, y: float, dx: int, dy: int, injected: bool) -> None:
        if not injected and (dx or dy):
            self._hearing.scroll(round(x), round(y), -dx if sys.platform == "darwin" else dx, -dy)


def _require_permissions() -> None:
    """Without them macOS drops input and shows only the wallpaper, and says nothing."""
    if sys.platform == "darwin":
        import HIServices
        import Quartz

        granted = {
            "Screen Recording": Quartz.CGPreflightScreenCaptureAccess(),
            "Accessibility": HIServices.AXIsProcessTrusted(),
            "Input Monitoring": Quartz.CGPreflightListenEventAccess(),
        }
        if missing := [name for name, given in granted.items() if not given]:
            raise DesktopError(
                f"macOS withholds {' and '.join(missing)}. Allow that for the program that started Jupyter, "
                "in System Settings, Privacy & Security, and restart it."
            )
