"""What the widgets that bring their own JavaScript share."""

import os
import re
import sys
import uuid
import warnings
from pathlib import Path

import anywidget
import traitlets

from memw_nb.errors import MemwError


def bundle(*names: str) -> str:
    """anywidget takes one module, so ours are joined, without their imports of each other. One defines `render`."""
    joined = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in (*names, "base.js"))
    return re.sub(r"(?m)^import .*$", "", joined)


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


class ScriptedWidget(anywidget.AnyWidget):
    _model_id: str | None
    _comm_id = traitlets.Unicode().tag(sync=True)

    def open(self) -> None:
        """base.js needs the id, and from the first message on."""
        self._comm_id = self._model_id = self._model_id or uuid.uuid4().hex
        super().open()
