"""Make the environment in .venv if it is missing or outdated, and then:

python run.py               open JupyterLab on the first notebook
python run.py demo [ARGS]   do the main job without a browser
python run.py doctor        check this computer, and fetch what a room without a network needs
python run.py test [ARGS]   run the tests
python run.py python [ARGS] run the environment's Python
"""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENV = ROOT / ".venv"
STAMP = ENV / "memw-stamp"  # written last, so a half-made environment has none
WINDOWS = os.name == "nt"
BINS = [ENV, ENV / "Library" / "bin", ENV / "Scripts"] if WINDOWS else [ENV / "bin"]


def find_python() -> str | None:
    pythons = (folder / ("python.exe" if WINDOWS else "python") for folder in BINS)
    return next((str(python) for python in pythons if python.exists()), None)


def fingerprints() -> list[str]:
    """One for what needs a new environment (it cannot be moved, either), and one for what pip can update."""
    contents = (ROOT / "environment.yml").read_bytes() + os.fsencode(ROOT), (ROOT / "pyproject.toml").read_bytes()
    return [hashlib.sha256(content).hexdigest() for content in contents]


def set_up_step(*command: str) -> None:
    print("run.py:", *command, file=sys.stderr, flush=True)
    env = {**os.environ, "CONDA_ALWAYS_YES": "true", "MAMBA_ALWAYS_YES": "true"}
    if subprocess.call(command, cwd=ROOT, env=env, stdout=sys.stderr):
        sys.exit("run.py: that step failed. Fix the cause shown above, and run this again.")


def pip_install() -> None:
    set_up_step(str(find_python()), "-m", "pip", "install", "-e", ".[dev]")


def create_environment() -> None:
    names = "micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE")
    conda = next((path for name in names if name and (path := shutil.which(name))), None)
    if not conda and sys.version_info[:2] < (3, 11):
        sys.exit("run.py: this needs Python 3.11 or later, or one of micromamba, mamba and conda.")
    if ENV.is_symlink():
        ENV.unlink()
    elif ENV.exists():
        print(f"run.py: {ENV} is outdated or unfinished; making it again", file=sys.stderr)
        STAMP.unlink(missing_ok=True)
        shutil.rmtree(ENV)
    if conda:
        set_up_step(conda, "env", "create", "--prefix", str(ENV), "--file", "environment.yml")
    else:
        set_up_step(sys.executable, "-m", "venv", str(ENV))
        pip_install()


def ensure_environment() -> str:
    wanted, made = fingerprints(), STAMP.read_text().split() if STAMP.exists() and find_python() else []
    if made != wanted:
        if made[:1] == wanted[:1]:
            pip_install()
        else:
            create_environment()
        STAMP.write_text("\n".join(wanted) + "\n")
    return str(find_python())


def main(args: list[str]) -> int:
    as_root = ["--allow-root"] if sys.platform != "win32" and os.geteuid() == 0 else []
    commands = {
        "": ["-m", "jupyter", "lab", "notebooks/01_tour.ipynb", *as_root],
        "demo": ["-m", "memw_nb.cli", "demo"],
        "doctor": ["-m", "memw_nb.cli", "doctor"],
        "test": ["-m", "pytest"],
        "python": [],
    }
    name = args[0] if args else ""
    if name not in commands:
        print(__doc__)
        return 0 if name in ("-h", "--help") else 2
    command = [ensure_environment(), *commands[name], *args[1:]]
    os.environ["PATH"] = os.pathsep.join([*map(str, BINS), os.environ.get("PATH", os.defpath)])
    if name in ("", "test"):
        os.chdir(ROOT)
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
