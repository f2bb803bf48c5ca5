"""Reading, editing, archiving, deleting and merging what a memory holds."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from tiny import contents, follow, frame, holds, label, tiny_screens  # noqa: F401

import memw_nb as mw
from memw_nb.errors import FormatError
from memw_nb.memory.experience import Experience
from memw_nb.perception import tokenise
from memw_nb.sessions.frame import png_of
from memw_nb.sessions.tree import Node


@pytest.fixture
def tour():
    return tiny.session(0, app="Sales")


@pytest.fixture
def memory(tour, tmp_path):
    """The steps 1 to 3 of a trusted tour, and 4 and 5 of a failure."""
    with tiny.memory(tmp_path / "记忆 #1?") as memory:
        memory.add(tour, trusted=True)
        memory.add(tiny.session(10, 2, "Straße", success=False))
        yield memory


def ids(table):
    return list(table.index)


def approvals(memory):
    return [row[0] for row in memory._store.rows("SELECT action FROM approvals ORDER BY 1")]


def approve_on(memory, number, action):
    row = (memory._store.keep(frame(number)), action)
    with memory._store.writing() as db:
        db.execute("INSERT INTO approvals VALUES (?, '', ?)", row)


def name_state(memory, number, name):
    with memory._store.writing() as db:
        db.execute("UPDATE frames SET state = ? WHERE key = ?", (name, frame(number).key))


def with_tree(number, name):
    return mw.Frame(frame(number).image, [Node("button", name, (2, 2, 38, 28))])


def test_screens_with_equal_pixels_keep_their_own_trees_and_share_their_image_and_name(memory):
    name_state(memory, 1, "reports")
    shown = [with_tree(1, "Save"), with_tree(1, "Delete"), frame(1)]
    memory.add(mw.Session("twins", [mw.Step(each, mw.Key("enter")) for each in shown]))
    (merged := tiny.memory()).merge(memory)
    for source in (memory, merged):
        assert [step.before.tree for step in source.sessions[-1].steps] == [each.tree for each in shown]
        assert list(source.table(task="twins").state) == ["reports"] * 3
    assert len(memory.tokens(task="twins")) == 1
    memory.delete([6, 8])
    assert memory.sessions[-1].steps[0].before.image.size == (40, 30)


@pytest.mark.parametrize("call", ["withdraw", "delete", "blank"])
def test_an_approval_on_the_same_pixels_with_another_tree_goes_as_well(memory, call):
    Experience(memory).approve(with_tree(10, "Save"), "save", "click")
    if call == "blank":
        memory.blank((0, 0, 40, 30), memory.sessions[1])
    elif call == "delete":
        memory.delete(4)
    else:
        memory.approve(4, False)
    assert not memory._store.one("SELECT 1 FROM approvals JOIN frames ON id = frame WHERE tree LIKE '%Save%'")


def test_the_table_filters(memory, tour):
    memory.pin(2)
    name_state(memory, 2, "reports")
    for filters in ({"task": "tour"}, {"app": "Sales"}, {"session": tour}, {"trusted": True}, {"failed": False}):
        assert ids(memory.table(**filters)) == [1, 2, 3]
    assert ids(memory.table(pinned=True, kind="demonstration")) == [2]
    assert ids(memory.table(state="reports")) == [3]
    assert memory.table(kind="run").empty
    assert memory.table().action[1] == str(tour.steps[0].action)


def test_search_looks_at_screens_typing_tasks_and_notes(memory):
    memory.edit(5, note="100% 报表")
    memory.archive(5)
    assert memory.search(label(1).upper()).found.to_dict() == {1: "after", 2: "before"}
    assert memory.search("typed0002").found.to_dict() == {3: "typed"}
    assert memory.search("STRASSE").found.to_dict() == {4: "task", 5: "task"}
    assert memory.search("% 报").found.to_dict() == {5: "note"}
    assert memory.search("报表", archived=False).empty
    assert memory.search("button").empty


def test_search_looks_at_the_other_texts_that_a_step_keeps(memory):
    memory.add(tiny.session(20, 1, values={"customer": "Zoë Marsh"}))
    memory.edit(2, check="Sent by post")
    name_state(memory, 0, "front door")
    assert memory.search("zoë marsh").found.to_dict() == {6: "parameter"}
    assert memory.search("by post").found.to_dict() == {2: "check"}
    assert memory.search("front door").found.to_dict() == {1: "state"}
    assert memory.search("sales").found.to_dict() == dict.fromkeys((1, 2, 3), "app")


def test_search_finds_an_action_by_its_words_and_a_screenshot_by_its_file(memory, tmp_path):
    (folder := tmp_path / "shots").mkdir()
    frame(50).image.save(folder / "Invoice 7.png")
    memory.add([mw.Session("point", [mw.Step(frame(40), mw.Click(20, 15), frame(41))]), *mw.load(folder)])
    assert memory.search(f"Click {label(40)}").found.tolist() == ["action"]
    assert memory.search("invoice 7").note.tolist() == ["Invoice 7.png"]


def test_an_edit_refuses_a_key_that_there_is_not(memory):
    with pytest.raises(ValueError, match="no key 'banana'"):
        memory.edit(1, action=mw.Key("ctrl+banana"))


def test_a_session_can_be_added_again_after_it_was_blanked(memory, monkeypatch):
    pictures = [frame(n).image for n in (60, 61)]
    for picture in pictures:
        picture.putpixel((30, 20), (255, 255, 255))
    shown = mw.Session("spot", [mw.Step(mw.Frame(pictures[0]), mw.Key("a"), mw.Frame(pictures[1]))])
    memory.add(shown)
    memory.blank((25, 15, 35, 25), shown)
    memory.add(shown)
    assert memory.sessions[-1].frames == [frame(60), frame(61)]


def test_archived_steps_are_out_of_reach_until_restored(memory, tour):
    memory.archive(memory.table(task="tour"))
    memory.add(tour)
    assert (len(memory), memory.tasks, ids(memory.table(archived=True))) == (2, ["Straße"], [1, 2, 3])
    assert {hit.task for hit in memory.recall(frame(0))} == {"Straße"}
    with pytest.raises(ValueError, match="no task like"):
        mw.routine(memory, "tour")
    memory.restore(tour)
    assert (len(memory), memory.recall(frame(0))[0].task) == (5, "tour")


def test_approval_is_by_step_and_can_be_withdrawn(memory):
    approve_on(memory, 1, "press enter")
    memory.approve(4)
    memory.approve(2, False)
    assert ids(memory.table(trusted=True)) == [1, 3, 4]
    assert approvals(memory) == []
    other = tiny.memory()
    other.add(memory.sessions)
    assert other.table(trusted=True).empty


def test_steps_added_to_a_trusted_session_do_not_inherit_its_trust(memory, tour):
    memory.add(tiny.session(0, 4, app="Sales", id=tour.id))
    assert list(memory.table(session=tour).trusted) == [True, True, True, False]


def test_an_edit_reaches_the_agent_and_survives_adding_the_session_again(memory, tour):
    repeat = follow(memory, 2, tour.steps[1])
    memory.edit(2, action=mw.Click(5, 5), value=0.9, note="was a typo", task="round")
    memory.add(tour)
    actions = mw.routine(memory, "round").table().action.tolist()
    assert [action.split()[0] for action in actions] == ["type", "click", "type"] and memory.table().value[2] == 0.9
    assert ids(memory.table(archived=True)) == [repeat]
    memory.edit(2, note="")
    assert memory.table().note[2] == ""


def test_a_verdict_moves_value_and_marks_a_run_s_step(memory, tour):
    repeat = follow(memory, 1, tour.steps[0])
    memory.verdict(2, True)
    memory.verdict([3, repeat], False)
    table = memory.table()
    assert table.value[2] > table.value[1] > table.value[3]
    assert ids(table[table.failed]) == [4, 5, repeat]


def test_the_log_says_who_changed_what_and_quotes_nothing(memory):
    memory.pin(1)
    memory.pin(1)
    memory.edit(1, action=mw.Type("private"), note="private", task="private")
    memory.delete(1)
    entries = memory.log(1)
    assert list(entries.what) == ["added", "pinned", "action edited", "note edited", "task edited", "deleted"]
    assert set(entries.who) == {"person"}
    assert "private" not in memory.log().to_csv()


def test_secrets_reach_neither_edited_actions_nor_notes(memory, monkeypatch):
    monkeypatch.setattr("memw_nb.memory.erasure.hidden", lambda frame, *_: frame)
    memory.edit(1, action=mw.Type("hunter2", name="password", secret=True))
    assert not holds(memory.path, "hunter2")
    memory.edit(2, note="the PIN is swordfish")
    memory.archive(2)
    with memory._store.writing() as db:
        db.execute("INSERT INTO rules (note) VALUES ('swordfish')")
    memory.mark_secret("swordfish", "pin")
    assert memory.table(archived=True).note[2] == "the PIN is <secret:pin>"
    assert not holds(memory.path, "swordfish")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m: m.delete([1, 99]), mw.MemwError, "no step 99"),
        (lambda m: m.delete(m.table().pinned), TypeError, "row or column"),
        (lambda m: m.delete(m.table().reset_index(drop=True)), TypeError, "no step ids"),
        (lambda m: m.delete("tour"), TypeError, "not as a str"),
        (lambda m: m.archive(True), TypeError, "not as a bool"),
        (lambda m: m.archive(tiny.session(50)), mw.MemwError, "no steps of the session"),
        (lambda m: m.pin(1, 2), TypeError, "one list"),
        (lambda m: m.edit(1), TypeError, "what to change"),
        (lambda m: m.edit(1, value=float("nan")), ValueError, "from 0 to 1"),
        (lambda m: m.edit(1, note="x", action=mw.Click(400, 5)), ValueError, "outside the screen"),
        (lambda m: m.edit(1, action="click"), TypeError, "not str"),
        (lambda m: m.edit(1, task=" "), ValueError, "non-empty"),
        (lambda m: m.table(tsk="tour"), TypeError, "Did you mean 'task'"),
        (lambda m: m.table(kind="runs"), ValueError, "Did you mean 'run'"),
        (lambda m: m.table(pinned="yes"), TypeError, "True or False"),
        (lambda m: m.search(" "), ValueError, "some text"),
        (lambda m: m.merge(m.sessions), TypeError, "use add"),
        (lambda m: m.merge(m.path / "nowhere"), FormatError, "not a memory"),
        (lambda m: mw.Memory(read_only=True), ValueError, "needs a folder"),
    ],
)
def test_misuse_is_named_and_changes_nothing(memory, call, error, cause):
    before = memory.table()
    with pytest.raises(error, match=cause):
        call(memory)
    assert memory.table().equals(before)
    assert not (memory.path / "nowhere").exists()


def test_delete_leaves_no_trace(memory):
    doomed = tiny.session(20, 2, "confidential")
    memory.add(doomed)
    memory.edit(6, note="remark")
    approve_on(memory, 20, "press enter")
    approve_on(memory, 22, "press tab")
    approve_on(memory, 0, "type 'typed0020x'")
    approve_on(memory, 0, "press esc")
    vector = memory._store.screen_of(frame(21)).embedding.tobytes()
    traces = ["confidential", "remark", "typed0020x", label(21), frame(20).key, frame(22).key]
    assert all(holds(memory.path, trace) for trace in traces)
    assert memory.delete(doomed) == [6, 7]
    assert [trace for trace in traces if holds(memory.path, trace)] == []
    assert not any(vector in data for data in contents(memory.path).values())
    assert tokenise.known_tokens(frame(21)) is None
    assert (approvals(memory), len(memory.sessions)) == (["press esc"], 2)
    assert memory.delete(doomed) == memory.delete(6) == []
    memory.add(doomed)
    assert (len(memory.sessions), holds(memory.path, frame(21).key)) == (2, False)


def test_delete_takes_what_stems_from_a_step_and_spares_the_rest(memory, tour):
    fix = follow(memory, 2, mw.Step(frame(30), mw.Key("esc"), frame(1)), "correction", "first")
    copies = [fix, follow(memory, fix, mw.Step(frame(31), mw.Key("esc"), frame(1))), follow(memory, 2, tour.steps[1])]
    with memory._store.writing() as db:
        db.executemany("INSERT INTO rules (id) VALUES (?)", [(1,), (2,)])
        db.executemany("INSERT INTO evidence VALUES (?, ?, ?)", [(1, 2, 1), (1, 4, 0), (2, 2, 1), (2, 3, 1)])
    assert memory.delete(2) == [2, *copies]
    assert [tuple(row) for row in memory._store.rows("SELECT id, step FROM rules JOIN evidence ON id = rule")] == [
        (2, 3)
    ]
    memory.add([tour, *memory.sessions])
    assert ids(memory.table()) == [1, 3, 4, 5]
    assert memory.sessions[0].steps[0].after.image.size == (40, 30)
    late = follow(memory, 2, tour.steps[1])  # by a run that was under way
    assert memory.table().origin.isna()[late]


def test_deleting_a_repeat_keeps_the_approval_of_what_it_repeated(memory, tour):
    approve_on(memory, 0, "type 'typed0000x'")
    memory.delete(follow(memory, 1, tour.steps[0]))
    assert approvals(memory) == ["type 'typed0000x'"]


@pytest.mark.parametrize("encoder", [tiny.Encoder(), tiny.Encoder("wide", 32)])
def test_a_merge_keeps_what_was_learnt_but_no_trust(memory, tour, encoder, monkeypatch):
    follow(memory, 2, tour.steps[1])
    memory.edit(2, value=0.8, note="good")
    memory.pin(2)
    memory.approve(4)
    memory.archive(5)
    approve_on(memory, 0, "press enter")
    name_state(memory, 1, "reports")
    pool = mw.Memory(encoder=encoder)
    pool.add(tiny.session(40, 1, "own"))
    tokenise.forget_screens()
    monkeypatch.setattr(tokenise, "tokenise", None)  # any reading now fails
    assert [pool.merge(memory.path), pool.merge(memory), pool.merge(pool)] == [6, 0, 0]
    kept = ["task", "app", "kind", "session", "position", "value", "failed", "archived", "state", "action", "note"]
    ours, theirs = (m.table(archived=None)[kept].fillna("").values.tolist() for m in (pool, memory))
    assert ours[1:] == theirs
    assert list(pool.table(kind="run").origin) == [3]
    assert pool.table(trusted=True).empty and pool.table(pinned=True).empty and not approvals(pool)
    hit = pool.recall(frame(2))[0]
    assert (hit.position, mw.Frame(hit.step.before.image)) == (2, frame(2))
    assert list(pool.log(3).who) == ["merge"]


def test_a_merge_brings_back_neither_a_deleted_step_nor_its_repeats(memory, tour):
    other = memory.copy()
    follow(other, 2, mw.Step(frame(30), mw.Key("esc"), frame(31)))
    other.add(tiny.session(0, 4, app="Sales", id=tour.id), trusted=True)
    memory.delete(2)
    assert memory.merge(other) == 1
    assert memory.table(session=tour)[["position", "trusted"]].values.tolist() == [[0, True], [2, True], [3, False]]
    assert not holds(memory.path, frame(30).key)


def test_a_merge_does_not_undo_mark_secret(memory, tour, monkeypatch):
    monkeypatch.setattr("memw_nb.memory.erasure.hidden", lambda frame, *_: frame)
    other = memory.copy()
    follow(other, 1, tour.steps[0])
    memory.mark_secret("typed0000x", "password")
    with pytest.warns(UserWarning, match=tour.id):
        assert memory.merge(other) == 0
    assert not holds(memory.path, "typed0000x")


def test_a_merge_names_an_image_that_is_not_what_its_key_says(memory):
    memory._store.image_path(frame(1).key).write_bytes(png_of(frame(99)))
    pool = tiny.memory()
    with pytest.warns(UserWarning, match=frame(1).key):
        assert pool.merge(memory) == 5
    with pytest.raises(FormatError, match=frame(1).key):
        pool.sessions[0].steps[1].before.image.load()


def test_a_read_only_memory_changes_nothing(memory, tour):
    memory.close()
    (memory.path / "index.faiss").unlink()
    before = contents(memory.path)
    with tiny.memory(memory.path, read_only=True) as reader:
        assert (
            reader.read_only and reader.recall(frame(1))[0].position == reader.recall(tour.steps[:2])[0].position == 1
        )
        assert ids(reader.search("typed0001")) == [2]
        for call in (reader.pin, reader.archive, reader.delete, lambda _: reader.add(tour), reader.merge):
            with pytest.raises(mw.MemwError, match="read-only"):
                call(1)
        assert reader.copy().delete(1) == [1]
        assert contents(memory.path) == before
    with pytest.raises(mw.MemwError, match="is read-only"):
        mw.Memory(memory.path, encoder=tiny.Encoder("other"), read_only=True)
    assert contents(memory.path) == before


def test_a_reader_sees_what_a_writer_does(memory):
    memory.close()
    with tiny.memory(memory.path, read_only=True) as reader:
        assert reader.recall(frame(0))[0].task == "tour"
        with tiny.memory(memory.path) as writer:
            writer.add(tiny.session(20, task="closed again"))
        assert reader.recall(frame(20))[0].task == "closed again"
        with tiny.memory(memory.path) as writer:
            writer.add(tiny.session(30, task="still open"))
            assert reader.recall(frame(30))[0].task == "still open"
            writer.delete(writer.table(task="still open"))
            assert len(reader) == 8


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's permissions")
def test_a_folder_that_may_not_be_written_to_opens_read_only(memory):
    memory.close()
    code = """
import sys, memw_nb as mw, tiny
with tiny.memory(sys.argv[1], read_only=True) as memory:
    print(memory.recall(tiny.frame(1))[0].position)
tiny.memory(sys.argv[1])
"""
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if as_user and (not shutil.which("setpriv") or subprocess.run([*as_user, "true"]).returncode):
        pytest.skip("root may write anywhere")
    for path in [memory.path, *memory.path.rglob("*")]:
        path.chmod(0o555)
    command = [*as_user, sys.executable, "-c", code, memory.path]
    result = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=120)
    assert result.stdout == "1\n", result.stderr
    assert "pass read_only=True" in result.stderr
