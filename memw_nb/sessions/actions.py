"""What a person or an agent does to a desktop. Coordinates are the screenshot's pixels."""

import math
import os
import re
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from numbers import Real
from typing import Any, get_args
from urllib.parse import urlsplit

from memw_nb.sessions.wording import sounds_secret

MODIFIERS = ("ctrl", "alt", "shift", "win", "command")


@dataclass(frozen=True)
class _Checked:
    """Makes plain ints of NumPy numbers and floats, so that every action can be saved, and checks a `name`."""

    def __post_init__(self) -> None:
        for own in fields(self):
            value, what = getattr(self, own.name), f"{type(self).__name__}: {own.name}"
            if own.type is int:
                if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
                    raise ValueError(f"{what} must be a finite number, not {value!r}")
                object.__setattr__(self, own.name, round(float(value)))
            elif own.name == "name" and not (value is own.default or (isinstance(value, str) and value)):
                raise ValueError(f"{what} must be a non-empty string")


@dataclass(frozen=True)
class Click(_Checked):
    """Click a point.

    Parameters
    ----------
    x, y
        In the screenshot's pixels.
    button, count
        "left", "middle" or "right"; and 1, 2 or 3 clicks.
    name
        Makes the text under it a parameter: "the row called X".
    keys
        Held meanwhile: "ctrl", "alt", "shift", "win" or "command", or several, as in "ctrl+shift".

    Examples
    --------
    >>> desk.do(mw.Click(412, 230, count=2))
    """

    x: int
    y: int
    button: str = "left"
    count: int = 1
    name: str | None = field(default=None, kw_only=True)
    keys: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.button not in ("left", "middle", "right"):
            raise ValueError(f"Click: button must be 'left', 'middle' or 'right', not {self.button!r}")
        if not 1 <= self.count <= 3:
            raise ValueError(f"Click: count must be 1, 2 or 3, not {self.count}")
        if self.keys is not None:
            held = {key.strip() for key in str(self.keys).lower().split("+")}
            if not held <= set(MODIFIERS):
                raise ValueError(f"Click: keys are out of {', '.join(MODIFIERS)}, joined by +, not {self.keys!r}")
            object.__setattr__(self, "keys", "+".join(key for key in MODIFIERS if key in held))

    def __str__(self) -> str:
        times = {1: "", 2: "double-", 3: "triple-"}[self.count]
        held, button = f"{self.keys}+" if self.keys else "", "" if self.button == "left" else f"{self.button}-"
        return f"{held}{times}{button}click ({self.x}, {self.y})"


@dataclass(frozen=True)
class Hover(_Checked):
    """Move the pointer to a point and leave it there, as to open a menu.

    Parameters
    ----------
    x, y
        In the screenshot's pixels.

    Examples
    --------
    >>> mw.Hover(412, 230).x
    412
    """

    x: int
    y: int

    def __str__(self) -> str:
        return f"hover ({self.x}, {self.y})"


@dataclass(frozen=True)
class Drag(_Checked):
    """Press the left button at one point and release it at another.

    Parameters
    ----------
    x, y, to_x, to_y
        Where it starts and ends, in the screenshot's pixels.

    Examples
    --------
    >>> desk.do(mw.Drag(300, 120, 340, 160))
    """

    x: int
    y: int
    to_x: int
    to_y: int

    def __str__(self) -> str:
        return f"drag ({self.x}, {self.y}) to ({self.to_x}, {self.to_y})"


@dataclass(frozen=True)
class Scroll(_Checked):
    """Turn the wheel over a point.

    Parameters
    ----------
    x, y
        In the screenshot's pixels.
    dy, dx
        In notches; down and right are positive.

    Examples
    --------
    >>> desk.do(mw.Scroll(640, 400, 3))
    """

    x: int
    y: int
    dy: int
    dx: int = 0

    def __str__(self) -> str:
        return f"scroll {self.dy:+d}{f', sideways {self.dx:+d}' if self.dx else ''} at ({self.x}, {self.y})"


@dataclass(frozen=True, repr=False)
class Type(_Checked):
    """Type text.

    Parameters
    ----------
    text
        What is typed, whatever the keyboard's layout.
    name
        Makes it a parameter, which a run can change.
    secret
        Whether it is never stored or shown. A secret needs a name. By default it is one if its name says so, as
        "password", "api_token", "licence_key" and "pin" do.

    Examples
    --------
    >>> desk.do(mw.Type("auto_bot", name="user"))
    """

    text: str
    name: str | None = None
    secret: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise ValueError(f"Type: text must be a string, not {type(self.text).__name__}")
        super().__post_init__()
        if self.secret is None:
            object.__setattr__(self, "secret", sounds_secret(self.name or ""))
        if self.secret and not self.name:
            raise ValueError('Type: a secret needs a name, as in Type(text, name="password", secret=True)')

    def __repr__(self) -> str:
        return f"Type(text={redacted(self).text!r}, name={self.name!r}, secret={self.secret})"

    def __str__(self) -> str:
        return f"type {redacted(self).text!r}" + (f" as {self.name}" if self.name and not self.secret else "")


@dataclass(frozen=True)
class Key:
    """Press a key or a shortcut.

    Parameters
    ----------
    keys
        In pyautogui's names, such as "enter" or "ctrl+s".

    Examples
    --------
    >>> desk.do(mw.Key("shift+tab"))
    """

    keys: str

    def __post_init__(self) -> None:
        if not isinstance(self.keys, str) or not self.keys or not all(self.parts):
            raise ValueError(f"Key: keys must be like 'enter' or 'ctrl+s', not {self.keys!r}")

    @property
    def parts(self) -> list[str]:
        """The keys in the order pressed, in lower case. "ctrl++" is Ctrl and the plus key."""
        keys = self.keys.lower()
        if keys == "+" or keys.endswith("++"):
            return [*keys[:-1].split("+")[:-1], "+"]
        return [part.strip() for part in keys.split("+")]

    def __str__(self) -> str:
        return f"press {self.keys}"


