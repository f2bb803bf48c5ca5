"""The small expressions that give what one event showed, each with a cost. The cheapest that fits all events wins.

Labels cost less than places, parameters less than constants, and a text that is data the most.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, permutations, product

from memw_nb.perception.boxes import distance, holds
from memw_nb.perception.finding import open_to_clicks, says
from memw_nb.perception.labelled import labels_of
from memw_nb.perception.layout import Row
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import figures, same_value, same_wording, split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.language import syntax, vocabulary
from memw_nb.routines.language.forms import ORDINALS, Unfit, fill, forms_that_give, number_in, state_in
from memw_nb.routines.language.syntax import Scope, Slot, Target, Value, named, names_in, ordinal
from memw_nb.routines.language.wording import identifier
from memw_nb.routines.learner.events import Event
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.contents import taken_from
from memw_nb.routines.queries.finder import FURTHEST_LABEL, Env, anchor_of, find, kind_of, kinds_of, look_of
from memw_nb.routines.queries.patterns import NUMBER, fits, has_wildcard, matcher
from memw_nb.sessions.edits import PLACEHOLDER

CONSTANT, DATA, NAMELESS, USE = 1.0, 2.0, 2.8, -2.0
"""The cost of a fixed text; more for one that is data; that of no label at all; and the gain of using a parameter."""
MOST_COUNTED, MOST_HEADINGS = 12, 6
TELLING_ROWS = 3
"""Fewer rows, as a search leaves them, do not show what the other columns can hold."""
ANY = Slot("*")

Costed = Iterator[tuple[float, Value]]


@dataclass(eq=False)
class Example:
    """An event, with the values that the task's names had then."""

    event: Event
    env: Env
    atoms: Mapping[str, str] = field(default_factory=dict)
    """Each slot that may be used, with its value."""
    typed: frozenset[str] = frozenset()
    """The names that the demonstration entered somewhere. To meet one on a button or as a count may be chance."""
    earlier: tuple[Event, ...] = ()
    varied: frozenset[str] = frozenset()
    """The names that other demonstrations had other values for, so that chance can be ruled out."""

    @cached_property
    def header(self) -> Row:
        views = [*self.event.views, self.event.before]
        return next(filter(None, map(near.main_header, views[::-1])), ())

    def env_for(self, target: Target) -> Env:
        env = replace(self.env, header=self.header, capture=self.event.name if self.event.verb == "read" else None)
        pages = self.event.pages if target.nth else ()
        return replace(env, passed=sum(len(find(target, page, env).counted) for page in pages))

    def knowing(self, values: Mapping[str, str]) -> "Example":
        """This example with further values, which slots may use."""
        return replace(
            self, env=replace(self.env, values={**self.env.values, **values}), atoms={**self.atoms, **values}
        )


def whole_words(values: Iterable[str]) -> str:
    """A pattern for any of the values, as no part of a longer word or number: 5 is not in 15, -5 or 5.25."""
    return rf"(?<![\w-])(?<!\d[.,])(?:{'|'.join(map(re.escape, sorted(values, key=len, reverse=True)))})(?!\w|[.,]\d)"


def template(text: str, atoms: Mapping[str, str]) -> Value:
    """The text with a slot for each value that stands in it, and for each secret."""
    slots = {value: Slot(name) for name, value in reversed(list(atoms.items())) if value.strip()}
    slots |= {found[0]: Slot(safe_name(found[1])) for found in PLACEHOLDER.finditer(text)}
    pieces = re.split(f"({whole_words(slots)})", text) if slots else [text]
    return Value.of(*(slots[piece] if i % 2 else piece for i, piece in enumerate(pieces)))


def safe_name(name: str) -> str:
    return re.sub(r"""[{}'"\\:#*]|\s+or\s+|^\s|\s$|[^\S ]""", "_", name)


