"""`ablate`: what each memory is worth to the latent policy, on held-out sessions."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from random import Random

from memw_nb.agent.evaluation import Scores, outcome, scores_of
from memw_nb.display import progress
from memw_nb.latent.moments import Moment
from memw_nb.latent.policy import LatentPolicy
from memw_nb.latent.translating import decision_of
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action
from memw_nb.sessions.session import Session

WHOLE, SHUFFLED = "both memories", "shuffled memories"


@dataclass(eq=False)
class _Case:
    memory: Memory
    name: str
    moment: Moment
    screen: Screen
    recorded: Action | None


def ablate(policy: LatentPolicy, flows: Iterable[tuple[Memory, Iterable[Session]]], seed: int = 0) -> Scores:
    """Score a latent policy with both memories, with each taken away, with neither, and with another task's.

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
    if not isinstance(policy, LatentPolicy):
        raise TypeError(f"ablate takes a latent policy, not a {type(policy).__name__}. For others, use mw.evaluate.")
    pairs = list(flows)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Memory) for pair in pairs):
        raise TypeError("flows is a list of pairs: [(memory, held_out_sessions), ...]")
    cases = [case for pair in progress(pairs, "Reading sessions") for case in _cases(policy, *pair)]
    if not cases:
        raise ValueError("ablate needs a held-out session that has steps, and has not failed")
    chance = Random(seed)
    variants: dict[str, Callable[[_Case], Moment]] = {
        WHOLE: lambda case: case.moment,
        "no working memory": lambda case: case.moment.without_working_memory(),
        "no long-term memory": lambda case: case.moment.without_long_term_memory(),
        "neither": lambda case: case.moment.without_working_memory().without_long_term_memory(),
        SHUFFLED: lambda case: _shuffled(case, cases, chance),
    }
    rows = []
    for variant in progress(list(variants), "Ablating"):
        began = time.perf_counter()
        choices = policy._network.choose([variants[variant](case) for case in cases])
        seconds = (time.perf_counter() - began) / len(cases)
        for case, (move, confidence, _) in zip(cases, choices, strict=True):
            decision = decision_of(move)
            result, detail = (
                outcome(decision, case.recorded, case.screen) if decision else "wrong",
                f"{move}, {confidence:.2f}",
            )
            if variant == WHOLE:
                is_sure = decision is not None and confidence >= policy.threshold
                rows.append(
                    (f"{WHOLE}, may abstain", "offline", case.name, result if is_sure else "stopped", seconds, detail)
                )
            rows.append((variant, "offline", case.name, result, seconds, detail))
    return scores_of(rows)


def _cases(policy: LatentPolicy, memory: Memory, sessions: Session | Iterable[Session]) -> Iterator[_Case]:
    for session in [sessions] if isinstance(sessions, Session) else sessions:
        if not isinstance(session, Session):
            raise TypeError(f"Held-out sessions are recorded or loaded sessions; one is a {type(session).__name__}")
        if session.success is not False:
            yield from (
                _Case(memory, f"{session.task}, step {i + 1}", *row)
                for i, row in enumerate(policy._moments(memory, session))
            )


def _shuffled(case: _Case, cases: list[_Case], chance: Random) -> Moment:
    """Both memories of a decision in another task; from another flow, if there is one."""
    task = case.moment.story.trajectory.task
    others = [other for other in cases if other.memory is not case.memory]
    others = others or [other for other in cases if other.moment.story.trajectory.task != task]
    if not others:
        raise ValueError("To shuffle memories, ablate needs held-out sessions of two tasks or more")
    donor = chance.choice(others).moment
    foreign = [stretch for stretch in donor.recalled if stretch.story.trajectory.task != task]
    return replace(case.moment, recalled=foreign, past=donor.past)
