"""How the session and the memory beside this file were made: `python tests/format-1/make.py NEW_FOLDER`.

latent.safetensors is the bundled policy of the first release, with every 200th loss and a threshold of 0.25.
They stand for what users have on disk, so never make them again. A new format gets a folder of its own.
"""

import sys
from pathlib import Path

from PIL import ImageOps

import memw_nb as mw

WIDTH, HEIGHT = 620, 400
LOOK = {"position": (0, 0), "size": (WIDTH, HEIGHT)}


class Window:
    """The demo app's window alone and in 16 greys, to keep the images small."""

    def __init__(self, desk):
        self.desk, self.do = desk, desk.do

    def screenshot(self):
        return ImageOps.posterize(self.desk.screenshot().crop((0, 0, WIDTH, HEIGHT)).convert("L"), 4)


def main(folder):
    with mw.Sandbox(**LOOK) as desk, mw.Memory(folder / "memory") as memory:
        with mw.record(window := Window(desk), "log in", app="SalesDataProcessor") as recording:
            recording.click("User name")
            recording.do(mw.Type("auto_bot", name="user"))
            recording.click("Password")
            recording.do(mw.Type("demo-password", name="password", secret=True))
            recording.click("Log in")
        [session] = mw.load(recording.session.save(folder / "session"))
        memory.add([session, spare := mw.Session("spare", session.steps[:3], id="spare")])
        states = mw.discover(memory)
        states.rename(states.identify(session.steps[0].before).name, "front door")

        desk.reset(**LOOK)
        run = mw.Agent(memory, window, approve=lambda _: True).start("log in", params={"password": "demo-password"})
        for _ in session.steps[:-1]:
            run.step()
        run.correct(mw.Key("enter"))
        run.resume()
        assert run.status == "done", run.reason

        mw.consolidate(memory)
        first, second, third = memory.table(session=spare).index
        memory.pin(1)
        memory.edit(1, note="Olá 报表")
        memory.approve(first)
        memory.archive(second)
        memory.delete(third)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