def with_any_numbers(value: Value, but_counts: bool = False) -> Value:
    """With a wildcard for each number; numbers that were equal must be equal again.

    In a message, "1 record" and "0 errors" say more than that there is a number: `but_counts` keeps those two. Where
    a word stands before it, a 1 may be an entry's number, and a plural would tell another count.
    """
    tags: dict[str, int] = {}

    def slot(before: str, number: str, after: str) -> str | Slot:
        is_one = number == "1" and (not before.strip() or re.match(r"\s*(\w+\(\w+\)|[^\x00-\u2fff])", after))
        is_fixed = (but_counts and (is_one or not number.strip("0.,"))) or len(tags) > 8
        return number if is_fixed else Slot(f"#{tags.setdefault(number, len(tags) + 1)}")

    split = (re.split(rf"(?<!\w)({NUMBER})(?!\w)", part) if isinstance(part, str) else [part] for part in value.parts)
    return Value.of(
        *(slot(*map(str, own[i - 1 : i + 2])) if i % 2 else own[i] for own in split for i in range(len(own)))
    )


def _digits_free(text: str) -> Value:
    return Value.of(*(Slot("#") if i % 2 else part for i, part in enumerate(re.split(r"(\d+(?:[.,]\d+)*)", text))))


def values_for(example: Example) -> Costed:
    """The candidates for the value that an event entered, each with its cost."""
    event, atoms = example.event, example.atoms
    text, is_tick = event.text or "", is_a_tick(event)
    if event.name and not is_tick:
        atoms = {name: value for name, value in atoms.items() if Slot(name).names[0] == event.name} or atoms
    next_label = identifier(event.following.label) if event.following else None
    for name, value in atoms.items():
        # Of two names with one value, each belongs to the field that it is called after.
        bias = -0.1 if name == identifier(event.label) else 0.05 * (name == next_label)
        if is_tick:
            yield from [(bias, named(name))] * (
                state_in(value) is state_in(text) and value.strip() not in ("", "0", "1")
            )
        elif event.is_choice and same_value(value, text, any_case=True):
            yield bias, named(name)
        else:
            yield from (
                (cost + bias, named(f"{name}: {form}" if form else name)) for cost, form in forms_that_give(text, value)
            )
            yield from ((0.7, named(f"{name}: {{{place}}} word")) for place in _counts(example) if text in value)
    if names_in(own := template(text, atoms)) and not is_tick:
        yield 0.75, own
    if not (event.name and not is_tick and len(atoms) < len(example.atoms)) and not PLACEHOLDER.search(text):
        yield CONSTANT, Value.of(text)


def is_a_tick(event: Event) -> bool:
    return event.verb == "set" and event.control is not None and event.control.kind in ("checkbox", "icon")


def gives(value: Value, example: Example) -> bool:
    """Whether a value is what an example entered."""
    event = example.event
    with suppress(Unfit):
        text = fill(value, example.env.values)
        if is_a_tick(event):
            return state_in(text) is state_in(event.text or "")
        return same_value(text, event.text or "", any_case=True) if event.is_choice else text == event.text
    return False


def hits(target: Target, example: Example) -> bool:
    """Whether the finder gives the event's control, and for a read its text."""
    event = example.event
    try:
        env = example.env_for(target)
        found = find(target, event.before, env)
    except Unfit:
        return False
    is_idle = target.nth in (syntax.LEAST, syntax.GREATEST) or isinstance(
        target.nth, Slot
    )  # if there is only one to pick from
    if len(found.tokens) != 1 or len(found.keys) > 1 or (is_idle and len(found.counted) + env.passed < 2):
        return False
    token, control = found.token, event.control
    if target.offset:
        return distance(token.box, event.point) <= event.before.phrases.unit / 2
    if event.verb == "read" and target.kind != "table":
        is_there = holds(token.box, event.point, event.before.phrases.unit)
        return is_there and same_value(taken_from(event.before, token, target, env).text, event.text or "")
    is_same = control is not None and holds(control.box, token.point) and holds(token.box, control.point)
    return is_same and not _is_beside(event) if token.kind != "word" and control else holds(token.box, event.point, 3)


def _is_beside(event: Event) -> bool:
    """Whether a click missed its control's text, and so was for something not made out. A row is hit anywhere."""
    control, screen = event.control, event.before
    if _places_the_caret(event):
        return True
    if control is None or control.kind != "text" or "menu" in control.flags or holds(control.box, event.point, 4):
        return False
    return (
        event.point[0] < control.box[0] - screen.phrases.unit or "label" in control.flags or control.text.endswith(":")
    )


