"""Tables from pixels: the bands that repeat each other are its rows, and what runs down through them its columns."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from memw_nb.perception.bands import FAINT, MOST, Band, aligned, level_stacks, ruled_stacks
from memw_nb.perception.boxes import ALIGNED, area, centre, grown, height, overlap, region, union, width
from memw_nb.perception.edges import Edges, usual_colour
from memw_nb.perception.layout import Cell, Row, Table
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token, TokenIndex, face
from memw_nb.perception.words import boldness, colours, split_at
from memw_nb.sessions.frame import Frame

Span = tuple[int, int]
HEADER_DEPTH, NEAR_ROWS = 5, 8
"""How many bands may be the header, and how many rows it is compared with."""
TALLEST_ROW, WIDE_SPACE = 16, 0.7
"""In heights of text."""
STRIPED = 0.4
"""The share of the rows in which an upright rule shows. On a stripe of its own colour it does not."""
BOLDER, OTHER_PAPER, OTHER_INK = 1.2, 4, 40
"""What sets a header off from its rows: a ratio of stroke widths, and steps in colour, of 255."""


def find_tables(frame: Frame, edges: Edges, tokens: Sequence[Token]) -> list[Table]:
    tables, index = list[Table](), TokenIndex(tokens)

    def add(stacks: Iterable[list[Band]]) -> None:
        """Of rival tables the fullest stays: the rules of a window run on through its side bar."""
        free = ([band for band in stack if not any(overlap(band.box, t.box) for t in tables)] for stack in stacks)
        found = (table for stack in free for table in _tables_in(frame, edges, stack))
        for table in sorted(found, key=_fullness, reverse=True):
            if not any(overlap(grown(table.box, -ALIGNED), other.box) for other in tables):
                tables.append(table)

    tokens = [token for token in tokens if token.kind != "field" or token.text or len(index.within(token.box)) > 1]
    tokens = [token for token in tokens if "title" not in token.flags]
    add(ruled_stacks(edges, TokenIndex(tokens)))
    add(level_stacks(TokenIndex(t for t in tokens if not any(overlap(face(t), tb.box) for tb in tables)), edges.unit))
    for i, table in enumerate(tables):  # no rule parts the last row from the empty space under it
        while (row := next_row(table, index)) and not any(overlap(union(c.box for c in row), t.box) for t in tables):
            tables[i] = table = replace(table, box=union([table.box, row[0].box]), rows=(*table.rows, row))
    return sorted(tables, key=lambda table: (table.box[1], table.box[0]))


def next_row(table: Table, index: TokenIndex) -> Row | None:
    """The texts right under a table's last row, if they stand in its columns as that row's do."""
    last = table.rows[-1]
    top, tall = last[0].box[3] + 1, height(last[0].box)
    boxes = ((cell.box[0], top, cell.box[2], top + tall) for cell in last)
    row = tuple(Cell(box, index.within(box)) for box in boxes)
    own, above = ([token for cell in each for token in cell.tokens if token.kind == "text"] for each in (row, last))
    is_full = sum(bool(cell.text) for cell in row) > max(1, sum(bool(cell.text) for cell in last) / 2)
    return row if is_full and aligned(own, [above]) >= max(2, MOST * len(own)) else None


def _fullness(table: Table) -> tuple[float, int]:
    return sum(1 if cell.tokens else -0.25 for row in (table.header, *table.rows) for cell in row), -area(table.box)


def _tables_in(frame: Frame, edges: Edges, stack: list[Band]) -> Iterator[Table]:
    """The tables of a stack. They are taken from the bottom up, so that a header is still free for its rows."""
    stack = [band for band in stack if not _is_filter(band) and height(band.box) <= TALLEST_ROW * edges.unit]
    while stack:
        rows = [stack.pop()]
        while rows[0].tokens and stack and _continues(stack, rows, edges.unit):
            rows.insert(0, stack.pop())
            while not rows[0].tokens:
                rows.insert(0, stack.pop())
        rows = _split_cells(edges, rows, rows, [], []) if len(rows) > 2 else rows
        header, rows = _take_header(edges, stack, rows)
        if not _holds_records(header, rows):
            continue
        if panes := _panes(edges, [header, *rows] if header else rows):
            yield from (table for pane in panes for table in _tables_in(frame, edges, pane))
        elif table := _table(frame, edges, header, rows):
            yield table


def _panes(edges: Edges, bands: list[Band]) -> list[list[Band]]:
    """The bands cut in two at a side bar's border: the one line that runs on above and under them. Else nothing."""
    (left, top, right, bottom), reach = union(band.box for band in bands), int(3 * edges.unit)
    if top < reach or bottom + reach > len(edges.across):
        return []
    xs = [t.point[0] for band in bands for t in band.tokens if t.kind == "text"]
    rules = _upright_rules(edges, [Band((left, top - reach, right, bottom + reach), ())])
    borders = [x for x in rules if xs and min(xs) < x < max(xs)]
    if len(borders) != 1 or len(_columns(bands, ("text",))) < 3:
        return []
    return [
        [Band((a, band.box[1], b, band.box[3]), tuple(t for t in band.tokens if a <= t.point[0] < b)) for band in bands]
        for a, b in pairwise([left, *borders, right])
    ]


