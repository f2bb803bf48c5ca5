"""Whether a long batch grows: the process's memory and a row's time over 1,000 rows, the last fifth against the second.

The program is the tests' made-up stockroom, whose screens come with a tree, so all that is measured is the agent's.
Every row has a new value, and so new screens. The first fifth fills the caches. Linux only.
"""

import gc
import os
import sys
import time
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from harness import Results, against, hardware, options
from stockroom import PARTS, Stockroom, demonstration

import memw_nb as mw


class Measured(Stockroom):
    """It notes the resident megabytes and the CPU seconds at each save."""

    def __init__(self):
        super().__init__()
        self.megabytes, self.clock = [], []

    def _save(self):
        super()._save()
        if len(self.saved) % 10 == 0:
            gc.collect()
        self.megabytes.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)
        self.clock.append(time.process_time())


def measure(folder, count):
    desk, names = Measured(), list(PARTS)
    rows = [{"name": names[i % len(names)], "price": f"{2000 + i}.50"} for i in range(count)]
    with mw.Memory(folder / "memory") as memory:
        memory.add(demonstration())
        results = mw.Agent(memory, desk).run_each('Set the price of "{name}" to "{price}"', rows)
    if set(results.status) != {"done"} or [each[:2] for each in desk.saved] != [tuple(row.values()) for row in rows]:
        raise RuntimeError(f"Not every row was saved once: {set(results.reason[results.status != 'done'])}")
    seconds = [0, *(later - earlier for earlier, later in zip(desk.clock, desk.clock[1:], strict=False))]
    fifths = [slice(i * count // 5, (i + 1) * count // 5) for i in range(5)]
    return [(median(desk.megabytes[fifth]), median(seconds[fifth])) for fifth in fifths]


def main():
    given = options(__doc__).parse_args()
    results, count = Results("flat", given.quick, given.resume), 100 if given.quick else 1000
    print(hardware())
    fifths = results.once("fifths", lambda: measure(results.folder, count))
    print(
        "By fifths:", "; ".join(f"{megabytes:.0f} MB, {1000 * seconds:.0f} ms a row" for megabytes, seconds in fifths)
    )
    memory, speed = (last / second for second, last in zip(fifths[1], fifths[-1], strict=True))
    print(
        f"{count} rows, the last fifth against the second: memory {against(memory, 1.1)}, time {against(speed, 1.25)}"
    )


if __name__ == "__main__":
    main()
