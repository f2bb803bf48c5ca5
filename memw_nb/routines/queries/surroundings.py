"""What stands round a token: its row, its column, its neighbours, and what a field holds."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import ImageColor
from rapidfuzz import fuzz

from memw_nb.perception.boxes import ALIGNED, area, centre, height, holds, offset, region, same_row, union, width
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.labelled import cell_at
from memw_nb.perception.layout import SORT_MARKS, Cell, Row, Table
from memw_nb.perception.pagers import Pager, pager_of
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import values_in
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import Token, face, in_lines, text_of
from memw_nb.routines.language.syntax import AFTER, BEFORE, UNDER
from memw_nb.sessions.tree import is_whole
from memw_nb.sessions.wording import sounds_secret

QUOTED, LEAST_QUOTE = 85, 4
"""How alike, of 100, a line and a part of a wording must be; and in how many words."""
_HUES = ("red", "orange", "yellow", "green", "lime", "olive", "cyan", "blue", "purple", "magenta", "pink")
COLOURS = (*_HUES, "black", "gray", "white")
TALLEST_LINE = 4
"""From pixels, a field of more heights of text has several lines."""
SPACE = 0.6
"""The widest gap between two words or lines of one text, in heights of text."""
SAME_RANK = 0.7
"""A heading this high, for another's height, is of its rank: letters such as "g" make up the rest."""
NEAR_COLOUR = 110
"""As a distance in red, green and blue."""


def is_exact(scene: Scene) -> bool:
    """Whether a screen's tokens come from a tree, so that no text or kind is misread."""
    return is_whole(scene.frame.tree)


def in_order(tokens: Iterable[Token]) -> list[Token]:
    return [token for line in in_lines(tokens) for token in line]


def row_of(scene: Scene, token: Token) -> list[Token]:
    """The tokens in a token's row or card; or on its line, where no record was made out."""
    found = scene.layout.records_at(token.point)
    own = [t for row in _spanned(*found, token) for cell in row for t in cell.tokens] if found else []
    if len(own) < 2 or (found and len(found[0]) == 1 and not is_exact(scene)):
        own += [t for t in open_to_clicks(scene) if same_row(t.box, token.box) and t.window == token.window]
    return in_order(dict.fromkeys(own))


def _spanned(row: Row, rows: Sequence[Row], token: Token) -> list[Row]:
    """A token's row, and the later ones that its cell spans. There the cell has no width."""
    at, cell = next((i, cell) for i, cell in enumerate(row) if holds(cell.box, token.point))
    gaps = (other for other in rows if other[at:] and not width(other[at].box))
    return [row, *(other for other in gaps if cell.box[1] < centre(other[at].box)[1] < cell.box[3])]


def table_of(scene: Scene, token: Token) -> Table | None:
    """The table in whose rows a token stands."""
    tables = (table for table in scene.layout.tables if table.rows and "menu" not in token.flags)
    return next((t for t in tables if holds(union(c.box for row in t.rows for c in row), token.point)), None)


def main_header(scene: Scene) -> Row:
    """The header of a screen's largest table."""
    largest = max(scene.layout.tables, key=lambda table: area(table.box), default=None)
    return largest.header if largest else ()


def heading(cell: Cell) -> str:
    return cell.text.strip(SORT_MARKS).strip()


def column_of(scene: Scene, token: Token, header: Row = ()) -> str:
    """The name of the column that a token stands in. `header` serves where the table's own is out of view."""
    table = table_of(scene, token)
    cells = (table.header or header) if table else ()
    return next((heading(cell) for cell in cells if cell.box[0] <= token.point[0] < cell.box[2]), "")


def is_subtitle(scene: Scene, token: Token) -> bool:
    """Whether a text stands under another of its cell, and so is not what the column names."""
    place = cell_at(scene, token.point)
    texts = [t for t in place[0].rows[place[1]][place[2]].tokens if t.kind == "text"] if place else []
    return any(neighbour(text, UNDER, [token]) for text in texts if text != token)


