"""The program on Qt's offscreen platform, as a server for the Sandbox's requests."""

import contextlib
import json
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from .look import SCREEN, Look
from .screen import Screen
from .theme import THEMES, apply_theme, set_up


class Server(QObject):
    """Every request but `reset` is for a method of `screen`."""

    called = Signal(object, object)

    def __init__(self, app: QApplication) -> None:
        super().__init__()
        self.app = app
        self.screen: Screen | None = None
        self.called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def reset(self, **options: Any) -> None:
        look, old = Look(**options), self.screen
        if old:
            old.close()
        if not old or old.main.look.theme != look.theme:
            apply_theme(self.app, THEMES[look.theme])
        self.screen = Screen(look)

    def run(self, method: Callable[[], Any]) -> Any:
        """Call a method on Qt's thread, and wait for its result."""
        self.called.emit(method, result := Future[Any]())
        return result.result()

    def _call(self, method: Callable[[], Any], result: Future) -> None:
        value = method()
        if value is None and self.screen:  # an action, whose effects the next request must see
            self.screen.settle()
        result.set_result(value)


def _offscreen_app() -> QApplication:
    size = {"name": "sandbox", "x": 0, "y": 0, "width": SCREEN[0], "height": SCREEN[1], "logicalDpi": 96}
    # A relative name, because Qt splits its platform string at the colon of a Windows path.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("screen.json").write_text(json.dumps({"windowFrameMargins": False, "screens": [size]}))
        app = QApplication(["SalesDataProcessor", "-platform", "offscreen:configfile=screen.json"])
    app.setQuitOnLastWindowClosed(False)
    app.setCursorFlashTime(0)  # the same state gives the same pixels
    set_up(app)
    return app


def _crash(*error: Any) -> None:
    """Qt would carry on after an exception in a slot, and hide the bug."""
    traceback.print_exception(*error)
    sys.stderr.flush()
    os._exit(1)


def _report(kind: object, context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):  # offscreen's chatter would bury a real error
        print(message, file=sys.stderr, flush=True)


def main(serve: Callable[..., None]) -> None:
    """`serve(server, run)` answers requests until there are no more."""
    sys.excepthook = _crash
    qInstallMessageHandler(_report)
    server = Server(app := _offscreen_app())

    def answer() -> None:
        try:
            serve(server, server.run)
        finally:
            os._exit(0)

    threading.Thread(target=answer).start()
    app.exec()
