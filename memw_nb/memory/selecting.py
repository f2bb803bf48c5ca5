"""Which steps a call means."""

import json
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from memw_nb.errors import MemwError
from memw_nb.memory.store import Store
from memw_nb.sessions.session import Session

Steps = Any
"""A step's id, a session, several of either, or rows of `memory.table()`."""

AMONG = "IN (SELECT value FROM json_each(?))"


def step_ids(store: Store, steps: Steps, deleted_too: bool = False) -> list[int]:
    """An id of no step is an error, unless `deleted_too` and its step was deleted."""
    ids: list[int] = []
    for item in _items(steps):
        if isinstance(item, Session):
            ids += _of_session(store, item, deleted_too)
        elif isinstance(item, Integral) and not isinstance(item, bool):
            ids.append(int(item))
        else:
            raise TypeError(
                f"Steps are given by id, as a session, or as rows of memory.table(); not as a {type(item).__name__}"
            )
    here = {row[0] for row in store.rows(f"SELECT id FROM steps WHERE id {AMONG}", json.dumps(ids))}
    for missing in (i for i in ids if i not in here):
        deleted = store.one("SELECT 1 FROM log WHERE step = ? AND what = 'deleted'", missing)
        if not (deleted and deleted_too):
            cause = "It was deleted." if deleted else "The ids are the index of memory.table()."
            raise MemwError(f"This memory has no step {missing}, so nothing changed. {cause}")
    return list(dict.fromkeys(ids))


def _items(steps: Steps) -> Iterable[Any]:
    if hasattr(steps, "columns"):
        if steps.index.name != "id" and "id" not in steps.columns:
            raise TypeError("This DataFrame has no step ids: pass rows of memory.table(), with their index")
        return steps.index if steps.index.name == "id" else steps["id"]
    if hasattr(steps, "iloc") and steps.name not in ("id", "step", "origin"):  # its values might pass for ids
        raise TypeError("That is one row or column of a table. Pass its id, or rows such as table[table.value < 0.2].")
    return steps if isinstance(steps, Iterable) and not isinstance(steps, Session | str | bytes) else [steps]


def _of_session(store: Store, session: Session, deleted_too: bool) -> list[int]:
    ids = [row[0] for row in store.rows("SELECT id FROM steps WHERE session = ? ORDER BY position", session.id)]
    if not ids and not (deleted_too and store.one("SELECT 1 FROM deleted WHERE session = ?", session.id)):
        raise MemwError(f"This memory has no steps of the session {session.task!r}. See memory.sessions.")
    return ids
