"""What texts mean, as vectors of all-MiniLM-L6-v2. The model is fetched on first use."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from memw_nb.errors import MemwError
from memw_nb.perception.cache import Recent
from memw_nb.perception.hub import fetch
from memw_nb.perception.ocr import onnx_session

REPOSITORY, FILES = "Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json")
LONGEST = 256
"""In word pieces. The model reads no more of a text."""
RELATED = 0.3
"""The cosine from which one text is worth suggesting for another."""

_vectors: Recent[str, np.ndarray] = Recent(20_000)


@cache
def _model() -> tuple[Any, Any]:
    from tokenizers import Tokenizer

    weights, words = (fetch(REPOSITORY, file, "The model of meaning (23 MB) is") for file in FILES)
    tokenizer = Tokenizer.from_file(str(words))
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST)
    return onnx_session(weights, threads=1), tokenizer


def embed(text: str) -> np.ndarray:
    """A unit vector. Texts go one at a time, since in a quantised model those of a batch sway each other."""
    if (vector := _vectors.get(text)) is None:
        model, tokenizer = _model()
        ids = np.array([tokenizer.encode(text).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = model.run(None, given)[0][0].mean(0)
        vector = _vectors[text] = mean / np.linalg.norm(mean)
    return vector


def nearest(text: str, options: Sequence[str]) -> str | None:
    """The option that means most nearly the same. None if none is related, or if the model cannot be had."""
    if not options or not _is_available():
        return None
    cosines = [float(embed(text) @ embed(option)) for option in options]
    return options[int(np.argmax(cosines))] if max(cosines) >= RELATED else None


@cache
def _is_available() -> bool:
    """A mere suggestion is worth one try at the network."""
    try:
        return bool(_model())
    except MemwError:
        return False
