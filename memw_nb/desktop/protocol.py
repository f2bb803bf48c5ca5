"""What counts as a desktop."""

from typing import Protocol, runtime_checkable

from PIL import Image

from memw_nb.sessions.actions import Action


@runtime_checkable
class Desktop(Protocol):
    """Anything that can be seen and acted on. Waiting for the screen to settle is not its job.

    It may also have any of these:

    - `tree() -> list[Node] | None`: the accessibility tree of what is on the screen.
    - `listen() -> Listener`: a person's input.
    - `activate()`: brings the program to the front; called when a run or a recording starts or resumes.
    - `front_window()`: a hashable id of the window in front, or None where that is unknown.
    - `select_all`: the keys that select a field's text, if not "ctrl+a".

    Either method raises `memw_nb.errors.Stopped` to say that a person has taken the desktop back.
    """

    def screenshot(self) -> Image.Image: ...

    def do(self, action: Action) -> None: ...


def require_desktop(desktop: object) -> None:
    if isinstance(desktop, type) or not isinstance(desktop, Desktop):
        raise TypeError(f"{desktop!r} is no desktop: it needs screenshot() and do(action), as mw.Sandbox() has")
