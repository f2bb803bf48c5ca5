"""Which words of a demonstration's wording are values: those that it entered, chose, counted by or named a row by."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from memw_nb.perception.finding import says
from memw_nb.perception.text import same_value, same_wording
from memw_nb.perception.tokens import Token
from memw_nb.routines import surroundings as near
from memw_nb.routines.events import Event
from memw_nb.routines.expressions import is_a_tick, safe_name
from memw_nb.routines.recognition import is_same
from memw_nb.routines.repeats import number_changed, row_texts, shape_of
from memw_nb.routines.spellings import ORDINALS, forms_that_give
from memw_nb.routines.syntax import Slot, Value
from memw_nb.routines.wording import FILLERS, JOINERS, Word, identifier, text_of_words, unused_name, words
from memw_nb.sessions.actions import Open
from memw_nb.sessions.addresses import values_in
from memw_nb.sessions.edits import PLACEHOLDER

LONGEST = 8
"""In words, of a value without quotes."""
_SEPARATORS = ">/›→"
_PREPOSITIONS = {"on", "in", "into", "to", "from", "of", "for", "as", "with", "at", "by"}


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    """In the wording, with its quotes."""
    text: str
    name: str = "value"
    is_sure: bool = True
    """Whether one demonstration is enough to tell that it is a choice, and not the name of a fixed control."""
    listing: str | None = None
    """For a list, "" or the form that parts it into its members."""

    @property
    def slot(self) -> Slot:
        return Slot(f"{self.name}: {self.listing}" if self.listing else self.name)


@dataclass(frozen=True)
class _Use:
    text: str
    name: str
    is_sure: bool
    is_typed: bool = False
    is_tick: bool = False


def wording_with(task: str, mentions: Sequence[Mention]) -> Value:
    parts: list[str | Slot] = []
    end = 0
    for mention in mentions:
        parts += [task[end : mention.start], Slot(mention.name)]
        end = mention.end
    return Value.of(*parts, task[end:])


def mentions_in(task: str, events: Sequence[Event], given: Mapping[str, str], taken: set[str]) -> list[Mention]:
    """In the order of the wording. `taken` has the names that the recording itself uses."""
    wording, uses, found = words(task)[:250], list(_uses(events)), list[Mention]()
    spans = [(i, n) for n in range(LONGEST, 0, -1) for i in range(len(wording) - n + 1)]
    for first, length in spans:
        span = wording[first : first + length]
        is_free = all(each.end <= span[0].start or span[-1].end <= each.start for each in found)
        if is_free and _may_be_a_value(span, first) and (mention := _mention(task, span, uses, events)):
            found.append(mention)
    found = _with_lists(task, sorted(found, key=lambda mention: mention.start), events)
    names, own = {value: name for name, value in given.items()}, list[Mention]()
    for mention in found:
        is_twice = sum(each.text == mention.text for each in found) > 1
        name = "value" if is_twice else names.get(mention.text) or mention.name
        is_given = (
            name in taken and not is_twice and (name in given or "<secret:" in mention.text or _is_named(events, name))
        )
        others = {each.name for each in own}
        own.append(
            replace(mention, name=name if is_given and name not in others else unused_name(name, taken | others))
        )
    return own


def _is_named(events: Sequence[Event], name: str) -> bool:
    return any(event.name == name and event.verb != "read" for event in events)


def _may_be_a_value(span: list[Word], first: int) -> bool:
    """The verb never is."""
    if len(span) == 1 and span[0].quoted:
        return True
    is_bare = not any(word.quoted for word in span) and "," not in (span[0].key, span[-1].key)
    return is_bare and first > 0 and not all(word.key in FILLERS | _PREPOSITIONS for word in span)


def _mention(task: str, span: list[Word], uses: list[_Use], events: Sequence[Event]) -> Mention | None:
    text, place = text_of_words(task, span), (span[0].start, span[-1].end)
    if secret := PLACEHOLDER.fullmatch(text):
        return Mention(*place, text, safe_name(secret[1]))
    own = [use for use in uses if _is_said(text, use)]
    if own:
        is_sure = span[0].quoted or any(use.is_sure for use in own)
        is_ticked = any(use.is_tick for use in own) and all(use.is_tick or not use.is_sure for use in own)
        return Mention(*place, text, own[0].name, is_sure, "" if is_ticked else None)
    for mark in (mark for mark in _SEPARATORS if mark in text.strip(mark)):
        if shape_of(events, [part.strip() for part in text.split(mark)]):
            return Mention(*place, text, "path", listing=f"split at {mark}")
    is_count = len(span) == 1 and text.casefold() in ORDINALS
    return Mention(*place, text, "value" if span[0].quoted else "place") if span[0].quoted or is_count else None


def _is_said(text: str, use: _Use) -> bool:
    if same_value(text, use.text, any_case=True) or (
        not use.is_typed and same_wording(text, use.text) and text[-1].isalnum()
    ):
        return True
    is_respelt = use.is_typed and len(use.text) > 2 and len(text.split()) < 4 and any(map(str.isdigit, text))
    return is_respelt and any("word" not in form for _, form in forms_that_give(use.text, text))


def _uses(events: Sequence[Event]) -> Iterator[_Use]:
    for event in events:
        name = safe_name(event.name) if event.name and event.verb != "read" else None
        if event.verb == "open":
            yield from (_Use(value, "value", True, True) for value in values_in(Open(event.text or "")))
        elif event.verb in ("set", "type") and event.text and not is_a_tick(event):
            yield _Use(event.text.rstrip("\n\t"), name or identifier(_label_of_entry(event)), True, True)
        elif event.control and event.label and event.control.kind not in ("field", "cell") and event.verb != "read":
            column = near.column_of(event.before, event.control)
            is_row = (table := near.table_of(event.before, event.control)) is not None and bool(table.header)
            is_tick = is_a_tick(event) and "radio" not in event.control.flags and not (name or is_row)
            yield _Use(
                says(event.before, event.control), name or identifier(column), _is_a_choice(event), is_tick=is_tick
            )
        if (change := number_changed(event)) and not (event.following and number_changed(event.following)):
            yield _Use(str(change[2]), "value", True, True)
    for event in events:  # without quotes, the name of a row is a choice only if another wording has another name
        for token in (token for token in row_texts(event) if token is not event.control):
            yield _Use(token.text, identifier(near.column_of(event.before, token)), False)
        yield from (_Use(re.sub(r"[:：]$", "", token.text), "value", False) for token in _sources_labels(event))


def _sources_labels(event: Event) -> list[Token]:
    """The labels that a typed text stood beside."""
    same = [t for t in event.before.tokens if event.verb == "set" and t.kind == "text" and t.text == event.text]
    return [label for token in same for label in near.row_of(event.before, token) if label is not token and label.text]


def _label_of_entry(event: Event) -> str:
    """The label of the field that was filled, or the name of the column that then showed the text."""
    after, text = event.after or event.before, (event.text or "").strip()
    if event.control and event.control.kind == "cell":
        return near.column_of(event.before, event.control)
    fields = (f.label for f in after.layout.fields[::-1] if isinstance(f.value, str) and same_value(f.value, text))
    columns = (near.column_of(after, token) for token in after.tokens if token.text == text)
    return event.label or next(filter(None, (*fields, *columns)), "")


def _is_a_choice(event: Event) -> bool:
    """A row, a box or an option; not a button, and not the way to another page."""
    control = event.control
    assert control is not None
    if event.name or "+" in event.verb or is_a_tick(event) or near.column_of(event.before, control):
        return True
    return control.kind == "text" and is_same(event.before, event.after or event.before)


def _with_lists(task: str, mentions: list[Mention], events: Sequence[Event]) -> list[Mention]:
    """Values that are named in a row, and for each of which the same was done, are one list."""
    runs: list[list[Mention]] = []
    for mention in mentions:
        between = {word.key for word in words(task[runs[-1][-1].end : mention.start])} if runs else set()
        runs[-1].append(mention) if between and between <= JOINERS else runs.append([mention])
    merged = []
    for run in runs:
        if shape_of(events, [mention.text for mention in run]):
            run = [Mention(run[0].start, run[-1].end, task[run[0].start : run[-1].end], run[0].name, listing="")]
        merged += run
    return merged