def _places_the_caret(event: Event) -> bool:
    """Whether a click set the caret in a text of several lines that stays, so that its exact place matters."""
    field, keys = event.control, event.following
    if not (event.is_click and field and "multiline" in field.flags and near.held_by(event.before, field)):
        return False
    return keys is not None and keys.verb in ("type", "press") and keys.detail[-2:] != "+a"


def targets_for(example: Example, by_place: bool) -> Iterator[tuple[float, Target]]:
    """The candidate targets, with costs: by label and row; or, `by_place`, by neighbour, count and distance."""
    heads, rows = list(_kinds_and_labels(example)), list(_rows(example))
    if not by_place:
        for cost, head in heads:
            own = [(0.0, ()), *((c, scopes) for c, scopes in rows if not set(names_in(scopes)) & set(names_in(head)))]
            for more, scopes in own:
                is_plain = not head.label and not head.look and scopes
                yield (
                    cost + more - (NAMELESS - 0.9) * bool(is_plain and head.kind == "checkbox"),
                    replace(head, scopes=scopes),
                )
        bare = [(cost, head) for cost, head in heads if not names_in(head) and head.kind]
        beside = [scope for _, scope in _neighbours_of(example) if names_in(scope)] if bare else []
        yield from ((cost + 0.6, replace(head, scopes=(scope,))) for cost, head in bare for scope in beside)
        in_rows = [(0.0, ()), *((more, scopes) for more, scopes in rows if scopes[0].relation == syntax.NTH_ROW)]
        for (name, gain), (cost, head), (more, scopes) in product(_counts(example).items(), bare, in_rows):
            # An ordinal that names no control outweighs a label that only echoes what was typed.
            gain *= 2 if gain < 0 and name not in names_in([head for _, head in heads]) else 1
            if head.kind != "control" and name not in names_in(scopes) and (not scopes or names_in(scopes)):
                yield cost + gain + more, replace(head, nth=Slot(name), scopes=scopes)
        for _, head in bare if _may_rank(example) and not example.event.name else ():
            is_amount = not head.look and (head.label is None or has_wildcard(head.label))
            yield from ((0.8, replace(head, nth=nth)) for nth in (syntax.LEAST, syntax.GREATEST) if is_amount)
        return
    for cost, head in heads:
        scopes_near = _neighbours_of(example, head.label is not None)
        yield from ((cost + 1.5 + more, replace(head, scopes=(scope,))) for more, scope in scopes_near)
        for more, scopes in [(0.0, ()), *rows[:2]] if head.kind else ():
            counted = (replace(head, nth=nth, scopes=scopes) for nth in [*range(1, MOST_COUNTED), syntax.LAST])
            yield from ((cost + more + 2 + 0.1 * (t.nth == syntax.LAST), t) for t in counted if hits(t, example))
    yield from _offsets(example)


def sets_for(example: Example) -> Iterator[tuple[float, Target]]:
    """Targets that may give the event's control together with others of its sort."""
    control, screen = example.event.control, example.event.before
    rows = [(0.0, ()), *_rows(example)]
    rows += [
        (cost + 0.1, (replace(scopes[0], relation=syntax.ROWS_WHOSE if scopes[0].column else syntax.ROWS_OF),))
        for cost, scopes in rows
        if len(scopes) == 1 and scopes[0].relation in (syntax.ROW_OF, syntax.ROW_WHOSE)
    ]
    for cell in near.row_of(screen, control) if control else ():
        column = near.column_of(screen, cell) if number_in(cell.text) is not None else ""
        limits = (name for name, value in example.atoms.items() if column and number_in(value) is not None)
        rows += [
            (USE, (Scope(syntax.ROWS_WHOSE, named(n), Value.of(column), way),))
            for n in limits
            for way in (syntax.ABOVE, syntax.BELOW)
        ]
    for cost, head in _kinds_and_labels(example):
        is_blind = head.look and screen.layout.scroll_areas  # a picture cannot be known out of view
        for more, scopes in rows if head.kind and not is_blind else ():
            yield from [(cost + more, replace(head, scopes=scopes))] * (not set(names_in(scopes)) & set(names_in(head)))


def _may_rank(example: Example) -> bool:
    """Whether the wording asks for a least or a greatest. Without that, any choice would be one in some way."""
    return near.is_exact(example.event.before) and bool(vocabulary.says(example.env.task, vocabulary.SUPERLATIVES))


