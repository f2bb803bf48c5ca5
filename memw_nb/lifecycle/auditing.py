"""`audit`: what in a memory a person should look at."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from memw_nb.lifecycle.patterns import Patterns, control, store_of, wording
from memw_nb.lifecycle.routes import Routes
from memw_nb.memory.episodes import RUN, Episode
from memw_nb.memory.memory import Memory

if TYPE_CHECKING:
    import pandas as pd

DOUBTFUL = 0.3
"""A value that takes two failures in a row, or one verdict against."""
PROVED = 2
"""How many more successes than failures prove a demonstration."""

Doubt = tuple[Episode, str] | None


class Finding(NamedTuple):
    kind: str
    task: str
    state: str
    reason: str
    steps: list[int]
    session: str | None = None


def audit(memory: Memory) -> "pd.DataFrame":
    """A row for each contradiction and each suspect memory, with the reason and the steps' ids. Nothing is changed."""
    import pandas as pd

    store = store_of(memory)
    with store.lock:
        routes = Routes(memory)
        patterns = Patterns(store, routes.steps)
        found = [*_contradictions(routes, patterns), *_suspects(routes, patterns)]
    return pd.DataFrame(found, columns=Finding._fields)


def _contradictions(routes: Routes, patterns: Patterns) -> Iterator[Finding]:
    tries: dict[object, list[Episode]] = defaultdict(list)
    for step in routes.steps:
        if step.action:
            tries[step.task, patterns.of(step).trigger].append(step)
    for steps in tries.values():
        worked = [step for step in steps if not step.failed]
        ends = sorted({end for step in worked if (end := patterns.of(step).end)})
        if 0 < len(worked) < len(steps):
            clash = f"worked in {len(worked)} of {len(steps)} tries, and failed in the rest"
        elif len(ends) > 1:
            clash = "led to " + ", and also to ".join(f"*{end}*" for end in ends)
        else:
            continue
        state, reason = patterns.of(steps[0]).start, f"{wording(steps[0])} {clash}"
        yield Finding("contradiction", steps[0].task, state, reason, [step.id for step in steps])


def _suspects(routes: Routes, patterns: Patterns) -> Iterator[Finding]:
    """A demonstration is suspect as a whole: to archive a part of it would leave a hole."""
    claims: dict[object, list[list[Episode]]] = defaultdict(list)
    for steps in routes.demonstrations:
        if not all(step.failed for step in steps):
            claims[steps[0].app, steps[0].task].append(steps)
    for rivals in claims.values():
        best = max(rivals, key=routes.record)
        for steps in rivals:
            if doubt := _failing(routes, steps) or _ends_in_error(steps) or _strays(routes, patterns, steps, best):
                step, reason = doubt
                ids = [step.id for step in steps]
                yield Finding("suspect", step.task, patterns.of(step).start, reason, ids, steps[0].session)
    for step in routes.steps:
        if step.kind != RUN and step.origin and step.value < DOUBTFUL:
            reason = f"the correction, {wording(step)}, fails in use: its value is {step.value:.2f}"
            yield Finding("suspect", step.task, patterns.of(step).start, reason, [step.id], step.session)


def _failing(routes: Routes, steps: list[Episode]) -> Doubt:
    step = min(map(routes.best_way, steps), key=lambda step: step.value)
    if step.value >= DOUBTFUL or step.failures <= step.successes:
        return None
    return step, f"it claims success, but {wording(step)} fails in use: its value is {step.value:.2f}"


def _ends_in_error(steps: list[Episode]) -> Doubt:
    last = steps[-1]
    earlier = {token.text for token in steps[0].before.tokens}
    alerts = [t.text for t in (last.after.tokens if last.after else ()) if "alert" in t.flags and t.text not in earlier]
    return (last, f"it claims success, but ends on {alerts[0]!r}") if alerts else None


def _strays(routes: Routes, patterns: Patterns, steps: list[Episode], best: list[Episode]) -> Doubt:
    """An unproved demonstration that passes over a control which a proved one uses.

    More steps or another order are no fault, and nor is a control that a new release no longer has.
    """
    if routes.record(best) < PROVED or routes.record(steps) >= PROVED:
        return None
    done = {patterns.of(step).deed for step in steps}
    for ways in ([step, *routes.corrections[step.id]] for step in best):
        if done.isdisjoint(patterns.of(way).deed for way in ways):
            for way in (way for way in ways if way.role != "first"):
                if (token := control(way)) and token.text and any(step.before.find(token.text) for step in steps):
                    return way, f"it lacks {wording(way)}, which a proved demonstration of this task has"
    return None
