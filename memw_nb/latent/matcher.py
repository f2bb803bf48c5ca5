"""The matcher: which of a screen's steps stands for the remembered one, in a program where it was never shown."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from memw_nb.agent.chores import KINDS, RECORD, RETURN, STAGES, Option, Progress, label_of
from memw_nb.latent.layers import feed_forward, padded, tensors
from memw_nb.latent.lexicon import KEYS, LABELS, NUMBERS, WORDS
from memw_nb.perception.boxes import distance
from memw_nb.perception.meaning import RELATED, embed
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import Do, Step
from memw_nb.routines.queries.finder import kind_of

LONG_TERM, WORKING = MEMORIES = ("long-term", "working")
UNSEEN = "unseen"
"""In training: as if the lexicon lacked the screen's very words, as it will lack many of a real program's."""
WIDTH, QUERIES, MOST_STEPS, SAME = 32, 8, 12, 0.95
GAIN = 8.0
"""Turns a cosine into a logit. With all other weights at zero, the nearest control in meaning wins."""
VERBS, SORTS = ("click", "set", "read"), ("button", "link", "text", "icon", "field", "checkbox", "cell")
STEP_SIZE = 2 * len(LABELS) + len(VERBS)
OPTION_SIZE = STEP_SIZE + 43


class Choice(NamedTuple):
    """One decision, as numbers."""

    options: np.ndarray
    """A row for each. It begins with the cosine of its label and the remembered one."""
    remembered: np.ndarray
    """A row for each step of long-term memory."""
    taken: np.ndarray
    """And of working memory."""


def _meaning(label: str) -> np.ndarray:
    """A label's MiniLM vector, without its counts and quoted names, which are data."""
    words = " ".join(re.sub(r"""\d+|[()]|(?<!\w)['"“].*['"”]""", " ", label).casefold().split())[:80]
    return embed(words) * bool(words)


def _likeness(label: str, others: Sequence[str]) -> float:
    return max((float(_meaning(label) @ _meaning(other)) for other in others), default=0.0)


@cache
def _lexicon() -> list[np.ndarray]:
    """The meanings of each role's labels, and then of each field's."""
    groups = [*LABELS.values(), KEYS, *NUMBERS, *WORDS]
    return [np.array([_meaning(label.format(noun="item", Noun="item")) for label in own]) for own in groups]


@lru_cache(20_000)
def _senses(label: str, is_unseen: bool) -> np.ndarray:
    """How near a label is to each group of the lexicon."""
    cosines = (group @ _meaning(label) for group in _lexicon())
    return np.array([own[own < (SAME if is_unseen else 2)].max(initial=0) for own in cosines])


def _row(label: str, verb: str, is_unseen: bool) -> list[float]:
    """A label's features: how well it, and its first word, which is mostly the verb, suit each role."""
    senses = (_senses(words, is_unseen)[: len(LABELS)] for words in (label, label.partition(" ")[0]))
    return [*(4 * np.concatenate(list(senses)) - 2), *(verb == each for each in VERBS)]


def likest(option: Option, aims: Sequence[Do]) -> Do:
    """The remembered line that an option is analogous to."""
    alike = [line for line in aims if line.step.verb == option.step.verb] or aims
    return max(alike, key=lambda line: _likeness(option.label, [label_of(line.step)]))


