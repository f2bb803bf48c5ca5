"""Three OpenMP runtimes in one process on macOS.

The wheels of torch, FAISS and scikit-learn each bring a libomp.dylib. The copies export the same weak symbols, which
macOS binds to the first one loaded, so one runtime's worker threads run another's code and crash. A library that is
opened by itself and locally takes no part in that binding. FAISS and scikit-learn also get no worker threads.
"""

import ctypes
import os
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

LIBRARY = "libomp.dylib"
GUESTS = ("faiss", "sklearn")


def keep_runtimes_apart() -> None:
    """Call it before any of the three is imported. It changes no file."""
    guests = [file for name in GUESTS for file in _copies(name, ".dylibs") if not file.is_symlink()]
    if not guests:
        return
    if "faiss" in sys.modules and "torch" not in sys.modules:
        warnings.warn("faiss may crash torch. Restart the kernel, and import memw_nb before faiss.", stacklevel=3)
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")  # else the second runtime to start aborts the process
    # conda's torch has no copy of its own, and uses the environment's.
    for host in _copies("torch", "lib") or Path(sys.prefix, "lib").glob(LIBRARY):
        ctypes.CDLL(str(host), ctypes.RTLD_LOCAL)
    threads, os.environ["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS"), "1"
    try:
        for guest in guests:
            ctypes.CDLL(str(guest), ctypes.RTLD_LOCAL).omp_get_max_threads()  # the first call reads the environment
    finally:
        del os.environ["OMP_NUM_THREADS"]
        os.environ.update({"OMP_NUM_THREADS": threads} if threads else {})


def _copies(package: str, folder: str) -> list[Path]:
    spec = find_spec(package)
    roots = (spec and spec.submodule_search_locations) or ()
    return [file for root in roots for file in Path(root, folder).glob(LIBRARY)]
