"""Links: where a text that was entered had stood, so that a run reads it there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.labelled import value_at
from memw_nb.perception.text import figures, plain
from memw_nb.routines import surroundings as near
from memw_nb.routines.events import Act, Event
from memw_nb.routines.expressions import Example, whole_words
from memw_nb.routines.generalising import step_for, value_for
from memw_nb.routines.reading import reading_of
from memw_nb.routines.spellings import forms_that_give
from memw_nb.routines.syntax import Step, Value, names_in
from memw_nb.routines.wording import identifier, unused_name
from memw_nb.sessions.actions import Read

MOST_SOURCES, MOST_TRIED = 3, 12
SHORTEST = 3
"""A shorter text stands on many screens by chance, so it takes several demonstrations to link it."""


def link_for(places: Sequence[Example], entries: Sequence[Example]) -> tuple[list[Example], Step, Value] | None:
    """A read on the screens of `places` that gives each entry's text: its examples, its step, and the value."""
    name = unused_name(identifier(entries[0].event.label), entries[0].env.values)
    is_proven = len({entry.event.text for entry in entries}) > 1
    options = [list(_sources(place, entry, name))[:MOST_SOURCES] for place, entry in zip(places, entries, strict=True)]
    alike = zip(*options, strict=False), zip(*(own[::-1] for own in options), strict=False)
    for _, reads in zip(range(MOST_TRIED), chain(*alike, product(*options)), strict=False):
        bound = [_with(entry, name, read.event.text or "") for entry, read in zip(entries, reads, strict=True)]
        value, step = value_for(bound), step_for(reads, by_place=is_proven)
        if value and step and name in names_in(value) and (is_proven or _is_firm(reads[0], step, value)):
            return list(reads), step, value
    return None


def _with(entry: Example, name: str, text: str) -> Example:
    return replace(
        entry, env=replace(entry.env, values={**entry.env.values, name: text}), atoms={**entry.atoms, name: text}
    )


def _is_firm(read: Example, step: Step, value: Value) -> bool:
    """Whether one demonstration is enough: the text had a label, a row or a sentence of its own."""
    target, text, control = step.target, read.event.text or "", read.event.control
    assert target is not None and control is not None
    if len(text) < SHORTEST or target.label is None or " word" in str(value):
        return False
    if target.scopes:
        return bool(names_in(target.scopes))
    if target.kind == "text":
        return bool(figures(text))
    row = [token.text for token in near.row_of(read.event.before, control)]
    is_pair = near.table_of(read.event.before, control) is not None and len(row) == 2
    return target.kind == "field" or is_pair or any(":" in each or "：" in each for each in row) or bool(figures(text))


def _sources(place: Example, entry: Example, name: str) -> Iterator[Example]:
    """Reads of what shows the entry's text: whole, in another spelling, or among other words."""
    screen, text = place.event.before, (entry.event.text or "").strip()
    was_typed = any(event.text == text for event in entry.earlier)
    echo = near.wording_on(screen, entry.env.task)
    for token in open_to_clicks(screen) if text and not was_typed else ():
        is_near = plain(text) in plain(token.text) or (figures(text) and figures(token.text))
        if token.kind != "text" or not is_near or token.flags & {"menu", "title", "faint"} or token in echo:
            continue
        value = value_at(screen, token.point)
        if value is None or (
            value.kind == "field"
            and value.text == entry.event.label
            and place.event is entry.event
            and value == entry.event.control
        ):
            continue
        whole = reading_of(screen, value).text
        is_part = bool(re.search(whole_words([text]), whole)) and whole != text
        for taken in [text] * is_part + [whole] * any(forms_that_give(text, whole)):
            act = Act(Read(*token.point, name), screen, screen, place.event.acts[0].step)
            yield replace(place, event=Event("read", [act], value, taken, name))


def stood_on_screen(entry: Example) -> bool:
    """Whether a typed text, which the task does not name, stood within a sentence on the same screen."""
    text, screen = (entry.event.text or "").strip(), entry.event.before
    if len(text) < SHORTEST or entry.event.is_choice or text.casefold() in entry.env.task.casefold():
        return False
    texts = (t for t in open_to_clicks(screen) if t.kind == "text" and "value" not in t.flags and t.text != text)
    return any(re.search(whole_words([text]), token.text) and not near.table_of(screen, token) for token in texts)
