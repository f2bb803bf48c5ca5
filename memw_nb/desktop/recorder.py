"""`record`: a demonstration, step by step."""

import time
from dataclasses import replace
from types import TracebackType

from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.desktop.watching import Watcher
from memw_nb.errors import MemwError
from memw_nb.perception.boxes import holds
from memw_nb.perception.perceive import perceive
from memw_nb.sessions.actions import Action, Click, Drag, Scroll, Type, Wait, placeholder
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session, Step

PATIENCE, QUIET = 0.7, 0.25
TIME_TO_APPEAR = 5.0


def record(desktop: Desktop, task: str, app: str | None = None) -> "Recording":
    """Start recording a task. Use it in `with`, or call `stop()`; the result is `.session`."""
    return Recording(desktop, task, app)


class Recording:
    def __init__(self, desktop: Desktop, task: str, app: str | None = None) -> None:
        require_desktop(desktop)
        if not isinstance(task, str) or not task.strip():
            raise ValueError('A recording needs the name of its task, such as task="export report"')
        self.session = Session(task, app=app)
        self.session._recorded_here = True
        self._watcher: Watcher | None = Watcher(desktop)

    def do(self, action: Action) -> Step:
        """Do an action, wait for the screen to settle, and keep the step."""
        watcher = self._running()
        pixels = watcher.grab()
        before = watcher.frame(pixels)
        require_action(action, before)
        self._end_last_step_with(before)
        if isinstance(action, Type) and action.secret:
            if action.text == placeholder(action.name):
                raise ValueError(f"A recorded step does not hold the secret {action.name!r}: give its text again")
            watcher.secrets.add(action.text, before)
        watcher.desktop.do(action)
        settled = watcher.settle(pixels, 0 if isinstance(action, Wait) else PATIENCE, QUIET)
        step = Step(before._pack(), action, watcher.frame(settled.pixels)._pack(), settled.seconds)
        self.session.steps.append(step)
        return step

    def click(self, text: str, *, name: str | None = None, button: str = "left", count: int = 1) -> Step:
        """Click the control called `text`; a label gives its field. A `name` makes the choice a parameter."""
        watcher, deadline = self._running(), time.monotonic() + TIME_TO_APPEAR
        while True:
            pixels = watcher.grab()
            screen = perceive(watcher.frame(pixels))
            if token := screen.find(text):
                return self.do(Click(*token.point, button, count, name=name))
            if not watcher.settle(pixels, deadline - time.monotonic(), QUIET).changed or time.monotonic() > deadline:
                texts = dict.fromkeys(t.text for t in screen.tokens if t.text and not t.flags & {"data", "behind"})
                raise MemwError(f"Nothing on the screen is called {text!r}. It shows: {', '.join(list(texts)[:40])}")

    def stop(self) -> Session:
        watcher, self._watcher = self._watcher, None
        if watcher and self.session.steps:
            self._end_last_step_with(watcher.frame())
        return self.session

    def _running(self) -> Watcher:
        if self._watcher is None:
            raise MemwError("This recording has stopped. Start another with mw.record(...).")
        return self._watcher

    def _end_last_step_with(self, frame: Frame) -> None:
        """A dialog can open after the screen seemed to have settled."""
        if (steps := self.session.steps) and steps[-1].after != frame:
            steps[-1] = replace(steps[-1], after=frame._pack())

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is not None:
            self._watcher = None  # the desktop may be gone; the steps so far are kept
        self.stop()

    def __repr__(self) -> str:
        return f"<Recording {self.session.task!r}, {len(self.session)} steps{'' if self._watcher else ', stopped'}>"


def require_action(action: object, frame: Frame) -> None:
    if not isinstance(action, Action):
        raise TypeError(f"Expected a Click, Drag, Scroll, Type, Key or Wait, not {type(action).__name__}")
    points = [(action.x, action.y)] if isinstance(action, Click | Drag | Scroll) else []
    points += [(action.to_x, action.to_y)] if isinstance(action, Drag) else []
    if not all(holds((0, 0, *frame.size), point) for point in points):
        raise ValueError(f"Cannot {action}: the screen is {frame.size[0]}x{frame.size[1]}")
