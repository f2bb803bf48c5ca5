"""`Agent`: a memory, a desktop and a policy."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from memw_nb.agent import policies
from memw_nb.agent.deciding import as_policies, is_learned
from memw_nb.agent.guard import Deed
from memw_nb.agent.interpreting import Reading, interpret
from memw_nb.agent.params import Params
from memw_nb.agent.plan import Plan
from memw_nb.agent.policies import Policy
from memw_nb.agent.rehearsal import rehearse
from memw_nb.agent.routes import plan_route
from memw_nb.agent.run import Run
from memw_nb.agent.wording import DESTRUCTIVE
from memw_nb.agent.working import Proposal
from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.errors import suggest
from memw_nb.memory.episodes import RUN
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.recorder.watching import Watcher
from memw_nb.states.discovery import discover
from memw_nb.states.states import State, States

MAX_STEPS = 50
OUR_OWN = (policies.memory, policies.naive, policies.analogy)


class Agent:
    """Repeats remembered tasks on a desktop.

    `policy` is a function of one argument, or a list of them, tried in order. `approve` is given each proposal that
    needs approval, and answers True or False. With `learn=False` nothing is written to the memory. `destructive`
    replaces the words that make an action need approval, `mw.Agent.DESTRUCTIVE`.
    """

    DESTRUCTIVE = DESTRUCTIVE

    def __init__(
        self,
        memory: Memory,
        desktop: Desktop,
        policy: Policy | Sequence[Policy] | None = None,
        approve: Callable[[Proposal], bool] | None = None,
        learn: bool = True,
        *,
        destructive: Iterable[str] = DESTRUCTIVE,
    ) -> None:
        if not isinstance(memory, Memory):
            raise TypeError(f"An agent takes a mw.Memory and then a desktop, not a {type(memory).__name__}")
        require_desktop(desktop)
        if approve is not None and not callable(approve):
            raise TypeError("approve is a function that is given a proposal and answers True or False")
        words = None if isinstance(destructive, str) else tuple(destructive)
        if words is None or not all(isinstance(word, str) and word.strip() for word in words):
            raise TypeError('destructive is a list of words, such as [*mw.Agent.DESTRUCTIVE, "archive"]')
        self.memory, self.desktop, self.policy = memory, desktop, policy
        self._approve, self._learn, self._destructive = approve, learn and not memory.read_only, words
        self._approved: list[tuple[Screen, Deed]] = []
        self._discovering = threading.Lock()
        self._states: tuple[object, States] | None = None

    @property
    def policy(self) -> Any:
        """It can be set at any time, and holds from the next step on."""
        return self._policy

    @policy.setter
    def policy(self, policy: Policy | Sequence[Policy] | None) -> None:
        self._policy = [policies.memory, policies.analogy] if policy is None else policy
        as_policies(self._policy)

    @property
    def states(self) -> States:
        """The memory's states. They are discovered again after a new session or a renaming, but not after each run."""
        store = self.memory._store
        shown = store.rows(
            "SELECT count(*), total(steps.id), total(length(action)) FROM steps JOIN sessions ON sessions.id = session "
            f"WHERE kind != '{RUN}' AND archived IS NULL"
        )
        version = (*shown[0], store.setting("names"))
        with self._discovering:
            if self._states is None or self._states[0] != version:
                self._states = version, discover(self.memory)
            return self._states[1]

    def run(
        self,
        task: str,
        params: Mapping[str, Any] | None = None,
        max_steps: int = MAX_STEPS,
        *,
        max_seconds: float | None = None,
        success: Callable[[], object] | None = None,
        dry_run: bool = False,
    ) -> Run:
        """Do a task until it ends or needs a person. A parameter that is not given has the value that was shown.

        `success` is asked when the task looks done; if it says no, the memories that led there lose value.
        A dry run touches neither desktop nor memory: it goes on from the present screen through remembered ones.
        """
        if dry_run:
            return rehearse(self._start(task, params, max_steps, max_seconds, learn=False))
        return self.start(task, params, max_steps, max_seconds=max_seconds, success=success).resume()

    def start(
        self,
        task: str,
        params: Mapping[str, Any] | None = None,
        max_steps: int = MAX_STEPS,
        *,
        max_seconds: float | None = None,
        success: Callable[[], object] | None = None,
    ) -> Run:
        """A run that is paused before its first action."""
        if success is not None and not callable(success):
            raise TypeError("success is a function of no arguments that says whether the task was really done")
        run = self._start(task, params, max_steps, max_seconds, self._learn)
        run._success = success
        return run

    def go_to(self, state: State | str, params: Mapping[str, Any] | None = None, max_steps: int = MAX_STEPS) -> Run:
        """Reach a state by the shortest remembered way, which may join steps from several sessions."""
        goal = self.states[state]
        here = self.memory._screen(Watcher(self.desktop).frame())
        plan, policy = plan_route(self.memory, self.states, here, goal, self._destructive)
        given = Params(params, plan.defaults, open_ended=True)
        run = Run(self, f"go to {goal.name}", plan, given, _budget(max_steps, None), None, self._learn)
        run._loop.policies = [policy]
        return run.resume()

    def _start(
        self, task: str, params: Mapping[str, Any] | None, max_steps: int, max_seconds: float | None, learn: bool
    ) -> Run:
        task, plan, given = prepare(self.memory, task, params, as_policies(self.policy), max_steps, max_seconds)
        return Run(self, task, plan, given, max_steps, max_seconds, learn)

    def __repr__(self) -> str:
        return f"<Agent with {self.memory!r}>"


def prepare(
    memory: Memory, task: str, params: Any, chosen: list[Policy], max_steps: int, max_seconds: float | None
) -> tuple[str, Plan, Params]:
    """What a run needs; or an error, before its first action."""
    if not isinstance(task, str) or not task.strip():
        raise ValueError(f"A task is named by a string. {suggest(task, memory.tasks)}")
    _budget(max_steps, max_seconds)
    remembering = [policy in (policies.memory, policies.naive) or is_learned(policy) for policy in chosen]
    read = interpret(memory, task) if any(remembering) else Reading(task, Plan.of_task(memory, task), {})
    is_closed = any(remembering) and all(policy in OUR_OWN or is_learned(policy) for policy in chosen)
    given = {**read.values, **params} if isinstance(params, Mapping) else read.values if params is None else params
    checked = Params(given, read.plan.defaults, open_ended=not is_closed)
    checked.spoken = [value for name, value in read.values.items() if read.plan.defaults[name] is None]
    return read.task, read.plan, checked


def _budget(max_steps: int, max_seconds: float | None) -> int:
    if not isinstance(max_steps, int) or max_steps < 0:
        raise ValueError(f"max_steps must be a whole number from 0 up, not {max_steps!r}")
    if max_seconds is not None and not (isinstance(max_seconds, int | float) and max_seconds > 0):
        raise ValueError(f"max_seconds must be a number above 0, or None, not {max_seconds!r}")
    return max_steps
