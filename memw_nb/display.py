"""Small pieces of HTML and progress for notebooks. All text is escaped here: screen text is data."""

import base64
import io
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, Protocol, TypeVar

from PIL import Image

from memw_nb.errors import FormatError

T = TypeVar("T")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def jpeg(image: Image.Image, width: int) -> bytes:
    small = image.convert("RGB")
    small.thumbnail((width, width), Image.Resampling.LANCZOS)
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def jpeg_url(image: Image.Image, width: int) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image, width)).decode()}"


class Pictured(Protocol):
    @property
    def image(self) -> Image.Image: ...


def card(image: Image.Image | Pictured | Callable[[], Image.Image] | None, *lines: str, width: int = 220) -> str:
    """A thumbnail over lines of text, the first in bold. A frame whose file is damaged shows the error instead."""
    picture = ""
    if image is not None and not isinstance(image, Image.Image):
        try:
            image = image() if callable(image) else image.image
        except FormatError as error:
            image, picture = None, f"<i>{escape(str(error))}</i>"
    if image is not None:
        # The outline parts a dark screen from a dark theme.
        look = f"max-width:100%;max-height:{width}px;margin:0;outline:1px solid #8888;outline-offset:-1px"
        picture = f'<img src="{jpeg_url(image, 2 * width)}" style="{look}">'
    text = "".join(f"<div>{escape(line)}</div>" if i else f"<b>{escape(line)}</b>" for i, line in enumerate(lines))
    style = f"width:{width}px;flex:none;font-size:12px;line-height:1.4;overflow-wrap:anywhere"
    return f'<div style="{style}">{picture}<div>{text}</div></div>'


def strip(title: str, cards: Iterable[str], more: int = 0) -> str:
    rest = f"<div>and {more} more</div>" if more > 0 else ""
    row = f'<div style="display:flex;flex-wrap:wrap;gap:10px;margin-top:4px">{"".join(cards)}{rest}</div>'
    return f"<div><b>{escape(title)}</b>{row}</div>"


class _CellLine(io.TextIOBase):
    """One line of a cell's output, for a bar to write over. A closed widget would be an error once the page reloads."""

    encoding = "utf-8"
    _handle: Any = None

    def write(self, text: str) -> int:
        from IPython.display import display

        if self._handle and text:
            self._handle.update({"text/plain": text.strip()}, raw=True)
        elif text.strip():
            self._handle = display({"text/plain": text.strip()}, raw=True, display_id=True)
        return len(text)


def _bar(what: str, **options: Any) -> Any:
    from tqdm import tqdm

    place = {"file": _CellLine(), "position": 0} if _in_notebook() else {}
    return tqdm(desc=what, leave=False, **place, **options)


def progress(items: Sequence[T], what: str) -> Iterable[T]:
    """Iterate, with a bar once the work has lasted a second."""
    return _bar(what, iterable=items, delay=1) if len(items) >= 3 and _watched() else items


@contextmanager
def counter(what: str) -> Iterator[Callable[[], object]]:
    """Gives a function to call after each step. The count shows in a cell that has lasted three seconds."""
    is_shown = _in_notebook() and _watched() and threading.current_thread() is threading.main_thread()
    with _bar(what, unit=" steps", delay=3, disable=not is_shown) as bar:
        yield bar.update


@contextmanager
def notice(text: str) -> Iterator[None]:
    """Show a line for as long as a wait lasts that has no steps to count."""
    with _bar(text, bar_format="{desc}", disable=not _watched()):
        yield


def _watched() -> bool:
    """Whether a person sees the output as it comes. In a log, a bar is only litter."""
    terminal = sys.stderr is not None and sys.stderr.isatty()
    return (terminal or _in_notebook()) and not os.environ.get("TQDM_DISABLE")


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
