"""The server's loop runs in a thread of its own, so that it hears of dialogs and downloads between requests."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memw_nb.desktop.child import serve
from memw_nb.desktop.web.server import Server


class Blocking:
    def __init__(self) -> None:
        self._server, self._loop = Server(), asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._server, name)
        return lambda **arguments: asyncio.run_coroutine_threadsafe(method(**arguments), self._loop).result()


if __name__ == "__main__":
    serve(server := Blocking())
    with suppress(Exception):  # it never started, or has quit
        server.quit()
