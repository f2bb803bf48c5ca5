"""Which words of a demonstration's wording are values: those that it entered, chose, counted by or named a row by."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby

from memw_nb.perception.finding import says
from memw_nb.perception.text import same_value, same_wording
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.forms import ORDINALS, forms_that_give
from memw_nb.routines.language.syntax import Slot, Value
from memw_nb.routines.language.wording import (
    FILLERS,
    JOINERS,
    Word,
    identifier,
    read_task,
    text_of_words,
    unused_name,
    words,
)
from memw_nb.routines.learner.events import Event
from memw_nb.routines.learner.expressions import is_a_tick, safe_name
from memw_nb.routines.learner.repeats import number_changed, row_texts, shape_of
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.recognition import is_same
from memw_nb.sessions.actions import Open
from memw_nb.sessions.addresses import values_in
from memw_nb.sessions.edits import PLACEHOLDER

LONGEST, LONGEST_GUESS = 8, 4
"""In words, of a value without quotes: one that was seen in use, and one that only differs between wordings."""
_SEPARATORS = ">/›→"
_PREPOSITIONS = {"on", "in", "into", "to", "from", "of", "for", "as", "with", "at", "by"}


@dataclass(frozen=True)
class Mention:
    """A stretch of a task's wording that is a value."""

    start: int
    end: int
    """In the wording, with its quotes."""
    text: str
    name: str = "value"
    is_sure: bool = True
    """Whether one demonstration is enough to tell that it is a choice, and not the name of a fixed control."""
    listing: str | None = None
    """For a list, "" or the form that parts it into its members."""
    is_guess: bool = False
    """Whether it is taken for a value only because other wordings have other words there."""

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
    """The values in a task's wording, in its order. `taken` has the names that the recording itself uses."""
    wording, uses, found = words(task)[:250], list(_uses(events)), list[Mention]()
    spans = [(i, n) for n in range(LONGEST, 0, -1) for i in range(len(wording) - n + 1)]
    for first, length in spans:
        span = wording[first : first + length]
        is_free = all(each.end <= span[0].start or span[-1].end <= each.start for each in found)
        is_verb = first == 0 and not span[0].quoted
        known = [replace(use, is_sure=False) for use in uses if use.is_typed] if is_verb else uses
        if (
            is_free
            and _may_be_a_value(span)
            and not (is_verb and length == len(wording))
            and (mention := _mention(task, span, known, events))
        ):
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


def with_guesses(task: str, mentions: list[Mention], others: Iterable[str], taken: set[str]) -> list[Mention]:
    """The mentions, and one more wherever like wordings have other words. The verb is never one."""
    own, varying = words(task)[:250], set[int]()
    fixed = {i for i, word in enumerate(own) if not any(m.start < word.end and word.start < m.end for m in mentions)}
    for other in others:
        blocks = SequenceMatcher(None, _keys(own), _keys(words(other)[:250]), autojunk=False).get_matching_blocks()
        apart = fixed - {i + n for i, _, size in blocks for n in range(size)}
        guessed = _with_runs(task, own, apart, mentions, taken)
        if apart and 0 not in apart and len(guessed) - len(mentions) <= len(fixed - apart):
            values = read_with(guessed, task, other)
            is_short = values and all(len(words(values[m.name])) <= LONGEST_GUESS for m in guessed if m.is_guess)
            varying |= apart if is_short else set()
    return _with_runs(task, own, varying, mentions, taken)


def _keys(wording: list[Word]) -> list[str]:
    return ['"' if word.quoted else word.key.removesuffix("s") for word in wording]


def _with_runs(task: str, own: list[Word], places: set[int], mentions: list[Mention], taken: set[str]) -> list[Mention]:
    found = list(mentions)
    for is_apart, run in groupby(range(len(own)), places.__contains__):
        if is_apart and len(span := [own[i] for i in run]) <= LONGEST_GUESS and _may_be_a_value(span):
            text, place = _bare(task, span)
            name = unused_name("number" if text.isdecimal() else "value", taken | {each.name for each in found})
            found.append(Mention(*place, text, name, is_guess=True))
    return sorted(found, key=lambda mention: mention.start)


def read_with(mentions: Sequence[Mention], task: str, other: str) -> dict[str, str] | None:
    """Another wording's values for one task's mentions. None if it is another task; empty if it is ambiguous."""
    with suppress(ValueError):
        return read_task(wording_with(task, mentions), other, {each.name for each in mentions if each.listing == ""})
    return {}


def _bare(task: str, span: list[Word]) -> tuple[str, tuple[int, int]]:
    """Some words' text and place, without a bracket that is not theirs, as in "[3, 4]"."""
    text, start, end = text_of_words(task, span), span[0].start, span[-1].end
    if span[0].quoted or (found := re.fullmatch(r"[(\[]?([^()\[\]]+)[)\]]?", text)) is None:
        return text, (start, end)
    return found[1], (start + found.start(1), start + found.end(1))


def _is_named(events: Sequence[Event], name: str) -> bool:
    return any(event.name == name and event.verb != "read" for event in events)


def _may_be_a_value(span: list[Word]) -> bool:
    if len(span) == 1 and span[0].quoted:
        return True
    is_bare = not any(word.quoted for word in span) and "," not in (span[0].key, span[-1].key)
    return is_bare and not all(word.key in FILLERS | _PREPOSITIONS for word in span)


def _mention(task: str, span: list[Word], uses: list[_Use], events: Sequence[Event]) -> Mention | None:
    text, place = _bare(task, span)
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
    is_respelt = use.is_typed and len(use.text) > 2 and len(text.split()) < 4 and bool(re.search(r"[\d@]", text))
    forms = (form for _, form in forms_that_give(use.text, text))
    return is_respelt and any("word" not in form and not ("split" in form and " " in text) for form in forms)


def _uses(events: Sequence[Event]) -> Iterator[_Use]:
    """The texts that a demonstration entered, chose or acted beside, which its wording may mention."""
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
                says(event.before, event.control), name or identifier(column), is_a_choice(event), is_tick=is_tick
            )
        change, further = number_changed(event), event.following and number_changed(event.following)
        if change and not (further and further.before == change.after and further.token.box[1] == change.token.box[1]):
            yield _Use(str(change.after), "value", True, True)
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


def is_a_choice(event: Event) -> bool:
    """Whether an event picked a row, a box or an option; not a button, and not a link to another page."""
    if (control := event.control) is None:
        return False
    if event.name or "+" in event.verb or is_a_tick(event) or near.column_of(event.before, control):
        return True
    return control.kind == "text" and is_same(event.before, event.after or event.before)


def _with_lists(task: str, mentions: list[Mention], events: Sequence[Event]) -> list[Mention]:
    """The mentions, with those that are named in a row, and were each treated alike, joined into one list."""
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
