"""Tokens and matching, on the demo app and on drawn screens."""

import io
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.perception import ocr
from memw_nb.perception.boxes import holds
from memw_nb.perception.layers import top_layer
from memw_nb.perception.text import same_label, split_words
from memw_nb.sessions.tree import Node

DEJAVU = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
CHINESE = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")


def drawn(*texts, size=(640, 400), font=DEJAVU, points=15):
    image = Image.new("RGB", size, "white")
    for x, y, text in texts:
        ImageDraw.Draw(image).text((x, y), text, "black", ImageFont.truetype(font, points))
    return image


def texts(image):
    return [token.text for token in mw.perceive(image).tokens]


def kinds(screen):
    return {(token.kind, token.text): token for token in screen.tokens}


@pytest.mark.parametrize("look", [{}, {"theme": "dark", "scale": 1.25}, {"scale": 0.8}, {"scale": 1.5, "release": 3}])
def test_controls_and_their_states(sandbox, click, look):
    sandbox.reset(start="reports", **look)
    click("Export")
    found, boxes = kinds(mw.perceive(sandbox.screenshot())), sandbox.truth()["controls"]
    assert "modal" in found["window", "Export report"].flags
    assert "ticked" in found["checkbox", "CSV"].flags
    assert "ticked" not in found["checkbox", "Excel"].flags
    for kind, label in [("field", "Path"), ("button", "Save"), ("button", "Cancel"), ("checkbox", "Excel")]:
        assert holds(boxes[label], found[kind, label].point)
    assert "behind" in found["text", "Sales report"].flags


def test_icons_and_disabled_buttons(sandbox):
    sandbox.reset(start="customers")
    screen, boxes = mw.perceive(sandbox.screenshot()), sandbox.truth()["controls"]
    icons = [token for token in screen.tokens if token.kind == "icon"]
    assert all(any(holds(boxes[name], icon.point) for icon in icons) for name in ("Home", "Refresh", "Log out"))
    assert "disabled" in screen.find("Edit").flags
    assert all(np.linalg.norm(token.vector) == pytest.approx(1, abs=1e-4) for token in screen.tokens)


def test_the_tree_names_what_pixels_cannot(sandbox):
    sandbox.reset(start="reports", accessibility=True)
    fused = mw.perceive(mw.Frame(sandbox.screenshot(), sandbox.tree()))
    assert holds(sandbox.truth()["controls"]["Refresh"], fused.find("Refresh").point)
    assert fused.tokens[fused.find("Export").window].text == "SalesDataProcessor"
    assert mw.perceive(sandbox.screenshot()).find("Refresh") is None
    assert fused.match(mw.perceive(sandbox.screenshot())).same


def test_a_trees_open_list_lies_over_its_dialog():
    image = drawn((20, 20, "Add a payment"), (40, 70, "Cash"), (40, 100, "Credit card"))
    tree = [Node("window", "Add a payment", (10, 10, 300, 90), None, ("modal",)), Node("menu", "", (30, 60, 200, 130))]
    tree += [Node("button", name, (30, top, 200, top + 30), 1) for name, top in (("Cash", 65), ("Credit card", 95))]
    screen = mw.perceive(mw.Frame(image, tree))
    assert ["menu" in screen.find(name).flags for name in ("Cash", "Credit card")] == [True, True]


def test_the_tree_marks_a_password_field(sandbox):
    sandbox.reset(accessibility=True)
    assert "password" in mw.perceive(mw.Frame(sandbox.screenshot(), sandbox.tree())).find("Password").flags


@pytest.mark.parametrize("quality", [None, 70])
def test_a_menu_bar_is_read_as_its_menus(quality):
    names, x, placed = ["File", "Edit", "Search", "View", "Format", "Tools"], 10, []
    for name in names:
        placed.append((x, 10, name))
        x += ImageFont.truetype(DEJAVU, 15).getlength(name) + 11
    image = drawn(*placed, (10, 100, "Save the report as"))
    if quality:
        image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
        image = Image.open(buffer)
    assert texts(image) == [*names, "Save the report as"]


@pytest.mark.parametrize("points", [12, 13, 15])
def test_a_small_l_is_no_capital_i(points):
    names = ["sales.xlsx", "Excel (.xlsx)", "Invoice ID"]
    assert texts(drawn(*((20, 20 + 40 * i, name) for i, name in enumerate(names)), points=points)) == names


