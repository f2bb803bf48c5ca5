"""Every lesson runs from a copy of its folder, each cell twice. Then each exercise is answered wrongly and rightly.

An exercise is three cells with the ids NAME-exercise, NAME-check and NAME-solution. The last is folded Markdown.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

import memw_nb as mw

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
PASSWORD = "demo-password"
each_lesson = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

# What the prose says of the outputs. It runs in the lesson's own kernel, after the cell with that id.
CLAIMS = {
    "01_tour": {
        "ahead": "assert len(mw.datasets.memory().tasks) == 4",
        "record": "assert len(recording.session) == 14",
        "routine": "assert \"set the field 'Path' to {path}\" in repr(mw.routine(memory, TASK))",
        "recall": "hits = memory.recall(desk.screenshot(), k=3)\n"
        "assert all(hit.score >= 0.5 == hit.value and hit.position > 5 for hit in hits)",
        "run": "assert run.status == 'done', run.reason",
        "next-text": "desk.reset(**TOMORROW, scale=1.25, release=2)\n"
        "other = mw.Agent(memory, desk, learn=False).run(TASK, {'password': password, 'path': 'other.xlsx'})\n"
        "assert other.status == 'done', other.reason",
        "states": "assert len(states) >= 5, states",
        "result": "assert len(pd.read_excel(report)) > 0",
        "keep": "assert mw.Routine(text) == mw.routine(memory, TASK) and \"'Yesterday'\" in text",
        "control": "panel.step(); panel.wait(); assert (panel.run.status, len(panel.run.steps)) == ('paused', 1)",
    },
    "02_capturing_sessions": {
        "record": "assert desk.truth()['state'] == 'dashboard' and login.params == ['user', 'password']",
        "save": "assert loaded.steps == login.steps",
    },
    "03_memory_tokens": {
        "resnet": "assert nearest(by_resnet)['reports light'] == 'customers light'",
        "one-word": "assert one_word > 0.99 > one_look",
        "fused": "assert all(a.split()[0] == b.split()[0] for a, b in nearest(by_tokens).items())",
        "match": "assert same_page.same",
        "mismatch": "assert not other_button.same",
        "locate": "assert found['dark, moved'] and found['relabelled'] is None",
    },
    "04_discovering_states": {
        "score": "assert agreement(states) > 0.95",
        "count-text": "assert frames.groupby('found').state.nunique().max() == 1",
        "resnet": "assert compared.ari.iloc[1] < compared.ari.iloc[0] - 0.1",
        "unrefined": "assert agreement(unrefined) < agreement(states) - 0.05 and len(unrefined) > len(states)",
        "graph": "rates = states.graph.table().set_index(['start', 'action', 'end']).success_rate\n"
        "chance = states.graph.predict('welcome back', 'click Log in')['sales overview']\n"
        "assert chance > rates['welcome back', 'click Log in', 'sales overview']",
        "identify": "assert known is not None and unknown is None",
    },
    "05_recall_and_runs": {
        "by-screen": "assert all(hit.score >= 0.5 for hit in hits)",
        "unknown": "assert strangers[0].score < 0.5",
        "ambiguous": "assert {hit.position for hit in by_screen} == {0, 2, 4}",
        "by-sequence": "assert by_sequence[0].step.action == recording.session.steps[2].action",
        "resume": "assert run.status == 'done', run.reason",
        "stuck": "assert unaided.status == 'stuck' and 'Accept' in unaided.reason, unaided.reason\n"
        "assert desk.truth()['checkboxes']['Back up every night'] and 'Accept' not in desk.truth()['log']",
    },
    "06_writing_policies": {
        "first-run": "assert run.status == 'done' and desk.truth()['settings'][BACKUP], run.reason",
        "interrupted": "assert run.status == 'stuck', run.reason",
        "guard": "assert run.status == 'needs_approval' and len(desk.truth()['customers']) == 40, run.reason",
        "evaluate": "assert (list(scores.right), list(scores.wrong)) == ([1, 0.5], [0, 0.5]), scores.trials",
        "prompt": "assert (first.status, len(prompts)) == ('done', 3), first.reason",
        "remember": "assert 'not approved' in str(mw.routine(learnt, first.task))",
        "again": "assert (second.status, prompts, desk.truth()['settings'][BACKUP]) == ('done', [], True), second",
    },
    "07_memory_life": {
        "practise": "assert (memory.table(kind='demonstration').value > 0.75).all()",
        "consolidate": "assert (len(rules), len(memory)) == (3, 6)",
        "forget": "assert set(would_go.kind) == {'run'}",
        "harm": "assert run.status == 'done' and applied() == [WRONG], run.reason",
        "audit": "assert list(findings.steps) == [list(poisoned.table(session=poison.id).index)]",
    },
    "08_your_own_desktop": {
        "own-run": "assert run.status == 'done' and lamp.is_on, run.reason",
        "load": "assert len(imported) == 3",
        "untrusted": "assert run.status == 'needs_approval', run.reason",
        "last": "import sys; assert not USE_MY_DESKTOP and 'pyautogui' not in sys.modules",
    },
    "09_latent_memory": {
        "branch": "assert \"set the field 'City' to {city}\" in str(mw.routine(memory, run.task))",
        "attention": "assert (len(sessions[0]), ready.tokens(sessions[0]).shape[:2]) == (14, (3, 8))",
        "train": "curve = policy.losses.analogy.dropna(); assert curve[-20:].mean() < 0.7 * curve[:20].mean()",
        "ablation": "assert scores.right['both memories', 'live'] > scores.right['neither', 'live']",
        "offline": "right = offline.right.droplevel(1); assert right['both memories'] > 0.9 > 2 * right.iloc[-1]",
        "run": "assert run.status == 'done' and 'Porto' in str(desk.truth()['customers']), run.reason",
    },
    "10_a_real_chore": {
        "listed": "assert list(zip(parts.name, parts.price)) == shop.parts() and len(parts) == 12",
        "again": "assert [name for name, _ in shop.parts()[12:]] == ['Elm bench', 'Birch tray', 'Yew box', 'Teak peg']",
        "control": "panel.step(); panel.wait(); assert len(panel.run.steps) == 1, panel.run",
    },
}
# Near misses of each exercise, as changes to its solution.
NEAR_MISSES = {
    "unseen": [('"customers"', '"reports"')],
    "changed": [('relabel={"Export": "Delete"}', 'modal="reports"')],
    "written": [("   then 'Settings applied' appears", ""), ("'on'", "'off'")],
    "repair": [("'name' to {name}", "'name' to '{name} {price}'")],
    "backup": [('    recording.click("Apply")\n', "")],
    "tidy": [("name_param(-1", "name_param(1")],
    "private": [("800, 600", "755, 600"), ("800, 600", "800, 570"), ("(700, 240", "(300, 240")],
    "unticked": [('"ticked" not in', '"ticked" in')],
    "encoder": [(' if token.text and "data" not in token.flags', ""), (' and "data" not in token.flags', "")],
    "changes": [
        ("before.changes_to(mw.perceive(desk.screenshot()))", "mw.perceive(desk.screenshot()).changes_to(before)")
    ],
    "kmeans": [("max(range(2, 17), key=ari_with)", "13")],
    "predict": [('"click Log in"', '"click Password"')],
    "merge": [('"wrong user name or password"', '"preferences"')],
    "trustworthy": [(" and not hit.failed", ""), ("hit.score >= 0.5 and ", ""), ("hit.score >= 0.5", "hit.score > 1")],
    "history": [('"customers"', '"reports"')],
    "correct": [('"Accept"', '"Reports"')],
    "page": [('mw.Ask(f"there is no page called {page}")', "mw.Done()")],
    "later": [("return None", "return mw.Done()")],
    "cautious": [("*mw.Agent.DESTRUCTIVE, ", "")],
    "value": [("0.25", "0.5")],
    "pin": [("small.pin(12)", "small.pin(11)")],
    "cure": [("cured.archive(", "cured.pin(")],
    "fence": [('raise mw.DesktopError(f"{action} is beyond the fence")', "return")],
    "trust": [("trusted=True", "trusted=False")],
    "tokens": [("stretches * each", "each")],
    "gain": [('"both memories"', '"neither"')],
    "dearest": [(".astype(float)", "")],
    "missing": [(' if row["name"] not in set(parts.name)', "")],
}
ONLY_ONCE = ("train", "yours", "ablation", "offline", "evaluate")
"""Cells that are slow, and that change nothing which they read."""
RUN_AGAIN = "first_desk = desk\n{}\nassert desk is first_desk and desk.screenshot(), 'the cells below hold the first'"


def exercises(notebook: NotebookNode) -> list[str]:
    return [cell.id.removesuffix("-exercise") for cell in notebook.cells if cell.id.endswith("-exercise")]


def solution(cell: NotebookNode) -> str:
    (code,) = re.findall(r"^```python\n(.*?)\n```$", cell.source, re.DOTALL | re.MULTILINE)
    return code


def with_solutions_and_claims(path: Path) -> NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    stored, claims = {cell.id: cell for cell in notebook.cells}, CLAIMS[path.stem]
    assert claims.keys() <= stored.keys()
    names, notebook.cells = exercises(notebook), []
    if "train" in stored:
        assert '"lesson"' in stored["train"].source
        stored["train"].source = stored["train"].source.replace('"lesson"', '"tiny"')
        stored["yours"].source = stored["yours"].source.replace("count=6", "count=2")
    for name, cell in stored.items():
        notebook.cells.append(cell)
        if cell.cell_type == "code" and name not in ONLY_ONCE:
            notebook.cells.append(new_code_cell(cell.source, id=f"{name}-twice"))
        if name in claims:
            notebook.cells.append(new_code_cell(claims[name]))
    for name in reversed(names):
        right = solution(stored[f"{name}-solution"])
        answers = {f"miss-{i}": right.replace(*change) for i, change in enumerate(NEAR_MISSES[name])}
        for stage, answer in (answers | {"solved": right}).items():
            check = new_code_cell(stored[f"{name}-check"].source, id=f"{name}-{stage}")
            notebook.cells += [new_code_cell(answer), check]
    notebook.cells.append(new_code_cell(RUN_AGAIN.format(stored["sandbox"].source)))
    return notebook


def test_the_workshop_page_links_every_lesson():
    page = (FOLDER.parent / "docs/workshop.md").read_text(encoding="utf-8")
    assert sorted(set(re.findall(r"\.\./notebooks/(\w+)\.ipynb", page))) == [p.stem for p in NOTEBOOKS] == list(CLAIMS)


@each_lesson
def test_it_is_stored_without_outputs_and_with_folded_solutions(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert [cell.id for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")] == []
    ids = [cell.id for cell in notebook.cells]
    assert len(exercises(notebook)) in (2, 3)
    for number, name in enumerate(exercises(notebook), 1):
        start = ids.index(f"{name}-exercise")
        assert any(f"Exercise {number}:" in cell.source for cell in notebook.cells[start - 2 : start])
        assert f"check exercise {number}." in notebook.cells[start + 1].source
        assert ids[start + 1 : start + 3] == [f"{name}-check", f"{name}-solution"]
        assert notebook.cells[start + 2].source.startswith("<details>")


@each_lesson
def test_no_check_holds_a_line_of_its_solution(path):
    stored = {cell.id: cell for cell in nbformat.read(path, as_version=4).cells}
    for name in exercises(nbformat.read(path, as_version=4)):
        given = stored[f"{name}-exercise"].source
        lines = [line.strip() for line in solution(stored[f"{name}-solution"]).splitlines() if line not in given]
        answers = [
            re.sub(r"^(return|[\w, ]+ =) ", "", line) for line in lines if not line.startswith(("print", "desk"))
        ]
        assert [answer for answer in answers if len(answer) > 12 and answer in stored[f"{name}-check"].source] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_the_shop_outlives_an_interrupt_but_not_its_kernel(wait_until):
    code = """
