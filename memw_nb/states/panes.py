"""A screenshot cut into regions by its long straight borders, and the large panes among them."""

from collections import defaultdict
from typing import Literal, NamedTuple

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, height, region, union, width

BORDER_STEP = 4
"""The least step in brightness, of 255, across a border. JPEG's ripples are larger, but do not keep their sign."""
BORDER_LENGTH, ROW_HEIGHT = 3, 3.5
"""In heights of text: longer than a letter's stroke; and the tallest region that is one row."""
PANE_AREA, PANE_WIDTH = 0.1, 0.35
"""As shares of the window. Menus and side bars are narrower."""
PANE_FILL = 0.55
"""A region that fills less of its box is a margin round other things."""
FEWEST_CELLS = 8


class Pane(NamedTuple):
    kind: Literal["sheet", "grid", "picture"]
    """One flat colour; many rows or cells of one height; or wallpaper."""
    box: Box
    regions: set[int]


class Regions:
    """`unit` is the height of ordinary text. Regions are numbered from 1, and text does not part them."""

    def __init__(self, pixels: np.ndarray, unit: float) -> None:
        self._grey, self._unit = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), unit
        open_space = 1 - (_borders(self._grey, unit) | _borders(self._grey.T, unit).T)
        _, self._labels, stats, _ = cv2.connectedComponentsWithStats(open_space, connectivity=4)
        self.boxes: list[Box] = [(x, y, x + w, y + h) for x, y, w, h in stats[:, :4].tolist()]
        self._areas = stats[:, 4]

    def under(self, box: Box) -> int:
        """The region that holds most of a box, or 0."""
        labels = self._labels[region(box)]
        return int(np.bincount(labels[labels > 0], minlength=1).argmax())

    def is_box(self, label: int) -> bool:
        """Whether a region has one colour, and is taller than a row."""
        return label > 0 and height(self.boxes[label]) > ROW_HEIGHT * self._unit and self._is_flat(label)

    def panes(self, window: Box) -> list[Pane]:
        """The parts of the screen that are large enough to show a document in that window."""
        least, panes, rows = PANE_AREA * area(window), [], defaultdict(list)
        for label, box in enumerate(self.boxes[1:], 1):
            if height(box) <= ROW_HEIGHT * self._unit:
                rows[height(box)].append(label)
            elif self._areas[label] < least:
                continue
            elif not self._is_flat(label):
                panes.append(Pane("picture", box, {label}))
            elif self._areas[label] >= PANE_FILL * area(box) and width(box) >= PANE_WIDTH * width(window):
                panes.append(Pane("sheet", box, {label}))
        for cells in rows.values():
            if len(cells) >= FEWEST_CELLS and self._areas[cells].sum() >= least:
                panes.append(Pane("grid", union(self.boxes[label] for label in cells), set(cells)))
        return panes

    def _is_flat(self, label: int) -> bool:
        part = region(self.boxes[label])
        shades = np.bincount(self._grey[part][::3, ::3][self._labels[part][::3, ::3] == label], minlength=1)
        return bool(np.convolve(shades, np.ones(BORDER_STEP + 1)).max() > shades.sum() / 2)


def _borders(grey: np.ndarray, unit: float) -> np.ndarray:
    """A mask of the horizontal borders, each drawn a little longer to close round corners."""
    step = np.diff(grey.astype(np.int16), axis=0, prepend=grey[:1])
    length = round(BORDER_LENGTH * unit) | 1
    lighter, darker = (
        cv2.erode(np.ascontiguousarray(sign * step >= BORDER_STEP, np.uint8), np.ones((1, length), np.uint8))
        for sign in (1, -1)
    )
    return cv2.dilate(lighter | darker, np.ones((1, length + 2 * round(unit / 2)), np.uint8))
