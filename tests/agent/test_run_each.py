"""A task for each of many rows: none twice, and none on top of a half-entered one."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import memw_nb as mw
from memw_nb.cli import main

ROWS = [{"reference": f"Order {word}", "amount": n} for word, n in [("red", "007"), ("blue", "-3.10"), ("green", "52")]]
REFUSED = {"reference": "Order gold", "amount": "plenty"}


def outcomes(results):
    """A row that the program refuses is stuck if its message is understood, and else unknown."""
    return list(results.status.replace(["stuck", "unknown"], "failed"))


class Breaking:
    """The sandbox, which raises an error once, just after the action with this number."""

    def __init__(self, desk, after, error=KeyboardInterrupt):
        self.desk, self.left, self.error, self.screenshot = desk, after, error, desk.screenshot

    def do(self, action):
        self.desk.do(action)
        self.left -= 1
        if not self.left:
            raise self.error


@pytest.fixture
def ledger(sandbox):
    """It gives the entries so far."""
    sandbox.reset(start="ledger")
    return lambda: [{name.lower(): text for name, text in entry.items()} for entry in sandbox.truth()["ledger"]]


@pytest.fixture
def clear(sandbox, on):
    """Empties the form, and keeps the entries."""

    def clear():
        for label in ("Amount", "Reference"):
            for action in (on(label), mw.Key("ctrl+a"), mw.Key("backspace")):
                sandbox.do(action)
        sandbox.do(on("Invoices"))
        sandbox.do(on("Ledger"))

    return clear


def test_each_row_is_done_once_even_if_two_are_alike(sandbox, knowing, ledger, tmp_path):
    agent, rows = mw.Agent(knowing("enter"), sandbox), pd.DataFrame([*ROWS[:2], ROWS[1]], index=[7, 8, 9])
    results = agent.run_each("enter", rows, log=tmp_path / "log")
    assert list(results.columns) == ["reference", "amount", "status", "reason", "started", "seconds", "run"]
    assert results.status.to_dict() == {7: "done", 8: "done", 9: "done"}
    assert (pd.to_datetime(results.started) <= pd.Timestamp.now("UTC")).all() and (results.seconds > 0).all()
    typed = agent.memory.table().groupby("session").action.agg(" ".join)
    assert all(amount in typed[run] for amount, run in zip(results.amount, results.run, strict=True))
    assert agent.run_each("enter", rows, log=tmp_path / "log").equals(results.assign(reason="done earlier"))
    last = json.loads((tmp_path / "log").read_text().splitlines()[-1])
    assert (last["reason"], last["run"], last["seconds"]) == ("done earlier", results.run[9], results.seconds[9])
    with pytest.raises(ValueError, match="would be done twice"):  # as after a spreadsheet has dropped the zeros
        agent.run_each("enter", rows.replace("007", "7"), log=tmp_path / "log")
    assert ledger() == [*ROWS[:2], ROWS[1]]


def test_what_a_row_reads_is_a_column_and_is_kept_in_the_log(sandbox, tmp_path):
    sandbox.reset(start="customers")
    with mw.record(sandbox, 'Get the phone of "Cedar Hotels"') as recording:
        recording.click("Cedar Hotels")
        recording.click("Edit")
        recording.read("Phone", name="phone")
        recording.click("Cancel")
    memory, customers = mw.Memory(), sandbox.truth()["customers"][:2]
    memory.add(recording.session)
    sandbox.reset(start="customers")
    for desk in (sandbox, Breaking(sandbox, 1, AssertionError)):
        results = mw.Agent(memory, desk).run_each('Get the phone of "{name}"', customers, log=tmp_path / "log")
        assert list(results.status) == ["done", "done"], list(results.reason)
        assert list(results.phone) == [customer["Phone"] for customer in customers]


def test_all_rows_are_checked_before_the_first_action(sandbox, knowing, ledger):
    agent = mw.Agent(knowing("enter"), Breaking(sandbox, 1, AssertionError))
    with pytest.raises(ValueError, match=r"Row 3.*'amount' is missing"):
        agent.run_each("enter", [*ROWS, {"reference": "Order gold"}])
    with pytest.raises(ValueError, match="needs a column 'amount'"):
        agent.run_each("enter", [{"reference": "Order gold"}])
    assert agent.desktop.left == 1


def test_a_dry_run_shows_what_would_be_typed_and_touches_nothing(knowing, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("user;password\nИванова;swordfish\n", "cp1251")
    with knowing("log in", path="memory") as memory:
        agent, steps = mw.Agent(memory, SimpleNamespace(screenshot=pytest.fail, do=pytest.fail)), len(memory.table())
        results = agent.run_each("log in", "rows.csv", pytest.fail, "log", dry_run=True, encoding="cp1251")
        assert len(memory.table()) == steps
    said = 'it would type {"user": "Иванова", "password": "<secret:password>"}'
    assert (list(results.status), list(results.reason)) == (["not_run"], [said])
    command = ["run", "memory", "log in", "--rows", "rows.csv", "--log", "log", "--dry-run"]
    assert (main(command), main([*command, "--encoding", "cp1251"])) == (2, 0)
    assert capsys.readouterr().out == f"rows.csv, line 2: {said}\n"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["memory", "rows.csv"]


def test_an_empty_cell_clears_its_field_but_names_no_record(sandbox, knowing):
    sandbox.reset(start="customers")
    agent, name = mw.Agent(knowing("move"), sandbox), sandbox.truth()["customers"][0]["Name"]
    with pytest.raises(ValueError, match="'who' is empty"):
        agent.run_each("move", [{"who": "", "city": "Bern"}])
    results = agent.run_each("move", [{"who": name, "city": ""}])
    assert (results.status[0], sandbox.truth()["customers"][0]["City"]) == ("done", ""), results.reason[0]


def test_a_row_that_a_person_rescues_is_done_in_the_log(sandbox, knowing, ledger, tmp_path):
    agent = mw.Agent(knowing("enter"), Breaking(sandbox, 6, OSError("the line dropped")))
    assert list(agent.run_each("enter", ROWS[:2], log=tmp_path / "log").status) == ["unknown", "not_run"]
    assert agent.last_run.resume().status == "done"
    results = agent.run_each("enter", ROWS[:2], log=tmp_path / "log")
    assert (list(results.status), results.reason[0], ledger()) == (["done", "done"], "done earlier", ROWS[:2])


def test_without_reset_no_row_begins_after_a_failure(sandbox, knowing, ledger):
    agent = mw.Agent(knowing("enter"), sandbox)
    assert outcomes(agent.run_each("enter", [ROWS[0], REFUSED, ROWS[1]])) == ["done", "failed", "not_run"]
    for _ in range(2):
        [(status, reason)] = agent.run_each("enter", ROWS[1:2])[["status", "reason"]].to_numpy()
        assert status == "not_run" and "left unfinished" in reason
    assert ledger() == ROWS[:1] and sandbox.truth()["fields"]["Amount"] == "plenty"


def test_with_reset_it_goes_on_unless_that_fails(sandbox, knowing, ledger, clear):
    agent = mw.Agent(knowing("enter"), sandbox)
    assert outcomes(agent.run_each("enter", [REFUSED, ROWS[0]], clear)) == ["failed", "done"]
    results = agent.run_each("enter", [REFUSED, ROWS[1]], lambda: 1 / 0)
    assert outcomes(results) == ["failed", "not_run"] and "ZeroDivisionError" in results.reason[1]
    assert ledger() == ROWS[:1]


def test_a_row_that_saved_nothing_is_stuck(sandbox, knowing):
    sandbox.reset(start="customers")
    results = mw.Agent(knowing("move"), sandbox).run_each("move", [{"who": "Nobody Ltd", "city": "Bern"}])
    assert list(results.status) == ["stuck"] and "Nobody Ltd" in results.reason[0]


@pytest.mark.parametrize("after", [8, 12], ids=["while typing", "after saving"])
def test_a_log_goes_on_after_an_interrupt(sandbox, knowing, ledger, clear, tmp_path, after):
    memory, log = knowing("enter"), tmp_path / "log"
    with pytest.raises(KeyboardInterrupt):
        mw.Agent(memory, Breaking(sandbox, after)).run_each("enter", ROWS, log=log)
    agent = mw.Agent(memory, sandbox)
    if after == 8:
        assert list(agent.run_each("enter", ROWS, log=log).status) == ["done", "unknown", "not_run"]
    assert list(agent.run_each("enter", ROWS, clear, log).status) == ["done", "unknown", "done"]
    assert "raised KeyError" in agent.run_each("enter", ROWS, clear, log, lambda row: row["id"]).reason[1]
    assert list(agent.run_each("enter", ROWS, clear, log, lambda row: row in ledger()).status) == ["done"] * 3
    assert sorted(ledger(), key=ROWS.index) == ROWS


def test_a_row_that_may_have_been_saved_is_unknown_unless_already_done_answers(sandbox, knowing, ledger, clear):
    for row, asked, status in [(ROWS[0], None, "unknown"), (ROWS[1], lambda row: row in ledger(), "done")]:
        agent = mw.Agent(knowing("enter"), Breaking(sandbox, 6, OSError("the line dropped")))
        assert list(agent.run_each("enter", [row], clear, already_done=asked).status) == [status]
    assert ledger() == ROWS[:2]


KILLED = """
import json, os, signal, sys, types
import memw_nb as mw

