"""The run panel, in Python and in JupyterLab."""

import json
import threading

import pytest
from ipywidgets.embed import dependency_state
from PIL import Image
from playwright.sync_api import expect

import memw_nb as mw

PATIENCE = 60
HOSTILE = "<img src=x onerror=window.hacked=1>"


class GatedDesktop:
    """A plain screen whose shade changes with each action. An action lasts until the gate is open."""

    def __init__(self):
        self.done, self.acting, self.gate = [], threading.Event(), threading.Event()
        self.gate.set()

    def screenshot(self):
        return Image.new("RGB", (160, 100), (60 + 50 * len(self.done) % 190,) * 3)

    def do(self, action):
        self.acting.set()
        assert self.gate.wait(PATIENCE)
        self.done.append(action)


def three_clicks(situation):
    return mw.Click(20 + 40 * len(situation.history), 50) if len(situation.history) < 3 else mw.Done()


@pytest.fixture
def desk():
    return GatedDesktop()


@pytest.fixture
def open_panel(desk):
    panels = []

    def open_panel(policy=three_clicks, **params):
        panels.append(mw.control(mw.Agent(mw.Memory(), desk, policy, approve=lambda _: True), "a task", params))
        panels[-1].wait(PATIENCE)
        return panels[-1]

    yield open_panel
    desk.gate.set()
    for panel in panels:
        panel.close()
        panel.wait(PATIENCE)


def widget_state(panel):
    return json.dumps(dependency_state(panel))


@pytest.mark.parametrize(("verb", "status"), [("stop", "stopped"), ("pause", "paused")])
def test_halting_in_mid_action_prevents_the_next_one(open_panel, desk, verb, status):
    panel = open_panel()
    desk.gate.clear()
    panel.resume()
    panel.step()  # waits its turn, and must be dropped too
    assert desk.acting.wait(PATIENCE)
    with pytest.raises(TimeoutError, match="still at work"):
        panel.wait(0)
    getattr(panel, verb)()
    desk.gate.set()
    panel.wait(PATIENCE)
    assert (panel.run.status, len(desk.done)) == (status, 1)


def test_a_new_panel_stops_the_earlier_one_on_its_desktop(open_panel):
    first, second = open_panel(), open_panel()
    assert (first.run.status, second.run.status) == ("stopped", "paused")


def test_a_secret_reaches_the_keyboard_but_no_widget_even_in_an_error(open_panel, desk):
    def echo(action):
        desk.done.append(action)
        raise RuntimeError(f"could not type {action.text}")

    desk.do = echo
    panel = open_panel(lambda situation: mw.Type(situation.params["password"]), password="tangerine-42")
    before = widget_state(panel)
    panel.step()
    panel.wait(PATIENCE)
    assert desk.done[0].text == "tangerine-42"
    assert "could not type &lt;secret:password&gt;" in widget_state(panel)
    assert "tangerine" not in before + widget_state(panel) + repr(panel)


def test_a_refused_call_shows_in_the_panel_until_the_next_one(open_panel):
    panel = open_panel()
    panel.approve()
    panel.wait(PATIENCE)
    assert "Nothing awaits approval" in widget_state(panel)
    panel.step()
    panel.wait(PATIENCE)
    assert "Nothing awaits approval" not in widget_state(panel)


def test_bad_arguments_raise_in_the_cell(desk):
    with pytest.raises(TypeError, match=r"mw\.Agent"):
        mw.control(mw.Memory(), "a task")
    with pytest.raises(ValueError, match="no task 'a task'"):
        mw.control(mw.Agent(mw.Memory(), desk), "a task")


@pytest.fixture
def show_panel(lab):
    """Show the panel of an `agent` that the given code makes, with a sandbox `desk` at hand."""
    lab.show("import memw_nb as mw\nif 'sandbox' not in globals(): sandbox = mw.Sandbox()\ndesk = sandbox")
    yield lambda code, task="a task": lab.show(f"{code}\npanel = mw.control(agent, {task!r})\npanel")
    lab.ask("None", first="panel.close(); panel.wait()")


def press(output, name):
    output.get_by_role("button", name=name).click()


LOOK_AT_SETTINGS = """
desk.reset(start="dashboard")
with mw.record(desk, task="look around") as recording:
    recording.click("Reports")
    recording.click("Settings")
memory = mw.Memory()
memory.add(recording.session)
desk.reset(start="dashboard", theme="dark", position=(60, 150))
agent = mw.Agent(memory, desk)
"""


@pytest.mark.needs("chromium")
def test_step_then_run_finishes_a_remembered_task(lab, show_panel):
    output = show_panel(LOOK_AT_SETTINGS, "look around")
    expect(output).to_contain_text("Next: click Reports")
    assert lab.ask("desk.truth()['state']") == "dashboard"
    press(output, "Step")
    expect(output).to_contain_text("Next: click Settings")
    expect(output.get_by_role("listitem")).to_contain_text(["click Reports"])
    expect(output.locator("img")).to_have_js_property("naturalWidth", 1280)
    expect(output.locator(".widget-vbox").first).to_be_in_viewport(ratio=1)
    lab.photograph("control")
    press(output, "Run")
    expect(output.get_by_role("status")).to_have_text("done")
    expect(output.get_by_role("button", name="Step")).to_be_disabled()
    assert lab.ask("desk.truth()['state']") == "settings"


@pytest.mark.needs("chromium")
def test_the_kernel_answers_during_a_run_and_stop_ends_it(lab, show_panel):
    output = show_panel("desk.reset()\nagent = mw.Agent(mw.Memory(), desk, lambda situation: mw.Wait(0.5))")
    press(output, "Run")
    expect(output.get_by_role("listitem").first).to_be_visible()
    assert lab.ask("panel.run.status") in ("running", "paused")
    press(output, "Stop")
    expect(output.get_by_role("status")).to_have_text("stopped")


@pytest.mark.needs("chromium")
def test_screen_text_and_errors_stay_text_and_approval_is_asked(lab, show_panel):
    output = show_panel(f"""
def policy(situation):
    if situation.history:
        raise ValueError({HOSTILE!r})
    return mw.Click(*situation.find("Delete <img onerror=x>").point)

desk.reset(relabel={{"Log in": "Delete <img onerror=x>"}})
agent = mw.Agent(mw.Memory(), desk, policy)
""")
    expect(output.get_by_role("status")).to_have_text("needs approval")
    expect(output).to_contain_text("Next: click Delete <img")
    lab.photograph("control-approval")
    press(output, "Approve")
    press(output, "Step")
    expect(output.get_by_role("alert")).to_contain_text(f"ValueError: {HOSTILE}")
    expect(output.get_by_role("listitem")).to_contain_text(["click Delete <img"])
    expect(output.locator("img")).to_have_count(1)
    assert lab.page.evaluate("window.hacked") is None
    lab.photograph("control-error")
