"""The run panel, in Python and in JupyterLab."""

import json
import re
import threading
from pathlib import Path

import pytest
from ipywidgets.embed import dependency_state
from PIL import Image
from playwright.sync_api import expect

import memw_nb as mw
from memw_nb.widgets.run_html import with_buttons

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


def test_a_run_is_scrubbed_judged_and_started_again(open_panel, desk):
    panel = open_panel()
    panel.speed = "fast"
    panel.resume()
    panel.wait(PATIENCE)
    panel.seek(-2)
    assert "Earlier: click" in widget_state(panel)
    with pytest.raises(IndexError, match="has taken 3"):
        panel.seek(3)
    panel.verdict(False)
    panel.wait(PATIENCE)
    assert [session.success for session in panel.agent.memory.sessions] == [False]
    panel.restart()
    panel.wait(PATIENCE)
    assert (panel.run.status, len(panel.run.steps), len(desk.done)) == ("paused", 0, 3)


def test_rows_that_were_begun_are_not_done_again_by_a_restart_or_a_new_panel(desk, tmp_path):
    def type_it(situation):
        return mw.Done() if situation.history else mw.Type(situation.params["name"])

    def open_rows():
        agent, rows = mw.Agent(mw.Memory(), desk, type_it, approve=lambda _: True), [{"name": name} for name in "abc"]
        return mw.control(agent, 'add "{name}"', rows=rows, log=tmp_path / "log", reset=lambda: None)

    first = open_rows()
    for call in (first.step, first.restart, first.step):
        call()
        first.wait(PATIENCE)
    assert first.results.status.tolist() == ["done", "done", "not_run"]
    second = open_rows()
    second.resume()
    second.wait(PATIENCE)
    assert [action.text for action in desk.done] == ["a", "b", "c"]
    assert open_rows().run.status == "stopped"


def test_a_failed_row_shows_its_reason_and_is_done_again_only_on_a_persons_word(desk):
    def type_it(situation):
        if not situation.history:
            return mw.Type(situation.params["name"])
        return mw.Ask("the shop is closed") if len(desk.done) == 1 else mw.Done()

    agent, rows = mw.Agent(mw.Memory(), desk, type_it, approve=lambda _: True), [{"name": name} for name in "abc"]
    panel = mw.control(agent, 'add "{name}"', rows=rows, reset=lambda: None)
    for call in (panel.step, panel.next_row, panel.step):
        call()
        panel.wait(PATIENCE)
    assert [">failed<" in widget_state(panel), "not_run" in widget_state(panel)] == [True, False]
    with pytest.raises(IndexError, match="No row has failed at position 1"):
        panel.retry_row(1)
    panel.show_row(0)
    assert "the shop is closed" in panel._view.reason.value
    panel.speed = "fast"
    panel.retry_row(0)
    panel.resume()
    panel.wait(PATIENCE)
    assert [action.text for action in desk.done] == ["a", "b", "a", "c"]
    assert panel.results.status.tolist() == ["done"] * 3
    panel.close()


SAVE = """save
click the button 'Export'
set the field 'Path' to 'hello'
click the button 'Save'   then 'Report exported to {*}' appears"""


def test_always_changes_the_routine_and_cancel_does_nothing():
    memory = mw.Memory()
    memory.add(mw.Routine(SAVE))
    with mw.Sandbox(start="reports") as desk:
        panel = mw.control(mw.Agent(memory, desk), "save")
        panel.step()
        panel.step()
        for text, answer in (("never mind", "Cancel"), ("howdy", "Always")):
            panel.wait(PATIENCE)
            panel._hear(mw.Type(text))
            assert len(panel.run.steps) == 2 and text not in panel._view.reason.value
            panel._view.buttons[answer].click()
        panel.resume()
        panel.wait(PATIENCE)
        assert mw.routine(memory, "save") == mw.Routine(SAVE.replace("hello", "howdy"))
        assert "Learnt from your corrections" in widget_state(panel)
        panel.close()
        panel.wait(PATIENCE)


def test_no_advice_of_a_run_reaches_the_panel_as_a_call():
    package = Path(mw.__file__).parent
    files = [package / "routines/runtime/interpreter.py", package / "agent/decider.py", package / "agent/run.py"]
    advice = [row for file in files for row in file.read_text("utf-8").splitlines() if re.search(r'".*run\.\w+\(', row)]
    assert advice and [row for row in advice if re.search(r"run\.\w+\(", with_buttons(row))] == []


