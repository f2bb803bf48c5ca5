"""One OpenMP runtime on macOS.

The wheels of torch, FAISS and scikit-learn each bring a libomp.dylib, and a process that loads two of them aborts or
crashes. They are builds of one library, so the others are replaced by links to torch's, which macOS then loads once.
"""

import os
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

LIBRARY, KEPT_AS = "libomp.dylib", "libomp.dylib.own"
GUESTS = ("faiss", "sklearn")


def share_one_runtime() -> None:
    """Call it before any of the three is imported. A package's own copy stays beside the link, as `KEPT_AS`."""
    # conda's torch has no copy of its own, and uses the environment's.
    hosts = [*(folder / "lib" / LIBRARY for folder in _folders("torch")), Path(sys.prefix, "lib", LIBRARY)]
    host = next((host for host in hosts if host.is_file()), None)
    for name in GUESTS if host else ():
        for own in (folder / ".dylibs" / LIBRARY for folder in _folders(name)):
            if host and os.path.lexists(own) and own.resolve() != host.resolve():
                _link(name, own, host)


def _link(name: str, own: Path, host: Path) -> None:
    draft = own.with_name(f".{os.getpid()}.{LIBRARY}")
    try:
        if not own.is_symlink():
            own.with_name(KEPT_AS).write_bytes(own.read_bytes())
        draft.symlink_to(os.path.relpath(host.resolve(), own.parent.resolve()))
        draft.replace(own)
    except OSError as error:
        remedy = f'Run: sudo ln -sf "{host}" "{own}"'
        warnings.warn(
            f"{name} and torch would crash together, and {own} cannot be changed ({error.strerror}). {remedy}",
            stacklevel=4,
        )
    else:
        if name in sys.modules:
            warnings.warn(f"{name} was imported with an OpenMP of its own. Restart the kernel, once.", stacklevel=4)


def _folders(package: str) -> list[Path]:
    spec = find_spec(package)
    return [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
