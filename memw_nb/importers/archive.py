"""A zip, unpacked for as long as it is being read."""

import lzma
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from memw_nb import limits
from memw_nb.errors import FormatError
from memw_nb.importers.source import Source, is_stray

_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


@contextmanager
def unpacked(file: Path, encoding: str | None) -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="memw-") as scratch:
        source = Source(Path(scratch), encoding, shown=file)
        try:
            with zipfile.ZipFile(file) as archive:
                for entry, parts in _checked(archive.infolist(), file):
                    (target := source.root.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(entry) as packed, target.open("xb") as plain:
                        shutil.copyfileobj(packed, plain)
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, OSError) as error:
            raise FormatError(source.named(f"{file} cannot be unpacked as a zip: {error}")) from None
        try:
            yield source
        except FormatError as error:
            raise FormatError(source.named(error)) from None


def _checked(entries: list[zipfile.ZipInfo], file: Path) -> list[tuple[zipfile.ZipInfo, tuple[str, ...]]]:
    """The files to unpack, with their paths. Stated sizes can be relied on: zipfile reads no further."""
    if len(entries) > limits.IMPORT_FILES or sum(entry.file_size for entry in entries) > limits.IMPORT_BYTES:
        raise FormatError(
            f"{file} is too large: the limit is {limits.IMPORT_FILES:,} files, {limits.IMPORT_BYTES >> 30} GB unpacked"
        )
    wanted = []
    for entry in entries:
        name = entry.filename
        if not entry.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
                name = name.encode("cp437").decode()
        path = PureWindowsPath(name)
        if any(part == ".." or PureWindowsPath(part).anchor for part in path.parts):
            raise FormatError(f"{file}: the entry {name!r} leaves the folder")
        if name.endswith(("/", "\\")) or any(map(is_stray, path.parts)):
            continue
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise FormatError(f"{file}: the entry {name!r} is a link, which may leave the folder")
        if entry.flag_bits & _ENCRYPTED:
            raise FormatError(f"{file} has a password. Unpack it, and load the folder.")
        if entry.file_size > limits.FILE_BYTES:
            raise FormatError(f"{file}: {name!r} is too large: the limit is {limits.FILE_BYTES >> 20} MB a file")
        wanted.append((entry, path.parts))
    return wanted