def test_the_value_about_to_be_typed_is_shown_unless_secret(open_panel):
    panel = open_panel(lambda situation: mw.Type(situation.params["user"], "user"), user="ops", password="tangerine-42")
    assert "type {user} = &#x27;ops&#x27;" in widget_state(panel)
    panel.set_policy(lambda situation: mw.Type(situation.params["password"]))
    panel.wait(PATIENCE)
    assert "type {password}, a secret" in widget_state(panel)


def test_a_bad_return_value_is_an_error_without_a_traceback(open_panel):
    reason = open_panel(lambda situation: "click")._view.reason.value
    assert 'role="alert"' in reason and "returned" in reason and "Traceback" not in reason


def test_bad_arguments_raise_in_the_cell(desk):
    with pytest.raises(TypeError, match=r"mw\.Agent"):
        mw.control(mw.Memory(), "a task")
    with pytest.raises(TypeError, match=r"desk\.reset"):
        mw.control(mw.Agent(mw.Memory(), desk, three_clicks), "a task", reset=True)
    with pytest.raises(ValueError, match="no task like 'a task'"):
        mw.control(mw.Agent(mw.Memory(), desk), "a task")


@pytest.fixture
def show_panel(lab):
    """Show the panel of an `agent` that the given code makes, with a sandbox `desk` at hand."""
    lab.show("import memw_nb as mw\nif 'sandbox' not in globals(): sandbox = mw.Sandbox()\ndesk = sandbox")
    yield lambda code, task="a task", more="": lab.show(f"{code}\npanel = mw.control(agent, {task!r}, {more})\npanel")
    lab.ask("None", first="panel.close(); panel.wait()")


def button(output, name):
    return output.get_by_role("button", name=re.compile(rf"^\W*{name}$"))  # after its icon


def press(output, name):
    button(output, name).click()


LOOK_AROUND = """
if "looking" not in globals():
    desk.reset(start="dashboard")
    with mw.record(desk, task="look around") as looking:
        for label in ("Reports", "Settings", "Dashboard", "Customers"):
            looking.click(label)
memory = mw.Memory()
memory.add(looking.session)

def reset():
    desk.reset(start="dashboard", theme="dark", position=(60, 150), modal="reports")

reset()
agent = mw.Agent(memory, desk)
"""


@pytest.mark.needs("chromium")
def test_step_get_stuck_correct_break_finish_scrub_and_repeat_unaided(lab, show_panel):
    output = show_panel(LOOK_AROUND, "look around", "reset=reset")
    status = output.get_by_role("status")
    expect(output.locator(".memw-caption")).to_have_text("click Reports")
    expect(output.locator(".memw-hits")).to_contain_text("score")
    assert lab.ask("desk.truth()['state']") == "dashboard"
    press(output, "Step")
    expect(status).to_have_text("stuck")
    expect(output.locator(".memw-minimap")).to_contain_text("an unknown screen")
    expect(output.locator(".memw-expected")).to_contain_text("Expected after: click the")
    lab.photograph("control-stuck")

    lab.click_control(output, "Remind me later")
    expect(output).to_contain_text("Next: click Settings")
    expect(output.locator(".memw-history li").first).to_contain_text("click Remind me later")
    output.get_by_role("checkbox", name="preferences").check()
    output.get_by_label("Speed").select_option("fast")
    press(output, "Run")
    expect(output).to_contain_text("Breakpoint: preferences")
    expect(status).to_have_text("paused")
    assert lab.ask("desk.truth()['state']") == "settings"
    lab.expect_whole(output.locator(".memw-panel"))
    lab.photograph("control")

    output.get_by_role("checkbox", name="preferences").uncheck()
    press(output, "Run")
    expect(status).to_have_text("done")
    expect(button(output, "Step")).to_be_disabled()
    output.get_by_role("slider").press("ArrowLeft")
    expect(output).to_contain_text("Step 4: click Customers")
    press(output, "Good")
    expect(output.get_by_role("button", name="Good")).to_contain_class("mod-success")
    lab.photograph("control-timeline")

    press(output, "Again")
    expect(output).to_contain_text("Next: click Reports")
    press(output, "Run")
    expect(status).to_have_text("done")
    assert lab.ask("[desk.truth()['state'], 'person' in [s.policy for s in panel.run.steps]]") == ["customers", False]


