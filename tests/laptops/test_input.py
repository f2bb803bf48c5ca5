"""Recording on Windows and macOS, as far as a faked system can show."""

import json
import subprocess
import sys
import time
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.desktop.protocol import InputEvent


@cache
def recorded_on(system):
    return json.loads(subprocess.check_output([sys.executable, Path(__file__).with_name("fake_system.py"), system]))


@pytest.mark.parametrize(
    ("system", "what", "actions"),
    [
        ("win32", "AltGr", ["type 'ann@foo'"]),
        ("win32", "keypad", ["type 'a12,/b'"]),
        ("win32", "Caps Lock", ["type 'ABcd'"]),
        ("win32", "right Alt", ["press alt+f"]),
        ("win32", "shortcuts", ["press ctrl+s", "press ctrl+alt+t"]),
        ("win32", "non-Latin", ["type 'ы'", "press alt+y"]),
        ("win32", "touchpad down", ["scroll +1 at (5, 6)"]),
        ("win32", "touchpad up", ["scroll -2 at (5, 6)"]),
        ("darwin", "Option", ["type 'a@s'"]),
        ("darwin", "shortcuts", ["press command+s", "press alt+command+l"]),
    ],
)
def test_what_a_person_does_is_what_is_recorded(system, what, actions):
    assert recorded_on(system)[what] == actions


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ("shift end", "10 23e"),
        ("left", "25e"),
        ("f5", "74"),
        ("ctrl s", "11 53"),
        ("ctrl [", "11 DB"),
        ("ctrl +", "11 10 BB"),
    ],
)
def test_the_keys_that_windows_is_sent(keys, sent):
    command = [sys.executable, Path(__file__).with_name("fake_system.py"), "win32", *keys.split()]
    assert subprocess.check_output(command, text=True).strip() == sent


def test_a_recording_says_when_the_keyboard_was_hidden_from_it():
    events = [[InputEvent("keys_hidden", time.time())]]
    listener = SimpleNamespace(poll=lambda: events.pop() if events else [], close=lambda: None)
    desk = SimpleNamespace(screenshot=lambda: Image.new("RGB", (80, 50)), do=print, listen=lambda: listener)
    with pytest.warns(UserWarning, match="password field"):
        mw.record(desk, "log in").stop()


def test_macos_is_asked_for_the_permissions_that_it_withholds(monkeypatch):
    system = MagicMock()
    system.CGPreflightScreenCaptureAccess.return_value = system.CGRequestScreenCaptureAccess.return_value = False
    for name in ("Quartz", "HIServices"):
        monkeypatch.setitem(sys.modules, name, system)
    with pytest.raises(mw.DesktopError, match=r"withholds Screen Recording\."):
        import_module("memw_nb.desktop.driver.macos").require_permissions()
    system.CGRequestScreenCaptureAccess.assert_called_once()
    system.CGRequestListenEventAccess.assert_not_called()
