"""One task for each of many rows, and each row at most once."""

import json
import os
import re
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd

from memw_nb.agent.policies import Policy
from memw_nb.agent.preparation import needs_demonstration, parameters_of, prepare
from memw_nb.agent.run import Run
from memw_nb.display import progress
from memw_nb.errors import FormatError, MemwError
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.routines.language.routine import optional_params
from memw_nb.routines.library import UnknownTask, known
from memw_nb.routines.queries.surroundings import held_by
from memw_nb.rows.jobs import COLUMN, Job, give_keys, plan
from memw_nb.rows.log import Outcome, RowLog
from memw_nb.rows.reader import FileOptions, Rows
from memw_nb.rows.results import results_table
from memw_nb.sessions.actions import placeholder
from memw_nb.sessions.wording import sounds_secret

DONE, UNKNOWN, NOT_RUN = "done", "unknown", "not_run"
BEGUN = "it was begun, and interrupted before its outcome was known"
EARLIER = "done earlier"
NOT_REACHED = "the rows were interrupted before this one"
LONG_SECRET = 8
"""From so many characters on, a secret is taken out even from within a word."""


@dataclass
class Hooks:
    start: Callable[[Job, Callable[[], None]], Run]
    """Gives a paused run for a row. The run calls the second argument before any input that it sends."""
    is_clear: Callable[[], bool]
    """False if an earlier call may have left a row half entered."""
    reset: Callable[[], object] | None = None
    already_done: Callable[[dict[str, str]], object] | None = None


class Halt(Exception):
    """Why no further row is begun."""


class Batch:
    """Checked rows, and what has become of each."""

    def __init__(self, jobs: list[Job], log: RowLog) -> None:
        self.jobs, self._log = jobs, log
        self._outcomes: dict[str, Outcome] = {}
        """Those of the rows that sent no input. The log has the others."""
        self._halted = NOT_REACHED
        self.current: Job | None = None
        self._began: dict[str, float] = {}
        self._begun: Outcome | None = None
        self._is_clear = True
        secrets = {cell.strip(): name for job in jobs for name, cell in job.secrets.items() if cell.strip()}
        self._secrets = dict(sorted(secrets.items(), key=lambda pair: -len(pair[0])))
        log.read()
        give_keys(jobs, next(iter(log.outcomes), ""))
        self._require_logged_rows()

    def table(self) -> pd.DataFrame:
        outcomes = self._log.outcomes | self._outcomes
        return results_table(self.jobs, [outcomes.get(job.key, Outcome(NOT_RUN, self._halted)) for job in self.jobs])

    def dry_run(self) -> pd.DataFrame:
        """What each row would be given, or why the log keeps it back. Nothing is written."""
        outcomes = []
        for job in self.jobs:
            values = {name: job.public.get(name, placeholder(name)) for name in job.params}
            due = Outcome(NOT_RUN, self._scrub(f"it would type {json.dumps(values, ensure_ascii=False)}"))
            logged = self._log.outcomes.get(job.key, due)
            outcomes.append(replace(logged, reason=EARLIER) if logged.status == DONE else logged)
        return results_table(self.jobs, outcomes)

    def run(self, hooks: Hooks) -> pd.DataFrame:
        with closing(self.runs(hooks, progress(self.jobs, "rows"))) as runs:
            for run in runs:
                run.resume()
        return self.table()

    def runs(self, hooks: Hooks, jobs: Iterable[Job]) -> Generator[Run, None, None]:
        """A paused run for each row that is due. Asking for the next one notes how the last has ended."""
        with self._log.opened():
            self._require_logged_rows()
            last = next(reversed(self._log.outcomes.values()), None)
            self._is_clear = hooks.is_clear() and (last is None or last.finished)
            self._halted = NOT_REACHED
            for key, outcome in list(self._log.outcomes.items()):
                if outcome.status == DONE and outcome.reason != EARLIER and key not in self._began:
                    self._log.write(key, replace(outcome, reason=EARLIER))
            try:
                if not self._is_clear and hooks.reset:
                    self._reset(hooks.reset)
                for job in jobs:
                    if self._is_due(job, hooks):
                        self.current, run = job, self._begin(job, hooks)
                        yield run
                        self._end(job, run, hooks)
            except Halt as halt:
                self._halted = self._scrub(str(halt))
            finally:
                self.current = None

    def _require_logged_rows(self) -> None:
        """Raise FormatError if a done row is missing: once changed, as by dropped zeros, it would be done again."""
        keys = {job.key for job in self.jobs}
        if gone := [key for key, outcome in self._log.outcomes.items() if outcome.status == DONE and key not in keys]:
            raise FormatError(
                f"The log {self._log.path} has {len(gone)} done rows that are not among these, as in {gone[0][:200]}. "
                "If they were changed, they would be done twice. Put them back; or, for other rows, use another log."
            )

    def _is_due(self, job: Job, hooks: Hooks) -> bool:
        """Whether a row is to be run. One that has sent input is, only if `already_done` says that it did not take."""
        if (outcome := self._log.outcomes.get(job.key)) is None or outcome.status == DONE:
            return outcome is None
        answer = self._ask(job, outcome, hooks)
        if answer:
            self._log.write(job.key, replace(outcome, status=DONE, reason="already_done says that it is done"))
        return answer is False

    def _ask(self, job: Job, outcome: Outcome, hooks: Hooks) -> bool | None:
        try:
            answer = hooks.already_done(dict(job.row.cells)) if hooks.already_done else None
            return None if answer is None else bool(answer)
        except Exception as error:
            reason = self._scrub(f"{outcome.reason}; already_done raised {type(error).__name__}: {error}")
            self._outcomes[job.key] = replace(outcome, reason=reason)
            return None

    def _begin(self, job: Job, hooks: Hooks) -> Run:
        def note_input() -> None:
            """The run calls it, so the log also learns of a run that a person resumes later."""
            if (logged := self._log.outcomes.get(job.key)) is None or logged is not self._begun:
                self._begun = replace(Outcome(UNKNOWN, BEGUN, **self._timing(job, run)), seconds=None)
                self._log.write(job.key, self._begun)

        self._began[job.key] = time.time()
        try:
            run = hooks.start(job, note_input)
        except (MemwError, ValueError) as error:
            raise Halt(f"{job.row.where} could not be begun: {error}") from None
        if not self._is_clear and (doubt := _sign_of_unfinished_row(run)):
            run.stop()
            raise Halt(f"an earlier row was left unfinished, and {doubt}. Clear the screen, or give reset=")
        self._outcomes.pop(job.key, None)
        run._when_done = partial(self._note_done, job, run)
        return run

    def _note_done(self, job: Job, run: Run) -> None:
        """Log a row as done. Its run calls this, also when a person ends it after the rows have gone on."""
        self._outcomes.pop(job.key, None)
        self._log.write(job.key, self._outcome(job, run))

    def _end(self, job: Job, run: Run, hooks: Hooks) -> None:
        if run.status == DONE:
            self._is_clear = True
            return
        self._is_clear, outcome = False, self._outcome(job, run)
        if job.key in self._log.outcomes:
            self._log.write(job.key, outcome)
        else:
            self._outcomes[job.key] = outcome
        if outcome.status == UNKNOWN and (answer := self._ask(job, outcome, hooks)) is not None:
            said = f"already_done says that it is {'done' if answer else 'not done'}, after: {self._scrub(run.reason)}"
            self._log.write(job.key, replace(outcome, status=DONE if answer else run.status, reason=said))
        if run.status in ("stopped", "paused"):
            raise Halt("a person stopped the rows before this one")
        if hooks.reset is None:
            raise Halt(f"{job.row.where} ended as {run.status}, and there is no reset to clear the screen")
        self._reset(hooks.reset)

    def _reset(self, reset: Callable[[], object]) -> None:
        try:
            reset()
        except Exception as error:
            raise Halt(f"reset raised {type(error).__name__}: {error}") from None
        self._is_clear = True

    def _timing(self, job: Job, run: Run) -> dict[str, Any]:
        began = self._began[job.key]
        started = datetime.fromtimestamp(began).astimezone().isoformat(timespec="seconds")
        return {"started": started, "seconds": round(time.time() - began, 2), "run": run.loop.journal.session}

    def _outcome(self, job: Job, run: Run) -> Outcome:
        timing = self._timing(job, run)

        def scrub(text: object) -> str:
            return self._scrub(run.loop.params.scrub(str(text)))

        values = {
            name: scrub(value) if isinstance(value, str) else value.map(scrub).rename(columns=scrub)
            for name, value in run.values.items()
        }
        if run.status != DONE and run.loop.interpreter.may_have_saved:
            return Outcome(UNKNOWN, f"it may have been saved, but {scrub(run.reason)}", values, **timing)
        return Outcome(run.status, scrub(run.reason), values, finished=run.status == DONE, **timing)

    def _scrub(self, text: str) -> str:
        """A text without any row's secrets, since the screen may show those of another row."""
        for secret, name in self._secrets.items():
            if secret in text:
                whole = re.escape(secret) if len(secret) >= LONG_SECRET else rf"(?<!\w){re.escape(secret)}(?!\w)"
                text = f"<secret:{name}>".join(re.split(whole, text))
        return text


