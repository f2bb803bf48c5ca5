"""`memw doctor`, on a sound installation and on broken ones."""

import json

import pytest

from memw_nb.cli import doctor, main
from memw_nb.perception.vision import WEIGHTS_VARIABLE


@pytest.fixture
def examine(monkeypatch, capsys):
    """Run the command with some of its checks, without a display; gives the exit code and the output."""
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(variable, raising=False)

    def examine(*names):
        monkeypatch.setattr(doctor, "CHECKS", {name: doctor.CHECKS[name] for name in names})
        return main(["doctor"]), capsys.readouterr().out

    return examine


@pytest.mark.parametrize(
    "name", ["weights", "torch with faiss", "sandbox", "perception", "widgets", "state map", "meaning"]
)
def test_a_sound_installation_passes(name):
    assert getattr(doctor, name.replace(" ", "_"))()


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_missing_display_is_only_a_note(examine):
    code, said = examine("permissions", "display")
    assert code == 0
    assert "note   There is no display" in said
    assert "The lessons can run" in said


def test_missing_weights_are_a_fault_with_a_remedy(examine, monkeypatch, tmp_path):
    for variable, value in {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", WEIGHTS_VARIABLE: ""}.items():
        monkeypatch.setenv(variable, value)
    code, said = examine("weights", "permissions")
    assert code == 1
    assert all(words in said for words in ("FAULT", WEIGHTS_VARIABLE, "permissions", "Mend weights"))


def test_a_library_that_kills_its_process_is_a_fault_with_a_remedy(examine, monkeypatch, tmp_path):
    (tmp_path / "torch.py").write_text("import os; os.write(2, b'OMP: Error #15'); os._exit(134)")
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    code, said = examine("torch with faiss", "sandbox")
    assert code == 1
    assert all(words in said for words in ("OMP: Error #15", "an OpenMP of its own", "libEGL.so.1", "libegl1"))


def test_a_disabled_extension_is_named(monkeypatch, tmp_path):
    (tmp_path / "labconfig").mkdir()
    (tmp_path / "labconfig" / "page_config.json").write_text(json.dumps({"disabledExtensions": {"anywidget": True}}))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path))
    with pytest.raises(doctor.MemwError, match="labextension enable anywidget"):
        doctor.widgets()
