"""LocalDesktop and VirtualDesktop, always on an Xvfb of our own, with xdotool as the person."""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

import memw_nb as mw
from memw_nb.errors import DesktopError, Stopped

pytestmark = pytest.mark.needs("Xvfb", "openbox", "xdotool", "dbus-daemon")
HOTKEY = "ctrl+shift+F12"


class App:
    """The demo app, as an ordinary window."""

    def __init__(self, desk, folder):
        self.desk, self.file = desk, folder / "truth.json"
        desk.launch([sys.executable, "-m", "memw_nb.demo_app", "--truth", self.file], cwd=folder)

    @property
    def truth(self):
        return json.loads(self.file.read_text(encoding="utf-8"))

    @property
    def user_name(self):
        return self.truth["fields"]["User name"]

    def centre(self, label):
        left, top, right, bottom = self.truth["controls"][label]
        return (left + right) // 2, (top + bottom) // 2


def on(desk, *command):
    env = {**os.environ, "DISPLAY": desk.display, "LC_ALL": "C.UTF-8"}
    return subprocess.run(list(map(str, command)), env=env, check=True, capture_output=True, text=True).stdout


def person(desk, *words):
    return on(desk, "xdotool", *words)


def anything_down(desk):
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(desk.display.encode()))
    keys, answers = ctypes.create_string_buffer(32), [ctypes.c_ulong() for _ in range(7)]
    x11.XQueryKeymap(display, keys)
    x11.XQueryPointer(display, ctypes.c_ulong(x11.XDefaultRootWindow(display)), *map(ctypes.byref, answers))
    x11.XCloseDisplay(display)
    return any(keys.raw) or bool(answers[-1].value & 0x1F00)


def processes_with(marker):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [int(folder.name)] * (marker.encode() in (folder / "environ").read_bytes())
    return found


@pytest.fixture(scope="module")
def shared_app(tmp_path_factory):
    with mw.VirtualDesktop(accessibility=bool(find_spec("xa11y"))) as desk:
        yield App(desk, tmp_path_factory.mktemp("app"))


@pytest.fixture
def app(shared_app, wait_until):
    """At the login page, with the caret in the empty User name."""
    desk = shared_app.desk
    person(desk, "mousemove", 600, 700)
    desk.activate()
    for action in (mw.Click(*shared_app.centre("User name")), mw.Key(desk.select_all), mw.Type("?")):
        desk.do(action)
    wait_until(lambda: shared_app.user_name == "?")
    desk.do(mw.Key("backspace"))
    wait_until(lambda: shared_app.user_name == "")
    return shared_app


@pytest.fixture
def local_on(monkeypatch):
    """Makes a LocalDesktop for which a virtual one is the user's screen."""
    with contextlib.ExitStack() as desks:

        def local_on(desk, **options):
            monkeypatch.setenv("DISPLAY", desk.display)
            for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
                monkeypatch.delenv(name, raising=False)
            return desks.enter_context(mw.LocalDesktop(**{"delay": 0, **options}))

        yield local_on


@pytest.fixture
def hear(wait_until):
    def hear(desk, listener, *words):
        """What is reported up to and including the person's xdotool commands."""
        person(desk, *words, "key", "F9")
        events = []
        wait_until(lambda: events.extend(listener.poll()) or (events and (events[-1].kind, events[-1].key) == end))
        return events[:-2]

    end = ("key_up", "f9")
    return hear


@pytest.mark.needs("setxkbmap")
@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("us", "Olá 报表 <a>"),
        ("fr", "azerty/@! 1^É"),
        ("ru", "Save, Привет"),
        ("us", "".join(map(chr, range(0x4E00, 0x4E28))) + "😀"),  # more than there are spare keys
    ],
    ids=["us", "fr", "ru", "many"],
)
def test_text_is_typed_exactly_on_any_layout(app, wait_until, layout, text):
    on(app.desk, "setxkbmap", layout)
    try:
        for action in (mw.Type("old"), mw.Key("ctrl+a"), mw.Type(text)):
            app.desk.do(action)
        wait_until(lambda: app.user_name == text)
    finally:
        on(app.desk, "setxkbmap", "us")


