"""A session as a zip, and as a script that really runs."""

import ast
import json
import os
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.sessions.tree import Node

FRAME = mw.Frame(Image.new("RGB", (1280, 800)))


def session_of(*actions, task="task", frame=FRAME):
    return mw.Session(task, [mw.Step(frame, action, frame) for action in actions])


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    """The environment of a private Xvfb."""
    (authority := tmp_path_factory.mktemp("x") / "authority").touch()
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with running(*command, stdout=subprocess.PIPE) as server:
        number = int(server.stdout.readline())
        yield {**os.environ, "DISPLAY": f":{number}", "XAUTHORITY": str(authority), "QT_QPA_PLATFORM": "xcb"}


def run_script(session, folder, env):
    script = session.export(folder / "task.py", overwrite=True)
    script.write_text(script.read_text("utf-8").replace("COUNTDOWN = 3", "COUNTDOWN = 0"), "utf-8")
    return subprocess.run([sys.executable, script], env=env, capture_output=True, text=True, timeout=60)


def test_a_zip_holds_the_folder_and_no_trust(tmp_path):
    session = session_of(mw.Type("hunter22", "password", secret=True), mw.Key("enter"))
    session._recorded_here = True
    with zipfile.ZipFile(session.export(tmp_path / "记忆 1.ZIP")) as archive:
        assert archive.namelist() == [f"frames/{FRAME.key}.png", "session.json", "steps.jsonl"]
        assert not any(b"hunter22" in archive.read(name) for name in archive.namelist())
        archive.extractall(tmp_path / "unpacked")
    [loaded] = mw.load(tmp_path / "unpacked")
    assert (loaded.steps, loaded._recorded_here) == (session.steps, False)


def test_an_export_replaces_nothing_unasked(tmp_path):
    (mine := tmp_path / "mine.py").write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        session_of().export(mine)
    with pytest.raises(ValueError, match=r"\.zip"):
        session_of().export(tmp_path / "mine.txt")
    assert mine.read_text() == "mine"
    assert "pyautogui" in session_of().export(mine, overwrite=True).read_text()
    assert list(tmp_path.iterdir()) == [mine]


def test_text_never_becomes_code(tmp_path):
    def shape(text):
        frame = mw.Frame(FRAME.image, [Node("button", text, (0, 0, 9, 9))])
        actions = [mw.Type(text + "\t"), mw.Type(text, text), mw.Type("x", text, secret=True), mw.Key(text), None]
        session = session_of(*actions, mw.Click(1, 1, name=text), task=text, frame=frame)
        code = session.export(tmp_path / "task.py", overwrite=True).read_bytes()
        return [type(node) for node in ast.walk(ast.parse(code))]

    assert shape('\'"""\nimport this\r# coding: ascii \\ {x} \0 \ud800 报表') == shape("plain")


@pytest.mark.needs("Xvfb")
def test_the_script_logs_in_to_the_demo_app(display, tmp_path, wait_until):
    password, file = "a<b>'c\"\\D", tmp_path / "truth.json"
    env = {**display, "SALES_DEMO_PASSWORD": password, "MEMW_SECRET_MY_PASSWORD": password}

    def truth():
        return json.loads(file.read_text())

    with running(sys.executable, "-m", "memw_nb.demo_app", "--truth", file, env=env, cwd=tmp_path):
        wait_until(file.exists)
        boxes = truth()["controls"]
        user, log_in = (((b[0] + b[2]) // 2, (b[1] + b[3]) // 2) for b in (boxes["User name"], boxes["Log in"]))
        session = session_of(
            *(mw.Click(*user), mw.Type("wrong"), mw.Scroll(*user, 1, 1), mw.Drag(*user, user[0] + 30, user[1])),
            *(mw.Key("ctrl+a"), mw.Type("ops", name="user"), mw.Key("tab"), mw.Wait(0.1)),
            *(mw.Type(password, "my password", secret=True), mw.Click(*log_in)),
        )
        result = run_script(session, tmp_path, env)
        assert result.returncode == 0, result.stderr
        wait_until(lambda: truth()["user"] == "ops")
    assert "a<b>" not in (tmp_path / "task.py").read_text() + result.stdout + result.stderr


@pytest.mark.needs("Xvfb")
@pytest.mark.parametrize("action", [mw.Type("Olá 报表"), mw.Key("ctrl+nokey")])
def test_the_script_refuses_at_the_start_what_pyautogui_would_drop(display, tmp_path, action):
    result = run_script(session_of(mw.Click(9, 9), action), tmp_path, display)
    assert (result.returncode, "Starting" in result.stdout) == (1, False)
    assert "Nothing was done" in result.stderr
    assert "step 1" in result.stderr


def test_hovers_held_keys_and_addresses(tmp_path):
    frame = mw.Frame(Image.new("RGB", (100, 80)))
    actions = [mw.Hover(5, 6), mw.Click(7, 8, keys="shift+Ctrl"), mw.Open("https://example.com/?q='")]
    session = mw.Session("new actions", [mw.Step(frame, action, frame, downloads=1) for action in actions])
    session.export(tmp_path / "s.zip")
    assert mw.load(tmp_path / "s.zip")[0].steps == session.steps
    session.export(tmp_path / "s.py")
    script = (tmp_path / "s.py").read_text()
    compile(script, "s.py", "exec")
    assert "moveTo(*at(5, 6" in script and "'ctrl'" in script.replace('"', "'") and "example.com" in script
