"""The base class of the desktops that send their actions to a child process."""

import io
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Self

from PIL import Image

from memw_nb.desktop.child import Child, Reply
from memw_nb.desktop.protocol import unsupported
from memw_nb.errors import DesktopError
from memw_nb.sessions.actions import Action, Click, Key, Read, Scroll, Type, Wait, is_on_screen, require_action

PATIENCE = 60
"""Seconds for the child to answer, before what a long text or scroll adds."""


class ChildDesktop(ABC):
    supports = frozenset({"hover", "keys"})
    _child: Child
    _size: tuple[int, int]
    _decoded: tuple[bytes, Image.Image] | None = None

    @abstractmethod
    def screenshot(self) -> Image.Image: ...

    @abstractmethod
    def close(self) -> None: ...

    def do(self, action: Action) -> None:
        """Do one action, without waiting for the screen to answer."""
        require_action(action)
        if isinstance(action, Read):
            raise DesktopError("A desktop is not sent a Read. Give it to recording.do(...), or use screen.read(...).")
        if why := unsupported(self, action):
            raise DesktopError(why)
        if not is_on_screen(action, self._size):
            raise DesktopError(f"Cannot {action}: that is off the {self._size[0]}x{self._size[1]} screen.")
        match action:
            case Click(x, y, button, count, keys=keys):
                self._act("click", x=x, y=y, button=button, count=count, keys=keys.split("+") if keys else [])
            case Scroll(dy=dy, dx=dx):
                self._act("scroll", PATIENCE + (abs(dy) + abs(dx)) / 20, **asdict(action))
            case Type(text):
                self._type(text)
            case Key():
                self._press(action.parts)
            case Wait(seconds):
                self._wait(seconds)
            case _:
                self._act(type(action).__name__.lower(), **asdict(action))

    def _type(self, text: str) -> None:
        self._act("type", PATIENCE + len(text) / 10, text=text)

    def _press(self, names: list[str]) -> None:
        self._act("key", names=names)

    def _wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def _act(self, op: str, timeout: float = PATIENCE, /, **args: Any) -> None:
        self._ask(op, timeout, **args)

    def _ask(self, op: str, timeout: float = PATIENCE, /, **args: Any) -> Reply:
        return self._child.request(op, args, timeout)

    def _decode(self, pixels: bytes, size: tuple[int, int]) -> Image.Image:
        """An image of BGRX pixels. Those of an unchanged screen are the same object, and are decoded once."""
        last = self._decoded
        if last is None or last[0] is not pixels or last[1].size != size:
            last = self._decoded = pixels, Image.frombytes("RGB", size, pixels, "raw", "BGRX")
        return last[1].copy()

    def _picture(self) -> Image.Image:
        return self.screenshot()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _repr_png_(self) -> bytes | None:
        with suppress(DesktopError):
            self._picture().save(png := io.BytesIO(), "PNG", compress_level=3)
            return png.getvalue()
        return None