def _counts(example: Example) -> dict[str, float]:
    """The values that may tell a place, each with its cost: "2nd" surely does, and "2" may."""
    free = {name: value.casefold() for name, value in example.atoms.items() if name not in example.typed}
    numbers = {name: 1.0 for name in free if name in example.varied and re.fullmatch(r"[1-9]\d?", free[name])}
    return numbers | {name: USE for name in free if free[name] in ORDINALS}


def _kinds_and_labels(example: Example) -> Iterator[tuple[float, Target]]:
    """The candidate targets without a scope, each with its cost."""
    event, control, screen = example.event, example.event.control, example.event.before
    if control is None or _is_beside(event):
        return
    if control.kind == "table":
        table = next(t for t in near.tables_of(screen) if t.box == control.box)
        names = [name for cell in table.header if (name := near.heading(cell))]
        yield from ((CONSTANT + i / 100, Target("table", Value.of(name))) for i, name in enumerate(names))
    is_value = control.kind == "cell" or event.verb == "read" or _is_plain_cell(example)
    if is_value and control.kind != "table":
        yield from _value_targets(example)
    if control.kind == "cell" and event.verb != "read":
        return
    kind = "option" if _is_suggested(example) else kind_of(control)
    kind = "slider" if "slider" in control.flags else "checkbox" if is_a_tick(event) else kind.replace("cell", "text")
    yield from ((cost, Target(kind, label)) for cost, label in _labels(example, kind))
    takes_keys = event.following is not None and event.following.verb in ("type", "press")
    if kind == "field" and event.is_click and not (control.text or takes_keys or screen.frame.tree):
        held = near.held_by(screen, control)  # from pixels, a flat button can pass for a field
        yield from ((cost + 1, Target("button", label)) for cost, label in _generalisations(held, example, 0.5) if held)
    if not (event.name and event.is_click):
        yield NAMELESS + (kind in ("text", "button")), Target(kind)
        yield from [(NAMELESS + 1.1, Target("button"))] * (kind == "link")
        for sort in kinds_of(control) if near.is_exact(screen) else ():
            costed = _generalisations(sort, example, -NAMELESS / 2)
            yield from ((cost + NAMELESS, Target("control", label)) for cost, label in costed)
        yield from [(2.0, Target(kind, look=look_of(control)))] * (kind == "icon" and len(control.shape) == 128)


def _is_plain_cell(example: Example) -> bool:
    control = example.event.control
    return control is not None and kind_of(control) == "text" and bool(near.column_of(example.event.before, control))


def _is_suggested(example: Example) -> bool:
    """Whether an event's control is in a list that came of what was just typed."""
    control = example.event.control
    assert control is not None
    return any(
        "menu" in control.flags or control in near.completions(example.event.before, event.text or "")
        for event in example.earlier[-1:]
        if event.verb in ("set", "type") and not event.is_choice
    )


def _value_targets(example: Example) -> Iterator[tuple[float, Target]]:
    """The candidate targets of a value: by its column, its label or its sentence, never by what it says."""
    event, control, screen = example.event, example.event.control, example.event.before
    assert control is not None
    if column := near.column_of(screen, control, example.header):
        yield from (
            (0.9 if not label.slot else 0.8, Target("", label))
            for _, label in _generalisations(column, example)
            if label.slot or not names_in(label)
        )
    for label, side in labels_of(screen, control) if event.verb == "read" and not column else ():
        is_firm = label.endswith((":", "：")) or side != syntax.UNDER
        yield from (
            (cost + (not is_firm), Target("", text)) for cost, text in _generalisations(label.rstrip(":： "), example)
        )
    leads = [t.text.partition(":")[0] for t in near.row_of(screen, control) if ":" in t.text[:-1]]
    yield from ((1.5, Target("", Value.of(lead))) for lead in leads if event.verb == "read")
    lead, taken, trail = control.text.partition(event.text or "\0")
    if (
        event.verb == "read"
        and taken
        and control.kind == "text"
        and (split_words(lead + trail)[0] or figures(lead + trail))
    ):
        around = [with_any_numbers(template(text, example.atoms)).parts for text in (lead, trail)]
        parts = (
            Slot("#") if isinstance(p, Slot) and p.is_wildcard else p
            for p in (*around[0], Slot(event.name or ""), *around[1])
        )
        yield 1.2, Target("text", Value.of(*parts))
    yield from [(2.5, Target("number"))] * bool(event.verb == "read" and figures(event.text or ""))


