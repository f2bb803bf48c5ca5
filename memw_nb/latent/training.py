"""`train`: the three stages, from top to bottom."""

from collections.abc import Iterator
from copy import deepcopy
from random import Random
from statistics import mean
from typing import NamedTuple

import pandas as pd
import torch
from torch import nn

from memw_nb.display import progress
from memw_nb.errors import MemwError, suggest
from memw_nb.latent import losses, practice
from memw_nb.latent.curriculum import Example, Pool, batches, pairs_of_looks
from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.network import PolicyNetwork
from memw_nb.latent.policy import LatentPolicy

BATCH, PROGRAMS, PRACTISED = 16, 30, 4

Log = list[dict[str, object]]


class Setting(NamedTuple):
    encoder_updates: int
    imitation_updates: int
    practice_rounds: int


SETTINGS = {"tiny": Setting(10, 100, 1), "lesson": Setting(80, 900, 3), "full": Setting(300, 4000, 20)}


def train(setting: str = "lesson", seed: int = 0, device: str | None = None) -> LatentPolicy:
    """Train the encoder, the compressor and the policy, on generated programs alone.

    Parameters
    ----------
    setting
        "tiny", to see that it works; "lesson", which takes a few minutes; or "full", which takes over twenty.
    seed
        The same seed gives the same policy, on the same CPU and libraries.
    device
        By default CUDA where present, and else the CPU.

    Returns
    -------
    LatentPolicy
        `.losses` has a row for each update.

    Examples
    --------
    >>> len(mw.latent.train("tiny").losses) > 100
    True
    """
    if not isinstance(setting, str) or setting not in SETTINGS:
        raise ValueError(f"There is no setting {setting!r}. {suggest(setting, SETTINGS)}")
    if isinstance(seed, bool) or not isinstance(seed, int) or not 0 <= seed < 2**63:
        raise ValueError(f"seed must be a whole number from 0 up, not {seed!r}")
    return _practised(_imitating(SETTINGS[setting], seed, device), SETTINGS[setting], seed, device)


def _imitating(setting: Setting, seed: int, device: str | None) -> LatentPolicy:
    """Stages 1 and 2."""
    chance, log = Random(f"training {seed}"), Log()
    with torch.random.fork_rng(devices=[]):  # the caller's random numbers are left as they were
        torch.default_generator.manual_seed(seed)
        encoder, network = EncoderNetwork(), PolicyNetwork()
    _move([encoder, network], device)

    learn = Learner(encoder, 5e-3, setting.encoder_updates, "contrast", log)
    for _ in progress(range(setting.encoder_updates), "1/3 Telling states apart"):
        learn(losses.contrastive(encoder, pairs_of_looks(chance), chance))

    examples = _endless(encoder, chance, setting.imitation_updates)
    learn = Learner(network, 4e-3, setting.imitation_updates, "imitation", log)
    for _ in progress(range(setting.imitation_updates), "2/3 Imitating"):
        learn(losses.imitation(network, next(examples)))
    return LatentPolicy(encoder.cpu(), network.cpu(), pd.DataFrame(log))


def _practised(policy: LatentPolicy, setting: Setting, seed: int, device: str | None) -> LatentPolicy:
    """Stage 3."""
    chance, log = Random(f"practice {seed}"), Log()
    encoder, network = deepcopy(policy.encoder._network), deepcopy(policy._network)
    _move([encoder, network], device)
    examples, learn = (
        _endless(encoder, chance, 4 * setting.practice_rounds),
        Learner(network, 1e-4, None, "outcomes", log),
    )
    for _ in progress(range(setting.practice_rounds), "3/3 Practising"):
        groups = practice.roll_out(network, encoder, Pool(chance, PRACTISED, encoder), chance)
        success, judged = mean(tried.has_succeeded for group in groups for tried in group), practice.advantages(groups)
        chance.shuffle(judged)
        for start in range(0, min(len(judged), 4 * BATCH) or 1, BATCH):
            # Imitation goes on beside it: a few rewards alone would undo what thousands of steps have taught.
            found = losses.imitation(network, next(examples))
            if judged:
                found["outcome"] = practice.regret(network, judged[start : start + BATCH])
            learn(found, success)
    return LatentPolicy(encoder.cpu(), network.cpu(), pd.concat([policy.losses, pd.DataFrame(log)], ignore_index=True))


class Learner:
    """AdamW. Over a known number of updates, the rate warms up, holds, and falls to nothing."""

    def __init__(self, network: nn.Module, rate: float, updates: int | None, stage: str, log: Log) -> None:
        self._network, self._stage, self._log = network, stage, log
        self._optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda i: min((i + 1) / min(30, updates / 4), 1, 1.5 * (1 - i / updates)) if updates else 1
        )

    def __call__(self, found: losses.Losses, success: float | None = None) -> None:
        self._optimiser.zero_grad()
        torch.stack(list(found.values())).sum().backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()
        self._schedule.step()
        row = {"stage": self._stage} | {name: loss.item() for name, loss in found.items()}
        self._log.append(row if success is None else row | {"success": success})


def _endless(encoder: EncoderNetwork, chance: Random, updates: int) -> Iterator[list[Example]]:
    programs = min(PROGRAMS, 1 + updates // 7)
    while True:
        yield from batches(list(Pool(chance, programs, encoder).examples()), BATCH, chance)


def _move(networks: list[nn.Module], device: str | None) -> None:
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        for network in networks:
            network.to(device)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise MemwError(f'Cannot train on the device {device!r}: {error}. Pass device="cpu".') from None
