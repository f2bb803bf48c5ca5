"""Typing that shows at once, key by key, and is still recorded as one step."""

from pathlib import Path

from PIL import Image

from memw_nb.desktop.protocol import Desktop
from memw_nb.sessions.actions import Action, Key, Type
from memw_nb.sessions.tree import Node


class EchoDesktop:
    """Stands between a recorder and a desktop. After `echo`, the recorder goes on seeing the screen as it was,
    until it does `Type(text)`, which has happened already."""

    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop
        self._before: tuple[Image.Image, list[Node] | None] | None = None
        self.text = ""
        self.supports = getattr(desktop, "supports", ())

    @property
    def downloads(self) -> list[Path]:
        return getattr(self._desktop, "downloads", [])

    def echo(self, action: Action) -> bool:
        """Do the action if it adds to the text or takes a character back, and say whether it did."""
        adds = isinstance(action, Type) and action.text.isprintable()
        if not adds and not (self.text and action == Key("backspace")):
            return False
        before = self._before or (self.screenshot(), self.tree())
        self._desktop.do(action)
        self.text = self.text + action.text if isinstance(action, Type) else self.text[:-1]
        self._before = before if self.text else None
        return True

    def forget(self) -> None:
        self._before, self.text = None, ""

    def screenshot(self) -> Image.Image:
        return self._before[0] if self._before else self._desktop.screenshot()

    def tree(self) -> list[Node] | None:
        return self._before[1] if self._before else getattr(self._desktop, "tree", lambda: None)()

    def do(self, action: Action) -> None:
        if self._before:
            self.forget()
        else:
            self._desktop.do(action)
