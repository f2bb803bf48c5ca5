"""Discovery on scripted sessions of real programs, several in one memory: the adjusted Rand index (ARI).

usage: python benchmarks/states FOLDER [PROGRAM...] [--record-only]

Records two sessions of each program into FOLDER, with other documents, unless they are there already. The states are
labelled by the script (scripts.py). HomeBank and Fava are held out: do not tune on them.

Needs Playwright, and on the PATH: Xvfb, openbox, chromium, soffice (with GTK 3), homebank, tiddlywiki, node-red, fava.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

from programs import started
from scripts import SCRIPTS, TOPICS

import memw_nb as mw
from memw_nb.sessions.actions import Action

SIZES = [(1024, 768), (1280, 800)]
STILL_SECONDS, MOST_SECONDS = 3, 15
"""On a busy machine a program may show nothing new for seconds, and a late frame would get the wrong label."""


def action_of(step: str, page: Any, size: tuple[int, int]) -> Action:
    kind, _, text = step.partition(":")
    if kind == "css":
        page.locator(text).first.scroll_into_view_if_needed()
        box, bars = page.locator(text).first.bounding_box(), size[1] - page.evaluate("innerHeight")
        return mw.Click(round(box["x"] + box["width"] / 2), round(bars + box["y"] + min(box["height"] / 2, 40)))
    if kind == "open":
        page.goto(text)
        return mw.Wait(0.1)
    if kind == "scroll":
        return mw.Scroll(size[0] // 2, size[1] // 2 + 60, int(text))
    if kind in ("click", "right"):
        x, y = map(int, text.split(","))
        return mw.Click(x, y, "left" if kind == "click" else "right")
    return mw.Key(text) if kind == "key" else mw.Type(text)


def settled(desk: mw.VirtualDesktop) -> mw.Frame:
    """The screen once it shows no new picture. A caret blinks between two that were seen."""
    seen, start = dict[mw.Frame, float](), time.monotonic()
    while True:
        frame, now = mw.Frame(desk.screenshot()), time.monotonic()
        seen.setdefault(frame, now)
        if now - max(seen.values()) > STILL_SECONDS or now - start > MOST_SECONDS:
            return frame
        time.sleep(0.5)


def record(name: str, topic: dict[str, str], size: tuple[int, int]) -> mw.Session:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        mw.VirtualDesktop(size) as desk,
        started(name, desk, Path(home), topic) as page,
    ):
        time.sleep(MOST_SECONDS)
        steps, before = [], settled(desk)
        for step, _ in SCRIPTS[name].steps:
            desk.do(action := action_of(step.format(**topic), page, size))
            steps.append(mw.Step(before, action, before := settled(desk)))
    return mw.Session(f"{topic['word']} in {name}", steps)


def score(sessions: dict[tuple[str, int], mw.Session]) -> str:
    """Each distinct frame counts once."""
    from sklearn.metrics import adjusted_rand_score

    truth = {}
    for (name, _), session in sessions.items():
        truth[session.steps[0].before] = f"{name}: {SCRIPTS[name].first}"
        for step, (_, state) in zip(session.steps, SCRIPTS[name].steps, strict=True):
            truth[step.after] = f"{name}: {state}"
    with mw.Memory() as memory:
        memory.add(list(sessions.values()))
        states = mw.discover(memory)
    ari = adjusted_rand_score([truth[frame] for frame in states.frames], states.labels)
    programs = sorted({state.program for state in states})
    counts = f"{len(truth)} frames, {len(set(truth.values()))} true states, {len(states)} found"
    return f"ARI {ari:.2f}: {counts}; programs {programs}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"of {', '.join(SCRIPTS)}; by default all")
    parser.add_argument("--record-only", action="store_true", help="discover nothing")
    given = parser.parse_intermixed_args()
    if unknown := set(given.programs) - set(SCRIPTS):
        parser.error(f"unknown program {', '.join(sorted(unknown))}")
    sessions = {}
    for name in given.programs or SCRIPTS:
        for number, (topic, size) in enumerate(zip(TOPICS, SIZES, strict=True)):
            if not (path := given.folder / f"{name}-{number}").exists():
                record(name, topic, size).save(path)
            [sessions[name, number]] = mw.load(path)
    for title, held_out in () if given.record_only else (("tuned", False), ("held out", True)):
        if chosen := {key: session for key, session in sessions.items() if SCRIPTS[key[0]].held_out == held_out}:
            print(f"{title}, in one memory: {score(chosen)}")


if __name__ == "__main__":
    main()
