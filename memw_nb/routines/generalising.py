"""The search for one step: the cheapest target and value that give every example."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar
from urllib.parse import unquote_plus

from memw_nb.routines.expressions import Example, gives, hits, safe_name, targets_for, values_for
from memw_nb.routines.finder import find
from memw_nb.routines.spellings import Unfit
from memw_nb.routines.steps import address
from memw_nb.routines.syntax import Slot, Step, Target, Value, named, names_in, parts_of
from memw_nb.sessions.actions import Open
from memw_nb.sessions.addresses import split_address
from memw_nb.sessions.edits import PLACEHOLDER

MOST_SOURCES, MOST_NAMES = 3, 3
"""How many examples are asked for expressions; and how many labels one control may have had."""

Expression = TypeVar("Expression", Target, Value)


def cheapest(costed: Iterable[tuple[float, Expression]], fits: Callable[[Expression], bool]) -> list[Expression]:
    """All of the lowest cost that fit."""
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
    """The first; where others differ from it in one slot alone, that slot names them all."""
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
    for dear in (False, True)[: 1 + by_place]:
        costed = (pair for example in examples[:MOST_SOURCES] for pair in targets_for(example, dear))
        found = with_rivals(cheapest(costed, lambda target: all(hits(target, example) for example in examples)))
        if found := found or (None if dear else _under_several_names(examples)):
            return found
    return None


def _under_several_names(examples: Sequence[Example]) -> Target | None:
    """A control that was called one thing or another, and never both on one screen."""
    own = [target_for([example], by_place=False) for example in examples] if examples[1:] else [None]
    targets = list(dict.fromkeys(target for target in own if target and target.label and not names_in(target)))
    if not all(target in targets for target in own) or len(targets) > MOST_NAMES:
        return None
    rivals = {
        frozenset(t.text for t in e.event.before.tokens if t.kind == "button" and t != e.event.control)
        for e in examples
    }
    if examples[0].event.is_click and len(rivals) > 1:
        return None  # each chose among others, which is no renaming
    pairs = (
        (target, example) for target in targets for example, its in zip(examples, own, strict=True) if its != target
    )
    is_one = all(find(target, example.event.before, example.env).is_absent for target, example in pairs)
    return replace(targets[0], others=tuple(targets[1:])) if is_one else None


def value_for(examples: Sequence[Example]) -> Value | None:
    costed = (pair for example in examples[:MOST_SOURCES] for pair in values_for(example))
    return with_rivals(cheapest(costed, lambda value: all(gives(value, example) for example in examples)))


def step_for(examples: Sequence[Example], value: Value | None = None, by_place: bool = True) -> Step | None:
    """`value` is what is entered, where that has been found already."""
    first = examples[0].event
    if any((e.event.verb, e.event.end is None) != (first.verb, first.end is None) for e in examples):
        return None
    if first.verb == "press" and any(example.event.detail != first.detail for example in examples):
        return None
    if first.verb in ("set", "type", "open") and not value:
        value = _address(examples) if first.verb == "open" else value_for(examples)
        if value is None:
            return None
    target = target_for(examples, by_place) if first.is_aimed else None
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
    """A value can be a whole part of its path or query. Its host never is one."""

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
