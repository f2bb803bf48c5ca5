"""Repeats in one demonstration: the same events for each member of a list or row of a table, or until a number fits."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

from memw_nb.perception.boxes import distance, holds
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.layout import Row, Table
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import same_value, same_wording, split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import Unfit, number_in
from memw_nb.routines.language.syntax import Rows, Slot, Target, Value, names_in
from memw_nb.routines.language.vocabulary import EVERY, says
from memw_nb.routines.language.wording import words
from memw_nb.routines.learner.events import Event
from memw_nb.routines.learner.expressions import Example, hits, sets_for, whole_words
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.finder import find

ALL, BUT_FIRST, BUT_LAST = "", "all but the first", "all but the last"
OPPOSITE = {"left": "right", "right": "left", "up": "down", "down": "up"}
LONGEST_ROUND = 3
NEAR = 12
"""How far a number may stand from the arrow that changes it, in heights of text."""


class Shape(NamedTuple):
    """How a list's rounds lie: how many events each has, how many of them precede the first use of its member."""

    period: int = 1
    lead: int = 0
    mode: str = ALL


@dataclass(eq=False)
class Loop:
    source: Slot | Rows
    name: str
    rounds: list[tuple[str, list[Event]]]


def row_texts(event: Event) -> list[Token]:
    """The texts in the row or card of an event's control."""
    control, screen = event.control, event.before
    if control is None or "menu" in control.flags or control.kind in ("table", "pane"):
        return []
    if not screen.layout.records_at(control.point) and control.kind == "field":
        return []
    return [t for t in near.row_of(screen, control) if t.kind == "text" and "value" not in t.flags]


def uses(event: Event, member: str) -> bool:
    """Whether an event enters a value, clicks it, or acts in its row."""
    entered = event.text if event.verb in ("set", "type", "open") and event.text else ""
    texts = [event.label, *(token.text for token in row_texts(event) if event.before.layout.records_at(token.point))]
    if event.control and event.control.kind == "icon" and not texts[1:]:
        texts += [t.text for t in [near.neighbour(event.control, syntax.BEFORE, event.before.tokens)] if t]
    is_named = any(same_value(text, member, any_case=True) or same_wording(text, member) for text in texts if text)
    return event.verb != "scroll" and (is_named or bool(member and re.search(whole_words([member]), entered)))


def _sort_of(event: Event, member: str) -> object:
    """A key that is equal for two rounds' events if they are aimed at the same sort of control."""
    control = event.control
    if control is None:
        return event.detail
    is_own = same_wording(control.text, member) or "data" in control.flags
    is_nameless = control.kind == "field" and not control.text and not row_texts(event)
    return control.kind, () if is_own else control.box if is_nameless else split_words(
        control.text.replace(member, "")
    )[0]


def _places(events: Sequence[Event], members: Sequence[str]) -> list[tuple[int, str]] | None:
    """Where each member is first used, in the order of the demonstration."""
    places: dict[int, str] = {}
    for member in members:
        own = [i for i, event in enumerate(events) if i not in places and uses(event, member)]
        direct = [i for i in own if same_wording(events[i].label, member)]
        if not own:
            return None
        places[(direct if len(events[own[0]].label) and direct else own)[0]] = member
    return sorted(places.items())


def shape_of(events: Sequence[Event], members: Sequence[str]) -> Shape | None:
    """How the rounds lie, if the same was done for each of two or more members. The first or last may differ."""
    places = _places(events, members) if members[1:] else None
    periods = {b[0] - a[0] for a, b in pairwise(places or ())}
    if not places or len(periods) != 1 or len({_sort_of(events[i], member) for i, member in places}) != 1:
        return None
    period = periods.pop()

    def repeats(shift: int, own: list[tuple[int, str]]) -> bool:
        is_inside = all(0 <= i + shift < len(events) for i, _ in own)
        return (
            is_inside and len({(events[i + shift].verb, _sort_of(events[i + shift], member)) for i, member in own}) == 1
        )

    lead = next((n for n in range(period - 1) if not repeats(-1 - n, places)), period - 1)
    modes = {ALL: places, BUT_LAST: places[:-1], BUT_FIRST: places[1:]}
    order = [ALL, BUT_FIRST, BUT_LAST] if "+" in events[places[-1][0]].verb else list(modes)
    order = order if [member for _, member in places] == list(members) else [ALL]
    mode = next((mode for mode in order if all(repeats(n, modes[mode]) for n in range(-lead, period - lead))), None)
    return None if mode is None else Shape(period, lead, mode)


