"""A person's input on macOS and Windows: pynput's listeners, with fixes for keys and the wheel."""

import ctypes
import string
import sys
from typing import Any

from pynput import keyboard, mouse

from memw_nb.desktop.driver.router import EventRouter

KEY_NAMES = {"cmd": "command" if sys.platform == "darwin" else "win", "menu": "apps", "altgr": "alt"}
US_KEYS = {char.lower(): ord(char) for char in string.ascii_uppercase + string.digits}
US_KEYS |= dict(zip(";=,-./`[\\]'", (*range(0xBA, 0xC1), *range(0xDB, 0xDF)), strict=True))
"""Windows' virtual keys. A shortcut goes by these, also where the layout has other letters on them."""
_KEYPAD = dict(zip(range(0x60, 0x70), "0123456789*+,-./", strict=True))
"""By Windows' virtual key. pynput gives these no character, or that of another key."""
_VK_CAPITAL, _VK_DECIMAL, _TO_CHARACTER = 0x14, 0x6E, 2
_WHEELS, _NOTCH, _INJECTED = {0x20A: (0, 1), 0x20E: (1, 0)}, 120, 3


class Listener:
    def __init__(self, router: EventRouter) -> None:
        self._router = router
        self._held: dict[Any, str] = {}
        self._down: set[str] = set()
        self._turned = dict.fromkeys(_WHEELS, 0)
        self._caps_lock = False
        if sys.platform == "win32":  # pynput translates keys as if it were always off
            self._caps_lock = bool(ctypes.windll.user32.GetKeyState(_VK_CAPITAL) & 1)
        self.keyboard = keyboard.Listener(
            lambda key, injected: self._on_key(True, key, injected),
            lambda key, injected: self._on_key(False, key, injected),
        )
        self.mouse = mouse.Listener(self._on_move, self._on_click, self._on_scroll, win32_event_filter=self._on_wheel)

    def start(self) -> None:
        for listener in (self.keyboard, self.mouse):
            listener.start()
            listener.wait()

    def stop(self) -> None:
        for listener in (self.keyboard, self.mouse):
            listener.stop()

    def _on_key(self, down: bool, key: Any, injected: bool) -> None:
        if isinstance(key, keyboard.Key):
            name = key.name.removesuffix("_l").removesuffix("_r").replace("_", "")
            name = KEY_NAMES.get(name, name)
            self._caps_lock ^= sys.platform == "win32" and name == "capslock" and down and name not in self._down
            (self._down.add if down else self._down.discard)(name)
            if not injected:
                self._router.key(down, name, " " if down and name == "space" else "")
        elif injected or key is None:
            return
        elif not down:
            if key.vk in self._held:  # Shift may have gone up first, and changed the character
                self._router.key(False, self._held.pop(key.vk))
        elif key.is_dead:
            self._router.key(True, "", accent=key.combining)
        else:
            self._on_character(key.vk, self._character(key))

    def _on_character(self, code: int, char: str) -> None:
        # On a Mac, Option makes text, ASCII too. AltGr comes as Ctrl and Alt, and gives a character only if it is text.
        composing = {"alt"} if sys.platform == "darwin" else {"ctrl", "alt"}
        if char and char.isprintable() and self._down & {"ctrl", "alt", "command", "win"} == composing:
            self._router.key(True, "", char)
            return
        # With Ctrl, a letter comes as a control character; and on Windows a digit, or with Alt too a letter, as none.
        name = chr(ord(char) + 64) if "" < char < " " else char
        if sys.platform == "win32" and (not char or (not char.isascii() and self._down & {"ctrl", "alt", "win"})):
            name = next((own for own, key in US_KEYS.items() if key == code and (char or own.isalnum())), name)
            char = ""
        if name := name.lower():
            self._held[code] = name
            self._router.key(True, name, char if char.isprintable() else "")

    def _character(self, key: Any) -> str:
        char = key.char or ""
        if sys.platform == "win32":
            if key.vk == _VK_DECIMAL:
                return chr(ctypes.windll.user32.MapVirtualKeyW(key.vk, _TO_CHARACTER) or ord("."))
            if key.vk in _KEYPAD:
                return "" if self._down & {"ctrl", "alt"} == {"ctrl", "alt"} else _KEYPAD[key.vk]
        return char.swapcase() if self._caps_lock and len(char.swapcase()) == 1 else char

    def _on_move(self, x: float, y: float, injected: bool) -> None:
        if not injected:
            self._router.move(round(x), round(y))

    def _on_click(self, x: float, y: float, button: Any, down: bool, injected: bool) -> None:
        if not injected and button.name in ("left", "middle", "right"):
            self._router.button(down, round(x), round(y), button.name)

    def _on_scroll(self, x: float, y: float, dx: int, dy: int, injected: bool) -> None:
        if not injected and (dx or dy):
            self._router.scroll(round(x), round(y), -dx if sys.platform == "darwin" else dx, -dy)

    def _on_wheel(self, message: int, data: Any) -> bool:
        """A touchpad turns the wheel by slivers, which pynput would each round down. False keeps it from that."""
        if message not in _WHEELS:
            return True
        self._turned[message] += ctypes.c_short(data.mouseData >> 16).value
        notches = int(self._turned[message] / _NOTCH)
        self._turned[message] -= notches * _NOTCH
        dx, dy = (notches * way for way in _WHEELS[message])
        self._on_scroll(data.pt.x, data.pt.y, dx, dy, bool(data.flags & _INJECTED))
        return False
