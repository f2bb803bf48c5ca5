"""A run is done only if the screen shows that today's step took."""

import pytest
from office import Pixels, memory_of_text, page, shown

import memw_nb as mw

OLD_MESSAGE = "<script>onload = () => note.innerText = 'Changes saved'</script>"
# A focus ring changes the picture, and proves nothing.
RING = "<style>button:focus { outline: 4px solid orange }</style>"


def form(on_save="did(f.value)", extra="", field=""):
    return page(f"<p><label>Code <input id=f {field}></label><p><button onclick='{on_save}'>Save</button>{extra}")


def taught(show, **changes):
    return shown(show(form(**changes)), 'Set "Alpha"', "Code", mw.Type("Alpha"), "Save")


@pytest.mark.parametrize(("look", "check"), [("", ""), (RING, ""), (RING, "Changes saved")], ids=["", "ring", "stated"])
def test_the_last_records_message_is_no_sign_that_this_one_was_saved(show, look, check):
    memory = taught(show)
    memory.edit(memory.table().tail(1), check=check)
    run = mw.Agent(memory, show(form("", OLD_MESSAGE + look))).run('Set "Bravo"')
    assert run.status == "stuck" and "'Changes saved' was there before" in run.reason, run.reason


def test_an_old_message_counts_if_the_form_is_cleared_too(show, desk):
    save = "did(f.value); f.value = ``"
    run = mw.Agent(taught(show, on_save=save), show(form(save, OLD_MESSAGE))).run('Set "Bravo"')
    assert (run.status, desk.evaluate("out")) == ("done", ["Bravo"]), run.reason


def test_an_old_message_that_was_accepted_once_stops_the_next_run_too(show, desk):
    agent = mw.Agent(taught(show), show(form(extra=OLD_MESSAGE)))
    assert agent.run('Set "Bravo"').accept().status == "done"
    show(form(extra=OLD_MESSAGE))
    run = agent.run('Set "Delta"')
    assert (run.status, desk.evaluate("out")) == ("stuck", ["Delta"]), run.reason


def test_a_row_after_an_old_message_is_unknown(show):
    memory = taught(show)
    results = mw.Agent(memory, show(form("out.length || did(f.value)"))).run_each(
        'Set "{code}"', [{"code": "Bravo"}, {"code": "Delta"}, {"code": "Gamma"}]
    )
    assert list(results.status) == ["done", "unknown", "not_run"]


@pytest.mark.parametrize(("field", "done"), [("", ["WA"]), ("maxlength=1", [])])
def test_a_short_value_is_read_back_too(show, desk, field, done):
    memory = shown(show(form()), 'Set "NY"', "Code", mw.Type("NY"), "Save")
    run = mw.Agent(memory, show(form(field=field))).run('Set "WA"')
    assert (run.status, desk.evaluate("out")) == ("done" if done else "stuck", done), run.reason


def test_a_value_that_looks_a_record_up_may_not_be_empty(show):
    page = """<label>Search <input id=q oninput="hit.textContent = 'Found: ' + q.value"></label><p id=hit></p>
    <label>Note <input></label> <button onclick="this.after('Saved')">Save</button>"""
    memory = shown(
        show(page), "note", "Search", mw.Type("Oak frame", "part"), "Note", mw.Type("fragile", "note"), "Save"
    )
    agent = mw.Agent(memory, show(page))
    with pytest.raises(ValueError, match="'part' is empty"):
        agent.run_each("note", [{"part": "", "note": "heavy"}])
    assert list(agent.run_each("note", [{"part": "Elm bench", "note": ""}]).status) == ["done"]


LONG = "Deliver the walnut shelves to the back door of the north warehouse before noon"


@pytest.mark.parametrize(
    ("field", "saved"),
    [
        ("", [LONG]),
        ("""oninput='value = value.replace(/^Del/, "7 Del")'""", []),
        ("""oninput='value = value.replace("back ", "")'""", []),
        ("maxlength=70", []),
    ],
    ids=["whole", "start", "middle", "end"],
)
def test_from_pixels_a_text_that_is_longer_than_its_field_is_read_through(show, desk, field, saved):
    memory = memory_of_text(
        "Set {code}\nset the field 'Code' to {code}\nclick the button 'Save' then 'Changes saved' appears"
    )
    show(form(field=f"style='font: 15px DejaVu Sans; width: 220px' {field}"))
    run = mw.Agent(memory, Pixels(desk)).run(f'Set "{LONG}"')
    assert (run.status, desk.evaluate("out")) == ("done" if saved else "stuck", saved), run.reason


def test_an_option_is_no_answer_to_the_dialog_that_it_is_chosen_in(show, desk):
    memory = memory_of_text("Book as {kind}\nset the field 'Kind' to {kind}")
    kinds = "<label>Kind <select id=f><option>Cash<option>Card</select></label>"
    show(page(f"<dialog id=d><h3>Transfer money</h3>{kinds}<button>OK</button></dialog><script>d.showModal()</script>"))
    run = mw.Agent(memory, desk).run("Book as Card")
    assert (run.status, desk.evaluate("f.value")) == ("done", "Card"), run.reason
