"""A person's input with the screens around it, in simulated time; passwords; the folder that grows."""

import errno
import gc
import queue
import time
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.desktop.protocol import InputEvent
from memw_nb.errors import DesktopError, Stopped
from memw_nb.recorder.passwords import is_secret
from memw_nb.recorder.timeline import Shot, Timeline
from memw_nb.recorder.transcript import Transcript
from memw_nb.sessions import writer as folder

SECRET = mw.Type("<secret:password>", "password", secret=True)


def click_at(moment, x=50, y=50):
    return [InputEvent("press", moment, x, y), InputEvent("release", moment + 0.01, x, y)]


def key_at(moment, key):
    return [InputEvent("key_down", moment, key=key, char=key if len(key) == 1 else "")]


def grey(level):
    return np.full((100, 120, 3), level, np.uint8)


def play(events, screen, notebook=lambda now: False, seconds=6, arrival=lambda event: event.time):
    """The last draft of each gesture that is kept, and all drafts."""
    timeline, drafts, ticks = Timeline(Shot(0, screen(0))), [], seconds * 20
    for tick in range(1, ticks + 1):
        now, then = tick / 20, (tick - 1) / 20
        arrived = [event for event in events if then < arrival(event) <= now]
        drafts += timeline.advance(Shot(now, screen(now), notebook(now)), arrived, flush=tick == ticks)
    return [draft for draft in {draft.gesture: draft for draft in drafts}.values() if draft.action], drafts


def test_a_step_has_the_screen_from_before_the_press_and_waits_out_a_spinner():
    def screen(now):
        return grey(0 if now <= 1.01 else 100 + 20 * (int(now * 10) % 2) if now < 4 else 250)

    _, [early, final] = play(click_at(1.01), screen)
    assert [(d.before.pixels.max(), d.after.pixels.max(), round(d.seconds)) for d in (early, final)] == [
        (0, 250, 3)
    ] * 2


@pytest.mark.parametrize("box", [np.s_[10:26, 10:11], np.s_[10:26, 10:40]], ids=["caret", "clock"])
def test_a_caret_or_a_clock_counts_as_settled(box):
    def screen(now):
        pixels = grey(255)
        pixels[box] = 255 * (int(now) % 2)
        return pixels

    assert play(click_at(1.01), screen)[1][0].after.time < 2.5


def test_an_event_that_arrives_late_takes_its_place():
    events = key_at(1, "a") + key_at(1.05, "b") + key_at(1.1, "c")
    [step], _ = play(events, lambda now: grey(0), arrival=lambda event: event.time + 0.15 * (event.key == "a"))
    assert step.action == mw.Type("abc")


def test_text_that_is_all_taken_back_after_a_pause_is_no_step():
    kept, drafts = play(key_at(1, "a") + key_at(3, "backspace"), lambda now: grey(0))
    assert (kept, drafts[0].action) == ([], mw.Type("a"))


def test_input_outside_the_screen_is_left_out_and_a_drag_ends_at_its_edge():
    drag = [InputEvent("press", 4, 5, 5), InputEvent("release", 4.2, 500, -9)]
    kept, _ = play(click_at(1, x=-30) + key_at(2, "a") + drag + key_at(5, "b"), lambda now: grey(0))
    assert [draft.action for draft in kept] == [mw.Drag(5, 5, 119, 0), mw.Type("b")]


def test_alt_tab_to_the_notebook_and_back_is_left_out():
    def alt_tab(moment):
        return key_at(moment, "alt") + key_at(moment + 0.1, "tab") + [InputEvent("key_up", moment + 1.2, key="alt")]

    events = key_at(0.5, "a") + alt_tab(1) + key_at(3, "x") + alt_tab(4) + key_at(6, "b")
    kept, _ = play(events, lambda now: grey(200 * (2.2 < now < 5.3)), lambda now: 2.2 < now < 5.3, seconds=8)
    assert [(draft.action, draft.after.pixels.max()) for draft in kept] == [(mw.Type("a"), 0), (mw.Type("b"), 0)]


def test_a_click_that_closes_the_program_is_kept_though_the_notebook_comes_up():
    button = grey(255)
    button[46:54, 35:65:4] = 0
    kept, _ = play(click_at(1), lambda now: button if now < 1.2 else grey(255), lambda now: now >= 1.2)
    assert [draft.action for draft in kept] == [mw.Click(50, 50)]


class Heard:
    """A blank desktop whose listener reports what a test puts in `input`."""

    def __init__(self):
        self.input, self.colour, self.listening = queue.SimpleQueue(), "white", False

    def screenshot(self):
        return Image.new("RGB", (120, 100), self.colour)

    def do(self, action):
        raise Stopped("by the hotkey")

    def listen(self):
        self.listening = True
        return self

    def poll(self):
        if isinstance(events := [] if self.input.empty() else self.input.get(), Exception):
            raise events
        return events

    def close(self):
        self.listening = False

    def press(self, *keys):
        self.input.put([event for key in keys for event in key_at(time.time(), key)])


def test_capture_goes_on_while_a_step_is_being_read(monkeypatch, wait_until):
    desk, put, reading = Heard(), Transcript.put, queue.SimpleQueue()
    monkeypatch.setattr(Transcript, "put", lambda *arguments: reading.get() and put(*arguments))
    with mw.record(desk, "hurry") as recording:
        for colour in ("red", "green", "blue"):
            desk.colour = colour
            for _ in range(2):  # the second poll follows a look at the new colour
                desk.input.put([])
            wait_until(desk.input.empty)
            desk.press("enter")
            wait_until(desk.input.empty)
        assert recording.session.steps == []
        for _ in range(9):
            reading.put(True)
    assert [step.before.image.getpixel((0, 0)) for step in recording.session.steps] == [
        *((255, 0, 0), (0, 128, 0), (0, 0, 255))
    ]


