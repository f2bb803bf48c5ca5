"""The program on Qt's offscreen platform, driven through its standard input and output.

A request is a JSON line with `id`, `op` and `args`. A reply is a JSON line with `id`, and `result` or `error`,
followed by `size` raw bytes. The process ends when its input does.
"""

import contextlib
import json
import os
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO

from PySide6.QtCore import QObject, Qt, Signal, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from . import inspection
from .look import SCREEN, Look
from .screen import Screen
from .theme import THEMES, apply_theme, set_up


class Server(QObject):
    received = Signal(bytes)

    def __init__(self, app: QApplication, replies: BinaryIO) -> None:
        super().__init__()
        self.app, self.replies = app, replies
        self.screen: Screen | None = None
        self.received.connect(self.answer, Qt.ConnectionType.QueuedConnection)

    def listen(self, requests: BinaryIO) -> None:
        for line in requests:
            self.received.emit(line)
        os._exit(0)  # even if the main thread is busy

    def answer(self, line: bytes) -> None:
        request = json.loads(line)
        reply, payload = {"id": request["id"]}, memoryview(b"")
        try:
            result = self.run(request["op"], request["args"])
            reply["result"], payload = (None, result) if isinstance(result, memoryview) else (result, payload)
        except ValueError as error:
            reply["error"] = str(error)
        self.replies.write(json.dumps({**reply, "size": len(payload)}).encode() + b"\n")
        self.replies.write(payload)
        self.replies.flush()

    def run(self, op: str, args: dict[str, Any]) -> Any:
        if op == "reset":
            look, old = Look(**args), self.screen
            if old:
                old.close()
            if not old or old.main.look.theme != look.theme:
                apply_theme(self.app, THEMES[look.theme])
            self.screen = Screen(look)
            return None
        if not (screen := self.screen):
            raise ValueError("the first request must be a reset")
        if op == "screenshot":
            return screen.paint().constBits()
        if op == "truth":
            return inspection.truth(screen.main)
        if op == "tree":
            return inspection.tree(screen.main, screen.rect)
        actions: dict[str, Any] = {
            each.__name__: each
            for each in (screen.click, screen.hover, screen.drag, screen.scroll, screen.type, screen.key)
        }
        actions[op](**args)
        return screen.settle()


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


def main() -> None:
    # Private copies of the pipes: stray prints cannot corrupt a reply, and on Windows
    # a blocking read of the standard input can deadlock the loading of a DLL.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.excepthook = _crash
    qInstallMessageHandler(_report)
    app = _offscreen_app()
    server = Server(app, replies)
    threading.Thread(target=server.listen, args=(requests,), daemon=True).start()
    app.exec()


if __name__ == "__main__":
    main()