@pytest.mark.parametrize("x", [130, 168])
def test_a_caret_does_not_split_its_field(x):
    image = drawn((20, 24, "Delivery"), (131, 24, "Dock"), (20, 80, "Where the parcel is left"))
    ImageDraw.Draw(image).rounded_rectangle((126, 20, 340, 44), 3, None, "#101010", 2)
    ImageDraw.Draw(image).line((x, 22, x, 42), "black")
    field = mw.perceive(image).find("Delivery")
    assert (field.kind, field.box) == ("field", pytest.approx((126, 20, 340, 44), abs=5))


def test_accented_text():
    assert texts(drawn((20, 20, "Relatório de exportação"), (20, 80, "Größe ändern"))) == [
        "Relatório de exportação",
        "Größe ändern",
    ]


@pytest.mark.needs(str(CHINESE))
def test_chinese_text():
    page = [(20, 20, "导出销售报表"), (20, 80, "保存"), (120, 80, "取消")]
    assert texts(drawn(*page, font=CHINESE)) == ["导出销售报表", "保存", "取消"]
    moved = drawn(*[(x + 200, y + 100, text) for x, y, text in page], font=CHINESE, points=19)
    assert holds((220, 180, 260, 205), mw.locate(drawn(*page, font=CHINESE), (35, 88), moved))


def test_a_4k_screenshot_is_the_same_state(sandbox):
    sandbox.reset(start="reports")
    small = sandbox.screenshot()
    large = mw.perceive(small.resize((3840, 2400), Image.Resampling.LANCZOS))
    assert large.match(mw.perceive(small)).same
    assert holds([3 * side for side in sandbox.truth()["controls"]["Export"]], large.find("Export").point)


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (500, 2), (300, 200)])
def test_odd_pictures(size):
    noise = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    for image in (Image.new("L", size), Image.fromarray(noise), Image.new("RGBA", size)):
        assert np.isfinite(mw.perceive(image).embedding).all()


def test_only_what_changed_is_read(monkeypatch):
    mw.perceive(drawn((20, 20, "Monthly figures"), (20, 80, "Nothing selected")))
    lines, read_line = [], ocr._read_line
    monkeypatch.setattr(ocr, "_read_line", lambda crop: lines.append(crop) or read_line(crop))
    assert texts(drawn((60, 40, "Monthly figures"), (20, 80, "Three selected"))) == [
        "Monthly figures",
        "Three selected",
    ]
    assert len(lines) == 1


def seen(sandbox, **look):
    sandbox.reset(**look)
    return mw.perceive(sandbox.screenshot())


@pytest.mark.parametrize("page", ["login", "dashboard", "reports", "customers", "settings"])
def test_a_state_is_known_under_any_look(sandbox, page):
    base = seen(sandbox, start=page)
    other = seen(sandbox, start=page, theme="dark", scale=1.25, position=(20, 10), release=3, seed=5, notification=True)
    assert base.match(other).same, base.match(other)
    assert not base.match(seen(sandbox, start="settings" if page != "settings" else "dashboard")).same


def test_a_dialog_or_an_error_line_is_another_state_and_says_why(sandbox, click):
    found = seen(sandbox, start="reports").match(seen(sandbox, start="reports", modal="reports"))
    assert not found.same
    assert "Install now" in list(found.table().text[:6])
    login = seen(sandbox)
    click("Log in")
    assert not login.match(mw.perceive(sandbox.screenshot())).same


def test_transition_tokens(sandbox, click):
    before = seen(sandbox, start="reports")
    click("Export")
    dialog = mw.perceive(sandbox.screenshot())
    assert repr(before.changes_to(dialog)[0]) == "[OPENED Export report]"
    click("Excel")
    changes = dialog.changes_to(mw.perceive(sandbox.screenshot()))
    assert set(map(repr, changes)) == {"[UNTICKED CSV]", "[TICKED Excel]"}


def test_pictures_of_tokens_and_matches(sandbox):
    screen = seen(sandbox, start="reports")
    outlines = {(patch.get_x() + 1, patch.get_y() + 1) for patch in screen.show().axes[0].patches}
    assert outlines > {token.box[:2] for token in screen.tokens}
    assert screen.match(seen(sandbox, start="customers")).show()._repr_png_().startswith(b"\x89PNG")
    assert "<img onerror" not in mw.perceive(drawn((20, 20, "<img onerror=alert>")))._repr_html_()


def test_the_baseline_sees_the_theme_and_ours_the_state(sandbox):
    looks = [{"start": "reports"}, {"start": "reports", "theme": "dark"}, {"start": "customers"}]
    frames = [seen(sandbox, **look).frame for look in looks]
    for encoder, follows_state in ((mw.TokenEncoder(), True), (mw.ResNetEncoder(), False)):
        base, dark, other = (mw.perceive(frame, encoder).embedding for frame in frames)
        assert (base @ dark > base @ other) == follows_state


