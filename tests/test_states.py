"""Discovering states, naming and editing them, their graph and their map."""

from itertools import combinations, pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import get_data_path
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import memw_nb as mw
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import Token
from memw_nb.plots import families
from memw_nb.states.groups import Group
from memw_nb.states.names import name_groups

DARK = {"theme": "dark", "position": (30, 40), "seed": 77}


@pytest.fixture(scope="module")
def photograph(session_sandbox):
    def photograph(start, *clicks, typed="", **look):
        session_sandbox.reset(start=start, accessibility=False, **look)
        for label in clicks:
            left, top, right, bottom = session_sandbox.truth()["controls"][label]
            session_sandbox.do(mw.Click((left + right) // 2, (top + bottom) // 2))
        if typed:
            session_sandbox.do(mw.Type(typed))
        return mw.Frame(session_sandbox.screenshot())

    return photograph


@pytest.fixture(scope="module")
def album(photograph):
    """Frames by their true state: one seen thirty times with other data, some a few times, some once."""
    return {
        "reports": [photograph("reports", seed=seed) for seed in range(30)],
        "login": [photograph("login"), photograph("login", typed="ops"), photograph("login", **DARK)],
        "login_error": [photograph("login", typed="ops\twrong\n")],
        "dashboard": [photograph("dashboard"), photograph("dashboard", **DARK)],
        "export_dialog": [photograph("reports", "Export")],
        "settings": [photograph("settings")],
    }


@pytest.fixture(scope="module")
def frames(album):
    return [frame for own in album.values() for frame in own]


@pytest.fixture(scope="module")
def states(frames):
    return mw.discover(frames)


@pytest.fixture
def memory(album, tmp_path):
    """A store on disk of two logins, a dashboard and three reports, in that order."""
    with mw.Memory(tmp_path / "记忆 1") as memory:
        memory.add(session_of(*album["login"][:2], album["dashboard"][0], *album["reports"][:3]))
        yield memory


def session_of(*frames):
    return mw.Session("look around", [mw.Step(frame) for frame in frames])


def names_of(states):
    return [states[label].name for label in states.labels]


def rediscovered(memory, *new_frames):
    """The name of each frame's state, after a restart and a new session."""
    memory.close()
    with mw.Memory(memory.path) as reopened:
        reopened.add(session_of(*new_frames))
        return names_of(mw.discover(reopened))


def dialog(title, shift):
    image = Image.new("RGB", (800, 500), "#3a6ea5")
    pen, font = ImageDraw.Draw(image), ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", 16)
    x, y = 100 + shift, 80 + shift
    pen.rectangle((x, y, x + 460, y + 260), "#f4f4f4", "black")
    pen.rectangle((x, y, x + 460, y + 34), "#c8ccd4", "black")
    pen.line((x + 436, y + 12, x + 446, y + 22), "black", 2)
    pen.line((x + 436, y + 22, x + 446, y + 12), "black", 2)
    pen.text((x + 12, y + 8), title, "black", font)
    for row, text in enumerate(("Folder", "File name", "Encoding")):
        pen.text((x + 24, y + 62 + 44 * row), text, "black", font)
        pen.rectangle((x + 130, y + 56 + 44 * row, x + 430, y + 86 + 44 * row), "white", "grey")
    for left, text in ((240, "OK"), (340, "Cancel")):
        pen.rectangle((x + left, y + 210, x + left + 90, y + 242), "#e0e0e0", "grey")
        pen.text((x + left + 45, y + 226), text, "black", font, anchor="mm")
    return image


def test_states_seen_once_stand_beside_one_seen_thirty_times(states, album, frames):
    assert states.frames == frames
    assert states.labels == [label for label, own in enumerate(album.values()) for _ in own]
    assert states.points.shape == (len(frames), 2)


def test_names_are_read_from_the_screens(states):
    reports, login, error, dashboard, export, settings = (state.name for state in states)
    assert (reports, export, settings) == ("sales report", "export report", "preferences")
    assert dashboard == "sales overview"
    assert login in ("log in", "welcome back")
    assert "password" in error


def test_twins_by_a_title_are_two_states():
    states = mw.discover([dialog(title, shift) for title in ("Import contacts", "Restore backup") for shift in (0, 60)])
    assert names_of(states) == ["import contacts"] * 2 + ["restore backup"] * 2


def scene(*texts, size=(1024, 768)):
    """A screen of (text, flags) pairs, a line each from the top edge."""
    image = Image.new("RGB", size, tuple(hash(texts).to_bytes(8, signed=True)[:3]))
    boxes = [(size[0] // 2 - 90, 4 + 60 * i, size[0] // 2 + 90, 16 + 60 * i) for i in range(len(texts))]
    tokens = [
        Token("text", text, box, frozenset(flags.split())) for (text, flags), box in zip(texts, boxes, strict=True)
    ]
    return Screen(mw.Frame(image), tuple(tokens), np.ones(4, np.float32))


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        ([("notes.odt — LibreOffice Writer", ""), ("ab q", "heading"), ("Format", "")], "libreoffice writer"),
        ([("9:41", "data"), ("les on phon", "heading"), ("Recent downloads", "")], "recent downloads"),
        (
            [
                ("9:41", "data"),
                ("fx", "heading"),
                ("revent", "heading"),
                ("Privacy settings", ""),
                ("Close window", ""),
            ],
            "privacy settings",
        ),
        ([("9:41", "data"), ("Einstellungen öffnen", "heading"), ("Abbrechen", "")], "einstellungen öffnen"),
    ],
)
def test_a_cut_off_heading_or_a_misread_icon_names_nothing(texts, name):
    assert name_groups([Group([0], [scene(*texts)])]) == [name]


def test_dialogs_and_menus_stand_beneath_their_screen():
    table = mw.datasets.states().table().set_index("name")
    assert set(table.program) == {"salesdataprocessor"}
    beneath = table.screen[["export report", "sales report: today", "delete customer", "wrong user name or password"]]
    assert beneath.tolist() == ["sales report", "sales report", "customer list", "welcome back"]


def test_a_folder_is_discovered_and_encoders_are_compared(album, frames, states, tmp_path):
    session_of(*album["login"], *album["settings"]).save(tmp_path / "shown")
    assert mw.discover(tmp_path).labels == [0, 0, 0, 1]
    constant = SimpleNamespace(name="noise", encode=lambda frame, _: np.frombuffer(frame.key.encode(), np.uint8) - 70.0)
    scores = mw.compare_encoders(frames[25:], [mw.TokenEncoder(), constant], states.labels[25:])
    assert scores.neighbour["tokens-1"] > 0.85 > 0.6 > scores.neighbour["noise"]
    by_key = {frame.key: label for frame, label in zip(states.frames[::-1], states.labels[::-1], strict=True)}
    assert mw.compare_encoders(frames[25:], [mw.TokenEncoder()], by_key).ari["tokens-1"] == scores.ari["tokens-1"]
    with pytest.raises(ValueError, match="no state for"):
        mw.compare_encoders(frames[25:], [mw.TokenEncoder()], {"other": 1})


@pytest.mark.filterwarnings("error")
def test_a_chinese_name_has_glyphs(album):
    if len(families()) == 1:
        pytest.skip("matplotlib knows no Chinese font here")
    assert mw.discover(album["settings"], names=["设置"]).plot()._repr_png_().startswith(b"\x89PNG")


def test_an_unknown_state_has_no_prediction(states):
    with pytest.raises(ValueError, match="Did you mean 'preferences'"):
        states.graph.predict("preference")


def test_fixed_text_is_told_from_data(states):
    fixed = states["sales report"].fixed
    assert "Export" in fixed
    assert not any(text.startswith("SO-") for text in fixed)


def test_identify_knows_another_look_and_refuses_a_stranger(states, photograph):
    reports, stranger = photograph("reports", scale=1.25, **DARK), photograph("customers")
    assert states.identify(reports.image).name == "sales report"
    assert states.identify(stranger) is None
    assert states["sales report"].match(reports).same
    nearest = np.linalg.norm(states.points - states.place(reports), axis=1).argmin()
    assert states.labels[nearest] == states["sales report"].label


def test_the_same_seed_gives_the_same_map(states, frames):
    again, other = mw.discover(frames), mw.discover(frames, seed=1)
    assert np.array_equal(again.points, states.points)
    assert not np.array_equal(other.points, states.points)
    assert names_of(again) == names_of(other) == names_of(states)


@pytest.mark.parametrize("count", range(5))
def test_a_handful_of_frames(album, count):
    few = [album["login"][0], album["settings"][0], album["login"][2], album["reports"][0]][:count]
    states = mw.discover(few)
    assert states.labels == [0, 1, 0, 2][:count]
    assert np.isfinite(states.points).all()
    assert (states.identify(album["login"][1]) is None) == (count == 0)
    assert len(states.table()) == states._repr_html_().count("<img") == len(states)
    assert states.plot()._repr_png_().startswith(b"\x89PNG")


def test_duplicates_images_and_paths(album, tmp_path):
    login, settings = album["login"][0], album["settings"][0]
    assert mw.discover([login] * 30).labels == [0] * 30
    login.image.save(path := tmp_path / "登录.png")
    states = mw.discover([path, settings.image, str(path), login])
    assert states.labels == [0, 1, 0, 0]
    assert list(states.table().frames) == [3, 1]


def test_blank_screens_are_one_state():
    states = mw.discover([Image.new("RGB", (64, 48), (shade,) * 3) for shade in range(0, 240, 20)])
    assert names_of(states) == ["blank screen"] * 12
    assert np.isfinite(states.points).all()


def test_given_names_are_taken_as_true(album):
    few = [*album["login"], *album["reports"][:2], album["settings"][0], album["dashboard"][0]]
    states = mw.discover(few, names=["start", None, None, "monday", "tuesday", "other", "other"])
    assert names_of(states) == ["start"] * 3 + ["monday", "tuesday", "other", "other"]


def test_names_given_for_a_memory_are_saved(memory, album):
    mw.discover(memory, names=[None, None, "home", None, None, None])
    assert rediscovered(memory, album["dashboard"][1])[2::4] == ["home", "home"]


def test_a_rename_outlives_a_restart_and_takes_in_new_frames(memory, album):
    states = mw.discover(memory)
    assert states.rename("sales report", "销售").name == states.identify(album["reports"][5]).name == "销售"
    assert rediscovered(memory, album["reports"][3], album["settings"][0])[3:] == ["销售"] * 4 + ["preferences"]


def test_a_merge_of_unlike_states_takes_in_new_frames_of_both_and_no_others(memory, album):
    states = mw.discover(memory)
    states.merge(0, "sales overview", name="start")
    assert names_of(states) == ["start"] * 3 + ["sales report"] * 3
    assert states.identify(album["dashboard"][1]).name == "start"
    assert states.identify(album["settings"][0]) is None
    names = rediscovered(memory, album["login"][2], album["dashboard"][1], album["settings"][0])
    assert names == ["start"] * 3 + ["sales report"] * 3 + ["start", "start", "preferences"]


def test_a_split_outlives_a_new_discovery(memory, album):
    states = mw.discover(memory)
    assert states.split([1], "user typed").frames == [album["login"][1]]
    before = names_of(states)
    assert before[0] != before[1] == "user typed"
    assert rediscovered(memory, album["reports"][3]) == [*before, "sales report"]


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda states: states["report"], "Did you mean 'sales report'"),
        (lambda states: states[9], "from 0 to 2"),
        (lambda states: states.rename(0, "sales report"), "already"),
        (lambda states: states.rename(0, " "), "non-empty"),
        (lambda states: states.merge(2, "sales report"), "two or more different"),
        (lambda states: states.split([99], "new"), "from 0 to 5"),
    ],
)
def test_a_bad_edit_is_named_and_changes_nothing(memory, misuse, cause):
    states = mw.discover(memory)
    with pytest.raises((ValueError, IndexError), match=cause):
        misuse(states)
    assert names_of(states) == names_of(mw.discover(memory))