def choice_of(progress: Progress, stage: str, options: Sequence[Option], without: Collection[str] = ()) -> Choice:
    """A decision's features. `without` names the memories that are withheld, for an ablation."""
    chore, pending, is_unseen = progress.chore, progress.pending, UNSEEN in without
    knows, recalls, has_entered = LONG_TERM not in without, WORKING not in without, len(pending) < len(chore.entries)
    entry = [label_of(line.step) for line in pending[:1] if knows]
    rivals = [label_of(line.step) for line in chore.entries if line not in pending[:1] and knows]
    clicks = [label_of(line.step) for line in progress.aims(stage) if line not in chore.entries and knows]
    homes = [token.text for token in progress.first.tokens if token.flags & {"current", "heading"}]
    is_entry = np.array([option.step.value in chore.values for option in options])
    cosines = np.array([_likeness(o.label, entry if own else clicks) for o, own in zip(options, is_entry, strict=True)])
    fields = _senses("".join(entry), is_unseen)[len(LABELS) :]
    labels, nameless, rows = Counter(each.label for each in options), [o for o in options if not o.label], []
    for option, enters, cosine in zip(options, is_entry, cosines, strict=True):
        token, label = option.token, option.label
        synonymy = enters * np.minimum(fields, _senses(label, is_unseen)[len(LABELS) :]).max()
        long_term = [cosine, cosine > SAME, cosine - cosines[is_entry == enters].max(), 2 * synonymy]
        long_term += [max(cosines[is_entry], default=0), enters * _likeness(label, rivals)]
        long_term += [knows and chore.kind == kind for kind in KINDS]
        working: list[Any] = [progress.is_picked, progress.is_new(token), has_entered, bool(progress.steps)]
        about = label if stage == RETURN else label.partition(" ")[2]  # the "book" of "Add book"
        working += [_likeness(about, homes), *(stage == each for each in STAGES)]
        seen: list[Any] = [kind_of(token) == sort for sort in SORTS]
        seen += [flag in token.flags for flag in ("highlighted", "choice", "current", "menu")]
        seen += [enters, is_entry.any(), option.in_row, any(each.in_row for each in options), token.window is not None]
        seen += [label == RECORD, not label, labels[label] > 1, option in nameless[:1], option.suits]
        seen += [_likeness(label, [progress.wording]), any(label.startswith(f"{other} ") for other in labels)]
        seen += [_distance(token, progress.first) * (stage != RETURN and not progress.is_new(token))]
        rows.append([*long_term, *(recalls * np.array(working)), *seen, *_row(label, option.step.verb, is_unseen)])
    remembered = [line.step for line in chore.lines if knows]
    return Choice(np.array(rows, np.float32), _steps(remembered), _steps(progress.steps if recalls else []))


def _distance(token: Token, scene: Scene) -> float:
    """A token's distance from the list of records, in hundreds of pixels, up to 2."""
    return min([2, *(distance(table.box, token.point) / 100 for table in scene.layout.tables if table.header)])


def _steps(steps: Sequence[Step]) -> np.ndarray:
    """A row of features for each step, after a row of zeros, so that an empty memory can be compressed too."""
    rows = [_row(label_of(step), step.verb, False) for step in steps[-MOST_STEPS:]]
    return np.array([[0] * STEP_SIZE, *rows], np.float32)


class Queries(nn.Module):
    """The usual compressor: each learned query attends over the steps, and gives one latent token."""

    def __init__(self) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(1, QUERIES, WIDTH))
        self.attend = nn.MultiheadAttention(WIDTH, 2, batch_first=True)

    def forward(self, steps: Tensor, present: Tensor) -> Tensor:
        return self.attend(self.queries.expand(len(steps), -1, -1), steps, steps, key_padding_mask=~present)[0]


class Matcher(nn.Module):
    """Each option attends to the latent tokens of both memories. What it learns is added to the plain cosine."""

    def __init__(self, compressor: nn.Module | None = None) -> None:
        super().__init__()
        self.step, self.order = nn.Linear(STEP_SIZE, WIDTH), nn.Parameter(torch.zeros(2, MOST_STEPS + 1, WIDTH))
        self.compressor = compressor or Queries()
        self.option, self.read = nn.Linear(OPTION_SIZE, WIDTH), nn.MultiheadAttention(WIDTH, 2, batch_first=True)
        self.think = feed_forward(OPTION_SIZE + WIDTH, 4 * WIDTH, 1)
        for weights in self.think[-1].parameters():
            nn.init.zeros_(weights)

    def forward(self, choices: Sequence[Choice]) -> Tensor:
        """[choice, 1 + option]: logits. The first is for "none of them", and is 0."""
        (options, offered), *memories = (tensors(self, *padded(part)) for part in zip(*choices, strict=True))
        latents = [
            self.compressor(self.step(steps) + order[: steps.shape[1]], present.bool())
            for order, (steps, present) in zip(self.order, memories, strict=True)
        ]
        read = self.read(self.option(options), torch.cat(latents, 1), torch.cat(latents, 1))[0]
        logits = GAIN * (options[..., 0] - RELATED) + self.think(torch.cat([options, read], -1))[..., 0]
        return nn.functional.pad(logits.masked_fill(offered == 0, -1e4), (1, 0))
