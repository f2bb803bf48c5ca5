"""Values by what they belong to: the label of their field, the text before or above them, or their table."""

import re
from dataclasses import replace

from memw_nb.errors import MemwError
from memw_nb.perception.boxes import ALIGNED, Point, area, distance, grown, height, holds, offset, same_row, union
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.layout import Cell, Table, written
from memw_nb.perception.reading import Reading
from memw_nb.perception.scene import Scene
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import token_at
from memw_nb.perception.text import figures, plain, same_wording
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import words_in
from memw_nb.sessions.actions import Read

FIELD, AFTER, UNDER = "in the field", "after", "under"
FURTHEST_UNDER, INDENT = 2.0, 4.0
"""How far a value may stand under its label, and to its right, in heights of text."""
NEAR = 1.0
"""How far beside a text one may point at it, in heights of text."""


def values_of(scene: Scene, label: str, side: str | None = None) -> list[Token]:
    """The values that have a label. Without a `side`, those of the first side that has any."""
    if side is None:
        return values_of(scene, label, FIELD) or values_of(scene, label, AFTER) or values_of(scene, label, UNDER)
    pool = [token for token in open_to_clicks(scene) if "notification" not in token.flags or token.kind == "text"]
    if side == FIELD:
        return [token for token in pool if token.kind == "field" and same_wording(token.text, label)]
    texts = [token for token in pool if token.kind == "text" and token.text]
    labels = [token for token in texts if same_wording(token.text, label)]
    found = [(_after if side == AFTER else _under)(scene, texts, token) for token in labels]
    found += [_rest_of(scene, line, label) for line in texts if side == AFTER and line not in labels]
    return [token for token in found if token]


def labels_of(scene: Scene, value: Token) -> list[tuple[str, str]]:
    """Each label and side by which `values_of` gives this value."""
    texts = [token for token in open_to_clicks(scene) if token.kind == "text" and token.text]
    options = [(value.text, FIELD)] if value.kind == "field" and value.text else []
    before = [t for t in texts if same_row(t.box, value.box) and t.box[0] < value.box[0] - ALIGNED]
    if line := max(before, key=lambda token: token.box[0], default=None):
        lead = [word.text for word in words_in(scene.pixels, line) if word.box[2] <= value.box[0] + ALIGNED]
        options.append((" ".join(lead) if holds(line.box, value.point) else line.text, AFTER))
    options += [(t.text, UNDER) for t in texts if 0 <= value.box[1] - t.box[3] + ALIGNED < 4 * scene.phrases.unit]
    found = ((option, values_of(scene, *option)) for option in options if any(map(str.isalpha, option[0])))
    return [option for option, values in found if any(holds(each.box, value.point) for each in values)]


def _after(scene: Scene, texts: list[Token], label: Token) -> Token | None:
    """The value after a label on its line. In a table that is the next cell, even an empty one."""
    if (place := cell_at(scene, label.point)) and place[2] + 1 < len(row := place[0].rows[place[1]]):
        return as_token(row[place[2] + 1]) if same_wording(row[place[2]].text, label.text) else None
    line = [t for t in texts if same_row(t.box, label.box) and t.box[0] >= label.box[2] - ALIGNED and t is not label]
    value = min((t for t in line if t.window == label.window), key=lambda token: token.box[0], default=None)
    return _with_its_lines(texts, value, label) if value and not value.text.endswith(":") else None


def _with_its_lines(texts: list[Token], value: Token, label: Token) -> Token:
    """A value that wraps: the lines close under it, as long as they have no label of their own."""
    lines = [value]
    for line in sorted(texts, key=lambda token: token.box[1]):
        if abs(line.box[0] - value.box[0]) <= ALIGNED and 0 <= line.box[1] - lines[-1].box[3] + 2 < height(value.box):
            if any(same_row(t.box, line.box) and label.box[0] - ALIGNED < t.box[2] <= line.box[0] for t in texts):
                break
            lines.append(line)
    return _as_one(lines)


