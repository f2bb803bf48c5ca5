"""The one argument of a policy."""

from collections.abc import Callable
from functools import cached_property

from memw_nb.agent.decisions import Decision, Done
from memw_nb.agent.params import Params
from memw_nb.agent.working import History
from memw_nb.memory.episodes import Episode
from memw_nb.memory.hits import Hits
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import Token
from memw_nb.routines.advice import Advice, Adviser
from memw_nb.states.states import State, States


class Situation:
    """What a policy knows. Secrets are placeholders here, which are filled in when they are typed."""

    task: str
    screen: Screen
    tokens: tuple[Token, ...]
    recalled: Hits
    history: History
    """Working memory: the steps of this run, with `.typed` and `.failed`."""
    params: dict[str, str]

    def __init__(
        self, adviser: Adviser, recalled: Hits, history: History, params: Params, states: Callable[[], States]
    ) -> None:
        self.task, self.screen, self.tokens = adviser.routine.task, adviser.seen.screen, adviser.seen.screen.tokens
        self.recalled, self.history, self.params = recalled, History(history), dict(params.public)
        self._adviser, self._states, self._scrub = adviser, states, params.scrub
        self._why: str | None = None
        self._source: Episode | None = None
        self._doubt: str | None = None
        self._passed: str | None = None
        self._consulted = self._from_model = False

    @cached_property
    def state(self) -> State | None:
        """The state on the screen, under the name that `mw.discover(memory)` gives it; None if it is unknown."""
        return self._states().identify(self.screen)

    def find(self, text: str) -> Token | None:
        """The control called so, or None. Click it with `mw.Click(*token.point)`."""
        return self.screen.find(text)

    @cached_property
    def _advice(self) -> Advice:
        return self._adviser.advise()

    @property
    def _decision(self) -> Decision | None:
        return Done() if self._advice.is_done else self._advice.action

    def __repr__(self) -> str:
        return f"<Situation in {self.task!r} after {len(self.history)} steps: {len(self.tokens)} tokens>"


class Consultation:
    """For a built-in policy of another folder: the routine's advice in a situation, and what the policy makes of it."""

    def __init__(self, situation: Situation) -> None:
        self._situation, situation._consulted = situation, True
        self.adviser, self.advice = situation._adviser, situation._advice

    def follow(self, advice: Advice, doubt: str | None) -> Decision | None:
        self._situation._advice, self._situation._doubt = advice, doubt
        return self._situation._decision

    def decline(self, why: str) -> None:
        self._situation._passed = why
