"""A closer look at a line: its single words, its links, its colours and its weight."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import grown, height, region, union
from memw_nb.perception.tokens import Token, face

OTHER_HUE = 45
"""How far a link's colour is from its sentence's, of 255, once their brightness is taken out."""


def words_in(pixels: np.ndarray, line: Token) -> list[Token]:
    if line.kind != "text" or " " not in line.text:
        return [line]
    letters = ocr.read(pixels, [line.box])[0]
    return [_piece(line, list(word)) for is_space, word in groupby(letters, lambda c: c.char == " ") if not is_space]


def split_at(pixels: np.ndarray, line: Token, places: Sequence[int]) -> list[Token]:
    """A line in pieces, cut at some x's of the screen."""
    if not places:
        return [line]
    cuts = [line.box[0], *sorted(places), line.box[2]]
    letters = groupby(
        ocr.read(pixels, [line.box])[0], lambda c: bisect_right(cuts, line.box[0] + c.x, 1, len(cuts) - 1)
    )
    texts = {i - 1: "".join(letter.char for letter in own).strip(" |") for i, own in letters}
    boxes = [(left + (i > 0), line.box[1], right - 1, line.box[3]) for i, (left, right) in enumerate(pairwise(cuts))]
    return [replace(line, text=text, box=boxes[i]) for i, text in texts.items() if text] or [line]


def _piece(line: Token, letters: list[ocr.Letter]) -> Token:
    left, top, right, bottom = line.box
    reach = 0.25 * height(line.box)
    box = (max(int(left + letters[0].x - reach), left), top, min(int(left + letters[-1].x + reach), right), bottom)
    return Token("text", "".join(letter.char for letter in letters), box, line.flags, window=line.window)


def links_in(pixels: np.ndarray, line: Token) -> list[Token]:
    """The stretches of a line that differ from their neighbours in colour, or by an underline."""
    stretches: list[list[Token]] = []
    before = None
    for word in words_in(pixels, line):
        ink = colours(pixels, word)[1]
        look = np.append(ink - ink.mean(), 255 * _is_underlined(pixels, word))
        if before is None or np.abs(look - before).max() > OTHER_HUE:
            stretches.append([])
        stretches[-1].append(word)
        before = look
    found = [replace(s[0], text=" ".join(w.text for w in s), box=union(w.box for w in s)) for s in stretches]
    return found if len(found) > 1 else []


def _is_underlined(pixels: np.ndarray, word: Token) -> bool:
    left, top, right, bottom = word.box
    lower = pixels[region((left, (top + bottom) // 2, right, bottom + 3))].astype(np.int16)
    paper, ink = colours(pixels, word)
    return bool(((np.abs(lower - paper).max(2) > np.abs(ink - paper).max() / 2).mean(1) > 0.8).any())


def read_whole(pixels: np.ndarray, token: Token) -> Token:
    """An icon or a button read as plain text: a label of a letter or two can pass for a picture."""
    box = token.box if token.ink is None else grown(token.box, -height(token.box) // 7)
    return replace(token, text="".join(letter.char for letter in ocr.read(pixels, [box])[0]).strip())


def colours(pixels: np.ndarray, token: Token) -> np.ndarray:
    """Its paper and its ink, as two rows of red, green and blue."""
    crop = pixels[region(grown(face(token), 1))].astype(np.int16)
    paper = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    contrast = np.abs(crop - paper).max(2)
    return np.array([paper, crop[contrast >= 0.8 * contrast.max()].mean(0)])


def boldness(pixels: np.ndarray, token: Token) -> float:
    """The width of its strokes, in pixels: their ink, over the length of their sides."""
    ink = np.abs(pixels[region(grown(face(token), 1))] - colours(pixels, token)[0]).mean(2)
    return float(2 * ink.sum() / (np.abs(np.diff(ink, axis=1)).sum() or 1))
