"""Recall among archived steps and repeats, from the exact index and from that of a large store."""

import io
import uuid

import numpy as np
import pytest
from PIL import Image

import memw_nb as mw
from memw_nb.memory import index as indexes
from memw_nb.memory import recall
from memw_nb.memory.index import FILE, FrameIndex
from memw_nb.memory.steps import credit
from memw_nb.perception.encoders import DEFAULT_ENCODER
from memw_nb.perception.screen import Screen, remember
from memw_nb.perception.tokens import Token, normalised
from memw_nb.sessions.frame import stored_frame

SIZE = 64
CENTRES = np.random.default_rng(0).standard_normal((20, SIZE))


@pytest.fixture
def frame():
    """Makes a frame of a state, already encoded. At the default spread, two of them are no repeats."""
    random = np.random.default_rng(1)
    Image.new("RGB", (16, 10)).save(picture := io.BytesIO(), "PNG")

    def frame(state, spread=0.4, button="Save"):
        made = stored_frame(picture.getvalue, "a frame", uuid.uuid4().hex, (800, 600))
        words = ["Monthly reports", "Customers", "Settings", "Invoices", button]
        tokens = tuple(Token("button", word, (10, 40 * i, 90, 40 * i + 16)) for i, word in enumerate(words))
        embedding = normalised(CENTRES[state] + spread * random.standard_normal(SIZE))
        remember(Screen(made, tokens, embedding), DEFAULT_ENCODER)
        return made

    return frame


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(indexes, "LARGE", 60)
    monkeypatch.setattr(indexes, "SCANNED", 30)


@pytest.fixture(params=["small", "large"])
def either_size(request):
    if request.param == "large":
        request.getfixturevalue("large")


def session(task, frames, keys="enter", **details):
    return mw.Session(task, [mw.Step(frame, mw.Key(keys)) for frame in frames], **details)


def ids(hits):
    return [hit.id for hit in hits]


def test_recall_follows_what_another_kernel_archives_restores_and_deletes(either_size, frame, tmp_path):
    frames = [frame(i % 20) for i in range(70)]
    with mw.Memory(tmp_path) as writer, mw.Memory(tmp_path) as reader:
        writer.add(session("browse", frames))
        step = int(writer.table().index[10])

        def found():
            return [step in ids(reader.recall(query, task="browse")) for query in (frames[10], frames[8:11])]

        assert found() == [True, True]
        writer.archive(step)
        assert found() == [False, False]
        assert frames[10] not in [past.before for past in reader.recall(frames[8:13])[0].stretch]
        writer.restore(step)
        assert found() == [True, True]
        deleted = Screen(frames[10], (screen := mw.perceive(frames[10])).tokens, screen.embedding)
        writer.delete(step)
        remember(deleted, DEFAULT_ENCODER)  # deleting clears the caches, and this frame has no real pixels
        assert found() == [False, False]


def test_archived_frames_take_no_place_in_the_search(either_size, frame):
    memory = mw.Memory()
    memory.add([session("old", [frame(0) for _ in range(100)]), session("new", [frame(1)])])
    *old, new = map(int, memory.table().index)
    memory.recall(frame(0))
    memory.archive(old)
    assert ids(memory.recall(frame(0))) == ids(memory.recall([frame(0), frame(0)])) == [new]


@pytest.mark.parametrize("same_frame", [True, False])
def test_repeats_neither_crowd_the_hits_nor_add_to_the_matching(either_size, frame, same_frame, monkeypatch):
    memory, first = mw.Memory(), frame(0, 0.02)
    memory.add(session("job", [first if same_frame else frame(0, 0.02) for _ in range(600)]))
    memory.add([session("job", [frame(0, 0.1)], "f1"), session("job", [frame(0, 0.1)], success=False)])
    best = int(memory.table().index[300])
    memory.recall(first)
    credit(memory._store, best, success=True)
    matched, match = [], recall.match
    monkeypatch.setattr(recall, "match", lambda *screens: matched.append(screens) or match(*screens))
    hits = memory.recall(first, k=3)
    assert len(matched) <= 3 + recall.SPARE
    assert hits[0].id == best
    wanted = [("enter", False), ("f1", False), ("enter", True)]
    assert [(hit.step.action.keys, hit.failed) for hit in hits] == wanted
    assert {(hit.step.action.keys, hit.failed) for hit in memory.recall([first, first], k=5)} == set(wanted)
    assert len(memory.recall(first, k=20)) == 20


