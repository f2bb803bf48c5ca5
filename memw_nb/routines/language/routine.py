"""`Routine`: a task's program, as frozen data that prints as its own text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from html import escape
from itertools import count
from typing import TYPE_CHECKING, TypeGuard

from memw_nb.routines.language.parser import UNSURE, parse
from memw_nb.routines.language.syntax import (
    ROW,
    Block,
    Do,
    ForEach,
    Line,
    Target,
    Value,
    in_words,
    look_name,
    names_in,
    parts_of,
)
from memw_nb.sessions.wording import sounds_secret

if TYPE_CHECKING:
    import pandas as pd

WIDEST = 64
"""A longer step does not push the other lines' checks to the right."""


@dataclass(frozen=True, init=False, repr=False)
class Routine:
    """A task's program. `str(routine)` is its text, and two routines are equal if they say the same.

    Parameters
    ----------
    text
        The task's wording, and then its lines. docs/routines.md describes the language.

    Raises
    ------
    ValueError
        For a fault in the text, with its line and what would fit there.

    Examples
    --------
    >>> mw.Routine("Archive {name}\\nclick the button 'Archive' in the row of {name}").params
    ['name']
    """

    _wording: Value
    _lines: tuple[Line, ...]
    _handlers: tuple[Block, ...]
    _declared: frozenset[tuple[str, str | None]]
    _doubts: tuple[str, ...] = field(compare=False)
    _spoken: tuple[tuple[str, str], ...] = field(compare=False)
    """What the task's wording gave, where `mw.routine` was asked with one. It is not printed."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"A routine is made of its text, not of a {type(text).__name__}. Try path.read_text()")
        parsed = parse(text)
        vars(self).update(vars(assemble(parsed.wording, parsed.lines, parsed.declared, parsed.doubts)))
        if not self._lines:
            raise ValueError("line 2: a step must follow the task's wording, such as: click the button 'Save'")
        used = set(names_in(lines_of(self)))
        if idle := [name for name in names_in(self._wording) if name not in used]:
            raise ValueError(f"line 1: no step uses {{{idle[0]}}}, so another value would change nothing")

    @property
    def task(self) -> str:
        """Its wording, with a `{name}` for each value."""
        return "".join(map(str, self._wording.parts))

    @property
    def params(self) -> list[str]:
        """The names of its parameters and secrets."""
        own = {line.name for line in parts_of(self._lines, ForEach)}
        own |= set(names_in([line.step.value for line in parts_of(self._lines, Do) if line.step.verb == "read"]))
        return [name for name in names_in([self._wording, self._lines, self._handlers]) if name not in own]

    @property
    def defaults(self) -> dict[str, str | None]:
        """The value of each parameter that has one; None for a secret."""
        known = dict(self._spoken) | dict(self._declared)
        secrets = [name for name in self.params if sounds_secret(name) and name not in _looked_for(self)]
        known = dict.fromkeys(secrets) | known
        return {name: known[name] for name in self.params if name in known}

    @property
    def doubts(self) -> list[str]:
        """What the demonstrations left open, each with the demonstration that would settle it."""
        return list(self._doubts)

    def table(self) -> "pd.DataFrame":
        """A row for each numbered line: what it does, whether it saves, and what it then checks."""
        import pandas as pd

        rows = {
            line.number: (
                text,
                isinstance(line, Do) and line.saves,
                in_words(line.check) if isinstance(line, Do) else "",
            )
            for text, line in outline(self._lines)
            if line
        }
        return pd.DataFrame(list(rows.values()), list(rows), ["action", "saves", "then"])

    def diff(self, other: "Routine") -> str:
        """The lines that `other` has changed, as a unified diff. It is empty if they are equal."""
        return "\n".join(list(unified_diff(plain_lines(self), plain_lines(other), lineterm=""))[2:])

    def __str__(self) -> str:
        return "\n".join(_printed(self, numbered=True)) + "\n"

    def __repr__(self) -> str:
        return str(self).rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def _looked_for(routine: Routine) -> set[str]:
    """The names by which a control or a way is chosen."""
    lines = list(parts_of(lines_of(routine), Line))
    targets = [(line.step.target, line.step.end) for line in lines if isinstance(line, Do)]
    return set(names_in([targets, [line.check for line in lines if isinstance(line, Block)]]))


def optional_params(routine: Routine) -> set[str]:
    """The parameters that may be empty: each only fills a field, and no record is looked up by it."""
    steps = [line.step for line in parts_of(routine._lines, Do)]
    entered = names_in([step.value for step in steps if step.verb in ("set", "type")])
    keys = names_in(
        [target.scopes or (target.kind == ROW and target.label) for target in parts_of(routine._lines, Target)]
    )
    keys += names_in([line.check for line in parts_of(routine._lines, Do) if line.step.verb == "set"])
    return set(entered) - _looked_for(routine) - set(keys) - set(names_in([s.value for s in steps if s.verb == "open"]))


def assemble(
    wording: Value,
    lines: Iterable[Line] = (),
    declared: Mapping[str, str | None] | None = None,
    doubts: Iterable[str] = (),
    spoken: Mapping[str, str] | None = None,
) -> Routine:
    """A routine of these parts. Its handlers are among the lines, which are numbered here."""
    lines, routine = list(lines), object.__new__(Routine)
    handlers = tuple(dict.fromkeys(filter(_is_handler, lines)))
    used = names_in([wording, lines])
    vars(routine).update(
        _wording=wording,
        _lines=_numbered([line for line in lines if not _is_handler(line)], count(1)),
        _handlers=handlers,
        _declared=frozenset(pair for pair in (declared or {}).items() if pair[0] in used),
        _doubts=tuple(dict.fromkeys(doubts)),
        _spoken=tuple((spoken or {}).items()),
    )
    return routine


def _is_handler(line: Line) -> TypeGuard[Block]:
    return isinstance(line, Block) and line.keyword == "whenever"


def revised(routine: Routine, lines: Iterable[Line] | None = None, doubts: Iterable[str] = ()) -> Routine:
    """The routine with other lines and handlers, or with more doubts."""
    lines = lines_of(routine) if lines is None else lines
    return assemble(
        routine._wording, lines, dict(routine._declared), [*routine._doubts, *doubts], dict(routine._spoken)
    )


def lines_of(routine: Routine) -> list[Line]:
    """A routine's numbered lines, and then its handlers."""
    return [*routine._lines, *routine._handlers]


