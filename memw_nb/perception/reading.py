"""Exact reading: a second, closer look at a box, which says when it is in doubt.

This module parts a text's ink from whatever else its box holds. `transcripts` reads the lines that are left.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from memw_nb.perception import ocr
from memw_nb.perception.boxes import Box, grown, height, region, width
from memw_nb.perception.cache import Recent
from memw_nb.perception.edges import INK, OUTLINE, largest_channel, runs, spread
from memw_nb.perception.ocr import spans
from memw_nb.perception.transcripts import SMALLEST, SPACE, UNSEEN, guide_lines, transcripts

SURE = 0.8
"""The least confidence of a sure reading: four times as likely as all the others together."""
INCOMPLETE = 0.3
"""The most confidence of a text that may go on out of sight."""
MARGIN = 3
"""How many pixels round a box are looked at, to see whether its edge cuts a letter."""
FAINTEST = 24
"""The least contrast of text, of 255. Stripes and gradients stay below it."""
SOLID, TRACE = 0.3, 0.15
"""Shares of the text's full contrast: the body of a letter, and the least of it that counts."""
LOWEST_SURFACE, NARROWEST_SURFACE = 10, 6
"""In pixels: a smaller patch of colour has no room for a letter."""
LOWEST_LETTER, LOWEST_CARET = 5, 11
"""In pixels: the "x" and the line height of the smallest type."""
THICKEST_RULE, SHORTEST_RULE = 3, 24
"""In pixels: a border is no thicker, and a dash no longer."""
LONG = 1.5
"""Width over height of a field or a selected word. Hardly a letter is as long."""
CLOSED, HALF_CLOSED = 0.9, 0.4
"""The least share of a surface's rim that has its colour: in a short one, which may be a bold letter, and in a long
one, of which letters or a dotted border may take half."""
ROUNDEST = 0.85
"""The least share of its box that a surface fills. A ring such as "O" fills less."""
ALONG = 0.85
"""A border runs along at least this share of a side."""
APART, LARGEST_ICON = 2.0, 2.4
"""In heights of a letter: a gap that no space explains, and the size of an icon beside text."""
ICON_LIKE = "vVxXQ×口日曰回田目白自"
"""What the model takes a chevron, a cross, a magnifier or a calendar for."""
CARET = 1.2
"""A caret is at least this many times as tall as the letters above their baseline."""
LUMA = np.array([0.3, 0.5, 0.2], np.float32)
"""Differences are weighed by channel before they are summed, so that colours of equal brightness still differ."""


@dataclass(frozen=True)
class Reading:
    """What a box says. Do not act on `text` unless the reading is `sure`."""

    text: str
    confidence: float
    """From 0 to 1."""
    alternatives: tuple[str, ...] = ()
    """Other texts that the pixels allow, likeliest first."""

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    def __str__(self) -> str:
        return self.text


_read_before: Recent[bytes, Reading] = Recent(5_000)


def read_boxes(pixels: np.ndarray, boxes: Sequence[Box]) -> list[Reading]:
    """Read the text in each box of a screenshot, exactly or with a doubt.

    Parameters
    ----------
    pixels
        An RGB image, as an array of bytes.
    boxes
        Each is tight round a text, or is a whole cell or field. Borders, background colours, underlines, a caret
        and an icon at the side are left out.

    Returns
    -------
    A reading for each box. Wrapped lines are joined with one space, or with none after a hyphen. An empty box is a
    sure "". Text that is cut off or elided is not sure, nor is a look-alike (I or l, O or 0) that neither its pixels
    nor its word settle, nor a box outside the image.

    >>> read_boxes(np.full((30, 90, 3), 255, np.uint8), [(5, 5, 85, 25)])
    [Reading(text='', confidence=1.0, alternatives=())]
    """
    return list(ocr.pool().map(lambda box: _read_box(pixels, box), boxes))