def test_caps_lock_changes_nothing_and_stays_on(app, wait_until):
    person(app.desk, "key", "Caps_Lock")
    app.desk.do(mw.Type("aBé"))
    person(app.desk, "key", 38, "key", "Caps_Lock")  # the A key
    wait_until(lambda: app.user_name == "aBéA")


@pytest.mark.parametrize(
    ("action", "why"),
    [
        (mw.Key("ctrl+entr"), "no key 'entr'. Did you mean 'enter'"),
        (mw.Click(1280, 5), "off the 1280x800 screen"),
        (mw.Drag(5, 5, -1, 5), "off the 1280x800 screen"),
        (mw.Type("a\x1b"), "control character"),
    ],
)
def test_a_bad_action_is_refused_whole(shared_app, action, why):
    with pytest.raises(DesktopError, match=why):
        shared_app.desk.do(action)
    assert not anything_down(shared_app.desk)


def test_the_person_is_heard_in_order_and_we_are_not(app, hear):
    desk = app.desk
    with contextlib.closing(desk.listen()) as listener:
        for action in (mw.Type("é A"), mw.Key("ctrl+a"), mw.Click(20, 30, count=2), mw.Scroll(20, 30, 2)):
            desk.do(action)
        desk.do(mw.Drag(20, 30, 60, 30))
        gestures = "mousemove 20 30 mousedown 1 mousemove 100 30 mouseup 1 click 5 click 6 key ctrl+c key U62A5"
        events = hear(desk, listener, *gestures.split())
    mouse = [(e.kind, e.x, e.y, e.dx, e.dy) for e in events[:5]]
    assert mouse[:3] == [("press", 20, 30, 0, 0), ("move", 100, 30, 0, 0), ("release", 100, 30, 0, 0)]
    assert mouse[3:] == [("scroll", 100, 30, 0, 1), ("scroll", 100, 30, -1, 0)]
    assert [e.key for e in events if e.kind == "key_down"] == ["ctrl", "c", "报"]
    assert listener.poll() == [] and events == sorted(events, key=lambda event: event.time)


def test_events_keep_their_times_when_the_listener_is_held_up(app, hear):
    with contextlib.closing(app.desk.listen()) as listener:
        os.kill(app.desk._child.pid, signal.SIGSTOP)
        try:
            person(app.desk, "mousemove", 20, 30, "click", 1, "sleep", 0.6, "click", 1)
        finally:
            os.kill(app.desk._child.pid, signal.SIGCONT)
        first, second = (event.time for event in hear(app.desk, listener) if event.kind == "press")
    assert second - first > 0.45  # or they would be recorded as a double click


@pytest.mark.needs("setxkbmap")
def test_keys_are_heard_by_the_layout_in_force(app, hear):
    with contextlib.closing(app.desk.listen()) as listener:
        on(app.desk, "setxkbmap", "fr")
        try:  # by keycode: the US Q; AltGr and 0; a dead circumflex, then E
            events = hear(app.desk, listener, "key", 24, "keydown", 92, "key", 19, "keyup", 92, "key", 34, "key", 26)
        finally:
            on(app.desk, "setxkbmap", "us")
    assert "".join(event.char for event in events) == "a@ê"


def test_our_mouse_actions_reach_the_screen_as_asked(app, local_on, hear):
    with contextlib.closing(local_on(app.desk).listen()) as listener:  # to another desktop, we are the person
        for action in (mw.Click(30, 40, count=2), mw.Scroll(30, 50, -2, 1), mw.Drag(30, 60, 110, 70)):
            app.desk.do(action)
        events = [(e.kind, e.x, e.y, e.dx, e.dy) for e in hear(app.desk, listener)]
    assert events[:4] == [("press", 30, 40, 0, 0), ("release", 30, 40, 0, 0)] * 2
    assert events[4:8] == [*[("scroll", 30, 50, 0, -1)] * 2, ("scroll", 30, 50, 1, 0), ("press", 30, 60, 0, 0)]
    assert events[-2:] == [("move", 110, 70, 0, 0), ("release", 110, 70, 0, 0)]


