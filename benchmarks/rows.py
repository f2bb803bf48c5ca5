"""Enter the rows of a CSV file into real programs, after one demonstration each, and look at their databases.

usage: python benchmarks/rows.py [PROGRAM ...] [--seed N] [--quick] [--resume]

    django         100 rows into Django's admin. The process is killed five times, each at a random moment of a random
                   row, and started again with the same log. `already_done` asks the database.
    sqlitebrowser  20 rows into DB Browser for SQLite on a VirtualDesktop, back to back: no reset, and no already_done.

Each row must be in the database exactly once, and nothing else may have changed. Linux only. Needs Chromium, Debian's
sqlitebrowser xvfb openbox dbus at-spi2-core, the extras `browser` and `a11y`, and Django in SITES_PYTHON.
"""

import argparse
import multiprocessing
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "photograph"))  # first, for its web.py
sys.path.append(str(Path(__file__).resolve().parent / "chores"))

import harness
import pandas as pd
import web
from offices import place
from records import records
from servers import database

import memw_nb as mw

TASK, COLUMNS = "add a part", ("item", "bin", "price", "email")
SHOWN = {"item": "Brass hook", "bin": "041", "price": "12.80", "email": "stores@example.org"}
NEW_ITEM = mw.Click(290, 473)
"""The first of four cells that say NULL, in sqlitebrowser's new ninth row."""


