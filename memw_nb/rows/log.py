"""The log of a task's rows: lines of JSON, each on disk before the work goes on. A row's last line counts."""

import json
import os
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
        self._whole = 0
        """How many of the file's bytes are whole lines."""

    def read(self) -> None:
        """Raises FormatError if the file is not this task's log. A last line that a kill cut short does not count."""
        if self.path and self.path.is_dir():
            raise FormatError(f"{self.path} is a folder, and a log is a file")
        data = self.path.read_bytes() if self.path and self.path.exists() else b""
        self.outcomes, self._whole = {}, data.rfind(b"\n") + 1
        if not data:
            return
        first, *lines = data.split(b"\n")
        if not lines or not first.startswith(json.dumps({"format": FORMAT})[:-1].encode()):
            raise FormatError(f"{self.path} is not a log of rows. Name a file that does not exist yet.")
        number = 1
        try:
            task = limits.parse_json(first)["task"]
            for line in lines[:-1]:
                number += 1
                if line.strip():
                    self._note(*_decoded(limits.parse_json(line)))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FormatError(
                f"{self.path}, line {number} is damaged, so it is not known which rows are done"
            ) from None
        if task != self._task:
            raise FormatError(f"{self.path} is the log of another task, {task!r}. Use that wording, or another log.")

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
            self.read()
            if self._whole:
                os.truncate(self.path, self._whole)
            else:
                write_atomically(self.path, _line({"format": FORMAT, "task": self._task}))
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
    return entry["row"], Outcome(entry["status"], entry["reason"], values, entry["finished"], *timing)
