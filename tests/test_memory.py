"""The store, and recall from it."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import memw_nb as mw
from memw_nb.display import notice, progress
from memw_nb.errors import FormatError
from memw_nb.memory.steps import credit

OPEN_REPORTS, OPEN_PERIODS, EXPORT, SAVE, EXIT = 5, 6, 8, 12, 13
"""Positions in the daily job. OPEN_PERIODS, EXPORT and EXIT all start from the Reports page."""


class Thumbnails:
    """An encoder that counts its work, and can be interrupted."""

    def __init__(self, name, stop_after=None):
        self.name, self.stop_after, self.seen = name, stop_after, []

    def encode(self, frame, tokens):
        if len(self.seen) == self.stop_after:
            raise KeyboardInterrupt
        self.seen.append(frame.key)
        return np.asarray(frame.image.convert("L").resize((8, 5)), float).ravel() + 1


@pytest.fixture
def folder(export_session, tmp_path):
    """A closed store of the daily job."""
    with mw.Memory(tmp_path / "记忆 1") as memory:
        memory.add(export_session)
    return memory.path


@pytest.fixture
def memory(export_session):
    with mw.Memory() as memory:
        memory.add(export_session)
        yield memory


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def in_new_process(code, *arguments):
    command = [sys.executable, "-c", f"import os, sys, memw_nb as mw\n{code}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_store_reopens_with_all_that_it_was_given(folder, export_session):
    with mw.Memory(str(folder)) as memory:
        [session] = memory.sessions
        assert (len(memory), memory.tasks) == (14, ["export report"])
        assert (session.id, session.steps) == (export_session.id, export_session.steps)
        assert session.steps[3].before.image.tobytes() == export_session.steps[3].before.image.tobytes()
        assert memory.recall(export_session.steps[OPEN_REPORTS].before)[0].position == OPEN_REPORTS


def test_a_screen_is_recalled_under_another_look(memory, sandbox):
    sandbox.reset(start="dashboard", theme="dark", scale=1.25, position=(20, 20), seed=5)
    first, *others = hits = memory.recall(sandbox.screenshot(), k=3)
    assert (len(hits), first.position, first.task, first.value) == (3, OPEN_REPORTS, "export report", 0.5)
    assert first.score >= 0.5 > max(hit.score for hit in others)
    assert first.match.same


def test_an_unknown_screen_scores_under_a_half(memory, sandbox):
    sandbox.reset(start="settings")
    assert memory.recall(sandbox.screenshot())[0].score < 0.5


@pytest.mark.parametrize("end", [OPEN_PERIODS, EXPORT, EXIT])
def test_the_last_steps_tell_visits_to_one_page_apart(memory, export_session, end):
    steps = export_session.steps
    best = memory.recall([*steps[end - 3 : end], steps[end].before], k=2)[0]
    assert best.position == end
    assert list(best.stretch) == steps[end - 3 : end + 1]


def test_a_stretch_aligns_over_a_missing_step_and_an_extra_one(memory, export_session):
    steps = export_session.steps
    skipping = memory.recall([steps[4], steps[5], steps[7], steps[8]])[0]
    assert list(skipping.stretch) == steps[4:9]
    straying = memory.recall([steps[5], steps[6], steps[0], steps[7], steps[8]])[0]
    assert list(straying.stretch) == steps[5:9]
    assert 0.5 < straying.score < 1


def test_recall_keeps_to_its_scope(memory, export_session):
    other = mw.Session("log in", export_session.steps[:5], app="Sales")
    screen = other.steps[0].before
    assert memory.recall(screen, task="log in") == []
    memory.add(other)
    for query in (screen, other.steps[:3]):
        for scope in ({"task": "log in"}, {"app": "Sales"}, {"session": other}, {"session": other.id}):
            assert [hit.session for hit in memory.recall(query, k=50, **scope)] == [other.id] * 5
        assert memory.recall(query, task="export report", app="Sales") == []


def test_repeats_do_not_crowd_out_other_steps(memory, export_session):
    memory.add(mw.Session("export report", export_session.steps) for _ in range(5))
    hits = memory.recall(export_session.steps[EXPORT].before, k=3)
    assert {hit.position for hit in hits} == {OPEN_PERIODS, EXPORT, EXIT}


def test_value_orders_equal_matches_and_failures_are_marked(export_session):
    screen, memory = export_session.steps[0].before, mw.Memory()
    for keys, success in (("f1", False), ("f2", None), ("f3", None)):
        memory.add(mw.Session("help", [mw.Step(screen, mw.Key(keys))], success=success))
    credit(memory._store, int(memory.table().index[-1]), success=True)
    found = [(hit.step.action.keys, hit.value, hit.failed) for hit in memory.recall(screen)]
    assert found == [("f3", 0.625, False), ("f2", 0.5, False), ("f1", 0.1, True)]


def test_an_empty_memory_recalls_nothing(export_session):
    memory = mw.Memory()
    assert memory.recall(export_session.steps[0].before) == memory.recall(export_session.steps[:2]) == []
    assert memory.table().empty
    assert "0 steps" in memory._repr_html_()


def test_a_session_is_added_once_and_may_grow_but_not_change(export_session):
    memory, session = mw.Memory(), mw.Session("log in", export_session.steps[:2])
    memory.add([session, session])
    assert len(memory) == 2
    session.steps += export_session.steps[2:5]
    memory.add(session)
    assert memory.recall(session.steps[2:])[0].position == 4
    session.steps.reverse()
    with pytest.raises(mw.MemwError, match="in this memory already"):
        memory.add(session)
    assert memory.sessions[0].steps == export_session.steps[:5]


def test_trust_does_not_travel_in_a_session(memory, export_session, tmp_path):
    assert memory.table().trusted.all()
    loaded, other = mw.load(export_session.save(tmp_path / "demo")), mw.Memory()
    other.add(loaded + memory.sessions)
    assert not other.table().trusted.any()
    other.add(loaded, trusted=True)
    assert other.table().trusted.all()


def test_a_copy_is_on_its_own(folder, export_session):
    with mw.Memory(folder) as memory:
        twin = memory.copy()
        twin.add(mw.Session("log in", export_session.steps[:5]))
        assert (len(memory), len(twin)) == (14, 19)
    assert twin.recall(export_session.steps[0].before)[0].step.before.image.size == (1280, 800)


def test_memory_and_hits_show_themselves(memory, export_session):
    memory.add(mw.Session("<script>", export_session.steps[:1]))
    hits = memory.recall(export_session.steps[0].before, k=3)
    for html, pictures in ((memory._repr_html_(), 2), (hits._repr_html_(), 3)):
        assert html.count("<img") == pictures
        assert "&lt;script&gt;" in html
    assert "score 1.00" in hits[0]._repr_html_()
    assert list(hits.table().score) == [hit.score for hit in hits]


def test_misuse_is_named(memory, export_session):
    with pytest.raises(TypeError, match=r"mw\.load\(path\)"):
        memory.add("demo")
    with pytest.raises(ValueError, match="k must be"):
        memory.recall(export_session.steps[0], k=0)
    with pytest.raises(ValueError, match="at least one step"):
        memory.recall([])
    memory.close()
    with pytest.raises(mw.MemwError, match="closed"):
        memory.recall(export_session.steps[0])
    assert "closed" in memory._repr_html_()


def test_nothing_is_encoded_again_after_a_restart_and_an_add_outlives_its_process(folder):
    code = """
