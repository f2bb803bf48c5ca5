"""`record`: a demonstration, step by step."""

import os
import re
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memw_nb import limits
from memw_nb.desktop.browser import route_opens
from memw_nb.desktop.protocol import Desktop, require_desktop, unsupported
from memw_nb.errors import DesktopError, MemwError, Stopped
from memw_nb.perception.finding import tied
from memw_nb.perception.labelled import read_value, require_readable, value_at, values_of
from memw_nb.perception.screen import Screen, perceive
from memw_nb.perception.targets import in_file_chooser
from memw_nb.perception.tokenise import tokens_of
from memw_nb.perception.tokens import Token
from memw_nb.recorder.capture import Capture
from memw_nb.recorder.requests import RequestLog
from memw_nb.recorder.secrets import SecretMask
from memw_nb.recorder.timeline import PATIENCE, QUIET
from memw_nb.recorder.transcript import Transcript
from memw_nb.recorder.watcher import Watcher
from memw_nb.sessions.actions import Action, Click, Key, Open, Read, Type, Wait, placeholder, require_action
from memw_nb.sessions.frame import Frame, packed
from memw_nb.sessions.session import Session, Step, mark_recorded_here
from memw_nb.sessions.wording import sounds_secret
from memw_nb.sessions.writer import require_unused

TIME_TO_APPEAR = 5.0
_FIELD_ENDS = {"\t": Key("tab"), "\n": Key("enter")}


class _Done(NamedTuple):
    """A step before its secrets are taken out, with the desktop's numbers for its actions."""

    action: Action
    before: Frame
    after: Frame
    seconds: float
    numbers: range


def record(
    desktop: Desktop,
    task: str,
    app: str | None = None,
    *,
    path: str | os.PathLike[str] | None = None,
    params: Mapping[str, object] | None = None,
) -> "Recording":
    """Start recording a task: what `do()` does and, if the desktop can listen, what a person does.

    Parameters
    ----------
    desktop
        Any object with `screenshot()` and `do(action)`.
    task, app
        What is done, and in which program. A value that is quoted in the task is a parameter wherever it stands: typed,
        clicked, or in the row of what is clicked.
    path
        A new or empty folder, in which each step is saved as it comes. Leave it in place while you use the session.
        Without it, nothing is written.
    params
        More such values, by name.

    Returns
    -------
    Recording
        Use it in `with`, or call `stop()`. Its `.session` holds the steps so far, also after an error.

    Examples
    --------
    >>> with mw.record(desk, "enter a name") as recording:
    ...     step = recording.click("User name")
    ...     step = recording.do(mw.Type("ada", name="user"))
    >>> recording.session.params
    ['user']
    """
    return Recording(desktop, task, app, path, params)


