"""Discovery on 10,000 encoded frames, against a bare UMAP fit of their vectors. docs/figures.md has the method."""

import argparse
import hashlib
import io
import json
import re
import string
import time
import warnings
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from harness import Results, against, click_on, hardware, in_child, options, peak_gigabytes, seconds
from PIL import Image

import memw_nb as mw
from memw_nb.display import progress
from memw_nb.perception import encoders
from memw_nb.perception.boxes import Box
from memw_nb.perception.screen import Screen, remember
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import Token, normalised, tokens_to_json
from memw_nb.sessions.frame import stored_frame

GIGABYTES_TARGET = 2
STATES, SESSION_LENGTH = 60, 50
MISREAD, MISSED = 0.02, 0.003
"""The chance, for each text on each frame."""
ROUTES = {
    "login": ("login",),
    "dashboard": ("dashboard",),
    "reports": ("reports",),
    "customers": ("customers",),
    "settings": ("settings",),
    "export_dialog": ("reports", "Export"),
    "customer_edit": ("customers", "Acme Supplies", "Edit"),
    "delete_confirm": ("customers", "Acme Supplies", "Delete"),
}
LOOKS: list[dict] = [{}, {"theme": "dark", "seed": 1}, {"scale": 1.25, "seed": 2}, {"size": (1000, 660), "seed": 3}]
WORDS = re.findall(
    r"\w+",
    """account address agenda amount approve archive asset audit batch branch budget calendar campaign carrier category
    channel claim comment compare contact contract country coupon credit currency deadline delivery deposit discount
    document draft employee estimate expense filter folder forecast freight group history holiday import income
    inventory invoice journal language ledger licence location manager margin member message method network notes offer
    owner package partner payment payroll pending permit policy preview printer priority profile project purchase
    quality quota receipt refund region renew request reserve review salary schedule search service shipment source
    stock storage submit supplier survey target template ticket transfer upload vendor voucher warehouse""",
)


class Photograph(NamedTuple):
    screen: Screen
    features: np.ndarray
    """What ResNet-18 makes of it."""


def photograph(looks: list[dict]) -> dict[str, list[Photograph]]:
    album: dict[str, list[Photograph]] = {state: [] for state in ROUTES}
    with mw.Sandbox() as desk:
        for state, look in progress([(state, look) for state in ROUTES for look in looks], "Photographing"):
            desk.reset(start=ROUTES[state][0], **look)
            for label in ROUTES[state][1:]:
                desk.do(click_on(desk, label))
            screen = mw.perceive(desk.screenshot())
            features = encoders.resnet_features(encoders._outlines(screen.frame, screen.tokens))
            album[state].append(Photograph(screen, features))
    return album


def invent_states(album: dict[str, list[Photograph]]) -> list[list[Photograph]]:
    """The real states, then more pages and dialogs of the same program: its menus stay, and the other words change."""
    real = list(album.values())
    seen = Counter(text for own in real for text in {plain(t.text) for shot in own for t in shot.screen.tokens})
    menus = {text for text, count in seen.items() if count >= len(real) - 1}

    def reworded(token: Token, state: int) -> Token:
        if token.flags & {"behind", "data", "value"} or (plain(token.text) in menus and "heading" not in token.flags):
            return token
        text = re.sub(r"[A-Za-z]{3,}", lambda word: Random(f"{state} {plain(word[0])}").choice(WORDS), token.text)
        return replace(token, text=text.capitalize())

    return real + [
        [
            shot._replace(screen=replace(shot.screen, tokens=tuple(reworded(t, state) for t in shot.screen.tokens)))
            for shot in real[state % len(real)]
        ]
        for state in range(len(real), STATES)
    ]


def seen_again(tokens: tuple[Token, ...], random: Random) -> tuple[Token, ...]:
    """The same screen on another day: other data, a moved window, and slips of OCR."""
    dx, dy = random.randint(-60, 60), random.randint(-25, 25)

    def moved(box: Box) -> Box:
        return box[0] + dx, box[1] + dy, box[2] + dx + random.randint(0, 1), box[3] + dy

    def read(token: Token) -> str:
        text = re.sub(r"\d", lambda _: random.choice(string.digits), token.text)
        if token.flags & {"data", "value"}:
            text = re.sub(r"[A-Za-z]{4,}", lambda _: random.choice(WORDS).title(), text)
        if text and random.random() < MISREAD:
            i = random.randrange(len(text))
            text = text[:i] + random.choice(["", *string.ascii_lowercase]) + text[i + 1 :]
        return "" if random.random() < MISSED else text

    return tuple(replace(t, text=read(t), box=moved(t.box), ink=t.ink and moved(t.ink)) for t in tokens)


