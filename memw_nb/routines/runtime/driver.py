"""What the interpreter's operators share: the desktop as they may know it, the moves they yield, and how they stop."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.routines.language.forms import with_values
from memw_nb.routines.language.syntax import Target
from memw_nb.routines.queries.finder import Env, Found, find
from memw_nb.sessions.actions import Action
from memw_nb.sessions.step import Request

STEP, AID, HANDLER = "step", "aid", "detour"
PATIENCE = 3.0
"""How many seconds a program that shows no sign of being at work is waited for, at the least."""

Result = TypeVar("Result")


class Desk(Protocol):
    """What the interpreter may ask of a desktop. Actions are yielded, so that a person and the guard see each first."""

    select_all: str
    is_live: bool
    """False where remembered screens stand in for the program, which cannot show today's values."""
    revealed: tuple[int, int] | None
    """Where the last scroll to a point of the whole page has brought that on the screen."""

    @property
    def screen(self) -> Screen:
        """The screen that was seen last."""

    @property
    def sent(self) -> int:
        """How many actions have been sent."""

    def wait_for(self, test: Callable[[], object], seconds: float) -> bool:
        """Look until the test passes, or the time is up and the program is idle."""

    def whole(self) -> Scene | None:
        """The page with what is scrolled out of view, where the desktop can tell."""

    def requests(self, since: int) -> Sequence[Request] | None:
        """The requests of the actions from number `since` on; None where the desktop does not report them."""

    def expects_request(self) -> bool: ...

    def count_downloads(self) -> int:
        """How many files this run has downloaded. It waits for those under way."""

    def shows_alert(self) -> bool:
        """Whether a page tells something that can only be acknowledged."""


class Move(NamedTuple):
    action: Action
    why: str
    role: str = STEP
    """An AID only prepares a step: a scroll, a page turn, selecting old text."""
    reveal: tuple[int, int] | None = None
    """For a scroll: the point of the whole page that it brings into view."""


Moves = Generator[Move, None, Result]


class Stuck(Exception):
    """Why the routine cannot go on."""


class NotFound(Stuck):
    def __init__(self, why: str, target: Target, found: Found) -> None:
        super().__init__(why)
        self.target, self.found = target, found


class Fault(Stuck):
    """The last action did not do what it should, or nothing shows that it did."""

    def __init__(self, why: str, is_sure: bool = True, is_refusal: bool = False) -> None:
        super().__init__(why)
        self.is_sure, self.is_refusal = is_sure, is_refusal


class Interruption(Exception):
    """Something is in the way for which the routine has a handler."""


@dataclass
class Driver:
    """The desktop and the values with which one line is run."""

    desk: Desk
    env: Env
    patience: float = PATIENCE
    is_interrupted: Callable[[], object] = lambda: False
    may_leave_page: bool = False
    """Whether other pages are searched for a namesake. Leaving a page could lose what was entered on it."""
    has_scrolled: bool = field(default=False, init=False)

    @property
    def screen(self) -> Screen:
        return self.desk.screen

    def find(self, target: Target, scene: Scene | None = None) -> Found:
        return find(target, scene or self.screen, self.env)

    def words(self, part: object) -> str:
        """A part of the routine, with today's values in it."""
        return with_values(part, self.env.values)

    def wait(self, test: Callable[[], object], seconds: float | None = None) -> bool:
        """Whether the test passes in time. Raises Interruption if a handler is due first."""
        passes = False

        def is_over() -> bool:
            nonlocal passes
            return (passes := bool(test())) or bool(self.is_interrupted())

        if not self.desk.wait_for(is_over, self.patience if seconds is None else seconds) or passes:
            return passes
        raise Interruption
