"""What a run writes into long-term memory."""

from collections.abc import Callable
from dataclasses import dataclass

from memw_nb.agent.history import RunStep
from memw_nb.memory.experience import Experience
from memw_nb.memory.steps import CORRECTION, RUN, VERDICT_WEIGHT, StoredStep
from memw_nb.routines.language.syntax import Line
from memw_nb.routines.learner.events import Event
from memw_nb.routines.runtime.driver import STEP, Fault
from memw_nb.routines.runtime.interpreter import Advice
from memw_nb.routines.runtime.place import Todo
from memw_nb.sessions.session import Session, Step


@dataclass
class Entry:
    """A step, as the memory keeps it."""

    kind: str
    origin: int | None
    """The remembered step that it follows, or corrects."""
    role: str | None
    outcome: bool | None = None
    id: int | None = None
    line: Line | None = None
    event: Event | None = None


class Journal:
    """What it is told is durable after `flush`: before a step that saves, and whenever the run pauses or ends.

    Without a memory, it writes nothing.
    """

    def __init__(self, experience: Experience | None, task: str, app: str | None) -> None:
        self._experience = experience
        self.entries: dict[RunStep, Entry] = {}
        self._open: list[RunStep] = []
        """The actions of lines that have not ended yet."""
        self._changed: dict[RunStep, None] = {}
        self._credits: list[tuple[int, bool, str]] = []
        self._sessions = {kind: Session(task, app=app) for kind in (RUN, CORRECTION)}
        self.demonstration: Session | None = None
        """What the run has become."""
        self.on_progress: Callable[[], None] = lambda: None
        """Called when a step of the task has ended well."""

    @property
    def writes(self) -> bool:
        return self._experience is not None

    @property
    def session(self) -> str | None:
        return self._sessions[RUN].id if self.writes else None

    def remember(self, steps: list[Step], models: list[str | None], values: dict[str, str]) -> None:
        if self._experience and steps:
            run = self._sessions[RUN]
            session = Session(run.task, steps, run.app, success=True, values=values)
            self._experience.keep_demonstration(session, models)
            self.demonstration = session

    def open(self, step: RunStep, advice: Advice, event: Event | None) -> None:
        line = advice.line
        self.keep(step, Entry(RUN, step.source, None if advice.role == STEP else advice.role, line=line, event=event))
        self._open.append(step)

    def keep(self, step: RunStep, entry: Entry) -> None:
        self.entries[step], self._changed[step] = entry, None

    def set_outcome(self, step: RunStep, outcome: bool | None) -> None:
        self.entries[step].outcome, self._changed[step] = outcome, None

    def finished(self, todo: Todo, _: bool | None) -> None:
        """Mark a line's actions, and the remembered steps that it was learnt from, as having worked."""
        own = [step for step in self._open if self.entries[step].line is todo.line]
        self._open = [step for step in self._open if step not in own]
        for step in own:
            step.verified, step.fault = True, None
            self.set_outcome(step, True)
        event = self.entries[own[0]].event if own else None
        self._credits += [(act.step.id, True, "agent") for act in (event.acts if event else ()) if act.step]
        if todo.role == STEP:
            self.on_progress()

    def blame_open(self, step: RunStep, fault: Fault, is_hidden: bool) -> None:
        """Mark a step as failed. The memory loses value only if that is sure, and no pop-up hides the outcome."""
        step.verified, step.fault = False, str(fault)
        if fault.is_sure and not is_hidden:
            self.set_outcome(step, False)
            self.credit(step.source, False)

    def credit(self, step: int | None, worked: bool, who: str = "agent") -> None:
        self._credits += [(step, worked, who)] if step else []

    def blame(self, step: StoredStep) -> None:
        """Lower a remembered step's value, as a person has refused it. A correction is then followed no more."""
        self.credit(step.id, False, "person")
        if self._experience and step.kind == CORRECTION:
            self._experience.set_outcome(step.id, False)
        self.flush()

    def judge(self, steps: list[RunStep], good: bool, who: str) -> None:
        """Credit or blame steps and their memories by a verdict from outside, which outweighs the screens."""
        self.flush()
        for step, entry in ((step, self.entries[step]) for step in steps if step in self.entries):
            if entry.kind == RUN or step.verified or not good:  # a click that did not help is not made good by the run
                self.set_outcome(step, good)
            origins = [entry.origin] if entry.origin and entry.kind == RUN else []
            followed = self._experience.steps(origins) if self._experience else []
            for each in [entry.id, *(own.id for own in followed)] * VERDICT_WEIGHT[good]:
                self.credit(each, good, who)
            for correction in (own for own in followed if own.kind == CORRECTION and not good):
                self.blame(correction)
        self.flush()

    def flush(self) -> None:
        """Write all that is noted, in one transaction. A step that is under way waits for the next."""
        ready = [step for step in self._changed if step.timings]
        if (experience := self._experience) and (ready or self._credits):
            counts, ids = {kind: len(session) for kind, session in self._sessions.items()}, []
            try:
                with experience.writing():
                    ids = [self._write(experience, step) for step in ready]
                    for credit in self._credits:
                        experience.credit(*credit)
            except BaseException:
                for kind, count in counts.items():
                    del self._sessions[kind].steps[count:]
                raise
            for step, own in zip(ready, ids, strict=True):
                self.entries[step].id = own
        self._changed, self._credits = {step: None for step in self._changed if step not in ready}, []

    def _write(self, experience: Experience, step: RunStep) -> int:
        entry = self.entries[step]
        if entry.id is not None:
            experience.set_outcome(entry.id, entry.outcome)
            return entry.id
        session = self._sessions[entry.kind]
        session.steps.append(step._as_step())
        return experience.keep_last(session, entry.kind, entry.outcome, entry.origin, entry.role, step._model)

    def end(self, success: bool) -> None:
        self.flush()
        for session in (self._sessions[RUN], self.demonstration):
            if self._experience and session and session.steps and session.success is not success:
                session.success = success
                self._experience.set_success(session)
