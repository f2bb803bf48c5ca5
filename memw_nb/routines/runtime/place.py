"""A run's place in its routine: the lines that are left, and what it has set, read and proven so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from memw_nb.perception.boxes import Box
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import Do, Line
from memw_nb.routines.queries.checks import Verdict
from memw_nb.routines.runtime.driver import STEP


class Lap(NamedTuple):
    """The loop that a line is done in: its line's number, and how many rounds it has."""

    number: int
    rounds: int


class Sent(NamedTuple):
    """How things stood when a line's action was sent. Its check is judged against that."""

    befores: tuple[Scene, ...]
    """The screen, and other views of it."""
    since: int
    downloads: int
    is_sure: bool = False
    """False if the run was interrupted before the desktop had taken the action."""
    fault: Verdict | None = None
    """Once it has failed, that a dialog or an error has gone again proves nothing."""


@dataclass(frozen=True)
class Todo:
    """A line that is still to be done, with the values of the loops round it."""

    line: Line
    values: Mapping[str, str] = field(default_factory=dict)
    """Those of the loops round it."""
    role: str = STEP
    lap: Lap | None = None
    seen: tuple[int, ...] = ()
    """For an `until`, a mark of the screen before each round so far."""
    sent: Sent | None = None

    def then(self, lines: tuple[Line, ...], **changes: Any) -> tuple["Todo", ...]:
        """The lines of a block, each to be done with this one's values."""
        return tuple(replace(self, line=line, seen=(), sent=None, **changes) for line in lines)


class Held(NamedTuple):
    """A value that was set, and must still be there when it is saved."""

    todo: Todo
    name: str
    """Its control, in words."""
    wanted: str
    earlier: str
    """What the control held before."""
    box: Box = (0, 0, 0, 0)
    label: str = ""


@dataclass
class Place:
    """The interpreter's state. Its fields are replaced and never changed, so a shallow copy can be restored."""

    todo: tuple[Todo, ...]
    values: Mapping[str, str]
    readings: Mapping[str, Any] = field(default_factory=dict)
    held: tuple[Held, ...] = ()
    set_again: frozenset[str] = frozenset()
    tried: frozenset[Token] = frozenset()
    """What the present `until` has clicked."""
    handled: int = 0
    """How many handlers have run since the last step."""
    last: Sent | None = None
    is_editing: bool = False
    """Whether the focus is still in a field that may change its text as it is left."""
    left: Sent | None = None
    """How things stood before that field was left. What leaving it sends belongs to the click that follows."""
    is_lost: bool = True
    """Whether anything but the routine's own steps has led here, as at the start."""
    evidence: str = "there was nothing to do"
    saved: str = ""
    """The evidence of the last save. It says more than that a closing button has gone."""
    unproven: Do | None = None
    """The last step, if nothing has yet shown that it took."""
    failure: str | None = None
    """Why the task cannot be done any more, whatever follows."""

    @property
    def head(self) -> Todo:
        return self.todo[0]

    def replace_head(self, *todo: Todo) -> None:
        self.todo = (*todo, *self.todo[1:])
