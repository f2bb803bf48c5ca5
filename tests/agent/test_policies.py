"""Policies in cells, the run's controls, its report, and evaluation."""

import io
import json
import re
from base64 import b64decode

import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.errors import Stopped
from memw_nb.sessions.markers import CLOSE_UP, marked


def test_a_step_at_a_time(sandbox, knowing):
    sandbox.reset(start="dashboard")
    run = mw.Agent(knowing("settings"), sandbox).start("settings")
    assert (run.status, str(run.propose()), sandbox.truth()["log"]) == ("paused", "click Settings", [])
    step = run.step()
    assert (run.status, step.verified, step.recalled[0].position) == ("paused", True, 0)
    assert set(step.timings) == {"look", "decide", "act", "wait"}
    run.stop()
    assert (run.step(), run.resume().status, sandbox.truth()["log"]) == (None, "stopped", ["Settings"])


def test_it_acts_on_the_screen_as_it_is_not_as_it_was(sandbox, knowing):
    sandbox.reset(start="dashboard")
    run = mw.Agent(knowing("reports"), sandbox).start("reports")
    run.propose()
    sandbox.reset(start="dashboard", position=(5, 5), release=3)
    assert run.step().verified
    assert run.status == "done"


def test_stop_takes_effect_before_the_next_action(sandbox, knowing):
    def stopping(situation):
        if situation.history:
            run.stop()

    sandbox.reset(start="dashboard")
    run = mw.Agent(knowing("settings"), sandbox, [stopping, mw.policies.memory]).start("settings")
    assert (run.resume().status, sandbox.truth()["log"]) == ("stopped", ["Settings"])


def test_the_desktops_hotkey_stops_it(sandbox, knowing):
    class Desk:
        screenshot = sandbox.screenshot

        def do(self, action):
            raise Stopped("the hotkey was pressed")

    sandbox.reset(start="dashboard")
    run = mw.Agent(knowing("reports"), Desk()).run("reports")
    assert (run.status, run.reason) == ("stopped", "the hotkey was pressed")


def test_an_exception_shows_its_traceback_and_the_run_goes_on(sandbox, knowing):
    def broken(situation):
        return mw.Click(*situation.find("Nowhere").point)

    sandbox.reset(start="dashboard")
    agent = mw.Agent(knowing("reports"), sandbox, broken)
    run = agent.run("reports")
    assert run.status == "error"
    assert re.search(r"in broken\n.*Nowhere.*AttributeError", run.reason, re.DOTALL)
    agent.policy = lambda situation: situation.find("Reports")
    assert "mw.Click(*token.point)" in run.resume().reason and run.reason.startswith("The policy")
    agent.policy = None
    assert run.resume().status == "done"


def test_a_loop_is_noticed(sandbox):
    run = mw.Agent(mw.Memory(), sandbox, lambda _: mw.Click(5, 5)).run("x")
    assert (run.status, len(run.steps)) == ("stuck", 2)
    assert "loop" in run.reason


def test_a_list_falls_through_to_a_table_by_state_name(sandbox, knowing):
    memory = knowing("settings")
    sandbox.reset(start="dashboard", modal="dashboard")
    memory.add(mw.Session("seen", [mw.Step(mw.Frame(sandbox.screenshot()))]))
    states = mw.discover(memory)
    states.rename(states.identify(sandbox.screenshot()), "update")
    policy = [mw.policies.memory, mw.policies.table({"update": "Remind me later"})]
    sandbox.reset(start="dashboard", modal="dashboard", theme="dark")
    run = mw.Agent(memory, sandbox, policy).run("settings")
    assert (run.status, [step.policy for step in run.steps]) == ("done", ["table", "memory", "memory", "memory"])


def test_a_language_model_gets_the_screen_and_its_answers_are_checked(sandbox, knowing):
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        if '"click Reports"\n' in prompt.partition("Done so far")[2] + "\n":
            return 'All set: {"done": true}'
        number = re.search(r'(\d+): \w+ "Reports"', prompt)[1]
        return json.dumps({"click": int(number) if "refused" in prompt else 999})

    sandbox.reset(start="dashboard")
    agent = mw.Agent(knowing("reports"), sandbox, mw.policies.language_model(model))
    assert (agent.run("open the reports").status, sandbox.truth()["log"]) == ("done", ["Reports"])
    assert '"click Reports" worked on this screen' in prompts[0]
    assert "there is no control 999" in prompts[1]
    agent.policy = mw.policies.language_model(lambda _: "__import__('os')")
    assert "no usable answer" in agent.run("x").reason


def test_the_report_is_one_page_and_screen_text_stays_text(sandbox, knowing, tmp_path):
    sandbox.reset(start="dashboard")
    run = mw.Agent(knowing("reports"), sandbox, [mw.policies.memory]).run("reports")
    run.steps[0].words = run.reason = run.task = "<img src=x onerror=alert(1)>"
    page = run.save(tmp_path / "run.html").read_text("utf-8")
    assert "<img src=x" not in page + run._repr_html_()
    assert page.count("<use ") > page.count("data:image/webp") >= 2
    assert list(run.table().verified) == [True]


def test_evaluate_offline_and_live(sandbox, knowing, tmp_path):
    memory = knowing("settings", path=tmp_path / "memory")
    sandbox.reset(start="dashboard", theme="dark", position=(5, 5), release=2)
    with mw.record(sandbox, "settings") as recording:
        for label in ("Settings", "Include tax in totals", "Apply"):
            recording.click(label)
    revision = memory._store.revision
    scores = mw.evaluate(
        [mw.policies.memory, mw.policies.naive],
        memory,
        recording.session,
        desktop=sandbox,
        task="settings",
        looks=[{"start": "dashboard"}, {"start": "dashboard", "position": (5, 5)}],
        success=lambda desk: desk.truth()["settings"]["Include tax in totals"],
    )
    assert scores.right.to_dict() == {
        ("memory", "offline"): 1,
        ("memory", "live"): 1,
        ("naive", "offline"): 0.25,
        ("naive", "live"): 0.5,
    }
    assert (len(scores.trials), len(scores.show().axes[0].patches)) == (12, 12)
    assert memory._store.revision == revision
    with pytest.raises(ValueError, match="held-out sessions"):
        mw.evaluate([mw.policies.memory], memory)


def test_a_runs_filmstrip_shows_close_ups(sandbox, knowing):
    sandbox.reset(start="dashboard", theme="dark")
    run = mw.Agent(knowing("settings"), sandbox).run("settings")
    pictures = [Image.open(io.BytesIO(b64decode(data))) for data in re.findall(r'base64,([^"]+)', run._repr_html_())]
    assert [picture.size for picture in pictures[:-1]] == [CLOSE_UP] * 3


def test_the_ring_round_a_checkbox_does_not_cover_its_label(sandbox):
    sandbox.reset(start="settings")
    screen = mw.perceive(sandbox.screenshot())
    box, label = (
        next(t for t in screen.tokens if (t.kind, t.text) == (kind, "Back up every night"))
        for kind in ("checkbox", "text")
    )
    before, after = screen.frame.image, marked(screen.frame, mw.Click(*box.point))
    assert after != before and after.crop(label.ink or label.box) == before.crop(label.ink or label.box)
