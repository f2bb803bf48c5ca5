"""`memw run` and `memw routine`. All that can be wrong is found before a program is opened."""

import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import memw_nb as mw
from memw_nb.agent.agent import Agent, row_hooks
from memw_nb.agent.batch import Batch, prepare_rows
from memw_nb.agent.guard import step_behind
from memw_nb.agent.history import Proposal
from memw_nb.agent.preparation import prepare
from memw_nb.agent.report import caption
from memw_nb.agent.run import Budget
from memw_nb.demo_app.look import from_texts
from memw_nb.errors import MemwError, suggest
from memw_nb.limits import ROUTINE_CHARACTERS
from memw_nb.memory.memory import Memory
from memw_nb.memory.schema import DATABASE
from memw_nb.routines.language.routine import Routine, steps_in
from memw_nb.routines.library import known
from memw_nb.rows.reader import FileOptions
from memw_nb.rows.results import require_writable, write_results

CODES = {"done": 0, "error": 1, "stuck": 3, "needs_approval": 4, "out_of_steps": 5, "stopped": 6, "unknown": 7}
CODES["paused"] = 130


class BadUsage(MemwError):
    exit_code = 2


@contextmanager
def _checking() -> Iterator[None]:
    """An error in here is the caller's, unless it is a desktop's."""
    try:
        yield
    except (ValueError, TypeError, MemwError) as error:
        raise error if isinstance(error, RuntimeError) else BadUsage(error) from None


def print_routine(options: Namespace) -> int:
    if not (options.source / DATABASE).is_file():
        raise BadUsage(f"{options.source} is not a memory's folder")
    with _checking(), Memory(options.source) as memory:
        sys.stdout.buffer.write(str(mw.routine(memory, options.task)).encode())  # UTF-8, whatever the locale
    return 0


def run_task(options: Namespace) -> int:
    is_file = not (options.source / DATABASE).is_file()
    with ExitStack() as stack:
        with _checking():
            budget = Budget(options.max_steps, options.max_seconds)
            _check_combination(options, is_file)
            memory = stack.enter_context(_memory_of_file(options) if is_file else Memory(options.source))
            params = _params(memory, options)
            batch = _rows(memory, options, params) if options.rows else None
            if batch and options.dry_run:  # --out is left as it is: it may hold the results of a real run
                for job, reason in zip(batch.jobs, batch.dry_run().reason, strict=True):
                    print(f"{job.row.where}: {reason}")
                return 0
            desktop = stack.enter_context(_desktop(options))
        if options.launch:
            desktop.launch(shlex.split(options.launch) if sys.platform != "win32" else options.launch)
        approve = partial(_is_approved, options.approve) if is_file else None
        agent = Agent(memory, desktop, approve=approve, learn=not (options.no_learn or is_file))
        return _run_rows(agent, batch, budget, options) if batch else _run_once(agent, params, options)


def _check_combination(given: Namespace, is_file: bool) -> None:
    is_browser = given.desktop == "browser"
    if is_file and not given.source.is_file():
        raise ValueError(f"{given.source} is not a memory's folder, and no routine's file")
    if not is_file and (given.task is None or given.approve):
        raise ValueError("A memory takes a TASK, and no --approve: it keeps the approvals that a person gave it")
    if is_file and given.dry_run and not given.rows:
        raise ValueError("--dry-run goes through remembered screens, and a file has none. With --rows it checks those")
    if given.rows and (given.report or not (given.out or given.dry_run)):
        raise ValueError("--rows takes --out with a file for the results, or --dry-run; and no --report")
    if is_browser and not given.url:
        raise ValueError("--desktop browser takes --url with the page to begin on")
    for names, partner, has_partner in (
        (("out", "log", "encoding", "hidden_rows"), "--rows", given.rows),
        (("url", "profile", "downloads", "no_sandbox"), "--desktop browser", is_browser),
        (("look",), "--desktop sandbox", given.desktop == "sandbox"),
        (("launch",), "--desktop local or virtual", given.desktop in ("local", "virtual")),
    ):
        if not has_partner and (name := next(filter(vars(given).get, names), None)):
            raise ValueError(f"--{name.replace('_', '-')} is for {partner}")


