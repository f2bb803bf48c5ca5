"""Make the environment in .venv if it is missing or outdated, and then:

python run.py               open JupyterLab on the first notebook
python run.py demo [ARGS]   do the main job without a browser
python run.py doctor        check this computer, and fetch what a room without a network needs
python run.py test [ARGS]   run the tests, on every core; `-n 0` runs them in one process
python run.py python [ARGS] run the environment's Python
"""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENV = ROOT / ".venv"
STAMP = ENV / "memw-stamp"  # written last, so a half-made environment has none
LOG = ROOT / ".install.log"
USE, DEVELOPMENT = "a11y,lessons", "dev"
CPU_TORCH = "https://download.pytorch.org/whl/cpu"
NO_TORCH = {
    ("darwin", "x86_64"): "Intel Macs. On Apple silicon, start this with an arm64 Python",
    ("win32", "ARM64"): "Windows on ARM",
}
MOST_WORKERS = 5
FOR_TESTS = {
    # The workers fill the cores, and more threads would only compete.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    # glibc then uses a screenshot's memory again.
    "MALLOC_TOP_PAD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
WINDOWS = os.name == "nt"
BINS = [ENV, ENV / "Library" / "bin", ENV / "Scripts"] if WINDOWS else [ENV / "bin"]


def find_python() -> str | None:
    pythons = (folder / ("python.exe" if WINDOWS else "python") for folder in BINS)
    return next((str(python) for python in pythons if python.exists()), None)


def fingerprints() -> list[str]:
    """One for what needs a new environment (it cannot be moved, either), and one for what pip can update."""
    contents = (ROOT / "environment.yml").read_bytes() + os.fsencode(ROOT), (ROOT / "pyproject.toml").read_bytes()
    return [hashlib.sha256(content).hexdigest() for content in contents]


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def set_up_step(what: str, *command: str, is_needed: bool = True) -> bool:
    """One line of progress. What the command prints goes to the log, whose end is shown if it fails."""
    say(f"run.py: {what} ", end="")
    env = {**os.environ, "CONDA_ALWAYS_YES": "true", "MAMBA_ALWAYS_YES": "true"}
    with LOG.open("ab") as log, subprocess.Popen(command, cwd=ROOT, env=env, stdout=log, stderr=log) as step:
        while step.poll() is None:
            try:
                step.wait(5)
            except subprocess.TimeoutExpired:
                say(".", end="")
    say(" failed" if step.returncode else " done")
    if step.returncode and is_needed:
        say("\n".join(LOG.read_text(errors="replace").splitlines()[-25:]))
        sys.exit(f"run.py: that step failed. Mend the cause, and run this again. All of its output is in {LOG}.")
    return not step.returncode


def pip(what: str, *arguments: str, is_needed: bool = True) -> bool:
    return set_up_step(what, str(find_python()), "-m", "pip", "install", *arguments, is_needed=is_needed)


def create_environment() -> None:
    names = "micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE")
    conda = next((path for name in names if name and (path := shutil.which(name))), None)
    if (sys.platform, platform.machine()) in NO_TORCH:
        sys.exit(f"run.py: there is no recent torch for {NO_TORCH[sys.platform, platform.machine()]}.")
    if not conda and sys.version_info[:2] < (3, 11):
        sys.exit("run.py: this needs Python 3.11 or later, or one of micromamba, mamba and conda.")
    if ENV.is_symlink():
        ENV.unlink()
    elif ENV.exists():
        say(f"run.py: {ENV} is outdated or unfinished; making it again")
        STAMP.unlink(missing_ok=True)
        shutil.rmtree(ENV)
    LOG.unlink(missing_ok=True)
    say("run.py: the first run fetches about 1 GB, and takes about 3 GB of disk.")
    if conda:
        set_up_step(
            "Python, torch and memw_nb", conda, "env", "create", "--prefix", str(ENV), "--file", "environment.yml"
        )
        return
    set_up_step("A new environment", sys.executable, "-m", "venv", str(ENV))
    # PyPI's torch is a CPU build on macOS and Windows, and brings CUDA on Linux.
    cpu_build = "torch", "torchvision", "--index-url", CPU_TORCH, "--retries", "1"
    if sys.platform != "linux":
        return
    python = str(find_python())
    if pip("torch, without CUDA", *cpu_build, is_needed=False):
        # Another index in pip's settings can answer with a torch and a torchvision that do not match.
        if set_up_step("A trial of torch", python, "-c", "import torchvision", is_needed=False):
            return
        set_up_step("Taking it out again", python, "-m", "pip", "uninstall", "--yes", "torch", "torchvision")
    say("run.py: PyTorch's CPU build is not to be had. PyPI's torch brings CUDA, and takes about 5 GB more of disk.")


def ensure_environment(extras: str) -> str:
    """The tools for development are installed only once they are asked for."""
    wanted, made = fingerprints(), STAMP.read_text().split() if STAMP.exists() and find_python() else []
    if made[:1] != wanted[:1]:
        create_environment()
    if made[:2] != wanted or made[2:] not in ([DEVELOPMENT], [extras]):
        pip("memw_nb and its libraries", "-e", f".[{extras}]")
        STAMP.write_text("\n".join([*wanted, extras]) + "\n")
    return str(find_python())


def test_workers() -> int:
    """Two a core, since a test waits for a screen for half of its time. Each takes up to 2 GB."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(2 * cores, MOST_WORKERS)


def main(args: list[str]) -> int:
    as_root = ["--allow-root"] if sys.platform != "win32" and os.geteuid() == 0 else []
    commands = {
        "": ["-m", "jupyter", "lab", "notebooks/01_tour.ipynb", *as_root],
        "demo": ["-m", "memw_nb.cli", "demo"],
        "doctor": ["-m", "memw_nb.cli", "doctor"],
        "test": ["-m", "pytest", "-n", str(test_workers()), "--dist", "loadgroup", "--no-loadscope-reorder"],
        "python": [],
    }
    name = args[0] if args else ""
    if name not in commands:
        print(__doc__)
        return 0 if name in ("-h", "--help") else 2
    command = [ensure_environment(DEVELOPMENT if name in ("test", "python") else USE), *commands[name], *args[1:]]
    os.environ["PATH"] = os.pathsep.join([*map(str, BINS), os.environ.get("PATH", os.defpath)])
    if name == "test":
        os.environ.update(FOR_TESTS)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # else each child process compiles the package again
    if name in ("", "test"):
        os.chdir(ROOT)
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
