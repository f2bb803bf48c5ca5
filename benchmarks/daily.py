"""The space that a daily job takes, with and without `memory.compact`; and the size and time of `run.save`.

Two runs of the demo app's export are real. The others are made of them: a screen that differed between the two is a
new picture on each day. The baseline of `run.save` embeds each picture wherever it is shown.
"""

import time
from dataclasses import replace
from pathlib import Path

from harness import Results, hardware, options, seconds
from tasks import PASSWORD, TASKS

import memw_nb as mw
from memw_nb.display import card
from memw_nb.memory.experience import Experience
from memw_nb.memory.steps import RUN
from memw_nb.perception.screen import Screen, remember
from memw_nb.sessions.frame import packed
from memw_nb.sessions.markers import marked

DAY, STEPS_SAVED = 86_400, 150


def two_runs(memory):
    task = TASKS[0]
    with mw.Sandbox() as desk:
        with mw.record(desk, task.name) as recording:
            for line in task.script:
                label, name = line if isinstance(line, tuple) else (line, None)
                recording.click(label, name=name) if isinstance(label, str) else recording.do(line)
        memory.add(recording.session)
        for seed in (1, 2):
            desk.reset(seed=seed)
            run = mw.Agent(memory, desk).run(task.name, {"password": PASSWORD, "path": f"day-{seed}.xlsx"})
            assert run.status == "done", run.reason
    return run


def of_day(memory, frame, day):
    image, screen = frame.image.copy(), mw.perceive(frame)
    image.putpixel((0, 0), tuple(day.to_bytes(3)))
    remember(Screen(new := mw.Frame(image), screen.tokens, screen.embedding), memory.encoder)
    return new


def megabytes(folder):
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file()) / 1e6


def live(folder, marks):
    """For each mark: the space before any compacting, with the last 30 days whole, and with none."""
    found = {}
    with mw.Memory(folder / "memory") as memory:
        run = two_runs(memory)
        found["save"] = saving(memory, run, folder)
        first, second = memory.copy().sessions[1:3]  # compacting takes the originals' pictures
        origins, fresh = memory.table(session=second).origin.tolist(), set(second.frames) - set(first.frames)
        experience, store = Experience(memory), memory._store
        for day in range(3, max(marks) + 1):
            new = {frame: of_day(memory, frame, day) for frame in fresh}
            session = mw.Session(second.task, success=True)
            with store.writing():
                for step, origin in zip(second.steps, origins, strict=True):
                    frames = {side: new.get(getattr(step, side), getattr(step, side)) for side in ("before", "after")}
                    session.steps.append(replace(step, **frames))
                    experience.keep_last(session, RUN, True, origin, None, None)
                    experience.credit(origin, True, "agent")
                store.db.execute("UPDATE sessions SET created = created - ?", (DAY,))
            if day in marks:
                store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                whole = megabytes(memory.path) if day == marks[0] else None
                mw.consolidate(memory)
                evidence = sum(len(rule.evidence) for rule in mw.rules(memory))
                memory.compact()
                month = megabytes(memory.path)
                memory.compact(older_than=0)
                assert evidence == sum(len(rule.evidence) for rule in mw.rules(memory))
                found[str(day)] = whole, month, megabytes(memory.path)
    return found


def saving(memory, run, folder):
    steps = [run.steps[i % len(run.steps)] for i in range(STEPS_SAVED)]
    frames = [packed(of_day(memory, step.before, 10**6 + i)) for i, step in enumerate([*steps, steps[0]])]
    run.steps[:] = [replace(step, before=frames[i], after=frames[i + 1]) for i, step in enumerate(steps)]
    began = time.perf_counter()
    cards = [card(marked(step.before, step.action), width=480) + card(step.after, width=480) for step in run.steps]
    cards += [card(hit.step.before, width=180) for step in run.steps for hit in step.recalled]
    baseline = time.perf_counter() - began, sum(map(len, cards)) / 1e6
    return *baseline, seconds(run.save, folder / "run.html"), (folder / "run.html").stat().st_size / 1e6


def main():
    chosen = options(__doc__).parse_args()
    results, marks = Results("daily", chosen.quick, chosen.resume), (40, 60) if chosen.quick else (100, 1000)
    found = results.once("all", lambda: live(results.folder / str(time.time_ns()), marks))
    (whole, *few), (_, *many), (old_time, old_size, took, size) = *(found[str(mark)] for mark in marks), found["save"]
    print(hardware())
    print(
        f"run.save of {STEPS_SAVED} steps: {took:.1f} s, {took / old_time:.2f}x; {size:.1f} MB, {size / old_size:.2f}x"
    )
    print(f"{marks[0]} runs, never compacted: {whole:.1f} MB")
    for name, a, b in zip(("compact()", "compact(older_than=0)"), few, many, strict=True):
        print(f"{name}: {marks[0]} runs {a:.1f} MB, {marks[1]} runs {b:.1f} MB, {b / a:.1f}x (target 3x)")


if __name__ == "__main__":
    main()
