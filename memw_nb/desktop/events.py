"""A person's raw input, as a desktop reports it."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, repr=False)
class InputEvent:
    kind: str
    """"press" or "release" (a mouse button), "move" (only while one is down), "scroll", "key_down" or "key_up";
    or "keys_hidden", when the system begins to keep the keyboard from listeners."""
    time: float
    """By `time.time()`, when it happened."""
    x: int = 0
    """In the screenshot's pixels; outside it if the pointer was."""
    y: int = 0
    button: str = "left"
    dx: int = 0
    dy: int = 0
    """Notches; down and right are positive."""
    key: str = ""
    """pyautogui's name of the key, without left or right: "enter", "ctrl", "a". Empty where it only makes text."""
    char: str = ""
    """The text that the key makes, if any."""

    def __repr__(self) -> str:  # a key may be part of a password
        return f"<InputEvent {self.kind} at {self.time:.3f}>"


class Listener(Protocol):
    """What a desktop's optional `listen()` returns. The desktop's own `do` and the stop hotkey are not reported.

    It may also have `pointer() -> (x, y)`, the pointer's place in the screenshot, from which hovers are recorded.
    """

    def poll(self) -> list[InputEvent]:
        """The events since the last call, without waiting. None is lost, however seldom this is called."""

    def close(self) -> None: ...
