"""The compressor: eight learned queries attend over a stretch of steps and its outcome, and give eight tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from memw_nb.latent.columns import AT, MOVES, TRAITS, WHEN
from memw_nb.latent.layers import feed_forward, padded, tensors
from memw_nb.latent.stories import STRETCH, Stretch

QUERIES, HEADS = 8, 2


class Latents(NamedTuple):
    roles: Tensor
    """[stretch, query, width]: what the policy's weights read."""
    contents: Tensor
    """[stretch, query, what and when]: the attended rows' contents, averaged."""
    kinds: Tensor
    """[stretch, query, kind]: the kinds of their moves, averaged."""
    attention: Tensor
    """[stretch, query, row]"""
    neglect: Tensor
    """A loss: high when an action or an outcome has the attention of no query."""


class Compressor(nn.Module):
    """One for both memories. The first head's attention also carries the contents, which keeps a step's together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(QUERIES, HEADS, width // HEADS))
        self.order = nn.Embedding(STRETCH + 1, width)
        self.norm, self.keys, self.values = nn.LayerNorm(width), nn.Linear(width, width), nn.Linear(width, width)
        self.think = nn.Sequential(nn.LayerNorm(width), feed_forward(width, 2 * width, width))

    def forward(self, stretches: Sequence[Stretch], embed: nn.Module) -> Latents:
        rows, present = tensors(self, *padded([stretch.rows for stretch in stretches]))
        position = rows[..., WHEN["position"].start]
        roles = embed(rows[..., : len(TRAITS)])
        placed = self.norm(roles + self.order((position - position[:, :1]).clamp(min=0).long()))
        keys, values = self.keys(placed).unflatten(-1, (HEADS, -1)), self.values(roles).unflatten(-1, (HEADS, -1))
        scores = torch.einsum("qhd,srhd->shqr", self.queries, keys) / keys.shape[-1] ** 0.25
        attention = (scores + (present[:, None, None] - 1) * 1e4).softmax(-1)
        read = torch.einsum("shqr,srhd->sqhd", attention, values).flatten(2)
        carrying, wanted = attention[:, 0], rows[..., AT["action"]] + rows[..., AT["outcome"]]
        read = read + carrying @ roles
        neglect = -((1.001 - (1 - carrying).prod(1)).log() * wanted).sum() / wanted.sum()
        return Latents(
            read + self.think(read), carrying @ rows[..., len(TRAITS) :], carrying @ rows[..., MOVES], carrying, neglect
        )
