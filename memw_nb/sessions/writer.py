"""Writing a session: session.json, steps.jsonl and frames/. docs/formats.md describes it."""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from memw_nb.files import errors_naming, write_atomically
from memw_nb.sessions.actions import action_to_dict
from memw_nb.sessions.frame import Frame, png_of, stored_frame
from memw_nb.sessions.step import Recorded, Step, requests_to_json
from memw_nb.sessions.tree import tree_to_json
from memw_nb.sessions.wording import without_values

FORMAT, VERSION = "memw_nb session", 3
HEADER, STEPS, FRAMES = "session.json", "steps.jsonl", "frames"


def write_session(session: Recorded, path: Path, overwrite: bool) -> Path:
    if path.exists():
        if not overwrite:
            raise FileExistsError(f"{path} exists already. Choose another path, or pass overwrite=True.")
        if not path.is_dir() or {entry.name for entry in path.iterdir()} - {HEADER, STEPS, FRAMES, ".DS_Store"}:
            raise FileExistsError(f"{path} holds something other than a session, so it is not overwritten.")
    with errors_naming(path):
        _write_beside_and_rename(session, path)
    return path


def _write_beside_and_rename(session: Recorded, path: Path) -> None:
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


def require_unused(path: Path) -> Path:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(f"{path} exists already. Choose another path, or remove it.")
    return path


class SessionWriter:
    """Writes a session's folder as it grows, so that it can be loaded after a crash at any moment."""

    def __init__(self, session: Recorded, path: Path) -> None:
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

    def rewrite(self, steps: list[Step]) -> None:
        """Put these in place of all the steps, and delete the pictures that they no longer use."""
        rows = [_step_row(step, self._path).encode() for step in steps]
        write_atomically(self._path / STEPS, b"".join(rows))
        _write_header(self._session, self._path, counted=False)
        keys = [{frame.key for frame in (step.before, step.after) if frame} for step in steps]
        for key in (self._keys | self._last_keys).difference(*keys):
            (self._path / FRAMES / f"{key}.png").unlink(missing_ok=True)
        self._last_row, self._keys, self._last_keys = sum(map(len, rows[:-1])), set().union(*keys[:-1]), keys[-1]

    def on_disk(self, step: Step) -> Step:
        """A step that was written, with its pictures no longer in RAM."""

        def stored(frame: Frame) -> Frame:
            file = self._path / FRAMES / f"{frame.key}.png"
            return stored_frame(file.read_bytes, str(file), frame.key, frame.size, frame.tree)

        return replace(step, before=stored(step.before), after=step.after and stored(step.after))

    def close(self) -> None:
        _write_header(self._session, self._path)


def _write_header(session: Recorded, path: Path, counted: bool = True) -> None:
    header = {"format": FORMAT, "version": VERSION, "id": session.id, "task": session.task, "app": session.app}
    header |= {"success": session.success, **({"steps": len(session.steps)} if counted else {})}
    header |= {"values": session.values} if session.values else {}
    if not counted:  # a value in the wording may yet turn out to be a password
        header["task"] = without_values(session.task)
    write_atomically(path / HEADER, json.dumps(header, indent=2).encode())


def _step_row(step: Step, path: Path) -> str:
    """Write a step's images into the session's folder, and give its line for steps.jsonl."""

    def saved(frame: Frame) -> dict[str, Any]:
        if not (file := path / FRAMES / f"{frame.key}.png").exists():
            write_atomically(file, png_of(frame))
        return {"key": frame.key} | ({"tree": tree_to_json(frame.tree)} if frame.tree else {})

    action, after = step.action and action_to_dict(step.action), step.after and saved(step.after)
    row: dict[str, Any] = {"before": saved(step.before), "action": action, "after": after, "seconds": step.seconds}
    row |= {} if step.requests is None else {"requests": requests_to_json(step.requests)}
    return json.dumps(row | ({"downloads": step.downloads} if step.downloads else {})) + "\n"
