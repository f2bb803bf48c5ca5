"""The `needs` marker, the order of tests, and one sandbox and one demonstration for the whole test session."""

import os
import runpy
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import memw_nb as mw
from memw_nb.desktop.sandbox import Sandbox
from memw_nb.sessions.actions import Click, Type
from memw_nb.sessions.session import Session

LONG = (
    ("widgets/",),
    ("browser/",),
    ("agent/",),
    ("test_notebooks.py::test_it_runs",),
    ("test_reference", "test_package", "test_manual", "test_person_desktop", "test_research", "test_states"),
)
"""The kinds of long tests, by how their ids begin."""


def _group(item: pytest.Item) -> str:
    """A file's tests go to one worker, and so do all that share JupyterLab. Each lesson has a kernel of its own."""
    if item.nodeid.startswith("tests/test_notebooks.py::test_it_runs"):
        return item.callspec.id
    return "lab" if item.path.parent.name == "widgets" else f"{item.path.parent.name}-{item.path.stem}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Long groups begin and short ones end. The kinds take turns, so that the workers do not all drive Chromium."""
    turns = {}
    for kind in LONG:
        groups = sorted({_group(item) for item in items if item.nodeid.removeprefix("tests/").startswith(kind)})
        turns |= {group: i / len(groups) for i, group in enumerate(reversed(groups))}  # lesson 1 waits for UMAP
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    items.sort(key=lambda item: (turns.get(_group(item), 1), _group(item)))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "needs(*programs): skip where a program is missing; fail instead when CI is set")
    if not hasattr(config, "workerinput"):
        config.add_cleanup((lines := tempfile.TemporaryDirectory(ignore_cleanup_errors=True)).cleanup)
        os.environ.update(MEMW_TEST_LINES=lines.name, PYTHONSTARTUP=str(Path(__file__).with_name("shared_ocr.py")))
    runpy.run_path(os.environ["PYTHONSTARTUP"])


def _present(name: str) -> bool:
    return bool(shutil.which(name)) or (os.sep in name and Path(name).exists())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if missing := [name for mark in item.iter_markers("needs") for name in mark.args if not _present(name)]:
        reason = f"needs {', '.join(missing)}, which is missing"
        if os.environ.get("CI"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)


@pytest.fixture(autouse=True)
def own_program_settings(monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory) -> None:
    """Else an editor that one test has killed asks the next whether to restore its session."""
    monkeypatch.setenv("GSETTINGS_BACKEND", "memory")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / f"data-{uuid.uuid4().hex}"))


@pytest.fixture(scope="session")
def session_sandbox() -> Iterator[Sandbox]:
    """For fixtures of a wider scope than a test, which must reset it themselves."""
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def export_session(tmp_path_factory: pytest.TempPathFactory) -> Session:
    """The daily job, "export report", with the parameters user and path and the secret password. Do not change it."""
    # A sandbox of its own, since a test may have set up the shared one already.
    with Sandbox(folder=tmp_path_factory.mktemp("shown")) as desk, mw.record(desk, "export report") as recording:
        recording.click("User name")
        recording.do(Type("auto_bot", name="user"))
        recording.click("Password")
        recording.do(Type("demo-password", name="password", secret=True))
        for text in ("Log in", "Reports", "Period", "Yesterday", "Export", "Excel", "Path"):
            recording.click(text)
        recording.do(Type("sales.xlsx", name="path"))
        recording.click("Save")
        assert [(file["format"], file["period"]) for file in desk.truth()["files"]] == [("Excel", "Yesterday")]
        recording.click("Exit")
    return recording.session


@pytest.fixture
def sandbox(session_sandbox: Sandbox, tmp_path_factory: pytest.TempPathFactory) -> Sandbox:
    """The shared sandbox at the login page, with the default look, no tree and an empty folder. Do not close it."""
    folder: Path = tmp_path_factory.mktemp("exports")
    session_sandbox.reset(folder=folder, accessibility=False)
    return session_sandbox


@pytest.fixture
def click(sandbox: Sandbox) -> Callable[..., str]:
    """Click the sandbox's controls by their true labels, and give the state that this leads to."""

    def click(*labels: str, count: int = 1) -> str:
        for label in labels:
            left, top, right, bottom = sandbox.truth()["controls"][label]
            sandbox.do(Click((left + right) // 2, (top + bottom) // 2, count=count))
        return sandbox.truth()["state"]

    return click


@pytest.fixture
def wait_until() -> Callable[..., None]:
    def wait_until(condition: Callable[[], object], timeout: float = 20) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"still not true after {timeout} s"
            time.sleep(0.02)

    return wait_until
