"""Where a table may be: stacks of bands, parted by rules or stripes, or made of texts that stand level."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from memw_nb.perception.boxes import ALIGNED, Box, aligned_runs, grown, region, union, width
from memw_nb.perception.edges import Edges, component_boxes, runs
from memw_nb.perception.layout import Cell
from memw_nb.perception.tokens import Token, TokenIndex, face

FAINT = 3
"""The step in colour, of 255, between the palest stripes."""
SHORTEST_RULE, RULE_PIECE, WIDEST_ROW_GAP = 6, 1.5, 4
"""In heights of text. A rule may be drawn in pieces, one a cell."""
MOST = 0.8
"""The share that counts as nearly all."""
Band = Cell
"""A row before it is cut into columns: one box with its tokens."""


def ruled_stacks(edges: Edges, index: TokenIndex) -> Iterator[list[Band]]:
    """For each set of rules of one length, the bands between them, and those beyond the first and the last."""
    dashes = (edges.down >= FAINT).view(np.uint8)
    pieces = runs(dashes, int(RULE_PIECE * edges.unit), 1)
    for token in index.tokens:  # away from text, however short a stroke is, it may be a rule's
        dashes[region(grown(face(token), 1))] = 0
    pieces |= dashes & ~runs(dashes, 1, 5)
    whole = cv2.morphologyEx(pieces, cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
    rules = component_boxes(runs(whole, int(SHORTEST_RULE * edges.unit), 1))
    groups, free = [], np.ones(len(rules), bool)
    for rule in rules:
        alike = free & (np.abs(rules[:, ::2] - rule[::2]) <= edges.unit / 2).all(1)
        groups += [rules[alike]] if alike.sum() >= 2 else []
        free &= ~alike
    for group in groups:
        left, right = int(np.median(group[:, 0])), int(np.median(group[:, 2]))
        crossing = rules[np.minimum(rules[:, 2], right) - np.maximum(rules[:, 0], left) >= MOST * (right - left)]
        cuts = sorted({0, len(edges.pixels), *((crossing[:, 1] + crossing[:, 3] + 1) // 2).tolist()})
        stack = []
        for top, bottom in pairwise(cuts):
            if bottom - top > edges.unit and bottom >= group[:, 1].min() - 2 and top <= group[:, 3].max() + 2:
                band = Band(box := (left, top, right, bottom), index.within(box))
                stack += _parted(band, edges.unit, is_open=not group[:, 1].min() <= top < bottom <= group[:, 3].max())
        yield stack


def _parted(band: Band, unit: float, is_open: bool) -> list[Band]:
    """A band holds one row, whose cells may wrap; unless its lines are rows themselves, or it has no rule to end it."""
    lines = _lines(band.tokens)
    repeats = sum(min(len(a), len(b)) >= 2 and aligned(b, [a]) >= max(2, MOST * len(a)) for a, b in pairwise(lines))
    if lines and (is_open or (repeats and repeats >= (len(lines) - 1) / 2)):
        return _rows(lines, band.box, unit)
    return [band]


def level_stacks(index: TokenIndex, unit: float) -> Iterator[list[Band]]:
    """The stacks of bands that have no rules: where columns of tokens stand level with each other."""
    tokens = index.tokens
    faces = np.array([face(token) for token in tokens]).reshape(-1, 4)
    columns = aligned_runs([face(t) for t in tokens], [t.window for t in tokens], WIDEST_ROW_GAP * unit)
    columns = [column for column in columns if len(column) >= 2]
    middles = [(faces[column, 1] + faces[column, 3]) / 2 for column in columns]
    in_step = np.zeros((len(columns), len(columns)), bool)
    for i, j in zip(*np.triu_indices(len(columns), 1), strict=True):
        if middles[i][0] < middles[j][-1] and middles[j][0] < middles[i][-1]:
            level = (np.abs(middles[i][:, None] - middles[j]) <= unit / 3).sum()
            same_window = tokens[columns[i][0]].window == tokens[columns[j][0]].window
            in_step[i, j] = same_window and level >= max(2, MOST * min(len(columns[i]), len(columns[j])))
    labels = connected_components(in_step, directed=False)[1]
    for label in np.flatnonzero(np.bincount(labels) >= 2):
        members = [i for column in np.flatnonzero(labels == label) for i in columns[column]]
        left, top, right, bottom = union(tokens[i].box for i in members)
        reach = int(WIDEST_ROW_GAP * unit)  # for a header, which may be aligned otherwise
        box = (max(0, left - int(unit)), max(0, top - reach), right + int(unit), bottom + int(unit))
        yield _rows(_lines(index.within(box)), box, unit)
    # A table of one row has no columns to go by.
    for above, below in pairwise(_lines(tokens)):
        box = union(token.box for token in (*above, *below))
        if min(len(above), len(below)) >= 2 and _span(below)[0] - _span(above)[1] <= WIDEST_ROW_GAP * unit:
            yield _rows([above, below], (max(0, box[0] - 4), max(0, box[1] - 4), box[2] + 4, box[3] + 4), unit)


def aligned(tokens: Sequence[Token], rows: Sequence[Sequence[Token]]) -> int:
    """How many of the tokens start, end or centre on an upright line on which the rows' tokens commonly do."""

    def sides(some: Sequence[Token]) -> np.ndarray:
        return np.array([(left, right, (left + right) / 2) for left, _, right, _ in map(face, some)]).reshape(-1, 3)

    own = sides(tokens)[:, None]
    votes = sum((np.abs(own - sides(row)) <= ALIGNED).any(1).astype(int) for row in rows)
    return int((np.max(votes, axis=1, initial=0) >= len(rows) / 3).sum())


def _span(line: Sequence[Token]) -> tuple[int, int]:
    return min(token.box[1] for token in line), max(token.box[3] for token in line)


def _lines(tokens: Sequence[Token]) -> list[list[Token]]:
    """Tokens that overlap in height, even by way of others: a wrapped cell stays with its neighbours."""
    lines: list[list[Token]] = []
    bottom = -1
    for token in sorted(tokens, key=lambda token: face(token)[1]):
        if face(token)[1] >= bottom - 1:
            lines.append([])
        lines[-1].append(token)
        bottom = max(bottom, face(token)[3])
    return lines


def _rows(lines: list[list[Token]], box: Box, unit: float) -> list[Band]:
    """A band for each line. A short line that follows closely is the rest of a wrapped cell, and joins its band."""
    gaps = [_span(b)[0] - _span(a)[1] for a, b in pairwise(lines)]
    before_full = [gap for gap, (a, b) in zip(gaps, pairwise(lines), strict=True) if len(b) >= max(2, len(a))]
    usual = median(before_full) if before_full else unit
    rows = [list(line) for line in lines[:1]]
    for gap, line in zip(gaps, lines[1:], strict=True):
        if gap < min(unit, MOST * usual) and len(line) < len(rows[-1]):
            rows[-1] += line
        else:
            rows.append(list(line))
    margin, bands = max(2, int(min(usual / 2, unit))), []
    for row in rows:
        top, bottom = _span(row)
        bands.append(Band((box[0], max(box[1], top - margin), box[2], min(box[3], bottom + margin)), tuple(row)))
    return [band for band in bands if width(band.box) > 0]
