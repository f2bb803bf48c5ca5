"""A routine of one program, run in another by the bundled latent policy."""

from dataclasses import replace
from functools import partial

import pytest
from stockroom import PARTS, Stockroom, demonstration

import memw_nb as mw
from memw_nb.agent.chores import chore_of
from memw_nb.sessions.step import Request
from memw_nb.sessions.tree import Node

TASK = 'Reprice "Oak shelf" to "12.50"'
ELSEWHERE = """Reprice {name} to {amount}
click the link {name}
set the field 'Unit price' to {amount}
click the button 'Update'   saves, then a PUT succeeds and 'Changed' appears
"""


@pytest.fixture(scope="module")
def policy():
    return [mw.policies.memory, mw.datasets.latent_policy()]


@pytest.fixture
def start(policy):
    def start(text=ELSEWHERE, approve=lambda _: True, **program):
        memory, desk = mw.Memory(), Stockroom(**program)
        memory.add(mw.Routine(text))
        desk.patience = 0
        return mw.Agent(memory, desk, policy, approve), desk

    return start


def test_each_guess_names_its_analogue_and_each_guessed_click_waits_for_approval(start):
    agent, desk = start(approve=None)
    run, asked = agent.run(TASK), []
    while run.status == "needs_approval":
        asked.append((run.reason, list(desk.saved)))
        run.approve()
        run.resume()
    assert (run.status, desk.saved) == ("done", [("Oak shelf", "12.50", "1.00", False)]), run.reason
    assert "the 'Price' in the row of 'Oak shelf' is '12.50'" in run.reason
    assert [saved for _, saved in asked] == [[], []]
    assert "analogy with step 3 (click the button 'Update')" in asked[1][0]
    assert all("by analogy with step" in step.why for step in run.steps)


def test_a_success_becomes_the_programs_own_routine_and_can_be_undone(start):
    agent, desk = start()
    assert agent.run(TASK).status == "done"
    text = str(mw.routine(agent.memory, TASK))
    assert "if 'Parts in the stockroom' is there" in text and "a POST succeeds" in text and "'Update'" in text
    again = mw.Agent(agent.memory, desk).run('Reprice "Yew box" to "7.00"')
    assert (again.status, desk.parts["Yew box"]["Price"]) == ("done", "7.00"), again.reason
    assert not any("guess" in step.why for step in again.steps)
    assert chore_of(mw.routine(agent.memory, TASK)) == chore_of(mw.Routine(text)) is not None
    mw.versions(agent.memory, TASK).undo()
    assert mw.routine(agent.memory, TASK) == mw.Routine(ELSEWHERE)


def test_a_routine_that_fits_up_to_its_message_is_proven_by_the_record(start):
    agent, desk = start(
        ELSEWHERE.replace("link {name}", "button 'Edit' in the row of {name}").replace("Unit price", "Price"),
        save="Update",
    )
    assert (agent.run(TASK).status, len(desk.saved)) == ("done", 1)


@pytest.mark.parametrize(
    ("task", "program"),
    [
        (TASK, {"locked": ["Oak shelf"]}),
        ('Reprice "Oak" to "12.50"', {}),
        (TASK, {"parts": PARTS | {"Oak shelf ": "5.00"}}),
        (TASK, {"popup": True}),
        (TASK, {"save": "Save and delete"}),
    ],
    ids=["refused", "absent", "twice", "unknown dialog", "destructive"],
)
def test_it_stops_and_learns_nothing(start, task, program):
    agent, desk = start(**program)
    assert (agent.run(task).status, desk.saved) == ("stuck", [])
    assert mw.routine(agent.memory, task) == mw.Routine(ELSEWHERE)
    assert sum(map(len, desk.requests())) == ("locked" in program)


def test_a_save_that_the_list_does_not_show_is_not_done(start):
    agent, desk = start()
    desk._save = partial(lambda save: (desk.draft.update(Price="10.00"), save()), desk._save)
    run = agent.run(TASK)
    assert (run.status, len(desk.saved)) == ("stuck", 1) and "should hold '12.50'" in run.reason
    assert run.skip().resume().status == "stuck"