@pytest.mark.parametrize(
    ("a", "b"), [("Save", "Save All"), ("Enable", "Disable"), ("Row 12", "Row 13"), ("保存", "删除")]
)
def test_labels_that_differ(a, b):
    assert not same_label(a, b)


def test_a_shortcut_run_together_with_the_text_beside_its_menu_is_data():
    assert split_words("Ctrl+Npcdkebau/demo")[0] == ()
    assert split_words("Shift+Ctrl+N")[0] != ()


def test_every_kind_of_picture_is_taken_everywhere(tmp_path):
    image = drawn((20, 20, "Monthly report"), (20, 60, "Export to a file"))
    screen, memory = mw.perceive(image), mw.Memory()
    memory.add(mw.Session("look", [mw.Step(screen.frame, mw.Key("enter"), screen.frame)]))
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    image.rotate(90, expand=True).save(path := tmp_path / "turned.png", exif=exif)
    array = np.asarray(image)
    for picture in (Image.open(path), path, str(path), array, array / 255, array[..., 0], screen.frame):
        assert mw.perceive(picture).frame == screen.frame
        assert (screen.match(picture).score, screen.changes_to(picture)) == (pytest.approx(1), ())
        assert memory.recall(picture)[0].score > 0.99


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.zeros((3, 40, 50)), "shape"), (np.full((9, 9), 200.0), "floats from 0 to 1"), (np.full((9, 9), 300), "255")],
)
def test_an_array_that_is_no_picture(array, cause):
    with pytest.raises(ValueError, match=cause):
        mw.perceive(array)


def test_the_layout_of_a_desktop_program(sandbox):
    layout = seen(sandbox, start="customers").layout
    assert [[cell.text for cell in table.header] for table in layout.tables] == [["Name", "City", "Phone", "Balance"]]
    assert [item.text for item in layout.lists[0].items] == ["Dashboard", "Reports", "Customers", "Settings"]
    assert [area.more for area in layout.scroll_areas] == [{"below"}]


@pytest.mark.parametrize(("top", "more"), [(42, {"below"}), (130, {"above", "below"}), (238, {"above"})])
def test_a_scroll_bar_tells_where_there_is_more(top, more):
    image = drawn(*((60, 50 + 30 * i, "Terms and conditions") for i in range(8)))
    ImageDraw.Draw(image).rectangle((40, 40, 400, 300), outline="grey")
    ImageDraw.Draw(image).rectangle((389, top, 397, top + 60), fill="grey")
    [area] = mw.perceive(image).layout.scroll_areas
    assert area.more == more and area.box == pytest.approx((40, 40, 400, 300), abs=2)


def test_a_list_that_sticks_out_of_its_dialog_lies_over_it():
    image = Image.new("RGB", (800, 500), "#808080")
    draw, face = ImageDraw.Draw(image), ImageFont.truetype(DEJAVU, 14)
    for i, name in enumerate(["Orders", "Products", "Reports"]):
        draw.text((20, 30 + 50 * i), name, "black", face)
        draw.line((0, 60 + 50 * i, 800, 60 + 50 * i), "#707070")
    draw.rectangle((200, 80, 600, 330), "white")
    draw.text((220, 95), "New product", "black", face)
    draw.text((220, 158), "Kind", "black", face)
    draw.rounded_rectangle((280, 150, 520, 182), 4, "white", "#409eff")
    draw.text((292, 158), "Garden", "black", face)
    draw.line([(496, 169), (502, 163), (508, 169)], "gray", 2)
    draw.rectangle((280, 190, 520, 400), "white", "#d0d0d0")
    options = ["Office", "Garden", "Kitchen", "Studio", "Cellar", "Attic"]
    for i, name in enumerate(options):
        draw.text((300, 202 + 33 * i), name, "black", face)
    screen = mw.perceive(image)
    assert screen.dialog.text == "New product"
    assert [token.text for token in top_layer(screen)] == options


def test_the_field_under_a_drop_down_is_not_its_list():
    image = drawn((20, 48, "Payment:"), (122, 48, "Cash"), (20, 88, "Info:"), (122, 88, "Receipt 5"), points=14)
    draw = ImageDraw.Draw(image)
    for top in (40, 80):
        draw.rounded_rectangle((110, top, 320, top + 33), 4, outline="#aaaaaa")
    draw.polygon([(297, 53), (309, 53), (303, 60)], "black")
    fields = mw.perceive(image).layout.fields
    assert {field.label: field.value for field in fields} == {"Payment:": "Cash", "Info:": "Receipt 5"}


