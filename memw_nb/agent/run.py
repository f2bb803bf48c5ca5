"""A run: the step loop under a person's control."""

import os
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from memw_nb.agent import report
from memw_nb.agent.corrections import Corrector
from memw_nb.agent.decisions import Ask, Done
from memw_nb.agent.detours import as_demonstration
from memw_nb.agent.guard import approval_key, same_action
from memw_nb.agent.history import History, Proposal, RunStep
from memw_nb.agent.loop import Loop
from memw_nb.desktop.protocol import unsupported
from memw_nb.display import counter
from memw_nb.errors import MemwError, Stopped
from memw_nb.memory.hits import Hits
from memw_nb.perception.screen import Screen
from memw_nb.routines.queries.recognition import is_same
from memw_nb.routines.runtime.driver import Fault
from memw_nb.sessions.actions import Action, require_action

if TYPE_CHECKING:
    import pandas as pd

ENDED = ("done", "stopped", "out_of_steps")
MOST_LOOKS = 4
SPARE_STEPS = 50


@dataclass(frozen=True)
class Budget:
    """How many steps and seconds a run may take; None for the default."""

    steps: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.steps is not None and (not isinstance(self.steps, int) or self.steps < 0):
            raise ValueError(f"max_steps must be a whole number from 0 up, not {self.steps!r}")
        if self.seconds is not None and not (isinstance(self.seconds, int | float) and self.seconds > 0):
            raise ValueError(f"max_seconds must be a number above 0, or None, not {self.seconds!r}")


