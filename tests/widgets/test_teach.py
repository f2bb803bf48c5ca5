"""The teaching panel, in Python and in JupyterLab."""

import json
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from ipywidgets.embed import dependency_state
from PIL import Image
from playwright.sync_api import expect
from sites import HEAD, MENUS, datasette

import memw_nb as mw

PATIENCE = 60
HOSTILE = "<img src=x onerror=window.hacked=1>"
COUNT_ACTIONS = """
heard = []
panel._view.screen._on_action = lambda action: (heard.append(action), setattr(panel, "task", str(len(heard))))
"""


class PlainDesktop:
    """A plain screen whose shade changes with each action."""

    def __init__(self):
        self.done = []

    def screenshot(self):
        return Image.new("RGB", (160, 100), (60 + 50 * len(self.done) % 190,) * 3)

    def do(self, action):
        self.done.append(action)


@pytest.fixture
def panel():
    panel = mw.teach(PlainDesktop(), mw.Memory())
    for key in "abc":
        panel.do(mw.Key(key))
    yield panel
    panel.close()
    panel.wait(PATIENCE)


def widget_state(panel):
    panel.wait(PATIENCE)
    return json.dumps(dependency_state(panel))


def keys(panel):
    return "".join(step.action.keys for step in panel.session.steps)


def test_edits_and_a_new_start_can_be_undone(panel):
    panel.trim(1)
    panel.drop(-1)
    assert keys(panel) == "b"
    panel.undo()
    panel.start()
    assert keys(panel) == ""
    panel.undo()
    assert keys(panel) == "bc"


def test_a_stopped_recording_goes_on_and_leaves_its_steps_as_they_are(panel):
    panel.drop(-1)
    earlier = list(panel.session.steps)
    panel.resume()
    panel.do(mw.Key("d"))
    assert keys(panel) == "abd" and panel.session.steps[:2] == earlier
    panel.undo()
    assert keys(panel) == "ab"
    panel.undo()
    assert keys(panel) == "abc"


def test_undo_takes_back_the_steps_of_a_new_recording_before_the_new_start(panel):
    panel.start()
    panel.do(mw.Key("x"))
    panel.do(mw.Key("y"))
    panel.undo()
    panel.do(mw.Key("z"))
    assert keys(panel) == "xz"
    for left in ("x", "", "abc", "ab"):
        panel.undo()
        assert keys(panel) == left


def test_a_new_start_keeps_no_name_of_the_last_task(panel):
    panel._view.name.value = panel._view.value_name.value = "customer"
    panel.start()
    assert "customer" not in widget_state(panel)


def test_a_refusal_shows_in_the_panel_and_loses_nothing(panel):
    panel.do(mw.Click(500, 5))
    assert "which is 160x100" in widget_state(panel)
    panel.add()
    assert "needs a name" in widget_state(panel)
    panel.task = "spell"
    panel.add()
    assert "now knows &#x27;spell&#x27;" in widget_state(panel)
    panel.drop(0)
    assert "in the memory now" in widget_state(panel)
    assert keys(panel) == "abc"


def test_a_persons_own_desktop_is_recorded_only_between_record_and_stop():
    desk, listening = PlainDesktop(), []
    desk.listen = lambda: listening.append(True) or SimpleNamespace(poll=list, close=listening.clear)
    panel = mw.teach(desk, mw.Memory(), "a task")
    assert "Press Record" in widget_state(panel) and not listening
    panel.start()
    panel.do(mw.Key("a"))
    assert "Work in the program" in widget_state(panel) and listening
    panel.stop()
    assert keys(panel) == "a" and not listening
    panel.close()


def test_bad_arguments_raise_in_the_cell():
    with pytest.raises(TypeError, match="is no desktop"):
        mw.teach(mw.Memory(), PlainDesktop())
    with pytest.raises(TypeError, match=r"mw\.Memory"):
        mw.teach(PlainDesktop(), "my-memory")


