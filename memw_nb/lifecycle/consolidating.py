"""`consolidate`: steps of one pattern become a rule, and repeats that add nothing are archived."""

import json
from collections import defaultdict

from memw_nb.lifecycle.blame import bystanders
from memw_nb.lifecycle.patterns import Pattern, Patterns, region
from memw_nb.lifecycle.rules import Case, Rules, read, stored_cases
from memw_nb.memory.edits import archive
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import RUN, StoredStep
from memw_nb.memory.store import Store

LEAST_EVIDENCE = 2
PLACES_KEPT = 3


def consolidate(memory: Memory, preview: bool = False) -> Rules:
    """Merge repeated steps into rules, and archive the repeats that add nothing: they still count as evidence.

    Parameters
    ----------
    memory
        It is changed, but loses no step.
    preview
        If true, nothing is changed.

    Returns
    -------
    list of Rule
        All the rules, with a `table()`. `memory.restore(result.redundant)` is the way back.

    Examples
    --------
    >>> len(mw.consolidate(memory, preview=True)) > 10
    True
    """
    store = Experience(memory).store
    with store.lock if preview else store.writing():
        cases = stored_cases(store)
        filed = {step for case in cases for step in case.support} | bystanders(store)
        active = Experience(memory).steps_where("action IS NOT NULL AND after IS NOT NULL")
        fresh = [step for step in active if step.id not in filed]
        patterns = Patterns(store, [*fresh, *(step for case in cases for step in case.examples(store))])
        cases = _file(store, cases, fresh, patterns)
        redundant = _redundant(active, cases)
        if not preview:
            _save(store, cases)
            archive(store, redundant, "consolidation")
        # Filing has changed which steps are the examples, but only to fresh ones.
        return Rules([read(store, case, patterns) for case in cases if not case.archived], redundant)


def _file(store: Store, old: list[Case], fresh: list[StoredStep], patterns: Patterns) -> list[Case]:
    """Each try of an action in a state speaks for the rule with its ending, and against those with another."""
    cases: dict[Pattern, Case] = {}
    tries: dict[object, set[int]] = defaultdict(set)
    for case in old:
        pattern = case.pattern(store, patterns)
        tries[pattern.trigger].update(case.votes)
        # Two rules become one once their states prove to be one.
        first = cases.setdefault(pattern, case)
        first.votes |= dict.fromkeys(case.support, True)
        first.pinned |= case.pinned
    worked: dict[Pattern, list[int]] = defaultdict(list)
    for step in fresh:
        pattern = patterns.of(step)
        tries[pattern.trigger].add(step.id)
        worked[pattern] += [] if step.failed else [step.id]
    for pattern, steps in worked.items():
        if pattern in cases or len(steps) >= LEAST_EVIDENCE:
            cases.setdefault(pattern, Case(None)).votes |= dict.fromkeys(steps, True)
    for pattern, case in cases.items():
        case.votes = dict.fromkeys(tries[pattern.trigger], False) | case.votes
    return list(cases.values())


def _redundant(active: list[StoredStep], cases: list[Case]) -> list[int]:
    """The agent's own repeats, but for the newest in each of the last few places where it found the control."""
    rule_of = {step: number for number, case in enumerate(cases) for step in case.support}
    places: dict[object, set[str | None]] = defaultdict(set)
    redundant = []
    for step in sorted(active, key=lambda step: -step.id):
        if step.kind == RUN and not step.pinned and step.id in rule_of:
            kept, place = places[rule_of[step.id], step.task, step.origin, step.role], region(step)
            if place in kept or len(kept) == PLACES_KEPT:
                redundant.append(step.id)
            else:
                kept.add(place)
    return sorted(redundant)


def _save(store: Store, cases: list[Case]) -> None:
    with store.writing() as db:
        kept = json.dumps([case.id for case in cases if case.id])
        db.execute("DELETE FROM rules WHERE id NOT IN (SELECT value FROM json_each(?))", (kept,))
        for case in cases:
            case.id = case.id or db.execute("INSERT INTO rules DEFAULT VALUES").lastrowid
            db.execute("UPDATE rules SET pinned = ? WHERE id = ?", (case.pinned, case.id))
            stored = dict(map(tuple, db.execute("SELECT step, supports FROM evidence WHERE rule = ?", (case.id,))))
            # Support is never overwritten: a step that a verdict has failed supports again if the verdict is turned.
            rows = [(case.id, step, vote) for step, vote in case.votes.items() if vote > stored.get(step, -1)]
            db.executemany("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)", rows)
