"""Writing a session: as a folder, which docs/formats.md describes, or as one file."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from memw_nb.files import errors_naming, write_atomically
from memw_nb.sessions.actions import action_to_dict
from memw_nb.sessions.frame import Frame, png_of, stored_frame
from memw_nb.sessions.script import script_of
from memw_nb.sessions.step import Recorded, Step, requests_to_json
from memw_nb.sessions.tree import tree_to_json
from memw_nb.sessions.wording import without_values

FORMAT, VERSION = "memw_nb session", 3
HEADER, STEPS, FRAMES = "session.json", "steps.jsonl", "frames"


def write_session(session: Recorded, path: Path, overwrite: bool) -> Path:
    own = {HEADER, STEPS, FRAMES, ".DS_Store"}
    if overwrite and path.exists() and (not path.is_dir() or {entry.name for entry in path.iterdir()} - own):
        raise FileExistsError(f"{path} holds something other than a session, so it is not overwritten.")
    with _draft_of(path, overwrite) as draft:
        SessionWriter(session, draft).write(session.steps, is_final=True)
    return path


def export(session: Recorded, path: Path, overwrite: bool) -> Path:
    if (suffix := path.suffix.lower()) not in (".zip", ".py"):
        raise ValueError(f"Cannot export to {path}: the name must end in .zip (to share) or .py (a pyautogui script)")
    if path.is_dir():
        raise FileExistsError(f"{path} is a folder, so it is not overwritten.")
    with _draft_of(path, overwrite) as draft:
        if suffix == ".py":
            draft.write_text(script_of(session), "utf-8")
        else:
            folder = write_session(session, draft.with_name("session"), overwrite=False)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                for file in sorted(filter(Path.is_file, folder.rglob("*"))):
                    archive.write(file, file.relative_to(folder))
    return path


@contextmanager
def _draft_of(path: Path, overwrite: bool) -> Iterator[Path]:
    """A place to write a file or a folder, which is renamed to `path` at the end. A failure leaves what was there."""
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists already. Choose another path, or pass overwrite=True.")
    with errors_naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent, ignore_cleanup_errors=True) as home:
            new, old = Path(home, "new"), Path(home, "old")
            yield new
            try:
                if path.is_dir():
                    path.rename(old)
                new.replace(path)
            finally:
                if old.exists() and not path.exists():
                    old.rename(path)


def require_unused(path: Path) -> Path:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(f"{path} exists already. Choose another path, or remove it.")
    return path


class SessionWriter:
    """Writes a session's folder as it grows, so that it can be loaded after a crash at any moment."""

    def __init__(self, session: Recorded, path: Path) -> None:
        self._session, self._path = session, require_unused(path).resolve()
        self._written: list[tuple[Step, bytes]] = []
        self._header = b""
        (path / FRAMES).mkdir(parents=True)
        write_atomically(path / STEPS, b"")
        self._write_header()

    def write(self, steps: Sequence[Step], is_final: bool = False) -> list[Step]:
        """Make the folder hold just these steps, and return them with their pictures on disk instead of in RAM.

        Steps that the last call returned are not written again.
        """
        old = self._written
        same = next((i for i, (step, _) in enumerate(old) if i == len(steps) or steps[i] is not step), len(old))
        new = old[:same] + [(step, _row(step)) for step in map(self._on_disk, steps[same:])]
        if same < len(old) - 1:
            write_atomically(self._path / STEPS, _rows(new))
        elif same < max(len(old), len(new)):
            with (self._path / STEPS).open("r+b") as file:
                # One write covers all of the old last line, so a crash leaves the old step or the new one.
                file.seek(sum(len(row) for _, row in old[:same]))
                file.write(_rows(new[same:]).ljust(len(_rows(old[same:]))))
                file.flush()
                file.truncate(sum(len(row) for _, row in new))
                os.fsync(file.fileno())
        self._write_header(len(new) if is_final else None)
        for key in _frame_keys(old) - _frame_keys(new):
            (self._path / FRAMES / f"{key}.png").unlink(missing_ok=True)
        self._written = new
        return [step for step, _ in new]

    def _on_disk(self, step: Step) -> Step:
        def stored(frame: Frame) -> Frame:
            if not (file := self._path / FRAMES / f"{frame.key}.png").exists():
                write_atomically(file, png_of(frame))
            return stored_frame(file.read_bytes, str(file), frame.key, frame.size, frame.tree)

        return replace(step, before=stored(step.before), after=step.after and stored(step.after))

    def _write_header(self, final_steps: int | None = None) -> None:
        session = self._session
        # Until the end, a value in the wording may yet turn out to be a password.
        task = without_values(session.task) if final_steps is None else session.task
        header = {"format": FORMAT, "version": VERSION, "id": session.id, "task": task, "app": session.app}
        header |= {"success": session.success, **({} if final_steps is None else {"steps": final_steps})}
        header |= {"values": session.values} if session.values else {}
        if (data := json.dumps(header, indent=2).encode()) != self._header:
            write_atomically(self._path / HEADER, data)
            self._header = data


def _rows(written: list[tuple[Step, bytes]]) -> bytes:
    return b"".join(row for _, row in written)


def _frame_keys(written: list[tuple[Step, bytes]]) -> set[str]:
    return {frame.key for step, _ in written for frame in (step.before, step.after) if frame}


def _row(step: Step) -> bytes:
    def saved(frame: Frame) -> dict[str, Any]:
        return {"key": frame.key} | ({"tree": tree_to_json(frame.tree)} if frame.tree else {})

    action, after = step.action and action_to_dict(step.action), step.after and saved(step.after)
    row: dict[str, Any] = {"before": saved(step.before), "action": action, "after": after, "seconds": step.seconds}
    row |= {} if step.requests is None else {"requests": requests_to_json(step.requests)}
    return json.dumps(row | ({"downloads": step.downloads} if step.downloads else {})).encode() + b"\n"
