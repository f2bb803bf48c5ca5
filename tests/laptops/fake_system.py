"""pynput's real listeners for Windows or macOS, over a faked system: `python fake_system.py win32`.

It prints, as JSON, the actions that each of a few things a person does is recorded as; or, given keys as well, what is
sent for them. It changes `sys.platform`, so it needs a process of its own.
"""

import ctypes
import ctypes.util
import json
import sys
from contextlib import contextmanager
from ctypes import wintypes
from functools import partial
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

from memw_nb.desktop.driver.router import EventRouter
from memw_nb.recorder.gestures import GestureReader

SHIFT, CTRL, ALT, CAPS_LOCK, LEFT_SHIFT, LEFT_CTRL, RIGHT_ALT = 0x10, 0x11, 0x12, 0x14, 0xA0, 0xA2, 0xA5
KEYPAD_DIVIDE, MINUS = 0x6F, 0xBD


class Person:
    def __init__(self):
        from memw_nb.desktop.driver.native_listener import Listener

        self.router = EventRouter()
        self.events = self.router.queues[self.router.subscribe()]
        self.listener = Listener(self.router)

    def tap(self, *keys):
        for key in keys:
            with self.holding(key):
                pass
        return self

    @contextmanager
    def holding(self, *keys):
        for key in keys:
            self.send(key, True)
        yield
        for key in keys[::-1]:
            self.send(key, False)

    def chord(self, *keys):
        with self.holding(*keys):
            return self

    def actions(self):
        reader = GestureReader()
        for event in self.events:
            reader.feed(event)
        return [str(gesture.action) for gesture in reader.gestures]


def windows():
    """With a German layout: AltGr and Q give @, and the keypad's decimal key a comma. Y stands for a non-Latin key."""
    held, user32 = set(), MagicMock()

    def map_key(code, way, _layout=None):  # a scan code is its virtual key, but the keypad shares those of other keys
        return {KEYPAD_DIVIDE: MINUS}.get(code, 0x23 if 0x60 <= code <= 0x6E else code) if way == 0 else code

    def to_unicode(key, _scan, state, out, *_):
        shift, ctrl, alt = (bool(state._obj[each]) for each in (SHIFT, CTRL, ALT))
        char = chr(key).lower() if 0x41 <= key <= 0x5A else {MINUS: "-"}.get(key, "")
        char = "ы" if key == ord("Y") else char
        if ctrl:
            char = {"q": "@"}.get(char, "") if alt else chr(key - 64) if char.isalpha() else ""
        out._obj[0] = (char.upper() if shift else char) or "\0"
        return len(char)

    user32.MapVirtualKeyExW, user32.ToUnicodeEx = partial(map_key), partial(to_unicode)  # a function would bind
    user32.GetAsyncKeyState.side_effect = lambda key: 0x8000 * (key in held)
    user32.GetKeyState.return_value, user32.MapVirtualKeyW.return_value = 0, ord(",")
    ctypes.windll, ctypes.WINFUNCTYPE = MagicMock(user32=user32), ctypes.CFUNCTYPE

    class AtWindows(Person):
        def send(self, key, down):
            key, keyboard = ord(key) if isinstance(key, str) else key, self.listener.keyboard
            (held.add if down else held.discard)({LEFT_SHIFT: SHIFT, LEFT_CTRL: CTRL, RIGHT_ALT: ALT}.get(key, key))
            data = ctypes.pointer(keyboard._KBDLLHOOKSTRUCT(vkCode=key))
            keyboard._process(*keyboard._convert(0, 0x100 if down else 0x101, data))

        def swipe(self, sliver, count):
            mouse = self.listener.mouse
            data = mouse._MSLLHOOKSTRUCT(pt=wintypes.POINT(5, 6), mouseData=(sliver & 0xFFFF) << 16)
            for _ in range(count):
                mouse._handle_message(0, mouse.WM_MOUSEWHEEL, ctypes.pointer(data))
            return self

    return {
        "AltGr": AtWindows().tap(*"ANN").chord(LEFT_CTRL, RIGHT_ALT, "Q").tap(*"FOO"),
        "keypad": AtWindows().tap("A", 0x61, 0x62, 0x6E, KEYPAD_DIVIDE, "B"),
        "Caps Lock": AtWindows().tap(CAPS_LOCK, *"AB").chord(LEFT_SHIFT, "C").tap(CAPS_LOCK, "D"),
        "right Alt": AtWindows().chord(RIGHT_ALT, "F"),
        "shortcuts": AtWindows().chord(LEFT_CTRL, "S").chord(LEFT_CTRL, RIGHT_ALT, "T"),
        "non-Latin": AtWindows().tap("Y").chord(RIGHT_ALT, "Y"),
        "touchpad down": AtWindows().swipe(-4, 30),
        "touchpad up": AtWindows().swipe(4, 60),
    }


