"""Print a task's routine, as a text that `memw run` takes."""

import argparse
import sys
from pathlib import Path

import memw_nb as mw
from memw_nb.cli.run import BAD_USAGE, is_memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("memory", type=Path, metavar="MEMORY", help="the memory's folder")
    parser.add_argument("task", metavar="TASK")


def main(options: argparse.Namespace) -> int:
    try:
        if not is_memory(options.memory):
            raise ValueError(f"{options.memory} is not a memory's folder")
        with mw.Memory(options.memory) as memory:
            sys.stdout.buffer.write(str(mw.routine(memory, options.task)).encode())  # UTF-8, whatever the locale
    except ValueError as error:
        print(f"memw routine: {error}", file=sys.stderr)
        return BAD_USAGE
    return 0
