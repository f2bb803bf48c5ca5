"""`versions`: how a routine came to be as it is, and the way back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from html import escape

from memw_nb.errors import MemwError
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.routines.language.routine import Routine
from memw_nb.routines.library import UnknownTask, known


@dataclass(frozen=True, repr=False)
class Version:
    routine: Routine
    who: str
    """"demonstration", "person", "correction", or the name of the model whose rescue it was."""
    time: datetime | None
    diff: str
    """From the version before it."""

    def __repr__(self) -> str:
        return f"by {self.who}{f', {self.time:%Y-%m-%d %H:%M}' if self.time else ''}\n{self.diff or self.routine!s}"


class Versions:
    """A routine's versions, the oldest first. It is always up to date."""

    def __init__(self, memory: Memory, task: str) -> None:
        self._memory, self._task = memory, task
        known(memory, task)

    def _list(self) -> list[Version]:
        try:
            own = known(self._memory, self._task).versions
        except UnknownTask:  # its only version has been undone
            return []
        return [
            Version(
                routine,
                stored.who if stored else "demonstration",
                datetime.fromtimestamp(stored.created) if stored else None,
                own[i - 1][1].diff(routine) if i else "",
            )
            for i, (stored, routine) in enumerate(own)
        ]

    def undo(self) -> Routine:
        """Delete the newest version, and give its routine: `memory.add` brings it back."""
        found = known(self._memory, self._task)
        if (stored := found.versions[-1][0]) is None:
            raise MemwError("There is no version to undo: the routine is as its demonstrations give it")
        Experience(self._memory).drop_version(stored.id)
        return found.routine

    def __getitem__(self, position: int) -> Version:
        return self._list()[position]

    def __iter__(self) -> Iterator[Version]:
        return iter(self._list())

    def __len__(self) -> int:
        return len(self._list())

    def __repr__(self) -> str:
        return "\n\n".join(f"Version {i}, {version!r}".rstrip() for i, version in enumerate(self, 1))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def versions(memory: Memory, task: str) -> Versions:
    """List the versions of a task's routine. An edit, a correction and a model's rescue each give one.

    Parameters
    ----------
    memory
        It is changed only by `undo()`.
    task
        A remembered task, or a wording like one with other values.

    Returns
    -------
    list of Version
        Each has `routine`, `who`, `time` and `diff`. The list's `undo()` deletes the newest.

    Examples
    --------
    >>> [version.who for version in mw.versions(memory, "change settings")]
    ['demonstration']
    """
    return Versions(memory, task)
