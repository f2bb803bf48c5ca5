"""The single words of a line, and a token's colours. A link is often one word in a sentence."""

from dataclasses import replace

import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import grown, height, region
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token


def words_in(screen: Scene, line: Token) -> list[Token]:
    if line.kind != "text" or " " not in line.text:
        return [line]
    left, top, right, bottom = line.box
    words: list[list[ocr.Letter]] = [[]]
    for letter in ocr.read(screen.pixels, [line.box])[0]:
        words.append([]) if letter.char == " " else words[-1].append(letter)
    reach = 0.25 * height(line.box)
    spans = [(word, int(left + word[0].x - reach), int(left + word[-1].x + reach)) for word in words if word]
    return [
        Token("text", "".join(letter.char for letter in word), (max(a, left), top, min(b, right), bottom), line.flags)
        for word, a, b in spans
    ]


def read_whole(screen: Scene, token: Token) -> Token:
    """An icon or a button read as plain text: a label of a letter or two can pass for a picture."""
    box = token.box if token.ink is None else grown(token.box, -height(token.box) // 7)
    return replace(token, text="".join(letter.char for letter in ocr.read(screen.pixels, [box])[0]).strip())


def colours(screen: Scene, token: Token) -> np.ndarray:
    """Its paper and its ink, as two rows of red, green and blue."""
    crop = screen.pixels[region(grown(token.ink or token.box, 1))].astype(np.int16)
    paper = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    contrast = np.abs(crop - paper).max(2)
    return np.array([paper, crop[contrast >= 0.8 * contrast.max()].mean(0)])
