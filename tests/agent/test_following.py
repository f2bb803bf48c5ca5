"""One demonstration, any look: the agent finds its place, and says "done" only on evidence."""

import pandas as pd
import pytest

import memw_nb as mw


def words(run):
    return [step.words for step in run.steps]


def test_the_daily_job_under_another_look(sandbox, export_session):
    memory = mw.Memory()
    memory.add(export_session)
    sandbox.reset(theme="dark", scale=1.25, position=(30, 20), release=2, seed=4, notification=True)
    run = mw.Agent(memory, sandbox).run("export report", {"user": "ops", "password": "demo-password", "path": "q.xlsx"})
    assert run.status == "done", run.reason
    assert len(pd.read_excel(sandbox.folder / "q.xlsx")) > 3
    assert [(file["format"], file["period"]) for file in sandbox.truth()["files"]] == [("Excel", "Yesterday")]
    assert all(step.verified for step in run.steps)
    assert memory.table().query("kind == 'run'").shape[0] == len(run.steps) == 15
    assert (memory.table().query("kind == 'demonstration'").value > 0.5).all()


def test_it_starts_in_mid_task_and_skips_what_is_done(sandbox, click, knowing):
    sandbox.reset(start="reports")
    click("Export", "Excel")
    run = mw.Agent(knowing("export"), sandbox).run("export")
    assert (run.status, words(run)) == ("done", ["click Path", "type {path}", "click Save"])
    assert (sandbox.folder / "sales.xlsx").exists()


def test_it_does_not_skip_a_choice_that_the_screen_lacks(sandbox, click, export_session):
    memory = mw.Memory()
    memory.add(export_session)
    sandbox.reset(start="reports")
    click("Export")  # with the period still at Today
    run = mw.Agent(memory, sandbox).run("export report", {"password": "demo-password"})
    assert (run.status, sandbox.truth()["files"]) == ("stuck", [])
    assert "Yesterday" in run.reason


@pytest.mark.parametrize("look", [{}, {"theme": "dark", "scale": 1.1}])
def test_a_ticked_box_is_left_ticked(sandbox, knowing, look):
    sandbox.reset(start="dashboard", ticked=["Include tax in totals"], **look)
    run = mw.Agent(knowing("settings"), sandbox).run("settings")
    assert (run.status, words(run)) == ("done", ["click Settings", "click Apply"])
    assert sandbox.truth()["settings"]["Include tax in totals"]


def test_it_scrolls_to_the_row_called_so(sandbox, knowing):
    sandbox.reset(start="customers", seed=3)
    before = sandbox.truth()["customers"]
    run = mw.Agent(knowing("move"), sandbox).run("move", {"who": "Maple Motors", "city": "São Paulo"})
    assert run.status == "done", run.reason
    assert "scroll down" in words(run)
    assert [(r["Name"], r["City"]) for r in sandbox.truth()["customers"] if r not in before] == [
        ("Maple Motors", "São Paulo")
    ]


def test_a_row_that_is_nowhere_stops_it(sandbox, knowing):
    sandbox.reset(start="customers", size=(1000, 790))
    run = mw.Agent(knowing("move"), sandbox).run("move", {"who": "Nobody Ltd"})
    assert (run.status, sandbox.truth()["log"]) == ("stuck", [])
    assert "Nobody Ltd" in run.reason


def test_it_waits_under_a_spinner_longer_than_it_ever_had_to(sandbox, knowing):
    sandbox.reset(start="dashboard", delay=3.5)
    run = mw.Agent(knowing("reports"), sandbox).run("reports")
    assert (run.status, sandbox.truth()["state"]) == ("done", "reports")


def test_old_text_in_a_field_is_replaced(sandbox, click, knowing):
    sandbox.reset(start="reports")
    click("Export", "Path")
    sandbox.do(mw.Type("leftover"))
    assert mw.Agent(knowing("export"), sandbox).run("export", {"path": "new.xlsx"}).status == "done"
    assert [path.name for path in sandbox.folder.iterdir()] == ["new.xlsx"]


