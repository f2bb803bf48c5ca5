"""The outcome-aware stage: the policy tries a task several times, and moves towards the tries that succeeded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import torch
from torch import Tensor

from memw_nb.latent.curriculum import Pool
from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.generated.world import World
from memw_nb.latent.moments import Moment
from memw_nb.latent.network import PolicyNetwork
from memw_nb.latent.stories import Story, encode

TRIES = 4


@dataclass(eq=False)
class Rollout:
    moments: list[Moment] = field(default_factory=list)
    choices: list[int] = field(default_factory=list)
    has_succeeded: bool = False


def roll_out(
    network: PolicyNetwork, encoder: EncoderNetwork, pool: Pool, chance: Random, is_greedy: bool = False
) -> list[list[Rollout]]:
    """For each task of the pool, its tries, under one look and with one memory. The program answers each move."""
    groups, going = [], list[tuple[World, Story, list[Story], Rollout]]()
    for course, other in (pair for courses in pool.programs for pair in (courses, courses[::-1])):
        memory, seed = pool.memory(course, other), chance.random()
        worlds = [World(course.task, Random(seed), is_fair=True) for _ in range(1 if is_greedy else TRIES)]
        groups.append([Rollout() for _ in worlds])
        stories = [pool.stories[world] for world in memory]
        going += [(w, Story(w.trajectory), stories, rollout) for w, rollout in zip(worlds, groups[-1], strict=True)]
    while going:
        encode([story for _, story, _, _ in going], encoder)
        moments = [Moment.of(story, len(story.steps), stories) for _, story, stories, _ in going]
        choices = network.choose(moments, None if is_greedy else chance)
        for (world, _, _, rollout), moment, choice in zip(going, moments, choices, strict=True):
            rollout.moments.append(moment)
            rollout.choices.append(choice.code)
            world.do(choice.move)
            rollout.has_succeeded = world.trajectory.outcome == "succeeded"
        going = [each for each in going if not each[0].is_over]
    return groups


def advantages(groups: Sequence[Sequence[Rollout]]) -> list[tuple[Moment, int, float]]:
    """Each choice, with how much better its try went than the task's other tries. Where all went alike, none counts."""
    found = []
    for group in groups:
        for rollout in group:
            others = [other.has_succeeded for other in group if other is not rollout]
            if advantage := rollout.has_succeeded - sum(others) / len(others):
                found += [(*pair, advantage) for pair in zip(rollout.moments, rollout.choices, strict=True)]
    return found


def regret(network: PolicyNetwork, choices: Sequence[tuple[Moment, int, float]]) -> Tensor:
    """REINFORCE. What has become unlikely is pushed no further, as its loss would fall without end."""
    moments, indices, gains = zip(*choices, strict=True)
    moves = network(moments).moves
    return -(moves[torch.arange(len(moves)), list(indices)].clamp(min=-4) * moves.new_tensor(gains)).mean()