import os, signal, time, urllib.request, shop
own = shop.Shop()
signal.signal(signal.SIGINT, lambda *_: None)
os.killpg(0, signal.SIGINT)
time.sleep(1)
print(urllib.request.urlopen(own.list_page).status, own.list_page.split(":")[2].split("/")[0], flush=True)
own._temporary.cleanup()
os._exit(0)
"""
    command = [sys.executable, "-B", "-c", code]
    kernel = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, start_new_session=True, timeout=120)
    assert kernel.stdout.startswith("200 "), kernel.stderr

    def is_gone():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", int(kernel.stdout.split()[1]))) != 0

    wait_until(is_gone)


@each_lesson
def test_its_solutions_pass_ruff(path):
    notebook = nbformat.read(path, as_version=4)
    stored = {cell.id: cell for cell in notebook.cells}
    for name in exercises(notebook):
        stored[f"{name}-exercise"].source = solution(stored[f"{name}-solution"])
    for verb in (["check"], ["format", "--diff"]):
        command = [sys.executable, "-m", "ruff", *verb, "--no-cache", "--stdin-filename", str(path)]
        ruff = subprocess.run(command, input=nbformat.writes(notebook), capture_output=True, encoding="utf-8")
        assert ruff.returncode == 0, ruff.stdout + ruff.stderr


@each_lesson
@pytest.mark.needs("chromium")
def test_it_runs_and_each_check_tells_right_from_wrong(path, tmp_path):
    helpers = {Path(shutil.copy(file, tmp_path)).name for file in FOLDER.glob("*.py")}
    notebook = with_solutions_and_claims(path)
    headless = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute(env=headless)

    shown = {cell.id: cell.get("outputs", []) for cell in notebook.cells}
    for name in exercises(notebook):
        hint, praise = (shown[f"{name}-{stage}"][-1].data["text/plain"] for stage in ("check-twice", "solved"))
        assert hint.startswith("Not yet.") and "Error" not in hint, f"{name}, unsolved: {hint}"
        assert praise.startswith("Right."), f"{name}, solved: {praise}"
        for i, change in enumerate(NEAR_MISSES[name]):
            verdict = shown[f"{name}-miss-{i}"][-1].data["text/plain"]
            assert verdict.startswith("Not yet.") and "Error:" not in verdict, f"{name}, {change}: {verdict}"
    outputs = [output for cell_outputs in shown.values() for output in cell_outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert [output.evalue for output in outputs if output.output_type == "error"] == []  # a broken _repr_html_
    assert PASSWORD not in json.dumps([outputs, notebook.metadata])
    assert {file.name for file in tmp_path.iterdir()} <= {*helpers, "__pycache__"}


@pytest.mark.needs("Xvfb", "openbox", "xdotool")
def test_the_cells_that_use_the_real_screen_record_a_person_and_repeat_it(tmp_path, monkeypatch, wait_until):
    cells = {cell.id: cell.source for cell in nbformat.read(FOLDER / "08_your_own_desktop.ipynb", 4).cells}
    truth, shown = tmp_path / "truth.json", []

    def app():
        return json.loads(truth.read_text())

    def click(label, page):
        left, top, right, bottom = app()["controls"][label]
        subprocess.run(["xdotool", "mousemove", str((left + right) // 2), str((top + bottom) // 2), "click", "1"])
        wait_until(lambda: app()["state"] == page)

    def record(*args, **options):
        recording = real_record(*args, **options)
        click("Reports", "reports")
        time.sleep(1)
        subprocess.run(["xdotool", "key", "ctrl+shift+F12"])
        return recording

    with mw.VirtualDesktop() as screen:
        command = [sys.executable, "-m", "memw_nb.demo_app", "--start", "dashboard", "--truth", truth]
        screen.launch(command, env={"QT_QPA_PLATFORM": "xcb"})
        wait_until(truth.exists)
        monkeypatch.setenv("DISPLAY", screen.display)
        for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
            monkeypatch.delenv(name, raising=False)
        real_record, names = mw.record, {"mw": mw, "display": shown.append}
        monkeypatch.setattr(mw, "record", record)
        exec(cells["flag"].replace("False", "True").replace("Calculator", "SalesDataProcessor"), names)
        exec(cells["mine"], names)
        click("Dashboard", "dashboard")
        exec(cells["last"], names)
        session, run = shown
        assert (len(session), run.status, app()["state"]) == (1, "done", "reports"), run
