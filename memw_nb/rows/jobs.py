"""Which column gives which parameter, and whether every row can be typed as it stands."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from memw_nb import limits
from memw_nb.errors import FormatError, suggest
from memw_nb.rows.cells import IS_ERROR, Unclear
from memw_nb.rows.reader import FileOptions, Row, Rows, read_rows
from memw_nb.sessions.delimited import as_typed, plain_heading
from memw_nb.sessions.edits import PLACEHOLDER
from memw_nb.sessions.wording import sounds_secret

COLUMN = re.compile(r"\{([^{}\"]+)\}")
"""A column's name in a wording."""
_SHORTENED = re.compile(r"(?i)-?\d([.,]\d+)?E\+\d{2,3}")
_ERROR = re.compile(
    r"#[¡¿]?[^\W\da-z][^a-z!?]+[!?]|#[^\W\d]/[^\W\d]|#(NV|YOK|HIÁNYZIK|NEN._K_DISPOZICI|GETTING_DATA|#{2,})"
    r"|(Err|Fehler|Erreur|Errore?|Ошибка):[57]\d\d"
)
"""In any language: "#DIV/0!", "#WERT!", "#N/A", LibreOffice's "Err:502", and the "####" of a narrow column."""
_KEYS = re.compile(r"[\x00-\x1f\x7f]")


@dataclass(repr=False)
class Job:
    """One row's run."""

    row: Row
    params: dict[str, str]
    secrets: dict[str, str]
    """Its cells in secret columns, used or not."""
    public: dict[str, str]
    """Its parameters that hold no secret."""
    key: str = field(init=False)
    """Its id in a log: `public` as JSON, with a number if several rows have the same."""


def plan(
    task: str,
    shown: Mapping[str, str | None],
    spoken: Mapping[str, str],
    rows: Rows,
    fixed: Mapping[str, str],
    optional: Collection[str],
    options: FileOptions,
) -> list[Job]:
    """A job for each row; or an error that names the first row which cannot be done.

    `shown` has each parameter's demonstrated value, and None for a secret. `spoken` has what the wording gives them,
    and `fixed` those that are the same in every row. Only the `optional` ones may be empty.
    """
    texts, constants = _sources(task, {name: shown[name] for name in shown if name not in fixed}, spoken)
    needed = list(dict.fromkeys(column for text in texts.values() for column in COLUMN.findall(text)))
    own_secrets = [name for name, value in shown.items() if value is None and name not in texts]
    if not needed:
        raise ValueError(
            "The task has no parameter for a column to fill. Quote a value in its wording when you record it, or name "
            "a column in the wording, as in 'Add \"{name}\"'."
        )
    hidden = {*own_secrets, *(c for name, text in texts.items() if shown[name] is None for c in COLUMN.findall(text))}
    ids = [name for name, value in shown.items() if value and plain_heading(name) == "key"]  # a record's, not a lock's
    jobs = []
    for row in read_rows(rows, needed, own_secrets, options):
        secrets = {c: cell for c, cell in row.cells.items() if c in hidden or (sounds_secret(c) and c not in ids)}
        is_blank = not any(row.cells[column].strip() for column in needed)
        params, public = {**constants, **fixed}, {**constants, **fixed}
        for name, text in (texts | {name: f"{{{name}}}" for name in own_secrets if name in row.cells}).items():
            # "{user}@example.com" without its user is no value, but "{first} {middle}" without the second is.
            may_be_empty = name in optional and not COLUMN.sub("", text).strip() and not is_blank
            for column in COLUMN.findall(text):
                if fault := _fault(row.cells[column], shown[name] or "", may_be_empty):
                    raise FormatError(f"{row.where}: the cell in the column {column!r} {fault}. No row was begun.")
                row.cells[column] = secrets.get(column) or as_typed(row.cells[column].strip().replace("\r\n", "\n"))
            params[name] = _filled(text, row.cells)
            if secrets.keys().isdisjoint(COLUMN.findall(text)):
                public[name] = params[name]
        jobs.append(Job(row, params, secrets, public))
    return jobs


def _sources(
    task: str, shown: Mapping[str, str | None], spoken: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The parameters that columns fill, each with a text that names those; and the ones that the wording fixes."""
    texts = {name: spoken[name] for name in shown if COLUMN.search(spoken.get(name, ""))}
    columns = COLUMN.findall(task)
    for column in [column for column in columns if not any(f"{{{column}}}" in text for text in texts.values())]:
        name = next((name for name in shown if plain_heading(name) == plain_heading(column)), None)
        if name is None or name in texts:
            raise ValueError(f"{{{column}}} stands where the task has no parameter. {suggest(column, shown)}")
        texts[name] = f"{{{column}}}"
    constants = {}
    for name, value in shown.items():
        if name in texts or value is None:
            continue
        if columns and (name in spoken or f'"{value}"' in task or f"'{value}'" in task):
            constants[name] = spoken.get(name, value)
        else:
            texts[name] = f"{{{name}}}"
    return texts, constants


def _filled(text: str, cells: Mapping[str, str]) -> str:
    if not all(values := [cells[column] for column in COLUMN.findall(text)]):
        return " ".join(filter(None, values))
    return COLUMN.sub(lambda found: cells[found[1]], text)


def _fault(cell: str, shown: str, may_be_empty: bool) -> str | None:
    """Why a cell cannot be typed, or None. It does not quote the cell, which may be a secret."""
    if isinstance(cell, Unclear):
        return cell.why
    if not (cell := cell.strip()):
        return None if may_be_empty else "is empty, and the task needs its value"
    if why := limits.too_long("", cell, limits.TYPED_CHARACTERS):
        return why.strip()
    if "\ufffd" in cell:
        return 'holds bytes that are not text. Save the file as "CSV UTF-8" or as .xlsx'
    if _ERROR.fullmatch(cell):
        return IS_ERROR
    if _SHORTENED.fullmatch(cell):
        return "holds a number such as 1.23E+12, which a spreadsheet may have shortened. Format the column as text"
    if PLACEHOLDER.search(cell):
        return "holds <secret:…>, which would type a secret there"
    if set(_KEYS.findall(cell.replace("\r\n", "\n"))) - set(shown.strip()):
        return "holds a line break, a tab or a control character, which would be pressed as a key"
    return None


def give_keys(jobs: list[Job], logged: str) -> None:
    """Set each job's `key`. `logged` is one from their log, whose parameters stay in the key even if now secret."""
    known = [
        job.public | {name: value for name, value in job.params.items() if f'"{name}": ' in logged} for job in jobs
    ]
    contents = [as_typed(json.dumps(each, sort_keys=True, ensure_ascii=False)) for each in known]
    alike, seen = Counter(contents), Counter[str]()
    for job, content in zip(jobs, contents, strict=True):
        seen[content] += 1
        job.key = content if alike[content] == 1 else f"{content} ({seen[content]} of {alike[content]})"
