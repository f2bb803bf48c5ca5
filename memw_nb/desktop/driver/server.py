"""The driver's requests. Points arrive and leave in the screenshot's pixels."""

import sys
import time
from dataclasses import asdict, replace
from itertools import chain, repeat
from typing import Any

import mss
import pyautogui

from memw_nb.desktop.area import Area, choose_box, primary_first
from memw_nb.desktop.child import Reply
from memw_nb.desktop.driver.router import EventRouter
from memw_nb.errors import DesktopError, Stopped, suggest
from memw_nb.sessions.keys import key_name

if sys.platform == "linux":
    from memw_nb.desktop.driver.x11_input import Input
    from memw_nb.desktop.driver.x11_windows import Windows
else:
    from memw_nb.desktop.driver.native_input import Input
    from memw_nb.desktop.driver.native_windows import Windows
if sys.platform == "darwin":
    import mss.darwin

    mss.darwin.IMAGE_OPTIONS = 0  # a Retina screen's own pixels; half of them are too few to read

HOVER, DRAG_STEPS = 0.04, 12
CORNER = "Stopped: the pointer is in a corner of the screen, which is the fail-safe. Move it away to go on."


class Driver:
    def __init__(self) -> None:
        # `check_stop` watches the corners. pyautogui's own check would also refuse to release a key.
        pyautogui.PAUSE, pyautogui.FAILSAFE = 0, False
        self._screen, self._router, self.windows = mss.MSS(), EventRouter(), Windows()
        self._input = Input(self._router)
        self._was_in_corner = self._in_corner()

    def open(self, monitor: int, region: list[int] | None, hotkey: list[str]) -> dict[str, int]:
        self._require_keys(hotkey)
        self._router.hotkey = set(map(key_name, hotkey))
        self._box = choose_box(primary_first(self._screen.monitors, self._screen.primary_monitor), monitor, region)
        self._area = Area(**self._box, pixels=self._screen.grab(self._box).size)
        return self._box

    def close(self) -> None:
        self._input.close()

    def screenshot(self, stoppable: bool) -> Reply:
        """The picture's size, and its pixels as BGRX."""
        if stoppable:  # only the move into a corner stops a look; and a recorded person may go anywhere
            self.check_stop(by_corner=not (self._was_in_corner or self._router.queues))
        shot = self._screen.grab(self._box)
        self._area = replace(self._area, pixels=tuple(shot.size))
        return Reply(list(shot.size), bytes(shot.raw))

    def all_black(self) -> bool:
        return not self._screen.grab(self._screen.monitors[0]).rgb.strip(b"\0")

    def click(self, x: int, y: int, button: str, count: int, keys: list[str]) -> None:
        self._require_keys(keys)
        self._hover(x, y)
        with self._input.holding_keys(keys):
            self._input.click(button, count)

    def hover(self, x: int, y: int) -> None:
        self._hover(max(x - 1, 0), y)  # a menu answers to a move within its item, not to the arrival
        self._hover(x, y)

    def pointer(self) -> tuple[int, int]:
        return self._area.to_image(*pyautogui.position())

    def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        self._hover(x, y)
        with self._input.holding_button("left"):
            for step in range(1, DRAG_STEPS + 1):  # programs tell a drag by the moves on the way
                self._hover(x + (to_x - x) * step // DRAG_STEPS, y + (to_y - y) * step // DRAG_STEPS, HOVER / 2)

    def scroll(self, x: int, y: int, dy: int, dx: int) -> None:
        self._hover(x, y)
        for notch in chain(repeat((0, 1 if dy > 0 else -1), abs(dy)), repeat((1 if dx > 0 else -1, 0), abs(dx))):
            self.check_stop()
            self._input.scroll(*notch)
            time.sleep(0.005)

    def type(self, text: str) -> None:
        with self._input.typing():
            for char in text:
                self.check_stop()
                self._input.type(char)
                time.sleep(0.004)

    def key(self, names: list[str]) -> None:
        self._require_keys(names)
        self.check_stop()
        with self._input.typing(), self._input.holding_keys(names):
            time.sleep(0.01)

    def forget_stop(self) -> None:
        self._router.stop.clear()
        self._was_in_corner = self._in_corner()

    def listen(self) -> int:
        self._input.catch_up()
        return self._router.subscribe()

    def poll(self, listener: int) -> list[dict[str, Any]]:
        if sys.platform != "linux":
            self._input.note_hidden_keys()
        queue, events = self._router.queues[listener], []
        while queue:
            event = queue.popleft()
            x, y = (0, 0) if event.kind.startswith("key") else self._area.to_image(event.x, event.y)
            events.append({**asdict(event), "x": x, "y": y})
        return events

    def unlisten(self, listener: int) -> None:
        self._router.queues.pop(listener, None)
        self._was_in_corner = self._in_corner()

    def _require_keys(self, names: list[str]) -> None:
        known = self._input.codes
        for name in names:  # on X11, any character can be put on a key
            if name not in known and not (sys.platform == "linux" and len(name) == 1 and name.isprintable()):
                raise DesktopError(f"There is no key {name!r}. {suggest(name, (n for n in known if n[1:]))}")

    def _hover(self, x: int, y: int, seconds: float = HOVER) -> None:
        self.check_stop()
        x, y = self._area.to_pointer(x, y)
        if (x, y) in pyautogui.FAILSAFE_POINTS:  # our own move must not trip the fail-safe
            x += -1 if x else 1
        self._input.move(x, y)
        time.sleep(seconds)

    def check_stop(self, by_corner: bool = True) -> None:
        """Raise Stopped if the hotkey was pressed, or the pointer is in a corner."""
        self._was_in_corner = self._in_corner()
        if self._router.stop.is_set():
            self._router.stop.clear()
            raise Stopped("Stopped by the hotkey.")
        if by_corner and self._was_in_corner:
            raise Stopped(CORNER)

    @staticmethod
    def _in_corner() -> bool:
        return tuple(pyautogui.position()) in pyautogui.FAILSAFE_POINTS
