"""The review panel, in Python and in JupyterLab."""

import json
import re

import pytest
import tiny
from playwright.sync_api import expect
from tiny import tiny_screens  # noqa: F401

import memw_nb as mw
from memw_nb.widgets.review import NO_FILTERS, PAGE
from memw_nb.widgets.routine_editor import numbers_of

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


def answer_to(panel, call, **args):
    """Ask as the browser does, and give the result, or else the error."""
    sent = []
    panel.send = sent.append
    panel._handle_custom_msg({"id": 1, "call": call, "args": args}, [])
    assert panel.wait(60)
    return sent[0].get("result", sent[0].get("error"))


def press(panel, call, **args):
    """Give the page that follows. The notice is left in `panel.notice`."""
    panel.notice = answer_to(panel, call, **args)
    return panel.get_state()["_page"]


def undo(panel):
    call, args = panel.notice["undo"]
    return press(panel, call, **args)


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
    tiny.follow(panel.memory, PAGE + 7, panel.memory.sessions[1].steps[1])
    question, consequence, steps = answer_to(panel, "session_warning", session=second)
    assert question == "Delete demonstration 2 of “tour”?"
    assert "Its 3 steps" in consequence and "1 step of runs" in consequence
    assert "only demonstration" not in consequence and len(panel.memory.sessions) == 4
    press(panel, "steps", verb="Delete", ids=steps)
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
    press(panel, "steps", verb="Pin", ids=[1, 2])
    press(panel, "steps", verb="Approve", ids=[2])
    assert panel.memory.table(pinned=True, trusted=True).index.tolist() == [2]
    press(panel, "edit", id=3, note="anew", value=0.9)
    assert panel.memory.table().loc[3, ["note", "value"]].tolist() == ["anew", 0.9]
    press(panel, "select_all")
    assert press(panel, "steps", verb="Archive", ids=panel.selection)["rows"] == []
    assert len(panel.memory) == 0


def test_forgetting_is_previewed_applied_and_undone(panel):
    before = len(panel.memory)
    previewed = ids(press(panel, "go", tab="forget", limits={"below": 0.2}))
    assert previewed
    assert len(panel.memory) == before
    press(panel, "forget")
    assert panel.memory.table(archived=True).index.tolist() == previewed
    undo(panel)
    assert len(panel.memory) == before


def test_rules_are_previewed_made_and_changed(panel):
    assert press(panel, "go", tab="consolidate")["new"] == 3
    assert len(mw.rules(panel.memory)) == 0
    first, second, third = ids(press(panel, "consolidate"))
    for verb, rule in [("Pin", first), ("Archive", second), ("Delete", third)]:
        press(panel, "rule", verb=verb, id=rule)
    [rule] = mw.rules(panel.memory)
    assert (rule.id, rule.pinned) == (first, True)
    assert ids(press(panel, "follow", row=0)) == rule.evidence


BLOCKS = """# before the wording
Tidy {names}
{names} is 'a, b' unless given

for each {name} in {names}:
  # a comment
  if {name} is there:
    click the link {name}
  otherwise:
    press f5
whenever 'Update' is there:
  click the button 'Later'
press enter"""


def test_the_editor_numbers_rows_as_a_routine_prints_them():
    rows = BLOCKS.split("\n")
    numbered = {number: row for number, row in zip(numbers_of(rows), rows, strict=True) if number}
    assert numbered == mw.Routine(BLOCKS).table().action.to_dict()
    printed = str(mw.Routine(BLOCKS)).splitlines()
    assert numbers_of(printed) == [int(row[0]) if row[0].isdigit() else None for row in printed]


