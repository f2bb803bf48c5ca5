"""Read a table of 500 rows in Datasette, through scrolling and paging, after a demonstration on six other rows."""

import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import Results, hardware, options

import memw_nb as mw

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from sites import datasette, on

FIRST = ["Ada", "Bruno", "Carla", "Dmitri", "Elena", "Farid", "Greta", "Hugo", "Ines", "Jonas"]
LAST = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Silva", "Novak", "Byrne"]
CITIES, PAGE, SIZE = ["Rome", "Oslo", "Lyon", "Porto", "Graz"], 50, (1280, 900)


def orders(count, seed):
    """Totals have leading zeros and signs, and names repeat."""
    chance = random.Random(seed)
    return [
        (f"{chance.choice(FIRST)} {chance.choice(LAST)}", chance.choice(CITIES), f"{chance.uniform(-200, 900):07.2f}")
        for _ in range(count)
    ]


def demonstrate(desk, folder):
    rows = orders(6, 0)
    with (
        datasette(folder, rows) as url,
        mw.BrowserDesktop(f"{url}?_size=4", size=SIZE) as guide,  # it has a tree, to aim by
        mw.record(desk.open(f"{url}?_size=4"), "List the orders") as recording,
    ):
        recording.do(on(guide, rows[1][2], mw.Read, name="orders", table=True))
        recording.do(on(guide, "Next page"))
    return recording.session


def read(count, with_tree):
    rows, memory = orders(count, 1), mw.Memory()
    with tempfile.TemporaryDirectory() as folder, mw.BrowserDesktop(size=SIZE, accessibility=with_tree) as desk:
        memory.add(demonstrate(desk, Path(tempfile.mkdtemp(dir=folder))))
        with datasette(Path(folder), rows) as url:
            agent, began = mw.Agent(memory, desk.open(f"{url}?_size={PAGE}")), time.perf_counter()
            run = agent.run("List the orders")
    if run.status != "done":
        return f"{run.status} after {len(run.steps)} steps ({run.reason})"
    given = [tuple(row) for row in run.values["orders"].to_numpy()]
    right = sum(own == (str(i), *row) for i, (own, row) in enumerate(zip(given, rows, strict=False), 1))
    return f"{right} of {count} rows exact, {len(given)} given, {time.perf_counter() - began:.0f} s"


def main():
    given = options(__doc__).parse_args()
    results, count = Results("tables", given.quick, given.resume), 70 if given.quick else 500
    print(hardware())
    modes = {"with the tree": True, "from pixels": False}
    print("; ".join(f"{mode}: {results.once(mode, partial(read, count, tree))}" for mode, tree in modes.items()))


if __name__ == "__main__":
    main()
