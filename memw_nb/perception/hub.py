"""Pretrained weights, from Hugging Face."""

from pathlib import Path

from memw_nb.errors import MemwError


def fetch(repository: str, file: str, what: str, otherwise: str = "") -> Path:
    """The cached download, else a new one. `what` begins the error's message, and `otherwise` ends it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # each version of the client has its own network errors
        raise MemwError(
            f"{what} not cached, and the download failed ({type(error).__name__}). "
            f"Run this once with a network{otherwise}."
        ) from error
