"""One task for each of many rows, and each row at most once."""

import re
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from memw_nb.agent.desktop import is_input
from memw_nb.agent.run import Run
from memw_nb.display import progress
from memw_nb.errors import FormatError, MemwError
from memw_nb.perception.screen import Screen
from memw_nb.routines.readback import held_by
from memw_nb.rows.jobs import Job
from memw_nb.rows.log import Outcome, RowLog
from memw_nb.rows.results import results_table

DONE, UNKNOWN, NOT_RUN = "done", "unknown", "not_run"
BEGUN = Outcome(UNKNOWN, "it was begun, and interrupted before its outcome was known")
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
        self._is_clear = True
        secrets = {cell.strip(): name for job in jobs for name, cell in job.secrets.items() if cell.strip()}
        self._secrets = dict(sorted(secrets.items(), key=lambda pair: -len(pair[0])))
        log.read()
        self._require_logged_rows()

    def table(self) -> pd.DataFrame:
        known = self._log.outcomes | self._outcomes
        return results_table(self.jobs, [known.get(job.key, Outcome(NOT_RUN, self._halted)) for job in self.jobs])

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
        """A row that is done and has since been changed, as by a spreadsheet that drops zeros, would be done again."""
        keys = {job.key for job in self.jobs}
        if gone := [key for key, outcome in self._log.outcomes.items() if outcome.status == DONE and key not in keys]:
            raise FormatError(
                f"The log {self._log.path} has {len(gone)} done rows that are not among these, as in {gone[0][:200]}. "
                "If they were changed, they would be done twice. Put them back; or, for other rows, use another log."
            )

    def _is_due(self, job: Job, hooks: Hooks) -> bool:
        """A row that has sent any input is done again only if `already_done` says that it did not take."""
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
        try:
            run = hooks.start(job, partial(self._note_input, job))
        except (MemwError, ValueError) as error:
            raise Halt(f"{job.row.where} could not be begun: {error}") from None
        if not self._is_clear and (doubt := _doubt_about_start(run)):
            run.stop()
            raise Halt(f"an earlier row was left unfinished, and {doubt}. Clear the screen, or give reset=")
        self._outcomes.pop(job.key, None)
        return run

    def _end(self, job: Job, run: Run, hooks: Hooks) -> None:
        outcome = self._outcome(run)
        if job.key in self._log.outcomes or outcome.status == DONE:
            self._log.write(job.key, outcome)
        else:
            self._outcomes[job.key] = outcome
        if outcome.status == UNKNOWN and (answer := self._ask(job, outcome, hooks)) is not None:
            said = f"already_done says that it is {'done' if answer else 'not done'}, after: {self._scrub(run.reason)}"
            self._log.write(job.key, replace(outcome, status=DONE if answer else run.status, reason=said))
        self._is_clear = run.status == DONE
        if run.status in ("stopped", "paused"):
            raise Halt("a person stopped the rows before this one")
        if not self._is_clear:
            if hooks.reset is None:
                raise Halt(f"{job.row.where} ended as {run.status}, and there is no reset to clear the screen")
            self._reset(hooks.reset)

    def _note_input(self, job: Job) -> None:
        """The run calls it, so the log also learns of a run that a person resumes later."""
        if self._log.outcomes.get(job.key) is not BEGUN:
            self._log.write(job.key, BEGUN)

    def _reset(self, reset: Callable[[], object]) -> None:
        try:
            reset()
        except Exception as error:
            raise Halt(f"reset raised {type(error).__name__}: {error}") from None
        self._is_clear = True

    def _outcome(self, run: Run) -> Outcome:
        def scrub(text: object) -> str:
            return self._scrub(run._loop.decider.params.scrub(str(text)))

        values = {
            name: scrub(value) if isinstance(value, str) else value.map(scrub).rename(columns=scrub)
            for name, value in run.values.items()
        }
        if run.status != DONE and _may_have_saved(run):
            return Outcome(UNKNOWN, f"it may have been saved, but {scrub(run.reason)}", values)
        return Outcome(run.status, scrub(run.reason), values, finished=run.status == DONE)

    def _scrub(self, text: str) -> str:
        """The screen may show another row's secret too."""
        for secret, name in self._secrets.items():
            if secret in text:
                whole = re.escape(secret) if len(secret) >= LONG_SECRET else rf"(?<!\w){re.escape(secret)}(?!\w)"
                text = f"<secret:{name}>".join(re.split(whole, text))
        return text


def _doubt_about_start(run: Run) -> str | None:
    """Why the screen may hold a half-entered record."""
    proposal = run.propose()
    move = proposal._move if proposal and proposal.action else None
    if not proposal or not move or not move.path or move.at:
        return "the screen is not where the task begins"
    held = _field_texts(proposal.screen) - _field_texts(move.path[0].example.before)
    return "a field holds text that it did not hold in the demonstration" if held else None


def _field_texts(screen: Screen) -> set[str]:
    return {held_by(screen, token) for token in screen.tokens if token.kind == "field"} - {""}


def _may_have_saved(run: Run) -> bool:
    """Whether its last step, or one that saves, was sent, and the program neither confirmed nor refused it."""
    pending = run._loop.interpreter.place.pending
    if pending is None or pending.was_refused or not any(is_input(step.action) for step in run.steps):
        return False
    is_last = pending.move.at + 1 == len(pending.move.path or ())
    return pending.move.act.check.commits or (is_last and is_input(pending.action))
