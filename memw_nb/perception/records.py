"""Which record a control belongs to: what tells its row or card from the others, and where that row is on a screen."""

from collections.abc import Callable, Sequence

from memw_nb.perception.boxes import ALIGNED, Point, distance, holds, same_row, union
from memw_nb.perception.finding import find_value, says
from memw_nb.perception.icons import LIKELY
from memw_nb.perception.layout import Row
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import figures, plain, same_wording, split_words
from memw_nb.perception.tokens import Token, in_lines


def row_keys(scene: Scene, target: Token) -> list[Token]:
    """The texts that name the record of a control which every record has. None if it names itself, or is in no record.

    They are the columns in which no two records agree, from the left up to the first that is in words.
    """
    if "menu" in target.flags:
        return []
    if not (found := scene.layout.records_at(target.point)):
        return _keys_by_line(scene, target)
    if target.kind == "field" and len(found[1]) > 1 and _has_label_of_its_own(scene, target):
        return []
    if _is_one_of_a_kind(scene, target, found[1]):
        return []
    own, rows = _texts(found[0]), [_texts(row) for row in found[1]]
    columns = {i: [row.get(i) for row in rows] for i in own}
    distinct = [i for i, column in columns.items() if _all_differ(column)]
    if len(rows) > 1 and any(_is(own[i], target) for i in distinct):
        return []
    others = [i for i in own if not _is(own[i], target)]
    distinct = [i for i in distinct if i in others]
    worded = next((i for i in distinct if not split_words(own[i].text)[1]), None)
    if worded is None:
        return [own[i] for i in distinct[:1] or others]
    return [own[i] for i in distinct if i <= worded and not _counts_rows(columns[i])]


def _is_one_of_a_kind(scene: Scene, target: Token, rows: Sequence[Row]) -> bool:
    """Whether no other row has such a control. A form or a toolbar can pass for a table, but has no header."""
    if len(rows) < 2 or any(table.header and table.rows is rows for table in scene.layout.tables):
        return False
    others = (t for row in rows for cell in row for t in cell.tokens if not holds(target.box, t.point))
    fellows = [t for t in others if t.kind == target.kind and same_wording(t.text, target.text)]
    if target.kind == "icon" and target.shape:
        fellows = [t for t in fellows if t.shape and t.vector @ target.vector >= LIKELY]
    return not fellows and target.kind in ("button", "icon")


def _has_label_of_its_own(scene: Scene, field: Token) -> bool:
    """Whether a field has a label that is no column's name, and so belongs to a form and to no row."""
    same = [token for token in scene.tokens if token.text == field.text and not holds(field.box, token.point)]
    headers = [token for table in scene.layout.tables for cell in table.header for token in cell.tokens]
    return len(same) == 1 and "label" in same[0].flags and same[0] not in headers


def in_record(scene: Scene, source: Scene, keys: Sequence[Token]) -> Callable[[Point], bool]:
    """A test of whether a point of `scene` is in a record with the keys that `row_keys` gave for `source`."""
    twins = [_twins(scene, source, key) for key in keys]

    def test(point: Point) -> bool:
        if keys and (found := scene.layout.records_at(point)):
            box = union(cell.box for cell in found[0])
            return all(any(holds(box, twin.point) for twin in some) for some in twins)
        reach = scene.phrases.unit / 4  # a control may stand a little lower than the text of its line
        return all(any(twin.box[1] - reach <= point[1] <= twin.box[3] + reach for twin in some) for some in twins)

    return test


def _twins(scene: Scene, source: Scene, key: Token) -> list[Token]:
    """The tokens of `scene` that say what a key of `source` says. Readings that agree need no closer look."""
    same = [token for token in scene.tokens if token.kind != "window" and token.text == key.text]
    return same or find_value(scene, says(source, key))


def _texts(row: Row) -> dict[tuple[int, int], Token]:
    """By cell, and by their order within it. A table's cell counts by its first text; what a field holds does not."""
    cells = ([t for line in in_lines(cell.tokens) for t in line] for cell in row)
    lines = [[t for t in tokens if t.kind == "text" and "value" not in t.flags] for tokens in cells]
    return {(i, j): t for i, texts in enumerate(lines) for j, t in enumerate(texts[: 1 if len(row) > 1 else None])}


def _is(text: Token, target: Token) -> bool:
    """Whether a text is the target itself, a piece of it, or its label."""
    return holds(target.box, text.point) or (target.kind in ("field", "checkbox") and text.text == target.text)


def _all_differ(column: list[Token | None]) -> bool:
    texts = [token.text for token in column if token]
    return len(set(texts)) == len(texts) > len(column) / 2


def _counts_rows(column: list[Token | None]) -> bool:
    return len(column) > 1 and all(token is None or token.text == str(i) for i, token in enumerate(column, 1))


def _keys_by_line(scene: Scene, target: Token) -> list[Token]:
    """Where no table or list was made out: the nearest text of its own on the line of a control that repeats."""
    under = (t for t in scene.tokens if t is not target and abs(t.box[0] - target.box[0]) <= ALIGNED + 1)
    if not target.text or not any(t.kind == target.kind and same_wording(t.text, target.text) for t in under):
        return []
    phrases = scene.phrases
    line = [t for t in phrases.tokens if same_row(t.box, target.box) and t.window == target.window]
    line = [t for t in line if "value" not in t.flags]
    own = [t for t in line if len(phrases.by_key[plain(t.text)]) == 1 and (len(t.text) > 2 or figures(t.text))]
    return sorted(own, key=lambda t: distance(t.box, target.point))[:1]
