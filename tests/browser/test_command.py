"""`memw run` with a routine's file, against a real server."""

import pytest
from sites import HEAD

from memw_nb.cli import main

pytestmark = pytest.mark.needs("chromium")

ROUTINE = """Call it {name}
set the field 'Name' to {name}
click the button 'Save'   saves, then a POST succeeds and 'Saved. Undo' appears
"""
FORM = """<label>Name <input id=own></label> <button onclick="said.textContent = 'Saved. Undo';
setTimeout(() => fetch('/save', {method: 'POST', body: own.value}), %d)">Save</button><p id=said role=status>"""


@pytest.fixture
def run(site, tmp_path):
    def run(page, *more, routine=ROUTINE):
        site.pages["/"] = page
        (tmp_path / "own.routine").write_text(routine)
        return main(["run", str(tmp_path / "own.routine"), *more, "--desktop", "browser", "--url", site.url])

    return run


def test_it_waits_for_a_save_that_is_sent_five_seconds_after_its_message(run, site, capsys):
    assert run(FORM % 5000, "Call it Oak shelf") == 0
    assert site.posts == ["Oak shelf"]
    *steps, ending = capsys.readouterr().out.splitlines()
    assert [step[:2] for step in steps] == ["1.", "1.", "2.", "2."]  # a click, the keys, Tab and the button
    assert "POST succeeded" in ending


@pytest.mark.parametrize("routine", [ROUTINE, ROUTINE.replace("a POST succeeds and ", "")], ids=["request", "message"])
def test_saved_on_the_page_is_not_done_if_the_server_answers_500(run, site, capsys, routine):
    site.pages["/save"] = lambda _: (HEAD, {"Status": "500"})
    assert run(FORM % 0, "--param", "name=Elm", routine=routine) == 3
    assert site.posts == ["Elm"]
    assert "the server answered 500" in capsys.readouterr().err


def test_a_destructive_step_of_a_file_is_taken_only_where_the_command_names_it(run, site, capsys, tmp_path):
    page, routine = (FORM % 0).replace("Save<", "Delete<"), ROUTINE.replace("'Save'", "'Delete'")
    assert run(page, "Call it Ash", "--approve", "set the field 'Name' to {name}", routine=routine) == 4
    assert site.posts == []
    assert """--approve "click the button 'Delete'\"""" in capsys.readouterr().err
    (tmp_path / "rows.csv").write_text("name\nAsh\n")
    rows = ["--rows", str(tmp_path / "rows.csv"), "--out", str(tmp_path / "out.csv")]
    assert run(page, *rows, "--approve", "click the button 'Delete'", routine=routine) == 0
    assert site.posts == ["Ash"]
