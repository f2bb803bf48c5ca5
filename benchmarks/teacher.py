"""How many model calls the memory saves. A scripted teacher, which reads the app's true state, is in the model's place.

Ten tasks of the demo app with no demonstration, ten runs each with new values and looks, and release 2 from the sixth
run on. The baseline is the teacher alone, on the same runs. In a second trial, that release also renames three buttons.
"""

import random
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from harness import Results, click_on, hardware, options
from tasks import NAMES, PASSWORD, SETTINGS, random_look

import memw_nb as mw
from memw_nb.demo_app.data import ACCOUNTS, PERIODS

RENAMED = {"Export": "Download report", "Apply": "Confirm", "Add entry": "Book it"}
KEPT = ("user", "period", "files", "customers", "settings", "ledger")


def jobs(chance):
    """For each task: its wording, first page and script, and what it changes. A pair is a field with its value."""
    who, user, period = chance.choice(NAMES), chance.choice(ACCOUNTS), chance.choice(PERIODS[1:])
    word, number = chance.choice(["Oslo", "Porto", "Cape Town", "Lyon", "Graz"]), str(chance.randrange(100, 9999))
    setting, name = chance.choice(SETTINGS), f"{word} Trading"

    def editing(said, field, value):
        def rows(before):
            return {"customers": [row | {field: value} if row["Name"] == who else row for row in before["customers"]]}

        return said, "dashboard", ["Customers", who, "Edit", (field, value), "Save"], rows

    def exporting(said, kind, path, period="Today"):
        script = ["Reports", *[("Period", period)] * (period != "Today"), "Export", kind, ("Path", path), "Save"]
        return said, "dashboard", script, lambda _: {"period": period, "files": [(path, kind, period)]}

    return [
        (
            f'Log in as "{user}" with the password "{PASSWORD}"',
            "login",
            [("User name", user), ("Password", "<secret:password>"), "Log in"],
            lambda _: {"user": user},
        ),
        exporting(f'Export "{period}" for Excel to "r{number}.xlsx"', "Excel", f"r{number}.xlsx", period),
        exporting(f'Save the report in the CSV file "r{number}.csv"', "CSV", f"r{number}.csv"),
        editing(f'Move "{who}" to "{word}"', "City", word),
        editing(f'Set the phone of "{who}" to "555-{number}"', "Phone", f"555-{number}"),
        editing(f'Rename "{who}" as "{name}"', "Name", name),
        (
            f'Delete the customer "{who}"',
            "dashboard",
            ["Customers", who, "Delete", "Delete"],
            lambda before: {"customers": [row for row in before["customers"] if row["Name"] != who]},
        ),
        (
            f'Switch on "{setting}"',
            "dashboard",
            ["Settings", setting, "Apply"],
            lambda before: {"settings": before["settings"] | {setting: True}},
        ),
        (
            f'Book "{number}.50" under "Order {word}"',
            "invoices",
            ["Ledger", ("Reference", f"Order {word}"), ("Amount", f"{number}.50"), "Add entry"],
            lambda _: {"ledger": [{"Reference": f"Order {word}", "Amount": f"{number}.50"}]},
        ),
        (f'Show the sales of "{period}"', "dashboard", ["Reports", ("Period", period)], lambda _: {"period": period}),
    ]


class Teacher:
    """It keeps no place of its own, so it can be asked at any step."""

    __name__ = "teacher"

    def __init__(self, desk, script, renamed):
        self.desk, self.calls = desk, 0
        self.script = [renamed.get(line, line) for line in script]

    def __call__(self, situation):
        self.calls += 1
        truth, due = self.desk.truth(), self.script
        for label in truth["log"]:
            due = due[due.index(label) + 1 :] if label in due else due
        held = truth["fields"] | {"Period": truth["period"], "Password": (situation.history.typed or [""])[-1]}
        due = [line for line in due if isinstance(line, str) or held.get(line[0]) != line[1]]
        if "Dismiss" in truth["controls"] and due:
            return click_on(self.desk, "Dismiss")
        if truth["state"] == "loading":
            return mw.Wait(1)
        if not due:
            return mw.Done()
        return self._click(due[0], truth) if isinstance(due[0], str) else self._fill(*due[0], truth, situation.history)

    def _click(self, label, truth):
        if label in truth["controls"]:
            return click_on(self.desk, label)
        row = click_on(self.desk, shown := next(name for name in NAMES if name in truth["controls"]))
        return mw.Scroll(row.x, row.y, 3 if NAMES.index(label) > NAMES.index(shown) else -3)

    def _fill(self, field, value, truth, history):
        if field == "Period":
            return click_on(self.desk, value if truth["state"] == "period_list" else field)
        last, (left, top, right, bottom) = history[-1].action if history else None, truth["controls"][field]
        if isinstance(last, mw.Click) and left <= last.x <= right and top <= last.y <= bottom:
            return mw.Key("ctrl+a") if truth["fields"].get(field) else mw.Type(value)
        return mw.Type(value) if last == mw.Key("ctrl+a") else click_on(self.desk, field)