def folded(
    items: list[Event | Loop], members: Sequence[str], shape: Shape, source: Slot | Rows, name: str
) -> list[Event | Loop]:
    """The items with one loop in the place of its rounds; unchanged where these do not lie as the shape says."""
    events = [item for item in items if isinstance(item, Event)]
    places = _places(events, members) or []
    places = places[1:] if shape.mode == BUT_FIRST else places[:-1] if shape.mode == BUT_LAST else places
    rounds = [(member, events[max(i - shape.lead, 0) : i - shape.lead + shape.period]) for i, member in places]
    own = [event for _, each in rounds for event in each]
    if not own or len(set(own)) != len(rounds) * shape.period:
        return items
    at = items.index(own[0])
    if items[at : at + len(own)] != own:
        return items
    source = Slot(f"{source.text}: {shape.mode}") if isinstance(source, Slot) and shape.mode else source
    return [*items[:at], Loop(source, name, rounds), *items[at + len(own) :]]


def key_column(rows: Sequence[Row]) -> int | None:
    """The first column in which no two rows agree; one in words, if there is one."""
    columns = [[row[i].text for row in rows] for i in range(len(rows[0]))]
    distinct = [i for i, own in enumerate(columns) if all(own) and len(set(own)) == len(own)]
    return next((i for i in distinct if any(map(str.isalpha, "".join(columns[i])))), next(iter(distinct), None))


def every_row(task: str, events: Sequence[Event], named: Sequence[str]) -> tuple[Rows, list[str], Shape] | None:
    """The source, keys and shape of a loop over a table: all its rows, or its first if the wording says "every"."""
    for first in (event for event in events[:-1] if row_texts(event)):
        table = next((t for t in near.tables_of(first.before) if holds(t.box, first.point) and t.rows[1:]), None)
        if table is None or not (table.header or says(task, EVERY)) or (column := key_column(table.rows)) is None:
            continue
        keys = [first.before.read(row[column]).text if table.header else row[column].text for row in table.rows]
        done = [key for key in keys if any(event.is_aimed and uses(event, key) for event in events)]
        shape = shape_of(events, done)
        if not shape or shape.mode or any(same_value(key, value, any_case=True) for key in done for value in named):
            continue
        places = [keys.index(key) for key in done]
        whose = _shared(task, table, places, first.label)
        said = [{word.key for word in words(task)} & {word.key for word in words(key)} for key in keys]
        is_picked = set.intersection(*(said[i] for i in places)) - set.intersection(*said)  # as in "all notes by Ann"
        if len(done) == len(keys) or (says(task, EVERY) and (whose or (max(places) < len(done) and not is_picked))):
            heading = near.heading(table.header[column]) if table.header else ""
            return Rows(Value.of(heading) if heading else None, whose), done, shape
    return None


def _shared(task: str, table: Table, done: list[int], label: str) -> tuple[Value, Value] | None:
    """The column and the value that pick just the rows which were done."""
    found = []
    for i, cell in enumerate(table.header):
        value = table.rows[done[0]][i].text
        alike = [n for n, row in enumerate(table.rows) if row[i].text == value]
        if cell.text and value and value != label and alike[: len(done)] == done:
            found.append((bool(says(task, [value])), Value.of(near.heading(cell)), Value.of(value)))
    found = [each for each in found if each[0]] or (found if len(found) == 1 and max(done) >= len(done) else [])
    return found[0][1:] if found else None


class Repetition(NamedTuple):
    target: Target
    """Of each round's first event. `NEXT` stands for the round's number."""
    rounds: list[list[list[Event]]]
    """For each demonstration."""
    times: str | None
    """The value that says how many there are. Without one, there is a round for each control of the set."""


Shown = Sequence[tuple[Example, list[Event]]]
"""For each demonstration, its next event as an example, and all the events that it has left."""


def repetition(shown: Shown) -> Repetition | None:
    """The loop that gives each demonstration's next events, if each round begins at one of a set of controls."""
    lengths = {len(own) for _, own in shown}
    for period in range(1, LONGEST_ROUND + 1):
        lead = next((e for e, own in shown if own[period:] and _is_like(own[0], own[period], len(lengths) > 1)), None)
        for _, target in sorted(sets_for(lead), key=itemgetter(0)) if lead else ():
            with suppress(Unfit):
                if lead and (found := _repetition_over(target, lead.event.verb, period, shown)):
                    return found
    return None


def _is_like(a: Event, b: Event, is_loose: bool) -> bool:
    """Whether two events could begin rounds of one loop. Unless `is_loose`, their labels must agree too."""
    is_one_kind = a.control and b.control and (a.verb, a.control.kind) == (b.verb, b.control.kind)
    return bool(is_one_kind) and a.verb not in ("read", "scroll") and (is_loose or _sort_of(a, "") == _sort_of(b, ""))


def _members(target: Target, example: Example, screen: Screen) -> list[Token]:
    return find(replace(target, nth=1), screen, replace(example.env, header=example.header)).counted


