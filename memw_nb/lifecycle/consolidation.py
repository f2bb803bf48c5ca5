"""`consolidate`: steps of one pattern become a rule, and repeats that add nothing are archived."""

from collections import defaultdict

from memw_nb.lifecycle.outcomes import bystanders
from memw_nb.lifecycle.patterns import Pattern, Patterns, region
from memw_nb.lifecycle.rules import Rule, Rules, stored_rules
from memw_nb.memory.edits import archive
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import RUN, StoredStep, select
from memw_nb.memory.store import AMONG, Store

LEAST_EVIDENCE, PLACES_KEPT = 2, 3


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
        old = stored_rules(store)
        filed = {step for rule in old for step in rule.evidence} | bystanders(store)
        active = select(store, "archived IS NULL AND action IS NOT NULL AND after IS NOT NULL")
        found = _with_steps(store, old, [step for step in active if step.id not in filed])
        redundant = _redundant(active, found)
        if not preview:
            _save(store, found)
            archive(store, redundant, "consolidation")
    return Rules((rule for rule in found if not rule.archived), redundant)


def _with_steps(store: Store, old: list[Rule], fresh: list[StoredStep]) -> list[Rule]:
    """The rules after fresh steps are filed. A try supports the rule with its ending, and opposes its rivals."""
    patterns = Patterns(store, [*fresh, *(step for rule in old for step in rule._examples())])
    found: dict[Pattern, Rule] = {}
    worked: dict[Pattern, set[int]] = defaultdict(set)
    tries: dict[object, set[int]] = defaultdict(set)
    for rule in old:
        pattern = rule._describe(patterns)
        found.setdefault(pattern, rule).pinned |= rule.pinned  # two rules become one if their states prove to be one
        worked[pattern].update(rule.evidence)
        tries[pattern.trigger].update(rule.evidence, rule.against)
    for step in fresh:
        worked[pattern := patterns.of(step)].update([] if step.failed else [step.id])
        tries[pattern.trigger].add(step.id)
    for pattern, steps in worked.items():
        if pattern in found or len(steps) >= LEAST_EVIDENCE:
            rule = found.setdefault(pattern, Rule(store))
            rule.evidence, rule.against = sorted(steps), sorted(tries[pattern.trigger] - steps)
            rule._describe(patterns)  # its examples are now old ones or fresh steps, which `patterns` knows
    return list(found.values())


def _redundant(active: list[StoredStep], found: list[Rule]) -> list[int]:
    """The agent's own repeats, but for the newest in each of the last few places where it found the control."""
    rule_of = {step: rule for rule in found for step in rule.evidence}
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


def _save(store: Store, found: list[Rule]) -> None:
    store.write(f"DELETE FROM rules WHERE id NOT {AMONG}", [rule.id for rule in found if rule.id])
    for rule in found:
        rule.id = rule.id or store.insert("rules", pinned=False)
        store.update("rules", rule.id, pinned=rule.pinned)
        # Support is never overwritten: a step that a verdict has failed supports again if the verdict is turned.
        store.write("INSERT OR IGNORE INTO evidence SELECT ?, value, 0 FROM json_each(?)", rule.id, rule.against)
        store.write("INSERT OR REPLACE INTO evidence SELECT ?, value, 1 FROM json_each(?)", rule.id, rule.evidence)
