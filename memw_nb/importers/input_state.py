"""Convert a log's moves, presses and releases to actions. Unlike a person's events, they have no times."""

from collections.abc import Iterable
from typing import Any

from memw_nb.sessions.actions import MODIFIERS, Action, Click, Drag, Key, Scroll, Type
from memw_nb.sessions.keys import key_name

MAX_REPEATS = 1000
SLIP_PIXELS = 3


class InputState:
    """The pointer, held keys and clipboard, which last from row to row of a log. Actions are appended to `done`."""

    def __init__(self) -> None:
        self.size = (0, 0)
        self.pointer: tuple[int, int] | None = None
        self.done: list[Action | None] = []
        self.hovering = False
        self.clipboard: str | None = None
        self.pressed_at: tuple[int, int] | None = None
        self.held: list[str] = []
        self._chord_sent = True

    def do(self, action: Action) -> None:
        if len(self.done) >= MAX_REPEATS:
            raise ValueError(f"more than {MAX_REPEATS:,} actions for one screenshot")
        if self.held and isinstance(action, Click | Drag | Scroll):
            self._chord_sent = True
            raise ValueError(f"no action stands for the mouse with {'+'.join(self.held)} held down")
        self.done.append(action)
        self.hovering = False

    def move(self, x: Any = None, y: Any = None) -> None:
        """Go to a point, in pixels or in fractions of the screen. A missing coordinate stays as it is."""
        if x is None and y is None:
            return
        if x is None or y is None:
            x, y = self.here()[0] if x is None else x, self.here()[1] if y is None else y
        if 0 <= x <= 1 and 0 <= y <= 1 and (x % 1 or y % 1):
            x, y = x * self.size[0], y * self.size[1]
        self.pointer, self.hovering = (round(x), round(y)), self.pressed_at is None

    def here(self) -> tuple[int, int]:
        if self.pointer is None:
            raise ValueError("it acts where the pointer is, and that is not known")
        (x, y), (width, height) = self.pointer, self.size
        if not (0 <= x <= width and 0 <= y <= height):
            raise ValueError(f"the point ({x}, {y}) is outside the {width}x{height} screenshot")
        return min(x, width - 1), min(y, height - 1)

    def click(self, x: Any = None, y: Any = None, button: str | None = None, count: int = 1) -> None:
        self.move(x, y)
        button = (button or "left").lower()
        self.do(Click(*self.here(), {"primary": "left", "secondary": "right"}.get(button, button), count))

    def button_down(self, x: Any = None, y: Any = None) -> None:
        self.move(x, y)
        self.pressed_at, self.hovering = self.here(), False

    def button_up(self, x: Any = None, y: Any = None, button: str | None = None) -> None:
        self.move(x, y)
        start, self.pressed_at = self.pressed_at, None
        if start is None or self.pointer is None:
            raise ValueError("a mouse button is released that was not pressed")
        # A drag may overshoot: the pointer stops at the screen's edge.
        x, y = (min(max(value, 0), limit - 1) for value, limit in zip(self.pointer, self.size, strict=True))
        self.pointer = x, y
        if max(abs(x - start[0]), abs(y - start[1])) < SLIP_PIXELS:
            self.click(*start, button)
        elif (button or "left").lower() in ("left", "primary"):
            self.do(Drag(*start, x, y))
        else:
            raise ValueError(f"no action stands for a drag with the {button} button")

    def drag_to(self, x: Any, y: Any, button: str | None = None) -> None:
        if x is None and y is None:
            raise ValueError("a drag needs the point where it ends")
        self.button_down()
        self.button_up(x, y, button)

    def scroll(self, dy: float, dx: float = 0, x: Any = None, y: Any = None) -> None:
        self.move(x, y)
        x, y = self.here() if self.pointer else (self.size[0] // 2, self.size[1] // 2)
        self.do(Scroll(x, y, round(dy), round(dx)))

    def write(self, text: str) -> None:
        """Type text. A line break at its end is the Enter key, which a guard must see."""
        if self.held:
            for character in text:
                self.press(character)
            return
        if line := text.rstrip("\n"):
            self.do(Type(line))
        for _ in text[len(line) :]:
            self.press("enter")

    def press(self, keys: str | Iterable[str]) -> None:
        chord = "+".join(dict.fromkeys([*self.held, *key_names(keys)]))
        self._chord_sent = True
        if self.clipboard is not None and chord in ("ctrl+v", "command+v"):
            self.do(Type(self.clipboard))
        elif len(chord) == 1 and isinstance(keys, str) and keys.isupper():
            self.do(Key(f"shift+{chord}"))
        else:
            self.clipboard = None if chord.endswith(("+c", "+x")) else self.clipboard
            self.do(Key(chord))

    def key_down(self, keys: str | Iterable[str]) -> None:
        for key in key_names(keys):
            if key not in MODIFIERS:
                self.press(key)
            elif key not in self.held:
                self.held.append(key)
                self._chord_sent = False

    def key_up(self, keys: str | Iterable[str]) -> None:
        released = key_names(keys)
        if not self._chord_sent and set(released) & set(self.held):
            self.press([])
        self.held = [key for key in self.held if key not in released]


def key_names(keys: str | Iterable[str]) -> list[str]:
    """The keys of "Ctrl+S" or of ["Control_L", "s"]."""
    chords = [keys] if isinstance(keys, str) else keys
    return [key_name(part) for chord in chords for part in (Key(chord).parts if len(chord) > 1 else [chord])]
