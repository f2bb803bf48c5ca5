"""What a run writes into long-term memory."""

from typing import NamedTuple

from memw_nb.agent.working import RunStep
from memw_nb.memory.episodes import ACCEPTED, CORRECTION, RUN, Episode
from memw_nb.memory.experience import Experience
from memw_nb.memory.review import VERDICT_WEIGHT
from memw_nb.routines.checks import Verdict
from memw_nb.routines.handlers import is_new_dialog
from memw_nb.routines.observation import Observation
from memw_nb.routines.place import AID, STEP, Move
from memw_nb.sessions.session import Session, Step


class Kept(NamedTuple):
    id: int
    kind: str
    origin: Episode | None


class Journal:
    """Each step is durable as soon as it is kept. Without a memory, it writes nothing."""

    def __init__(self, experience: Experience | None, task: str, app: str | None) -> None:
        self._experience = experience
        self._kept: dict[RunStep, Kept] = {}
        self.moves: dict[RunStep, Move | None] = {}
        self._sessions = {kind: Session(task, app=app) for kind in (RUN, CORRECTION)}
        self.awaited: RunStep | None = None
        """The last step of the routine that was sent."""
        self.unproven: list[RunStep] = []
        """Corrections that are learnt once the task gets on."""
        self.demonstration: Session | None = None
        """What the run has become."""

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

    def open(self, step: RunStep, move: Move | None) -> None:
        self.moves[step] = move
        self.awaited = step if move and move.kind == STEP else self.awaited

    def close(self, step: RunStep, verdict: Verdict, before: Observation, after: Observation) -> None:
        step.verified, step.fault = verdict.holds, verdict.why or None
        move = self.moves[step]
        # A pop-up hides whether the step worked.
        outcome = None if verdict.holds is False and is_new_dialog(before.screen, after.screen) else verdict.holds
        self.keep(step, RUN, outcome, move and move.act.shown, move.kind if move and move.kind != STEP else None)
        if move and move.kind != AID and outcome is not None:
            self.credit(move.act.shown, outcome)
        if move and move.kind == STEP and verdict.holds is not False:
            self.prove()

    def revise(self, verdict: Verdict, role: str | None = None, who: str = "agent") -> None:
        """The awaited step has turned out well after all."""
        if verdict.holds is False or (step := self.awaited) is None or (move := self.moves[step]) is None:
            return
        step.verified, step.fault = verdict.holds, None
        if step not in self._kept:
            self.keep(step, RUN, None, move.act.shown, None)
        if self._experience and verdict.holds:
            self._experience.set_outcome(self._kept[step].id, True, role)
            self.credit(move.act.shown, True, who)
        self.prove()

    def accept(self, was_alarm: bool) -> None:
        self.revise(Verdict(True), ACCEPTED if was_alarm else None, "person")

    def keep(self, step: RunStep, kind: str, outcome: bool | None, origin: Episode | None, role: str | None) -> None:
        if self._experience is None:
            return
        session = self._sessions[kind]
        session.steps.append(Step(step.before, step.action, step.after, step.seconds, downloads=step.downloads))
        try:
            own = self._experience.keep_last(session, kind, outcome, origin.id if origin else None, role, step._model)
            self._kept[step] = Kept(own, kind, origin)
        except BaseException:
            session.steps.pop()
            raise

    def prove(self) -> None:
        for step in self.unproven:
            step.verified = True
            if self._experience:
                self._experience.set_outcome(self._kept[step].id, True)
        self.unproven = []

    def credit(self, step: Episode, worked: bool, who: str = "agent") -> None:
        if self._experience:
            self._experience.credit(step.id, worked, who)

    def blame(self, step: Episode) -> None:
        """A person has refused what a memory proposed. A correction is then followed no more."""
        self.credit(step, False, "person")
        if self._experience and step.kind == CORRECTION:
            self._experience.set_outcome(step.id, False)

    def unlearn(self, step: RunStep) -> None:
        self.unproven, step.verified = [other for other in self.unproven if other is not step], False
        if self._experience and step in self._kept:
            self._experience.set_outcome(self._kept[step].id, False)

    def judge(self, steps: list[RunStep], good: bool, who: str) -> None:
        """A verdict from outside outweighs what the screens seemed to say."""
        self.unproven = [step for step in self.unproven if good or step not in steps]
        if (experience := self._experience) is None:
            return
        for step, (own, kind, origin) in ((step, self._kept[step]) for step in steps if step in self._kept):
            followed = [origin] if origin and kind == RUN else []
            if kind == RUN or step.verified or not good:  # a click that did not help is not made good by the run
                experience.set_outcome(own, good)
            for memory in [own, *(each.id for each in followed)] * VERDICT_WEIGHT[good]:
                experience.credit(memory, good, who)
            for correction in (each for each in followed if each.kind == CORRECTION and not good):
                experience.set_outcome(correction.id, False)

    def end(self, success: bool) -> None:
        if success:
            self.prove()
        for session in (self._sessions[RUN], self.demonstration):
            if self._experience and session and session.steps and session.success is not success:
                session.success = success
                self._experience.set_success(session)