def _under(scene: Scene, texts: list[Token], label: Token) -> Token | None:
    """The value under a label, with its further lines. Where there is none, the next label does not pass for it."""
    unit = scene.phrases.unit

    def is_aligned(upper: Token, lower: Token) -> bool:
        return offset(lower.box, upper.box) <= 2 * ALIGNED

    def below(upper: Token) -> Token | None:
        near = (t for t in texts if -ALIGNED <= t.box[1] - upper.box[3] <= FURTHEST_UNDER * unit and t is not upper)
        near = (t for t in near if is_aligned(upper, t) or abs(t.box[0] - upper.box[0]) <= INDENT * unit)
        first = min(near, key=lambda t: (t.box[1] // unit, not is_aligned(upper, t), t.box[0]), default=None)
        return first if first and (is_aligned(upper, first) or first.box[0] > upper.box[0]) else None

    value = below(label)
    if value is None or value.text.endswith(":") or (label.text.endswith(":") and re.match(r"\D+: ", value.text)):
        return None
    lines = [value]
    while (after := below(lines[-1])) and "continued" in after.flags:
        lines.append(after)
    if after and not figures(value.text):
        is_nearer = after.box[1] - lines[-1].box[3] < value.box[1] - label.box[3] - unit / 2
        if is_nearer or (value.box[0] - label.box[0] < unit < after.box[0] - value.box[0]):
            return None
    return _as_one(lines)


def _as_one(lines: list[Token]) -> Token:
    return replace(joined(lines), kind="cell", box=grown(joined(lines).box, 2)) if lines[1:] else lines[0]


def _rest_of(scene: Scene, line: Token, label: str) -> Token | None:
    """The "41.70" of "Balance: 41.70". After a label without a colon only a number counts: not "Balance due"."""
    words = words_in(scene.pixels, line) if plain(line.text).startswith(plain(label)) else []
    for i in range(1, len(words)):
        if same_wording(" ".join(word.text for word in words[:i]), label):
            is_parted = words[i - 1].text.endswith((":", "：")) or any(map(str.isdigit, words[i].text))
            return joined(words[i:]) if is_parted else None
    return None


def joined(words: list[Token]) -> Token:
    return replace(words[0], text=" ".join(word.text for word in words), box=union(word.box for word in words))


def as_token(cell: Cell) -> Token:
    """A cell as one text, which `Screen.read` reads whole."""
    return Token("cell", cell.text, written(cell))


def cell_at(scene: Scene, point: Point) -> tuple[Table, int, int] | None:
    """The table that a point is in, with the positions of its row and its column."""
    found = [
        (area(cell.box), (table, down, across))
        for table in scene.layout.tables
        for down, row in enumerate(table.rows)
        for across, cell in enumerate(row)
        if holds(cell.box, point)
    ]
    return min(found, key=lambda pair: pair[0])[1] if found else None


def table_at(scene: Scene, point: Point) -> Table | None:
    return min((t for t in scene.layout.tables if holds(t.box, point, 2)), key=lambda t: area(t.box), default=None)


def value_at(scene: Scene, point: Point) -> Token | None:
    """The field, the cell or the text that a point is on. Of "Balance: 41.70", the part after the colon."""
    token = token_at(scene, point)
    if token and token.kind == "field":
        return token
    if (place := cell_at(scene, point)) and len(row := place[0].rows[place[1]]) > 1:
        return as_token(row[place[2]])
    texts = [t for t in open_to_clicks(scene) if t.kind in ("text", "button") and t.text]
    line = min(texts, key=lambda text: distance(text.box, point), default=None)
    if line is None or distance(line.box, point) > NEAR * scene.phrases.unit:
        return None
    words = words_in(scene.pixels, line) if ":" in line.text[:-1] or "：" in line.text[:-1] else []
    colon = next((i for i, word in enumerate(words[:-1], 1) if word.text.endswith((":", "："))), 0)
    return joined(words[colon:]) if colon else line


def read_value(screen: Screen, value: Token) -> Reading:
    """The exact text of a value. The end of a line is read with all of it, lest its box cut off a sign."""
    lines = [t for t in screen.tokens if t.kind == value.kind == "text" and holds(t.box, value.point)]
    if not lines or value in lines:
        return screen.read(value)
    whole = screen.read(lines[0])
    ends = (whole.text[gap.end() :] for gap in re.finditer(r"[:：]\s*|\s+", whole.text))
    text = next((end for end in ends if plain(end) == plain(value.text)), None)
    return Reading(value.text, 0.0) if text is None else Reading(text, whole.confidence)


def require_readable(read: Read, scene: Scene) -> None:
    if read.table and table_at(scene, (read.x, read.y)) is None:
        raise MemwError(f"Cannot {read}: no table is made out there. mw.perceive(screenshot).show() draws them.")
    if not read.table and (value := value_at(scene, (read.x, read.y))) is None:
        raise MemwError(f"Cannot {read}: no text, field or cell is there")
    if not read.table and value and "password" in value.flags:
        raise MemwError(f"Cannot {read}: that is a password's field, and what is read is stored")
