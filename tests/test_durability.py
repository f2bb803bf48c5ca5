"""Kills, full disks, damage, and several users of one folder. test_memory.py has more, on real screens."""

import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import tiny
from tiny import contents, frame, holds, tiny_screens  # noqa: F401

import memw_nb as mw
from memw_nb.errors import FormatError
from memw_nb.memory import erasure, schema

TESTS = Path(__file__).parent
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


@pytest.fixture
def folder(tmp_path):
    with tiny.memory(tmp_path / "memory") as memory:
        memory.add(tiny.session(0))
    return memory.path


def assert_whole(memory, steps):
    assert len(memory) == steps
    assert memory._store.one("PRAGMA integrity_check") == "ok"
    for step in (step for session in memory.sessions for step in session.steps):
        assert memory.recall(step.before.image)[0].step.before == step.before


@contextmanager
def files_no_larger_than(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@linux_only
def test_kills_at_random_moments_lose_nothing():
    command = [sys.executable, TESTS.parent / "benchmarks" / "kills.py", "--quick"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "0 faults" in result.stdout


@linux_only
@pytest.mark.parametrize("size", [20, 5_000, 60_000, 150_000, 300_000])
@pytest.mark.parametrize("call", ["add", "merge"])
def test_a_full_disk_gives_an_error_and_leaves_the_store_whole(folder, size, call):
    session, other = tiny.session(10, 20), tiny.memory()
    other.add(session)
    given = session if call == "add" else other
    with tiny.memory(folder) as memory:
        with pytest.raises(mw.MemwError, match="Cannot write"), files_no_larger_than(size):
            getattr(memory, call)(given)
        assert_whole(memory, 3)
        assert not list(folder.rglob("*.partial"))
    with tiny.memory(folder) as memory:
        getattr(memory, call)(given)
        assert_whole(memory, 23)


def test_a_delete_that_is_cut_short_is_completed_on_opening(folder, monkeypatch):
    def fail(store):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, tiny.memory(folder) as memory:
        patch.setattr(erasure, "_remove_files", fail)
        with pytest.raises(mw.MemwError, match="may still hold the old content"):
            memory.delete(1)
    assert holds(folder, frame(0).key)
    with tiny.memory(folder) as memory:
        assert_whole(memory, 2)
        assert not holds(folder, frame(0).key)


def test_emptying_the_log_waits_for_another_kernel_that_does_the_same(folder):
    with closing(schema.connect(folder)) as own, closing(schema.connect(folder)) as other, ThreadPoolExecutor() as pool:
        own.execute("BEGIN IMMEDIATE")
        own.execute("INSERT INTO meta VALUES ('mark', 1)")
        rival = pool.submit(schema.empty_log, other)
        time.sleep(0.5)  # it now holds the log's lock, and waits for this writer
        own.execute("COMMIT")
        schema.empty_log(own)
        rival.result()
        assert [log.stat().st_size for log in folder.glob("*-wal")] == [0]


def test_another_store_s_index_is_not_believed(folder, tmp_path):
    with tiny.memory(tmp_path / "other") as other:
        other.add(tiny.session(50))
    (other.path / "index.faiss").replace(folder / "index.faiss")
    with tiny.memory(folder) as memory:
        assert_whole(memory, 3)
        assert memory.recall(frame(1))[0].score > 0.99


def test_encoding_again_survives_a_damaged_image_and_names_it(folder):
    next(folder.rglob(f"{frame(1).key}.png")).write_bytes(b"junk")
    with pytest.warns(UserWarning, match=frame(1).key) as warned:
        memory = mw.Memory(folder, encoder=tiny.Encoder("wide", 32))
    with memory:
        assert len(warned) == 1
        assert {len(row[0]) for row in memory._store.rows("SELECT embedding FROM frames")} == {4 * 32}
        assert [memory.recall(frame(number))[0].position for number in range(3)] == [0, 1, 2]


def test_a_vector_made_while_another_kernel_changes_the_encoder_is_not_kept(folder):
    class Overtaken(tiny.Encoder):
        def encode(self, frame, tokens):
            mw.Memory(folder, encoder=tiny.Encoder("wide", 32)).close()
            return super().encode(frame, tokens)

    with mw.Memory(folder, encoder=Overtaken()) as memory:
        with pytest.raises(mw.MemwError, match="has since been encoded"):
            memory.add(tiny.session(10))
        assert {len(row[0]) for row in memory._store.rows("SELECT embedding FROM frames")} == {4 * 32}


def test_two_processes_make_one_store_and_add_and_delete_at_once(tmp_path):
    code = """
import sys, tiny
tiny.reading.tokenise = tiny.tokenise
tiny.memory().close()
print(flush=True)
input()
with tiny.memory(sys.argv[1]) as memory:
    for number in range(6):
        memory.add([tiny.session(10 * number, id=f"shared {number}"), own := tiny.session(10 * number + 2)])
        if number % 2:
            memory.delete(own)
"""
    command, pipe = [sys.executable, "-c", code, tmp_path], subprocess.PIPE
    children = [subprocess.Popen(command, cwd=TESTS, stdin=pipe, stdout=pipe, stderr=pipe) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        os.write(child.stdin.fileno(), b"\n")
    assert [(child.communicate(timeout=120)[1].decode(), child.returncode) for child in children] == [("", 0)] * 2
    with tiny.memory(tmp_path) as memory:
        assert_whole(memory, (6 + 2 * 3) * 3)


def test_while_another_kernel_writes_reading_works_and_writing_says_why_not(folder, monkeypatch):
    monkeypatch.setattr(schema, "PATIENCE", 0.05)
    with tiny.memory(folder) as first, first._store.writing(), tiny.memory(folder) as second:
        assert_whole(second, 3)
        with pytest.raises(mw.MemwError, match="another program is writing"):
            second.pin(1)


def test_threads_share_a_memory(folder):
    with tiny.memory(folder) as memory, ThreadPoolExecutor(4) as pool:

        def work(number):
            memory.add([kept := tiny.session(10 * number), doomed := tiny.session(10 * number + 3)])
            memory.verdict(1, True)
            memory.delete(doomed)
            return memory.recall(kept.steps[0].before, k=9)[0].session == kept.id

        assert all(pool.map(work, range(1, 13)))
        assert_whole(memory, 3 + 12 * 3)
        assert memory.table().successes[1] == 12


def test_a_newer_format_is_neither_read_nor_merged(folder):
    with closing(sqlite3.connect(folder / "memory.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = contents(folder)
    for call in (lambda: tiny.memory(folder, read_only=True), lambda: tiny.memory().merge(folder)):
        with pytest.raises(FormatError, match=r"format 99.*Upgrade"):
            call()
    assert contents(folder) == before
