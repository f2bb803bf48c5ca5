"""The log of a task's rows: lines of JSON, each on disk before the work goes on. A row's last line counts."""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from memw_nb import limits
from memw_nb.errors import FormatError, MemwError
from memw_nb.files import write_atomically
from memw_nb.sessions.delimited import as_typed

FORMAT = "memw_nb rows 1"


@dataclass
class Outcome:
    status: str
    reason: str
    values: dict[str, str | pd.DataFrame] = field(default_factory=dict)
    finished: bool = False
    """Whether its own run came to the end, and so left nothing half entered."""
    started: str | None = None
    """When its run began, in ISO form with the time zone."""
    seconds: float | None = None
    run: str | None = None
    """The id of its run's session in the memory."""


class RowLog:
    """The outcomes of a task's rows. Without a path, they are kept in RAM only."""

    def __init__(self, path: str | os.PathLike[str] | None, task: str) -> None:
        self.path, self._task = None if path is None else Path(path).expanduser().absolute(), task
        self.outcomes: dict[str, Outcome] = {}
        """By the row's key, in the order in which they were worked on."""

    def read(self) -> bytes:
        """Read the outcomes, and return the file's whole lines. Raises FormatError if it is not this task's log."""
        if self.path and self.path.is_dir():
            raise FormatError(f"{self.path} is a folder, and a log is a file")
        data, self.outcomes = self.path.read_bytes() if self.path and self.path.exists() else b"", {}
        if not (lines := data.removeprefix(BOM_UTF8).splitlines(keepends=True)):
            return b""
        if json.dumps(FORMAT).encode() not in lines[0]:
            raise FormatError(f"{self.path} is not a log of rows. Name a file that does not exist yet.")
        for number, line in enumerate(lines, 1):
            try:
                if number == 1:
                    task = limits.parse_json(line)["task"]
                elif line.strip():
                    self._note(*_decoded(limits.parse_json(line)))
            except (ValueError, LookupError, TypeError, AttributeError):
                if number == 1 or line.endswith((b"\n", b"\r")):
                    cause = "is damaged, so it is not known which rows are done"
                    raise FormatError(f"{self.path}, line {number} {cause}") from None
                lines.pop()  # a kill has cut the last line short
        if task != self._task:
            raise FormatError(f"{self.path} is the log of another task, {task!r}. Use that wording, or another log.")
        return b"".join(line.rstrip() + b"\n" for line in lines)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Lock the log against other runs, and read it."""
        if self.path is None:
            yield
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(f"{self.path}.lock", thread_local=False).acquire(blocking=False)
        except Timeout:
            raise MemwError(f"Another run is using the log {self.path}. Wait for it to end.") from None
        with lock:
            whole = self.read() or _line({"format": FORMAT, "task": self._task})
            if not self.path.exists() or self.path.read_bytes() != whole:
                write_atomically(self.path, whole)
            yield

    def write(self, key: str, outcome: Outcome) -> None:
        if self.path:
            values = {
                name: value if isinstance(value, str) else value.to_dict("split")
                for name, value in outcome.values.items()
            }
            with self.path.open("ab") as file:
                file.write(_line({"row": key, **vars(outcome), "values": values}))
                file.flush()
                os.fsync(file.fileno())
        self._note(key, outcome)

    def _note(self, key: str, outcome: Outcome) -> None:
        if key in self.outcomes and self.outcomes[key].status != "done":
            del self.outcomes[key]
        self.outcomes[key] = outcome


def _line(entry: dict[str, Any]) -> bytes:
    return f"{json.dumps(entry)}\n".encode()


def _decoded(entry: dict[str, Any]) -> tuple[str, Outcome]:
    values = {name: v if isinstance(v, str) else pd.DataFrame(**v) for name, v in entry["values"].items()}
    timing = map(entry.get, ("started", "seconds", "run"))
    return as_typed(entry["row"]), Outcome(entry["status"], entry["reason"], values, entry["finished"], *timing)
