"""Which step of a failed session is the one that failed."""

from itertools import groupby

from memw_nb.memory.steps import CORRECTION, StoredStep, episodes
from memw_nb.memory.store import Store

_WITH_A_FAILURE = (
    "session IN (SELECT session FROM steps JOIN sessions ON sessions.id = session WHERE coalesce(outcome, success) = 0)"
)


def bystanders(store: Store) -> set[int]:
    """The ids of the steps that count as failed only since their session did. They speak neither for nor against.

    Steps that were judged singly bear the blame. Else the first that met an error does, or else the last.
    """
    judged = {row[0] for row in store.rows("SELECT id FROM steps WHERE outcome = 0")}
    spared: set[int] = set()
    for _, group in groupby(episodes(store, f"kind != ? AND {_WITH_A_FAILURE}", CORRECTION), lambda step: step.session):
        steps = list(group)
        failed = [step for step in steps if step.failed]
        blamed = [step for step in failed if step.id in judged]
        if failed and len(blamed) in (0, len(steps)):
            blamed = [next((step for step in failed if new_alert(step, step)), failed[-1])]
        spared |= {step.id for step in failed if step not in blamed}
    return spared


def new_alert(first: StoredStep, last: StoredStep) -> str | None:
    """An error that is on the screen after the last step, and was not before the first."""
    earlier = {token.text for token in first.before.tokens}
    later = last.after.tokens if last.after else ()
    return next((token.text for token in later if "alert" in token.flags and token.text not in earlier), None)