def sent_on_windows(keys):
    """The virtual keys that go down for a shortcut under a Russian layout; "e" marks an extended one."""
    sent, user32 = [], MagicMock()

    def send_input(_count, event, _size):
        key = event._obj.value.ki
        sent.extend([] if key.dwFlags & 2 else [f"{key.wVk:02X}{'e' * (key.dwFlags & 1)}"])

    user32.SendInput, user32.MapVirtualKeyW.return_value = partial(send_input), 0
    user32.VkKeyScanW.side_effect = lambda char: {"+": 0x1BB}.get(char, -1)
    ctypes.windll, ctypes.WINFUNCTYPE = MagicMock(user32=user32), ctypes.CFUNCTYPE
    sys.modules["pyautogui"] = pyautogui = MagicMock()
    pyautogui.platformModule.keyboardMapping = codes = {
        "shift": 0x10,
        "ctrl": 0x11,
        "end": 0x23,
        "left": 0x25,
        "f5": 0x74,
    }
    pyautogui.keyDown = lambda name: sent.append(f"{codes[name]:02X}")
    with patch("memw_nb.desktop.driver.native_listener.Listener"):
        from memw_nb.desktop.driver.native_input import Input

        with Input(EventRouter()).holding_keys(keys):
            return " ".join(sent)


def macos():
    """With a German layout: Option and L give @."""
    quartz, option, command = MagicMock(), 0x3A, 0x37
    masks = {"Alternate": 1 << 19, "Command": 1 << 20, "Control": 1 << 18, "Shift": 1 << 17}
    numbers = {f"kCGEventFlagMask{name}": mask for name, mask in masks.items()}
    numbers |= {"kCGEventKeyDown": 10, "kCGEventKeyUp": 11, "kCGEventFlagsChanged": 12, "NSSystemDefined": 14}
    quartz.configure_mock(**numbers, kCGKeyboardEventKeycode="code", kCGEventSourceUnixProcessID="pid")
    quartz.CGEventGetIntegerValueField = getattr
    quartz.CGEventGetType, quartz.CGEventGetFlags = (lambda event: event.kind), (lambda event: event.flags)
    quartz.CGEventKeyboardGetUnicodeString = lambda event, *_: (len(event.text), event.text)
    sys.modules.update(
        Quartz=quartz, **{name: MagicMock() for name in ("objc", "HIServices", "CoreFoundation", "AppKit")}
    )
    patch("ctypes.cdll").start()
    patch("ctypes.c_void_p").start()

    class AtMac(Person):
        flags = 0

        def send(self, key, down):
            if mask := {option: masks["Alternate"], command: masks["Command"]}.get(key):
                self.flags, kind, code, text = self.flags ^ mask, 12, key, ""
            else:
                kind, code = 10 if down else 11, {"a": 0x00, "s": 0x01, "l": 0x25}[key]
                text = "@" if key == "l" and self.flags == masks["Alternate"] else key
            event = SimpleNamespace(kind=kind, code=code, text=text, flags=self.flags, pid=0)
            self.listener.keyboard._handler(None, kind, event, None)

    return {
        "Option": AtMac().tap("a").chord(option, "l").tap("s"),
        "shortcuts": AtMac().chord(command, "s").chord(command, option, "l"),
    }


if __name__ == "__main__":
    sys.platform = sys.argv[1]
    if sys.argv[2:]:
        print(sent_on_windows(sys.argv[2:]))
        sys.exit()
    done = {"win32": windows, "darwin": macos}[sys.platform]()
    print(json.dumps({what: person.actions() for what, person in done.items()}))
