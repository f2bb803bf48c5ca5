"""Every notebook runs from top to bottom, once, and is stored without outputs."""

import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
PASSWORD = "demo-password"

# Run in the notebook's own kernel, after its last cell. "{cell_id}" stands for that cell's code.
CHECKS = {
    "01_tour": """
assert run.status == "done", run.reason
assert len(pd.read_excel(report)) > 0
assert len(states) >= 5, states

panel.step()
panel.wait()
assert (panel.run.status, len(panel.run.steps)) == ("paused", 1), panel.run.reason

first_desk = desk
{sandbox}
assert repr(first_desk) == "<Sandbox, closed>", "running the first cell again leaks a process"
""",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_is_stored_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert [cell.id for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")] == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_without_warnings_and_shows_no_secret(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    sources = {cell.id: cell.source for cell in notebook.cells}
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS.get(path.stem, "").format_map(sources)))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert [output.evalue for output in outputs if output.output_type == "error"] == []  # a broken _repr_html_
    assert PASSWORD not in json.dumps([outputs, notebook.metadata])
