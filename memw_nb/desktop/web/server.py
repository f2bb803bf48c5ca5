"""Playwright, answering a `BrowserDesktop`."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.async_api import Dialog, Error, Page, async_playwright

from memw_nb.desktop.child import Reply
from memw_nb.desktop.web import input as hands
from memw_nb.desktop.web.chromium import Chromium
from memw_nb.desktop.web.dialogs import reply
from memw_nb.desktop.web.downloads import Downloads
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

    async def start(
        self,
        browser: str,
        size: list[int],
        scale: float,
        dark: bool,
        profile: str | None,
        headless: bool,
        downloads: str | None,
        sandbox: bool,
    ) -> None:
        self._scale, self._downloads = scale, Downloads(downloads)
        self._playwright = await async_playwright().start()
        self._chromium = Chromium(self._playwright, browser, size, scale, dark, sandbox)
        await self._chromium.launch(profile, headless, self._downloads)

    async def act(self, kind: str, **arguments: Any) -> None:
        """Do an action, by the method of this name, so that what it causes is known as its own."""
        self._chromium.traffic.begin_action()
        self._may_be_busy = True
        try:
            await getattr(self, kind)(**arguments)
        finally:
            self._chromium.traffic.end_action()

    async def wait(self) -> None:
        """Nothing, but an action all the same."""

    async def ready(self, seconds: float) -> bool:
        async def settle() -> None:
            while True:
                await until(lambda: not traffic.is_loading or self._chromium.front.question, PATIENCE)
                tab = self._chromium.front
                if await tab.rests() and tab is self._chromium.front and (tab.question or not traffic.is_loading):
                    return
                await asyncio.sleep(0.005)

        traffic = self._chromium.traffic
        task = await race(settle(), lambda: False, max(seconds, LEAST_WAIT))
        self._may_be_busy = task.cancel() or bool(task.result())
        return not self._may_be_busy

    async def requests(self) -> list[Any]:
        return self._chromium.traffic.report()

    async def expects_request(self) -> bool:
        asking = (tab.ask_frames("expectsRequest()") for tab in self._chromium.tabs if not tab.is_held_up)
        tasks = [await race(each, lambda: False, 1) for each in asking]
        is_pending = any(not task.done() or (not task.exception() and any(task.result())) for task in tasks)
        return is_pending or bool(self._chromium.traffic.unanswered())

    async def finish(self) -> None:
        """Before a page is left: let what the last action sends go out, and wait for the answers to all but GET."""
        if self._may_be_busy and self._chromium.tabs:
            await race(self.ready(LAST_WAIT), lambda: False, 2 * LAST_WAIT)
        await until(lambda: set(self._chromium.traffic.unanswered()) <= {"GET"}, PATIENCE)

    async def quit(self) -> None:
        await race(self._chromium.quit(), lambda: False, 10)
        await self._playwright.stop()

    async def clear(self) -> None:
        """Leave a tab in front that answers."""
        chromium = self._chromium
        while asking := [tab for tab in chromium.tabs if tab.question]:
            await reply(asking[0], accepted=False)
            await until(lambda: asking[0].question, 0.1)
            if asking[0].question:  # it asks without end
                await asking[0].page.close()
        if chromium.tabs and not (tab := chromium.front).is_leaving:
            answer = await race(tab.page.evaluate("1"), lambda: tab.is_held_up or tab.is_leaving, 10)
            if tab.has_crashed or not (answer.done() or tab.is_leaving or tab.question):
                await chromium.new_tab()
                await tab.page.close()
        if not chromium.tabs:
            await chromium.new_tab()

    async def load(self, url: str, leave: bool = True) -> None:
        """With `leave`, a page that asks whether to leave is told yes."""
        tab = self._chromium.front
        if leave:
            self._chromium.traffic.begin_action(is_listed=False)
        loading = await race(tab.page.goto(url, timeout=1000 * PATIENCE), lambda: tab.question, 2 * PATIENCE)
        if leave and isinstance(tab.question, Dialog) and tab.question.type == "beforeunload":
            await reply(tab, accepted=True)
            await race(loading, lambda: tab.question, 2 * PATIENCE)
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
        task = await race(tab.page.evaluate(script), lambda: isinstance(tab.question, Dialog), PATIENCE)
        # A script may end just before the dialog that it has set off.
        while not (await race(task, lambda: False, 0.2)).done() and isinstance(tab.question, Dialog):
            dismissed.append(tab.question.message)
            await reply(tab, accepted=False)
            if len(dismissed) > 20:
                raise DesktopError("The script cannot run: the page opens one dialog after another.")
            await race(task, lambda: isinstance(tab.question, Dialog), PATIENCE)
        if not task.done():
            raise DesktopError(f"The script did not end in {PATIENCE:g} s. open(url) loads the page again.")
        if isinstance(error := task.exception(), Error):
            raise DesktopError(f"The script failed: {error.message.splitlines()[0]}")
        return {"value": task.result(), "dismissed": dismissed}

    async def screenshot(self) -> Reply:
        return Reply(None, await self._see(Tab.screenshot))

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
        task = await race(reveal(self._places, x, y), lambda: self._chromium.front.is_leaving, SLOW_PARTS)
        point = task.result() if task.done() and not task.exception() else None
        return point and [int(side * self._scale) for side in point]

    async def question(self) -> str | None:
        question = self._chromium.front.question
        return question.type if isinstance(question, Dialog) else "file" if question else None

    async def downloads(self, seconds: float) -> dict[str, Any]:
        """What has come since the last call, once those under way have ended or time is up."""
        await until(lambda: not self._downloads.under_way, seconds)
        return {**self._downloads.take_news(), "under_way": len(self._downloads.under_way)}

    async def click(self, x: int, y: int, button: str, count: int, keys: list[str]) -> None:
        await self._send(hands.click, x / self._scale, y / self._scale, button, count, hands.key_names(keys))

    async def hover(self, x: int, y: int) -> None:
        await self._send(lambda page: page.mouse.move(x / self._scale, y / self._scale))

    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._send(hands.drag, *(side / self._scale for side in (x, y, to_x, to_y)))

    async def scroll(self, x: int, y: int, dy: int, dx: int) -> None:
        await self._send(hands.scroll, x / self._scale, y / self._scale, dy, dx)

    async def type(self, text: str) -> None:
        for part in re.split(r"([\t\n])", text):
            for start in range(0, len(part), hands.PIECE):
                await self._send(hands.type_piece, part[start : start + hands.PIECE])

    async def key(self, names: list[str]) -> None:
        keys, chromium = "+".join(hands.key_names(names)), self._chromium
        tab = chromium.front
        several = len(chromium.tabs) > 1 and not tab.question
        if several and names in (["ctrl", "w"], ["command", "w"]):
            await tab.page.close(run_before_unload=True)
            await until(lambda: tab.is_held_up, 5)
        elif several and names in (["ctrl", "tab"], ["ctrl", "shift", "tab"]):
            await chromium.switch(backwards="shift" in names)
        else:
            await self._send(lambda page: page.keyboard.press(keys))

    async def _see(self, look: Callable[[Tab], Awaitable[Any]]) -> Any:
        while True:
            tab = self._chromium.front
            if (seen := await look(tab)) is not None:
                return seen
            if tab is self._chromium.front and (tab.question or tab.is_leaving):
                return await look(await (await self._chromium.questions()).show(tab))

    async def _send(self, input: Callable[..., Awaitable[Any]], *arguments: Any) -> None:
        tab = self._chromium.front
        if tab.question is None:
            await tab.send(input(tab.page, *arguments))
            return
        questions = await self._chromium.questions()
        page: Page = (await questions.show(tab)).page
        await input(page, *arguments)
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