def _read_box(pixels: np.ndarray, box: Box) -> Reading:
    if not pixels[region(box)].size:
        return Reading("", 0.0)
    window, (tall, wide) = pixels[region(grown(box, MARGIN))], pixels[region(box)].shape[:2]
    left, top = np.clip(box[:2], 0, MARGIN).tolist()
    box = left, top, left + wide, top + tall
    key = hashlib.sha1(f"{window.shape} {box}".encode() + window.tobytes(), usedforsecurity=False).digest()
    if (reading := _read_before.get(key)) is None:
        reading = _read_before[key] = _read(window.astype(np.float32), box)
    return reading


def _read(window: np.ndarray, box: Box) -> Reading:
    ink, surface = _ink(window, box)
    _erase_rules(ink, box)
    crowded = _goes_on_outside(ink, box)
    for erase in (_erase_neighbours, _erase_icons, _erase_caret):
        erase(ink, box)
        if ink[region(box)].max() <= FAINTEST:
            too_faint = (ink[region(grown(box, -2 * MARGIN))] > INK * 0.8).sum() > SHORTEST_RULE
            return Reading("", INCOMPLETE if too_faint else 1.0)
    ink *= spread((ink > FAINTEST).view(np.uint8), 1)  # or else a faint border would count beside pale text
    ink /= ink[region(box)].max()
    lines = [_read_line(line) for line in _lines(ink)]
    texts = [line.text for line in lines]
    others = [[*texts[:i], other, *texts[i + 1 :]] for i, line in enumerate(lines) for other in line.alternatives]
    text, confidence = _joined(texts), min(line.confidence for line in lines)
    if re.search(r"…|\.\.\.|[-—][ |]*\+$", text) or crowded or _is_cut(ink, surface, window):  # "- +" is a spinner
        confidence = min(confidence, INCOMPLETE)
    return Reading(text, confidence, tuple(map(_joined, others)))


def _joined(lines: list[str]) -> str:
    return "".join(line if re.search(r"\w-$", line) else line + " " for line in lines).strip()


def _read_line(ink: np.ndarray) -> Reading:
    tall, wide = ink.shape
    if wide >= max(3, LONG * tall) and tall < LOWEST_SURFACE and (ink > TRACE)[:, 1:-1].all():
        # With nothing beside it, the model cannot tell how large a dash is. A hyphen is the stubbiest.
        return Reading("-", 0.9) if wide <= max(5, 4.5 * tall) else Reading("-", 0.5, ("—", "_"))
    (text, confidence), *others = transcripts(ink).items()
    if min(tall, wide) >= LOWEST_SURFACE and (ink > SOLID)[_rim(np.ones(ink.shape, bool))].mean() > 0.8:
        confidence = min(confidence, INCOMPLETE)  # a patch of colour that was not lifted, and hides small marks
    return Reading(text, confidence if text else 0.0, tuple(other for other, p in others[:4] if other and p > UNSEEN))


