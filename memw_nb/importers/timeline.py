"""Pair a log's screenshots with its actions."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from memw_nb.importers.input_state import InputState
from memw_nb.importers.source import Source
from memw_nb.sessions.actions import Action
from memw_nb.sessions.delimited import as_typed
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session, Step


class Timeline:
    """Builds steps from screenshots (`see`) and actions (`acting`), given in the order in which they happened."""

    def __init__(self, source: Source) -> None:
        self.source, self.inputs = source, InputState()
        self._steps: list[Step] = []
        self._screen: Frame | None = None
        self._awaits_after = False
        self._hover: tuple[str, Step, tuple[int, int] | None] | None = None
        self._where = ""

    def see(self, frame: Frame | None, keep: bool = False) -> None:
        """The next screenshot; None for one that is missing. `keep` makes it a step, unless it ends the last one."""
        if self._awaits_after:
            self._steps[-1] = replace(self._steps[-1], after=frame)
        elif keep and frame:
            self._steps.append(Step(frame))
        self._screen, self._awaits_after = frame, False

    @contextmanager
    def acting(self, where: str) -> Iterator[InputState]:
        """Make a step, on the latest screenshot, of each action that the block gives to the yielded state."""
        inputs, screen = self.inputs, self._screen
        inputs.size, inputs.hovering, self._where = screen.size if screen else (10**5, 10**5), False, where
        with self.attempt(where):
            yield inputs
        done, inputs.done = inputs.done, []
        if screen is None:
            if any(done):
                self.source.note(where, "the action is left out, as there is no screenshot from before it")
            return
        if done or inputs.hovering or inputs.pressed_at:
            self._end_hover(done[0] if done else None)
        self._steps += [Step(screen, action) for action in done]
        self._awaits_after |= bool(done)
        if inputs.hovering and not done:
            self._hover = where, Step(screen), inputs.pointer

    @contextmanager
    def attempt(self, where: str) -> Iterator[None]:
        """An action that cannot be read is noted, and leaves a step without one."""
        known = len(self.source.problems)
        with self.source.noting(where):
            yield
        if len(self.source.problems) > known and self.inputs.done[-1:] != [None]:
            self.inputs.done.append(None)
            self.inputs.pointer = None  # it may have moved, so a bare click must not land on the old point

    def _end_hover(self, following: Action | None) -> None:
        """Drop a bare move if the next action starts where it ended. Else keep it as a step without an action."""
        if self._hover:
            where, step, point = self._hover
            if point not in (self.inputs.pressed_at, (getattr(following, "x", None), getattr(following, "y", None))):
                self.source.note(where, "no action stands for only moving the pointer")
                self._steps.append(replace(step, after=self._screen))
                self._awaits_after = False
        self._hover = None

    def sessions(self, name: str, task: object, app: object = None, success: bool | None = None) -> list[Session]:
        """The session, unless it has no step. Its id is of its content, so that a memory knows it a second time."""
        self._end_hover(None)
        if self.inputs.pressed_at or self.inputs.held:
            self.source.note(self._where, "the recording ends with a key or a button held down")
        steps = self._steps or ([Step(self._screen)] if self._screen else [])
        task = as_typed(task.strip()) if isinstance(task, str) and task.strip() else name
        content = [name, task, success, *((s.before.key, s.action, s.after and s.after.key) for s in steps)]
        identity = hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
        app = app if isinstance(app, str) and app else None
        return [Session(task, steps, app, success=success, id=identity)] if steps else []
