"""A control is found again, or refused."""

import pytest
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.perception.boxes import centre, holds
from memw_nb.perception.tokenise import remember_tokens
from memw_nb.perception.tokens import Token

LOOKS = [
    {"theme": "dark", "position": (10, 10), "seed": 2},
    {"scale": 1.25, "release": 2},
    {"size": (1200, 720), "release": 3, "theme": "dark", "scale": 0.9},
]


def shot(sandbox, click, clicks=(), **look):
    sandbox.reset(**look)
    click(*clicks)
    return sandbox.screenshot(), sandbox.truth()["controls"]


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize(
    ("start", "clicks", "labels"),
    [
        ("login", [], ["User name", "Password", "Log in"]),
        ("reports", [], ["Period", "Export", "Customers", "Home", "Refresh", "Download", "Log out"]),
        ("reports", ["Export"], ["CSV", "Excel", "Path", "Save", "Cancel"]),
        ("settings", [], ["Include tax in totals", "Back up every night", "Apply"]),
    ],
)
def test_found_under_other_looks(sandbox, click, look, start, clicks, labels):
    demo, then = shot(sandbox, click, clicks, start=start)
    image, now = shot(sandbox, click, clicks, start=start, **look)
    points = {label: mw.locate(demo, centre(then[label]), image) for label in labels}
    assert [label for label, point in points.items() if not (point and holds(now[label], point))] == []


@pytest.mark.parametrize("look", [{"relabel": {"Export": "Delete"}}, {"notification": "Export"}, {"modal": "reports"}])
def test_refused_when_relabelled_or_covered(sandbox, click, look):
    demo, then = shot(sandbox, click, start="reports")
    assert mw.locate(demo, centre(then["Export"]), shot(sandbox, click, start="reports", **look)[0]) is None


def test_refused_on_another_page(sandbox, click):
    demo, then = shot(sandbox, click, ["Export"], start="reports")
    image, _ = shot(sandbox, click, start="customers")
    assert [mw.locate(demo, centre(then[label]), image) for label in ("Path", "Save", "Excel")] == [None] * 3


def test_a_blank_area_goes_with_its_neighbours(sandbox, click):
    demo, then = shot(sandbox, click, start="settings", position=(10, 10))
    blank = (then["Back up every night"][0] + 40, then["Back up every night"][3] + 70)
    image, _ = shot(sandbox, click, start="settings", position=(210, 110), theme="dark")
    assert mw.locate(demo, blank, image) == pytest.approx((blank[0] + 200, blank[1] + 100), abs=3)
    assert mw.locate(demo, blank, shot(sandbox, click, start="customers")[0]) is None


def test_a_point_off_the_picture_is_an_error(sandbox):
    with pytest.raises(ValueError, match="not within"):
        mw.locate(sandbox.screenshot(), (5000, 10), sandbox.screenshot())


def lines(*texts, dot=None):
    """A drawn screen whose tokens are given: each text with its left and top."""
    image, font = Image.new("RGB", (500, 300), "white"), ImageFont.load_default(16)
    pen = ImageDraw.Draw(image)
    texts += (("General settings", 20, 120), ("Show line numbers", 20, 160), ("Wrap long lines", 20, 200))
    for text, *place in texts:
        pen.text(place, text, "black", font)
    if dot:
        pen.rectangle((*dot, dot[0] + 1, dot[1] + 1), "black")
    frame = mw.Frame(image)
    remember_tokens(frame, tuple(Token("text", text, pen.textbbox(place, text, font)) for text, *place in texts))
    return frame


def test_a_text_that_ocr_has_joined_to_its_neighbour_is_found_but_a_longer_label_is_not():
    demo = lines(("Window", 20, 40), ("Fonts", 90, 40))
    assert mw.locate(demo, (110, 50), lines(("Window Fonts", 20, 40))) == pytest.approx((104, 50), abs=8)
    assert mw.locate(demo, (110, 50), lines(("Window", 20, 40), ("Fonts reset", 90, 40))) is None


def test_a_mark_too_small_for_a_token_is_not_taken_for_a_blank():
    demo = lines(dot=(300, 170))
    assert mw.locate(demo, (300, 170), lines(("12", 400, 20), dot=(300, 170))) == (300, 170)
    assert mw.locate(demo, (300, 170), lines(dot=(340, 170))) is None


def test_a_text_in_letters_that_ocr_lacks_is_not_found_and_the_cause_is_named(recwarn):
    screen = mw.perceive(lines())
    assert screen.find("Zoë") is None
    assert not recwarn
    with pytest.warns(UserWarning, match="OCR lacks some Cyrillic letters"):
        assert screen.find("Сохранить") is None