@pytest.mark.needs("chromium")
def test_typing_corrects_in_one_step_and_a_policy_from_a_cell_takes_over(lab, show_panel):
    output = show_panel("desk.reset()\nagent = mw.Agent(mw.Memory(), desk, lambda situation: mw.Ask('who?'))")
    expect(output.get_by_role("status")).to_have_text("stuck")
    output.get_by_label("Keys for the desktop").click()
    lab.page.keyboard.type("adx")
    lab.page.keyboard.press("Backspace")
    lab.page.keyboard.type("a\n")
    expect(output.get_by_role("listitem")).to_contain_text(["type 'ada'"])
    lab.ask("None", first="def onward(situation):\n    return mw.Key('tab')")
    output.get_by_label("Policy").select_option("onward")
    expect(output).to_contain_text("Next: press tab")
    lab.ask("None", first="def onward(situation):\n    return mw.Key('enter')")
    output.get_by_label("Policy").select_option("onward (rewritten)")
    expect(output).to_contain_text("Next: press enter")
    lab.ask("None", first="agent.policy = lambda situation: mw.Key('end')")
    expect(output).to_contain_text("Next: press end")
    lab.ask("None", first="learned = mw.datasets.latent_policy()")
    output.get_by_label("Policy").select_option("latent")
    expect(output).to_contain_text("The memory has no task like")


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
    expect(output.locator(".memw-caption")).to_contain_text("click Delete <img")
    lab.photograph("control-approval")
    press(output, "Approve")
    press(output, "Step")
    expect(output.get_by_role("alert")).to_contain_text(f"ValueError: {HOSTILE}")
    expect(output.get_by_role("listitem")).to_contain_text(["click Delete <img"])
    expect(output.locator("img[onerror]")).to_have_count(0)
    assert lab.page.evaluate("window.hacked") is None
    lab.photograph("control-error")


@pytest.mark.needs("chromium")
def test_a_renamed_control_is_approved_and_review_marks_a_models_steps(lab, show_panel):
    output = show_panel("""
def my_model(situation):
    return mw.Done() if situation.history else mw.Click(*situation.find("Export").point)

desk.reset(start="reports")
agent = mw.Agent(mw.Memory(), desk, [mw.policies.memory, my_model], approve=lambda _: True)
agent.run("a task").remember()
agent.policy = None
desk.reset(start="reports", relabel={"Export": "Download report"})
""")
    press(output, "Run")
    expect(output).to_contain_text("if it is now called 'Download report', Approve clicks that")
    lab.photograph("control-renamed")
    press(output, "Approve")
    expect(output.get_by_role("status")).to_have_text("done")
    assert lab.ask("desk.truth()['state']") == "export_dialog"
    output = lab.show("mw.review(agent.memory)")
    output.get_by_role("tab", name="Memories").click()
    expect(output).to_contain_text("model: my_model")
    lab.photograph("review-model")


LEDGER = """
if "ledger" not in globals():
    desk.reset(start="invoices")
    with mw.record(desk, task="a task") as ledger:
        ledger.read("Total due", name="total")
        for label in ("Ledger", "Invoices", "Next"):
            ledger.click(label)
memory = mw.Memory()
memory.add(ledger.session)
agent = mw.Agent(memory, desk)
"""


@pytest.mark.needs("chromium")
def test_the_routine_its_values_and_the_ways_on_from_a_stop(lab, show_panel):
    output = show_panel(LEDGER + "desk.reset(start='invoices', seed=1, relabel={'Invoices': 'Xyzzy'})")
    due, status = output.locator(".memw-routine [aria-current]"), output.get_by_role("status")
    expect(due).to_contain_text("as {total}")
    button(output, "Step").dblclick()
    expect(output).to_contain_text(f"total = {lab.ask('desk.truth()')['total_due']!r}")
    expect(due).to_contain_text("'Ledger'")
    assert lab.ask("len(panel.run.steps)", first="panel.wait()") == 1

    output.get_by_role("slider").press("ArrowLeft")
    expect(button(output, "Step")).to_be_disabled()
    output.get_by_role("slider").press("ArrowRight")
    press(output, "Run")
    expect(status).to_have_text("stuck")
    lab.expect_whole(output.locator(".memw-panel"))
    lab.photograph("control-routine")
    lab.click_control(output, "Xyzzy")
    expect(due).to_contain_text("'Next'")
    assert "Xyzzy" in lab.ask("str(mw.routine(memory, 'a task'))", first="panel.wait()")
    press(output, "Undo correction")
    expect(output.get_by_role("button", name="Undo correction")).to_be_hidden()
    assert "Xyzzy" not in lab.ask("str(mw.routine(memory, 'a task'))", first="panel.wait()")

    output.get_by_label("Keys for the desktop").fill("never sent")
    press(output, "Again")
    expect(output.get_by_label("Keys for the desktop")).to_have_value("")


