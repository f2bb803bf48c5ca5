"""What all widgets share in the kernel: a worker for slow calls, and the link to their JavaScript."""

import os
import re
import sys
import threading
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from memw_nb.errors import MemwError


def require_front_end() -> None:
    if "google.colab" in sys.modules:
        raise MemwError(
            "The panels do not work in Colab, which shows nothing that a thread sends. The same is at hand in cells: "
            "mw.record, agent.start and run.step, mw.routine, memory.table and states.plot."
        )
    if "VSCODE_CWD" in os.environ:
        way = "If a panel stays empty, allow a source in its setting jupyter.widgetScriptSources, or use JupyterLab."
        warnings.warn(f"VS Code fetches the panels' scripts from the network. {way}", stacklevel=1)


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, MemwError | ValueError) else f"{type(error).__name__}: {error}"


def bundle(*names: str) -> str:
    """These files of this folder as one text. anywidget takes one module, so their imports of each other go."""
    joined = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)
    return re.sub(r"(?m)^import .*$", "", joined)


class Worker:
    """Does jobs in order, so that the kernel stays free. Its threads never hold up the kernel's exit."""

    def __init__(self, on_error: Callable[[Exception], None], on_idle: Callable[[], None] = lambda: None) -> None:
        self._on_error, self._on_idle, self._lock = on_error, on_idle, threading.Lock()
        self._last: threading.Thread | None = None
        self.busy = False

    def submit(self, job: Callable[[], object]) -> None:
        with self._lock:
            self.busy = True
            (thread := threading.Thread(target=self._do, args=(job, self._last), daemon=True)).start()
            self._last = thread

    def wait(self, timeout: float | None = None) -> bool:
        while (last := self._last) and last.is_alive():  # a job may submit another
            last.join(timeout)
            if last.is_alive():
                return False
        return True

    def _do(self, job: Callable[[], object], earlier: threading.Thread | None) -> None:
        if earlier:
            earlier.join()
        try:
            job()
        except Exception as error:
            self._on_error(error)
        finally:
            with self._lock:
                self.busy = self._last is not threading.current_thread()
        if not self.busy:
            self._on_idle()


class ScriptedWidget(anywidget.AnyWidget):
    """A widget whose script begins with base.js. Its `ask` calls `_call(call, args)`, one at a time."""

    _model_id: str | None
    _comm_id = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        self._worker = Worker(lambda error: self.log.error("%s", error))
        super().__init__(**traits)
        self.on_msg(lambda _widget, message, _buffers: self._hear(message))

    def open(self) -> None:
        """base.js needs the id, and from the first message on."""
        self._comm_id = self._model_id = self._model_id or uuid.uuid4().hex
        super().open()

    def _hear(self, message: dict[str, Any]) -> None:
        self._worker.submit(lambda: self._answer(**message))

    def _answer(self, id: float, call: str, args: dict[str, Any]) -> None:
        try:
            self.send({"id": id, "result": self._call(call, args)})
        except Exception as error:
            self.send({"id": id, "error": in_words(error)})
