"""A memory's steps as a torch Dataset."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.data import Dataset


class StepDataset(Dataset):
    """It holds no connection to the store, so that workers can share it."""

    def __init__(
        self, steps: pd.DataFrame, embeddings: np.ndarray, transform: Callable[[dict[str, Any]], Any] | None
    ) -> None:
        # A batch cannot hold a missing value.
        self._steps = steps.fillna({"verb": "", "text": "", "x": -1, "y": -1})
        self._embeddings, self._transform = embeddings, transform

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: int) -> Any:
        step = self._steps.iloc[index]
        item = {name: step[name] for name in ("task", "verb", "text")} | {
            "id": int(step.name),
            "point": torch.tensor([step.x, step.y]),
            "failed": bool(step.failed),
            "embedding": torch.tensor(self._embeddings[index]),
            "image": torch.from_numpy(np.array(step.before.image)).permute(2, 0, 1),
        }
        return self._transform(item) if self._transform else item
