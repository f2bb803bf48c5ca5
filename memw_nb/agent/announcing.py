"""A desktop that says when it is about to send input, so that a log can know it first."""

from collections.abc import Callable

from memw_nb.agent.desktop import LiveDesktop
from memw_nb.sessions.actions import Action, Hover, Read, Scroll, Wait


def is_input(action: Action) -> bool:
    """Whether an action can change a record."""
    return not isinstance(action, Hover | Read | Scroll | Wait)


class AnnouncingDesktop(LiveDesktop):
    announce: Callable[[], None] | None = None

    def send(self, action: Action) -> None:
        if self.announce and is_input(action):
            self.announce()
        super().send(action)
