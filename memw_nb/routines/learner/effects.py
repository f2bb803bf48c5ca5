"""What a demonstrated step did: whether it saves, and the check that tells whether it did so again."""

import re
from calendar import day_abbr, day_name, month_abbr, month_name
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from memw_nb.perception.boxes import overlap
from memw_nb.perception.finding import open_to_clicks, says
from memw_nb.perception.phrases import weight
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import plain, same_label, same_value, split_words
from memw_nb.perception.tokens import Token
from memw_nb.perception.transitions import changes
from memw_nb.routines.language import syntax, vocabulary
from memw_nb.routines.language.forms import Unfit, is_reformatted
from memw_nb.routines.language.parser import MOST_WILDCARDS
from memw_nb.routines.language.syntax import Check, Scope, Slot, Step, Target, Test, Value, named, names_in
from memw_nb.routines.learner.events import Event
from memw_nb.routines.learner.expressions import ANY, Example, hits, is_a_tick, template, whole_words, with_any_numbers
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.checks import Observation, errors, has_failed, judge_test, news, writes
from memw_nb.routines.queries.contents import other_text
from memw_nb.routines.queries.finder import Env, find, is_record, kind_of, saying
from memw_nb.routines.queries.patterns import LONGEST, sentences
from memw_nb.routines.queries.recognition import skeleton

_METHODS = ("POST", "PUT", "PATCH", "DELETE")
_NO_VALUES = Env({})
_MESSAGE = {"message", "notification", "status"}


def mark_saving(events: list[Event]) -> None:
    """Set each event's `saves`: by its requests, where any event has one that writes, and else by its screens."""
    by_requests, entered = any(writes(event.requests) for event in events), list[Event]()
    acting = [event for event in events if event.verb not in ("read", "wait", "scroll", "hover")]
    for event in acting:
        if event.is_click and event.control and event.control.kind == "field":
            continue  # a draft that is saved meanwhile is none of its doing
        if by_requests or any(act.downloads for act in event.acts):
            is_sent = bool(writes(event.requests)) or any(act.downloads for act in event.acts)
            event.saves = is_sent or _is_confirmed(event)
        elif event.verb in ("set", "type"):
            event.saves = event.control is not None and event.control.kind == "cell"
        else:
            event.saves = _may_save(event, entered, event is events[-1])
        entered = [] if event.saves else [*entered, event] if event.verb in ("set", "type") or event.name else entered


def _is_confirmed(event: Event) -> bool:
    """Whether a message came of a control that says "save" or the like. A save over a WebSocket shows no request."""
    if event.after is None or not vocabulary.says(event.label, vocabulary.COMMITTING + vocabulary.DESTRUCTIVE):
        return False
    said = news(Observation(event.after, _NO_VALUES, [event.before]))
    return not event.after.dialog and any(token.flags & {"message", "notification"} for token in said)


def _may_save(event: Event, entered: list[Event], is_last: bool) -> bool:
    """Whether a click or a key is not known to be harmless, as one is that opens a menu or a question."""
    before, after, control = event.before, event.after, event.control
    if event.verb == "open" or (event.label.endswith(("...", "…")) and not is_last):
        return False
    if after and after.dialog and not before.dialog and not is_last:
        buttons = [t for t in open_to_clicks(after) if t.kind in ("button", "field", "checkbox")]
        return len(buttons) == 1  # a notice tells the outcome, where a question or a form comes before it
    if vocabulary.says(event.label, vocabulary.COMMITTING + vocabulary.DESTRUCTIVE) or is_last:
        return is_last or not (after and any("menu" in token.flags for token in after.tokens))
    if after is None or (event.following and event.following.verb == "read") or (control and "menu" in control.flags):
        return False
    has_message = any(t.flags & _MESSAGE for t in news(Observation(after, _NO_VALUES, [before])))
    closes = bool(before.dialog and not after.dialog)
    return closes or (bool(entered) and has_message) or _clears_form(after, entered) or _is_alike_again(event)


def _clears_form(after: Scene, entered: list[Event]) -> bool:
    """Whether a form of several values stays, with its last text gone, as for the next record."""
    last = entered[-1] if entered[1:] and entered[-1].text else None
    fields = (t for t in open_to_clicks(after) if last and t.kind == "field" and t.text == last.label != "")
    return any(not near.held_by(after, field) for field in fields)