with mw.Memory("memory") as memory, mw.Sandbox(start="ledger") as desk:
    def do(action):
        desk.do(action)
        if len(entries := desk.truth()["ledger"]) == 2:
            print(json.dumps(entries), flush=True)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    mw.Agent(memory, types.SimpleNamespace(screenshot=desk.screenshot, do=do)).run_each("enter", "rows.csv", log="log")
"""


def test_a_log_goes_on_after_a_kill(sandbox, knowing, ledger, tmp_path):
    knowing("enter", path=tmp_path / "memory").close()
    pd.DataFrame(ROWS).to_csv(tmp_path / "rows.csv", index=False)
    child = subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path, stdout=subprocess.PIPE)
    assert child.returncode and [entry["Amount"] for entry in json.loads(child.stdout)] == ["007", "-3.10"]
    with mw.Memory(tmp_path / "memory") as memory:
        results = mw.Agent(memory, sandbox).run_each("enter", tmp_path / "rows.csv", log=tmp_path / "log")
    assert list(results.status) == ["done", "unknown", "done"]
    assert ledger() == ROWS[2:]


@pytest.mark.parametrize(
    ("task", "start", "row"),
    [
        ("log in", "login", {"user": "ops", "password": "swordfish"}),
        ("enter", "ledger", {**ROWS[0], "API key": "swordfish"}),
        ('Enter "{token}" at "{amount}"', "ledger", {"token": "swordfish", "amount": "4"}),
    ],
)
def test_a_secret_column_is_kept_nowhere(sandbox, knowing, tmp_path, capsys, task, start, row):
    sandbox.reset(start=start, password="swordfish")
    with knowing("log in", "enter", 'Enter "Order teal" at "18.25"', path=tmp_path / "memory") as memory:
        results = mw.Agent(memory, sandbox).run_each(task, [row], log=tmp_path / "log")
    assert list(results.status) == ["done"] and len(results.columns) == len(row) + 4
    assert "swordfish" not in results.to_csv() + str(capsys.readouterr())
    assert [file for file in tmp_path.rglob("*") if file.is_file() and b"swordfish" in file.read_bytes()] == []


def test_the_command(knowing, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    knowing("enter", path="memory").close()
    pd.DataFrame([ROWS[0], REFUSED, ROWS[1]]).to_csv("rows.csv", sep=";", index=False)
    command = ["run", "memory", "enter", "--desktop", "sandbox", "--look", "start=ledger", "--rows", "rows.csv"]
    for wrong in ([], ["--out", "rows.csv"], ["--out", "out.pdf"], ["--out", "out.csv", "--log", "memory"]):
        assert main([*command, *wrong]) == 2
    code = main([*command, "--out", "out.csv", "--log", "log"])
    results = pd.read_csv("out.csv")
    assert outcomes(results) == ["done", "failed", "not_run"] and code == {"stuck": 3, "unknown": 7}[results.status[1]]
    assert main([*command, "--out", "out.xlsx", "--log", "log"]) == code
    assert "2 done, 1 " in capsys.readouterr().out
    assert list(pd.read_excel("out.xlsx", dtype=str).amount) == ["007", "plenty", "-3.10"]
    pd.DataFrame(ROWS[:1])[["reference"]].to_csv("rows.csv", index=False)
    assert main([*command, "--out", "out.csv", "--param", "amount=5"]) == 0
