"""`control`: a debugger for a run."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd
import traitlets
from PIL import Image

from memw_nb.agent.agent import Agent, row_hooks
from memw_nb.agent.batch import UNKNOWN, prepare_rows
from memw_nb.agent.decider import as_policies
from memw_nb.agent.history import Proposal
from memw_nb.agent.run import ENDED, Budget, Run
from memw_nb.errors import MemwError
from memw_nb.memory.hits import Hits
from memw_nb.perception.targets import action_in_words
from memw_nb.routines.learner.revisions import is_about_the_record
from memw_nb.routines.library import routine
from memw_nb.rows.reader import FileOptions, Rows
from memw_nb.sessions.actions import Action, Hover, Type
from memw_nb.sessions.frame import Frame
from memw_nb.widgets import run_html
from memw_nb.widgets.base import in_words, require_front_end
from memw_nb.widgets.control_view import SPEEDS, ControlView
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.panel import Panel
from memw_nb.widgets.parts import line, note, pill, set_visible
from memw_nb.widgets.row_queue import RowQueue, cause_in
from memw_nb.widgets.run_map import RunMap
from memw_nb.widgets.worker import Worker

_PROPOSING = ("paused", "needs_approval")
_discovering = threading.Lock()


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
        return ControlPanel(agent, task, params, reset)
    fixed, policies = {name: str(value) for name, value in (params or {}).items()}, as_policies(agent.policy)
    batch = prepare_rows(agent.memory, task, rows, log, fixed, policies, FileOptions(encoding, hidden_rows))
    queue = RowQueue(batch, row_hooks(agent, task, reset, already_done, Budget()))
    return ControlPanel(agent, task, params, reset, queue)


class ControlPanel(Panel):
    """Each button is a method, and returns at once; `wait()` blocks until the work is done. `run` is the run itself."""

    speed = traitlets.Enum(list(SPEEDS), "normal")

    def __init__(
        self, agent: Agent, task: str, params: Mapping[str, Any] | None, reset: Any, queue: RowQueue | None = None
    ) -> None:
        self.run = agent.start(task, params=queue.batch.jobs[0].params if queue else params)
        super().__init__(agent.desktop)
        self.agent, self.task, self._queue, self._policy = agent, task, queue, agent.policy
        self._params, self._reset = params and dict(params), reset
        self._take_desktop()
        if queue:
            self.run.stop()  # it stays only if no row is due
            self.run = queue.begin() or self.run
        self._proposal: Proposal | None = None
        self._frame: Frame | None = None
        self._map: RunMap | None = None
        self._shown: int | None = None
        """The earlier step that the timeline is on."""
        self._shown_row: int | None = None
        self._failures: dict[int, tuple[str, str]] = {}
        self._held: list[Action] = []
        """A correction that waits for "only this time" or "always"."""
        self._breakpoints: frozenset[str] = frozenset()
        self._verdicts: dict[int | None, bool] = {}
        self._broke_at = self._table = ""
        self._correcting, self._halt = False, threading.Event()
        self._view = view = ControlView(self, LiveScreen(agent.desktop, self._hear, self._conceal, gathers_text=True))
        view.screen.observe(self._seen, "seen")
        self._mapper = Worker(lambda error: self._show_map(line(in_words(error), "fault")))
        self._show_map(line("Discovering the states…", "quiet"))
        self._lay_out(view.bar, view.main, view.side)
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
                if self.run.status not in _PROPOSING:
                    return
                self._broke_at = self._breakpoint_entered(step.before)
                if self._broke_at:
                    return
                halt.wait(SPEEDS[self.speed])

        self._submit(keep_stepping)

    def pause(self) -> None:
        """Finish the action under way, and drop whatever else was asked for."""
        halt, self._halt = self._halt, threading.Event()
        halt.set()

    def stop(self) -> None:
        """End the run before its next action."""
        self.pause()
        self.run.stop()
        self._submit(lambda: self.run.stop())  # the next row's may have been begun meanwhile

    def next_row(self) -> None:
        """Give up the row that is stuck, and go on as `run_each` does after a failure."""
        self._submit(self._next_row)

    def show_row(self, position: int | None) -> None:
        """Show why a row failed, and its last screen. Give its position in `results`; None is the present."""
        self._shown_row = None if position is None else self._failed(position)
        self._draw_moment()

    def retry_row(self, position: int) -> None:
        """Begin a failed row anew, paused. That is your word that it was not saved; else it is entered twice."""

        def begin() -> None:
            assert self._queue is not None
            if self._queue.batch.current and self.run.steps:
                raise MemwError("Another row is under way. Finish it, or give it up, first.")
            self.run.stop()
            self._show_run(self._queue.begin(position) or self.run)

        self._failed(position)
        self._submit(begin)

    def _failed(self, position: int) -> int:
        if position not in self._failures:
            raise IndexError(f"No row has failed at position {position}. Those that have: {list(self._failures)}")
        return position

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
            if self.run.status != "done" and self._frame:
                self._queue.keep_screen(self._frame)
            following = self._queue.advance()
            self.run.stop()
            self._show_run(following or self.run)

    def _show_run(self, run: Run) -> None:
        self._view.screen.drop_text()
        with self._drawing:
            self.run, self._verdicts, self._shown = run, {}, None

    def restart(self) -> None:
        """Stop this run, call `reset` if there is one, and start another, paused. Of rows, only those still due."""

        def start_again() -> None:
            self._take_desktop()
            if self._queue:
                self._next_row()  # notes the stopped one
            elif self._reset:
                self._reset()
            self._map = None
            self._begin()

        self.stop()
        self._submit(start_again)

    def _begin(self) -> None:
        self._show_run((self._queue.begin() or self.run) if self._queue else self.agent.start(self.task, self._params))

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
                for step in self._hovers.steps_for(action):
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
        elif self.run.status == "stuck" and not self._worker.busy and self._view.screen._can_follow:
            self._worker.submit(lambda: self._hovers.rest(action))  # at other times it would wipe the proposal's mark

    def verdict(self, good: bool, step: int | None = None) -> None:
        """Say whether the run, or one of its steps, was right."""

        def judge() -> None:
            self.run.verdict(good, step)
            self._verdicts[None if step is None else step % len(self.run.steps)] = bool(good)

        self._submit(judge, shown=self._shown)

    def set_policy(self, policy: Any) -> None:
        """Give the agent another policy, or a list of them, and show what it would do now."""
        self.agent.policy = policy
        self._view.policies.refresh()
        if not self._worker.busy:  # else the next step asks it anyway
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
        return self._breakpoints

    @breakpoints.setter
    def breakpoints(self, states: Iterable[Any]) -> None:
        given = [states] if isinstance(states, str) else states
        self._breakpoints = frozenset(self._run_map().states[state].name for state in given)
        self._view.offer_breakpoints(self._run_map().states)

    def _end(self) -> None:
        self.pause()
        self.run.stop()
        self._worker.submit(self._next_row)

    def _take_desktop(self) -> None:
        for other in self._rivals():
            if other.run.status not in ENDED or other._worker.busy:
                other.stop()
                other.wait()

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
        proposal = self.run.propose() if self.run.status in (*_PROPOSING, "stuck") else None
        while self.run.status in ENDED and self._queue and self._queue.batch.current:
            self._next_row()
            proposal = self.run.propose()
        self._proposal, self._frame = proposal, (proposal.screen if proposal else self.run.screen).frame
        self._view.routine.value = run_html.place(self.run.loop, self.run.status == "done")
        self._view.expected.value = run_html.expected(self.run.loop) if self.run.status == "stuck" else ""
        self._failures = self._queue.failures() if self._queue else {}
        self._table = self._queue.html() if self._queue else ""
        self._draw_moment()

    def _breakpoint_entered(self, before: Frame) -> str:
        if not self._breakpoints or self._frame is None:
            return ""
        left, entered = map(self._run_map().state_of, (before, self._frame))
        return entered if entered and entered != left and entered in self._breakpoints else ""

    def _run_map(self) -> RunMap:
        """The states stay the same for a whole run, so that its dot and its breakpoints keep their meaning."""
        with _discovering:
            if (found := self._map) is None:
                found = self._map = RunMap(self.agent.states)
                self._breakpoints &= {state.name for state in found.states}
                self._view.offer_breakpoints(found.states)
            return found

    def _conceal(self, image: Image.Image) -> Image.Image | None:
        """The live picture without secrets; None while the agent works, since finding them would slow it down."""
        mask = self.run.loop.desktop.watcher.secrets
        return mask.hide(Frame(image)).image if mask.is_empty or not self._worker.busy else None

    def _seen(self, change: Any) -> None:
        """Only a panel that is in sight discovers states and asks a new policy: the notebook may have moved on."""
        if not change["old"]:
            self._mapper.submit(self._draw_map)
        if self._policy is not self.agent.policy and not self._worker.busy:
            self._submit(lambda: self.run.propose())

    def _keep_error(self, error: Exception) -> None:
        self.pause()
        if (words := self.run.loop.params.scrub(in_words(error))) not in self.run.reason:  # else it is said already
            self._error = run_html.with_buttons(words)

    def _show_map(self, html: str) -> None:
        self._view.map.value = line("Map", "head") + html

    def _draw_map(self) -> None:
        """It has a worker of its own, as the first discovery takes long."""
        found, shown = self._run_map(), self._shown
        path = [step.before for step in self.run.steps] + ([self._frame] if self._frame else [])
        self._show_map(found.svg(path if shown is None else path[: shown + 1]))

    def _draw_moment(self) -> None:
        """Draw all, with the pictures: of the present, of the timeline's step, or of a failed row."""
        with self._drawing:
            view, proposal, steps = self._view, self._proposal, self.run.steps
            if not self._is_open or self._frame is None:
                return
            if self._queue and self._shown_row in self._queue.screens:
                view.screen.show(self._queue.screens[self._shown_row])
            elif self._shown is not None:
                step = steps[self._shown]
                view.screen.show(step.before, step.action, run_html.with_value(step.words, step.action))
            else:
                live = self.run.status not in ENDED
                action = proposal.action if proposal and self.run.status in _PROPOSING else None
                label = run_html.with_value(str(proposal), action) if action else ""
                view.screen.show(self._frame, action, label, live)
            source = (proposal or (steps[-1] if steps else None)) if self._shown is None else steps[self._shown]
            hits, followed = (source.recalled, source.source) if source else (Hits(), None)
            view.recalled.value = self._table or run_html.recalled(hits, followed)
            if view.screen.seen:
                self._mapper.submit(self._draw_map)
            self._draw()

    def _redraw(self) -> None:
        view, run, shown, busy = self._view, self.run, self._shown, self._worker.busy
        live, is_present = run.status not in ENDED, shown is None and self._shown_row is None
        status = "running" if busy and live else run.status
        view.heading.value = f'<div class="memw-line">{pill(status)}<b>{escape(self.task)}</b></div>'
        view.reason.value, view.history.value = self._reason(status), run_html.history(run.steps, shown)
        expects = status == "stuck" and is_present and view.expected.value
        for part, has_content in ((view.routine, view.routine.value), (view.history, True), (view.atlas, not expects)):
            set_visible(part, has_content and self._shown_row is None)
        set_visible(view.expected, expects)
        view.timeline.max = len(run.steps)
        view.timeline.value = len(run.steps) if shown is None else shown
        view.offer_failures(self._failures, self._shown_row)
        self._draw_buttons(status, is_present)
        view.screen.takes_input = live and is_present and (self._correcting or not busy)
        hint = "To correct it, click on the screen or type." * view.screen.takes_input
        view.screen.hint = hint if shown is None else "The screen before this action. Good and Bad now judge it alone."

    def _draw_buttons(self, status: str, is_present: bool) -> None:
        run, buttons, busy = self.run, self._view.buttons, self._worker.busy
        is_stuck, has_row = status in ("stuck", "error"), self._queue and self._queue.batch.current
        offered = {
            "Approve": status == "needs_approval"
            or (status == "stuck" and self._proposal and self._proposal.suggestion),
            "Reject": status in (*_PROPOSING, "running"),
            "Accept": status == "stuck" and run.can_accept,
            "Skip step": status in (*_PROPOSING, "stuck") and run.loop.interpreter.place.todo,
            "Retry": is_stuck,
            "Start over": (is_stuck or status in ("stopped", "out_of_steps")) and not has_row,
            "Give up row": is_stuck and has_row,
            "Undo correction": not busy and run.can_undo,
        }
        for name, is_offered in offered.items():
            set_visible(buttons[name], is_offered and is_present and not self._held)
        for name in ("Only this time", "Always", "Cancel"):
            set_visible(buttons[name], self._held)
        set_visible(buttons["Redo row"], self._shown_row is not None)
        set_visible(self._edit_button, not run.loop.known.unknown)
        buttons["Step"].disabled = buttons["Run"].disabled = not (is_present and (is_stuck or status == "paused"))
        buttons["Pause"].disabled, buttons["Stop"].disabled = status != "running", status in ENDED
        buttons["Reject"].disabled = busy
        for name, good, style in (("Good", True, "success"), ("Bad", False, "danger")):
            is_given = self._verdicts.get(self._shown) is good
            buttons[name].disabled, buttons[name].button_style = (
                busy or is_given or not self.run.steps,
                style * is_given,
            )

    def _reason(self, status: str) -> str:
        """The HTML that says what comes next, or why nothing does."""
        if self._held:
            # What a person types may be a password.
            words = ("type a text" if isinstance(a, Type) else action_in_words(a, self.run.screen) for a in self._held)
            return line(f"Your correction: {', '.join(words)}", "next") + note("Is it for this run alone, or for all?")
        if self._shown_row in self._failures:
            outcome, reason = self._failures[self._shown_row]
            risk = "It may have been saved. Look in the program before you redo it." * (outcome == UNKNOWN)
            return line(f"Row {self._shown_row + 1}", "next") + note(cause_in(reason), "stuck") + note(risk, "error")
        if self._shown is not None:
            step = self.run.steps[self._shown]
            title = f"{f'Step {step.line}' if step.line else 'Earlier'}: {run_html.with_value(step.words, step.action)}"
            return note(self._error, "error") + run_html.decision(title, step.policy, step.why) + note(step.fault or "")
        proposal, parts = self._proposal, [note(self._error, "error")]
        if proposal and proposal.action and status in (*_PROPOSING, "running"):
            title = f"Next: {run_html.with_value(str(proposal), proposal.action)}"
            parts.append(run_html.decision(title, proposal.policy, proposal.why))
        elif status == "running":
            parts.append(line("Looking at the screen…", "quiet"))
        if status == "needs_approval" and proposal and proposal.approval:
            parts.append(note(f"It needs approval: {self.run.loop.params.scrub(proposal.approval)}", status))
        elif status not in ("paused", "running"):
            parts.append(note(run_html.with_buttons(self.run.reason), status))
        return "".join(parts) + note(self._broke_at and f"Breakpoint: {self._broke_at}", "breakpoint")

    def __repr__(self) -> str:
        return f"<Control of {self.task!r}: {self.run.status}, {len(self.run.steps)} steps>"
