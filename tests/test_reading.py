"""Exact reading: a value comes back to the character, or with a doubt."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from memw_nb.perception import reading
from memw_nb.perception.cache import Recent
from memw_nb.perception.reading import Reading, read_boxes

FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")
BOX, X, Y = (10, 10, 250, 38), 18, 16
BLUE = "#308cc6"


class Field:
    """A bordered field with a text in it, on which a test draws what else a program would."""

    def __init__(self, text, font="DejaVuSans", size=14, ink="black", paper="white", box=BOX):
        self.text, self.box, self.font = text, box, ImageFont.truetype(FONTS / f"{font}.ttf", size)
        self.image = Image.new("RGB", (300, 90), "#efefef")
        self.draw = ImageDraw.Draw(self.image)
        self.draw.rectangle((*box[:2], box[2] - 1, box[3] - 1), paper, "#767676")
        self.draw.text((X, Y), text, ink, self.font)

    def x(self, letters=None):
        return X + round(self.font.getlength(self.text[:letters]))

    def read(self, box=None):
        return read_boxes(np.asarray(self.image), [box or self.box])[0]

    def sure_text(self, box=None):
        reading = self.read(box)
        assert reading.sure, reading
        return reading.text


VALUES = ["-5", "+3", "-", "7", "0", "10.50", "1,234.00", "007", "1000000", "Oak shelf 2", "2024-03-01 09:05"]
VALUES += ["Zoë Müller", "São Paulo", "unit_price", "ada.king@example.org", "$120.50", "(12.50)", ""]


@pytest.mark.parametrize("text", VALUES)
@pytest.mark.parametrize("look", [{}, {"font": "DejaVuSansMono", "size": 11, "ink": "#ddd", "paper": "#202124"}])
def test_a_field_is_read_exactly(text, look):
    assert Field(text, **look).sure_text() == text


@pytest.mark.parametrize("text", ["8", "10", "-0.5", "Total"])
def test_a_tight_box_round_bold_type(text):
    field = Field(text, "DejaVuSans-Bold", 16)
    assert field.sure_text(field.draw.textbbox((X, Y), text, field.font)) == text


@pytest.mark.parametrize(("text", "at"), [("Rome", 4), ("Rome", 0), ("Rome", 2), ("101", 3), ("", 0)])
def test_a_caret_is_no_letter(text, at):
    field = Field(text)
    field.draw.line((field.x(at), Y, field.x(at), Y + 16), "black")
    assert field.sure_text() == text


@pytest.mark.parametrize("text", ["Oak frame", "copy jug", "447"])
def test_a_links_underline_is_no_underscore(text):
    field = Field(text, ink="#0000ee")
    field.draw.line((X, Y + 14, field.x(), Y + 14), "#0000ee")
    assert field.sure_text() == text


def test_a_spell_checkers_squiggle():
    field = Field("Tromso fjord")
    field.draw.line([(x, Y + 15 + x % 4) for x in range(X, field.x(), 2)], "red")
    assert field.sure_text() == "Tromso fjord"


@pytest.mark.parametrize("letters", [3, 6])
def test_selected_text(letters):
    field = Field("286.37")
    field.draw.rectangle((X, Y, field.x(letters) - 1, Y + 16), BLUE)
    field.draw.text((X, Y), field.text[:letters], "white", field.font)
    assert field.sure_text() == "286.37"


@pytest.mark.parametrize("text", ["Office", "Edit", "701"])
@pytest.mark.parametrize("radius", [0, 4, 12])
@pytest.mark.parametrize(
    ("ink", "fill", "border"), [("#409eff", "#ecf5ff", "#d9ecff"), ("white", "#f56c6c", "#fab6b6")]
)
def test_a_badge_in_a_cell_is_read_without_its_border(text, radius, ink, fill, border):
    cell = Field("", box=(10, 5, 250, 50))
    cell.draw.rounded_rectangle((30, 14, 50 + cell.font.getlength(text), 39), radius, fill, border)
    cell.draw.text((40, 18), text, ink, cell.font)
    assert cell.sure_text() == text


def test_a_spinners_buttons_are_not_taken_for_its_value():
    field = Field("2.50")
    field.draw.text((200, Y), "\u2212   +", "black", field.font)
    assert not field.read().sure or field.read().text == "2.50"


def test_a_selected_cell_with_a_dotted_focus_mark():
    field = Field("-86", ink="white", paper=BLUE)
    field.draw.point([(x, y) for x in range(11, 249, 2) for y in (11, 36)], "orange")
    field.draw.point([(x, y) for x in (11, 248) for y in range(11, 37, 2)], "orange")
    assert field.sure_text() == "-86"


@pytest.mark.parametrize("icon", ["chevron", "triangle", "spinner", "calendar"])
def test_an_icon_at_the_side(icon):
    field = Field("42")
    if icon == "chevron":
        field.draw.line([(232, 21), (237, 26), (242, 21)], "black", 2)
    elif icon == "calendar":
        field.draw.rectangle((231, 18, 242, 30), None, "black")
        field.draw.rectangle((231, 18, 242, 21), "black")
    else:
        field.draw.polygon([(233, 25), (241, 25), (237, 29)], "black")
    if icon == "spinner":
        field.draw.polygon([(233, 21), (241, 21), (237, 17)], "black")
    assert field.sure_text() == "42"


def test_a_digit_at_the_side_is_no_icon():
    field = Field("Oak")
    field.draw.text((234, Y), "8", "black", field.font)
    assert field.read().text == "Oak 8"


@pytest.mark.parametrize(("lines", "text"), [("Oak frame\n1,200", "Oak frame 1,200"), ("2023-03-\n15", "2023-03-15")])
def test_wrapped_lines_are_joined(lines, text):
    assert Field(lines, box=(10, 10, 250, 60)).sure_text() == text


@pytest.mark.parametrize("text", ["Ian Okafor", "Invoice 101", "lamp", "Oslo"])
def test_look_alikes_that_the_pixels_or_the_word_settle(text):
    assert Field(text, size=16).sure_text() == text


@pytest.mark.parametrize("text", ["7I42", "x"])
def test_look_alikes_that_nothing_settles_are_a_doubt(text):
    reading = Field(text).read()
    assert not reading.sure
    assert text in (reading.text, *reading.alternatives)


def test_a_word_whose_case_shows_only_in_its_size_is_a_doubt():
    assert not Field("sox").read().sure


@pytest.mark.parametrize("box", [(10, 10, 48, 38), (10, 10, 45, 38), (27, 10, 250, 38), (10, 10, 250, 23)])
def test_text_that_the_box_cuts_is_a_doubt(box):
    assert not Field("1234567").read(box).sure


@pytest.mark.parametrize("text", ["Leave it with…", "Leave it with..."])
def test_elided_text_is_a_doubt(text):
    assert not Field(text).read().sure


def test_text_that_overflows_its_field_is_a_doubt():
    field = Field("Leave the parcel with the porter, please")
    field.draw.rectangle((243, 11, 248, 36), "white")
    field.draw.rectangle((250, 0, 300, 90), "#efefef")
    field.draw.line((249, 10, 249, 37), "#767676")
    assert not field.read().sure


def test_text_too_faint_to_read_is_not_an_empty_field():
    assert not Field("1,234.00", ink="#eaeaea").read().sure


@pytest.mark.parametrize("box", [(400, 0, 450, 20), (-50, -50, -5, -5), (20, 20, 20, 30), (60, 30, 20, 10)])
def test_a_box_without_pixels_is_a_doubt(box):
    assert Field("5").read(box) == Reading("", 0.0)


def test_readings_keep_their_order_and_are_remembered_until_a_purge(monkeypatch):
    pixels, boxes = np.asarray(Field("673.25").image), [(100, 12, 200, 36), BOX]
    assert list(map(str, read_boxes(pixels, boxes))) == ["", "673.25"]
    monkeypatch.setattr(reading, "transcripts", lambda ink: {"again": 1.0})
    assert read_boxes(pixels, boxes)[1].text == "673.25"
    Recent.clear_all()
    assert read_boxes(pixels, boxes)[1].text == "again"
    Recent.clear_all()


@pytest.mark.parametrize("size", [30, 33, 36])
@pytest.mark.parametrize("text", ["Olive", "Leesa", "Dorothy", "Ben Zinman"])
def test_a_round_bold_letter_is_no_badge(text, size):
    assert Field(text, "DejaVuSans-Bold", size, box=(10, 10, 280, 70)).sure_text() == text
