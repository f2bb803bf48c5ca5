"""Scroll areas from pixels: a thin bar that runs along part of a panel's right or bottom side is a thumb."""

from collections.abc import Sequence

import numpy as np

from memw_nb.perception.boxes import Box, area, inside
from memw_nb.perception.edges import Edges
from memw_nb.perception.layout import ScrollArea

THICKEST, SHORTEST, ARROW = 1.5, 2.5, 2.2
"""In heights of text: a thumb's width and length, and the room that an arrow takes at the end of its track."""
CONTRAST = 20
"""The least step in colour, of 255, between a thumb and its track."""


def find_scroll_areas(edges: Edges, panels: Sequence[Box]) -> list[ScrollArea]:
    rows, columns = edges.pixels.shape[:2]
    frames, unit, stats = [*panels, (0, 0, columns, rows)], edges.unit, edges.regions[1][1:]
    thin, long = stats[:, 2:4].min(1), stats[:, 2:4].max(1)
    bars = stats[(thin >= 3) & (thin <= THICKEST * unit) & (long >= np.maximum(SHORTEST * unit, 2 * thin))]
    more: dict[Box, set[str]] = {}
    for x, y, wide, tall, filled in bars.tolist():
        bar, along = (x, y, x + wide, y + tall), int(tall > wide)
        beside = [f for f in frames if inside(bar, f, 1) and f[3 - along] - bar[3 - along] <= unit / 2 + 1]
        beside = [f for f in beside if bar[1 - along] - f[1 - along] > 2 * ARROW * unit]
        if filled >= 0.85 * wide * tall and beside and _stands_out(edges, bar, along, frame := min(beside, key=area)):
            room = bar[along] - frame[along], frame[along + 2] - bar[along + 2]
            sides = zip((("left", "right"), ("above", "below"))[along], room, strict=True)
            more.setdefault(frame, set()).update(side for side, free in sides if free > ARROW * unit)
    return [ScrollArea(frame, frozenset(sides)) for frame, sides in more.items() if sides]


def _stands_out(edges: Edges, bar: Box, along: int, frame: Box) -> bool:
    """Whether a bar is a thumb: it differs more from its panel than the rest of its track does, which is bare."""
    picture = edges.pixels if along else edges.pixels.swapaxes(0, 1)
    middle, start, end = (bar[1 - along] + bar[3 - along]) // 2, frame[along], frame[along + 2]
    line = picture[start:end, middle].astype(int)
    beside, own = (
        picture[start:end, frame[1 - along] : bar[1 - along] : 4],
        slice(bar[along] - start, bar[along + 2] - start),
    )
    track = np.delete(line, own, axis=0)
    if not (len(track) and len(line[own]) and beside.size):
        return False
    paper = np.median(beside, axis=(0, 1))
    usual = np.median(track, axis=0)
    is_bare = (np.abs(track - usual).max(1) > CONTRAST / 2).sum() <= 2 * ARROW * edges.unit
    colour = np.median(line[own], axis=0)
    ends = [line[max(0, end - 2) : end + 3].sum(1).min() for end in (own.start, own.stop)]
    if max(ends) < min(colour.sum(), usual.sum()) - CONTRAST:
        return bool(is_bare and colour.sum() > usual.sum() + CONTRAST)  # drawn as a button, in a sunken track
    return bool(is_bare and np.abs(colour - paper).max() >= np.abs(usual - paper).max() + CONTRAST)
