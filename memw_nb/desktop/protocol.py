"""The protocol that a desktop follows."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from PIL import Image

from memw_nb import limits
from memw_nb.sessions.actions import Action, Click, Hover, Open, Type


@runtime_checkable
class Desktop(Protocol):
    """Anything that can be seen and acted on. `do` does not wait for the screen to settle.

    It may also have any of these:

    - `tree() -> list[Node] | None`: the accessibility tree of what is on the screen.
    - `whole_tree() -> list[Node] | None`: the tree of the top layer, with what is scrolled out of view. Scroll areas
      are laid out at their full size, so its boxes are not the screen's. It is never stored.
    - `reveal(x, y) -> tuple[int, int] | None`: scrolls what the last `whole_tree()` had at this point into the middle
      of the view, and gives its point on the screen; None if it has gone.
    - `wait_until_ready(seconds) -> bool`: waits until the program has done what the last action set off; False if the
      time ran out first. Without it, screenshots are compared.
    - `requests() -> list[list[Request]]`: for each `do` so far, the requests that it caused, with their present status.
      The oldest actions may be left out, so count from the end; `actions_done` is how many there have been.
    - `expects_request() -> bool`: whether an action's request is in flight, or may yet be sent by a timer.
    - `listen() -> Listener`: a person's input.
    - `activate()`: brings the program to the front; called when a run or a recording starts or resumes. It may
      return the id of the notebook's window, whose input is then not recorded.
    - `front_window()`: a hashable id of the window in front, or None where that is unknown.
    - `supports`: which of "hover", "keys" (held during a click) and "open" its `do` knows. It is sent no others.
    - `downloads`: the paths of the files that it has downloaded so far. Asking waits for those under way.
    - `select_all`: the keys that select a field's text, if not "ctrl+a".
    - `patience`: the most seconds that a run waits for a screen that shows no sign of work.
    - `is_rewarded()`: whether the task has been done. It is a recording's outcome, and a run's `success=`.

    `screenshot` and `do` raise `memw_nb.errors.Stopped` to say that a person has taken the desktop back.
    """

    def screenshot(self) -> Image.Image: ...

    def do(self, action: Action) -> None: ...


@dataclass(frozen=True, repr=False)
class InputEvent:
    """A person's raw input, as a listener reports it."""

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


def require_desktop(desktop: object) -> None:
    if isinstance(desktop, type) or not isinstance(desktop, Desktop):
        raise TypeError(f"{desktop!r} is no desktop: it needs screenshot() and do(action), as mw.Sandbox() has")


def unsupported(desktop: object, action: Action) -> str | None:
    """The reason why this desktop cannot be sent the action, or None if it can."""
    if isinstance(action, Type):
        return limits.too_long("The text to be typed", action.text, limits.TYPED_CHARACTERS)
    holds_keys = isinstance(action, Click) and action.keys
    need = "hover" if isinstance(action, Hover) else "open" if isinstance(action, Open) else holds_keys and "keys"
    if not need or need in getattr(desktop, "supports", ()):
        return None
    way_out = "Use a mw.BrowserDesktop" if need == "open" else f"If its do() can, give it supports = {{{need!r}}}"
    return f"This desktop cannot {action}: it does not declare {need!r}. {way_out}."
