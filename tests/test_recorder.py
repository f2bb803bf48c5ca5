"""Recording a demonstration from code, and keeping secrets out of it."""

from itertools import pairwise

import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.perception.text import shows
from memw_nb.recorder import recording as recorder


class Lamp:
    """A desktop of one colour. An action starts a list of colours, of which each screenshot takes the next."""

    def __init__(self, *answer):
        self.answer, self.colours, self.done = answer, ["white"], []

    def screenshot(self):
        return Image.new("RGB", (120, 100), self.colours.pop(0) if len(self.colours) > 1 else self.colours[0])

    def do(self, action):
        self.done.append(action)
        self.colours = list(self.answer)


def frame_of(colour):
    return mw.Frame(Image.new("RGB", (120, 100), colour))


def readable(frame):
    return [token.text for token in mw.perceive(frame).tokens]


def test_the_daily_job_is_one_unbroken_chain(export_session):
    steps = export_session.steps
    assert (export_session.task, len(steps)) == ("export report", 14)
    assert export_session.params == ["user", "password", "path"]
    assert steps[1].action == mw.Type("auto_bot", name="user")
    assert all(first.after == second.before for first, second in pairwise(steps))
    assert readable(steps[-1].after) == []


def test_the_frame_before_a_menu_click_shows_the_open_menu(export_session):
    assert "Last week" in readable(export_session.steps[7].before)
    assert "Last week" not in readable(export_session.steps[7].after)


def test_the_password_is_in_no_file_and_no_repr(export_session, tmp_path):
    export_session.save(tmp_path / "demo")
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(export_session)
        hits = memory.recall(export_session.steps[3].before)
        shown = [export_session.steps, memory.table().to_csv(), hits.table().to_csv(), hits._repr_html_()]
        files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert "<secret:password>" in repr(shown)
    assert "demo-password" not in repr(shown) + export_session._repr_html_()
    assert not any(b"demo-password" in data for data in files)


def test_hiding_a_password_spares_its_label(export_session):
    assert mw.perceive(export_session.steps[3].after).find("Password")


@pytest.mark.parametrize("tree", [False, True])
def test_a_secret_that_the_program_shows_is_painted_over(sandbox, tree):
    sandbox.reset(accessibility=tree)
    with mw.record(sandbox, "log in") as recording:
        recording.do(mw.Type("auto_bot", name="account", secret=True))
        assert any(shows(text, "auto_bot") for text in readable(sandbox.screenshot()))
        recording.do(mw.Type("\tdemo-password\n"))  # the status bar now says who is signed in
    assert sandbox.truth()["user"] == "auto_bot"
    for frame in recording.session.frames:
        assert not any(shows(text, "auto_bot") for text in readable(frame))
        assert "auto_bot" not in repr(frame.tree)
    assert "Reports" in readable(recording.session.steps[-1].after)


def test_a_placeholder_is_not_typed_in_place_of_its_secret(export_session):
    lamp = Lamp("red")
    with pytest.raises(ValueError, match="does not hold the secret 'password'"):
        mw.record(lamp, "again").do(export_session.steps[3].action)
    assert lamp.done == []


def test_a_slow_page_is_waited_for(sandbox):
    sandbox.reset(start="dashboard", delay=1)
    with mw.record(sandbox, "open settings") as recording:
        step = recording.click("Settings", name="page")
        assert sandbox.truth()["state"] == "settings"
    assert step.action.name == "page"
    assert "Apply" in readable(step.after)


def test_a_missing_control_is_named_with_those_that_are_there(sandbox, monkeypatch):
    monkeypatch.setattr(recorder, "TIME_TO_APPEAR", 0.1)
    with mw.record(sandbox, "log in") as recording, pytest.raises(mw.MemwError, match=r"'Sign up'.*Log in"):
        recording.click("Sign up")
    assert recording.session.steps == []


def test_any_object_with_screenshot_and_do_can_be_recorded():
    with mw.record(Lamp("red", "green", "blue"), "switch on", app="lamp") as recording:
        recording.do(mw.Key("enter"))
    [step] = recording.session.steps
    assert (step.before, step.action, step.after) == (frame_of("white"), mw.Key("enter"), frame_of("blue"))
    assert recording.session.app == "lamp"


def test_a_late_change_ends_the_step_before_it():
    lamp = Lamp("red")
    with mw.record(lamp, "switch on") as recording:
        recording.do(mw.Key("enter"))
        lamp.colours = ["black"]
    assert recording.session.steps[0].after == frame_of("black")


def test_an_error_keeps_the_steps_so_far_and_stops_the_recording():
    with pytest.raises(KeyboardInterrupt), mw.record(Lamp("red"), "switch on") as recording:
        recording.do(mw.Key("enter"))
        raise KeyboardInterrupt
    assert len(recording.stop()) == 1
    with pytest.raises(mw.MemwError, match="has stopped"):
        recording.do(mw.Key("enter"))


@pytest.mark.parametrize(
    ("action", "cause"),
    [(mw.Click(500, 5), "which is 120x100"), (mw.Drag(1, 1, 1, -9), "outside the screen"), ("Log in", "not str")],
)
def test_a_bad_action_is_neither_done_nor_kept(action, cause):
    lamp = Lamp("red")
    recording = mw.record(lamp, "switch on")
    with pytest.raises((ValueError, TypeError), match=cause):
        recording.do(action)
    assert lamp.done == recording.session.steps == []


def test_record_needs_a_desktop_and_a_task():
    with pytest.raises(TypeError, match="screenshot"):
        mw.record("export report", task="export report")
    with pytest.raises(ValueError, match="name of its task"):
        mw.record(Lamp(), task=" ")
