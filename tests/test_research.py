"""Recall by meaning, a memory's data as arrays, and a Gymnasium environment as a desktop."""

import pickle
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import memw_nb as mw
from memw_nb.errors import DesktopError
from memw_nb.perception import tokenise
from memw_nb.perception.cache import Recent


@pytest.fixture(scope="module")
def memory(export_session):
    memory, steps = mw.Memory(), export_session.steps
    memory.add([export_session, mw.Session("add up the revenue", steps[5:7]), mw.Session("sign on", steps[:5])])
    return memory


def test_steps_and_tasks_are_found_by_meaning(memory):
    assert memory.recall(text="calculate the total sales")[0].task == "add up the revenue"
    assert memory.recall(text="a spreadsheet", task="export report", k=1)[0].position == 9  # click Excel
    with pytest.raises(FileNotFoundError, match="text="):
        memory.recall("calculate the total sales")
    with pytest.raises(ValueError, match="a few words"):
        memory.recall(text="x" * 1001)


def test_meaning_ranks_did_you_mean_and_starts_nothing(memory):
    with pytest.raises(ValueError, match="mean 'add up the revenue'"):
        mw.routine(memory, "calculate the total sales")


def test_arrays_come_from_the_store(export_session, tmp_path, monkeypatch):
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(export_session)
    last = mw.perceive(export_session.steps[-1].before)
    embedding = last.embedding
    for cache in Recent._all:
        monkeypatch.setattr(cache, "_entries", type(cache._entries)(cache._entries.maxsize))
    monkeypatch.setattr(tokenise, "tokenise", None)
    with mw.Memory(tmp_path / "memory", read_only=True) as memory:
        monkeypatch.setattr(type(memory.encoder), "encode", None)
        steps, vectors, tokens = memory.steps(), memory.embeddings(), memory.tokens()
        assert steps.before.iloc[-1].image.tobytes() == last.frame.image.tobytes()
        assert [len(each(task="other")) for each in (memory.steps, memory.embeddings, memory.tokens)] == [0, 0, 0]
    assert (vectors.dtype, len(vectors)) == (np.float32, 14)
    assert vectors[-1] == pytest.approx(embedding, abs=2e-3)
    assert list(tokens.text[tokens.frame == steps.frame.iloc[-1]]) == [token.text for token in last.tokens]
    assert list(steps.text[steps.verb == "type"]) == ["auto_bot", "<secret:password>", "sales.xlsx"]
    assert (steps.x.dtype, steps.x.iloc[0]) == ("Int64", export_session.steps[0].action.x)


def test_steps_have_their_discovered_states(memory):
    steps = memory.steps(states := mw.discover(memory), task="export report")
    assert steps.state.iloc[0] == states.identify(steps.before.iloc[0]).name != steps.state.iloc[-1]
    assert list(steps.next_state[:-1]) == list(steps.state[1:])


def test_a_stored_session_and_a_screen_can_be_pickled(memory):
    session = memory.sessions[0]
    screen = mw.perceive(session.steps[0].before)
    again, seen = pickle.loads(pickle.dumps((session, screen)))
    assert again.steps == session.steps and again.frames[-1].image == session.frames[-1].image
    assert seen.tokens == screen.tokens and seen.find("Log in")


WORKERS = """
import sys, memw_nb as mw
from PIL import Image
from torch.utils.data import DataLoader

def read(item):  # a picture that the parent has not read
    image = Image.fromarray(255 - item["image"].permute(1, 2, 0).numpy())
    return item["verb"], bool(mw.perceive(image).find("Log in"))

if __name__ == "__main__":
    memory = mw.Memory()
    memory.add(mw.Session("log in", mw.load(sys.argv[1])[0].steps[:2]))
    loader = DataLoader(memory.dataset(read), num_workers=1, timeout=90, multiprocessing_context=sys.argv[2])
    print([(verb, found.item()) for [verb], found in loader], next(iter(DataLoader(memory.dataset(), 2)))["image"].ndim)
"""


@pytest.mark.parametrize("start", ["spawn", *["fork"] * (sys.platform == "linux")])
def test_workers_can_perceive_after_the_parent_has(export_session, tmp_path, start):
    export_session.save(tmp_path / "session")
    (tmp_path / "work.py").write_text(WORKERS)
    done = subprocess.run([sys.executable, tmp_path / "work.py", tmp_path / "session", start], capture_output=True)
    assert done.stdout.decode().strip() == "[('click', True), ('type', True)] 4", done.stderr.decode()


@pytest.mark.needs("chromium", "chromedriver")
def test_a_miniwob_environment_is_a_desktop_and_its_reward_the_outcome(monkeypatch):
    import gymnasium
    import miniwob

    monkeypatch.setenv("MINIWOB_CHROME_BINARY", shutil.which("chromium"))
    monkeypatch.setenv("MINIWOB_CHROMEDRIVER", shutil.which("chromedriver"))
    gymnasium.register_envs(miniwob)
    memory = mw.Memory()
    with mw.GymDesktop(env := gymnasium.make("miniwob/enter-text-v1")) as desk:
        desk.reset()
        env.unwrapped.instance.driver.execute_script("core.EPISODE_MAX_TIME = 120000")  # a busy machine needs over 10 s
        with mw.record(desk, task := desk.reset(seed=0)) as recording:
            [field] = [token for token in mw.perceive(desk.screenshot()).tokens if token.kind == "field"]
            recording.do(mw.Click(*field.point))
            recording.do(mw.Type(task.split('"')[1]))
            recording.click("Submit")
        assert recording.session.success is True
        memory.add(recording.session)
        run = mw.Agent(memory, desk).run(desk.reset(seed=1))
        assert (run.status, desk.reward > 0) == ("done", True), run.reason
        desk.reset(seed=1)
        run = mw.Agent(memory, desk).run(task.replace(task.split('"')[1], "Nobody"))
        assert run.status != "done" and desk.reward < 0
        with pytest.raises(DesktopError, match="episode is over"):
            desk.do(mw.Key("enter"))


@pytest.mark.parametrize(
    ("reward", "info", "is_won"),
    [
        (0.4, {"raw_reward": 0.5}, False),
        (0.4, {"raw_reward": 1}, True),
        (0.5, {}, False),
        (1, {}, True),
        (7, {"is_success": False}, False),
    ],
)
def test_a_partial_reward_is_no_success(reward, info, is_won):
    picture = np.zeros((20, 20, 3), np.uint8)
    env = SimpleNamespace(
        reset=lambda **_: (picture, {}), step=lambda _: (picture, reward, True, False, info), unwrapped=None
    )
    (desk := mw.GymDesktop(env, translate=lambda action: [action])).reset()
    desk.do(mw.Key("enter"))
    assert desk.is_rewarded() is is_won
    desk.reset()
    assert not desk.is_rewarded()
