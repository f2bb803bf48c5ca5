"""How steps have fared: the value of a whole demonstration, and the step to blame in a failed session."""

from collections import defaultdict
from itertools import groupby
from statistics import mean

from memw_nb.memory.experience import FIRST
from memw_nb.memory.steps import CORRECTION, FAILED, JOINED, LEAST_VALUE, SHOWN, StoredStep, select
from memw_nb.memory.store import Store


class Outcomes:
    """A store's active steps, by session, with the corrections that the agent follows."""

    def __init__(self, store: Store) -> None:
        self.steps = select(store, "archived IS NULL")
        self.sessions = [list(steps) for _, steps in groupby(self.steps, key=lambda step: step.session)]
        self.demonstrations = [steps for steps in self.sessions if steps[0].kind == SHOWN]
        self._corrections: dict[int | None, list[StoredStep]] = defaultdict(list)
        for step in self.steps:
            if step.kind == CORRECTION and step.value >= LEAST_VALUE:
                self._corrections[step.origin].append(step)

    def with_corrections(self, step: StoredStep) -> list[StoredStep]:
        return [step, *self._corrections[step.id]]

    def best_way(self, step: StoredStep) -> StoredStep:
        """The step, or a correction that stands in for it and has a higher value."""
        return max([step, *(fix for fix in self._corrections[step.id] if fix.role != FIRST)], key=lambda way: way.value)

    def value(self, steps: list[StoredStep]) -> float:
        """That of the weakest step."""
        return min(self.best_way(step).value for step in steps)

    def record(self, steps: list[StoredStep]) -> float:
        """Successes less failures, for the mean step. Unlike a value, this outlasts a bad week."""
        return mean(way.successes - way.failures for step in steps for way in self.with_corrections(step))


def bystanders(store: Store) -> set[int]:
    """The ids of the steps that count as failed only since their session did.

    Steps that were judged singly bear the blame. Else the first that met an error does, or else the last.
    """
    judged, spared = set(store.column("SELECT id FROM steps WHERE outcome = 0")), set[int]()
    of_failures = select(store, f"kind != ? AND session IN (SELECT session FROM {JOINED} WHERE {FAILED})", CORRECTION)
    for _, group in groupby(of_failures, lambda step: step.session):
        steps = list(group)
        failed = [step for step in steps if step.failed]
        blamed = [step for step in failed if step.id in judged]
        if len(blamed) in (0, len(steps)):
            blamed = [next((step for step in failed if new_alert(step, step)), failed[-1])]
        spared |= {step.id for step in failed if step not in blamed}
    return spared


def new_alert(first: StoredStep, last: StoredStep) -> str | None:
    """An error that is on the screen after the last step, and was not before the first."""
    earlier = {token.text for token in first.before.tokens}
    later = last.after.tokens if last.after else ()
    return next((token.text for token in later if "alert" in token.flags and token.text not in earlier), None)
