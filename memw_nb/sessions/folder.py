"""Our own session format: session.json, steps.jsonl and frames/. docs/formats.md describes it."""

import json
import os
import re
import shutil
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from memw_nb.errors import FormatError
from memw_nb.files import write_atomically
from memw_nb.sessions.actions import action_from_dict, action_to_dict
from memw_nb.sessions.frame import Frame, decode
from memw_nb.sessions.session import Session, Step
from memw_nb.sessions.tree import tree_from_json, tree_to_json

FORMAT, VERSION = "memw_nb session", 2
HEADER, STEPS, FRAMES = "session.json", "steps.jsonl", "frames"


def write_session(session: Session, path: Path, overwrite: bool) -> Path:
    if path.exists():
        if not overwrite:
            raise FileExistsError(f"{path} exists already. Choose another path, or pass overwrite=True.")
        if not path.is_dir() or {entry.name for entry in path.iterdir()} - {HEADER, STEPS, FRAMES, ".DS_Store"}:
            raise FileExistsError(f"{path} holds something other than a session, so it is not overwritten.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    try:
        (scratch / "new" / FRAMES).mkdir(parents=True)
        _write_header(session, scratch / "new")
        rows = [_step_row(step, scratch / "new") for step in session.steps]
        write_atomically(scratch / "new" / STEPS, "".join(rows).encode())
        if path.exists():
            path.rename(scratch / "old")
        (scratch / "new").rename(path)
    finally:
        if (scratch / "old").exists() and not path.exists():
            (scratch / "old").rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
    return path


def require_unused(path: Path) -> Path:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(f"{path} exists already. Choose another path, or remove it.")
    return path


class SessionWriter:
    """Writes a session's folder as it grows, so that it can be loaded after a crash at any moment."""

    def __init__(self, session: Session, path: Path) -> None:
        self._session, self._path = session, require_unused(path).resolve()
        self._last_row = 0
        self._keys: set[str] = set()
        self._last_keys: set[str] = set()
        (path / FRAMES).mkdir(parents=True)
        write_atomically(path / STEPS, b"")
        _write_header(session, path, counted=False)

    def append(self, step: Step) -> None:
        self._last_row = (self._path / STEPS).stat().st_size
        self._keys |= self._last_keys
        self._last_keys = set()
        self.replace_last(step)

    def replace_last(self, step: Step | None) -> None:
        row = _step_row(step, self._path).encode() if step else b""
        with (self._path / STEPS).open("r+b") as file:
            # One write covers all of the old line, so a crash leaves the old step or the new one.
            old = file.seek(0, os.SEEK_END) - self._last_row
            file.seek(self._last_row)
            file.write(row.ljust(old))
            file.flush()
            file.truncate(self._last_row + len(row))
            os.fsync(file.fileno())
        keys = {frame.key for frame in (step.before, step.after) if frame} if step else set()
        for key in self._last_keys - keys - self._keys:
            (self._path / FRAMES / f"{key}.png").unlink(missing_ok=True)
        self._last_keys = keys

    def on_disk(self, step: Step) -> Step:
        """A step that was written, with its pictures no longer in RAM."""

        def stored(frame: Frame) -> Frame:
            file = self._path / FRAMES / f"{frame.key}.png"
            return Frame._stored(file.read_bytes, str(file), frame.key, frame.size, frame.tree)

        return replace(step, before=stored(step.before), after=step.after and stored(step.after))

    def close(self) -> None:
        _write_header(self._session, self._path)


def _write_header(session: Session, path: Path, counted: bool = True) -> None:
    header = {"format": FORMAT, "version": VERSION, "id": session.id, "task": session.task, "app": session.app}
    header |= {"success": session.success, **({"steps": len(session)} if counted else {})}
    write_atomically(path / HEADER, json.dumps(header, indent=2).encode())


def _step_row(step: Step, path: Path) -> str:
    """Write a step's images into the session's folder, and give its line for steps.jsonl."""

    def saved(frame: Frame) -> dict[str, Any]:
        if not (file := path / FRAMES / f"{frame.key}.png").exists():
            write_atomically(file, frame._png())
        return {"key": frame.key} | ({"tree": tree_to_json(frame.tree)} if frame.tree else {})

    action, after = step.action and action_to_dict(step.action), step.after and saved(step.after)
    row = {"before": saved(step.before), "action": action, "after": after, "seconds": step.seconds}
    return json.dumps(row | ({"downloads": step.downloads} if step.downloads else {})) + "\n"


def read_session(path: Path) -> Session:
    session, expected = _read_header(path / HEADER)
    if not (path / STEPS).is_file():
        raise FormatError(f"{path} has {HEADER} but no {STEPS}")
    lines = (path / STEPS).read_bytes().splitlines(keepends=True)
    images: dict[str, Frame] = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                session.steps.append(_read_step(json.loads(line), path, images))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and number == len(lines) and not line.endswith(b"\n"):
                warnings.warn(f"{path / STEPS}, line {number}: the last step is cut off, and left out", stacklevel=3)
                return session
            raise FormatError(f"{path / STEPS}, line {number}: {_cause(error)}") from None
    if expected not in (None, len(session)):
        warnings.warn(f"{path / STEPS} has {len(session)} steps, but {expected} were saved", stacklevel=3)
    return session


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error})"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def _read_header(file: Path) -> tuple[Session, int | None]:
    """The session without its steps, and how many of those were saved."""
    try:
        header = json.loads(file.read_bytes())
        if not isinstance(header, dict):
            raise ValueError("it is not a JSON object")
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']!r}, not {FORMAT!r}")
        if not isinstance(version := header["version"], int | float) or not version >= 1:
            raise ValueError(f"its version must be a number from 1 up, not {version!r}")
        if version <= VERSION:
            session = Session(header["task"], app=header.get("app"), success=header.get("success"), id=header["id"])
            return session, header.get("steps")
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise FormatError(f"{file} is not a session's header: {_cause(error)}") from None
    raise FormatError(f"{file} is of format {version}, and this memw_nb reads up to {VERSION}. Upgrade it.")


def _read_step(row: Any, path: Path, images: dict[str, Frame]) -> Step:
    def frame(entry: Any) -> Frame:
        if not isinstance(entry, dict):
            raise ValueError("a frame is an object with a key")
        if not isinstance(key := entry["key"], str) or not re.fullmatch("[0-9a-f]{32}", key):
            raise ValueError(f"{key!r} is not a frame's key")
        if key not in images:
            images[key] = _read_image(path, key)
        return Frame._stored(images[key]._png, key, key, images[key].size, tree_from_json(entry.get("tree")))

    if not isinstance(row, dict):
        raise ValueError("each line must be one step, as a JSON object")
    action = None if row.get("action") is None else action_from_dict(row["action"])
    after = None if row.get("after") is None else frame(row["after"])
    return Step(frame(row["before"]), action, after, row.get("seconds") or 0, downloads=row.get("downloads") or 0)


def _read_image(path: Path, key: str) -> Frame:
    file = path / FRAMES / f"{key}.png"
    if not file.is_file() or not file.resolve().is_relative_to(path.resolve()):
        raise ValueError(f"the image {file} is missing, or a link that leaves the folder")
    data = file.read_bytes()
    frame = Frame(decode(data, file))
    # A store trusts keys, so a picture that was swapped or edited must not pass under its old one.
    if frame.key != key:
        raise ValueError(f"{file} is not the picture that was saved")
    return Frame._stored(lambda: data, str(file), key, frame.size)
