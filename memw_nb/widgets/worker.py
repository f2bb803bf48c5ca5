"""One thread for a widget's slow work, so that the kernel stays free."""

import threading
from collections import deque
from collections.abc import Callable


class Worker:
    """Does jobs in order. The thread lives only while there are jobs, and never holds up the kernel's exit."""

    def __init__(self, on_error: Callable[[Exception], None], on_idle: Callable[[], None] = lambda: None) -> None:
        self._on_error, self._on_idle = on_error, on_idle
        self._jobs: deque[Callable[[], object]] = deque()
        self._lock, self._idle = threading.RLock(), threading.Event()
        self._idle.set()
        self._thread: threading.Thread | None = None
        self.busy = False

    def submit(self, job: Callable[[], object]) -> None:
        with self._lock:
            self._jobs.append(job)
            if not self.busy:
                self.busy = True
                self._idle.clear()
                self._thread = threading.Thread(target=self._work, name="memw-widget", daemon=True)
                self._thread.start()

    def wait(self, timeout: float | None = None) -> bool:
        return self._idle.wait(timeout)

    def _work(self) -> None:
        while job := self._next():
            try:
                job()
            except Exception as error:
                self._on_error(error)

    def _next(self) -> Callable[[], object] | None:
        with self._lock:
            if self._jobs:
                return self._jobs.popleft()
            self.busy = False
        try:
            self._on_idle()  # not under the lock: it may wait for a thread that is about to submit
        finally:
            with self._lock:
                if self._thread is threading.current_thread():
                    self._idle.set()
        return None