def _generalisations(text: str, example: Example, gain: float = USE) -> Costed:
    """The candidates for a text on the screen: a parameter, a text with parameters in it, or the text itself."""
    exact = near.is_exact(example.event.before)
    for name, value in example.atoms.items():
        if value and (same_value(value, text, any_case=True) or (not exact and same_wording(value, text))):
            yield CONSTANT + (gain if Slot(name).names[0] in example.typed else USE) - 0.1, named(name)
        else:
            forms = (f for _, f in forms_that_give(text, value) if "word" not in f and (len(text) > 2 or "as " in f))
            yield from ((CONSTANT + gain + 0.3, named(f"{name}: {form}")) for form in forms)
    if names_in(own := template(text, example.atoms)) and not own.slot:
        is_chance = all(name in example.typed and len(example.atoms.get(name, "")) < 3 for name in names_in(own))
        cost = CONSTANT + 0.5 + (0 if is_chance else min(gain, gain * len(names_in(own))))
        yield from ((cost, own), (cost + 0.1, with_any_numbers(own)))
    yield CONSTANT, Value.of(text)


def _labels(example: Example, kind: str) -> Costed:
    """The candidates for the label of an event's control, each with its cost."""
    event, control, screen = example.event, example.event.control, example.event.before
    assert control is not None
    if kind == "field" and not control.text:
        hints = [t.text for t in screen.tokens if "faint" in t.flags and holds(control.box, t.point)]
        beside = near.neighbour(control, syntax.BEFORE, (t for t in open_to_clicks(screen) if t.kind == "text"))
        yield from ((1.5, Value.of(text)) for text in [*hints, *([beside.text] if beside else [])])
    for word in near.code_names(screen, control):
        yield from ((cost + 1.2 * (not names_in(label)), label) for cost, label in _generalisations(word, example, 1.5))
    if colour := near.colour_of(screen, control):
        yield from ((cost, label) for cost, label in _generalisations(colour, example, 1.5) if label.slot)
    if not control.text or (event.verb == "read" and kind != "field"):
        return
    text = control.text if near.is_exact(screen) else says(screen, control)
    is_fixed = kind in ("button", "field", "icon", "slider") and not screen.layout.records_at(control.point)
    for cost, label in _generalisations(text, example, 0.5 if is_fixed else USE):
        if not (event.name and (event.is_click or is_a_tick(event))) or event.name in names_in(label):
            yield cost + DATA * (not names_in(label) and _is_data(screen, control)), label
    if figures(text) and (split_words(text)[0] or _may_rank(example)) and not event.name:
        yield (0.9 if re.search(r"\(\d+\)$", text) else 2.2), with_any_numbers(Value.of(text))
    if kind == "link" and figures(text) and not event.name and screen.layout.records_at(control.point):
        yield 0.8, _digits_free(text)
    if kind == "field":
        yield from ((2.6 - len(word) / 99, Value.of(ANY, word, ANY)) for word in re.findall(r"[^\W\d_]{3,}", text))
    if kind != "field":
        yield from ((cost + 1.1 * is_fixed, label) for cost, label in _patterns(text, example, kind == "option"))


def _is_data(screen: Screen, token: Token) -> bool:
    """Whether a text in a table is a record's own, and no command, which would stand in several rows."""
    table = near.table_of(screen, token)
    if table is None or not table.header or token.kind != "text":
        return False
    column = [t.text for row in table.rows for c in row if c.box[0] <= token.point[0] < c.box[2] for t in c.tokens]
    if "link" in token.flags and not figures(token.text):
        return len(set(column)) == len(column) > 2
    return column.count(token.text) == 1


