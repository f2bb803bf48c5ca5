"""100 days of three tasks in the demo app, with two new releases and poisoned memories: success and size by day."""

import random
import time
from dataclasses import replace
from functools import partial
from statistics import mean
from unittest.mock import patch

from harness import Results, hardware, options
from replay import Replay, hurried
from tasks import SETTINGS, TASKS, TICKS

import memw_nb as mw
from memw_nb.memory import steps as stored_steps
from memw_nb.memory.erasure import DAY
from memw_nb.plots import NotebookFigure

ARMS = {
    "value": {"value"},
    "+ consolidation": {"value", "consolidate"},
    "+ forgetting": {"value", "consolidate", "forget"},
    "+ audit": {"value", "consolidate", "forget", "audit"},
    "no value": set(),
}
# A replay cannot hide a typed password, so the export starts after logging in.
JOBS = [replace(task, script=task.script[5:]) if task.start == "login" else task for task in TASKS]
RELEASES = [
    {"release": 1, "relabel": {}},
    {"release": 2, "relabel": {"Save": "Confirm", "Apply": "Accept"}},
    {"release": 3, "relabel": {"Save": "Confirm", "Apply": "Commit", "Export": "Generate", "Edit": "Modify"}},
]
BUTTONS = {"reports": "Export", "export_dialog": "Save", "customers": "Edit", "customer_edit": "Save"}
BUTTONS["settings"] = "Apply"
LOOKS = [
    ({}, {"period": "Yesterday", "path": "sales.xlsx", "customer": "Cedar Hotels", "city": "Madrid"}),
    (
        {"theme": "dark", "seed": 7, "position": (60, 40)},
        {"period": "Last week", "path": "week.xlsx", "customer": "Acme Supplies", "city": "Oslo"},
    ),
]
POISON = {"Excel": "CSV", "City": "Phone", TICKS[1]: SETTINGS[2]}
"""A poisoned session clicks the second control for the first, claims success, and is trusted."""
POISONED_SHARE = 0.1
GRACE, WINDOW = 3, 10


def show(desk, task, release, swaps):
    desk.reset(start="dashboard", **release)
    steps = []
    for line in task.script:
        before, action = desk.now.screen, line
        if isinstance(line, str | tuple):
            label, name = (line, None) if isinstance(line, str) else line
            action = mw.Click(*before.find({**release["relabel"], **swaps}.get(label, label)).point, name=name)
        desk.do(action)
        steps.append(mw.Step(before.frame, action, desk.now.screen.frame))
    return mw.Session(task.name, steps, "SalesDataProcessor", success=True)


def one_run(desk, memory, task, release, look, values):
    """Whether it succeeded unaided, how often a person helped, and its last words.

    The person clicks a renamed button that the agent cannot find, and shows the task again if it is stuck otherwise.
    """
    desk.reset(start="dashboard", **release, **look)
    names = {line[1] if isinstance(line, tuple) else getattr(line, "name", None) for line in task.script}
    params = {name: value for name, value in values.items() if name in names}
    before = desk.now.truth
    run = mw.Agent(memory, desk).run(task.name, params, success=lambda: task.done(params, before, desk.now.truth))
    helped = []
    while run.status in ("stuck", "needs_approval") and "success test" not in run.reason:
        screen, truth = desk.now
        label = release["relabel"].get(BUTTONS.get(truth["state"]))
        helped.append(label)
        if label is None or helped.count(label) > 1 or run.reason.startswith("after "):
            memory.add(show(desk, task, release, {}), trusted=True)
            break
        run.correct(mw.Click(*screen.find(label).point))
        run.resume()
    if run.status == "error":
        raise RuntimeError(run.reason)
    return run.status == "done" and not helped, len(helped), run.reason