def test_tokens_choose_among_frames_that_the_embeddings_take_for_repeats(frame):
    memory = mw.Memory()
    frames = [*(frame(0, 0.01, "Delete") for _ in range(6)), frame(0, 0.1)]
    memory.add(session("job", frames))
    assert memory.recall(frame(0, 0), k=1)[0].step.before == frames[-1]


def test_a_session_found_to_have_failed_is_no_repeat_of_those_that_worked(frame):
    memory, screen = mw.Memory(), frame(0)
    memory.add([*(session("job", [screen]) for _ in range(9)), last := session("job", [screen])])
    memory.recall(screen)
    last.success = False
    memory.add(last)
    assert sorted(hit.failed for hit in memory.recall(screen, k=2)) == [False, True]


def test_a_large_store_finds_the_nearest_and_a_narrow_scope_anywhere(large, frame):
    memory, frames = mw.Memory(), [frame(i % 20) for i in range(400)]
    for start in range(0, 400, 50):
        memory.add(session("browse", frames[start : start + 50]))
        assert memory.recall(frames[start])[0].step.before == frames[start]
    memory.add(session("rare", [frame(state) for state in (3, 9, 17)]))
    assert memory._frames.cells > 1
    stored = np.stack([mw.perceive(known).embedding for known in frames])
    for state in range(20):
        query = frame(state)
        nearest = np.argsort(-stored @ mw.perceive(query).embedding)[:3]
        assert {hit.step.before for hit in memory.recall(query, 3, task="browse")} == {frames[i] for i in nearest}
        assert len(memory.recall(query, task="rare")) == 3


def test_a_large_index_is_saved_on_closing_refitted_when_outgrown_and_rebuilt_if_damaged(large, frame, tmp_path):
    frames, file = [frame(i % 20) for i in range(260)], tmp_path / FILE
    with mw.Memory(tmp_path) as memory:
        memory.add(session("first", frames[:64]))
        memory.add(session("second", frames[64:]))
        assert (memory._frames.cells, file.exists()) == (8, False)
    with mw.Memory(tmp_path) as memory:
        index = FrameIndex(memory._store)
        assert (index.cells, len(index)) == (16, 260)
        assert memory.recall(frames[7])[0].step.before == frames[7]
    file.write_bytes(file.read_bytes()[:-99])
    with mw.Memory(tmp_path) as memory:
        assert memory.recall(frames[200])[0].step.before == frames[200]


def test_a_recall_after_an_add_does_no_more_work_in_a_larger_store(frame):
    def instructions(size):
        memory, counted = mw.Memory(), []
        memory.add(session("job", [frame(1 + i % 19) for i in range(size)]))
        memory.recall(frame(0), task="job")
        memory._store.db.set_progress_handler(lambda: counted.append(1), 1)
        memory.add(session("job", [new := frame(0)]))
        credit(memory._store, 1, success=True)
        assert memory.recall(new, task="job")[0].step.before == new
        return len(counted)

    assert instructions(600) < 1.2 * instructions(60)


def test_a_read_only_memory_recalls_and_writes_no_index(frame, tmp_path):
    with mw.Memory(tmp_path) as memory:
        memory.add(session("job", [screen := frame(0)]))
    (tmp_path / FILE).unlink()
    with mw.Memory(tmp_path, read_only=True) as memory:
        assert len(memory.recall(screen)) == 1
        memory._frames.save(closing=True)
    assert not (tmp_path / FILE).exists()
