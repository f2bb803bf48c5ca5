"""Open a program and run a routine's file or a remembered task in it, unattended."""

import argparse
import json
import re
import shlex
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import memw_nb as mw
from memw_nb import limits
from memw_nb.errors import suggest

EXIT_CODES = {"done": 0, "error": 1, "stuck": 3, "needs_approval": 4, "out_of_steps": 5, "stopped": 6, "paused": 130}
BAD_USAGE, UNKNOWN = 2, 7
_STANDS_FOR = re.compile(r"\{.+\}|<secret:.+>")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="FILE|MEMORY", help="a routine's file, or a memory's folder")
    add("task", nargs="?", metavar="TASK", help="the task's wording, with its values; a file needs none")
    add("--desktop", choices=["local", "virtual", "browser", "sandbox"], default="local", help="default: local")
    add("--url", metavar="ADDRESS", help="for the browser: the page to begin on")
    add("--profile", type=Path, metavar="FOLDER", help="for the browser: a profile that is logged in")
    add("--downloads", type=Path, metavar="FOLDER", help="for the browser: where files go (default: here)")
    add("--no-sandbox", action="store_true", help="for the browser: run without its sandbox, on pages that you trust")
    add("--launch", metavar="COMMAND", help="the program to open first; it is not given to a shell")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="never a secret: use MEMW_SECRET_<NAME>")
    add("--approve", action="append", default=[], metavar="STEP", help="for a file: allow the step of this text")
    add("--look", action="append", default=[], metavar="OPTION=VALUE", help="for the sandbox, such as theme=dark")
    add("--report", type=Path, metavar="FILE", help="write the run as an HTML page")
    add("--rows", type=Path, metavar="FILE", help="do the task for each row of a CSV or .xlsx file")
    add("--out", type=Path, metavar="FILE", help="for --rows: where each row's status and values go, .csv or .xlsx")
    add("--log", type=Path, metavar="FILE", help="for --rows: go on where the last run with this log ended")
    add("--encoding", metavar="NAME", help="for --rows: that of a CSV file which is not UTF-8, such as cp1251")
    add("--hidden-rows", choices=["skip", "run"], help="for --rows: what to do with the rows that a workbook hides")
    add("--max-steps", type=int, help="default: 50 more than the routine's own")
    add("--max-seconds", type=float, default=600, help="default: 600, for each row")
    add("--dry-run", action="store_true", help="say what would be done, and touch nothing")
    add("--no-learn", action="store_true", help="leave the memory as it is")
    parser.epilog = (
        "Exit codes: 0 done, 1 error, 2 bad usage, 3 stuck, 4 needs approval, 5 out of budget, 6 stopped, "
        "7 a row's outcome is unknown."
    )


def main(options: argparse.Namespace) -> int:
    from memw_nb.agent.run import Budget

    with ExitStack() as stack:
        try:
            budget = Budget(options.max_steps, options.max_seconds)
            memory = stack.enter_context(_memory(options))
            params = _checked_params(memory, options)
            batch = _checked_rows(memory, options, params)
            if batch and options.dry_run:
                return _show_rows(batch)
            desktop = stack.enter_context(_desktop(options))
        except (ValueError, TypeError, mw.MemwError) as error:
            if isinstance(error, RuntimeError):
                raise
            return _refuse(str(error))
        if options.launch:
            desktop.launch(shlex.split(options.launch) if sys.platform != "win32" else options.launch)
        is_file = not is_memory(options.source)
        approve = partial(_is_approved, options.approve) if is_file else None
        agent = mw.Agent(memory, desktop, approve=approve, learn=not (options.no_learn or is_file))
        return _run_rows(agent, batch, budget, options) if batch else _run_once(agent, params, options)


def is_memory(path: Path) -> bool:
    return (path.expanduser() / "memory.sqlite").is_file()


def _memory(options: argparse.Namespace) -> Any:
    """For a file, one that holds its routine and nothing else. Without a task, the file's wording becomes the task."""
    if is_memory(options.source):
        if options.task is None or options.approve:
            raise ValueError("A memory takes a TASK, and no --approve: it keeps the approvals that a person gave it")
        return mw.Memory(options.source)
    from memw_nb.routines.language.routine import steps_in

    routine, memory = _read_routine(options.source.expanduser()), mw.Memory()
    if stray := next((step for step in options.approve if step not in steps_in(routine)), None):
        raise ValueError(f"--approve names no step of the routine: {stray}. {suggest(stray, steps_in(routine))}")
    if options.dry_run and not options.rows:
        raise ValueError("--dry-run goes through remembered screens, and a file has none. With --rows it checks those")
    memory.add(routine)
    options.task = options.task or routine.task
    return memory


