"""Lists from pixels: repeated cards, and lines that follow each other evenly. Labelled cards also make a table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from memw_nb.perception.bands import WIDEST_ROW_GAP
from memw_nb.perception.boxes import ALIGNED, Box, aligned_runs, grown, inside, overlap, union, width
from memw_nb.perception.layout import Cell, ItemList, Table
from memw_nb.perception.tokens import Token, TokenIndex, in_lines
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import is_whole

LONGEST_CARD = 8
"""In lines. A longer one is a pane."""
LONGEST_LINE = 8
"""In words. Longer lines that follow each other are a paragraph."""


def find_cards(boxes: Sequence[Box], index: TokenIndex) -> list[ItemList]:
    """Boxes of one width, with room between them, that begin with a text at the same place. The largest come first."""
    cards = [Cell(box, index.within(box)) for box in boxes]
    cards = [card for card in cards if len(card.tokens) >= 2 and len(in_lines(card.tokens)) <= LONGEST_CARD]
    lists: list[ItemList] = []
    for first in cards:
        items: list[Cell] = []
        for card in cards if not any(inside(first.box, found.box, ALIGNED) for found in lists) else ():
            if _are_alike(first, card) and not any(overlap(grown(card.box, ALIGNED), item.box) for item in items):
                items.append(card)
        box = union([first.box, *(item.box for item in items)])
        # Every other row of a table has room between too, but that room is not empty.
        if len(items) >= 2 and len(index.within(box)) == sum(len(item.tokens) for item in items):
            lists.append(ItemList(box, tuple(sorted(items, key=lambda item: (item.box[1], item.box[0])))))
    return lists


def _are_alike(a: Cell, b: Cell) -> bool:
    (first, *_), (second, *_) = (in_lines(card.tokens)[0] for card in (a, b))
    shifts = [abs((first.box[side] - a.box[side]) - (second.box[side] - b.box[side])) for side in (0, 1)]
    return abs(width(a.box) - width(b.box)) <= ALIGNED and max(shifts) <= 2 * ALIGNED and first.kind == second.kind


def find_lists(tokens: Sequence[Token], unit: float) -> list[ItemList]:
    """Three or more short texts under each other, evenly spaced; each with the pictures that stand before it."""
    texts = [t for t in tokens if t.kind == "text" and not t.flags & {"label", "value", "title", "heading"}]
    texts = [text for text in texts if len(text.text.split()) <= LONGEST_LINE]
    index, lists = TokenIndex(tokens), []
    layers = [(text.window, "menu" in text.flags) for text in texts]
    for run in aligned_runs([text.box for text in texts], layers, WIDEST_ROW_GAP * unit):
        boxes = [texts[i].box for i in run]
        steps = [b[1] - a[1] for a, b in pairwise(boxes)]
        if len(boxes) >= 3 and median(abs(step - median(steps)) for step in steps) <= ALIGNED:
            left, _, right, _ = union(boxes)
            rows = [(max(0, left - int(2 * unit)), box[1] - 1, right + 1, box[3] + 1) for box in boxes]
            lists.append(ItemList(union(rows), tuple(Cell(row, index.within(row)) for row in rows)))
    return lists


def table_of_cards(cards: ItemList, frame: Frame) -> Table | None:
    """Cards that all have the same labels, each before its value. What stands before the first label has no name."""
    if len(cards.items) < 2 or any(token.kind == "field" for card in cards.items for token in card.tokens):
        return None
    texts = [_card_texts(card, is_whole(frame.tree)) for card in cards.items]
    common = set.intersection(*({token.text for token in own} for own in texts))
    labels: list[Token] = []
    for before, token in pairwise([None, *max(texts, key=len)[:-1]]):
        if token and token.text in common and before not in labels and any(map(str.isalpha, token.text)):
            labels.append(token)
    names = [label.text for label in labels]
    if len(names) < 2 or any([token.text for token in own if token.text in names] != names for own in texts):
        return None
    rows = []
    for card, own in zip(cards.items, texts, strict=True):
        groups: list[list[Token]] = [[]]
        for token in own:
            groups.append([]) if token.text in names else groups[-1].append(token)
        groups.append([token for token in card.tokens if token.kind != "text"])
        nowhere = (*card.box[:2], *card.box[:2])
        rows.append([Cell(grown(union(t.box for t in g), 1) if g else nowhere, tuple(g)) for g in groups])
    named = [Cell(label.box, (replace(label, text=label.text.rstrip(":： ")),)) for label in labels]
    header = [Cell(cards.box), *named, Cell(cards.box)]
    kept = [i for i, name in enumerate(header) if name.tokens or any(row[i].tokens for row in rows)]
    return Table(cards.box, tuple(header[i] for i in kept), tuple(tuple(row[i] for i in kept) for row in rows), frame)


def _card_texts(card: Cell, is_exact: bool) -> list[Token]:
    """In reading order. An exact "Price: 7" is two, whose boxes are shared out by their lengths."""
    found = []
    for token in (token for line in in_lines(card.tokens) for token in line if token.kind == "text"):
        label, _, value = token.text.partition(": ")
        left, top, right, bottom = token.box
        cut = left + (right - left) * (len(label) + 1) // len(token.text)
        before, after = (left, top, cut - 2, bottom), (cut, top, right, bottom)
        pair = [replace(token, text=f"{label}:", box=before), replace(token, text=value, box=after)]
        found += pair if value and is_exact else [token]
    return found
