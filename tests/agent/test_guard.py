"""Approval, secrets, budgets and the dry run."""

import sqlite3

import keyring
import pytest

import memw_nb as mw
from memw_nb.cli import main
from memw_nb.routines.language.vocabulary import DESTRUCTIVE, says


def press_delete(situation):
    return mw.Done() if len(situation.history) == 2 else mw.Click(*situation.find("Delete").point)


def dump(memory):
    return list(sqlite3.connect(memory.path / "memory.sqlite").iterdump())


def test_recording_a_deletion_oneself_approves_it(sandbox, knowing):
    sandbox.reset(start="customers", theme="dark")
    run = mw.Agent(knowing("delete"), sandbox).run("delete", {"who": "Birch Dental"})
    assert run.status == "done", run.reason
    names = [row["Name"] for row in sandbox.truth()["customers"]]
    assert (len(names), "Birch Dental" in names) == (39, False)
    assert any("the list may hold a second record of that name" in step.why for step in run.steps)


def test_any_policy_needs_approval_once_for_each_store(sandbox, click, tmp_path):
    def deleting(memory):
        sandbox.reset(start="customers")
        click("Alder Books")
        return mw.Agent(memory, sandbox, press_delete).run("tidy up")

    with mw.Memory(tmp_path / "memory") as memory:
        run = deleting(memory)
        for done in range(2):
            assert (run.status, run.step(), len(run.steps)) == ("needs_approval", None, done)
            run.approve()
            run.resume()
        assert (run.status, len(sandbox.truth()["customers"])) == ("done", 39)
    with mw.Memory(tmp_path / "memory") as memory:
        assert deleting(memory).status == "done"
        other = mw.Memory()
        other.add(memory.sessions)
    assert deleting(other).status == "needs_approval"


def test_a_screen_that_changes_while_the_person_thinks_is_put_to_them_again(sandbox, click):
    def approve(proposal):
        asked.append(proposal.screen.dialog is not None)
        if len(asked) == 1:
            click("Delete")
            return True
        return False

    sandbox.reset(start="customers")
    click("Alder Books")
    asked = []
    run = mw.Agent(mw.Memory(), sandbox, press_delete, approve=approve).run("tidy up")
    assert (asked, run.status, run.steps) == ([False, True], "needs_approval", [])


@pytest.mark.parametrize("action", [mw.Key("enter"), mw.Key("space"), mw.Type("\n"), mw.Key("alt+d")])
def test_keys_on_a_delete_dialog_need_approval(sandbox, click, action):
    sandbox.reset(start="customers")
    click("Alder Books", "Delete")
    assert mw.Agent(mw.Memory(), sandbox, lambda _: action).run("x").status == "needs_approval"
    assert mw.Agent(mw.Memory(), sandbox, lambda _: mw.Key("esc")).run("x", max_steps=1).status == "out_of_steps"
    assert len(sandbox.truth()["customers"]) == 40


def test_a_loaded_session_is_not_trusted_until_said(sandbox, shown, tmp_path):
    loaded, asked = mw.load(shown("settings").save(tmp_path / "session")), []
    memory = mw.Memory()
    memory.add(loaded)
    for policy in (mw.policies.memory, mw.policies.naive, lambda situation: situation.recalled[0].step.action):
        sandbox.reset(start="dashboard")
        run = mw.Agent(memory, sandbox, policy, approve=lambda _: False).run("settings")
        assert (run.status, run.steps) == ("needs_approval", [])
        assert "not trusted" in run.reason
    for _ in range(2):
        sandbox.reset(start="dashboard")
        assert (
            mw.Agent(memory, sandbox, approve=lambda p: asked.append(str(p)) or True).run("settings").status == "done"
        )
    assert asked == ["click Settings", "click Include tax in totals", "click Apply"]
    trusting = mw.Memory()
    trusting.add(loaded, trusted=True)
    sandbox.reset(start="dashboard")
    assert mw.Agent(trusting, sandbox).run("settings").status == "done"


def test_the_destructive_words_can_be_chosen(sandbox):
    sandbox.reset(start="reports")
    agent = mw.Agent(mw.Memory(), sandbox, lambda s: mw.Click(*s.find("Export").point), destructive=["export"])
    assert agent.run("x").status == "needs_approval"