def _repetition_over(target: Target, verb: str, period: int, shown: Shown) -> Repetition | None:
    """The loop over one set of controls, if a value gives its number of rounds, or every control had one."""

    def begins_round(example: Example, own: list[Event]) -> bool:
        control = own[0].control if len(own) == period and own[0].verb == verb else None
        return control is not None and any(
            holds(t.box, control.point) for t in _members(target, example, own[0].before)
        )

    examples = [example for example, _ in shown]
    split = [[own[at : at + period] for at in range(0, len(own), period)] for _, own in shown]
    rounds = [list(takewhile(partial(begins_round, e), own)) for e, own in zip(examples, split, strict=True)]
    counts = [len(own) for own in rounds]
    if max(counts) < 2:
        return None
    lead = next(own[0][0] for own in rounds if own)
    rests = (own[n * period :] for (_, own), n in zip(shown, counts, strict=True))
    if any(rest and _is_like(lead, rest[0], False) and not rest[0].saves for rest in rests):
        return None  # where one more of its like follows, the set is too narrow
    names = examples[0].atoms.keys() - examples[0].typed
    times = min((n for n in names if [e.atoms.get(n) for e in examples] == list(map(str, counts))), default=None)
    is_telling = len(set(counts)) > 1 or (names_in(target) and not shown[1:])
    if not (times or (is_telling and all(map(partial(_takes_all, target), examples, rounds)))):
        return None
    own = _round_target(target, list(zip(examples, rounds, strict=True)), times)
    return Repetition(own, rounds, times) if own else None


def _takes_all(target: Target, example: Example, rounds: list[list[Event]]) -> bool:
    """Whether a demonstration had a round for every control of the set that it showed, in any view of its list."""

    def name(screen: Screen, control: Token) -> str:
        return next((token.text for token in near.row_of(screen, control) if token.kind == "text"), control.text)

    size, firsts = len(_members(target, example, example.event.before)), [each[0] for each in rounds]
    if not any(event.views for each in rounds for event in each):
        return size == len(rounds)
    screens = (screen for event in firsts for screen in (*event.views, event.before))
    seen = {name(screen, member) for screen in screens for member in _members(target, example, screen)}
    return size <= len(rounds) and seen <= {name(event.before, event.control) for event in firsts if event.control}


def _round_target(target: Target, shown: list[tuple[Example, list[list[Event]]]], times: str | None) -> Target | None:
    """The target with the ordinal by which each round picks its control from the set; None if no ordinal does."""
    firsts = [
        (turn, any(event.views for each in rounds for event in each), replace(example, event=own[0]))
        for example, rounds in shown
        for turn, own in enumerate(rounds, 1)
    ]
    if target.key and any(example.event.views for turn, _, example in firsts if turn > 1):
        return None  # it scrolled on to another row of that name
    are_used_up = all(
        len(_members(target, example, own[-1].after or own[0].before)) < len(_members(target, example, own[0].before))
        for example, rounds in shown
        for own in rounds
    )
    is_one = times and not any(scope.relation in (syntax.ROWS_OF, syntax.ROWS_WHOSE) for scope in target.scopes)
    for nth in (1, syntax.LAST, syntax.LEAST, syntax.GREATEST) if are_used_up else (None,) if is_one else ():
        if all(hits(replace(target, nth=nth), example) or hits(target, example) for *_, example in firsts):
            return replace(target, nth=nth)
    in_turn = all(any(hits(replace(target, nth=n), e) for n in range(1 if far else i, i + 1)) for i, far, e in firsts)
    return replace(target, nth=syntax.NEXT) if in_turn and not are_used_up else None


def _numbers(screen: Screen) -> dict[Token, Decimal]:
    texts = (token for token in open_to_clicks(screen) if token.kind == "text")
    return {token: number for token in texts if (number := number_in(token.text)) is not None}


class Change(NamedTuple):
    token: Token
    before: Decimal
    after: Decimal


def number_changed(event: Event) -> Change | None:
    """The one number that an arrow changed, on the screen or the keyboard."""
    is_key, control = event.verb == "press" and event.detail in OPPOSITE, event.control
    is_worded = control is not None and control.kind != "icon" and any(map(str.isalnum, control.text))
    if not (is_key or (event.verb == "click" and not is_worded)) or event.after is None:
        return None
    then, now, unit = _numbers(event.before), _numbers(event.after), event.before.phrases.unit
    changed = [
        Change(token, then[token], now[twin])
        for token in then
        for twin in now
        if distance(token.box, twin.point) <= unit and then[token] != now[twin]
        if is_key or distance(token.box, event.point) <= NEAR * unit
    ]
    return changed[0] if len(changed) == 1 else None