class Recording:
    """What `record` gives."""

    def __init__(
        self,
        desktop: Desktop,
        task: str,
        app: str | None = None,
        path: str | os.PathLike[str] | None = None,
        params: Mapping[str, object] | None = None,
        *,
        earlier: Session | None = None,
        secrets: SecretMask | None = None,
    ) -> None:
        """As `record`. It begins with the steps of `earlier`, and hides the `secrets` that were typed in those."""
        require_desktop(desktop)
        if not isinstance(task, str) or not task.strip():
            raise ValueError('A recording needs the name of its task, such as task="export report"')
        if why := limits.too_long("The task", task, limits.TASK_CHARACTERS):
            raise ValueError(why)
        if not isinstance(params, Mapping | None) or any(v is None or v != v for v in (params or {}).values()):
            raise TypeError('params is a dict of names and values, such as {"name": "Oak frame"}')
        if secret := next((name for name in params or () if sounds_secret(str(name))), None):
            raise ValueError(f"{secret!r} sounds like a secret, and params are stored. Type it with secret=True.")
        self.session = Session(task, app=app, values={name: str(value) for name, value in (params or {}).items()})
        mark_recorded_here(self.session)
        self._watcher, self._stopped, self._lock = Watcher(desktop), False, threading.RLock()
        self._watcher.secrets = secrets or self._watcher.secrets
        self._capture: Capture | None = None
        self._requests = RequestLog(desktop)
        folder = None if path is None else require_unused(Path(path).expanduser())
        notebook = self._leave_notebook()
        listener = desktop.listen() if hasattr(desktop, "listen") else None
        try:
            self._transcript = Transcript(self.session, folder, self._watcher.secrets)
            if earlier:
                self._transcript.go_on_from(earlier)
            if listener:
                self._capture = Capture(self._watcher, listener, self._transcript, notebook)
                weakref.finalize(self, self._capture.end)  # a cell run again must not leave one listening
        except BaseException:
            if listener:
                listener.close()
            raise
        record_opens(self, desktop)

    def do(self, action: Action) -> Step:
        """Do an action, wait for the screen to settle, and keep the step."""
        with self._lock:
            self._running()
            try:
                with self._capture.interlude() if self._capture else nullcontext():
                    return self._record(action)
            except Stopped:
                self._stop(look=False)
                raise

    def click(self, text: str, *, name: str | None = None, button: str = "left", count: int = 1) -> Step:
        """Click the control called `text`; a label gives its field. A `name` makes the choice a parameter.

        It raises MemwError if nothing is called so, or if several things are and none of them is the likeliest.
        """
        found = self._find(text, "Click", lambda screen: tied(screen.find_all(text), text))
        return self.do(Click(*found.point, button, count, name=name))

    def read(self, label: str, *, name: str | None = None) -> Step:
        """Take the value that belongs to a label: in its field, after it, or under it. A run has it in `values[name]`.

        `name` is the label itself, unless given. It raises MemwError if no value has that label, or several have.
        """
        found = self._find(label, "Read", lambda screen: values_of(screen, label))
        return self.do(Read(*found.point, name or label))

    def _find(self, text: str, kind: str, search: Callable[[Screen], list[Token]]) -> Token:
        watcher, deadline = self._running(), time.monotonic() + TIME_TO_APPEAR
        while True:
            pixels = watcher.grab()
            screen = perceive(watcher.frame(pixels))
            if len(found := search(screen)) > 1:
                raise MemwError(
                    f"{len(found)} things on the screen are called {text!r}: {', '.join(map(repr, found))}. "
                    f"Choose one with recording.do(mw.{kind}{found[0].point})."
                )
            if found:
                return found[0]
            if not watcher.settle(pixels, deadline - time.monotonic(), QUIET).changed or time.monotonic() > deadline:
                texts = dict.fromkeys(t.text for t in screen.tokens if t.text and not t.flags & {"data", "behind"})
                what = "No value" if kind == "Read" else "Nothing"
                raise MemwError(f"{what} on the screen is called {text!r}. It shows: {', '.join(list(texts)[:40])}")

    def wait(self, timeout: float | None = None) -> Session:
        """Let a person work until they press the stop hotkey, interrupt the cell or run out of seconds; then stop."""
        if self._capture is None:
            raise MemwError("This desktop does not report a person's input, so there is nothing to wait for.")
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with suppress(KeyboardInterrupt):
            while not self._capture.ended.wait(0.1) and time.monotonic() < deadline:
                pass
        return self.stop()

    def stop(self) -> Session:
        """End the recording. It returns once every step is kept."""
        if error := self._stop(look=True):
            raise error
        return self.session

    def _stop(self, look: bool) -> Exception | None:
        with self._lock:
            if self._stopped:
                return None
            capture = self._capture
            if capture:
                capture.end()
                while not capture.ended.wait(0.1):
                    pass
            self._stopped, error = True, capture.error if capture else None
            try:
                if look and not error and self.session.steps and not (capture and capture.in_notebook()):
                    self._transcript.end_with(self._watcher.frame())
                    self._requests.await_late()  # after the last look, since a toast's timer is waited for too
                    self._note_requests()
                if look and (is_rewarded := getattr(self._watcher.desktop, "is_rewarded", None)):
                    self.session.success = is_rewarded()
            except Stopped:
                pass
            finally:
                self._transcript.close()
            if capture and capture.missed_keys:
                warnings.warn(
                    "macOS hid the keyboard for a while, as it does in a password field, so what was typed there is "
                    "in no step. Type it with recording.do(mw.Type(text, name='password', secret=True)).",
                    stacklevel=3,
                )
            if capture and capture.inexact:
                warnings.warn(
                    f"{capture.inexact} of the steps lack a held key or button, as for a drag with Ctrl or with "
                    "the right button, and will not repeat as they were done",
                    stacklevel=3,
                )
            return self._transcript.error or (None if isinstance(error, Stopped) else error)

    def _running(self) -> Watcher:
        capture = self._capture
        if capture and capture.error:
            raise self._stop(look=False) or capture.error
        if self._stopped:
            raise MemwError("This recording has stopped. Start another with mw.record(...).")
        if capture and capture.in_notebook():
            self._leave_notebook()
        return self._watcher

    def _leave_notebook(self) -> Hashable | None:
        """Bring the program to the front, and return the notebook's window: the one that it replaced there."""
        front = getattr(self._watcher.desktop, "front_window", lambda: None)
        first = front()
        behind = getattr(self._watcher.desktop, "activate", lambda: None)()
        now = front()
        return next((window for window in (first, behind) if window not in (None, now)), None)

    def _note_requests(self) -> None:
        self._requests.update(self.session.steps)
        self._transcript.save(self.session.steps)

    def _keep_open(self, url: str, load: Callable[[], object]) -> None:
        """Stands in for a browser's `open()`: it loads the page, which after the first action is a step."""
        with self._lock:
            if self.session.steps and not self._stopped:
                try:
                    load = partial(self._record, Open(url), load)
                except ValueError as error:
                    warnings.warn(f"This page is opened, but cannot be a step of the recording. {error}", stacklevel=3)
            load()

    def _value_of(self, name: str | None) -> str | None:
        """What the last read of this name took."""
        for step in self.session.steps[::-1]:
            if isinstance(step.action, Read) and step.action.name == name and not step.action.table:
                value = value_at(screen := perceive(step.before), (step.action.x, step.action.y))
                return read_value(screen, value).text if value else None
        return None

    def _record(self, action: Action, do: Callable[[], object] | None = None) -> Step:
        """Do an action, or call `do` in its place, and keep its steps. Gives the last."""
        self._requests.add_downloads(self.session.steps)
        before = self._watcher.bare_frame()
        require_action(action, before.size)
        if not do and (why := unsupported(self._watcher.desktop, action)):
            raise DesktopError(why)
        if isinstance(action, Type) and action.secret and action.text == placeholder(action.name):
            raise ValueError(f"A recorded step does not hold the secret {action.name!r}: give its text again")
        self._transcript.end_with(before)
        if isinstance(action, Read):
            require_readable(action, perceive(before))
            self._put(_Done(action, before, before, 0.0, range(self._requests.actions, 0)))
        elif isinstance(action, Type):
            self._type(replace(action, text=action.text or self._value_of(action.name) or ""), before)
        else:
            self._put(self._act(action, before, do))
        self._note_requests()
        return self.session.steps[-1]

    def _type(self, action: Type, before: Frame) -> None:
        """Type a text, a field at a time if it is for several, to see which of them hides it."""
        pieces = list(filter(None, re.split(r"([\t\n])", action.text)))
        texts = [piece for piece in pieces if piece not in _FIELD_ENDS]
        if pieces == texts or (action.secret and len(texts) != 1):  # a secret of several lines, as a key, stays whole
            return self._put(self._act(action, before))
        name, done, has_secret = action.name if len(texts) == 1 else None, list[_Done](), False
        for piece in pieces:
            typed = Type(piece, name, action.secret) if piece in texts else Type(piece)
            done.append(last := self._act(typed, done[-1].after if done else before))
            has_secret |= typed.secret or self._transcript.is_secret(piece, last.before, packed(last.after))
        if not has_secret and not in_file_chooser(tokens_of(before)):
            numbers = range(done[0].numbers.start, last.numbers.stop)
            return self._put(last._replace(action=action, before=before, numbers=numbers), judged=True)
        for piece, each in zip(pieces, done, strict=True):
            self._put(each._replace(action=_FIELD_ENDS.get(piece, each.action)))

    def _put(self, done: _Done, judged: bool = False) -> None:
        self._transcript.put(done.action, done.before, done.after, done.seconds, judged=judged)
        self._requests.spans[len(self.session) - 1] = done.numbers

    def _act(self, action: Action, before: Frame, do: Callable[[], object] | None = None) -> _Done:
        """Do an action, and wait for the screen to settle."""
        if isinstance(action, Type) and action.secret:  # even if the typing fails half way
            self._watcher.secrets.add(action.text, before)
        first = self._requests.actions
        if do:
            do()
        else:
            self._watcher.desktop.do(action)
            self._requests.sent += 1
        numbers = range(first, self._requests.actions)
        settled = self._watcher.settle(np.asarray(before.image), 0 if isinstance(action, Wait) else PATIENCE, QUIET)
        return _Done(action, before, self._watcher.bare_frame(settled.pixels), settled.seconds, numbers)

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _trace: object) -> bool:
        if error is None:
            self.stop()
        else:
            self._stop(look=False)  # the desktop may be gone; the steps so far are kept
        return isinstance(error, Stopped)

    def __repr__(self) -> str:
        stopped = self._stopped or (self._capture and self._capture.ended.is_set())
        return f"<Recording {self.session.task!r}, {len(self.session)} steps{', stopped' if stopped else ''}>"


def record_opens(recording: Recording, desktop: object) -> None:
    """If it is a browser, the pages that it is told to open become steps."""
    route_opens(desktop, recording._keep_open)


def end_of_listening(recording: Recording) -> threading.Event | None:
    """An event that is set when the recording stops listening to a person. None if it never listened."""
    return recording._capture.ended if recording._capture else None
