"""Six rows into HomeBank's form for a transaction, shown once. The saved file is the judge.

usage: python benchmarks/states/homebank_rows.py [--pixels]     (needs Xvfb, openbox and homebank)
"""

import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from datetime import date
from pathlib import Path

from programs import started
from scripts import TOPICS

import memw_nb as mw

PAYMENTS = {"Credit card": "1", "Cash": "3", "Bank Transfer": "4", "Debit card": "6"}
COLUMNS = ["day", "amount", "payment", "cleared", "memo", "info"]
ROWS = [
    ("03/14/26", "-18.25", "Cash", "yes", "Rye bread", "A17"),
    ("04/15/26", "-7.50", "Debit card", "no", "Plum cake", ""),
    ("05/16/26", "-120.00", "Credit card", "yes", "Garden hose", "B2"),
    ("06/17/26", "-3.10", "Cash", "no", "Stamps", "C33"),
    ("07/18/26", "-64.90", "Bank Transfer", "yes", "Water bill", ""),
    ("08/19/26", "-9.99", "Debit card", "no", "Lamp oil", "D4"),
]


def show(desk):
    def click_after(label, gap, name=None):
        text = next(t for t in mw.perceive(desk.screenshot()).tokens if (t.kind, t.text) == ("text", label))
        recording.do(mw.Click(text.box[2] + gap, text.point[1], name=name))

    def enter(label, text, name):
        click_after(label, 50)
        recording.do(mw.Key("ctrl+a"))
        recording.do(mw.Type(text, name=name))

    with mw.record(desk, "book a payment") as recording:
        recording.click("Transactions")
        recording.do(mw.Click(250, 58))  # "Add...", which the tool bar has too
        recording.do(mw.Wait(1))
        enter("Date:", "02/13/26", "day")
        enter("Amount:", "-42.00", "amount")
        recording.click("(none)")
        recording.click("Credit card", name="payment")
        enter("Info:", "X9", "info")
        click_after("Status:", 64, "cleared")
        enter("Memo:", "Oak shelf", "memo")
        recording.do(mw.Click(*mw.perceive(desk.screenshot()).find_all("Add")[-1].point))
        recording.click("Close")
    return recording.session


def saved(file):
    for row in ET.parse(file).iter("ope"):
        day, amount = f"{date.fromordinal(int(row.get('date'))):%m/%d/%y}", f"{float(row.get('amount')):.2f}"
        payment = next((name for name, code in PAYMENTS.items() if code == row.get("paymode")), "")
        yield day, amount, payment, "yes" if row.get("st") == "1" else "no", row.get("wording"), row.get("info", "")


def main():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        mw.VirtualDesktop((1100, 800), accessibility="--pixels" not in sys.argv) as desk,
        started("homebank", desk, Path(home), TOPICS[0]),
    ):
        memory = mw.Memory()
        memory.add(show(desk))
        print(mw.routine(memory, "book a payment"))
        before = {*saved(file := Path(home, "books.xhb"))}
        results = mw.Agent(memory, desk, approve=lambda _: True).run_each(
            "book a payment", [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
        )
        print(*results.reason, sep="\n")
        for key in ("esc", "esc", "ctrl+s"):
            desk.do(mw.Key(key))
            time.sleep(1)
        new = [row for row in saved(file) if row not in before and row[4] != "Oak shelf"]
    print(f"{sum(row in new for row in ROWS)} of {len(ROWS)} rows right, {sum(row not in ROWS for row in new)} wrong")


if __name__ == "__main__":
    main()
