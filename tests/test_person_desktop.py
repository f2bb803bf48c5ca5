"""Recording a person, played by xdotool, in real programs on Xvfb."""

import io
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from itertools import pairwise

import pytest
from PIL import Image
from sites import HEAD, MENUS

import memw_nb as mw
from memw_nb.perception.text import shows
from memw_nb.recorder.watcher import differs

pytestmark = pytest.mark.needs("Xvfb", "openbox", "xdotool", "mousepad")
CANARY = "Kanarie-7391vogel!"


def person(desk, script):
    """Run xdotool for each part between semicolons. A tilde is a space within an argument."""
    for line in script.split(";"):
        words = [word.replace("~", " ") for word in line.split()]
        done = subprocess.run(
            ["xdotool", *words], env=os.environ | {"DISPLAY": desk.display}, check=True, capture_output=True, text=True
        )
    return done.stdout.strip()


def texts(picture):
    return " | ".join(token.text for token in mw.perceive(picture).tokens)


def actions(recording):
    return [step.action for step in recording.session.steps]


def open_mousepad(desk, file):
    file.write_text("")
    home = {name: str(file.parent / name) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
    desk.launch(["mousepad", "--disable-server", str(file)], env=home | {"GSETTINGS_BACKEND": "memory"})


@pytest.fixture
def desk():
    with mw.VirtualDesktop((900, 640)) as desk:
        yield desk


@pytest.fixture
def editor(desk, tmp_path):
    open_mousepad(desk, tmp_path / "note.txt")
    return desk


@pytest.fixture
def click(desk, wait_until):
    def click(text):
        found = []
        wait_until(lambda: found.extend(mw.perceive(desk.screenshot()).find_all(text)) or found, 60)
        person(desk, "mousemove {} {} click 1".format(*found[0].point))

    return click


def test_a_task_done_by_hand_is_repeated_by_the_agent(editor, click, tmp_path, wait_until):
    note = tmp_path / "note.txt"
    with mw.record(editor, "write a note") as recording:
        person(editor, "type Call~the~plumbar; key BackSpace BackSpace; type er")
        wait_until(lambda: len(recording.session) == 1)
        click("File")
        click("Save")
        wait_until(note.read_text)
    typing, menu, save = recording.session.steps
    assert typing.action == mw.Type("Call the plumber")
    assert "Save As" in texts(save.before)
    assert "Save As" not in texts(menu.before) + texts(save.after)

    memory = mw.Memory()
    memory.add(recording.session)
    person(editor, "key ctrl+q")
    wait_until(lambda: not editor.screenshot().getbbox())
    open_mousepad(editor, note)
    run = mw.Agent(memory, editor).run("write a note")
    assert run.status == "done", run.reason
    assert note.read_text().strip() == "Call the plumber"


def test_the_mouse_and_code_are_recorded_in_order(editor):
    with mw.record(editor, "point") as recording:
        person(editor, "mousemove 400 300 click --repeat 2 --delay 10 1")
        person(editor, "mousemove 450 300 click --repeat 2 --delay 700 1")
        recording.do(mw.Key("end"))
        person(editor, "mousemove 300 350 mousedown 1 mousemove 340 350 mousemove 380 350 mouseup 1")
        person(editor, "mousemove 500 350 mousedown 1 mousemove 502 350 mouseup 1")
        person(editor, "click --repeat 3 --delay 1 5 key ctrl+a")
    assert actions(recording) == [
        *(mw.Click(400, 300, count=2), mw.Click(450, 300), mw.Click(450, 300), mw.Key("end")),
        *(mw.Drag(300, 350, 380, 350), mw.Click(500, 350), mw.Scroll(502, 350, 3), mw.Key("ctrl+a")),
    ]


def test_a_fast_typist_loses_nothing_and_makes_no_secret(editor):
    lines = ["Olá <a> and more", "x", "azerty/@!", "the last line"]
    with mw.record(editor, "type") as recording:
        person(editor, ";".join(f"type --delay 25 {line.replace(' ', '~')};key Return" for line in lines))
    assert actions(recording) == [action for line in lines for action in (mw.Type(line), mw.Key("enter"))]
    assert all(first.after == second.before for first, second in pairwise(recording.session.steps))


@pytest.mark.needs("setxkbmap")
def test_typing_is_read_in_the_persons_layout(editor):
    subprocess.run(["setxkbmap", "-display", editor.display, "fr"], check=True)
    with mw.record(editor, "type") as recording:
        person(editor, "key Shift_L; type azerty/@!")
    assert actions(recording) == [mw.Type("azerty/@!")]


def test_the_hotkey_ends_a_recording_and_what_is_outside_the_region_is_left_out(editor, monkeypatch):
    monkeypatch.setenv("DISPLAY", editor.display)
    for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    with mw.LocalDesktop(region=(100, 50, 600, 500), delay=0) as local, mw.record(local, "stop") as recording:
        person(editor, "mousemove 700 300 click 1 mousemove 400 300 click 1 key ctrl+shift+F12")
        recording.wait(60)
    assert actions(recording) == [mw.Click(300, 250)]


def test_visits_to_the_notebook_are_left_out(desk, tmp_path, wait_until):
    open_mousepad(desk, tmp_path / "notebook.txt")
    notebook = person(desk, "getactivewindow")
    person(desk, f"windowsize --sync {notebook} 400 500 windowmove {notebook} 0 0")
    open_mousepad(desk, tmp_path / "program.txt")
    program = person(desk, "getactivewindow")
    person(desk, f"windowsize --sync {program} 400 500 windowmove --sync {program} 480 0")
    for window in map(int, [notebook, program] * 5 + [notebook]):
        desk._ask("windows.activate", window_id=window)
        deadline = time.monotonic() + 20
        while (front := desk.front_window()) != window:
            assert front is not None, "no window was in front while the focus moved"
            assert time.monotonic() < deadline

    def click_into(x, is_notebook):
        """Then wait until the recorder has seen that, as it has by the time that a person goes on."""
        person(desk, f"mousemove {x} 300 click 1")
        wait_until(lambda: recording._capture._timeline.latest.in_notebook == is_notebook)
        time.sleep(0.1)

    with mw.record(desk, "write") as recording:
        person(desk, "type first")
        wait_until(lambda: len(recording.session) == 1)
        click_into(200, is_notebook=True)
        person(desk, "type recording.session")
        click_into(680, is_notebook=False)
        person(desk, "type second")
        wait_until(lambda: mw.Type("second") in actions(recording))
        click_into(200, is_notebook=True)
    assert actions(recording) == [mw.Type("first"), mw.Type("second")]


def test_the_notebook_is_known_when_one_cell_launches_and_records(editor, tmp_path, monkeypatch, wait_until):
    monkeypatch.setenv("DISPLAY", editor.display)
    for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    notebook = editor.front_window()
    with mw.LocalDesktop(delay=0) as local:
        open_mousepad(local, tmp_path / "program.txt")
        with mw.record(local, "write") as recording:
            person(editor, f"windowactivate --sync {notebook}")
            wait_until(lambda: recording._capture._timeline.latest.in_notebook)
            person(editor, "sleep 0.1 type recording.stop")
    assert actions(recording) == []


def test_a_killed_recording_loads_up_to_its_last_step(editor, tmp_path, wait_until):
    folder = tmp_path / "记忆 1"
    code = "import sys, memw_nb as mw; mw.record(mw.LocalDesktop(delay=0), 'crash', path=sys.argv[1]).wait()"
    env = {k: v for k, v in os.environ.items() if k not in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE")}
    with subprocess.Popen([sys.executable, "-c", code, folder], env=env | {"DISPLAY": editor.display}) as kernel:
        try:
            wait_until((folder / "session.json").exists, 60)
            person(editor, "mousemove 400 300 click 1 type survivor")
            wait_until(lambda: "survivor" in (folder / "steps.jsonl").read_text(), 60)
        finally:
            kernel.kill()
    [session] = mw.load(folder)
    assert [step.action for step in session.steps] == [mw.Click(400, 300), mw.Type("survivor")]
    assert "survivor" in texts(session.steps[-1].after)


def contents(file):
    """A file's bytes, and all that is packed in it."""
    yield file.read_bytes()
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            yield from map(archive.read, archive.namelist())
    if file.suffix == ".sqlite":
        with closing(sqlite3.connect(file)) as database:
            yield "\n".join(database.iterdump()).encode()


def test_a_typed_password_is_in_no_file(click, desk, tmp_path, tmp_path_factory, monkeypatch, wait_until, capfd):
    truth = tmp_path_factory.mktemp("program") / "truth.json"
    desk.launch([sys.executable, "-m", "memw_nb.demo_app", "--truth", str(truth)], env={"SALES_DEMO_PASSWORD": CANARY})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with mw.record(desk, "log in", path=tmp_path / "live") as recording:
        click("User name")
        person(desk, f"type auto_bot; key Tab; type {CANARY[:12]}")
        wait_until(lambda: len(recording.session) == 4, 60)  # a pause, in which the first half is written
        person(desk, f"type {CANARY[12:]}; key Return")
        wait_until(lambda: json.loads(truth.read_text())["user"] == "auto_bot")
    secret = mw.Type("<secret:password>", "password", secret=True)
    assert actions(recording)[1:] == [mw.Type("auto_bot"), mw.Key("tab"), secret, mw.Key("enter")]

    recording.session.export(tmp_path / "demo.zip")
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(mw.load(tmp_path / "live"))
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert {".zip", ".sqlite", ".jsonl", ".png"} <= {file.suffix for file in files}
    found = [data for file in files for data in contents(file)]
    shown = repr([recording, recording.session.steps, capfd.readouterr()]) + recording.session._repr_html_()
    for piece in (CANARY[:12], CANARY[-10:]):
        assert not any(
            piece.encode(code) in data for data in [*found, shown.encode()] for code in ("utf8", "utf-16-le")
        )
    images = [Image.open(io.BytesIO(data)) for data in set(found) if data.startswith(b"\x89PNG")]
    assert any("auto_bot" in texts(image) for image in images)
    assert not any(shows(texts(image), CANARY[:12]) for image in images)


@pytest.mark.needs("chromium")
def test_a_hover_is_kept_only_if_it_revealed_what_was_clicked(desk, tmp_path, wait_until, monkeypatch):
    def change_by(script):
        """Then rest until the recorder has seen the page's answer, however long a busy machine takes to draw it."""
        timeline = recording._capture._timeline
        before = timeline.latest.pixels
        person(desk, script)
        wait_until(lambda: differs(before, timeline.latest.pixels))
        time.sleep(0.6)

    monkeypatch.setattr("memw_nb.recorder.timeline.MENU_DELAY", 20)
    (page := tmp_path / "menus.html").write_text(HEAD + MENUS)
    options = ["--kiosk", "--no-sandbox", "--test-type", "--no-first-run", "--disable-background-networking"]
    desk.launch(["chromium", *options, "--window-size=900,640", f"--user-data-dir={tmp_path}/p", page.as_uri()])
    person(desk, "mousemove 700 500")
    wait_until(lambda: "Account" in texts(desk.screenshot()), 60)
    with mw.record(desk, "privacy") as recording:
        for point in ("70 55", "450 220"):
            change_by(f"mousemove {point}")
        person(desk, "keydown ctrl click 1 keyup ctrl")
        wait_until(lambda: len(recording.session) == 1)
        for point in ("70 55", "80 95"):
            change_by(f"mousemove {point}")
        person(desk, "mousemove 240 95 sleep 0.2 click 1")
    expected = [mw.Click(450, 220, keys="ctrl"), mw.Hover(70, 55), mw.Hover(80, 95), mw.Click(240, 95)]
    assert actions(recording) == expected
    assert ["Settings" in texts(step.before) for step in recording.session.steps] == [False, False, True, True]
    desk.do(mw.Hover(700, 500))
    wait_until(lambda: "Settings" not in texts(desk.screenshot()))
    desk.do(mw.Hover(70, 55))
    wait_until(lambda: "Settings" in texts(desk.screenshot()))
