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
    assert ids(panel._page) == list(range(1, PAGE + 1))
    assert ids(press(panel, "go", page=99)) == list(range(PAGE + 1, PAGE + 11))
    panel.selection = [1]
    assert ids(press(panel, "go", filters=NO_FILTERS | {"show": "failed", "order": "newest"})) == [PAGE + 10, PAGE + 9]
    assert panel.selection == []
    assert ids(press(panel, "go", filters=NO_FILTERS, search="TYPED 0007")) == [8]
    assert "TYPED 0007" not in json.dumps(panel.get_state())


def test_buttons_change_the_memory(panel):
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
    assert panel._notice["undo"]
    press(panel, "undo")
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
        for tab in ("rules", "consolidate", "forget", "audit", "log", "memories"):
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
    steps = lab.ask("len(memory)")
    output.get_by_text("click Log in").first.click()
    expect(output.locator("form").get_by_text("Step 5")).to_be_visible()
    output.get_by_label("note").press_sequentially("add a note")  # each letter is a shortcut of the notebook
    output.get_by_alt_text("The screen before").click(position={"x": 20, "y": 20})
    click("Save")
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

    click("Consolidate", "tab")
    click("Apply")
    expect(output.get_by_role("status")).to_contain_text("rules")
    expect(output.get_by_text(HOSTILE).first).to_be_visible()
    lab.photograph("review-rules")
    click("Forget", "tab")
    output.get_by_label("value below").fill("0.2")
    click("Preview")
    expect(output.get_by_text("is below 0.2").first).to_be_visible()
    lab.photograph("review-forget")
    click("Audit", "tab")
    expect(output.get_by_text("contradiction", exact=True).first).to_be_visible()
    lab.photograph("review-audit")
    click("Log", "tab")
    expect(output.get_by_text("deleted", exact=True)).to_be_visible()
    lab.photograph("review-log")
    assert lab.page.evaluate("window.hacked") is None
