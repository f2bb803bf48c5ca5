"""`control`: a debugger for a run."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd
import traitlets
from PIL import Image

from memw_nb.agent.agent import Agent, row_hooks
from memw_nb.agent.batch import prepare_rows
from memw_nb.agent.decider import as_policies
from memw_nb.agent.history import Proposal
from memw_nb.agent.run import ENDED, Budget, Run
from memw_nb.errors import MemwError
from memw_nb.routines.learner.revisions import is_about_the_record
from memw_nb.routines.library import routine
from memw_nb.rows.reader import FileOptions, Rows
from memw_nb.sessions.actions import Action, Hover
from memw_nb.sessions.frame import Frame
from memw_nb.widgets import run_html
from memw_nb.widgets.base import in_words, require_front_end
from memw_nb.widgets.control_view import PROPOSING, SPEEDS, ControlView
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.panel import Panel
from memw_nb.widgets.row_queue import RowQueue
from memw_nb.widgets.run_map import RunMap


def control(
    agent: Agent,
    task: str,
    params: Mapping[str, Any] | None = None,
    *,
    reset: Callable[[], object] | None = None,
    rows: Rows | None = None,
    log: str | os.PathLike[str] | None = None,
    already_done: Callable[[dict[str, str]], object] | None = None,
    encoding: str | None = None,
    hidden_rows: str | None = None,
) -> "ControlPanel":
    """Start a paused run, and show it. An earlier panel on the same desktop is stopped: there is only one mouse.

    Parameters
    ----------
    agent, task, params
        As for `agent.run`.
    reset
        It puts the program back for each restart, as `desk.reset` does.
    rows, log, already_done, encoding, hidden_rows
        To work through rows, as `agent.run_each` does.

    Returns
    -------
    ControlPanel
        A widget, whose `.run` is the run.

    Examples
    --------
    >>> desk.reset(start="dashboard")
    >>> panel = mw.control(mw.Agent(memory, desk), "change settings")
    >>> panel.step()
    >>> panel.wait()
    >>> len(panel.run.steps)
    1
    >>> panel.close()
    """
    require_front_end()
    if not isinstance(agent, Agent):
        raise TypeError(f"control takes an agent, not {type(agent).__name__}: pass mw.Agent(memory, desk)")
    if reset is not None and not callable(reset):
        raise TypeError("reset is a function of no arguments, such as desk.reset")
    if rows is None:
        if log is not None or already_done is not None:
            raise TypeError("log and already_done go with rows=")
        return ControlPanel(agent, task, params, reset, None)
    fixed, policies = {name: str(value) for name, value in (params or {}).items()}, as_policies(agent.policy)
    batch = prepare_rows(agent.memory, task, rows, log, fixed, policies, FileOptions(encoding, hidden_rows))
    hooks = row_hooks(agent, task, reset, already_done, Budget())
    return ControlPanel(agent, task, params, reset, RowQueue(batch, hooks))


class ControlPanel(Panel):
    """Each button is a method, and returns at once; `wait()` blocks until the work is done. `run` is the run itself."""

    speed = traitlets.Enum(list(SPEEDS), "normal")

    def __init__(self, agent: Agent, task: str, params: Any, reset: Any, queue: RowQueue | None) -> None:
        self.run = agent.start(task, params=queue.batch.jobs[0].params if queue else params)
        super().__init__(agent.desktop)
        self.agent, self.task, self._queue, self._policy = agent, task, queue, agent.policy
        self._params, self._reset, self._map = params and dict(params), reset, RunMap(agent)
        self._take_desktop()
        if queue:
            self.run.stop()  # it stays only if no row is due
            self.run = queue.begin() or self.run
        self._proposal: Proposal | None = None
        self._frame: Frame | None = None
        self._shown: int | None = None
        """The earlier step that the timeline is on."""
        self._shown_row: int | None = None
        self._held: list[Action] = []
        """A correction that waits for "only this time" or "always"."""
        self._failures, self._verdicts = dict[int, tuple[str, str]](), dict[int | None, bool]()
        self._broke_at, self._table, self._halt = "", "", threading.Event()
        self._correcting = self._was_seen = False
        self._screen = LiveScreen(agent.desktop, self._hear, conceal=self._conceal, seen=self._seen, gathers_text=True)
        self._lay_out(ControlView(self, self._screen))
        self._submit(lambda: None)

    def step(self) -> None:
        """Do the action that is shown."""
        self._submit(lambda: self.run.step())

    def resume(self) -> None:
        """Step until the run ends, needs a person, enters a breakpoint's state, or is paused."""
        halt = self._halt

        def keep_stepping() -> None:
            # A step that needs approval asks the agent's `approve`, if it has one, and otherwise does nothing.
            while not halt.is_set() and (step := self.run.step()):
                self._look()
                goes_on = self.run.status in PROPOSING
                self._broke_at = self._map.breakpoint_entered(step.before, self._frame) if goes_on else ""
                if self._broke_at or not goes_on:
                    return
                halt.wait(SPEEDS[self.speed])

        self._submit(keep_stepping)

    def pause(self) -> None:
        """Finish the action under way, and drop whatever else was asked for."""
        halt, self._halt = self._halt, threading.Event()
        halt.set()

    def stop(self) -> None:
        """End the run before its next action."""
        if self.run.status in ENDED and not self._worker.busy:
            return
        self.pause()
        self.run.stop()
        self._submit(lambda: self.run.stop())  # the next row's may have been begun meanwhile

    def next_row(self) -> None:
        """Give up the row that is stuck, and go on as `run_each` does after a failure."""
        self._submit(self._next_row)

    def show_row(self, position: int | None) -> None:
        """Show why a row failed, and its last screen. Give its position in `results`; None is the present."""
        if position is not None and position not in self._failures:
            raise IndexError(f"No row has failed at position {position}. Those that have: {list(self._failures)}")
        self._shown_row = position
        self._draw_moment()

    def retry_row(self, position: int) -> None:
        """Begin a failed row anew, paused. That is your word that it was not saved; else it is entered twice."""

        def begin() -> None:
            assert self._queue is not None
            if self._queue.batch.current and self.run.steps:
                raise MemwError("Another row is under way. Finish it, or give it up, first.")
            self.run.stop()
            self._show_run(self._queue.begin(position))

        self.show_row(position)
        self._submit(begin)

    def edit_routine(self) -> None:
        """Open the routine's editor, or close it. A run that has not begun then follows the new text."""

        def toggle() -> None:
            own, memory = self.run.loop.known, self.agent.memory
            if not self._toggle_editor(memory, own.key) and routine(memory, own.key) != own.routine:
                if self.run.steps:
                    raise MemwError("This run keeps the text that it began with. The next one follows the new text.")
                self.run.stop()
                self._begin()

        self.pause()
        self._submit(toggle)

    @property
    def results(self) -> pd.DataFrame:
        """What `run_each` would give for the rows so far."""
        if self._queue is None:
            raise MemwError("This panel has no rows. What its run has read is in panel.run.values.")
        return self._queue.batch.table()

    def _next_row(self) -> None:
        if self._queue and self._queue.batch.current:
            following = self._queue.advance(None if self.run.status == "done" else self._frame)
            self.run.stop()
            self._show_run(following)

    def _show_run(self, run: Run | None) -> None:
        self._screen.send({"drop": True})  # text that was gathered for the last one, and never sent
        with self._drawing:
            self.run, self._verdicts, self._shown = run or self.run, {}, None

    def restart(self) -> None:
        """Stop this run, call `reset` if there is one, and start another, paused. Of rows, only those still due."""

        def start_again() -> None:
            self._take_desktop()
            if self._queue:
                self._next_row()  # notes the stopped one
            elif self._reset:
                self._reset()
            self._map.found = None
            self._begin()

        self.stop()
        self._submit(start_again)

    def _begin(self) -> None:
        self._show_run(self._queue.begin() if self._queue else self.agent.start(self.task, self._params))

    def approve(self) -> None:
        """Allow the action that awaits approval. The next step does it. A suggested control is clicked at once."""
        self._submit(lambda: self.run.approve())

    def reject(self) -> None:
        """Refuse the action that is shown. The run is then stuck."""
        self._submit(lambda: self.run.reject())

    def accept(self) -> None:
        """Say that the step which the run is stuck after was fine. It is then paused before the next."""
        self._submit(lambda: self.run.accept(resume=False))

    def skip(self) -> None:
        """Leave out the step that is due, this once."""
        self._submit(lambda: self.run.skip())

    def undo_correction(self) -> None:
        """Forget the run's last correction. What it did on the desktop stays done."""
        self._submit(lambda: self.run.undo_correction())

    def correct(self, action: Action, *, always: bool = False) -> None:
        """Do this action in place of the one shown, as `run.correct` and a click on the picture do."""
        self._submit(lambda: self.run.correct(action, always=always), correcting=True)

    def _settle(self, always: bool | None) -> None:
        """Make the correction that is held, for all runs or for this one. None drops it."""
        held = self._held

        def correct() -> None:
            for action in held if always is not None else ():
                for step in self._screen.with_hovers(action):
                    self.run.correct(step, always=bool(always))

        self._submit(correct, correcting=True)

    def _hear(self, action: Action) -> None:
        """Take a person's input on the picture as a correction. One that may be about this record alone is held."""
        if not isinstance(action, Hover):
            self._held = [*self._held, action]
            if self._held[1:] or is_about_the_record(self.run.loop.interpreter.due, action):
                self._draw()
            else:
                self._settle(False)
        elif self.run.status == "stuck" and not self._worker.busy and self._screen._can_follow:
            self._worker.submit(lambda: self._screen.hover(action))  # at other times it would wipe the proposal's mark

    def verdict(self, good: bool, step: int | None = None) -> None:
        """Say whether the run, or one of its steps, was right."""

        def judge() -> None:
            self.run.verdict(good, step)
            self._verdicts[None if step is None else step % len(self.run.steps)] = bool(good)

        self._submit(judge, shown=self._shown)

    def set_policy(self, policy: Any) -> None:
        """Give the agent another policy, or a list of them, and show what it would do now."""
        self.agent.policy = policy
        self._ask_new_policy()

    def _ask_new_policy(self) -> None:
        self._view.policies.refresh()
        if self._policy is not self.agent.policy and not self._worker.busy:  # else the next step asks it anyway
            self._submit(lambda: self.run.propose())

    def seek(self, step: int | None) -> None:
        """Show the run as it was before one of its steps; None is the present. Nothing is undone."""
        count = len(self.run.steps)
        if step is not None and not -count <= step < count:
            raise IndexError(f"There is no step {step}: the run has taken {count}")
        self._shown = None if step is None else step % count
        self._draw_moment()

    @property
    def breakpoints(self) -> frozenset[str]:
        """The names of the states at whose entry Run pauses. Setting it waits for their discovery."""
        return self._map.breakpoints

    @breakpoints.setter
    def breakpoints(self, states: Iterable[Any]) -> None:
        found, given = self._map.states, [states] if isinstance(states, str) else states
        self._map.offer(found, frozenset(found[state].name for state in given))

    def _end(self) -> None:
        self.pause()
        self.run.stop()
        self._worker.submit(self._next_row)

    def _submit(self, call: Callable[[], object], correcting: bool = False, shown: int | None = None) -> None:
        """Have the worker make a call, unless a pause comes first, and then show the run."""
        halt = self._halt

        def job() -> None:
            try:
                if not halt.is_set():
                    self._error = self._broke_at = ""
                    call()
            finally:
                self._look()

        self._correcting, self._shown, self._shown_row, self._held = correcting, shown, None, []
        self._worker.submit(job)
        self._draw()

    def _look(self) -> None:
        """Ask the run what comes next, going on to the next row if it has ended, and draw that."""
        self._proposal, self._policy = None, self.agent.policy
        proposal = self.run.propose() if self.run.status in (*PROPOSING, "stuck") else None
        while self.run.status in ENDED and self._queue and self._queue.batch.current:
            self._next_row()
            proposal = self.run.propose()
        self._proposal, self._frame = proposal, (proposal.screen if proposal else self.run.screen).frame
        self._view.routine.value = run_html.place(self.run.loop, self.run.status == "done")
        self._view.expected.value = run_html.expected(self.run.loop) if self.run.status == "stuck" else ""
        self._table, self._failures = self._queue.survey() if self._queue else ("", {})
        self._draw_moment()

    def _conceal(self, image: Image.Image) -> Image.Image | None:
        """The live picture without secrets; None while the agent works, since finding them would slow it down."""
        mask = self.run.loop.desktop.watcher.secrets
        return mask.hide(Frame(image)).image if mask.is_empty or not self._worker.busy else None

    def _seen(self) -> None:
        """Discover states and ask a new policy, now that the panel is in sight."""
        self._ask_new_policy()
        if not self._was_seen:
            self._was_seen = True
            self._draw_moment()

    def _keep_error(self, error: Exception) -> None:
        self.pause()
        if (words := self.run.loop.params.scrub(in_words(error))) not in self.run.reason:  # else it is said already
            self._error = words

    def _draw_moment(self) -> None:
        """Draw all, with the pictures: of the present, of the timeline's step, or of a failed row."""
        with self._drawing:
            proposal, steps, shown = self._proposal, self.run.steps, self._shown
            if not self._is_open or self._frame is None:
                return
            if self._queue and self._shown_row in self._queue.screens:
                self._screen.show(self._queue.screens[self._shown_row])
            elif shown is not None:
                self._screen.show(steps[shown].before, steps[shown].action, run_html.words_of(steps[shown]))
            elif proposal and proposal.action and self.run.status in PROPOSING:
                self._screen.show(self._frame, proposal.action, run_html.words_of(proposal), live=True)
            else:
                self._screen.show(self._frame, live=self.run.status not in ENDED)
            source = (proposal or (steps[-1] if steps else None)) if shown is None else steps[shown]
            self._view.recalled.value = self._table or run_html.recalled(source)
            if self._was_seen:
                path = [*(step.before for step in steps), self._frame]
                self._map.draw(path if shown is None else path[: shown + 1])
            self._draw()

    def __repr__(self) -> str:
        return f"<Control of {self.task!r}: {self.run.status}, {len(self.run.steps)} steps>"
