"""The rows of a `control` panel: one run after another, and their table."""

from dataclasses import replace
from html import escape

from memw_nb.agent.batch import DONE, NOT_REACHED, NOT_RUN, UNKNOWN, Batch, Hooks
from memw_nb.agent.run import Run
from memw_nb.sessions.frame import Frame, packed
from memw_nb.widgets.panel import line
from memw_nb.widgets.run_html import value_html, with_buttons

BEFORE, SHOWN = 2, 100
"""How many rows stand above the current one, and how many in all."""
WORDS = {NOT_RUN: "waiting", UNKNOWN: "may be saved", "stuck": "failed", "error": "failed"}


class RowQueue:
    def __init__(self, batch: Batch, hooks: Hooks) -> None:
        if not batch.jobs:
            raise ValueError("There are no rows")
        self.batch, self._hooks, self._runs = batch, hooks, batch.runs(hooks, [])
        self.screens: dict[int | None, Frame] = {}
        """The last that each failed row saw, by its position."""

    def begin(self, again: int | None = None) -> Run | None:
        """The run of the first row that is due. No row that has sent any input is due again unchecked.

        `again` is the position of a row that a person has checked. It comes first, and then those that are waiting.
        """
        self._runs.close()
        hooks, jobs, ask = self._hooks, self.batch.jobs, self._hooks.already_done
        if again is not None:
            waiting = [job for job, status in zip(jobs, self.batch.table().status, strict=True) if status == NOT_RUN]
            jobs = [jobs[again], *waiting]
            hooks = replace(hooks, already_done=lambda row: (ask and ask(row)) if self.batch.current else False)
        self._runs = self.batch.runs(hooks, jobs)
        return next(self._runs, None)

    def advance(self, failed_on: Frame | None) -> Run | None:
        """Note how the current row has ended, and give the next one's run, if the rows go on."""
        if failed_on:
            self.screens[self._position] = packed(failed_on)
        return next(self._runs, None)

    @property
    def _position(self) -> int | None:
        return next((i for i, job in enumerate(self.batch.jobs) if job is self.batch.current), None)

    def survey(self) -> tuple[str, dict[int, tuple[str, str]]]:
        """The table as HTML; and by position, the status and the reason of each row that was tried and is not done."""
        table, at = self.batch.table(), self._position
        table["reason"] = list(map(_without_advice, table.reason))
        outcomes = enumerate(zip(table.status, table.reason, strict=True))
        failures = {i: outcome for i, outcome in outcomes if outcome[0] not in (DONE, NOT_RUN) and i != at}
        table["status"] = [WORDS.get(status, status.replace("_", " ")) for status in table.status]
        if at is not None:
            table.iloc[at, table.columns.get_indexer(["status", "reason"])] = "under way", ""
        table = table[[*table.columns.drop(["reason", "started", "seconds", "run"]), "reason"]]
        title, first = f"Rows: {(table.status == DONE).sum()} of {len(table)} done", max((at or 0) - BEFORE, 0)
        title += f"; {first + 1} to {min(first + SHOWN, len(table))} are shown" if first or len(table) > SHOWN else ""
        rows = "<tr>" + "".join(f"<th>{escape(str(name))}</th>" for name in ("", *table.columns))
        for i, values in enumerate(table[first : first + SHOWN].to_numpy(object), first):
            rows += f"<tr{' aria-current=step' * (i == at)}><th>{i + 1}<td>{'<td>'.join(map(value_html, values))}"
        return f'<div class="memw-rows">{line(title, "head")}<table>{rows}</table></div>', failures


def _without_advice(reason: str) -> str:
    """A run's reason without its advice on how to go on, which is too late for a row that has ended."""
    cause, _, last = reason.rpartition(". ")
    return "" if reason == NOT_REACHED else cause if cause and with_buttons(last) != last else reason
