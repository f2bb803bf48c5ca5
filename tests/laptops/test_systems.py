"""What differs on macOS and Windows, and under other front ends, apart from a person's input."""

import ctypes
import importlib
import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, call

import pytest
from PIL import Image

import memw_nb as mw
from memw_nb import demo_app, openmp
from memw_nb.desktop.accessibility import Reader
from memw_nb.desktop.area import choose_box, primary_first
from memw_nb.desktop.local import LocalDesktop
from memw_nb.desktop.processes import Window
from memw_nb.widgets.live_screen import LiveScreen

ROOT = Path(__file__).parents[2]


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """The three copies of OpenMP, where the wheels for macOS have them."""
    files = [tmp_path / folder / "libomp.dylib" for folder in ("torch/lib", "faiss/.dylibs", "sklearn/.dylibs")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text(file.parts[-3])
        monkeypatch.delitem(sys.modules, file.parts[-3], raising=False)
    monkeypatch.setattr(openmp, "find_spec", lambda name: SimpleNamespace(submodule_search_locations=[tmp_path / name]))
    return files


def test_importing_on_macos_loads_each_openmp_apart_and_changes_no_file(wheels, tmp_path, monkeypatch):
    def load(file, mode):
        loaded.append((file, mode))
        return SimpleNamespace(omp_get_max_threads=lambda: threads.append(os.environ["OMP_NUM_THREADS"]))

    loaded, threads, files = [], [], set(tmp_path.rglob("*"))
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": "8"})
    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setattr(sys, "platform", "darwin")
    runpy.run_path(mw.__file__)
    assert set(tmp_path.rglob("*")) == files and [file.read_text() for file in wheels] == ["torch", "faiss", "sklearn"]
    assert loaded == [(str(file), ctypes.RTLD_LOCAL) for file in wheels]
    assert (threads, os.environ) == (["1", "1"], {"OMP_NUM_THREADS": "8", "KMP_DUPLICATE_LIB_OK": "TRUE"})


def test_the_demo_app_loads_the_icu_of_windows_itself(monkeypatch):
    monkeypatch.setattr(ctypes, "WinDLL", load := MagicMock(), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    importlib.reload(demo_app)
    load.assert_called_once_with("icuuc.dll", winmode=0x800)


def test_monitor_1_is_the_primary_one():
    both, side, primary = ({"left": left, "top": 0, "width": 800, "height": 600} for left in (-801, -800, 0))
    assert choose_box(primary_first([both, side, primary], primary), 1, None) == primary


def test_a_run_does_not_start_on_the_notebook_when_only_its_browser_comes_forward(monkeypatch):
    desk = LocalDesktop.__new__(LocalDesktop)
    windows = [Window(1, "Orders - Safari", 7), Window(2, "01_tour.ipynb - JupyterLab - Safari", 7)]
    vars(desk).update(_title="orders", _delay=0, _ask=MagicMock(), _wait_for_paint=MagicMock())
    vars(desk).update(_windows=lambda: windows, front_window=lambda: 2)
    monkeypatch.setattr("memw_nb.desktop.display.wait_until", lambda condition, _: condition())
    with pytest.raises(mw.DesktopError, match="the notebook is still there"):
        desk.activate()


@pytest.mark.parametrize(("system", "width"), [("win32", 1500), ("darwin", 1000)])
def test_the_trees_logical_pixels_become_the_screenshots(monkeypatch, system, width):
    bounds = SimpleNamespace(x=100, y=200, width=300, height=100)
    window = MagicMock(bounds=bounds, minimized=False, modal=False, children=list)
    window.name = "Orders"
    xa11y = MagicMock(**{"screenshot.return_value.scale": 1.5})
    xa11y.App.by_pid().as_element().children.return_value = [window]
    monkeypatch.setitem(sys.modules, "xa11y", xa11y)
    monkeypatch.setattr(sys, "platform", system)
    area = {"left": 0, "top": 0, "width": width, "height": width, "pixels": (1500, 1500)}
    assert list(Reader().tree(7, ["Orders"], area)[0]["box"]) == [150, 300, 600, 450]


def test_a_script_on_a_mac_counts_its_clicks_and_halves_retina_pixels(tmp_path, monkeypatch):
    session = mw.Session("open", [mw.Step(mw.Frame(Image.new("RGB", (200, 100))), mw.Click(80, 40, count=2))])
    script, quartz = session.export(tmp_path / "open.py"), MagicMock()
    for name, fake in {"Quartz": quartz, "pyautogui": MagicMock(size=lambda: (100, 50)), "mouseinfo": None}.items():
        monkeypatch.setitem(sys.modules, name, fake)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("time.sleep", lambda _: None)
    runpy.run_path(script)
    assert [each.args[2] for each in quartz.CGEventSetIntegerValueField.call_args_list] == [1, 1, 2, 2]
    assert quartz.CGEventCreateMouseEvent.call_args == call(None, quartz.kCGEventLeftMouseUp, (40, 20), 0)


@pytest.mark.parametrize(("select_all", "key"), [("command+a", "command"), ("ctrl+a", "ctrl")])
def test_command_stays_command_only_for_a_macs_own_desktop(select_all, key):
    assert LiveScreen(SimpleNamespace(select_all=select_all), print).command == key


def test_colab_is_refused_and_vs_code_warned(monkeypatch):
    monkeypatch.setenv("VSCODE_CWD", "/")
    with pytest.warns(UserWarning, match="widgetScriptSources"):
        mw.review(mw.Memory()).close()
    monkeypatch.setitem(sys.modules, "google.colab", MagicMock())
    with pytest.raises(mw.MemwError, match="do not work in Colab"):
        mw.explore(mw.Memory())


def test_an_intel_mac_is_told_before_anything_is_fetched_or_removed(monkeypatch, tmp_path):
    (tmp_path / "run.py").write_bytes((ROOT / "run.py").read_bytes())
    create_environment = runpy.run_path(tmp_path / "run.py")["create_environment"]
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match="no recent torch for Intel Macs"):
        create_environment()
