"""An act: one step of a routine, with its target and its check."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from statistics import median
from typing import NamedTuple, Protocol

from memw_nb.memory.episodes import Episode
from memw_nb.memory.experience import FIRST
from memw_nb.perception.boxes import centre, holds
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.targets import action_in_words, token_at
from memw_nb.routines.checks import Check, Verdict
from memw_nb.routines.examples import Example, Values
from memw_nb.routines.observation import Observation
from memw_nb.routines.paging import Pager
from memw_nb.routines.reads import ValueTarget
from memw_nb.routines.scanning import Rows, twin_table
from memw_nb.routines.sliders import on_slider
from memw_nb.routines.steppers import Stepper
from memw_nb.routines.targets import Found, Target
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Open, Pointed, Read, Scroll, Type
from memw_nb.sessions.addresses import with_values

LEAST_TO_DOUBT = 4
"""Fewer demonstrations that typed different texts may be a person's changes of mind."""


class TableLoop(Protocol):
    def keys(self, table: Rows) -> list[str]:
        """The names of the rows that it is for."""

    def acts(self, count: int) -> "Path":
        """Its steps, for so many rows."""


class Lap(NamedTuple):
    """The round of a loop that an act belongs to."""

    name: str
    number: int
    of: int


@dataclass(eq=False)
class Act:
    example: Example
    peers: list[Example] = field(default_factory=list)
    """The steps that played its part in other demonstrations."""
    earlier: list[Example] = field(default_factory=list)
    repeats: list[Example] = field(default_factory=list)
    """The times that a run did it and saw it work."""
    accepted: list[Example] = field(default_factory=list)
    """The times that its check failed, and a person said that it was fine."""
    corrections: list["Act"] = field(default_factory=list)
    scroll: Example | None = None
    """How the demonstration brought its target into view."""
    is_edited: bool = False
    lap: Lap | None = None
    loop: TableLoop | None = None
    """For a read that lists a table's rows: what is then done for each."""

    @property
    def reads_table(self) -> bool:
        return isinstance(self.example.action, Read) and self.example.action.table

    @property
    def fills_field(self) -> bool:
        echo = self.check.echo
        return isinstance(self.example.action, Type) and echo is not None and "value" in echo.flags

    @cached_property
    def pager(self) -> Pager | None:
        return Pager(self.example.pages) if self.example.pages else None

    @cached_property
    def stepper(self) -> Stepper | None:
        return Stepper(self.example, self.peers) if self.example.presses else None

    @cached_property
    def is_unexplained(self) -> bool:
        """Whether it types what changed from one demonstration to the next, by no rule that was found."""
        example, action = self.example, self.example.action
        if not isinstance(action, Type) or action.name or action.secret or example.mentioned(action.text):
            return False
        texts = [each.action.text for each in (example, *self.peers) if isinstance(each.action, Type)]
        return len(texts) >= LEAST_TO_DOUBT and max(map(texts.count, texts)) <= len(texts) / 2

    @property
    def shown(self) -> Episode:
        return self.example.step

    @cached_property
    def target(self) -> Target:
        if isinstance(self.example.action, Read) and not self.reads_table:
            scrolls = takewhile(lambda each: isinstance(each.action, Scroll), self.earlier[-2::-1])
            return ValueTarget(self.example, self.peers, [each.before for each in scrolls][::-1])
        control, screens = self.example.control, [each.before for each in self.earlier]
        was_greyed = (
            any(t.text == control.text and t.flags & {"faint", "disabled"} for s in screens for t in s.tokens)
            if control
            else False
        )
        return Target(self.example, self.peers, self.repeats, was_greyed)

    @cached_property
    def check(self) -> Check:
        return Check(self.example, self.peers, self.earlier)

    @property
    def ways(self) -> list["Act"]:
        """The corrections that stand in for it, the newest first; then itself."""
        return [*(fix for fix in self.corrections[::-1] if fix.shown.role != FIRST), self]

    @property
    def usual_seconds(self) -> float:
        return median(each.step.seconds for each in [self.example, *self.repeats[-8:]])

    def fits(self, seen: Observation, strictly: bool = False) -> bool:
        """Whether this is the screen that it was shown on, or last repeated on."""
        views = [self.example, *self.repeats[-2:], *self.example.pages[:1]]
        return any((seen.is_same if strictly else seen.fits)(each.before) for each in views)

    def aim(self, seen: Observation, values: Values) -> tuple[Action | None, Found | None]:
        """The action for today's screen and values; or none, and what is in its way."""
        example, action = self.example, self.example.action
        if missing := example.needs - values.keys():
            return None, Found(f"{{{min(missing)}}} has not been read, so it", obstacle=Obstacle.UNSURE)
        if self.is_unexplained:
            return None, Found("each demonstration typed another text here, so today's", obstacle=Obstacle.UNSURE)
        if isinstance(action, Type) and not action.secret:
            text = values.get(action.name, action.text) if action.name else example.fill(action.text, values)
            return replace(action, text=example.spelling(text)), None
        if isinstance(action, Read) and action.table:
            table = twin_table(example, seen.screen)
            x, y = map(int, centre(table.box if table else (0, 0, *seen.screen.frame.size)))
            return replace(action, x=x, y=y), Found("the table", (x, y), None if table else Obstacle.ABSENT)
        if isinstance(action, Open):
            return with_values(action, {old: values[name] for name, old in example.values.items()}), None
        if not isinstance(action, Pointed):
            return action, None
        found, size = self.target.find(seen, values), (0, 0, *seen.screen.frame.size)
        x, y = found.point or seen.search(example.before).alignment.guesses(example.point)[0, 0]
        if isinstance(action, Scroll):  # the wheel turns a pane, whichever of its rows is under the pointer
            return (replace(action, x=x, y=y), None) if holds(size, (x, y)) else (None, found)
        if found.obstacle in (None, Obstacle.ABSENT) and (slid := on_slider(example, seen.screen, (x, y))):
            return slid, Found("the slider")
        if found.obstacle or found.point is None:
            return None, found
        if isinstance(action, Click | Hover | Read):
            return replace(action, x=x, y=y), found
        end = self._drag_end(action, found.point, seen)
        if end is None or not holds(size, end):
            return None, Found("the end of the drag", obstacle=Obstacle.ABSENT)
        return Drag(*found.point, *end), found

    def _drag_end(self, drag: Drag, start: tuple[int, int], seen: Observation) -> tuple[int, int] | None:
        """On the same control, if it ended on one; else as far as it went, at today's scale."""
        before, search = self.example.before, seen.search(self.example.before)
        onto = token_at(before, (drag.to_x, drag.to_y))
        if onto is not None and onto is not token_at(before, (drag.x, drag.y)):
            return search.find((drag.to_x, drag.to_y))
        scale = search.alignment.scale
        return round(start[0] + (drag.to_x - drag.x) * scale), round(start[1] + (drag.to_y - drag.y) * scale)

    def judge(self, action: Action, before: Observation, after: Observation, values: Values, is_last: bool) -> Verdict:
        verdict = self.check.judge(action, before, after, values, is_last)
        excuses = (check.judge(action, before, after, values, is_last) for check in self._excuses)
        return verdict if verdict.holds else next((excuse for excuse in excuses if excuse.holds), verdict)

    @cached_property
    def _excuses(self) -> list[Check]:
        return [Check(example, earlier=self.earlier) for example in self.accepted[-3:]]

    def in_full(self) -> str:
        """With its target's whole description: "click the icon 'Edit' in the row of {name}"."""
        example, action = self.example, self.example.action
        pages = f"; {self.pager} until it {'ends' if self.reads_table else 'shows'}" if self.pager else ""
        if self.stepper:
            return str(self.stepper)
        if isinstance(action, Read):
            return f"read {'the table' if action.table else self.target.words()} as {{{action.name}}}{pages}"
        if isinstance(action, Click | Hover | Drag):
            return f"{str(action).split()[0]} {self.target.words()}{pages}"
        return example.fill(str(self), {name: f"{{{name}}}" for name in example.values})

    def __str__(self) -> str:
        return action_in_words(self.example.action, self.example.before)


Path = list[Act]
"""One way through a task."""


def standing(path: Path) -> tuple[bool, bool, float, bool, float]:
    """A path is as good as its weakest step. One that a person has edited or vouches for need not have been proved."""
    weakest = min((max(way.shown.value for way in act.ways) for act in path), default=0.5)
    pinned, trusted = any(act.shown.pinned for act in path), all(act.shown.trusted for act in path)
    return pinned, any(act.is_edited for act in path), round(min(weakest, 0.5), 1), trusted, 0 if trusted else weakest