def test_the_hotkey_during_code_ends_the_recording_cleanly():
    desk = Heard()
    with mw.record(desk, "stop") as recording:
        desk.press("enter")
        recording.do(mw.Key("esc"))
    assert ([step.action for step in recording.session.steps], desk.listening) == ([mw.Key("enter")], False)


def test_a_desktop_that_fails_is_reported_and_the_steps_are_kept():
    desk = Heard()
    recording = mw.record(desk, "crash")
    desk.press("enter")
    desk.input.put(DesktopError("the program has crashed"))
    with pytest.raises(DesktopError, match="has crashed"):
        recording.wait()
    assert [step.action for step in recording.session.steps] == [mw.Key("enter")]


def test_a_forgotten_recording_stops_listening(wait_until):
    desk = Heard()
    mw.record(desk, "run the cell again")
    gc.collect()
    wait_until(lambda: not desk.listening)


def test_text_that_shows_nowhere_is_a_secret_and_each_has_its_own_name(tmp_path):
    desk = Heard()
    with mw.record(desk, "sudo", path=tmp_path) as recording:
        desk.press(*"hunter2", "enter", *"other", "enter", *"hunter2")
    assert [step.action.name for step in mw.load(tmp_path)[0].steps[::2]] == ["password", "password_2", "password"]
    assert recording.session.steps[0].action == SECRET


def test_a_path_in_use_is_refused_before_listening(tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(FileExistsError, match="exists already"):
        mw.record(desk := Heard(), "again", path=tmp_path)
    assert not desk.listening


def test_a_full_disk_loses_no_step(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    recording = mw.record(desk := Heard(), "full", path=tmp_path / "live")
    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_atomically", full)
        desk.press("enter", "esc")
        with pytest.raises(mw.MemwError, match=r"No space left.*recording\.session"):
            recording.stop()
    assert len(mw.load(recording.session.save(tmp_path / "elsewhere"))[0]) == 2


def test_a_replaced_step_leaves_nothing_behind(tmp_path):
    a, b, c = (mw.Frame(Image.fromarray(grey(level))) for level in (0, 1, 2))
    writer, first = folder.SessionWriter(mw.Session("grow"), tmp_path), mw.Step(a, mw.Key("esc"), a)
    [kept, draft] = writer.write([first, mw.Step(a, mw.Type("a long beginning"), b)])
    [kept, final] = writer.write([kept, replace(draft, action=mw.Type("short"), after=c)])
    assert mw.load(tmp_path)[0].steps == [first, final]
    writer.write([slow := replace(kept, seconds=2), final])
    assert mw.load(tmp_path)[0].steps == [slow, final]
    writer.write([first])
    assert mw.load(tmp_path)[0].steps == [first]
    assert [file.stem for file in (tmp_path / "frames").iterdir()] == [a.key]


@pytest.mark.parametrize("look", [{}, {"theme": "dark", "scale": 1.5, "accessibility": True}], ids=["plain", "tree"])
@pytest.mark.parametrize("text", ["0000", "x", "Password", "a user name that is much too long for its field to show"])
def test_the_same_text_is_a_secret_only_in_the_password_field(sandbox, click, look, text):
    sandbox.reset(**look)
    for field in ("User name", "Password"):
        click(field)
        before = mw.Frame(sandbox.screenshot(), sandbox.tree())
        sandbox.do(mw.Type(text))
        assert is_secret(text, before, mw.Frame(sandbox.screenshot(), sandbox.tree())) == (field == "Password")


@pytest.mark.parametrize(
    ("text", "shown", "secret"),
    [
        ("Привет мир", "Привет мир", False),
        (".", ".", False),
        ("Привет мир", "*" * 10, True),
        ("0000", "●●●●", True),
        ("hunter2", "Sorry, try again", True),
    ],
)
def test_without_a_field_text_is_judged_by_what_appeared(text, shown, secret):
    before, font = Image.new("RGB", (400, 200), "white"), ImageFont.truetype(findfont("DejaVu Sans"), 15)
    ImageDraw.Draw(before).text((20, 20), "Enter the word", "black", font)
    ImageDraw.Draw(after := before.copy()).text((20, 60), shown, "black", font)
    assert is_secret(text, mw.Frame(before), mw.Frame(after)) == secret


def test_a_letter_that_was_drawn_late_is_ordinary():
    before, font = Image.new("RGB", (400, 200), "white"), ImageFont.truetype(findfont("DejaVu Sans Mono"), 13)
    ImageDraw.Draw(later := before.copy()).text((20, 20), "typing\nx\nthe next line", "black", font)
    frames = mw.Frame(before), mw.Frame(before), mw.Frame(later)
    assert [is_secret(text, *frames) for text in ("x", "the next line", "next-line-99")] == [False, False, True]


def test_code_that_types_a_password_makes_a_secret_of_just_that(sandbox):
    with mw.record(sandbox, "log in") as recording:
        recording.do(mw.Type("auto_bot\tdemo-password\n"))
    assert sandbox.truth()["user"] == "auto_bot"
    actions = [step.action for step in recording.session.steps]
    assert actions == [mw.Type("auto_bot"), mw.Key("tab"), SECRET, mw.Key("enter")]


def test_code_keeps_its_names_and_its_ordinary_text_whole(sandbox):
    with mw.record(sandbox, "log in") as recording:
        assert recording.do(user := mw.Type("auto_bot\t", name="user")).action == user
        assert recording.do(mw.Type("demo-password", name="pw")).action == mw.Type("<secret:pw>", "pw", secret=True)
