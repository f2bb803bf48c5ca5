"""Playwright, answering a `BrowserDesktop`."""

from pathlib import Path
from typing import Any

from playwright.sync_api import Error, Page, sync_playwright

from memw_nb.desktop.child import Reply, serve
from memw_nb.desktop.web.tree import read_tree
from memw_nb.errors import DesktopError

NOTCH = 100
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_STILL = ["--disable-smooth-scrolling", "--disable-lcd-text"]
_KEYS = {
    **{name: name.capitalize() for name in ("enter", "tab", "backspace", "delete", "insert", "home", "end", "space")},
    **{name: f"Arrow{name.capitalize()}" for name in ("up", "down", "left", "right")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **{"ctrl": "ControlOrMeta", "shift": "Shift", "alt": "Alt", "option": "Alt", "command": "Meta", "win": "Meta"},
    **{"esc": "Escape", "escape": "Escape", "return": "Enter", "del": "Delete"},
    **{"pageup": "PageUp", "pgup": "PageUp", "pagedown": "PageDown", "pgdn": "PageDown"},
}


class Server:
    def __init__(self, playwright: Any) -> None:
        self._playwright = playwright

    def start(self, browser: str, size: list[int], scale: float, dark: bool) -> None:
        self._scale = scale
        chromium = self._playwright.chromium.launch(executable_path=browser, args=_QUIET + _STILL)
        self._context = chromium.new_context(
            viewport={"width": size[0], "height": size[1]},
            device_scale_factor=scale,
            color_scheme="dark" if dark else "light",
            accept_downloads=False,
        )
        self._context.add_init_script(path=Path(__file__).with_name("lists.js"))
        self._context.new_page()

    @property
    def _page(self) -> Page:
        """The newest tab, as a person would see it."""
        if not self._context.pages:
            raise DesktopError("The page has closed itself. Load another with open(url).")
        return self._context.pages[-1]

    def open(self, url: str) -> None:
        try:
            (self._page if self._context.pages else self._context.new_page()).goto(url)
        except Error as error:
            raise DesktopError(f"Cannot open the page: {error.message.splitlines()[0]}") from None

    def evaluate(self, script: str) -> Any:
        try:
            return self._page.evaluate(script)
        except Error as error:
            raise DesktopError(f"The script failed: {error.message.splitlines()[0]}") from None

    def screenshot(self) -> Reply:
        try:
            return Reply(None, self._page.screenshot(caret="initial"))
        except Error:  # the page was being replaced
            self._page.wait_for_load_state()
            return Reply(None, self._page.screenshot(caret="initial"))

    def click(self, x: int, y: int, button: Any, count: int) -> None:
        self._page.mouse.click(x / self._scale, y / self._scale, button=button, click_count=count)

    def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        mouse = self._page.mouse
        mouse.move(x / self._scale, y / self._scale)
        mouse.down()
        try:
            mouse.move(to_x / self._scale, to_y / self._scale, steps=8)
        finally:
            mouse.up()

    def scroll(self, x: int, y: int, dy: int, dx: int) -> None:
        self._page.mouse.move(x / self._scale, y / self._scale)
        self._page.mouse.wheel(dx * NOTCH, dy * NOTCH)

    def type(self, text: str) -> None:
        first, *rest = text.split("\t")
        self._page.keyboard.type(first)
        for piece in rest:
            self._page.keyboard.press("Tab")
            self._page.keyboard.type(piece)

    def key(self, names: list[str]) -> None:
        if unknown := [name for name in names if name not in _KEYS and not (len(name) == 1 and name.isascii())]:
            raise DesktopError(f"There is no key called {unknown[0]!r}. The names are: {', '.join(_KEYS)}")
        self._page.keyboard.press("+".join(_KEYS.get(name, name) for name in names))

    def tree(self) -> list[dict[str, Any]]:
        session = self._context.new_cdp_session(self._page)
        try:
            return read_tree(session, self._scale)
        finally:
            session.detach()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        serve(Server(playwright))
