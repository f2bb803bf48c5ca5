"""MiniWoB++: five scripted demonstrations a task, then unseen seeds. The agent gets pixels and the instruction."""

import statistics
import time
from functools import partial

from harness import Results, hardware, options
from miniwob_tasks import SCALE, SCRIPTS, SIZE, begin, demonstrate, has_won

import memw_nb as mw

DEMONSTRATIONS, FIRST_TEST_SEED = 5, 1000
SHOWN_FROM = {"login-user-popup": 5}  # no pop-up comes in seeds 0 to 4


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
        run = mw.Agent(memory, desk, policy, approve=lambda _: True, learn=False).start(instruction, max_steps=15)
    except ValueError as error:  # no demonstration reads like it
        return False, 0, 0, str(error)[:120]
    while run.step() and not desk.evaluate("WOB_DONE_GLOBAL"):  # one more click would start the next episode
        pass
    said = f"{instruction} {run.steps} {run.status}: {run.reason}"
    return has_won(desk), time.perf_counter() - began, len(run.steps), said


def main():
    parser = options(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="default: all twenty")
    parser.add_argument("--first-seed", type=int, default=FIRST_TEST_SEED, help="tune on other seeds than you report")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--naive-seeds", type=int, default=20, help="how many of them the naive policy runs too")
    given = parser.parse_args()
    tasks = given.tasks or list(SCRIPTS)[: 3 if given.quick else None]
    seeds = range(given.first_seed, given.first_seed + (2 if given.quick else given.seeds))
    policies = {"ours": None} | ({"naive": mw.policies.naive} if given.naive_seeds else {})
    results, rates, paces = Results("miniwob", given.quick, given.resume), {name: [] for name in policies}, []
    print(hardware())
    with mw.BrowserDesktop(size=SIZE, scale=SCALE, accessibility=False) as desk:
        for task in tasks:
            with taught(desk, task, results.folder) as memory:
                for name, policy in policies.items():
                    rows = [
                        results.once(f"{task} {name} {s}", partial(episode, desk, memory, task, policy, s))
                        for s in seeds[: given.naive_seeds if policy else None]
                    ]
                    rates[name].append(statistics.mean(row[0] for row in rows))
                    if name == "ours":
                        print(*(f"  lost: {row[3][:330]}\n" for row in rows if not row[0]), sep="", end="")
                        paces.append(sum(row[1] for row in rows) / max(sum(row[2] for row in rows), 1))
            print(
                f"{task}: {', '.join(f'{name} {rates[name][-1]:.0%}' for name in rates)}, {paces[-1]:.2f} s a step",
                flush=True,
            )
    means = ", ".join(f"{name} {statistics.mean(rates[name]):.1%}" for name in rates)
    print(f"MiniWoB++ on {len(tasks)} tasks: {means} (target 90%), {statistics.median(paces):.2f} s a step")


if __name__ == "__main__":
    main()
