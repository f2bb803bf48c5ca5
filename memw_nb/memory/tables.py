"""A store's steps, tokens and log as DataFrames, and its vectors as an array. Nothing is encoded again."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from memw_nb.errors import suggest
from memw_nb.memory.steps import CORRECTION, FAILED, JOINED, RUN, SHOWN, TRUSTED, Steps, step_ids
from memw_nb.memory.store import AMONG, Store, vector
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.actions import action_from_dict
from memw_nb.sessions.session import Session

_TRUTHS = {
    "failed": FAILED,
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
_RECORDED = {name: name for name in ("before", "after", "action", "seconds")}
_KINDS = [SHOWN, RUN, CORRECTION]
_TEXTS = {
    "typed": "json_extract(action, '$.text')",
    **{name: _COLUMNS[name] for name in ("task", "note", "app", "check")},
    "parameter": "(SELECT group_concat(value, char(10)) FROM json_each(params))",
    "state": "(SELECT group_concat(state, char(10)) FROM frames WHERE frames.id IN (before, after))",
}
"""Besides its screens and its action, the places where a step keeps a text."""
_ACTION_FIELDS = {
    **dict.fromkeys(("kind", "text", "name", "keys", "button", "url"), "string"),
    **dict.fromkeys(("x", "y", "to_x", "to_y", "dx", "dy", "count"), "Int64"),
    **dict.fromkeys(("secret", "table"), "boolean"),
    "seconds": "Float64",
}


class Tables:
    """The part of `Memory` that gives tables."""

    _store: Store

    def table(self, *, archived: bool | None = False, **filters: Any) -> pd.DataFrame:
        """A row for each active step; with `archived=True` the archived ones, and with None both.

        The filters are task, app, kind, session, state, failed, trusted, approved and pinned.
        """
        rows = _select(self._store, _COLUMNS, archived=archived, **filters)
        steps = pd.DataFrame(map(tuple, rows), columns=list(_COLUMNS)).set_index("id")
        steps = steps.fillna(dict.fromkeys(("action", "note", "model", "check"), ""))
        steps = steps.astype({"origin": "Int64", **dict.fromkeys(_TRUTHS, bool)})
        words = {text: text and str(action_from_dict(json.loads(text))) for text in set(steps.action)}
        return steps.assign(action=steps.action.map(words), created=_times(steps.created), used=_times(steps.used))

    def steps(self, states: Any = None, **filters: Any) -> pd.DataFrame:
        """`table(**filters)` for analysis: with a typed column for each field of an action, and the frames.

        `before` and `after` hold frames, and `frame` the key of the first. With `states=mw.discover(memory)`, `state`
        and `next_state` are the discovered states' names.
        """
        if states is not None and not hasattr(states, "identify"):
            raise TypeError(f"states= takes what mw.discover(memory) gives, not a {type(states).__name__}")
        with (store := self._store).reading():
            steps, rows = self.table(**filters), _select(store, _RECORDED, **filters)
            sql = f"SELECT id, key, width, height, tree FROM frames WHERE id {AMONG}"
            frames = {row["id"]: store.frame(row) for row in store.rows(sql, {i for row in rows for i in row[:2]})}
        actions = pd.DataFrame([json.loads(row["action"] or "{}") for row in rows], steps.index, list(_ACTION_FIELDS))
        # A step has a kind and takes seconds too.
        steps = steps.join(actions.astype(_ACTION_FIELDS).rename(columns={"kind": "verb", "seconds": "wait"}))
        before, after = [frames[row["before"]] for row in rows], [frames.get(row["after"]) for row in rows]
        keys, seconds = [frame.key for frame in before], [row["seconds"] for row in rows]
        steps = steps.assign(seconds=seconds, frame=keys, before=before, after=after)
        if states is None:
            return steps
        names = {frame: state.name for state in states for frame in state.frames}
        return steps.assign(state=list(map(names.get, before)), next_state=list(map(names.get, after)))

    def embeddings(self, **filters: Any) -> np.ndarray:
        """A float32 row for each row of `table(**filters)`: the stored vector of the screen before that step."""
        rows = _select(self._store, {"embedding": "(SELECT embedding FROM frames WHERE frames.id = before)"}, **filters)
        return np.array([vector(row[0]) for row in rows], np.float32) if rows else np.zeros((0, 0), np.float32)

    def tokens(self, **filters: Any) -> pd.DataFrame:
        """A row for each token of each distinct frame of `table(**filters)`. `frame` is that frame's key."""
        ids = {i for row in _select(self._store, _RECORDED, **filters) for i in row[:2]}
        # Of frames that share a key, the first stands for all, so that the table can be joined by key.
        sql = f"SELECT min(id), key, tokens FROM frames WHERE id {AMONG} GROUP BY key ORDER BY 1"
        tokens = [(key, *token) for _, key, own in self._store.rows(sql, ids) for token in json.loads(own)]
        rows = [(key, kind, text, *box, flags) for key, kind, text, box, flags, *_ in tokens]
        return pd.DataFrame(rows, columns=["frame", "kind", "text", "left", "top", "right", "bottom", "flags"])

    def dataset(self, transform: Callable[[dict[str, Any]], Any] | None = None, **filters: Any) -> Any:
        """The steps of `table(**filters)` as a torch Dataset, which works with a DataLoader's workers.

        An item is a dict of `id`, `task`, `verb`, `point`, `text`, `failed`, `embedding` and `image`, a uint8 tensor of
        3 x height x width; or what `transform` makes of that dict.
        """
        from memw_nb.memory.dataset import StepDataset  # torch takes seconds to import

        return StepDataset(self.steps(**filters), self.embeddings(**filters), transform)

    def search(self, text: str, **filters: Any) -> pd.DataFrame:
        """The steps, archived ones too, with this text. The column `found` says where.

        It looks at their screens, actions, tasks, notes, apps, checks, parameters and states' names.
        """
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"search needs some text to look for, not {text!r}")
        filters, wanted, found = {"archived": None} | filters, _folded(text), []
        verb, target = _folded(text.split()[0]), _folded("".join(text.split()[1:]))  # as in "click Export"
        with (store := self._store).reading():  # nothing is indexed, so no second copy of a text has to be purged
            frames = store.db.execute("SELECT id, tokens FROM frames")
            said = {frame_id: _folded(" ".join(token[1] for token in json.loads(own))) for frame_id, own in frames}
            for row in _select(store, _RECORDED | _TEXTS, **filters):
                places = [place for place in ("before", "after") if wanted in said.get(row[place], "")]
                places += [place for place in _TEXTS if wanted in _folded(row[place] or "")]
                if not places and row["action"]:
                    action = action_from_dict(json.loads(row["action"]))
                    is_aimed = target in said[row["before"]] and _folded(str(action)).startswith(verb)
                    words = [str(action), action_in_words(action, store.screen(row["before"])) if is_aimed else ""]
                    places = ["action"] * any(wanted in _folded(each) for each in words)
                found.append(", ".join(places))
            return self.table(**filters).assign(found=found).query("found != ''")

    def log(self, steps: Steps | None = None) -> pd.DataFrame:
        """Who or what changed each step, and when; the oldest first. The rows of one call share their `change`."""
        sql = "SELECT time, step, who, what, min(id) OVER (PARTITION BY time, who, what) FROM log ORDER BY id"
        entries = pd.DataFrame(map(tuple, self._store.rows(sql)), columns=["time", "step", "who", "what", "change"])
        if steps is not None:
            entries = entries[entries.step.isin(step_ids(self._store, steps, deleted_too=True))].reset_index(drop=True)
        return entries.astype({"step": "Int64"}).assign(time=_times(entries.time))


