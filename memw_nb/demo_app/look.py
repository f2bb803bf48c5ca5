"""The options that change the program as real programs change. It needs no Qt, so a caller can check them early."""

import difflib
import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

SCREEN = (1280, 800)
PAGES = ("login", "dashboard", "reports", "customers", "settings", "invoices", "ledger")
SETTINGS = ("Email me a daily summary", "Include tax in totals", "Show archived customers", "Back up every night")
BUTTONS = (
    *("Log in", "Dashboard", "Reports", "Customers", "Settings", "Exit", "Export", "Save", "Cancel", "Replace"),
    *("Edit", "Delete", "Apply", "OK", "Remind me later", "Install now"),
    *("Previous", "Next", "Ledger", "Invoices", "Add entry"),
)


@dataclass
class Look:
    """Every option is deterministic: the same look gives the same pixels. `Sandbox` describes each."""

    seed: int = 0
    theme: str = "light"
    scale: float = 1.0
    position: Sequence[int] | None = None
    size: Sequence[int] | None = None
    release: int = 1
    relabel: Mapping[str, str] = field(default_factory=dict)
    notification: bool | str = False
    modal: str | None = None
    delay: float = 0.0
    start: str = "login"
    ticked: Collection[str] = ()
    folder: str = "."
    password: str = field(default="demo-password", repr=False)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Look":
        for name in options.keys() - (names := vars(cls()).keys()):
            hint = "".join(f" (did you mean {near!r}?)" for near in difflib.get_close_matches(name, names, 1))
            raise ValueError(f"unknown option {name!r}{hint}; the options are {', '.join(names)}")
        return cls(**options)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral):
            raise ValueError(f"seed must be a whole number, not {self.seed!r}")
        if not isinstance(self.password, str) or not self.password:
            raise ValueError("password must be a non-empty string")
        if not isinstance(self.relabel, Mapping) or not all(isinstance(new, str) for new in self.relabel.values()):
            raise ValueError(f"relabel must map old labels to new, as in {{'Save': 'Delete'}}, not {self.relabel!r}")
        self.seed, self.release = int(self.seed), _choice("release", self.release, 1, 2, 3)
        self.theme = _choice("theme", self.theme, "light", "dark")
        self.start, self.modal = _choice("start", self.start, *PAGES), _choice("modal", self.modal, None, *PAGES)
        self.scale, self.delay = _number("scale", self.scale, 0.75, 2), _number("delay", self.delay, 0, 600)
        self.position, self.size = _pair("position", self.position, -4000), _pair("size", self.size, 1)
        self.relabel = {_choice("a key of relabel", old, *BUTTONS): new for old, new in self.relabel.items()}
        self.notification = _choice("notification", self.notification, False, True, *BUTTONS, *self.relabel.values())
        ticked = self.ticked if isinstance(self.ticked, list | tuple | set) else [self.ticked]
        self.ticked = [_choice("an item of ticked", setting, *SETTINGS) for setting in ticked]

    def geometry(self, screen_width: int, screen_height: int) -> tuple[int, int, int, int]:
        """The window's x, y, width and height, frame included, in unscaled units. By default it fits the screen."""
        x, y = (round(value / self.scale) for value in self.position or (0, 0))
        width, height = min(900, screen_width - x), min(590, screen_height - y)
        if self.size:
            width, height = (round(value / self.scale) for value in self.size)
        width, height = max(width, 620), max(height, 400)
        if self.position is None:
            x, y = max(0, (screen_width - width) // 2), max(0, (screen_height - height) // 2)
        return x, y, width, height


def from_texts(options: Mapping[str, str]) -> dict[str, Any]:
    """Options from a command line: each is JSON if it can be, and else a plain word."""
    values: dict[str, Any] = dict(options)
    for name in values.keys() - {"folder", "password"}:
        with suppress(ValueError):
            values[name] = json.loads(values[name])
    return values


def _choice(name: str, value: object, *choices: Any) -> Any:
    """The choice that equals the value, and so a plain Python one."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[choices.index(value)]


def _number(name: str, value: object, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, not {value!r}")
    return float(value)


def _pair(name: str, value: Any, low: int) -> tuple[int, ...] | None:
    if value is None:
        return None
    if isinstance(value, str) or not isinstance(value, Collection) or len(value) != 2:
        raise ValueError(f"{name} must be a pair of numbers of pixels, as in (800, 500), not {value!r}")
    return tuple(round(_number(f"each part of {name}", part, low, 8000)) for part in value)