def prepare_rows(
    memory: Memory,
    task: str,
    rows: Rows,
    log: str | os.PathLike[str] | None,
    fixed: Mapping[str, str],
    chosen: list[Policy],
    options: FileOptions,
) -> Batch:
    """The checked rows; or an error, before the first action. `fixed` has the parameters that no column gives."""
    try:
        found = known(memory, task)
        shown, spoken, optional = parameters_of(found), found.values, optional_params(found.routine)
    except UnknownTask:
        if needs_demonstration(chosen):
            raise
        shown = {name: None if sounds_secret(name) else "" for name in COLUMN.findall(task)}
        spoken, optional = {}, set()
    jobs = plan(task, shown, spoken, rows, fixed, optional, options)
    name = prepare(memory, task, jobs[0].params, chosen)[1] if jobs else task
    return Batch(jobs, RowLog(log if jobs else None, name))


def _sign_of_unfinished_row(run: Run) -> str | None:
    """Why the screen on which a run would begin may hold a half-entered record; None if nothing suggests that."""

    def field_texts(screen: Screen) -> set[str]:
        return {held_by(screen, token) for token in screen.tokens if token.kind == "field"} - {""}

    proposal, found = run.propose(), run.loop.known
    due = proposal._advice.line if proposal and proposal.action and proposal._advice else None
    first = next((line for line in found.routine._lines if not str(line).startswith("wait")), None)
    if not proposal or not due or not first or due.number > first.number:
        return "the screen is not where the task begins"
    event = found.event_of(first)
    held = field_texts(proposal.screen) - (field_texts(event.before) if event else set())
    return "a field holds text that it did not hold in the demonstration" if held else None
