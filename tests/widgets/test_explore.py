"""The state map, in Python and in JupyterLab."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import memw_nb as mw

HOSTILE = "<img src=x onerror=window.hacked=1>"
# The settings page also says HOSTILE, which OCR might not read back letter for letter.
THREE_PAGES = f"""
import dataclasses, tempfile
import memw_nb as mw
from memw_nb.perception.tokens import Token
if "explored_pages" not in globals():
    with mw.Sandbox() as explored_desk:
        explored_pages = []
        for start, seed in [("login", 0), ("reports", 0), ("reports", 1), ("settings", 0)]:
            explored_desk.reset(start=start, seed=seed)
            explored_pages.append(mw.Frame(explored_desk.screenshot()))
    explored_folder = tempfile.TemporaryDirectory()
a, b, c, d = explored_pages
explored = mw.Memory(tempfile.mkdtemp(dir=explored_folder.name))
explored.add(mw.Session("look", [mw.Step(a, mw.Key("enter"), b), mw.Step(b, mw.Key("f5"), c)]))
explored.add(mw.Session({HOSTILE!r}, [mw.Step(c, mw.Type({HOSTILE!r}), d)], success=False))
states = mw.discover(explored, names=["login", "reports", "reports", {HOSTILE!r}])
screens = states._source.screens
said = Token("text", {HOSTILE!r}, (500, 300, 800, 320), frozenset(["alert"]))
screens[3] = dataclasses.replace(screens[3], tokens=(*screens[3].tokens, said))
view = mw.explore(states)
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