def _memory_of_file(options: Namespace) -> Memory:
    """One that holds the file's routine and nothing else. Without a task, the routine's wording becomes the task."""
    if (file := options.source).stat().st_size > 4 * ROUTINE_CHARACTERS:  # UTF-8 has at most four bytes a character
        raise ValueError(f"{file} is too long for a routine: the limit is {ROUTINE_CHARACTERS:,} characters")
    try:
        routine = Routine(file.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8. Save it as plain text in that encoding") from None
    except ValueError as error:
        raise ValueError(f"{file}, {error}") from None
    if stray := next((step for step in options.approve if step not in steps_in(routine)), None):
        raise ValueError(f"--approve names no step of the routine: {stray}. {suggest(stray, steps_in(routine))}")
    (memory := Memory()).add(routine)
    options.task = options.task or routine.task
    return memory


def _params(memory: Memory, options: Namespace) -> dict[str, str]:
    params, found = _pairs(options.param, "--param"), known(memory, options.task)
    secrets = [name for name, default in found.routine.defaults.items() if default is None]
    if secret := next((name for name in params if name in secrets), None):
        way = f"Set MEMW_SECRET_{secret.upper()}, or store it with: keyring set memw_nb {secret}"
        raise ValueError(f"{secret!r} is a secret, and others can read a command line. {way}")
    if any(name in secrets and not re.fullmatch(r"\{.+\}|<secret:.+>", text) for name, text in found.values.items()):
        raise ValueError("The task's words hold a secret, and others can read a command line. Write <secret:NAME>.")
    if not options.rows:
        given = {*params, *found.values, *found.routine.defaults}
        if lacking := next((name for name in found.routine.params if name not in given), None):
            raise ValueError(f"{{{lacking}}} has no value. Give it in TASK, with --param {lacking}=VALUE, or in --rows")
        prepare(memory, options.task, params, [mw.policies.memory])
    return params


def _rows(memory: Memory, options: Namespace, params: dict[str, str]) -> Batch:
    files = [file.resolve() for file in (options.rows, options.out, options.log) if file]
    if len(set(files)) < len(files):
        raise ValueError("--rows, --out and --log must be different files")
    if options.out:
        require_writable(options.out)
    how = FileOptions(options.encoding, options.hidden_rows)
    return prepare_rows(memory, options.task, options.rows, options.log, params, [mw.policies.memory], how)


def _desktop(options: Namespace) -> Any:
    if options.desktop == "browser":
        folder, sandbox = options.downloads or ".", not options.no_sandbox
        return mw.BrowserDesktop(options.url, profile=options.profile, downloads=folder, sandbox=sandbox)
    if options.desktop != "sandbox":
        return mw.LocalDesktop() if options.desktop == "local" else mw.VirtualDesktop()
    return mw.Sandbox(**from_texts({"folder": ".", **_pairs(options.look, "--look")}))


def _pairs(given: list[str], flag: str) -> dict[str, str]:
    if not all("=" in pair[1:] for pair in given):
        raise ValueError(f"{flag} takes NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given)


def _is_approved(steps: list[str], proposal: Proposal) -> bool:
    """A step is named by its text, since after an edit of the file its number may be another step's."""
    if (step := step_behind(proposal)) and step not in steps:
        # For a shell. Double quotes keep a routine's single ones readable.
        quoted = shlex.quote(step) if re.search(r'["$`\\!]', step) else f'"{step}"'
        print(f"To allow this step, add: --approve {quoted}", file=sys.stderr)
    return step in steps


def _run_once(agent: Agent, params: dict[str, str], given: Namespace) -> int:
    try:
        run = agent.run(given.task, params, given.max_steps, max_seconds=given.max_seconds, dry_run=given.dry_run)
    except KeyboardInterrupt:  # the steps so far are still reported
        if agent.last_run is None:
            raise
        run = agent.last_run
    for step in run.steps:
        print(f"{caption(step)}{f': {step.fault}' if step.fault else ''}")
    for path in run.downloads:
        print(f"downloaded: {path}")
    print(f"{run.status}: {run.reason}", file=sys.stdout if run.status == "done" else sys.stderr)
    if given.report:
        run.save(given.report)
    return 0 if run.would_finish else CODES[run.status]


def _run_rows(agent: Any, batch: Batch, budget: Budget, options: Namespace) -> int:
    """The exit code is that of the first row which is not done."""
    reset = partial(agent.desktop.open, options.url) if options.desktop == "browser" else None
    try:
        results = batch.run(row_hooks(agent, options.task, reset, None, budget))
    except KeyboardInterrupt:  # the rows so far are still written
        write_results(batch.table(), options.out)
        raise
    print(", ".join(f"{count} {status}" for status, count in results.status.value_counts().items()) or "no rows")
    for file in write_results(results, options.out):
        print(f"written: {file}")
    for number, (status, reason) in enumerate(zip(results.status, results.reason, strict=True), 1):
        if status != "done":
            print(f"row {number} is {status}: {reason}", file=sys.stderr)
            return CODES.get(status, CODES["stuck"])
    return 0
