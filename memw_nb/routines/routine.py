"""A routine: what the demonstrations and corrections of one task have in common, as a person can read it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from memw_nb.display import counted
from memw_nb.memory.experience import FIRST
from memw_nb.perception.text import contains
from memw_nb.routines.acts import Act, Path, standing
from memw_nb.routines.branches import Fork
from memw_nb.routines.examples import parameters, words_of
from memw_nb.routines.vocabulary import headline
from memw_nb.sessions.actions import Type

if TYPE_CHECKING:
    import pandas as pd

DOUBTFUL = 0.3


class Line(NamedTuple):
    action: str
    then: str = ""
    step: int | None = None
    """Its id in the memory; None for the head of a loop or a branch."""


@dataclass(repr=False)
class Routine:
    """What the demonstrations and corrections of one task have in common, as a program that a person can read."""

    task: str
    """As it was asked for, with a placeholder where it names a secret."""
    paths: list[Path] = field(default_factory=list)
    """One for each demonstration that it follows, the preferred one last."""
    values: dict[str, str] = field(default_factory=dict, repr=False)
    """What the wording gives. It may hold secrets."""
    handlers: list[Act] = field(default_factory=list)
    """What demonstrations did about interruptions. They apply anywhere."""
    wording: str = ""
    forks: list[Fork] = field(default_factory=list)
    unknown: Exception | None = None
    """If no demonstration reads like the task: the error that says so."""

    @property
    def defaults(self) -> dict[str, str | None]:
        """Each parameter's value as last shown; None for a secret."""
        read = {name for act in self._acts for name in act.example.needs}
        return {name: value for name, value in self._shown_values() if name not in read}

    @property
    def _acts(self) -> list[Act]:
        return [own for path in self.paths for act in path for own in (act, *(act.loop.acts(2) if act.loop else ()))]

    def fork_at(self, path: Path, at: int) -> Fork | None:
        return next((fork for fork in self.forks if fork.is_at(path, at)), None)

    def _shown_values(self) -> list[tuple[str, str | None]]:
        examples = [way.example for act in self._acts for way in (act, *act.corrections)]
        return [pair for e in examples for pair in (*parameters(e.action, e.before), *e.values.items())]

    @property
    def params(self) -> list[str]:
        """The names of its parameters and secrets."""
        return list(self.defaults)

    @property
    def optional(self) -> set[str]:
        """The parameters that may be empty: each only fills a field, and no record is looked up by it."""
        filling, needed = set[str](), set[str]()
        for path in self.paths:
            end = max((at for at, act in enumerate(path) if act.check.commits), default=len(path))
            for at, act in enumerate(path):
                action, words = act.example.action, act.in_full()
                names = {name for name in self.defaults if f"{{{name}}}" in words}
                if isinstance(action, Type) and action.secret and action.name:
                    filling.add(action.name)
                elif isinstance(action, Type) and act.fills_field and len(names) == 1:
                    later = (t for each in path[at + 1 : end + 1] for t in each.example.before.tokens)
                    is_found = any("value" not in t.flags and contains(t.text, action.text.strip()) for t in later)
                    (needed if is_found else filling).update(names)
                else:
                    needed |= names
        return filling - needed

    @property
    def varying(self) -> frozenset[str]:
        """The words that its parameters have had."""
        repeats = [each.action for path in self.paths for act in path for each in (*act.repeats, *act.accepted)]
        typed = [action.text for action in repeats if isinstance(action, Type) and action.name]
        stale = [text for act in self._acts for text in act.example.stale]
        return words_of([*typed, *stale, *(value for _, value in self._shown_values())])

    @property
    def best_path(self) -> Path:
        return max(self.paths[::-1], key=standing, default=[])

    def table(self) -> "pd.DataFrame":
        """A row for each step, loop and branch: what it does, what it then checks for, and its id in the memory."""
        import pandas as pd

        rows = self.lines(self.best_path)
        return pd.DataFrame(rows, columns=Line._fields, index=range(1, len(rows) + 1))

    def lines(self, path: Path) -> list[Line]:
        return [Line(*line) for line in self._lines(path, 0)]

    def _lines(self, path: Path, start: int, taken: Fork | None = None) -> Iterator[tuple[str, str, int | None]]:
        for at in range(start, len(path) + 1):
            if (fork := self.fork_at(path, at)) and fork is not taken:
                for way in sorted(fork.ways, key=lambda way: (way is not fork.if_there, not way.signs)):
                    yield f"{fork.condition(way)}:", "", None
                    yield from _indented(list(self._lines(*way.start, fork)) or [("nothing more", "", None)])
                return
            for act in path[at : at + 1]:
                line = _newest(act).in_full() + _author(_newest(act)), str(_newest(act).check), act.shown.id
                if act.loop:
                    yield f"{act.loop}:", "", None
                    yield from _indented(self._lines([replace(own, lap=None) for own in act.loop.acts(1)], 0))
                elif act.lap is None:
                    yield line
                elif act.lap.number == 0:
                    if not at or path[at - 1].lap != act.lap:
                        yield f"for each {{{act.lap.name}}} of the {act.lap.of} named:", "", None
                    yield from _indented([line])

    def __repr__(self) -> str:
        shown = len(self.paths)
        runs = len({each.step.session for way in self.paths for act in way for each in act.repeats})
        lines = [(self.wording or self.task, f"{counted(shown, 'demonstration')}, {counted(runs, 'run')}")]
        lines += [(f"{i:<2} {action}", then and f"then {then}") for i, (action, then, _) in self.table().iterrows()]
        wide = max(len(left) for left, _ in lines) + 3
        return "\n".join([*(f"{left:<{wide}}{right}".rstrip() for left, right in lines), *self.handlers_in_words()])

    def handlers_in_words(self) -> list[str]:
        firsts = [fix for act in self.best_path for fix in act.corrections if fix.shown.role == FIRST]
        acts = (*firsts, *self.handlers)
        return list(
            dict.fromkeys(f"whenever {headline(a.example.before)} is in the way: {a}{_author(a)}" for a in acts)
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def _indented(lines: Iterable[tuple[str, str, int | None]]) -> list[tuple[str, str, int | None]]:
    return [(f"  {action}", then, step) for action, then, step in lines]


def _author(act: Act) -> str:
    step = act.shown
    return f" [model: {step.model}{'' if step.trusted else ', not approved'}]" if step.model else ""


def _newest(act: Act) -> Act:
    return act.ways[0]


def is_refuted(path: Path) -> bool:
    """It has failed lately, and more often than it has worked. To join it where a sound path is stuck does harm."""
    failing = any(
        all(w.shown.value < DOUBTFUL and w.shown.failures > w.shown.successes for w in act.ways) for act in path
    )
    return failing and not any(act.shown.pinned for act in path)
