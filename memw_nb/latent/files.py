"""A trained policy on disk: one safetensors file."""

import json
import math
from copy import deepcopy
from pathlib import Path

import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as to_bytes
from torch import nn

from memw_nb import limits
from memw_nb.bundled import bundled
from memw_nb.errors import FormatError, MemwError
from memw_nb.files import write_atomically
from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.matcher import Matcher
from memw_nb.latent.network import PolicyNetwork

KEY, FORMAT = "memw_nb.latent", 2
"""The format stands for the networks and for the rows that they read. A saved policy must go on choosing the same."""
STAGES = ("contrast", "imitation", "outcomes", "analogy")
BUNDLED = bundled("datasets") / "latent.safetensors"


class Networks(nn.Module):
    """All of a policy's weights. Making them leaves the caller's random numbers as they were."""

    def __init__(self, compressor: nn.Module | None = None, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.matcher, self.encoder, self.policy = Matcher(deepcopy(compressor)), EncoderNetwork(), PolicyNetwork()


def save(path: Path, networks: Networks, losses: pd.DataFrame, threshold: float, overwrite: bool) -> Path:
    path = path.expanduser()
    if path.is_dir() or (path.exists() and not overwrite):
        remedy = "Give the name of a file." if path.is_dir() else "Pass overwrite=True to replace it."
        raise FileExistsError(f"{path} exists already. {remedy}")
    numbers = losses.assign(stage=losses["stage"].map(STAGES.index))
    arrays = {**networks.state_dict(), "losses": torch.tensor(numbers.to_numpy("float32")).contiguous()}
    header = {"format": FORMAT, "threshold": threshold, "losses": list(numbers.columns)}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, to_bytes(arrays, {KEY: json.dumps(header)}))
    except OSError as error:
        raise MemwError(f"Cannot write {path}: {error.strerror or error}") from None
    return path


def load(path: Path, compressor: nn.Module | None = None) -> tuple[Networks, pd.DataFrame, float]:
    """Read a policy's file. Format 1 had no matcher, and gets one that chooses by meaning alone."""
    path = path.expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Give the file that policy.save wrote.")
    try:
        with safe_open(path, "pt") as file:
            if KEY not in (metadata := file.metadata() or {}):
                raise FormatError(f"{path} holds weights, but not those of a latent policy")
            header = limits.parse_json(metadata[KEY])
            if header["format"] not in (1, FORMAT):
                raise FormatError(f"{path} has the format {header['format']!r}, which is too new. Upgrade memw_nb.")
            arrays = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        losses = pd.DataFrame(arrays.pop("losses").numpy().astype(float), columns=header["losses"])
        losses["stage"] = [STAGES[int(stage)] for stage in losses["stage"]]
        fresh = (networks := Networks(compressor)).matcher.state_dict(prefix="matcher.")
        arrays = fresh | arrays if header["format"] == 1 else arrays
        if {name for name in arrays if name.startswith("matcher.")} != {*fresh}:
            raise FormatError(f"{path} was trained with another compressor. Pass one of its class as compressor=.")
        networks.load_state_dict(arrays)
        if not 0 <= header["threshold"] <= 1 or not all(math.isfinite(array.sum()) for array in arrays.values()):
            raise ValueError("it holds a number that is out of range")
    except FormatError:
        raise
    except (SafetensorError, OSError, RuntimeError, ValueError, LookupError, TypeError, OverflowError) as error:
        raise FormatError(f"{path} is not a saved latent policy, or is damaged: {str(error)[:200]}") from None
    return networks, losses, header["threshold"]
