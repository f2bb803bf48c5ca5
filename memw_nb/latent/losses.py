"""What each stage of training minimises."""

from collections.abc import Hashable, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, kl_div

from memw_nb.latent.curriculum import Example
from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.generated.world import World
from memw_nb.latent.network import PolicyNetwork, Scores
from memw_nb.latent.screens import Sheet
from memw_nb.latent.stories import steps_to

TEMPERATURE = 0.1
TAUGHT = 4
"""One decision in so many is also read raw: that costs more than reading it compressed."""

Losses = dict[str, Tensor]


def contrastive(network: EncoderNetwork, seen: dict[World, list[Sheet]], chance: Random) -> Losses:
    """Draw together a state's screens under other looks, and the steps that lead to one point of a task."""
    embeddings = network.screens([screen for screens in seen.values() for screen in screens])[0]
    runs, start, fixed = [], 0, embeddings.detach().cpu().numpy()
    for world, screens in seen.items():
        own, start = list(fixed[start : start + len(screens)]), start + len(screens)
        runs += [steps_to(own, world.trajectory.moves, i, chance.random() < 0.3) for i in range(len(screens))]
    looks = [world for world, screens in seen.items() for _ in screens]
    answers = [answer for world, screens in seen.items() for answer in world.answers[: len(screens)]]
    return {
        "screens": _across_looks(embeddings, [answer.state for answer in answers], looks),
        "steps": _across_looks(network.steps(runs), [answer.place for answer in answers], looks),
    }


def _across_looks(vectors: Tensor, labels: Sequence[Hashable], looks: Sequence[Hashable]) -> Tensor:
    def equal(values: Sequence[Hashable]) -> Tensor:
        numbers: dict[Hashable, int] = {}
        codes = vectors.new_tensor([numbers.setdefault(value, len(numbers)) for value in values])
        return codes[:, None] == codes

    alike, likeness = equal(labels), vectors @ vectors.T / TEMPERATURE
    pairs, rivals = alike & ~equal(looks), likeness.masked_fill(alike, -1e4).logsumexp(1, keepdim=True)
    each = (torch.logaddexp(likeness, rivals) - likeness) * pairs
    return (each.sum(1) / pairs.sum(1).clamp(min=1)).mean()


def imitation(network: PolicyNetwork, examples: Sequence[Example]) -> Losses:
    """Do what was right; and, reading latent tokens, choose as the same network does when it reads the raw steps."""
    scores, taught = network([example.moment for example in examples]), examples[::TAUGHT]
    teacher = network([example.moment for example in taught], raw=True)
    student = scores.moves[::TAUGHT, : teacher.moves.shape[1]]
    return {
        "imitation": _wrongness(scores, examples),
        "raw imitation": _wrongness(teacher, taught) / 2,
        "distillation": kl_div(student, teacher.moves.detach(), reduction="batchmean", log_target=True) / 2,
        "confidence": overconfidence(scores, examples),
        "neglect": scores.neglect,
    }


def _right(scores: Scores, examples: Sequence[Example]) -> Tensor:
    right = np.zeros(scores.moves.shape, bool)
    for row, example in zip(right, examples, strict=True):
        row[example.right] = True
    return torch.from_numpy(right).to(scores.moves.device)


def _wrongness(scores: Scores, examples: Sequence[Example]) -> Tensor:
    right = _right(scores, examples)
    loss = -(scores.moves.masked_fill(~right, -1e4).logsumexp(1) * right.any(1)).sum()
    for ends, example in zip(scores.ends, examples, strict=True):
        if example.end is not None:
            words = ends[example.moment.first_word :][: len(example.moment.story.wording.words)]
            loss = loss - words.log_softmax(0)[example.end - example.moment.first_word]
    return loss / len(examples)


def overconfidence(scores: Scores, examples: Sequence[Example]) -> Tensor:
    is_right = _right(scores, examples).gather(1, scores.moves.argmax(1, keepdim=True))[:, 0]
    is_shown = scores.moves.new_tensor([example.is_shown for example in examples])
    return binary_cross_entropy_with_logits(scores.confidence, is_right * is_shown)