def test_a_draft_has_its_fault_at_its_row_and_a_saved_one_can_be_undone_and_redone(panel):
    text = press(panel, "go", task="tour")["text"]
    answer = answer_to(panel, "draft", text=f"{text}\n\nclick Save", row=0, side="Before")
    assert answer["faultRow"] == text.count("\n") + 2 and "What would fit there: the" in answer["fault"]
    press(panel, "save", text=f"{text}\nclick Save")
    assert "What would fit" in panel.notice and len(mw.versions(panel.memory, "tour")) == 1

    draft = f"{text}\npress f5"
    assert answer_to(panel, "draft", text=draft, row=0, side="Before")["diff"].endswith("\n+press f5")
    assert [version["who"] for version in press(panel, "save", text=draft)["versions"]] == ["demonstration", "person"]
    assert undo(panel)["text"] == text
    assert undo(panel)["text"] == draft


def test_a_text_in_an_edited_routine_is_found_and_erased(panel, monkeypatch):
    monkeypatch.setattr("memw_nb.memory.erasure.hidden", lambda frame, *_: frame)
    press(panel, "save", text="unlock\ntype 'Ann\\'s word'")
    page = press(panel, "go", tab="memories", search="ann's word")
    assert (page["total"], page["routines"]) == (0, ["unlock"])
    press(panel, "secret", text="Ann's word", name="word")
    assert panel.notice["text"] == "Erased the secret 'word' from 0 steps and 1 edited routine."
    assert press(panel, "go")["routines"] == []


def test_errors_show_and_the_panel_goes_on(panel):
    press(panel, "go", tab="forget", limits={"below": 7})
    assert "from 0 to 1" in panel.notice
    panel.memory.delete(1)
    assert press(panel, "go", tab="log")["rows"][0]["what"] == "deleted"
    press(panel, "edit", id=1, note="late")
    assert "It was deleted" in panel.notice
    panel.memory.close()
    press(panel, "go")
    assert "closed" in panel.notice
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
            assert panel.notice is None
        press(panel, "steps", verb="Delete", ids=[1])
        assert "read-only" in panel.notice
        panel.close()


@pytest.mark.needs("chromium")
def test_a_memory_is_edited_and_deleted_in_jupyterlab_and_text_stays_text(lab):
    output = lab.show(EXAMPLE)

    def click(name, role="button"):
        output.get_by_role(role, name=name, exact=True).first.click()

    expect(output.get_by_role("textbox", name="Routine")).to_have_value(re.compile(re.escape(HOSTILE)))
    click("Memories", "tab")
    expect(output.get_by_text("export report: demonstration 1").last).to_be_visible()
    steps = lab.ask("len(memory)")
    output.get_by_text("click Log in").first.click()
    expect(output.locator("form").get_by_text("#5")).to_be_visible()
    output.get_by_label("note").press_sequentially("add a note")  # each letter is a shortcut of the notebook
    output.get_by_text("click Reports").first.click()
    output.get_by_text("unsaved", exact=True).click()
    expect(output.get_by_label("note")).to_have_value("add a note")
    output.get_by_label("note").press("Enter")
    expect(output.get_by_role("status")).to_have_text("Saved step #5.")
    assert lab.ask("memory.table().note[5]") == "add a note"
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
    expect(output.locator(".memw-step").first).to_contain_text("click Export")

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
    click("Undo")
    expect(output.get_by_text("contradiction", exact=True).first).to_be_visible()
    lab.photograph("review-audit")
    findings = lab.ask("len(mw.audit(memory))")
    click("Dismiss")
    expect(output.get_by_role("button", name="Dismiss", exact=True)).to_have_count(findings - 1)
    click("Dismissed ones")
    click("Bring back")
    expect(output).to_contain_text("No finding is dismissed.")
    assert lab.ask("len(mw.audit(memory))") == findings
    click("Log", "tab")
    expect(output.get_by_text("deleted", exact=True)).to_be_visible()
    lab.photograph("review-log")
    assert lab.page.evaluate("window.hacked") is None


EXPORT = """
import memw_nb as mw, tempfile
desk, memory = mw.Sandbox(), mw.Memory({folder!r} + "/memory")
def begin():
    desk.reset(start="reports", folder=tempfile.mkdtemp(dir={folder!r}))
begin()
"""
TEACH = """
panel = mw.teach(desk, memory, "export")
for text in ("Period", "Yesterday", "Export", "Path", None, "Save"):
    panel.wait()
    panel.do(mw.Click(*mw.perceive(desk.screenshot()).find(text).point) if text else mw.Type("sales"))
panel.add()
panel
"""
OUTCOME = """
run = mw.Agent(memory, desk, learn=False).run("export")
files = [[file["period"], file["format"], file["path"].split("/")[-1]] for file in desk.truth()["files"]]
mw.review(memory, desk)
"""


