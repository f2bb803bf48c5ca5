"""The review panel, in Python and in JupyterLab."""

import json

import pytest
import tiny
from playwright.sync_api import expect
from tiny import tiny_screens  # noqa: F401

import memw_nb as mw
from memw_nb.widgets.review_pages import NO_FILTERS, PAGE

HOSTILE = "<img src=x onerror=window.hacked=1>"
EXAMPLE = f"""
import memw_nb as mw
memory = mw.datasets.memory()
memory.edit(1, note={HOSTILE!r})
memory.edit(2, action=mw.Type({HOSTILE!r}))
memory.edit(memory.sessions[2], task={HOSTILE!r})
mw.datasets.states(memory).rename(0, {HOSTILE!r})
panel = mw.review(memory)
panel
"""


@pytest.fixture
def panel():
    memory = tiny.memory()
    memory.add([tiny.session(0, PAGE + 5), tiny.session(0, 3), tiny.session(100, 2, "other", success=False)])
    panel = mw.review(memory)
    yield panel
    panel.close()


def press(panel, do, **arguments):
    """Do as the browser does, and give the page that comes back."""
    panel._handle_custom_msg({"do": do, **arguments}, [])
    assert panel.wait(60)
    return panel.get_state()["_page"]


def ids(page):
    return [row["id"] for row in page["rows"]]


def test_pages_filters_and_search(panel):
    assert ids(press(panel, "go", tab="memories")) == list(range(1, PAGE + 1))
    assert ids(press(panel, "go", page=99)) == list(range(PAGE + 1, PAGE + 11))
    panel.selection = [1]
    assert ids(press(panel, "go", filters=NO_FILTERS | {"show": "failed", "order": "newest"})) == [PAGE + 10, PAGE + 9]
    assert panel.selection == []
    assert ids(press(panel, "go", filters=NO_FILTERS, search="TYPED 0007")) == [8]
    assert "TYPED 0007" not in json.dumps(panel.get_state())


def test_sessions_are_filtered_and_deleted(panel):
    second = panel.memory.sessions[1].id
    page = press(panel, "go", tab="memories", filters=NO_FILTERS | {"session": second})
    assert ids(page) == [PAGE + 6, PAGE + 7, PAGE + 8] and page["sessions"][second]["name"] == "demonstration 2"
    press(panel, "delete_session", id=PAGE + 7)
    assert [len(session) for session in panel.memory.sessions] == [PAGE + 5, 2]


def test_an_archiving_in_the_log_restores_only_its_own_steps(panel):
    panel.memory.archive([1, 2, 3])
    panel.memory.restore(2)
    panel.memory.archive([2, 4])
    newer, _, older = press(panel, "go", tab="log")["rows"][:3]
    assert [(row["count"], row["undo"]) for row in (older, newer)] == [(3, 2), (2, 2)]
    press(panel, "undo", change=older["change"])
    assert panel.memory.table(archived=True).index.tolist() == [2, 4]


def test_buttons_change_the_memory(panel):
    press(panel, "go", tab="memories")
    press(panel, "steps", verb="Pinned", ids=[1, 2])
    press(panel, "steps", verb="Approved", ids=[2])
    assert panel.memory.table(pinned=True, trusted=True).index.tolist() == [2]
    press(panel, "edit", id=3, action={"text": "anew"}, value=0.9)
    assert panel.memory.table().loc[3, ["action", "value"]].tolist() == ["type 'anew'", 0.9]
    press(panel, "select_all")
    assert press(panel, "steps", verb="Archived", ids=panel.selection)["rows"] == []
    assert len(panel.memory) == 0


def test_forgetting_is_previewed_applied_and_undone(panel):
    before = len(panel.memory)
    previewed = ids(press(panel, "go", tab="forget", limits={"below": 0.2}))
    assert previewed
    assert len(panel.memory) == before
    press(panel, "forget")
    assert panel.memory.table(archived=True).index.tolist() == previewed
    press(panel, "go", tab="log")
    press(panel, "undo", change=panel._notice["undo"])
    assert len(panel.memory) == before