@pytest.mark.parametrize(("cover", "status"), [("", "done"), ("popover", "stuck"), ("no header", "stuck")])
def test_a_row_that_is_only_hidden_has_not_been_removed(start, cover, status):
    agent, desk = start("Drop {name}\nclick the button 'Delete' in the row of {name}")
    button, nodes = desk._button, desk.tree

    def remove(name):
        desk._requests[-1].append(Request("POST", 200, 0.0))
        del desk.parts[name]
        panel = [Node("window", "Help", (0, 250, 150, 330), 0, ("popover",))] * (cover == "popover")
        desk.tree = lambda: (
            [replace(n, name="") if (n.name, cover) == ("Name", "no header") else n for n in nodes()] + panel
        )

    desk._button, desk._edit = lambda name, *rest: button(name.replace("Edit", "Remove"), *rest), remove
    desk.reset()
    assert agent.run('Drop "Yew box"').status == status


def test_a_correction_takes_the_place_of_a_guess_and_is_learnt_as_a_preference(start, monkeypatch):
    agent, desk = start(ELSEWHERE.replace("Unit price", "Amount"), save="Xyzzy")
    run = agent.start(TASK)
    run.step()
    run.correct(desk.on("Price"))
    while run.step() and desk.draft["Price"] != "12.50":
        pass
    run.correct(desk.on("Xyzzy"))
    assert (run.resume().status, desk.saved) == ("done", [("Oak shelf", "12.50", "1.00", False)]), run.reason
    assert "click the button 'Xyzzy'" in str(mw.routine(agent.memory, TASK))

    monkeypatch.setattr(mw.latent.training, "TUNING", mw.latent.training.Setting(2, 0, 0, 3))
    tuned = mw.latent.train(agent.memory)
    assert list(tuned.losses.stage.unique()) == ["analogy", "outcomes"]
    fresh, desk = start(ELSEWHERE.replace("Unit price", "Amount"), save="Xyzzy")
    assert fresh.run(TASK).status == "stuck"
    desk.reset()
    fresh.policy = [mw.policies.memory, tuned]
    assert (fresh.run(TASK).status, desk.parts["Oak shelf"]["Price"]) == ("done", "12.50")


def test_below_its_threshold_the_next_policy_is_asked(start):
    agent, _ = start()
    agent.policy = [latent := mw.datasets.latent_policy(), lambda _: mw.Key("esc")]
    assert agent.start(TASK).propose().policy == "latent"
    latent.threshold = 1
    assert agent.start(TASK).propose().action == mw.Key("esc")
    with pytest.raises(ValueError, match="from 0 to 1"):
        latent.threshold = 50


def test_a_secret_is_never_typed_on_a_guess(start):
    agent, desk = start(ELSEWHERE.replace("{amount}", "{password}"))
    assert (agent.run(TASK).status, desk.actions_done) == ("stuck", 0)


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (
            "set the field 'Title' to {a}\nclick the link 'Tea'\nclick the option {b}\npress enter",
            "add",
        ),
        ("set the field 'Find' to {a}\npress enter\nread the {b} in the row of {a} as {c}", None),
        ("set the field 'Find' to {a}\npress enter\nset the 'Qty' in the row of {a} to {b}", "change"),
        ("click the link {a}\nset the field 'Qty' to {b}\npress f2   saves\nclick the button 'Publish'   saves", None),
        ("click the link {a}\nset the field 'Qty' to {b}\nclick the option 'Urgent'\nset the field 'By' to 'me'", None),
        ("click the link {a}\ntype {b}", None),
        ("for each {c} in {b}:\n  click the button 'Delete' in the row of {c}\ntype {a}", None),
    ],
)
def test_only_a_routine_that_loses_nothing_is_a_chore(lines, kind):
    chore = chore_of(mw.Routine("Do {a} and {b}\n" + lines))
    assert (chore and chore.kind) == kind


def test_in_its_own_program_it_follows_the_routine_and_guesses_nothing(policy):
    memory, desk = mw.Memory(), Stockroom()
    memory.add(demonstration())
    run = mw.Agent(memory, desk, policy[1]).run('Set the price of "Yew box" to "7.00"')
    assert (run.status, desk.saved[0][:2]) == ("done", ("Yew box", "7.00")), run.reason
    assert not any("guess" in step.why for step in run.steps)


def test_in_a_task_without_a_record_a_renamed_button_is_a_guess(knowing, sandbox, policy):
    sandbox.reset(start="dashboard", relabel={"Apply": "Apply now"})
    run = mw.Agent(knowing("settings"), sandbox, policy).run("settings")
    assert run.status == "needs_approval" and "a guess that 'Apply now'" in run.reason, run.reason
    run.approve()
    assert run.resume().status == "done" and sandbox.truth()["settings"]["Include tax in totals"], run.reason
