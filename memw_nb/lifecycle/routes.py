"""The active steps as ways through tasks, and how well each has served."""

from collections import defaultdict
from itertools import groupby
from statistics import mean

from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import CORRECTION, SHOWN, StoredStep

USABLE = 0.15
"""The agent no longer follows a correction of less value than this."""


class Routes:
    def __init__(self, memory: Memory) -> None:
        self.steps = Experience(memory).steps_where()
        self.sessions = [list(steps) for _, steps in groupby(self.steps, key=lambda step: step.session)]
        self.demonstrations = [steps for steps in self.sessions if steps[0].kind == SHOWN]
        self.corrections: dict[int | None, list[StoredStep]] = defaultdict(list)
        """By the id of the step that was due."""
        for step in self.steps:
            if step.kind == CORRECTION and step.value >= USABLE:
                self.corrections[step.origin].append(step)

    def best_way(self, step: StoredStep) -> StoredStep:
        """The step, or a correction that stands in for it and has served better."""
        return max([step, *(fix for fix in self.corrections[step.id] if fix.role != "first")], key=lambda e: e.value)

    def value(self, steps: list[StoredStep]) -> float:
        """A route is as good as its weakest step."""
        return min(self.best_way(step).value for step in steps)

    def record(self, steps: list[StoredStep]) -> float:
        """Successes less failures, in all its life. Unlike its value, this outlasts a bad week."""
        return mean(way.successes - way.failures for step in steps for way in [step, *self.corrections[step.id]])

    def standing(self, steps: list[StoredStep]) -> tuple[bool, float, bool, int]:
        """The agent follows only what a person showed, so that comes first. Of equals, the newer is the better."""
        return steps[0].kind == SHOWN, self.value(steps), all(step.trusted for step in steps), steps[0].id
