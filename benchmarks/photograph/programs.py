"""The desktop programs: how each is started, and the steps from its main window to each state.

A step is "key:KEYS" (for xdotool), "type:TEXT", "ROLE:NAME" (a click on that control), "cell:TEXT" (a double click), or
"main" (a new window becomes the main one). Escape leads back.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw

DATA = [
    {"name": "budget", "items": ["rent", "travel", "printing", "coffee"]},
    {
        "name": "harvest-2031",
        "items": ["apples", "barley", "cherries", "hops", "leeks", "oats", "plums", "rye", "kale"],
    },
    {"name": "minutes", "items": ["welcome", "elections"]},
]


def table(home: Path, data: dict, suffix: str = ".txt") -> str:
    rows = [f"{item},{len(item) * 37 + i},{ord(item[0]) / 4}\n" for i, item in enumerate(data["items"])]
    (home / (data["name"] + suffix)).write_text("".join(rows))
    return data["name"] + suffix


def pdf(home: Path, data: dict) -> str:
    page = Image.new("RGB", (1190, 1684), "white")
    ImageDraw.Draw(page).text((120, 100), "\n".join([data["name"].upper(), *data["items"]]), "black", font_size=44)
    page.save(home / f"{data['name']}.pdf", resolution=144)
    return f"{data['name']}.pdf"


@dataclass
class Program:
    command: list[str]
    document: Callable[[Path, dict], str]
    """Writes the file to open into the given home, and returns its name."""
    states: dict[str, list[str]]
    """In the order they are visited: one that changes the document comes last."""
    held_out: bool = False
    greeting: float = 0
    """Seconds until a banner shown at the start has gone."""


PROGRAMS = {
    "geany": Program(
        ["geany", "--new-instance", "--no-terminal"],
        table,
        {
            "main": [],
            "file_menu": ["menu_item:File"],
            "search_menu": ["menu_item:Search"],
            "find": ["key:ctrl+f"],
            "replace": ["key:ctrl+h"],
            "preferences_general": ["key:ctrl+alt+p"],
            "preferences_interface": ["key:ctrl+alt+p", "tab:Interface"],
            "confirm_close": ["type:x", "key:ctrl+w"],
        },
    ),
    "xournalpp": Program(
        ["xournalpp"],
        pdf,
        {
            "main": [],
            "file_menu": ["menu_item:File"],
            "tools_menu": ["menu_item:Tools"],
            "go_to_page": ["key:ctrl+g"],
            "preferences_load": ["menu_item:Edit", "menu_item:Preferences"],
            "preferences_mouse": ["menu_item:Edit", "menu_item:Preferences", "tab:Mouse"],
            "confirm_quit": ["key:ctrl+d", "key:ctrl+q"],
        },
    ),
    "featherpad": Program(
        ["featherpad", "--standalone"],
        table,
        {
            "main": [],
            "file_menu": ["menu_item:File"],
            "edit_menu": ["menu_item:Edit"],
            "options_menu": ["menu_item:Options"],
            "preferences_window": ["key:ctrl+shift+p"],
            "preferences_text": ["key:ctrl+shift+p", "tab:Text"],
            "confirm_close": ["type:x", "key:ctrl+q"],
        },
        greeting=10,
    ),
    "gnumeric": Program(
        ["gnumeric", "--no-splash"],
        lambda home, data: table(home, data, ".csv"),
        {
            "main": [],
            "file_menu": ["menu_item:File"],
            "insert_menu": ["menu_item:Insert"],
            "search": ["key:ctrl+f"],
            "format_alignment": ["key:ctrl+1", "tab:Alignment"],
            "format_protection": ["key:ctrl+1", "tab:Protection"],
            "go_to": ["key:ctrl+g"],
            "confirm_close": ["type:7", "key:Return", "key:ctrl+w"],
        },
        held_out=True,
    ),
}
