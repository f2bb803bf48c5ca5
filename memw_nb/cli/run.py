"""Open a program and run a remembered task in it, unattended."""

import argparse
import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import memw_nb as mw

EXIT_CODES = {"done": 0, "error": 1, "stuck": 3, "needs_approval": 4, "out_of_steps": 5, "stopped": 6, "paused": 130}
BAD_USAGE = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("memory", type=Path, metavar="MEMORY", help="the memory's folder")
    add("task", metavar="TASK")
    add("--desktop", choices=["local", "virtual", "browser", "sandbox"], default="local", help="default: local")
    add("--url", metavar="ADDRESS", help="for the browser: the page to begin on")
    add("--profile", type=Path, metavar="FOLDER", help="for the browser: a profile that is logged in")
    add("--downloads", type=Path, metavar="FOLDER", help="for the browser: where files go (default: here)")
    add("--launch", metavar="COMMAND", help="the program to open first; it is not given to a shell")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="never a secret: use MEMW_SECRET_<NAME>")
    add("--look", action="append", default=[], metavar="OPTION=VALUE", help="for the sandbox, such as theme=dark")
    add("--report", type=Path, metavar="FILE", help="write the run as an HTML page")
    add("--max-steps", type=int, help="default: 50 more than the routine's own")
    add("--max-seconds", type=float, default=600)
    add("--dry-run", action="store_true", help="say what would be done, and touch nothing")
    add("--no-learn", action="store_true", help="leave the memory as it is")
    parser.epilog = "Exit codes: 0 done, 1 error, 2 bad usage, 3 stuck, 4 needs approval, 5 out of budget, 6 stopped."


def main(options: argparse.Namespace) -> int:
    if not (options.memory.expanduser() / "memory.sqlite").is_file():
        return _refuse(f"{options.memory} is not a memory's folder")
    with mw.Memory(options.memory) as memory:
        try:
            params = _checked_params(memory, options)
            desktop = _desktop(options)
        except (ValueError, TypeError, mw.MemwError) as error:
            if isinstance(error, RuntimeError):
                raise
            return _refuse(str(error))
        with desktop:
            if options.launch:
                desktop.launch(shlex.split(options.launch) if sys.platform != "win32" else options.launch)
            agent = mw.Agent(memory, desktop, learn=not options.no_learn)
            try:
                run = agent.run(
                    options.task, params, options.max_steps, max_seconds=options.max_seconds, dry_run=options.dry_run
                )
            except KeyboardInterrupt:  # the steps so far are still reported
                if (run := agent.last_run) is None:
                    raise
    for number, step in enumerate(run.steps):
        print(f"{number}. {step.words}{f': {step.fault}' if step.fault else ''}")
    for path in run.downloads:
        print(f"downloaded: {path}")
    print(f"{run.status}: {run.reason}", file=sys.stdout if run.status == "done" else sys.stderr)
    if options.report:
        run.save(options.report)
    return 0 if options.dry_run and run._would_finish else EXIT_CODES[run.status]


def _checked_params(memory: Any, options: argparse.Namespace) -> dict[str, str]:
    """All that can be wrong is found before the program is opened."""
    from memw_nb.agent.agent import prepare

    params, shown = _pairs(options.param, "--param"), mw.routine(memory, options.task).defaults
    if secret := next((name for name in params if name in shown and shown[name] is None), None):
        raise ValueError(
            f"{secret!r} is a secret, and others can read a command line. Set MEMW_SECRET_{secret.upper()}, "
            f"or store it with: keyring set memw_nb {secret}"
        )
    if prepare(memory, options.task, params, [mw.policies.memory], options.max_steps, options.max_seconds)[1].spoken:
        raise ValueError(
            "The task's words hold a secret, and others can read a command line. Write <secret:NAME> there."
        )
    return params


def _desktop(options: argparse.Namespace) -> Any:
    if options.look and options.desktop != "sandbox":
        raise ValueError("--look is for --desktop sandbox")
    if options.desktop == "browser":
        if options.launch or not options.url:
            raise ValueError("--desktop browser takes --url with the page to begin on, and no --launch")
        return mw.BrowserDesktop(options.url, profile=options.profile, downloads=options.downloads or ".")
    if options.url or options.profile or options.downloads:
        raise ValueError("--url, --profile and --downloads are for --desktop browser")
    if options.desktop != "sandbox":
        return mw.LocalDesktop() if options.desktop == "local" else mw.VirtualDesktop()
    if options.launch:
        raise ValueError("The sandbox runs only the demo app: --launch needs --desktop local or virtual")
    look: dict[str, Any] = {"folder": ".", **_pairs(options.look, "--look")}
    for name, value in look.items():
        with suppress(ValueError):
            look[name] = value if name in ("folder", "password") else json.loads(value)
    return mw.Sandbox(**look)


def _pairs(given: list[str], flag: str) -> dict[str, str]:
    if not all("=" in pair[1:] for pair in given):
        raise ValueError(f"{flag} takes NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given)


def _refuse(why: str) -> int:
    print(f"memw run: {why}", file=sys.stderr)
    return BAD_USAGE