def test_bad_sources_and_names_are_named(album):
    login = album["login"][0]
    with pytest.raises(FileNotFoundError, match="demo does not exist"):
        mw.discover("demo")
    with pytest.raises(ValueError, match="1 entries for 2 frames"):
        mw.discover([login, login], names=["a"])
    with pytest.raises(ValueError, match="very same picture"):
        mw.discover([login, login], names=["a", "b"])


@pytest.mark.parametrize("stored", [False, True])
def test_the_graph_counts_and_predicts(album, export_session, stored):
    login, click = export_session.steps[4].before, export_session.steps[4].action
    worked = [mw.Step(login, click, album["dashboard"][0], seconds) for seconds in (1, 2, 9)]
    failed = mw.Step(login, click, album["login_error"][0], 0.5)
    source = [mw.Session("log in", worked), mw.Session("log in", [failed], success=False)]
    if stored:
        sessions, source = source, mw.Memory()
        source.add(sessions)
    states = mw.discover(source)
    start, _, error = (state.name for state in states)
    assert states.graph.table().to_numpy().tolist() == [
        [start, "click Log in", "sales overview", 3, 0.75, 2],
        [start, "click Log in", error, 1, 0, 0.5],
    ]
    assert list(states.graph.predict(start, "click Log in").items()) == [("sales overview", 0.75), (error, 0.25)]
    assert states.graph.predict("sales overview") == {}
    states.rename("sales overview", "<home>")
    assert states.graph.predict(states[0])["<home>"] == 0.75
    assert "&lt;home&gt;" in states.graph._repr_html_()


