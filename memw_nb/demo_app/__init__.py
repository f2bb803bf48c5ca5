"""SalesDataProcessor, a small business program to practise on. It imports nothing else of memw_nb."""

import ctypes
import sys
from contextlib import suppress

LOAD_LIBRARY_SEARCH_SYSTEM32 = 0x800

if sys.platform == "win32":
    # Qt needs Windows' own ICU, and conda may put another of the same name ahead. One that is loaded already wins.
    with suppress(OSError):
        ctypes.WinDLL("icuuc.dll", winmode=LOAD_LIBRARY_SEARCH_SYSTEM32)
