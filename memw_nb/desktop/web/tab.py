"""One page of the browser. Chromium leaves a request unanswered when a navigation or a dialog gets in its way."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Dialog, Error, FileChooser, Page

from memw_nb.errors import DesktopError

PATIENCE = 30.0
"""Seconds after which a page counts as hung."""
SLOW_SERVER, SLOW_PARTS = 10.0, 3.0
"""Seconds that a look waits for the next page to begin, and then for its styles and pictures."""


async def race(work: Awaitable[Any], seconds: float, unless: Callable[[], object] = bool) -> "asyncio.Future[Any]":
    """Return the work's task once it is done, time is up, or `unless()` holds. Unfinished work goes on."""
    task, deadline = asyncio.ensure_future(work), time.monotonic() + seconds
    task.add_done_callback(lambda task: task.cancelled() or task.exception())  # nobody may be left to ask
    while not task.done() and not unless() and time.monotonic() < deadline:
        await asyncio.wait([task], timeout=0.02)
    return task


async def until(condition: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)


class Tab:
    def __init__(self, page: Page, look: dict[str, Any], on_leaving: Callable[[], None] = lambda: None) -> None:
        self.page, self._on_leaving = page, on_leaving
        self.opened_at = 0.0
        """When it asked for a new tab that has not come yet."""
        self.question: Dialog | FileChooser | None = None
        self.picture: bytes | None = None
        """The last screenshot."""
        self.has_crashed, self._navigations = False, 0
        self.arrivals = 0
        """How many documents it has loaded."""
        self.answered_by_hand = True
        """Whether the next dialog to close will have been answered in the browser's own window."""
        self._left_at: float | None = None
        self._arrived_at: float | None = None
        page.on("dialog", lambda dialog: setattr(self, "question", dialog))
        page.on("filechooser", lambda chooser: setattr(self, "question", chooser))
        page.on("close", lambda _: on_leaving())
        page.on("crash", lambda _: setattr(self, "has_crashed", True))
        self._metrics = {**look["viewport"], "deviceScaleFactor": look["device_scale_factor"], "mobile": False}
        self._ready = asyncio.ensure_future(self._attach(look["viewport"]))

    async def _attach(self, viewport: Any) -> None:
        with suppress(Error):  # it has closed already
            session = self._session = await self.page.context.new_cdp_session(self.page)
            self._id = (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            session.on("Page.frameStartedLoading", lambda event: self._note(event["frameId"], time.monotonic(), None))
            session.on("Page.frameStartedNavigating", lambda e: self._note(e["frameId"], time.monotonic(), None))
            session.on("Page.navigatedWithinDocument", lambda event: self._note(event["frameId"], None, None))
            session.on("Page.frameNavigated", lambda event: self._note(event["frame"]["id"], None, time.monotonic()))
            session.on("Page.frameStoppedLoading", lambda event: self._note(event["frameId"], None, None))
            session.on("Page.javascriptDialogClosed", self._forget_dialog)
            session.on("Page.windowOpen", lambda _: setattr(self, "opened_at", time.monotonic()))
            await session.send("Page.enable")
            await self.page.set_viewport_size(viewport)  # a pop-up has its own
            await session.send("Emulation.setDeviceMetricsOverride", self._metrics)
            await self.page.wait_for_load_state(timeout=1000 * SLOW_PARTS)

    def _note(self, frame: str, left_at: float | None, arrived_at: float | None) -> None:
        if frame == self._id:
            self._navigations += (left_at is None) != (self._left_at is None)
            self._left_at, self._arrived_at = left_at, arrived_at
            if arrived_at:
                self.arrivals += 1
                self._on_leaving()
                self.question = None if isinstance(self.question, FileChooser) else self.question

    def _forget_dialog(self, _event: object) -> None:
        if isinstance(self.question, Dialog) and self.answered_by_hand:
            self.question = None
        self.answered_by_hand = True

    @property
    def is_leaving(self) -> bool:
        """Whether it waits for a server to send the next page."""
        return self._left_at is not None

    @property
    def is_held_up(self) -> bool:
        """Whether a dialog blocks it, or it has closed or crashed."""
        return self.question is not None or self.page.is_closed() or self.has_crashed

    @property
    def is_loading(self) -> bool:
        waits = ((self._left_at, SLOW_SERVER), (self._arrived_at, SLOW_PARTS))
        return any(since is not None and time.monotonic() - since < longest for since, longest in waits)

    async def ask_frames(self, call: str, patience: float = 0.5) -> list[bool]:
        """Call a function of our page scripts in every frame. An iframe that takes over `patience` is left out."""
        script = f"window[Symbol.for('memw')]?.{call} ?? null"
        main, *others = [frame.evaluate(script) for frame in self.page.frames if frame.url or not frame.parent_frame]
        own, *tasks = await asyncio.gather(main, *(race(other, patience) for other in others))
        answers = [own, *(task.result() for task in tasks if task.done() and not task.exception())]
        return [answer for answer in answers if answer is not None]

    async def rests(self) -> bool:
        """Whether the page has finished what the last input set off, or shows a dialog."""
        answers = await self.look(lambda: self.ask_frames("rests(200)"))
        if answers is None:
            return self.question is not None
        return all(answers) and time.monotonic() - self.opened_at > SLOW_PARTS

    async def capture(self) -> bytes:
        shot = await self._session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        self.picture = base64.b64decode(shot["data"])
        return self.picture

    async def look(self, ask: Callable[[], Awaitable[Any]]) -> Any:
        """The result of `ask()`, retried if a navigation meets it. None if the tab is held up or between pages."""
        deadline, patience, cause = time.monotonic() + PATIENCE, 1.0, "it does not answer"
        while time.monotonic() < deadline:
            await until(lambda: self.is_held_up or (self._ready.done() and not self.is_loading), PATIENCE)
            if self.has_crashed:
                raise DesktopError("The page has crashed. open(url) loads it again.")
            if self.is_held_up or self.is_leaving:
                return None
            count = self._navigations
            task = await race(ask(), patience, lambda count=count: self.is_held_up or self._navigations != count)  # type: ignore[misc]
            if not task.done():
                task.cancel()
                patience *= 2 if self._navigations == count else 1
            elif isinstance(error := task.exception(), Error):
                cause = error.message.splitlines()[0]
                await asyncio.sleep(0.05)
            elif error or self._navigations == count:
                return task.result()
        raise DesktopError(f"Cannot see the page: {cause}. open(url) loads it again.")

    async def send(self, input: Awaitable[Any]) -> None:
        """Send input, never twice. It returns early if that opens a dialog or leaves the page."""
        if self._metrics["deviceScaleFactor"] != 1:
            # A screenshot zooms the page for a moment. One that met a navigation leaves it so, and clicks then miss.
            await self.look(lambda: self._session.send("Emulation.setDeviceMetricsOverride", self._metrics))
        count = self._navigations
        task = await race(input, PATIENCE, lambda: self.is_held_up or (self.is_leaving and self._navigations != count))
        if not task.done() and self.is_leaving:
            await race(task, 1, lambda: self.is_held_up)  # the rest of it, such as a key's release
        if self.is_held_up or self._navigations != count:
            return
        if not task.done():
            raise DesktopError("The page does not answer, but may have had the input. open(url) loads it again.")
        task.result()