def _take_header(edges: Edges, stack: list[Band], rows: list[Band]) -> tuple[Band | None, list[Band]]:
    """The band over the rows, or one of their first. What stands over the header goes back on the stack."""
    bands = [*stack[-1:], *rows] if rows[0].tokens else []
    merits = [_header_merit(edges, bands[i], bands[i + 1 :]) for i in range(min(HEADER_DEPTH, len(bands) - 1))]
    if not any(merits):
        return None, rows
    best = int(np.argmax(merits))
    stack[-1:] = bands[:best]
    return bands[best], bands[best + 1 :]


def _worded(*bands: Band) -> list[Token]:
    return [token for band in bands for token in band.tokens if token.kind in ("text", "button")]


def _is_filter(band: Band) -> bool:
    """Whether a band is a row of empty fields, as under a header."""
    hints = _worded(band)
    is_repeated = len(hints) > 1 + len({hint.text for hint in hints})
    is_in_fields = sum(t.kind == "field" for t in band.tokens) >= 2 and all("value" in hint.flags for hint in hints)
    dark = sum(not hint.flags & {"faint", "disabled"} for hint in hints)  # a caret darkens the one that has the focus
    return (is_repeated or is_in_fields) and dark <= len(hints) / 3


def _continues(stack: list[Band], rows: list[Band], unit: float) -> bool:
    """Whether the last band of the stack that holds anything is one more of the rows."""
    band = next((band for band in reversed(stack) if band.tokens), None)
    if band is None or rows[0].box[1] - stack[-1].box[3] > 3 * unit + height(rows[0].box):
        return False
    if band.tokens[0].window != rows[0].tokens[0].window:
        return False
    in_line = aligned(band.tokens, [row.tokens for row in rows[:NEAR_ROWS] if row.tokens])
    least = len(band.tokens) * (0.5 if band is stack[-1] else MOST)  # after an empty row, the table may have ended
    if len(rows) == 1:
        least = max(least, min(2, len(band.tokens) + (len(rows[0].tokens) > 2)))
    spanned = [span for span in _columns(rows[:1], ("text",)) if _shared(band.tokens[0].box[::2], span) > 0]
    is_title = len(band.tokens) == 1 and len(spanned) > 1
    return in_line >= least and not is_title


def _holds_records(header: Band | None, rows: list[Band]) -> bool:
    """Whether rows hold data. A form and a keypad stand in rows and columns too, and any two lines may be in line."""
    if header is None and len(rows) < 3:
        first, last = rows[0].tokens, rows[-1].tokens
        is_twin = len(rows) == 2 and aligned(first, [last]) == len(first) == len(last)
        if not is_twin or sum(bool(token.text) for token in last) < 2:
            return False
    values = ("value" in t.flags for row in rows[1:] for t in row.tokens if t.kind == "text")
    is_boxed = header is not None and len(rows) > 1 and all(values)  # cells with borders of their own look like fields
    kinds = ("text", "button") if header else ("text",)
    texts = [t for row in rows for t in row.tokens if t.kind in kinds and (is_boxed or "value" not in t.flags)]
    controls = [] if is_boxed else [t for row in rows for t in row.tokens if t.kind in ("field", "checkbox")]
    named = {control.text for control in controls}
    filled = [row for row in rows if row.tokens]
    is_wide = sum(len(row.tokens) > 1 for row in filled) > len(filled) / 2
    return is_wide and sum(text.text not in named for text in texts) >= max(len(controls) + 1, len(filled))


