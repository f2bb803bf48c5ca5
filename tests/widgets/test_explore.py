"""The state map, in Python and in JupyterLab."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import memw_nb as mw

HOSTILE = "<img src=x onerror=window.hacked=1>"
THREE_PAGES = f"""
import memw_nb as mw
if "pages" not in globals():
    with mw.Sandbox() as desk:
        pages = []
        for start, seed in [("login", 0), ("reports", 0), ("reports", 1), ("settings", 0)]:
            desk.reset(start=start, seed=seed)
            pages.append(desk.screenshot())
view = mw.explore(mw.discover(pages, names=["login", "reports", "reports", {HOSTILE!r}]))
view
"""


@pytest.fixture
def view():
    view = mw.explore([Image.new("RGB", (64, 40), colour) for colour in ("red", "green", "blue")])
    yield view
    view.close()


def test_selection_takes_numpy_positions_and_drops_repeats(view):
    view.selection = np.array([2, 0, 2])
    assert view.selection == [2, 0]
    assert view.get_state("selection") == {"selection": [2, 0]}


@pytest.mark.parametrize("wrong", [[3], [-1], [0.5], [True], "login", 1])
def test_a_bad_selection_is_refused_and_changes_nothing(view, wrong):
    with pytest.raises((TypeError, ValueError), match="position"):
        view.selection = wrong
    assert view.selection == []


@pytest.fixture
def shown(lab):
    output = lab.show(THREE_PAGES)
    expect(output.get_by_role("button", name="login")).to_be_visible()
    return output


def dot_of(output, frame_share):
    """The page's pixel for a place given as shares of the dots' extent."""
    box, margin = output.locator("canvas").bounding_box(), 48
    x, y = frame_share
    return box["x"] + margin + x * (box["width"] - 2 * margin), box["y"] + margin + (1 - y) * (
        box["height"] - 2 * margin
    )


def dots(lab, output):
    points = np.array(lab.ask("view.states.points.tolist()"))
    return [dot_of(output, share) for share in (points - points.min(0)) / np.ptp(points, axis=0)]


@pytest.mark.needs("chromium")
def test_hovering_and_clicking_a_dot_show_its_screen(lab, shown, wait_until):
    login = dots(lab, shown)[0]
    lab.page.mouse.move(*login)
    expect(shown.locator(".memw-tip img")).to_have_js_property("naturalWidth", 720)
    lab.page.mouse.click(*login)
    expect(shown.locator(".memw-gallery img")).to_have_attribute("alt", "login")
    wait_until(lambda: lab.ask("view.selection") == [0])
    lab.photograph("explore")


@pytest.mark.needs("chromium")
def test_a_lasso_selects_what_it_surrounds(lab, shown, wait_until):
    (x, y), mouse = dots(lab, shown)[3], lab.page.mouse
    lab.page.keyboard.down("Shift")
    mouse.move(x - 12, y - 9)
    mouse.down()
    for dx, dy in [(12, -9), (12, 9), (-12, 9)]:
        mouse.move(x + dx, y + dy)
    mouse.up()
    lab.page.keyboard.up("Shift")
    wait_until(lambda: lab.ask("view.selection") == [3])
    shown.get_by_role("button", name="reports").click(modifiers=["ControlOrMeta"])
    wait_until(lambda: lab.ask("view.selection") == [3, 1, 2])


@pytest.mark.needs("chromium")
def test_zooming_holds_the_dot_under_the_pointer_and_panning_carries_it(lab, shown):
    (x, y), mouse = dots(lab, shown)[0], lab.page.mouse
    mouse.click(x, y)
    mouse.wheel(0, -1500)
    expect(shown.get_by_role("button", name="reports")).to_be_hidden()
    middle = dot_of(shown, (0.5, 0.5))
    mouse.down()
    mouse.move(*middle)
    mouse.up()
    lab.ask("None", first="view.selection = []")
    expect(shown.locator(".memw-gallery img")).to_have_count(0)
    mouse.click(*middle)
    expect(shown.locator(".memw-gallery img")).to_have_attribute("alt", "login")
    shown.get_by_role("button", name="Fit").click()
    expect(shown.get_by_role("button", name="reports")).to_be_visible()


@pytest.mark.needs("chromium")
def test_python_sets_the_selection_and_the_names_and_markup_stays_text(lab, shown):
    lab.ask("None", first="view.selection = range(4); view.states.rename('login', 'sign in'); view.refresh()")
    expect(shown.get_by_role("button", name="sign in")).to_be_visible()
    expect(shown.locator(".memw-gallery img")).to_have_count(4)
    expect(shown.get_by_role("button", name=HOSTILE)).to_be_visible()
    expect(shown.locator(".memw-caption").last).to_contain_text(HOSTILE)
    assert lab.page.evaluate("window.hacked") is None
    lab.photograph("explore-gallery")


@pytest.mark.needs("chromium")
def test_an_empty_memory_says_what_to_do(lab):
    expect(lab.show("import memw_nb as mw\nmw.explore(mw.Memory())")).to_contain_text("Add a session")


@pytest.mark.needs("chromium")
def test_the_map_follows_the_theme_and_fits_a_laptop(lab, shown):
    name = shown.get_by_role("button", name="login")
    lab.set_theme("Dark")
    expect(name).to_have_css("background-color", "rgb(33, 33, 33)")
    lab.set_theme("Light")
    expect(name).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(shown.locator(".memw-explore")).to_be_in_viewport(ratio=1)