def _select(store: Store, columns: dict[str, str], /, **filters: Any) -> list[Any]:
    """Columns, given as names with their SQL, of the steps that pass a user's filters. By default those are active."""
    filters = {"archived": False} | filters
    given = {name: v.id if isinstance(v, Session) else v for name, v in filters.items() if v is not None}
    if unknown := [name for name in filters if name not in _FILTERS]:
        raise TypeError(f"There is no filter {unknown[0]!r}. {suggest(unknown[0], _FILTERS)}")
    for name, value in given.items():
        if value not in (True, False) if name in _TRUTHS else not isinstance(value, str):
            raise TypeError(f"{name}= takes {'True or False' if name in _TRUTHS else 'a string'}, not {value!r}")
    if given.get("kind", SHOWN) not in _KINDS:
        raise ValueError(f"There is no kind {given['kind']!r}. {suggest(given['kind'], _KINDS)}")
    listed = ", ".join(f"{sql} AS [{name}]" for name, sql in columns.items())
    where = " AND ".join(f"({_COLUMNS[name]}) = ?" for name in given) or "1"
    values = [bool(value) if name in _TRUTHS else value for name, value in given.items()]
    return store.rows(f"SELECT {listed} FROM {JOINED} WHERE {where} ORDER BY sessions.rowid, position", *values)


def _times(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime(seconds.astype(float), unit="s", utc=True).dt.floor("s")


def _folded(text: str) -> str:
    return "".join(text.casefold().split())  # OCR drops and adds spaces
