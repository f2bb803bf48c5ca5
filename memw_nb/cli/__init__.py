"""The memw command."""

import argparse
import io
import sys
from collections.abc import Sequence

from memw_nb import __version__
from memw_nb.cli import demo, doctor, notebooks, routine, run
from memw_nb.errors import MemwError

COMMANDS = {"demo": demo, "doctor": doctor, "notebooks": notebooks, "routine": routine, "run": run}
FAILED, INTERRUPTED = 1, 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("memw", description="GUI agents that remember.")
    parser.add_argument("--version", action="version", version=f"memw_nb {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    arguments = sys.argv[1:] if arguments is None else arguments
    command = parser.parse_known_args(arguments)[0].command
    # Only a parser without commands finds an optional argument that stands after an option.
    options = commands.choices[command].parse_intermixed_args(arguments[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name from a sheet or a screen may be beyond the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return COMMANDS[command].main(options)
    except (MemwError, OSError) as error:
        print(f"memw {command}: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
