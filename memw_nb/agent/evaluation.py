"""`evaluate`: policies side by side, on held-out sessions and on live looks."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NoReturn

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import binomtest

from memw_nb.agent.agent import Agent
from memw_nb.agent.decider import as_policies, name_of
from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.desktop import ReplayedDesktop
from memw_nb.agent.guard import same_action
from memw_nb.agent.history import Proposal
from memw_nb.agent.run import Budget, Run
from memw_nb.display import progress
from memw_nb.errors import MemwError
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.plots import axes
from memw_nb.routines.learner.demonstrations import Demonstration
from memw_nb.routines.learner.events import Act
from memw_nb.routines.library import UnknownTask, routine
from memw_nb.routines.queries.recognition import resembles
from memw_nb.routines.runtime.driver import AID
from memw_nb.sessions.actions import Action
from memw_nb.sessions.session import Session

OUTCOMES = {"right": "#009e73", "stopped": "#999999", "wrong": "#d55e00"}


class Scores(pd.DataFrame):
    """A row for each policy and mode, with the shares that were right, stopped and wrong.

    `low` and `high` are Wilson's 95% interval of `right`. Offline it is too narrow: a session's steps hang together.
    """

    _metadata: ClassVar[list[str]] = ["trials"]
    trials: pd.DataFrame
    """A row for each offline step and each live run."""

    def show(self, ax: Any = None) -> Figure:
        figure, ax = axes(ax, (7, 1.2 + 0.45 * len(self)))
        names, left = [f"{policy}, {mode}".replace("$", r"\$") for policy, mode in self.index], 0.0
        for name, colour in OUTCOMES.items():
            ax.barh(names, self[name], left=left, color=colour, label=name)
            left = left + self[name].to_numpy()
        ax.hlines(names, self.low, self.high, color="black")
        ax.invert_yaxis()
        ax.set(xlim=(0, 1), xlabel="share of steps (offline) or of runs (live)")
        ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
        return figure


def evaluate(
    policies: Mapping[str, Any] | Sequence[Any],
    memory: Memory,
    sessions: Session | Iterable[Session] = (),
    *,
    desktop: Any = None,
    task: str | None = None,
    looks: Iterable[Mapping[str, Any]] = ({},),
    params: Mapping[str, Any] | None = None,
    success: Callable[[Any], bool] | None = None,
) -> Scores:
    """Score policies, offline or live or both.

    Parameters
    ----------
    policies
        A list, or a dict by name.
    memory
        Nothing is written to it.
    sessions
        Offline, each policy sees their screens in turn, and its choice is held against the recorded action.
    desktop, task, looks, params
        Live, each runs `task` after `desktop.reset(**look)`, for each look.
    success
        It is given the desktop, and tells whether the task was really done. Without it, the last screen must be the
        demonstration's.

    Returns
    -------
    DataFrame
        The shares of right, wrong and stopped; `low` and `high` are the 95% interval of the first. It has `show()`,
        and `.trials` for each step and run.

    Examples
    --------
    >>> mw.evaluate({"idle": lambda situation: None}, memory, session.trim(0, 2)).right.tolist()
    [0.0]
    """
    named = dict(policies) if isinstance(policies, Mapping) else _by_name(policies)
    held_out, looks = [sessions] if isinstance(sessions, Session) else list(sessions), list(looks)
    if not all(isinstance(session, Session) for session in held_out):
        raise TypeError("sessions is a list of recorded or loaded sessions")
    if (desktop is None) != (task is None) or not (named and (held_out or (task and looks))):
        raise ValueError("evaluate needs policies, and held-out sessions, or desktop= and task=, or both")
    if desktop is not None and not hasattr(desktop, "reset"):
        raise TypeError("A live evaluation restarts the program for each look: the desktop needs reset(**look)")
    rows = []
    for name, session in progress([(n, s) for n in named for s in held_out if s.success is not False], "Replaying"):
        agent = Agent(memory, _Nowhere(), named[name], learn=False)
        rows += [(name, "offline", *trial) for trial in _replay(agent, session)]
    for name, look in progress([(name, look) for name in named for look in looks if task], "Running"):
        desktop.reset(**look)
        agent, is_right = Agent(memory, desktop, named[name], learn=False), success and (lambda _: success(desktop))
        rows.append((name, "live", repr(look), *live_trial(agent, task, params, is_right)))
    return scores_of(rows)


def _by_name(policies: Any) -> dict[str, Any]:
    names = [" + ".join(map(name_of, as_policies(p))) for p in ([policies] if callable(policies) else policies)]
    unique = [f"{name} {i}" if names.count(name) > 1 else name for i, name in enumerate(names)]
    return dict(zip(unique, [policies] if callable(policies) else policies, strict=True))


def _replay(agent: Agent, session: Session) -> Iterator[tuple[str, str, float, str]]:
    """Each step's case, outcome, seconds and proposal. Whatever the policy chooses, the recorded action follows."""
    screen_of, steps, known = Experience(agent.memory).screen, [step for step in session.steps if step.action], {}
    with suppress(UnknownTask):  # a policy of the user's own may need no demonstration
        known = routine(agent.memory, session.task).defaults
    acts = [Act(s.action, screen_of(s.before), screen_of(s.after) if s.after else None) for s in steps if s.action]
    given = Demonstration(session.task, acts, session.values).named
    # No key is pressed, so a secret's text is not needed.
    params = {
        name: "" if value is None else given[name] for name, value in known.items() if value is None or given.get(name)
    }
    run = agent._replay(session.task, params, Budget())
    loop, desktop = run.loop, run.loop.desktop
    assert isinstance(desktop, ReplayedDesktop)
    screens = [*(act.before for act in acts), *(act.after for act in acts[-1:] if act.after)]
    desktop.seen = next(iter(screens), None)
    for i, (before, action) in enumerate(zip(screens, [*(act.action for act in acts), None], strict=False)):
        began, desktop.next, proposal = time.perf_counter(), before, loop.propose()
        # A click into a field, or selecting its text, only prepares. The person may have had no need to.
        while (advice := proposal._advice) and proposal._is_own and advice.move and advice.role == AID:
            if outcome(proposal.decision, action, before) == "right":
                break
            loop.follow(proposal, advice)
            loop.history.pop()
            proposal = loop.propose()
        result = outcome(proposal.decision, action, before)
        yield f"{session.task}, step {i + 1}", result, time.perf_counter() - began, str(proposal)
        desktop.next = screens[min(i + 1, len(screens) - 1)]
        if action and result == "right" and proposal._is_own and advice:
            loop.follow(proposal, advice)
        elif action:  # what the policy missed counts as done by a person, so that it keeps its place in the task
            run._corrector.perform(Proposal(action, "it was recorded", before, proposal._recall, "person"), action)


