"""Deleting steps for good, with all that rests on them."""

import json

from memw_nb.memory.edits import PERSON
from memw_nb.memory.index import FrameIndex
from memw_nb.memory.purging import purging
from memw_nb.memory.selecting import AMONG, Steps, step_ids
from memw_nb.memory.steps import StoredStep, episodes, log
from memw_nb.memory.store import Store
from memw_nb.sessions.actions import Type

_WITH_COPIES = (
    "WITH RECURSIVE doomed(id) AS (SELECT value FROM json_each(?) "
    "UNION SELECT steps.id FROM steps JOIN doomed ON origin = doomed.id) SELECT id FROM doomed"
)


def with_copies(store: Store, steps: Steps) -> list[StoredStep]:
    """The steps, and those of runs and corrections that stem from them."""
    return episodes(store, f"steps.id IN ({_WITH_COPIES})", json.dumps(step_ids(store, steps, deleted_too=True)))


def delete(store: Store, index: FrameIndex, steps: Steps, who: str = PERSON) -> list[int]:
    """Gives the ids of all that went: the steps, and those of runs and corrections that stem from them."""
    with purging(store, index) as db:
        gone = with_copies(store, steps)
        among = json.dumps(ids := sorted(step.id for step in gone))
        rules = json.dumps([row[0] for row in store.rows(f"SELECT rule FROM evidence WHERE step {AMONG}", among)])
        db.execute(f"INSERT OR IGNORE INTO deleted SELECT session, position FROM steps WHERE id {AMONG}", (among,))
        db.execute(f"DELETE FROM steps WHERE id {AMONG}", (among,))
        db.execute(
            f"DELETE FROM rules WHERE id {AMONG} AND id NOT IN (SELECT rule FROM evidence WHERE supports)", (rules,)
        )
        db.executemany(
            "DELETE FROM sessions WHERE id = ? AND NOT EXISTS (SELECT 1 FROM steps WHERE session = sessions.id)",
            {(step.session,) for step in gone},
        )
        _drop_approvals(store, gone)
        log(store, ids, who, "deleted")
    return ids


def _drop_approvals(store: Store, gone: list[StoredStep]) -> None:
    """Those of a step's screen and of its typed text, unless a step that stays does the same."""
    for frame, action in {(step.before_id, step.action) for step in gone}:
        if not any(step.action == action for step in episodes(store, "before = ?", frame)):
            store.db.execute("DELETE FROM approvals WHERE frame = ?", (frame,))
    for text in {step.action.text for step in gone if isinstance(step.action, Type)}:
        if not store.one("SELECT 1 FROM steps WHERE json_extract(action, '$.text') = ?", text):
            store.db.execute("DELETE FROM approvals WHERE action = ?", (f"type {text!r}",))
    store.db.execute(  # an approval must not keep an image that only these steps had
        f"DELETE FROM approvals WHERE frame {AMONG} AND NOT EXISTS "
        "(SELECT 1 FROM steps WHERE before = frame OR after = frame)",
        (json.dumps([step.after_id for step in gone]),),
    )
