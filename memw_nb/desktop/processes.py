"""Subprocesses that end when this process does, even if it is killed."""

import os
import shlex
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from memw_nb.errors import DesktopError

Command = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

# A guard waits for the end of its input, which comes however we die. It leads the program's process group.
_GUARD = "trap '' TERM; read _; kill -s TERM 0; sleep 1; kill -s KILL 0"
_WINDOWS_GUARD = "import subprocess, sys; sys.stdin.read(); subprocess.run(['taskkill', '/T', '/F', '/PID', '{}'])"
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class Window(NamedTuple):
    id: int
    title: str
    pid: int
    """0 where it is not known."""

    @property
    def is_notebook(self) -> bool:
        return "jupyter" in self.title.lower() or ".ipynb" in self.title


@contextmanager
def closed_on_error(thing: Any) -> Iterator[None]:
    try:
        yield
    except BaseException:
        thing.close()
        raise


class Process:
    """A subprocess whose last lines of stderr are kept for its errors, which call it `name`."""

    def __init__(self, name: str, words: Sequence[str], **options: Any) -> None:
        self.name, self._output = name, deque[bytes](maxlen=20)
        self._process = subprocess.Popen(words, stderr=subprocess.PIPE, creationflags=_OWN_GROUP, **options)
        self.pid = self._process.pid
        self._reader = threading.Thread(target=_read_lines, args=(self._process.stderr, self._output), daemon=True)
        self._reader.start()

    def _end_by(self, end: Callable[..., object], *arguments: object) -> None:
        """Make `close()` call `end(popen, *arguments)` once. So do collection and exit, but not in a fork."""
        process, owner = self._process, os.getpid()
        self._end = weakref.finalize(self, lambda: os.getpid() == owner and end(process, *arguments))

    def close(self) -> None:
        self._end()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    @property
    def running(self) -> bool:
        return self.exit_code is None

    def failure(self, what: str) -> DesktopError:
        """The error "NAME `what`.", with the exit code and the last output."""
        if (code := self.exit_code) is not None:
            self._reader.join(1)
            what += f" (signal {-code})" if code < 0 else f" (exit code {code})"
        output = b"".join(list(self._output)).decode(errors="replace").strip()[-2000:]
        return DesktopError(f"{self.name} {what}." + (f" Its last output:\n{output}" if output else ""))


class Program(Process):
    """A user's program. A guard process ends it and its children when this process dies."""

    def __init__(
        self,
        command: Command,
        env: Mapping[str, str],
        cwd: str | os.PathLike[str] | None = None,
        fds: Sequence[int] = (),
    ) -> None:
        words = _words(command)
        name = Path(words[0]).name  # errors leave the arguments out: one may be a secret
        if cwd is not None and not Path(cwd).is_dir():
            raise DesktopError(f"Cannot start {name} in {cwd}: there is no such folder.")
        guard = None if sys.platform == "win32" else _start_guard(["/bin/sh", "-c", _GUARD], process_group=0)
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        try:
            super().__init__(name, words, env=env, cwd=cwd, pass_fds=fds, process_group=guard and guard.pid, **quiet)
        except (OSError, ValueError) as error:
            if guard:
                guard.kill()
                guard.communicate()
            why = getattr(error, "strerror", error)
            raise DesktopError(f"Cannot start {words[0]}: {why}. Is it installed, and on the PATH?") from None
        self._end_by(_end, guard or _start_guard([sys.executable, "-c", _WINDOWS_GUARD.format(self.pid)]))


def _read_lines(pipe: IO[bytes], lines: deque[bytes]) -> None:
    with pipe:
        for line in pipe:
            lines.append(line)


def _words(command: Command) -> list[str]:
    if isinstance(command, str) and not Path(command).is_file():
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    else:
        words = [os.fspath(word) for word in ([command] if isinstance(command, str | os.PathLike) else command)]
    if not words:
        raise ValueError('launch() needs a command, such as "mousepad" or ["mousepad", "notes.txt"]')
    return words


def _start_guard(words: list[str], process_group: int | None = None) -> subprocess.Popen[bytes]:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(words, process_group=process_group, creationflags=_OWN_GROUP, **pipes)


def _end(process: subprocess.Popen[bytes], guard: subprocess.Popen[bytes]) -> None:
    for signal in () if sys.platform == "win32" else (15, 9):  # SIGTERM, then SIGKILL
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(guard.pid, signal)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
    guard.communicate()
    process.kill()
    process.wait()