def outcome(decision: Decision, recorded: Action | None, screen: Screen) -> str:
    if isinstance(decision, Ask):
        return "stopped"
    if recorded is None or isinstance(decision, Done):
        return "right" if recorded is None and isinstance(decision, Done) else "wrong"
    return "right" if same_action(decision, recorded, screen) else "wrong"


def live_trial(
    agent: Agent, task: Any, params: Any, is_right: Callable[[Any], object] | None
) -> tuple[str, float, str]:
    """A run's outcome, its seconds, and why it ended. `is_right` is given the values that it has read."""
    began = time.perf_counter()
    run = agent.run(task, params)
    seconds = time.perf_counter() - began
    if run.status == "error":
        raise MemwError(f"The run of {task!r} failed: {run.reason}")
    if run.status != "done":
        return "stopped", seconds, f"{run.status}: {run.reason}"
    return "right" if (is_right(run.values.values()) if is_right else _ends_as_shown(run)) else "wrong", seconds, "done"


def _ends_as_shown(run: Run) -> bool:
    known = run.loop.known
    endings = [each.acts[-1].after for each in known.demonstrations]
    return any(end is None or resembles(end, run.loop.desktop.look(), known.varying) for end in endings or [None])


def scores_of(rows: Sequence[tuple[Any, ...]]) -> Scores:
    trials = pd.DataFrame(rows, columns=["policy", "mode", "case", "outcome", "seconds", "detail"])
    shares = trials.assign(**{name: trials.outcome == name for name in OUTCOMES})
    means = {name: (name, "mean") for name in [*OUTCOMES, "seconds"]}
    scores = Scores(shares.groupby(["policy", "mode"], sort=False).agg(cases=("case", "size"), **means))
    counts = zip((scores.right * scores.cases).round().astype(int), scores.cases, strict=True)
    scores[["low", "high"]] = [tuple(binomtest(*each).proportion_ci(method="wilson")) for each in counts]
    scores.trials = trials
    return scores


class _Nowhere:
    def screenshot(self, *_: object) -> NoReturn:
        raise MemwError("An offline evaluation has no desktop")

    do = screenshot
