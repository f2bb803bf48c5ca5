"""The generated programs, the networks, their training and their file."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from sklearn.metrics import adjusted_rand_score

import memw_nb as mw
from memw_nb.latent import examples, training
from memw_nb.latent.matcher import GAIN
from memw_nb.latent.moments import Moment
from memw_nb.latent.programs import Family, Program
from memw_nb.latent.stories import Story
from memw_nb.latent.trajectories import Move, Trajectory
from memw_nb.latent.wording import Wording
from memw_nb.perception.meaning import RELATED
from memw_nb.perception.tokens import Token


@pytest.fixture(scope="module")
def policy():
    return mw.datasets.latent_policy()


@pytest.fixture(scope="module")
def choices():
    chance = Random("tests")
    return [example for _ in range(8) for example in examples.generated(chance)]


@pytest.fixture(scope="module")
def example_flow():
    sessions, memory = mw.datasets.sessions(), mw.Memory()
    memory.add(sessions[:4], trusted=True)
    return memory, sessions[4:10]


def story_of(policy, screens, moves, task="a task"):
    return Story(Trajectory(task, {}, screens, moves, "succeeded"), policy.encoder._network)


def test_a_made_up_task_is_won_by_its_solution_and_not_by_a_part_of_it():
    chance = Random(0)
    for _ in range(200):
        program = Program(Family.of(chance), chance.random(), chance.random())
        assert not program.is_right()
        for action in program.solution(wanders=chance.random() < 0.5):
            program.do(action)
        assert program.is_right([program.answer])


def test_the_matcher_beats_plain_meaning_and_chooses_the_same_alone_and_in_a_batch(policy, choices):
    right = torch.tensor([example.right for example in choices])
    learnt, plain = (each._matcher([e.choice for e in choices]) for each in (policy, policy.without("learning")))
    assert (learnt.argmax(1) == right).float().mean() > (plain.argmax(1) == right).float().mean() + 0.2
    alone = policy._matcher([choices[0].choice])[0]
    assert torch.allclose(alone, learnt[0, : len(alone)], atol=1e-3)
    with pytest.raises(ValueError, match="Did you mean 'working'"):
        policy.without("workin")


def test_live_it_transfers_with_both_memories_and_less_often_with_neither(policy):
    scores = mw.latent.ablate_transfer(policy, 4).droplevel("mode")
    assert scores.right["both memories"] >= 0.5 > scores.right["neither"] and scores.wrong["both memories"] == 0
    assert ((scores.low <= scores.right) & (scores.right <= scores.high) & (scores.high - scores.low > 0.4)).all()


def test_a_policy_of_format_1_guesses_by_meaning_alone_and_is_saved_in_format_2(choices, tmp_path):
    old = mw.latent.load(kept := Path(__file__).with_name("format-1") / "latent.safetensors")
    choice = choices[0].choice
    assert old._matcher([choice])[0, 1:].tolist() == pytest.approx(GAIN * (choice.options[:, 0] - RELATED), abs=1e-5)
    saved = load_file(old.save(tmp_path / "again"))
    assert all(torch.equal(saved[name].nan_to_num(), array.nan_to_num()) for name, array in load_file(kept).items())


def test_older_steps_go_in_chunks_of_four_and_the_last_three_stay_raw(policy):
    screens = [(Token("button", f"Page {'abcdefghijklmnopq'[i] * 4}", (0, 0, 60, 20)),) for i in range(17)]
    story = story_of(policy, screens, [Move("click", screen[0]) for screen in screens[:-1]])
    moment = Moment.of(story, 13, [story] * 2)
    assert [(chunk.start, chunk.stop) for chunk in moment.chunks] == [(0, 4), (4, 8), (8, 10)]
    assert sorted(set(moment.recent[:, -1])) == [10, 11, 12]
    assert all(chunk.rows[:, -1].max() <= 10 for chunk in moment.chunks)
    latents = policy._network.compressor([*moment.chunks, *moment.recalled], policy._network.embed)
    assert latents.roles.shape[:2] == (3 + len(moment.recalled), 8)
    assert len(Moment.of(story, 13, [story, story_of(policy, screens, story.trajectory.moves)]).recalled) == 5


def test_a_decision_does_not_see_what_came_after_it(policy):
    told = max((examples.two_plays(Random(i))[0].trajectory for i in range(6)), key=lambda each: len(each.moves))
    whole, part = (story_of(policy, told.screens[: n + 1], told.moves[:n], told.task) for n in (99, 5))
    first, second = (policy._network([Moment.of(story, 5, [])]).moves.exp() for story in (whole, part))
    assert torch.allclose(first, second, atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 2000])
@pytest.mark.parametrize("task", ["?", 'type "" and 报表 \ud800', "word " * 500])
def test_an_empty_or_crowded_screen_and_an_odd_task_give_a_confidence(policy, count, task):
    screen = tuple(
        Token("text", f"cell {i}", (i % 40 * 30, i // 40 * 15, i % 40 * 30 + 25, i // 40 * 15)) for i in range(count)
    )
    story = story_of(policy, [screen, screen], [Move("other")], task)
    assert 0 <= policy._network.choose(Moment.of(story, 1, [story]))[1] <= 1


def test_a_wording_mentions_what_it_quotes_before_its_own_words():
    wording = Wording('Click on "on" for Cape Town', {"who": "Ada"})
    assert wording.mention("on")[0].first == 2
    assert wording.mention("Cape Tovn")[0].text == "Cape Town"
    assert wording.mention("ADA")[0].first == len(wording.words)
    assert wording.mention("Cancel")[0] is None


def test_memory_adds_thirty_points_on_a_real_program_and_shuffled_memory_does_not(policy, example_flow):
    scores = mw.latent.ablate(policy, [example_flow])
    right = scores.right.droplevel("mode")
    assert right["both memories"] - right["neither"] >= 0.3 > right["shuffled memories"] - right["neither"]
    assert right["both memories"] > max(right["no working memory"], right["no long-term memory"])
    assert (scores.stopped.iloc[1:] == 0).all()
    memory, sessions = example_flow
    assert set(mw.evaluate([policy], memory, sessions[:3]).trials.outcome) == {"right"}


def test_ablate_names_what_is_wrong(policy, example_flow):
    memory, sessions = example_flow
    with pytest.raises(TypeError, match="list of pairs"):
        mw.latent.ablate(policy, example_flow)
    with pytest.raises(TypeError, match=r"mw\.evaluate"):
        mw.latent.ablate(mw.policies.memory, [example_flow])
    with pytest.raises(ValueError, match="held-out session"):
        mw.latent.ablate(policy, [(memory, [])])
    with pytest.raises(ValueError, match="two tasks"):
        mw.latent.ablate(policy, [(memory, sessions[:1])])


def test_flows_are_seeded_sessions_that_are_not_in_their_memory():
    first, again = (mw.latent.flows(1, seed=3)[0] for _ in range(2))
    assert [s.steps for s in first.held_out] == [s.steps for s in again.held_out]
    assert not {s.id for s in first.held_out} & {s.id for s in first.memory.sessions}
    assert all(session.success for session in first.held_out)


def test_memory_and_discover_accept_the_encoder(policy, tmp_path):
    sessions = mw.datasets.sessions()
    with mw.Memory(tmp_path / "memory", encoder=policy.encoder) as memory:
        memory.add(sessions[:4])
    with pytest.raises(mw.MemwError, match=policy.encoder.name):
        mw.Memory(tmp_path / "memory")
    with mw.Memory(tmp_path / "memory", encoder=mw.datasets.latent_policy().encoder) as memory:
        assert memory.recall(sessions[6].steps[1].before)[0].task == "change settings"
        best = memory.recall(sessions[4].steps[6:10])[0]
        assert (best.task, best.position) == ("export report", 9)
        assert memory._store.encoder.name == policy.encoder.name
    states = mw.discover(sessions, encoder=policy.encoder)
    assert adjusted_rand_score([mw.datasets.truth().state[frame.key] for frame in states.frames], states.labels) > 0.9
    assert np.linalg.norm(mw.perceive(Image.new("RGB", (50, 50)), policy.encoder).embedding) == pytest.approx(1)


def test_training_is_seeded_and_leaves_torch_s_random_numbers_alone(monkeypatch, tmp_path):
    monkeypatch.setitem(training.SETTINGS, "tiny", training.Setting(3, 2, 3, 3))
    state = torch.get_rng_state()
    first, again, other = (mw.latent.train("tiny", seed, "cpu") for seed in (1, 1, 2))
    assert torch.equal(state, torch.get_rng_state())
    assert first.save(tmp_path / "a").read_bytes() == again.save(tmp_path / "b").read_bytes()
    assert first.encoder.name != other.encoder.name
    assert list(first.losses.stage.unique()) == ["analogy", "contrast", "imitation"]


@pytest.mark.parametrize(
    ("given", "said"),
    [({"setting": "leson"}, "Did you mean 'lesson'"), ({"seed": -1}, "seed"), ({"device": "tpu9"}, "tpu9")],
)
def test_train_names_a_bad_argument(given, said):
    with pytest.raises((ValueError, mw.MemwError), match=said):
        mw.latent.train(**given)


class Mean(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = torch.nn.Linear(32, 32)

    def forward(self, steps, present):
        return self.mix((steps * present[..., None]).sum(1, keepdim=True))


def test_a_compressor_of_ones_own_is_trained_saved_and_asked_for_by_name(monkeypatch, tmp_path):
    monkeypatch.setitem(training.SETTINGS, "lesson", training.Setting(10, 0, 0, 2))
    own = mw.latent.train(mw.latent.flows(1)[0].memory, compressor=(given := Mean()))
    assert not torch.equal(own._matcher.compressor.mix.weight, given.mix.weight)
    with pytest.raises(mw.FormatError, match="compressor="):
        mw.latent.load(own.save(tmp_path / "own"))
    assert all(
        map(torch.equal, mw.latent.load(tmp_path / "own", Mean())._matcher.parameters(), own._matcher.parameters())
    )
    with pytest.raises(ValueError, match="no demonstration"):
        mw.latent.train(mw.Memory())


def test_a_sessions_latent_tokens_are_an_array(policy):
    tokens, other = map(policy.tokens, mw.datasets.sessions()[1:3])
    assert (tokens.dtype, tokens.shape[:2]) == ("float32", (1, 8)) and (tokens != other).any()


def test_a_saved_policy_opens_whole_and_replaces_no_file_unasked(tmp_path):
    policy, path = mw.datasets.latent_policy(), tmp_path / "记忆 1" / "mine.safetensors"
    policy.threshold = 0.8
    loaded = mw.latent.load(policy.save(path))
    assert (loaded.threshold, loaded.encoder.name) == (0.8, policy.encoder.name)
    assert loaded.losses.equals(policy.losses)
    assert all(map(torch.equal, loaded._matcher.parameters(), policy._matcher.parameters()))
    with pytest.raises(FileExistsError, match="overwrite=True"):
        policy.save(path)
    policy.save(path, overwrite=True)


def test_a_damaged_foreign_or_newer_file_is_refused_by_name(policy, tmp_path):
    good = policy.save(tmp_path / "good")
    arrays, header = load_file(good), {"format": 2, "threshold": 0.5, "losses": list(policy.losses)}
    (tmp_path / "cut").write_bytes(good.read_bytes()[:-100])
    (tmp_path / "empty").touch()
    save_file(arrays, tmp_path / "foreign")
    changes = {"newer": ({}, {"format": 3}), "nan": ({"policy.kind.bias": torch.full((12,), torch.nan)}, {})}
    changes["other shape"] = {"policy.kind.bias": torch.zeros(3)}, {}
    for name, (tensors, fields) in changes.items():
        save_file(arrays | tensors, tmp_path / name, {"memw_nb.latent": json.dumps(header | fields)})
    for name in ("cut", "empty", "foreign", *changes):
        with pytest.raises(mw.FormatError, match="Upgrade" if name == "newer" else name):
            mw.latent.load(tmp_path / name)
    with pytest.raises(FileNotFoundError, match="absent"):
        mw.latent.load(tmp_path / "absent")


def test_the_plots_show_each_action_taken_by_a_latent_token_and_read_no_formula(policy):
    session = mw.datasets.sessions()[1]
    steps = [
        mw.Step(step.before, mw.Type("$\\bad{$") if i == 5 else step.action, step.after)
        for i, step in enumerate(session.steps)
    ]
    figure = policy.plot_attention(mw.Session("move", steps))
    assert figure._repr_png_() and policy.plot_losses()._repr_png_()
    labels, weights = figure.axes[0].get_yticklabels(), figure.axes[0].images[0].get_array()
    assert weights.shape == (len(labels), 8)
    assert all(row.max() > 0.5 for row, label in zip(weights, labels, strict=True) if label.get_text()[0].isdigit())
    with pytest.raises(IndexError, match="no step 7"):
        policy.plot_attention(session, 7)
