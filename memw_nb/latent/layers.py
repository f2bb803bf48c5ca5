"""The Transformer layer that all the networks here are made of."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

RELATION_GAIN = 8.0
"""Relations lie between -1 and 1, and must outweigh the rest within a few hundred updates."""


def feed_forward(size_in: int, hidden: int, size_out: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(size_in, hidden), nn.ReLU(), nn.Linear(hidden, size_out))


class Layer(nn.Module):
    """Self-attention that is also drawn by given relations between tokens, and reports those that it found."""

    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        self.heads = heads
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.project = nn.Linear(width, 3 * width)
        self.pull = nn.Parameter(0.4 * torch.rand(heads, relations) * (torch.rand(heads, relations) < 0.5))
        self.merge = nn.Linear(width + heads * relations, width)
        self.think = feed_forward(width, 2 * width, width)

    def forward(self, tokens: Tensor, relations: Tensor, present: Tensor, first: int | None = None) -> Tensor:
        """tokens: [batch, token, width]; relations: [batch, token, relation, other]; present: 0 for padding.

        It gives only the `first` tokens, if that is set.
        """
        query, key, value = self.project(self.norms[0](tokens)).unflatten(2, (3, self.heads, -1)).unbind(2)
        if first is not None:
            tokens, query, relations = tokens[:, :first], query[:, :first], relations[:, :first].contiguous()
        scores = torch.einsum("bihd,bjhd->bihj", query / query.shape[-1] ** 0.5, key)
        pull = (RELATION_GAIN * self.pull).expand(*tokens.shape[:2], -1, -1)
        attention = (pull @ relations).add_(scores).add_((present[:, None, None] - 1) * 1e4).softmax(-1)
        read = torch.einsum("bihj,bjhd->bihd", attention, value).flatten(2)
        found = (attention @ relations.transpose(2, 3)).flatten(2)
        tokens = tokens + self.merge(torch.cat([read, found], -1))
        return tokens + self.think(self.norms[1](tokens))


def padded(arrays: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Arrays of several lengths as one, and 1 where it holds one of their rows."""
    lengths = np.array([len(array) for array in arrays])
    present = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    together = np.zeros((*present.shape, *arrays[0].shape[1:]), arrays[0].dtype)
    together[present] = np.concatenate(arrays)
    return together, present.astype(np.float32)


def tensors(network: nn.Module, *arrays: np.ndarray) -> list[Tensor]:
    device = next(network.parameters()).device
    return [torch.from_numpy(array).to(device) for array in arrays]
