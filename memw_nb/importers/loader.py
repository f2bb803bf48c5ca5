"""`load`: sessions from a path, in whichever format they are."""

import os
import warnings
from pathlib import Path

from memw_nb.errors import FormatError
from memw_nb.importers.archive import unpacked
from memw_nb.importers.formats import read_file, read_tree
from memw_nb.importers.source import Source
from memw_nb.sessions.delimited import require_encoding
from memw_nb.sessions.session import Session
from memw_nb.sessions.writer import HEADER

PROBLEMS_SHOWN = 5


class Sessions(list[Session]):
    """A list of sessions. `problems` names all that could not be read, each with its file and line."""

    problems: list[str]


def load(path: str | os.PathLike[str], *, encoding: str | None = None) -> Sessions:
    """Read recordings: our own, screenshots with an optional CSV, ScreenAgent, OSWorld, AgentNet or DroidBot.

    Parameters
    ----------
    path
        A recording's folder or main file, a folder of many in any mix of formats, or a zip of either.
    encoding
        That of its tables and logs, such as "cp1252", if they are not in UTF-8 or UTF-16.

    Returns
    -------
    list of Session
        They are not trusted. What could not be read gives one warning, and is listed in `.problems`.

    Raises
    ------
    ValueError
        If nothing there can be read, or it is past a limit.

    Examples
    --------
    >>> [loaded] = mw.load(session.save("demo"))
    >>> loaded.steps == session.steps
    True
    """
    require_encoding(encoding)
    given = Path(path).expanduser()
    if not given.exists():
        raise FileNotFoundError(f"{given} does not exist")
    if given.is_dir():
        source = Source(given, encoding)
        found = read_tree(source)
    elif given.suffix.lower() == ".zip":
        with unpacked(given, encoding) as source:
            found = read_tree(source)
    else:
        source = Source(given.parent, encoding)
        found = read_file(source, given)

    shown = "".join(f"\n  {problem}" for problem in source.problems[:PROBLEMS_SHOWN])
    if not found:
        if (given / "memory.sqlite").exists():
            raise FormatError(f"{given} holds no session. It is a memory: open it with mw.Memory(path).")
        known = f"there is no {HEADER}, screenshot, or ScreenAgent, OSWorld, AgentNet or DroidBot log in it"
        raise FormatError(f"{given} holds no session{' that can be read:' + shown if shown else ': ' + known}")
    if count := len(source.problems):
        warnings.warn(
            f"{count} {'thing' if count == 1 else 'things'} in {given} could not be read; "
            f"the result's .problems has the full list:{shown}",
            stacklevel=2,
        )
    sessions = Sessions(found)
    sessions.problems = source.problems
    return sessions