@dataclass(frozen=True)
class Wait:
    """Do nothing for a while.

    Parameters
    ----------
    seconds
        How long.

    Examples
    --------
    >>> desk.do(mw.Wait(0.1))
    """

    seconds: float

    def __post_init__(self) -> None:
        if not isinstance(self.seconds, Real) or not 0 <= float(self.seconds) < math.inf:
            raise ValueError(f"Wait: seconds must be a finite number from 0 up, not {self.seconds!r}")
        object.__setattr__(self, "seconds", float(self.seconds))

    def __str__(self) -> str:
        return f"wait {self.seconds:g} s"


@dataclass(frozen=True)
class Open:
    """Load a page in a `BrowserDesktop`.

    Parameters
    ----------
    url
        An http or https address, or a file beside the page that is shown. A parameter's value may be a whole part of
        its path or query.

    Examples
    --------
    >>> mw.Open("https://example.com/orders/17").origin
    'https://example.com'
    """

    url: str

    def __post_init__(self) -> None:
        url = os.fspath(self.url) if isinstance(self.url, os.PathLike) else self.url
        if not isinstance(url, str) or not url.strip() or not url.isprintable():
            raise ValueError("Open: url must be an address or a file's path, on one line")
        object.__setattr__(self, "url", url.strip())
        # One letter before a colon is a Windows drive.
        scheme = re.match(r"([a-z][a-z0-9+.-]+):", self.url.lower())
        if scheme and scheme[1] not in ("http", "https", "file"):
            raise ValueError(f"Open: an address begins with http:// or https://, not with {scheme[0]}")
        if scheme and scheme[1] != "file" and not re.match(r"(?i)https?://[^/\\@?#]+([/?#]|$)", self.url):
            raise ValueError("Open: an address needs a host, and must not hold a user's name or password")

    @property
    def origin(self) -> str | None:
        """Its scheme, host and port, such as "https://example.com"; None for a file."""
        parts = urlsplit(self.url.lower())
        return f"{parts.scheme}://{parts.netloc}" if parts.scheme in ("http", "https") else None

    def __str__(self) -> str:
        return f"open {self.url}"


@dataclass(frozen=True)
class Read(_Checked):
    """Take the value at a point into `run.values`. It is never sent to the desktop.

    Parameters
    ----------
    x, y
        In the screenshot's pixels.
    name
        Its key in `run.values`. A later `Type` of the same name types what was read.
    table
        Whether to take the whole table that the point is in, as a DataFrame of text.

    Examples
    --------
    >>> mw.Read(700, 260, name="customers", table=True).name
    'customers'
    """

    x: int
    y: int
    name: str = "value"
    table: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.table, bool):
            raise ValueError(f"Read: table must be True or False, not {self.table!r}")

    def __str__(self) -> str:
        return f"read {'the table at ' * self.table}({self.x}, {self.y}) as {self.name}"


Action = Click | Hover | Drag | Scroll | Type | Key | Wait | Open | Read
Pointed = Click | Hover | Drag | Scroll | Read
"""The actions that have an `x` and a `y`."""
_KINDS: dict[str, type[Action]] = {kind.__name__.lower(): kind for kind in get_args(Action)}


def require_action(action: object, size: tuple[int, int] | None = None) -> None:
    """Raise unless it is an action, and stays on a screen of this size."""
    if not isinstance(action, Action):
        raise TypeError(
            f"Expected a Click, Hover, Drag, Scroll, Type, Key, Wait, Open or Read, not {type(action).__name__}"
        )
    if size and not is_on_screen(action, size):
        raise ValueError(f"Cannot {action}: that lies outside the screen, which is {size[0]}x{size[1]}")


def is_on_screen(action: Action, size: tuple[int, int]) -> bool:
    points = [(action.x, action.y)] if isinstance(action, Pointed) else []
    points += [(action.to_x, action.to_y)] if isinstance(action, Drag) else []
    return all(0 <= x < size[0] and 0 <= y < size[1] for x, y in points)


def placeholder(name: str | None) -> str:
    return f"<secret:{name}>"


def redacted(action: Any) -> Any:
    """The action, with a secret's text replaced by its placeholder."""
    return replace(action, text=placeholder(action.name)) if isinstance(action, Type) and action.secret else action


def action_to_dict(action: Action) -> dict[str, Any]:
    # A plain click is written as format 1 wrote it, so that equal actions have equal text in a store.
    given = {key: value for key, value in asdict(redacted(action)).items() if (key, value) != ("keys", None)}
    return {"kind": type(action).__name__.lower(), **given}


def action_from_dict(data: Any) -> Action:
    if not isinstance(data, dict) or str(data.get("kind")) not in _KINDS:
        found = repr(data.get("kind")) if isinstance(data, dict) else type(data).__name__
        raise ValueError(f"an action needs a kind out of {', '.join(_KINDS)}, not {found}")
    kind, given = _KINDS[data["kind"]], {key: value for key, value in data.items() if key != "kind"}
    # An unknown field is refused: were a misspelt "secret" or "count" ignored, the action would be another.
    if unknown := sorted(given.keys() - {own.name for own in fields(kind)}):
        raise ValueError(f"a {data['kind']} action has no field {unknown[0]!r}")
    if missing := [own.name for own in fields(kind) if own.default is MISSING and own.name not in given]:
        raise ValueError(f"a {data['kind']} action needs the field {missing[0]!r}")
    return kind(**given)
