"""`control`: a debugger for a run."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import ipywidgets as ipw
import traitlets
from PIL import Image

from memw_nb.agent.agent import Agent, prepare_rows, row_hooks
from memw_nb.agent.batch import UNKNOWN
from memw_nb.agent.deciding import as_policies
from memw_nb.agent.run import ENDED, Run
from memw_nb.agent.supervision import Supervision, followed_by, has_suggestion
from memw_nb.agent.working import Proposal
from memw_nb.errors import MemwError
from memw_nb.memory.hits import Hits
from memw_nb.perception.targets import action_in_words
from memw_nb.routines.library import routine
from memw_nb.sessions.actions import Action, Hover, Type
from memw_nb.sessions.frame import Frame
from memw_nb.widgets import run_html
from memw_nb.widgets.base import require_front_end
from memw_nb.widgets.control_view import SPEEDS, ControlView
from memw_nb.widgets.hover_preview import HoverPreview
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.parts import close_tree, in_words, line, note, pill, set_visible, styled
from memw_nb.widgets.row_queue import RowQueue, cause_in
from memw_nb.widgets.run_map import RunMap
from memw_nb.widgets.worker import Worker

if TYPE_CHECKING:
    import pandas as pd

    from memw_nb.rows.reader import Rows

_PROPOSING = ("paused", "needs_approval")
_panels: WeakSet["ControlPanel"] = WeakSet()
_discovering = threading.Lock()


def control(
    agent: Agent,
    task: str,
    params: Mapping[str, Any] | None = None,
    *,
    reset: Callable[[], object] | None = None,
    rows: "Rows | None" = None,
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
    fixed = {name: str(value) for name, value in (params or {}).items()}
    batch = prepare_rows(
        agent.memory, task, rows, log, fixed, as_policies(agent.policy), None, None, encoding, hidden_rows
    )
    return ControlPanel(
        agent, task, params, reset, RowQueue(batch, row_hooks(agent, task, reset, already_done, None, None))
    )


class ControlPanel(ipw.VBox):
    """Each button is a method, and returns at once; `wait()` blocks until the work is done. `run` is the run itself."""

    speed = traitlets.Enum(list(SPEEDS), "normal")

    def __init__(
        self,
        agent: Agent,
        task: str,
        params: Mapping[str, Any] | None,
        reset: Callable[[], object] | None,
        queue: RowQueue | None = None,
    ) -> None:
        self.agent, self.task, self._queue = agent, task, queue
        self.run = agent.start(task, params=queue.batch.jobs[0].params if queue else params)
        self._params, self._reset = params and dict(params), reset
        self._take_desktop()
        if queue:
            self.run.stop()  # it stays only if no row is due
            self.run = queue.begin() or self.run
        self._proposal: Proposal | None = None
        self._frame: Frame | None = None
        self._map: RunMap | None = None
        self._shown: int | None = None
        self._failures: dict[int, tuple[str, str]] = {}
        self._shown_row: int | None = None
        self._held: list[Action] = []
        """A correction that waits for "only this time" or "always"."""
        self._breakpoints: frozenset[str] = frozenset()
        self._verdicts: dict[int | None, bool] = {}
        self._policy = agent.policy
        self._error = self._broke_at = self._routine = self._expected = self._table = ""
        self._correcting = self._redrawing = self._closed = False
        self._halt, self._drawing = threading.Event(), threading.RLock()
        self._worker, self._mapper = Worker(self._keep_error, self._draw), Worker(self._keep_map_error, lambda: None)
        super().__init__()
        self._hovers = HoverPreview(agent.desktop)
        self._view = ControlView(self, LiveScreen(agent.desktop, self._hear, self._conceal, gathers_text=True))
        self._view.timeline.observe(self._scrubbed, "value")
        self._view.failures.observe(self._row_chosen, "value")
        self._view.screen.observe(self._seen, "seen")
        self._view.map.value = line("Map", "head") + line("Discovering the states…", "quiet")
        styled(self, "panel").children = self._view.rows
        _panels.add(self)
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
            own = Supervision(self.run).known
            self._view.editor.toggle(self.agent.memory, None, own.key)
            if not self._view.editor.children and routine(self.agent.memory, own.key) != own.routine:
                if self.run.steps:
                    raise MemwError("This run keeps the text that it began with. The next one follows the new text.")
                self.run.stop()
                self._begin()

        self.pause()
        self._submit(toggle)

    @property
    def results(self) -> "pd.DataFrame":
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
        self._submit(lambda: Supervision(self.run).accept_and_pause())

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
        """None drops the correction."""
        held = self._held

        def correct() -> None:
            for action in held if always is not None else ():
                for step in self._hovers.steps_for(action):
                    self.run.correct(step, always=bool(always))

        self._submit(correct, correcting=True)

    def _hear(self, action: Action) -> None:
        if not isinstance(action, Hover):
            self._held = [*self._held, action]
            if self._held[1:] or Supervision(self.run).may_be_about_the_record(action):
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
        self._view.tick_breakpoints()

    def wait(self, timeout: float | None = None) -> None:
        """Block until the panel has done all that it was asked."""
        if not self._worker.wait(timeout):
            raise TimeoutError(f"The run {self.task!r} is still at work after {timeout} s; stop() ends it")

    def close(self) -> None:
        """Stop the run, and free the widgets."""
        if self in _panels:
            _panels.discard(self)
            self.pause()
            self.run.stop()
            with self._drawing:
                self._closed = True
            self._worker.submit(self._next_row)
            for child in self.children:
                close_tree(child)
        super().close()

    def _take_desktop(self) -> None:
        for other in [panel for panel in _panels if panel is not self and panel.agent.desktop is self.agent.desktop]:
            if other.run.status not in ENDED or other._worker.busy:
                other.stop()
                other.wait()

    def _submit(self, call: Callable[[], object], correcting: bool = False, shown: int | None = None) -> None:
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
        self._proposal, self._policy = None, self.agent.policy
        proposal = self.run.propose() if self.run.status in (*_PROPOSING, "stuck") else None
        while self.run.status in ENDED and self._queue and self._queue.batch.current:
            self._next_row()
            proposal = self.run.propose()
        self._proposal, self._frame = proposal, (proposal.screen if proposal else self.run.screen).frame
        supervision = Supervision(self.run)
        self._routine = run_html.place(supervision, self.run.status == "done")
        self._expected = run_html.expected(supervision) if self.run.status == "stuck" else ""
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
        """To paint a secret out is to read the screen, which would slow a running agent down."""
        mask = Supervision(self.run).secrets
        return mask.hide(Frame(image)).image if mask.is_empty or not self._worker.busy else None

    def _seen(self, change: Any) -> None:
        """A panel out of sight discovers nothing and asks no policy: the notebook may have moved on."""
        if not change["old"]:
            self._mapper.submit(self._draw_map)
        if self._policy is not self.agent.policy and not self._worker.busy:
            self._submit(lambda: self.run.propose())

    def _scrubbed(self, change: Any) -> None:
        with self._drawing:
            if not self._redrawing:
                self.seek(change["new"] if change["new"] < len(self.run.steps) else None)

    def _row_chosen(self, change: Any) -> None:
        with self._drawing:
            if not self._redrawing:
                self.show_row(change["new"])

    def _keep_error(self, error: Exception) -> None:
        self.pause()
        if (words := Supervision(self.run).scrub(in_words(error))) not in self.run.reason:  # else it is said already
            self._error = run_html.with_buttons(words)

    def _keep_map_error(self, error: Exception) -> None:
        self._view.map.value = line("Map", "head") + line(in_words(error), "fault")

    def _draw_map(self) -> None:
        """It has a thread of its own: the first discovery takes long."""
        found, shown = self._run_map(), self._shown
        path = [step.before for step in self.run.steps] + ([self._frame] if self._frame else [])
        self._view.map.value = line("Map", "head") + found.svg(path if shown is None else path[: shown + 1])

    def _draw_moment(self) -> None:
        """The pictures: of the present, or of the step that the timeline is on."""
        with self._drawing:
            view, proposal, steps = self._view, self._proposal, self.run.steps
            if self._closed or self._frame is None:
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
            hits, followed = (source.recalled, followed_by(source)) if source else (Hits(), None)
            view.recalled.value = self._table or run_html.recalled(hits, followed)
            if view.screen.seen:
                self._mapper.submit(self._draw_map)
            self._draw()

    def _draw(self) -> None:
        with self._drawing:
            if self._closed:
                return
            view, run, shown = self._view, self.run, self._shown
            live, busy = run.status not in ENDED, self._worker.busy
            status = "running" if busy and live else run.status
            view.heading.value = f'<div class="memw-line memw-task">{pill(status)}<b>{escape(self.task)}</b></div>'
            view.reason.value = self._reason(status)
            view.routine.value = self._routine
            set_visible(view.routine, bool(self._routine) and self._shown_row is None)
            set_visible(view.history, self._shown_row is None)
            is_present, held = shown is None and self._shown_row is None, bool(self._held)
            view.expected.value = expected = self._expected if status == "stuck" and is_present else ""
            set_visible(view.expected, bool(expected))
            set_visible(view.atlas, not expected and self._shown_row is None)
            view.history.value = run_html.history(run.steps, shown)
            self._redrawing = True
            view.timeline.max = len(run.steps)
            view.timeline.value = len(run.steps) if shown is None else shown
            view.offer_failures(self._failures)
            view.failures.value = self._shown_row
            self._redrawing = False
            ready, verdict = status in ("paused", "stuck", "error") and is_present, self._verdicts.get(shown)
            enabled = {"Step": ready, "Run": ready, "Pause": status == "running", "Stop": live}
            supervision, is_stuck = Supervision(run), status in ("stuck", "error")
            has_row = bool(self._queue and self._queue.batch.current)
            offered = {
                "Approve": status == "needs_approval" or (status == "stuck" and has_suggestion(self._proposal)),
                "Reject": status in (*_PROPOSING, "running"),
                "Accept": status == "stuck" and supervision.can_accept,
                "Skip step": status in (*_PROPOSING, "stuck") and supervision.can_skip,
                "Retry": is_stuck,
                "Start over": status in ("stuck", "error", "stopped", "out_of_steps") and not has_row,
                "Give up row": is_stuck and has_row,
                "Undo correction": not busy and supervision.can_undo,
            }
            offered = {name: is_offered and is_present and not held for name, is_offered in offered.items()}
            offered |= dict.fromkeys(("Only this time", "Always", "Cancel"), held)
            offered["Redo row"] = self._shown_row is not None
            for name, is_offered in offered.items():
                set_visible(view.buttons[name], is_offered)
            set_visible(view.editor.button, not supervision.known.unknown)
            enabled["Reject"] = not busy
            for name, good in (("Good", True), ("Bad", False)):
                enabled[name] = bool(run.steps) and not busy and verdict is not good
                view.buttons[name].button_style = ("success" if good else "danger") if verdict is good else ""
            for name, made in view.buttons.items():
                made.disabled = not enabled.get(name, True)
            view.screen.takes_input = live and is_present and (self._correcting or not busy)
            if shown is not None:
                view.screen.hint = "The screen before this action. Good and Bad now judge it alone."
            else:
                view.screen.hint = "To correct it, click on the screen or type." if view.screen.takes_input else ""

    def _reason(self, status: str) -> str:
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
            parts.append(note(f"It needs approval: {Supervision(self.run).scrub(proposal.approval)}", status))
        elif status not in ("paused", "running"):
            parts.append(note(run_html.with_buttons(self.run.reason), status))
        return "".join(parts) + note(self._broke_at and f"Breakpoint: {self._broke_at}", "breakpoint")

    def __repr__(self) -> str:
        return f"<Control of {self.task!r}: {self.run.status}, {len(self.run.steps)} steps>"