def test_a_region_has_its_own_pixels(app, local_on, hear, wait_until):
    desk = local_on(app.desk, region=(300, 200, 1000, 700))
    assert desk.screenshot().size == (700, 500)
    app.desk.do(mw.Key("tab"))
    x, y = app.centre("User name")
    desk.do(mw.Click(x - 300, y - 200))
    desk.do(mw.Type("here"))
    wait_until(lambda: app.user_name == "here")
    with contextlib.closing(desk.listen()) as listener:
        press = hear(app.desk, listener, "mousemove", 20, 230, "click", 1)[0]
    assert (press.x, press.y) == (-280, 30)


def test_the_hotkey_stops_once_and_is_not_heard(app, local_on, hear):
    desk = local_on(app.desk)
    with contextlib.closing(desk.listen()) as listener:
        assert hear(app.desk, listener, "key", HOTKEY) == []
        assert desk._repr_png_().startswith(b"\x89PNG")  # showing it does not use the stop up
        with pytest.raises(Stopped, match="hotkey"):
            desk.screenshot()
        desk.screenshot()
        hear(app.desk, listener, "key", HOTKEY)
        desk.activate()  # a new run owes nothing to an old stop
        desk.do(mw.Wait(0))


@pytest.mark.parametrize("action", [mw.Type("X" * 5000), mw.Scroll(30, 30, 5000), mw.Wait(60)], ids=type)
def test_the_hotkey_ends_a_long_action_with_nothing_down(app, local_on, action):
    desk = local_on(app.desk, hotkey="f8")
    with ThreadPoolExecutor() as pool:
        doing = pool.submit(desk.do, action)
        person(app.desk, "sleep", 0.2, "key", 74)  # F8
        assert isinstance(doing.exception(30), Stopped)
    assert not anything_down(app.desk)


def test_the_corner_stops_a_drag_and_lets_the_button_go(app):
    desk = app.desk

    def drag_for_ever():
        while True:
            desk.do(mw.Drag(20, 30, 120, 30))

    with ThreadPoolExecutor() as pool:
        dragging = pool.submit(drag_for_ever)
        while not dragging.done():
            if anything_down(desk):
                person(desk, "mousemove", 0, 0)
        assert isinstance(dragging.exception(), Stopped)
    assert not anything_down(desk)


def test_the_corner_stops_a_look_once_and_bars_every_action(app):
    desk = app.desk
    desk.do(mw.Click(1279, 799))  # our own click there is no alarm
    desk.screenshot()
    person(desk, "mousemove", 0, 0)
    with pytest.raises(Stopped, match="corner"):
        desk.screenshot()
    desk.screenshot()
    with pytest.raises(Stopped, match="Move it away"):
        desk.do(mw.Key("a"))


def test_threads_may_share_a_desktop(app, wait_until):
    with ThreadPoolExecutor(4) as pool:
        shots = [pool.submit(app.desk.screenshot) for _ in range(2)]
        list(pool.map(app.desk.do, [mw.Type("a" * 40), mw.Type("b" * 40)]))
    assert [shot.result().size for shot in shots] == [(1280, 800)] * 2
    wait_until(lambda: app.user_name in ("a" * 40 + "b" * 40, "b" * 40 + "a" * 40))


def test_the_tree_flags_a_password_and_holds_no_value(app, wait_until):
    pytest.importorskip("xa11y")
    app.desk.do(mw.Type("canary\tcanary"))
    wait_until(lambda: any({"focused", "password"} <= set(node.flags) for node in app.desk.tree() or ()))
    tree = app.desk.tree()
    fields = {node.name: node for node in tree if node.role == "field"}
    assert {name: "password" in node.flags for name, node in fields.items()} == {"User name": False, "Password": True}
    assert list(fields["Password"].box) == app.truth["controls"]["Password"]
    assert "canary" not in repr(tree)
    assert "Reports" not in repr(tree)  # a hidden page


