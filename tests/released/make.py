"""How `browser-memory` was made, with release ab03a62 on the path. Never make it again: it shows what users have."""

from pathlib import Path

import memw_nb as mw

HERE = Path(__file__).parent


def show(desk, notice="", button="Save"):
    page = (HERE / "claim.html").read_text().replace("NOTICE", notice).replace("BUTTON", button)
    return desk.open("data:text/html," + page)


if __name__ == "__main__":
    with mw.BrowserDesktop(size=(560, 360)) as desk, mw.Memory(HERE / "browser-memory") as memory:
        with mw.record(show(desk), "claim") as recording:
            recording.click("Amount")
            recording.do(mw.Type("12", name="amount"))
            recording.click("Save")
        memory.add(recording.session)
        with mw.record(show(desk), "drop") as recording:
            recording.click("Delete 2021")
        memory.add(mw.Session("drop", recording.session.steps), trusted=False)
        assert mw.Agent(memory, show(desk), approve=lambda _: True).run("drop").status == "done"
        run = mw.Agent(memory, show(desk, button="Hand in")).run("claim", {"amount": "34"})
        run.correct(mw.Click(*run.screen.find("Hand in").point))
        assert run.resume().status == "done", run.reason
