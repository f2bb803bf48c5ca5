"""Input on X11. pyautogui works the mouse and names the keys; text is typed by the layout in force."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyautogui
from Xlib import X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input

from memw_nb.desktop.driver.libx11 import CAPS_LOCK, GROUP, NUM_LOCK, SHIFT, Connection, char_of, keysym_of
from memw_nb.desktop.driver.router import EventRouter
from memw_nb.desktop.driver.x11_listener import BUTTONS, WHEEL, Listener
from memw_nb.desktop.driver.x11_windows import Windows
from memw_nb.errors import DesktopError

_BUTTON_CODES = {name: code for code, name in BUTTONS.items()}
_WHEEL_CODES = {turn: code for code, turn in WHEEL.items()}


class Input:
    def __init__(self, router: EventRouter) -> None:
        self._display, self._windows = Display(), Windows()
        self.codes = {name: code for name, code in pyautogui.platformModule.keyboardMapping.items() if code}
        self._strokes: dict[str, list[int]] = {}
        self._lent: dict[int, int] = {}  # keycode to keysym, oldest first
        self._unread: set[int] = set()  # lent keys that the program may not have looked up yet
        self._listener = Listener(router)
        self._listener.start()
        if not self._listener.live.wait(20):
            raise DesktopError("This X server lacks the RECORD extension, so the stop hotkey could not work.")

    def catch_up(self) -> None:
        self._listener.catch_up()

    def move(self, x: int, y: int) -> None:
        pyautogui.moveTo(x, y)

    def click(self, button: str, count: int) -> None:
        for _ in range(count):
            with self.holding_button(button):
                time.sleep(0.01)

    @contextmanager
    def holding_button(self, button: str) -> Iterator[None]:
        code = _BUTTON_CODES[button]
        with self._holding(X.ButtonPress, code):
            yield
        # A busy window manager holds a click back, and keys would overtake it. Until then the button reads as down.
        deadline = time.monotonic() + 10
        while self._state() & (X.Button1Mask << (code - 1)) and time.monotonic() < deadline:
            time.sleep(0.005)

    def scroll(self, dx: int, dy: int) -> None:
        with self._holding(X.ButtonPress, _WHEEL_CODES[dx, dy]):
            pass

    @contextmanager
    def typing(self) -> Iterator[None]:
        """Reads the layout, and keeps Caps Lock off meanwhile."""
        state = self._state()
        with Connection() as layout, ExitStack() as undo:
            self._lent = {code: keysym for code, keysym in self._lent.items() if layout.keysym(code, 0) == keysym}
            self._strokes = {"\n": [self.codes["enter"]], "\t": [self.codes["tab"]]}
            for shift, held in ((0, []), (SHIFT, [self.codes["shift"]])):
                for code in range(8, 256):
                    keysym = layout.keysym(code, state & (GROUP | NUM_LOCK) | shift)
                    if not 0xFE00 <= keysym <= 0xFFFF and code not in self._lent:  # no dead or keypad key
                        self._strokes.setdefault(char_of(keysym), [*held, code])
            if state & CAPS_LOCK:
                layout.set_caps_lock(False)
                undo.callback(layout.set_caps_lock, True)
            yield

    def type(self, char: str) -> None:
        with self.holding_keys([char]):
            pass

    @contextmanager
    def holding_keys(self, names: list[str]) -> Iterator[None]:
        strokes = [[self.codes[n]] if n[1:] else self._strokes.get(n) or [self._lend(n)] for n in names]
        with ExitStack() as held:
            for code in dict.fromkeys(code for stroke in strokes for code in stroke):
                held.enter_context(self._holding(X.KeyPress, code))
            yield

    def close(self) -> None:
        if self._unread:
            self._windows.wait_for_program()
        for code in self._lent:
            self._display.change_keyboard_mapping(code, [(0, 0)])
        self._display.sync()

    def _state(self) -> int:
        return self._display.screen().root.query_pointer().mask

    def _lend(self, char: str) -> int:
        """Put a character that the layout lacks on a spare key. It stays: a program looks a key up at its leisure."""
        keysym = keysym_of(char)
        code = next((code for code, lent in self._lent.items() if lent == keysym), None)
        if code is None:
            rows = self._display.get_keyboard_mapping(9, 247)
            spare = [code for code, row in enumerate(rows, 9) if not any(row)][1:]  # leave one to other tools
            if not (spare or self._lent):
                raise DesktopError("The keyboard layout lacks a character of the text, and has no spare key for it.")
            code = (spare or list(self._lent))[0]
            if code in self._unread:
                self._windows.wait_for_program()
            self._display.change_keyboard_mapping(code, [(keysym, keysym)])
            self._display.sync()
            # A program reads the new layout in several requests, which the next change must not come between.
            self._windows.wait_for_program()
            self._unread.clear()
            self._lent.pop(code, None)
            self._lent[code] = keysym
        self._unread.add(code)
        return code

    @contextmanager
    def _holding(self, press: int, detail: int) -> Iterator[None]:
        """Press by its code, which the listener must know beforehand, and release at the end."""
        self._send(press, detail)
        try:
            yield
        finally:
            self._send(press + 1, detail)
            self.catch_up()

    def _send(self, kind: int, detail: int) -> None:
        self._listener.expect(kind, detail)
        fake_input(self._display, kind, detail)
        self._display.sync()