def _header_merit(edges: Edges, band: Band, rows: list[Band]) -> float:
    """A header is words over most columns, that look unlike the rows or stand over numbers. 0 if it is none."""
    near = [row for row in rows[:NEAR_ROWS] if row.tokens]
    names, below = _worded(band), _worded(*near)
    if len(names) < 2 or not below or not rows[0].tokens or rows[0].box[1] - band.box[3] > 4 * edges.unit:
        return 0
    if any(n.window != below[0].window for n in names) or all("value" in n.flags for n in names):
        return 0
    over = [[t for t in below if _shared(face(t)[::2], name.box[::2]) > -edges.unit] for name in names]
    spans = _columns(near, ("text", "button"))
    nearest = {max(spans, key=lambda span: _shared(span, name.box[::2])) for name in names}
    columns = len(nearest) / max(len(names), len(spans)) * (sum(map(bool, over)) >= len(names) / 3)
    if columns < 0.5 or (len(rows) == 1 and not _pairs_off(names, rows[0])):
        return 0
    papers = [usual_colour(edges.pixels[region(each.box)]) for each in (band, *near)]
    sides = names, below[: 2 * len(names)]
    inks = [np.array([colours(edges.pixels, token)[1] for token in side]) for side in sides]
    weights = [np.median([boldness(edges.pixels, token) for token in side]) for side in sides]
    signs = [
        any(len(ts) > 1 and all(map(_is_data, ts)) and not _is_data(n) for n, ts in zip(names, over, strict=True)),
        min(np.abs(paper - papers[0]).max() for paper in papers[1:]) >= OTHER_PAPER,
        np.abs(np.median(inks[0], axis=0) - np.median(inks[1], axis=0)).max() >= OTHER_INK,
        weights[0] >= BOLDER * weights[1],
    ]
    if sum(map(_is_data, names)) > len(names) / 4:  # years may head columns, but a selected row looks different too
        return 0.1 * columns * bool(signs[-1])
    return columns * int(np.sum(signs))


def _pairs_off(names: list[Token], row: Band) -> bool:
    """Whether most names stand over a cell of their own. A table of one row needs this proof of its header."""
    cells, paired = [face(token)[::2] for token in _worded(row)], set[Span]()
    for name in names:
        own = [c for c in cells if _shared(c, name.box[::2]) >= min(c[1] - c[0], width(name.box)) - 2 * ALIGNED]
        paired.update(own if len(own) == 1 else ())
    return len(cells) <= 2 * len(names) and all(n.kind == "text" for n in names) and len(paired) >= 0.75 * len(names)


def _is_data(token: Token) -> bool:
    return bool(split_words(token.text)[1])


def _table(frame: Frame, edges: Edges, header: Band | None, rows: list[Band]) -> Table | None:
    box = union(band.box for band in (header or rows[0], *rows))
    rules = _upright_rules(edges, rows)
    dividers = _upright_rules(edges, [header]) if header else []
    cuts = [x for divider in dividers for x in range(divider, divider + int(edges.unit / 2))]
    head, *rows = _split_cells(edges, [header or Band(box), *rows], rows, rules, cuts)
    spans = _columns(rows)
    places = _under_names(spans, _worded(head), rules, edges.unit)
    walls = [box[0], *(_wall(a, b, rules) for a, b in pairwise(places)), box[2]]

    def cells(band: Band) -> Row:
        held: list[list[Token]] = [[] for _ in places]
        for token in band.tokens:
            held[max(range(len(places)), key=lambda i: _shared(face(token)[::2], places[i]))].append(token)
        sides = zip(pairwise(walls), held, strict=True)
        return tuple(Cell((left, band.box[1], right, band.box[3]), tuple(own)) for (left, right), own in sides)

    grid = [cells(band) for band in (head, *rows)]
    used = [i for i in range(len(places)) if any(row[i].tokens for row in grid)]
    grid = [row[used[0] : used[-1] + 1] for row in grid]
    is_list = not header and not any(cell.text for row in grid for cell in row[:-1])  # bullets or icons, and a text
    if len(spans) < 2 or len(used) < 2 or is_list:
        return None
    return Table(box, grid[0] if header else (), tuple(grid[1:]), frame)


