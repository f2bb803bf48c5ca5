"""Rules, and `consolidate`, which makes them of repeated steps. The store keeps only which steps support each."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median

import pandas as pd

from memw_nb.display import card, strip
from memw_nb.errors import MemwError
from memw_nb.lifecycle.outcomes import bystanders
from memw_nb.lifecycle.patterns import Pattern, Patterns, region, wording
from memw_nb.memory.edits import archive
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import FAILED, JOINED, LEARNING_RATE, RUN, StoredStep, select, with_ids
from memw_nb.memory.store import AMONG, Store

MAX_CARDS, RECENT, LEAST_EVIDENCE, PLACES_KEPT = 24, 20, 2, 3


class Rule:
    """Two or more steps with one `app`, `start` state, `action` and `end` state.

    `region` is the ninth of the window where the control stood last, and `seconds` the median of the last 20 waits.
    `evidence` and `against` hold the ids of the steps that support it, and of those that failed there or led elsewhere.
    `id` is None for a rule that only a preview has shown.
    """

    def __init__(self, store: Store, id: int | None = None, pinned: bool = False, archived: bool = False) -> None:
        self._store, self.id, self.pinned, self.archived = store, id, pinned, archived
        self.evidence: list[int] = []
        self.against: list[int] = []

    def _examples(self) -> list[StoredStep]:
        """The first and the last two that support it, the newest first. They stand for all, to keep reading cheap."""
        return sorted(with_ids(self._store, self.evidence[:1] + self.evidence[-2:]), key=lambda step: -step.id)

    def _describe(self, patterns: Patterns) -> Pattern:
        """Take its words from its examples, and give their commonest pattern."""
        examples = self._examples()
        [(pattern, _)] = Counter(map(patterns.of, examples)).most_common(1)
        self._example = next(step for step in examples if patterns.of(step) == pattern)
        self.app, self.start, _, self.end = pattern
        self.action, self.region = wording(self._example), region(self._example)
        self.seconds = median(step.seconds for step in with_ids(self._store, self.evidence[-RECENT:]))
        return pattern

    @property
    def strength(self) -> float:
        """From 0 to 1. Recent tries count most, so a long record does not hide that a rule has ceased to hold."""
        strength, support = 0.5, set(self.evidence)
        for step in sorted(self.evidence + self.against):
            strength += LEARNING_RATE * ((step in support) - strength)
        return strength

    def pin(self, pinned: bool = True) -> None:
        """`forget` spares the evidence of a pinned rule."""
        self._change("UPDATE rules SET pinned = ?", bool(pinned))
        self.pinned = bool(pinned)

    def archive(self) -> None:
        """Take it off the list. It goes on gathering evidence."""
        self._change("UPDATE rules SET archived = coalesce(archived, ?)", time.time())
        self.archived = True

    def restore(self) -> None:
        """Put it back on the list."""
        self._change("UPDATE rules SET archived = NULL")
        self.archived = False

    def delete(self) -> None:
        """Its steps stay, and may teach it again. To be rid of those too: `memory.delete(rule.evidence)`."""
        self._change("DELETE FROM rules")

    def _change(self, sql: str, *values: object) -> None:
        if self.id is None:
            raise MemwError("This rule is only a preview. Call mw.consolidate(memory) to keep it.")
        if not self._store.write(f"{sql} WHERE id = ? RETURNING id", *values, self.id):
            raise MemwError(f"Rule {self.id} is no longer in the memory. See mw.rules(memory).")

    def __str__(self) -> str:
        place = f" ({self.region})" if self.region else ""
        effect = "stays there" if self.end == self.start else f"leads to *{self.end}* in {self.seconds:.1f} s"
        count = f"{len(self.evidence)} of {len(self.evidence) + len(self.against)}"
        return f"in *{self.start}*, {self.action}{place} {effect}; {count}"

    def __repr__(self) -> str:
        return f"<Rule: {self}>"

    def _repr_html_(self) -> str:
        step = self._example.step
        return strip(str(self).replace("*", ""), [card(step.before, self.start), card(step.after, self.end or "")])


class Rules(list[Rule]):
    """Those with the most evidence come first. `redundant` holds the ids of the repeats that `consolidate` archives."""

    def __init__(self, found: Iterable[Rule], redundant: Iterable[int] = ()) -> None:
        super().__init__(sorted(found, key=lambda rule: -len(rule.evidence)))
        self.redundant = list(redundant)
        self._title = f"{len(self)} rules" + (f", {len(self.redundant)} redundant steps" if self.redundant else "")

    def table(self) -> pd.DataFrame:
        plain = ["id", "app", "start", "action", "region", "end", "seconds", "strength", "pinned", "archived"]
        rows = [[*(getattr(r, name) for name in plain), len(r.evidence), len(r.against), str(r)] for r in self]
        return pd.DataFrame(rows, columns=[*plain, "evidence", "against", "rule"])

    def __repr__(self) -> str:
        return "\n  ".join([self._title, *map(str, self[:MAX_CARDS])])

    def _repr_html_(self) -> str:
        cards = [card(rule._example.before.frame, rule.start, str(rule).replace("*", "")) for rule in self[:MAX_CARDS]]
        return strip(self._title, cards, more=len(self) - MAX_CARDS)


def rules(memory: Memory, archived: bool = False) -> Rules:
    """List the rules that `consolidate` has found.

    Parameters
    ----------
    memory
        It is only read.
    archived
        Whether to list the archived ones as well.

    Returns
    -------
    list of Rule
        With a `table()`.

    Examples
    --------
    >>> len(mw.consolidate(memory)) == len(mw.rules(memory))
    True
    """
    with (store := Experience(memory).store).lock:
        found = _stored_rules(store)
        patterns = Patterns(store, [step for rule in found for step in rule._examples()])
        for rule in found:
            rule._describe(patterns)
    return Rules(rule for rule in found if archived or not rule.archived)


def _stored_rules(store: Store) -> list[Rule]:
    """Those with some support left, not yet described. A step that was later judged a failure counts against."""
    with store.reading():
        rows = store.rows("SELECT id, pinned, archived FROM rules ORDER BY id")
        found = {id: Rule(store, id, bool(pinned), bool(archived)) for id, pinned, archived in rows}
        spared = bystanders(store) if found else set()
        sql = f"SELECT rule, step, supports AND NOT {FAILED} FROM {JOINED} JOIN evidence ON step = steps.id"
        for rule, step, supports in store.rows(f"{sql} ORDER BY step"):
            if step not in spared:
                (found[rule].evidence if supports else found[rule].against).append(step)
    return [rule for rule in found.values() if rule.evidence]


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
        old = _stored_rules(store)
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
