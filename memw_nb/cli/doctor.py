"""Check that the lessons can run here, and fetch and warm what they need to run without a network."""

import argparse
import re
import textwrap
from contextlib import closing

from memw_nb.desktop.child import Child
from memw_nb.errors import DesktopError

TIMEOUT = 900
REINSTALL = "Install memw_nb again in a new environment."
CHECKS = {
    "weights": REINSTALL,
    "torch with faiss": "If they crash together, each has loaded an OpenMP of its own: see docs/start.md. "
    "If one is missing: pip install torch torchvision faiss-cpu",
    "sandbox": "Run: pip install --force-reinstall pyside6-essentials. On Linux, Qt also needs the system packages "
    "libegl1 libgl1 libglib2.0-0 libxkbcommon0 libfontconfig1 libdbus-1-3.",
    "perception": REINSTALL,
    "widgets": "Run: pip install --upgrade jupyterlab ipywidgets anywidget",
    "state map": "Set NUMBA_CACHE_DIR to a folder that you can write to, or run: pip install --upgrade umap-learn",
    "meaning": REINSTALL,
    "permissions": "On macOS, see System Settings, Privacy & Security.",
    "display": "Run: pip install --force-reinstall pyautogui mss",
}
"""The functions of probes.py, each with its remedy for a crash or a library's error. Our own errors name theirs."""
BEYOND_LESSONS = ("meaning", "permissions", "display")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> int:
    faults = []
    for name, remedy in CHECKS.items():
        print(f"{name:<18}", end="", flush=True)
        passed, said = _examine(name, remedy)
        verdict = "ok" if passed else "note" if name in BEYOND_LESSONS else "FAULT"
        print(f"{verdict:<7}{textwrap.indent(said, ' ' * 25).lstrip()}", flush=True)
        faults += [name] if verdict == "FAULT" else []
    if faults:
        print(f"\nThe lessons cannot run yet. Mend {', '.join(faults)}, and run memw doctor again.")
    else:
        print("\nThe lessons can run, and need no network. A note matters only beyond them.")
    return 1 if faults else 0


def _examine(name: str, remedy: str) -> tuple[bool, str]:
    """Whether a probe passes, and what it says. It runs in a child, since a broken library can crash or hang."""
    with closing(Child("memw_nb.cli.probes", "It")) as child:
        try:
            return True, child.request(name.replace(" ", "_"), timeout=TIMEOUT).result
        except DesktopError as error:
            is_unexplained = re.search(r"\((exit code|signal) |' failed with ", str(error))
            return False, f"{error}\n{remedy}" if is_unexplained else str(error)