def test_reducer_and_clusterer_are_swappable(states, frames):
    reducer, clusterer = PCA(3, svd_solver="full"), KMeans(2, random_state=0)
    raw = mw.discover(frames, reducer=reducer, clusterer=clusterer, refine=False)
    embeddings = [mw.perceive(frame).embedding for frame in frames]
    assert np.allclose(raw.points, reducer.transform(embeddings)[:, :2], atol=1e-4)
    assert len(set(zip(raw.labels, clusterer.labels_, strict=True))) == len(raw) == 2
    assert mw.discover(frames, reducer=reducer, clusterer=clusterer).labels == states.labels
    with pytest.raises(ValueError, match="two or more numbers"):
        mw.discover(frames, reducer=PCA(1))


def test_the_encoder_is_swappable_and_leaves_the_memory_alone(memory, album):
    class Greys:
        name = "greys"

        def encode(self, frame, tokens):
            return frame.image.convert("L").histogram()

    usual = mw.discover(memory)
    for encoder in (Greys(), mw.ResNetEncoder()):
        states = mw.discover(memory, encoder=encoder)
        assert not np.allclose(states.points, usual.points)
        assert states.identify(album["reports"][4]).name == "sales report"
        assert states["sales report"].match(album["reports"][4]).same
    assert np.array_equal(mw.discover(memory).points, usual.points)


