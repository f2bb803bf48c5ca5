"""Downloads are saved in one folder, and never over an existing file."""

import asyncio
import re
import shutil
import tempfile
from itertools import count
from pathlib import Path

from playwright.async_api import Download, Error

LONGEST_NAME = 200


class Downloads:
    def __init__(self, folder: str | None) -> None:
        self._folder = Path(folder) if folder else None
        self.under_way: set[asyncio.Future[None]] = set()
        self._news: dict[str, list[str]] = {"saved": [], "failed": []}

    def begin(self, download: Download) -> None:
        self.under_way.add(task := asyncio.ensure_future(self._keep(download)))
        task.add_done_callback(self.under_way.discard)

    def take_news(self) -> dict[str, list[str]]:
        news, self._news = self._news, {"saved": [], "failed": []}
        return news

    async def _keep(self, download: Download) -> None:
        try:
            source = await download.path()
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="memw-downloads-"))
            path = await asyncio.to_thread(save, Path(source), self._folder, download.suggested_filename)
            self._news["saved"].append(str(path))
        except (Error, OSError) as error:
            cause = error.message.splitlines()[0] if isinstance(error, Error) else error.strerror
            self._news["failed"].append(f"The download of {download.suggested_filename!r} failed: {cause}")


def save(source: Path, folder: Path, suggested: str) -> Path:
    """Copy a download into the folder. The server suggests the name, so it is made safe and unused first."""
    name = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", suggested).strip(". ") or "download")
    stem, suffix = name.stem.encode()[:LONGEST_NAME].decode(errors="ignore"), name.suffix[:20]
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem} ({number}){suffix}")
        try:
            file = path.open("xb")
        except FileExistsError:
            continue
        try:
            with file, source.open("rb") as content:
                shutil.copyfileobj(content, file)
        except OSError:
            path.unlink()
            raise
        break
    return path
