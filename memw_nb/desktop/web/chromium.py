"""The browser: its launch, its profile, and its tabs from back to front."""

import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Playwright

from memw_nb.desktop.web.dialogs import QuestionPage
from memw_nb.desktop.web.downloads import Downloads
from memw_nb.desktop.web.settings import Settings, shared_folder
from memw_nb.desktop.web.tab import Tab
from memw_nb.desktop.web.traffic import Traffic
from memw_nb.errors import DesktopError

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_STILL = ["--disable-smooth-scrolling", "--disable-lcd-text"]
LOGIN_DAYS = 30


class Chromium:
    def __init__(self, playwright: Playwright, settings: Settings) -> None:
        self._kind, self._settings = playwright.chromium, settings
        self.traffic, self.downloads = Traffic(), Downloads(settings.downloads)
        self._tabs: list[Tab] = []
        self._questions: QuestionPage | None = None
        self._has_ended = False

    async def launch(self) -> None:
        profile = self._settings.profile
        try:
            self._context = context = await self._new_context(profile, self._settings.headless)
        except Error as error:
            raise DesktopError(_why_not_launched(error.message, profile)) from None
        await self.traffic.watch(context)
        for script in ("activity.js", "native_controls.js"):
            await context.add_init_script(path=Path(__file__).with_name(script))
        context.on("close", lambda _: setattr(self, "_has_ended", True))
        context.on("dialog", lambda _: None)  # without a listener, Playwright answers by itself
        context.on("page", self._adopt)
        for page in context.pages:
            self._adopt(page)
        if not self._tabs:
            await self.new_tab()

    async def _new_context(self, profile: str | None, headless: bool) -> BrowserContext:
        own = self._settings
        program: dict[str, Any] = {"executable_path": own.browser, "args": _QUIET + _STILL, "headless": headless}
        program |= {"chromium_sandbox": own.sandbox, "downloads_path": shared_folder(own.browser)}
        look: dict[str, Any] = {"viewport": own.viewport, "device_scale_factor": own.scale}
        look["color_scheme"] = "dark" if own.dark else "light"
        if profile:
            return await self._kind.launch_persistent_context(profile, **program, **look)
        return await (await self._kind.launch(**program)).new_context(**look)

    def _adopt(self, page: Page) -> None:
        for tab in self._tabs:
            tab.opened_at = 0
        self._tabs.append(Tab(page, self._settings, partial(self.traffic.leave, page)))
        page.on("download", self.downloads.begin)

    async def new_tab(self) -> None:
        await self._context.new_page()

    @property
    def tabs(self) -> list[Tab]:
        if self._has_ended:
            raise DesktopError("The browser has ended. open(url) starts it again.")
        self._tabs[:] = [tab for tab in self._tabs if not tab.page.is_closed()]
        return self._tabs

    @property
    def front(self) -> Tab:
        """The newest tab, as a person would see it; or one with a question, which may hold up the others."""
        if not self.tabs:
            raise DesktopError("The page has closed itself. Load another with open(url).")
        return next((tab for tab in reversed(self._tabs) if tab.question), self._tabs[-1])

    async def switch(self, backwards: bool) -> None:
        tabs = self.tabs
        tabs[:] = [tabs[-1], *tabs[:-1]] if backwards else [*tabs[1:], tabs[0]]
        await tabs[-1].page.bring_to_front()

    async def questions(self) -> QuestionPage:
        """The page that draws dialogs. It is in a second, headless browser, and shares nothing with the tabs."""
        if self._questions is None:
            page = await (await self._new_context(None, headless=True)).new_page()
            self._questions = QuestionPage(Tab(page, self._settings))
        return self._questions

    async def quit(self) -> None:
        """Close the browser. A profile's session cookies, which hold many logins, get a date so that they are kept."""
        with suppress(Error):
            if self._settings.profile:
                until = time.time() + LOGIN_DAYS * 86400
                cookies: Any = await self._context.cookies()
                await self._context.add_cookies([c | {"expires": until} for c in cookies if c["expires"] < 0])
            await self._context.close()


def _why_not_launched(message: str, profile: str | None) -> str:
    if "Singleton" in message or "existing browser session" in message:
        return f"The profile {profile} is in use by another browser. Close that one first."
    if re.search("sandboxing failed|No usable sandbox|SUID sandbox|Failed to move to new namespace", message):
        return (
            "Chromium cannot start its sandbox, which keeps pages from your files: this system allows it no user "
            "namespaces, as in many containers and under AppArmor. Allow them, or install the system's own Chrome or "
            "Chromium. If you trust every page that you will open, pass sandbox=False (memw run: --no-sandbox)."
        )
    if "X server" in message or "XServer" in message:
        return "headless=False needs a screen, and there is none here."
    return f"The browser did not start: {message.splitlines()[0]}"