def asks(event: Event) -> bool:
    """Whether an event brought a question, which the next one answers."""
    before, after, answer = event.before, event.after, event.following
    if not (after and after.dialog and answer and answer.is_click and answer.saves):
        return False
    is_new = before.dialog is None or not same_label(before.dialog.text, after.dialog.text)
    return is_new and sum(token.kind == "button" for token in open_to_clicks(after)) > 1


def with_question(step: Step, examples: Sequence[Example]) -> Step:
    """The step, tied to the words of the question that it answers, so that it agrees to no other."""
    example, target = examples[0], step.target
    if not (target and target.label and example.earlier and asks(example.earlier[-1])) or target.scopes:
        return step
    screen = example.event.before
    tokens = open_to_clicks(screen)
    if vocabulary.says(example.event.label, vocabulary.DECLINING) or any(token.kind == "field" for token in tokens):
        return step
    texts = (says(screen, t) for t in tokens if t.kind == "text" and not t.flags & {"notification", "link", "outside"})
    values = [without_data(text, example) for text in texts if len(split_words(text)[0]) > 1 and len(text) <= LONGEST]
    values.sort(key=lambda value: (bool(names_in(value)), bool(re.search("[?？]", str(value))), len(str(value))))
    tied = (replace(target, scopes=(Scope(syntax.IN_DIALOG, value),)) for value in values[::-1])
    return replace(step, target=next((own for own in tied if all(hits(own, each) for each in examples)), target))


def _is_alike_again(event: Event) -> bool:
    """Whether a later round of a loop does the same, as the task's last step."""
    last = event
    while last.following:
        last = last.following
    return (last.verb, last.label, last.detail) == (event.verb, event.label, event.detail)


def check_for(examples: Sequence[Example], step: Step) -> Check:
    """The tests that hold in every example. For a step that saves: its requests, its record, and its message."""
    first, known = examples[0].event, [example for example in examples if example.event.after]
    if stated := next((a.step.expects for e in examples for a in e.event.acts if a.step and a.step.expects), None):
        parts = (
            Slot(piece) if i % 2 and piece in examples[0].env.values else piece
            for i, piece in enumerate(re.split(r"\{([^{}]+)\}", stated))
        )
        is_after = step.verb not in ("read", "wait", "set", "type")
        return (*_requests(examples), Test(Value.of(ANY, *parts, ANY), syntax.APPEARS if is_after else syntax.THERE))
    if not known or step.verb in ("read", "wait", "scroll"):
        return ()
    if step.verb == "type":
        tests = _first(_echoes(known[0], step), known, 1 + (first.text or "").count("\t"))
        return (
            *_requests(examples),
            *tests,
            *(_evidence(known, step) if first.following is None and not tests else ()),
        )
    if first.saves and asks(first):  # the next step proves it, whether or not the question comes today
        return tuple(_requests(examples))
    is_saved = any(each.saves for each in examples[0].earlier[-1:]) and not writes(first.requests)
    leaves = is_saved and first.before.dialog and vocabulary.says(first.label, vocabulary.DECLINING)
    if leaves and step.target and _fits(Test(step.target, syntax.GONE), known):
        return (Test(step.target, syntax.GONE),)  # what shows behind a dialog that is closed is no message
    if first.saves or (first.following is None and step.verb != "set"):
        return (*_requests(examples), *_evidence(known, step), *dict.fromkeys(chain(*map(_refilled, known))))
    return tuple(_first(_looked_up(known[0], step), known)) if step.verb == "set" else _harmless_check(known, step)


def _looked_up(example: Example, step: Step) -> Iterator[Test]:
    """The tests of what the program answered to a value as it was typed, such as "Found: {part}"."""
    moment = _observation(example)
    for token in news(moment) if near.is_exact(moment.after) and not is_a_tick(example.event) else ():
        value = without_data(token.text, example)
        if set(names_in(value)) & set(names_in(step.value)) and not value.slot and "data" not in token.flags:
            yield Test(value, syntax.THERE)


