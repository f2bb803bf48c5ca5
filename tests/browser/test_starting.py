"""Finding and starting the browser, as a user other than root too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from sites import on

import memw_nb as mw

pytestmark = [pytest.mark.needs("chromium"), pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and sh")]
NOBODY = 65534
SANDBOXED = """
import sys, memw_nb as mw
from pathlib import Path
def family(pid):
    children = [int(c) for file in Path(f"/proc/{pid}/task").glob("*/children") for c in file.read_text().split()]
    return [pid, *(each for child in children for each in family(child))]
try:
    desk = mw.BrowserDesktop("about:blank", **eval(sys.argv[1]))
except mw.DesktopError as error:
    sys.exit(print(error))
with desk:
    print(not any(b"--no-sandbox" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in family(desk._child.pid)))
"""


def wrapper(path, options="", remark=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\n# {remark}\nexec {shutil.which("chromium")} {options} "$@"\n')
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def as_a_user():
    def run(options, **variables):
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        environment = os.environ | {"HOME": home, "TMPDIR": home, **variables}
        command = [sys.executable, "-c", SANDBOXED, repr(options)]
        done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, **user)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    with tempfile.TemporaryDirectory() as home:
        run.home = Path(home)
        run.home.chmod(0o777)
        yield run


def test_the_sandbox_is_on_for_an_ordinary_user(as_a_user):
    said = as_a_user({})
    if "cannot start its sandbox" in said:
        pytest.skip("this system allows no sandbox")
    assert said == "True"


def test_without_a_sandbox_it_starts_only_when_told_to(as_a_user):
    browser = wrapper(as_a_user.home / "browser", "--disable-namespace-sandbox --disable-setuid-sandbox")
    said = as_a_user({}, MEMW_BROWSER=browser)
    assert "cannot start its sandbox" in said and "sandbox=False" in said
    assert as_a_user({"sandbox": False}, MEMW_BROWSER=browser) == "False"


def test_a_snap_downloads_outside_its_private_folder(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MEMW_BROWSER", wrapper(tmp_path / "chromium-browser", remark="starts /snap/bin/chromium"))
    site.pages["/file"] = lambda _: ("figures", {"Content-Disposition": "attachment; filename=a.txt"})
    with mw.BrowserDesktop(downloads=tmp_path / "files") as desk:
        site.show(desk, "<a href=/file>Get</a>")
        desk.do(on(desk, "Get"))
        desk.wait_until_ready(20)
        assert [path.read_text() for path in desk.downloads] == ["figures"]
        assert [path.read_text() for path in tmp_path.glob("snap/chromium/common/*/*")] == ["figures"]


@pytest.mark.parametrize(
    ("variable", "path"),
    [
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("PROGRAMFILES", "Microsoft/Edge/Application/msedge.exe"),
        ("HOME", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
    ],
)
def test_a_browser_is_found_where_its_installer_puts_it(tmp_path, monkeypatch, variable, path):
    from memw_nb.desktop.web.settings import find_browser

    browser, which = wrapper(tmp_path / path), shutil.which
    monkeypatch.delenv("MEMW_BROWSER", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(shutil, "which", lambda name: which(name) if name.startswith(str(tmp_path)) else None)
    assert find_browser() == browser


def test_opening_again_after_a_refused_connection(site, desk):
    site.pages["/"] = "<title>Back</title>"
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for _ in range(10):
            with pytest.raises(mw.DesktopError, match="REFUSED"):
                desk.open(f"http://127.0.0.1:{unheard.getsockname()[1]}")
            assert desk.open(site.url).tree()[0].name == "Back"
