"""A run: the step loop under a person's control."""

import os
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from memw_nb.agent import report
from memw_nb.agent.corrections import Corrector
from memw_nb.agent.decisions import Ask, Done
from memw_nb.agent.guard import approval_key
from memw_nb.agent.loop import Loop
from memw_nb.agent.remembering import as_demonstration
from memw_nb.agent.working import History, Proposal, RunStep
from memw_nb.desktop.protocol import unsupported
from memw_nb.display import counter
from memw_nb.errors import MemwError, Stopped
from memw_nb.memory.hits import Hits
from memw_nb.perception.screen import Screen
from memw_nb.routines.examples import same_action
from memw_nb.routines.observation import Observation
from memw_nb.sessions.actions import Action, require_action

if TYPE_CHECKING:
    import pandas as pd

ENDED = ("done", "stopped", "out_of_steps")
MOST_LOOKS = 4
SPARE_STEPS = 50
SECOND_LOOK = 1.0
"""For how many seconds a screen that stops it may yet change, as that of a program which is still drawing."""


class Run:
    """One try at a task. `pause` and `stop` may be called from any thread."""

    status: str
    """"paused", "running", "needs_approval", "stuck" or "error"; or, for good, "done", "stopped" or "out_of_steps"."""
    reason: str
    steps: History

    def __init__(
        self,
        loop: Loop,
        stop: threading.Event,
        max_steps: int | None,
        max_seconds: float | None,
        approve: Callable[[Proposal], bool] | None,
    ) -> None:
        self.task, self.params, self.steps = loop.interpreter.routine.task, loop.decider.params.public, loop.history
        self.status, self.reason = "paused", "not started"
        self._stop, self._pause, self._lock = stop, threading.Event(), threading.RLock()
        self._loop, self._corrector, self._approve = loop, Corrector(loop), approve
        self._max_steps, self._max_seconds, self._seconds = max_steps, max_seconds, 0.0
        self._proposed: tuple[Proposal, Observation, object] | None = None
        self._would_finish, self._judged = False, 0
        self._success: Callable[[], object] | None = None
        self._when_done: Callable[[], None] | None = None
        self._is_new = False
        """Whether a model ended it, by a way that the memory lacks."""
        self._rejected: list[tuple[Screen, object]] = []

    @property
    def screen(self) -> Screen:
        """The last screen that it saw."""
        return (self._loop.desktop.seen or self._loop.desktop.look()).screen

    @property
    def downloads(self) -> list[Path]:
        """The files that it has downloaded."""
        return list(self._loop.desktop.downloads)

    @property
    def values(self) -> dict[str, "str | pd.DataFrame"]:
        """What it has read, by name: exact text, and for a table a DataFrame of text."""
        return dict(self._loop.interpreter.readings)

    def propose(self) -> Proposal | None:
        """What it would do next, and why; nothing is done. None once the run has ended, or after an error."""
        if self.status in ENDED:
            return None
        if self._proposed and self._proposed[2] == self._loop.decider.policies() and self._loop.desktop.shares_screen:
            return self._proposed[0]  # to look again would take the screen from the person who is asking
        with self._working():
            return self._next()[0]
        return None

    def step(self) -> RunStep | None:
        """Do the next action. None if there is none that may be done: see `status` and `reason`."""
        with self._working():
            return self._step("paused")
        return None

    def resume(self) -> "Run":
        """Go on until the run ends, needs a person, or is paused."""
        self._pause.clear()
        with self._working(), counter(self._loop.decider.params.scrub(self.task)) as count_step:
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
            if self.status == "stuck" and self._proposed and (guess := self._proposed[0]._guess):
                if (again := self.propose()) is None or again._guess != guess:
                    raise MemwError("The screen has changed since that was suggested")
                self.correct(guess)
                return
            if self.status != "needs_approval" or not self._proposed or not (proposal := self._proposed[0]).action:
                raise MemwError(f"Nothing awaits approval: the run is {self.status}")
            self._loop.decider.guard.approve(proposal.action, proposal.screen)
            self._proposed, self.status, self.reason = None, "paused", f"approved: {proposal}"

    def reject(self) -> None:
        """Refuse the proposed action. The memory behind it loses value, and the run waits for a correction."""
        with self._lock:
            if self.status in ENDED or not self._proposed or not (proposal := self._proposed[0]).action:
                raise MemwError(f"No action is proposed: the run is {self.status}")
            if proposal._move:
                self._loop.journal.blame(proposal._move.act.shown)
            self._rejected.append((proposal.screen, approval_key(proposal.action, proposal.screen)))
            self._set("stuck", f"a person refused to {proposal}")

    def correct(self, action: Action) -> RunStep | None:
        """Do this action in place of the proposal. If it helps, it is remembered, so that later runs do it unaided."""
        with self._lock:
            if self.status in ENDED:
                raise MemwError(f"The run has ended as {self.status!r}, so there is nothing to correct")
            require_action(action, self.screen.frame.size)
            if why := unsupported(self._loop.desktop.watcher.desktop, action):
                raise MemwError(why)
            with self._working():
                return self._correct(action)
        return None

    def accept(self) -> "Run":
        """Say that the step which it is stuck after was fine. It goes on, and does not raise this alarm again."""
        self._accept()
        return self.resume()

    @property
    def _is_in_doubt(self) -> bool:
        is_interrupted = bool(self.steps) and not self.steps[-1].timings
        return self.status not in ENDED and (is_interrupted or self._loop.interpreter.place.pending is not None)

    def _accept(self) -> None:
        with self._lock:
            loop, pending = self._loop, self._loop.interpreter.place.pending
            if not self._is_in_doubt:
                raise MemwError(
                    f"No step is in doubt: the run is {self.status}. To leave the next out, call run.skip()."
                )
            loop.decider.excuse(self.steps[-1])
            if pending:
                loop.journal.accept(was_alarm=pending.verdict is not None)
                loop.interpreter.place.advance(pending.move, loop.desktop.look())
            self._proposed = None

    def skip(self) -> "Run":
        """Leave out the step that is due, this once. The run is then paused before the next."""
        with self._lock:
            move = self._proposed[0]._move if self._proposed else None
            due = move if move and move.path else self._loop.interpreter.due
            if self.status in ENDED or due is None or due.path is None:
                raise MemwError(f"There is no step to skip: the run is {self.status}")
            with self._working():
                self._loop.interpreter.place.advance(due._replace(act=due.path[due.at]), self._loop.desktop.look())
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
            journal = self._loop.journal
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
            if not self._loop.journal.writes:
                raise MemwError("This agent writes nothing: it has learn=False, or its memory is read-only")
            self._remember()

    def _remember(self) -> None:
        loop = self._loop
        if loop.journal.writes and loop.journal.demonstration is None:
            values = {
                n: v for n, v in loop.decider.params.given.items() if v and n not in loop.interpreter.routine.values
            }
            loop.journal.remember(*as_demonstration(loop, self.screen), values)

    def table(self) -> "pd.DataFrame":
        """A row for each step, with its reason and its timings."""
        return report.table(self)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the run as one HTML page: each step's screens, what was recalled, why it chose, and its timings."""
        return report.save(self, Path(path), seen.screen.frame if (seen := self._loop.desktop.seen) else None)

    def _step(self, then: str) -> RunStep | None:
        if self._heed_stop():
            return None
        proposal, seen = self._next()
        for _ in range(MOST_LOOKS):  # the screen may change while the person thinks, and then they are asked again
            if not (self.status == "needs_approval" and proposal.action and self._ask(proposal)):
                break
            self._loop.decider.guard.approve(proposal.action, proposal.screen)
            self._proposed = None
            proposal, seen = self._next()
        if self.status != "paused" or proposal.action is None or self._heed_stop():
            return None
        self._set("running", str(proposal))
        self._proposed = None
        step = (self._corrector.rescue if proposal._is_rescue else self._loop.perform)(proposal, proposal.action, seen)
        if not self._heed_stop():
            self._next(then, self._loop.desktop.seen)  # it has just looked, and will again before it acts
            self.status = (
                then if self.status == "needs_approval" and self._approve and then == "running" else self.status
            )
        return step

    def _correct(self, action: Action) -> RunStep:
        try:
            proposal, seen = self._next()
        except Stopped:
            raise
        except Exception:  # a broken policy must not keep a person from helping
            seen = self._loop.desktop.look()
            proposal = Proposal(Ask("an error"), "", seen.screen, Hits(), "")
        self._set("running", "a correction")
        self._proposed, given = None, self._loop.decider.params.concealed(action)
        if following := self._loop.interpreter.following(given, seen):  # the person has gone on with the task
            self._loop.journal.accept(was_alarm=False)
            proposal = replace(proposal, decision=given, _move=following, policy="person")
        if proposal.action and same_action(given, proposal.action, proposal.screen):
            self._loop.decider.guard.approve(proposal.action, proposal.screen)
            step = self._loop.perform(proposal, proposal.action, seen)
        else:
            step = self._corrector.correct(proposal, action, seen)
        if not self._heed_stop():
            self._next()
        return step

    def _next(self, then: str = "paused", settled: Observation | None = None) -> tuple[Proposal, Observation]:
        """The proposal for the screen as it is now, with the status that follows from it."""
        loop = self._loop
        began = time.monotonic()
        for looks in count(1):
            seen = settled if settled and looks == 1 else loop.desktop.look()
            if self._proposed and self._proposed[1] is seen and self._proposed[2] == self._loop.decider.policies():
                break
            if (
                looks == 1
                and self._proposed
                and self.status in ("stuck", "needs_approval")
                and self._proposed[1] is not seen
            ):
                loop.interpreter.went_aside(None, None)
            self._proposed = loop.propose(seen), seen, self._loop.decider.policies()
            gave_up = not (new := self._proposed[0]).policy and not loop.interpreter.place.pending
            patience = max(began + new._patience - time.monotonic(), SECOND_LOOK * (looks < MOST_LOOKS))
            if not (gave_up and patience > 0 and loop.desktop.changes_soon(patience)):
                break
        assert self._proposed is not None
        proposal, seen, _ = self._proposed
        self._set(*self._verdict(proposal, seen, then))
        if self.status == "done" and self._is_new and self._success:
            self._remember()
        return proposal, seen

    def _verdict(self, proposal: Proposal, seen: Observation, then: str) -> tuple[str, str]:
        if isinstance(proposal.decision, Done):
            if proposal._model:  # its word alone proves none of its steps
                self._is_new = proposal._is_rescue or bool(self._loop.interpreter.routine.unknown)
                self._loop.journal.unproven = [step for step in self._loop.journal.unproven if not step._model]
            self._loop.desktop.count_downloads()
            if len(self.downloads) < sum(act.shown.downloads for act in self._loop.interpreter.place.path or ()):
                return "stuck", "the demonstration downloaded a file, and none has come"
            return ("done", proposal.why) if self._passes() else ("stuck", "it looks done, but fails the success test")
        if proposal.action is None:
            return "stuck", proposal.why
        if why := unsupported(self._loop.desktop.watcher.desktop, proposal.action):
            return "stuck", why
        if any(
            done == approval_key(proposal.action, proposal.screen) and seen.is_same(s) for s, done in self._rejected
        ):
            return "stuck", f"a person refused to {proposal}"
        budget = SPARE_STEPS + self._loop.interpreter.steps_taken if self._max_steps is None else self._max_steps
        if len(self.steps) >= budget:
            return "out_of_steps", f"its {budget} steps are spent; next would be: {proposal}"
        if self._max_seconds is not None and self._seconds + time.monotonic() - self._began > self._max_seconds:
            return "out_of_steps", f"its {self._max_seconds:g} seconds are spent; next would be: {proposal}"
        if proposal.approval:
            return "needs_approval", f"to {proposal} needs approval: {proposal.approval}"
        return then, f"next: {proposal}"

    def _passes(self) -> bool:
        if self._success is None or self._success():
            return True
        if self._judged < len(self.steps):
            self._loop.journal.judge(self.steps[self._judged :], False, "success test")
            self._judged = len(self.steps)
        return False

    def _ask(self, proposal: Proposal) -> bool:
        return self._approve is not None and bool(self._approve(proposal))

    def _set(self, status: str, reason: str) -> None:
        self.status, self.reason = status, self._loop.decider.params.scrub(reason)
        if status in ("done", "stuck", "out_of_steps"):
            self._loop.journal.end(status == "done")
        if status == "done" and (callback := self._when_done):
            callback()
            self._when_done = None

    def _heed_stop(self) -> bool:
        if self._stop.is_set() and self.status not in ENDED:
            self._set("stopped", "a person stopped it")
        return self.status in ENDED

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Whatever goes wrong ends up in `status` and `reason`, and the run can go on. An interrupt is raised too."""
        with self._lock:
            self._began = time.monotonic()
            self._loop.desktop.turn_to_the_program()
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
                self.status = "paused" if self.status == "running" else self.status
        if self._stop.is_set():  # it came while the lock was held
            self.stop()

    def _interrupted(self, status: str, reason: str) -> None:
        self._proposed = None
        self._loop.interpreter.place.lost = True
        self._set(status, reason)

    def __repr__(self) -> str:
        return f"<Run {self.task!r}: {self.status} after {len(self.steps)} steps. {self.reason}>"

    def _repr_html_(self) -> str:
        return report.summary(self)


def _traceback(error: Exception) -> str:
    """From the first frame that is not ours, if there is one: a policy's own lines."""
    package = str(Path(__file__).parent.parent)
    report = traceback.TracebackException.from_exception(error)
    theirs = [
        frame for frame in report.stack if not frame.filename.startswith(package) and "contextlib" not in frame.filename
    ]
    if theirs:
        del report.stack[: report.stack.index(theirs[0])]
    return "".join(report.format())