def _read_routine(file: Path) -> Any:
    if not file.is_file():
        raise ValueError(f"{file} is not a memory's folder, and no routine's file")
    if file.stat().st_size > 4 * limits.ROUTINE_CHARACTERS:  # UTF-8 has at most four bytes a character
        raise ValueError(f"{file} is too long for a routine: the limit is {limits.ROUTINE_CHARACTERS:,} characters")
    try:
        return mw.Routine(file.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8. Save it as plain text in that encoding") from None
    except ValueError as error:
        raise ValueError(f"{file}, {error}") from None


def _is_approved(steps: list[str], proposal: Any) -> bool:
    """A step is named by its text, since after an edit of the file its number may be another step's."""
    from memw_nb.agent.guard import step_behind

    if (step := step_behind(proposal)) and step not in steps:
        print(f"To allow this step, add: --approve {_quoted(step)}", file=sys.stderr)
    return step in steps


def _quoted(step: str) -> str:
    """For a shell. Double quotes keep a routine's single ones readable."""
    return shlex.quote(step) if re.search(r'["$`\\!]', step) else f'"{step}"'


def _run_once(agent: Any, params: dict[str, str], options: argparse.Namespace) -> int:
    from memw_nb.agent.report import caption

    try:
        run = agent.run(
            options.task, params, options.max_steps, max_seconds=options.max_seconds, dry_run=options.dry_run
        )
    except KeyboardInterrupt:  # the steps so far are still reported
        if (run := agent.last_run) is None:
            raise
    for step in run.steps:
        print(f"{caption(step)}{f': {step.fault}' if step.fault else ''}")
    for path in run.downloads:
        print(f"downloaded: {path}")
    print(f"{run.status}: {run.reason}", file=sys.stdout if run.status == "done" else sys.stderr)
    if options.report:
        run.save(options.report)
    return 0 if run.would_finish else EXIT_CODES[run.status]


def _checked_params(memory: Any, options: argparse.Namespace) -> dict[str, str]:
    """All that can be wrong is found before the program is opened."""
    from memw_nb.agent.preparation import prepare
    from memw_nb.routines.library import known

    params, found = _pairs(options.param, "--param"), known(memory, options.task)
    secrets = [name for name, default in found.routine.defaults.items() if default is None]
    if secret := next((name for name in params if name in secrets), None):
        raise ValueError(
            f"{secret!r} is a secret, and others can read a command line. Set MEMW_SECRET_{secret.upper()}, "
            f"or store it with: keyring set memw_nb {secret}"
        )
    if any(name in secrets and not _STANDS_FOR.fullmatch(text) for name, text in found.values.items()):
        raise ValueError(
            "The task's words hold a secret, and others can read a command line. Write <secret:NAME> there."
        )
    if not options.rows:
        given = {*params, *found.values, *found.routine.defaults}
        if lacking := next((name for name in found.routine.params if name not in given), None):
            raise ValueError(f"{{{lacking}}} has no value. Give it in TASK, with --param {lacking}=VALUE, or in --rows")
        prepare(memory, options.task, params, [mw.policies.memory])
    return params


def _checked_rows(memory: Any, options: argparse.Namespace, params: dict[str, str]) -> Any:
    """None without --rows."""
    if not options.rows:
        if options.out or options.log or options.encoding or options.hidden_rows:
            raise ValueError("--out, --log, --encoding and --hidden-rows are for --rows")
        return None
    from memw_nb.agent.batch import prepare_rows
    from memw_nb.rows.reader import FileOptions
    from memw_nb.rows.results import require_writable

    if not (options.out or options.dry_run) or options.report:
        raise ValueError("--rows takes --out with a file for the results, or --dry-run; and no --report")
    files = [file.expanduser().resolve() for file in (options.rows, options.out, options.log) if file]
    if len(set(files)) < len(files):
        raise ValueError("--rows, --out and --log must be different files")
    if options.out:
        require_writable(options.out.expanduser())
    how = FileOptions(options.encoding, options.hidden_rows)
    return prepare_rows(memory, options.task, options.rows, options.log, params, [mw.policies.memory], how)


def _show_rows(batch: Any) -> int:
    """A dry run. --out is left as it is: it may hold the results of a real one."""
    for job, reason in zip(batch.jobs, batch.dry_run().reason, strict=True):
        print(f"{job.row.where}: {reason}")
    return 0


def _run_rows(agent: Any, batch: Any, budget: Any, options: argparse.Namespace) -> int:
    """The exit code is that of the first row which is not done."""
    from memw_nb.agent.agent import row_hooks
    from memw_nb.rows.results import write_results

    reset = partial(agent.desktop.open, options.url) if options.desktop == "browser" else None
    try:
        batch.run(row_hooks(agent, options.task, reset, None, budget))
    except KeyboardInterrupt:  # the rows so far are still written
        write_results(batch.table(), options.out.expanduser())
        raise
    results = batch.table()
    print(", ".join(f"{count} {status}" for status, count in results.status.value_counts().items()) or "no rows")
    for file in write_results(results, options.out.expanduser()):
        print(f"written: {file}")
    for number, (status, reason) in enumerate(zip(results.status, results.reason, strict=True), 1):
        if status != "done":
            print(f"row {number} is {status}: {reason}", file=sys.stderr)
            return (EXIT_CODES | {"unknown": UNKNOWN}).get(status, EXIT_CODES["stuck"])
    return 0


def _desktop(options: argparse.Namespace) -> Any:
    if options.look and options.desktop != "sandbox":
        raise ValueError("--look is for --desktop sandbox")
    if options.desktop == "browser":
        if options.launch or not options.url:
            raise ValueError("--desktop browser takes --url with the page to begin on, and no --launch")
        folder, sandbox = options.downloads or ".", not options.no_sandbox
        return mw.BrowserDesktop(options.url, profile=options.profile, downloads=folder, sandbox=sandbox)
    if options.url or options.profile or options.downloads or options.no_sandbox:
        raise ValueError("--url, --profile, --downloads and --no-sandbox are for --desktop browser")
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
