"""A store's steps and its log as DataFrames."""

import json
from typing import TYPE_CHECKING, Any

from memw_nb.errors import suggest
from memw_nb.memory.selecting import AMONG, Steps, step_ids
from memw_nb.memory.steps import CORRECTION, RUN, SHOWN, TRUSTED
from memw_nb.memory.store import Store
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.actions import action_from_dict
from memw_nb.sessions.session import Session

if TYPE_CHECKING:
    import pandas as pd

_TRUTHS = {
    "failed": "coalesce(outcome, success) IS 0",
    "trusted": TRUSTED,
    "approved": "approved",
    "pinned": "pinned",
    "archived": "archived IS NOT NULL",
    "compacted": "compacted",
}
_COLUMNS = {
    "id": "steps.id",
    **{name: name for name in ("task", "app", "kind", "session", "position", "value", "successes", "failures")},
    **_TRUTHS,
    "state": "(SELECT state FROM frames WHERE frames.id = before)",
    **{name: name for name in ("action", "note", "origin", "created", "used", "model")},
    "check": "expects",
}
_FILTERS = ["task", "app", "kind", "session", "state", *_TRUTHS]
_KINDS = [SHOWN, RUN, CORRECTION]
_FROM = "FROM steps JOIN sessions ON sessions.id = session"
_TEXTS = {
    "typed": "json_extract(action, '$.text')",
    "task": "task",
    "note": "note",
    "app": "app",
    "check": "expects",
    "parameter": "(SELECT group_concat(value, char(10)) FROM json_each(params))",
    "state": "(SELECT group_concat(state, char(10)) FROM frames WHERE frames.id IN (before, after))",
}
"""Besides its screens and its action, the places where a step keeps a text."""


def table(store: Store, filters: dict[str, Any], ids: list[int] | None = None) -> "pd.DataFrame":
    import pandas as pd

    where, values = _where(filters)
    if ids is not None:
        where, values = f"{where} AND steps.id {AMONG}", [*values, json.dumps(ids)]
    sql = f"SELECT {', '.join(_COLUMNS.values())} {_FROM} WHERE {where} ORDER BY sessions.rowid, position"
    steps = pd.DataFrame(map(tuple, store.rows(sql, *values)), columns=list(_COLUMNS))
    steps = steps.fillna({"action": "", "note": "", "model": "", "check": ""}).astype(
        {"origin": "Int64", **dict.fromkeys(_TRUTHS, bool)}
    )
    words = {text: text and str(action_from_dict(json.loads(text))) for text in set(steps["action"])}
    return steps.assign(
        action=steps["action"].map(words), created=_times(steps["created"]), used=_times(steps["used"])
    ).set_index("id")


def search(store: Store, text: str, filters: dict[str, Any]) -> "pd.DataFrame":
    """Nothing is indexed for this, so that no second copy of the text has to be purged."""
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"search needs some text to look for, not {text!r}")
    where, values = _where(filters)
    wanted = _folded(text)
    verb, target = _folded(text.split()[0]), _folded("".join(text.split()[1:]))  # as in "click Export"
    with store.reading():
        screens, aimed_at = set(), set()
        for frame_id, tokens in store.db.execute("SELECT id, tokens FROM frames"):
            said = _folded(" ".join(token[1] for token in json.loads(tokens)))
            screens |= {frame_id} if wanted in said else set()
            aimed_at |= {frame_id} if target in said else set()
        sql = f"SELECT steps.id, before, after, action, {', '.join(f'{s} AS [{n}]' for n, s in _TEXTS.items())} {_FROM}"
        found = {}
        for row in store.rows(f"{sql} WHERE {where}", *values):
            places = [place for place in ("before", "after") if row[place] in screens]
            places += [place for place in _TEXTS if wanted in _folded(row[place] or "")]
            if not places and row["action"]:
                action = action_from_dict(json.loads(row["action"]))
                is_aimed = row["before"] in aimed_at and _folded(str(action)).startswith(verb)
                words = [str(action), action_in_words(action, store.screen(row["before"])) if is_aimed else ""]
                places = ["action"] * any(wanted in _folded(each) for each in words)
            if places:
                found[row["id"]] = ", ".join(places)
        steps = table(store, {}, list(found))
    return steps.assign(found=steps.index.map(found))


def log_table(store: Store, steps: Steps | None) -> "pd.DataFrame":
    import pandas as pd

    sql = (
        "SELECT time, step, who, what, change FROM "
        "(SELECT *, min(id) OVER (PARTITION BY time, who, what) AS change FROM log) WHERE {} ORDER BY id"
    )
    if steps is None:
        rows = store.rows(sql.format(1))
    else:
        rows = store.rows(sql.format(f"step {AMONG}"), json.dumps(step_ids(store, steps, deleted_too=True)))
    entries = pd.DataFrame(map(tuple, rows), columns=["time", "step", "who", "what", "change"]).astype(
        {"step": "Int64"}
    )
    return entries.assign(time=_times(entries["time"]))


def _where(filters: dict[str, Any]) -> tuple[str, list[Any]]:
    given = {name: v.id if isinstance(v, Session) else v for name, v in filters.items() if v is not None}
    if unknown := [name for name in filters if name not in _FILTERS]:
        raise TypeError(f"There is no filter {unknown[0]!r}. {suggest(unknown[0], _FILTERS)}")
    for name, value in given.items():
        if value not in (True, False) if name in _TRUTHS else not isinstance(value, str):
            raise TypeError(f"{name}= takes {'True or False' if name in _TRUTHS else 'a string'}, not {value!r}")
    if given.get("kind", SHOWN) not in _KINDS:
        raise ValueError(f"There is no kind {given['kind']!r}. {suggest(given['kind'], _KINDS)}")
    values = [bool(value) if name in _TRUTHS else value for name, value in given.items()]
    return " AND ".join(f"({_COLUMNS[name]}) = ?" for name in given) or "1", values


def _times(seconds: "pd.Series") -> "pd.Series":
    import pandas as pd

    return pd.to_datetime(seconds.astype(float), unit="s", utc=True).dt.floor("s")


def _folded(text: str) -> str:
    return "".join(text.casefold().split())  # OCR drops and adds spaces
