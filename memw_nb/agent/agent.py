"""`Agent`: a memory, a desktop and a policy."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from memw_nb.agent import policies
from memw_nb.agent.deciding import Decider, as_policies, is_built_in, is_learned
from memw_nb.agent.desktop import LiveDesktop, ReplayedDesktop
from memw_nb.agent.dry_run import rehearse
from memw_nb.agent.guard import ApprovalKey, Guard
from memw_nb.agent.journal import Journal
from memw_nb.agent.loop import Loop
from memw_nb.agent.navigation import plan_route
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy
from memw_nb.agent.run import Run
from memw_nb.agent.working import Proposal
from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.recorder.watcher import Watcher
from memw_nb.routines.interpreter import Interpreter
from memw_nb.routines.library import Known, UnknownTask, known
from memw_nb.routines.routine import assemble, optional_params
from memw_nb.routines.syntax import Value
from memw_nb.routines.vocabulary import DESTRUCTIVE
from memw_nb.sessions.actions import placeholder
from memw_nb.sessions.tree import is_whole
from memw_nb.sessions.wording import named_secrets, sounds_secret
from memw_nb.states.discovery import discover
from memw_nb.states.states import State, States

if TYPE_CHECKING:
    import pandas as pd

    from memw_nb.agent.batch import Batch, Hooks
    from memw_nb.rows.jobs import Job
    from memw_nb.rows.reader import Rows

OUR_OWN = (policies.memory, policies.naive, policies.analogy)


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
            return rehearse(self._start(task, params, max_steps, max_seconds, False, ReplayedDesktop))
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
        run = self._start(task, params, max_steps, max_seconds, self._learn)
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
            That of a CSV file, such as "cp1251". It is needed where the file's bytes leave it open.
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
        limits, options = (max_steps, max_seconds), (encoding, hidden_rows)
        batch = prepare_rows(self.memory, task, rows, log, {}, self._policies(), *limits, *options)
        return batch.dry_run() if dry_run else batch.run(row_hooks(self, task, reset, already_done, *limits))

    def go_to(self, state: State | str, params: Mapping[str, Any] | None = None, max_steps: int | None = None) -> Run:
        """Reach a state by the shortest remembered way, which may join steps from several sessions."""
        goal = self.states[state]
        here = Experience(self.memory).screen(Watcher(self.desktop).frame())
        route, policy = plan_route(self.memory, self.states, here, goal, self._destructive)
        given = Params(params, route.routine.defaults, open_ended=True)
        _require_budget(max_steps, None)
        return self._run(route, route.key, given, max_steps, None, self._learn, lambda: [policy]).resume()

    def _policies(self) -> list[Policy]:
        return as_policies(self.policy)

    def _start(
        self,
        task: str,
        params: Mapping[str, Any] | None,
        max_steps: int | None,
        max_seconds: float | None,
        learn: bool,
        kind: type[LiveDesktop] = LiveDesktop,
    ) -> Run:
        prepared = prepare(self.memory, task, params, self._policies(), max_steps, max_seconds)
        return self._run(*prepared, max_steps, max_seconds, learn, self._policies, kind)

    def _run(
        self,
        found: Known,
        task: str,
        params: Params,
        max_steps: int | None,
        max_seconds: float | None,
        learn: bool,
        chosen: Callable[[], list[Policy]],
        kind: type[LiveDesktop] = LiveDesktop,
    ) -> Run:
        experience, stop = found.experience, threading.Event()
        starts = [each.acts[0] for each in found.demonstrations if each.acts]
        desktop = kind(self.desktop, experience, params, stop.is_set)
        # What was shown from pixels is best compared with pixels.
        desktop.uses_tree = not starts or any(is_whole(act.before.frame.tree) for act in starts)
        guard = Guard(experience, self._destructive, None if learn else self._approved, params.given.values())
        interpreter = Interpreter(found.routine, task, params.public, desktop, found, params.given)
        journal = Journal(experience if learn else None, task, next((act.step.app for act in starts if act.step), None))
        interpreter.on_finished = journal.finished
        decider = Decider(chosen, lambda: self.states, params, guard, self._approve is not None)
        loop = Loop(desktop, found, interpreter, decider, journal)
        self.last_run = Run(loop, stop, max_steps, max_seconds, self._approve)
        return self.last_run

    def __repr__(self) -> str:
        return f"<Agent with {self.memory!r}>"


def prepare(
    memory: Memory, task: str, params: Any, chosen: list[Policy], max_steps: int | None, max_seconds: float | None
) -> tuple[Known, str, Params]:
    """A run's routine, its task without secrets, and its parameters; or an error, before its first action."""
    _require_budget(max_steps, max_seconds)
    remembering = _remembers(chosen)
    try:
        found = known(memory, task)
        shown = _parameters(found)
    except UnknownTask as error:
        if _needs_demonstration(chosen):
            raise
        unknown = error.with_traceback(None)
        found = Known(Experience(memory), assemble(Value(())), task, named_secrets(task), unknown=unknown)
        shown = dict.fromkeys(found.values)
    spoken = {name: value for name, value in found.values.items() if name in shown and value != placeholder(name)}
    is_closed = remembering and all(policy in OUR_OWN or is_learned(policy) for policy in chosen)
    if not remembering and task not in memory.tasks:  # the policy reads the wording itself, and needs only its secrets
        shown = {name: None for name in spoken if shown[name] is None}
        found, spoken = replace(found, routine=assemble(Value(()))), {name: spoken[name] for name in shown}
    given = {**spoken, **params} if isinstance(params, Mapping) else spoken if params is None else params
    checked = Params(given, shown, open_ended=not is_closed)
    if lacking := [name for name in found.routine.params if name not in (*found.routine.defaults, *checked.given)]:
        raise ValueError(f"The parameter {lacking[0]!r} has no value. Pass params={{{lacking[0]!r}: ...}}")
    checked.spoken = [value for name, value in spoken.items() if shown[name] is None]
    return found, task if task in memory.tasks else checked.scrub(task), checked


