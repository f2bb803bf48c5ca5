"""Writing files so that a crash leaves either the old one or the new one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Make an OSError in the block name `path`, and not the temporary file that stands in for it."""
    try:
        yield
    except OSError as error:
        raise (type(error)(error.errno, error.strerror, str(path)) if error.errno else error) from None


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    with errors_naming(path):
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    if os.name == "posix":  # the new name is durable only once its folder is
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
