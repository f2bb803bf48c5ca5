"""SalesDataProcessor, used as a person would use it."""

import csv
import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from openpyxl import load_workbook

from memw_nb import Key, Scroll, Type

LOOKS = [
    {},
    {"theme": "dark", "position": (330, 170), "seed": 4},
    {"scale": 1.25, "release": 2, "notification": True},
    {"scale": 1.5, "release": 3, "position": (200, 100)},
    {"scale": 2},
    {"size": (700, 480), "position": (0, 0), "scale": 0.75},
]


@pytest.mark.parametrize("look", LOOKS, ids=str)
def test_the_daily_job_writes_a_workbook(sandbox, click, look):
    sandbox.reset(**look)
    sandbox.do(Type("auto_bot\tdemo-password"))
    assert click("Log in") == "dashboard"
    assert click("Reports", "Period") == "period_list"
    assert click("Yesterday", "Export", "Excel", "Path") == "export_dialog"
    sandbox.do(Type("报表 1"))
    assert click("Save") == "reports"
    assert sandbox.truth()["status"] == "Report exported to 报表 1.xlsx"
    assert click("Exit") == "exited"

    path, truth = sandbox.folder / "报表 1.xlsx", sandbox.truth()
    assert truth["files"] == [{"path": str(path), "format": "Excel", "period": "Yesterday"}]
    assert truth["log"] == ["Log in", "Reports", "Yesterday", "Export", "Excel", "Save", "Exit"]
    header, *rows = load_workbook(path)["Yesterday"].values
    assert header == ("Order", "Customer", "Product", "Units", "Amount") and len(rows) >= 5


def test_login_refuses_a_wrong_password_and_never_shows_the_right_one(sandbox, click):
    sandbox.reset(password="hunter-2", accessibility=True)
    sandbox.do(Type("hunter-2\thunter-2"))
    assert "hunter-2" not in f"{sandbox.truth()} {sandbox.tree()} {sandbox!r}"
    assert click("Log in") == "login_error"
    click("User name", count=3)
    sandbox.do(Type("ada\tdemo-password\n"))
    assert sandbox.truth()["user"] is None
    sandbox.do(Type("hunter-2\n"))
    assert sandbox.truth()["user"] == "ada"
    assert click("Log out") == "login"


def test_export_refuses_bad_paths_and_asks_before_overwriting(sandbox, click):
    sandbox.reset(start="reports")
    old = sandbox.folder / "old.csv"
    old.write_text("keep")
    assert click("Export", "Save") == "export_error"
    for path, state in (("nowhere/a", "export_error"), ("old.csv", "overwrite_confirm")):
        click("Path", count=3)
        sandbox.do(Type(path))
        assert click("Save") == state
    assert click("Cancel") == "export_dialog" and old.read_text() == "keep"
    assert click("Save", "Replace") == "reports"
    assert next(csv.reader(old.read_text().splitlines()))[0] == "Order"


def test_sales_depend_on_the_seed_and_the_period_only(sandbox, click):
    reports = []
    for seed, period in ((1, "Today"), (1, "Today"), (2, "Today"), (1, "Last week")):
        sandbox.reset(start="reports", seed=seed)
        click("Period", period, "Download")
        sandbox.do(Type(f"{len(reports)}\n"))
        reports.append((sandbox.folder / f"{len(reports)}.csv").read_text())
    assert reports[0] == reports[1] and len(set(reports)) == 3


def test_customers_scroll_edit_and_delete(sandbox, click):
    sandbox.reset(start="customers")
    assert click("Edit") == "customers" and "Zenith Sports" not in sandbox.truth()["controls"]
    sandbox.do(Scroll(640, 400, 20))
    assert click("Zenith Sports", count=2) == "customer_edit"
    click("City", count=3)
    sandbox.do(Type("Évora\n"))
    assert sandbox.truth()["customers"][-1]["City"] == "Évora"
    assert click("Yarrow Tea", "Delete") == "delete_confirm"
    sandbox.do(Key("esc"))
    assert len(sandbox.truth()["customers"]) == 40
    assert click("Delete", "Delete") == "customers"
    names = [customer["Name"] for customer in sandbox.truth()["customers"]]
    assert len(names) == 39 and "Yarrow Tea" not in names


def test_settings_count_once_applied(sandbox, click):
    sandbox.reset(start="settings", ticked=["Back up every night"])
    click("Include tax in totals", "Back up every night")
    assert [name for name, on in sandbox.truth()["settings"].items() if on] == ["Back up every night"]
    click("Apply")
    assert [name for name, on in sandbox.truth()["settings"].items() if on] == ["Include tax in totals"]


