"""What counts as a desktop."""

from typing import Protocol, runtime_checkable

from PIL import Image

from memw_nb.sessions.actions import Action


@runtime_checkable
class Desktop(Protocol):
    """Anything that can be seen and acted on. Waiting for the screen to settle is not its job.

    It may also have `tree() -> list[Node] | None`, the accessibility tree of what is on the screen.
    """

    def screenshot(self) -> Image.Image: ...

    def do(self, action: Action) -> None: ...


def require_desktop(desktop: object) -> None:
    if isinstance(desktop, type) or not isinstance(desktop, Desktop):
        raise TypeError(f"{desktop!r} is no desktop: it needs screenshot() and do(action), as mw.Sandbox() has")
