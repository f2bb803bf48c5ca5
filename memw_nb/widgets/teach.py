"""`teach`: demonstrate a task, tidy it, and add it to a memory."""

import threading
from collections.abc import Callable
from functools import partial

from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.desktop.virtual import VirtualDesktop
from memw_nb.errors import MemwError
from memw_nb.memory.memory import Memory
from memw_nb.perception.labelled import labels_of, read_value, require_readable, value_at
from memw_nb.perception.screen import Screen, perceive
from memw_nb.recorder.recording import Recording, end_of_listening, record_opens
from memw_nb.recorder.secrets import SecretMask
from memw_nb.routines.language.wording import identifier, unused_name
from memw_nb.routines.queries.surroundings import column_of
from memw_nb.sessions.actions import Action, Click, Hover, Read, Type
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session
from memw_nb.sessions.wording import sounds_secret
from memw_nb.widgets.base import in_words, require_front_end
from memw_nb.widgets.echo import EchoDesktop
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.panel import Panel, on_input
from memw_nb.widgets.teach_view import ACT, KEY, TABLE, UNNAMED, TeachView, taken


def teach(desktop: Desktop, memory: Memory, task: str | None = None) -> "TeachPanel":
    """Show a panel in which to demonstrate a task: on the desktop's live picture or, for your own, in the program.

    Parameters
    ----------
    desktop
        Any desktop.
    memory
        Where "Add to memory" puts the demonstration.
    task
        Its name, which can also be typed in the panel.

    Returns
    -------
    TeachPanel
        A widget, whose `.session` is the demonstration so far.

    Examples
    --------
    >>> teacher = mw.teach(desk, memory, "go on")
    >>> teacher.do(mw.Key("tab"))
    >>> teacher.stop()
    >>> len(teacher.session)
    1
    >>> teacher.close()
    """
    require_front_end()
    require_desktop(desktop)
    if not isinstance(memory, Memory):
        raise TypeError(f"teach takes a desktop and then a mw.Memory, not a {type(memory).__name__}")
    if not isinstance(task, str | None):
        raise TypeError(f'A task is named by a string, such as "export report", not a {type(task).__name__}')
    return TeachPanel(desktop, memory, task)


