"""Detect the format of a folder or a file, and read it with that format's importer."""

import json
import warnings
from pathlib import Path

from memw_nb.errors import FormatError
from memw_nb.importers import agentnet, droidbot, osworld, screenagent, screenshots, table
from memw_nb.importers.source import IMAGES, Source
from memw_nb.sessions.folder import read_session
from memw_nb.sessions.session import Session
from memw_nb.sessions.writer import FRAMES, HEADER, STEPS

LOGS = (".json", ".jsonl")
PEEK_BYTES = 2**18


def read_tree(source: Source) -> list[Session]:
    if source.root.resolve().name == FRAMES and (source.root.resolve().parent / HEADER).exists():
        raise FormatError(f"{source.root} holds no session, only the images of one. Load the folder above it.")
    sessions: list[Session] = []
    logged: set[Path] = set()  # folders whose images belong to a log, and are not loose screenshots
    waiting = [source.root]
    while waiting:
        folder = waiting.pop()
        if (folder / "memory.sqlite").exists():
            continue
        if (folder / HEADER).exists() and _is_ours(source, folder):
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


def read_file(source: Source, file: Path) -> list[Session]:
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
    """Whether the folder's session.json is ours. Other tools write a file of that name too."""
    return (
        (folder / STEPS).exists() or (folder / FRAMES).exists() or "memw_nb" in source.text(folder / HEADER, PEEK_BYTES)
    )


def _read_own(source: Source, folder: Path) -> Session:
    for file in [*source.files(folder, *LOGS), *source.files(folder / FRAMES, ".png")]:
        source.check(file)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        session = read_session(folder)
    source.problems += [source.named(warning.message) for warning in caught if warning.category is UserWarning]
    return session
