"""A Python child process that answers requests over its pipes.

A request is one JSON line: `{"id": 1, "op": "click", "args": {...}}`. Its reply is one JSON line with the same `id`,
and `result` or `error`; if it has a `size`, that many raw bytes follow. The child must exit when its input ends:
that is what ends it when this process is killed.
"""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from memw_nb.errors import DesktopError, Stopped


class Reply(NamedTuple):
    result: Any
    payload: bytes


class Child:
    """Runs `python -m module`; errors call it `name`. It is thread-safe, and ends when closed or collected."""

    def __init__(self, module: str, name: str, env: Mapping[str, str] | None = None) -> None:
        self._name, self._lock, self._last_id = name, threading.Lock(), 0
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[tuple[dict[str, Any], bytes] | None] = queue.SimpleQueue()
        self._stderr: deque[bytes] = deque(maxlen=20)
        # The child finds this very package, installed or not, and no module of the working directory.
        launch = (
            "import runpy, sys; sys.path.append(sys.argv.pop()); runpy.run_module(sys.argv.pop(), run_name='__main__')"
        )
        root = str(Path(__file__).parents[2])
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-X", "faulthandler", "-c", launch, module, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            # A group of its own, so that interrupting a cell does not end it.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stop = weakref.finalize(self, _stop, process, self._requests, os.getpid())
        # Threads give timeouts on every system. They must not refer to self, or it would never be collected.
        threads = [
            threading.Thread(target=_write_requests, args=(process.stdin, self._requests), daemon=True),
            threading.Thread(target=_read_replies, args=(process.stdout, self._replies), daemon=True),
            threading.Thread(target=read_lines, args=(process.stderr, self._stderr), daemon=True),
        ]
        for thread in threads:
            thread.start()
        self._stderr_reader = threads[-1]

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def request(self, op: str, args: Mapping[str, Any] | None = None, timeout: float = 30) -> Reply:
        """Ask and wait. A refusal, a crash and a timeout are each a DesktopError; a timeout also ends the child."""
        with self._lock:
            if not self._stop.alive:
                raise DesktopError(f"{self._name} is closed; make a new one")
            self._last_id += 1
            self._requests.put(json.dumps({"id": self._last_id, "op": op, "args": args or {}}).encode() + b"\n")
            deadline = time.monotonic() + timeout
            while True:
                try:
                    received = self._replies.get(timeout=max(0, deadline - time.monotonic()))
                except queue.Empty:
                    self._process.kill()
                    raise self._failure(f"gave no answer to {op!r} in {timeout:g} s, and was stopped") from None
                if received is None:
                    self._replies.put(None)  # for the next request
                    raise self._failure("has ended unexpectedly")
                header, payload = received
                if header["id"] != self._last_id:  # the answer to an interrupted request
                    continue
                if "error" in header:
                    raise (Stopped if header.get("stopped") else DesktopError)(header["error"])
                return Reply(header.get("result"), payload)

    def close(self) -> None:
        self._stop()

    def _failure(self, what: str) -> DesktopError:
        code = _reap(self._process)
        self._stderr_reader.join(1)
        output = b"".join(list(self._stderr)).decode(errors="replace").strip()[-2000:]
        return DesktopError(
            f"{self._name} {what} (exit code {code})." + (f" Its last output:\n{output}" if output else "")
        )


def serve(server: object) -> None:
    """The child's side: answer each request with the server's method of that name, until the input ends."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    for line in sys.stdin.buffer:
        request, payload = json.loads(line), b""
        try:
            result = getattr(server, request["op"])(**request["args"])
            if isinstance(result, Reply):
                result, payload = result
            header = {"result": result, "size": len(payload)}
        except DesktopError as error:
            header = {"error": str(error), "stopped": isinstance(error, Stopped)}
        except Exception as error:
            detail = "" if "text" in request["args"] else f": {error}"  # it could quote a secret
            header = {"error": f"The desktop failed at {request['op']!r} with {type(error).__name__}{detail}"}
        replies.write(json.dumps({"id": request["id"], **header}).encode() + b"\n")
        replies.write(payload)
        replies.flush()


def _write_requests(pipe: IO[bytes], requests: "queue.SimpleQueue[bytes | None]") -> None:
    with contextlib.suppress(OSError), pipe:  # the reader reports a dead child
        for request in iter(requests.get, None):
            pipe.write(request)
            pipe.flush()


def _read_replies(pipe: IO[bytes], replies: "queue.SimpleQueue[tuple[dict[str, Any], bytes] | None]") -> None:
    with pipe:
        for line in pipe:
            try:
                header = json.loads(line)
            except ValueError:
                continue  # a library's greeting, printed on import
            if isinstance(header, dict) and "id" in header:
                payload = pipe.read(header.get("size", 0))
                if len(payload) == header.get("size", 0):
                    replies.put((header, payload))
    replies.put(None)


def read_lines(pipe: IO[bytes], lines: deque[bytes]) -> None:
    with pipe:
        for line in pipe:
            lines.append(line)


def _reap(process: subprocess.Popen[bytes]) -> int:
    try:
        return process.wait(2)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


def _stop(process: subprocess.Popen[bytes], requests: "queue.SimpleQueue[bytes | None]", owner: int) -> None:
    if os.getpid() == owner:  # not in a fork of ours
        requests.put(None)
        _reap(process)
