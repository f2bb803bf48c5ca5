"""Changing a routine: by a correction, and by merging an edit into a text that has changed meanwhile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from memw_nb.memory.experience import FIRST, OVERRIDES
from memw_nb.routines.language.routine import Routine, plain_lines, revised
from memw_nb.routines.language.syntax import GONE, THERE, Block, Do, Line, Step, Test, names_in
from memw_nb.routines.learner.events import Act, Event, events_of
from memw_nb.routines.learner.expressions import Example
from memw_nb.routines.learner.handlers import closed_by, handler_for
from memw_nb.routines.learner.ranking import step_for, target_for
from memw_nb.routines.queries.finder import Env, find
from memw_nb.sessions.actions import Action, Type


def is_about_the_record(line: Do | None, correction: Action) -> bool:
    """Whether a correction may be right for today's values alone: it types, or its step uses a parameter."""
    return line is not None and (isinstance(correction, Type) or bool(names_in(line.step)))


def corrected(line: Do, act: Act, role: str, env: Env, note: str = "") -> tuple[list[Line], Event] | None:
    """The lines that take the place of one after a correction, perhaps with a handler; None if it cannot be put so."""
    if role == FIRST and closed_by(act):
        found = handler_for(act, values=dict(env.values))
        return found and ([line, replace(found[0], body=(replace(found[0].body[0], note=note),))], found[1])
    event = events_of([act])[0]
    atoms = {name: value for name, value in env.values.items() if name in names_in(line.step) or event.text == value}
    example = Example(event, env, atoms)
    own, control, types = line.step.target, event.control, isinstance(act.action, Type)
    replaces_set = role != FIRST and line.step.verb == "set"
    if replaces_set and control and control.kind == "field" and not types:
        step = replace(line.step, target=target) if (target := target_for([example])) else None
    elif replaces_set and (types or (control and "menu" in control.flags)):
        entry = replace(event, verb="type", text=event.text if types else event.label, is_choice=not types)
        step = replace(line.step, value=typed.value) if (typed := step_for([replace(example, event=entry)])) else None
    else:
        step = step_for([example])
    if step is None:
        return None
    if role == FIRST:
        return [*_beforehand(Do(step, note=note), line, act, env), line], event
    step = replace(step, value=line.step.value) if step.verb == line.step.verb == "read" else step
    if role == OVERRIDES or own is None or step.target == own:
        return [replace(line, step=step, note=note or line.note)], event
    if step.target and replace(step, target=own) == line.step:
        either = replace(own, others=tuple(dict.fromkeys([*own.others, step.target])))
        return [replace(line, step=replace(step, target=either), note=note or line.note)], event
    return [
        Block("if", (Test(own, THERE),), body=(line,), otherwise=(replace(line, step=step, note=note, number=0),))
    ], event


def _beforehand(first: Do, line: Do, act: Act, env: Env) -> list[Line]:
    """A correction as a line before another. It is done only where that one's control is gone, or its own there."""
    own = line.step.target
    if own and find(own, act.before, env).is_absent and not names_in(own):
        return [Block("if", (Test(own, GONE),), body=(first,))]
    return [Block("if", (Test(first.step.target, THERE),), body=(first,)) if first.step.target else first]


def with_line(lines: Sequence[Line], number: int, new: Sequence[Line]) -> list[Line]:
    """The lines with others in the place of a numbered one. Handlers among those go to the end."""
    handlers = [line for line in new if isinstance(line, Block) and line.keyword == "whenever"]

    def changed(own: Iterable[Line]) -> Iterator[Line]:
        for line in own:
            if line.number == number != 0:
                yield from (each for each in new if each not in handlers)
            else:
                yield replace(line, body=tuple(changed(line.body)), otherwise=tuple(changed(line.otherwise)))

    return [*changed(lines), *handlers]


def merged(current: Routine, base: str, edited: Routine) -> Routine:
    """A three-way merge of `edited` and `current`, both made of `base`. Where both changed a line, the edit counts."""
    ours, theirs, common = plain_lines(edited), plain_lines(current), base.split("\n")
    if theirs == common:
        return revised(edited, doubts=[doubt for doubt in current.doubts if _is_still_about(doubt, edited)])
    edits, lines, conflicts, at = _changes(common, ours), list[str](), list[str](), 0
    others = [change for change in _changes(common, theirs) if change not in edits]
    for start, end, new in others:
        if any((start < b and a < end) or start == a for a, b, _ in edits):
            conflicts += new or common[start:end]
            others = [change for change in others if change != (start, end, new)]
    for start, end, new in sorted([*edits, *others]):
        lines, at = [*lines, *common[at:start], *new], end
    try:
        result = Routine("\n".join([*lines, *common[at:]]))
    except ValueError:
        result, conflicts = edited, [line for line in theirs if line not in ours]
    said = "; ".join(f"`{' '.join(line.split())}`" for line in conflicts[:3])
    doubts = [doubt for doubt in current.doubts if _is_still_about(doubt, result)]
    conflict = f"The demonstrations now give {said}, where an edit says otherwise. The edit counts."
    return revised(result, doubts=[*doubts, conflict] if said else doubts)


def _is_still_about(doubt: str, routine: Routine) -> bool:
    return "`" in doubt and doubt.split("`")[1] in str(routine)


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int, list[str]]]:
    operations = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(a, b, new[c:d]) for what, a, b, c, d in operations if what != "equal"]


def steps_of(lines: Iterable[Line]) -> list[Step]:
    return [line.step for each in lines for line in (each, *each.body, *each.otherwise) if isinstance(line, Do)]