def build(folder: Path, count: int, looks: list[dict]) -> dict[str, int]:
    """Fill a memory with frames, and give the true state of each by its key."""
    states, random, noise = invent_states(photograph(looks)), Random(0), np.random.default_rng(0)
    random.shuffle(states)
    sizes = [rank**-1.7 for rank in range(1, STATES + 1)]
    wanted = [*range(STATES), *random.choices(range(STATES), sizes, k=count - STATES)]
    random.shuffle(wanted)
    # Discovery never looks at pixels, so one small picture stands for them all.
    Image.new("RGB", (16, 10)).save(picture := io.BytesIO(), "PNG")
    truth: dict[str, int] = {}
    with mw.Memory(folder) as memory:

        def frame_of(state: int) -> mw.Frame:
            screen, features = random.choice(states[state])
            tokens = seen_again(screen.tokens, random)
            key = hashlib.sha256(tokens_to_json(tokens).encode()).hexdigest()[:32]
            frame = stored_frame(picture.getvalue, key, key, screen.frame.size)
            with patch.object(encoders, "resnet_features", lambda _: features * noise.normal(1, 0.1, features.shape)):
                remember(Screen(frame, tokens, normalised(memory.encoder.encode(frame, tokens))), memory.encoder)
            truth[key] = state
            return frame

        for start in progress(range(0, count, SESSION_LENGTH), "Filling a memory"):
            frames = [frame_of(state) for state in wanted[start : start + SESSION_LENGTH]]
            steps = [mw.Step(a, mw.Key("enter"), b) for a, b in pairwise(frames)]
            with memory._store.writing():
                memory.add(mw.Session("browse", steps, id=f"session {start}"))
    return truth


def measure(folder: Path) -> dict[str, object]:
    """Runs in a process of its own, so that the peak of memory owes nothing to the building."""
    from numba.core.event import install_timer
    from umap import UMAP

    from memw_nb.memory.store import vector
    from memw_nb.states.layout import reduce

    warnings.simplefilter("ignore")
    with mw.Memory(folder) as memory:
        vectors = np.stack([vector(row[0]) for row in memory._store.rows("SELECT embedding FROM frames")])
        reduce(vectors[:300], seed=0)
        start = time.perf_counter()
        states = mw.discover(memory)
        ours, peak = time.perf_counter() - start, peak_gigabytes()
        labels = {frame.key: label for frame, label in zip(states.frames, states.labels, strict=True)}
    del states
    # UMAP searches for neighbours approximately from 4,096 points up, with code that must compile too.
    UMAP(n_epochs=20, init="random").fit(vectors[:4096])

    def fit(**settings: str) -> float:
        with install_timer("numba:compile", (compiling := [0.0]).append):
            taken = seconds(UMAP(**settings).fit, vectors)
        return taken - sum(compiling)

    # The stock spectral start can be slow where states form islands, so a fit without it is shown too.
    return {"ours": ours, "peak": peak, "labels": labels, "bare": fit(), "from PCA": fit(init="pca")}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        return print(json.dumps(measure(given.measure)))
    from sklearn.metrics import adjusted_rand_score

    results = Results("discovery", given.quick, given.resume)
    folder, count, looks = results.folder / "memory", *((600, LOOKS[:1]) if given.quick else (10_000, LOOKS))
    truth = results.once("truth", lambda: build(folder, count, looks))
    found = results.once("measured", lambda: in_child(__file__, "--measure", folder))
    sizes, labels = sorted(Counter(truth.values()).values()), [found["labels"][key] for key in truth]
    print(hardware())
    print(f"{len(sizes)} true states of {sizes[0]} to {sizes[-1]} frames, {len(set(labels))} found")
    print(f"discover {found['ours']:.1f} s, bare UMAP {found['bare']:.1f} s, with init='pca' {found['from PCA']:.1f} s")
    print(
        f"discovery of {len(truth):,} frames: {found['ours'] / found['from PCA']:.1f}x UMAP with a PCA start, "
        f"peak {against(found['peak'], GIGABYTES_TARGET, ' GB')}, "
        f"ARI {adjusted_rand_score(list(truth.values()), labels):.3f}"
    )


if __name__ == "__main__":
    main()
