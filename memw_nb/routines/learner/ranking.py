"""Choosing one step: the cheapest target and value that give every example."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar
from urllib.parse import unquote_plus

from memw_nb.perception.text import figures
from memw_nb.routines.language.forms import Unfit, address, sums_that_give
from memw_nb.routines.language.syntax import Slot, Step, Target, Value, named, names_in, parts_of
from memw_nb.routines.learner.expressions import Example, gives, hits, is_a_tick, safe_name, targets_for, values_for
from memw_nb.routines.queries.finder import find
from memw_nb.sessions.actions import Open
from memw_nb.sessions.addresses import split_address
from memw_nb.sessions.edits import PLACEHOLDER

MOST_SOURCES, MOST_NAMES = 3, 3
"""How many examples are asked for expressions; and how many labels one control may have had."""
LEAST_TO_RECKON = 3
"""With fewer different results, a sum or a count could give them by chance."""

Expression = TypeVar("Expression", Target, Value)


def cheapest(costed: Iterable[tuple[float, Expression]], fits: Callable[[Expression], bool]) -> list[Expression]:
    """The expressions of the lowest cost that fit."""
    costs: dict[Expression, float] = {}
    for cost, each in costed:
        costs[each] = min(costs.get(each, cost), round(cost, 6))
    found: list[Expression] = []
    for each in sorted(costs, key=costs.__getitem__):
        if found and costs[each] > costs[found[0]]:
            break
        found += [each] * fits(each)
    return found


def with_rivals(found: list[Expression]) -> Expression | None:
    """The first expression. Where others differ from it in one slot alone, that slot names them all."""
    if not found:
        return None
    own = list(parts_of(found[0], Slot))
    for i, slot in enumerate(own):
        rivals = [
            slots[i]
            for each in found
            if len(slots := list(parts_of(each, Slot))) == len(own) and _swapped(each, slots[i], slot) == found[0]
        ]
        if len(rivals := list(dict.fromkeys(rivals))) > 1 and not any(each.is_wildcard for each in rivals):
            return _swapped(found[0], slot, Slot(" or ".join(each.text for each in rivals)))
    return found[0]


def _swapped(whole: Expression, old: Slot, new: Slot) -> Expression:
    if isinstance(whole, Value):
        return Value(tuple(new if part == old else part for part in whole.parts))  # type: ignore[return-value]
    scopes = tuple(replace(scope, value=_swapped(scope.value, old, new)) for scope in whole.scopes)
    label = whole.label and _swapped(whole.label, old, new)
    return replace(whole, label=label, scopes=scopes, nth=new if whole.nth == old else whole.nth)


def target_for(examples: Sequence[Example], by_place: bool = True) -> Target | None:
    """The cheapest target that gives each example's control. Without `by_place`, only labels and rows count."""
    for dear in (False, True)[: 1 + by_place]:
        costed = (pair for example in examples[:MOST_SOURCES] for pair in targets_for(example, dear))
        found = with_rivals(cheapest(costed, lambda target: all(hits(target, example) for example in examples)))
        if found := found or (None if dear else _under_several_names(examples)):
            return found
    return None


def _under_several_names(examples: Sequence[Example]) -> Target | None:
    """A target with `or`, for a control that had one label or another, and never both on one screen."""
    names: list[Target] = []
    for example in examples if examples[1:] else ():
        if not any(hits(name, example) for name in names):
            own = target_for([example], by_place=False)
            if own is None or own.label is None or names_in(own.label) or figures(str(own.label)):
                return None
            names.append(own)
    rivals = {
        frozenset(t.text for t in e.event.before.tokens if t.kind in ("button", "checkbox") and t != e.event.control)
        for e in examples
    }
    is_choice = len({name.scopes for name in names}) > 1 or (
        (examples[0].event.is_click or is_a_tick(examples[0].event)) and len(rivals) > 1
    )
    is_one = all(sum(not find(name, e.event.before, e.env).is_absent for name in names) == 1 for e in examples)
    return replace(names[0], others=tuple(names[1:])) if is_one and not is_choice and len(names) <= MOST_NAMES else None


def value_for(examples: Sequence[Example]) -> Value | None:
    costed = [pair for example in examples[:MOST_SOURCES] for pair in values_for(example)]
    if len({example.event.text for example in examples}) >= LEAST_TO_RECKON:
        costed += [(0.9, Value((slot,))) for slot in sums_that_give(examples[0].event.text or "", examples[0].atoms)]
    return with_rivals(cheapest(costed, lambda value: all(gives(value, example) for example in examples)))


def step_for(examples: Sequence[Example], target: Target | None = None, by_place: bool = True) -> Step | None:
    """The cheapest step that gives every example, or None. `target` is its target, if that is known already."""
    first, value = examples[0].event, None
    if any((e.event.verb, e.event.end is None) != (first.verb, first.end is None) for e in examples):
        return None
    if first.verb in ("press", "scroll") and len({example.event.detail.partition(" ")[0] for example in examples}) > 1:
        return None
    if first.verb in ("set", "type", "open"):
        value = _address(examples) if first.verb == "open" else value_for(examples)
        if value is None:
            return None
    target = target or (target_for(examples, by_place) if first.is_aimed else None)
    end = target_for([replace(e, event=e.event.end) for e in examples if e.event.end]) if first.end else None
    if (first.is_aimed and target is None) or (first.verb == "drag" and first.end and end is None):
        return None
    return Step(
        first.verb,
        target,
        named(safe_name(first.name or "value")) if first.verb == "read" else value,
        first.detail,
        end,
    )


def _address(examples: Sequence[Example]) -> Value | None:
    """The address that each example opened. A slot can be a whole part of its path or query, but not its host."""

    def fits(value: Value, example: Example) -> bool:
        try:
            return unquote_plus(address(value, example.env.values).url) == unquote_plus(example.event.text or "")
        except Unfit:
            return False

    slots = {value: Slot(name) for name, value in examples[0].atoms.items() if value}
    parts: list[str | Slot] = []
    for written, decoded in split_address(Open(examples[0].event.text or "")):
        pieces = PLACEHOLDER.split(written)
        own = [Slot(safe_name(piece)) if i % 2 else piece for i, piece in enumerate(pieces)]
        parts += [slots[decoded]] if decoded in slots else own
    value = Value.of(*parts)
    return value if all(fits(value, example) for example in examples) else None
