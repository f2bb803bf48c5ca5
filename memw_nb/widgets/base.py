"""What the widgets that bring their own JavaScript share."""

import re
import uuid
from pathlib import Path

import anywidget
import traitlets


def bundle(*names: str) -> str:
    """anywidget takes one module, so ours are joined, without their imports of each other. One defines `render`."""
    joined = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in (*names, "base.js"))
    return re.sub(r"(?m)^import .*$", "", joined)


class ScriptedWidget(anywidget.AnyWidget):
    _model_id: str | None
    _comm_id = traitlets.Unicode().tag(sync=True)

    def open(self) -> None:
        """base.js needs the id, and from the first message on."""
        self._comm_id = self._model_id = self._model_id or uuid.uuid4().hex
        super().open()
