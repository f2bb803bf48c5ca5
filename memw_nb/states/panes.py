"""A screenshot cut into regions by its long straight borders, and the large panes among them."""

from collections import defaultdict
from typing import Literal, NamedTuple

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, height, region, union, width
from memw_nb.perception.text import is_cjk, split_words
from memw_nb.perception.tokens import Token, in_lines

BORDER_STEP = 4
"""The least step in brightness, of 255, across a border. JPEG's ripples are larger, but do not keep their sign."""
BORDER_LENGTH, ROW_HEIGHT = 3, 3.5
"""In heights of text: longer than a letter's stroke; and the tallest region that is one row."""
PANE_AREA, PANE_WIDTH = 0.1, 0.35
"""As shares of the window. Menus and side bars are narrower."""
PANE_FILL = 0.55
"""A region that fills less of its box is a margin round other things."""
FEWEST_CELLS = 8
PROSE_WORDS = 7
"""A line of this many words is no label."""
MENU_FILL = 0.5, 0.85
"""A menu is made to fit its items: they span these shares of its width and its height."""


class Pane(NamedTuple):
    kind: Literal["sheet", "grid", "picture"]
    """One flat colour; many rows or cells of one height; or wallpaper."""
    box: Box
    texts: set[Token]


class Regions:
    """`unit` is the height of ordinary text. Regions are numbered from 1, and text does not part them."""

    def __init__(self, pixels: np.ndarray, unit: float, texts: list[Token]) -> None:
        self._grey, self._unit = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), unit
        open_space = 1 - (_borders(self._grey, unit) | _borders(self._grey.T, unit).T)
        _, self._labels, stats, _ = cv2.connectedComponentsWithStats(open_space, connectivity=4)
        self._boxes: list[Box] = [(x, y, x + w, y + h) for x, y, w, h in stats[:, :4].tolist()]
        self._areas = stats[:, 4]
        self._texts: dict[int, list[Token]] = defaultdict(list)
        for token in texts:
            labels = self._labels[region(token.box)]
            self._texts[int(np.bincount(labels[labels > 0], minlength=1).argmax())].append(token)

    def panels(self) -> list[tuple[Box, list[Token]]]:
        """The regions of one colour that hold several lines, each with its texts."""
        tall = (i for i, own in self._texts.items() if i and own and height(self._boxes[i]) > ROW_HEIGHT * self._unit)
        return [
            (self._boxes[i], self._texts[i]) for i in tall if len(in_lines(self._texts[i])) > 1 and self._is_flat(i)
        ]

    def panes(self, window: Box) -> list[Pane]:
        """The parts of the screen that are large enough to show a document in that window."""
        least, panes, rows = PANE_AREA * area(window), [], defaultdict(list)
        for label, box in enumerate(self._boxes[1:], 1):
            if height(box) <= ROW_HEIGHT * self._unit:
                rows[height(box)].append(label)
            elif self._areas[label] < least:
                continue
            elif not self._is_flat(label):
                panes.append(Pane("picture", box, set(self._texts[label])))
            elif self._areas[label] >= PANE_FILL * area(box) and width(box) >= PANE_WIDTH * width(window):
                panes += [] if _is_menu(box, self._texts[label]) else [Pane("sheet", box, set(self._texts[label]))]
        for cells in rows.values():
            if len(cells) >= FEWEST_CELLS and self._areas[cells].sum() >= least:
                texts = {token for label in cells for token in self._texts[label]}
                panes.append(Pane("grid", union(self._boxes[label] for label in cells), texts))
        return panes

    def _is_flat(self, label: int) -> bool:
        part = region(self._boxes[label])
        shades = np.bincount(self._grey[part][::3, ::3][self._labels[part][::3, ::3] == label], minlength=1)
        return bool(np.convolve(shades, np.ones(BORDER_STEP + 1)).max() > shades.sum() / 2)


def _is_menu(box: Box, texts: list[Token]) -> bool:
    if len(texts) < 3 or len(in_lines(texts)) < len(texts) - 1 or any(map(is_prose, texts)):
        return False
    filled = union(token.box for token in texts)
    return width(filled) > MENU_FILL[0] * width(box) and height(filled) > MENU_FILL[1] * height(box)


def is_prose(token: Token) -> bool:
    return len(split_words(token.text)[0]) >= PROSE_WORDS * (2 if is_cjk(token.text) else 1)


def _borders(grey: np.ndarray, unit: float) -> np.ndarray:
    """A mask of the horizontal borders, each drawn a little longer to close round corners."""
    step = np.diff(grey.astype(np.int16), axis=0, prepend=grey[:1])
    length = round(BORDER_LENGTH * unit) | 1
    lighter, darker = (
        cv2.erode(np.ascontiguousarray(sign * step >= BORDER_STEP, np.uint8), np.ones((1, length), np.uint8))
        for sign in (1, -1)
    )
    return cv2.dilate(lighter | darker, np.ones((1, length + 2 * round(unit / 2)), np.uint8))
