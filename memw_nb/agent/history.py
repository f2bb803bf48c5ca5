"""Working memory: this run's steps, and what it proposes to do next."""

from collections.abc import Callable
from dataclasses import dataclass, field

from memw_nb.agent.decisions import Decision
from memw_nb.display import card, strip
from memw_nb.memory.hits import Hits
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words
from memw_nb.perception.transitions import Change
from memw_nb.routines.runtime.driver import HANDLER
from memw_nb.routines.runtime.interpreter import Advice
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.markers import marked
from memw_nb.sessions.step import Request, Step


@dataclass(frozen=True, eq=False, repr=False)
class Proposal:
    """What the agent is about to do."""

    decision: Decision
    why: str
    screen: Screen
    _recall: Callable[[], Hits]
    policy: str
    """The name of the policy that decided."""
    approval: str | None = None
    """Why it needs a person's approval, if it does."""
    _advice: Advice | None = None
    """The routine's, if a policy has asked for it."""
    _is_own: bool = False
    """Whether the decision is that advice."""
    source: int | None = None
    """The id of the remembered step that it follows."""
    _model: str | None = None
    """The policy, if it is none of those that only follow the memory."""
    _is_rescue: bool = False
    """Whether it was asked because the routine could not go on."""
    suggestion: Action | None = None
    """Where the run is stuck: a click on a control that may be renamed, which `run.approve()` would make."""

    @property
    def _attempt(self) -> object:
        """Equal for two tries at the same thing."""
        return self.action, self.screen.frame.key

    @property
    def recalled(self) -> Hits:
        """The remembered steps on the most similar screens. They are recalled when first asked for."""
        return self._recall()

    @property
    def action(self) -> Action | None:
        return self.decision if isinstance(self.decision, Action) else None

    def __str__(self) -> str:
        return action_in_words(self.action, self.screen) if self.action else str(self.decision)

    def __repr__(self) -> str:
        return f"<Proposal: {self}. {self.why}>"

    def _repr_html_(self) -> str:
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
    _recall: Callable[[], Hits]
    changes: tuple[Change, ...] = ()
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds spent to look, decide, act, and wait."""
    verified: bool | None = None
    """Whether the expected change came; None if nothing was expected, or if it cannot be told."""
    fault: str | None = None
    downloads: int = field(default=0, kw_only=True)
    requests: tuple[Request, ...] | None = field(default=None, kw_only=True)
    line: int | None = field(default=None, kw_only=True)
    """The number of the routine's line that was due, as it is printed. A line may take several actions."""
    source: int | None = None
    """The id of the remembered step that it followed."""
    _attempt: object = None
    _model: str | None = None

    @classmethod
    def of(cls, proposal: Proposal, action: Action) -> "RunStep":
        """The step of an action that is about to be sent."""
        frame, words = proposal.screen.frame, action_in_words(action, proposal.screen)
        step = cls(frame, action, frame, 0, words, proposal.why, proposal.policy, proposal._recall)
        todo = proposal._advice and proposal._advice.todo
        step.line = todo.line.number if todo and todo.role != HANDLER else None
        if action == proposal.action:
            step.source, step._attempt, step._model = proposal.source, proposal._attempt, proposal._model
        return step

    @property
    def recalled(self) -> Hits:
        return self._recall()

    def _as_step(self) -> Step:
        return Step(
            self.before, self.action, self.after, self.seconds, downloads=self.downloads, requests=self.requests
        )

    def __repr__(self) -> str:
        return f"<{self.words}{f': {self.fault}' if self.fault else ''}>"


class History(list[RunStep]):
    """The steps of this run, the oldest first."""

    _session: str | None = None
    """Where the memory keeps them."""

    @property
    def typed(self) -> list[str]:
        return [step.action.text for step in self if isinstance(step.action, Type)]

    @property
    def failed(self) -> list[RunStep]:
        return [step for step in self if step.verified is False]
