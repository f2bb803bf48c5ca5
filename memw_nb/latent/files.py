"""A trained policy on disk: one safetensors file."""

import json
import math
from pathlib import Path

import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as to_bytes
from torch import nn

from memw_nb import limits
from memw_nb.errors import FormatError, MemwError
from memw_nb.files import write_atomically
from memw_nb.latent.encoder import EncoderNetwork
from memw_nb.latent.network import PolicyNetwork

KEY, FORMAT = "memw_nb.latent", 1
"""The format stands for the networks and for the rows that they read. A saved policy must go on choosing the same."""
STAGES = ("contrast", "imitation", "outcomes")


def save(
    path: Path, encoder: nn.Module, network: nn.Module, losses: pd.DataFrame, threshold: float, overwrite: bool
) -> Path:
    path = path.expanduser()
    if path.is_dir() or (path.exists() and not overwrite):
        remedy = "Give the name of a file." if path.is_dir() else "Pass overwrite=True to replace it."
        raise FileExistsError(f"{path} exists already. {remedy}")
    arrays = dict(nn.ModuleDict({"encoder": encoder, "policy": network}).state_dict())
    numbers = losses.assign(stage=losses["stage"].map(STAGES.index))
    arrays["losses"] = torch.tensor(numbers.to_numpy("float32")).contiguous()
    header = {"format": FORMAT, "threshold": threshold, "losses": list(numbers.columns)}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, to_bytes(arrays, {KEY: json.dumps(header)}))
    except OSError as error:
        raise MemwError(f"Cannot write {path}: {error.strerror or error}") from None
    return path


def load(path: Path) -> tuple[EncoderNetwork, PolicyNetwork, pd.DataFrame, float]:
    path = path.expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Give the file that policy.save wrote.")
    try:
        with safe_open(path, "pt") as file:
            if KEY not in (metadata := file.metadata() or {}):
                raise FormatError(f"{path} holds weights, but not those of a latent policy")
            header = limits.parse_json(metadata[KEY])
            if header["format"] != FORMAT:
                raise FormatError(
                    f"{path} has the format {header['format']!r}, and this release reads {FORMAT}. Upgrade memw_nb."
                )
            arrays = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        losses = pd.DataFrame(arrays.pop("losses").numpy().astype(float), columns=header["losses"])
        losses["stage"] = [STAGES[int(stage)] for stage in losses["stage"]]
        with torch.random.fork_rng(devices=[]):
            encoder, network = EncoderNetwork(), PolicyNetwork()
        nn.ModuleDict({"encoder": encoder, "policy": network}).load_state_dict(arrays)
        if not 0 <= header["threshold"] <= 1 or not all(math.isfinite(array.sum()) for array in arrays.values()):
            raise ValueError("it holds a number that is out of range")
    except FormatError:
        raise
    except (SafetensorError, OSError, RuntimeError, ValueError, LookupError, TypeError, OverflowError) as error:
        raise FormatError(f"{path} is not a saved latent policy, or is damaged: {str(error)[:200]}") from None
    return encoder, network, losses, header["threshold"]