class Faulty:
    """A desktop that changes or drops actions."""

    def __init__(self, desk, change):
        self.screenshot, self.do = desk.screenshot, lambda action: (a := change(action)) and desk.do(a)


def test_it_reads_back_what_it_typed(sandbox, knowing):
    sandbox.reset(start="reports")
    desk = Faulty(sandbox, lambda action: mw.Type("qwzz") if isinstance(action, mw.Type) else action)
    run = mw.Agent(knowing("export"), desk).run("export", {"path": "budget.xlsx"})
    assert (run.status, sandbox.truth()["files"]) == ("stuck", [])
    assert "budget.xlsx" in run.reason


def test_a_lost_last_click_is_not_done(sandbox, knowing):
    sandbox.reset(start="settings", ticked=["Include tax in totals"])
    run = mw.Agent(knowing("settings"), Faulty(sandbox, lambda _: None)).run("settings")
    assert run.status == "stuck"
    assert run.steps.failed == [run.steps[-1]]


def test_a_wrong_password_stops_it(sandbox, knowing):
    run = mw.Agent(knowing("log in"), sandbox).run("log in", {"password": "not-this-one"})
    assert (run.status, sandbox.truth()["state"], sandbox.truth()["log"]) == ("stuck", "login_error", ["Log in"])


def test_an_unknown_screen_stops_it_before_any_action(sandbox, knowing):
    run = mw.Agent(knowing("export"), sandbox).run("export")
    assert (run.status, run.steps) == ("stuck", [])
    assert "no step of this task fits" in run.reason


def test_go_to_joins_sessions_into_a_route_never_shown(sandbox, knowing):
    agent = mw.Agent(knowing("log in", "reports", "export", "delete"), sandbox)
    goal = agent.states.rename(agent.states.identify(agent.memory.sessions[2].steps[1].before), "export dialog")
    run = agent.go_to("export dialog", {"password": "demo-password"})
    assert (run.status, sandbox.truth()["state"]) == ("done", "export_dialog"), run.reason
    assert agent.go_to(goal).steps == []
    assert "no remembered way" in agent.go_to(agent.states.identify(agent.memory.sessions[3].steps[0].before)).reason
    with pytest.raises(ValueError, match="Did you mean 'export dialog'"):
        agent.go_to("exprt dialog")


def test_a_notification_that_was_closed_in_the_demonstration_is_no_step(sandbox, on):
    sandbox.reset(start="dashboard", notification=True)
    with mw.record(sandbox, "reports") as recording:
        recording.do(on("Dismiss"))
        recording.click("Reports")
    (memory := mw.Memory()).add(recording.session)
    for notification in (False, "Reports"):
        sandbox.reset(start="dashboard", notification=notification)
        run = mw.Agent(memory, sandbox).run("reports")
        assert (run.status, sandbox.truth()["state"]) == ("done", "reports"), run.reason


def test_a_dialogs_button_that_has_moved_is_not_rivalled_by_its_namesake_behind(sandbox, knowing):
    sandbox.reset(start="customers", release=2, scale=1.25)
    run = mw.Agent(knowing("delete"), sandbox, approve=lambda _: True).run("delete", {"who": "Birch Dental"})
    assert (run.status, len(sandbox.truth()["customers"])) == ("done", 39), run.reason


@pytest.mark.parametrize("task", ["export report", "move customer", "change settings", "delete customer"])
def test_every_example_task_runs_on_the_default_sandbox(sandbox, task):
    memory = mw.datasets.memory()
    assert task in memory.tasks and len(memory.tasks) == 4
    sandbox.reset(**({} if task == "export report" else {"start": "dashboard"}))
    params = {"password": "demo-password"} if task == "export report" else {}
    run = mw.Agent(memory, sandbox, learn=False).run(task, params)
    assert run.status == "done", run.reason
