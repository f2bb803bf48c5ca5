"""A step of a session, and the requests that it caused."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, Protocol

from memw_nb.display import card, strip
from memw_nb.errors import FormatError
from memw_nb.sessions import screen_reader
from memw_nb.sessions.actions import Action, Click, Hover, redacted, require_action
from memw_nb.sessions.frame import Frame


@dataclass(frozen=True)
class Request:
    """A request that an action caused. Nothing is kept of its address, headers or body."""

    method: str
    status: int | None
    """None while it is in flight; 0 if the network failed."""
    delay: float = 0.0
    """Seconds from the input to its start."""

    def __post_init__(self) -> None:
        is_method = isinstance(self.method, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", self.method)
        is_status = self.status is None or (isinstance(self.status, int) and 0 <= self.status < 1000)
        if not (is_method and is_status and isinstance(self.delay, int | float) and 0 <= self.delay < math.inf):
            raise ValueError(
                "A request has a method such as 'POST', a status from 0 to 999 or None, and a delay from 0 up"
            )


def requests_to_json(requests: Sequence[Request] | None) -> list[dict[str, Any]] | None:
    return None if requests is None else [asdict(request) for request in requests]


def requests_from_json(rows: Any) -> tuple[Request, ...] | None:
    return None if rows is None else tuple(Request(row["method"], row["status"], row.get("delay", 0.0)) for row in rows)


@dataclass(frozen=True)
class Step:
    """One action, with the screens round it. An import may lack the action, or the screen after.

    Parameters
    ----------
    before, after
        Frames: the screen just before the action, and once it had settled.
    action
        Such as a `Click`.
    seconds
        How long the screen took to answer.
    downloads
        How many files it downloaded.
    requests
        The `method`, `status` and `delay` of each request that it caused. None if the desktop does not report them.

    Examples
    --------
    >>> mw.Step(mw.Frame(desk.screenshot()), mw.Key("enter")).after is None
    True
    """

    before: Frame
    action: Action | None = None
    after: Frame | None = None
    seconds: float = 0.0
    downloads: int = field(default=0, kw_only=True)
    requests: tuple[Request, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.before, Frame) or not isinstance(self.after, Frame | None):
            raise TypeError("A step's before and after are frames: wrap an image in mw.Frame(image)")
        if self.action is not None:
            require_action(self.action)
        if not isinstance(self.downloads, int) or self.downloads < 0:
            raise ValueError(f"A step's downloads are a whole number from 0 up, not {self.downloads!r}")
        if not isinstance(self.seconds, Real) or not 0 <= float(self.seconds) < math.inf:
            raise ValueError(f"A step's seconds must be a finite number from 0 up, not {self.seconds!r}")
        if self.requests is not None:
            object.__setattr__(self, "requests", tuple(self.requests))
            if not all(isinstance(request, Request) for request in self.requests):
                raise TypeError("A step's requests are memw_nb.sessions.step.Request objects")
        object.__setattr__(self, "seconds", float(self.seconds))
        object.__setattr__(self, "action", redacted(self.action))

    @property
    def _caption(self) -> str:
        if isinstance(click := self.action, Click | Hover):
            with suppress(FormatError):  # the card reports a damaged image
                if label := screen_reader.get().label_at(self.before, (click.x, click.y)):
                    name = click.name if isinstance(click, Click) else None
                    return f"{str(click).split()[0]} {label}" + (f" as {name}" if name else "")
        return str(self.action or self.before.file or "")

    def _repr_html_(self) -> str:
        after = [card(self.after, "after", width=320)] if self.after else []
        return strip(self._caption or "no action", [card(self.before, "before", width=320), *after])


class Recorded(Protocol):
    """The fields of a `Session`, for the files that it imports."""

    task: str
    steps: list[Step]
    app: str | None
    success: bool | None
    id: str
    values: dict[str, str]