def test_rules_are_previewed_made_and_changed(panel):
    assert press(panel, "go", tab="consolidate")["new"] == 3
    assert len(mw.rules(panel.memory)) == 0
    first, second, third = ids(press(panel, "consolidate"))
    for verb, rule in [("Pinned", first), ("Archived", second), ("Deleted", third)]:
        press(panel, "rule", verb=verb, id=rule)
    [rule] = mw.rules(panel.memory)
    assert (rule.id, rule.pinned) == (first, True)
    assert ids(press(panel, "follow", row=0)) == rule.evidence


def test_errors_show_and_the_panel_goes_on(panel):
    press(panel, "go", tab="forget", limits={"below": 7})
    assert "from 0 to 1" in panel._notice["text"]
    panel.memory.delete(1)
    assert press(panel, "go", tab="log")["rows"][0]["what"] == "deleted"
    press(panel, "edit", id=1, action={"text": "late"})
    assert "It was deleted" in panel._notice["text"]
    panel.memory.close()
    press(panel, "go")
    assert panel._notice["error"]
    with pytest.raises(TypeError, match=r"mw\.Memory"):
        mw.review("folder")


@pytest.mark.parametrize("sessions", [0, 2])
def test_every_tab_opens_read_only_and_without_images(tmp_path, sessions):
    with tiny.memory(tmp_path) as memory:
        memory.add(tiny.session(0) for _ in range(sessions))
    for image in tmp_path.rglob("*.png"):
        image.unlink()
    with tiny.memory(tmp_path, read_only=True) as memory:
        panel = mw.review(memory)
        for tab in ("rules", "consolidate", "forget", "audit", "log", "memories", "tasks"):
            assert json.loads(json.dumps(press(panel, "go", tab=tab), allow_nan=False))["tab"] == tab
            assert panel._notice == {}
        press(panel, "delete", ids=[1])
        assert "read-only" in panel._notice["text"]
        panel.close()


@pytest.mark.needs("chromium")
def test_a_memory_is_edited_and_deleted_in_jupyterlab_and_text_stays_text(lab):
    output = lab.show(EXAMPLE)

    def click(name, role="button"):
        output.get_by_role(role, name=name, exact=True).first.click()

    expect(output.get_by_text(f"type '{HOSTILE}'")).to_be_visible()
    click("Memories", "tab")
    expect(output.get_by_text("export report: demonstration 1").last).to_be_visible()
    steps = lab.ask("len(memory)")
    output.get_by_text("click Log in").first.click()
    expect(output.locator("form").get_by_text("Step 5")).to_be_visible()
    output.get_by_label("note").press_sequentially("add a note")  # each letter is a shortcut of the notebook
    output.get_by_alt_text("The screen before").click(position={"x": 20, "y": 20})
    output.get_by_text("click Reports").first.click()
    output.get_by_text("unsaved", exact=True).click()
    expect(output.get_by_label("note")).to_have_value("add a note")
    output.get_by_label("note").press("Enter")
    expect(output.get_by_role("status")).to_have_text("Saved step 5.")
    assert lab.ask("memory.table().note[5]") == "add a note"
    assert lab.ask("memory.sessions[0].steps[4].action.x") < 100
    lab.photograph("review")

    output.get_by_label("Select step 3", exact=True).check()
    click("Delete")
    click("Cancel")
    assert lab.ask("[len(memory), panel.selection]") == [steps, [3]]
    click("Delete")
    lab.photograph("review-delete")
    click("Delete for good")
    expect(output.get_by_role("status")).to_have_text("Deleted 1 step.")
    expect(output.get_by_label("Select step 3", exact=True)).to_have_count(0)
    assert lab.ask("[len(memory), 3 in memory.table(archived=None).index]") == [steps - 1, False]

    output.get_by_label("Search").fill("does not exist")
    output.get_by_label("Search").press("Enter")
    expect(output.get_by_text("1–1 of 1")).to_be_visible()
    output.get_by_label("Search").fill("click Export")
    output.get_by_label("Search").press("Enter")
    expect(output.locator(".memw-review-step").first).to_contain_text("click Export")

    click("Consolidate", "tab")
    click("Apply")
    expect(output.get_by_role("status")).to_contain_text("rules")
    expect(output.get_by_text(HOSTILE).first).to_be_visible()
    lab.photograph("review-rules")
    click("Forget", "tab")
    output.get_by_label("value below").fill("0.2")
    output.get_by_label("value below").press("Enter")
    expect(output.get_by_text("is below 0.2").first).to_be_visible()
    lab.photograph("review-forget")
    output.get_by_role("button", name="Archive").click()
    click("Audit", "tab")
    click("Restore them")
    expect(output.get_by_text("contradiction", exact=True).first).to_be_visible()
    lab.photograph("review-audit")
    findings = lab.ask("len(mw.audit(memory))")
    click("Dismiss")
    expect(output.get_by_role("button", name="Dismiss")).to_have_count(findings - 1)
    click("Log", "tab")
    expect(output.get_by_text("deleted", exact=True)).to_be_visible()
    lab.photograph("review-log")
    assert lab.page.evaluate("window.hacked") is None


