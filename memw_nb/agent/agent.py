"""`Agent`: a memory, a desktop and a policy."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from memw_nb.agent import policies
from memw_nb.agent.decider import Decider, as_policies
from memw_nb.agent.desktop import LiveDesktop, ReplayedDesktop
from memw_nb.agent.dry_run import rehearse
from memw_nb.agent.guard import ApprovalKey, Guard
from memw_nb.agent.history import Proposal
from memw_nb.agent.journal import Journal
from memw_nb.agent.loop import Loop
from memw_nb.agent.navigation import plan_route
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy
from memw_nb.agent.preparation import prepare
from memw_nb.agent.run import Budget, Run
from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.recorder.watcher import Watcher
from memw_nb.routines.language.vocabulary import DESTRUCTIVE
from memw_nb.routines.library import Known
from memw_nb.routines.runtime.interpreter import Interpreter
from memw_nb.sessions.tree import is_whole
from memw_nb.states.discovery import discover
from memw_nb.states.states import State, States

if TYPE_CHECKING:
    import pandas as pd

    from memw_nb.agent.batch import Hooks
    from memw_nb.rows.jobs import Job
    from memw_nb.rows.reader import Rows


class Agent:
    """Repeats remembered tasks on a desktop.

    Parameters
    ----------
    memory
        What it follows, and where it keeps its runs.
    desktop
        Any object with `screenshot()` and `do(action)`.
    policy
        A function of one argument, or a list of them, tried in order. By default, `policies.memory` and
        `policies.analogy`.
    approve
        It is given each proposal that needs approval, and answers True or False.
    learn
        With False, nothing is written to the memory.
    destructive
        The words that make an action need approval; by default, `mw.Agent.DESTRUCTIVE`.

    Examples
    --------
    >>> desk.reset(start="dashboard")
    >>> print(mw.Agent(memory, desk).start("change settings").propose())
    click Settings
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
        self._approved: list[tuple[Screen, ApprovalKey]] = []
        self.last_run: Run | None = None
        """The run that was started last. After an interrupt, it can be resumed from here."""
        self._last_row: Run | None = None
        """The last run of `run_each` that sent any input."""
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
        version = Experience(self.memory).shown_version
        with self._discovering:
            if self._states is None or self._states[0] != version:
                self._states = version, discover(self.memory)
            return self._states[1]

    def run(
        self,
        task: str,
        params: Mapping[str, Any] | None = None,
        max_steps: int | None = None,
        *,
        max_seconds: float | None = None,
        success: Callable[[], object] | None = None,
        dry_run: bool = False,
    ) -> Run:
        """Do a task until it ends or needs a person. An interrupt pauses the run, `agent.last_run`, and is raised.

        Parameters
        ----------
        task
            A remembered task, or a wording like one with other values.
        params
            Values by name. One that is not given is as it was shown.
        max_steps, max_seconds
            The budget. By default it may take 50 steps more than its routine's own, its scrolling and its paging.
        success
            It is asked when the task looks done. If it says no, the memories that led there lose value. If it says yes
            to a task that a model had to do, the run becomes a demonstration.
        dry_run
            Go from the present screen on through remembered ones, and touch neither desktop nor memory.

        Returns
        -------
        Run
            See its `status` and `reason`.

        Raises
        ------
        ValueError
            Before the first action, for a misspelt task or parameter, a missing secret, or a value that is None.

        Examples
        --------
        >>> mw.Agent(memory, desk, policy=lambda situation: mw.Done()).run("rest").status
        'done'
        """
        if dry_run:
            return rehearse(self._replay(task, params, Budget(max_steps, max_seconds)))
        return self.start(task, params, max_steps, max_seconds=max_seconds, success=success).resume()

    def start(
        self,
        task: str,
        params: Mapping[str, Any] | None = None,
        max_steps: int | None = None,
        *,
        max_seconds: float | None = None,
        success: Callable[[], object] | None = None,
    ) -> Run:
        """A run that is paused before its first action."""
        if success is not None and not callable(success):
            raise TypeError("success is a function of no arguments that says whether the task was really done")
        budget = Budget(max_steps, max_seconds)
        run = self._run(*prepare(self.memory, task, params, self._policies()), budget, self._learn)
        run._success = success or getattr(self.desktop, "is_rewarded", None)
        return run

    def run_each(
        self,
        task: str,
        rows: "Rows",
        reset: Callable[[], object] | None = None,
        log: str | os.PathLike[str] | None = None,
        already_done: Callable[[dict[str, str]], object] | None = None,
        *,
        max_steps: int | None = None,
        max_seconds: float | None = None,
        dry_run: bool = False,
        encoding: str | None = None,
        hidden_rows: str | None = None,
    ) -> "pd.DataFrame":
        """Do a task once for each row. All rows are checked before the first action.

        Parameters
        ----------
        task
            A remembered task, whose parameters are the columns; or a wording such as 'Set "{name}" to "{price}"'.
        rows
            A DataFrame, dicts, or the path of a CSV or .xlsx file; at most 10,000 rows.
        reset
            Called after a failure, to put the program where the task begins. Without it, a failure ends the call.
        log
            A file that notes each row. A later call with it goes on after an interrupt or a kill, and repeats no row.
        already_done
            Given a row that was begun and not confirmed, as a dict of text. It answers True, False, or None.
        max_steps, max_seconds
            The budget of each row.
        dry_run
            Only check the rows, and say in `reason` what each would type. Desktop, memory and log are not touched.
        encoding
            That of a CSV file, such as "cp1251". It is needed unless the file is UTF-8 or UTF-16.
        hidden_rows
            "skip" or "run". It is needed for a workbook that hides rows, as a filter does.

        Returns
        -------
        DataFrame
            For each row its cells without the secret ones, `status`, `reason`, `started`, `seconds`, `run` (its
            session in the memory), and a column for each value that was read.
            A status is that of the row's run, "unknown" if it may have been saved, or "not_run".

        Raises
        ------
        ValueError
            If a column is missing, a cell cannot be typed, or the log belongs to other work.

        Examples
        --------
        >>> desk.reset(start="dashboard")
        >>> rows = [{"customer": "Birch Dental", "city": "Porto"}]
        >>> mw.Agent(memory, desk).run_each("move customer", rows).status.tolist()
        ['done']
        """
        from memw_nb.agent.batch import prepare_rows  # pandas is slow to import
        from memw_nb.rows.reader import FileOptions

        budget = Budget(max_steps, max_seconds)
        batch = prepare_rows(self.memory, task, rows, log, {}, self._policies(), FileOptions(encoding, hidden_rows))
        return batch.dry_run() if dry_run else batch.run(row_hooks(self, task, reset, already_done, budget))

    def go_to(self, state: State | str, params: Mapping[str, Any] | None = None, max_steps: int | None = None) -> Run:
        """Reach a state by the shortest remembered way, which may join steps from several sessions."""
        goal = self.states[state]
        here = Experience(self.memory).screen(Watcher(self.desktop).frame())
        route, policy = plan_route(self.memory, self.states, here, goal, self._destructive)
        given = Params(params, route.routine.defaults, open_ended=True)
        return self._run(route, route.key, given, Budget(max_steps), self._learn, lambda: [policy]).resume()

    def _policies(self) -> list[Policy]:
        return as_policies(self.policy)

    def _replay(self, task: str, params: Mapping[str, Any] | None, budget: Budget) -> Run:
        """A paused run that sees remembered screens, and changes neither desktop nor memory."""
        return self._run(*prepare(self.memory, task, params, self._policies()), budget, False, kind=ReplayedDesktop)

    def _run(
        self,
        found: Known,
        task: str,
        params: Params,
        budget: Budget,
        learn: bool,
        chosen: Callable[[], list[Policy]] | None = None,
        kind: type[LiveDesktop] = LiveDesktop,
    ) -> Run:
        """A paused run, with all its parts. `chosen` gives other policies than the agent's."""
        experience, stop = found.experience, threading.Event()
        starts = [each.acts[0] for each in found.demonstrations if each.acts]
        desktop = kind(self.desktop, experience, params, stop.is_set)
        # What was shown from pixels is best compared with pixels.
        desktop.uses_tree = not starts or any(is_whole(act.before.frame.tree) for act in starts)
        guard = Guard(experience, self._destructive, None if learn else self._approved, params.given.values())
        interpreter = Interpreter(found.routine, task, params.public, desktop, found, params.given)
        journal = Journal(experience if learn else None, task, next((act.step.app for act in starts if act.step), None))
        interpreter.on_finished = journal.finished
        decider = Decider(chosen or self._policies, lambda: self.states, params, guard, self._approve is not None)
        loop = Loop(desktop, found, interpreter, decider, journal)
        self.last_run = Run(loop, stop, budget, self._approve)
        return self.last_run

    def __repr__(self) -> str:
        return f"<Agent with {self.memory!r}>"


def row_hooks(
    agent: Agent,
    task: str,
    reset: Callable[[], object] | None,
    already_done: Callable[[dict[str, str]], object] | None,
    budget: Budget,
) -> "Hooks":
    """What a batch needs to run its rows with this agent."""
    from memw_nb.agent.batch import Hooks

    if not all(hook is None or callable(hook) for hook in (reset, already_done)):
        raise TypeError("reset is a function of no arguments, and already_done a function of a row")

    def start(job: "Job", note: Callable[[], None]) -> Run:
        def announce() -> None:
            note()
            agent._last_row = run

        found, name, given = prepare(agent.memory, task, job.params, agent._policies())
        # What the runs so far have taught may have brought another demonstration into the routine.
        if lacking := [own for own, value in found.routine.defaults.items() if value and own not in job.params]:
            raise ValueError(f"the task now has the parameter {lacking[0]!r}, which no column gives")
        # A secret column that fills an ordinary parameter would be remembered in clear.
        learn = agent._learn and given.given.keys() <= job.public.keys()
        run = agent._run(found, name, given, budget, learn)
        run.loop.desktop.announce = announce
        return run

    return Hooks(start, lambda: agent._last_row is None or agent._last_row.status == "done", reset, already_done)
