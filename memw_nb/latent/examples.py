"""What training draws on: the decisions of sessions, which are played in made-up programs or taken from a memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import NamedTuple

from memw_nb.agent.chores import ADD, READ, REMOVE, RETURN, Chore, Option, Progress, chore_of, option_of
from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.matcher import MEMORIES, UNSEEN, Choice, choice_of
from memw_nb.latent.moments import Moment
from memw_nb.latent.programs import Family, Program
from memw_nb.latent.stories import Story
from memw_nb.latent.trajectories import Move, Trajectory, trajectory_of
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import SHOWN, StoredStep
from memw_nb.perception.pages import whole_scene
from memw_nb.perception.scene import Scene
from memw_nb.routines.language.syntax import Do, Step, Target, Value, named
from memw_nb.routines.library import known
from memw_nb.routines.queries.checks import writes
from memw_nb.routines.queries.finder import Env
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.step import Request

WITHHELD, WITHOUT_ANSWER, NEW_WORDS = 0.05, 0.1, 0.3
"""The shares of examples that lack each memory, so that an ablation is fair; the right option; and known words."""
RELATIVES = 4
Requests = Sequence[Request] | None


class Example(NamedTuple):
    choice: Choice
    right: int
    """Counted from 1; 0 where no option is right."""


class Decision(NamedTuple):
    progress: Progress
    stage: str
    options: list[Option]
    chosen: Option

    def example(self, chance: Random, chore: Chore | None = None) -> Example:
        """As it would be if `chore` were remembered in place of its own."""
        options = [each for each in self.options if each is not self.chosen]
        options = options if options and chance.random() < WITHOUT_ANSWER else self.options
        progress = replace(self.progress, chore=chore or self.progress.chore)
        without = [each for each in MEMORIES if chance.random() < WITHHELD] + [UNSEEN] * (chance.random() < NEW_WORDS)
        choice = choice_of(progress, self.stage, options, without)
        return Example(choice, options.index(self.chosen) + 1 if self.chosen in options else 0)


def decisions(progress: Progress, steps: Iterable[tuple[Scene, Action, Requests]]) -> Iterator[Decision]:
    """The choices among options that some steps made. A step is a screen, the action on it, and its requests."""
    for scene, action, requests in steps:
        has_entered = bool(progress.steps) and progress.steps[-1].value in progress.chore.values
        is_choosing = has_entered and any("menu" in token.flags for token in scene.tokens)
        if not is_choosing and (chosen := option_of(action, options := progress.options(scene))):
            yield Decision(replace(progress), progress.stage(scene), options, chosen)
            progress.take(chosen)
        progress.is_sent |= bool(writes(requests)) and not progress.pending and progress.chore.kind != REMOVE


@dataclass(eq=False)
class Play:
    """A made-up program's task, done rightly. There is one screen more than there are actions."""

    program: Program
    screens: list[Scene]
    actions: list[Action]
    views: list[str]

    @classmethod
    def of(cls, program: Program, wanders: bool = False) -> "Play":
        play = cls(program, [whole_scene(program.tree())], [], [program.state.view])
        for action in program.solution(wanders):
            program.do(action)
            play.screens.append(whole_scene(program.tree()))
            play.actions.append(action)
            play.views.append(program.state.view)
        return play

    @cached_property
    def trajectory(self) -> Trajectory:
        return trajectory_of(self.program.task, self.screens, self.actions, "succeeded")

    def decisions(self) -> tuple[Chore, list[Decision]]:
        """With the chore as a memory of this program would have it."""
        program, kind = self.program, self.program.family.kind
        names = [f"value{i}" for i in range(len(program.values))]
        steps = (Step("read" if kind == READ else "set", Target("field", Value.of(n)), named(n)) for n in names)
        entries = tuple(map(Do, steps))[kind != ADD :]
        removal = (Do(Step("click", Target("button", Value.of(program.family.removal)))),) * (kind == REMOVE)
        chore = Chore(kind, named(names[0]), entries + removal, entries)
        progress = Progress(chore, Env(dict(zip(names, program.values, strict=True)), program.task), self.screens[0])
        found = list(decisions(progress, zip(self.screens, self.actions, program.requests(), strict=False)))
        lines = tuple(map(Do, progress.steps[: len(progress.steps) - (any(each.stage == RETURN for each in found))]))
        own = tuple(next((line for line in lines if line.step.value == e.step.value), e) for e in entries)
        return replace(chore, lines=lines, entries=own), found


class Imitation(NamedTuple):
    moment: Moment
    right: list[int]
    """The step network's moves that are right."""


def two_plays(chance: Random) -> tuple[Play, Play]:
    """One made-up program's task, done rightly for two records."""
    family, layout = Family.of(chance), chance.random()
    return Play.of(Program(family, layout, chance.random())), Play.of(Program(family, layout, chance.random()))


def imitations(chance: Random, encoder: EncoderNetwork) -> Iterator[Imitation]:
    """Each decision of two plays, with a memory of the other."""
    stories = [Story(play.trajectory, encoder) for play in two_plays(chance)]
    for story, shown in (stories, stories[::-1]):
        for position, move in enumerate([*story.trajectory.moves, Move("done")]):
            moment = Moment.of(story, position, [shown] * (chance.random() > WITHHELD))
            moment = replace(moment, past=None) if chance.random() < WITHHELD else moment
            yield Imitation(moment, moment.choices(move.kind, [move.target], move.text))


def generated(chance: Random) -> list[Example]:
    """The examples of a new family of programs: each one's decisions, with a memory of two of the others."""
    family = Family.of(chance)
    plays = [Play.of(Program(family, chance.random(), chance.random()), not i).decisions() for i in range(RELATIVES)]
    plays[0][1][:] = [each for each in plays[0][1] if not each.chosen.only_picks]  # it may have wandered
    return [
        decision.example(chance, shown)
        for own, found in plays
        for decision in found
        for shown in chance.sample([shown for shown, _ in plays if shown is not own], 2)
    ]


def remembered(memory: Memory) -> tuple[list[Decision], list[Decision]]:
    """The decisions of a memory's demonstrations; and those of its runs that a person approved or corrected."""
    shown, judged, attempts = list[Decision](), list[Decision](), list[list[StoredStep]]()
    steps = sorted(Experience(memory).steps_where("success IS NOT 0 AND outcome IS NOT 0"), key=lambda step: step.id)
    for last, step in zip([None, *steps], steps, strict=False):
        # A run's corrections are a session apart, so its steps are joined by their screens.
        attempts += [[]] * (last is None or (step.position == 0 and step.before_id != last.after_id))
        attempts[-1].append(step)
    for own in attempts:
        with suppress(ValueError):  # the task has no routine, or one of its values was not kept
            if chore := chore_of((found := known(memory, own[0].task)).routine):
                typed = {s.action.name: s.action.text for s in own if isinstance(s.action, Type) and s.action.name}
                values = {name: value or "" for name, value in found.routine.defaults.items()} | typed | found.values
                acts = [(step.before, step.action, step.requests) for step in own if step.action]
                progress = Progress(chore, Env(values, own[0].task), own[0].before)
                (shown if own[0].kind == SHOWN else judged).extend(decisions(progress, acts))
    return shown, judged
