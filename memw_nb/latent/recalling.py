"""The sessions of a memory that may bear on a decision, as stories."""

import json
from collections.abc import Iterable
from itertools import groupby

from memw_nb.latent.encoder import LatentEncoder
from memw_nb.latent.stories import Story, encode
from memw_nb.latent.translating import trajectory_of
from memw_nb.latent.wording import task_vector
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import CORRECTION, RUN, SHOWN, StoredStep
from memw_nb.perception.cache import Recent

NEAREST_TASKS = 8
MOST = {SHOWN: 10, CORRECTION: 10, RUN: 1}

_stories: Recent[tuple[object, ...], Story] = Recent(100)


def stories(memory: Memory, task: str, also: Iterable[str], encoder: LatentEncoder) -> list[Story]:
    """The newest sessions of the tasks that read most like this one; and those in `also`, unless they are runs.

    A run that is still going on has no outcome, and is left out.
    """
    wanted = task_vector(task)
    near = sorted(memory.tasks, key=lambda other: -float(task_vector(other) @ wanted))[:NEAREST_TASKS]
    ids = []
    for kind, most in MOST.items():
        rows = Experience(memory).store.rows(
            "SELECT sessions.id FROM sessions JOIN json_each(?) AS near ON task = near.value "
            f"WHERE kind = ? AND (kind != '{RUN}' OR success IS NOT NULL) "
            "AND EXISTS (SELECT 1 FROM steps WHERE session = sessions.id AND archived IS NULL) "
            "ORDER BY near.key, sessions.rowid DESC LIMIT ?",
            *(json.dumps(near), kind, most),
        )
        ids += [row[0] for row in rows]
    among = "session IN (SELECT value FROM json_each(?))"
    steps = Experience(memory).steps_where(
        f"{among} OR ({among} AND kind != '{RUN}')", json.dumps(ids), json.dumps(list(also))
    )
    # A session's corrections are steps apart, with the run's own steps between them.
    parts = groupby(steps, key=lambda step: step.id if step.kind == CORRECTION else step.session)
    acted = ([step for step in group if step.action] for _, group in parts)
    return [_story(memory, own, encoder) for own in acted if own]


def _story(memory: Memory, steps: list[StoredStep], encoder: LatentEncoder) -> Story:
    first, last = steps[0], steps[-1]
    has_failed = Experience(memory).store.one("SELECT success FROM sessions WHERE id = ?", first.session) == 0
    outcome = "correction" if first.kind == CORRECTION else "failed" if has_failed else "succeeded"
    screens, actions = (
        [*(step.before for step in steps), last.after or last.before],
        [s.action for s in steps if s.action],
    )
    failed = frozenset(i for i, step in enumerate(steps) if step.failed)
    key = (encoder.name, first.session, first.task, outcome, failed, *actions, *(screen.frame for screen in screens))
    if (story := _stories.get(key)) is None:
        trajectory = trajectory_of(first.task, screens, actions)
        trajectory.outcome, trajectory.failed = outcome, failed
        encode([story := Story(trajectory)], encoder._network)
        _stories[key] = story
    return story