def _ink(window: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's contrast to the surface behind it; and a mask of the field or cell that fills the box, if one does.

    Cells, fields, buttons, badges and selections are all surfaces. The smallest one under a pixel counts.
    """
    flats, field = _flat_regions(window, box), np.ones(window.shape[:2], bool)
    ink = np.abs(window - np.median(window[_rim(field, MARGIN)], axis=0)) @ LUMA
    if flats:  # a caret or a selection may cut a field into several regions
        whole = np.any(flats, axis=0)
        hull, least = _hull(whole), HALF_CLOSED if width(box) > LONG * height(box) else CLOSED
        if hull[region(box)].mean() > 0.5 and _squareness(hull) > CLOSED and _closure(whole, hull) > least:
            field, ink = _interior(hull), _contrast(window, flats[0], hull)
    for flat in flats:
        letters, inked = _contrast(window, flat, hull := _hull(flat)), ink > FAINTEST
        is_paper = inked[flat].mean() < 0.5
        if not (is_paper and hull[_rim(field)].any()) and _is_surface(flat, hull, letters > FAINTEST, is_paper):
            _erase_surface(ink, hull)
            ink += letters * (max(1, ink.max() / letters.max()) if letters.max() > FAINTEST else 1)
    for top, bottom in spans((ink > FAINTEST).sum(1) > np.maximum(0.95 * field.sum(1), 2 * NARROWEST_SURFACE)):
        ink[top:bottom] *= bottom - top >= LOWEST_SURFACE  # a rule is erased, and a surface that was missed is not
    ink[:, (ink > FAINTEST).sum(0) >= np.maximum(field.sum(0), LOWEST_CARET + 1)] = 0
    _erase_squiggle(ink, window)
    return ink, field


def _flat_regions(window: np.ndarray, box: Box) -> list[np.ndarray]:
    """A mask for each region of one colour in the box that has room for a letter, the largest first."""
    # Pixels on even places, and the links between them on odd ones: paper stays whole through a gap of one pixel.
    grid = np.zeros((2 * len(window) - 1, 2 * window.shape[1] - 1), np.uint8)
    grid[::2, ::2] = 1
    grid[::2, 1::2] = largest_channel(np.abs(np.diff(window, axis=1))) <= OUTLINE
    grid[1::2, ::2] = largest_channel(np.abs(np.diff(window, axis=0))) <= OUTLINE
    _, labels, stats, _ = cv2.connectedComponentsWithStats(grid, connectivity=4)
    labels, (x, y, w, h) = labels[::2, ::2], (stats[:, :4].T + 1) // 2
    shared = (np.minimum(x + w, box[2]) - np.maximum(x, box[0])) * (np.minimum(y + h, box[3]) - np.maximum(y, box[1]))
    counts = np.bincount(labels[region(box)].ravel(), minlength=len(stats))
    broad = (w >= NARROWEST_SURFACE) & (h >= LOWEST_SURFACE) & (counts > 0.3 * np.abs(shared))
    return [labels == label for label in np.argsort(-w * h, kind="stable") if broad[label]]


def _contrast(window: np.ndarray, flat: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """How far each pixel of a hull is from a flat region's colour. That is taken by rows, as a button is shaded."""
    paper = np.tile(np.median(window[flat], axis=0), (len(window), 1))
    for row in np.flatnonzero(flat.sum(1) > flat.sum(1).max() / 4):
        paper[row] = np.median(window[row, flat[row]], axis=0)
    return np.abs(window - paper[:, None]) @ LUMA * _interior(hull)


def _is_surface(flat: np.ndarray, hull: np.ndarray, marks: np.ndarray, is_paper: bool) -> bool:
    """Whether a flat region lies behind its marks, and is not the body or the hole of a large letter."""
    x, y, wide, tall = cv2.boundingRect(hull.view(np.uint8))
    square, closed, filled = _squareness(hull), _closure(flat, hull), flat[hull].mean()
    rows = flat[y : y + tall].sum(1) / hull[y : y + tall].sum(1)
    is_open = min(rows[:2].max(), rows[-2:].max()) < ALONG  # as an "m" or a "u" is
    if square < ROUNDEST or closed < HALF_CLOSED or filled < 0.3 or (is_open and not is_paper):
        return False
    if wide > LONG * tall:  # a bar of colour with nothing on it is a mark
        return bool(is_paper or marks.any())
    if wide < 0.95 * tall and not flat[y, x] & flat[y, x + wide - 1] & flat[y + tall - 1, x + wide - 1]:
        return False  # only a selection is this narrow, and it has sharp corners
    has_letter = any(h > max(LOWEST_LETTER, tall / 4) for _, (_, _, _, h) in _parts(marks))
    is_filled = filled > 0.65 or (square == 1 and wide > 1.2 * tall)
    return bool(has_letter and closed > CLOSED and is_filled and not (is_paper and square == 1))  # not "回"


def _erase_surface(ink: np.ndarray, hull: np.ndarray) -> None:
    """Erase a surface and the lines along it. Only a selection, with its sharp corners, has letters close by."""
    x, y, wide, tall = cv2.boundingRect(hull.view(np.uint8))
    box = x, y, x + wide, y + tall
    lines = runs(ink > OUTLINE, round(ALONG * wide), 1) | runs(ink > OUTLINE, 1, round(ALONG * tall))
    ink[region(grown(box, THICKEST_RULE + 1))] *= lines[region(grown(box, THICKEST_RULE + 1))] == 0
    ink[region(grown(box, 2 * (_squareness(hull) < 1)))] = 0


def _erase_squiggle(ink: np.ndarray, window: np.ndarray) -> None:
    """A spell-checker's mark: a low band of red, under text that is not red."""
    inked = ink > FAINTEST
    red = inked & (window[..., 0] - window[..., 1:].max(2) > FAINTEST)
    for top, bottom in spans(red.sum(1) > 0.6 * inked.sum(1)):
        above = slice(max(0, top - 4 * (bottom - top)), top)
        if 2 <= bottom - top < 0.6 * inked.any(1).sum() and red[above].sum() < 0.4 * inked[above].sum():
            ink[top - 1 : bottom + 1][red[top - 1 : bottom + 1]] = 0


def _erase_rules(ink: np.ndarray, box: Box) -> None:
    """Thin lines, solid or dotted, that run the length of the box; and the grip in a text area's corner."""
    labels, stats = cv2.connectedComponentsWithStats((ink > FAINTEST).view(np.uint8), connectivity=4)[1:3]
    dots = (stats[:, 2:4].max(1) <= 2)[labels].view(np.uint8)
    for along, length in (((1, 5), (max(SHORTEST_RULE, width(box) // 2), 1)), ((5, 1), (1, LOWEST_CARET + 4))):
        ink[runs(cv2.dilate(dots, np.ones(along, np.uint8)), *length) > 0] = 0
    strongest = ink.max()
    for own, (x, y, w, h) in _parts(ink > FAINTEST):
        at_side = min(x, ink.shape[1] - x - w) < 2 * MARGIN
        at_edge = at_side or min(y, len(ink) - y - h) < 2 * MARGIN
        level = h <= THICKEST_RULE and w >= max(SHORTEST_RULE, 0.8 * width(box))
        upright = at_side and w <= THICKEST_RULE and h >= max(LOWEST_CARET + 5, height(box) - 1)
        speck = at_edge and min(w, h) <= 2 and ink[own].max() < 0.8 * SOLID * strongest
        in_corner = height(box) > 3 * h and max(box[2] - x - w, box[3] - y - h) <= 4
        grip = in_corner and own.sum() <= w * h / 2 and np.rot90(own[y : y + h, x : x + w]).diagonal().all()
        if level or upright or speck or grip:
            ink[own] = 0


def _erase_neighbours(ink: np.ndarray, box: Box) -> None:
    """What lies outside the box, or reaches in from the line above or below. An underscore may hang just outside."""
    for own, (x, y, w, h) in _parts(ink > FAINTEST):
        intrudes = (y == 0 < box[1] and h <= box[1] + 2) or (y + h == len(ink) > box[3] and y >= box[3] - 2)
        underscore = y == box[3] and w > 2 * h and box[0] <= x < box[2] - w + 2
        if intrudes or not (underscore or own[region(box)].any()):
            ink[own] = 0


def _erase_icons(ink: np.ndarray, box: Box) -> None:
    """An arrow, a spinner or an icon that stands apart, at the right or the left end of the box."""
    mask = ink > max(FAINTEST, TRACE * ink.max())
    blobs = spans(np.convolve(mask.any(0), (1, 1, 1), "same") > 0)  # an icon may have a gap of two pixels
    for (start, end), at_end in ((blobs[-1], True), (blobs[0], False)):
        left, right = start + np.flatnonzero(mask[:, start:end].any(0))[[0, -1]] + (0, 1)
        top, bottom = np.flatnonzero(mask[:, left:right].any(1))[[0, -1]] + (0, 1)
        wide, tall, rest = right - left, bottom - top, mask.copy()
        rest[:, left:right] = False
        letters = np.array([stats for _, stats in _parts(rest)]).reshape(-1, 4)
        size = np.percentile(letters[:, 3], 80) if len(letters) else tall
        room = box[2] - right if at_end else left - box[0]
        gaps = np.maximum(letters[:, 0] - right, left - letters[:, 0] - letters[:, 2])
        gap = gaps.min(initial=width(box) - wide - room)
        apart = len(letters) > 0 and gap > APART * size
        border = apart and at_end and room <= MARGIN + 1 and wide <= THICKEST_RULE and abs(tall - size) > 2
        at_side = room <= max(2 * wide, APART * size, height(box)) and gap >= SPACE * min(size, tall)
        if not border and not (at_side and LOWEST_LETTER <= wide <= 2.6 * tall):
            continue
        in_line = (letters[:, 1] + letters[:, 3] == bottom).any() and top >= letters[:, 1].min() - 1
        letter_like = wide < 0.75 * tall or (in_line and (tall < size or wide < 0.85 * tall or gap < size / 2))
        icon_sized = len(letters) > 0 and tall >= SMALLEST and max(wide, tall) <= LARGEST_ICON * size
        arrow = at_end and _is_arrow(mask[top:bottom, left:right])
        if border or arrow or (icon_sized and (apart or not letter_like) and not _is_text(ink[:, left:right], apart)):
            ink[:, max(0, left - 1) : right + 1] = 0
            mask = rest if len(letters) else mask  # the other end is judged without it


def _is_text(ink: np.ndarray, apart: bool) -> bool:
    """The model reads an icon as nothing, as a symbol, or as one of a few characters."""
    found = transcripts(_trimmed(ink), looks=1)
    text = next(iter(found))
    odds = sum(p for other, p in found.items() if other.lower().replace("0", "o") == text.lower().replace("0", "o"))
    if len(text) != 1:
        return bool(text)
    if text in ICON_LIKE:
        return text.isascii() and not apart and odds > 0.6
    return odds > 0.6 if re.fullmatch("[!-~¢-ž€]", text) else odds > SURE and text.isalpha()


def _is_arrow(mask: np.ndarray) -> bool:
    """A chevron flatter than a "v", a solid triangle that points down, or a spinner's pair."""
    (tall, wide), filled = mask.shape, mask.sum(1)
    spread = np.where(filled, wide - mask.argmax(1) - mask[:, ::-1].argmax(1), 0)
    if tall < 3 or spread[-1] > 0.45 * wide or abs(np.flatnonzero(mask[-1]).mean() - (wide - 1) / 2) > 1:
        return False
    if not filled.all():
        mirrored = np.abs(filled - filled[::-1]).mean() < 1.2
        return bool(mirrored and spread[0] <= 0.45 * wide and spread.max() >= 0.8 * wide)
    tapers = np.abs(spread - np.linspace(wide, 1, tall)).mean() < 0.2 * wide
    return bool(tapers and (wide >= 1.3 * tall or (wide >= 0.9 * tall and (filled == spread).all())))


def _erase_caret(ink: np.ndarray, box: Box) -> None:
    """A thin, even bar from over the letters to under the baseline. Unlike a "|" it has no room of its own."""
    # Qt's caret inverts the strokes that it crosses, which leaves holes in it.
    solid, bridge = (ink > ink.max() / 2).view(np.uint8), np.ones((5, 1), np.uint8)
    bars = runs(cv2.morphologyEx(solid, cv2.MORPH_CLOSE, bridge, borderValue=0), 1, LOWEST_CARET) > 0
    found = [(int(x), start, end) for x in np.flatnonzero(bars.any(0)) for start, end in spans(bars[:, x])]
    for _, top, bottom in sorted({(start - end, start, end) for _, start, end in found})[:3]:
        columns = [x for x, *rows in found if rows == [top, bottom]]
        _erase_bar(ink, top, bottom, columns[0], columns[-1] + 1)


def _erase_bar(ink: np.ndarray, top: int, bottom: int, left: int, right: int) -> None:
    """Erase this upright stroke unless it is part of a letter, and mend the letters that it covered."""
    tall = bottom - top
    bar, rest = ink[top:bottom, left:right], ink[top:bottom] / ink.max()
    rest[:, left:right] = 0
    if right - left > 1 + tall // 14 or abs(bar[0].max() - bar[-1].max()) > 0.1 * ink.max():
        return
    broken = bar.min() < ink.max() / 2
    if rest.max() <= TRACE:
        if not broken and tall >= LOWEST_CARET * (right - left):  # an "l" this tall would be thicker
            bar[:] = 0
        return
    sides, used = np.pad(rest, ((0, 0), (1, 1)))[:, [left, right + 1]], (rest > SOLID).any(0)
    cap, base = guide_lines(rest)
    bowl = rest[:2].sum(1).max() > 0.4 * rest[:base].sum(1).mean() and sides[: tall // 4, 1].max() > SOLID
    letter = cap == 0 and (bowl or sides[[0, 1, -2, -1]].max() > SOLID)  # such as "p", "J" and "["
    letter |= cap <= 2 and (sides.min(1) > SOLID).sum() > 2 + tall // 8  # "$"
    letter |= cap == 0 and top > 2 and (ink[top - 3 : top] > SOLID * ink.max()).any(1).all()  # under taller letters
    letter |= broken and (cap == 0 or sides[[0, -2, -1]].max() > TRACE)
    room = 3 if cap <= 1 else tall // 3
    spaced = not used[max(0, left - room) : right + room].any() and used[:left].any() and used[right:].any()
    if tall >= max(base + 2, CARET * (base - cap)) and not letter and not spaced:
        bar[:] = ink.max() - bar if broken else ink.max() * sides.min(1, keepdims=True)


def _lines(ink: np.ndarray) -> list[np.ndarray]:
    """Each line of text, without its underline. Dots and accents go to the nearest line."""
    stats = np.array([stats for _, stats in _parts(ink > TRACE)])
    tops, heights, cores = stats[:, 1], stats[:, 3], np.zeros(len(ink), bool)
    for top, tall in zip(tops, heights, strict=True):
        cores[top + tall // 4 : top + tall - tall // 4] |= tall >= max(LOWEST_LETTER, 0.45 * np.percentile(heights, 90))
    inked, cuts = ink.sum(1) / ink.sum(1).max(), []
    for (_, start), (end, _) in pairwise(spans(cores)):
        rows = np.arange(start, end)  # the emptiest row, and of several the middle one
        cut = rows[np.argmin(inked[rows] + np.abs(rows - (start + end) / 2) / 1000)]
        cuts += [cut] if inked[cut] < TRACE else []
    return [_trimmed(_without_underline(_trimmed(line))) for line in np.split(ink, cuts)]


def _without_underline(ink: np.ndarray) -> np.ndarray:
    """An underline has letters above it, and an underscore has not. Descenders may cross it, or break it up."""
    mask, tall = ink > TRACE, len(ink)
    labels, stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[1:3]
    thin, letters = mask & (stats[labels, 3] <= 1 + tall // 10), mask & (stats[labels, 3] >= LOWEST_LETTER)
    rules = np.zeros_like(mask)
    for row in range(max(LOWEST_LETTER, int(0.6 * tall)), tall):
        for start, end in spans(mask[row]):
            run, covered = ink[row, start:end], letters[: row - 2, start:end].any(0).mean() >= 0.5
            long = end - start >= (4 if thin[row, start] else 1.2 * tall)
            rules[row, start:end] = long and covered and (np.abs(run - np.median(run)) < 0.03).mean() > 0.6
    if not rules.any():
        return ink
    base = guide_lines(ink * ~rules)[1]
    clear = (rules & thin).any(1) | (rules.sum(1) > 3 * tall)  # or else it may be the bar of a "44"
    for top, bottom in spans(rules.any(1) & (np.arange(tall) + clear > base)):
        crossing = np.minimum(ink[top - 1], ink[bottom] if bottom < tall else ink[top - 1] * (top > base))
        for row in range(top, bottom):
            for start, end in spans(mask[row]):
                crumb = thin[row, start] and (end - start < 4 or mask[:base, start:end].any(0).mean() > 0.3)
                if rules[row, start] or crumb:
                    run = ink[row, start:end]
                    run[:] = np.where(run > np.median(run) + TRACE, run, crossing[start:end])
    return ink


def _goes_on_outside(ink: np.ndarray, box: Box) -> bool:
    """Whether a side of the box passes between two letters of a word. A box may be one pixel short."""
    left, top, right, bottom = box
    inked = ink[top:bottom].max(0) > max(FAINTEST, SOLID * ink[region(box)].max())
    before = inked[: max(0, left - 1)].any() and inked[left : left + MARGIN].any()
    return bool(before or (inked[right + 1 :].any() and inked[max(0, right - MARGIN) : right].any()))


def _is_cut(ink: np.ndarray, surface: np.ndarray, window: np.ndarray) -> bool:
    """Whether letters run out of the window or into a border, or fill a field from end to end."""
    x, _, wide, _ = cv2.boundingRect((ink > SOLID).view(np.uint8))
    left, _, room, tall = cv2.boundingRect(surface.view(np.uint8))
    before, after = x - left, left + room - x - wide
    if after <= 0 or (before <= 0 and ink[:, x].sum() > 2) or max(ink[0].max(), ink[-1].max()) > SOLID:
        return True
    outside = _rim(np.ones_like(surface))
    is_field = not surface[outside].any() and np.ptp(window[outside], axis=0).max() <= FAINTEST and room > 3.5 * tall
    return bool(is_field and max(before, after) < tall / 2 and after <= before + tall / 5)


def _parts(mask: np.ndarray) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Each connected part's own mask, with its left, top, width and height."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return ((labels == i, stats[i, :4].tolist()) for i in range(1, count))


def _trimmed(ink: np.ndarray) -> np.ndarray:
    x, y, wide, tall = cv2.boundingRect((ink > TRACE * ink.max()).view(np.uint8))
    return ink[y : y + tall, x : x + wide] / ink.max()


def _hull(mask: np.ndarray) -> np.ndarray:
    """The convex hull; or the whole box, if three of its corners are sharp, since a letter may cover the fourth."""
    x, y, wide, tall = cv2.boundingRect(mask.view(np.uint8))
    if mask[y : y + tall : tall - 1, x : x + wide : wide - 1].sum() >= 3:
        return np.outer(mask.any(1), mask.any(0))
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, 1) > 0


def _closure(flat: np.ndarray, hull: np.ndarray) -> float:
    """The share of a hull's rim that is within a pixel of the flat region."""
    return float(spread(flat.view(np.uint8), 1)[_rim(hull)].mean())


def _squareness(hull: np.ndarray) -> float:
    return float(hull.sum() / (hull.any(0).sum() * hull.any(1).sum()))


def _rim(mask: np.ndarray, depth: int = 1) -> np.ndarray:
    return mask > cv2.erode(mask.view(np.uint8), None, iterations=depth, borderValue=0)


def _interior(hull: np.ndarray) -> np.ndarray:
    """A rounded hull without its rim, whose blur would be read as brackets."""
    return hull if _squareness(hull) == 1 else hull & ~_rim(hull)