@pytest.mark.parametrize(
    ("label", "looks_destructive"),
    [("Pay now", True), ("Payroll", False), ("删除客户", True), ("立即支付", True), ("保存", False), ("Sender", False)],
)
def test_destructive_words(label, looks_destructive):
    assert bool(says(label, DESTRUCTIVE)) == looks_destructive


def test_a_dry_run_and_learn_false_write_nothing(sandbox, knowing, tmp_path):
    memory = knowing("export", path=tmp_path / "memory")
    before = dump(memory)
    sandbox.reset(start="reports", theme="dark")
    run = mw.Agent(memory, sandbox).run("export", dry_run=True)
    assert (run.resume().status, len(run.steps), sandbox.truth()["log"]) == ("stopped", 5, [])
    assert "would be done" in run.reason
    assert mw.Agent(memory, sandbox, learn=False).run("export").status == "done"
    assert dump(memory) == before


def test_budgets(sandbox, knowing):
    sandbox.reset(start="reports")
    agent = mw.Agent(knowing("export"), sandbox)
    run = agent.run("export", max_steps=2)
    assert (run.status, len(run.steps)) == ("out_of_steps", 2)
    agent.policy = lambda _: mw.Wait(0.1)
    assert "seconds are spent" in agent.run("export", max_steps=10_000, max_seconds=0.3).reason


@pytest.mark.parametrize(
    ("task", "params", "error"),
    [
        ("log on", {}, "Did you mean 'log in'"),
        ("log in", {"usr": "ops", "password": "x"}, "Did you mean 'user'"),
        ("log in", {}, "MEMW_SECRET_PASSWORD"),
        ("log in", {"user": None, "password": "x"}, "must be text"),
        ("log in", {"user": float("nan"), "password": "x"}, "'user' is NaN"),
        ("log in", {"user": "a" * 1_000_000, "password": "x"}, "'user' has 1,000,000 characters, and the limit is"),
    ],
)
def test_mistakes_are_errors_before_the_first_action(sandbox, knowing, monkeypatch, task, params, error):
    monkeypatch.setattr(keyring, "get_password", lambda *_: None)
    with pytest.raises((ValueError, TypeError, mw.MemwError), match=error):
        mw.Agent(knowing("log in"), sandbox).run(task, params)
    assert sandbox.truth()["fields"]["User name"] == ""


@pytest.mark.parametrize("source", ["params", "environment", "keyring"])
def test_a_secret_is_typed_and_kept_nowhere(sandbox, knowing, tmp_path, monkeypatch, source):
    canary, seen = "canary-Zq81xw", []
    monkeypatch.setattr(keyring, "get_password", lambda *key: canary if source == "keyring" else None)
    monkeypatch.setenv("MEMW_SECRET_PASSWORD", canary if source == "environment" else "")
    memory = knowing("log in", path=tmp_path / "memory")
    sandbox.reset(password=canary)
    agent = mw.Agent(memory, sandbox, [lambda s: seen.append((s.params, s.history.typed)), mw.policies.memory])
    run = agent.run("log in", {"password": canary} if source == "params" else None)
    assert (run.status, sandbox.truth()["user"]) == ("done", "ada")
    run.save(tmp_path / "run.html")
    assert canary not in f"{seen} {run!r} {run.params} {run.steps[2].action!r} {run._repr_html_()}"
    assert [path for path in tmp_path.rglob("*") if path.is_file() and canary.encode() in path.read_bytes()] == []


def test_the_command_refuses_a_secret_and_names_other_mistakes(knowing, tmp_path, capsys):
    knowing("log in", "export", path=tmp_path / "memory").close()
    command = ["run", str(tmp_path / "memory"), "--desktop", "sandbox"]
    assert main([*command, "log in", "--param", "password=hunter22"]) == 2
    assert main([*command, "exprot"]) == 2
    assert main(["run", str(tmp_path / "none"), "export"]) == 2
    assert main([*command, "export"]) == 3  # it starts at the login page
    said = capsys.readouterr().err
    assert all(text in said for text in ("MEMW_SECRET_PASSWORD", "Did you mean 'export'", "not a memory", "stuck"))
    assert "hunter22" not in said
    assert not (tmp_path / "none").exists()
