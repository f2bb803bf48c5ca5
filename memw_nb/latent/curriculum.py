"""What training draws on: generated tasks, each done several times, and decisions with a memory of the other times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.generated.programs import Program
from memw_nb.latent.generated.tasks import Task
from memw_nb.latent.generated.world import Answer, World
from memw_nb.latent.moments import Moment
from memw_nb.latent.screens import Sheet, sheet
from memw_nb.latent.stories import Story, encode
from memw_nb.latent.trajectories import Move, Trajectory

TRICKY_REPEATS = 3
WITHOUT_MEMORY = 0.06
"""The share of decisions that lack each memory, so that the policy can guess, and the ablations are fair to it."""


class Example(NamedTuple):
    moment: Moment
    right: list[int]
    """The choices that are right; none where it should abstain."""
    end: int | None
    is_shown: bool
    """Whether the memory shows what to do. Where it does not, even a right guess deserves no confidence."""

    @classmethod
    def of(cls, moment: Moment, answer: Answer, is_shown: bool) -> "Example":
        right, end = ([], None) if answer.kind == "other" else moment.choices(answer.kind, answer.targets, answer.text)
        return cls(moment, right, end, is_shown)


@dataclass(eq=False)
class Course:
    """A task with its demonstrations, and other tries at it; some of those have failed."""

    task: Task
    shown: list[World]
    tried: list[World]

    @classmethod
    def of(cls, task: Task, chance: Random) -> "Course":
        shown = [
            World(task, chance, is_shown=True).play()
            for _ in range(chance.choice([3, 5]) if task.program.is_bare else 2)
        ]
        return cls(task, shown, [World(task, chance).play(slips) for slips in (0, 0, chance.choice([0, 0.05, 0.2]))])

    @property
    def worlds(self) -> list[World]:
        return self.shown + self.tried


def programs(chance: Random, count: int) -> list[list[Course]]:
    """For each of so many new programs, two tasks."""
    made = [Program(chance) for _ in range(count)]
    return [[Course.of(Task(program, chance), chance) for _ in range(2)] for program in made]


def pairs_of_looks(chance: Random) -> dict[World, list[Sheet]]:
    """Four tasks in two new programs, each done under two looks."""
    tasks = [Task(program, chance) for program in (Program(chance), Program(chance)) for _ in range(2)]
    worlds = [World(task, chance, is_shown=is_shown).play() for task in tasks for is_shown in (True, False)]
    return {world: [sheet(tokens) for tokens in world.trajectory.screens] for world in worlds}


class Pool:
    """New programs, encoded."""

    def __init__(self, chance: Random, count: int, encoder: EncoderNetwork) -> None:
        self._chance, self._encoder, self.programs = chance, encoder, programs(chance, count)
        self.stories = {w: Story(w.trajectory) for courses in self.programs for c in courses for w in c.worlds}
        encode(list(self.stories.values()), encoder)

    def memory(self, course: Course, other: Course, run: World | None = None, knows: bool = True) -> list[World]:
        chance, shown = self._chance, [world for world in course.shown if world is not run]
        found = chance.sample(shown, chance.choice([1, len(shown), len(shown)])) if knows else []
        found += [world for world in course.tried if world is not run and knows and chance.random() < 0.2]
        return found + chance.sample(other.shown, chance.choice([0, 0, 1, 2]))

    def examples(self) -> Iterator[Example]:
        """Every decision of every try, each with a memory drawn anew."""
        chance = self._chance
        for course, other in (pair for courses in self.programs for pair in (courses, courses[::-1])):
            for run in course.shown[:2] + course.tried:
                knows = chance.random() > WITHOUT_MEMORY
                memory = self.memory(course, other, run, knows)
                answers = run.answers[: len(run.trajectory.moves) + (not run.has_erred)]
                trouble = [i for i, a in enumerate(answers) if (a.is_interruption or a.kind == "other") and a.targets]
                corrected = {i: self._correction(run, i) for i in trouble if chance.random() < 0.4}
                stories = [*(self.stories[world] for world in memory), *corrected.values()]
                for position, answer in enumerate(answers):
                    is_shown = knows and (not answer.is_interruption or any(w.was_interrupted for w in memory))
                    if position in corrected:
                        answer, is_shown = Answer("click", answer.targets), True
                    moment = Moment.of(self.stories[run], position, stories)
                    for _ in range(TRICKY_REPEATS if run.answers[position].is_tricky and knows else 1):
                        yield self._thinned(replace(moment), answer, is_shown)

    def _correction(self, run: World, position: int) -> Story:
        told, move = run.trajectory, Move("click", run.answers[position].targets[0])
        screens = [*told.screens, told.screens[0]][position : position + 2]
        story = Story(Trajectory(told.task, told.params, screens, [move], "correction"))
        encode([story], self._encoder)
        return story

    def _thinned(self, moment: Moment, answer: Answer, is_shown: bool) -> Example:
        roll = self._chance.random() / WITHOUT_MEMORY
        moment = moment.without_working_memory() if roll < 1 else moment
        moment = moment.without_long_term_memory() if 0.5 < roll < 1.5 else moment
        return Example.of(moment, answer, is_shown and bool(moment.recalled))


def batches(examples: Sequence[Example], size: int, chance: Random) -> list[list[Example]]:
    """In random order; each of sequences of much the same length, as padding costs as much as tokens do."""
    ordered = sorted(examples, key=lambda example: example.moment.size + 6 * chance.random())
    found = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    chance.shuffle(found)
    return found
