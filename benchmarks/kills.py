"""Kill a process that is writing to a memory, at random moments, and check what the memory holds afterwards.

The writer is a fork of this process. It adds, archives, deletes, closes and reopens, and reports each call before and
after. Its screens are small and come with their tokens, so that its time is spent in the store. Linux only.
"""

import itertools
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from harness import Results, hardware, options
from PIL import Image

import memw_nb as mw
from memw_nb.perception.screen import Screen, remember
from memw_nb.perception.tokens import Token

KILLS_PER_STORE, STEPS, MOST_CALLS = 10, 3, 10


class Pixels:
    name = "pixels"

    def encode(self, frame: mw.Frame, tokens: object) -> np.ndarray:
        return np.asarray(frame.image, float).ravel()[:64] - 128


@cache
def frames(number: int) -> list[mw.Frame]:
    noise = np.random.default_rng(number).integers(0, 256, (STEPS + 1, 48, 64, 3), np.uint8)
    return [mw.Frame(Image.fromarray(pixels)) for pixels in noise]


def session(number: int) -> mw.Session:
    for position, frame in enumerate(frames(number)):
        remember(Screen(frame, (Token("text", f"screen {number} {position}", (0, 0, 60, 20)),), np.zeros(1)), None)
    steps = [mw.Step(before, mw.Key("enter"), after) for before, after in itertools.pairwise(frames(number))]
    return mw.Session("task", steps, id=str(number))


def write(folder: Path, first: int, pipe: int) -> None:
    def reported(call: str, number: int, work: Callable[[], Any]) -> Any:
        os.write(pipe, f"began {call} {number}\n".encode())
        result = work()
        os.write(pipe, f"ended {call} {number}\n".encode())
        return result

    for start in itertools.count(first, 3):
        memory = reported("open", start, partial(mw.Memory, folder, encoder=Pixels()))
        for number in range(start, start + 3):
            reported("add", number, partial(memory.add, session(number)))
        reported("archive", start, partial(memory.archive, session(start)))
        reported("delete", start + 1, partial(memory.delete, session(start + 1)))
        reported("close", start, memory.close)


def kill_a_writer(folder: Path, first: int, calls: int, delay: float) -> list[tuple[str, str, int]]:
    """`delay` seconds after it began that many calls: counted so, the kills spread alike on a slow machine."""
    source, sink = os.pipe()
    if not (child := os.fork()):
        try:
            write(folder, first, sink)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(sink)
    with os.fdopen(source) as pipe:
        lines = list(itertools.islice(pipe, 2 * calls - 1))
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            raise RuntimeError("The writer failed before it was killed")
        return [(stage, call, int(number)) for stage, call, number in map(str.split, [*lines, *pipe])]


def faults_in(folder: Path, reports: list[tuple[str, str, int]]) -> list[str]:
    """A call that ended has had its effect; one that only began has had all of it or none."""
    effects = {"add": "active", "archive": "archived", "delete": "absent"}
    allowed: dict[int, set[str]] = {}
    for stage, call, number in reports:
        if call in effects:
            allowed[number] = {effects[call]} | (allowed.get(number, {"absent"}) if stage == "began" else set())
    with mw.Memory(folder, encoder=Pixels()) as memory:
        faults = [] if memory._store.one("PRAGMA integrity_check") == "ok" else ["the database is damaged"]
        stored, archived = {int(s.id): s for s in memory.sessions}, Counter(memory.table(archived=True).session)
        for number, states in allowed.items():
            state = {0: "active", STEPS: "archived"}.get(archived[str(number)]) if number in stored else "absent"
            if state not in states:
                faults.append(f"session {number} is {state or 'partly archived'}, not {' or '.join(states)}")
            elif state == "absent":
                left = any(memory._store.image_path(frame.key).exists() for frame in frames(number))
                faults += [f"session {number} left images"] * (left and ("began", "delete", number) in reports)
            elif stored[number].steps != session(number).steps:
                faults.append(f"session {number} has other steps")
            elif [mw.Frame(frame.image) for frame in stored[number].frames] != frames(number):
                faults.append(f"session {number} has other images")
            elif state == "active" and memory.recall(frames(number)[1], k=1)[0].session != str(number):
                faults.append(f"session {number} is not recalled")
    return faults


def one_store(seed: int) -> dict[str, Any]:
    chance = random.Random(seed)
    reports: list[tuple[str, str, int]] = []
    faults, during = [], []
    with tempfile.TemporaryDirectory() as folder:
        for kill in range(KILLS_PER_STORE):
            # The first kill comes early, to meet the making of the store.
            calls, delay = chance.randint(1, MOST_CALLS) if kill else 1, 10 ** chance.uniform(-4, -1.3)
            new = kill_a_writer(Path(folder), 1000 * kill, calls, delay)
            during.append(new[-1][1] if new and new[-1][0] == "began" else "no call")
            reports += new
            faults += faults_in(Path(folder), reports)
    added = sum(report[:2] == ("ended", "add") for report in reports)
    return {"faults": sorted(set(faults)), "during": during, "steps": STEPS * added}


def main() -> int:
    given = options(__doc__).parse_args()
    faiss.omp_set_num_threads(1)  # a fork cannot use its parent's threads
    results = Results("kills", given.quick, given.resume)
    mw.Memory(encoder=Pixels()).add(session(0))  # so that no fork spends its life importing
    stores = [results.once(f"store {seed}", partial(one_store, seed)) for seed in range(1 if given.quick else 20)]
    during = Counter(call for store in stores for call in store["during"])
    faults = [fault for store in stores for fault in store["faults"]]
    print(hardware(), *faults, sep="\n")
    print(
        f"{during.total()} kills ({', '.join(f'{count} in {call}' for call, count in during.most_common())}), "
        f"{sum(store['steps'] for store in stores)} steps added: {len(faults)} faults"
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
