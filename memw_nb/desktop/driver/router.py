"""Routes a person's input: the stop hotkey sets a flag, and all else is queued for each listener."""

import itertools
import threading
import time
import unicodedata
from collections import deque
from typing import Any

from memw_nb.desktop.protocol import InputEvent
from memw_nb.sessions.actions import MODIFIERS


class EventRouter:
    """Its methods are called on the listeners' threads, and never block for long."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.queues: dict[int, deque[InputEvent]] = {}
        self._ids, self._lock = itertools.count(), threading.Lock()
        self.hotkey: set[str] = set()
        self._keys: set[str] = set()
        self._buttons: set[str] = set()
        self._swallowed: set[str] = set()
        self._withheld: list[InputEvent] = []  # modifiers that may yet become the hotkey
        self._accent = ""
        self._last_time = 0.0
        self.lag = 0.0
        """How many seconds ago the event that is being reported happened, where the system says so."""

    def subscribe(self) -> int:
        listener = next(self._ids)
        self.queues[listener] = deque()
        return listener

    def key(self, down: bool, key: str, char: str = "", accent: str = "") -> None:
        """A dead key gives its combining `accent`, which joins the next character."""
        with self._lock:
            (self._keys.add if down else self._keys.discard)(key)
            if down and key in self.hotkey and self.hotkey <= self._keys:
                self._swallowed |= {key, *(event.key for event in self._withheld)}
                self._withheld.clear()
                self.stop.set()
            elif key in self._swallowed:
                if not down:
                    self._swallowed.discard(key)
            elif accent:
                self._accent = accent
            elif down and key in self.hotkey and key in MODIFIERS:
                self._withheld.append(InputEvent("key_down", self._event_time(), key=key))
            else:
                if down and self._accent and key not in MODIFIERS:
                    char, self._accent = char and _accented(char, self._accent), ""
                self._report("key_down" if down else "key_up", key=key, char=char)

    def button(self, down: bool, x: int, y: int, button: str) -> None:
        with self._lock:
            (self._buttons.add if down else self._buttons.discard)(button)
            self._report("press" if down else "release", x=x, y=y, button=button)

    def move(self, x: int, y: int) -> None:
        with self._lock:
            if self._buttons:
                self._report("move", x=x, y=y, button=min(self._buttons))

    def scroll(self, x: int, y: int, dx: int, dy: int) -> None:
        with self._lock:
            self._report("scroll", x=x, y=y, dx=dx, dy=dy)

    def keys_hidden(self) -> None:
        with self._lock:
            self._report("keys_hidden")

    def _event_time(self) -> float:
        """The lag is an estimate, and must not put an event before the last one."""
        now = time.time()
        self._last_time = min(now, max(now - self.lag, self._last_time))
        return self._last_time

    def _report(self, kind: str, **details: Any) -> None:
        events, self._withheld = [*self._withheld, InputEvent(kind, self._event_time(), **details)], []
        for queue in list(self.queues.values()):
            queue.extend(events)


def _accented(char: str, accent: str) -> str:
    alone = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"'}
    return alone.get(accent, "") if char == " " else unicodedata.normalize("NFC", char + accent)
