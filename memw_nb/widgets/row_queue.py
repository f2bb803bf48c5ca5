"""The rows of a `control` panel: one run after another, and their table."""

from collections.abc import Generator
from html import escape

import pandas as pd

from memw_nb.agent.batch import NOT_REACHED, Batch, Hooks
from memw_nb.agent.run import Run
from memw_nb.widgets.parts import line

BEFORE, SHOWN = 2, 100
"""How many rows stand above the current one, and how many in all."""


class RowQueue:
    def __init__(self, batch: Batch, hooks: Hooks) -> None:
        if not batch.jobs:
            raise ValueError("There are no rows")
        self.batch, self._hooks = batch, hooks
        self._runs: Generator[Run, None, None] | None = None

    def begin(self) -> Run | None:
        """The run of the first row that is due. No row that has sent any input is due again unchecked."""
        self.close()
        self._runs = self.batch.runs(self._hooks, self.batch.jobs)
        return self.advance()

    def advance(self) -> Run | None:
        """Note how the current row has ended, and give the next one's run, if the rows go on."""
        return next(self._runs, None) if self._runs else None

    def close(self) -> None:
        if self._runs:
            self._runs.close()

    def html(self) -> str:
        table, current = self.batch.table().replace({"reason": {NOT_REACHED: ""}}), self.batch.current
        at = next((i for i, job in enumerate(self.batch.jobs) if job is current), None)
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


def _cell(value: object) -> str:
    text = f"a table of {len(value)} rows" if isinstance(value, pd.DataFrame) else "" if pd.isna(value) else str(value)
    return f'<td title="{escape(text)}">{escape(text)}</td>'