@pytest.mark.needs("mousepad")
def test_the_program_comes_out_from_behind_the_notebook(app, local_on, tmp_path, wait_until, capsys):
    program = app.desk.front_window()
    desk = local_on(app.desk, window="salesdata")
    env = {"HOME": tmp_path, "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"}
    desk.launch("mousepad --disable-server", env=env)
    assert desk.front_window() not in (program, None)
    desk.activate()
    assert desk.front_window() == program
    desk.do(mw.Type("found"))
    wait_until(lambda: app.user_name == "found")
    with pytest.raises(DesktopError, match=r"No window has 'Calc'.*Mousepad"):
        local_on(app.desk, window="Calc").activate()
    local_on(app.desk, delay=0.1).activate()
    assert "Switch to the program" in capsys.readouterr().out


@pytest.mark.needs("mousepad")
def test_a_menu_is_in_the_tree_only_while_open_and_a_clean_exit_leaves_a_frame(shared_app, tmp_path, wait_until):
    pytest.importorskip("xa11y")
    with mw.VirtualDesktop((800, 600), accessibility=True) as desk:

        def names():
            return {node.name for node in desk.tree() or ()}

        desk.launch("mousepad", env={"HOME": tmp_path, "LC_ALL": "C.UTF-8"})
        assert desk.display != shared_app.desk.display
        for key, is_open in (("alt+f", True), ("esc", False)):
            desk.do(mw.Key(key))
            wait_until(lambda is_open=is_open: "File" in (seen := names()) and ("Quit" in seen) == is_open)
        desk.do(mw.Key("ctrl+q"))
        wait_until(lambda: "mousepad" not in repr(desk))
        assert desk.screenshot().size == (800, 600)
    assert desk._repr_png_() is None
    with pytest.raises(DesktopError, match="closed"):
        desk.screenshot()


def test_a_bare_display_and_programs_that_fail(local_on, tmp_path, monkeypatch, wait_until):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: which(name) if name == "Xvfb" else None)
    monkeypatch.setenv("HOME", str(tmp_path))  # no .Xauthority
    monkeypatch.delenv("XAUTHORITY", raising=False)
    with mw.VirtualDesktop() as desk:
        assert desk.screenshot().getbbox() is None
        assert desk.tree() is None
        with local_on(desk) as local, pytest.raises(DesktopError, match=r"all black.*unlock"):
            local.screenshot()
        with pytest.raises(DesktopError, match="Cannot start no-such-program"):
            desk.launch("no-such-program")
        with pytest.raises(DesktopError, match=r"(?s)before it showed a window \(exit code 3\).*no licence"):
            desk.launch(["sh", "-c", "echo no licence >&2; exit 3"])
        with pytest.raises(DesktopError, match="sleep showed no window"):
            desk.launch("sleep 60", timeout=0.1)

        app = App(desk, tmp_path)
        desk.do(mw.Type("no manager"))
        wait_until(lambda: app.user_name == "no manager")
        os.kill(desk._programs[0].pid, signal.SIGKILL)
        wait_until(lambda: "python" not in repr(desk))
        with pytest.raises(DesktopError, match=r"has crashed.*signal 9"):
            desk.screenshot()


@pytest.mark.needs("mousepad")
def test_everything_ends_with_a_killed_kernel(tmp_path, wait_until):
    code = "import memw_nb as mw; d = mw.VirtualDesktop().launch('mousepad'); print('up', flush=True); input()"
    env = {**os.environ, "HOME": str(tmp_path), "MARK": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=env, **pipes) as kernel:
        assert kernel.stdout.readline() == b"up\n"
        assert len(processes_with(f"MARK={tmp_path}")) > 5
        kernel.kill()
    wait_until(lambda: not processes_with(f"MARK={tmp_path}"))


@pytest.mark.needs("Xvfb", "xdotool")
@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can be another user")
def test_a_virtual_desktop_admits_its_own_user_and_no_other():
    with mw.VirtualDesktop((200, 200)) as desk:
        env = {"DISPLAY": desk.display, "PATH": os.defpath}
        codes = [subprocess.call(["xdotool", "getmouselocation"], env=env, user=user) for user in (0, 65534)]
    assert codes[0] == 0 != codes[1]
