"""The step network: a compressor of recorded steps, and one Transformer over the screen, the task and its tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from memw_nb.latent.columns import AT, DEED_SIZE, MOVES, NAME_SIZE, TRAITS, WHAT, WHEN
from memw_nb.latent.layers import Layer, feed_forward, padded, tensors
from memw_nb.latent.moments import OFFERS, Moment
from memw_nb.latent.stories import STRETCH, Stretch
from memw_nb.latent.trajectories import KINDS, Move

WIDTH, HEADS, DEPTH, QUERIES = 48, 4, 3, 8
NOW, RECALLED, WORKING, RECENT = range(4)
TIMELINESS, COPY_GAIN = 16, 6.0
_WHAT, _WHEN = ([part.stop - part.start for part in parts.values()] for parts in (WHAT, WHEN))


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
    """Turns a stretch of either memory into latent tokens. Its first head also passes on what it attends to."""

    def __init__(self) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(QUERIES, 2, WIDTH // 2))
        self.order = nn.Embedding(STRETCH + 1, WIDTH)
        self.norm, self.keys, self.values = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.think = nn.Sequential(nn.LayerNorm(WIDTH), feed_forward(WIDTH, 2 * WIDTH, WIDTH))

    def forward(self, stretches: Sequence[Stretch], embed: nn.Module) -> Latents:
        rows, present = tensors(self, *padded([stretch.rows for stretch in stretches]))
        position = rows[..., WHEN["position"].start]
        roles = embed(rows[..., : len(TRAITS)])
        placed = self.norm(roles + self.order((position - position[:, :1]).clamp(min=0).long()))
        keys, values = self.keys(placed).unflatten(-1, (2, -1)), self.values(roles).unflatten(-1, (2, -1))
        scores = torch.einsum("qhd,srhd->shqr", self.queries, keys) / keys.shape[-1] ** 0.25
        attention = (scores + (present[:, None, None] - 1) * 1e4).softmax(-1)
        read = torch.einsum("shqr,srhd->sqhd", attention, values).flatten(2)
        carrying, wanted = attention[:, 0], rows[..., AT["action"]] + rows[..., AT["outcome"]]
        read = read + carrying @ roles
        neglect = -((1.001 - (1 - carrying).prod(1)).log() * wanted).sum() / wanted.sum()
        contents, kinds = carrying @ rows[..., len(TRAITS) :], carrying @ rows[..., MOVES]
        return Latents(read + self.think(read), contents, kinds, carrying, neglect)


class Scores(NamedTuple):
    moves: Tensor
    """[moment, item and kind]: log-probabilities."""
    ends: Tensor
    """[moment, item]: for each word, as the last one to type."""
    confidence: Tensor
    """[moment]: the logit of "memory shows what to do here, and the likeliest move is that"."""
    neglect: Tensor


class PolicyNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = feed_forward(len(TRAITS), 2 * WIDTH, WIDTH)
        self.compressor = Compressor()
        self.source = nn.Embedding(4, WIDTH, _weight=0.3 * torch.randn(4, WIDTH))
        self.timeliness = feed_forward(TIMELINESS, 2 * WIDTH, WIDTH)
        self.layers = nn.ModuleList(Layer(WIDTH, HEADS, len(WHAT) + 2) for _ in range(DEPTH))
        self.due = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))
        self.norm = nn.LayerNorm(WIDTH)
        self.kind = nn.Linear(WIDTH, len(KINDS))
        self.point = nn.Linear(WIDTH, len(KINDS) + 1)
        self.judge = feed_forward(2 * WIDTH + 2, WIDTH, 1)
        offers = torch.zeros(len(TRAITS), len(KINDS))
        for item, kinds in OFFERS.items():
            offers[AT[item], [KINDS.index(kind) for kind in kinds]] = 1
        self.register_buffer("offers", offers, persistent=False)

    def forward(self, moments: Sequence[Moment]) -> Scores:
        nows = [moment.now() for moment in moments]
        (roles, contents, kinds), memories, neglect = self._memories(moments)
        presents = np.repeat([moment.present() for moment in moments], [len(each) for each in memories], axis=0)
        now, present, row, source, group = tensors(self, np.concatenate(nows), presents, *np.vstack(memories).T.copy())
        traits, now_what = now.split([len(TRAITS), sum(_WHAT)], dim=1)
        what, when = contents.index_select(0, row).split([sum(_WHAT), sum(_WHEN)], dim=1)
        remembered = roles.index_select(0, row) + self.source(source) + self.timeliness(_timeliness(when, present))

        # One sequence for each moment: the present first, and then its memories.
        ranges = _ranges([len(each) for each in nows + memories])
        order, mask = tensors(self, *padded([np.r_[ranges[i], ranges[len(nows) + i]] for i in range(len(nows))]))

        def in_sequence(of_now: Tensor | None, of_memory: Tensor) -> Tensor:
            of_now = of_memory.new_zeros(len(now), *of_memory.shape[1:]) if of_now is None else of_now
            return torch.cat([of_now, of_memory]).index_select(0, order.flatten()).unflatten(0, order.shape)

        tokens = in_sequence(self.embed(traits) + self.source.weight[NOW], remembered)
        groups, positions = in_sequence(None, group), in_sequence(None, when[:, -1].detach())
        relations, longest = _relations(in_sequence(now_what, what), groups, positions), max(map(len, nows))
        for layer in self.layers[:-1]:
            tokens = layer(tokens, relations, mask)
        # A rare kind of move, such as a right click, is copied from the memory that is due.
        due = (4 * self.due(tokens)[..., 0] + (mask - 1) * 1e4).softmax(1)
        copied = (due[..., None] * in_sequence(None, kinds.index_select(0, row))).sum(1)
        tokens = self.norm(self.layers[-1](tokens, relations, mask, longest))
        offered = in_sequence(traits @ self.offers, now.new_zeros(len(row), len(KINDS))) * mask[..., None]
        return self._scores(tokens, self.kind(tokens[:, 0]) + COPY_GAIN * copied, offered[:, :longest], neglect)

    @torch.no_grad()
    def choose(self, moment: Moment) -> tuple[Move, float]:
        """The likeliest move, and the confidence in it."""
        scores = self([moment])
        return moment.move(int(scores.moves.argmax()), scores.ends[0].numpy()), float(scores.confidence.sigmoid())

    def _memories(self, moments: Sequence[Moment]) -> tuple[list[Tensor], list[np.ndarray], Tensor]:
        """All the memory tokens; and for each moment which it reads, with their source and their stretch's number."""
        stretches = list(dict.fromkeys(s for moment in moments for s in (*moment.recalled, *moment.chunks)))
        plain = [moment.recent for moment in moments]
        (rows,) = tensors(self, np.concatenate(plain))
        tokens = [self.embed(rows[:, : len(TRAITS)]), rows[:, len(TRAITS) :], rows[:, MOVES]]
        sizes, neglect = [len(each) for each in plain], rows.new_zeros(())
        if stretches:
            latents = self.compressor(stretches, self.embed)
            tokens = [torch.cat([part, more.flatten(0, 1)]) for part, more in zip(tokens, latents, strict=False)]
            sizes, neglect = sizes + [QUERIES] * len(stretches), latents.neglect
        spans, memories = dict(zip([*range(len(moments)), *stretches], _ranges(sizes), strict=True)), []
        for i, moment in enumerate(moments):
            parts = [(spans[stretch], RECALLED, 2 + k) for k, stretch in enumerate(moment.recalled)]
            parts += [(spans[stretch], WORKING, 1) for stretch in moment.chunks] + [(spans[i], RECENT, 1)]
            marks = np.repeat([part[1:] for part in parts], [len(part[0]) for part in parts], axis=0)
            memories.append(np.column_stack([np.concatenate([part[0] for part in parts]), marks]))
        return tokens, memories, neglect

    def _scores(self, tokens: Tensor, kinds: Tensor, offered: Tensor, neglect: Tensor) -> Scores:
        """A move is a kind, and an item to make it with: a token to click, or a text to type."""
        items, ends = self.point(tokens).split([len(KINDS), 1], dim=-1)
        moves = (kinds[:, None] + items + (offered - 1) * 1e4).flatten(1).log_softmax(-1)
        best, codes = moves.detach().topk(2)
        chosen = tokens[torch.arange(len(tokens)), codes[:, 0] // len(KINDS)]
        confidence = self.judge(torch.cat([tokens[:, 0], chosen, 4 * best.exp()], dim=1))[:, 0]
        return Scores(moves, ends[..., 0], confidence, neglect)


def _ranges(sizes: Sequence[int]) -> list[np.ndarray]:
    return np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])


