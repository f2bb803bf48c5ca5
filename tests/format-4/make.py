"""How the memory beside this file was made: `python tests/format-4/make.py NEW_FOLDER`.

It is format 1's, upgraded, and then given all that later formats can hold. Never make it again.
"""

import runpy
import shutil
import sys
from pathlib import Path

import memw_nb as mw

FIRST = Path(__file__).parents[1] / "format-1"


def main(folder):
    old = runpy.run_path(FIRST / "make.py")
    with mw.Sandbox(**old["LOOK"]) as desk, mw.Memory(shutil.copytree(FIRST / "memory", folder / "memory")) as memory:
        window = old["Window"](desk)
        with mw.record(window, "name", params={"who": "ada"}) as recording:
            recording.click("User name")
            recording.do(mw.Type("ada"))
            recording.read("Ready", name="status")
        recording.session.id = "named"
        memory.add(recording.session)
        memory.edit(memory.table(session="named").index[1], check="Password")
        memory.blank((0, 0, 20, 20), "named")
        for who in ("marten", "tobias"):
            desk.reset(**old["LOOK"])
            run = mw.Agent(memory, window).run("name", {"who": who})
            assert (run.status, run.values) == ("done", {"status": "Version 1.0"}), (run.reason, run.values)
        mw.consolidate(memory)
        assert memory.compact(older_than=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
