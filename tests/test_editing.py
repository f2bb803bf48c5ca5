"""Editing a session afterwards, and taking secrets and regions out of a memory."""

import sqlite3
from contextlib import closing

import pytest
from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.agent.guard import Guard, approval_key
from memw_nb.memory.experience import Experience
from memw_nb.memory.steps import RUN, credit, insert_session, insert_step
from memw_nb.perception.tokenise import known_tokens
from memw_nb.sessions.tree import Node

CANARY = "kumquat-zebra"
SECOND_LINE = (0, 60, 400, 110)


def drawn(*lines, tree=None):
    image = Image.new("RGB", (400, 180), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + 50 * row), line, "black", ImageFont.load_default(20))
    return mw.Frame(image, tree)


def texts(picture):
    return " ".join(token.text for token in mw.perceive(picture).tokens).lower()


def assert_gone(word, folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert [file.name for file in files if word.encode() in file.read_bytes().lower()] == []
    images = [file for file in files if file.suffix == ".png"]
    assert images
    assert [file.name for file in images if word in texts(file)] == []


@pytest.fixture
def session():
    empty, typed = drawn("Zebra", "", "Connect"), drawn("Zebra", CANARY, "Connect")
    done = drawn("Welcome", f"Your key is {CANARY}", tree=[Node("window", f"Key {CANARY}", (0, 0, 400, 180))])
    steps = [mw.Step(empty, mw.Type(CANARY), typed), mw.Step(typed, mw.Click(50, 132), done)]
    made = mw.Session(f"connect with {CANARY}", [*steps, mw.Step(done, mw.Type(f"me\t{CANARY}\n"), done)])
    made._recorded_here = True
    return made


def test_edits_give_new_sessions_that_are_as_trusted_as_the_old(session, tmp_path):
    steps = list(session.steps)
    assert (session.trim(1).steps, session.trim(0, -1).steps) == (steps[1:], steps[:2])
    assert session.drop(0, -1).steps == [steps[1]]
    named = session.name_param(0, "word").name_param(1, "button")
    assert (named.params, named.steps[0].action.text, session.steps) == (["word", "button"], CANARY, steps)
    with mw.Memory() as memory:
        memory.add([session.trim(0, 1), session.trim(1, 2), mw.load(named.save(tmp_path / "s"))[0].drop(0, 2)])
        assert list(memory.table().trusted) == [True, True, False]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda s: s.trim(2, 1), "no step"),
        (lambda s: s.drop(3), "has 3"),
        (lambda s: s.drop("1"), "whole number"),
        (lambda s: s.name_param(0, "a").name_param(2, "a"), "another typed text"),
        (lambda s: s.name_param(1, "a").mark_secret(0, "a"), "another parameter"),
        (lambda s: s.mark_secret(1, "key"), "types nothing"),
        (lambda s: s.mark_secret(" ", "key"), "more than spaces"),
        (lambda s: s.mark_secret(0, CANARY), "must not hold"),
        (lambda s: s.blank((50, 50, 20, 20)), "empty"),
        (lambda s: s.blank((500, 0, 600, 20)), "400x180"),
        (lambda s: s.blank((1, 2, 3)), "left, top"),
    ],
)
def test_a_bad_edit_names_its_cause(session, edit, cause):
    with pytest.raises((ValueError, TypeError, IndexError), match=cause) as caught:
        edit(session)
    assert CANARY not in str(caught.value)


def test_a_marked_secret_is_in_no_file_of_the_folder_saved_over(session, tmp_path):
    session.save(tmp_path / "demo")
    assert "kumquat" in texts(session.steps[0].after)
    edited = mw.load(tmp_path / "demo")[0].mark_secret(0, "key")
    edited.save(tmp_path / "demo", overwrite=True)
    assert_gone("kumquat", tmp_path)
    assert edited.task == "connect with <secret:key>"
    assert edited.steps[0].action == mw.Type("<secret:key>", "key", secret=True)
    assert edited.steps[2].action == mw.Type("me\t<secret:key>\n")
    assert edited.trim(2).params == ["key"]
    assert texts(edited.steps[0].after) == "zebra connect"  # a label is no piece of the secret
    with pytest.warns(UserWarning, match="found nowhere"):
        edited.mark_secret("misspelt", "other")


def test_a_label_stays_when_the_secret_is_hidden_already_under_another_name():
    step = mw.Step(
        drawn("Password"), mw.Type("demo-password", "password", secret=True), drawn("Password", "demo-password")
    )
    session = mw.Session("log in", [step])
    with mw.Memory() as memory:
        memory.add(session)
        memory.mark_secret("demo-password", "other")
        for edited in (session.mark_secret("demo-password", "other"), *memory.sessions):
            assert edited.frames == [drawn("Password")] * 2


def test_blanking_touches_only_its_region_and_the_names_in_it():
    tree = [Node("text", "Ada", (20, 70, 60, 90)), Node("text", "Name", (20, 20, 80, 40))]
    [step] = mw.Session("look", [mw.Step(drawn("Name", "Ada", tree=tree))]).blank(SECOND_LINE).steps
    assert (step.before, [node.name for node in step.before.tree]) == (drawn("Name"), ["", "Name"])


