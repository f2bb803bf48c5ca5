"""Our own session format: session.json, steps.jsonl and frames/. docs/formats.md describes it."""

import json
import re
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

from memw_nb.errors import FormatError
from memw_nb.files import write_atomically
from memw_nb.sessions.actions import action_from_dict, action_to_dict
from memw_nb.sessions.frame import Frame, decode
from memw_nb.sessions.session import Session, Step
from memw_nb.sessions.tree import tree_from_json, tree_to_json

FORMAT, VERSION = "memw_nb session", 1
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
        begin_session(session, scratch / "new")
        rows = [step_row(step, scratch / "new") for step in session.steps]
        write_atomically(scratch / "new" / STEPS, "".join(rows).encode())
        if path.exists():
            path.rename(scratch / "old")
        (scratch / "new").rename(path)
    finally:
        if (scratch / "old").exists() and not path.exists():
            (scratch / "old").rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
    return path


def begin_session(session: Session, path: Path) -> None:
    (path / FRAMES).mkdir(parents=True)
    header = {"format": FORMAT, "version": VERSION, "id": session.id, "task": session.task, "app": session.app}
    write_atomically(path / HEADER, json.dumps(header | {"success": session.success}, indent=2).encode())
    (path / STEPS).touch()


def step_row(step: Step, path: Path) -> str:
    """Write a step's images into the session's folder, and give its line for steps.jsonl."""

    def saved(frame: Frame) -> dict[str, Any]:
        if not (file := path / FRAMES / f"{frame.key}.png").exists():
            write_atomically(file, frame._png())
        return {"key": frame.key, "size": frame.size} | ({"tree": tree_to_json(frame.tree)} if frame.tree else {})

    action, after = step.action and action_to_dict(step.action), step.after and saved(step.after)
    return json.dumps({"before": saved(step.before), "action": action, "after": after, "seconds": step.seconds}) + "\n"


def read_session(path: Path) -> Session:
    session = _read_header(path / HEADER)
    if not (path / STEPS).is_file():
        raise FormatError(f"{path} has {HEADER} but no {STEPS}")
    lines = (path / STEPS).read_bytes().splitlines(keepends=True)
    images: dict[str, bytes] = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                session.steps.append(_read_step(json.loads(line), path, images))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and number == len(lines) and not line.endswith(b"\n"):
                warnings.warn(f"{path / STEPS}, line {number}: the last step is cut off, and left out", stacklevel=3)
                break
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise FormatError(f"{path / STEPS}, line {number}: {cause}") from None
    return session


def _read_header(file: Path) -> Session:
    try:
        header = json.loads(file.read_bytes())
        if header["format"] != FORMAT or not isinstance(header["version"], int):
            raise ValueError(f"its format is not {FORMAT!r} with a version number")
        newer = header["version"] > VERSION
        if not newer:
            success = None if header.get("success") is None else bool(header["success"])
            return Session(header["task"], app=header.get("app"), success=success, id=str(header["id"]))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FormatError(f"{file} is not a session's header: {cause}") from None
    raise FormatError(f"{file} is of format {header['version']}, and this memw_nb reads up to {VERSION}. Upgrade it.")


def _read_step(row: dict[str, Any], path: Path, images: dict[str, bytes]) -> Step:
    def frame(entry: dict[str, Any]) -> Frame:
        key = entry["key"]
        if not re.fullmatch("[0-9a-f]{32}", key):
            raise ValueError(f"{key!r} is not a frame's key")
        file = path / FRAMES / f"{key}.png"
        if key not in images:
            if not file.is_file() or not file.resolve().is_relative_to(path.resolve()):
                raise ValueError(f"the image {file} is missing, or a link that leaves the folder")
            images[key] = file.read_bytes()
            # A store trusts keys, so a picture that was swapped or edited must not pass under its old one.
            if Frame(decode(images[key], file)).key != key:
                raise ValueError(f"{file} is not the picture that was saved")
        data = images[key]
        return Frame._stored(lambda: data, str(file), key, entry["size"], tree_from_json(entry.get("tree")))

    action = None if row.get("action") is None else action_from_dict(row["action"])
    after = None if row.get("after") is None else frame(row["after"])
    return Step(frame(row["before"]), action, after, float(row.get("seconds") or 0))