def test_a_trees_label_is_clicked_on_and_not_its_folder():
    names, image = ["Tax", "Letters", "Old", "Music"], Image.new("RGB", (400, 200), "white")
    draw = ImageDraw.Draw(image)
    for i, name in enumerate(names):
        left, top = 20 + 20 * (i % 2), 20 + 22 * i
        draw.rectangle((left, top + 3, left + 9, top + 12), outline="gray")
        draw.point([(x, top + 8) for x in range(left + 11, left + 18, 2)], "gray")
        draw.rectangle((left + 18, top + 1, left + 33, top + 12), "#e8b84a")
        draw.text((left + 36, top), name, "black", ImageFont.truetype(DEJAVU, 13))
    screen = mw.perceive(image)
    assert [screen.find(name).box[0] - 20 * (i % 2) >= 54 for i, name in enumerate(names)] == [True] * 4


def test_muted_buttons_are_not_disabled_but_a_faded_one_is():
    image = drawn((20, 20, "Notes of the workshop"), (20, 150, "Nothing has been changed today"))
    draw, face = ImageDraw.Draw(image), ImageFont.truetype(DEJAVU, 14)
    looks = dict.fromkeys(["Recent", "Tools", "More"], ("#d8d8d8", "#666666")) | {"Undo": ("#efefef", "#bbbbbb")}
    for i, (name, (fill, ink)) in enumerate(looks.items()):
        draw.rounded_rectangle((20 + 90 * i, 70, 92 + 90 * i, 98), 2, fill, "#cccccc")
        draw.text((56 + 90 * i, 84), name, ink, face, "mm")
    buttons = {token.text: "disabled" in token.flags for token in mw.perceive(image).tokens if token.kind == "button"}
    assert buttons == {"Recent": False, "Tools": False, "More": False, "Undo": True}


def dialog_on_a_dimmed_page():
    """A picture, and a function that draws a field in it."""
    page = drawn(*((20, 20 + 30 * i, f"Order {i}") for i in range(18)), size=(900, 600))
    image = page.point(lambda value: value * 0.7)
    draw, face = ImageDraw.Draw(image), ImageFont.truetype(DEJAVU, 15)
    draw.rectangle((200, 100, 700, 400), "white")
    draw.text((220, 120), "Add a payment", "black", face)

    def field(left, top, right, text, fill="white", outline="#999999", width=1):
        draw.rectangle((left, top, right, top + 36), fill, outline, width)
        draw.text((left + 8, top + 18), text, "black", face, "lm")

    return image, field


def test_fields_close_together_in_a_dialog_are_no_second_dialog():
    image, field = dialog_on_a_dimmed_page()
    for i, text in enumerate(["Bank", "Stock", "Rent"]):
        field(250, 170 + 42 * i, 650, text)
    screen = mw.perceive(image)
    assert [token.text for token in screen.tokens if "modal" in token.flags] == ["Add a payment"]


def test_a_ring_behind_a_dialog_does_not_take_the_focus_from_it():
    image, field = dialog_on_a_dimmed_page()
    field(220, 480, 480, "Oak frame", "#b2b2b2", "#1040b0", 2)
    field(250, 170, 510, "Bank", outline="#7aa5e0")
    field(250, 240, 510, "Stock", outline="#cccccc")
    assert [token.box[1] // 10 for token in mw.perceive(image).tokens if "focused" in token.flags] == [17]


@pytest.mark.parametrize("page", ["login", "customers", "settings"])
def test_a_dark_theme_at_125_percent_loses_no_control(sandbox, page):
    def controls(**look):
        sandbox.reset(start=page, **look)
        tokens = [t for t in mw.perceive(sandbox.screenshot()).tokens if t.kind not in ("text", "window")]
        boxes = sandbox.truth()["controls"].items()
        return {(name, t.kind) for name, box in boxes for t in tokens if holds(box, t.point)}

    assert set() < controls() <= controls(theme="dark", scale=1.25)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_cut_through_a_dialog_gives_a_numpy_warning(sandbox, click):
    sandbox.reset(start="reports")
    click("Export")
    image = sandbox.screenshot()
    left, top, right, bottom = mw.perceive(image).dialog.box
    cuts = [(left, top, right, top + 9), (left, top, left + 9, bottom), (left + 1, top + 1, right - 1, bottom - 1)]
    assert [mw.perceive(image.crop(cut)).layout.tables for cut in cuts[:2]] == [(), ()]
    assert mw.perceive(image.crop(cuts[2])).layout.fields
