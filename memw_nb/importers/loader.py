"""`load`: sessions from a path, in whichever format they are."""

import json
import os
import warnings
from pathlib import Path

from memw_nb.display import counted
from memw_nb.errors import FormatError
from memw_nb.importers import agentnet, droidbot, osworld, screenagent, screenshots, table
from memw_nb.importers.archive import unpacked
from memw_nb.importers.source import IMAGES, Source
from memw_nb.sessions.delimited import require_encoding
from memw_nb.sessions.folder import read_session
from memw_nb.sessions.session import Session
from memw_nb.sessions.writer import FRAMES, HEADER, STEPS

LOGS = (".json", ".jsonl")
PEEK_BYTES, PROBLEMS_SHOWN = 2**18, 5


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
        found = _read_tree(source := Source(given, encoding))
    elif given.suffix.lower() == ".zip":
        with unpacked(given, encoding) as source:
            found = _read_tree(source)
    else:
        found = _read_file(source := Source(given.parent, encoding), given)

    shown = "".join(f"\n  {problem}" for problem in source.problems[:PROBLEMS_SHOWN])
    if not found:
        if (given / "memory.sqlite").exists():
            raise FormatError(f"{given} holds no session. It is a memory: open it with mw.Memory(path).")
        known = f"there is no {HEADER}, screenshot, or ScreenAgent, OSWorld, AgentNet or DroidBot log in it"
        raise FormatError(f"{given} holds no session{' that can be read:' + shown if shown else ': ' + known}")
    if source.problems:
        lost = f"{counted(len(source.problems), 'thing')} in {given} could not be read"
        warnings.warn(f"{lost}; the result's .problems has the full list:{shown}", stacklevel=2)
    sessions = Sessions(found)
    sessions.problems = source.problems
    return sessions


def _read_tree(source: Source) -> list[Session]:
    if source.root.resolve().name == FRAMES and (source.root.resolve().parent / HEADER).exists():
        raise FormatError(f"{source.root} holds no session, only the images of one. Load the folder above it.")
    sessions: list[Session] = []
    logged: set[Path] = set()  # folders whose images belong to a log, and are not loose screenshots
    waiting = [source.root]
    while waiting:
        folder = waiting.pop()
        if (folder / "memory.sqlite").exists():
            continue
        if _is_ours(source, folder):
            sessions.append(_read_own(source, folder))
        elif droidbot.is_at(source, folder):
            sessions += droidbot.read(source, folder)
        else:
            found = _read_logs(source, folder, source.files(folder, *LOGS, *table.SUFFIXES))
            below = source.folders(folder)
            if found is not None:
                sessions += found
                logged |= {folder, *(path for path in below if _holds_images_of_a_log(source, path))}
            elif folder not in logged:
                sessions += screenshots.read(source, folder)
            for file in source.files(folder, ".zip"):
                source.note(file, "a zip within a folder or a zip is not opened; load it by itself")
            waiting += reversed(below)
    return sessions


def _read_file(source: Source, file: Path) -> list[Session]:
    if file.name in (HEADER, STEPS):
        raise FormatError(f"{file} is a file; a session is a folder. Load {file.parent}.")
    if file.name == droidbot.GRAPH:
        return droidbot.read(source, file.parent)
    if file.suffix.lower() in IMAGES:
        raise FormatError(f"{file} is one image. Load the folder that holds the screenshots.")
    if file.suffix.lower() in LOGS and screenagent.is_log(source.text(file, PEEK_BYTES)):
        return _read_logs(source, file.parent, source.files(file.parent, *LOGS)) or []
    return _read_logs(source, file.parent, [file]) or []


def _read_logs(source: Source, folder: Path, files: list[Path]) -> list[Session] | None:
    """The sessions that these files describe, or None if none of them is a log or a table of actions."""
    starts = {file: source.text(file, PEEK_BYTES) for file in files if file.suffix.lower() in LOGS}
    if any(map(screenagent.is_log, starts.values())):
        return screenagent.read(source, folder, list(starts))
    found = []
    for file, start in starts.items():
        if agentnet.is_log(start):
            found.append(agentnet.read(source, file))
        elif osworld.is_log(file, start):
            found.append(osworld.read(source, file))
        elif not start.strip():
            source.note(file, "the file is empty")
        elif file.stat().st_size < PEEK_BYTES:
            with source.noting(file):  # a log that is cut off early shows no sign of its format
                json.JSONDecoder().raw_decode(start.lstrip())
    for file in [] if found else files:
        if file.suffix.lower() in table.SUFFIXES and (rows := table.read_rows(source, file)) is not None:
            found.append(screenshots.read_with_actions(source, file, rows))
    return [session for sessions in found for session in sessions] if found else None


def _holds_images_of_a_log(source: Source, folder: Path) -> bool:
    return folder.name == "images" or any(file in source.frames for file in source.files(folder, *IMAGES))


def _is_ours(source: Source, folder: Path) -> bool:
    """Whether the folder is a session of ours, or most of one. Other tools write a session.json too."""
    if not (folder / HEADER).exists():
        return (folder / STEPS).is_file() and source.text(folder / STEPS, 99).startswith('{"before": {"key"')
    has_parts = (folder / STEPS).exists() or (folder / FRAMES).exists()
    return has_parts or "memw_nb" in source.text(folder / HEADER, PEEK_BYTES)


def _read_own(source: Source, folder: Path) -> Session:
    for file in [*source.files(folder, *LOGS), *source.files(folder / FRAMES, ".png")]:
        source.check(file)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        session = read_session(folder)
    source.problems += [source.named(warning.message) for warning in caught if warning.category is UserWarning]
    return session