def is_fragment(scene: Scene, key: Token) -> bool:
    """Whether, by the pixels, a row's name goes on: after a highlight, or on a line that other rows do not have."""
    space = SPACE * scene.phrases.unit
    texts = [t for t in open_to_clicks(scene) if t.kind == "text" and not holds(key.box, t.point)]
    texts = [t for t in texts if not holds(t.box, key.point)]  # the line that a link was found in
    if any(same_row(t.box, key.box) and max(t.box[0] - key.box[2], key.box[0] - t.box[2]) < space for t in texts):
        return True
    column = [key, *(t for t in texts if abs(t.box[0] - key.box[0]) <= ALIGNED)]
    pairs = [(a, b) for a in column for b in column if 0 <= b.box[1] - a.box[3] < space]
    single = (t for t in column if not any(t in pair for pair in pairs))
    beside = {t.text for t in row_of(scene, key)}
    return any(a is key for a, _ in pairs) and any(own.text in beside for t in single for own in row_of(scene, t))


def selected_rows(scene: Scene, box: Token) -> list[Token]:
    """The ticked boxes in a checkbox's column, if that selects a table's rows: it has a header without a name."""
    tables = [t for t in scene.layout.tables if t.header and t.box[0] <= box.point[0] < t.box[2]]
    columns = ((table, cell) for table in tables for cell in table.header if cell.box[0] <= box.point[0] < cell.box[2])
    nameless = [(table, cell) for table, cell in columns if all(token.kind != "text" for token in cell.tokens)]
    cells = (own for table, cell in nameless for row in table.rows if (own := beneath(row, cell)))
    return [token for cell in cells for token in cell.tokens if token.kind == "checkbox" and "ticked" in token.flags]


def beneath(row: Row, other: Cell) -> Cell | None:
    """The cell of a row that is in the column of another cell."""

    def shared(cell: Cell) -> int:
        return min(cell.box[2], other.box[2]) - max(cell.box[0], other.box[0])

    best = max(row, key=shared)
    return best if shared(best) > min(cell.box[2] - cell.box[0] for cell in (best, other)) / 2 else None


def tables_of(scene: Scene) -> list[Table]:
    """A screen's tables. A list, or a stack of cards, counts as a table of its items' first texts."""
    lists = [
        [(Cell(item.box, tuple(own[:1])),) for item in each.items if (own := _texts(item))]
        for each in scene.layout.lists
    ]
    more = [Table(union(row[0].box for row in rows), (), tuple(rows), scene.frame) for rows in lists if rows]
    return [*scene.layout.tables, *more]


def _texts(item: Cell) -> list[Token]:
    return [token for token in in_order(item.tokens) if token.kind == "text"]


def neighbour(anchor: Token, side: str, tokens: Iterable[Token], indent: float = 0) -> Token | None:
    """The nearest of some tokens after, before or under another. One under it may be up to `indent` to its right."""
    a, reach = face(anchor), height(face(anchor))
    if side in (AFTER, BEFORE):
        way = 1 if side == AFTER else -1
        line = [t for t in tokens if same_row(t.box, a) and way * (t.point[0] - a[2 * (way > 0)]) > 0]
        return min(line, key=lambda token: way * token.point[0], default=None)
    below = [t for t in tokens if t.box[1] > a[3] - reach / 2 and a[0] - reach < t.box[2]]
    below = [t for t in below if t.box[0] < a[2] + reach] or [t for t in below if t.box[0] < a[2] + indent]
    return min(below, key=lambda token: (token.box[1], offset(token.box, a)), default=None)


def is_past_section(title: Token, token: Token, texts: Iterable[Token]) -> bool:
    """Whether a heading or a link has another of its rank between itself and a token under it."""
    rank, size = title.flags & {"heading", "link"}, height(title.box)
    between = (t for t in texts if title.box[3] <= t.box[1] and t.box[3] <= token.box[1])
    peers = (t for t in between if rank and rank <= t.flags and abs(t.box[0] - title.box[0]) < size / 2)
    return any(height(peer.box) > SAME_RANK * size for peer in peers)


