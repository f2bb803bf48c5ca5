"""A session: the steps of one task, as they were done once."""

import math
import os
import uuid
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path

from memw_nb.display import card, strip
from memw_nb.sessions.actions import Action, Click, Type, redacted
from memw_nb.sessions.frame import Frame

MAX_CARDS = 30


@dataclass(frozen=True)
class Step:
    """An action between the screen just before it and the settled screen after. An import may lack the last two."""

    before: Frame
    action: Action | None = None
    after: Frame | None = None
    seconds: float = 0.0
    """How long the screen took to answer."""

    def __post_init__(self) -> None:
        if not isinstance(self.before, Frame) or not isinstance(self.after, Frame | None):
            raise TypeError("A step's before and after are frames: wrap an image in mw.Frame(image)")
        if not isinstance(self.action, Action | None):
            raise TypeError(
                f"A step's action is a Click, Drag, Scroll, Type, Key or Wait, not {type(self.action).__name__}"
            )
        if not isinstance(self.seconds, Real) or not 0 <= float(self.seconds) < math.inf:
            raise ValueError(f"A step's seconds must be a finite number from 0 up, not {self.seconds!r}")
        object.__setattr__(self, "seconds", float(self.seconds))
        object.__setattr__(self, "action", redacted(self.action))

    def _repr_html_(self) -> str:
        after = [card(self.after, "after", width=320)] if self.after else []
        return strip(str(self.action or "no action"), [card(self.before, "before", width=320), *after])


@dataclass(eq=False, repr=False)
class Session:
    task: str
    steps: list[Step] = field(default_factory=list)
    app: str | None = None
    success: bool | None = field(default=None, kw_only=True)
    """False for a session that is known to have failed: the agent does not follow it."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex, kw_only=True)
    _recorded_here: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.task, str) or not isinstance(self.app, str | None):
            raise TypeError("A session's task and app are strings")
        if self.success not in (True, False, None):
            raise TypeError(f"A session's success is true, false or none, not {self.success!r}")
        if not isinstance(self.id, str) or not self.id:
            raise TypeError(f"A session's id is a non-empty string, not {self.id!r}")
        self.success = None if self.success is None else bool(self.success)
        self.steps = list(self.steps)
        if wrong := [type(step).__name__ for step in self.steps if not isinstance(step, Step)]:
            raise TypeError(f"A session's steps are made with mw.Step(before, action, after); one is a {wrong[0]}")

    @property
    def frames(self) -> list[Frame]:
        """Every screen in order, without repeating one that ends a step and begins the next."""
        frames: list[Frame] = []
        for step in self.steps:
            frames += [step.before] if not frames or frames[-1] != step.before or not step.action else []
            frames += [step.after] if step.after else []
        return frames

    @property
    def params(self) -> list[str]:
        """The names of its parameters and secrets."""
        named = [step.action.name for step in self.steps if isinstance(step.action, Click | Type)]
        return list(dict.fromkeys(name for name in named if name))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write the session as a folder that `mw.load` reads."""
        from memw_nb.sessions.folder import write_session

        return write_session(self, Path(path).expanduser(), overwrite)

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"<Session {self.task!r}{f' in {self.app}' if self.app else ''}, {len(self.steps)} steps>"

    def _repr_html_(self) -> str:
        shown = self.steps[:MAX_CARDS]
        cards = [card(step.before, f"{i}. {step.action or ''}", width=180) for i, step in enumerate(shown)]
        if shown and len(shown) == len(self.steps) and shown[-1].after:
            cards.append(card(shown[-1].after, "the end", width=180))
        return strip(f"{self.task}: {len(self.steps)} steps", cards, more=len(self.steps) - len(shown))