def test_names_on_the_map_cover_neither_each_other_nor_a_dot(states, export_session):
    for found in (states, mw.discover(export_session)):
        ax = Figure(figsize=(8, 5.5)).subplots()
        assert found.plot(ax=ax) is ax.figure
        ax.figure.draw_without_rendering()
        boxes = {text.get_text(): text.get_window_extent() for text in ax.texts if text.get_text()}
        assert set(boxes) == {state.name for state in found}
        assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
        assert not any(box.count_contains(ax.transData.transform(found.points)) for box in boxes.values())
        assert all(ax.bbox.count_contains(box.corners()) == 4 for box in boxes.values())


def test_a_name_is_neither_a_formula_nor_html(album):
    states = mw.discover(album["settings"], names=[r"$\oops$ <b>"])
    assert states.plot()._repr_png_()
    assert "&lt;b&gt;" in states._repr_html_()
    assert "&lt;b&gt;" in states[0]._repr_html_()


def test_undo_takes_back_edits_one_by_one_in_the_memory_too(memory, album):
    states = mw.discover(memory)
    found = names_of(states)
    states.rename(0, "start")
    renamed = names_of(states)
    states.merge(0, 1)
    states.split([4], "odd one")
    states.recluster(reach=1)
    for _ in range(3):
        states.undo()
    assert names_of(states) == names_of(mw.discover(memory)) == renamed
    states.undo()
    assert names_of(states) == names_of(mw.discover(memory)) == found
    with pytest.raises(ValueError, match="nothing to undo"):
        states.undo()


