"""Tasks in plain words."""

import pytest

import memw_nb as mw
from memw_nb.routines.language.parser import value_of
from memw_nb.routines.language.wording import items, read_task


def retold(session, task):
    memory = mw.Memory()
    memory.add(mw.Session(task, session.steps), trusted=True)
    return memory


def test_values_are_found_by_what_was_typed_and_clicked(sandbox, export_session):
    agent = mw.Agent(retold(export_session, 'Log in as "auto_bot" and export yesterday'), sandbox)
    run = agent.run('Please log in as "ada" and export last week.', {"password": "demo-password"})
    assert run.status == "done", run.reason
    assert [(file["format"], file["period"]) for file in sandbox.truth()["files"]] == [("Excel", "Last week")]
    assert run.steps.typed[0] == "ada"
    for other in (
        'Log in as "ada" and delete yesterday',
        "Water the plants",
        'Do not log in as "ada" and export today',
    ):
        with pytest.raises(ValueError, match=r"no task like .*Known: 'Log in as"):
            agent.run(other)


def test_a_session_in_other_words_is_replayed_without_its_secret(shown):
    memory = retold(shown("log in"), 'Enter as "ada"')
    assert (
        mw.evaluate(
            [mw.policies.memory], memory, mw.Session('Please enter as "ada"', shown("log in").steps)
        ).right.item()
        == 1
    )


def test_a_list_has_any_length(sandbox, shown):
    sandbox.reset(start="dashboard")
    agent = mw.Agent(retold(shown("settings"), "Turn on include tax in totals"), sandbox)
    run = agent.run("Turn on back up every night, email me a daily summary and show archived customers")
    assert run.status == "done", run.reason
    assert [name for name, on in sandbox.truth()["settings"].items() if not on] == ["Include tax in totals"]


def test_a_password_in_the_wording_is_kept_nowhere(sandbox, tmp_path):
    sandbox.reset(password="first-Canary7")
    with mw.record(sandbox, 'Log in as "ada" with "first-Canary7"', path=tmp_path / "session") as recording:
        recording.do(mw.Type("ada"))
        recording.click("Password")
        recording.do(mw.Type("first-Canary7"))
        recording.click("Log in")
    memory = mw.Memory(tmp_path / "memory")
    memory.add(recording.session)
    sandbox.reset(password="second-Canary8")
    run = mw.Agent(memory, sandbox).run('Log in as "ops" with "second-Canary8"')
    assert (run.status, sandbox.truth()["user"]) == ("done", "ops")
    assert run.task == 'Log in as "ops" with "<secret:password>"'
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"Canary" in path.read_bytes()] == []


@pytest.mark.parametrize("task", ['Log in as "ops" with "second-Canary8"', "Sign on with the password second-Canary8"])
def test_a_password_in_the_wording_reaches_no_other_policy(sandbox, shown, tmp_path, task):
    memory, prompts = mw.Memory(tmp_path / "memory"), []
    memory.add(mw.Session('Log in as "ada" with "<secret:password>"', shown("log in").steps), trusted=True)
    model = mw.policies.language_model(lambda prompt: prompts.append(prompt) or '{"key": "tab"}')
    run = mw.Agent(memory, sandbox, model).run(task, max_steps=1)
    run.save(tmp_path / "run.html")
    with pytest.raises(ValueError, match="no task like") as unknown:
        mw.Agent(memory, sandbox).run('Never log in as "ops" with "second-Canary8"')
    assert "<secret:password>" in prompts[0] and "Canary" not in f"{prompts} {run!r} {unknown.value}"
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"Canary" in path.read_bytes()] == []


def test_a_recording_on_disk_has_no_password_before_it_is_typed(sandbox, tmp_path):
    with mw.record(sandbox, 'Log in as "ada" with "first-Canary7"', path=tmp_path / "session") as recording:
        recording.do(mw.Type("ada"))
        assert mw.load(tmp_path / "session")[0].task == 'Log in as "…" with "…"'
    assert mw.load(tmp_path / "session")[0].task == recording.session.task


def test_which_parameters_are_secrets(sandbox):
    given = {"max_tokens": 5, "api_token": "Zq81xw", "pin": "abc"}
    run = mw.Agent(mw.Memory(), sandbox, lambda _: mw.Type("ops\tabc\n")).start("x", given)
    assert run.params == {"max_tokens": "5", "api_token": "<secret:api_token>", "pin": "<secret:pin>"}
    assert run.propose().action.text == "ops\t<secret:pin>\n"


@pytest.mark.parametrize(
    ("wording", "given", "values"),
    [
        ('Move "{who}" to {city}', "move Birch Dental to Cape Town.", ["Birch Dental", "Cape Town"]),
        ('Save as "{path}"', 'Save as "to and fro.csv" please', ["to and fro.csv"]),
        ("导出 {period} 的报表", "导出 Last week 的报表", ["Last week"]),
        ("Enable alerts for {who}", "Disable alerts for ada", None),
        ("Open {who}", "Open", None),
        ("Email the report to {who}", "Email the report to bob but do not send it", None),
    ],
)
def test_reading_a_wording(wording, given, values):
    found = read_task(value_of(wording), given)
    assert (found and list(found.values())) == values


def test_lists():
    found = read_task(value_of("Select {x} and click Submit"), "select a, b and c and click submit", {"x"})
    assert items(found["x"]) == ["a", "b", "c"]
    assert (items('"Terms and conditions", news'), items("nothing")) == (["Terms and conditions", "news"], [])