def steps_in(routine: Routine) -> list[str]:
    """The text of each step, without its check."""
    return [str(line) for line in parts_of(lines_of(routine), Do)]


def _numbered(lines: Iterable[Line], numbers: Iterator[int]) -> tuple[Line, ...]:
    return tuple(
        replace(
            line,
            number=next(numbers),
            body=_numbered(line.body, numbers),
            otherwise=_numbered(line.otherwise, numbers),
        )
        for line in lines
    )


def outline(lines: Iterable[Line], indent: str = "") -> Iterator[tuple[str, Line | None]]:
    """Each line's text without its effect, indented. `otherwise:` is no line of its own."""
    for line in lines:
        yield f"{indent}{line}", line
        yield from outline(line.body, indent + "  ")
        if line.otherwise:
            yield f"{indent}otherwise:", None
            yield from outline(line.otherwise, indent + "  ")


def plain_lines(routine: Routine) -> list[str]:
    """A routine's text without numbers, padding and doubts, so that an edit changes only its own lines."""
    return list(_printed(routine, numbered=False))


def _printed(routine: Routine, numbered: bool) -> Iterator[str]:
    wording = routine._wording.written("#")
    yield re.sub("^ | $", r"\\U00000020", wording)
    yield from (UNSURE + " ".join(doubt.split()) for doubt in routine._doubts if numbered)
    for name, default in sorted(routine._declared):
        yield f"{{{name}}} is secret" if default is None else f"{{{name}}} is {Value.of(default)} unless given"
    steps = list(outline(routine._lines))
    margin = len(str(len(steps))) + 2
    rows = [(f"{line.number if line else '':<{margin}}" * numbered + text, line) for text, line in steps]
    wide = numbered * max((len(text) for text, _ in rows if len(text) <= WIDEST), default=0)
    for text, line in [*rows, *outline(routine._handlers)]:
        note = " ".join(line.note.split()) if line else ""  # a line break in it would begin a step
        ending = [line.effect if isinstance(line, Do) else "", note and f"# {note}"]
        yield "   ".join(filter(None, [text.ljust(wide), *ending])).rstrip()
    for look in dict.fromkeys(target.look for target in parts_of(lines_of(routine), Target) if target.look):
        yield f"{look_name(look)} = {look}"
