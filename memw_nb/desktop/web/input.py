"""Mouse and keyboard input to a page. Points are in the page's own pixels."""

import re
from string import ascii_lowercase, digits
from typing import Any

from memw_nb.desktop.web.tab import PATIENCE, SLOW_PARTS, Tab, race
from memw_nb.errors import DesktopError
from memw_nb.sessions.keys import key_name

NOTCH = 100
PIECE = 40
"""How many characters are sent at a time, each as a key of its own."""
_KEYS = {
    **{name: name.capitalize() for name in ("enter", "tab", "backspace", "delete", "insert", "home", "end", "space")},
    **{name: f"Arrow{name.capitalize()}" for name in ("up", "down", "left", "right")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **{"ctrl": "ControlOrMeta", "shift": "Shift", "alt": "Alt", "command": "Meta", "win": "Meta"},
    **{"esc": "Escape", "pageup": "PageUp", "pagedown": "PageDown"},
}
_SIGNS = "Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash"
_CODES = {char: f"Key{char.upper()}" for char in ascii_lowercase} | {digit: f"Digit{digit}" for digit in digits}
_CODES |= dict(zip("`-=[]\\;',./", _SIGNS.split(), strict=True))
"""Playwright applies Shift only to a key that is named by its place."""
_ISO_DATE = re.compile(r"\d{4}-W?\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?|\d\d:\d\d(:\d\d)?")


def playwright_keys(names: list[str]) -> list[str]:
    names = [key_name(name) for name in names]
    if unknown := [name for name in names if name not in _KEYS and not (len(name) == 1 and name.isascii())]:
        raise DesktopError(f"There is no key called {unknown[0]!r}. The names are: {', '.join(_KEYS)}")
    return [_KEYS.get(name) or ("shift" in names and _CODES.get(name)) or name for name in names]


async def click(tab: Tab, x: float, y: float, button: Any, count: int, keys: list[str]) -> None:
    page, held, arrivals = tab.page, playwright_keys(keys), tab.arrivals
    await page.mouse.move(x, y)
    await race(tab.ask_frames("hoverLoaded()", patience=1), SLOW_PARTS)
    if tab.arrivals != arrivals:
        return  # the point was chosen on a page that has gone
    for name in held:
        await page.keyboard.down(name)
    try:
        await page.mouse.click(x, y, button=button, click_count=count)
    finally:
        for name in reversed(held):
            await page.keyboard.up(name)


async def hover(tab: Tab, x: float, y: float) -> None:
    await tab.page.mouse.move(x, y)


async def drag(tab: Tab, x: float, y: float, to_x: float, to_y: float) -> None:
    await tab.page.mouse.move(x, y)
    await tab.page.mouse.down()
    try:
        await tab.page.mouse.move(to_x, to_y, steps=8)
    finally:
        await tab.page.mouse.up()


async def scroll(tab: Tab, x: float, y: float, dy: int, dx: int) -> None:
    await tab.page.mouse.move(x, y)
    await tab.page.mouse.wheel(dx * NOTCH, dy * NOTCH)


async def key(tab: Tab, names: list[str]) -> None:
    await tab.page.keyboard.press("+".join(playwright_keys(names)))


async def type_piece(tab: Tab, piece: str) -> None:
    """Type key by key. An ISO date is put into a date field whole, which would take its year for a month and a day."""
    filled = await tab.ask_frames(f"fillDate('{piece}')", patience=PATIENCE) if _ISO_DATE.fullmatch(piece) else []
    if not all(filled):
        raise DesktopError("The date or time field does not take this value: there is no such date or time.")
    if not filled:
        await (tab.page.keyboard.press("Tab") if piece == "\t" else tab.page.keyboard.type(piece))
