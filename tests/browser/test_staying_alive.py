"""Navigations, hangs and deaths; tabs; and a profile."""

import os
import signal
import subprocess
import threading
import time

import pytest
from sites import HEAD, on

import memw_nb as mw

pytestmark = pytest.mark.needs("chromium")


def title(desk):
    return desk.tree()[0].name


def descendants(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return [each for child in map(int, children) for each in (child, *descendants(child))]


def test_looking_while_forms_are_submitted(site, desk):
    def form(request):
        time.sleep(len(site.posts) % 5 * 0.01)
        return f"{HEAD}<title>{len(site.posts)}</title><form method=post action=/save><button>Save</button></form>", {}

    site.pages["/save"] = lambda _: ("", {"Location": "/"})
    site.show(desk, form)
    save = on(desk, "Save")
    for count in range(1, 21):
        desk.do(save)
        while desk.screenshot().size == (700, 500) and title(desk) != str(count):
            assert len(site.posts) <= count
    assert len(site.posts) == 20


def test_clicks_land_on_a_dense_display_after_a_screenshot_has_met_a_navigation(site):
    def form(request):
        time.sleep(len(site.posts) % 5 * 0.01)
        return (
            f"{HEAD}<title>{len(site.posts)}</title><form method=post style='margin: 200px'><button>Save</button></form>",
            {},
        )

    with mw.BrowserDesktop(size=(700, 500), scale=1.5) as desk:
        save = on(site.show(desk, form), "Save")
        for count in range(1, 16):
            desk.do(save)
            deadline = time.monotonic() + 20
            while desk.screenshot() and title(desk) != str(count):
                assert time.monotonic() < deadline, f"click {count} missed"


def test_a_slow_server_is_shown_as_such(site, show, wait_until):
    answer = threading.Event()
    site.pages["/slow"] = lambda _: answer.wait(60) and (f"{HEAD}<title>There</title>", {})
    desk = show("<a href=/slow>Go</a>")
    desk.do(on(desk, "Go"))
    wait_until(lambda: "Waiting for the page to load" in [node.name for node in desk.tree()], 60)
    answer.set()
    wait_until(lambda: title(desk) == "There")


@pytest.mark.parametrize("victim", ["chromium", "child"])
def test_open_starts_a_dead_browser_again(site, victim):
    site.pages["/"] = "<title>Alive</title>"
    with mw.BrowserDesktop(site.url) as desk:
        for pid in descendants(desk._child.pid)[1:2] if victim == "chromium" else [desk._child.pid]:
            os.kill(pid, signal.SIGKILL)
        with pytest.raises(mw.DesktopError):
            for _ in range(100):
                desk.screenshot()
        assert title(desk.open(site.url)) == "Alive"
    with pytest.raises(mw.DesktopError, match="closed"):
        desk.open(site.url)


def test_open_leaves_a_page_that_asks_without_end(show):
    desk = show("<script>for (;;) alert('Again')</script>")
    assert "Again" in [node.name for node in desk.tree()]
    assert title(show("<title>Free</title>")) == "Free"
    assert title(desk.open("data:text/html,<title>Data</title>")) == "Data"


def test_tabs_open_close_and_return(site, show, wait_until):
    site.pages["/pop"] = (
        "<title>Pop-up</title><button onclick='opener.document.title = `Told`; window.close()'>Done</button>"
    )
    site.pages["/tab"] = "<title>Tab</title>"
    desk = show("""<title>First</title><button onclick="window.open('/pop', '', 'width=200,height=150')">Pop</button>
    <a href=/tab target=_blank>Other</a>""")
    for action, expected in [
        (lambda: on(desk, "Pop"), "Pop-up"),
        (lambda: on(desk, "Done"), "Told"),
        (lambda: on(desk, "Other"), "Tab"),
        (lambda: mw.Key("ctrl+tab"), "Told"),
        (lambda: mw.Key("ctrl+tab"), "Tab"),
        (lambda: mw.Key("ctrl+w"), "Told"),
    ]:
        desk.do(action())
        wait_until(lambda expected=expected: title(desk) == expected)
        assert desk.screenshot().size == (700, 500)


def test_a_profile_keeps_a_login(site, tmp_path):
    site.pages["/in"] = lambda _: ("", {"Set-Cookie": "who=ann"})
    site.pages["/"] = lambda request: (f"<title>{request.headers['Cookie']}</title>", {})
    with mw.BrowserDesktop(site.url + "/in", profile=tmp_path / "p"), pytest.raises(mw.DesktopError, match="in use"):
        mw.BrowserDesktop(profile=tmp_path / "p")
    with mw.BrowserDesktop(site.url, profile=tmp_path / "p") as desk:
        assert title(desk) == "who=ann"
    assert (tmp_path / "p").stat().st_mode & 0o077 == 0


@pytest.mark.needs("Xvfb", "openbox")
def test_a_person_can_use_its_window(site, monkeypatch, wait_until):
    site.pages["/"] = "<div onclick='document.title = confirm(`Sure?`)' style='height: 100vh'>"
    with mw.VirtualDesktop() as screen:
        monkeypatch.setenv("DISPLAY", screen.display)
        with mw.BrowserDesktop(site.url, size=(700, 500), headless=False) as desk:
            wait_until(lambda: screen.do(mw.Click(400, 400)) or desk._question() == "confirm")
            wait_until(lambda: screen.do(mw.Key("enter")) or desk._question() is None)
            assert title(desk) == "true"
