"""Tables from pixels: the bands that repeat each other are its rows, and what runs down through them its columns."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from memw_nb.perception.bands import FAINT, MOST, Band, aligned, level_stacks, ruled_stacks
from memw_nb.perception.boxes import centre, height, overlap, region, union
from memw_nb.perception.columns import ALIGNED
from memw_nb.perception.edges import Edges, usual_colour
from memw_nb.perception.layout import Cell, Row, Table
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token, TokenIndex, face
from memw_nb.perception.words import boldness, colours, split_at
from memw_nb.sessions.frame import Frame

Span = tuple[int, int]
BOLDER, OTHER_PAPER, OTHER_INK = 1.2, 4, 40
"""What sets a header off from its rows: a ratio of stroke widths, and steps in colour, of 255."""


def find_tables(frame: Frame, edges: Edges, tokens: Sequence[Token]) -> list[Table]:
    tables: list[Table] = []

    def add(stacks: Iterable[list[Band]]) -> None:
        for stack in stacks:
            free = [band for band in stack if not any(overlap(band.box, table.box) for table in tables)]
            tables.extend(_tables_in(frame, edges, free))

    add(ruled_stacks(edges, TokenIndex(tokens)))
    add(level_stacks(TokenIndex(t for t in tokens if not any(overlap(face(t), tb.box) for tb in tables)), edges.unit))
    return sorted(tables, key=lambda table: (table.box[1], table.box[0]))


def _tables_in(frame: Frame, edges: Edges, stack: list[Band]) -> Iterator[Table]:
    """From the bottom up, so that a header is still free when its rows ask for it."""
    stack = [band for band in stack if not _is_filter(band)]
    while stack:
        rows = [stack.pop()]
        while rows[0].tokens and stack and _continues(stack, rows, edges.unit):
            rows.insert(0, stack.pop())
            while not rows[0].tokens:
                rows.insert(0, stack.pop())
        header = None
        if len(rows) > 1 and _is_header(edges, rows[0], rows[1:]):
            header = rows.pop(0)
        elif rows[0].tokens and stack and _is_header(edges, stack[-1], rows):
            header = stack.pop()
        if (header or len(rows) > 1) and _holds_records(rows) and (table := _table(frame, edges, header, rows)):
            yield table


def _is_filter(band: Band) -> bool:
    """A row of empty fields, as under a header."""
    fields = [token for token in band.tokens if token.kind == "field"]
    return len(fields) >= 2 and all(t.kind != "text" or t.flags >= {"faint", "value"} for t in band.tokens)


def _continues(stack: list[Band], rows: list[Band], unit: float) -> bool:
    """Whether the last band of the stack that holds anything is one more of the rows."""
    band = next((band for band in reversed(stack) if band.tokens), None)
    if band is None or rows[0].box[1] - stack[-1].box[3] > 3 * unit + height(rows[0].box):
        return False
    others = [token for row in rows[:8] for token in row.tokens]
    if band.tokens[0].window != others[0].window:
        return False
    in_line = aligned(band.tokens, others)
    return in_line > len(band.tokens) / 2 and (in_line >= 2 or len(rows) > 1) and not _spans_columns(band, rows)


def _spans_columns(band: Band, rows: list[Band]) -> bool:
    """A lone text that runs across a row's cells is a title, not a row."""
    box = band.tokens[0].box
    return len(band.tokens) == 1 and sum(t.box[0] < box[2] and box[0] < t.box[2] for t in rows[0].tokens) > 1


def _holds_records(rows: list[Band]) -> bool:
    """A form and a keypad stand in rows and columns too."""
    texts = [t for row in rows for t in row.tokens if t.kind == "text" and not t.flags & {"value", "title"}]
    controls = [t for row in rows for t in row.tokens if t.kind in ("field", "checkbox")]
    named = {control.text for control in controls}
    return sum(text.text not in named for text in texts) >= max(len(controls) + 1, len(rows))


def _is_header(edges: Edges, band: Band, rows: list[Band]) -> bool:
    """Words over the columns that look different from the rows, or stand over numbers."""
    names = [token for token in band.tokens if token.kind in ("text", "button")]
    below = [token for row in rows[:4] for token in row.tokens if token.kind == "text"]
    if len(names) < 2 or not below or rows[0].box[1] - band.box[3] > 4 * edges.unit:
        return False
    if any("title" in name.flags or name.window != below[0].window for name in names):
        return False
    over = [[t for t in below if t.box[0] < name.box[2] + edges.unit and name.box[0] < t.box[2]] for name in names]
    if sum(map(bool, over)) < max(2, len(names) / 2) or sum(_is_data(name) for name in names) > len(names) / 4:
        return False
    if len(rows) > 1 and any(
        len(ts) > 1 and all(map(_is_data, ts)) and not _is_data(n) for n, ts in zip(names, over, strict=True)
    ):
        return True
    papers = [usual_colour(edges.pixels[region(each.box)]) for each in (band, *rows[:4])]
    inks = [np.median([colours(edges.pixels, token)[1] for token in side], axis=0) for side in (names, below)]
    weights = [np.median([boldness(edges.pixels, token) for token in side]) for side in (names, below)]
    return bool(
        min(np.abs(paper - papers[0]).max() for paper in papers[1:]) >= OTHER_PAPER
        or np.abs(inks[0] - inks[1]).max() >= OTHER_INK
        or weights[0] >= BOLDER * weights[1]
    )


def _is_data(token: Token) -> bool:
    return bool(split_words(token.text)[1])


