"""Does training on outcomes help the latent policy? Four ways to go on from imitation, on generated programs.

Each gets the same imitation batches, and as many updates and tries. It is then judged by whole tasks on new programs.
"""

import statistics
from copy import deepcopy
from functools import partial
from itertools import product
from random import Random

import torch
from harness import Results, hardware, options
from torch.nn.functional import softplus

import memw_nb as mw
from memw_nb.latent import losses, practice, training
from memw_nb.latent.curriculum import Pool


def log_odds(network, choices):
    moments, codes, _ = zip(*choices, strict=True)
    return network(moments).moves[torch.arange(len(codes)), list(codes)]


def verdicts(groups):
    """Every step of a good run, and the last of a bad one."""
    found = []
    for tried in (tried for group in groups for tried in group):
        steps = [(*pair, tried.has_succeeded) for pair in zip(tried.moments, tried.choices, strict=True)]
        found += steps if tried.has_succeeded else steps[-1:]
    return found


def against_verdicts(network, choices):
    odds = log_odds(network, choices).exp().clamp(1e-4, 1 - 1e-4)
    return -torch.where(torch.tensor([is_good for *_, is_good in choices]), odds, 1 - odds).log().mean()


def preferences(groups):
    """Where a run that succeeded and one that failed first part ways, with the choice of each."""
    found = []
    for better, worse in (pair for group in groups for pair in product(group, group)):
        if better.has_succeeded and not worse.has_succeeded:
            steps = zip(better.moments, better.choices, worse.choices, strict=False)
            found += [step for step in steps if step[1] != step[2]][:1]
    return found


def against_preferences(network, choices):
    moments, better, worse = zip(*choices, strict=True)
    moves, rows = network(moments).moves, torch.arange(len(moments))
    return softplus(moves[rows, list(worse)] - moves[rows, list(better)]).mean()


WAYS = {
    "imitation alone": (lambda _: [], None),
    "REINFORCE": (practice.advantages, practice.regret),
    "verdicts": (verdicts, against_verdicts),
    "preferences": (preferences, against_preferences),
}


def continued(policy, way, seed, rounds):
    (collect, loss), encoder, network = WAYS[way], policy.encoder._network, deepcopy(policy._network)
    examples, chance = training._endless(encoder, Random(f"imitation {seed}"), 4 * rounds), Random(f"tries {seed}")
    learn, batch = training.Learner(network, 1e-4, None, way, []), training.BATCH
    for _ in range(rounds):
        pool = Pool(chance, training.PRACTISED, encoder) if loss else None
        chance.shuffle(judged := collect(practice.roll_out(network, encoder, pool, chance) if pool else []))
        for start in range(0, 4 * batch, batch):
            own = judged[start : start + batch]
            learn(losses.imitation(network, next(examples)) | ({"outcome": loss(network, own)} if own else {}))
    return network


def success(network, encoder, programs):
    """Per cent of whole tasks, by the likeliest move at each step."""
    chance = Random("held out")
    groups = practice.roll_out(network, encoder, Pool(chance, programs, encoder), chance, is_greedy=True)
    return 100 * statistics.mean(tried.has_succeeded for group in groups for tried in group)


def main():
    given = options(__doc__).parse_args()
    seeds, rounds, programs = (1, 1, 4) if given.quick else (3, 20, 150)
    results, policy = Results("latent-outcomes", given.quick, given.resume), mw.datasets.latent_policy()
    judge = partial(success, encoder=policy.encoder._network, programs=programs)
    print(hardware())
    lines = [f"as bundled {results.once('bundled', lambda: judge(policy._network)):.1f}"]
    for way in WAYS:
        found = [
            results.once(f"{way} {seed}", lambda way=way, seed=seed: judge(continued(policy, way, seed, rounds)))
            for seed in range(seeds)
        ]
        lines.append(f"{way} {statistics.mean(found):.1f} ± {statistics.pstdev(found):.1f}")
        print(lines[-1], flush=True)
    print(f"% of {2 * programs} new tasks done: {', '.join(lines)}")


if __name__ == "__main__":
    main()