@pytest.mark.parametrize(
    ("trait", "wrong", "cause"),
    [
        *(("selection", wrong, "position") for wrong in ([3], [-1], [0.5], [True], "login", 1)),
        ("frame", 3, "position"),
        ("colour", "tsk", "Did you mean 'task'"),
        ("session", "nobody", "no session 'nobody'"),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(view, trait, wrong, cause):
    before = view.get_state()
    with pytest.raises((TypeError, ValueError), match=cause):
        setattr(view, trait, wrong)
    assert view.get_state() == before


def test_ready_made_states_open_without_umap_or_torch():
    code = "import sys, memw_nb as mw; mw.explore(mw.datasets.states()); print({'umap', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def shown(lab):
    output = lab.show(THREE_PAGES)
    expect(name_on_map(output, "login")).to_be_visible()
    yield output
    lab.ask("None", first="view.close(); explored.close()")


def name_on_map(output, name):
    return output.locator(".memw-names").get_by_role("button", name=name, exact=True)


def saved_names(lab):
    """What another kernel would find in the memory's folder."""
    reopen = "with mw.Memory(explored.path, read_only=True) as again: found = mw.discover(again)"
    return lab.ask("[found[label].name for label in found.labels]", first=reopen)


def dot_of(output, shares):
    """The page's pixel for a place given as shares of the dots' extent."""
    box, margin, (x, y) = output.locator("canvas").bounding_box(), 40, shares
    width, height = box["width"] - 2 * margin, box["height"] - 2 * margin
    return box["x"] + margin + x * width, box["y"] + margin + (1 - y) * height


def dots(lab, output):
    points = np.array(lab.ask("view.states.points.tolist()"))
    return [dot_of(output, share) for share in (points - points.min(0)) / np.ptp(points, axis=0)]


@pytest.mark.needs("chromium")
def test_lasso_and_rename_is_saved_and_so_is_undo(lab, shown):
    (x, y), mouse = dots(lab, shown)[0], lab.page.mouse
    lab.page.keyboard.down("Shift")
    mouse.move(x - 8, y - 8)
    mouse.down()
    for dx, dy in [(8, -8), (8, 8), (-8, 8)]:
        mouse.move(x + dx, y + dy)
    mouse.up()
    lab.page.keyboard.up("Shift")
    name, status = shown.get_by_label("New name"), shown.get_by_role("status")
    name.fill("reports")
    name.press("Enter")
    expect(status).to_contain_text("There is a state called 'reports' already")
    name.clear()
    name.press_sequentially("a door")  # "a" and "d" are JupyterLab's keys for adding and deleting cells
    shown.get_by_role("button", name="Rename").click()
    expect(name_on_map(shown, "a door")).to_be_visible()
    expect(status).to_contain_text("saved")
    assert lab.ask("view.selection") == [0]
    assert saved_names(lab) == ["a door", "reports", "reports", HOSTILE]
    lab.photograph("explore")
    shown.get_by_role("button", name="Undo").click()
    expect(name_on_map(shown, "login")).to_be_visible()
    expect(shown.get_by_role("button", name="Undo")).to_be_disabled()
    assert saved_names(lab) == ["login", "reports", "reports", HOSTILE]


@pytest.mark.needs("chromium")
def test_search_merge_split_and_the_sliders(lab, shown, wait_until):
    status = shown.get_by_role("status")
    shown.get_by_label("Search").press_sequentially("USER name")
    expect(status).to_contain_text("is on 1 frame")
    wait_until(lambda: lab.ask("view.selection") == [0])
    name_on_map(shown, "reports").click(modifiers=["ControlOrMeta"])
    shown.get_by_role("button", name="Merge 2").dblclick()
    expect(status).to_contain_text("Merged 2 states")
    lab.ask("None", first="view.selection = [2]")
    expect(shown.locator(".memw-side")).to_contain_text("1 frame selected")
    shown.get_by_label("New name").fill("other data")
    shown.get_by_label("New name").press("Enter")
    expect(name_on_map(shown, "other data")).to_be_attached()
    shown.get_by_label("Smallest cluster").press("ArrowRight")
    expect(status).to_contain_text("Re-clustered; 4 named frames kept")
    assert saved_names(lab) == ["login", "login", "other data", HOSTILE]
    assert lab.ask("[view.states._is_refined, len(view.states._history)]") == [True, 3]

    lab.ask("None", first="explored.blank((0, 0, 300, 300), explored.sessions[1]); view.selection = [0]")
    shown.get_by_label("New name").fill("too late")
    shown.get_by_label("New name").press("Enter")
    expect(status).to_contain_text("Run the cell again")
    assert "too late" not in saved_names(lab)


@pytest.mark.needs("chromium")
def test_the_map_goes_from_programs_to_screens_to_states(lab):
    output = lab.show("import memw_nb as mw\nview = mw.explore(mw.datasets.states())\nview.colour = 'program'\nview")
    cards = output.locator(".memw-side .memw-card")
    output.locator(".memw-legend button", has_text="salesdataprocessor").click()
    output.get_by_label("New name").fill("sales")
    output.get_by_label("New name").press("Enter")
    expect(output.get_by_role("status")).to_contain_text("only a state takes a name")
    assert lab.ask("len(view.states) == len(mw.datasets.states())")
    output.get_by_role("button", name="Clear").click()
    cards.filter(has_text="salesdataprocessor").click()
    expect(name_on_map(output, "customer list")).to_be_visible()
    expect(name_on_map(output, "edit customer")).to_have_count(0)
    lab.photograph("explore-screens")
    cards.filter(has_text="customer list").click()
    expect(cards.locator(".memw-words")).to_have_text(["customer list", "edit customer", "delete customer"])
    cards.first.click()
    output.get_by_label("New name").fill("people")
    output.get_by_label("New name").press("Enter")
    expect(output.get_by_role("status")).to_have_text("Renamed to “people”.")  # in RAM, so not "saved"
    output.get_by_role("tab", name="Graph").click()
    expect(output.locator(".memw-graph").get_by_role("button", pressed=True)).to_have_text("people")
    lab.photograph("explore-many")


@pytest.mark.needs("chromium")
def test_hovering_zooming_and_panning_keep_to_a_dot(lab, shown):
    (x, y), mouse = dots(lab, shown)[0], lab.page.mouse
    mouse.move(x, y)
    expect(shown.locator(".memw-tip img")).to_have_js_property("naturalWidth", 720)
    mouse.click(x, y)
    mouse.wheel(0, -1500)
    expect(name_on_map(shown, "reports")).to_be_hidden()
    middle = dot_of(shown, (0.5, 0.5))
    mouse.down()
    mouse.move(*middle)
    mouse.up()
    shown.get_by_role("button", name="Clear").click()
    expect(shown.locator(".memw-gallery img")).to_have_count(3)
    mouse.click(*middle)
    expect(shown.locator(".memw-gallery img")).to_have_attribute("alt", "login")
    shown.get_by_role("button", name="Fit").click()
    expect(name_on_map(shown, "reports")).to_be_visible()


@pytest.mark.needs("chromium")
def test_markup_stays_text_in_every_view(lab, shown):
    def shows_it(part):
        expect(shown.locator(f".memw-{part}").filter(has_text=HOSTILE, visible=True).first).to_be_visible()
        expect(shown.locator("img[onerror]")).to_have_count(0)

    for part in ("names button", "legend", "gallery"):
        shows_it(part)
    lab.page.mouse.move(*dots(lab, shown)[3])
    shows_it("tip")
    shown.get_by_label("Colour").select_option("task")
    expect(shown.locator(".memw-legend")).to_contain_text("several tasks")
    shows_it("legend")
    shown.get_by_label("Path").select_option(label=f"{HOSTILE} #1")
    expect(shown.locator(".memw-side")).to_contain_text("A path of 2 frames")
    shows_it("action")
    lab.photograph("explore-path")
    shown.get_by_role("tab", name="Graph").click()
    shows_it("graph .memw-card")
    shown.locator(".memw-graph .memw-card", has_text="reports").hover()
    shows_it("graph .memw-action")
    lab.photograph("explore-graph")
    shown.get_by_label("Search").fill(HOSTILE)
    shows_it("status")
    expect(shown.locator(".memw-side")).to_contain_text("1 frame selected")
    shown.locator(".memw-gallery .memw-card").click()
    for part in ("heading", "token", "reason"):
        shows_it(part)
    lab.photograph("explore-frame")
    assert lab.page.evaluate("window.hacked") is None


@pytest.mark.needs("chromium")
def test_python_drives_the_map_which_follows_the_theme_and_fits_a_laptop(lab, shown):
    lab.ask("None", first="view.states.rename('login', 'sign in'); view.refresh(); view.colour = 'outcome'")
    expect(shown.locator(".memw-legend button")).to_have_text(["worked2", "failed1", "both1"])
    name = name_on_map(shown, "sign in")
    lab.set_theme("Dark")
    expect(name).to_have_css("background-color", "rgb(33, 33, 33)")
    lab.set_theme("Light")
    expect(name).to_have_css("background-color", "rgb(255, 255, 255)")
    lab.expect_whole(shown.locator(".memw-explore"))


@pytest.mark.needs("chromium")
def test_an_empty_memory_says_what_to_do(lab):
    output = lab.show("import memw_nb as mw\nmw.explore(mw.Memory())")
    expect(output).to_contain_text("Add a session")
    output.get_by_role("tab", name="Graph").click()
    expect(output).to_contain_text("No step joins")


@pytest.mark.needs("chromium")
def test_a_folders_screenshots_have_their_names_and_an_edit_says_that_it_is_not_kept(lab, tmp_path):
    for colour in ("red", "green"):
        Image.new("RGB", (64, 40), colour).save(tmp_path / f"{colour} page.png")
    output = lab.show(f"import memw_nb as mw\nview = mw.explore({str(tmp_path)!r})\nview.selection = [0, 1]\nview")
    expect(output.locator(".memw-gallery .memw-quiet")).to_have_text(["green page.png", "red page.png"])
    lab.ask("None", first="view.selection = [0]")
    expect(output.locator(".memw-side")).to_contain_text("1 frame selected")
    output.get_by_label("New name").fill("meadow")
    output.get_by_label("New name").press("Enter")
    expect(output.get_by_role("status")).to_contain_text("in this map only")
