"""The kernel's side of the widgets that bring their own JavaScript."""

import os
import re
import sys
import uuid
import warnings
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from memw_nb.errors import MemwError
from memw_nb.widgets.worker import Worker


def require_front_end() -> None:
    if "google.colab" in sys.modules:
        raise MemwError(
            "The panels do not work in Colab, which shows nothing that a thread sends. The same is at hand in cells: "
            "mw.record, agent.start and run.step, mw.routine, memory.table and states.plot."
        )
    if "VSCODE_CWD" in os.environ:
        warnings.warn(
            "VS Code fetches the panels' scripts from the network. If a panel stays empty, allow a source in its "
            "setting jupyter.widgetScriptSources, or use JupyterLab.",
            stacklevel=1,
        )


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, MemwError | ValueError) else f"{type(error).__name__}: {error}"


def bundle(*names: str) -> str:
    """These files of this folder as one text. anywidget takes one module, so their imports of each other go."""
    joined = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)
    return re.sub(r"(?m)^import .*$", "", joined)


class ScriptedWidget(anywidget.AnyWidget):
    """A widget whose script begins with base.js. The script's `ask` calls the `_do_` methods, one at a time."""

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

    def _call(self, call: str, args: dict[str, Any]) -> Any:
        return getattr(self, f"_do_{call}")(**args)