@pytest.fixture
def output(lab):
    output = lab.show("""
import memw_nb as mw
if "sandbox" not in globals(): sandbox = mw.Sandbox()
desk, memory = sandbox, mw.Memory()
desk.reset()
panel = mw.teach(desk, memory)
panel""")
    expect(output.get_by_role("status")).to_have_text("recording")
    yield output
    lab.ask("None", first="panel.close(); panel.wait()")


def press(output, name):
    output.get_by_role("button", name=name).click()


def name_step(output, position, name, kind):
    output.get_by_role("listbox").select_option(index=position)
    expect(output.get_by_role("button", name=kind)).to_be_enabled()
    output.get_by_placeholder("Its name").fill(name)
    output.get_by_placeholder("Its name").press("Enter") if kind == "Parameter" else press(output, kind)


@pytest.mark.needs("chromium")
def test_teach_by_clicking_and_the_agent_repeats_it(lab, output):
    steps, keyboard = output.get_by_role("option"), lab.page.keyboard
    lab.click_control(output, "User name")
    keyboard.type("adx")
    keyboard.press("Backspace")
    keyboard.type("a")
    keyboard.press("Tab")
    keyboard.type("demo-password")
    lab.click_control(output, "Log in")
    expect(steps).to_have_text(
        ["click User name", "type 'ada'", "press tab", "type the secret {password}", "click Log in"]
    )
    for count, label in enumerate(("Reports", "Customers"), 6):
        lab.click_control(output, label)
        expect(steps).to_have_count(count)
    for count in (6, 5):
        press(output, "Undo")
        expect(steps).to_have_count(count)
    expect(output.get_by_role("status")).to_have_text("recording")
    lab.click_control(output, "Settings")
    expect(steps.last).to_have_text("click Settings")
    lab.expect_whole(output.locator(".memw-panel"))
    lab.photograph("teach")

    press(output, "Stop")
    expect(output.get_by_role("status")).to_have_text("stopped")
    name_step(output, 1, "user", "Parameter")
    expect(steps.nth(1)).to_have_text("type 'ada' as user")
    output.get_by_role("listbox").select_option(index=4)
    expect(output.locator(".memw-caption")).to_have_text("click Log in")
    lab.photograph("teach-edit")
    output.get_by_role("button", name="Drop").dblclick()
    expect(steps.last).to_have_text("click Settings")
    assert lab.ask("len(panel.session)") == 5
    press(output, "Undo")
    expect(steps).to_have_count(6)
    output.get_by_role("listbox").select_option(index=4)
    press(output, "End here")
    expect(steps).to_have_count(5)
    output.get_by_placeholder("Name the task").fill("log in")
    press(output, "Add to memory")
    expect(output).to_contain_text("Parameters: user, password")
    assert "demo-password" not in lab.ask("str(__import__('ipywidgets').Widget.get_manager_state())")

    repeat = "desk.reset(); run = mw.Agent(memory, desk).run('log in', {'user': 'ops', 'password': 'demo-password'})"
    assert lab.ask("[run.status, desk.truth()['user']]", first=repeat) == ["done", "ops"]


@pytest.mark.needs("chromium")
def test_every_gesture_arrives_in_the_screenshots_pixels_and_jupyter_gets_none(lab, output):
    mouse, keyboard = lab.page.mouse, lab.page.keyboard
    lab.ask("None", first=COUNT_ACTIONS)
    here, there = lab.point_at(output, 100, 200), lab.point_at(output, 400, 700)
    mouse.dblclick(*here)
    mouse.click(*there, button="right")
    mouse.move(*here)
    mouse.down()
    mouse.move(*there)
    mouse.up()
    mouse.wheel(0, 300)
    lab.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    for shortcut in ("Escape", "b", "Shift+Enter", "Control+Shift+C", "ArrowDown"):
        keyboard.press(shortcut)
    keyboard.insert_text("报表")
    expect(output.get_by_placeholder("Name the task")).to_have_value("10")
    heard = lab.ask("[[type(action).__name__, *vars(action).values()] for action in heard]")
    near = [pytest.approx(pixel, abs=3) for pixel in (100, 200, 400, 700)]
    assert heard == [
        ["Click", *near[:2], "left", 2, None, None],
        ["Click", *near[2:], "right", 1, None, None],
        ["Drag", *near],
        ["Scroll", *near[2:], 3, 0],
        ["Key", "escape"],
        ["Type", "b", None, False],
        ["Key", "shift+enter"],
        ["Key", "ctrl+shift+c"],
        ["Key", "down"],
        ["Type", "报表", None, False],
    ]
    expect(lab.page.locator(".jp-Cell")).to_have_count(1)
    expect(lab.page.locator(".lm-Menu, .jp-ModalCommandPalette:visible")).to_have_count(0)


