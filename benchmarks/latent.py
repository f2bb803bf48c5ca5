"""What latent memory buys: ablations of the network offline, and the whole policy live."""

import statistics
import time
from collections import Counter
from functools import partial

import pandas as pd
from agent import one_run, one_stop
from harness import Results, hardware, options
from latent_sessions import HELD_OUT, TEST, TRAINED, record_demo_app, record_miniwob
from miniwob_tasks import SCALE, SIZE
from tasks import TASKS
from web import episode

import memw_nb as mw
from memw_nb.latent import training

PARTS = ["record", "train", "offline", "live"]
ABSTAINING, WHOLE = "both memories, may abstain", "both memories"


def trained(folder, setting, seed):
    if not (file := folder / f"{setting}-{seed}.safetensors").exists():
        began = time.perf_counter()
        mw.latent.train(setting, seed).save(file)
        print(f"{setting}, seed {seed}: trained in {time.perf_counter() - began:.0f} s", flush=True)
    return mw.latent.load(file)


def recorded(folder, tasks, shown=None):
    """Each task's memory and held-out sessions. Their tokens come from the stores, so no screen is read again."""
    found = []
    memories = {name: mw.Memory(folder / "shown" / name, read_only=True) for name in ([shown] if shown else tasks)}
    for task in tasks:
        held_out = mw.Memory(folder / str(TEST) / task, read_only=True)
        for frame in (frame for session in held_out.sessions for frame in session.frames):
            held_out._store.screen_of(frame)
        found.append((memories[shown or task], held_out.sessions))
    return found


def by_rules(flows):
    """The memory policy's outcome at each step. Where it refuses a wording, it has stopped at every step."""
    found = []
    for memory, session in ((memory, session) for memory, sessions in flows for session in sessions):
        try:
            found += list(mw.evaluate([mw.policies.memory], memory, session).trials.outcome)
        except ValueError:
            found += ["stopped"] * (len(session) + 1) * (session.success is not False)
    return found


def ablated(policy, flows):
    return {
        name: list(rows.outcome) for name, rows in mw.latent.ablate(policy, flows).trials.groupby("policy", sort=False)
    }


def column(results, suite, flows, policies):
    """One suite's figures, each for every training seed."""
    rules, figures = results.once(f"{suite} rules", partial(by_rules, flows)), {}

    def share(outcomes, kind="right"):
        return 100 * outcomes.count(kind) / len(outcomes)

    for seed, policy in policies.items():
        found = results.once(f"{suite} {seed}", partial(ablated, policy, flows))
        pairs = Counter(zip(rules, found[ABSTAINING], strict=True))
        row = {"memory policy": share(rules), "memory policy: wrong": share(rules, "wrong")}
        row |= {name: share(outcomes) for name, outcomes in found.items()}
        row |= {f"{ABSTAINING}: wrong": share(found[ABSTAINING], "wrong")}
        row |= {f"{name} over neither": row[name] - row["neither"] for name in (WHOLE, "shuffled memories")}
        row["decisions"] = len(rules)
        row["mended"] = pairs["stopped", "right"] + pairs["wrong", "right"]
        row["broken"] = pairs["right", "stopped"] + pairs["right", "wrong"]
        row["of the rules' stops, made wrong"] = pairs["stopped", "wrong"]
        for name, figure in row.items():
            figures.setdefault(name, []).append(figure)
    return figures


def offline(results, suites, policies):
    columns = {suite: column(results, suite, flows(), policies) for suite, flows in suites.items()}
    print(
        pd.DataFrame(columns).map(lambda row: f"{statistics.mean(row):.1f} ± {statistics.pstdev(row):.1f}").to_string()
    )
    gains = [
        ", ".join(f"{statistics.mean(figures[f'{name} over neither']):+.0f}" for figures in columns.values())
        for name in (WHOLE, "shuffled memories")
    ]
    return f"over no memory: {gains[0]} points (target 30), shuffled: {gains[1]}"


def live(results, folder, policy, pages, runs, seeds):
    lines = []
    with mw.Sandbox() as desk, mw.Memory(folder / "shown" / "demo app", read_only=True) as memory:
        tally = Counter(results.once(f"run {s}", partial(one_run, desk, memory, policy, s))[0] for s in range(runs))
        stops = [results.once(f"stop {s}", partial(one_stop, desk, memory, s, policy)) for s in range(min(runs, 9))]
        stopped, passed = (sum(row[i] == wanted for row in stops) for i, wanted in enumerate(["stopped", "success"]))
        lines.append(f"demo app {tally['success']} of {runs}, {tally['wrong']} wrong")
        lines.append(f"stopped {stopped} of {len(stops)}, passed after one correction {passed}")
    with mw.BrowserDesktop(size=SIZE, scale=SCALE, accessibility=False) as desk:
        for suite, tasks in pages.items():
            wins = []
            for task in tasks:
                with mw.Memory(folder / "shown" / task, read_only=True) as memory:
                    tries = (partial(episode, desk, memory, task, policy, TEST + s) for s in range(seeds))
                    wins += [results.once(f"{task} {s}", work)[0] for s, work in enumerate(tries)]
                print(f"{task}: {dict(Counter(wins[-seeds:]))}", flush=True)
            lines.append(f"{suite} {wins.count('won')} of {len(wins)}, {wins.count('false done')} false done")
    return f"live: {', '.join(lines)}"


def main():
    parser = options(__doc__)
    parser.add_argument("--only", choices=PARTS, help="one part, after those before it; with --resume, side by side")
    parser.add_argument("--setting", choices=list(training.SETTINGS), help="train so; else the bundled policy")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="of training; the first runs live")
    given = parser.parse_args()
    quick, parts = given.quick, [given.only] if given.only else PARTS
    setting, seeds, count = given.setting, given.seeds if given.setting else [0], 1 if quick else 5
    pages = {"MiniWoB++": TRAINED[: 2 if quick else None], "untuned": HELD_OUT[: 2 if quick else None]}

    def results(name, part):
        return Results(f"latent-{name}", quick, given.resume or part not in parts)

    print(hardware())
    folder, lines = results("sessions", "record").folder, []
    if "record" in parts:
        record_demo_app(folder, {TEST: count})
        record_miniwob(folder, {TEST: count}, [task for tasks in pages.values() for task in tasks])
    if parts != ["record"]:
        models = results("policies", "train").folder
        chosen = seeds[:1] if parts == ["live"] else seeds
        policies = {s: trained(models, setting, s) if setting else mw.datasets.latent_policy() for s in chosen}
    if "offline" in parts:
        suites = {"generated": partial(mw.latent.flows, 3 * count)}
        suites["demo app"] = partial(recorded, folder, [task.name for task in TASKS], "demo app")
        suites |= {suite: partial(recorded, folder, tasks) for suite, tasks in pages.items()}
        lines.append(offline(results(f"offline-{setting}", "offline"), suites, policies))
    if "live" in parts:
        found = results(f"live-{setting}", "live")
        lines.append(live(found, folder, policies[seeds[0]], pages, 3 * count, 1 if quick else 5))
    print("; ".join(lines) or "finished")


if __name__ == "__main__":
    main()