def _requests(examples: Sequence[Example]) -> Iterator[Test]:
    counts = [
        Counter((r.method, has_failed(r)) for r in writes(e.event.requests) if r.status is not None) for e in examples
    ]
    for method in _METHODS:
        if good := min(count[method, False] for count in counts):
            yield Test(method, syntax.SUCCEEDS, count=good)
        if bad := max(count[method, True] for count in counts):
            yield Test(method, syntax.FAILS, count=bad)
    if files := min(sum(act.downloads for act in example.event.acts) for example in examples):
        yield Test(syntax.DOWNLOAD, syntax.SUCCEEDS, count=files)


def _observation(example: Example) -> Observation:
    """What an example's check is judged by. If nothing changed at once, the next step's screen counts."""
    event = example.event
    assert event.after is not None
    is_late = event.following is not None and event.after.tokens == event.before.tokens
    return Observation(
        event.following.before if event.following and is_late else event.after, example.env, [event.before]
    )


def _verdicts(test: Test, examples: Sequence[Example]) -> list[bool | None]:
    try:
        return [judge_test(test, _observation(example)).holds for example in examples]
    except Unfit:
        return [False]


def _fits(test: Test, examples: Sequence[Example]) -> bool:
    verdicts = _verdicts(test, examples)
    return True in verdicts and False not in verdicts


def _first(tests: Iterator[Test], examples: Sequence[Example], most: int = 1) -> list[Test]:
    found: list[Test] = []
    for test in tests:
        if len(found) == most:
            break
        found += [test] * (test not in found and _fits(test, examples))
    return found


def _evidence(examples: Sequence[Example], step: Step) -> list[Test]:
    """The tests that prove a step which saves: its record and its message, or else what else changed."""
    example, moment = examples[0], _observation(examples[0])
    sure, unsure = _messages(example)
    is_inner = example.event.following is not None and bool(writes(example.event.requests))
    tests = _first(_records(example), examples, 3) + _first(iter(sure), examples)
    is_weak = all(test.relation == syntax.GONE for test in tests)  # on an error's page, every row is gone
    tests += (
        _first(iter(unsure), examples) if is_weak and not (is_inner or (tests and any(_requests(examples)))) else []
    )
    tests += [test for token in errors(moment) for test in _first(_message_tests(token, example), examples)]
    if step.verb != "set":
        tests += _first(_emptied(example), examples) or (
            [] if tests or is_inner else _first(_other_changes(example, step), examples)
        )
    if (
        tests
        and not any(_requests(examples))
        and any(all(v is None for v in own) for own in zip(*(_verdicts(t, examples) for t in tests), strict=True))
    ):
        # The demonstration itself went on under the last round's message, so the program gives no more than that.
        return [
            replace(test, relation=syntax.THERE) if test.relation == syntax.APPEARS else test
            for test in dict.fromkeys(tests)
        ]
    return list(dict.fromkeys(tests))


def _records(example: Example) -> Iterator[Test]:
    """The tests of the row that shows the entered values, or of the row that went."""
    after, event = _observation(example).after, example.event
    entered = {each.text for each in (*example.earlier, event) if each.verb in ("set", "type")}
    atoms = {name: value for name, value in example.atoms.items() if value.strip() and "<secret:" not in value}
    for key in sorted(atoms, key=lambda name: not any(map(str.isalpha, atoms[name]))):
        row = Target(syntax.ROW, named(key))
        found = find(row, after, example.env)
        if found.is_absent and near.tables_of(after) and _had_row(row, example):
            yield Test(row, syntax.GONE)
            return
        if len(found.keys) != 1 or not near.column_of(after, found.keys[0]):
            continue
        cells = [(near.column_of(after, t), t) for t in near.row_of(after, found.keys[0]) if t is not found.keys[0]]
        tests = [
            Test(Target("", Value.of(column), scopes=(Scope(syntax.ROW_OF, named(key)),)), syntax.IS, named(name))
            for name, value in atoms.items()
            for column, token in cells
            if name != key and column and value in entered and is_reformatted(value, token.text)
        ]
        yield from tests or [Test(row, syntax.THERE)] * (not _had_row(row, example) and atoms[key] in entered)
        return


