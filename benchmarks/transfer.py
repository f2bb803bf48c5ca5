"""A chore is shown in one program and run in another: the latent policy, each of its ablations, and the plain baseline.

The real programs are Flask-Admin and Wagtail (see chores/), each way round; the made-up ones are `ablate_transfer`'s.
"""

import sys
from functools import partial
from itertools import permutations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "photograph"))  # its web.py, and not the one here
sys.path.append(str(Path(__file__).resolve().parent / "chores"))

from chores.__main__ import PROGRAMS, attempt, show
from harness import Results, hardware, options

import memw_nb as mw
from memw_nb.agent.evaluation import scores_of
from memw_nb.latent.ablation import VARIANTS

REAL = ("flask-admin", "wagtail")
OUTCOMES = {"success": "right", "wrong": "wrong"}


def real(results, policy, variants, cases):
    with PROGRAMS[REAL[0]]() as first, PROGRAMS[REAL[1]]() as second:
        for source, target in permutations([first, second]):
            for task in source.tasks:
                shown = results.folder / f"{source.name}-{task}"
                results.once(shown.name, partial(show, source, source.tasks[task], lambda desk: desk, shown))
                for name, case in ((name, case) for name in variants for case in cases):
                    agent = partial(mw.Agent, policy=[mw.policies.memory, policy.without(*VARIANTS[name])])
                    label = f"{shown.name} in {target.name}, {case}"
                    work = partial(attempt, target, target.tasks[task], lambda desk: desk, shown, case, agent)
                    outcome, seconds, why = results.once(f"{label}, {name}", work)
                    print(f"{label}, {name}: {outcome}. {why[:250]}", flush=True)
                    yield name, "real programs", label, OUTCOMES.get(outcome, "stopped"), seconds, why


def main():
    parser = options(__doc__)
    parser.add_argument("--pairs", type=int, default=100, help="of made-up programs")
    parser.add_argument("--cases", nargs="*", default=["other"], help="of the real programs, as chores/ names them")
    given, policy = parser.parse_args(), mw.datasets.latent_policy()
    variants, results = list(VARIANTS)[: 1 if given.quick else None], Results("transfer", given.quick, given.resume)
    print(hardware())
    rows = list(real(results, policy, variants, given.cases)) if given.cases else []
    if given.pairs:
        made_up = mw.latent.ablate_transfer(policy, 2 if given.quick else given.pairs).trials
        rows += made_up.assign(mode="made-up programs").to_numpy().tolist()
    print(scores_of(rows).round(2).to_string())


if __name__ == "__main__":
    main()