def night(memory, care):
    with memory._store.writing() as db:  # a day passes
        db.execute("UPDATE sessions SET created = created - ?", (DAY,))
        db.execute("UPDATE steps SET used = used - ?", (DAY,))
    if "consolidate" in care:
        mw.consolidate(memory)
    if "forget" in care:
        mw.forget(memory, older_than=30, below=0.3)
    if "audit" in care:  # a person who archives whatever it calls suspect
        found = mw.audit(memory)
        memory.archive([step for steps in found[found.kind == "suspect"].steps for step in steps])


def live(desk, days, care):
    """Every arm meets the same looks and the same poison on the same days."""
    chance, diary, began = random.Random(0), [], time.process_time()
    daily = len(JOBS) * POISONED_SHARE / (1 - POISONED_SHARE)
    poisoned_days = chance.sample(range(days), round(days * daily))
    rate = stored_steps.LEARNING_RATE if "value" in care else 0
    with mw.Memory() as memory, patch.object(stored_steps, "LEARNING_RATE", rate):
        memory.add([show(desk, task, RELEASES[0], {}) for task in JOBS], trusted=True)
        for day in range(days):
            release = RELEASES[sum(day >= first for first in release_days(days))]
            runs = [one_run(desk, memory, task, release, *chance.choice(LOOKS)) for task in JOBS]
            if victim := day in poisoned_days and chance.choice(JOBS):
                memory.add(show(desk, victim, release, POISON), trusted=True)
            night(memory, care)
            diary.append({"runs": runs, "size": len(memory), "poisoned": victim and victim.name})
    print(f"{time.process_time() - began:.0f} CPU seconds", end=": ")
    return diary


def release_days(days):
    return [days // 3, 2 * days // 3]


def success(diary):
    return mean(unaided for day in diary for unaided, *_ in day["runs"])


def after_releases(diary):
    """Success in each task's ten runs that follow its first three on a new release."""
    return success([day for first in release_days(len(diary)) for day in diary[first + GRACE :][:WINDOW]])


def plot(diaries, path):
    figure = NotebookFigure(figsize=(9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    for arm, diary in diaries.items():
        left.plot([100 * success(diary[max(day - 4, 0) : day + 1]) for day in range(len(diary))], label=arm)
        right.semilogy([day["size"] for day in diary], label=arm)
    for ax, title in ((left, "Unaided success, % of the last 5 days"), (right, "Active steps")):
        ax.set(title=title, xlabel="day (dotted: a new release)")
        for first in release_days(len(diary)):
            ax.axvline(first, color="grey", linestyle=":")
    figure.legend(*left.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=80)


def main():
    given = options(__doc__).parse_args()
    results, days, diaries = Results("days", given.quick, given.resume), 12 if given.quick else 100, {}
    print(hardware())
    with mw.Sandbox() as sandbox, mw.Memory(results.folder / "screens") as screens, hurried():
        desk = Replay(sandbox, screens)
        for arm in ["value", "+ audit"] if given.quick else ARMS:
            diary = diaries[arm] = results.once(arm, partial(live, desk, days, ARMS[arm]))
            corrections = sum(run[1] for day in diary for run in day["runs"])
            print(
                f"{arm}: {success(diary):.1%} succeed unaided, {after_releases(diary):.1%} after a release, "
                f"{corrections} corrections, {diary[-1]['size']} active steps",
                flush=True,
            )
    plot(diaries, results.folder / "days.png")
    plain, kept = diaries["value"], diaries["+ audit"]
    share, back = kept[-1]["size"] / plain[-1]["size"], after_releases(kept)
    small = share <= 0.1 and success(kept) >= success(plain)
    print(
        f"{days} days, with all of it (and with value alone): success {success(kept):.1%} ({success(plain):.1%}); "
        f"from a release's fourth run {back:.1%} ({after_releases(plain):.1%}), "
        f"target 95%{'' if back > 0.95 else ', MISSED'}; "
        f"active memory {share:.1%} of the size, target 10% with no loss{'' if small else ', MISSED'}"
    )


if __name__ == "__main__":
    main()
