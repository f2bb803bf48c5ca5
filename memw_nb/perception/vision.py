"""ResNet-18, the eye that needs no text."""

import os
import threading
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from memw_nb.errors import MemwError
from memw_nb.perception.hub import fetch

REPOSITORY, FILE = "timm/resnet18.a1_in1k", "model.safetensors"
WEIGHTS_VARIABLE = "MEMW_RESNET_WEIGHTS"
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_loading = threading.Lock()


def weights_path() -> Path:
    """The file that the user named, else the cached download, else a new download."""
    if named := os.environ.get(WEIGHTS_VARIABLE):
        if not Path(named).is_file():
            raise MemwError(f"{WEIGHTS_VARIABLE} is set to {named}, which is not a file")
        return Path(named)
    address = f"https://huggingface.co/{REPOSITORY}/resolve/main/{FILE}"
    by_hand = f", or fetch {address} elsewhere and set {WEIGHTS_VARIABLE} to that file"
    return fetch(REPOSITORY, FILE, "The ResNet-18 weights (47 MB) are", by_hand)


@cache
def _network() -> tuple[Any, str]:
    path = weights_path()
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # else torch's idle threads spin, and starve OCR
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file
    from torchvision.models import resnet18

    network = resnet18()
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError) as error:
        raise MemwError(f"{path} does not hold ResNet-18 weights. Fetch {FILE} of {REPOSITORY} again.") from error
    network.fc = torch.nn.Identity()
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    # Folding the batch norms into the convolutions saves a third of the time.
    for block in list(network.eval().modules()):
        for (name, layer), (next_name, norm) in pairwise(list(block.named_children())):
            if isinstance(layer, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
                setattr(block, name, torch.nn.utils.fuse_conv_bn_eval(layer, norm))
                setattr(block, next_name, torch.nn.Identity())
    return network.to(device, memory_format=torch.channels_last), device


def resnet_features(pixels: np.ndarray) -> np.ndarray:
    """512 features of an RGB picture."""
    with _loading:
        network, device = _network()
    import torch

    batch = torch.from_numpy((pixels / np.float32(255) - _MEAN) / _SPREAD).permute(2, 0, 1)[None]
    with torch.inference_mode():
        return network(batch.to(device))[0].cpu().numpy()
