"""The errors that a user can do something about."""

from collections.abc import Iterable
from difflib import get_close_matches


class MemwError(Exception):
    """The base of this package's errors. It says what happened, to which file or step, and what to do next.

    Examples
    --------
    >>> issubclass(mw.DesktopError, mw.MemwError)
    True
    """


class FormatError(MemwError, ValueError):
    """A file or folder cannot be read as what it should be.

    Examples
    --------
    >>> issubclass(mw.FormatError, ValueError)
    True
    """


class DesktopError(MemwError, RuntimeError):
    """A desktop, or the program on it, cannot be seen or driven.

    Examples
    --------
    >>> desk.do(mw.Click(5000, 10))
    Traceback (most recent call last):
    memw_nb.errors.DesktopError: ...
    """


class Stopped(DesktopError):
    """The person has taken the desktop back, by the hotkey or by the fail-safe corner."""


def quoted(text: str) -> str:
    """For a message, which must stay short whatever it quotes."""
    return repr(text if len(text) <= 200 else f"{text[:200]}…")


def suggest(name: object, known: Iterable[str], likeliest: str | None = None) -> str:
    """The second sentence of an error about a wrong name. Without `likeliest`, it goes by the spelling."""
    known = list(known)
    close = [likeliest] if likeliest else get_close_matches(str(name), known, n=1, cutoff=0.5)
    listed = f"Known: {', '.join(map(quoted, known[:20]))}." if known else "There are none."
    return f"Did you mean {quoted(close[0])}? {listed}" if close else listed
