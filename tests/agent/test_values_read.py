"""Reading a program from pixels alone: a paged table, and a total that is typed elsewhere."""

import pytest

import memw_nb as mw


def memory_of(recording):
    memory = mw.Memory()
    memory.add(recording.session)
    return memory


@pytest.mark.parametrize("look", [{"seed": 3}, {"seed": 5, "theme": "dark", "scale": 1.25}])
def test_a_table_is_read_until_next_is_greyed(sandbox, look):
    sandbox.reset(start="invoices")
    cell = mw.perceive(sandbox.screenshot()).find(sandbox.truth()["invoices"][1]["Amount"])
    with mw.record(sandbox, "list") as recording:
        recording.do(mw.Read(*cell.point, name="invoices", table=True))
        recording.click("Next")
    sandbox.reset(start="invoices", **look)
    run = mw.Agent(memory_of(recording), sandbox).run("list")
    assert run.status == "done", run.reason
    assert run.values["invoices"].to_dict("records") == sandbox.truth()["invoices"]


def test_a_total_that_was_typed_is_taken_from_todays_screen(sandbox):
    sandbox.reset(start="invoices")
    with mw.record(sandbox, "book") as recording:
        recording.click("Ledger")
        recording.click("Amount")
        recording.do(mw.Type(sandbox.truth()["total_due"]))
        recording.click("Add entry")
    sandbox.reset(start="invoices", seed=7, theme="dark")
    run = mw.Agent(memory_of(recording), sandbox).run("book")
    assert run.status == "done", run.reason
    assert sandbox.truth()["ledger"] == [{"Reference": "", "Amount": sandbox.truth()["total_due"]}]
