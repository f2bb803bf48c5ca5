"""Reading a session's folder: session.json, steps.jsonl and frames/. docs/formats.md describes it."""

import io
import json
import re
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from PIL import Image

from memw_nb import limits
from memw_nb.errors import FormatError, cause
from memw_nb.sessions.actions import action_from_dict
from memw_nb.sessions.frame import Frame, decode, stored_frame
from memw_nb.sessions.session import Session, Step
from memw_nb.sessions.step import requests_from_json
from memw_nb.sessions.tree import tree_from_json
from memw_nb.sessions.writer import FORMAT, FRAMES, HEADER, STEPS, VERSION


def read_session(path: Path, verify: bool = True) -> Session:
    """With `verify`, each image is decoded and checked against its key, which takes seconds for a hundred."""
    if missing := [name for name in (HEADER, STEPS) if not (path / name).is_file()]:
        raise FormatError(f"{path} is a session's folder, but has no {missing[0]}")
    session, expected = _read_header(path / HEADER)
    lines = (path / STEPS).read_bytes().splitlines(keepends=True)
    image = cache(partial(_read_image, path, verify))
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                session.steps.append(_read_step(limits.parse_json(line), image))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            if isinstance(error, json.JSONDecodeError) and number == len(lines) and not line.endswith(b"\n"):
                warnings.warn(f"{path / STEPS}, line {number}: the last step is cut off, and left out", stacklevel=3)
                return session
            raise FormatError(f"{path / STEPS}, line {number}: {cause(error)}") from None
    if expected not in (None, len(session)):
        warnings.warn(f"{path / STEPS} has {len(session)} steps, but {expected} were saved", stacklevel=3)
    return session


def _read_header(file: Path) -> tuple[Session, int | None]:
    """The session without its steps, and how many of those were saved."""
    try:
        header = limits.parse_json(file.read_bytes())
        if not isinstance(header, dict):
            raise ValueError("it is not a JSON object")
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']!r}, not {FORMAT!r}")
        if not isinstance(version := header["version"], int | float) or not version >= 1:
            raise ValueError(f"its version must be a number from 1 up, not {version!r}")
        if version <= VERSION:
            known = {name: header[name] for name in ("app", "success", "values") if name in header}
            return Session(header["task"], id=header["id"], **known), header.get("steps")
    except (ValueError, TypeError, KeyError) as error:
        raise FormatError(f"{file} is not a session's header: {cause(error)}") from None
    raise FormatError(f"{file} is of format {version}, and this memw_nb reads up to {VERSION}. Upgrade it.")


def _read_step(row: Any, image: Callable[[str], Callable[..., Frame]]) -> Step:
    def frame(entry: Any) -> Frame:
        if not isinstance(entry, dict):
            raise ValueError("a frame is an object with a key")
        if not isinstance(key := entry["key"], str) or not re.fullmatch("[0-9a-f]{32}", key):
            raise ValueError(f"{key!r} is not a frame's key")
        return image(key)(tree_from_json(entry.get("tree")))

    if not isinstance(row, dict):
        raise ValueError("each line must be one step, as a JSON object")
    action = None if row.get("action") is None else action_from_dict(row["action"])
    after = None if row.get("after") is None else frame(row["after"])
    downloads, requests = row.get("downloads") or 0, requests_from_json(row.get("requests"))
    return Step(frame(row["before"]), action, after, row.get("seconds") or 0, downloads=downloads, requests=requests)


def _read_image(path: Path, verify: bool, key: str) -> Callable[..., Frame]:
    """A function from a tree to the frame of this image."""
    file = path / FRAMES / f"{key}.png"
    if not file.is_file() or not file.resolve().is_relative_to(path.resolve()):
        raise ValueError(f"the image {file} is missing, or a link that leaves the folder")
    data = file.read_bytes()
    # A store trusts keys, so a picture that was swapped or edited must not pass under its old one.
    if verify and Frame(decode(data, file)).key != key:
        raise ValueError(f"{file} is not the picture that was saved")
    return partial(stored_frame, lambda: data, key, key, Image.open(io.BytesIO(data)).size)
