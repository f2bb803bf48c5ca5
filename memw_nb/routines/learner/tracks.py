"""A demonstration as the search reads it: the events that are left, and the values that are known by then."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from memw_nb.routines.language.forms import Unfit
from memw_nb.routines.language.syntax import Test
from memw_nb.routines.learner.events import Event
from memw_nb.routines.learner.expressions import Example
from memw_nb.routines.learner.repeats import Loop
from memw_nb.routines.queries.checks import Observation, judge_test
from memw_nb.routines.queries.finder import Env


@dataclass(eq=False)
class Track:
    """What is left of one demonstration, or of one round of its loop."""

    items: list[Event | Loop]
    env: Env
    atoms: Mapping[str, str]
    typed: frozenset[str]
    is_preferred: bool = False
    """Whether a person has pinned or edited it."""
    earlier: tuple[Event, ...] = ()
    varied: frozenset[str] = frozenset()

    @property
    def head(self) -> Event | Loop | None:
        return self.items[0] if self.items else None

    def example(self, event: Event | None = None) -> Example:
        event = event or self.items[0]  # type: ignore[assignment]
        assert isinstance(event, Event)
        return Example(event, self.env, self.atoms, self.typed, self.earlier, self.varied)

    def advance(self, count: int = 1) -> None:
        own = [
            [e for _, each in item.rounds for e in each] if isinstance(item, Loop) else [item]
            for item in self.items[:count]
        ]
        self.earlier, self.items = (*self.earlier, *(event for each in own for event in each)), self.items[count:]

    def bind(self, name: str, value: str) -> None:
        self.env, self.atoms = replace(self.env, values={**self.env.values, name: value}), {**self.atoms, name: value}

    def round(self, events: list[Event], name: str, member: str, earlier: Sequence[Event]) -> "Track":
        """One round of a loop that begins here, after the events of the `earlier` rounds."""
        atoms = {own: value for own, value in self.atoms.items() if own in self.env.values}
        track = replace(self, items=list(events), atoms=atoms, earlier=(*self.earlier, *earlier))
        track.bind(name, member)
        return track

    def holds(self, test: Test, at: int = 0) -> bool:
        """Whether a test holds on the screen of one of its next events; or on its last screen, if none is left."""
        item = self.items[at] if at < len(self.items) else None
        event = item.rounds[0][1][0] if isinstance(item, Loop) else item
        screen = event.before if event else self.earlier[-1].after if self.earlier else None
        try:
            return screen is not None and bool(judge_test(test, Observation(screen, self.env, is_whole=True)).holds)
        except Unfit:
            return False

    def leading(self, test: Callable[[Event], object]) -> list[Event]:
        """Its next events, as far as they pass a test."""
        return list(takewhile(lambda item: isinstance(item, Event) and test(item), self.items))  # type: ignore[arg-type]
