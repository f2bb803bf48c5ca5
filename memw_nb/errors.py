"""The errors that a user can do something about."""


class MemwError(Exception):
    """Says what happened, to which file or step, and what to do next."""


class FormatError(MemwError, ValueError):
    """A file or folder cannot be read as what it should be."""


class DesktopError(MemwError, RuntimeError):
    """A desktop, or the program on it, cannot be seen or driven."""
