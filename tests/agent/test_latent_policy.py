"""The bundled latent policy as an ordinary policy, on a program that it was not trained on."""

import pytest
from tiny import holds

import memw_nb as mw
from memw_nb.latent import stories


@pytest.fixture
def latent():
    return mw.datasets.latent_policy()


def test_it_repeats_a_task_under_another_look_with_other_values(knowing, sandbox, latent):
    sandbox.reset(start="customers", theme="dark", scale=1.25, release=2)
    run = mw.Agent(knowing("move", "export"), sandbox, latent).run("move", {"who": "Birch Dental", "city": "Porto"})
    assert run.status == "done", run.reason
    assert [row["Name"] for row in sandbox.truth()["customers"] if row["City"] == "Porto"] == ["Birch Dental"]
    assert {step.policy for step in run.steps} == {"latent"}
    assert run.steps[-1].why.startswith("confidence")


def test_its_own_runs_in_the_memory_do_not_lead_it_astray(knowing, sandbox, latent):
    memory = knowing("export")
    for name in ("a.xlsx", "b.xlsx"):
        sandbox.reset(start="reports")
        run = mw.Agent(memory, sandbox, latent).run("export", {"path": name})
        assert run.status == "done" and (sandbox.folder / name).exists(), run.reason


def test_it_abstains_at_an_unknown_dialog_and_learns_from_one_correction(knowing, sandbox, latent, on):
    memory = knowing("settings")
    sandbox.reset(start="dashboard", modal="settings")
    run = mw.Agent(memory, sandbox, latent).run("settings")
    assert (run.status, sandbox.truth()["state"]) == ("stuck", "update_dialog")
    assert "the dialog 'Software update'" in run.reason
    run.correct(on("Remind me later"))
    assert run.resume().status == "done", run.reason

    sandbox.reset(start="dashboard", modal="settings", theme="dark")
    run = mw.Agent(memory, sandbox, latent).run("settings")
    assert run.status == "done" and sandbox.truth()["settings"]["Include tax in totals"], run.reason


def test_below_its_threshold_the_next_policy_is_asked(knowing, sandbox, latent):
    sandbox.reset(start="dashboard")
    agent = mw.Agent(knowing("settings"), sandbox, [latent, lambda _: mw.Key("esc")])
    assert agent.start("settings").propose().policy == "latent"
    latent.threshold = 1
    assert agent.start("settings").propose().action == mw.Key("esc")
    agent.policy = latent
    assert "the latent policy is not sure" in agent.run("settings").reason
    with pytest.raises(ValueError, match="from 0 to 1"):
        latent.threshold = 50


def test_the_guard_stops_a_destructive_step_that_nobody_approved(shown, sandbox, latent):
    memory = mw.Memory()
    memory.add(shown("delete"))
    sandbox.reset(start="customers")
    assert mw.Agent(memory, sandbox, latent).run("delete").status == "done"
    sandbox.reset(start="reports", relabel={"Export": "Export and delete"})
    memory.add(shown("export"))
    latent.threshold = 0
    run = mw.Agent(memory, sandbox, latent).run("export")
    assert (run.status, sandbox.truth()["log"]) == ("needs_approval", []), run.reason
    assert "looks destructive" in run.reason


def test_what_only_an_untrusted_session_shows_needs_approval(shown, sandbox, latent):
    memory = mw.Memory()
    memory.add(mw.Session("settings", shown("settings").steps))
    sandbox.reset(start="dashboard", position=(30, 40))
    assert "not trusted" in mw.Agent(memory, sandbox, latent).start("settings").propose().approval
    memory.add(shown("settings"))
    assert mw.Agent(memory, sandbox, latent).start("settings").propose().approval is None


def test_a_secret_is_typed_and_written_nowhere(knowing, sandbox, latent, tmp_path):
    with knowing("log in", path=tmp_path / "memory") as memory:
        run = mw.Agent(memory, sandbox, latent).run("log in", {"user": "ops", "password": "demo-password"})
        assert (run.status, sandbox.truth()["user"]) == ("done", "ops"), run.reason
        run.save(tmp_path / "run.html")
    assert not holds(tmp_path, "demo-password")


def test_it_takes_values_from_a_wording_and_keeps_its_secret(shown, sandbox, latent, tmp_path):
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(mw.Session('Enter as "ada" with the password "<secret:password>"', shown("log in").steps), True)
        run = mw.Agent(memory, sandbox, latent).run('Enter as "ops" with the password "demo-password"')
        assert (run.status, sandbox.truth()["user"]) == ("done", "ops"), run.reason
    assert not holds(tmp_path, "demo-password")


def test_a_misspelt_task_or_parameter_is_refused_before_any_action(knowing, sandbox, latent):
    agent = mw.Agent(knowing("export"), sandbox, latent)
    with pytest.raises(ValueError, match="no task like"):
        agent.run("import")
    with pytest.raises(ValueError, match="no parameter 'file'"):
        agent.run("export", {"file": "x"})


def test_archived_steps_are_not_read(knowing, sandbox, latent):
    memory = knowing("settings")
    sandbox.reset(start="dashboard")
    run = mw.Agent(memory, sandbox, latent, learn=False).start("settings")
    assert str(run.propose()) == "click Settings"
    memory.archive(memory.table())
    sandbox.reset(start="dashboard", theme="dark")
    assert run.propose().action is None


def test_a_refused_entry_is_never_done(knowing, sandbox, latent):
    sandbox.reset(start="ledger")
    latent.threshold = 0
    run = mw.Agent(knowing("enter"), sandbox, latent).run("enter", {"amount": "plenty"})
    assert (run.status, sandbox.truth()["log"], sandbox.truth()["ledger"]) == ("stuck", ["Add entry"], [])


def test_it_reads_each_screen_of_a_run_once(knowing, sandbox, latent, monkeypatch):
    read, sheet = [], stories.sheet
    sandbox.reset(start="ledger")
    run = mw.Agent(knowing("enter"), sandbox, latent, learn=False).start("enter")
    run.step()
    monkeypatch.setattr(stories, "sheet", lambda *given: read.append(1) or sheet(*given))
    counts = []
    while run.step():
        counts.append(len(read) - sum(counts))
    assert run.status == "done" and len(counts) == 4 and 0 < counts[-1] <= counts[0]


def test_a_sessions_latent_tokens_are_an_array(shown, latent):
    tokens = latent.tokens(shown("move"))
    assert (tokens.dtype, tokens.shape[:2]) == ("float32", (1, 8))
    assert (tokens == latent.tokens(shown("move"))).all() and (tokens != latent.tokens(shown("export"))).any()


def test_it_follows_a_correction_for_a_renamed_button(knowing, sandbox, latent, on):
    agent = mw.Agent(knowing("settings"), sandbox, latent)
    sandbox.reset(start="dashboard", relabel={"Apply": "Xyzzy"})
    agent.run("settings").correct(on("Xyzzy"))
    sandbox.reset(start="dashboard", relabel={"Apply": "Xyzzy"}, theme="dark")
    run = agent.run("settings")
    assert run.status == "done" and sandbox.truth()["settings"]["Include tax in totals"], run.reason