def write_rows(folder, count, seed):
    """As a German Excel saves them: semicolons, and Windows-1252."""
    rows = [row | {"item": f"{row['item']} {row['code']}"} for row in records(f"rows {seed}", count)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table.rename(columns=str.title).to_csv(folder / "rows.csv", sep=";", index=False, encoding="cp1252")
    return list(table.itertuples(index=False, name=None))


def saved(file, table):
    with closing(sqlite3.connect(file, timeout=30)) as db:
        return Counter(db.execute(f"select {', '.join(COLUMNS)} from {table}"))


def show(desk, steps, look, folder):
    """Record the demonstration into a new memory. A step is an action, or what `place` can find."""
    before = look()
    with mw.record(desk, TASK) as recording:
        for step in steps:
            recording.do(mw.Click(*place(desk, step)) if isinstance(step, str | tuple) else step)
            time.sleep(0.6)
        time.sleep(1)
    if look() != before + Counter([tuple(SHOWN.values())]):
        desk.screenshot().save(picture := folder / "shown.png")
        sys.exit(f"The demonstration added {list(look() - before)}: see {picture}")
    with mw.Memory(folder / "memory") as memory:
        memory.add(recording.session)


def judge(rows, before, after, folder, began):
    results, added = pd.read_csv(folder / "out.csv"), after - before
    return {
        "rows": len(rows),
        "once": sum(added[row] == 1 for row in rows),
        "twice": sum(added[row] > 1 for row in rows),
        "wrong": sum(n for row, n in added.items() if row not in rows) + (before - after).total(),
        "falsely done": sum(s == "done" and not added[row] for row, s in zip(rows, results.status, strict=True)),
        "statuses": Counter(results.status),
        "asked": int(results.reason.str.startswith("already_done").sum()),
        "reasons": list(dict.fromkeys(results.reason[results.status != "done"]))[:5],
        "seconds": time.monotonic() - began,
    }


def enter(folder, url):
    """The process that is killed."""

    def already_done(row):
        return tuple(row[name] for name in COLUMNS) in saved(folder / "site.db", "shop_product")

    with mw.Memory(folder / "memory") as memory, mw.BrowserDesktop(url) as desk:
        agent = mw.Agent(memory, desk)
        results = agent.run_each(
            TASK, folder / "rows.csv", partial(desk.open, url), folder / "log", already_done, encoding="cp1252"
        )
    results.to_csv(folder / "out.csv")


def django(folder, quick, seed):
    rows, port, chance = write_rows(folder, 4 if quick else 100, seed), web.free_port(), random.Random(seed)
    url, look = f"http://127.0.0.1:{port}/admin/shop/product/", partial(saved, folder / "site.db", "shop_product")
    steps = ["//ul[@class='object-tools']//a"]
    for name, value in SHOWN.items():
        steps += [f"//input[@name='{name}']", mw.Type(value, name)]
    with web.serving([web.PYTHON, web.HERE / "servers.py", "django-admin", str(port)], port, cwd=folder):
        with mw.BrowserDesktop(url) as desk:
            show(desk, [*steps, "//input[@name='_save']"], look, folder)
        before, began, kills = look(), time.monotonic(), 0
        for turn in [*sorted(chance.sample(range(1, len(rows) - 1), 1 if quick else 5)), None]:
            child = multiprocessing.get_context("spawn").Process(target=enter, args=(folder, url))
            child.start()
            counts = {(look() - before).total(): time.monotonic()}  # when the database first had so many rows
            while child.is_alive() and (turn is None or max(counts) < turn or len(counts) < 2):
                counts.setdefault((look() - before).total(), time.monotonic())
                time.sleep(0.02)
            earlier, last = sorted(counts.values())[-2:] if len(counts) > 1 else (0, 0)
            child.join(chance.uniform(0, last - earlier))  # up to as long as the last row took
            kills += child.is_alive()
            child.kill()
            child.join()
        return judge(rows, before, look(), folder, began) | {"kills": kills}


def sqlitebrowser(folder, quick, seed):
    rows, file = write_rows(folder, 2 if quick else 20, seed), folder / "shop.db"
    database(records("sqlitebrowser", 8), file)
    with closing(sqlite3.connect(file)) as db:
        db.executescript("drop table orders; alter table parts drop column stock")
    look, steps = partial(saved, file, "parts"), [("button", "New Record"), NEW_ITEM]
    for name, value in SHOWN.items():
        steps += [mw.Type(value, name), mw.Key("enter" if name == COLUMNS[-1] else "tab")]
    steps.append(("button", "Write Changes"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, mw.VirtualDesktop(accessibility=True) as desk:
        env = {"HOME": home, "XDG_CONFIG_HOME": home, "LC_ALL": "C.UTF-8"}
        desk.launch(["sqlitebrowser", "--table", "parts", file.name], env=env, cwd=folder)
        for _ in range(5):  # the side panels would hide half of the table
            desk.do(mw.Click(*place(desk, ("button", "Close"))))
            time.sleep(1)
        show(desk, steps, look, folder)
        before, began = look(), time.monotonic()
        with mw.Memory(folder / "memory") as memory:
            (agent := mw.Agent(memory, desk)).run_each(TASK, folder / "rows.csv", encoding="cp1252").to_csv(
                folder / "out.csv"
            )
            agent.last_run.save(folder / "last.html")
        desk.screenshot().save(folder / "last.png")
        return judge(rows, before, look(), folder, began) | {"kills": 0}


def main():
    programs = {"django": django, "sqlitebrowser": sqlitebrowser}
    parser = harness.options(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("chosen", nargs="*", metavar="PROGRAM")
    parser.add_argument("--seed", type=int, default=0, help="chooses the rows and the kills")
    given = parser.parse_args()
    if unknown := set(given.chosen) - programs.keys():
        parser.error(f"unknown {', '.join(unknown)}; choose from {', '.join(programs)}")
    results, lines, is_right = harness.Results(f"rows-{given.seed}", given.quick, given.resume), [], True
    print(f"{harness.hardware()}; files in {results.folder}", flush=True)

    def work(name):
        return programs[name](Path(tempfile.mkdtemp(prefix=f"{name}-", dir=results.folder)), given.quick, given.seed)

    for name in given.chosen or programs:
        found = results.once(name, partial(work, name))
        statuses = ", ".join(f"{count} {status}" for status, count in found["statuses"].items())
        print(f"{name}: {statuses}; {found['asked']} by already_done", *found["reasons"], sep="\n  ", flush=True)
        counts = ", ".join(f"{found[key]} {key}" for key in ("twice", "wrong", "falsely done", "kills"))
        lines.append(f"{name}: {found['once']} of {found['rows']} rows once, {counts}, {found['seconds']:.0f} s")
        is_right &= found["once"] == found["statuses"].get("done") == found["rows"] and not found["wrong"]
    print("; ".join(lines))
    return not is_right


if __name__ == "__main__":
    sys.exit(main())