@pytest.mark.needs("chromium")
def test_a_taught_routine_is_edited_and_after_a_restart_the_run_follows_the_text(lab, tmp_path):
    output = lab.show(EXPORT.format(folder=str(tmp_path)) + TEACH)
    text, keyboard = output.get_by_role("textbox", name="Routine"), lab.page.keyboard

    def click(name):
        output.get_by_role("button", name=name, exact=True).click()

    def select(pattern):
        span = re.search(pattern, text.input_value()).span()
        text.evaluate("(input, span) => (input.focus(), input.setSelectionRange(...span))", list(span))

    output.get_by_role("button", name="Edit routine").click()
    expect(text).to_have_value(re.compile("Yesterday"))
    select("'sales'")
    keyboard.type("daily")
    expect(output.get_by_role("note").last).to_contain_text("""Step 3: 'daily""")
    expect(output.locator(".memw-mirror .memw-removed")).to_contain_text("daily")
    expect(output.get_by_role("button", name="Save", exact=True)).to_be_disabled()
    lab.photograph("editor-fault")
    select("daily")
    keyboard.type("'daily'")
    select(r"\.csv")
    keyboard.press("Delete")
    select(".*Yesterday.*\n")
    keyboard.press("Delete")
    keyboard.press("ArrowDown")
    expect(output.locator(".memw-review .memw-side").last).to_contain_text("Step 2")
    x, y = lab.ask("mw.perceive(memory.sessions[0].steps[3].before).find('Excel').point")
    box = output.get_by_alt_text("The step's screen").bounding_box()
    lab.page.mouse.click(box["x"] + x * box["width"] / 1280, box["y"] + y * box["height"] / 800)
    expect(text).to_have_value(re.compile("'Export'.*\n.*'Excel'.*\n.*'daily'"))
    lab.expect_whole(output.locator(".memw-panel"))
    lab.photograph("editor")
    click("Save")
    expect(output.locator(".memw-diff .memw-removed").first).to_contain_text("Yesterday")
    lab.photograph("editor-diff")
    click("Save as a new version")
    expect(output).to_contain_text("Saved version 2")

    lab.restart()
    expect(output).to_contain_text("Run the cell again")
    expect(text).to_be_hidden()
    output = lab.show(EXPORT.format(folder=str(tmp_path)) + OUTCOME)
    assert lab.ask("[run.status, files]") == ["done", [["Today", "Excel", "daily.xlsx"]]], lab.ask("run.reason")
    status = output.get_by_role("status")
    click("Versions (2)")
    lab.photograph("editor-versions")
    click("Undo version 2")
    expect(text).to_have_value(re.compile("Yesterday"))

    output.get_by_role("tab", name="Memories").click()
    output.get_by_text("type 'sales'").click()
    expect(output.locator("form").get_by_text("#5")).to_be_visible()
    click("Secret")
    output.get_by_label("Its name").fill("file")
    output.get_by_label("Its name").press("Enter")
    expect(status).to_contain_text("Erased the secret 'file' from")
    click("Blank")
    box = output.get_by_alt_text("The screen before").bounding_box()
    lab.page.mouse.move(box["x"] + 1, box["y"] + 1)
    lab.page.mouse.down()
    lab.page.mouse.move(box["x"] + box["width"] + 9, box["y"] + box["height"] / 2)
    lab.page.mouse.up()
    click("Blank for good")
    expect(status).to_contain_text("Blanked that region in the pictures of 6 steps")
    assert lab.ask("len(memory.sessions[0].frames[0].image.crop((9, 9, 1280, 390)).getcolors())") == 1
    lab.ask("None", first="desk.close()")
