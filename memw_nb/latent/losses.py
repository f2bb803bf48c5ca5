"""What each stage of training minimises."""

from collections.abc import Hashable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.examples import Example, Imitation, Play
from memw_nb.latent.matcher import Matcher
from memw_nb.latent.network import PolicyNetwork
from memw_nb.latent.screens import sheet
from memw_nb.latent.stories import steps_to

TEMPERATURE = 0.1

Losses = dict[str, Tensor]


def contrastive(network: EncoderNetwork, pairs: Sequence[tuple[Play, Play]]) -> Losses:
    """The loss that draws together a state's screens under other data, and steps that lead to one point."""
    seen = [(number, play, i) for number, pair in enumerate(pairs) for play in pair for i in range(len(play.screens))]
    embeddings = network.screens([sheet(play.screens[i].tokens) for _, play, i in seen])[0]
    fixed, plays = list(embeddings.detach().cpu().numpy()), [play for _, play, _ in seen]
    runs = [steps_to(fixed[at - i : at + 1], play.trajectory.moves, i) for at, (_, play, i) in enumerate(seen)]
    return {
        "screens": _across_plays(embeddings, [(number, play.views[i]) for number, play, i in seen], plays),
        "steps": _across_plays(network.steps(runs), [(number, len(play.views) - i) for number, play, i in seen], plays),
    }


def _across_plays(vectors: Tensor, labels: Sequence[Hashable], plays: Sequence[Play]) -> Tensor:
    def equal(values: Sequence[Hashable]) -> Tensor:
        codes = vectors.new_tensor([values.index(value) for value in values])
        return codes[:, None] == codes

    alike, likeness = equal(labels), vectors @ vectors.T / TEMPERATURE
    pairs, rivals = alike & ~equal(plays), likeness.masked_fill(alike, -1e4).logsumexp(1, keepdim=True)
    each = (torch.logaddexp(likeness, rivals) - likeness) * pairs
    return (each.sum(1) / pairs.sum(1).clamp(min=1)).mean()


def imitation(network: PolicyNetwork, examples: Sequence[Imitation]) -> Losses:
    """The loss of choosing a right move, and of confidence only where that is likeliest and a memory shows it."""
    scores = network([example.moment for example in examples])
    right = torch.zeros_like(scores.moves, dtype=torch.bool)
    for row, example in zip(right, examples, strict=True):
        row[example.right] = True
    is_right = right.gather(1, scores.moves.argmax(1, keepdim=True))[:, 0]
    is_shown = scores.moves.new_tensor([bool(example.moment.recalled) for example in examples])
    return {
        "imitation": -(scores.moves.masked_fill(~right, -1e4).logsumexp(1) * right.any(1)).mean(),
        "confidence": binary_cross_entropy_with_logits(scores.confidence, is_right * is_shown),
        "neglect": scores.neglect,
    }


def analogy(matcher: Matcher, examples: Sequence[Example]) -> Losses:
    """The matcher's loss of choosing the option that was taken, or none where that is missing."""
    logits = matcher([example.choice for example in examples])
    return {"analogy": cross_entropy(logits, torch.tensor([each.right for each in examples], device=logits.device))}


def preference(matcher: Matcher, examples: Sequence[Example]) -> Losses:
    """Bradley-Terry: prefer what a person approved or corrected it to, over the likeliest other answer."""
    logits = matcher([example.choice for example in examples])
    right = torch.tensor([[example.right] for example in examples], device=logits.device)
    return {"preference": softplus(logits.scatter(1, right, -1e4).amax(1) - logits.gather(1, right)[:, 0]).mean()}