@pytest.mark.needs("chromium")
def test_typed_markup_stays_text_and_a_secret_marked_later_leaves_the_widgets(lab, output):
    output.get_by_label("Keys for the desktop").click()
    lab.page.keyboard.insert_text(HOSTILE)
    press(output, "Stop")
    expect(output.get_by_role("option")).to_have_text([f"type '{HOSTILE}'"])
    name_step(output, 0, "key", "Secret")
    expect(output.get_by_role("option")).to_have_text(["type the secret {key}"])
    expect(output.get_by_role("button", name="Undo")).to_be_disabled()
    assert "window.hacked" not in lab.ask("str(__import__('ipywidgets.embed').embed.dependency_state(panel))")
    press(output, "Continue")
    expect(output.get_by_role("status")).to_have_text("recording")
    lab.click_control(output, "Password")
    expect(output.get_by_role("option")).to_have_count(2)
    assert "hacked" not in lab.ask("str([mw.perceive(frame).tokens for frame in panel.session.frames])")
    assert lab.page.evaluate("window.hacked") is None


@pytest.mark.needs("chromium")
def test_hovers_and_held_keys_on_the_picture(lab):
    output = lab.show(f"""import memw_nb as mw
desk = mw.BrowserDesktop("data:text/html," + {quote(HEAD + MENUS)!r})
panel = mw.teach(desk, mw.Memory(), "privacy")
panel""")
    mouse = lab.page.mouse
    for point in ((70, 55), (80, 95)):
        mouse.move(*lab.point_at(output, *point))
        lab.page.wait_for_timeout(2000)
    lab.photograph("teach-hover")
    mouse.click(*lab.point_at(output, 240, 95))
    expect(output).to_contain_text("click Privacy")
    mouse.move(*lab.point_at(output, 450, 220))
    lab.page.wait_for_timeout(1500)
    lab.page.keyboard.down("Control")
    mouse.click(*lab.point_at(output, 450, 220))
    lab.page.keyboard.up("Control")
    expect(output).to_contain_text("ctrl+click Plain")
    expect(output).to_contain_text("hover Settings")
    assert lab.ask("(desk.evaluate('done'), panel.close(), desk.close())[0]") == ["privacy", "ctrl"]


ORDERS = [("Ada Moss", "Leeds", "41.70"), ("Bo Chen", "Turin", "905.00"), ("Cy Dunn", "Porto", "7.25")]
ORDERS += [("Di Evans", "Ghent", "1310.40")]


