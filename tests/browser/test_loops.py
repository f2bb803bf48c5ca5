"""Repeats and branches are learnt from demonstrations."""

import pytest
from office import NAMES, page, recorded, shown, table
from sites import memory_of

import memw_nb as mw


def in_row(desk, name):
    """A click on the button of a row."""

    def click(recording):
        row = f"[...document.querySelectorAll('tr')].find(row => row.cells[0].textContent == {name!r})"
        box = desk.evaluate(f"{row}.querySelector('button').getBoundingClientRect().toJSON()")
        recording.do(mw.Click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    return click


def paged(site, desk, *pages):
    for i, names in enumerate(pages):
        site.pages[f"/{i}"] = table(names) + f"<p><a href=/{i + 1}>Next</a>" * (i + 1 < len(pages))
    return desk.open(site.url + "/0")


@pytest.mark.parametrize(("name", "status"), [("Oak bed", "done"), ("Fir bed", "done"), ("Yew bed", "stuck")])
def test_pages_are_turned_until_the_name_shows(site, desk, name, status):
    pages = [NAMES[i : i + 3] for i in range(0, 15, 3)]
    memory = shown(paged(site, desk, *pages), 'Archive "Elm box"', "Next", "Next", "Archive")
    assert "Next" not in repr(mw.routine(memory, f'Archive "{name}"'))
    run = mw.Agent(memory, paged(site, desk, *pages)).run(f'Archive "{name}"')
    assert (run.status, desk.evaluate("out")) == (status, [name] * (status == "done")), run.reason


def test_pages_that_go_round_in_a_circle_end_the_search(site, desk):
    memory = shown(paged(site, desk, NAMES[:3], NAMES[3:6], NAMES[6:9]), 'Archive "Elm box"', "Next", "Next", "Archive")
    site.pages["/2"] += "<p><a href=/0>Next</a>"
    run = mw.Agent(memory, desk.open(site.url + "/0")).run('Archive "Yew bed"')
    assert run.status == "stuck" and len(run.steps) <= 4


def vanishing(names, verb="Archive", states=()):
    """A row goes when it is done, so that the others move."""
    rows = "".join(
        f"<tr><td>{name}<td>{state}<td><button onclick=\"did('{name}'); this.closest('tr').remove()\">{verb}</button>"
        for name, state in zip(names, states or ["open"] * len(names), strict=True)
    )
    return page(f"<style>td, th {{ padding: 6px 16px }}</style><table><tr><th>Item<th>State<th>{rows}</table>")


@pytest.mark.parametrize("names", [["Elm bed"], ["Elm lamp", "Elm desk", "Elm door"]])
def test_the_same_is_done_for_each_name_of_a_list(show, desk, names):
    clicks = [in_row(desk, name) for name in ("Oak bed", "Oak door")]
    memory = shown(show(vanishing(NAMES[:5])), 'Archive "Oak bed" and "Oak door"', *clicks)
    task = "Archive " + ", ".join(f'"{name}"' for name in names)
    run = mw.Agent(memory, show(vanishing(NAMES[6:13])), approve=lambda _: True).run(task)
    assert (run.status, desk.evaluate("out")) == ("done", names), run.reason
    assert "for each {" in repr(mw.routine(memory, task))


def test_several_steps_are_repeated_for_each_value(show, desk):
    form = page("<label>Tag <input id=t></label> <button onclick=\"did(t.value); t.value = ''\">Add</button>")
    steps = [step for tag in ("red", "new") for step in ("Tag", mw.Type(tag), "Add")]
    memory = shown(show(form), 'Tag it with "red" and "new"', *steps)
    run = mw.Agent(memory, show(form)).run('Tag it with "old", "blue" and "big"')
    assert (run.status, desk.evaluate("out")) == ("done", ["old", "blue", "big"]), run.reason


@pytest.mark.parametrize("layout", [table, vanishing])
def test_every_row_is_done_once_by_its_key(show, desk, layout):
    memory = shown(show(layout(NAMES[:3])), "Archive every item", *(in_row(desk, name) for name in NAMES[:2]))
    assert "for each {row} in the 'Item' of every row:" in repr(mw.routine(memory, "Archive every item"))
    run = mw.Agent(memory, show(layout(NAMES[10:22])), approve=lambda _: True).run("Archive every item")
    assert (run.status, desk.evaluate("out")) == ("done", NAMES[10:22]), run.reason


def test_only_the_rows_that_the_wording_names_are_done(show, desk):
    task, clicks = "Archive all late items", [in_row(desk, name) for name in NAMES[:4:2]]
    memory = shown(show(vanishing(NAMES[:4], states=["late", "open"] * 2)), task, *clicks)
    show(vanishing(NAMES[6:11], states=["open", "late", "late", "open", "late"]))
    run = mw.Agent(memory, desk, approve=lambda _: True).run(task)
    assert (run.status, desk.evaluate("out")) == ("done", [NAMES[i] for i in (7, 8, 10)]), run.reason


def test_a_destructive_loop_needs_one_approval_which_gives_the_number_of_rows(show, desk):
    memory = shown(show(vanishing(NAMES[:3], "Delete")), "Delete every item", *(in_row(desk, n) for n in NAMES[:2]))
    run = mw.Agent(memory, show(vanishing(NAMES[6:10], "Delete"))).run("Delete every item")
    assert (run.status, desk.evaluate("out")) == ("needs_approval", []) and "for 4 rows" in run.reason
    run.approve()
    assert (run.resume().status, desk.evaluate("out")) == ("done", NAMES[6:10]), run.reason


def customers(site, desk, names):
    rows = "".join(f"<tr><td>{name}<td><a href='/edit?{name}'>Edit</a>" for name in names)
    city = "<p><label>City <input id=c></label><p><button onclick='did({})'>Save</button>"
    site.pages["/edit"] = page("<h3>Change a customer</h3>" + city.format("[decodeURI(location.search), c.value]"))
    site.pages["/add"] = page("<h3>New one</h3><label>Name <input id=n></label>" + city.format("[n.value, c.value]"))
    listing = (
        f"<a href=/add>Add</a><style>td {{ padding: 6px 16px }}</style><table><tr><th>Name<th>Action{rows}</table>"
    )
    return site.show(desk, page(listing))


@pytest.fixture
def moving(site, desk):
    entering = ["City", mw.Type("Rome"), "Save"]
    editing = recorded(customers(site, desk, ["Ann", "Bob"]), 'Move "Bob" to "Rome"', "Edit", *entering)
    adding = ["Add", "Name", mw.Type("Cyd"), *entering]
    return memory_of(editing, recorded(customers(site, desk, ["Ann", "Bob"]), 'Move "Cyd" to "Rome"', *adding))


@pytest.mark.parametrize(
    ("name", "names", "done"),
    [
        ("Eve", ["Eve", "Ann"], [["?Eve", "Oslo"]]),
        ("Eve", ["Ann", "Eve Lee"], [["Eve", "Oslo"]]),
        ("Eve", [*NAMES[:20], "Eve"], [["?Eve", "Oslo"]]),
        ("Eve", ["Eve", "Ann", "Eve"], []),
        ("Cyd", ["Cyd", "Ann"], [["?Cyd", "Oslo"]]),
    ],
)
def test_a_record_is_changed_if_it_is_there_and_else_added(site, desk, moving, name, names, done):
    run = mw.Agent(moving, customers(site, desk, names)).run(f'Move "{name}" to "Oslo"')
    assert (run.status, desk.evaluate("out")) == ("done" if done else "stuck", done), run.reason


def test_a_routine_shows_its_branch(moving):
    lines = str(mw.routine(moving, 'Move "Eve" to "Oslo"')).splitlines()
    assert [line[3:] for line in lines if line.endswith(":")] == ["if {name} is there:", "otherwise:"]


@pytest.mark.parametrize(("state", "done"), [("Paid", ["ship"]), ("Overdue", ["remind"]), ("Disputed", [])])
def test_demonstrations_part_ways_on_what_the_screen_showed(show, desk, state, done):
    def order(state, number):
        buttons = "<button onclick=\"did('ship')\">Ship</button> <button onclick=\"did('remind')\">Remind</button>"
        return show(page(f"<h3>Order {number}</h3><p>State: {state}<p>{buttons}"))

    memory = memory_of(recorded(order("Paid", 1), "Handle", "Ship"), recorded(order("Overdue", 2), "Handle", "Remind"))
    run = mw.Agent(memory, order(state, 3)).run("Handle")
    assert (run.status, desk.evaluate("out")) == ("done" if done else "stuck", done), run.reason


@pytest.mark.parametrize(("later", "is_loop"), [((11, 12, 13), True), ((11, 13), False)], ids=["all", "some"])
def test_a_row_that_was_passed_over_after_a_scroll_shows_that_not_all_were_meant(show, desk, later, is_loop):
    rows = "".join(
        f"<tr><td>{name}<td>{'late' if i in (1, 3, 11, 12, 13) else 'open'}<td><button onclick=\"did('{name}')\">Remind</button>"
        for i, name in enumerate(NAMES[:15])
    )
    show(page(f"<style>td, th {{ padding: 14px }}</style><table><tr><th>Item<th>State<th>{rows}</table>"))
    clicks = [in_row(desk, NAMES[i]) for i in (1, 3, *later)]
    memory = shown(desk, task := 'Remind the "late" ones', *clicks[:2], mw.Scroll(300, 300, 20), *clicks[2:])
    assert ("for each" in str(mw.routine(memory, task))) == is_loop, mw.routine(memory, task)
