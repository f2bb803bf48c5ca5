"""The errors that a user can do something about."""

import json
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


def cause(error: Exception) -> str:
    """In plain words, what is wrong with the data whose reading raised this."""
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg})"
    if isinstance(error, SyntaxError):
        return f"not valid Python ({error.msg})"
    if isinstance(error, TypeError | AttributeError):
        return f"a value is missing or of the wrong type ({error})"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def quoted(text: str) -> str:
    """The text's repr, cut to 200 characters, for an error message."""
    return repr(text if len(text) <= 200 else f"{text[:200]}…")


def suggest(name: object, known: Iterable[str], likeliest: str | None = None) -> str:
    """ "Did you mean …? Known: …", for an error about a wrong name. `likeliest` replaces the nearest spelling."""
    known = list(known)
    close = [likeliest] if likeliest else get_close_matches(str(name), known, n=1, cutoff=0.5)
    listed = f"Known: {', '.join(map(quoted, known[:20]))}." if known else "There are none."
    return f"Did you mean {quoted(close[0])}? {listed}" if close else listed
