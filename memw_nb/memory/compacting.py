"""Dropping the pictures of old repeats. Each then shows those of the step that it repeated."""

import json

from memw_nb.memory.edits import ACTION_EDITED, SHOWN_AGAIN
from memw_nb.memory.index import FrameIndex
from memw_nb.memory.purging import purging
from memw_nb.memory.selecting import AMONG
from memw_nb.memory.steps import RUN
from memw_nb.memory.store import Store

# After an edit, the step that was repeated no longer shows what the repeat did.
_SPARE = f"""
SELECT steps.id FROM steps JOIN sessions ON sessions.id = steps.session JOIN steps AS shown ON shown.id = steps.origin
WHERE kind = '{RUN}' AND success AND steps.outcome IS NOT 0 AND steps.role IS NULL AND created <= ?
AND steps.archived IS NOT NULL AND NOT steps.pinned AND NOT steps.compacted AND shown.after IS NOT NULL
AND json_extract(steps.action, '$.kind') = json_extract(shown.action, '$.kind')
AND shown.id NOT IN (SELECT step FROM log WHERE what IN ('{ACTION_EDITED}', '{SHOWN_AGAIN}'))
"""
# A point means something only on its own picture. What was typed stays as it was.
_BORROW = f"""
UPDATE steps SET compacted = 1, (before, after, action) = (
    SELECT before, after, iif(json_extract(action, '$.x') IS NULL, steps.action, action)
    FROM steps AS shown WHERE shown.id = steps.origin
) WHERE id {AMONG}
"""


def compact(store: Store, index: FrameIndex, made_before: float) -> int:
    """Gives the number of steps."""
    with purging(store, index) as db:
        ids = [row[0] for row in store.rows(_SPARE, made_before)]
        db.execute(_BORROW, (json.dumps(ids),))
        # The steps' own counts say the same.
        db.execute("DELETE FROM log WHERE who = 'agent' AND what = 'worked' AND time <= ?", (made_before,))
    return len(ids)
