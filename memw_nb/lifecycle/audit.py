"""`audit`: what in a memory a person should look at."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from memw_nb.lifecycle.outcomes import Outcomes, bystanders, new_alert
from memw_nb.lifecycle.patterns import Patterns, control, wording
from memw_nb.memory.edits import DISMISSED, RAISED
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import RUN, StoredStep
from memw_nb.memory.store import Store

DOUBTFUL = 0.3
"""A value that takes two failures in a row, or one verdict against."""
PROVED = 2
"""How many more successes than failures prove a demonstration."""

Doubt = tuple[StoredStep, str] | None
"""The step to blame, and why."""


class Finding(NamedTuple):
    kind: str
    task: str
    state: str
    reason: str
    steps: list[StoredStep]
    session: str | None
    advice: str
    blamed: list[StoredStep]
    """Those of the steps that are at fault."""


def audit(memory: Memory, *, dismissed: bool = False) -> pd.DataFrame:
    """Find the contradictions and suspect demonstrations among the active steps.

    Parameters
    ----------
    memory
        It is only read.
    dismissed
        Whether to list the findings that were given to `memory.dismiss` too.

    Returns
    -------
    DataFrame
        A row for each finding, with its kind, the reason, the steps' ids, and what to do.

    Examples
    --------
    >>> set(mw.audit(memory).kind) <= {"contradiction", "suspect"}
    True
    """
    with (store := Experience(memory).store).lock:
        outcomes = Outcomes(store)
        patterns = Patterns(store, outcomes.steps)
        found = [*_contradictions(outcomes, patterns, bystanders(store)), *_suspects(outcomes, patterns)]
        found = [finding for finding in found if dismissed or not _is_dismissed(store, finding)]
    table = pd.DataFrame(found, columns=Finding._fields)
    return table.assign(**table[["steps", "blamed"]].map(lambda steps: [step.id for step in steps]))


def _is_dismissed(store: Store, finding: Finding) -> bool:
    """Whether a person has dismissed it, and none of its blamed steps has failed since."""
    sql = "SELECT what FROM log WHERE step = ? AND what IN (?, ?, 'failed') ORDER BY id DESC LIMIT 1"
    what = DISMISSED.format(finding.kind)
    return all(store.one(sql, step.id, what, RAISED.format(finding.kind)) == what for step in finding.blamed)


def _contradictions(outcomes: Outcomes, patterns: Patterns, spared: set[int]) -> Iterator[Finding]:
    tries: dict[object, list[StoredStep]] = defaultdict(list)
    for step in outcomes.steps:
        if step.action and step.id not in spared:
            tries[step.task, patterns.of(step).trigger].append(step)
    for steps in tries.values():
        worked, blamed = [step for step in steps if not step.failed], [step for step in steps if step.failed]
        ends = {end: step for step in worked[::-1] if (end := patterns.of(step).end)}
        if worked and blamed:
            said = next(filter(None, (new_alert(step, step) for step in blamed)), None)
            clash = f"worked in {len(worked)} of {len(steps)} tries, and failed in the rest"
            clash += f", with {said!r}" if said else ""
            advice = "See what was entered before it failed. If that explains it, dismiss this; else correct the step."
        elif len(ends) > 1:
            clash, blamed = "led to " + ", and also to ".join(f"*{end}*" for end in sorted(ends)), list(ends.values())
            advice = "If both are right, dismiss this, or merge the two states. Else archive the wrong session."
        else:
            continue
        state, reason = patterns.of(steps[0]).start, f"{wording(steps[0])} {clash}"
        yield Finding("contradiction", steps[0].task, state, reason, steps, None, advice, blamed)


def _suspects(outcomes: Outcomes, patterns: Patterns) -> Iterator[Finding]:
    """The demonstrations that keep failing, or stray from the best. Each is found whole, not in parts."""
    claims: dict[object, list[list[StoredStep]]] = defaultdict(list)
    for steps in outcomes.demonstrations:
        if not all(step.failed for step in steps):
            claims[steps[0].app, steps[0].task].append(steps)
    for rivals in claims.values():
        best = max(rivals, key=outcomes.record)
        for steps in rivals:
            if doubt := _failing(outcomes, steps) or _strays(outcomes, patterns, steps, best):
                step, reason = doubt
                advice = "If the demonstration is wrong, archive it. If one step is out of date, show that again."
                where, blamed = patterns.of(step).start, [step] if step in steps else steps
                yield Finding("suspect", step.task, where, reason, steps, steps[0].session, advice, blamed)
    for step in outcomes.steps:
        if step.kind != RUN and step.origin and step.value < DOUBTFUL:
            reason = f"the correction, {wording(step)}, fails in use: its value is {step.value:.2f}"
            where, advice = patterns.of(step).start, "Archive it, and correct the next run that stops here."
            yield Finding("suspect", step.task, where, reason, [step], step.session, advice, [step])


def _failing(outcomes: Outcomes, steps: list[StoredStep]) -> Doubt:
    step = min(map(outcomes.best_way, steps), key=lambda step: step.value)
    if step.value < DOUBTFUL and step.failures > step.successes:
        return step, f"it claims success, but {wording(step)} fails in use: its value is {step.value:.2f}"
    said = new_alert(steps[0], steps[-1])
    return (steps[-1], f"it claims success, but ends on {said!r}") if said else None


def _strays(outcomes: Outcomes, patterns: Patterns, steps: list[StoredStep], best: list[StoredStep]) -> Doubt:
    """An unproved demonstration that passes over a control which a proved one uses.

    More steps or another order are no fault, and nor is a control that a new release no longer has.
    """
    if outcomes.record(best) < PROVED or outcomes.record(steps) >= PROVED:
        return None
    done = {patterns.of(step).deed for step in steps}
    for ways in map(outcomes.with_corrections, best):
        if done.isdisjoint(patterns.of(way).deed for way in ways):
            for way in (way for way in ways if way.role != "first"):
                if (token := control(way)) and token.text and any(step.before.find(token.text) for step in steps):
                    return way, f"it lacks {wording(way)}, which a proved demonstration of this task has"
    return None
