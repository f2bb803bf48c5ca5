"""The child process of a `BrowserDesktop`. Points arrive and leave in the screenshot's pixels."""

import asyncio
import re
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.async_api import BrowserContext, Dialog, Error, Page, async_playwright

from memw_nb.desktop.child import Reply
from memw_nb.desktop.web import input as page_input
from memw_nb.desktop.web.dialogs import QuestionTab, reply
from memw_nb.desktop.web.downloads import keep
from memw_nb.desktop.web.settings import why_not_launched
from memw_nb.desktop.web.tab import PATIENCE, SLOW_PARTS, Tab, race, until
from memw_nb.desktop.web.traffic import Traffic
from memw_nb.desktop.web.tree import read_tree
from memw_nb.desktop.web.whole_page import Place, reveal
from memw_nb.errors import DesktopError

LEAST_WAIT, LAST_WAIT = 0.1, 1.2
"""Seconds that it takes to tell whether a page is ready; and that a debounce may take before a page is left."""
ERROR_PAGE = 2.0
"""Seconds that Chromium may take to show that a page cannot be opened."""
LOGIN_DAYS = 30


class Server:
    def __init__(self) -> None:
        self._traffic, self._may_be_busy, self._has_ended = Traffic(), False, False
        self._opened: list[Tab] = []
        self._questions: QuestionTab | None = None
        self._downloads: list[asyncio.Task[Any]] = []
        self._places: Sequence[Place] = ()

    async def start(self, launch: Any, look: Any, profile: str | None, downloads: str | None) -> None:
        """`launch` and `look` are Playwright's options for the browser and for its context."""
        self._launch, self._look, self._profile, self._scale = launch, look, profile, look["device_scale_factor"]
        self._folder = cache(lambda: downloads or tempfile.mkdtemp(prefix="memw-downloads-"))
        self._playwright = await async_playwright().start()
        try:
            self._context = context = await self._new_context(profile, launch)
        except Error as error:
            raise DesktopError(why_not_launched(error.message, profile)) from None
        await self._traffic.watch(context)
        for script in ("activity.js", "native_controls.js"):
            await context.add_init_script(path=Path(__file__).with_name(script))
        context.on("close", lambda _: setattr(self, "_has_ended", True))
        context.on("dialog", lambda _: None)  # without a listener, Playwright answers by itself
        context.on("page", self._adopt)
        for page in context.pages:
            self._adopt(page)
        if not self._opened:
            await context.new_page()

    async def _new_context(self, profile: str | None, launch: dict[str, Any]) -> BrowserContext:
        if profile:
            return await self._playwright.chromium.launch_persistent_context(profile, **launch, **self._look)
        return await (await self._playwright.chromium.launch(**launch)).new_context(**self._look)

    def _adopt(self, page: Page) -> None:
        for tab in self._opened:
            tab.opened_at = 0
        self._opened.append(Tab(page, self._look, partial(self._traffic.leave, page)))
        page.on("download", lambda file: self._downloads.append(asyncio.create_task(keep(file, self._folder))))

    @property
    def _tabs(self) -> list[Tab]:
        """The open tabs, from back to front."""
        if self._has_ended:
            raise DesktopError("The browser has ended. open(url) starts it again.")
        self._opened[:] = [tab for tab in self._opened if not tab.page.is_closed()]
        return self._opened

    @property
    def _front(self) -> Tab:
        """The newest tab, as a person would see it; or one with a question, which may hold up the others."""
        if not (tabs := self._tabs):
            raise DesktopError("The page has closed itself. Load another with open(url).")
        return next((tab for tab in reversed(tabs) if tab.question), tabs[-1])

    async def _question_of(self, tab: Tab) -> QuestionTab:
        """The page that draws this tab's question. It is in a second, headless browser, and shares nothing."""
        if self._questions is None:
            context = await self._new_context(None, self._launch | {"headless": True})
            self._questions = QuestionTab(await context.new_page(), self._look)
        await self._questions.show(tab)
        return self._questions

    async def act(self, kind: str, **arguments: Any) -> None:
        """Do an action of this kind, and attribute the requests that follow to it."""
        self._traffic.begin_action()
        self._may_be_busy = True
        try:
            if kind in ("open", "type", "key"):
                await getattr(self, kind)(**arguments)
            elif kind != "wait":
                point = {name: arguments[name] / self._scale for name in arguments.keys() & {"x", "y", "to_x", "to_y"}}
                await self._send(getattr(page_input, kind), **arguments | point)
        finally:
            self._traffic.end_action()

    async def ready(self, seconds: float) -> bool:
        async def settle() -> None:
            while True:
                await until(lambda: not traffic.is_loading or self._front.question, PATIENCE)
                tab = self._front
                if await tab.rests() and tab is self._front and (tab.question or not traffic.is_loading):
                    return
                await asyncio.sleep(0.005)

        traffic = self._traffic
        task = await race(settle(), max(seconds, LEAST_WAIT))
        self._may_be_busy = task.cancel() or bool(task.result())
        return not self._may_be_busy

    async def requests(self) -> list[Any]:
        return self._traffic.report()

    async def expects_request(self) -> bool:
        asking = (tab.ask_frames("expectsRequest()") for tab in self._tabs if not tab.is_held_up)
        tasks = [await race(each, 1) for each in asking]
        is_pending = any(not task.done() or (not task.exception() and any(task.result())) for task in tasks)
        return is_pending or bool(self._traffic.unanswered())

    async def finish(self) -> None:
        """Before a page is left: let what the last action sends go out, and wait for the answers to all but GET."""
        if self._may_be_busy and self._tabs:
            await race(self.ready(LAST_WAIT), 2 * LAST_WAIT)
        await until(lambda: set(self._traffic.unanswered()) <= {"GET"}, PATIENCE)

    async def quit(self) -> None:
        async def close() -> None:
            if self._profile:  # its session cookies, which hold many logins, get a date so that they are kept
                cookies: Any = await self._context.cookies()
                date = {"expires": time.time() + LOGIN_DAYS * 86400}
                await self._context.add_cookies([cookie | date for cookie in cookies if cookie["expires"] < 0])
            await self._context.close()

        await race(close(), 10)
        await self._playwright.stop()

    async def clear(self) -> None:
        """Dismiss every dialog, and replace the tab in front if it hangs or has crashed."""
        while asking := [tab for tab in self._tabs if tab.question]:
            await reply(asking[0], accepted=False)
            await until(lambda: asking[0].question, 0.1)
            if asking[0].question:  # it asks without end
                await asking[0].page.close()
        if self._tabs and not (tab := self._front).is_leaving:
            answer = await race(tab.page.evaluate("1"), 10, lambda: tab.is_held_up or tab.is_leaving)
            if tab.has_crashed or not (answer.done() or tab.is_leaving or tab.question):
                await self._context.new_page()
                await tab.page.close()
        if not self._tabs:
            await self._context.new_page()

    async def load(self, url: str, leave: bool = True) -> None:
        """Load an address. With `leave` it is no action of the user's, and "Leave this page?" is accepted."""
        tab = self._front
        if leave:
            self._traffic.begin_action(is_listed=False)
        loading = await race(tab.page.goto(url, timeout=1000 * PATIENCE), 2 * PATIENCE, lambda: tab.question)
        if leave and isinstance(tab.question, Dialog) and tab.question.type == "beforeunload":
            await reply(tab, accepted=True)
            await race(loading, 2 * PATIENCE, lambda: tab.question)
        error = loading.exception() if loading.done() else None
        if isinstance(error, Error) and "Download is starting" not in error.message:
            await until(lambda: not tab.is_loading, ERROR_PAGE)  # its arrival would cut the next load short
            raise DesktopError(f"Cannot open the page: {error.message.splitlines()[0]}")
        if leave:
            await tab.look(tab.capture)  # for a question to be drawn on

    async def open(self, url: str) -> None:
        tab = self._front
        if tab.question:
            raise DesktopError("The page is asking a question. Answer it before you open another.")
        await self.load(url if re.match("(?i)https?:", url) else _beside(tab.page.url, url), leave=False)

    async def evaluate(self, script: str) -> dict[str, Any]:
        """No script runs while a dialog is open, so dialogs are dismissed, and reported."""
        tab, dismissed = self._front, []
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
        return await self._see(Tab.capture)

    async def look(self) -> Reply:
        """A screenshot and its tree, which is read while the picture is drawn."""
        png, rows = await self._see(lambda tab: asyncio.gather(tab.capture(), read_tree(tab.page, self._scale)))
        return Reply(rows, png)

    async def tree(self, whole: bool = False) -> list[dict[str, Any]]:
        rows = await self._see(lambda tab: read_tree(tab.page, self._scale, whole))
        if whole:
            self._places = [(row["box"], *row.pop("source")) for row in rows]
        return rows

    async def reveal(self, x: int, y: int) -> list[int] | None:
        task = await race(reveal(self._places, x, y), SLOW_PARTS, lambda: self._front.is_leaving)
        point = task.result() if task.done() and not task.exception() else None
        return point and [int(side * self._scale) for side in point]

    async def question(self) -> str | None:
        question = self._front.question
        return question.type if isinstance(question, Dialog) else "file" if question else None

    async def downloads(self, seconds: float) -> tuple[list[Any], int]:
        """After waiting this long for downloads: how those ended that were not told yet, and how many are under way."""
        await until(lambda: all(task.done() for task in self._downloads), seconds)
        ended = [task.result() for task in self._downloads if task.done()]
        self._downloads = [task for task in self._downloads if not task.done()]
        return ended, len(self._downloads)

    async def type(self, text: str) -> None:
        for part in re.split(r"([\t\n])", text):
            for start in range(0, len(part), page_input.PIECE):
                await self._send(page_input.type_piece, piece=part[start : start + page_input.PIECE])

    async def key(self, names: list[str]) -> None:
        tabs, tab = self._tabs, self._front
        several = len(tabs) > 1 and not tab.question
        if several and names in (["ctrl", "w"], ["command", "w"]):
            await tab.page.close(run_before_unload=True)
            await until(lambda: tab.is_held_up, 5)
        elif several and names in (["ctrl", "tab"], ["ctrl", "shift", "tab"]):
            tabs[:] = [tabs[-1], *tabs[:-1]] if "shift" in names else [*tabs[1:], tabs[0]]
            await tabs[-1].page.bring_to_front()
        else:
            await self._send(page_input.key, names=names)

    async def _see(self, look: Callable[[Tab], Awaitable[Any]]) -> Any:
        """Apply `look` to the tab in front, or to the page that draws its question, until it gives a result."""
        while True:
            tab = self._front
            if (seen := await tab.look(partial(look, tab))) is not None:
                return seen
            if tab is self._front and (tab.question or tab.is_leaving):
                drawn = await self._question_of(tab)
                return await drawn.look(partial(look, drawn))

    async def _send(self, send: Callable[..., Awaitable[Any]], **arguments: Any) -> None:
        """Call a function of input.py on the tab in front, or on the page that draws its question."""
        tab = self._front
        if tab.question is None:
            await tab.send(send(tab, **arguments))
        else:
            await send(drawn := await self._question_of(tab), **arguments)
            await drawn.pass_answer(tab)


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
    """Serve requests. The event loop has its own thread, so that it hears of dialogs and downloads between them."""
    server, loop = Server(), asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def run(method: Callable[[], Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(method(), loop).result()

    serve(server, run)
    with suppress(Exception):  # it never started, or has quit
        run(server.quit)
