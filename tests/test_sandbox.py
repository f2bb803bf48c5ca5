"""The Sandbox as a desktop, and the life of its child process."""

import gc
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memw_nb import Click, Drag, Key, Sandbox, Scroll, Type, Wait
from memw_nb.desktop.child import Child
from memw_nb.errors import DesktopError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc")


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_a_look_always_gives_the_same_pixels(sandbox, click):
    first = sandbox.screenshot()
    assert (first.size, first.mode) == ((1280, 800), "RGB") and sandbox._repr_png_().startswith(b"\x89PNG")
    sandbox.reset(theme="dark", scale=1.25, start="reports")
    click("Period")
    assert sandbox.screenshot() != first and repr(sandbox) == "Sandbox(theme='dark', scale=1.25, start='reports')"
    sandbox.reset()
    assert sandbox.screenshot() == first


def test_position_and_size_are_in_pixels_and_the_title_bar_drags_and_closes(sandbox):
    sandbox.reset(position=(100, 50), size=(1000, 600), scale=1.25)
    assert sandbox.truth()["window"] == (100, 50, 1100, 650)
    sandbox.do(Drag(400, 60, 450, 160))
    assert sandbox.truth()["window"] == (150, 150, 1150, 750)
    sandbox.do(Click(1127, 168))
    assert sandbox.truth()["state"] == "exited"


def test_after_exit_the_desktop_is_empty_and_input_is_harmless(sandbox, click):
    sandbox.reset(start="dashboard", notification=True)
    click("Exit")
    for action in (Click(5, 5), Drag(1, 1, 9, 9), Scroll(5, 5, 1), Type("a"), Key("enter"), Wait(0)):
        sandbox.do(action)
    assert len(sandbox.screenshot().getcolors()) == 1 and sandbox.truth()["controls"] == {}


def test_typing_keys_and_dragging_edit_a_field(sandbox):
    def text():
        return sandbox.truth()["fields"]["User name"]

    sandbox.do(Type("Olá 报表 <a> azerty/@! 😀"))
    assert text() == "Olá 报表 <a> azerty/@! 😀"
    for keys in ("ctrl+a", "backspace", "shift+a", "space", "b", "shift+1", "home", "delete", "tab", "shift+tab"):
        sandbox.do(Key(keys))
    assert text() == " b!"
    left, top, right, _ = sandbox.truth()["controls"]["User name"]
    sandbox.do(Drag(right - 10, top + 12, left + 2, top + 12))
    sandbox.do(Type("x"))
    assert text() == "x"


def test_two_clicks_are_no_double_click(sandbox, click):
    sandbox.reset(start="customers")
    assert click("Alder Books", "Alder Books") == "customers"
    assert click("Alder Books", count=2) == "customer_edit"


def test_a_pop_up_takes_keys_and_a_click_elsewhere_only_closes_it(sandbox, click):
    sandbox.reset(start="reports")
    assert click("Period", "Exit") == "reports"
    click("Period")
    sandbox.do(Key("down"))
    sandbox.do(Key("enter"))
    assert (sandbox.truth()["state"], sandbox.truth()["period"]) == ("reports", "Yesterday")


def test_a_right_click_opens_a_context_menu(sandbox, click):
    sandbox.do(Type("abc"))
    left, top, *_ = sandbox.truth()["controls"]["User name"]
    sandbox.do(Click(left + 99, top + 9, "right"))
    click("Select All")
    sandbox.do(Type("x"))
    assert sandbox.truth()["fields"] == {"User name": "x"}


