"""Random colours, words, icons and forms, which each toolkit's generator draws in its own way."""

import colorsys
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from records import records

VERBS = ["OK", "Save", "Go", "Cancel", "Add item", "Delete", "Next", "Apply filter", "Sign in", "Export all", "Reply",
         "Close", "Help", "Browse…", "Save and continue editing", "7", "C", "2", "确定", "Options", "Edit"]  # fmt: skip
FAMILIES = ["DejaVu Sans", "Liberation Sans", "Liberation Serif", "Cantarell", "Roboto", "Open Sans", "Inter",
            "Nimbus Sans", "DejaVu Sans Mono"]  # fmt: skip
ROWS = records("recipes", 150)
CONTROLS = ["field"] * 5 + ["select"] * 3 + ["checkbox"] * 5 + ["radio"] * 2 + ["button"] * 5 + ["tool"] * 2
CONTROLS += ["spin", "combo", "switch", "area"]
OTHERS = ["label"] * 3 + ["icon"] * 4 + ["tabs", "list", "table", "progress", "slider", "frame", "tabs"]
KINDS = {"button": "button", "tool": "icon", "checkbox": "checkbox", "radio": "checkbox", "switch": "checkbox"}
"""The token that a widget should become. The rest of `CONTROLS` are fields."""


@dataclass
class Widget:
    sort: str
    """One of `CONTROLS` or `OTHERS`."""
    text: str
    width: int
    ticked: bool
    disabled: bool
    focused: bool

    def truth(self, left, top, width, height):
        kind = KINDS.get(self.sort, "field")
        states = {
            "ticked": self.ticked and kind == "checkbox",
            "disabled": self.disabled,
            "focused": self.focused and kind == "field",
            "choice": self.sort == "select",
            "radio": self.sort == "radio",
        }
        box = [round(side) for side in (left, top, left + width, top + height)]
        flags = [state for state, on in states.items() if on]
        return {
            "kind": kind,
            "box": box,
            "name": self.text,
            "flags": flags,
            "has_buttons": self.sort in ("spin", "combo"),
        }


def widget(rng, sorts=CONTROLS + OTHERS):
    sort, disabled = rng.choice(sorts), rng.random() < 0.2
    text = rng.choice(VERBS) if sort == "button" else word(rng)
    if sort == "spin":
        text = str(rng.randrange(rng.choice([10, 1000])))
    elif sort in ("field", "area", "combo"):
        text = rng.choice(["", text, text, f"{text} {word(rng)}"])
    width = rng.choice([rng.randint(60, 160), rng.randint(120, 300), rng.randint(120, 300)])
    focused = not disabled and rng.random() < (0.12 if sort in KINDS else 0.3)
    return Widget(sort, text, width, rng.random() < 0.45, disabled, focused)


def word(rng):
    return str(rng.choice(ROWS)[rng.choice(["name", "name", "item", "item", "code", "price", "email", "stock", "due"])])


def colour(rng, light, saturation=0.15, least=0.0):
    hue = rng.choice([rng.random(), rng.uniform(0.55, 0.64)])  # most programs are blue
    parts = colorsys.hls_to_rgb(hue, light, saturation * rng.uniform(least, 1))
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)


def font(rng):
    return rng.choice(_installed_families())


@cache
def _installed_families():
    listed = subprocess.run(["fc-list", ":", "family"], capture_output=True, text=True, check=True).stdout
    return [family for family in FAMILIES if family in listed]


def shared(pattern):
    """The files of the installed themes that match."""
    folders = os.environ.get("XDG_DATA_DIRS", "/usr/share").split(":")
    return sorted(path for folder in folders for path in Path(folder).glob(pattern))


@cache
def icons():
    paths = [*shared("icons/*/[12][624]x*/*/*.png"), *shared("icons/Adwaita/scalable/*/*.svg")]
    return [str(path) for path in paths if path.exists() and not any(s in path.name for s in ("check", "radio"))]


def screen(controls):
    return {"tables": [], "values": [], "menus": [], "controls": controls}
