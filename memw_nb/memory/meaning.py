"""Recall by meaning. Its vectors stay in RAM, so that no second copy of a text has to be purged."""

from memw_nb.errors import MemwError
from memw_nb.memory.catalogue import Scope
from memw_nb.memory.hits import Hit, Hits
from memw_nb.memory.steps import RUN, StoredStep, episodes
from memw_nb.memory.store import Store
from memw_nb.perception.matching import match
from memw_nb.perception.meaning import embed
from memw_nb.perception.targets import action_in_words

MOST_STEPS, LONGEST_TEXT = 10_000, 1_000
OTHER_PART = 0.2
"""A step's task or its action may be what is meant. The nearer one counts most, and the other this much."""


def by_meaning(store: Store, text: str, k: int, scope: Scope) -> Hits:
    """A run's repeat of a step says nothing new, and is left out."""
    if not isinstance(text, str) or not text.strip() or len(text) > LONGEST_TEXT:
        raise ValueError(f"text= takes a few words, of at most {LONGEST_TEXT:,} characters")
    given = {name: value for name in ("task", "app", "session") if (value := getattr(scope, name)) is not None}
    where = " AND ".join([f"archived IS NULL AND (kind != '{RUN}' OR origin IS NULL)", *(f"{n} = ?" for n in given)])
    count = store.one(
        f"SELECT count(*) FROM steps JOIN sessions ON sessions.id = session WHERE {where}", *given.values()
    )
    if count > MOST_STEPS:
        raise MemwError(f"Recall by meaning reads {MOST_STEPS:,} steps, and there are {count:,}. Give task= or app=.")

    def nearness(step: StoredStep) -> float:
        said = step.task, action_in_words(step.action, step.before) if step.action else step.task
        other, nearer = sorted(float(embed(text) @ embed(each)) for each in said)
        return min(max((1 - OTHER_PART) * nearer + OTHER_PART * other, 0), 1)

    scores = {step: nearness(step) for step in episodes(store, where, *given.values())}
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:k]
    return Hits(Hit._of([step], scores[step], match(step.before, step.before)) for step in best)
