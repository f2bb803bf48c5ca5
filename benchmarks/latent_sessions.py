"""The recorded part of the latent benchmark: for each task, its demonstrations and held-out sessions, as stores.

A script with the program's true state plays the held-out sessions, so they owe nothing to any policy.
"""

import random
import tempfile

from harness import click_on
from miniwob_tasks import FURTHER, SCALE, SCRIPTS, SIZE, begin, has_won
from miniwob_tasks import demonstrate as demonstrate_page
from tasks import TASKS, demonstrate, judge, random_look
from web import taught

import memw_nb as mw

TRAINED, HELD_OUT = list(SCRIPTS)[:20], list(FURTHER)
TEST = 1000
"""The first held-out seed. Look at failures on other seeds, such as 500 and up."""


def played(desk, task, seed):
    """The task under a seeded look, without what is done already. Nothing loads, so every screen calls for a step."""
    chance = random.Random(f"held out {seed}")
    params, look = task.params(chance), {**random_look(chance), **task.look(chance), "delay": 0}
    with tempfile.TemporaryDirectory() as folder:
        desk.reset(folder=folder, **look)
        before = desk.truth()
        with mw.record(desk, task.name, app="SalesDataProcessor") as recording:
            for line in task.script:
                if isinstance(line, mw.Type):
                    recording.do(mw.Type(params[line.name], line.name, line.secret))
                elif isinstance(line, tuple):
                    _scroll_to(desk, recording, params[line[1]])
                    click = click_on(desk, params[line[1]])
                    recording.do(mw.Click(click.x, click.y, name=line[1]))
                elif not isinstance(line, str):
                    recording.do(line)
                elif line.lower() != desk.truth()["state"] and not desk.truth()["checkboxes"].get(line):
                    recording.do(click_on(desk, line))
        return recording.session if judge(task, params, before, desk.truth(), "done") == "success" else None


def _scroll_to(desk, recording, label):
    while label not in (truth := desk.truth())["controls"]:
        row = click_on(desk, next(row["Name"] for row in truth["customers"] if row["Name"] in truth["controls"]))
        recording.do(mw.Scroll(row.x, row.y, 3))


def _page(desk, task, seed):
    session = demonstrate_page(desk, task, begin(desk, task, seed))
    return session if has_won(desk) else None


def _fill(folder, play, first, count):
    with mw.Memory(folder) as memory:
        seed = max((int(session.id) + 1 for session in memory.sessions), default=first)
        while len(memory.sessions) < count:
            if session := play(seed):
                session.id = str(seed)
                memory.add(session)
            if (seed := seed + 1) > first + 5 * count:
                raise SystemExit(f"The script for {folder.name} does not succeed")


def record_demo_app(folder, counts):
    """One memory with one demonstration of each task. `counts` gives the sessions a task for each first seed."""
    with mw.Sandbox() as desk, mw.Memory(folder / "shown" / "demo app") as memory:
        memory.add([demonstrate(desk, task) for task in TASKS if task.name not in memory.tasks])
        for first, count in counts.items():
            for task in TASKS:
                _fill(folder / str(first) / task.name, lambda seed, task=task: played(desk, task, seed), first, count)


def record_miniwob(folder, counts, tasks=TRAINED):
    """A memory a task, with five demonstrations."""
    with mw.BrowserDesktop(size=SIZE, scale=SCALE, accessibility=False) as desk:
        for first, count in counts.items():
            for task in tasks:
                taught(desk, task, folder / "shown").close()
                _fill(folder / str(first) / task, lambda seed, task=task: _page(desk, task, seed), first, count)
