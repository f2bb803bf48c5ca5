"""Actions, frames, sessions and their folders."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import memw_nb as mw
from memw_nb.errors import FormatError
from memw_nb.sessions import writer as session_folder
from memw_nb.sessions.actions import action_from_dict, action_to_dict
from memw_nb.sessions.frame import as_frame
from memw_nb.sessions.tree import Node

TREE = [Node("window", "Main", (0, 0, 40, 30)), Node("checkbox", "税", (1, 2, 3, 4), 0, ("ticked",))]
RED, GREEN = (mw.Frame(Image.new("RGB", (40, 30), colour)) for colour in ("red", "green"))
BLUE = mw.Frame(Image.new("RGB", (40, 30), "blue"), TREE)


@pytest.fixture
def session():
    steps = [
        mw.Step(RED, mw.Click(1, 2, "right", 2, name="row"), GREEN, 0.5),
        mw.Step(GREEN, mw.Type("Olá 报表 <a>\n", name="note"), BLUE),
        mw.Step(BLUE, mw.Type("hunter2!", name="password", secret=True), BLUE),
        mw.Step(RED),
    ]
    return mw.Session("导出 <b>report</b>", steps, app="Sales", success=False)


@pytest.fixture
def saved(session, tmp_path):
    return session.save(tmp_path / "记忆 1" / "demo")


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


whole = st.integers(-5000, 5000)
actions = st.one_of(
    st.builds(mw.Click, whole, whole, st.sampled_from(["left", "middle", "right"]), st.integers(1, 3)),
    st.builds(mw.Drag, whole, whole, whole, whole),
    st.builds(mw.Scroll, whole, whole, whole, whole),
    st.builds(mw.Type, st.text(), st.none() | st.text(min_size=1)),
    st.builds(mw.Key, st.sampled_from(["enter", "ctrl+s", "ctrl++", "+"])),
    st.builds(mw.Wait, st.floats(0, 1e6)),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(actions)
def test_every_action_survives_json(action):
    assert action_from_dict(json.loads(json.dumps(action_to_dict(action)))) == action


def test_numpy_numbers_become_plain_ones():
    step = mw.Step(RED, mw.Click(np.float32(1.6), np.int64(2)), seconds=np.float32(0.5))
    assert json.dumps([step.action.x, step.action.y, step.seconds]) == "[2, 2, 0.5]"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: mw.Click(float("nan"), 1), "x must be a finite number"),
        (lambda: mw.Click(1, 1, "top"), "button must be"),
        (lambda: mw.Click(1, 1, count=0), "count must be"),
        (lambda: mw.Click(1, 1, name=""), "name must be"),
        (lambda: mw.Type(1234), "text must be a string"),
        (lambda: mw.Type("x", secret=True), "a secret needs a name"),
        (lambda: mw.Key("ctrl+"), "keys must be like"),
        (lambda: mw.Wait(-1), "from 0 up"),
        (lambda: mw.Step(RED.image), "wrap an image in mw.Frame"),
        (lambda: mw.Step(RED, "click"), "not str"),
        (lambda: mw.Session("task", [RED]), "one is a Frame"),
        (lambda: mw.Frame(Image.new("RGB", (0, 5))), "empty"),
    ],
)
def test_bad_values_are_named(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()


def test_a_frame_is_its_pixels():
    assert mw.Frame(RED.image.convert("RGBA")) == mw.Frame(RED.image.convert("P")) == RED != GREEN
    assert mw.Frame(Image.new("RGBA", (2, 2), (0, 0, 0, 0))).image.getpixel((0, 0)) == (255, 255, 255)
    RED.image.putpixel((0, 0), (0, 0, 0))
    assert RED.image.getpixel((0, 0)) == (255, 0, 0)


def test_a_file_that_is_no_image_is_named(tmp_path):
    (tmp_path / "notes.png").write_text("hello")
    with pytest.raises(FormatError, match=r"notes\.png is not a PNG"):
        as_frame(tmp_path / "notes.png")


def test_frames_and_params(session):
    assert session.frames == [RED, GREEN, BLUE, BLUE, RED]
    assert session.params == ["row", "note", "password"]


def test_a_session_comes_back_as_it_was_saved(session, saved):
    [loaded] = mw.load(str(saved))
    assert (loaded.id, loaded.task, loaded.app, loaded.success) == (session.id, session.task, "Sales", False)
    assert loaded.steps == session.steps
    assert loaded.steps[1].after.tree == tuple(TREE)
    assert len(list(saved.glob("frames/*"))) == 3
    shutil.rmtree(saved)
    assert loaded.steps[0].before.image.tobytes() == RED.image.tobytes()


def test_a_folder_written_as_the_manual_says_is_read(tmp_path):
    image = Image.new("RGB", (2, 1), "white")
    key = hashlib.sha256(b"2 1 " + b"\xff" * 6).hexdigest()[:32]
    (tmp_path / "frames").mkdir()
    image.save(tmp_path / "frames" / f"{key}.png")
    (tmp_path / "session.json").write_text('{"format": "memw_nb session", "version": 1, "id": "a", "task": "t"}')
    row = {"before": {"key": key}, "action": {"kind": "key", "keys": "enter"}}
    (tmp_path / "steps.jsonl").write_bytes(json.dumps(row).encode("utf-8-sig") + b"\r\n\r\n")
    assert mw.load(tmp_path)[0].steps == [mw.Step(mw.Frame(image), mw.Key("enter"))]


def test_a_secret_is_in_no_file_and_no_repr(session, saved):
    typed = mw.Type("hunter2!", name="password", secret=True)
    shown = [repr(typed), str(typed), repr(session.steps), session._repr_html_(), session.steps[2]._repr_html_()]
    assert not any("hunter2" in text for text in shown)
    assert not any(b"hunter2" in data for data in contents(saved).values())
    assert mw.load(saved)[0].steps[2].action.text == "<secret:password>"


def test_the_filmstrip_escapes_text(session):
    html = session._repr_html_()
    assert html.count("<img") == 4
    assert "&lt;b&gt;report" in html
    assert "<a>" not in html


def test_load_finds_sessions_below_a_folder_but_not_hidden_copies(saved):
    mw.Session("empty").save(saved.parent / "more" / "second")
    shutil.copytree(saved, saved.parent / ".demo.x1" / "new")
    assert [len(session) for session in mw.load(saved.parent)] == [4, 0]


def test_a_tilde_is_the_home_folder(session, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert session.save("~/demo") == tmp_path / "demo"
    assert mw.load("~/demo")[0].id == session.id


def test_overwriting_must_be_asked_for(saved):
    before, other = contents(saved), mw.Session("other", [mw.Step(RED)])
    with pytest.raises(FileExistsError, match="overwrite=True"):
        other.save(saved)
    assert contents(saved) == before
    other.save(saved, overwrite=True)
    assert [session.task for session in mw.load(saved)] == ["other"]
    assert len(list(saved.glob("frames/*"))) == 1


def test_only_a_session_is_ever_overwritten(session, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(FileExistsError, match="something other than a session"):
            session.save(path, overwrite=True)
    assert contents(tmp_path) == {Path("thesis.txt"): b"mine"}


def test_a_failed_save_leaves_the_old_session(session, saved, monkeypatch):
    def full_disk(path, data):
        raise OSError(28, "No space left on device")

    before = contents(saved.parent)
    monkeypatch.setattr(session_folder, "write_atomically", full_disk)
    with pytest.raises(OSError, match="No space"):
        session.save(saved, overwrite=True)
    assert contents(saved.parent) == before


def test_paths_without_a_session(saved, tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        mw.load(tmp_path / "nowhere")
    with pytest.raises(FormatError, match="holds no session"):
        mw.load(saved / "frames")
    with pytest.raises(FormatError, match="a session is a folder"):
        mw.load(saved / "session.json")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("session.json", '"version": 3', '"version": 4', "format 4.*Upgrade"),
        ("session.json", '"version": 3', '"version": "one"', "version must be a number"),
        ("session.json", "memw_nb session", "other", "its format is 'other'"),
        ("session.json", '"task"', '"tusk"', "'task' is missing"),
        ("session.json", "false", '"false"', "success is true, false or none"),
        ("session.json", "{", "", "not valid JSON"),
        ("steps.jsonl", '"type"', '"tap"', "line 2: .*not 'tap'"),
        ("steps.jsonl", '"count"', '"cuont"', "line 1: .*no field 'cuont'"),
        ("steps.jsonl", '"x": 1, ', "", "line 1: .*needs the field 'x'"),
        ("steps.jsonl", "0.5", "NaN", "line 1: .*seconds must be a finite number"),
        ("steps.jsonl", '"parent": 0', '"parent": 9', "line 2: .*position 9"),
        ("steps.jsonl", RED.key, "../outside", "line 1: .*not a frame's key"),
        ("steps.jsonl", "{", "[", "line 1: not valid JSON"),
    ],
)
def test_damage_is_named_and_the_folder_left_alone(saved, name, old, new, cause):
    edit(saved / name, old, new)
    before = contents(saved)
    with pytest.raises(FormatError, match=f"{name}.*{cause}"):
        mw.load(saved)
    assert contents(saved) == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "is missing"),
        (lambda file: file.write_bytes(file.read_bytes()[:50]), "damaged or truncated"),
        (lambda file: RED.image.save(file), "not the picture that was saved"),
    ],
)
def test_a_bad_image_is_named(saved, damage, cause):
    damage(saved / "frames" / f"{GREEN.key}.png")
    with pytest.raises(FormatError, match=f"{GREEN.key}.*{cause}"):
        mw.load(saved)


def test_a_cut_file_gives_its_whole_steps_and_a_warning(session, saved):
    file = saved / "steps.jsonl"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.warns(UserWarning, match="line 4: the last step is cut off"):
        assert mw.load(saved)[0].steps == session.steps[:3]
    file.write_bytes(b"")
    with pytest.warns(UserWarning, match="has 0 steps, but 4 were saved"):
        assert mw.load(saved)[0].steps == []
