"""A closer look at a line: its single words, its links, its colours and its weight."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import grown, height, region, union
from memw_nb.perception.edges import largest_channel
from memw_nb.perception.tokens import Token, face

COLOURED = 0.3
"""How much weaker than the strongest an ink's weakest channel is, if it is no grey."""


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
    start = int(np.clip(left + letters[0].x - reach, left, right - 1))  # the model may place a letter beside its line
    box = (start, top, int(np.clip(left + letters[-1].x + reach, start + 1, right)), bottom)
    return Token("text", "".join(letter.char for letter in letters), box, line.flags, window=line.window)


def links_in(pixels: np.ndarray, line: Token) -> list[Token]:
    """The stretches of a line that are underlined or coloured, where the rest of it is not."""
    words = words_in(pixels, line)
    stretches = [(is_link, list(own)) for is_link, own in groupby(words, lambda word: looks_like_link(pixels, word))]
    links = [own for is_link, own in stretches if is_link] if len(stretches) > 1 else []
    return list(map(joined, links))


def joined(words: Sequence[Token]) -> Token:
    return replace(words[0], text=" ".join(word.text for word in words), box=union(word.box for word in words))


def looks_like_link(pixels: np.ndarray, word: Token) -> bool:
    """Whether a text is coloured or underlined."""
    left, top, right, bottom = word.box
    crop = pixels[region((left, top, right, bottom + 3))] - colours(pixels, word)[0]
    ink = largest_channel(np.abs(crop))
    colour = np.abs(crop).sum((0, 1))  # summed, so that the coloured fringes of smoothed text cancel
    solid = (ink[height(word.box) // 2 :] > ink.max() / 2).mean(1)
    return bool(np.ptp(colour) > COLOURED * colour.max() or (right - left > height(word.box) and solid.max() > 0.8))


def read_whole(pixels: np.ndarray, token: Token) -> Token:
    """An icon or a button read as plain text: a label of a letter or two can pass for a picture."""
    box = token.box if token.ink is None else grown(token.box, -height(token.box) // 7)
    return replace(token, text="".join(letter.char for letter in ocr.read(pixels, [box])[0]).strip())


def colours(pixels: np.ndarray, token: Token) -> np.ndarray:
    """Its paper and its ink, as two rows of red, green and blue."""
    crop = pixels[region(grown(face(token), 1))].astype(np.int16)
    paper = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    contrast = largest_channel(np.abs(crop - paper))
    return np.array([paper, crop[contrast >= 0.8 * contrast.max()].mean(0)])


def boldness(pixels: np.ndarray, token: Token) -> float:
    """The width of its strokes, in pixels: their ink, over the length of their sides."""
    ink = np.abs(pixels[region(grown(face(token), 1))] - colours(pixels, token)[0]).mean(2)
    return float(2 * ink.sum() / (np.abs(np.diff(ink, axis=1)).sum() or 1))