class TeachPanel(Panel):
    """Each button is a method, and returns at once; `wait()` blocks until the work is done. Errors show here."""

    def __init__(self, desktop: Desktop, memory: Memory, task: str | None = None) -> None:
        super().__init__(desktop)
        self._take_desktop()
        self._memory, self._echo = memory, EchoDesktop(desktop)
        self._by_hand = hasattr(desktop, "listen") and not isinstance(desktop, VirtualDesktop)
        """Whether the person works in the program itself, and not on its picture."""
        self._session, self._added = Session(UNNAMED), Session(UNNAMED)
        self._recording: Recording | None = None
        self._earlier: list[tuple[Session, int]] = []
        """The session before each edit or new start, with its `_settled`."""
        self._settled = 0
        """How many steps the last edit left. Undo takes back those that were recorded since, and then that edit."""
        self._secrets, self._picture = SecretMask(), LiveScreen(desktop, self._hear)
        self._lay_out(TeachView(self, self._picture, task or ""))
        on_input(self._view.steps, "index", self._show)
        self._submit((lambda: None) if self._by_hand else self._start)

    @property
    def task(self) -> str:
        """The task's name, as the panel has it."""
        return self._view.task.value.strip()

    @task.setter
    def task(self, name: str) -> None:
        self._view.task.value = name

    @property
    def session(self) -> Session:
        """The demonstration as it stands, once the work under way is done."""
        self._worker.submit(self._end_typing)
        self.wait()
        return self._named()

    def start(self) -> None:
        """Record anew, from the screen as it is. `undo()` brings the earlier steps back."""
        self._submit(self._start)

    def resume(self) -> None:
        """Go on recording after the steps that there are, from the screen as it is."""
        self._submit(partial(self._start, goes_on=True))

    def read(self, x: int, y: int, name: str = "", table: bool = False) -> None:
        """Record that a run reads the value at a point, or its table. Without a name, its label gives one."""
        self._submit(lambda: self._under_way().do(Read(x, y, name or self._name_at(x, y, table), table)))

    def mark_key(self, x: int, y: int, name: str = "") -> None:
        """Make the text at a point a parameter, by which a run finds its row. Nothing is clicked."""

        def mark() -> None:
            if sounds_secret(own := name or self._name_at(x, y)):
                raise ValueError(f"{own!r} sounds like a secret, and a row's key is stored")
            require_readable(Read(x, y), screen := self._screen())
            if not ((value := value_at(screen, (x, y))) and (read := read_value(screen, value)).sure and read.text):
                raise MemwError("That text cannot be read for sure. Quote it in the task's name instead.")
            self._session.values = self._session.values | {own: read.text}

        self._submit(mark)

    def unmark_key(self, name: str) -> None:
        """Remove a row's key that `mark_key` made."""

        def unmark() -> None:
            self._require_unsaved()
            if name not in self._session.values:
                raise ValueError(f"There is no key {name!r}. There are: {list(self._session.values)}")
            self._session.values = {own: value for own, value in self._session.values.items() if own != name}

        self._submit(unmark)

    def edit_routine(self) -> None:
        """Open the editor of the routine that the memory has for this task, or close it."""
        self._submit(lambda: self._toggle_editor(self._memory, self._added.task))

    def _name_at(self, x: int, y: int, is_table: bool = False) -> str:
        """A value is named after its column or its label."""
        used = [*self._session.params, *(getattr(step.action, "name", "") for step in self._session.steps)]
        value = value_at(screen := self._screen(), (x, y))
        label = value and (column_of(screen, value) or next((text for text, _ in labels_of(screen, value)), ""))
        return unused_name("table" if is_table else identifier(label or ""), used)

    def _screen(self) -> Screen:
        self._under_way()
        return perceive(self._secrets.hide(Frame(self._echo.screenshot(), self._echo.tree())))

    def do(self, action: Action) -> None:
        """Do an action and record it, as a click on the picture does."""
        self._submit(lambda: self._under_way().do(action))

    def stop(self) -> None:
        """End the recording, to edit it."""
        self._submit(self._stop)

    def trim(self, start: int = 0, stop: int | None = None) -> None:
        """As `Session.trim`. Like every edit, it ends the recording."""
        self._edit(lambda session: session.trim(start, stop))

    def drop(self, *positions: int) -> None:
        """As `Session.drop`."""
        self._edit(lambda session: session.drop(*positions))

    def name_param(self, position: int, name: str) -> None:
        """As `Session.name_param`."""
        self._edit(lambda session: session.name_param(position, name))

    def mark_secret(self, secret: int | str, name: str) -> None:
        """As `Session.mark_secret`. It cannot be undone, and nor can earlier edits: they hold the secret."""

        def mark(session: Session) -> Session:
            edited = session.mark_secret(secret, name)
            step = session.steps[0 if isinstance(secret, str) else secret]
            text = secret if isinstance(secret, str) else getattr(step.action, "text", "").strip()
            self._secrets.add(text, step.before)  # it may still be on the screen when the recording goes on
            return edited

        self._edit(mark, final=True)

    def undo(self) -> None:
        """Take back the last step, edit or `start()`. A recording goes on; the program is not put back."""
        self._submit(self._undo)

    def add(self) -> None:
        """End the recording, and keep it in the memory."""
        self._submit(self._add)

    def _end(self) -> None:
        self._worker.submit(self._stop)

    def _require_unsaved(self) -> None:
        if self._session is self._added:
            raise MemwError("This session is in the memory now: press Edit routine, or use mw.review(memory).")

    def _under_way(self) -> Recording:
        """The recording, with what was typed so far made a step of it."""
        if self._recording is None:
            raise MemwError("Nothing is being recorded. Press Record, or call start().")
        self._end_typing()
        return self._recording

    def _start(self, goes_on: bool = False) -> None:
        self._stop()
        if goes_on:
            self._require_unsaved()
        desktop, earlier = self._desktop if self._by_hand else self._echo, self._session if goes_on else None
        self._recording = Recording(desktop, self.task or UNNAMED, earlier=earlier, secrets=self._secrets)
        if not goes_on:
            is_unsaved = self._session.steps and self._session is not self._added
            self._earlier += [(self._session, self._settled)] if is_unsaved else []
            self._settled, self._view.tool.value = 0, ACT
            self._view.routine.value = self._view.name.value = self._view.value_name.value = ""
            if self._editor.children:
                self._toggle_editor(self._memory, self._added.task)
        self._recording.session.values = self._session.values if goes_on else {}  # also where no step is left
        self._session = self._recording.session
        record_opens(self._recording, self._desktop)
        if ended := end_of_listening(self._recording):
            threading.Thread(target=self._follow, args=(self._recording, ended), daemon=True).start()

    def _follow(self, recording: Recording, ended: threading.Event) -> None:
        """List a person's steps as they come, and notice the stop hotkey."""
        while not ended.wait(0.5):
            self._draw()
        if self._recording is recording:
            self.stop()

    def _hear(self, action: Action) -> None:
        def echo_or_do() -> None:
            if not (self._recording and self._echo.echo(action)):
                self._end_typing()
                for step in self._picture.with_hovers(action):
                    self._under_way().do(step)

        if isinstance(action, Click) and (tool := self._view.tool.value) != ACT:
            self._view.tool.value, name = ACT, taken(self._view.value_name)
            if tool == KEY:
                self.mark_key(action.x, action.y, name)
            else:
                self.read(action.x, action.y, name, tool == TABLE)
        elif not isinstance(action, Hover):
            self._submit(echo_or_do)
        elif self._recording and not self._echo.text and not self._worker.busy:
            self._worker.submit(partial(self._picture.hover, action))

    def _end_typing(self) -> None:
        if self._recording and self._echo.text:
            try:
                self._recording.do(Type(self._echo.text))
            finally:
                self._echo.forget()

    def _stop(self) -> None:
        if recording := self._recording:
            try:
                self._end_typing()
            finally:
                self._recording = None
                recording.stop()

    def _edit(self, change: Callable[[Session], Session], final: bool = False) -> None:
        def edit() -> None:
            self._stop()
            self._require_unsaved()
            edited = change(self._named())
            self._earlier = [] if final else [*self._earlier, (self._session, self._settled)]
            self._settled = len(edited)
            if final:
                self._view.routine.value = ""
            self._session, self.task = edited, edited.task if self.task else ""

        self._submit(edit)

    def _undo(self) -> None:
        self._end_typing()
        if not self._can_undo:
            raise MemwError("There is nothing to undo.")
        goes_on = self._recording is not None
        self._stop()
        if len(self._session) <= self._settled:
            self._session, self._settled = self._earlier.pop()
            return
        del self._session.steps[-1]
        if goes_on:
            self._start(goes_on=True)

    @property
    def _can_undo(self) -> bool:
        has_new_step = len(self._session) > self._settled or bool(self._echo.text)
        return self._session is not self._added and (has_new_step or bool(self._earlier))

    def _add(self) -> None:
        self._end_typing()
        if not self._session.steps and not (self._by_hand and self._recording):
            raise MemwError("There are no steps to add yet. Demonstrate the task first.")
        self._stop()
        if not self.task:
            raise MemwError("The task needs a name before it is added: the agent is asked for it by that name.")
        self._memory.add(self._named())
        self._added, self._earlier = self._session, []

    def _named(self) -> Session:
        if self._session is not self._added:
            self._session.task = self.task or UNNAMED
        return self._session

    def _submit(self, call: Callable[[], object]) -> None:
        def job() -> None:
            call()
            self._show()

        self._error = self._error if self._worker.busy else ""
        self._worker.submit(job)
        self._draw()

    def _keep_error(self, error: Exception) -> None:
        self._error = self._secrets.scrub(in_words(error))

    def _show(self) -> None:
        """Draw all, with the picture: the live desktop, the chosen step, or the last screen."""
        self._draw()
        if not self._is_open:
            return
        steps, chosen = self._session.steps, self._view.steps.index
        if self._recording and not self._by_hand:
            if not (self._echo.text and self._picture._live):
                self._picture.show(Frame(self._desktop.screenshot()), live=True)
        elif chosen is not None and chosen < len(steps) and not self._recording:
            self._picture.show(steps[chosen].before, steps[chosen].action, self._view.words(steps[chosen]))
        elif steps:
            self._picture.show(steps[-1].after or steps[-1].before)

    def __repr__(self) -> str:
        return f"<Teaching {self.task or UNNAMED!r}: {len(self._session)} steps>"
