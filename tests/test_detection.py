"""Finding and reading the lines of drawn screens: dense, lossy, busy and large."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from memw_nb.errors import MemwError
from memw_nb.perception import glyphs, ocr
from memw_nb.perception.detection import detect
from memw_nb.perception.edges import find_edges, near_pairs
from memw_nb.perception.glyphs import read_lines
from memw_nb.perception.shapes import find_panels

DEJAVU = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
VALUES = ["7", "-5", "1", "+3", "0", "-12.50", "Rome", "4"]


def font(points=13):
    return ImageFont.truetype(DEJAVU, points)


def texts(image):
    parts = read_lines(detect(np.asarray(image)))
    return [part.text for part in sorted(parts, key=lambda part: ((part.box[1] + part.box[3]) // 40, part.box[0]))]


def sheet(size, rows, widths, spacing=0):
    """A button over a grid whose rows are 20 pixels high; and all their texts, in reading order."""
    image, written = Image.new("RGB", size, "white"), ["New"]
    draw, face = ImageDraw.Draw(image), font()
    draw.text((10, 2), "New", "black", face)
    for top in range(20, 20 * rows + 1, 20):
        left = 4
        for column, width in enumerate(widths):
            written.append(VALUES[column % len(VALUES)])
            draw.rectangle((left, top, left + width, top + 20 - spacing), outline="grey")
            draw.text((left + 3, top + 2), written[-1], "black", face)
            left += width + spacing
    return image, written


def test_a_full_4k_spreadsheet_is_read_whole():
    image, written = sheet((3840, 2160), 106, [79] * 48)
    assert texts(image) == written


@pytest.mark.parametrize("spacing", [0, 3])
def test_tight_cells_keep_their_signs_and_stay_apart(spacing):
    image, written = sheet((400, 140), 5, [round(font().getlength(value)) + 5 for value in VALUES], spacing)
    assert texts(image) == written


def test_adjacent_buttons_stay_apart():
    image, left, labels = Image.new("RGB", (400, 80), "white"), 8, ["Save", "Delete 2021", "12", "34", "OK"]
    for label in labels:
        right = left + round(font().getlength(label)) + 14
        ImageDraw.Draw(image).rounded_rectangle((left, 20, right, 40), 2, "#efefef", "#767676")
        ImageDraw.Draw(image).text((left + 7, 22), label, "black", font())
        left = right + 1
    assert texts(image) == labels


def test_too_many_texts_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(glyphs, "MAX_LINES", 20)
    monkeypatch.delattr(ocr, "read")
    with pytest.raises(MemwError, match="41 separate texts and icons, and at most 20"):
        texts(sheet((700, 140), 5, [79] * 8)[0])


def test_every_panel_of_hundreds_is_found():
    image = Image.new("RGB", (2000, 1000), "white")
    for x in range(10, 1900, 110):
        for y in range(10, 900, 60):
            ImageDraw.Draw(image).rectangle((x, y, x + 90, y + 45), "silver")
    assert len(find_panels(find_edges(np.asarray(image)))) >= 18 * 15


@given(st.lists(st.tuples(*[st.integers(0, 60)] * 2, *[st.integers(1, 30)] * 2, st.integers(0, 9)), max_size=12))
def test_near_pairs_are_those_that_all_pairs_would_give(rows):
    boxes = np.array([(x, y, x + w, y + h) for x, y, w, h, _ in rows]).reshape(-1, 4)
    reach = np.array([row[4] for row in rows])
    gaps = np.maximum(boxes[:, None, :2], boxes[:, :2]) - np.minimum(boxes[:, None, 2:], boxes[:, 2:])
    near = (gaps[..., 0] <= np.maximum.outer(reach, reach)) & (gaps[..., 1] <= 2)
    assert near_pairs(boxes, reach, 2).tolist() == np.argwhere(np.triu(near, 1)).tolist()
