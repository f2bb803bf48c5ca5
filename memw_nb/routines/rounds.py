"""Finding a repeat in a demonstration: the same steps for each member of a list, or for every row of a table."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from memw_nb.perception.boxes import holds, union
from memw_nb.perception.text import same_value, split_words
from memw_nb.routines.examples import Example, stands_in
from memw_nb.routines.reads import key_column
from memw_nb.routines.rows import record_texts
from memw_nb.routines.scanning import shown_table
from memw_nb.routines.vocabulary import EVERY, says
from memw_nb.sessions.actions import Click, Key, Open, Read, Scroll, Type


class Round(NamedTuple):
    member: str
    body: list[Example]
    between: list[Example]
    """What led on to the next member, and was not done after the last."""


class EveryRow(NamedTuple):
    rounds: list[Round]
    column: str | int
    """The one that names a row; its position, in a table without a header."""
    only: tuple[str, str] | None
    """A column, and what it must say."""


def uses(step: Example, member: str) -> bool:
    """Whether a step types a value, clicks it, or acts in its row."""
    action = step.action
    own = action.text if isinstance(action, Type) else action.url if isinstance(action, Open) else ""
    texts = [own, step.control.text if step.control else "", *(token.text for token, _ in record_texts(step))]
    return not isinstance(action, Scroll) and any(stands_in(member, text) for text in texts)


def _part(step: Example, member: str) -> object:
    """Equal for the steps that do the same in two rounds."""
    action, control, blank = step.action, step.control, replace(step, values={"": member})
    if isinstance(action, Type):
        return blank.fill(action.text, {"": ""}) if not (action.name or step.sources) else Type
    if isinstance(action, Click) and control:
        is_own = stands_in(member, control.text) or "data" in control.flags
        return control.kind, () if is_own else split_words(control.text)[0], action.count
    return action if isinstance(action, Key) else type(action)


def rounds_of(steps: list[Example], firsts: dict[Example, str]) -> list[Round] | None:
    """`firsts` are the steps that first use each member. None unless the same was done for each."""
    acts = [step for step in steps if not isinstance(step.action, Scroll)]
    places = sorted(acts.index(step) for step in firsts)
    periods, members = {b - a for a, b in pairwise(places)}, [firsts[acts[i]] for i in places]
    if len(periods) != 1:
        return None
    period = periods.pop()

    def repeats(shift: int, rounds: int) -> bool:
        own = [(i + shift, member) for i, member in zip(places[:rounds], members, strict=False)]
        return all(0 <= i < len(acts) for i, _ in own) and len({_part(acts[i], member) for i, member in own}) == 1

    lead = next((n for n in range(period - 1) if not repeats(-1 - n, len(places))), period - 1)
    body = next((n for n in range(period - lead) if not repeats(n, len(places))), period - lead)
    if not body or not all(repeats(n, len(places) - 1) for n in range(body, period - lead)):
        return None

    def stretch(start: int, end: int) -> list[Example]:  # with the scrolls that led to it
        return steps[steps.index(acts[start - 1]) + 1 if start else 0 : steps.index(acts[end - 1]) + 1]

    return [
        Round(member, stretch(i - lead, i + body), stretch(i + body, i + period - lead) if i < places[-1] else [])
        for i, member in zip(places, members, strict=True)
    ]


def every_row(task: str, steps: list[Example], named: list[str]) -> EveryRow | None:
    """Rows that the wording does not name: all of a table's; or its first ones, if the wording says "every"."""
    clicks = [step for step in steps if isinstance(step.action, Click | Read) and step.control]
    for first in clicks if len(clicks) > 1 else ():
        table = shown_table(first) if first.control and "menu" not in first.control.flags else None
        if not (table and len(table.rows) > 1 and (table.header or says(task, EVERY))):
            continue
        if (column := key_column(table.rows)) is None:
            continue
        keys = [first.before.read(row[column]).text if table.header else row[column].text for row in table.rows]
        firsts = {s: key for key in keys if (s := next((s for s in clicks if _is_in_row(s, key)), None))}
        is_named = any(same_value(key, value, any_case=True) for key in firsts.values() for value in named)
        if first not in firsts or is_named or not (rounds := rounds_of(steps, firsts)):
            continue
        done = [keys.index(each.member) for each in rounds]
        name = table.header[column].text if table.header else ""
        shared = [
            (cell.text, value)
            for i, cell in enumerate(table.header)
            if cell.text and (value := table.rows[done[0]][i].text)
            if (alike := [n for n, row in enumerate(table.rows) if row[i].text == value])[: len(done)] == sorted(done)
            if says(task, [value]) or (len(alike) < len(keys) and sorted(done) != list(range(len(done))))
        ]
        shared = [
            pair for pair in shared if says(task, [pair[1]]) and pair[1] != (first.control and first.control.text)
        ] or (shared if len(shared) == 1 and max(done) >= len(done) else [])
        if len(done) == len(keys) or (says(task, EVERY) and (shared or max(done) < len(done))):
            return EveryRow(rounds, name or column, next(iter(shared), None))
    return None


def _is_in_row(step: Example, key: str) -> bool:
    record = step.before.layout.records_at(step.point)
    box = union(cell.box for cell in record[0]) if record else None
    cells = [cell.text for cell in record[0]] if record else []
    return key in cells or any(box and token.text == key and holds(box, token.point) for token in step.before.tokens)
