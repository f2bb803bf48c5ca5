"""What the benchmarks share: their options, resuming, timing, and a line on the hardware."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memw_nb.desktop.sandbox import Sandbox
    from memw_nb.sessions.actions import Click

RESULTS = Path(__file__).parent / "results"


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a small run, to see that the benchmark works")
    parser.add_argument("--resume", action="store_true", help="keep what the last run finished, and do the rest")
    return parser


class Results:
    """A run's finished parts, kept in a folder under results/. Without `resume` the folder starts empty."""

    def __init__(self, name: str, quick: bool = False, resume: bool = False) -> None:
        self.folder = RESULTS / (f"{name}-quick" if quick else name)
        if not resume and self.folder.exists():
            shutil.rmtree(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._file = self.folder / "results.json"
        self._parts: dict[str, Any] = json.loads(self._file.read_text("utf-8")) if self._file.exists() else {}

    def once(self, part: str, work: Callable[[], Any]) -> Any:
        """What `work` gives, which must fit in JSON. A part that is finished is not done again."""
        if part not in self._parts:
            self._parts[part] = work()
            draft = self._file.with_suffix(".tmp")
            draft.write_text(json.dumps(self._parts, indent=1), "utf-8")
            draft.replace(self._file)
        return self._parts[part]


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def in_child(script: str, *arguments: object) -> Any:
    """Run a script in a new process, and give the JSON on the last line of its output."""
    command = [sys.executable, script, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def peak_gigabytes() -> float:
    """This process's highest resident memory so far. Not on Windows."""
    if (status := Path("/proc/self/status")).exists():  # on Linux, getrusage starts from the parent's peak
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def click_on(desk: "Sandbox", label: str) -> "Click":
    """A click on a control of the demo app, placed by its true box, so that it owes nothing to perception."""
    from memw_nb.sessions.actions import Click

    left, top, right, bottom = desk.truth()["controls"][label]
    return Click((left + right) // 2, (top + bottom) // 2)


def against(figure: float, target: float, unit: str = "x") -> str:
    return f"{figure:.3g}{unit} (target {target:g}{unit}{'' if figure <= target else ', MISSED'})"


def hardware() -> str:
    processor, cpuinfo = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if cpuinfo.exists():
        names = (line.partition(":")[2].strip() for line in cpuinfo.read_text().splitlines() if "model name" in line)
        processor = next(names, processor)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    return f"{processor}, {cores} cores{load}, {platform.system()}, Python {platform.python_version()}"
