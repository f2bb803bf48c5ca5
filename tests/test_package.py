"""The package as a user installs it."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.cli import main
from memw_nb.perception import vision

ROOT = Path(__file__).parent.parent
NO_DISPLAY = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}


def test_import_loads_nothing_heavy_and_needs_no_display():
    code = "import sys, memw_nb; print(*sorted({'torch', 'faiss', 'umap', 'numpy', 'pyautogui'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], env=NO_DISPLAY, text=True).strip() == ""


def test_every_public_name_loads():
    assert all(getattr(mw, name) is not None for name in mw.__all__)
    with pytest.raises(AttributeError, match="Agnet"):
        mw.Agnet  # noqa: B018


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    declared = {line.split(">")[0].split(";")[0].strip() for line in project["dependencies"] + extras}
    nodes = [node for path in ROOT.glob("memw_nb/**/*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    tops = {name.split(".")[0] for name in imported} - sys.stdlib_module_names - {"memw_nb"}
    pyobjc = {"AppKit": "cocoa", "Quartz": "quartz", "HIServices": "applicationservices"}  # not installed on Linux
    homes = packages_distributions() | {top: [f"pyobjc-framework-{name}"] for top, name in pyobjc.items()}
    missing = [top for top in tops if not declared & {d.lower().replace("_", "-") for d in homes.get(top, [top])}]
    assert missing == []


def test_missing_weights_say_how_to_get_them(tmp_path):
    env = {**NO_DISPLAY, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", vision.WEIGHTS_VARIABLE: ""}
    code = "from memw_nb.perception.vision import weights_path; weights_path()"
    error = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stderr
    assert "model.safetensors" in error.splitlines()[-1]
    assert vision.WEIGHTS_VARIABLE in error.splitlines()[-1]


def test_weights_variable_must_name_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv(vision.WEIGHTS_VARIABLE, str(tmp_path / "none"))
    with pytest.raises(mw.MemwError, match="not a file"):
        vision.weights_path()


def test_demo_names_an_output_that_is_a_file(tmp_path, capsys):
    (tmp_path / "out").write_text("mine")
    assert main(["demo", "--out", str(tmp_path / "out")]) == 1
    assert "out" in capsys.readouterr().err
    assert (tmp_path / "out").read_text() == "mine"


def test_data_lessons_and_demo_from_a_wheel_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "memw-demo"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--no-build-isolation", "--target", site, source], check=True)
    shutil.rmtree(source)
    options = {"cwd": tmp_path, "env": {**NO_DISPLAY, "PYTHONPATH": str(site)}, "text": True}
    home = subprocess.check_output([sys.executable, "-c", "import memw_nb; print(memw_nb.__file__)"], **options)
    assert home.startswith(str(site))
    own = [path.relative_to(ROOT) for path in (ROOT / "memw_nb").rglob("[!.]*.*") if "__pycache__" not in path.parts]
    assert [path for path in own if not (site / path).exists()] == []

    code = "import memw_nb as mw; print(len(mw.datasets.states().frames), len(mw.datasets.truth()))"
    counts = subprocess.check_output([sys.executable, "-c", code], **options)
    assert counts.split() == [str(len(mw.datasets.truth()))] * 2
    subprocess.run([sys.executable, site / "bin" / "memw", "notebooks", "lessons"], check=True, **options)
    assert {path.name for path in tmp_path.glob("lessons/*.*")} == {p.name for p in ROOT.glob("notebooks/[!.]*.*")}

    said = subprocess.check_output([sys.executable, site / "bin" / "memw", "demo"], **options)

    assert "done:" in said
    assert "demo-password" not in said
    assert len(pd.read_excel(tmp_path / "memw-demo" / "yesterday.xlsx")) > 3
    assert Image.open(tmp_path / "memw-demo" / "states.png").width > 500