def _patterns(text: str, example: Example, is_offered: bool = False) -> Costed:
    """The patterns with wildcards that fit a text by a value in it. `is_offered` tells that it is a suggestion."""
    names = [
        name
        for name, value in example.atoms.items()
        if 0 < len(value) < len(text) and value.casefold() in text.casefold()
        if is_offered or name in example.varied - example.typed or _is_word_of(text, name, example)
    ]
    lefts: dict[float, tuple[str | Slot, ...]] = {0: (), 0.04: (ANY, " "), 0.05: (ANY,)}
    rights: dict[float, tuple[str | Slot, ...]] = {0: (), 0.1: (" ", ANY), 0.2: (ANY,)}
    costed = [(a + b, Value.of(*lefts[a], Slot(n), *rights[b])) for n in names for a in lefts for b in rights if a + b]
    costed += [(USE, Value.of(Slot(start), ANY, Slot(end))) for start, end in permutations(names, 2) if is_offered]
    for cost, value in costed:
        if fits(matcher(value, example.env.values, not near.is_exact(example.event.before)), text):
            yield CONSTANT + USE + cost + (not is_offered), value


def _is_word_of(text: str, name: str, example: Example) -> bool:
    value = example.atoms[name]
    return len(value) > 2 and name not in example.typed and bool(re.search(whole_words([value]), text))


def _rows(example: Example) -> Iterator[tuple[float, tuple[Scope, ...]]]:
    """The candidate scopes for the control's row: by parameters, else its most telling text, else its place."""
    control, screen = example.event.control, example.event.before
    if control is None or "menu" in control.flags or control.kind in ("table", "pane"):
        return
    record, row = screen.layout.records_at(control.point), near.row_of(screen, control)
    texts = [
        t
        for t in row
        if t.kind in ("text", "button", "icon") and t.text not in ("", control.text) and not holds(control.box, t.point)
    ]
    texts = [t for t in texts if record or "value" not in t.flags]
    texts = [t for t in texts if record or control.kind != "field" or t.box[0] < control.box[0]]
    keys = [
        (cost - CONSTANT + i / 100 + DATA * _has_own_words(label, token, screen), _row_scope(label, token, example))
        for i, token in enumerate(texts)
        for cost, label in (*_generalisations(says(screen, token), example), *_patterns(token.text, example))
        if names_in(label) and (record or control.kind != "field")
    ]
    keys.sort(key=lambda pair: pair[0])
    for i, (cost, first) in enumerate(keys):
        yield cost, (first,)
        rest = (own for _, own in keys[i + 1 :] if not set(names_in(own)) & {*names_in(first), *example.typed})
        yield from ((cost - 0.5, (first, second)) for second in rest)
    worded = sorted((t for t in texts if t.kind == "text"), key=lambda t: bool(split_words(t.text)[1]))
    yield from ((0.5 + i / 100, (Scope(syntax.ROW_OF, Value.of(says(screen, t))),)) for i, t in enumerate(worded[:4]))
    if record and _may_rank(example):
        yield from _ranked_rows(example, [token for token in row if figures(token.text)])
    if record:
        yield from ((cost + 0.1, (Scope(syntax.NTH_ROW, named(name)),)) for name, cost in _counts(example).items())
        place = ordinal(record[1].index(record[0]) + 1)
        yield from (
            (cost, (Scope(syntax.NTH_ROW, Value.of(text)),)) for cost, text in ((2.5, place), (2.6, syntax.LAST))
        )


def _has_own_words(label: Value, key: Token, screen: Screen) -> bool:
    """Whether a row's key has words besides its slots that no other row has. "Order {number}" has none."""
    own = {word for part in label.parts if isinstance(part, str) for word in re.findall(r"\w+", part)}
    others = (set(re.findall(r"\w+", t.text)) for t in screen.tokens if t != key and abs(t.box[0] - key.box[0]) < 5)
    record = screen.layout.records_at(key.point)
    return bool(own and record and record[1][1:]) and not any(own <= each for each in others)


def _ranked_rows(example: Example, amounts: list[Token]) -> Iterator[tuple[float, tuple[Scope, ...]]]:
    """The scopes by a least or greatest amount. Where two fit, both are used, so a run stops if they differ."""
    screen = example.event.before
    names = (
        Value.of(column) if (column := near.column_of(screen, token, example.header)) else _digits_free(token.text)
        for token in amounts
    )
    scopes = [
        scope
        for name, token in zip(names, amounts, strict=True)
        for scope in (Scope(relation, name) for relation in syntax.ROW_WITH)
        if any(holds(key.box, token.point) for key in find(Target("text", scopes=(scope,)), screen, example.env).keys)
    ]
    yield from ((0.4 - 0.1 * count, own) for count in (1, 2) for own in combinations(scopes, count))