def _table(frame: Frame, edges: Edges, header: Band | None, rows: list[Band]) -> Table | None:
    box = union(band.box for band in (header or rows[0], *rows))
    rules = _upright_rules(edges, rows)
    starts = Counter(x for row in rows for x in {t.box[0] + d for t in row.tokens for d in range(-1, 2)})
    cuts = [x - ALIGNED for x, count in starts.items() if count >= max(2, len(rows) / 3)]
    for band in [header, *rows] if header else rows:
        band.tokens = tuple(piece for token in band.tokens for piece in _split(edges, token, rules, cuts))
    spans = _columns(rows, box[2])
    names = [token for token in header.tokens if token.kind in ("text", "button")] if header else []
    gutters = [(a[1], b[0]) for a, b in pairwise(spans)]
    if rules and sum(any(a - 1 <= x <= b + 1 for x in rules) for a, b in gutters) >= len(gutters) / 2:
        walls = [box[0], *(x for x in rules if box[0] + edges.unit < x < box[2] - edges.unit), box[2]]
        places = list(pairwise(walls))
    else:
        places = _under_names(spans, names, edges.unit)
        walls = [box[0], *((a[1] + b[0]) // 2 for a, b in pairwise(places)), box[2]]

    def cells(band: Band) -> Row:
        held: list[list[Token]] = [[] for _ in places]
        for token in band.tokens:
            held[max(range(len(places)), key=lambda i: _shared(face(token)[::2], places[i]))].append(token)
        sides = zip(pairwise(walls), held, strict=True)
        return tuple(Cell((left, band.box[1], right, band.box[3]), tuple(own)) for (left, right), own in sides)

    grid = [cells(band) for band in (header or Band(box, ()), *rows)]
    used = [i for i in range(len(places)) if any(row[i].tokens for row in grid)]
    grid = [row[used[0] : used[-1] + 1] for row in grid]
    return Table(box, grid[0] if header else (), tuple(grid[1:]), frame) if len(spans) > 1 and len(used) > 1 else None


def _shared(a: Sequence[int], b: Sequence[int]) -> int:
    """The length that two spans have in common; negative by their distance if they have none."""
    return min(a[1], b[1]) - max(a[0], b[0])


def _upright_rules(edges: Edges, rows: list[Band]) -> list[int]:
    """The lines that run from top to bottom of nearly every row, but not through its tokens."""
    left, _, right, _ = rows[0].box
    through = [
        (edges.across[r.box[1] + 2 : r.box[3] - 2, left:right] >= FAINT).mean(0) > 0.95
        for r in rows
        if height(r.box) > 4
    ]
    found = np.flatnonzero(np.mean(through, axis=0) >= MOST) + left + 1 if through else np.zeros(0, int)
    boxed = [t.box for row in rows for t in row.tokens if t.kind != "text"]
    xs = [x for x in found.tolist() if sum(box[0] - 2 <= x <= box[2] + 2 for box in boxed) < MOST * len(rows)]
    return [x for x, before in zip(xs, [-np.inf, *xs], strict=False) if x - before > edges.unit]


def _split(edges: Edges, token: Token, rules: list[int], cuts: list[int]) -> list[Token]:
    """Close cells are read as one line. Part it at a rule, or at a gap where other rows begin a cell."""
    left, top, right, bottom = token.box
    if token.kind != "text":
        return [token]
    gap = max(2, int(edges.unit / 3))
    places = [x for x in cuts if left + gap < x < right - gap and not edges.ink[top:bottom, x - gap : x].any()]
    places = [x for x in places if edges.ink[top:bottom, x : x + 2 * ALIGNED].any()]
    return split_at(edges.pixels, token, [*places, *(x for x in rules if left + gap < x < right - gap)])


def _columns(rows: list[Band], right: int) -> list[Span]:
    """The stretches that tokens cover. A few rows may run on through a gutter."""
    covered = np.zeros((len(rows), right + 1), bool)
    for line, row in zip(covered, rows, strict=True):
        for token in row.tokens:
            line[max(0, token.box[0]) : token.box[2]] = True
    depth = covered.sum(0)

    def parted(start: int, end: int) -> list[Span]:
        own = depth[start:end]
        banks = np.minimum(np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1])
        valley = np.flatnonzero(4 * own <= banks)
        if not len(valley):
            return [(start, end)]
        stop = valley[0] + np.argmax(4 * own[valley[0] :] > banks[valley[0] :])
        return [(start, start + int(valley[0])), *parted(start + int(stop), end)]

    stretches = np.flatnonzero(np.diff(depth > 0, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [span for start, end in stretches for span in parted(start, end)]


def _under_names(spans: list[Span], names: list[Token], unit: float) -> list[Span]:
    """Stretches under one name, or close together with only one name between them, are one column.

    A name over nothing belongs to a neighbour that has none, as when numbers stand to the right; else it has a column.
    """

    def named(span: Span) -> set[Token]:
        return {name for name in names if _shared(face(name)[::2], span) > 0}

    columns = spans[:1]
    for span in spans[1:]:
        before, own = named(columns[-1]), named(span)
        if (own and own == before) or (span[0] - columns[-1][1] < unit and not (own and before) and names):
            columns[-1] = (columns[-1][0], span[1])
        else:
            columns.append(span)
    for name in names:
        left, _, right, _ = face(name)
        if not any(name in named(column) for column in columns):
            at = bisect_right([column[0] for column in columns], centre(name.box)[0])
            bare = [i for i in (at, at - 1) if 0 <= i < len(columns) and not named(columns[i])]
            if bare:
                columns[bare[0]] = (min(left, columns[bare[0]][0]), max(right, columns[bare[0]][1]))
            else:
                columns.insert(at, (left, right))
    return columns