EXPORT = """
import memw_nb as mw, tempfile
if "sandbox" not in globals(): sandbox = mw.Sandbox()
desk, memory = sandbox, mw.Memory()
def begin():
    desk.reset(start="reports", folder=tempfile.mkdtemp(dir={folder!r}))
begin()
with mw.record(desk, "export") as recording:
    for text in ("Period", "Yesterday", "Export", "Excel", "Path"):
        recording.click(text)
    recording.do(mw.Type("sales"))
    recording.click("Save")
memory.add(recording.session)
def outcome():
    begin()
    run = mw.Agent(memory, desk, learn=False).run("export")
    return [run.status, *([f["period"], f["format"], f["path"].split("/")[-1]] for f in desk.truth()["files"])]
panel = mw.review(memory, desk)
panel
"""


@pytest.mark.needs("chromium")
def test_a_routine_is_edited_in_review_and_the_run_does_what_it_now_says(lab, tmp_path):
    output = lab.show(EXPORT.format(folder=str(tmp_path)))
    lines, status = output.locator(".memw-review-step"), output.get_by_role("status")

    def open_line(text, step):
        lines.filter(has_text=text).first.click()
        expect(output.locator("form").get_by_text(f"Step {step}")).to_be_visible()

    def enter(field, text, step):
        output.get_by_label(field).fill(text)
        output.get_by_label(field).press("Enter")
        expect(status).to_contain_text(f"Saved step {step}")

    def click(name):
        output.get_by_role("button", name=name, exact=True).click()

    for text, step in (("Yesterday", 2), ("Period", 1)):
        open_line(f"click the {'text' if step == 2 else 'field'} '{text}'", step)
        click("Drop step")
        expect(lines).to_have_count(4 + step)
    open_line("type 'sales'", 6)
    enter("text", "daily", 6)
    open_line("button 'Save'", 7)
    enter("check", "Sent by post", 7)
    expect(lines.last).to_contain_text("then 'Sent by post' appears")
    lab.photograph("review-routine")
    assert lab.ask("outcome()")[0] == "stuck"
    enter("check", "", 7)
    open_line("button 'Export'", 3)
    enter("check", "export report", 3)

    lab.ask("None", first="begin()")
    open_line("'Excel'", 4)
    click("Show again")
    lab.click_control(output, "Export")
    lab.page.wait_for_timeout(600)  # until it is no double click
    click("Record the next action")
    expect(output).to_contain_text("Now do the one step")
    lab.photograph("review-show-again")
    lab.click_control(output, "CSV")
    expect(status).to_contain_text("Replaced step 4")
    expect(lines.nth(1)).to_contain_text("'CSV'")
    assert lab.ask("outcome()") == ["done", ["Today", "CSV", "daily.csv"]]

    open_line("type 'daily'", 6)
    click("Secret")
    output.get_by_label("Its name").fill("file")
    output.get_by_label("Its name").press("Enter")
    expect(lines.nth(3)).to_contain_text("type {file}")
    click("Blank")
    box = output.get_by_alt_text("The screen before").bounding_box()
    lab.page.mouse.move(box["x"] + 1, box["y"] + 1)
    lab.page.mouse.down()
    lab.page.mouse.move(box["x"] + box["width"] + 9, box["y"] + box["height"] / 2)
    lab.page.mouse.up()
    click("Blank for good")
    expect(status).to_contain_text("Blanked")
    assert lab.ask("len(memory.sessions[0].frames[0].image.crop((9, 9, 1280, 390)).getcolors())") == 1
