"""Recall from 10,000 to 1,000,000 steps, beside bare FAISS and ChromaDB. docs/figures.md has the method."""

import argparse
import hashlib
import io
import json
import shutil
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any
from unittest.mock import patch

import faiss
import numpy as np
from discovery import WORDS
from harness import Results, against, hardware, in_child, options, peak_gigabytes, seconds
from PIL import Image

import memw_nb as mw
from memw_nb.display import progress
from memw_nb.memory.store import vector
from memw_nb.perception.screen import Screen, remember
from memw_nb.perception.tokens import Token, normalised, tokens_from_json, tokens_to_json
from memw_nb.sessions.frame import png_of, stored_frame

SIZES, QUICK_SIZES = (10_000, 100_000, 1_000_000), (1000, 4000)
DIMENSIONS, K, SESSION_LENGTH, BATCH = 512, 5, 20, 5000
APPS, STATES, TASKS, LOOKS, BUTTONS = 40, 50, 10, 4, 4
"""States and tasks are those of one app."""
SCOPES, QUERIES_PER_SCOPE, ADDS = 5, 20, 40
SCOPE_KINDS = ("task", "app", "none", "foreign")


class World:
    """Programs, their states and their looks, as points around which frames scatter. Some are far more common."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(0)
        apps, states = self.noise(APPS, 1, 1), self.noise(APPS, STATES, 1)
        self.centres = 0.6 * apps + 0.7 * states + 0.25 * self.noise(APPS, STATES, LOOKS)
        self.random = np.random.default_rng(seed)

    def noise(self, *shape: int) -> np.ndarray:
        return self.random.standard_normal((*shape, DIMENSIONS), np.float32) / DIMENSIONS**0.5

    def common(self, choices: int, count: int) -> np.ndarray:
        weights = 1 / np.arange(1, choices + 1)
        return self.random.choice(choices, count, p=weights / weights.sum())

    def frames(self, apps: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """A new frame of each app: the embeddings, and the tokens as JSON."""
        states, looks = self.common(STATES, len(apps)), self.random.integers(LOOKS, size=len(apps))
        points = self.centres[apps, states, looks] + 0.25 * self.noise(len(apps))
        data = self.random.integers(100, 99_999, (len(apps), 6)).tolist()
        places = zip(apps.tolist(), states.tolist(), looks.tolist(), data, strict=True)
        tokens = [page(app, state, look) % tuple(numbers) for app, state, look, numbers in places]
        return points / np.linalg.norm(points, axis=1, keepdims=True), tokens

    def screens(self, app: int, count: int, memory: mw.Memory) -> list[Screen]:
        """Screens that the memory has never seen, already encoded."""
        Image.new("RGB", (16, 10)).save(picture := io.BytesIO(), "PNG")
        screens = []
        for embedding, tokens in zip(*self.frames(np.full(count, app)), strict=True):
            frame = stored_frame(picture.getvalue, "a frame", uuid.uuid4().hex, (1280, 800))
            screens.append(Screen(frame, tokens_from_json(tokens), embedding))
            remember(screens[-1], memory.encoder)
        return screens


@cache
def page(app: int, state: int, look: int) -> str:
    """24 tokens as JSON, with a %d for each of six figures: a window, menus, a heading, a form and buttons."""
    menus, own = Random(app).sample(WORDS, 6), Random(f"{app} {state}").sample(WORDS, 12)

    def token(kind: str, text: str, x: int, y: int, *flags: str) -> Token:
        x, y = x + 30 * look, y + 15 * look
        return Token(kind, text.capitalize(), (x, y, x + 9 * len(text), y + 16), frozenset(flags), window=0)

    return tokens_to_json(
        [
            Token("window", "", (0, 0, 1280, 800)),
            *(token("text", word, 20 + 110 * i, 20) for i, word in enumerate(menus)),
            token("text", " ".join(own[:2]), 40, 80, "heading"),
            *(token("text", word, 40, 140 + 40 * i, "label") for i, word in enumerate(own[2:8])),
            *(token("text", "%d.00", 240, 140 + 40 * i, "data") for i in range(6)),
            *(token("button", word, 500 + 140 * i, 600) for i, word in enumerate(own[8:])),
        ]
    )


def build(folder: Path, size: int) -> None:
    """Write the rows of a store in bulk. Recall never looks at pixels, so there are no image files."""
    shutil.rmtree(folder, ignore_errors=True)
    mw.Memory(folder).close()
    world, store = World(1), mw.Memory(folder)._store
    store.db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-300000")
    for start in progress(range(0, size, BATCH), f"Writing {size:,} steps"):
        ids = range(start + 1, min(start + BATCH, size) + 1)
        apps = world.common(APPS, len(ids) // SESSION_LENGTH)
        names = [uuid.uuid4().hex for _ in apps]
        tasks, buttons = world.common(TASKS, len(apps)), world.common(BUTTONS, len(ids)).tolist()
        frames = [
            (i, hashlib.sha256(b"%d" % i).hexdigest()[:32], embedding.astype("<f4").tobytes(), tokens)
            for i, embedding, tokens in zip(ids, *world.frames(apps.repeat(SESSION_LENGTH)), strict=True)
        ]
        clicks = [json.dumps({"kind": "click", "x": 520 + 140 * button, "y": 608}) for button in range(BUTTONS)]
        ends = [i + 1 if i % SESSION_LENGTH else None for i in ids]
        steps = [
            (names[n // SESSION_LENGTH], n % SESSION_LENGTH, i, clicks[buttons[n]], ends[n]) for n, i in enumerate(ids)
        ]
        sessions = [(name, f"task {a}.{t}", f"app {a}") for name, a, t in zip(names, apps, tasks, strict=True)]
        with store.writing() as db:
            db.executemany(
                "INSERT INTO frames (id, key, embedding, tokens, width, height) VALUES (?, ?, ?, ?, 1280, 800)", frames
            )
            db.executemany(
                "INSERT INTO sessions (id, task, app, kind, trusted, created) VALUES (?, ?, ?, 'demonstration', 1, 0)",
                sessions,
            )
            db.executemany(
                "INSERT INTO steps (session, position, before, action, after, seconds, value) "
                "VALUES (?, ?, ?, ?, ?, 0.5, 0.5)",
                steps,
            )
    store.close()


def queries(memory: mw.Memory, kind: str) -> Iterator[tuple[Screen, dict[str, str]]]:
    """New screens of the commonest apps, each with a scope: its commonest task, its app, none, or another app."""
    world = World(2 + SCOPE_KINDS.index(kind))
    for app in range(SCOPES):
        scopes = [{"task": f"task {app}.0"}, {"app": f"app {app}"}, {}, {"app": f"app {app + 1}"}]
        for screen in world.screens(app, QUERIES_PER_SCOPE, memory):
            yield screen, scopes[SCOPE_KINDS.index(kind)]


class Clock:
    """Milliseconds by name, on the wall and of the processor. Other load on the machine adds little to the latter."""

    def __init__(self) -> None:
        self.times: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def __call__(self, name: str, work: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        wall, processor = time.perf_counter(), time.process_time()
        result = work(*arguments, **named)
        self.times[name].append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - processor)))
        return result

    def medians(self) -> dict[str, list[float]]:
        return {name: [median(column) for column in zip(*times, strict=True)] for name, times in self.times.items()}


def index(folder: Path) -> dict[str, Any]:
    (folder / "index.faiss").unlink(missing_ok=True)
    (clock := Clock())("index", mw.Memory(folder).close)
    return {**clock.medians(), "index peak": peak_gigabytes()}


def use(folder: Path) -> dict[str, Any]:
    """Open a store and work with it, in a process that holds no baseline."""
    clock, world = Clock(), World(9)

    def open_and_recall() -> mw.Memory:
        memory = mw.Memory(folder)
        memory.recall(world.screens(0, 1, memory)[0])
        return memory

    with clock("open", open_and_recall) as memory:
        for app in range(1, APPS):
            clock("new scope", memory.recall, world.screens(app, 1, memory)[0], app=f"app {app}")
        for _ in range(ADDS):
            [screen] = world.screens(0, 1, memory)
            clock("recall between adds", memory.recall, screen, app="app 0")
            clock("add", memory.add, mw.Session("task 0.0", [mw.Step(screen.frame, mw.Key("enter"))], "app 0"))
        clock("first sequence", memory.recall, world.screens(4, 4, memory), task="task 4.0")
        for _ in range(5):
            clock("sequence", memory.recall, world.screens(4, 4, memory), task="task 4.0")
    return {**clock.medians(), "peak": peak_gigabytes()}


def repeats(count: int) -> dict[str, Any]:
    """One step many times over, on one frame and on near-identical ones, beside 200 other steps of its task."""
    clock, world, memories = Clock(), World(8), {name: mw.Memory() for name in ("once", "one frame", "near-identical")}
    [shown, *others] = world.screens(0, 201, memories["once"])

    def alike(count: int) -> Iterator[mw.Frame]:
        for noise in world.noise(count):
            frame = stored_frame(lambda shown=shown: png_of(shown.frame), "a frame", uuid.uuid4().hex, shown.frame.size)
            remember(Screen(frame, shown.tokens, normalised(shown.embedding + 0.05 * noise)), memories["once"].encoder)
            yield frame

    for memory in memories.values():
        memory.add(mw.Session("job", [mw.Step(screen.frame, mw.Click(i, 9)) for i, screen in enumerate(others)]))
    for memory, frames in zip(memories.values(), ([shown.frame], [shown.frame] * count, alike(count)), strict=True):
        for frame in frames:
            memory.add(mw.Session("job", [mw.Step(frame, mw.Key("enter"))]))
    for query in alike(30):
        for name, memory in memories.items():
            assert len({hit.step.action for hit in clock(name, memory.recall, query, K)}) == K
    return clock.medians()


def fill_chroma(folder: Path, points: np.ndarray, places: list[dict[str, str]], limit: float) -> Any:
    import chromadb

    shutil.rmtree(folder, ignore_errors=True)
    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("steps", metadata={"hnsw:space": "ip"}, embedding_function=None)
    deadline = time.monotonic() + limit
    for start in range(0, len(points), 2000):
        if time.monotonic() < deadline:
            part = slice(start, start + 2000)
            collection.add([str(i) for i in range(len(points))[part]], points[part], places[part])
    return collection


def compare(folder: Path, chroma_seconds: float) -> dict[str, Any]:
    """Ours and the baselines take turns on each query."""
    memory, flat, clock = mw.Memory(folder), faiss.IndexFlatIP(DIMENSIONS), Clock()
    sql = "SELECT task, app FROM steps JOIN sessions ON sessions.id = session ORDER BY before"
    places = [dict(row) for row in memory._store.rows(sql)]
    for start in range(0, len(places), BATCH):
        rows = memory._store.rows("SELECT embedding FROM frames WHERE id > ? ORDER BY id LIMIT ?", start, BATCH)
        flat.add(np.stack([vector(row[0]) for row in rows]))
    points = faiss.rev_swig_ptr(flat.get_xb(), flat.ntotal * DIMENSIONS).reshape(-1, DIMENSIONS)
    chroma, held = None, 0
    if chroma_seconds and find_spec("chromadb"):
        chroma = clock("chroma fill", fill_chroma, folder.with_suffix(".chroma"), points, places, chroma_seconds)
        held = chroma.count()
    found: dict[str, list[float]] = defaultdict(list)

    @cache
    def within(*scope: tuple[str, str]) -> np.ndarray:
        return np.array([all(place[name] == value for name, value in scope) for place in places])

    for kind in SCOPE_KINDS:
        for number, (screen, scope) in enumerate(queries(memory, kind)):
            query = screen.embedding
            hits = clock(f"ours {kind}", memory.recall, screen, K, **scope)
            clock(f"flat {kind}", flat.search, query[None], K)
            bits = np.packbits(within(*scope.items()), bitorder="little")
            only = faiss.SearchParameters(sel=(selector := faiss.IDSelectorBitmap(bits)))
            nearest = set(clock(f"flat within {kind}", flat.search, query[None], K, params=only)[1][0].tolist())
            del selector
            subset = memory._frames.subset(scope)
            found[f"recall {kind}"].append(len(nearest & set((subset.search(query, K)[0] - 1).tolist())) / K)
            if chroma and held == len(places):
                answer = clock(f"chroma {kind}", chroma.query, query, n_results=K, where=scope or None, include=[])
                found[f"chroma recall {kind}"].append(len(nearest & set(map(int, answer["ids"][0]))) / K)
            if number % 2:
                with patch("memw_nb.memory.index.SCANNED_SHARE", 1):
                    exhaustive = {hit.id for hit in memory.recall(screen, K, **scope)}
                found[f"hits {kind}"].append(len(exhaustive & {hit.id for hit in hits}) / len(exhaustive))
    shutil.rmtree(folder.with_suffix(".chroma"), ignore_errors=True)
    return {**clock.medians(), **{name: mean(shares) for name, shares in found.items()}, "chroma held": held}


def measure(results: Results, size: int, chroma_seconds: float) -> dict[str, Any]:
    folder = results.folder / str(size)
    figures = {"size": size, "write": results.once(f"write {size}", lambda: seconds(build, folder, size))}
    for part in ("index", "compare", "use"):
        arguments = "--part", part, "--folder", folder, "--chroma-seconds", chroma_seconds
        figures |= results.once(f"{part} {size}", lambda arguments=arguments: in_child(__file__, *arguments))
    return figures


def report(found: dict[str, Any]) -> None:
    def took(name: str, unit: str = "ms") -> str:
        wall, processor = (figure / (1000 if unit == "s" else 1) for figure in found[name])
        return f"{name} {wall:.1f} ({processor:.1f}) {unit}"

    print(f"{found['size']:,} steps: {took('index', 's')}, peak {found['index peak']:.2f} GB")
    for kind in SCOPE_KINDS:
        line = ", ".join(
            took(name) for who in ("ours", "flat", "flat within", "chroma") if (name := f"{who} {kind}") in found
        )
        shares = (name for what in ("recall", "hits", "chroma recall") if (name := f"{what} {kind}") in found)
        print(f"  {line}; " + ", ".join(f"{name} {found[name]:.3f}" for name in shares))
    print(f"  {took('open', 's')}, peak {found['peak']:.2f} GB")
    print("  " + ", ".join(map(took, ("add", "recall between adds", "new scope", "first sequence", "sequence"))))
    filled = "chroma fill" in found
    print(f"  {took('chroma fill', 's')} for {found['chroma held']:,} vectors" if filled else "  ChromaDB was not run")


def against_flat(found: dict[str, Any], kinds: tuple[str, ...]) -> float:
    """The worst ratio, of any of these scopes and by either clock."""
    return max(found[f"ours {kind}"][clock] / found[f"flat {kind}"][clock] for kind in kinds for clock in (0, 1))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--chroma-seconds", type=float, default=120, help="the most that filling ChromaDB may take")
    parser.add_argument("--keep", action="store_true", help="leave the stores, 6 GB in all, in benchmarks/results/")
    parser.add_argument("--part", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    faiss.omp_set_num_threads(1)
    if given.part:
        parts = {"index": index, "use": use, "compare": lambda folder: compare(folder, given.chroma_seconds)}
        return print(json.dumps(parts[given.part](given.folder)))
    results, found = Results("scale", given.quick, given.resume), []
    print(f"{hardware()}. Times are medians on the wall clock, with processor time in brackets.")
    for size in QUICK_SIZES if given.quick else SIZES:
        found.append(measure(results, size, given.chroma_seconds))
        report(found[-1])
        if not given.keep:
            shutil.rmtree(results.folder / str(size), ignore_errors=True)
    count = 100 if given.quick else 3000
    times = results.once("repeats", lambda: repeats(count))
    print(f"{count} repeats: " + ", ".join(f"{name} {wall:.1f} ({cpu:.1f}) ms" for name, (wall, cpu) in times.items()))
    small, middle, large = found[0], found[-2], found[-1]
    recall = min(large[f"{what} {kind}"] for what in ("recall", "hits") for kind in SCOPE_KINDS[:3])
    print(
        f"scale: at {middle['size']:,} steps a scoped recall takes {against(against_flat(middle, SCOPE_KINDS[:2]), 2)} "
        f"a flat search; at {large['size']:,} a recall takes {against(against_flat(large, SCOPE_KINDS[:3]), 0.2)}, "
        f"recall@5 {recall:.3f} (target 0.95{'' if recall >= 0.95 else ', MISSED'}), "
        f"opens in {against(large['open'][0] / 1000, 10, ' s')} and {large['open'][1] / 1000:.1f} s of processor, "
        f"peak {against(max(large['peak'], large['index peak']), 4, ' GB')}; "
        f"an add takes {large['add'][1] / small['add'][1]:.2f}x the processor time that it does at {small['size']:,}"
    )


if __name__ == "__main__":
    main()
