"""Rules. The store keeps only which steps speak for and against each; the words are read from those steps."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, Any

from memw_nb.display import card, strip
from memw_nb.errors import MemwError
from memw_nb.lifecycle.blame import bystanders
from memw_nb.lifecycle.patterns import Pattern, Patterns, region, wording
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import LEARNING_RATE, StoredStep, episodes
from memw_nb.memory.store import Store

if TYPE_CHECKING:
    import pandas as pd

MAX_CARDS = 24
RECENT = 20


@dataclass
class Case:
    """A rule as it is stored."""

    id: int | None
    pinned: bool = False
    archived: bool = False
    votes: dict[int, bool] = field(default_factory=dict)
    """For each step's id, whether it supports the rule."""

    @property
    def support(self) -> list[int]:
        return sorted(step for step, supports in self.votes.items() if supports)

    def examples(self, store: Store) -> list[StoredStep]:
        """The first and the last two, the newest first. They speak for all, so that reading a rule stays cheap."""
        support = self.support
        return sorted(steps_with_ids(store, support[:1] + support[-2:]), key=lambda step: -step.id)

    def pattern(self, store: Store, patterns: Patterns) -> Pattern:
        return Counter(map(patterns.of, self.examples(store))).most_common(1)[0][0]


@dataclass(eq=False, repr=False)
class Rule:
    """Two or more steps with one `app`, `start` state, `action` and `end` state.

    `region` is the ninth of the window where the control stood last, and `seconds` the median of the last 20 waits.
    `evidence` and `against` hold the ids of the steps that support it, and of those that failed there or led elsewhere.
    """

    id: int | None
    """None for a rule that only a preview has shown."""
    app: str | None
    start: str
    action: str
    region: str | None
    """Where in its window the control stood last."""
    end: str | None
    seconds: float
    evidence: list[int]
    against: list[int]
    """Steps that did the same in the same state, and failed or led elsewhere."""
    pinned: bool
    archived: bool
    _example: StoredStep
    """The newest step that supports it."""

    @property
    def strength(self) -> float:
        """From 0 to 1. Recent tries count most, so a long record does not hide that a rule has ceased to hold."""
        strength, support = 0.5, set(self.evidence)
        for step in sorted(self.evidence + self.against):
            strength += LEARNING_RATE * ((step in support) - strength)
        return strength

    def pin(self, pinned: bool = True) -> None:
        """`forget` spares the evidence of a pinned rule."""
        self._change("UPDATE rules SET pinned = ? WHERE id = ?", bool(pinned))
        self.pinned = bool(pinned)

    def archive(self) -> None:
        """Take it off the list. It goes on gathering evidence."""
        self._change("UPDATE rules SET archived = coalesce(archived, ?) WHERE id = ?", time.time())
        self.archived = True

    def restore(self) -> None:
        """Put it back on the list."""
        self._change("UPDATE rules SET archived = NULL WHERE id = ?")
        self.archived = False

    def delete(self) -> None:
        """Its steps stay, and may teach it again. To be rid of those too: `memory.delete(rule.evidence)`."""
        self._change("DELETE FROM rules WHERE id = ?")

    def _change(self, sql: str, *values: Any) -> None:
        if self.id is None:
            raise MemwError("This rule is only a preview. Call mw.consolidate(memory) to keep it.")
        with self._example.store.writing() as db:
            if not db.execute(sql, (*values, self.id)).rowcount:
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


class Rules:
    """A list of rules, those with the most evidence first."""

    def __init__(self, found: list[Rule], redundant: Sequence[int] = ()) -> None:
        self._rules = sorted(found, key=lambda rule: -len(rule.evidence))
        self.redundant = list(redundant)
        """The ids of the repeats that this consolidation archived, or would."""

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        plain = ["id", "app", "start", "action", "region", "end", "seconds", "strength", "pinned", "archived"]
        rows = [[*(getattr(r, name) for name in plain), len(r.evidence), len(r.against), str(r)] for r in self]
        return pd.DataFrame(rows, columns=[*plain, "evidence", "against", "rule"])

    def __getitem__(self, position: Any) -> Any:
        return self._rules[position]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def _title(self) -> str:
        return f"{len(self)} rules" + (f", {len(self.redundant)} redundant steps" if self.redundant else "")

    def __repr__(self) -> str:
        return "\n  ".join([self._title(), *map(str, self._rules[:MAX_CARDS])])

    def _repr_html_(self) -> str:
        cards = [
            card(rule._example.before.frame, rule.start, str(rule).replace("*", "")) for rule in self._rules[:MAX_CARDS]
        ]
        return strip(self._title(), cards, more=len(self) - MAX_CARDS)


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
    store = Experience(memory).store
    with store.lock:
        cases = stored_cases(store)
        patterns = Patterns(store, [step for case in cases for step in case.examples(store)])
        return Rules([read(store, case, patterns) for case in cases if archived or not case.archived])


def stored_cases(store: Store) -> list[Case]:
    """Those with some support left. A step that was judged a failure after it was filed counts against its rule."""
    cases = {
        row["id"]: Case(row["id"], bool(row["pinned"]), row["archived"] is not None)
        for row in store.rows("SELECT * FROM rules ORDER BY id")
    }
    spared = bystanders(store) if cases else set()
    for rule, step, supports in store.rows(
        "SELECT rule, step, supports AND coalesce(outcome, success, 1) FROM evidence "
        "JOIN steps ON steps.id = step JOIN sessions ON sessions.id = session"
    ):
        if rule in cases and step not in spared:  # another kernel may have just made it
            cases[rule].votes[step] = bool(supports)
    return [case for case in cases.values() if case.support]


def read(store: Store, case: Case, patterns: Patterns) -> Rule:
    pattern, support = case.pattern(store, patterns), case.support
    example = next(step for step in case.examples(store) if patterns.of(step) == pattern)
    seconds = median(step.seconds for step in steps_with_ids(store, support[-RECENT:]))
    against = sorted(case.votes.keys() - support)
    words = pattern.app, pattern.start, wording(example), region(example), pattern.end
    return Rule(case.id, *words, seconds, support, against, case.pinned, case.archived, example)


def steps_with_ids(store: Store, ids: list[int]) -> list[StoredStep]:
    return episodes(store, "steps.id IN (SELECT value FROM json_each(?))", json.dumps(ids))


def example_of(rule: Rule) -> StoredStep:
    """The step that stands for a rule in pictures."""
    return rule._example
