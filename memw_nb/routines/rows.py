"""Rows, cards and columns, for a routine: what stands beside a control, and its twin in another row."""

from itertools import chain

from memw_nb.perception.boxes import holds, same_row, union
from memw_nb.perception.columns import ALIGNED, offset
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.layout import Cell
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import figures, plain, same_value, same_wording, split_words
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import looks_like_link
from memw_nb.routines.examples import Example
from memw_nb.routines.likeness import SAME_LOOK, Seen, in_order, looks_like
from memw_nb.sessions.actions import Type

ORDINALS = {
    word: place
    for spelling in (
        ["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 21))],
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"],
    )
    for place, word in enumerate(spelling)
}
ALIKE_PICTURE, CLEAR_LEAD = 0.6, 0.08
FAMILY = {"text": "words", "button": "words", "icon": "picture", "checkbox": "picture", "field": "field"}
"""Kinds that pass for each other under another look."""


def twin_in_row(example: Example, shown_key: Token, screen: Screen, key: Token, label: str) -> Token | None:
    """The control that is to `key` what the example's was to `shown_key`. `label` is what that says today."""
    control, before = example.control, example.before
    if control is None or control is shown_key:
        return key
    then, now = (
        [token for token in row_of(each, own) if FAMILY[token.kind] == FAMILY[control.kind]]
        for each, own in ((before, shown_key), (screen, key))
    )
    if column := control.kind == "text" and column_of(before, control):
        now = [t for t in now if same_wording(column_of(screen, t), column)] or now
        then = [t for t in then if column_of(before, t) == column]
    elif control.kind == "text" and (cells := _same_cell(before, control, screen, key)):
        then, now = [t for t in then if t in cells[0].tokens], [t for t in now if t in cells[1].tokens]
    if label and any(token.text for token in now) and (len(then) > 1 or _is_a_command(before, control)):
        return next((token for token in now if _is_called(token, label)), None)
    if control.kind == "icon" and control.shape:
        likeness = {token: float(token.vector @ control.vector) for token in now if token.shape}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is None or likeness[best] < ALIKE_PICTURE:
            return None
        if sum(alike > likeness[best] - CLEAR_LEAD for alike in likeness.values()) == 1:
            return best
    return now[then.index(control)] if control in then and len(then) == len(now) else None


def _is_a_command(screen: Screen, control: Token) -> bool:
    """Whether a control must say the same in today's row. A plain cell need not, nor a link that is its row's own."""
    if control.kind != "text":
        return True
    column = [
        t.text
        for t in screen.tokens
        if t.kind == "text" and offset(t.box, control.box) <= ALIGNED and "label" not in t.flags
    ]
    is_own = len(column) > 2 and len(set(column)) == len(column)
    is_link = "link" in control.flags or looks_like_link(screen.pixels, control)
    return is_link and not is_own and not figures(control.text)


def _is_called(token: Token, label: str) -> bool:
    """A picture may be named after its row's number: "Select row 3"."""
    words = split_words(label)[0]
    return same_wording(token.text, label) or (
        FAMILY[token.kind] == "picture" and split_words(token.text)[0] == words != ()
    )


def row_of(screen: Screen, token: Token) -> list[Token]:
    """What stands in a token's record, from the left; or on its line, where no record was made out."""
    found = screen.layout.records_at(token.point)
    own = [t for cell in found[0] for t in cell.tokens] if found else []
    if len(own) < 2 or not found or len(found[0]) == 1:
        own += [t for t in open_to_clicks(screen) if same_row(t.box, token.box) and t.window == token.window]
    return sorted(dict.fromkeys(own), key=lambda t: t.box)


def _same_cell(before: Screen, control: Token, screen: Screen, key: Token) -> tuple[Cell, Cell] | None:
    """A control's cell, and the one as far along the row of today's key: for a table whose header is out of view."""
    then, now = before.layout.records_at(control.point), screen.layout.records_at(key.point)
    pairs = zip(then[0], now[0], strict=True) if then and now and len(then[0]) == len(now[0]) > 1 else ()
    return next((pair for pair in pairs if control in pair[0].tokens), None)


def record_texts(example: Example) -> list[tuple[Token, str]]:
    """The texts in the row or card of an example's control, each with the name of its column."""
    control, screen = example.control, example.before
    if control is None or "menu" in control.flags:
        return []
    repeats = any(
        t is not control and t.kind == control.kind and offset(t.box, control.box) <= ALIGNED for t in screen.tokens
    )
    if not (screen.layout.records_at(control.point) or (repeats and control.kind != "field")):
        return []
    texts = [t for t in row_of(screen, control) if t.kind == "text" and "value" not in t.flags]
    return [(token, column_of(screen, token) or "value") for token in texts]


def column_of(screen: Screen, token: Token) -> str:
    """The name of the column that a token stands in, if it is in a table's rows."""
    for table in (table for table in screen.layout.tables if table.header and table.rows and "menu" not in token.flags):
        for i, name in enumerate(table.header):
            if holds(union(row[i].box for row in table.rows), token.point):
                return name.text
    return ""


def label_for(example: Example) -> str:
    """The label of the field that an example filled, or the name of the column in which it chose."""
    action, control, after = example.action, example.control, example.after or example.before
    if control and (column := column_of(example.before, control)):
        return column
    value = action.text.strip() if isinstance(action, Type) else control.text if control else ""
    filled = [f for f in after.layout.fields if isinstance(f.value, str) and same_value(f.value, value)]
    focused = [field for field in example.before.layout.fields if "focused" in field.control.flags]
    columns = (column_of(after, token) for token in after.tokens if token.text == value)
    return next(filter(None, chain((field.label for field in (*focused, *filled[::-1])), columns)), "")


def siblings(screen: Screen, control: Token, source: Screen) -> list[Token]:
    """What an ordinal counts: the controls of a kind; of a column, or with one label, if the shown one was."""
    alike, column = in_order(screen, control.kind), column_of(source, control)
    if control.kind == "button" and sum(token.text == control.text for token in source.tokens) > 1:
        return [token for token in alike if same_wording(token.text, control.text)]
    if column:
        return [token for token in alike if same_wording(column_of(screen, token), column)]
    if control.kind == "text" and looks_like_link(source.pixels, control):
        return [
            t for t in alike if len(t.text) > 2 and looks_like(Seen(screen, t), [Seen(source, control)]) > SAME_LOOK
        ]
    return alike


def is_nth(example: Example, word: str) -> bool:
    """Whether a word is an ordinal that counts up to the example's control, and no part of its label: "First name"."""
    place, control = ORDINALS.get(word.casefold()), example.control
    if place is None or control is None or plain(word) in plain(control.text):
        return False
    screens = [*(turn.before for turn in example.pages), example.before]
    return [t for screen in screens for t in siblings(screen, control, example.before)][place : place + 1] == [control]


def is_part_of_option(value: str, example: Example) -> bool:
    """Whether a value is a part of the option that was chosen from a list which typing had opened."""
    control, label = example.control, example.label.casefold()
    if control is None or "menu" not in control.flags or len(value) < 2 or value.casefold() not in label:
        return False
    typed = (t.text.casefold() for t in example.before.tokens if t.kind in ("text", "button") and "menu" not in t.flags)
    return any(len(text) > 1 and text in label for text in typed)
