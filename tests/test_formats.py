"""What the first release wrote opens whole, and docs/formats.md names all that a store holds."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from tiny import contents

import memw_nb as mw
from memw_nb.latent.moments import Moment
from memw_nb.latent.stories import Story
from memw_nb.latent.trajectories import Move, Trajectory
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import Token

KEPT = Path(__file__).parent / "format-1"
TYPED = [mw.Type("auto_bot", name="user"), mw.Type("<secret:password>", name="password", secret=True)]


@pytest.fixture
def kept(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "kept")


def test_a_session_of_format_1_opens_whole(kept):
    [session] = mw.load(kept / "session")
    assert (session.task, session.app, session.params) == ("log in", "SalesDataProcessor", ["user", "password"])
    assert [type(step.action) for step in session.steps] == [mw.Click, mw.Type, mw.Click, mw.Type, mw.Click]
    assert [step.action for step in session.steps[1::2]] == TYPED
    assert all(mw.Frame(frame.image) == frame for frame in session.frames)


def test_steps_that_were_stored_without_requests_do_not_claim_to_have_sent_none(kept, tmp_path):
    header = kept / "session" / "session.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"version": 2}))
    with mw.Memory(shutil.copytree(KEPT.with_name("format-4") / "memory", tmp_path / "four")) as memory:
        sessions = [*memory.sessions, *mw.load(kept / "session")]
        assert {step.requests for session in sessions for step in session.steps} == {None}


def test_a_memory_of_format_1_opens_whole(kept):
    [shown] = mw.load(kept / "session")
    with mw.Memory(kept / "memory") as memory:
        table = memory.table(archived=None)
        assert list(table.index) == [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13]
        assert list(table.kind) == ["demonstration"] * 7 + ["run"] * 4 + ["correction"]
        assert list(table.origin[table.origin.notna()]) == [1, 2, 3, 4, 5]
        assert list(table.value[:5]) == [0.625] * 4 + [0.375]
        assert [list(table.index[table[flag]]) for flag in ("pinned", "approved", "archived")] == [[1], [6], [7]]
        assert (table.note[1], table.state[1], table.trusted[1]) == ("Olá 报表", "front door", False)
        assert list(memory.log(8).what) == ["added", "deleted"]
        assert memory._store.one("SELECT count(*) FROM approvals") == 4
        assert len(mw.rules(memory)) == 4
        assert memory.sessions[0].steps == shown.steps
        assert all(mw.Frame(frame.image) == frame for session in memory.sessions for frame in session.frames)
        assert memory.recall(shown.steps[4].before, task="log in")[0].score > 0.99
        memory.add([shown, mw.Session("spare", shown.steps[:3], id="spare")])
        assert len(memory) == 11


def test_a_memory_of_format_1_merges_and_stays_as_it_is(kept):
    before = contents(kept)
    assert mw.Memory().merge(kept / "memory") == 12
    assert contents(kept) == before
    assert not any(b"demo-password" in data for file, data in before.items() if file.suffix not in (".py", ".pyc"))


def test_an_agent_on_a_read_only_memory_acts_and_does_not_learn(kept):
    [shown] = mw.load(kept / "session")

    class Replay:
        done = 0

        def screenshot(self):
            return shown.frames[self.done].image

        def do(self, action):
            self.done += 1

    before = contents(kept)
    with mw.Memory(kept / "memory", read_only=True) as memory:
        run = mw.Agent(memory, Replay()).start("log in", params={"password": "any"})
        run.step()
        assert (run.status, len(run.steps)) == ("paused", 1), run.reason
    assert contents(kept) == before


def test_every_table_and_column_is_documented():
    page, store = (KEPT.parents[1] / "docs" / "formats.md").read_text("utf-8"), mw.Memory()._store
    documented, table, section = set(), None, page[page.index("| Table |") :].partition("\n## ")[0]
    for name, columns in re.findall(r"^\| (?:`(\w+)` )?\| (.*?) \|", section, re.MULTILINE):
        table = name or table
        documented |= {(table, column) for column in re.findall(r"`(\w+)`", columns)}
    sql = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.name NOT LIKE 'sqlite%'"
    assert documented == set(map(tuple, store.rows(sql)))


def test_a_latent_policy_of_format_1_opens_whole_and_chooses_as_it_did():

    def story(name, left):
        field, button = Token("field", "Name", (left, 40, 200, 60)), Token("button", "Send", (left, 90, 120, 110))
        screen = (Token("text", "New letter", (left, 5, 150, 20), frozenset({"heading"})), field, button)
        moves = [Move("click", field), Move("type", text=name), Move("key", text="f5"), Move("click", button)]
        return Story(Trajectory(f"Write to {name} now", {}, [screen] * 5, moves, "succeeded"), policy.encoder._network)

    policy = mw.latent.load(KEPT / "latent.safetensors")
    shown, today = story("Ada", 10), story("Cape Town", 30)
    assert (policy.threshold, len(policy.losses), policy.encoder.name) == (0.25, 22, "latent-78fcf50b2694")
    moments = [Moment.of(today, position, [shown]) for position in range(5)]
    assert [policy._network.choose(moment)[0] for moment in moments] == [*today.trajectory.moves, Move("done")]
    assert policy._network(moments).confidence.tolist() == pytest.approx([3.482, 5.26, 4.537, 3.939, 4.731], abs=0.01)
    assert today.embeddings[0][:3].tolist() == pytest.approx([0.0639, 0.1261, -0.0518], abs=1e-3)


def test_a_released_memory_is_read_again_and_its_approvals_stay_on_their_controls(kept):
    with closing(sqlite3.connect(kept / "memory" / "memory.sqlite")) as db, db:
        frame, data = db.execute("SELECT id, tokens FROM frames WHERE tokens LIKE '%Log in%'").fetchone()
        db.execute("UPDATE frames SET tokens = ? WHERE id = ?", (data.replace("Log in", "Lag on"), frame))  # a slip
        db.execute("INSERT INTO approvals VALUES (?, 'lagon', 'drag')", (frame,))
    with mw.Memory(kept / "memory") as memory:
        assert memory._store.screen(frame).find("Log in")
        assert memory._store.one("SELECT control FROM approvals WHERE action = 'drag'") == plain("Log in")


def test_a_memory_of_format_4_opens_whole(tmp_path):
    with mw.Memory(shutil.copytree(KEPT.with_name("format-4") / "memory", tmp_path / "kept")) as memory:
        table = memory.table(task="name", archived=None)
        assert (
            table.check.tolist()[:3] == ["", "Password", ""] and table.compacted.tolist() == [0] * 3 + [1] * 3 + [0] * 3
        )
        assert table.action[table.action.str.startswith("type")].str[6:9].tolist() == ["ada", "mar", "tob"]
        assert mw.routine(memory, "name").params == ["who"]
        assert memory._store.one("SELECT blanked FROM sessions WHERE id = 'named'") == "[[0,0,20,20]]"
        assert all(mw.Frame(frame.image) == frame for session in memory.sessions for frame in session.frames)