def test_an_undo_that_cannot_be_saved_changes_nothing(memory):
    states = mw.discover(memory)
    states.rename(0, "start")
    memory.close()
    with pytest.raises(mw.MemwError, match="closed"):
        states.undo()
    assert states[0].name == "start"


def test_recluster_follows_its_settings_and_spares_named_frames():
    with mw.datasets.memory() as example:
        states = mw.datasets.states(example)
        mine = states.rename(0, "mine").frames
        counts = []
        for settings in ({}, {"reach": 0.1}, {"reach": 1}, {"min_size": 10_000}):
            states.recluster(**settings)
            counts.append(len(states))
            assert states["mine"].frames == mine
    assert counts[0] > counts[1] > counts[2] == 2
    assert set(states.labels) == {0, -1}


def test_search_and_neighbours_give_positions_in_frames(album):
    login, typed = album["login"][:2]
    states = mw.discover([login, login, album["settings"][0], typed])
    assert states.search(" username") == [0, 1, 3]
    assert states.search("no such words") == []
    assert [(other, match.same) for other, match in states.neighbours(1).items()] == [(3, True), (2, False)]


def test_paths_and_colours_are_the_same_for_sessions_and_their_memory(album):
    a, b, c = album["login"][0], album["dashboard"][0], album["settings"][0]
    there = mw.Session("go", [mw.Step(a, mw.Key("enter"), b), mw.Step(b, mw.Key("f5"), b)], app="sales")
    astray = mw.Session("go", [mw.Step(b, mw.Key("f2"), c)], success=False)
    with mw.Memory() as memory:
        memory.add([there, astray])
        for source in ([there, astray], memory):
            states = mw.discover(source)
            assert [states.frames[i] for i in states.path(there)] == [a, b, b]
            assert [states.frames[i] for i in states.path("go #2")] == [b, c]
            assert legend_of(states, "outcome") == ["worked", "failed", "both"]
            assert legend_of(states, "session") == ["go #1", "go #2", "several sessions"]
            assert legend_of(states, "app") == ["sales", "no app"]
            assert (legend_of(states, "value") == ["no value"]) == (source is not memory)


def legend_of(states, colour):
    return [text.get_text() for text in states.plot(colour=colour).axes[0].get_legend().get_texts()]


def test_each_view_draws_into_given_axes_and_takes_no_name_for_a_formula(album):
    name, frames = r"$\nonsense$", [album[state][0] for state in ("login", "dashboard", "settings")]
    session = mw.Session(name, [mw.Step(a, mw.Type(name), b) for a, b in pairwise(frames)])
    states, figure = mw.discover(session, names=[name, None, None]), Figure()
    panes = figure.subplots(4)
    assert states.plot(panes[0], colour="task", session=session, selection=[1]) is figure
    assert states.plot_graph(panes[1]) is states.plot_frames([0, 2], panes[2]) is figure
    assert states.plot_neighbours(0, panes[3]) is figure
    figure.draw_without_rendering()
    assert [len(pane.images) for pane in panes] == [0, 3, 2, 3]
    assert {"1", "2", "3", name} <= {text.get_text() for text in panes[0].texts}


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda states: states.search(" "), "some text"),
        (lambda states: states.neighbours(99), "position"),
        (lambda states: states.neighbours(0, k=0), "from 1 up"),
        (lambda states: states.path("other"), "no session 'other'"),
        (lambda states: states.recluster(min_size=1), "from 2 up"),
        (lambda states: states.recluster(reach=5), "from 0 to 1"),
        (lambda states: states.plot(colour="size"), "Cannot colour by 'size'"),
    ],
)
def test_a_bad_question_is_named(states, misuse, cause):
    with pytest.raises(ValueError, match=cause):
        misuse(states)