def _had_row(row: Target, example: Example) -> bool:
    screens = (event.before for event in (*example.earlier, example.event))
    return any(near.column_of(screen, key) for screen in screens for key in find(row, screen, example.env).keys)


def _messages(example: Example) -> tuple[list[Test], list[Test]]:
    """The tests of the texts that came, the best first: those that surely say it is done, and the others."""
    moment, earlier = _observation(example), [event.before for event in (*example.earlier, example.event)]
    after, own = moment.after, set(skeleton(moment.after).tokens)
    fresh = [token for token in news(moment) if token in own or token.flags & _MESSAGE]
    joined = [
        line
        for line in sentences(open_to_clicks(after))
        if any(t.text in line.text and t.box[1] >= line.box[1] and t.box[3] <= line.box[3] for t in fresh)
    ]
    fresh = [*joined, *(t for t in fresh if not any(t.text in line.text for line in joined))]
    seen = {split_words(token.text)[0] for screen in earlier for token in (*screen.tokens, *sentences(screen.tokens))}

    def rank(token: Token) -> tuple[object, ...]:
        words = split_words(token.text)[0]
        is_sentence = len(words) > 1 + 2 * ("label" in token.flags) and not token.flags & {"heading", "title", "link"}
        is_new = words not in seen or bool(token.flags & _MESSAGE)
        is_sure = (
            bool(words)
            and is_new
            and (bool(token.flags & _MESSAGE) or (is_sentence and _may_be_a_message(example, after, token)))
        )
        has_value = bool(names_in(template(token.text, example.atoms)))
        return (
            is_sure,
            bool(token.flags & _MESSAGE),
            is_new,
            has_value,
            is_sentence,
            weight(token) > 0.4,
            len(token.text),
        )

    ranked = sorted(
        (t for t in fresh if len(t.text) <= LONGEST and any(map(str.isalnum, t.text))), key=rank, reverse=True
    )[:6]
    tests = [(rank(token)[0], test) for token in ranked for test in _message_tests(token, example)]
    return [test for is_sure, test in tests if is_sure], [test for is_sure, test in tests if not is_sure]


def _may_be_a_message(example: Example, after: Scene, token: Token) -> bool:
    """Whether a sentence names a value, or stands on a page that is otherwise hardly new."""
    known = {plain(t.text) for event in (*example.earlier, example.event) for t in event.before.tokens}
    texts = [t for t in open_to_clicks(skeleton(after)) if t.text and "data" not in t.flags]
    return sum(plain(t.text) not in known for t in texts) <= 4 or bool(names_in(template(token.text, example.atoms)))


def _message_tests(token: Token, example: Example) -> Iterator[Test]:
    """The tests that a message appears: without its data, and then with a wildcard for one word or another."""
    after = _observation(example).after
    value = without_data(says(after, token) if token in after.tokens else token.text, example)
    words = "".join(part for part in value.parts if isinstance(part, str))
    if sum(map(str.isalpha, words)) < 1 + 2 * (ANY in value.parts) and not names_in(value):
        return  # it is all data, as a date is
    yield Test(value, syntax.APPEARS)
    pieces = re.split(r"(\s+)", token.text)
    for at in range(0, len(pieces), 2) if len(pieces) > 4 else ():
        around = (
            with_any_numbers(template("".join(own), example.atoms), True).parts
            for own in (pieces[:at], pieces[at + 1 :])
        )
        yield Test(Value.of(*next(around), ANY, *next(around)), syntax.APPEARS)


