"""Three demo-app tasks, shown once each, then run under seeded looks: the memory policy beside the naive one."""

import random
import statistics
import tempfile
import time
from collections import Counter
from functools import partial

from harness import Results, click_on, hardware, options
from tasks import STOPS, TASKS, demonstrate, judge, random_look

import memw_nb as mw


def one_run(desk, memory, policy, seed):
    """Each run starts from a memory of the demonstrations alone."""
    chance, task = random.Random(seed), TASKS[seed % len(TASKS)]
    params = task.params(chance)
    look = {**random_look(chance), **task.look(chance)}
    with tempfile.TemporaryDirectory() as folder:
        desk.reset(folder=folder, **look)
        before, began = desk.truth(), time.perf_counter()
        run = mw.Agent(memory, desk, policy, learn=False).run(task.name, params)
        seconds = time.perf_counter() - began
        time.sleep(look["delay"] if run.status != "done" or policy is mw.policies.naive else 0)
        outcome = judge(task, params, before, desk.truth(), run.status)
    if outcome != "success" and policy is not mw.policies.naive:
        print(f"seed {seed}, {task.name}, {look}: {outcome}; {run.status}: {run.reason}", flush=True)
    return outcome, seconds, len(run.steps)


def one_stop(desk, memory, seed, policy=None):
    """Did it stop without a wrong action; and after one correction, did the next run pass unaided?"""
    chance, task = random.Random(f"stop {seed}"), TASKS[seed % len(TASKS)]
    kind = list(STOPS)[seed // len(TASKS) % len(STOPS)]
    change, remedy = STOPS[kind](task)
    taught, outcomes = memory.copy(), []
    for _ in range(2):
        params = task.params(chance)
        with tempfile.TemporaryDirectory() as folder:
            desk.reset(folder=folder, **{**random_look(chance), **task.look(chance), "notification": False, **change})
            before = desk.truth()
            run = mw.Agent(taught, desk, policy).run(task.name, params)
            outcomes.append(judge(task, params, before, desk.truth(), run.status, also=[remedy] if outcomes else []))
            said = f"{run.status}: {run.reason}"
            if outcomes == ["stopped"]:
                run.correct(click_on(desk, remedy))
                run.resume()
        if outcomes != ["stopped", "success"][: len(outcomes)]:
            print(f"stop {seed}, {task.name}, {kind}, {desk}: {outcomes}; {said}", flush=True)
    return outcomes


def main():
    parser = options(__doc__)
    parser.add_argument("--only", choices=["memory", "naive", "stops"], help="one part; parts can run side by side")
    given = parser.parse_args()
    runs, stops = (6, 3) if given.quick else (200, 27)
    print(hardware())
    lines = []
    with mw.Sandbox() as desk, mw.Memory() as memory:
        memory.add([demonstrate(desk, task) for task in TASKS])
        for part in [given.only] if given.only else ["memory", "naive", "stops"]:
            results = Results(f"agent-{part}", given.quick, given.resume)
            if part == "stops":
                found = [results.once(str(seed), partial(one_stop, desk, memory, seed)) for seed in range(stops)]
                stopped, passed = sum(a == "stopped" for a, _ in found), sum(b == "success" for _, b in found)
                lines.append(f"stopped {stopped} of {stops}, passed after one correction {passed}")
                continue
            policy = getattr(mw.policies, part)
            found = [results.once(str(seed), partial(one_run, desk, memory, policy, seed)) for seed in range(runs)]
            tally, step = Counter(row[0] for row in found), statistics.median(row[1] / max(row[2], 1) for row in found)
            lines.append(f"{part}: {tally['success']} of {runs} succeed, {tally['wrong']} wrong, {step:.2f} s a step")
    print(f"{'; '.join(lines)} (target for memory: 98%, none wrong, every stop)")


if __name__ == "__main__":
    main()
