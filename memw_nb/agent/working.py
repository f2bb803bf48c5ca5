"""Working memory: this run's steps, and its place in the task."""

from dataclasses import dataclass, field

from memw_nb.agent.decisions import Decision
from memw_nb.agent.plan import Cue, Route
from memw_nb.agent.verifying import Expectation
from memw_nb.display import card, strip
from memw_nb.memory.hits import Hits
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words
from memw_nb.perception.transitions import Change
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.frame import Frame

STEP, DETOUR, AID = "step", "detour", "aid"


@dataclass(frozen=True)
class Intent:
    """Which memory an action follows."""

    kind: str
    """A "step" of the task, a "detour" that clears its way, or an "aid" to it: a scroll, or selecting old text."""
    cue: Cue
    route: Route | None = None
    index: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Proposal:
    """What the agent is about to do."""

    decision: Decision
    why: str
    screen: Screen
    recalled: Hits
    policy: str
    """The name of the policy that decided."""
    approval: str | None = None
    """Why it needs a person's approval, if it does."""
    _intent: Intent | None = None
    _source: int | None = None

    @property
    def action(self) -> Action | None:
        return self.decision if isinstance(self.decision, Action) else None

    def __str__(self) -> str:
        return action_in_words(self.action, self.screen) if self.action else str(self.decision)

    def __repr__(self) -> str:
        return f"<Proposal: {self}. {self.why}>"

    def _repr_html_(self) -> str:
        from memw_nb.agent.report import marked

        lines = [self.why, *([f"Needs approval: {self.approval}"] if self.approval else [])]
        return strip(f"Next: {self}", [card(marked(self.screen.frame, self.action), *lines, width=480)])


@dataclass(eq=False, repr=False)
class RunStep:
    """An action that a run took, and why."""

    before: Frame
    action: Action
    after: Frame
    seconds: float
    words: str
    """The action by what it was aimed at: "click Export"."""
    why: str
    policy: str
    recalled: Hits
    changes: tuple[Change, ...] = ()
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds spent to look, decide, act, and wait."""
    verified: bool | None = None
    """Whether the expected change came; None if there was no demonstration to expect one from."""
    fault: str | None = None
    downloads: int = field(default=0, kw_only=True)
    _source: int | None = None
    """The id of the remembered step that it followed."""

    def __repr__(self) -> str:
        return f"<{self.words}{f': {self.fault}' if self.fault else ''}>"


class History(list[RunStep]):
    """The steps of this run, the oldest first."""

    @property
    def typed(self) -> list[str]:
        return [step.action.text for step in self if isinstance(step.action, Type)]

    @property
    def failed(self) -> list[RunStep]:
        return [step for step in self if step.verified is False]


@dataclass
class Pending:
    """A step of the task that was done, and whose effect has not been seen."""

    step: RunStep
    intent: Intent
    expectation: Expectation
    refuted: bool = False
    """An error followed it, so a return to the expected screen proves nothing."""
    may_retry: bool = False


@dataclass
class Place:
    route: Route | None = None
    index: int = 0
    """Of the step that is due."""
    lost: bool = True
    """Whether anything but the task's own steps has led here, as at the start."""
    pending: Pending | None = None
    detours: list[int] = field(default_factory=list)
    aids: list[RunStep] = field(default_factory=list)
    """What has been tried to make the due step possible."""

    def advance(self, intent: Intent, steps: int = 1) -> None:
        self.route, self.index, self.pending, self.aids = intent.route, intent.index + steps, None, []
        self.lost = bool(intent.route) and intent.cue is not (intent.route or [])[intent.index]
