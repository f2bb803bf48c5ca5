"""The kernel's side of a routine's editor: what a draft's rows are, where its fault is, and what each row showed."""

import re
from collections.abc import Iterator
from typing import Any

from memw_nb.errors import MemwError
from memw_nb.perception.screen import Screen
from memw_nb.routines.language.routine import Routine, assemble, lines_of, outline, plain_lines
from memw_nb.routines.language.syntax import Do, Step, Value
from memw_nb.routines.learner.events import Act, Event, events_of
from memw_nb.routines.learner.expressions import Example
from memw_nb.routines.learner.ranking import step_for
from memw_nb.routines.library import Known
from memw_nb.routines.queries.finder import Env
from memw_nb.sessions.actions import Action, Click, Read

_NUMBER = re.compile(r"\s*(\d+[.)]?\s+)?")
_STEP_END = r"(\s+(saves|then|#)|\s*$)"
_NO_LINE = re.compile(r"$|#|\{|otherwise\b|look[\w-]+ *=")
"""An empty row, a comment, a declaration, and the data of a look."""


def numbers_of(rows: list[str]) -> list[int | None]:
    """For each row of a text, the number that its line is printed with. It needs no text that is free of faults."""
    numbers: list[int | None] = []
    count, has_wording, handler = 0, False, None
    for row in rows:
        code = _code(row)
        indent = len(row) - len(code)
        is_line = has_wording and not _NO_LINE.match(code)
        has_wording |= bool(code) and not code.startswith("#")
        if is_line and (handler is None or indent <= handler):
            handler = indent if code.startswith("whenever") else None
            count += handler is None
        numbers.append(count if is_line and handler is None else None)
    return numbers


def verdict_on(text: str, saved: Routine | None) -> dict[str, Any]:
    """The draft's diff from the saved routine; or its fault, with the row that has it."""
    try:
        draft = Routine(text)
    except ValueError as error:
        found = re.fullmatch(r"line (\d+): (.*)", str(error), re.DOTALL)
        row, words = (int(found[1]) - 1, found[2]) if found else (0, str(error))
        return {"fault": words, "faultRow": min(row, text.count("\n"))}
    return {"diff": saved.diff(draft) if saved else "\n".join(f"+{row}" for row in plain_lines(draft))}


def screen_at(found: Known, rows: list[str], row: int, after: bool) -> tuple[Screen | None, Action | None]:
    """The demonstrated screen before or after a row, and the action that was done on it.

    A row that nothing demonstrated has the screen that its nearest demonstrated neighbour leads to, or starts from.
    """
    events = list(_events(found, rows))
    if own := events[row]:
        return (own.after, None) if after else (own.before, own.acts[0].action)
    earlier = next((event.after for event in events[row::-1] if event), None)
    later = next((event.before for event in events[row:] if event), None)
    first = next((act.before for shown in found.demonstrations for act in shown.acts), None)
    return ((later or earlier) if after else (earlier or later)) or first, None


def rows_for(found: Known | None, screen: Screen, x: int, y: int, reads: bool) -> list[str]:
    """The step for the control at a point, followed by the data of its look if it has no name."""
    values: dict[str, str] = {}
    if found and (shown := next(iter(found.demonstrations), None)):
        given = {mention.name: mention.text for mention in shown.mentions} | shown.named
        values = {name: given[name] for name in found.routine.params if name in given}
    event = events_of([Act(Read(x, y) if reads else Click(x, y), screen, None)])[0]
    if (step := step_for([Example(event, Env(values), values)])) is None:
        raise MemwError("Nothing there can be named. Point at a control, or type the step.")
    if step.is_click and step.target and step.target.kind == "field":
        step = Step("set", step.target, Value.of(""))
    return plain_lines(assemble(Value.of("task"), [Do(step)]))[1:]


def _events(found: Known, rows: list[str]) -> Iterator[Event | None]:
    """An edit may have taken a step out of the routine and put it back, so every version's lines count."""
    routines = [found.routine, *(routine for _, routine in found.versions)]
    lines = [line for routine in routines for _, line in outline(lines_of(routine)) if found.event_of(line)]
    for row in rows:
        code = _code(row)
        line = next((line for line in lines if re.match(re.escape(str(line)) + _STEP_END, code)), None)
        if line:
            lines.remove(line)  # a step that comes twice has two screens
        yield found.event_of(line)


def _code(row: str) -> str:
    return _NUMBER.sub("", row, count=1)
