"""The one argument of a policy."""

from collections.abc import Callable
from functools import cache, cached_property

from memw_nb.agent.decisions import Decision, Done
from memw_nb.agent.history import History
from memw_nb.agent.params import Params
from memw_nb.agent.transfer import Guesser, Transfer
from memw_nb.memory.hits import Hits
from memw_nb.memory.steps import StoredStep
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import ROW_OF, Scope, Target, Value
from memw_nb.routines.queries.finder import Env, find
from memw_nb.routines.runtime.interpreter import Advice
from memw_nb.states.states import State, States

RECALLED = 5


class Situation:
    """What a policy knows. Secrets are placeholders here, which are filled in when they are typed."""

    task: str
    history: History
    """Working memory: the steps of this run, with `.typed` and `.failed`."""
    params: dict[str, str]

    def __init__(self, transfer: Transfer, history: History, params: Params, states: Callable[[], States]) -> None:
        self._transfer, self._known, self._interpreter = transfer, transfer.known, transfer.interpreter
        self.task, self.history, self.params = self._interpreter.task, History(history), dict(params.public)
        self._states, self._scrub = states, params.scrub
        self._session = history._session
        self._why: str | None = None
        self._source: StoredStep | None = None
        self._doubt: str | None = None
        self._advice: Advice | None = None
        """The routine's, once a policy has asked for it."""
        self._from_model = False
        self._recalled: dict[object, Callable[[], Hits]] = {}

    @property
    def screen(self) -> Screen:
        """The present screen."""
        return self._interpreter.desk.screen

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The tokens of the present screen."""
        return self.screen.tokens

    @property
    def recalled(self) -> Hits:
        """The five remembered steps whose screens are most like this one."""
        return self._recollection()()

    def _recollection(self) -> Callable[[], Hits]:
        """Recall for the present screen, put off until someone asks, and without this run's own steps."""
        memory, screen, session = self._known.experience.memory, self.screen, self._session

        def recall() -> Hits:
            return Hits([hit for hit in memory.recall(screen, 2 * RECALLED) if hit.session != session][:RECALLED])

        return self._recalled.setdefault(screen.frame.key, cache(recall))

    @cached_property
    def state(self) -> State | None:
        """The state on the screen, under the name that `mw.discover(memory)` gives it; None if it is unknown."""
        return self._states().identify(self.screen)

    def find(self, text: str, row: str | None = None) -> Token | None:
        """The control called so, or None. Click it with `mw.Click(*token.point)`.

        With `row`, it is the control, or the cell of the column, in the one row that has exactly this text.
        """
        if row is None:
            return self.screen.find(text)
        kinds = (
            Target(kind, Value.of(text), scopes=(Scope(ROW_OF, Value.of(row)),))
            for kind in ("text", "field", "checkbox", "")
        )
        found = (find(target, self.screen, Env({})).tokens for target in kinds)
        return next((tokens[0] for tokens in found if len(tokens) == 1), None)

    def _consult(self, guesser: Guesser | None = None) -> Decision | None:
        """What the routine asks for; None where it is stuck. In another program, only a guesser gets an answer."""
        if self._transfer.progress and not guesser:
            return None
        advice = self._advice = self._transfer.advise(guesser) if guesser else self._interpreter.advise()
        return Done() if advice.is_done else advice.action

    def __repr__(self) -> str:
        return f"<Situation in {self.task!r} after {len(self.history)} steps: {len(self.tokens)} tokens>"
