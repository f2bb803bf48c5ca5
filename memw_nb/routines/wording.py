"""A demonstration's wording as a pattern: which of its words were typed or clicked, and so can be others next time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from memw_nb.perception.text import figures, plain, same_label, same_value, same_wording
from memw_nb.routines.examples import Example, stands_in
from memw_nb.routines.observation import compare
from memw_nb.routines.rounds import Round, rounds_of, uses
from memw_nb.routines.rows import is_nth, is_part_of_option, label_for, record_texts
from memw_nb.routines.spellings import spelling_of
from memw_nb.routines.vocabulary import DESTRUCTIVE, says
from memw_nb.sessions.actions import Click, Key, Open, Read, Type
from memw_nb.sessions.addresses import values_in

FILLERS = {"the", "a", "an", "please", "then", "and", "now", "also", "my", ","}
PREPOSITIONS = {"on", "in", "into", "to", "from", "of", "for", "as", "with", "at", "by"}
"""The only words that a wording may leave out: without any other, it asks for less than was shown."""
NEGATIONS = ("not", "don't", "never", "no", "without", "except", "undo", "unless", "but", "不", "别")
JOINERS = {",", "and", "和"}
NOTHING = {"nothing", "none"}
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf'"([^"]*)"|“([^”]*)”|「([^」]*)」|(?<!\w)\'([^\']*)\'(?!\w)|([,，、]|[{_CJK}]|[^\s,，、"。{_CJK}]*[^\s,，、"。.;:!?{_CJK}])'
)


class Word(NamedTuple):
    text: str
    start: int
    end: int
    quoted: bool

    @property
    def key(self) -> str:
        return "," if self.text in "，、" else self.text.casefold()


def words(text: str) -> list[Word]:
    """What stands in quotes is one word."""
    return [Word(m[m.lastindex or 0], *m.span(), m.lastindex != 5) for m in _WORD.finditer(text)]


@dataclass(eq=False)
class Slot:
    first: int
    last: int
    """Its words in the wording, both included."""
    shown: str
    steps: list[Example] = field(default_factory=list)
    """Those that typed or clicked it. It has none if it only stands in the row of a step, or within its text."""
    name: str = "value"
    is_list: bool = False
    is_sure: bool = False
    """Whether one demonstration is enough to tell that it is a choice, and not the name of a fixed control."""
    rounds: list[Round] = field(default_factory=list)
    """For a list, what was done for each of its members."""
    is_ordinal: bool = False
    is_idle: bool = False
    """Whether only another demonstration used it."""


@dataclass
class Pattern:
    task: str
    slots: list[Slot]

    @property
    def parts(self) -> list[str | Slot]:
        parts: list[str | Slot] = [word.key for word in words(self.task)]
        for slot in sorted(self.slots, key=lambda slot: -slot.first):
            parts[slot.first : slot.last + 1] = [slot]
        return parts

    def read(self, wording: str) -> tuple[float, dict[Slot, str]] | None:
        """How far a wording is from this one, in words, and its value for each slot. None if it means another thing."""
        parts, given = self.parts, words(wording)

        @cache
        def best(i: int, j: int) -> tuple[float, tuple[tuple[str, int, int], ...]]:
            if i == len(parts) and j == len(given):
                return 0, ()
            moves: list[tuple[str, float, int, int]] = []
            part, word = parts[i] if i < len(parts) else None, given[j] if j < len(given) else None
            if isinstance(part, Slot):
                moves += [("value", 0.01 * n, 1, n) for n in _lengths(given[j : j + 40], part.is_list)]
            elif part is not None:
                moves += [("same", 0, 1, 1)] if word and word.key == part else []
                parts_values = 0 < i < len(parts) - 1 and all(isinstance(parts[k], Slot) for k in (i - 1, i + 1))
                moves += [("filler", 0.05, 1, 0)] if part in FILLERS and not parts_values else []
                moves += [("missing", 1, 1, 0)] if part in PREPOSITIONS else []
                moves += [("filler", 0.1, 1, 1)] if parts_values and word and {part, word.key} <= JOINERS else []
            if word and not word.quoted:
                moves.append(("filler", 0.05, 0, 1) if word.key in FILLERS else ("extra", 1, 0, 1))
            ways = [(cost + best(i + a, j + b)[0], kind, a, b) for kind, cost, a, b in moves]
            cost, kind, a, b = min(ways, default=(float("inf"), "", 0, 0))
            return cost, ((kind, j, j + b), *best(i + a, j + b)[1]) if cost < float("inf") else ()

        cost, path = best(0, 0) if len(given) + len(parts) < 250 else (float("inf"), ())
        fixed = sum(part not in FILLERS if isinstance(part, str) else not part.is_sure for part in parts)
        extra = " ".join(given[start].text for kind, start, _ in path if kind == "extra")
        missing = sum(kind == "missing" for kind, _, _ in path)
        # One word for another, as "disable" for "enable", is no other way to say the same.
        if not fixed or cost == float("inf") or (extra and missing) or missing + len(extra.split()) > fixed // 4:
            return None
        if says(extra, NEGATIONS + DESTRUCTIVE):
            return None
        spans = [given[start:end] for kind, start, end in path if kind == "value"]
        found = dict(zip((part for part in parts if isinstance(part, Slot)), spans, strict=True))
        # In 'to bob but do not send it', the last words are no part of the name.
        bare = {slot: " ".join(word.text for word in span if not word.quoted) for slot, span in found.items()}
        if any(
            len(found[s]) > 1 and says(text, NEGATIONS) and not says(s.shown, NEGATIONS) for s, text in bare.items()
        ):
            return None
        return cost, {s: wording[w[0].start : w[-1].end] if s.is_list else _text(wording, w) for s, w in found.items()}

    def template(self) -> str:
        """The wording with the names of its slots."""
        text, wording = self.task, words(self.task)
        for slot in sorted(self.slots, key=lambda slot: -slot.first):
            text = f"{text[: wording[slot.first].start]}{{{slot.name}}}{text[wording[slot.last].end :]}"
        return text


def _lengths(ahead: list[Word], is_list: bool) -> range:
    if is_list or not ahead:
        return range(1, len(ahead) + 1)
    return range(1, 2 if ahead[0].quoted else next((i for i, w in enumerate(ahead) if w.quoted), len(ahead)) + 1)


def _text(wording: str, span: list[Word]) -> str:
    return span[0].text if len(span) == 1 else wording[span[0].start : span[-1].end]


def items(value: str) -> list[str]:
    """The members of "a, b and c"."""
    groups: list[list[Word]] = [[]]
    for word in words(value):
        groups.append([]) if not word.quoted and word.key in JOINERS else groups[-1].append(word)
    return [] if value.casefold() in NOTHING else [_text(value, group) for group in groups if group]


def pattern_of(task: str, steps: list[Example], given: Mapping[str, str]) -> Pattern:
    """With a slot for each mention of what was typed or clicked, and for each quoted or `given` value in use."""
    wording, slots = words(task), list[Slot]()
    for step in steps:
        mentions = [_mention(task, wording, text, slots, isinstance(step.action, Click)) for text in _texts(step)]
        if span := next(filter(None, mentions), None):
            word = wording[span[0]]
            if span[0] == span[1] and word.key in PREPOSITIONS and not word.quoted and isinstance(step.action, Click):
                continue  # the label "To:"
            slot = next((s for s in slots if (s.first, s.last) == span), None)
            if slot is None:
                slots.append(slot := Slot(*span, _text(task, wording[span[0] : span[1] + 1]), name=_name(step)))
            slot.steps.append(step)
            if isinstance(step.action, Type):
                step.spelling = spelling_of(slot.shown, step.action.text) or str
            slot.is_sure |= wording[span[0]].quoted or _is_a_choice(step)
            slot.is_list |= step.control is not None and step.control.kind == "checkbox"
    shown, steps = steps, [own for step in steps for own in (step, *step.sources)]
    for value in [*(word.text for word in wording if word.quoted), *given.values()]:
        span = _mention(task, wording, value, slots, was_read=False)
        if span and not any(slot.first == span[0] for slot in slots) and (name := _use_of(value, steps)):
            slots.append(Slot(*span, value, name=name, is_sure=True))
    for step in steps:  # without quotes, the name of a row is a choice only if another wording has another name
        for token, column in record_texts(step):
            span = _mention(task, wording, token.text, slots, was_read=False) if token.text in task else None
            if span and not any(slot.first == span[0] for slot in slots) and token.text.casefold() not in FILLERS:
                slots.append(Slot(*span, token.text, name=identifier(column)))
    for i, word in enumerate(wording):
        if any(slot.first <= i <= slot.last for slot in slots):
            continue
        if any(is_nth(step, word.text) for step in steps):
            slots.append(Slot(i, i, word.text, name="place", is_sure=True, is_ordinal=True))
        elif any(
            step.goal == word.text != "" or (word.quoted and is_part_of_option(word.text, step)) for step in steps
        ):
            slots.append(Slot(i, i, word.text, is_sure=True))
    for slot in slots:
        slot.name = next((name for name, value in given.items() if value == slot.shown), slot.name)
    return Pattern(task, _with_lists(task, wording, sorted(slots, key=lambda slot: slot.first), shown))


def _texts(step: Example) -> list[str]:
    if step.presses:
        return []
    if isinstance(step.action, Click) and step.control and step.word:
        return [token.text for token in (step.control, step.word) if token.text and token.kind != "field"]
    if isinstance(step.action, Open):
        return values_in(step.action)[::-1]
    return [step.action.text.rstrip("\n\t")] if isinstance(step.action, Type) else []


def _name(step: Example) -> str:
    """A parameter is called what the recording calls it, else after its field or its column."""
    return getattr(step.action, "name", None) or identifier(label_for(step))


def identifier(label: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", label.casefold())[:3]) or "value"


def _use_of(value: str, steps: list[Example]) -> str | None:
    """The name for a value that stands in the row of a step, or within its label or its text. None if it does not."""
    for step in steps:
        if column := next((c for token, c in record_texts(step) if same_value(token.text, value, any_case=True)), None):
            return identifier(column)
    texts = ((step, text) for step in steps for text in [*_texts(step)[:1], *(t.text for t, _ in record_texts(step))])
    labels = (
        t.text for step in steps if isinstance(step.action, Read) for t in step.before.tokens if t.text.endswith(":")
    )
    return next(("value" for text in (*(text for _, text in texts), *labels) if stands_in(value, text)), None)


def _mention(task: str, wording: list[Word], text: str, taken: list[Slot], was_read: bool) -> tuple[int, int] | None:
    """Quoted before bare, and exact before what OCR may have misread."""
    options = []
    for first in range(len(wording)):
        for last in range(first, min(first + len(words(text)) + was_read, len(wording))):
            said, overlaps = (
                _text(task, wording[first : last + 1]),
                [s for s in taken if s.first <= last and first <= s.last],
            )
            if any((s.first, s.last) != (first, last) for s in overlaps) or {wording[first].key, wording[last].key} & {
                ","
            }:
                continue
            a, b = plain(said), plain(text)
            slip = (
                was_read
                and said.casefold() not in FILLERS
                and len(a) == len(b) >= 3
                and not figures(said)
                and Levenshtein.distance(a, b) == 1
            )
            is_respelt = not was_read and first == last and len(text) > 2 and spelling_of(said, text)
            if said.casefold() == text.casefold() or (was_read and same_wording(said, text)) or slip or is_respelt:
                options.append((slip, not wording[first].quoted, bool(overlaps), said != text, first, last))
    return min(options)[-2:] if options else None


def _is_a_choice(step: Example) -> bool:
    """Typed text, a row, a box or an option; not a button, and not the way to another page."""
    if not isinstance(step.action, Click) or step.action.name or step.action.keys or (token := step.control) is None:
        return True
    after = step.after or step.before
    is_chosen = any("value" in t.flags and same_label(t.text, token.text) for t in after.tokens)
    stays = token.kind == "text" and compare(step.before, after, frozenset()).same
    return token.kind == "checkbox" or is_chosen or stays


def _with_lists(task: str, wording: list[Word], slots: list[Slot], steps: list[Example]) -> list[Slot]:
    """Values that are named in a row, and for each of which the same was done, are one list."""
    runs: list[list[Slot]] = []
    for slot in slots:
        between = {word.key for word in wording[runs[-1][-1].last + 1 : slot.first]} if runs else set()
        runs[-1].append(slot) if between and between <= JOINERS else runs.append([slot])
    merged = []
    for run in runs:
        if rounds := _rounds(run, steps):
            first, last, own = run[0].first, run[-1].last, [step for slot in run for step in slot.steps]
            shown = task[wording[first].start : wording[last].end] if run[1:] else run[0].shown
            run = [Slot(first, last, shown, own, run[0].name, True, True, rounds)]
        for slot in run:
            slot.rounds = slot.rounds or [Round(slot.shown, slot.steps[:1], [])]
            merged.append(slot)
    return merged


def _rounds(run: list[Slot], steps: list[Example]) -> list[Round] | None:
    if len(run) < 2:
        return None
    if all(s.is_sure and s.steps and isinstance(s.steps[0].action, Click) for s in run):
        are_alike = all(_alike(a.steps[0], b.steps[0]) for a, b in pairwise(run))
        single = sorted((Round(s.shown, s.steps[:1], []) for s in run), key=lambda each: steps.index(each.body[0]))
        return (rounds_of(steps, {s.steps[0]: s.shown for s in run}) or single) if are_alike else None
    firsts = {
        first: slot.shown
        for slot in run
        if (first := next((step for step in steps if step in slot.steps or uses(step, slot.shown)), None))
    }
    if len(firsts) < len(run):
        return None
    # Two values typed into two fields are no list.
    labels = {label_for(slot.steps[0]) for slot in run if slot.steps}
    rounds = rounds_of(steps, firsts) if len(labels) <= 1 and len({slot.name for slot in run}) == 1 else None
    return rounds if rounds and (not labels or any(map(_ends_an_entry, rounds[0].body + rounds[0].between))) else None


def _ends_an_entry(step: Example) -> bool:
    action = step.action
    if isinstance(action, Click):
        return step.control is not None and step.control.kind != "field"
    return action == Key("enter") or (isinstance(action, Type) and "\n" in action.text)


def _alike(a: Example, b: Example) -> bool:
    first, second = a.control, b.control
    return bool(
        first
        and second
        and (abs(first.box[0] - second.box[0]) <= a.before.phrases.unit / 2 or first.kind == second.kind == "checkbox")
    )
