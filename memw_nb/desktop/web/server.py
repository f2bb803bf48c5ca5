"""The child process of a `BrowserDesktop`. Points arrive and leave in the screenshot's pixels."""

import asyncio
import re
import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.async_api import Dialog, Error, async_playwright

from memw_nb.desktop.child import Reply
from memw_nb.desktop.web import input as page_input
from memw_nb.desktop.web.chromium import Chromium
from memw_nb.desktop.web.dialogs import reply
from memw_nb.desktop.web.settings import Settings
from memw_nb.desktop.web.tab import PATIENCE, SLOW_PARTS, Tab, race, until
from memw_nb.desktop.web.tree import read_tree
from memw_nb.desktop.web.whole_page import Place, reveal
from memw_nb.errors import DesktopError

LEAST_WAIT, LAST_WAIT = 0.1, 1.2
"""Seconds that it takes to tell whether a page is ready; and that a debounce may take before a page is left."""
ERROR_PAGE = 2.0
"""Seconds that Chromium may take to show that a page cannot be opened."""


class Server:
    _may_be_busy = False
    _places: Sequence[Place] = ()

    async def start(self, **options: Any) -> None:
        self._scale, self._playwright = options["scale"], await async_playwright().start()
        self._chromium = Chromium(self._playwright, Settings(**options))
        await self._chromium.launch()

    async def act(self, kind: str, **arguments: Any) -> None:
        """Do an action of this kind, and attribute the requests that follow to it."""
        self._chromium.traffic.begin_action()
        self._may_be_busy = True
        try:
            if kind in ("open", "type", "key"):
                await getattr(self, kind)(**arguments)
            elif kind != "wait":
                point = {name: arguments[name] / self._scale for name in arguments.keys() & {"x", "y", "to_x", "to_y"}}
                await self._send(getattr(page_input, kind), **arguments | point)
        finally:
            self._chromium.traffic.end_action()

    async def ready(self, seconds: float) -> bool:
        async def settle() -> None:
            while True:
                await until(lambda: not traffic.is_loading or self._chromium.front.question, PATIENCE)
                tab = self._chromium.front
                if await tab.rests() and tab is self._chromium.front and (tab.question or not traffic.is_loading):
                    return
                await asyncio.sleep(0.005)

        traffic = self._chromium.traffic
        task = await race(settle(), max(seconds, LEAST_WAIT))
        self._may_be_busy = task.cancel() or bool(task.result())
        return not self._may_be_busy

    async def requests(self) -> list[Any]:
        return self._chromium.traffic.report()

    async def expects_request(self) -> bool:
        asking = (tab.ask_frames("expectsRequest()") for tab in self._chromium.tabs if not tab.is_held_up)
        tasks = [await race(each, 1) for each in asking]
        is_pending = any(not task.done() or (not task.exception() and any(task.result())) for task in tasks)
        return is_pending or bool(self._chromium.traffic.unanswered())

    async def finish(self) -> None:
        """Before a page is left: let what the last action sends go out, and wait for the answers to all but GET."""
        if self._may_be_busy and self._chromium.tabs:
            await race(self.ready(LAST_WAIT), 2 * LAST_WAIT)
        await until(lambda: set(self._chromium.traffic.unanswered()) <= {"GET"}, PATIENCE)

    async def quit(self) -> None:
        await race(self._chromium.quit(), 10)
        await self._playwright.stop()

    async def clear(self) -> None:
        """Dismiss every dialog, and replace the tab in front if it hangs or has crashed."""
        chromium = self._chromium
        while asking := [tab for tab in chromium.tabs if tab.question]:
            await reply(asking[0], accepted=False)
            await until(lambda: asking[0].question, 0.1)
            if asking[0].question:  # it asks without end
                await asking[0].page.close()
        if chromium.tabs and not (tab := chromium.front).is_leaving:
            answer = await race(tab.page.evaluate("1"), 10, lambda: tab.is_held_up or tab.is_leaving)
            if tab.has_crashed or not (answer.done() or tab.is_leaving or tab.question):
                await chromium.new_tab()
                await tab.page.close()
        if not chromium.tabs:
            await chromium.new_tab()

    async def load(self, url: str, leave: bool = True) -> None:
        """Load an address. With `leave` it is no action of the user's, and "Leave this page?" is accepted."""
        tab = self._chromium.front
        if leave:
            self._chromium.traffic.begin_action(is_listed=False)
        loading = await race(tab.page.goto(url, timeout=1000 * PATIENCE), 2 * PATIENCE, lambda: tab.question)
        if leave and isinstance(tab.question, Dialog) and tab.question.type == "beforeunload":
            await reply(tab, accepted=True)
            await race(loading, 2 * PATIENCE, lambda: tab.question)
        error = loading.exception() if loading.done() else None
        if isinstance(error, Error) and "Download is starting" not in error.message:
            await until(lambda: not tab.is_loading, ERROR_PAGE)  # its arrival would cut the next load short
            raise DesktopError(f"Cannot open the page: {error.message.splitlines()[0]}")
        if leave:
            await tab.screenshot()  # for a question to be drawn on

    async def open(self, url: str) -> None:
        tab = self._chromium.front
        if tab.question:
            raise DesktopError("The page is asking a question. Answer it before you open another.")
        await self.load(url if re.match("(?i)https?:", url) else _beside(tab.page.url, url), leave=False)

    async def evaluate(self, script: str) -> dict[str, Any]:
        """No script runs while a dialog is open, so dialogs are dismissed, and reported."""
        tab, dismissed = self._chromium.front, []
        task = await race(tab.page.evaluate(script), PATIENCE, lambda: isinstance(tab.question, Dialog))
        # A script may end just before the dialog that it has set off.
        while not (await race(task, 0.2)).done() and isinstance(tab.question, Dialog):
            dismissed.append(tab.question.message)
            await reply(tab, accepted=False)
            if len(dismissed) > 20:
                raise DesktopError("The script cannot run: the page opens one dialog after another.")
            await race(task, PATIENCE, lambda: isinstance(tab.question, Dialog))
        if not task.done():
            raise DesktopError(f"The script did not end in {PATIENCE:g} s. open(url) loads the page again.")
        if isinstance(error := task.exception(), Error):
            raise DesktopError(f"The script failed: {error.message.splitlines()[0]}")
        return {"value": task.result(), "dismissed": dismissed}

    async def screenshot(self) -> bytes:
        return await self._see(Tab.screenshot)

    async def look(self) -> Reply:
        """A screenshot and its tree, which is read while the picture is drawn."""

        async def both(tab: Tab) -> Reply | None:
            seen = await tab.look(lambda: asyncio.gather(tab.capture(), read_tree(tab.page.main_frame, self._scale)))
            return seen and Reply(seen[1], seen[0])

        return await self._see(both)

    async def tree(self, whole: bool = False) -> list[dict[str, Any]]:
        rows = await self._see(lambda tab: tab.look(lambda: read_tree(tab.page.main_frame, self._scale, whole)))
        if whole:
            self._places = [(row["box"], *row.pop("source")) for row in rows]
        return rows

    async def reveal(self, x: int, y: int) -> list[int] | None:
        task = await race(reveal(self._places, x, y), SLOW_PARTS, lambda: self._chromium.front.is_leaving)
        point = task.result() if task.done() and not task.exception() else None
        return point and [int(side * self._scale) for side in point]

    async def question(self) -> str | None:
        question = self._chromium.front.question
        return question.type if isinstance(question, Dialog) else "file" if question else None

    async def downloads(self, seconds: float) -> dict[str, Any]:
        """The downloads saved and failed since the last call, after waiting this long for those under way."""
        downloads = self._chromium.downloads
        await until(lambda: not downloads.under_way, seconds)
        return {**downloads.take_news(), "under_way": len(downloads.under_way)}

    async def type(self, text: str) -> None:
        for part in re.split(r"([\t\n])", text):
            for start in range(0, len(part), page_input.PIECE):
                await self._send(page_input.type_piece, piece=part[start : start + page_input.PIECE])

    async def key(self, names: list[str]) -> None:
        chromium, tab = self._chromium, self._chromium.front
        several = len(chromium.tabs) > 1 and not tab.question
        if several and names in (["ctrl", "w"], ["command", "w"]):
            await tab.page.close(run_before_unload=True)
            await until(lambda: tab.is_held_up, 5)
        elif several and names in (["ctrl", "tab"], ["ctrl", "shift", "tab"]):
            await chromium.switch(backwards="shift" in names)
        else:
            await self._send(page_input.key, names=names)

    async def _see(self, look: Callable[[Tab], Awaitable[Any]]) -> Any:
        """Apply `look` to the tab in front, or to the page that draws its question, until it gives a result."""
        while True:
            tab = self._chromium.front
            if (seen := await look(tab)) is not None:
                return seen
            if tab is self._chromium.front and (tab.question or tab.is_leaving):
                return await look(await (await self._chromium.questions()).show(tab))

    async def _send(self, send: Callable[..., Awaitable[Any]], **arguments: Any) -> None:
        """Call a function of input.py on the tab in front, or on the page that draws its question."""
        tab = self._chromium.front
        if tab.question is None:
            await tab.send(send(tab, **arguments))
            return
        questions = await self._chromium.questions()
        await send(await questions.show(tab), **arguments)
        await questions.pass_answer(tab)


def _beside(shown: str, url: str) -> str:
    """The address of a file, which must lie in the folder of the page that is shown, or below it."""
    if not shown.startswith("file:"):
        raise DesktopError("Open takes a file only beside the page that is shown, and that page is no file.")
    folder = Path(url2pathname(urlsplit(shown).path)).parent.resolve()
    parts = urlsplit(url if url.lower().startswith("file:") else "")
    path = (folder / (url2pathname(parts.path) or url)).resolve()
    if parts.netloc or not path.is_relative_to(folder) or not path.is_file():
        raise DesktopError(f"Open takes a file only beside the page that is shown: {url} is no file in {folder}.")
    return urlsplit(path.as_uri())._replace(query=parts.query, fragment=parts.fragment).geturl()


def main(serve: Callable[..., None]) -> None:
    """The loop has a thread of its own, so that it hears of dialogs and downloads between requests."""
    server, loop = Server(), asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def run(method: Callable[[], Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(method(), loop).result()

    serve(server, run)
    with suppress(Exception):  # it never started, or has quit
        run(server.quit)
