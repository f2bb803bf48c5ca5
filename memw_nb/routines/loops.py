"""A loop is unrolled before it runs, so that each round is steps like any others, and its end is known."""

from dataclasses import dataclass, replace

from memw_nb import limits
from memw_nb.perception.text import same_value, same_wording
from memw_nb.routines.acts import Act, Lap, Path
from memw_nb.routines.examples import Example
from memw_nb.routines.rounds import EveryRow, Round
from memw_nb.routines.scanning import Rows, Unreadable
from memw_nb.sessions.actions import Click, Read, Type

ROW = "row"


def numbered(name: str, i: int) -> str:
    return f"{name}_{i + 1}" if i else name


def acts_of(path: Path, steps: list[Example]) -> Path:
    return [act for act in path if any(act.shown is step.step for step in steps)]


def with_rounds(path: Path, rounds: list[Round], instead: Path) -> Path:
    """A path with other acts in the place of a loop's."""
    own = acts_of(path, [step for each in rounds for step in (*each.body, *each.between)])
    return [*path[: path.index(own[0])], *instead, *(act for act in path[path.index(own[0]) :] if act not in own)]


def unrolled(path: Path, rounds: list[Round], name: str, count: int) -> Path:
    """A round that was not shown is done like the last one that was. Each has its own names for what it reads."""
    acts, taken = [], set[str]()
    for i in range(count):
        between = rounds[min(i, len(rounds) - 2)].between if i + 1 < count else []
        own = acts_of(path, rounds[min(i, len(rounds) - 1)].body) + acts_of(path, between)
        reads = [act.example.action.name for act in own if isinstance(act.example.action, Read)]
        names = {name: numbered(name, i)} | {read: numbered(read, i * (read in taken)) for read in reads}
        taken.update(reads)
        acts += [replace(_renamed(act, names), lap=Lap(name, i, count)) for act in own]
    return acts


def _renamed(act: Act, names: dict[str, str]) -> Act:
    def renamed(example: Example) -> Example:
        action = example.action
        if isinstance(action, Click | Type | Read) and action.name in names:
            action = replace(action, name=names[action.name])
        values = {names.get(name, name): value for name, value in example.values.items()}
        return replace(example, action=action, values=values, needs=frozenset(names.get(n, n) for n in example.needs))

    fixes = [_renamed(fix, names) for fix in act.corrections]
    return replace(act, example=renamed(act.example), corrections=fixes, accepted=list(map(renamed, act.accepted)))


@dataclass
class RowLoop:
    """The steps for every row of a table. Its rows are listed first, and then found by their keys."""

    shown: EveryRow
    path: Path
    """The demonstration's."""

    def acts(self, count: int) -> Path:
        return unrolled(self.path, self.shown.rounds, ROW, count)

    def keys(self, table: Rows) -> list[str]:
        names, *rows = table

        def position(column: str | int) -> int:
            found = (i for i, name in enumerate(names) if i == column or same_wording(name, str(column)))
            if (at := next(found, None)) is None:
                raise Unreadable(f"it has no column {column!r}")
            return at

        every, only = [row[position(self.shown.column)] for row in rows], self.shown.only
        keys = [
            key
            for key, row in zip(every, rows, strict=True)
            if not only or same_value(row[position(only[0])], only[1], any_case=True)
        ]
        if len(keys) > limits.LISTED_VALUES:
            raise Unreadable(f"it has {len(keys):,} rows, and a loop's limit is {limits.LISTED_VALUES:,}")
        if (twice := next((key for key in keys if not key or every.count(key) > 1), None)) is not None:
            raise Unreadable(f"its rows cannot be told apart: {twice!r} does not name just one")
        return keys

    def __str__(self) -> str:
        only = self.shown.only
        return f"for every {{{ROW}}} of the table" + (f" whose {only[0]!r} is {only[1]!r}" if only else "")
