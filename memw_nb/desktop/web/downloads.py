"""Downloads are saved in one folder, and never over an existing file."""

import asyncio
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from playwright.async_api import Download, Error

LONGEST_NAME = 200


async def keep(download: Download, folder: Callable[[], str]) -> tuple[str | None, str | None]:
    """Wait for a download, and save it. Gives its path, or else why it failed."""
    try:
        source = await download.path()
        return str(await asyncio.to_thread(save, source, Path(folder()), download.suggested_filename)), None
    except (Error, OSError) as error:
        cause = error.message.splitlines()[0] if isinstance(error, Error) else error.strerror
        return None, f"The download of {download.suggested_filename!r} failed: {cause}"


def save(source: Path, folder: Path, suggested: str) -> Path:
    """Copy a download into the folder. The server suggests the name, so it is made safe and unused first."""
    name = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", suggested).strip(". ") or "download")
    stem, suffix = name.stem.encode()[:LONGEST_NAME].decode(errors="ignore"), name.suffix[:20]
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem} ({number}){suffix}")
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        return shutil.copyfile(source, path)
    except OSError:
        path.unlink()
        raise
