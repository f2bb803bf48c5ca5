"""From raw mouse and key events to actions. Nothing here looks at a screen or a clock."""

import math
from dataclasses import dataclass, field, replace

from memw_nb.desktop.protocol import InputEvent
from memw_nb.sessions.actions import MODIFIERS, Action, Click, Drag, Key, Scroll, Type

DOUBLE_CLICK, SCROLL_PAUSE = 0.4, 0.5
"""Seconds from one press, or one notch, to the next."""
SLIP = 5
"""A hand moves this many pixels without meaning to."""
_SILENT = ("", "capslock", "numlock", "scrolllock", "fn", "altgr")


@dataclass(eq=False)
class Gesture:
    action: Action = field(repr=False)
    """Text that was all taken back is `Type("")`."""
    start: float
    end: float
    inexact: bool = False
    """Whether the action leaves something out, such as the key of a Ctrl-drag."""


def switches_windows(action: Action) -> bool:
    return isinstance(action, Key) and action.parts[-1] in ("tab", "`") and action.parts[0] in ("alt", "win", "command")


class GestureReader:
    """Takes events in order of time. Only the last of its `gestures` can still grow."""

    def __init__(self) -> None:
        self.gestures: list[Gesture] = []
        self.press: InputEvent | None = None
        """The press of the mouse button that is down, if one is."""
        self._open: Gesture | None = None
        self._held: set[str] = set()
        self._clicked_at = -math.inf

    @property
    def busy(self) -> bool:
        """Whether the last gesture awaits the release of a button, or of the window switcher."""
        return bool(self.press or (self._held - {"shift"} and self._open and switches_windows(self._open.action)))

    def close(self) -> None:
        """Whatever comes next begins a new gesture."""
        self._open = None

    def add(self, action: Action, time: float) -> None:
        """Add a gesture that was inferred and has no event, such as a hover."""
        self._begin(action, time, time)

    def feed(self, event: InputEvent) -> None:
        match event.kind:
            case "press" if event.button in ("left", "middle", "right"):
                if self.press:
                    self._release(self.press, self.press)
                self.press = event
            case "release" if self.press and self.press.button == event.button:
                self._release(self.press, event)
            case "scroll" if event.dx or event.dy:
                self._scroll(event)
            case "key_down" if event.key in MODIFIERS:
                self._held.add(event.key)
            case "key_down":
                self._key(event)
            case "key_up" if event.key in self._held:
                self._held.remove(event.key)
                if event.key != "shift" and self._open and switches_windows(self._open.action):
                    self._open.end = event.time
                    self.close()

    def _release(self, press: InputEvent, release: InputEvent) -> None:
        self.press, last = None, self._open and self._open.action
        moved, keys = _apart(press, release) > SLIP, "+".join(self._held) or None
        if moved and press.button == "left":
            self._begin(Drag(press.x, press.y, release.x, release.y), press.time, release.time, bool(keys))
        elif (
            isinstance(last, Click)
            and (last.button, last.count < 3) == (press.button, True)
            and press.time - self._clicked_at <= DOUBLE_CLICK
            and _apart(last, press) <= SLIP
        ):
            self._grow(replace(last, count=last.count + 1), release.time)
        else:
            self._begin(Click(press.x, press.y, press.button, keys=keys), press.time, release.time, moved)
        self._clicked_at = press.time

    def _scroll(self, event: InputEvent) -> None:
        if (
            self._open
            and isinstance(last := self._open.action, Scroll)
            and event.time - self._open.end <= SCROLL_PAUSE
            and min(last.dy * event.dy, last.dx * event.dx) >= 0
            and _apart(last, event) <= 4 * SLIP
        ):
            self._grow(replace(last, dy=last.dy + event.dy, dx=last.dx + event.dx), event.time)
        else:
            self._begin(Scroll(event.x, event.y, event.dy, event.dx), event.time, event.time, bool(self._held))

    def _key(self, event: InputEvent) -> None:
        last = self._open and self._open.action
        typed = last.text if isinstance(last, Type) else None
        # What AltGr or a Mac's Option composes comes without a key, and is text whatever is held.
        if event.char and event.char.isprintable() and (not event.key or self._held <= {"shift"}):
            if typed is None:
                self._begin(Type(event.char), event.time, event.time)
            else:
                self._grow(Type(typed + event.char), event.time)
        elif typed and event.key == "backspace" and self._held <= {"shift"}:
            self._grow(Type(typed[:-1]), event.time)
        elif event.key not in _SILENT:
            key = Key("+".join([*(name for name in MODIFIERS if name in self._held), event.key.strip() or "space"]))
            if self._open and switches_windows(key) and switches_windows(self._open.action):
                self._open.inexact = True
            else:
                self._begin(key, event.time, event.time)

    def _begin(self, action: Action, start: float, end: float, inexact: bool = False) -> None:
        # A key pressed in mid-drag comes first, and the drag starts no earlier.
        start = max(start, self.gestures[-1].end) if self.gestures else start
        self._open = Gesture(action, start, max(start, end), inexact)
        self.gestures.append(self._open)

    def _grow(self, action: Action, end: float) -> None:
        assert self._open
        self._open.action, self._open.end = action, max(end, self._open.end)


def _apart(a: InputEvent | Click | Scroll, b: InputEvent) -> float:
    return math.hypot(a.x - b.x, a.y - b.y)