def without_data(text: str, example: Example) -> Value:
    """A text with slots for the parameters, and wildcards for numbers, paths, and what tables and fields showed."""
    screens = [event.before for event in (*example.earlier, example.event)]
    data = {
        t.text for s in screens for t in s.tokens if "value" in t.flags or (t.kind == "text" and near.column_of(s, t))
    }
    data |= {
        each.label
        for each in example.earlier
        if each.verb == "set" and each.control and each.control.kind == "checkbox"
    }
    data |= {word for each in example.earlier for word in each.stale}
    data = {each for each in data if len(each) > 2 and any(map(str.isalpha, each)) and len(each) < 0.7 * len(text)}
    data |= {found[1] for value in example.atoms.values() if (found := re.search(r"[/\\](\w[^/\\]+)$", value))}
    pattern = "|".join(
        [
            *([whole_words(data)] if data else []),
            rf"\b(?:\d\d?(?:st|nd|rd|th)? )?(?:{'|'.join([*month_name[1:], *month_abbr[1:]])})\b(?= \d)",
            rf"\b(?:{'|'.join([*day_name, *day_abbr])})\b",
            r"\S*(?:\d:\d\d|\w[/\\]\w|[/\\]\w+[/\\]|\w@\w|\d[^\W\d_]+\d|[^\W\d_]-?\d{2})\S*",
        ]
    )
    parts: list[str | Slot] = []
    for part in template(text, example.atoms).parts:
        for i, piece in enumerate(re.split(f"({pattern})", part) if isinstance(part, str) else [part]):
            parts.append(ANY if i % 2 and parts.count(ANY) < MOST_WILDCARDS else piece)
    return with_any_numbers(Value.of(*parts), but_counts=True)


def _entries(example: Example) -> Iterator[tuple[Target, Event]]:
    """The labelled fields that were filled since the last save, each with its event; the last first."""
    for event in example.earlier[::-1]:
        if event.verb == "set" and event.control and event.control.kind == "field" and event.label and event.text:
            yield Target("field", Value.of(event.label)), event
        if event.saves:
            return


def _emptied(example: Example) -> Iterator[Test]:
    """The tests that a form's fields are empty again, as for the next record."""
    return (Test(target, syntax.IS, Value(())) for target, _ in _entries(example))


def _refilled(example: Example) -> Iterator[Test]:
    """The tests that allow a field another text after a save, such as the next record's number."""
    after = _observation(example).after
    for target, event in _entries(example):
        if any(other_text(after, field, event.text or "", "") for field in find(target, after, example.env).tokens):
            yield Test(target, syntax.CHANGES)


def _other_changes(example: Example, step: Step) -> Iterator[Test]:
    """The tests for a step that brought no message: what it enabled, ticked, opened or took away."""
    before, after = example.event.before, _observation(example).after
    for change in changes(before, after):
        target = Target(kind_of(change.token), Value.of(change.token.text))
        if change.kind == "enabled":
            yield Test(target, syntax.ENABLED)
        if change.kind in ("ticked", "unticked") and change.token.text:
            yield Test(target, syntax.IS, Value.of("on" if change.kind == "ticked" else "off"))
    yield from _new_titles(example)
    yield from [Test(step.target, syntax.GONE)] if step.target and not step.target.offset else []
    left = {token.text for token in open_to_clicks(after)}
    gone = [
        t for t in open_to_clicks(before) if t.text and t.text not in left and weight(t) >= 0.5 and t.kind != "field"
    ]
    yield from (Test(Value.of(token.text), syntax.GONE) for token in sorted(gone, key=weight, reverse=True)[:3])


def _echoes(example: Example, step: Step) -> Iterator[Test]:
    """The tests of where a typed text showed."""
    after, value = _observation(example).after, step.value
    assert value is not None
    if "<secret:" in (text := example.event.text or "") or "\n" in text:
        return
    for piece in text.split("\t") if near.is_exact(after) or "\t" in text else ():
        fields = (t for t in after.tokens if t.kind == "field" and t.text and same_label(near.held_by(after, t), piece))
        own = value if piece == text else template(piece, example.atoms)
        yield from (Test(Target("field", Value.of(field.text)), syntax.IS, own) for field in fields)
    yield from () if "\t" in text else (Test(Target("field"), syntax.IS, value), Test(value, syntax.APPEARS))


def _harmless_check(examples: Sequence[Example], step: Step) -> Check:
    """The check of a step that does not save: only what finding the next step's target would not show."""
    example, event = examples[0], examples[0].event
    following, after = event.following, _observation(examples[0]).after
    assert following is not None
    tests = _first(_record_fields(example), examples) + _first(_emptied(example), examples) * event.is_click
    was_there = following.control and any(
        (t.kind, t.text) == (following.control.kind, following.label) for t in open_to_clicks(event.before)
    )
    is_form = near.is_exact(after) and following.verb == "set"
    is_blind = following.verb in ("type", "press") or (was_there and following.control and following.control.text)
    enabled = (
        Test(Target("button", Value.of(c.token.text)), syntax.ENABLED)
        for c in changes(event.before, after)
        if c.kind == "enabled"
    )
    tests += _first(enabled, examples) if not event.is_click else []
    tests += _first(_new_titles(example), examples) if is_form or is_blind else []
    return (*tests, *(() if names_in(tests) else _first(_opened_record(example, step), examples)))


