"""A session: the steps of one task, as they were done once."""

import os
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from pathlib import Path

from memw_nb.display import card, counted, progress, strip
from memw_nb.sessions import screen_reader
from memw_nb.sessions.actions import Click, Type
from memw_nb.sessions.edits import Secret, blanked, require_region, secret_names
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.markers import close_up
from memw_nb.sessions.step import Step
from memw_nb.sessions.wording import sounds_secret
from memw_nb.sessions.writer import export, write_session

MAX_CARDS = 30


@dataclass(eq=False, repr=False)
class Session:
    """One recording of a task. Each edit gives a new session, as trusted as this one.

    Positions count from 0, or from the end if negative.

    Parameters
    ----------
    task, app
        What was done, and in which program.
    steps
        In order.
    success
        Whether it did the task; None if that is not known.
    id
        A memory knows a session that it has already by this.
    values
        What `record` was given as `params`.

    Examples
    --------
    >>> len(session.trim(0, 3))
    3
    """

    task: str
    steps: list[Step] = field(default_factory=list)
    app: str | None = None
    success: bool | None = field(default=None, kw_only=True)
    """False for a session that is known to have failed: the agent does not follow it."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex, kw_only=True)
    values: dict[str, str] = field(default_factory=dict, kw_only=True)
    """What its parameters were, where neither an action's name nor quotes in the task say so."""
    _recorded_here: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.task, str) or not isinstance(self.app, str | None):
            raise TypeError("A session's task and app are strings")
        if self.success not in (True, False, None):
            raise TypeError(f"A session's success is true, false or none, not {self.success!r}")
        if not isinstance(self.id, str) or not self.id:
            raise TypeError(f"A session's id is a non-empty string, not {self.id!r}")
        if not isinstance(self.values, dict) or not all(
            isinstance(x, str) and x for pair in self.values.items() for x in pair
        ):
            raise TypeError('A session\'s values are names and texts, such as {"name": "Oak frame"}')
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
        actions = [step.action for step in self.steps]
        named = [action.name for action in actions if isinstance(action, Click | Type) and action.name]
        return list(dict.fromkeys([*self.values, *named, *secret_names(actions)]))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write the session as a folder that `mw.load` reads."""
        return write_session(self, Path(path).expanduser(), overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write one file: a `.zip` to share, which `mw.load` reads, or a `.py` script that needs only pyautogui."""
        return export(self, Path(path).expanduser(), overwrite)

    def trim(self, start: int = 0, stop: int | None = None) -> "Session":
        """A session of the steps from `start` up to, but without, `stop`. Negative positions count from the end."""
        first = self._position(start)
        end = len(self) if stop is None or stop == len(self) else self._position(stop)
        return self._with(self.steps[first:end])

    def drop(self, *positions: int) -> "Session":
        """A session without the steps at these positions."""
        dropped = set(map(self._position, positions))
        return self._with(step for position, step in enumerate(self.steps) if position not in dropped)

    def name_param(self, position: int, name: str) -> "Session":
        """A session in which the text that this step types, or the choice that it clicks, is a parameter."""
        steps, position = list(self.steps), self._position(position)
        action = steps[position].action
        if not isinstance(action, Click | Type):
            raise ValueError(f"Step {position} ({action or 'no action'}) neither types nor clicks, so it has no value")
        if not isinstance(name, str) or not name:
            raise ValueError(f"A parameter's name is a non-empty string, not {name!r}")
        if isinstance(action, Type) and not action.secret and sounds_secret(name):
            return self.mark_secret(position, name)
        steps[position] = replace(steps[position], action=replace(action, name=name))
        typed = {step.action for step in steps if isinstance(step.action, Type) and step.action.name == name}
        if len(typed) > 1:
            raise ValueError(f"{name!r} is the name of another typed text. Choose another name.")
        return self._with(steps)

    def mark_secret(self, secret: int | str, name: str) -> "Session":
        """A session without a secret in its steps, frames, trees or task. Give its text, or the step that types it."""
        marked = Secret(secret if isinstance(secret, str) else self._typed_at(secret), name)
        marked.require_free_name(step.action for step in self.steps)
        typing = [step for step in self.steps if marked.is_typed_by(step.action)]
        typing = typing or [step for step in self.steps if marked.may_be_typed_by(step.action)]
        reader = screen_reader.get()
        innocent = reader.labels(step.before for step in typing[:1])
        edited = self._repainted(lambda frame: reader.hidden(frame, marked.text, innocent))
        edited.steps = [replace(step, action=marked.out_of_action(step.action)) for step in edited.steps]
        edited.task, edited.app = marked.out_of(self.task), self.app and marked.out_of(self.app)
        edited.values = {name: value for name, value in self.values.items() if marked.out_of(value) == value}
        if edited._content() == self._content():
            marked.warn_not_found()
        return edited

    def blank(self, box: Sequence[float]) -> "Session":
        """A session with the region (left, top, right, bottom) of every frame painted over."""
        region = require_region(box, self.frames)
        return self._repainted(lambda frame: blanked(frame, region))

    def _position(self, position: int) -> int:
        if isinstance(position, bool) or not isinstance(position, Integral):
            raise TypeError(f"A step's position is a whole number, not {type(position).__name__}")
        if not -len(self) <= position < len(self):
            # Without the number: it may be a PIN that was meant as a secret's text.
            raise IndexError(f"There is no step at that position: the session has {len(self)}, counted from 0")
        return int(position) % len(self)

    def _typed_at(self, position: int) -> str:
        action = self.steps[self._position(position)].action
        if not isinstance(action, Type) or action.secret:
            cause = "is a secret already" if isinstance(action, Type) else "types nothing"
            raise ValueError(f"Step {position} {cause}. To search the frames for a secret, give its text.")
        return action.text.strip("\t\r\n")

    def _with(self, steps: Iterable[Step]) -> "Session":
        edited = Session(self.task, list(steps), self.app, success=self.success, values=dict(self.values))
        if self.steps and not edited.steps:
            raise ValueError("That would leave no step")
        edited._recorded_here = self._recorded_here
        return edited

    def _repainted(self, edit: Callable[[Frame], Frame]) -> "Session":
        # Equal pixels may come with different trees.
        frames = {(f.key, f.tree): f for step in self.steps for f in (step.before, step.after) if f}
        new = {key: edit(frames[key]) for key in progress(list(frames), "Editing screens")}
        edited = self._with(
            replace(s, before=new[s.before.key, s.before.tree], after=s.after and new[s.after.key, s.after.tree])
            for s in self.steps
        )
        edited.id = self.id  # so that a memory which holds the unpainted one says so, instead of keeping both
        return edited

    def _content(self) -> tuple[object, ...]:
        trees = [(step.before.tree, step.after and step.after.tree) for step in self.steps]
        return self.task, self.app, self.values, self.steps, trees

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"<Session {self.task!r}{f' in {self.app}' if self.app else ''}, {len(self.steps)} steps>"

    def _repr_html_(self) -> str:
        shown = self.steps[:MAX_CARDS]
        cards = [
            card(partial(close_up, s.before, s.action, s.after), f"{i}. {s._caption}") for i, s in enumerate(shown)
        ]
        if shown and len(shown) == len(self.steps) and shown[-1].after:
            cards.append(card(shown[-1].after, "the end"))
        return strip(f"{self.task}: {counted(len(self.steps), 'step')}", cards, more=len(self.steps) - len(shown))


def mark_recorded_here(session: Session) -> None:
    """Mark a session as done by the user in this kernel, which approves it. The mark is never saved."""
    session._recorded_here = True


def is_recorded_here(session: Session) -> bool:
    return session._recorded_here
