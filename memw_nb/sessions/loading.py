"""`load`: sessions from a path."""

import os
from pathlib import Path

from memw_nb.errors import FormatError
from memw_nb.sessions.folder import HEADER, read_session
from memw_nb.sessions.session import Session


def load(path: str | os.PathLike[str]) -> list[Session]:
    """The session saved at a path, or all those saved under it."""
    root = Path(path).expanduser()
    if not root.exists():
        raise FileNotFoundError(f"{root} does not exist")
    headers = sorted(root.rglob(HEADER)) if root.is_dir() else []
    if not headers:
        raise FormatError(f"{root} holds no session: there is no {HEADER} in it")
    return [read_session(header.parent) for header in headers]