def test_the_invoices_are_paged_and_next_greys_out_on_the_last_page(sandbox, click):
    sandbox.reset(start="invoices", seed=3, accessibility=True)
    invoices, seen = sandbox.truth()["invoices"], []
    for _ in range(-(-len(invoices) // 8)):
        seen += [node.name for node in sandbox.tree() if node.name.isdigit()]
        greyed = [node.name for node in sandbox.tree() if "disabled" in node.flags]
        assert ("Next" in greyed) == (len(seen) == len(invoices)) and ("Previous" in greyed) == (len(seen) == 8)
        click("Next")
    assert seen == [invoice["Invoice"] for invoice in invoices]
    last = sandbox.truth()["invoice_page"]
    click("Previous")
    assert sandbox.truth()["invoice_page"] == last - 1 >= 2
    sandbox.reset(start="invoices", seed=4)
    assert sandbox.truth()["invoices"] != invoices


def test_the_total_due_can_be_entered_in_the_ledger(sandbox, click):
    sandbox.reset(start="invoices", accessibility=True)
    total, names = sandbox.truth()["total_due"], [node.name for node in sandbox.tree()]
    assert names[names.index("Total due:") + 1] == total
    assert float(total) == pytest.approx(sum(float(invoice["Amount"]) for invoice in sandbox.truth()["invoices"]))
    assert click("Ledger", "Reference") == "ledger"
    sandbox.do(Type("May\tmuch"))
    click("Add entry")
    assert (sandbox.truth()["ledger"], sandbox.truth()["fields"]) == ([], {"Reference": "May", "Amount": "much"})
    click("Amount", count=3)
    sandbox.do(Type(total))
    click("Add entry")
    assert sandbox.truth()["ledger"] == [{"Reference": "May", "Amount": total}]
    assert sandbox.truth()["fields"] == {"Reference": "", "Amount": ""}
    assert click("Invoices") == "invoices"


def test_each_release_moves_the_export_button(sandbox):
    boxes = set()
    for release in (1, 2, 3):
        sandbox.reset(start="reports", release=release)
        boxes.add(sandbox.truth()["controls"]["Export"])
    assert len(boxes) == 3


def test_a_notification_takes_the_click_meant_for_a_relabelled_button(sandbox, click):
    sandbox.reset(start="reports", relabel={"Save": "Delete"}, notification="Save")
    assert "notification" not in sandbox.truth()["controls"]
    assert click("Export", "Delete") == "export_dialog" and "Save" not in sandbox.truth()["controls"]
    assert click("Dismiss", "Delete") == "export_error"
    assert sandbox.truth()["log"] == ["Export", "notification", "Dismiss", "Delete"]


def test_the_unexpected_modal_blocks_the_window_and_comes_once(sandbox, click):
    sandbox.reset(start="dashboard", modal="reports")
    assert click("Reports", "Exit", "Export") == "update_dialog"
    assert click("Remind me later", "Dashboard", "Reports") == "reports"
    assert not sandbox.truth()["update_installed"]


def test_slow_loading_shows_a_moving_spinner(sandbox, click, wait_until):
    sandbox.reset(start="dashboard", delay=1.5)
    assert click("Reports") == "loading" and "Export" not in sandbox.truth()["controls"]
    first = sandbox.screenshot()
    wait_until(lambda: sandbox.screenshot() != first)
    assert sandbox.truth()["state"] == "loading"
    wait_until(lambda: sandbox.truth()["state"] == "reports")
    click("Export")
    sandbox.do(Type("slow\n"))
    assert sandbox.truth()["state"] == "loading"
    wait_until((sandbox.folder / "slow.csv").exists)


def test_the_command_line_explains_a_bad_option():
    result = subprocess.run([sys.executable, "-m", "memw_nb.demo_app", "--theme", "x"], capture_output=True, text=True)
    assert result.returncode == 2 and "theme must be one of 'light', 'dark'" in result.stderr


@pytest.mark.needs("Xvfb", "openbox", "xdotool")
def test_it_runs_as_an_ordinary_window(tmp_path, wait_until):
    truth_file = tmp_path / "truth.json"
    env = {name: value for name, value in os.environ.items() if not name.startswith(("QT_", "WAYLAND_"))}

    def truth():
        return json.loads(truth_file.read_text()) if truth_file.exists() else {"state": None}

    def xdotool(*args):
        return subprocess.run(["xdotool", *map(str, args)], env=env, capture_output=True, timeout=20).returncode == 0

    def click(label, state):
        left, top, right, bottom = truth()["controls"][label]
        xdotool("mousemove", (left + right) // 2, (top + bottom) // 2, "click", 1)
        wait_until(lambda: truth()["state"] == state)

    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, env=env, **options))
            stack.callback(process.terminate)
            return process

        server = start("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset", stdout=subprocess.PIPE)
        env["DISPLAY"] = f":{int(server.stdout.readline())}"
        start("openbox")
        wait_until(lambda: xdotool("get_num_desktops"))
        options = "--theme", "dark", "--scale", "1.25", "--folder", tmp_path, "--truth", truth_file
        app = start(sys.executable, "-m", "memw_nb.demo_app", *options)
        wait_until(lambda: truth()["state"] == "login" and xdotool("getactivewindow"))
        xdotool("type", "ops\tdemo-password")
        xdotool("key", "Return")
        wait_until(lambda: truth()["state"] == "dashboard")
        click("Reports", "reports")
        click("Export", "export_dialog")
        wait_until(lambda: xdotool("search", "--name", "^Export report$", "windowactivate", "--sync"))
        xdotool("type", "real")
        xdotool("key", "Return")
        wait_until(lambda: truth()["state"] == "reports")
        click("Exit", "exited")
        assert app.wait(10) == 0
    assert (tmp_path / "real.csv").read_text().startswith("Order,")