def test_the_filmstrip_names_a_click_without_reading_the_screen():
    frame = drawn("Unread", "<b>Log in")
    session = mw.Session("t", [mw.Step(frame, mw.Click(70, 82))])
    assert "click (70, 82)" in session._repr_html_()
    mw.perceive(frame)
    assert "click &lt;b&gt;Log in" in session._repr_html_()
    frame = drawn("Unread too", tree=[Node("button", "Quit", (0, 0, 90, 90))])
    assert "click Quit" in mw.Step(frame, mw.Click(5, 5))._repr_html_()


def test_a_pin_is_painted_out_over_a_large_table():
    image = Image.new("RGB", (1900, 700), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    pen.text((20, 10), "4821", "black", font)
    for cell in range(810):
        pen.text((20 + cell % 18 * 104, 40 + cell // 18 * 14.5), "Cape Town", "black", font)
    session = mw.Session("unlock", [mw.Step(drawn("PIN"), mw.Type("4821"), mw.Frame(image))])
    assert "4821" in texts(image)
    assert "4821" not in texts(session.mark_secret(0, "pin").steps[0].after)


def test_a_memory_loses_a_secret_and_keeps_the_rest(session, tmp_path):
    with mw.Memory(tmp_path) as memory, mw.Memory(tmp_path) as other:
        memory.add(session)
        store, typed = memory._store, session.steps[0].after
        run = mw.Session(session.task, [mw.Step(typed, mw.Type(CANARY), drawn("Failed", CANARY.upper()))])
        insert_session(store, run, RUN, True)
        insert_step(store, run, 0, origin=1, role="instead")
        credit(store, 1, True)
        memory._store.keep(drawn("Left by an interrupted add", CANARY))
        store.db.execute("UPDATE frames SET state = ? WHERE key = ?", (f"typed {CANARY}", typed.key))
        for action in (mw.Type(CANARY), mw.Click(50, 132), mw.Click(50, 82)):
            Guard(Experience(memory), ()).approve(action, mw.perceive(typed))
        other.recall(session.steps[:2])
        before = memory.table().drop(columns=["task", "action", "state"])

        memory.mark_secret(CANARY, "key")

        assert known_tokens(typed) is None
        assert_gone("kumquat", tmp_path)
        assert memory.table().drop(columns=["task", "action", "state"]).equals(before)
        first, *_, last = Experience(memory).steps_where()
        assert (last.origin, last.action.secret, memory.tasks) == (1, True, ["connect with <secret:key>"])
        assert store.one("SELECT state FROM frames WHERE id = ?", first.after_id) == "typed <secret:key>"
        approved = {
            (first.after_id, *approval_key(action, first.after)[:2]) for action in (first.action, mw.Click(50, 132))
        }
        assert set(map(tuple, store.rows("SELECT * FROM approvals"))) == approved
        assert store.one("SELECT count(*) FROM frames") == len([*tmp_path.rglob("*.png")])
        assert other.recall(first.after.frame)[0].score > 0.99
        assert other.recall(memory.sessions[0].steps[:2])[0].position == 1
        with pytest.raises(mw.MemwError, match=r"memory\.mark_secret"):
            memory.add(session)
        memory.add(session.mark_secret(CANARY, "key"))
        assert len(memory) == 4


def test_a_memory_blanks_the_sessions_given_and_warns_of_others(tmp_path, monkeypatch):
    step = mw.Step(drawn("Patient", "Grace Hopper"), mw.Key("enter"), drawn("Saved", "Grace Hopper"))
    one, two = mw.Session("one", [step]), mw.Session("two", [step])
    with mw.Memory(tmp_path) as memory:
        memory.add([one, two])
        with pytest.raises(mw.MemwError, match="no session"):
            memory.blank(SECOND_LINE, "three")
        with pytest.warns(UserWarning, match="Other sessions hold 2"):
            memory.blank(SECOND_LINE, one)
        assert [s.steps[0].before for s in memory.sessions] == [drawn("Patient"), step.before]
        with memory.copy() as twin:
            twin.blank(SECOND_LINE, twin.sessions)
            assert len(twin._store._images) == 2

        memory._store.db.execute("PRAGMA busy_timeout = 10")
        monkeypatch.setattr("memw_nb.memory.schema.PATIENCE", 0.05)
        with closing(sqlite3.connect(tmp_path / "memory.sqlite", isolation_level=None)) as reader:
            reader.execute("BEGIN").execute("SELECT * FROM steps").fetchall()
            with pytest.raises(mw.MemwError, match="repeat the call"):
                memory.blank(SECOND_LINE, two.id)
        memory.blank(SECOND_LINE, two.id)
        assert_gone("hopper", tmp_path)


def test_the_agent_repeats_a_task_whose_user_became_a_secret(export_session, sandbox, tmp_path):
    with mw.Memory(tmp_path) as memory:
        memory.add(export_session.trim(0, 5))
        memory.mark_secret("auto_bot", "user")
        run = mw.Agent(memory, sandbox).run("export report", params={"user": "auto_bot", "password": "demo-password"})
        assert (run.status, sandbox.truth()["user"]) == ("done", "auto_bot"), run.reason
        assert_gone("auto_bot", tmp_path)