def _wall(before: Span, after: Span, rules: list[int]) -> int:
    return next((x for x in rules if before[1] - 1 <= x <= after[0] + 1), (before[1] + after[0]) // 2)


def _shared(a: Sequence[int], b: Sequence[int]) -> int:
    """The length that two spans have in common; negative by their distance if they have none."""
    return min(a[1], b[1]) - max(a[0], b[0])


def _upright_rules(edges: Edges, rows: list[Band]) -> list[int]:
    """The lines that run from top to bottom of the rows, but not through its tokens."""
    left, _, right, _ = rows[0].box
    insides = [(left, row.box[1] + 2, right, row.box[3] - 2) for row in rows if height(row.box) > 4]
    through = [(edges.across[region(box)] >= FAINT).mean(0) > 0.95 for box in insides]
    found = np.flatnonzero(np.mean(through, axis=0) >= STRIPED) + left + 1 if through else np.zeros(0, int)
    boxed = [t.box for row in rows for t in row.tokens if t.kind != "text"]
    xs = [x for x in found.tolist() if sum(box[0] - 2 <= x <= box[2] + 2 for box in boxed) < STRIPED * len(rows)]
    return [x for x, before in zip(xs, [-np.inf, *xs], strict=False) if x - before > edges.unit]


def _split_cells(edges: Edges, bands: list[Band], rows: list[Band], rules: list[int], cuts: list[int]) -> list[Band]:
    """The bands, with their texts split at the rules, at the cuts, and where a third of the rows begin a cell."""
    starts = Counter(x for r in rows for x in {x + d for t in r.tokens for x in _starts(edges, t) for d in (-1, 0, 1)})
    cuts = [*cuts, *(x - ALIGNED for x, count in starts.items() if count >= max(2, len(rows) / 3))]
    return [Band(band.box, tuple(p for t in band.tokens for p in _split(edges, t, rules, cuts))) for band in bands]


def _starts(edges: Edges, token: Token) -> list[int]:
    """Where a token begins, and where its ink begins again after more than a space."""
    inked = np.flatnonzero(edges.ink[region(token.box)].any(0)) if token.kind == "text" else np.zeros(0, int)
    return [token.box[0], *(token.box[0] + inked[1:][np.diff(inked) > WIDE_SPACE * edges.unit]).tolist()]


def _split(edges: Edges, token: Token, rules: list[int], cuts: list[int]) -> list[Token]:
    """A text in pieces, cut at each rule and at each cut that falls in a gap: close cells are read as one line."""
    left, top, right, bottom = token.box
    if token.kind != "text":
        return [token]
    gap = max(2, int(edges.unit / 3))
    places = [x for x in cuts if left + gap < x < right - gap and not edges.ink[top:bottom, x - gap : x].any()]
    places = [x for x in places if edges.ink[top:bottom, x : x + 2 * ALIGNED].any()]
    return split_at(edges.pixels, token, [*places, *(x for x in rules if left + gap < x < right - gap)])


def _columns(rows: list[Band], kinds: Sequence[str] | None = None) -> list[Span]:
    """The stretches that tokens cover. A few rows may run on through a gutter."""
    covered = np.zeros((len(rows), rows[0].box[2] + 1), bool)
    for line, row in zip(covered, rows, strict=True):
        for token in (token for token in row.tokens if kinds is None or token.kind in kinds):
            line[max(0, face(token)[0]) : face(token)[2]] = True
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


def _under_names(spans: list[Span], names: list[Token], rules: list[int], unit: float) -> list[Span]:
    """Stretches under one name are one column; so are those with one name at most that are close, or in one ruled cell.

    A name over nothing belongs to a neighbour that has none, as when numbers stand to the right; else it has a column.
    """

    def named(span: Span) -> set[Token]:
        return {name for name in names if _shared(face(name)[::2], span) > 0}

    is_grid = sum(_wall(a, b, rules) in rules for a, b in pairwise(spans)) >= len(spans) / 2
    columns = spans[:1]
    for span in spans[1:]:
        before, own = named(columns[-1]), named(span)
        together = is_grid or (span[0] - columns[-1][1] < unit and names)
        if _wall(columns[-1], span, rules) not in rules and (own == before if own and before else together):
            columns[-1] = (columns[-1][0], span[1])
        else:
            columns.append(span)
    for name in names:
        left, right = place = face(name)[::2]
        if not any(name in named(column) for column in columns):
            at = bisect_right([column[0] for column in columns], centre(name.box)[0])
            bare = [i for i in (at, at - 1) if 0 <= i < len(columns) and not named(columns[i])]
            bare = [i for i in bare if _wall(min(columns[i], place), max(columns[i], place), rules) not in rules]
            if bare:
                columns[bare[0]] = (min(left, columns[bare[0]][0]), max(right, columns[bare[0]][1]))
            else:
                columns.insert(at, place)
    return columns
