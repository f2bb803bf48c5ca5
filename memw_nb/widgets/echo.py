"""Typing that shows at once, key by key, and is still recorded as one step."""

from typing import Any

from PIL import Image

from memw_nb.desktop.protocol import Desktop
from memw_nb.sessions.actions import Action, Key, Type
from memw_nb.sessions.tree import Node


class EchoDesktop:
    """A desktop for a recorder. `echo` types on the real one, while this one goes on showing the screen from before.

    The recorder's next `do`, which must be `Type(text)`, then sends nothing, and brings the present screen back.
    """

    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop
        self._before: tuple[Image.Image, list[Node] | None] | None = None
        self.text, self._echoed = "", 0

    def __getattr__(self, name: str) -> Any:
        if name not in ("supports", "downloads", "wait_until_ready", "requests", "expects_request", "actions_done"):
            raise AttributeError(name)
        own = getattr(self._desktop, name)
        return own - self._echoed if name == "actions_done" else own

    def echo(self, action: Action) -> bool:
        """Do the action if it adds to the text or takes a character back, and say whether it did."""
        adds = isinstance(action, Type) and action.text.isprintable()
        if not adds and not (self.text and action == Key("backspace")):
            return False
        before = self._before or (self.screenshot(), self.tree())
        self._desktop.do(action)
        self.text = self.text + action.text if isinstance(action, Type) else self.text[:-1]
        self._before, self._echoed = (before, self._echoed + 1) if self.text else (None, 0)
        return True

    def forget(self) -> None:
        self._before, self.text, self._echoed = None, "", 0

    def screenshot(self) -> Image.Image:
        return self._before[0] if self._before else self._desktop.screenshot()

    def tree(self) -> list[Node] | None:
        return self._before[1] if self._before else getattr(self._desktop, "tree", lambda: None)()

    def do(self, action: Action) -> None:
        if not self._before:
            self._desktop.do(action)
        self.forget()
