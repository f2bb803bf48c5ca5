"""The memw command: its arguments and exit codes."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from memw_nb import __version__
from memw_nb.cli import doctor
from memw_nb.cli.examples import demo, notebooks
from memw_nb.errors import MemwError

FAILED, INTERRUPTED = 1, 130
EXIT_CODES = """Exit codes: 0 done, 1 error, 2 bad usage, 3 stuck, 4 needs approval, 5 out of budget, 6 stopped,
7 a row's outcome is unknown."""


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("memw", description="GUI agents that remember.")
    parser.add_argument("--version", action="version", version=f"memw_nb {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    functions = {each.__name__: each for each in (demo, doctor.doctor, notebooks, routine, run)}
    add = {n: commands.add_parser(n, help=f.__doc__, description=f.__doc__).add_argument for n, f in functions.items()}
    add["demo"]("--out", type=_path, default="memw-demo", help="where results go (default: memw-demo)")
    add["notebooks"]("folder", type=_path, help="where the lessons go; it is made if it is missing")
    add["routine"]("source", type=_path, metavar="MEMORY", help="the memory's folder")
    add["routine"]("task", metavar="TASK")
    _add_run_arguments(add["run"])
    commands.choices["run"].epilog = EXIT_CODES
    arguments = sys.argv[1:] if arguments is None else arguments
    command = parser.parse_known_args(arguments)[0].command
    # Only a parser without commands finds an optional argument that stands after an option.
    options = commands.choices[command].parse_intermixed_args(arguments[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name from a sheet or a screen may be beyond the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return functions[command](options)
    except (MemwError, OSError) as error:
        print(f"memw {command}: {error}", file=sys.stderr)
        return getattr(error, "exit_code", FAILED)
    except KeyboardInterrupt:
        return INTERRUPTED


def routine(options: Namespace) -> int:
    """Print a task's routine, as a text that `memw run` takes."""
    from memw_nb.cli.tasks import print_routine  # `doctor` must start even where the libraries do not

    return print_routine(options)


def run(options: Namespace) -> int:
    """Open a program and run a routine's file or a remembered task in it, unattended."""
    from memw_nb.cli.tasks import run_task

    return run_task(options)


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _add_run_arguments(add: Callable[..., object]) -> None:
    add("source", type=_path, metavar="FILE|MEMORY", help="a routine's file, or a memory's folder")
    add("task", nargs="?", metavar="TASK", help="the task's wording, with its values; a file needs none")
    add("--desktop", choices=["local", "virtual", "browser", "sandbox"], default="local", help="default: local")
    add("--url", metavar="ADDRESS", help="for the browser: the page to begin on")
    add("--profile", type=_path, metavar="FOLDER", help="for the browser: a profile that is logged in")
    add("--downloads", type=_path, metavar="FOLDER", help="for the browser: where files go (default: here)")
    add("--no-sandbox", action="store_true", help="for the browser: run without its sandbox, on pages that you trust")
    add("--launch", metavar="COMMAND", help="the program to open first; it is not given to a shell")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="never a secret: use MEMW_SECRET_<NAME>")
    add("--approve", action="append", default=[], metavar="STEP", help="for a file: allow the step of this text")
    add("--look", action="append", default=[], metavar="OPTION=VALUE", help="for the sandbox, such as theme=dark")
    add("--report", type=_path, metavar="FILE", help="write the run as an HTML page")
    add("--rows", type=_path, metavar="FILE", help="do the task for each row of a CSV or .xlsx file")
    add("--out", type=_path, metavar="FILE", help="for --rows: where each row's status and values go, .csv or .xlsx")
    add("--log", type=_path, metavar="FILE", help="for --rows: go on where the last run with this log ended")
    add("--encoding", metavar="NAME", help="for --rows: that of a CSV file which is not UTF-8, such as cp1251")
    add("--hidden-rows", choices=["skip", "run"], help="for --rows: what to do with the rows that a workbook hides")
    add("--max-steps", type=int, help="default: 50 more than the routine's own")
    add("--max-seconds", type=float, default=600, help="default: 600, for each row")
    add("--dry-run", action="store_true", help="say what would be done, and touch nothing")
    add("--no-learn", action="store_true", help="leave the memory as it is")
