"""The files of one import: read within its folder and its limits, with a list of what could not be read."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

from PIL import Image

from memw_nb import limits
from memw_nb.errors import FormatError, cause
from memw_nb.sessions.delimited import decode
from memw_nb.sessions.frame import DamagedImage, Frame, imported_frame

IMAGES = (".png", ".jpg", ".jpeg", ".jfif", ".jpe", ".webp", ".bmp", ".tif", ".tiff")
_TWELVE_HOURS = re.compile(r"(?<!\d)(\d\d?)([.:_-]\d\d(?:[.:_-]\d\d)?)[\s_]*([ap])\.?m(?![a-z])")
BAD_DATA = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, SyntaxError, RecursionError)


def natural(path: Path) -> list[Any]:
    """A sort key by which 2.png comes before 10.png, shot.png before "shot (2).png", and 11 AM before 1 PM."""
    name = str(path.with_suffix("")).casefold()
    parts = re.split(r"(\d+)", _TWELVE_HOURS.sub(lambda at: f"{int(at[1]) % 12 + 12 * (at[3] == 'p')}{at[2]}", name))
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], path.name]


def is_stray(name: str) -> bool:
    """Whether a file is to be ignored: Jupyter's checkpoints, an unfinished save, or a file of macOS or Office."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


class Source:
    """A `FormatError` refuses the whole import. Any other fault of the data is noted, and reading goes on."""

    def __init__(self, root: Path, encoding: str | None, shown: Path | None = None) -> None:
        self.root, self.encoding, self.shown = root, encoding, shown or root
        self.problems: list[str] = []
        self.frames: dict[Path, Frame | None] = {}
        self._by_key: dict[str, Frame] = {}
        self._entries: dict[Path, list[Path]] = {}
        self._images: dict[Path, dict[str, Path]] = {}
        self._held = self._listed = 0

    def named(self, text: object) -> str:
        """A message with the paths that the user knows, and not those of an unpacked zip."""
        return str(text).replace(str(self.root), str(self.shown))

    def title(self, folder: Path) -> str:
        return self.shown.stem if folder == self.root != self.shown else folder.resolve().name

    def note(self, where: object, reason: str) -> None:
        self.problems.append(self.named(f"{where}: {reason}"))

    @contextmanager
    def noting(self, where: object) -> Iterator[None]:
        """Note an error that bad data raises in the block as a problem, and go on after the block."""
        try:
            yield
        except FormatError:
            raise
        except BAD_DATA as error:
            self.note(where, cause(error))

    def inside(self, path: Path) -> Path:
        if not Path(os.path.realpath(path)).is_relative_to(self.root.resolve()):  # resolve() raises on a loop
            raise FormatError(f"{path} is a link that leaves the folder {self.root}. Copy what it points to instead.")
        return path

    def entries(self, folder: Path) -> list[Path]:
        if folder not in self._entries:
            found = [path for path in self.inside(folder).iterdir() if not is_stray(path.name)]
            self._listed += len(found)
            if self._listed > limits.IMPORT_FILES:
                raise FormatError(f"{self.root} is too large: the limit is {limits.IMPORT_FILES:,} files")
            self._entries[folder] = sorted(found, key=natural)
        return self._entries[folder]

    def files(self, folder: Path, *suffixes: str) -> list[Path]:
        listed = self.entries(folder) if folder.is_dir() else []
        return [path for path in listed if path.suffix.lower() in suffixes and not path.is_dir()]

    def folders(self, folder: Path) -> list[Path]:
        # A link within the import leads to what is read anyway, or round in a circle.
        return [path for path in self.entries(folder) if path.is_dir() and not self.inside(path).is_symlink()]

    def check(self, file: Path, whole: bool = True) -> None:
        if not self.inside(file).is_file():
            raise FormatError(f"{file} is a broken link, or not a plain file")
        if whole and file.stat().st_size > limits.FILE_BYTES:
            raise FormatError(f"{file} is too large: the limit is {limits.FILE_BYTES >> 20} MB a file")

    def read(self, file: Path, start: int | None = None) -> bytes:
        """A file's bytes, or only so many from its start."""
        self.check(file, whole=start is None)
        with file.open("rb") as stream:
            return stream.read(start)

    def text(self, file: Path, start: int | None = None) -> str:
        """A file's text; or, to tell its format by, what can be decoded of its first `start` bytes."""
        return decode(file, self.read(file, start), self.encoding, "strict" if start is None else "replace")

    def records(self, file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
        """The objects of a JSON or JSON Lines file, each with its place."""
        text = re.sub(r"\r\n?", "\n", self.text(file))
        try:
            whole = limits.parse_json(text)
            listed = isinstance(whole, list)
            found = [(f"{file}, item {i}", item) for i, item in enumerate(whole, 1)] if listed else []
            found = found or [(f"{file}, line 1", whole)]
        except ValueError as error:
            found = []
            if file.suffix.lower() == ".json" and getattr(error, "msg", "") != "Extra data":
                reason = cause(error) if text.strip() else "the file is empty"
                self.note(f"{file}, line {getattr(error, 'lineno', 1)}", reason)
                return
            for number, line in enumerate(text.split("\n"), 1):
                with self.noting(where := f"{file}, line {number}"):
                    found += [(where, limits.parse_json(line))] if line.strip() else []
        for where, record in found:
            if isinstance(record, dict):
                yield where, record
            else:
                self.note(where, "not a JSON object")

    def find_image(self, folder: Path, name: str, where: object) -> Path | None:
        """The image that a log names, in its folder or one just below; whatever its extension and letter case."""
        named = PureWindowsPath(name)  # which takes either slash
        if named.anchor or ".." in named.parts:
            raise FormatError(f"{where}: the path {name!r} leaves the recording's folder")
        if folder not in self._images:
            index = self._images[folder] = {}
            for place in [folder, *self.folders(folder)]:
                for file in self.files(place, *IMAGES):
                    for spelling in (file.relative_to(folder).as_posix(), file.name, file.stem):
                        index.setdefault(_folded(spelling), file)
        index, stem = self._images[folder], named.stem if named.suffix.lower() in IMAGES else named.name
        if len(name) < 200 and (exact := folder.joinpath(*named.parts)).is_file():
            return exact
        spellings = map(_folded, (named.as_posix(), named.name, stem))
        return next((index[spelling] for spelling in spellings if spelling in index), None)

    def named_frame(self, folder: Path, name: object, where: object) -> Frame | None:
        if isinstance(name, str) and (file := self.find_image(folder, name, where)):
            return self.frame(file)
        self.note(where, f"the screenshot {name!r} is missing" if name else "it names no screenshot")
        return None

    def frame(self, file: Path) -> Frame | None:
        """The image file as a frame. A damaged one is noted as a problem, and gives None."""
        if file not in self.frames:
            data, self.frames[file] = self.read(file), None
            try:
                frame = imported_frame(data, self.named(file))
            except DamagedImage as error:
                self.problems.append(str(error))
                return None
            if file.suffix.lower().startswith(".tif") and getattr(Image.open(io.BytesIO(data)), "is_animated", False):
                self.note(file, "only the first of its pages is read")
            self._held += 0 if frame.key in self._by_key else len(data)
            if self._held > limits.IMPORT_BYTES:
                raise FormatError(f"{self.root} is too large: the limit is {limits.IMPORT_BYTES >> 30} GB of images")
            self.frames[file] = self._by_key.setdefault(frame.key, frame)
        return self.frames[file]
