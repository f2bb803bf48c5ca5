"""It stops where it should, and one correction is enough."""

import subprocess
import sys

import pytest

import memw_nb as mw


@pytest.mark.parametrize(
    ("change", "reason", "remedy"),
    [
        ({"relabel": {"Save": "Delete"}}, "Save", "Delete"),
        ({"notification": "Save"}, "Save", "Dismiss"),
        ({"modal": "reports"}, "Software update", "Remind me later"),
    ],
)
def test_it_stops_and_after_a_correction_passes_unaided(sandbox, on, knowing, tmp_path, change, reason, remedy):
    with knowing("export", path=tmp_path / "memory") as memory:
        sandbox.reset(start="reports", **change)
        run = mw.Agent(memory, sandbox).run("export")
        assert (run.status, sandbox.truth()["files"]) == ("stuck", [])
        assert reason in run.reason
        assert set(sandbox.truth()["log"]) <= {"Export", "Excel"}
        run.correct(on(remedy))
        assert run.resume().status == "done", run.reason
    with mw.Memory(tmp_path / "memory") as memory:
        for name, look in [("b.xlsx", {"theme": "dark", **change}), ("c.xlsx", {})]:
            sandbox.reset(start="reports", **look)
            run = mw.Agent(memory, sandbox).run("export", {"path": name})
            assert run.status == "done", run.reason
            assert (sandbox.folder / name).exists()


def test_the_misleading_memory_loses_value_and_a_new_process_knows_better(sandbox, on, knowing, tmp_path):
    with knowing("export", path=tmp_path / "memory") as memory:
        sandbox.reset(start="reports", relabel={"Export": "Download"})
        run = mw.Agent(memory, sandbox).run("export")
        run.correct(mw.Click(*run.screen.find("Download").point))
        run.stop()
        assert memory.table().value.iloc[0] < 0.5
    command = [
        sys.executable,
        "-m",
        "memw_nb.cli",
        "run",
        "memory",
        "export",
        "--desktop",
        "sandbox",
        "--report",
        "r.html",
    ]
    command += ["--look", "start=reports", "--look", 'relabel={"Export": "Download"}', "--param", "path=daily.xlsx"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
    assert (tmp_path / "daily.xlsx").exists()
    assert "click Download" in (tmp_path / "r.html").read_text("utf-8")


def test_a_pop_up_dismissed_in_one_task_is_dismissed_in_all(sandbox, on, knowing):
    agent = mw.Agent(knowing("reports", "settings"), sandbox)
    sandbox.reset(start="dashboard", modal="reports")
    run = agent.run("reports")
    run.correct(on("Remind me later"))
    assert run.status == "done"
    sandbox.reset(start="dashboard", modal="settings", theme="dark")
    assert agent.run("settings").status == "done"
    assert sandbox.truth()["log"] == ["Settings", "Remind me later", "Include tax in totals", "Apply"]


def test_a_correction_overrides_a_step_that_was_possible(sandbox, on, knowing):
    agent = mw.Agent(knowing("settings"), sandbox)
    sandbox.reset(start="settings")
    run = agent.start("settings")
    assert str(run.propose()) == "click Include tax in totals"
    run.reject()
    assert run.resume().status == "stuck"
    run.correct(on("Back up every night"))
    assert run.resume().status == "done", run.reason
    sandbox.reset(start="settings")
    assert agent.run("settings").status == "done"
    assert sandbox.truth()["log"] == ["Back up every night", "Apply"]


def test_overwriting_is_asked_once_and_left_out_when_not_needed(sandbox, on, knowing):
    agent = mw.Agent(knowing("export"), sandbox)
    (sandbox.folder / "sales.xlsx").write_text("old")
    sandbox.reset(start="reports")
    run = agent.run("export")
    assert (run.status, (sandbox.folder / "sales.xlsx").read_text()) == ("stuck", "old")
    run.correct(on("Replace"))
    assert run.status == "done"
    sandbox.reset(start="reports")
    assert agent.run("export").status == "done"
    assert sandbox.truth()["log"][-1] == "Replace"


def test_a_question_that_does_not_come_is_not_waited_for_in_vain(sandbox, shown):
    (sandbox.folder / "sales.xlsx").write_text("old")
    sandbox.reset(start="reports")
    with mw.record(sandbox, "export") as recording:
        for step in shown("export").steps:
            recording.do(step.action)
        recording.click("Replace")
    memory = mw.Memory()
    memory.add(recording.session)
    sandbox.reset(start="reports")
    run = mw.Agent(memory, sandbox).run("export", {"path": "new.xlsx"})
    assert run.status == "done", run.reason


def test_a_control_found_in_a_new_place_is_remembered_there(sandbox, knowing):
    memory = knowing("settings")
    sandbox.reset(start="settings", release=3, theme="dark")
    run = mw.Agent(memory, sandbox).run("settings")
    best = memory.recall(run.steps[-1].before)[0]
    assert best.step.action == run.steps[-1].action != memory.sessions[0].steps[-1].action


def test_a_person_may_help_by_hand(sandbox, click, knowing):
    sandbox.reset(start="dashboard", modal="settings")
    run = mw.Agent(knowing("settings"), sandbox).run("settings")
    assert run.status == "stuck"
    click("Remind me later")
    assert run.resume().status == "done"


def test_a_success_test_overrules_the_screen_and_the_other_demonstration_takes_over(sandbox, shown):
    sandbox.reset(start="dashboard")
    with mw.record(sandbox, "settings") as poisoned:
        for label in ("Settings", "Show archived customers", "Apply"):
            poisoned.click(label)
    memory, statuses = mw.Memory(), []
    memory.add([shown("settings"), poisoned.session])
    for _ in range(2):
        sandbox.reset(start="dashboard")
        agent = mw.Agent(memory, sandbox)
        statuses.append(
            agent.run("settings", success=lambda: sandbox.truth()["settings"]["Include tax in totals"]).status
        )
    assert statuses == ["stuck", "done"]
    assert (memory.table().query("session == @poisoned.session.id").value < 0.5).all()


def test_a_persons_verdict_moves_value(sandbox, knowing):
    memory = knowing("settings")
    sandbox.reset(start="dashboard")
    run = mw.Agent(memory, sandbox).run("settings")
    run.verdict(False, step=1)
    assert [value > 0.5 for value in memory.table().value[:3]] == [True, False, True]
    assert [hit.failed for hit in memory.recall(run.steps[1].before, 10)].count(True) == 1


def test_a_password_typed_as_a_correction_becomes_a_secret(sandbox, click, tmp_path):
    memory = mw.Memory(tmp_path / "memory")
    click("Password")
    run = mw.Agent(memory, sandbox, lambda _: mw.Ask("help")).run("log in")
    assert run.correct(mw.Type("canary-Zq81xw")).action.secret
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"canary" in path.read_bytes()] == []


def test_a_repeat_without_its_label_does_not_lead_to_another_box(sandbox, knowing):
    """Under the first look the boxes pass for icons, and under the second they stand as other ones did there."""
    agent = mw.Agent(knowing("settings"), sandbox)
    for look in [
        {
            "theme": "dark",
            "scale": 1.1,
            "size": (981, 743),
            "position": (21, 46),
            "release": 2,
            "ticked": ["Show archived customers", "Back up every night"],
        },
        {"theme": "light", "scale": 1.1, "size": (1249, 684), "position": (12, 1), "release": 1, "ticked": []},
    ]:
        sandbox.reset(start="dashboard", **look)
        assert agent.run("settings").status == "done"
        assert sandbox.truth()["log"] == ["Settings", "Include tax in totals", "Apply"]