def _opened_record(example: Example, step: Step) -> Iterator[Test]:
    """The tests that what a click on a record has opened names that record, as the pane beside a list does."""
    event, after = example.event, _observation(example).after
    for name in names_in(step.target) if event.is_click and step.target and is_record(step.target) else ():
        for value in (named(name), Value.of(ANY, " ", Slot(name), " ", ANY)):
            old, now = (saying(value, screen, example.env) for screen in (event.before, after))
            stayed = [token for token in now if any(overlap(token.box, own.box) for own in old)]
            if any(token not in stayed and not token.flags & _MESSAGE for token in now):
                yield Test(value, syntax.THERE, count=1 + bool(stayed))


def _new_titles(example: Example) -> Iterator[Test]:
    """The tests of the title of the dialog or page that came."""
    before, after = example.event.before, _observation(example).after
    titles = (
        [after.dialog]
        if after.dialog and after.dialog.text
        else [t for t in open_to_clicks(after) if t.flags & {"heading"}]
    )
    old = [t.text for t in before.tokens if t.kind == "window" or t.flags & {"heading", "title"}]
    listed = {t.text for t in before.tokens if t.kind == "text" and near.column_of(before, t)}
    for title in (t for t in titles[:3] if t.text not in listed and not any(same_label(t.text, text) for text in old)):
        value = without_data(title.text, example)
        was_a_link = any(same_label(t.text, title.text) for t in before.tokens)
        yield from [Test(value, syntax.THERE if was_a_link else syntax.APPEARS)] * any(
            isinstance(p, str) and p.strip() != "" for p in value.parts
        )


def _record_fields(example: Example) -> Iterator[Test]:
    """The tests of the fields that name the record on the screen that came."""
    event, after = example.event, _observation(example).after
    own = [token for token in after.tokens if "behind" not in token.flags and not near.column_of(after, token)]
    for name, value in example.atoms.items():
        for field in (t for t in own if t.kind == "field" and t.text and len(value) > 1):
            was_entered = any(each.text == value and each.label == field.text for each in example.earlier)
            if same_value(near.held_by(after, field), value) and not was_entered and event.verb != "hover":
                yield Test(Target("field", Value.of(field.text)), syntax.IS, named(name))


def subject_of_read(examples: Sequence[Example], step: Step) -> Check:
    """The check that a read's screen names the record, if the read's own target does not."""
    example, before = examples[0], examples[0].event.before
    used = {text for each in example.earlier for text in (each.text, each.label)}
    used |= {t.text for each in example.earlier if each.control for t in near.row_of(each.before, each.control)}
    atoms = {name: value for name, value in example.atoms.items() if value in used and name not in names_in(step)}
    texts = [
        t
        for t in open_to_clicks(before)
        if t.kind == "text" and "value" not in t.flags and t is not example.event.control
    ]
    values = sorted((template(t.text, atoms) for t in texts if len(t.text) < 80), key=lambda value: len(value.parts))
    tests = (Test(with_any_numbers(value), syntax.THERE) for value in values if names_in(value))
    at_once = [
        replace(e, event=replace(e.event, acts=[replace(e.event.acts[0], after=e.event.before)], following=None))
        for e in examples
    ]
    return tuple(_first(tests, at_once)) if step.target and not names_in(step.target.scopes) else ()


def refreshing(examples: Sequence[Example], step: Step) -> Check:
    """The check for the step before a read, if that step put a new value in the place of an old one."""
    lasts = [replace(each, event=each.earlier[-1]) for each in examples if each.earlier and each.earlier[-1].after]
    if not (step.target and lasts) or step.target.kind == "table" or names_in(step.target):
        return ()
    test = Test(step.target, syntax.CHANGES)
    stood = all(find(step.target, each.event.before, each.env).tokens for each in lasts)
    return (test,) if stood and _fits(test, lasts) else ()