def _row_scope(value: Value, key: Token, example: Example) -> Scope:
    """The scope of a row by its key. It names the key's column too, unless no other column could hold such a text."""
    screen, table = example.event.before, near.table_of(example.event.before, key)
    column = near.column_of(screen, key, example.header)
    if not (table and column) or near.is_subtitle(screen, key):
        return Scope(syntax.ROW_OF, value)

    def sort(text: str) -> object:
        return min(len(text.split()), 2), re.sub(r"\d+", "0", re.sub(r"[^\W\d]+|\s", "", text))

    cells = [(cell, cell.box[0] <= key.point[0] < cell.box[2]) for row in table.rows for cell in row]
    texts = {t.text for cell, is_own in cells for t in cell.tokens[is_own:][:1] if t.kind == "text" and t != key}
    is_needed = len(table.rows) < TELLING_ROWS or sum(sort(text) == sort(key.text) for text in texts) > 1
    return Scope(syntax.ROW_WHOSE, value, Value.of(column)) if is_needed else Scope(syntax.ROW_OF, value)


def _neighbours_of(example: Example, has_label: bool = False) -> Iterator[tuple[float, Scope]]:
    """The candidate scopes by the text before, after or above a control; for one with a label, by its section's too."""
    control, screen = example.event.control, example.event.before
    assert control is not None
    texts = _anchors(screen)
    indent = FURTHEST_LABEL * screen.phrases.unit * has_label
    above = sorted((t for t in texts if near.neighbour(t, syntax.UNDER, [control], indent)), key=lambda t: -t.box[3])
    titles = [t for t in above[1:] if t.kind == "text" and not t.flags & {"label", "link"}][: MOST_HEADINGS * has_label]
    sections = [t for t in above[:-1] if "heading" in t.flags]  # the page's own heading is above every twin
    anchors = [
        (0.0, syntax.AFTER, near.neighbour(control, syntax.BEFORE, texts)),
        (0.1, syntax.BEFORE, near.neighbour(control, syntax.AFTER, texts)),
        *((0.2, syntax.UNDER, token) for token in above[:1]),
        *((0.4 - 0.1 * (t in sections) + i / 100, syntax.UNDER, t) for i, t in enumerate(titles)),
    ]
    for more, side, anchor in anchors:
        for cost, label in _generalisations(anchor.text.rstrip(":："), example) if anchor else ():
            # A bare number beside a control is seldom its name.
            if anchor and not (label.slot and number_in(anchor.text) is not None):
                yield more + cost - CONSTANT + _data_cost(label, anchor, screen), Scope(side, label)


def _anchors(screen: Screen) -> list[Token]:
    return [t for t in open_to_clicks(screen) if t.text and t.kind in ("text", "button") and "value" not in t.flags]


def _data_cost(label: Value, anchor: Token, screen: Screen) -> float:
    """What it costs to go by a text that is no parameter, and may be another next time."""
    return DATA * (not names_in(label) and (bool(split_words(anchor.text)[1]) or _is_data(screen, anchor)))


def _offsets(example: Example) -> Iterator[tuple[float, Target]]:
    """The targets by distance from the nearest texts: the last resort, for a blank area or an unseen control."""
    event, screen = example.event, example.event.before
    nearest = sorted(_anchors(screen), key=lambda token: distance(token.box, event.point))[:6]
    nearest = [event.control] if event.control and _places_the_caret(event) else nearest
    for rank, token in enumerate(nearest if event.verb != "read" else ()):
        right, down = (
            round((end - start) / screen.phrases.unit, 1)
            for start, end in zip(anchor_of(token), event.point, strict=True)
        )
        yield from [(6.5, Target("field", offset=(right, down)))] * (token.kind == "field")
        for cost, label in _generalisations(token.text, example) if token.text else ():
            cost += 6 + rank / 10 + _data_cost(label, token, screen)
            yield cost, Target(kind_of(token), label, offset=(right, down))
