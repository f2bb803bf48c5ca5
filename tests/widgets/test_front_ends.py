"""Notebook 7, and a kernel that no Jupyter server started."""

import json
import os
import re
import subprocess
import sys

import pytest
from jupyter_client import BlockingKernelClient
from playwright.sync_api import expect

PANELS = """
import memw_nb as mw
desk, memory = mw.Sandbox(start="dashboard"), mw.Memory()
panel = mw.teach(desk, memory, "look")
panel"""
HEADLESS = """
import memw_nb as mw
with mw.Sandbox(start="dashboard") as desk:
    panel = mw.teach(desk, mw.Memory(), "look")
    left, top, right, bottom = desk.truth()["controls"]["Reports"]
    panel.do(mw.Click((left + right) // 2, (top + bottom) // 2))
    print(len(panel.session), desk.truth()["state"])
    panel.close()
    panel.wait()
mw.LocalDesktop()"""


@pytest.mark.needs("chromium")
def test_the_panels_work_in_notebook_7(lab, lab_url):
    page = lab.page.context.browser.new_page(viewport=lab.page.viewport_size)
    page.goto(lab_url.replace("/lab/tree/", "/notebooks/"))
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")
    assert page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    notebook = type(lab)(page)
    output = notebook.show(PANELS)
    notebook.click_control(output, "Reports")
    expect(output.locator(".memw-understood")).to_contain_text("'Reports'")
    output.get_by_role("button", name="Add to memory").click()
    expect(output).to_contain_text("now knows")
    notebook.show("desk.reset(start='dashboard')\npanel = mw.control(mw.Agent(memory, desk), 'look')\npanel")
    output.get_by_role("button", name="Step").first.click()
    expect(output.get_by_role("status")).to_have_text("done")
    expect(notebook.show("panel.close(); desk.close(); mw.review(memory)")).to_contain_text("click the text 'Reports'")
    expect(notebook.show("mw.explore(memory)").locator(".memw-gallery img")).to_have_count(2)
    page.close()


ALL_PANELS = """
import time, memw_nb as mw
from memw_nb.display import progress
for _ in progress(range(4), "Waiting"):
    time.sleep(0.5)
memory, desk = mw.datasets.memory(), mw.Sandbox(start="dashboard")
panel = mw.control(mw.Agent(memory, desk), "change settings")
display(panel, mw.review(memory), mw.explore(mw.datasets.states()))"""


@pytest.mark.needs("chromium")
def test_the_panels_come_back_after_the_page_is_reloaded(lab):
    output = lab.show(ALL_PANELS)
    for is_reloaded in (False, True):
        expect(output.get_by_alt_text("The desktop")).to_be_visible()
        expect(output.get_by_alt_text("The step's screen")).to_be_attached()
        expect(output.locator(".memw-gallery img").first).to_be_attached()
        expect(output).not_to_contain_text(re.compile("Error|Waiting"))
        if not is_reloaded:
            lab.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
            lab.page.reload()
    output.get_by_role("button", name="Step").first.click()
    expect(output.locator(".memw-history li")).to_have_count(1)
    lab.photograph("reloaded")
    lab.ask("None", first="panel.close(); panel.wait(); desk.close()")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_kernel_in_a_process_tree_of_its_own_needs_no_display(tmp_path, wait_until):
    file, said = tmp_path / "kernel.json", []
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "JPY_PARENT_PID"}
    launch = ["setsid", "--fork", sys.executable, "-m", "ipykernel_launcher", "--ip=127.0.0.1", "-f", file]
    subprocess.run(launch, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"), 60)
    client = BlockingKernelClient()
    client.load_connection_info(json.loads(file.read_text()))
    client.start_channels()
    try:
        client.wait_for_ready(60)
        reply = client.execute_interactive(HEADLESS, timeout=120, output_hook=lambda m: said.append(m["content"]))
    finally:
        client.shutdown(reply=True, timeout=30)
        client.stop_channels()
    assert "1 reports" in "".join(each.get("text", "") for each in said)
    assert "There is no display" in reply["content"]["evalue"]
