"""A Python child process that answers requests over its pipes.

A request is a JSON line, `{"op": "click", "args": {...}}`. Its reply is a JSON line with `result` or `error`, and
then `size` raw bytes. A size of -1 stands for the bytes that were sent last, as for a screen that has not changed.
The child exits when its input ends, so it does not outlive a killed kernel.
"""

import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from operator import attrgetter, call
from pathlib import Path
from typing import Any, NamedTuple

from memw_nb.desktop.processes import Process
from memw_nb.errors import DesktopError, MemwError, Stopped

# The child finds this very package, installed or not.
_LAUNCH = "import sys; sys.path.append(sys.argv[2]); from memw_nb.desktop.child import host; host(sys.argv[1])"


class Reply(NamedTuple):
    result: Any
    payload: bytes


class Child(Process):
    """Runs `main(serve)` of a module: see `host`. It is thread-safe, and ends when closed or collected."""

    def __init__(self, module: str, name: str, env: Mapping[str, str] | None = None) -> None:
        words = [sys.executable, "-P", "-X", "faulthandler", "-c", _LAUNCH, module, str(Path(__file__).parents[2])]
        # In a session of its own, so that interrupting a cell does not end it.
        super().__init__(name, words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, start_new_session=True)
        self._lock, self._requests = threading.Lock(), queue.SimpleQueue[tuple[str, Future] | None]()
        self._end_by(_stop, self._requests)
        # A thread gives timeouts on every system, and finishes an exchange whose caller was interrupted.
        threading.Thread(target=_exchange, args=(self._process, self._requests), daemon=True).start()

    def request(self, op: str, args: Mapping[str, Any] | None = None, timeout: float = 30) -> Reply:
        """Call the server's method `op`. A refusal, a crash and a timeout raise DesktopError; a timeout also kills."""
        with self._lock:
            if not self._end.alive:
                raise DesktopError(f"{self.name} is closed; make a new one")
            self._requests.put((json.dumps({"op": op, "args": args or {}}), answer := Future[Any]()))
            try:
                header, payload = answer.result(timeout)
            except TimeoutError:
                _reap(self._process, 0)
                raise self.failure(f"gave no answer to {op!r} in {timeout:g} s, and was stopped") from None
        if header is None:
            _reap(self._process)
            raise self.failure("has ended unexpectedly")
        if "error" in header:
            raise (Stopped if header["stopped"] else DesktopError)(header["error"])
        return Reply(header["result"], payload)


def _exchange(process: Any, requests: queue.SimpleQueue) -> None:
    """Resolve each request's future with its reply's header and payload. The header is None if the child has died."""
    last = b""
    with process.stdout, suppress(OSError), process.stdin:
        for line, answer in iter(requests.get, None):
            try:
                process.stdin.write(f"{line}\n".encode())
                process.stdin.flush()
                while not (reply := process.stdout.readline()).startswith(b'{"size"') and reply:
                    pass  # a site's start-up script may print
                size = (header := json.loads(reply))["size"]
                if size > 0 and len(last := process.stdout.read(size)) < size:
                    raise BrokenPipeError
                answer.set_result((header, last if size else b""))
            except (OSError, ValueError):
                answer.set_result((None, b""))


def _reap(process: subprocess.Popen[bytes], seconds: float = 2) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    process.kill()
    process.wait()


def _stop(process: subprocess.Popen[bytes], requests: queue.SimpleQueue) -> None:
    requests.put(None)
    _reap(process)


def host(module: str) -> None:
    """The child's side. The module's `main` is given `serve(server, run=call)`, which returns when the input ends.

    `serve` answers each request with `run(method)`, where the method is the server's attribute of that dotted name,
    with its arguments bound. A result may be JSON, bytes, or a `Reply` with both.
    """
    # Private copies of the pipes: a stray print cannot corrupt a reply, and on Windows a blocking read of the standard
    # input can deadlock the loading of a DLL.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def serve(server: object, run: Callable[[Callable[[], Any]], Any] = call) -> None:
        last = None
        for request in map(json.loads, requests):
            header, payload = _answer(server, run, **request)
            size, last = -1 if payload == last else len(payload), payload or last
            replies.write(json.dumps({"size": size, **header}).encode() + b"\n")
            replies.write(payload if size > 0 else b"")
            replies.flush()

    import_module(module).main(serve)
    os._exit(0)  # a listener's thread may wait for input for ever


def _answer(server: object, run: Callable[..., Any], op: str, args: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    try:
        result = run(partial(attrgetter(op)(server), **args))
    except MemwError as error:
        return {"error": str(error), "stopped": isinstance(error, Stopped)}, b""
    except Exception as error:
        detail = "" if "text" in args else f": {error}"  # it could quote a secret
        return {"error": f"{op!r} failed with {type(error).__name__}{detail}", "stopped": False}, b""
    if isinstance(result, Reply):
        return {"result": result.result}, result.payload
    return ({"result": None}, result) if isinstance(result, bytes) else ({"result": result}, b"")
