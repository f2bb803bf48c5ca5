"""Every lesson runs once, from a copy of its folder. Each exercise is checked as it is stored, and then solved.

An exercise is three cells with the ids NAME-exercise, NAME-check and NAME-solution. The last is folded Markdown.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
PASSWORD = "demo-password"
each_lesson = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

# What the prose says of the outputs. It runs in the lesson's own kernel, after the cell with that id.
CLAIMS = {
    "01_tour": {
        "run": "assert run.status == 'done', run.reason",
        "states": "assert len(states) >= 5, states",
        "result": "assert len(pd.read_excel(report)) > 0",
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
        "score": "assert agreement(states) > 0.8",
        "resnet": "assert agreement(by_resnet) < agreement(by_tokens) - 0.1",
        "unrefined": "assert agreement(unrefined) < agreement(states) and len(unrefined) > 1.4 * len(states)",
        "identify": "assert known is not None and unknown is None",
    },
    "05_recall_and_runs": {
        "by-screen": "assert all(hit.score >= 0.5 for hit in hits)",
        "unknown": "assert strangers[0].score < 0.5",
        "ambiguous": "assert {hit.position for hit in by_screen} == {0, 2, 4}",
        "by-sequence": "assert by_sequence[0].position == 2",
        "resume": "assert run.status == 'done', run.reason",
        "stuck": "assert stuck.status == 'stuck', stuck.reason",
    },
    "06_writing_policies": {
        "first-run": "assert run.status == 'done' and desk.truth()['settings'][BACKUP], run.reason",
        "interrupted": "assert run.status == 'stuck', run.reason",
        "guard": "assert run.status == 'needs_approval' and len(desk.truth()['customers']) == 40, run.reason",
        "evaluate": "assert (list(scores.right), list(scores.wrong)) == ([1, 0.5], [0, 0.5]), scores.trials",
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
        "train": "curve = policy.losses.imitation.dropna(); assert curve[-20:].mean() < 0.7 * curve[:20].mean()",
        "ablation": "right = scores.right.droplevel(1); assert right.idxmax().startswith('both'), right",
        "run": "assert run.status == 'done' and 'Porto' in str(desk.truth()['customers']), run.reason",
        "control": "panel.resume(); panel.wait(); assert 'Software update' in panel.run.reason, panel.run",
    },
}
RUN_AGAIN = "first_desk = desk\n{}\nassert repr(first_desk) == '<Sandbox, closed>', 'running this cell again leaks'"


def exercises(notebook: NotebookNode) -> list[str]:
    return [cell.id.removesuffix("-exercise") for cell in notebook.cells if cell.id.endswith("-exercise")]


def solution(cell: NotebookNode) -> str:
    (code,) = re.findall(r"^```python\n(.*?)\n```$", cell.source, re.DOTALL | re.MULTILINE)
    return code


def with_solutions_and_claims(path: Path) -> NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    stored, claims = {cell.id: cell for cell in notebook.cells}, CLAIMS[path.stem]
    assert claims.keys() <= stored.keys()
    notebook.cells = []
    if "train" in stored:
        assert '"lesson"' in stored["train"].source
        stored["train"].source = stored["train"].source.replace('"lesson"', '"tiny"')
    for name, cell in stored.items():
        notebook.cells.append(cell)
        if name in claims:
            notebook.cells.append(new_code_cell(claims[name]))
        if name.endswith("-solution"):
            exercise = name.removesuffix("-solution")
            check = new_code_cell(stored[f"{exercise}-check"].source, id=f"{exercise}-solved")
            notebook.cells += [new_code_cell(solution(cell)), check]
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
    for name in exercises(notebook):
        start = ids.index(f"{name}-exercise")
        assert ids[start + 1 : start + 3] == [f"{name}-check", f"{name}-solution"]
        assert notebook.cells[start + 2].source.startswith("<details>")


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
def test_it_runs_and_each_check_tells_unsolved_from_solved(path, tmp_path):
    shutil.copy(FOLDER / "exercises.py", tmp_path)
    notebook = with_solutions_and_claims(path)
    headless = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute(env=headless)

    shown = {cell.id: cell.get("outputs", []) for cell in notebook.cells}
    for name in exercises(notebook):
        hint, praise = (shown[f"{name}-{stage}"][-1].data["text/plain"] for stage in ("check", "solved"))
        assert hint.startswith("Not yet.") and "Error" not in hint, f"{name}, unsolved: {hint}"
        assert praise.startswith("Right."), f"{name}, solved: {praise}"
    outputs = [output for cell_outputs in shown.values() for output in cell_outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert [output.evalue for output in outputs if output.output_type == "error"] == []  # a broken _repr_html_
    assert PASSWORD not in json.dumps([outputs, notebook.metadata])
    assert {file.name for file in tmp_path.iterdir()} <= {"exercises.py", "__pycache__"}