def _parameters(found: Known) -> dict[str, str | None]:
    """Each with its default: None for a secret, and "" where it has none."""
    defaults = found.routine.defaults
    return {name: defaults.get(name, found.values.get(name, "")) for name in found.routine.params}


def prepare_rows(
    memory: Memory,
    task: str,
    rows: "Rows",
    log: str | os.PathLike[str] | None,
    fixed: Mapping[str, str],
    chosen: list[Policy],
    max_steps: int | None,
    max_seconds: float | None,
    encoding: str | None,
    hidden_rows: str | None,
) -> "Batch":
    """The checked rows; or an error, before the first action. `fixed` has the parameters that no column gives."""
    from memw_nb.agent.batch import Batch
    from memw_nb.rows.jobs import COLUMN, plan
    from memw_nb.rows.log import RowLog
    from memw_nb.rows.reader import FileOptions

    try:
        found = known(memory, task)
        shown, spoken, optional = _parameters(found), found.values, optional_params(found.routine)
    except UnknownTask:
        if _needs_demonstration(chosen):
            raise
        shown = {name: None if sounds_secret(name) else "" for name in COLUMN.findall(task)}
        spoken, optional = {}, set()
    jobs = plan(task, shown, spoken, rows, fixed, optional, FileOptions(encoding, hidden_rows))
    name = prepare(memory, task, jobs[0].params, chosen, max_steps, max_seconds)[1] if jobs else task
    return Batch(jobs, RowLog(log if jobs else None, name))


def _remembers(chosen: list[Policy]) -> bool:
    return any(policy in (policies.memory, policies.naive) or is_learned(policy) for policy in chosen)


def _needs_demonstration(chosen: list[Policy]) -> bool:
    return _remembers(chosen) and all(is_built_in(policy) or is_learned(policy) for policy in chosen)


def _require_budget(max_steps: int | None, max_seconds: float | None) -> None:
    if max_steps is not None and (not isinstance(max_steps, int) or max_steps < 0):
        raise ValueError(f"max_steps must be a whole number from 0 up, not {max_steps!r}")
    if max_seconds is not None and not (isinstance(max_seconds, int | float) and max_seconds > 0):
        raise ValueError(f"max_seconds must be a number above 0, or None, not {max_seconds!r}")


def row_hooks(
    agent: Agent,
    task: str,
    reset: Callable[[], object] | None,
    already_done: Callable[[dict[str, str]], object] | None,
    max_steps: int | None,
    max_seconds: float | None,
) -> "Hooks":
    from memw_nb.agent.batch import Hooks

    if not all(hook is None or callable(hook) for hook in (reset, already_done)):
        raise TypeError("reset is a function of no arguments, and already_done a function of a row")

    def start(job: "Job", note: Callable[[], None]) -> Run:
        def announce() -> None:
            note()
            agent._last_row = run

        found, name, given = prepare(agent.memory, task, job.params, agent._policies(), max_steps, max_seconds)
        # What the runs so far have taught may have brought another demonstration into the routine.
        if lacking := [own for own, value in found.routine.defaults.items() if value and own not in job.params]:
            raise ValueError(f"the task now has the parameter {lacking[0]!r}, which no column gives")
        # A secret column that fills an ordinary parameter would be remembered in clear.
        learn = agent._learn and given.given.keys() <= job.public.keys()
        run = agent._run(found, name, given, max_steps, max_seconds, learn, agent._policies)
        run._loop.desktop.announce = announce
        return run

    return Hooks(start, lambda: agent._last_row is None or agent._last_row.status == "done", reset, already_done)
