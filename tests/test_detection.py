"""Finding and reading the lines of drawn screens: dense, lossy, busy and large."""

import io
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from memw_nb.errors import MemwError
from memw_nb.perception import glyphs, network, ocr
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


def test_a_first_row_with_no_rule_above_it_has_its_cells_apart():
    image, written = sheet((400, 140), 5, [round(font().getlength(value)) + 7 for value in VALUES])
    ImageDraw.Draw(image).line((0, 20, 400, 20), "white")
    assert texts(image) == written


@pytest.mark.parametrize(("dash", "period"), [(1, 2), (3, 5)])
def test_dotted_and_dashed_borders_part_cells(dash, period):
    y, x = np.mgrid[:69, :249]
    border = (y % 34 == 0) & (x % period < dash) | (x % 62 == 0) & (y % period < dash)
    image = Image.fromarray(np.pad(np.where(border, 120, 255).astype(np.uint8), 9, constant_values=255)).convert("RGB")
    cells = [(16 + 62 * column, 18 + 34 * row, f"{row + 1}04.{column}5") for row in range(2) for column in range(4)]
    assert texts(written_on(image, *cells, points=14)) == [text for _, _, text in cells]


def test_columns_without_a_rule_are_parted_by_more_than_a_space():
    placed = [(10, 10, "plain text document"), (20 + font(15).getlength("plain text document"), 10, "873 bytes")]
    assert texts(written_on(Image.new("RGB", (300, 40), "white"), *placed)) == ["plain text document", "873 bytes"]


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


def written_on(image, *placed, colour="black", points=15):
    for x, y, text in placed:
        ImageDraw.Draw(image).text((x, y), text, colour, font(points))
    return image


def as_jpeg(image, quality):
    image.save(saved := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(saved).convert("RGB")


def form():
    image = Image.new("RGB", (480, 200), "#f6f5f4")
    ImageDraw.Draw(image).rectangle((4, 32, 475, 52), "#b8234a")
    ImageDraw.Draw(image).rounded_rectangle((20, 122, 100, 154), 4, "#f6f5f4", "#dcdad8")
    written_on(image, (60, 34, "Careful: this cannot be undone"), colour="white", points=13)
    return written_on(image, (10, 2, "Help"), (20, 82, "Name of the folder"), (38, 130, "Cancel"), points=13)


def wallpaper(size=(480, 320)):
    noise = np.random.default_rng(0).integers(0, 150, (size[1] // 5, size[0] // 5, 3), np.uint8)
    return Image.fromarray(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC))


@pytest.fixture
def model_runs(monkeypatch):
    crops, run = [], network._run_model
    monkeypatch.setattr(network, "_run_model", lambda crop, scale: crops.append(crop) or run(crop, scale))
    return crops


@pytest.mark.parametrize("cropped", [0, 3])
@pytest.mark.parametrize("quality", [60, 75, 90])
def test_a_jpeg_has_the_texts_and_the_button_of_its_original(quality, cropped):
    lossy = as_jpeg(form(), quality).crop((cropped, cropped, 480, 200))
    assert texts(lossy) == ["Help", "Careful: this cannot be undone", "Name of the folder", "Cancel"]
    button = np.array([20, 122, 100, 154]) - cropped
    assert any(np.abs(button - box).max() <= 3 for box in detect(np.asarray(lossy)).surfaces)


def test_a_clean_screen_is_neither_smoothed_nor_given_to_the_model(model_runs):
    for image in (form(), sheet((700, 300), 12, [42] * 16)[0]):
        pixels = np.asarray(image)
        assert detect(pixels).edges.pixels is pixels
    assert not model_runs


def test_text_on_a_photograph_is_read_and_the_photograph_is_not():
    found = texts(
        written_on(wallpaper(), (40, 60, "Recycle Bin"), (200, 200, "Annual report"), colour="white", points=18)
    )
    assert [text for text in found if text] == ["Recycle Bin", "Annual report"]
    assert len(found) < 10


def test_the_model_sees_a_wallpaper_once_whatever_its_window_shows(model_runs):
    for status in ("Copying", "Finished"):
        image = wallpaper((640, 400))
        image.paste(written_on(form(), (200, 100, status), points=13), (80, 100))
        assert {status, "Name of the folder", "Cancel"} <= set(texts(image))
    assert len(model_runs) == 1


def test_a_speckled_wallpaper_is_not_taken_for_thousands_of_icons():
    specks = cv2.resize(np.random.default_rng(0).random((150, 225)), (900, 600), interpolation=cv2.INTER_CUBIC) > 0.8
    image = Image.fromarray(specks).convert("RGB")
    image.paste(form(), (200, 200))
    found = texts(image)
    assert {"Name of the folder", "Cancel"} <= set(found)
    assert len(found) < 200


def test_text_on_a_gradient():
    ramp = np.linspace((255, 0, 100), (0, 60, 220), 200).astype(np.uint8)
    image = Image.fromarray(ramp[np.add.outer(np.arange(80), np.arange(240) // 2)])
    assert texts(written_on(image, (20, 30, "Welcome back"), colour="white")) == ["Welcome back"]


@pytest.mark.parametrize(("text", "points"), [("12:45", 150), ("Not found", 70)])
def test_very_large_type(text, points):
    image = Image.new("RGB", (520, 400), "white")
    image.paste(form())
    assert texts(written_on(image, (20, 210, text), points=points))[-2:] == ["Cancel", text]


def test_a_narrow_letter_that_was_read_beside_its_mark_is_no_icon():
    marks = [(42, 13, 57, 32), (57, 12, 63, 37), (66, 17, 78, 32), (81, 17, 93, 32)]
    assert not glyphs._stands_out(marks, 1, "", chinese=False, unit=10)
