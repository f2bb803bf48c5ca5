"""MiniWoB++: five scripted demonstrations a task, then unseen seeds. The agent runs until it stops by itself."""

import statistics
import time
from collections import Counter
from functools import partial

from harness import Results, hardware, options
from miniwob_tasks import SCALE, SCRIPTS, SIZE, UNTUNED, begin, demonstrate, has_won

import memw_nb as mw

DEMONSTRATIONS, FIRST_TEST_SEED = 5, 1000
SHOWN_FROM = {"login-user-popup": 5}  # no pop-up comes in seeds 0 to 4
OUTCOMES = {(True, True): "won", (True, False): "unconfirmed", (False, True): "false done", (False, False): "lost"}
"""By whether the page gave its reward, and whether the agent said "done"."""


def taught(desk, task, folder):
    """A memory of the first five seeds on which the script wins."""
    memory = mw.Memory(folder / task)
    seed = SHOWN_FROM.get(task, 0) + len(memory.sessions)
    while len(memory.sessions) < DEMONSTRATIONS:
        session = demonstrate(desk, task, begin(desk, task, seed))
        memory.add([session] if has_won(desk) else [])
        if (seed := seed + 1) > 5 * DEMONSTRATIONS:
            raise SystemExit(f"The script of {task} does not win")
    return memory


def episode(desk, memory, task, policy, seed):
    instruction, began = begin(desk, task, seed), time.perf_counter()
    try:
        run = mw.Agent(memory, desk, policy, approve=lambda _: True, learn=False).run(instruction, max_seconds=120)
    except ValueError as error:  # no demonstration reads like it
        return "lost", 0, 0, f"{instruction} {error}"
    said = f"{instruction} {run.steps} {run.status}: {run.reason}"
    return OUTCOMES[has_won(desk), run.status == "done"], time.perf_counter() - began, len(run.steps), said


def main():
    parser = options(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="default: the forty that are worked on")
    parser.add_argument("--untuned", action="store_true", help="seven tasks outside the forty")
    parser.add_argument("--pixels", action="store_true", help="no accessibility tree")
    parser.add_argument("--naive", action="store_true", help="the baseline: the nearest screen's action, as it was")
    parser.add_argument("--first-seed", type=int, default=FIRST_TEST_SEED, help="tune on other seeds than you report")
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    tasks = given.tasks or list(UNTUNED if given.untuned else SCRIPTS)[: 3 if given.quick else None]
    seeds = range(given.first_seed, given.first_seed + (2 if given.quick else given.seeds))
    policy, mode = mw.policies.naive if given.naive else None, "pixels" if given.pixels else "tree"
    results, rows = Results(f"miniwob-{mode}", given.quick, given.resume), []
    print(hardware())
    with mw.BrowserDesktop(size=SIZE, scale=SCALE, accessibility=not given.pixels) as desk:
        for task in tasks:
            with taught(desk, task, results.folder) as memory:
                own = [
                    results.once(f"{task} {given.naive} {seed}", partial(episode, desk, memory, task, policy, seed))
                    for seed in seeds
                ]
            print(*(f"  {row[0]}: {row[3][:400]}\n" for row in own if row[0] != "won"), sep="", end="")
            print(f"{task}: {dict(Counter(row[0] for row in own))}", flush=True)
            rows += own
    tally = Counter(row[0] for row in rows)
    shares = ", ".join(f"{name} {tally[name] / len(rows):.1%}" for name in OUTCOMES.values())
    pace = statistics.median([seconds / steps for _, seconds, steps, _ in rows if steps] or [0])
    print(f"MiniWoB++, {len(tasks)} tasks, {len(rows)} episodes, {mode}: {shares} (target 92%), {pace:.2f} s a step")


if __name__ == "__main__":
    main()