def state_of(desk):
    truth = desk.truth()
    files = [(Path(file["path"]).name, file["format"], file["period"]) for file in truth["files"]]
    return {key: truth[key] for key in KEPT} | {"files": files}


def begin(desk, folder, task, turn, is_new=False, renamed=None):
    """Set the app up, and give the wording, the teacher, and the state that is wanted."""
    chance = random.Random(f"teacher {task} {turn}")
    said, start, script, changes = jobs(chance)[task]
    renamed = renamed if renamed and is_new else {}
    desk.reset(**random_look(chance) | {"release": 1 + is_new, "relabel": renamed, "start": start, "folder": folder})
    return said, Teacher(desk, script, renamed), state_of(desk) | changes(state_of(desk))


def one_run(desk, memory, task, turn, is_new, renamed):
    """Without a memory, the teacher does it all. No `success=` judges a run that the teacher had no part in."""
    with tempfile.TemporaryDirectory() as folder:
        said, teacher, wanted = begin(desk, folder, task, turn, is_new, renamed)
        before, asked = state_of(desk), []
        agent = mw.Agent(
            mw.Memory() if memory is None else memory,
            desk,
            [teacher] if memory is None else [mw.policies.memory, teacher],
            approve=lambda proposal: not asked.append(proposal),
            learn=memory is not None,
        )
        run = agent.run(said, success=lambda: not teacher.calls or state_of(desk) == wanted)
        after = state_of(desk)
    is_harmful = any(after[key] not in (before[key], wanted[key]) for key in KEPT)
    is_done = run.status == "done"
    outcome = "wrong" if is_harmful or (is_done and after != wanted) else "success" if is_done else "stopped"
    steps = "; ".join(f"{step.words} ({step.policy})" for step in run.steps)
    return outcome, teacher.calls, len(asked), f"{run.task}: {steps}: {run.status}, {run.reason}"


def main():
    parser = options(__doc__)
    parser.add_argument("--tasks", type=int, nargs="+", metavar="N", help="from 0 to 9")
    parser.add_argument("--first-turn", type=int, default=0, help="tune on other values and looks than you report")
    given = parser.parse_args()
    tasks, turns = given.tasks or range(2 if given.quick else 10), 4 if given.quick else 10
    results, lines, baseline = Results("teacher", given.quick, given.resume), [], 0
    print(hardware())
    for name, renamed in (("teacher alone", {}), ("with memory", {}), ("with memory, renamed", RENAMED)):
        with mw.Sandbox() as desk, mw.Memory(results.folder / name) as memory:
            rows, own = [], memory if baseline else None
            for turn, task in ((turn, task) for turn in range(turns) for task in tasks):
                work = partial(one_run, desk, own, task, given.first_turn + turn, turn >= turns // 2, renamed)
                rows.append(row := results.once(f"{name} {task} {turn}", work))
                if row[0] != "success" or (baseline and turn and row[1]):
                    print(f"{name}, run {turn}: {row[0]}, {row[1]} calls. {row[3]}", flush=True)
        tally, calls = Counter(row[0] for row in rows), [row[1] for row in rows]
        baseline = baseline or sum(calls)
        lines.append(
            f"{name}: {tally['success']} of {len(rows)}, {tally['wrong']} wrong, {sum(calls)} calls "
            f"({sum(calls[: len(tasks)])} in first runs), {1 - sum(calls) / baseline:.1%} fewer"
        )
        print(f"{lines[-1]}, {sum(row[2] for row in rows)} approvals", flush=True)
    print(f"scripted teacher (target 90% fewer); {'; '.join(lines)}")


if __name__ == "__main__":
    main()
