"""`LatentPolicy`: the trained networks as an ordinary policy."""

import os
from collections.abc import Sequence
from copy import copy
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from torch import nn

from memw_nb.agent.analogy import in_any_program
from memw_nb.agent.chores import RETURN, Option, Progress
from memw_nb.agent.decisions import Decision
from memw_nb.agent.situation import Situation
from memw_nb.agent.transfer import Guess
from memw_nb.errors import suggest
from memw_nb.latent import files, plotting
from memw_nb.latent.encoder import LatentEncoder
from memw_nb.latent.files import Networks
from memw_nb.latent.matcher import MEMORIES, choice_of, likest
from memw_nb.latent.stories import Story
from memw_nb.perception.screen import perceive
from memw_nb.sessions.session import Session

THRESHOLD, LEARNING = 0.5, "learning"


class LatentPolicy:
    """A policy that reads its memories as latent tokens. `mw.latent.train` and `mw.latent.load` give one."""

    __name__ = "latent"
    _is_learned = True

    _threshold: float
    encoder: LatentEncoder
    losses: pd.DataFrame
    """A row for each update of its training, with each loss as it was weighted."""

    def __init__(self, networks: Networks, losses: pd.DataFrame, threshold: float = THRESHOLD) -> None:
        self._networks, self._network, self._matcher = networks, networks.policy, networks.matcher
        self.encoder, self.losses, self.threshold = LatentEncoder(networks.encoder), losses, threshold
        self._withheld = frozenset[str]()

    @property
    def threshold(self) -> float:
        """Below this confidence in a guess, it passes to the next policy. With 0 it always guesses."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise ValueError(f"A threshold is a number from 0 to 1, not {value!r}")
        self._threshold = float(value)

    def __call__(self, situation: Situation) -> Decision | None:
        """What the routine asks for; and where that does not fit the program, a guess."""
        return in_any_program(situation, self._guess)

    @torch.no_grad()
    def _guess(self, progress: Progress, stage: str, options: Sequence[Option]) -> Guess | None:
        logits = self._matcher([choice_of(progress, stage, options, self._withheld)])[0]
        best = options[at := int(logits[1:].argmax())]
        # Only one field is right, so its rivals lower the confidence; some link leads back, and any pick may do.
        is_entry = torch.tensor([True, *(each.step.value in progress.chore.values for each in options)])
        odds = logits.masked_fill(~is_entry, -1e4).softmax(0)[at + 1] if is_entry[at + 1] else logits[at + 1].sigmoid()
        odds = logits[1:].softmax(0)[at] if stage == RETURN and not progress.is_new(best.token) else odds
        confidence = float(1 - logits.softmax(0)[0] if best.only_picks else odds)
        return Guess(best, likest(best, progress.aims(stage)), confidence) if confidence >= self.threshold else None

    def without(self, *parts: str) -> "LatentPolicy":
        """A copy for an ablation. In a transfer its matcher lacks "working" or "long-term" memory, or its "learning".

        Without that, it picks the control that is nearest in meaning to the remembered one.
        """
        for part in set(parts) - {*MEMORIES, LEARNING}:
            raise ValueError(f"A policy has no part {part!r}. {suggest(part, [*MEMORIES, LEARNING])}")
        other = copy(self)
        other._withheld = self._withheld | {*parts}
        other._matcher = Networks().matcher if LEARNING in parts else self._matcher
        return other

    def tokens(self, session: Session) -> np.ndarray:
        """A session's latent tokens, as float32 of the shape (stretches, 8, numbers).

        A stretch is seven steps, and the next begins four steps later. A token is 48 learned numbers, followed by the
        mean of the names, places and screens that it attends to.
        """
        with torch.no_grad():
            latents = self._network.compressor(self._story(session).stretches, self._network.embed)
        return torch.cat(latents[:2], dim=-1).cpu().numpy()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write one safetensors file, with the losses and the threshold."""
        return files.save(Path(path), self._networks, self.losses, self.threshold, overwrite)

    def plot_losses(self, ax: Any = None) -> Figure:
        """The curve of each loss over the updates."""
        return plotting.losses(self.losses, ax)

    def plot_attention(self, session: Session, start: int = 0, ax: Any = None) -> Figure:
        """What each of the eight latent tokens attends to, in the stretch of a session that begins at a step."""
        return plotting.attention(self._network, self._story(session), start, ax)

    def _story(self, session: Session) -> Story:
        return Story.of(session, lambda frame: perceive(frame, self.encoder), self.encoder._network)

    def __repr__(self) -> str:
        weights = sum(p.numel() for p in self._networks.parameters())
        return f"<LatentPolicy: {weights:,} weights, {len(self.losses)} updates, threshold {self.threshold:g}>"


def load(path: str | os.PathLike[str], compressor: nn.Module | None = None) -> LatentPolicy:
    """Open a saved policy.

    Parameters
    ----------
    path
        A file that `policy.save` wrote.
    compressor
        A new instance of your own compressor, if the policy was trained with one.

    Returns
    -------
    LatentPolicy
        With its losses and its threshold.

    Examples
    --------
    >>> mw.latent.load(mw.datasets.latent_policy().save("mine.safetensors")).threshold
    0.5
    """
    return LatentPolicy(*files.load(Path(path), compressor))
