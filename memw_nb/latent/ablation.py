"""What each memory is worth to the latent policy: offline on held-out sessions, and live in a transfer."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

from memw_nb.agent.agent import Agent
from memw_nb.agent.evaluation import Scores, live_trial, outcome, scores_of
from memw_nb.agent.policies import memory as routine
from memw_nb.display import progress
from memw_nb.latent.matcher import LONG_TERM, WORKING
from memw_nb.latent.moments import Moment
from memw_nb.latent.policy import LatentPolicy
from memw_nb.latent.programs import Family, Program
from memw_nb.latent.stories import Story
from memw_nb.latent.trajectories import decision_of
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.recorder.recording import record
from memw_nb.sessions.actions import Action
from memw_nb.sessions.session import Session

WHOLE, SHUFFLED = "both memories", "shuffled memories"
VARIANTS = {
    WHOLE: (),
    "no working memory": (WORKING,),
    "no long-term memory": (LONG_TERM,),
    "neither": (WORKING, LONG_TERM),
    "nearest in meaning": ("learning",),
}


class _Case(NamedTuple):
    memory: Memory
    name: str
    moment: Moment
    screen: Screen
    recorded: Action | None


class Flow(NamedTuple):
    memory: Memory
    held_out: list[Session]


def flows(count: int = 10, seed: int = 0) -> list[Flow]:
    """Generate programs that no training has seen. Each adds, changes, removes or looks up records.

    Parameters
    ----------
    count
        How many.
    seed
        The same seed gives the same programs.

    Returns
    -------
    list
        For each, a memory of two tasks, and a try at each task for another record.

    Examples
    --------
    >>> [(shown, held_out)] = mw.latent.flows(1)
    >>> len(held_out)
    2
    """
    found = []
    for chance in progress(chances(count, seed), "Generating programs"):
        flow, layout = Flow(Memory(), []), chance.random()
        for family in (Family.of(chance), Family.of(chance)):
            flow.memory.add(demonstration(Program(family, layout, chance.random())))
            flow.held_out.append(demonstration(Program(family, layout, chance.random())))
        found.append(flow)
    return found


def chances(count: int, seed: int) -> list[Random]:
    """A source of random numbers for each program or pair. Training draws on none of them."""
    if isinstance(count, bool) or not isinstance(count, int) or count < 1:
        raise ValueError(f"count must be a whole number from 1 up, not {count!r}")
    return [Random(f"flow {seed} {number}") for number in range(count)]


def demonstration(program: Program) -> Session:
    with record(program, program.task) as recording:
        for action in program.solution():
            recording.do(action)
    recording.session.success = True
    return recording.session


def ablate(policy: LatentPolicy, flows: Iterable[tuple[Memory, Iterable[Session]]], seed: int = 0) -> Scores:
    """Score a policy's step network with both memories, with each taken away, with neither, and with another task's.

    Parameters
    ----------
    policy
        As `train` gives it.
    flows
        Pairs of a memory and sessions that are not in it. Nothing is written to the memories.
    seed
        Chooses the other task.

    Returns
    -------
    DataFrame
        As `evaluate` gives it. Only the first row may abstain, so that a memory gets no credit for mere confidence.

    Examples
    --------
    >>> scores = mw.latent.ablate(mw.datasets.latent_policy(), mw.latent.flows(1))
    >>> "neither" in scores.index
    True
    """
    _require_latent(policy)
    pairs = list(flows)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Memory) for pair in pairs):
        raise TypeError("flows is a list of pairs: [(memory, held_out_sessions), ...]")
    cases = [case for pair in progress(pairs, "Reading sessions") for case in _cases(policy, *pair)]
    if not cases:
        raise ValueError("ablate needs a held-out session that has steps, and has not failed")
    chance, rows, variants = Random(seed), [], [*list(VARIANTS)[:-1], SHUFFLED]
    for variant, case in progress([(variant, case) for variant in variants for case in cases], "Ablating"):
        began, moment, parts = time.perf_counter(), case.moment, VARIANTS.get(variant, ())
        moment = replace(moment, past=None) if WORKING in parts else moment
        moment = replace(moment, recalled=[]) if LONG_TERM in parts else moment
        move, confidence = policy._network.choose(_shuffled(case, cases, chance) if variant == SHUFFLED else moment)
        result = outcome(decision, case.recorded, case.screen) if (decision := decision_of(move)) else "wrong"
        rest = time.perf_counter() - began, f"{move}, {confidence:.2f}"
        if variant == WHOLE:
            is_sure = decision is not None and confidence >= policy.threshold
            rows.append((f"{WHOLE}, may abstain", "offline", case.name, result if is_sure else "stopped", *rest))
        rows.append((variant, "offline", case.name, result, *rest))
    return scores_of(rows)


def ablate_transfer(policy: LatentPolicy, count: int = 20, seed: int = 0) -> Scores:
    """Show a task in one made-up program and run it in another: with each memory taken away, and by meaning alone.

    Parameters
    ----------
    policy
        As `train` gives it.
    count
        How many pairs of programs. No training has seen them, though it has seen their words.
    seed
        The same seed gives the same pairs.

    Returns
    -------
    DataFrame
        As `evaluate` gives it. Every guess is approved, and the program's records are the judge.

    Examples
    --------
    >>> "nearest in meaning" in mw.latent.ablate_transfer(mw.datasets.latent_policy(), 1).index
    True
    """
    _require_latent(policy)
    rows = []
    for chance in progress(chances(count, seed), "Transferring"):
        family, memory, place = Family.of(chance), Memory(), (chance.random(), chance.random())
        memory.add(demonstration(Program(family, chance.random(), chance.random())))
        for name, parts in VARIANTS.items():
            program = Program(family, *place)
            agent = Agent(memory, program, [routine, policy.without(*parts)], approve=lambda _: True, learn=False)
            result, *rest = live_trial(agent, program.task, None, program.is_right)
            has_harmed = any(program.requests()) and not program.is_right()
            rows.append((name, "live", program.task, "wrong" if has_harmed else result, *rest))
    return scores_of(rows)


def _require_latent(policy: object) -> None:
    if not isinstance(policy, LatentPolicy):
        raise TypeError(f"This takes a latent policy, not a {type(policy).__name__}. For others, use mw.evaluate.")


def _cases(policy: LatentPolicy, memory: Memory, sessions: Session | Iterable[Session]) -> Iterator[_Case]:
    read, network = Experience(memory).screen, policy.encoder._network
    known = [Story.of(each, read, network) for each in memory.sessions if any(step.action for step in each.steps)]
    for session in [sessions] if isinstance(sessions, Session) else sessions:
        story = Story.of(session, read, network)
        steps = [(step.before, step.action) for step in session.steps if step.action]
        ending = [(step.after, None) for step in session.steps[-1:] if step.after]
        for i, (frame, action) in enumerate([*steps, *ending] if session.success is not False else []):
            yield _Case(memory, f"{session.task}, step {i + 1}", Moment.of(story, i, known), read(frame), action)


def _shuffled(case: _Case, cases: list[_Case], chance: Random) -> Moment:
    """A case with both memories taken from a decision in another task; of another flow, if there is one."""
    task = case.moment.story.trajectory.task
    others = [other for other in cases if other.memory is not case.memory]
    others = others or [other for other in cases if other.moment.story.trajectory.task != task]
    if not others:
        raise ValueError("To shuffle memories, ablate needs held-out sessions of two tasks or more")
    donor = chance.choice(others).moment
    foreign = [stretch for stretch in donor.recalled if stretch.story.trajectory.task != task]
    return replace(case.moment, recalled=foreign, past=donor.past)
