"""A store's contents for analysis. Nothing is read from a picture or encoded again."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from memw_nb.memory.selecting import AMONG
from memw_nb.memory.store import Store, vector

if TYPE_CHECKING:
    import pandas as pd

FIELDS = {
    **dict.fromkeys(("kind", "text", "name", "keys", "button", "url"), "string"),
    **dict.fromkeys(("x", "y", "to_x", "to_y", "dx", "dy", "count"), "Int64"),
    **dict.fromkeys(("secret", "table"), "boolean"),
    "seconds": "Float64",
}
"""Of an action. Two are renamed, since a step has a kind and takes seconds too."""
RENAMED = {"kind": "verb", "seconds": "wait"}


def _of_steps(store: Store, table: "pd.DataFrame", columns: str) -> list[Any]:
    sql = f"SELECT {columns} FROM json_each(?) AS chosen JOIN steps ON steps.id = chosen.value"
    return store.rows(f"{sql} JOIN frames ON frames.id = before ORDER BY chosen.key", json.dumps(table.index.tolist()))


def _frame_ids(store: Store, table: "pd.DataFrame") -> str:
    return json.dumps(list({i for row in _of_steps(store, table, "before, after") for i in row if i is not None}))


def steps(store: Store, table: "pd.DataFrame", states: Any) -> "pd.DataFrame":
    import pandas as pd

    if states is not None and not hasattr(states, "identify"):
        raise TypeError(f"states= takes what mw.discover(memory) gives, not a {type(states).__name__}")
    with store.reading():
        rows = _of_steps(store, table, "action, seconds, before, after")
        stored = store.rows(
            f"SELECT id, key, width, height, tree FROM frames WHERE id {AMONG}", _frame_ids(store, table)
        )
    frames = {row["id"]: store.frame(row) for row in stored}
    actions = pd.DataFrame([json.loads(row["action"] or "{}") for row in rows], table.index, list(FIELDS))
    before, after = ([frames.get(row[side]) for row in rows] for side in ("before", "after"))
    wide = table.join(actions.astype(FIELDS).rename(columns=RENAMED)).assign(
        seconds=[row["seconds"] for row in rows],
        frame=[each and each.key for each in before],
        before=before,
        after=after,
    )
    if states is None:
        return wide
    names = {frame: state.name for state in states for frame in state.frames}
    return wide.assign(state=[names.get(each) for each in before], next_state=[names.get(each) for each in after])


def embeddings(store: Store, table: "pd.DataFrame") -> np.ndarray:
    rows = _of_steps(store, table, "embedding")
    return np.array([vector(row[0]) for row in rows], np.float32) if rows else np.zeros((0, 0), np.float32)


def tokens(store: Store, table: "pd.DataFrame") -> "pd.DataFrame":
    import pandas as pd

    frames = store.rows(f"SELECT key, tokens FROM frames WHERE id {AMONG} ORDER BY id", _frame_ids(store, table))
    rows = [(key, kind, text, *box, flags) for key, own in frames for kind, text, box, flags, *_ in json.loads(own)]
    return pd.DataFrame(rows, columns=["frame", "kind", "text", "left", "top", "right", "bottom", "flags"])