@pytest.mark.needs("chromium")
def test_a_row_task_with_a_read_is_taught_by_mouse_and_run_for_three_rows(lab, tmp_path):
    def click_text(text, last=False):
        node = f"[node for node in desk.tree() if node.name == {text!r}][{-last}]"
        left, top, right, bottom = lab.ask(f"{node}.ink or {node}.box", first="panel.wait()")
        lab.page.mouse.click(*lab.point_at(output, (left + right) / 2, (top + bottom) / 2))

    def choose(tool):
        press(output, tool)
        expect(output).to_contain_text("Click the")

    with datasette(tmp_path, ORDERS) as url:
        output = lab.show(f"""import memw_nb as mw
desk, memory = mw.BrowserDesktop({url!r}), mw.Memory()
panel = mw.teach(desk, memory)
panel""")
        steps, routine = output.get_by_role("option"), output.locator(".memw-understood")
        choose("Row key")
        click_text("Turin")
        press(output, "city = 'Turin'")
        expect(output).not_to_contain_text("Turin")
        choose("Row key")
        click_text("Bo Chen")
        expect(output).to_contain_text("customer = 'Bo Chen'")
        click_text("2")
        expect(routine).to_contain_text("in the row of {customer}")
        choose("Read value")
        click_text("905.00")
        expect(routine).to_contain_text("as {total}")
        expect(steps.last).to_contain_text("= '905.00'")
        press(output, "Stop")
        press(output, "Continue")
        expect(output.get_by_role("status")).to_have_text("recording")
        click_text("orders")
        expect(steps).to_have_count(3)
        expect(routine.get_by_role("listitem")).to_have_count(3)  # the link 2 is not taken for a page's number
        output.get_by_placeholder("Name the task").press_sequentially("look up")
        lab.photograph("teach-routine")
        press(output, "Add to memory")
        expect(output).to_contain_text("Parameters: customer.")

        output = lab.show("""panel.close()
rows = [{"customer": name} for name in ("Di Evans", "Nobody", "Ada Moss", "Cy Dunn")]
panel = mw.control(mw.Agent(memory, desk), "look up", rows=rows, reset=lambda: None)
panel.speed = "fast"
panel""")
        press(output, "Run")
        expect(output.get_by_role("status")).to_have_text("stuck")
        expect(output.get_by_alt_text("The expected screen")).to_be_visible()
        assert output.locator(".memw-panel").bounding_box()["height"] < 620
        lab.photograph("control-rows")
        press(output, "Give up row")
        expect(output.locator("tr[aria-current]")).to_contain_text("Ada Moss")
        output.get_by_label("Failed rows").select_option("row 2")
        expect(output.locator(".memw-reason")).to_contain_text("Nobody")
        expect(output.get_by_role("button", name="Redo row")).to_be_visible()
        lab.photograph("control-failed-row")
        output.get_by_label("Failed rows").select_option(index=0)
        press(output, "Run")
        expect(output).to_contain_text("Rows: 3 of 4 done")
        results = lab.ask("panel.results[['status', 'total']].fillna('').to_numpy().tolist()", first="panel.wait()")
        lab.ask("None", first="panel.close(); panel.wait(); desk.close()")
    assert results == [["done", "1310.40"], ["stuck", ""], ["done", "41.70"], ["done", "7.25"]]


@pytest.mark.needs("chromium", "Xvfb", "mousepad")
def test_teach_on_a_virtual_desktop(lab, tmp_path):
    (file := tmp_path / "note.txt").write_text("")
    env = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path), "GSETTINGS_BACKEND": "memory"}
    output = lab.show(f"""import memw_nb as mw
desk = mw.VirtualDesktop()
desk.launch(["mousepad", "--disable-server", {str(file)!r}], env={env!r})
panel = mw.teach(desk, mw.Memory(), "write")
panel""")
    expect(output.get_by_role("status")).to_have_text("recording")
    output.get_by_role("button", name="Enlarge").click()
    assert output.get_by_alt_text("The desktop").bounding_box()["width"] > 950
    lab.page.mouse.click(*lab.point_at(output, 600, 400))
    lab.page.keyboard.type("buy milk")
    lab.page.keyboard.press("Control+s")
    expect(output.get_by_role("option").last).to_have_text("press ctrl+s")
    expect(output.get_by_role("option").last).to_be_in_viewport()
    lab.photograph("teach-enlarged")
    press(output, "Shrink")
    expect(output.locator(".memw-understood")).to_contain_text("'buy milk'")
    lab.ask("None", first="panel.close(); panel.wait(); desk.close()")
    assert file.read_text() == "buy milk"
