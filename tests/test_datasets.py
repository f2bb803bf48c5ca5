"""The example data, and the command that copies the lessons."""

import subprocess
import sys

import pytest
from sklearn.metrics import adjusted_rand_score

import memw_nb as mw
from memw_nb import datasets
from memw_nb.bundled import bundled
from memw_nb.cli import main
from memw_nb.perception import screen as screens
from memw_nb.perception import tokenise
from memw_nb.perception.cache import Recent
from memw_nb.perception.records import row_keys


@pytest.fixture
def unread(monkeypatch):
    """As in a fresh kernel, and without costing later tests the screens that were read for them."""
    monkeypatch.setattr(Recent, "_all", [])
    monkeypatch.setattr(tokenise, "_tokens", Recent(2000))
    monkeypatch.setattr(screens, "_embeddings", Recent(2000))


def test_the_sessions_are_ordinary_ones_with_a_truth_for_each_frame():
    sessions, truth = mw.datasets.sessions(), mw.datasets.truth()
    assert {s.task for s in sessions} == {"export report", "move customer", "change settings", "delete customer"}
    assert {s.success for s in sessions} == {True, False}
    assert {frame.key for s in sessions for frame in s.frames} == set(truth.index)
    assert truth.index.is_unique
    assert list(truth.columns) == ["state", "theme", "scale", "release"]
    [loaded] = mw.load(bundled("datasets") / "sessions" / sessions[1].id)
    assert loaded.steps == sessions[1].steps
    assert loaded.frames[0].size == sessions[1].frames[0].size


def test_the_data_is_small_and_holds_no_password():
    files = [file for file in bundled("datasets").rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    assert sum(file.stat().st_size for file in files) < 6_000_000
    memory = mw.datasets.memory()
    assert memory.search("demo-password").empty
    assert memory.search("wrong-guess").empty
    assert memory.table().trusted.all()


def test_the_first_map_needs_no_ocr_no_torch_and_no_umap():
    code = (
        "import sys, memw_nb as mw; mw.explore(mw.datasets.states()); "
        "[mw.perceive(frame) for session in mw.datasets.sessions() for frame in session.frames]; "
        "print(*sorted({'torch', 'umap', 'rapidocr', 'onnxruntime', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_stored_states_are_close_to_the_true_ones():
    states = mw.datasets.states()
    true = mw.datasets.truth().state[[frame.key for frame in states.frames]]
    assert adjusted_rand_score(true, states.labels) > 0.8
    assert states.graph.edges


def test_edits_of_states_are_kept_in_their_memory_alone():
    memory = mw.datasets.memory()
    states = mw.datasets.states(memory)
    states.rename(0, "front door")
    states.split([0], "empty form")
    again = mw.datasets.states(memory)
    assert [again[label].name for label in again.labels] == [states[label].name for label in states.labels]
    assert "front door" not in [state.name for state in mw.datasets.states()]


def test_another_memory_is_discovered_anew():
    assert len(mw.datasets.states(mw.Memory())) == 0
    with pytest.raises(TypeError, match="list"):
        mw.datasets.states(mw.datasets.sessions())


@pytest.mark.parametrize("changed", [{"encoder": "tokens-0"}, {"tokens_version": 0}])
def test_data_of_another_encoder_is_encoded_again(unread, monkeypatch, changed):
    stored = datasets._encoded()
    stale = stored | changed | {"embeddings": -stored["embeddings"]}
    monkeypatch.setattr(datasets, "_encoded", lambda: stale)
    frame = mw.datasets.sessions()[0].frames[0]
    # If this fails, perception has changed: run datasets/build.py.
    assert mw.perceive(frame).embedding @ stored["embeddings"][stored["keys"].index(frame.key)] > 0.98


def test_notebooks_are_copied_and_nothing_is_overwritten(tmp_path, capsys):
    folder = tmp_path / "记忆 1" / "lessons"
    assert main(["notebooks", str(folder)]) == 0
    assert (folder / "01_tour.ipynb").read_bytes() == (bundled("notebooks") / "01_tour.ipynb").read_bytes()
    (folder / "01_tour.ipynb").write_text("mine")
    assert main(["notebooks", str(folder)]) == 0
    assert "Kept your" in capsys.readouterr().out
    assert main(["notebooks", str(folder / "01_tour.ipynb")]) == 1
    assert "is a file" in capsys.readouterr().err
    assert (folder / "01_tour.ipynb").read_text() == "mine"


def test_a_dialog_is_found_in_every_look_and_is_in_no_row_behind_it():
    screens = [mw.perceive(frame) for session in mw.datasets.sessions() for frame in session.frames]
    editing = [(screen, screen.find("Cancel")) for screen in screens if screen.find("Edit customer")]
    assert len(editing) > 10
    assert all(screen.dialog and row_keys(screen, cancel) == [] for screen, cancel in editing)
