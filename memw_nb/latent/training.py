"""`train`: the stages, from top to bottom."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import pandas as pd
import torch
from torch import nn

from memw_nb.display import progress
from memw_nb.errors import MemwError, suggest
from memw_nb.latent import examples, files, losses
from memw_nb.latent.matcher import Matcher
from memw_nb.latent.policy import LatentPolicy
from memw_nb.memory.memory import Memory

BATCH, OWN, OUTCOMES = 16, 8, 60
"""The examples of an update; those of them that come from a memory; and the updates of the outcome stage."""
Decisions = Sequence[examples.Decision]


class Setting(NamedTuple):
    """The updates of each stage, and how many made-up programs' families they draw on."""

    analogy: int
    contrast: int
    imitation: int
    families: int


SETTINGS = {"tiny": Setting(80, 5, 20, 10), "lesson": Setting(600, 60, 400, 100), "full": Setting(3000, 300, 4000, 500)}
TUNING = Setting(100, 0, 0, 30)


def train(
    setting: str | Memory = "lesson", seed: int = 0, device: str | None = None, *, compressor: nn.Module | None = None
) -> LatentPolicy:
    """Train a policy on made-up programs; or tune the bundled one's matcher on your own memory.

    Parameters
    ----------
    setting
        "tiny", to see that it works; "lesson", which takes a few minutes; "full", several times that; or a memory.
        Of that it learns the demonstrations of chores on records, and the runs that a person approved or corrected.
    seed
        The same seed gives the same policy, on the same CPU and libraries.
    device
        By default CUDA where present, and else the CPU.
    compressor
        Your own, for a new matcher: a torch module from `steps` [batch, step, 32] and `present` [batch, step], which is
        False for padding, to latent tokens [batch, token, 32].

    Returns
    -------
    LatentPolicy
        `.losses` has a row for each update.

    Examples
    --------
    >>> len(mw.latent.train("tiny").losses) > 100
    True
    """
    if not isinstance(setting, Memory) and (not isinstance(setting, str) or setting not in SETTINGS):
        raise ValueError(f"There is no setting {setting!r}. {suggest(setting, SETTINGS)}")
    if isinstance(seed, bool) or not isinstance(seed, int) or not 0 <= seed < 2**63:
        raise ValueError(f"seed must be a whole number from 0 up, not {seed!r}")
    if not isinstance(compressor, nn.Module | None):
        raise TypeError(f"compressor is an instance of a torch.nn.Module, not a {type(compressor).__name__}")
    trainer, networks = Trainer(device, Random(f"training {seed}")), files.Networks(compressor, seed)
    if isinstance(setting, str):
        trainer.match(networks.matcher, SETTINGS[setting])
        trainer.imitate(networks, SETTINGS[setting])
    elif any(own := examples.remembered(setting)):
        fresh, networks = networks.matcher, files.load(files.BUNDLED)[0]
        networks.matcher = fresh if compressor else networks.matcher
        trainer.match(networks.matcher, SETTINGS["lesson"] if compressor else TUNING, *own)
    else:
        raise ValueError("This memory has no demonstration or run that adds, changes, removes or reads a record")
    return LatentPolicy(networks, pd.DataFrame(trainer.log))


class Trainer:
    def __init__(self, device: str | None, chance: Random) -> None:
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        self.chance, self.log = chance, list[dict[str, object]]()
        try:
            torch.zeros(1).to(self.device)
        except (RuntimeError, AssertionError, TypeError) as error:
            raise MemwError(f'Cannot train on the device {self.device!r}: {error}. Pass device="cpu".') from None

    def match(self, matcher: Matcher, setting: Setting, shown: Decisions = (), judged: Decisions = ()) -> None:
        """Train the matcher. Made-up examples are mixed in, as a memory's few alone would undo earlier training."""
        chance, families = self.chance, progress(range(setting.families), "Generating programs")
        made_up = [each for _ in families for each in examples.generated(chance)]

        def some(own: Decisions) -> list[examples.Example]:
            return [chance.choice(own).example(chance) for _ in range(OWN if own else 0)]

        def analogy() -> losses.Losses:
            return losses.analogy(matcher, chance.choices(made_up, k=2 * BATCH) + some(shown))

        self.fit(matcher, "analogy", setting.analogy, 5e-4 if setting is TUNING else 3e-3, analogy)
        if judged:
            self.fit(matcher, "outcomes", OUTCOMES, 5e-4, lambda: losses.preference(matcher, some(judged)) | analogy())

    def imitate(self, networks: files.Networks, setting: Setting) -> None:
        chance, encoder, net = self.chance, networks.encoder, networks.policy

        def contrast() -> losses.Losses:
            return losses.contrastive(encoder, [examples.two_plays(chance) for _ in range(4)])

        self.fit(encoder, "contrast", setting.contrast, 5e-3, contrast)
        pool = [each for _ in range(setting.families) for each in examples.imitations(chance, encoder)]
        self.fit(net, "imitation", setting.imitation, 4e-3, lambda: losses.imitation(net, chance.sample(pool, BATCH)))

    def fit(self, network: nn.Module, stage: str, updates: int, rate: float, loss: Callable[[], losses.Losses]) -> None:
        """AdamW. The rate warms up, holds, and falls to nothing."""
        optimiser = torch.optim.AdamW(network.to(self.device).train().parameters(), rate, (0.9, 0.98), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda i: min((i + 1) / min(30, updates / 4), 1, 1.5 * (1 - i / updates))
        )
        for _ in progress(range(updates), f"Training: {stage}"):
            optimiser.zero_grad()
            found = loss()
            torch.stack(list(found.values())).sum().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            self.log.append({"stage": stage} | {name: each.item() for name, each in found.items()})
        network.cpu().eval()
