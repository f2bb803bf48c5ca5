"""Programs that end when we do, even if we are killed."""

import os
import shlex
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memw_nb.desktop.child import read_lines
from memw_nb.errors import DesktopError

Command = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

# A guard waits for the end of its input, which comes however we die. It leads the program's process group.
_GUARD = "trap '' TERM; read _; kill -s TERM 0; sleep 1; kill -s KILL 0"
_WINDOWS_GUARD = "import subprocess, sys; sys.stdin.read(); subprocess.run(['taskkill', '/T', '/F', '/PID', '{}'])"


class Window(NamedTuple):
    id: int
    title: str
    pid: int
    """0 where it is not known."""

    @property
    def is_notebook(self) -> bool:
        return "jupyter" in self.title.lower() or ".ipynb" in self.title


class Program:
    def __init__(
        self,
        command: Command,
        env: Mapping[str, str],
        cwd: str | os.PathLike[str] | None = None,
        fds: Sequence[int] = (),
    ) -> None:
        words = _words(command)
        self.name = Path(words[0]).name  # errors leave the arguments out: one may be a secret
        if cwd is not None and not Path(cwd).is_dir():
            raise DesktopError(f"Cannot start {self.name} in {cwd}: there is no such folder.")
        guard = None if sys.platform == "win32" else _start_guard(["/bin/sh", "-c", _GUARD], process_group=0)
        try:
            self._process = subprocess.Popen(
                words,
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=fds,
                process_group=guard.pid if guard else None,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except (OSError, ValueError) as error:
            if guard:
                guard.kill()
                guard.communicate()
            why = getattr(error, "strerror", error)
            raise DesktopError(f"Cannot start {words[0]}: {why}. Is it installed, and on the PATH?") from None
        guard = guard or _start_guard([sys.executable, "-c", _WINDOWS_GUARD.format(self._process.pid)])
        self._end = weakref.finalize(self, _end, self._process, guard, os.getpid())
        self._output: deque[bytes] = deque(maxlen=20)
        self._reader = threading.Thread(target=read_lines, args=(self._process.stderr, self._output), daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def close(self) -> None:
        self._end()

    def failure(self, what: str) -> DesktopError:
        code = self.exit_code
        if code is not None:
            self._reader.join(0.5)
            what += f" (signal {-code})" if code < 0 else f" (exit code {code})"
        output = b"".join(list(self._output)).decode(errors="replace").strip()[-2000:]
        return DesktopError(f"{self.name} {what}." + (f" Its last output:\n{output}" if output else ""))


def _words(command: Command) -> list[str]:
    if isinstance(command, str) and not Path(command).is_file():
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    else:
        words = [os.fspath(word) for word in ([command] if isinstance(command, str | os.PathLike) else command)]
    if not words:
        raise ValueError('launch() needs a command, such as "mousepad" or ["mousepad", "notes.txt"]')
    return words


def _start_guard(words: list[str], process_group: int | None = None) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=process_group,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _end(process: subprocess.Popen[bytes], guard: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:  # a fork of ours
        return
    if sys.platform == "win32":
        guard.communicate()
    else:
        for signal in (15, 9):  # ask, then insist
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal)
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        guard.communicate()
    process.kill()
    process.wait()