from memw_nb.perception import tokenise
tokenise.tokenise = mw.TokenEncoder.encode = None  # any encoding now fails
memory = mw.Memory(sys.argv[1])
steps = memory.sessions[0].steps
memory.add(mw.Session("again", steps))
assert memory.recall(steps[5].before.image)[0].position == memory.recall(steps[3:6])[0].position == 5
from sklearn.decomposition import PCA
assert mw.discover(memory, reducer=PCA(2)).identify(steps[5].before.image)
os._exit(7)
"""
    result = in_new_process(code, folder)
    assert result.returncode == 7, result.stderr
    with mw.Memory(folder) as memory:
        assert (len(memory), memory.tasks) == (28, ["export report", "again"])


def test_an_interrupted_add_resumes(export_session, tmp_path):
    encoder = Thumbnails("interrupted", stop_after=4)
    with mw.Memory(tmp_path, encoder=encoder) as memory, pytest.raises(KeyboardInterrupt):
        memory.add(export_session)
    encoder.stop_after = None
    with mw.Memory(tmp_path, encoder=encoder) as memory:
        # The frames are in the store, and not merely in this process's caches.
        assert (len(memory), len(list(tmp_path.glob("images/*/*.png")))) == (0, 4)
        memory.add(export_session)
        assert len(memory) == 14
    assert sorted(encoder.seen) == sorted({frame.key for frame in export_session.frames})


def test_another_encoder_encodes_the_store_again_or_not_at_all(folder, export_session):
    screen = export_session.steps[OPEN_REPORTS].before
    with pytest.raises(KeyboardInterrupt):
        mw.Memory(folder, encoder=Thumbnails("halfway", stop_after=3))
    with mw.Memory(folder) as old:
        assert old.recall(screen)[0].position == OPEN_REPORTS
        with mw.Memory(folder, encoder=Thumbnails("thumbnails")) as new:
            assert new.recall(screen)[0].position == OPEN_REPORTS
        with pytest.raises(mw.MemwError, match="has since been encoded with 'thumbnails'"):
            old.recall(screen)
    with pytest.raises(mw.MemwError, match="made with the encoder 'thumbnails'"):
        mw.Memory(folder)


def test_two_kernels_and_their_threads_share_a_folder(folder, export_session):
    with mw.Memory(folder) as first, mw.Memory(folder) as second, ThreadPoolExecutor(4) as pool:

        def add_here_recall_there(number):
            writer, reader = (first, second) if number % 2 else (second, first)
            writer.add(mw.Session(f"task {number}", export_session.steps[:2]))
            return len(reader.recall(export_session.steps[0].before, task=f"task {number}"))

        assert list(pool.map(add_here_recall_there, range(8))) == [2] * 8
        assert len(first) == len(second) == 30


@pytest.mark.parametrize("damage", ["missing", "cut", "flipped", "stale"])
def test_a_bad_index_is_rebuilt(export_session, tmp_path, damage):
    index = tmp_path / "index.faiss"
    with mw.Memory(tmp_path) as memory:
        memory.add(mw.Session("log in", export_session.steps[:2]))
        stale = index.read_bytes()
        memory.add(export_session)
    whole = index.read_bytes()
    index.unlink()
    if damage != "missing":
        flipped = whole[:500] + bytes(byte ^ 0xFF for byte in whole[500:900]) + whole[900:]
        index.write_bytes({"cut": whole[:999], "flipped": flipped, "stale": stale}[damage])
    with mw.Memory(tmp_path) as memory:
        assert memory.recall(export_session.steps[SAVE].before)[0].score > 0.99
    assert index.read_bytes() == whole


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"junk")])
def test_a_damaged_image_costs_that_image_only(folder, export_session, damage):
    frame = export_session.steps[OPEN_REPORTS].before
    damage(next(folder.rglob(f"{frame.key}.png")))
    with mw.Memory(folder) as memory:
        for source in (memory, memory.copy()):
            hits = source.recall(frame, k=2)
            assert hits[0].position == OPEN_REPORTS
            with pytest.raises(FormatError, match=frame.key):
                hits[0].step.before.image.load()
            assert hits._repr_html_().count("<img") == 1
            assert frame.key in hits._repr_html_()


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: run_sql(file, "PRAGMA user_version = 99"), "format 99.*Upgrade"),
        (lambda file: run_sql(file, "PRAGMA application_id = 1"), "another program's"),
        (lambda file: file.write_bytes(b"junk" * 999), "cannot be opened"),
        (lambda file: file.write_bytes(file.read_bytes()[:20_000]), "cannot be opened"),
        (lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\7")), "damaged"),
        (lambda file: file.write_bytes(b""), "is empty"),
        (lambda file: file.unlink(), "no memory.sqlite"),
    ],
)
def test_a_newer_or_damaged_store_is_refused_untouched(folder, damage, cause):
    damage(folder / "memory.sqlite")
    before = contents(folder)
    with pytest.raises(FormatError, match=cause):
        mw.Memory(folder)
    assert contents(folder) == before


def test_a_session_and_a_memory_are_not_taken_for_each_other(folder, tmp_path):
    saved = mw.Session("empty").save(tmp_path / "demo")
    with pytest.raises(FormatError, match=r"use mw\.load"):
        mw.Memory(saved)
    with pytest.raises(FormatError, match="is a file"):
        mw.Memory(saved / "session.json")
    with pytest.raises(FormatError, match=r"mw\.Memory\(path\)"):
        mw.load(folder)


def test_a_recalled_click_is_named_by_its_control(export_session):
    with mw.Memory() as memory:
        memory.add(export_session)
        hits = memory.recall(export_session.steps[SAVE].before)
    assert "click Save" in hits._repr_html_()
    assert "click Save" in list(hits.table().action)


@pytest.mark.parametrize(("terminal", "disabled"), [(True, False), (True, True), (False, False)])
def test_progress_shows_in_a_terminal_and_never_in_a_log(terminal, disabled, monkeypatch, capsys):
    monkeypatch.setenv("TQDM_DISABLE", "1" if disabled else "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    items, shown = [1, 2, 3], terminal and not disabled
    with notice("Compiling"):
        assert list(bar := progress(items, "Encoding")) == items
    assert (bar is not items) == shown
    assert ("Compiling" in capsys.readouterr().err) == shown