@pytest.mark.needs("chromium")
def test_accept_and_skip(lab, show_panel):
    output = show_panel(LOOK_AROUND, "look around")
    press(output, "Step")
    expect(output.get_by_role("status")).to_have_text("stuck")
    expect(output).to_contain_text("press Accept")
    expect(output).not_to_contain_text("run.")
    press(output, "Accept")
    expect(output.locator(".memw-routine [aria-current]")).to_contain_text("'Settings'")
    press(output, "Skip step")
    expect(output.locator(".memw-routine [aria-current]")).to_contain_text("'Dashboard'")
    assert lab.ask("desk.truth()['log']") == ["Reports"]


NAME_A_FILE = """
import tempfile
def reset():
    desk.reset(start="reports", folder=folder)

folder, memory = tempfile.mkdtemp(dir={folder!r}), mw.Memory()
reset()
with mw.record(desk, task="a task") as recording:
    for label in ("Export", "Path"):
        recording.click(label)
    recording.do(mw.Type("first", name="path"))
    recording.click("Save")
memory.add(recording.session)
reset()
agent, rows = mw.Agent(memory, desk), [dict(path=name) for name in ("north", "south", "east")]
"""


@pytest.mark.needs("chromium")
def test_one_row_is_corrected_and_the_others_keep_their_own_values(lab, show_panel, tmp_path):
    output = show_panel(NAME_A_FILE.format(folder=str(tmp_path)), more="rows=rows, reset=reset")
    output.get_by_label("Speed").select_option("fast")
    while "type" not in lab.ask("str(panel.run.propose())", first="panel.wait()"):
        lab.ask("None", first="panel.step()")
    expect(output.locator(".memw-routine [aria-current]")).to_have_attribute("value", "2")
    output.get_by_label("Keys for the desktop").fill("west")
    output.get_by_label("Keys for the desktop").press("Enter")
    expect(button(output, "Always")).to_be_visible()
    lab.expect_whole(output.locator(".memw-panel"))
    lab.photograph("control-asks")
    press(output, "Only this time")
    expect(output.locator(".memw-history li").first).to_contain_text("type 'west'")
    press(output, "Run")
    expect(output).to_contain_text("Rows: 3 of 3 done")
    saved = lab.ask("sorted(file.stem for file in __import__('pathlib').Path(folder).iterdir())")
    assert saved == ["east", "first", "south", "west"]
    assert lab.ask("len(mw.versions(memory, 'a task'))") == 1


@pytest.mark.needs("chromium")
def test_a_run_that_has_not_begun_follows_an_edit_and_shows_the_table_that_it_reads(lab, show_panel):
    output = show_panel(LEDGER + "desk.reset(start='reports')")
    press(output, "Edit routine")
    output.get_by_role("textbox", name="Routine").fill("a task\nread the table as {sales}")
    press(output, "Save")
    press(output, "Save as a new version")
    expect(output).to_contain_text("Saved version 2")
    press(output, "Close editor")
    expect(output.locator(".memw-routine li")).to_have_text(["read the table as {sales}"])
    press(output, "Run")
    expect(output.get_by_role("status")).to_have_text("done")
    expect(output.get_by_role("columnheader")).to_have_text(lab.ask("list(panel.run.values['sales'])"))
    lab.photograph("control-table")


@pytest.mark.needs("chromium")
def test_the_picture_comes_though_the_tab_stalled_while_it_opened(lab, show_panel):
    # anywidget's 2 s are over at once, as they are after a stall.
    lab.page.evaluate("window.own = AbortSignal.timeout; AbortSignal.timeout = () => own.call(AbortSignal, 0); null")
    try:
        output = show_panel("desk.reset()\nagent = mw.Agent(mw.Memory(), desk, lambda _: mw.Key('tab'))")
        expect(output.get_by_alt_text("The desktop")).to_be_visible()
        expect(output).to_contain_text("To correct it, click on the screen")
    finally:
        lab.page.evaluate("AbortSignal.timeout = own; null")