def held_by(scene: Scene, field: Token) -> str:
    """What a field holds as first read, without a grey hint, or a caret read as a letter."""
    if is_exact(scene):
        return next((n.value for n in scene.frame.tree or () if n.role == "field" and n.box == field.box), "")
    inside = [t for t in scene.tokens if t.kind == "button" and holds(field.box, t.point)] or values_in(scene, field)
    return text_of(t for t in inside if not t.flags & {"faint", "menu"} and t.text not in "|lI")


def is_multiline(scene: Scene, field: Token) -> bool:
    return "multiline" in field.flags or (not is_exact(scene) and height(field.box) > TALLEST_LINE * scene.phrases.unit)


def is_for_secrets(token: Token) -> bool:
    """Whether a token is a password field, by its kind or by its label."""
    return token.kind == "field" and ("password" in token.flags or sounds_secret(token.text))


def code_names(scene: Scene, icon: Token) -> list[str]:
    """The words by which a page's code calls an icon: "fa" and "trash", for "fa-trash"."""
    nodes = (n for n in scene.frame.tree or () if icon.kind == n.role == "icon" and n.box == icon.box)
    return [word.lower() for node in nodes for word in re.findall(r"[A-Z]?[a-z]+", node.value)]


def colour_of(scene: Scene, icon: Token) -> str | None:
    """The name of an icon's main colour, if that is close to one of the plain ones."""
    if icon.kind != "icon" or not icon.shape:
        return None
    colour = np.median(scene.pixels[region(face(icon))], axis=(0, 1))
    misses = {name: np.linalg.norm(colour - ImageColor.getrgb(name)) for name in COLOURS}
    return min((name for name in misses if misses[name] < NEAR_COLOUR), key=misses.__getitem__, default=None)


def completions(scene: Scene, typed: str) -> list[Token]:
    """The texts that begin with a typed one and stand right under it, where no list was made out."""
    if not (start := plain(typed)):
        return []
    unit, found = scene.phrases.unit, list[Token]()
    texts = in_order(t for t in scene.tokens if t.kind in ("text", "button") and plain(t.text).startswith(start))
    for above in texts:
        boxes = ((token, face(token), face(above)) for token in texts)
        found += [t for t, box, top in boxes if abs(top[0] - box[0]) < unit and 0 <= box[1] - top[3] < 2 * unit]
    return list(dict.fromkeys(found))


def wording_on(scene: Scene, task: str) -> list[Token]:
    """The lines that only repeat a task's wording, as a ticket or an instruction on the screen does."""
    found: list[Token] = []
    texts = in_order(t for t in scene.tokens if t.kind == "text" and "value" not in t.flags) if task else []
    for line in (line for line in texts if fuzz.partial_ratio(plain(line.text), plain(task)) >= QUOTED):
        goes_on = "link" not in line.flags and any(
            abs(line.box[0] - t.box[0]) < height(line.box) and 0 <= line.box[1] - t.box[3] + 2 < 0.7 * height(line.box)
            for t in found
        )
        is_most = len(line.text.split()) >= LEAST_QUOTE and len(task) / 3 < len(line.text) < len(task) + 8
        found += [line] if (is_most and not table_of(scene, line)) or goes_on else []
    return found


def pager_on(scene: Scene) -> Pager | None:
    """The pager of a screen's list. A wizard has a "Next" too, but no rows, and so no pager."""
    return pager_of(scene) if tables_of(scene) or not any(t.kind == "field" for t in scene.tokens) else None


def texts_of(scene: Scene) -> frozenset[str]:
    """A screen's texts without its messages. They tell one view or page from another."""
    return frozenset(t.text for t in scene.tokens if t.text and not t.flags & {"notification", "message"})
