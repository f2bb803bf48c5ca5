"""RAM over an hour of recording a person, in simulated time, with and without a path."""

import json
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

from harness import Results, hardware, in_child, options
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.desktop.protocol import InputEvent
from memw_nb.recorder import capture

PACE, TICK = 3.0, 0.25
"""Simulated seconds between gestures, and between screenshots."""


class Person:
    """A desktop, its listener and the clock. Every step gives a screen that was never seen before.

    It clicks, and types a word at every twentieth step. Five minutes before the hour it types a password, after
    which every screen is read.
    """

    def __init__(self, pages: list[Image.Image], steps: int) -> None:
        self.pages, self.steps, self.done, self.now = pages, steps, 0, 0.0
        self.screen, self.font, self.finished = pages[0], ImageFont.load_default(15), threading.Event()
        self.kept: list[mw.Step] = []

    def screenshot(self) -> Image.Image:
        # A person gives the recorder three seconds a step. Simulated time waits for it instead.
        while self.done - len(self.kept) > 3:
            time.sleep(0.002)
        self.now += TICK
        return self.screen

    def poll(self) -> list[InputEvent]:
        if self.done == self.steps:
            self.finished.set()
        if self.done == self.steps or self.now < PACE * (self.done + 1):
            return []
        self.done += 1
        self.screen = self.pages[self.done // 10 % len(self.pages)].copy()
        word = f"entry{self.done}"
        ImageDraw.Draw(self.screen).text((20, 20), word, "white", self.font)
        if (hidden := self.done == self.steps * 11 // 12) or self.done % 20 == 5:
            typed = "shown nowhere" if hidden else word
            return [InputEvent("key_down", self.now, key=char, char=char) for char in typed]
        return [InputEvent(kind, self.now, 600, 400) for kind in ("press", "release")]

    def listen(self) -> "Person":
        return self

    def do(self, action: object) -> None:
        raise TypeError("Only the person acts here")

    def close(self) -> None:
        self.finished.set()


def megabytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024 // 10**6


def measure(minutes: int, on_disk: bool) -> dict:
    pages = []
    with mw.Sandbox() as desk:
        for page in ("dashboard", "reports", "customers", "settings"):
            desk.reset(start=page)
            pages.append(desk.screenshot())
    person, readings = Person(pages, int(minutes * 60 / PACE)), []
    clock = mock.NonCallableMock(time=lambda: person.now, sleep=time.sleep)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.multiple(capture, time=clock, INTERVAL=0, IDLE_INTERVAL=0),
        mw.record(person, "work", path=folder if on_disk else None) as recording,
    ):
        person.kept, began = recording.session.steps, time.perf_counter()
        for sixth in range(1, 7):
            while person.done < person.steps * sixth / 6 and not person.finished.wait(0.02):
                pass
            readings.append(megabytes())
        session = recording.stop()
        written = sum(file.stat().st_size for file in Path(folder).rglob("*.*")) // 10**6
    pace = (time.perf_counter() - began) / len(session)
    return {"steps": len(session), "of": person.steps, "secrets": len(session.params), "ram": readings} | {
        "disk": written,
        "pace": round(pace, 2),
    }


def main() -> None:
    given = options(__doc__).parse_args()
    results, minutes = Results("recording", given.quick, given.resume), 1 if given.quick else 60
    print(hardware())
    for where in ("path", "RAM"):
        row = results.once(where, lambda where=where: in_child(__file__, "--child", minutes, where))
        print(
            f"{minutes} min to {where}: {row['steps']} of {row['of']} steps, {row['secrets']} secret, {row['pace']} s "
            f"a step; MB in RAM after each sixth: {row['ram']}; {row['disk']} MB on disk"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(measure(int(sys.argv[2]), sys.argv[3] == "path")))
    else:
        main()
