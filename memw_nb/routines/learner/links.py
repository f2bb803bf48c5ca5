"""Links: reads of what stood on a screen, where that gives a text that was entered or chosen later."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.labelled import value_at
from memw_nb.perception.text import figures, plain
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.forms import Unfit, forms_that_give, number_in
from memw_nb.routines.language.syntax import COUNT, Step, Target, named, names_in
from memw_nb.routines.language.wording import identifier, unused_name
from memw_nb.routines.learner.events import Act, Event
from memw_nb.routines.learner.expressions import Example, hits, is_a_tick, sets_for, targets_for, whole_words
from memw_nb.routines.learner.ranking import LEAST_TO_RECKON, step_for
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.contents import reading_of, taken_from
from memw_nb.routines.queries.finder import find
from memw_nb.sessions.actions import Read

MOST_SOURCES = 6
SHORTEST = 3
"""A shorter text stands on many screens by chance, so it takes several demonstrations to link it."""


class Link(NamedTuple):
    name: str
    target: Target
    source: Example
    """The read, as if the first demonstration had made it."""
    texts: tuple[str, ...]
    """What it gives in each demonstration."""

    @property
    def step(self) -> Step:
        return Step("read", self.target, named(self.name))


def links_for(places: Sequence[Example], entries: Sequence[Example]) -> Sequence[Link]:
    """Reads on the screens of `places` by which one step gives all `entries`. There are none if that cannot be."""
    different = len({_taken(entry.event) for entry in entries})
    for links in _candidates(places, entries[0], different):
        bound = [entry.knowing({link.name: link.texts[i] for link in links}) for i, entry in enumerate(entries)]
        step = step_for(bound)
        if (
            step
            and {link.name for link in links} <= set(names_in(step))
            and (different > 1 or _is_firm(links[0], step))
        ):
            return links
    return ()


def _taken(event: Event) -> str:
    """The text that an event entered or chose."""
    return (event.label if event.text is None or is_a_tick(event) else event.text).strip()


def _candidates(places: Sequence[Example], entry: Example, different: int) -> Iterator[tuple[Link, ...]]:
    """The reads that may give an entry: of its text; or, for a number that varies, of a count or of operands."""
    place, text = places[0], _taken(entry.event)
    name = unused_name("shown" if text == entry.event.label else identifier(entry.event.label), entry.env.values)
    yield from (
        (link,) for link in _links(places, list(_sources(place, entry, name, different > 1)), by_place=different > 1)
    )
    if different < LEAST_TO_RECKON or number_in(text) is None:
        return
    tokens = [token for token in open_to_clicks(place.event.before) if token.kind != "window"]
    for token in {(t.kind, t.text, *near.code_names(place.event.before, t)): t for t in tokens}.values():
        member = replace(
            place, event=replace(_read(place, token, text, name).event, verb="click", name=None, text=None)
        )
        counts = (replace(target, nth=COUNT) for _, target in sorted(sets_for(member), key=lambda pair: pair[0]))
        own = (target for target in counts if _text_of(target, place, name) == text)
        yield from ((link,) for target in own if (link := _link(target, _read(place, token, text, name), places)))
    amounts = [(token, figure) for token in tokens if token.kind == "text" for figure in figures(token.text)]
    reads = (
        _read(
            place,
            value_at(place.event.before, token.point) or token,
            figure,
            unused_name(f"number_{i}", entry.env.values),
        )
        for i, (token, figure) in enumerate(amounts[: 2 * MOST_SOURCES], 1)
    )
    numbers = [link for read in reads for link in _links(places, [read], by_place=True)]
    numbers = list({link.texts: link for link in numbers[::-1] if len(set(link.texts)) > 1}.values())[::-1]
    pairs = (pair for pair in combinations(numbers, 2) if pair[0].name != pair[1].name)
    yield from [*((link,) for link in numbers), *pairs]


def _links(places: Sequence[Example], sources: list[Example], by_place: bool) -> Iterator[Link]:
    """The reads that give one of the sources, and a text in every demonstration; the cheapest first."""
    for dear in (False, True)[: 1 + by_place]:
        costed = [
            (cost, target, source) for source in sources[:MOST_SOURCES] for cost, target in targets_for(source, dear)
        ]
        for _, target, source in sorted(costed, key=lambda each: each[0]):
            if hits(target, source) and (link := _link(target, source, places)):
                yield link


def _link(target: Target, source: Example, places: Sequence[Example]) -> Link | None:
    texts = [text for place in places if (text := _text_of(target, place, source.event.name or "")) is not None]
    return Link(source.event.name or "", target, source, tuple(texts)) if len(texts) == len(places) else None


def _text_of(target: Target, place: Example, name: str) -> str | None:
    screen, env = place.event.before, replace(place.env, header=place.header, capture=name)
    with suppress(Unfit):
        if len(tokens := find(target, screen, env).tokens) == 1:
            return taken_from(screen, tokens[0], target, env).text
    return None


def _read(place: Example, token: Token, text: str, name: str) -> Example:
    act = Act(Read(*token.point, name), place.event.before, place.event.before, place.event.acts[0].step)
    return replace(place, event=Event("read", [act], token, text, name))


def _is_firm(link: Link, step: Step) -> bool:
    """Whether one demonstration is enough for a link: its text had a label, a row or a sentence of its own."""
    read, target = link.source, link.target
    text, control = read.event.text or "", read.event.control
    assert control is not None
    if len(text) < SHORTEST or target.label is None or " word" in str(step.value):
        return False
    if target.scopes:
        return bool(names_in(target.scopes))
    if target.kind == "text":
        return bool(figures(text))
    row = [token.text for token in near.row_of(read.event.before, control)]
    is_pair = near.table_of(read.event.before, control) is not None and len(row) == 2
    return target.kind == "field" or is_pair or any(":" in each or "：" in each for each in row) or bool(figures(text))


def _sources(place: Example, entry: Example, name: str, is_varied: bool) -> Iterator[Example]:
    """Reads of the entry's text: whole, in another spelling or among other words; or a part of one that varies."""
    screen, text = place.event.before, _taken(entry.event)
    was_typed = any(event.text == text for event in entry.earlier)
    echo = near.wording_on(screen, entry.env.task)
    for token in open_to_clicks(screen) if text and not was_typed else ():
        is_near = (
            plain(text) in plain(token.text)
            or plain(token.text) in plain(text)
            or (figures(text) and figures(token.text))
        )
        if token.kind != "text" or not is_near or token.flags & {"menu", "title", "faint"} or token in echo:
            continue
        value = value_at(screen, token.point)
        is_own = place.event is entry.event and entry.event.control in (value, token)
        if value is None or is_own:
            continue
        whole = reading_of(screen, value).text
        is_part = bool(re.search(whole_words([text]), whole)) and whole != text
        own = (each for each in (whole, *re.findall(r"\d[\w-]*", whole)) if is_varied and len(each) >= SHORTEST)
        within = [each for each in own if each != text and re.search(whole_words([each]), text)]
        for taken in [text] * is_part + [whole] * any(forms_that_give(text, whole)) + within:
            yield _read(place, value, taken, name)


def stood_on_screen(entry: Example) -> bool:
    """Whether a typed text, which the task does not name, stood within a sentence on the same screen."""
    text, screen = (entry.event.text or "").strip(), entry.event.before
    if len(text) < SHORTEST or entry.event.is_choice or text.casefold() in entry.env.task.casefold():
        return False
    texts = (t for t in open_to_clicks(screen) if t.kind == "text" and "value" not in t.flags and t.text != text)
    return any(re.search(whole_words([text]), token.text) and not near.table_of(screen, token) for token in texts)
