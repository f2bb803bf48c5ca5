"""The mouse and the keyboard of a page. Points are in the page's own pixels."""

import re
from contextlib import suppress
from string import ascii_lowercase, digits
from typing import Any

from playwright.async_api import Error, Page

from memw_nb.errors import DesktopError

NOTCH = 100
PIECE = 40
"""How many characters are sent at a time, each as a key of its own."""
_KEYS = {
    **{name: name.capitalize() for name in ("enter", "tab", "backspace", "delete", "insert", "home", "end", "space")},
    **{name: f"Arrow{name.capitalize()}" for name in ("up", "down", "left", "right")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **{"ctrl": "ControlOrMeta", "shift": "Shift", "alt": "Alt", "option": "Alt", "command": "Meta", "win": "Meta"},
    **{"esc": "Escape", "escape": "Escape", "return": "Enter", "del": "Delete"},
    **{"pageup": "PageUp", "pgup": "PageUp", "pagedown": "PageDown", "pgdn": "PageDown"},
}
_SIGNS = "Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash"
_CODES = {char: f"Key{char.upper()}" for char in ascii_lowercase} | {digit: f"Digit{digit}" for digit in digits}
_CODES |= dict(zip("`-=[]\\;',./", _SIGNS.split(), strict=True))
"""Playwright applies Shift only to a key that is named by its place."""
_ISO_DATE = re.compile(r"\d{4}-W?\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?|\d\d:\d\d(:\d\d)?")
_FILL_DATE = """(text) => {
  let field = document.hasFocus() && document.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  if (!["date", "time", "datetime-local", "month", "week"].includes(field?.type) || field.readOnly) return null;
  if (!Object.assign(document.createElement("input"), { type: field.type, value: text }).value) return false;
  window[Symbol.for("memw")]?.input();
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, text);
  for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
  return true;
}"""


def key_names(names: list[str]) -> list[str]:
    if unknown := [name for name in names if name not in _KEYS and not (len(name) == 1 and name.isascii())]:
        raise DesktopError(f"There is no key called {unknown[0]!r}. The names are: {', '.join(_KEYS)}")
    return [_KEYS.get(name) or ("shift" in names and _CODES.get(name)) or name for name in names]


async def click(page: Page, x: float, y: float, button: Any, count: int, held: list[str]) -> None:
    for key in held:
        await page.keyboard.down(key)
    try:
        await page.mouse.click(x, y, button=button, click_count=count)
    finally:
        for key in reversed(held):
            await page.keyboard.up(key)


async def drag(page: Page, x: float, y: float, to_x: float, to_y: float) -> None:
    await page.mouse.move(x, y)
    await page.mouse.down()
    try:
        await page.mouse.move(to_x, to_y, steps=8)
    finally:
        await page.mouse.up()


async def scroll(page: Page, x: float, y: float, dy: int, dx: int) -> None:
    await page.mouse.move(x, y)
    await page.mouse.wheel(dx * NOTCH, dy * NOTCH)


async def type_piece(page: Page, piece: str) -> None:
    """Key by key, but for an ISO date in a date field, which would take its year for a month and a day."""
    for frame in page.frames if _ISO_DATE.fullmatch(piece) else ():
        with suppress(Error):
            filled = await frame.evaluate(_FILL_DATE, piece) if frame.url else None
            if filled is False:
                raise DesktopError("The date or time field does not take this value: there is no such date or time.")
            if filled:
                return
    await (page.keyboard.press("Tab") if piece == "\t" else page.keyboard.type(piece))