class Run:
    """One try at a task. `pause` and `stop` may be called from any thread."""

    status: str
    """"paused", "running", "needs_approval", "stuck" or "error"; or, for good, "done", "stopped" or "out_of_steps"."""
    reason: str
    steps: History
    would_finish: bool
    """For a dry run: whether the task would be done, with no approval needed."""

    def __init__(
        self, loop: Loop, stop: threading.Event, budget: Budget, approve: Callable[[Proposal], bool] | None
    ) -> None:
        self.task, self.params, self.steps = loop.interpreter.task, loop.params.public, loop.history
        self.status, self.reason = "paused", "not started"
        self._stop, self._pause, self._lock = stop, threading.Event(), threading.RLock()
        self.loop, self._corrector, self._approve = loop, Corrector(loop), approve
        self._budget, self._seconds = budget, 0.0
        self._proposed: tuple[Proposal, object] | None = None
        """With the policies that it came from."""
        self.would_finish, self._judged = False, 0
        self._own_steps = 0
        """The actions that the routine itself asked for. It bounds them, so they need no budget."""
        self._success: Callable[[], object] | None = None
        self._when_done: Callable[[], None] | None = None
        self._is_new = False
        """Whether a model ended it, by a way that the memory lacks."""
        self._rejected: list[tuple[Screen, object]] = []

    @property
    def screen(self) -> Screen:
        """The last screen that it saw."""
        return self.loop.desktop.screen

    @property
    def downloads(self) -> list[Path]:
        """The files that it has downloaded."""
        return list(self.loop.desktop.downloads)

    @property
    def values(self) -> dict[str, "str | pd.DataFrame"]:
        """What it has read, by name: exact text, and for a table a DataFrame of text."""
        return dict(self.loop.interpreter.place.readings)

    def propose(self) -> Proposal | None:
        """What it would do next, and why; nothing is done. None once the run has ended, or after an error."""
        if self.status in ENDED:
            return None
        if self._proposed and self._proposed[1] == self.loop.decider.policies() and self.loop.desktop.shares_screen:
            return self._proposed[0]  # to look again would take the screen from the person who is asking
        with self._working():
            return self._next()
        return None

    def step(self) -> RunStep | None:
        """Do the next action. None if there is none that may be done: see `status` and `reason`."""
        with self._working():
            return self._step("paused")
        return None

    def resume(self) -> "Run":
        """Go on until the run ends, needs a person, or is paused."""
        self._pause.clear()
        with self._working(), counter(self.loop.params.scrub(self.task)) as count_step:
            while self._step("running") and self.status == "running" and not self._pause.is_set():
                count_step()
        return self

    def pause(self) -> None:
        """Finish the action under way, and wait for `resume`."""
        self._pause.set()

    def stop(self) -> None:
        """End the run before its next action."""
        self._stop.set()
        if self._lock.acquire(blocking=False):
            try:
                self._heed_stop()
            finally:
                self._lock.release()

    def approve(self) -> None:
        """Allow the action that awaits approval: now, and whenever this memory meets it in this state again.

        Where the run is stuck and suggests a renamed control, this clicks that control, as your correction.
        """
        with self._lock:
            if self.status == "stuck" and self._proposed and (guess := self._proposed[0].suggestion):
                if (again := self.propose()) is None or again.suggestion != guess:
                    raise MemwError("The screen has changed since that was suggested")
                self.correct(guess)
                return
            if self.status != "needs_approval" or not self._proposed or not (proposal := self._proposed[0]).action:
                raise MemwError(f"Nothing awaits approval: the run is {self.status}")
            self.loop.decider.guard.approve(proposal.action, proposal.screen)
            self._proposed, self.status, self.reason = None, "paused", f"approved: {proposal}"

    def reject(self) -> None:
        """Refuse the proposed action. The memory behind it loses value, and the run waits for a correction."""
        with self._lock:
            if self.status in ENDED or not self._proposed or not (proposal := self._proposed[0]).action:
                raise MemwError(f"No action is proposed: the run is {self.status}")
            for source in self.loop.known.experience.steps([proposal.source] if proposal.source else []):
                self.loop.journal.blame(source)
            self._rejected.append((proposal.screen, approval_key(proposal.action, proposal.screen)))
            self._set("stuck", f"a person refused to {proposal}")

    def correct(self, action: Action, *, always: bool = False) -> RunStep | None:
        """Do this action in place of the proposal. If it helps, it gives a new version of the routine.

        One that types, or corrects a step with a parameter, holds for this run alone, unless `always` is true.
        """
        with self._lock:
            if self.status in ENDED:
                raise MemwError(f"The run has ended as {self.status!r}, so there is nothing to correct")
            require_action(action, self.screen.frame.size)
            if why := unsupported(self.loop.desktop.watcher.desktop, action):
                raise MemwError(why)
            with self._working():
                return self._correct(action, always)
        return None

    def accept(self, *, resume: bool = True) -> "Run":
        """Say that the step which it is stuck after was fine, this once. What the program refused stays refused."""
        with self._lock:
            if not self._is_in_doubt:
                raise MemwError(f"No step is in doubt: the run is {self.status}. To leave one out, call run.skip().")
            self.loop.decider.excused.update(self.steps[-1:])
            with self._working():
                self.loop.desktop.look()
                self.loop.interpreter.accept()
            self._proposed = None
        return self.resume() if resume else self

    @property
    def can_accept(self) -> bool:
        """Whether a step is in doubt that the program has not refused."""
        return self._is_in_doubt and not (self._fault and self._fault.is_refusal)

    @property
    def can_undo(self) -> bool:
        """Whether this run has a correction to undo."""
        return bool(self._corrector.made)

    @property
    def _fault(self) -> Fault | None:
        advice = self._proposed[0]._advice if self._proposed else None
        return advice.stuck if advice and isinstance(advice.stuck, Fault) else None

    @property
    def _is_in_doubt(self) -> bool:
        is_interrupted = bool(self.steps) and not self.steps[-1].timings
        return self.status not in ENDED and (is_interrupted or self._fault is not None)

    def skip(self) -> "Run":
        """Leave out the line that is due, this once; the run is then paused before the next.

        If that line saves, the run can no longer end as done.
        """
        with self._lock:
            if self.status in ENDED or not self.loop.interpreter.place.todo:
                raise MemwError(f"There is no step to skip: the run is {self.status}")
            with self._working():
                self.loop.interpreter.skip()
                self._proposed = None
                self._next()
        return self

    def undo_correction(self) -> None:
        """Forget this run's last correction. What it did on the desktop stays done."""
        with self._lock:
            self._corrector.undo()
            if self.status not in ENDED:
                self._proposed, self.status, self.reason = None, "paused", "the last correction is forgotten"

    def verdict(self, good: bool, step: int | None = None) -> None:
        """Say whether the run, or one of its steps, was right. The memories that it followed gain or lose value."""
        with self._lock:
            if step is not None and not -len(self.steps) <= step < len(self.steps):
                raise IndexError(f"There is no step {step}: the run has taken {len(self.steps)}")
            journal = self.loop.journal
            journal.judge(list(self.steps) if step is None else [self.steps[step]], bool(good), "person")
            if step is None:
                journal.end(bool(good))
            if step is None and good and self.status == "done" and self._is_new:
                self._remember()

    def remember(self) -> None:
        """Make this finished run a demonstration of its task, without its detours. Twice is the same as once.

        The steps that a model chose are marked so, and need approval when they are followed.
        It raises MemwError unless the run is done, and its agent learns.
        """
        with self._lock:
            if self.status != "done" or not self.steps:
                raise MemwError(f"Only a run that has done its task can be remembered, and this one is {self!r}")
            if not self.loop.journal.writes:
                raise MemwError("This agent writes nothing: it has learn=False, or its memory is read-only")
            self._remember()

    def _remember(self) -> None:
        loop = self.loop
        if loop.journal.writes and loop.journal.demonstration is None:
            values = {n: v for n, v in loop.params.given.items() if v and n not in loop.known.values}
            loop.journal.remember(*as_demonstration(loop, self.screen), values)

    def table(self) -> "pd.DataFrame":
        """A row for each step, with its reason and its timings."""
        return report.table(self)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the run as one HTML page: each step's screens, what was recalled, why it chose, and its timings."""
        return report.save(self, Path(path), seen.frame if (seen := self.loop.desktop.seen) else None)

    def _step(self, then: str) -> RunStep | None:
        if self._heed_stop():
            return None
        loop, proposal = self.loop, self._next()
        for _ in range(MOST_LOOKS):  # the screen may change while the person thinks, and then they are asked again
            if not (self.status == "needs_approval" and proposal.action and self._ask(proposal)):
                break
            loop.decider.guard.approve(proposal.action, proposal.screen)
            loop.desktop.turn_to_the_program()
            self._proposed = None
            proposal = self._next()
        if self.status != "paused" or proposal.action is None or self._heed_stop():
            return None
        self._set("running", str(proposal))
        self._proposed, step = None, self._corrector.perform(proposal, proposal.action)
        self._own_steps += proposal._is_own
        if not self._heed_stop():
            self._next(then, looks=False)  # it has just looked, and will again before it acts
            if self.status == "needs_approval" and self._approve and then == "running":
                self.status = then
        return step

    def _correct(self, action: Action, always: bool) -> RunStep:
        loop = self.loop
        try:
            proposal = self._next()
        except Stopped:
            raise
        except Exception:  # a broken policy must not keep a person from helping
            proposal = Proposal(Ask("an error"), "", loop.desktop.look(), Hits, "")
        self._set("running", "a correction")
        self._proposed, given = None, loop.params.concealed(action)
        if proposal.action and same_action(given, proposal.action, proposal.screen):
            loop.decider.guard.approve(proposal.action, proposal.screen)
            step = self._corrector.perform(proposal, proposal.action)
        else:
            step = self._corrector.correct(proposal, action, always)
        if not self._heed_stop():
            self._next(looks=False)
        return step

    def _next(self, then: str = "paused", looks: bool = True) -> Proposal:
        """The proposal for the screen as it is now, with the status that follows from it."""
        loop = self.loop
        screen, policies = loop.desktop.look() if looks else loop.desktop.screen, loop.decider.policies()
        if not (self._proposed and self._proposed[0].screen is screen and self._proposed[1] == policies):
            self._proposed = loop.propose(), policies
        proposal = self._proposed[0]
        self._set(*self._verdict(proposal, then))
        if self.status == "done" and self._is_new and self._success:
            self._remember()
        return proposal

    def _verdict(self, proposal: Proposal, then: str) -> tuple[str, str]:
        if isinstance(proposal.decision, Done):
            return self._ending(proposal)
        if proposal.action is None:
            is_over = self._fault is not None and not self.loop.interpreter.place.todo
            is_proven = is_over and self._success is not None and self._success()
            return ("done", "the evidence: it passes the success test") if is_proven else ("stuck", proposal.why)
        if why := unsupported(self.loop.desktop.watcher.desktop, proposal.action):
            return "stuck", why
        key = approval_key(proposal.action, proposal.screen) if self._rejected else None
        if any(done == key and is_same(screen, proposal.screen) for screen, done in self._rejected):
            return "stuck", f"a person refused to {proposal}"
        budget = SPARE_STEPS + self._own_steps if self._budget.steps is None else self._budget.steps
        if len(self.steps) >= budget:
            return "out_of_steps", f"its {budget} steps are spent; next would be: {proposal}"
        if self._budget.seconds is not None and self._seconds + time.monotonic() - self._began > self._budget.seconds:
            return "out_of_steps", f"its {self._budget.seconds:g} seconds are spent; next would be: {proposal}"
        if proposal.approval:
            return "needs_approval", f"to {proposal} needs approval: {proposal.approval}"
        return then, f"next: {proposal}"

    def _ending(self, proposal: Proposal) -> tuple[str, str]:
        fault = self._fault
        if fault and fault.is_refusal and proposal._advice:  # no policy's word outweighs the program's
            return "stuck", proposal._advice.why
        if not self._passes():
            return "stuck", "it looks done, but fails the success test"
        if proposal._model:  # its word alone proves none of its steps
            self._is_new = proposal._is_rescue or bool(self.loop.known.unknown)
        else:
            self._corrector.learn_waiting()
            if self.loop.journal.writes:
                self.loop.transfer.learn(proposal.policy)
        self.loop.desktop.count_downloads()
        return "done", proposal.why

    def _passes(self) -> bool:
        if self._success is None or self._success():
            return True
        if self._judged < len(self.steps):
            self.loop.journal.judge(self.steps[self._judged :], False, "success test")
            self._judged = len(self.steps)
        return False

    def _ask(self, proposal: Proposal) -> bool:
        return self._approve is not None and bool(self._approve(proposal))

    def _set(self, status: str, reason: str) -> None:
        self.status, self.reason = status, self.loop.params.scrub(reason)
        if status in ("done", "stuck", "out_of_steps"):
            self.loop.journal.end(status == "done")
        if status == "done" and (callback := self._when_done):
            callback()
            self._when_done = None

    def _heed_stop(self) -> bool:
        if self._stop.is_set() and self.status not in ENDED:
            self._set("stopped", "a person stopped it")
        return self.status in ENDED

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Hold the lock, and turn any error into `status` and `reason`. An interrupt is raised as well."""
        with self._lock:
            self._began = time.monotonic()
            self.loop.desktop.turn_to_the_program()
            try:
                yield
            except Stopped as stop:
                self._set("stopped", str(stop))
            except KeyboardInterrupt:
                self._interrupted("paused", "the kernel was interrupted")
                raise
            except Exception as error:
                self._interrupted("error", str(error) if isinstance(error, MemwError) else _traceback(error))
            finally:
                self._seconds += time.monotonic() - self._began
                self._flush()
                self.status = "paused" if self.status == "running" else self.status
        if self._stop.is_set():  # it came while the lock was held
            self.stop()

    def _flush(self) -> None:
        try:
            self.loop.journal.flush()
        except MemwError as error:
            self._interrupted("error", str(error))

    def _interrupted(self, status: str, reason: str) -> None:
        self._proposed = None
        self.loop.interpreter.went_aside()
        self._set(status, reason)

    def __repr__(self) -> str:
        return f"<Run {self.task!r}: {self.status} after {len(self.steps)} steps. {self.reason}>"

    def _repr_html_(self) -> str:
        return report.summary(self)


def _traceback(error: Exception) -> str:
    """An error's traceback from the first frame that is not ours, so that it shows a policy's own lines."""
    package = str(Path(__file__).parent.parent)
    report = traceback.TracebackException.from_exception(error)
    theirs = [f for f in report.stack if not f.filename.startswith(package) and "contextlib" not in f.filename]
    if theirs:
        del report.stack[: report.stack.index(theirs[0])]
    return "".join(report.format())
