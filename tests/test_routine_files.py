"""`memw routine` writes a routine's file, and `memw run` checks one before it opens a program."""

from contextlib import nullcontext

import pytest
from stockroom import Stockroom, demonstration

import memw_nb as mw
from memw_nb.cli import main, tasks

TEXT = "Open {name}\nclick the button 'Edit' in the row of {name}   then 'Edit part' appears\n"


@pytest.fixture
def desk(monkeypatch):
    monkeypatch.setattr(tasks, "_desktop", lambda options: nullcontext(desk))
    return (desk := Stockroom({"Bänk 报": "1.00"}))


def test_a_printed_routine_runs_without_its_memory(desk, tmp_path, capsys):
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(demonstration())
    assert main(["routine", str(tmp_path / "memory"), "feed the cat"]) == 2
    assert main(["routine", str(tmp_path / "memory"), 'Set the price of "A" to "1"']) == 0
    (file := tmp_path / "own.routine").write_text(capsys.readouterr().out, "utf-8-sig", newline="\r\n")
    assert main(["run", str(file), 'Set the price of "Bänk 报" to "2.50"']) == 0
    assert desk.saved == [("Bänk 报", "2.50", "1.00", False)]


@pytest.mark.parametrize(
    ("content", "more", "said"),
    [
        (TEXT.encode("utf-16"), [], "is not UTF-8"),
        (TEXT.encode() * 3000, [], "too long for a routine"),
        (TEXT.replace("'Edit'", "‘Edit’").encode(), [], "own.routine, line 2: ‘ is a typographic quote"),
        (TEXT.encode(), [], "{name} has no value"),
        (TEXT.encode(), ["Close Oak"], "no task like"),
        (TEXT.encode(), ["Open Oak", "--approve", "1"], "--approve names no step"),
        (TEXT.encode(), ["Open Oak", "--dry-run"], "a file has none"),
        (b"Enter {pin}\ntype {pin}", ["Enter 4711"], "words hold a secret"),
    ],
    ids=range(8),
)
def test_a_fault_is_named_before_any_action(desk, tmp_path, capsys, content, more, said):
    (tmp_path / "own.routine").write_bytes(content)
    assert (main(["run", str(tmp_path / "own.routine"), *more]), desk.actions_done) == (2, 0)
    assert said in capsys.readouterr().err
