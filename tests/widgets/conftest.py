"""Real JupyterLab on loopback, with a real kernel, in Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import Locator, Page, expect, sync_playwright

PATIENCE = int(os.environ.get("MEMW_PATIENCE", 60))
LAPTOP = {"width": 1366, "height": 768}
IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
QUIET_SETTINGS = {"@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}


class Lab:
    """An open notebook of one cell. The kernel is shared by all tests, since its imports take a while."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.script_errors: list[str] = []
        page.on("pageerror", lambda error: self.script_errors.append(f"{error}\n{error.stack}"))

    def show(self, code: str) -> Locator:
        """Run code in the cell, and give its output."""
        self.page.evaluate(
            """async (code) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.activeCellIndex = 0;
                notebook.activeCell.model.sharedModel.setSource(code);
                notebook.activeCell.inputHidden = true;
                await jupyterapp.commands.execute("notebook:run-cell");
            }""",
            code,
        )
        output = self.page.locator(".jp-Cell-outputArea").first
        assert "Traceback (most recent call last)" not in (text := output.inner_text()), text
        return output

    def ask(self, expression: str, first: str = "") -> object:
        """The value of an expression in the kernel, through JSON, after running `first`. The page stays as it is."""
        reply = self.page.evaluate(
            """async ([code, value]) => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                const request = { code, store_history: false, user_expressions: { value } };
                return (await kernel.requestExecute(request).done).content;
            }""",
            [first, f"__import__('json').dumps({expression}).encode().hex()"],
        )
        answer = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        assert answer["status"] == "ok", f"{answer['ename']}: {answer['evalue']}"
        return json.loads(bytes.fromhex(answer["data"]["text/plain"].strip("'")))

    def restart(self) -> None:
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.page.wait_for_function(IS_IDLE)

    def point_at(self, output: Locator, x: float, y: float) -> tuple[float, float]:
        """Where on the page a pixel of a 1280x800 desktop's live picture is."""
        picture = output.get_by_alt_text("The desktop")
        expect(picture).to_be_visible()
        box = picture.bounding_box()
        return box["x"] + x * box["width"] / 1280, box["y"] + y * box["height"] / 800

    def click_control(self, output: Locator, label: str) -> None:
        """Click, on the live picture, a control of the sandbox that the kernel calls `desk`."""
        left, top, right, bottom = self.ask(f"desk.truth()['controls'][{label!r}]")
        self.page.mouse.click(*self.point_at(output, (left + right) / 2, (top + bottom) / 2))

    def expect_whole(self, panel: Locator) -> None:
        """It fits a laptop's page, wherever earlier clicks have scrolled the notebook to."""
        self.page.locator(".jp-WindowedPanel-outer").evaluate("(notebook) => notebook.scrollTo(0, 0)")
        expect(panel).to_be_in_viewport(ratio=1)

    def set_theme(self, shade: str) -> None:
        """The shade is Light or Dark."""
        name = f"JupyterLab {shade}"
        self.page.evaluate("(theme) => jupyterapp.commands.execute('apputils:change-theme', { theme })", name)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def photograph(self, name: str) -> None:
        """Keep the page in both themes, if MEMW_SCREENSHOTS names a folder."""
        if folder := os.environ.get("MEMW_SCREENSHOTS"):
            for shade in ("Dark", "Light"):
                self.set_theme(shade)
                self.page.screenshot(path=Path(folder, f"{name}-{shade.lower()}.png"))


@pytest.fixture(scope="package")
def lab_url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The address of an empty notebook, on a server that reads none of the user's settings."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    (home / "root").mkdir()
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata=kernel)
    nbformat.write(notebook, home / "root/test.ipynb")
    for plugin, settings in QUIET_SETTINGS.items():
        path = home / f"config/lab/user-settings/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    folders = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
    env = {**os.environ, **folders, "IPYTHONDIR": str(home / "ipython"), "JUPYTER_TOKEN": token}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *(
            "--expose-app-in-browser",
            "--JupyterNotebookApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--LabApp.news_url=None",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=home / "root", env=env, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE
        while "is running at" not in (said := (home / "log").read_text()):
            assert server.poll() is None and time.monotonic() < deadline, f"JupyterLab did not start:\n{said}"
            time.sleep(0.1)
        port = json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/test.ipynb?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(30)
        finally:
            server.kill()


@pytest.fixture(scope="package")
def open_lab(lab_url: str) -> Iterator[Lab]:
    expect.set_options(timeout=PATIENCE * 1000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(lab_url)
        page.wait_for_function(IS_IDLE)
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        yield Lab(page)


@pytest.fixture
def lab(open_lab: Lab) -> Iterator[Lab]:
    """Mark its tests `needs("chromium")`. An uncaught error in a widget's script fails the test."""
    open_lab.script_errors.clear()
    yield open_lab
    assert not [error for error in open_lab.script_errors if "blob:" in error]
