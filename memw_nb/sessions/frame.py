"""One screenshot."""

import hashlib
import io
import os
import struct
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from memw_nb import limits
from memw_nb.errors import FormatError
from memw_nb.sessions.tree import Node


class DamagedImage(FormatError):
    pass


class Frame:
    """A screenshot. Its `key` is a hash of the pixels, so equal screens have equal keys.

    Parameters
    ----------
    image
        A PIL image.
    tree
        The accessibility tree, if the desktop gave one.

    Examples
    --------
    >>> mw.Frame(desk.screenshot()).size
    (1280, 800)
    """

    # It has decoded pixels, a function that gives a file's bytes, or both.
    _pixels: Image.Image | None = None
    _file: Callable[[], bytes] | None = None
    _foreign = False  # the file is somebody's: of any format, and with metadata that is not ours to pass on
    _name = "a frame"

    def __init__(self, image: Image.Image, tree: Sequence[Node] | None = None) -> None:
        pixels = self._pixels = _opaque(image)
        self.key = hashlib.sha256(b"%d %d " % pixels.size + pixels.tobytes()).hexdigest()[:32]
        self.size = pixels.size
        self.tree = tuple(tree) if tree else None

    @property
    def file(self) -> str | None:
        """The name of the file that it was imported from, if it was."""
        return Path(self._name).name if self._foreign else None

    @property
    def image(self) -> Image.Image:
        """The picture in RGB; a copy, free to draw on."""
        pixels = self._pixels
        return pixels.copy() if pixels else decode(self._read(), self._name)

    def _read(self) -> bytes:
        assert self._file
        try:
            return self._file()
        except OSError as error:
            raise FormatError(f"Cannot read the image {self._name}: {error.strerror or error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled with its picture, since another process cannot reach the store or the zip that it came from."""
        return stored_frame, (partial(bytes, png_of(self)), self._name, self.key, self.size, self.tree)

    def _repr_png_(self) -> bytes:
        return png_of(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<Frame {self.size[0]}x{self.size[1]} {self.key[:8]}>"


def stored_frame(
    read: Callable[[], bytes], name: str, key: str, size: Sequence[int], tree: Sequence[Node] | None = None
) -> Frame:
    """A frame whose PNG is read when it is looked at."""
    frame = Frame.__new__(Frame)
    frame.key, frame.size, frame.tree = key, (size[0], size[1]), tuple(tree) if tree else None
    frame._file, frame._name = read, name
    return frame


def frame_from_png(png: bytes, tree: Sequence[Node] | None) -> Frame:
    """A frame of a screenshot that came as a PNG without metadata, and so need not be encoded again."""
    frame = Frame(Image.open(io.BytesIO(png)), tree)
    frame._file = lambda: png
    return frame


def undrawn_frame(tree: Sequence[Node]) -> Frame:
    """A frame for a tree of which there is no screenshot. Its picture is one blank pixel."""
    return Frame(Image.new("RGB", (1, 1), "white"), tree)


def is_drawn(frame: Frame) -> bool:
    return frame.size != (1, 1)


def imported_frame(data: bytes, name: str) -> Frame:
    """A frame that holds an image file's bytes, and decodes them when it is looked at."""
    frame = Frame(decode(data, name))
    frame._pixels, frame._file, frame._name, frame._foreign = None, lambda: data, name, True
    return frame


def source_name(frame: Frame) -> str:
    """What a message calls the frame's image."""
    return frame._name


def png_of(frame: Frame) -> bytes:
    if frame._file and not frame._foreign:
        return frame._read()
    buffer = io.BytesIO()
    frame.image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def packed(frame: Frame) -> Frame:
    """Hold the picture compressed from now on: a screen shrinks about fifty times."""
    if frame._pixels:
        frame._file, frame._pixels = partial(bytes, png_of(frame)), None
    return frame


def _opaque(image: Image.Image) -> Image.Image:
    if 0 in image.size:
        raise ValueError("The image is empty: its width or height is 0")
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    pixels = image.convert("RGB")
    pixels.info = {}  # a file's metadata is not ours to pass on
    return pixels


def decode(data: bytes, name: object) -> Image.Image:
    """The upright RGB picture in a file's bytes."""
    try:
        image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "BMP", "TIFF"))
        if image.width * image.height > limits.PIXELS:
            raise Image.DecompressionBombError
        return _opaque(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise FormatError(f"{name} is too large: the limit is {limits.PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise DamagedImage(f"{name} is not a PNG, JPEG, WebP, BMP or TIFF image") from None
    except (OSError, SyntaxError, ValueError, struct.error) as error:
        raise DamagedImage(f"{name} is a damaged or truncated image: {error}") from None


Picture = Frame | Image.Image | np.ndarray | str | os.PathLike[str]


def as_frame(picture: Picture) -> Frame:
    """A frame from a frame, a PIL image, an array or an image file's path, turned upright as its EXIF says."""
    if isinstance(picture, Frame):
        return picture
    if isinstance(picture, str | os.PathLike):
        return Frame(decode(Path(picture).read_bytes(), picture))
    if isinstance(picture, np.ndarray):
        picture = _image_of(picture)
    if not isinstance(picture, Image.Image):
        raise TypeError(f"Expected a PIL image, an array, a frame or an image's path, not {type(picture).__name__}")
    if picture.width * picture.height > limits.PIXELS:
        raise ValueError(
            f"The image of {picture.width}x{picture.height} is too large: the limit is {limits.PIXELS:,} pixels"
        )
    return Frame(ImageOps.exif_transpose(picture) if picture.getexif() else picture)


def _image_of(array: np.ndarray) -> Image.Image:
    """Arrays as matplotlib takes them: whole numbers from 0 to 255, or fractions from 0 to 1."""
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)) or not array.size:
        raise ValueError(f"An image's array has rows, columns and 1, 3 or 4 channels, not the shape {array.shape}")
    white = 255 if array.dtype.kind in "iu" else 1
    if array.dtype.kind not in "biuf" or not 0 <= array.min() <= array.max() <= white:
        raise ValueError(
            f"An image's array holds integers from 0 to 255, or floats from 0 to 1; this one of {array.dtype} does not"
        )
    levels = (array if white == 255 else np.rint(array * 255.0)).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if array.shape[2:] == (1,) else levels)
