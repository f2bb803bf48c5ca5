"""Copy the lessons into a folder. A file that is there already stays as it is."""

import argparse
from pathlib import Path

from memw_nb.bundled import bundled
from memw_nb.errors import MemwError
from memw_nb.files import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where the lessons go; it is made if it is missing")


def main(options: argparse.Namespace) -> int:
    home, folder = bundled("notebooks"), options.folder.expanduser()
    if folder.exists() and not folder.is_dir():
        raise MemwError(f"{folder} is a file. Name a folder for the lessons.")
    names = sorted(file.relative_to(home) for file in home.rglob("*") if file.is_file())
    names = [name for name in names if not any(part.startswith((".", "__")) for part in name.parts)]
    copied = 0
    for name in names:
        target = folder / name
        if target.exists() or target.is_symlink():
            print(f"Kept your {target}")
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, (home / name).read_bytes())
            copied += 1
    print(f'Copied {copied} of {len(names)} files. Open them with: jupyter lab "{folder}"')
    return 0
