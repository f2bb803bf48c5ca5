"""Folders that stand beside the package in a checkout, and inside it once it is installed."""

from pathlib import Path

from memw_nb.errors import MemwError


def bundled(name: str) -> Path:
    package = Path(__file__).parent
    for folder in (package / f"_{name}", package.parent / name):
        if folder.is_dir():
            return folder
    raise MemwError(f"This installation of memw_nb lacks its {name}. Install it again.")
