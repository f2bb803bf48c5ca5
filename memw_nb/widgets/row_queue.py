"""The rows of a `control` panel: one run after another, and their table."""

from collections.abc import Generator
from dataclasses import replace
from html import escape

import pandas as pd

from memw_nb.agent.batch import DONE, NOT_REACHED, NOT_RUN, UNKNOWN, Batch, Hooks
from memw_nb.agent.run import Run
from memw_nb.sessions.frame import Frame, packed
from memw_nb.widgets.parts import line
from memw_nb.widgets.run_html import with_buttons

BEFORE, SHOWN = 2, 100
"""How many rows stand above the current one, and how many in all."""
WORDS = {NOT_RUN: "waiting", UNKNOWN: "may be saved", "stuck": "failed", "error": "failed"}


class RowQueue:
    def __init__(self, batch: Batch, hooks: Hooks) -> None:
        if not batch.jobs:
            raise ValueError("There are no rows")
        self.batch, self._hooks = batch, hooks
        self._runs: Generator[Run, None, None] | None = None
        self.screens: dict[int, Frame] = {}
        """The last that each failed row saw, by its position."""

    def begin(self, again: int | None = None) -> Run | None:
        """The run of the first row that is due. No row that has sent any input is due again unchecked.

        `again` is the position of a row that a person has checked. It comes first, and then those that are waiting.
        """
        self.close()
        hooks, jobs, ask = self._hooks, self.batch.jobs, self._hooks.already_done
        if again is not None:
            waiting = [job for job, status in zip(jobs, self.batch.table().status, strict=True) if status == NOT_RUN]
            jobs = [jobs[again], *waiting]
            hooks = replace(hooks, already_done=lambda row: (ask and ask(row)) if self.batch.current else False)
        self._runs = self.batch.runs(hooks, jobs)
        return self.advance()

    @property
    def position(self) -> int | None:
        """Of the row that is under way."""
        return next((i for i, job in enumerate(self.batch.jobs) if job is self.batch.current), None)

    def keep_screen(self, frame: Frame) -> None:
        if (at := self.position) is not None:
            self.screens[at] = packed(frame)

    def failures(self) -> dict[int, tuple[str, str]]:
        """The status and the reason of each row that was tried and is not done, by its position."""
        table, at = self.batch.table(), self.position
        rows = enumerate(zip(table.status, table.reason, strict=True))
        return {i: row for i, row in rows if row[0] not in (DONE, NOT_RUN) and i != at}

    def advance(self) -> Run | None:
        """Note how the current row has ended, and give the next one's run, if the rows go on."""
        return next(self._runs, None) if self._runs else None

    def close(self) -> None:
        if self._runs:
            self._runs.close()

    def html(self) -> str:
        table, at = self.batch.table(), self.position
        table["status"] = [WORDS.get(status, status.replace("_", " ")) for status in table.status]
        table["reason"] = [cause_in(reason) if reason != NOT_REACHED else "" for reason in table.reason]
        title, first = f"Rows: {(table.status == 'done').sum()} of {len(table)} done", max((at or 0) - BEFORE, 0)
        if at is not None:
            table.iloc[at, table.columns.get_indexer(["status", "reason"])] = "under way", ""
        table = table[[*table.columns.drop(["reason", "started", "seconds", "run"]), "reason"]]
        head = "".join(f"<th>{escape(str(name))}</th>" for name in ("", *table.columns))
        rows = "".join(
            f"<tr{' aria-current=step' * (i == at)}><th>{i + 1}</th>{''.join(map(_cell, row))}</tr>"
            for i, row in enumerate(table[first : first + SHOWN].to_numpy(object), first)
        )
        title += f"; {first + 1} to {min(first + SHOWN, len(table))} are shown" if first or len(table) > SHOWN else ""
        return f'<div class="memw-rows">{line(title, "head")}<table><tr>{head}</tr>{rows}</table></div>'


def cause_in(reason: str) -> str:
    """Without its advice, which was for a run that could still go on."""
    cause, _, last = reason.rpartition(". ")
    return cause if cause and with_buttons(last) != last else reason


def _cell(value: object) -> str:
    if isinstance(value, pd.DataFrame):
        table = value.head(SHOWN).to_html(index=False, border=0)
        return f"<td><details><summary>a table of {len(value)} rows</summary>{table}</details></td>"
    text = "" if pd.isna(value) else str(value)
    return f'<td title="{escape(text)}">{escape(text)}</td>'
