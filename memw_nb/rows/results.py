"""The results of a task's rows, as a DataFrame and as a file."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from memw_nb.errors import FormatError
from memw_nb.files import write_atomically
from memw_nb.rows.jobs import Job
from memw_nb.rows.log import Outcome

OWN_COLUMNS = ("status", "reason", "started", "seconds", "run")
_FORMULA = re.compile(r"(?![-+]?[\d.,]*$)\s*[-+=@]")
"""What a spreadsheet would evaluate on opening a CSV file. A number is left as it is."""


def results_table(jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Each row's cells without its secrets, how it went, and a column for each value that was read."""
    read = {name: f"{name}_read" if name in OWN_COLUMNS else name for each in outcomes for name in each.values}
    own = [*OWN_COLUMNS, *read.values()]
    given = [name for name in jobs[0].row.cells if name not in jobs[0].secrets] if jobs else []
    columns: dict[str, Sequence[object]] = {
        f"{name}_given" if name in own else name: [str(job.row.cells[name]) for job in jobs] for name in given
    }
    columns |= {name: [getattr(each, name) for each in outcomes] for name in OWN_COLUMNS}
    for name, column in read.items():
        columns[column] = pd.Series([None] * len(jobs), dtype=object).to_numpy(copy=True)
        for i, outcome in enumerate(outcomes):  # one by one, or NumPy would unpack the tables among them
            columns[column][i] = outcome.values.get(name)  # type: ignore[index]
    return pd.DataFrame(columns, index=[job.row.label for job in jobs])


def require_writable(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise FormatError(f"{path}: results are written as .csv or .xlsx")
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise FormatError(f"{path} is a folder, or its folder does not exist")


def write_results(results: pd.DataFrame, path: Path) -> list[Path]:
    """Write them as text, and give the files. The tables read under one name go into a further file, NAME.TABLE.EXT."""
    require_writable(path)
    files, results = {}, results.reset_index(drop=True)
    for name in results.columns:
        tables = {i + 1: value for i, value in enumerate(results[name]) if isinstance(value, pd.DataFrame)}
        if tables:
            beside = path.with_suffix("." + re.sub(r"\W", "_", name) + path.suffix)
            files[beside] = _stacked(tables)
            results[name] = [
                f"{len(tables[i + 1])} rows in {beside.name}" if i + 1 in tables else None for i in results.index
            ]
    for file, table in {path: results, **files}.items():
        write_atomically(file, (_as_workbook if path.suffix.lower() == ".xlsx" else _as_csv)(_texts(table)))
    return [path, *files]


def _stacked(tables: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["row", None]).reset_index(level="row", allow_duplicates=True)


def _texts(table: pd.DataFrame) -> list[list[str]]:
    return [["" if pd.isna(cell) else str(cell) for cell in row] for row in [table.columns, *table.to_numpy(object)]]


def _as_csv(rows: list[list[str]]) -> bytes:
    guarded = [[f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows]
    return pd.DataFrame(guarded).to_csv(index=False, header=False, lineterminator="\r\n").encode("utf-8-sig", "replace")


def _as_workbook(rows: list[list[str]]) -> bytes:
    book, data = Workbook(), io.BytesIO()
    for y, row in enumerate(rows, 1):
        for x, text in enumerate(row, 1):
            cell = book.worksheets[0].cell(y, x, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
            cell.data_type, cell.number_format = "s", "@"
    book.save(data)
    return data.getvalue()