def _timeliness(when: Tensor, present: Tensor) -> Tensor:
    """How a memory's screen, task, neighbouring deeds and number compare with the present ones."""
    screen, task, deeds, position = when.split(_WHEN, dim=1)
    screen_now, task_now, last_deeds, count = present.split(_WHEN, dim=1)
    screens = 2 * (screen * screen_now).view(-1, 2, NAME_SIZE).sum(2)
    deeds = (deeds.reshape(-1, 3, 1, DEED_SIZE) * last_deeds.reshape(-1, 1, 3, DEED_SIZE)).sum(3).flatten(1)
    ahead, can_count = position - count, last_deeds.any(1, keepdim=True)
    clock = torch.cat([torch.ones_like(ahead), (ahead / 3).tanh(), ahead.tanh(), (-(ahead**2)).exp()], 1) * can_count
    return 2 * torch.cat([screens, (task * task_now).sum(1, keepdim=True), deeds, clock], dim=1)


def _relations(what: Tensor, groups: Tensor, positions: Tensor) -> Tensor:
    """Likeness in each part of the contents, between a memory and anything else; and order within a stretch."""
    together = groups[:, :, None] == groups[:, None]
    found = [(part @ part.transpose(1, 2)).masked_fill_(together, 0) for part in what.split(_WHAT, dim=2)]
    later, within = positions[:, :, None] - positions[:, None], together & (groups[:, None] > 0)
    return torch.stack([*found, within * later.clamp(0, 1), within * (1 - (later - 1).abs()).clamp(min=0)], dim=2)
