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
    if root.is_file():
        raise FormatError(f"{root} is a file; a session is a folder with a {HEADER} in it")
    # Hidden folders hold copies: Jupyter's checkpoints, and what a save left when it was killed.
    headers = sorted(h for h in root.rglob(HEADER) if not any(p.startswith(".") for p in h.relative_to(root).parts))
    if not headers:
        hint = ". It is a memory: open it with mw.Memory(path)." if (root / "memory.sqlite").exists() else ""
        raise FormatError(f"{root} holds no session: there is no {HEADER} in it{hint}")
    return [read_session(header.parent) for header in headers]
