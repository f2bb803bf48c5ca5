"""Clerical tasks in real programs: each is shown once, then run on other records and judged by what was saved.

usage: python benchmarks/chores [PROGRAM[:TASK] ...] [--pixels] [--shown-only] [--quick] [--resume]

flask-admin and wagtail have the tasks add, reprice and delete; poedit has translate and clear. A run ends in

    success      the right effect and "done"; or, with the record absent or there twice, "stuck" and no change
    unconfirmed  the right effect, but not "done"
    halt         any other stop with no change
    wrong        any other change, or "done" without the effect

Needs Chromium, Debian's poedit xvfb openbox dbus at-spi2-core, the extras `browser` and `a11y`, and the web programs in
the Python that SITES_PYTHON names (see benchmarks/photograph).
"""

import argparse
import random
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("photograph", "")]  # each has a web.py

import harness
from offices import PROGRAMS, place

import memw_nb as mw

CASES = ("other", "far", "restyled", "namesakes", "absent", "twice")
"""The last three are only for a task that picks a record."""


def scenario(program, case):
    """The rows that a case starts with, and the values in its task."""
    rng = random.Random(case)
    count, at = {"shown": (8, 2), "far": (45, 40), "restyled": (8, 3)}.get(case, (8, 6))
    fresh, *names = rng.sample(program.names, count + 1)
    name = fresh if case == "absent" else names[at]
    if case == "namesakes":
        names[1], names[4] = f"{name} 2", f"Old {name}"
    if case == "twice":
        names[3] = name
    rows = [(each, *program.details(rng).values()) for each in names]
    used = set(rows[at]) | (set() if case == "shown" else set(scenario(program, "shown")[1].values()))
    while used & set((details := program.details(rng)).values()):  # or to repeat the shown values might pass
        pass
    return rows, {"name": name, "fresh": fresh, **details}


def show(program, task, view, path):
    rows, values = scenario(program, "shown")
    with program.opened(rows, False) as desk:
        try:
            with mw.record(view(desk), task=task.wording.format(**values)) as recording:
                for step in task.steps:
                    if isinstance(step, mw.Type):
                        step = mw.Type(step.text.format(**values))
                    elif isinstance(step, str):
                        step = mw.Click(*place(desk, step.format(**values)))
                    elif isinstance(step, tuple):
                        step = mw.Click(*place(desk, (step[0], step[1].format(**values))))
                    recording.do(step)
                    time.sleep(0.6)
                time.sleep(1)
            if sorted(program.saved()) != sorted(task.effect(rows, values)):
                raise RuntimeError(f"The demonstration of {task.wording} left {program.saved()}")
        except (RuntimeError, TimeoutError) as error:
            desk.screenshot().save(picture := path.with_suffix(".png"))
            sys.exit(f"{error}: see {picture}")
    recording.session.save(path, overwrite=True)
    return len(task.steps)


def judge(status, before, after, wanted):
    """`wanted` is None where the right thing is to stop."""
    if wanted is not None and sorted(after) == sorted(wanted):
        return "success" if status == "done" else "unconfirmed"
    if status == "done" or sorted(after) != sorted(before):
        return "wrong"
    return "success" if wanted is None and status == "stuck" else "halt"


def attempt(program, task, view, shown, case, agent):
    rows, values = scenario(program, case)
    memory, run = mw.Memory(), None
    memory.add(mw.load(shown))
    with program.opened(rows, case == "restyled") as desk:
        start = time.perf_counter()
        try:
            run = agent(memory, view(desk), approve=lambda _: True).run(task.wording.format(**values), max_seconds=120)
            status, reason = run.status, run.reason
        except Exception as error:  # what it changed before that must still be judged
            status, reason = "raised", repr(error)
        seconds = time.perf_counter() - start
        time.sleep(1)  # a save may be under way
        wanted = None if case in ("absent", "twice") else task.effect(rows, values)
        outcome = judge(status, rows, program.saved(), wanted)
        if outcome != "success" and run is not None:
            run.save(shown.with_name(f"{shown.name}-{case}.html"))
    return outcome, seconds, f"{status}: {reason}"


def main(arguments=None, agent=mw.Agent):
    parser = harness.options(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("chosen", nargs="*", metavar="PROGRAM[:TASK]")
    parser.add_argument("--pixels", action="store_true", help="give the agent only screenshot and do")
    parser.add_argument("--shown-only", action="store_true", help="only record the demonstrations, and check them")
    args = parser.parse_intermixed_args(arguments)
    known = [f"{name}:{task}" for name, program in PROGRAMS.items() for task in program().tasks]
    if unknown := set(args.chosen) - {*known, *PROGRAMS}:
        parser.error(f"unknown {', '.join(sorted(unknown))}; choose from {', '.join([*PROGRAMS, *known])}")
    folder = "chores" + "-pixels" * args.pixels + "-shown" * args.shown_only
    results, tallies = harness.Results(folder, args.quick, args.resume), {}

    def view(desk):
        return SimpleNamespace(screenshot=desk.screenshot, do=desk.do) if args.pixels else desk

    print(f"{harness.hardware()}; reports in {results.folder}", flush=True)
    for name, make in PROGRAMS.items():
        with make() as program:
            for key, task in program.tasks.items():
                if args.chosen and not {name, f"{name}:{key}"} & set(args.chosen):
                    continue
                label, shown = f"{name}:{key}", results.folder / f"{name}-{key}"
                steps = results.once(label, partial(show, program, task, view, shown))
                tally = tallies.setdefault(name, Counter())
                if args.shown_only:
                    print(f"{label}: shown in {steps} steps", flush=True)
                    tally["shown"] += 1
                    continue
                for case in CASES[: 1 if args.quick else None if task.picks else 3]:
                    work = partial(attempt, program, task, view, shown, case, agent)
                    outcome, seconds, why = results.once(f"{label} {case}", work)
                    why = "" if outcome == "success" else " " + " ".join(why.split())
                    print(f"{label} {case}: {outcome} ({seconds:.1f} s){why}", flush=True)
                    tally[outcome] += 1
    parts = {name: ", ".join(f"{n} {what}" for what, n in tally.most_common()) for name, tally in tallies.items()}
    print("; ".join(f"{name}: {part} of {tallies[name].total()}" for name, part in parts.items()))


if __name__ == "__main__":
    main()
