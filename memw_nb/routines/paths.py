"""From one demonstration to its path: its steps, with today's parameters, its reads and its loops."""

from dataclasses import replace

from memw_nb import limits
from memw_nb.errors import MemwError
from memw_nb.routines.acts import Act, Path
from memw_nb.routines.demonstrations import Demonstration
from memw_nb.routines.examples import Example, parameters, stands_in
from memw_nb.routines.links import link_of
from memw_nb.routines.loops import ROW, RowLoop, acts_of, numbered, unrolled, with_rounds
from memw_nb.routines.reads import ValueTarget
from memw_nb.routines.rounds import uses
from memw_nb.routines.rows import label_for
from memw_nb.routines.spellings import spelling_of
from memw_nb.routines.wording import Slot, identifier, items
from memw_nb.sessions.actions import Click, Hover, Read, Scroll, Type

Steps = list[tuple[Example, list[Example]]]
"""Each with its peers."""


def path_of(shown: Demonstration, given: dict[Slot, str], similar: list[Demonstration], values: dict[str, str]) -> Path:
    """Its steps, with a parameter for each slot. `values` gains theirs."""
    slots = {step: slot for slot in given for step in slot.steps}
    loops = [(slot.name, slot.rounds) for slot in given if slot.is_list]
    loops += [(ROW, shown.every_row.rounds)] if shown.every_row else []
    members = {step: {name: r.member} for name, rounds in loops for r in rounds for step in (*r.body, *r.between)}
    values |= {slot.name: value for slot, value in given.items() if value != slot.shown and not slot.is_list}
    steps: Steps = []
    earlier = dict[str, str]()
    for step in shown.steps:
        slot, action, peers = slots.get(step), step.action, shown.peers_of(step, similar)
        own = replace(step, values=earlier | shown.values | members.get(step, {}))
        if isinstance(action, Click | Type) and (slot or (shown.given and not action.name)):
            text = action.text if isinstance(action, Type) else step.label
            name = next((name for name, value in shown.given.items() if value == text), None)
            name = name if slot is None else slot.name if slot.is_list else action.name or slot.name
            own.action = replace(action, name=name)
        own.needs = frozenset([ROW] if ROW in members.get(step, {}) and ROW not in shown.values else [])
        if step.sources or isinstance(action, Read):
            peers = [replace(p, values=other.values) for p in peers for other in similar if p in other.steps]
        steps.append((own, peers))
        # A name that was searched for also picks its row afterwards.
        if isinstance(action, Type) and step not in members:
            earlier = earlier | {name: value for name, value in parameters(action, step.before) if value}
    return acts_from(_with_reads(_with_links(steps)))


def _with_links(steps: Steps) -> Steps:
    """A read for each text that was taken from a screen."""
    linked = list(steps)
    for step, peers in steps:
        action, reads = step.action, [own for own, _ in linked if isinstance(own.action, Read)]
        if (
            not isinstance(action, Type)
            or action.name
            or any(_is_typed_by(step, ValueTarget(own).shown) for own in reads)
        ):
            continue
        if link := link_of(step, step.values, peers):
            taken = {getattr(own.action, "name", None) for own, _ in linked} | step.values.keys()
            names = (numbered(identifier(label_for(step)), i) for i in range(len(taken) + 1))
            read = replace(link[0], action=Read(*link[0].point, next(name for name in names if name not in taken)))
            linked.insert(next(i for i, (own, _) in enumerate(linked) if own.step is read.step), (read, link[1]))
    return linked


def _is_typed_by(step: Example, value: str) -> bool:
    return isinstance(step.action, Type) and spelling_of(value, step.action.text.strip()) is not None


def _with_reads(steps: Steps) -> Steps:
    """What was read is a value of the later steps that typed it, clicked it or acted in its row."""
    read = dict[str, str]()
    for step, _ in steps:
        action, name = step.action, getattr(step.action, "name", None)
        if isinstance(action, Type) and not name and action.text == action.text.strip():
            name = next((name for name, value in reversed(read.items()) if _is_typed_by(step, value)), None)
            step.action = replace(action, name=name)
        if isinstance(action, Type) and name in read:
            step.spelling = spelling_of(read[name], action.text) or str
        is_fixed = step.control is not None and step.control.kind in ("button", "field")
        used = {
            own: value
            for own, value in read.items()
            if (own == name and not isinstance(action, Read))
            or (
                len(value) > 1
                and value not in step.values.values()
                and uses(step, value)
                and not (is_fixed and stands_in(value, step.label))
            )
        }
        step.values = {own: value for own, value in step.values.items() if own not in read} | used
        step.needs |= used.keys()
        if isinstance(action, Read) and not action.table:
            read[action.name] = ValueTarget(step).shown
    for step, _ in steps:
        step.stale = [*step.stale, *read.values()]
    return steps


def with_loops(shown: Demonstration, given: dict[Slot, str], path: Path, values: dict[str, str]) -> Path:
    """With a round for each member of today's lists, which `values` gains; and a look at the rows of a row loop."""
    for slot in (slot for slot in given if slot.is_list):
        is_one = given[slot] == slot.shown and len(slot.rounds) == 1
        members = [given[slot]] if is_one else items(given[slot])
        if len(members) > limits.LISTED_VALUES:
            raise MemwError(f"The task lists {len(members):,} values, and the limit is {limits.LISTED_VALUES:,}")
        values |= {numbered(slot.name, i): member for i, member in enumerate(members)}
        path = with_rounds(path, slot.rounds, unrolled(path, slot.rounds, slot.name, len(members)))
    if rows := shown.every_row:
        first = next(
            act.example for act in acts_of(path, rows.rounds[0].body) if uses(act.example, rows.rounds[0].member)
        )
        listing = Example(first.step, Read(*first.point, "rows", table=True), first.before)
        path = with_rounds(path, rows.rounds, [Act(listing, loop=RowLoop(rows, path))])
    return path


def acts_from(steps: Steps) -> Path:
    """A scroll before a click only brings its target into view, which takes another scroll each time."""
    path: Path = []
    for i, (step, peers) in enumerate(steps):
        following = next((later for later, _ in steps[i:] if not isinstance(later.action, Scroll)), None)
        is_aimed = (
            following is not None
            and isinstance(following.action, Click | Hover | Read)
            and following.control is not None
        )
        if not (isinstance(step.action, Scroll) and is_aimed and not (step.control and step.control.kind == "field")):
            before = steps[i - 1][0] if i else None
            is_folded = (
                before is not None and isinstance(before.action, Scroll) and not (path and path[-1].example is before)
            )
            path.append(Act(step, peers, [each for each, _ in steps[: i + 1]], scroll=before if is_folded else None))
    return path