def test_the_tree_holds_what_is_visible_and_no_values(sandbox, click):
    assert sandbox.tree() is None
    sandbox.reset(accessibility=True)
    sandbox.reset(start="reports", notification="Save", scale=1.25)
    click("Export")
    sandbox.do(Type("private"))
    tree = sandbox.tree()
    nodes = {node.name: node for node in tree}
    assert [node.name for node in tree if node.parent is None] == [
        "SalesDataProcessor",
        "Export report",
        "notification",
    ]
    assert tree[nodes["Path"].parent].flags == ("modal",) and nodes["Path"].box == sandbox.truth()["controls"]["Path"]
    assert (nodes["CSV"].role, nodes["CSV"].flags, nodes["Home"].role) == ("checkbox", ("ticked",), "icon")
    assert not {"Save", "Log in", "Apply"} & set(nodes) and "private" not in str(tree)


@pytest.mark.parametrize(
    ("action", "message"),
    [(Click(1280, 0), "off the 1280x800"), (Drag(0, 0, 0, -1), "off the"), (Key("ctrl+entr"), "Did you mean 'enter'")],
)
def test_a_bad_action_is_refused_and_the_sandbox_lives(sandbox, action, message):
    with pytest.raises(DesktopError, match=message):
        sandbox.do(action)
    assert sandbox.truth()["state"] == "login"


@pytest.mark.parametrize(
    ("look", "message"),
    [
        ({"them": "dark"}, "did you mean 'theme'.*seed, theme, scale"),
        ({"theme": "blue"}, "'light', 'dark', not 'blue'"),
        ({"scale": 0}, "scale must be a number from"),
        ({"position": 5}, "position must be a pair"),
        ({"relabel": {"Safe": "x"}}, "relabel must be one of.*'Save'"),
        ({"ticked": ["x"]}, "ticked must be one of"),
        ({"notification": "x"}, "notification must be one of"),
    ],
)
def test_a_bad_option_is_explained(sandbox, look, message):
    for start in (Sandbox, sandbox.reset):
        with pytest.raises(ValueError, match=message):
            start(**look)


def test_threads_share_a_sandbox(sandbox):
    def work(_):
        sandbox.do(Type("a"))
        return sandbox.screenshot().size

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(12))) == {(1280, 800)}
    assert sandbox.truth()["fields"]["User name"] == "a" * 12


def test_close_removes_only_a_temporary_folder(tmp_path):
    with Sandbox() as desk:
        temporary = desk.folder
        desk.reset(folder=tmp_path / "mine")
    desk.close()
    assert not temporary.exists() and desk.folder.is_dir() and repr(desk) == "<Sandbox, closed>"
    for use in (desk.screenshot, desk.reset):
        with pytest.raises(DesktopError, match="closed"):
            use()


@on_linux
def test_a_crash_is_reported_a_reset_recovers_and_collection_ends_the_child():
    desk = Sandbox()
    os.kill(desk._child.pid, signal.SIGSEGV)
    for _ in range(2):
        with pytest.raises(DesktopError, match=r"(?s)ended unexpectedly.*Segmentation fault"):
            desk.screenshot()
    desk.reset()
    pid, folder = desk._child.pid, desk.folder
    assert desk.truth()["state"] == "login" and is_running(pid)
    del desk
    gc.collect()
    assert not is_running(pid) and not folder.exists()


@on_linux
def test_the_child_ends_with_a_killed_kernel(tmp_path, wait_until):
    code = "import memw_nb; desk = memw_nb.Sandbox(); print(desk._child.pid, flush=True); input()"
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
    ) as kernel:
        pid = int(kernel.stdout.readline())
        assert is_running(pid)
        kernel.kill()
    wait_until(lambda: not is_running(pid))


def test_missing_qt_libraries_say_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(DesktopError, match=r"libEGL.so.1 is missing.*apt-get install libegl1"):
        Sandbox()


def test_a_child_that_hangs_is_stopped(tmp_path):
    (tmp_path / "hangs.py").write_text("import time; time.sleep(60)")
    child = Child("hangs", "The sleeper", {**os.environ, "PYTHONPATH": str(tmp_path)})
    with pytest.raises(DesktopError, match="The sleeper gave no answer to 'wake'"):
        child.request("wake", timeout=0.2)
    assert not child.running
