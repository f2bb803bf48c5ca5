"""A run changes the record and the field that it was asked to, with the value that it was given, or it stops."""

import json

import pytest
from office import NAMES, memory_of_text, page, shown, table
from sites import on

import memw_nb as mw


def outcome(memory, desk, task):
    run = mw.Agent(memory, desk).run(task)
    return run.status, desk.evaluate("out"), run.reason


def staff(*rows):
    cells = "".join(f"<tr><td>{a}<td>{b}<td><button onclick=\"did('{a}')\">Archive</button>" for a, b in rows)
    return page(f"<style>td {{ padding: 6px 16px }}</style><table><tr><th>Name<th>Manager<th>{cells}</table>")


def test_a_name_in_another_column_is_not_the_record(show, desk):
    memory = shown(show(staff(("Bob Ray", ""))), 'Archive "Bob Ray"', "Archive")
    both = show(staff(("Tom Fox", "Ann Lee"), ("Ann Lee", "")))
    assert outcome(memory, both, 'Archive "Ann Lee"')[:2] == ("done", ["Ann Lee"])
    assert outcome(memory, show(staff(("Tom Fox", "Ann Lee"))), 'Archive "Ann Lee"')[:2] == ("stuck", [])


@pytest.mark.parametrize(("last", "saved"), [("Yew bed", ["Oak bed"]), ("Oak bed", [])], ids=["alone", "twice"])
def test_a_namesake_on_another_page_stops_the_run(show, last, saved):
    tables = [table(names).partition("</p>")[2] for names in (NAMES[:3], NAMES[3:6], [last])]
    desk = show(
        page(
            "<div id=l></div><p><button id=p onclick='go(-1)'>Previous</button> <span id=w></span> "
            f"<button id=n onclick='go(1)'>Next</button><script>tables = {json.dumps(tables)}; at = 0\n"
            "function go(by) { at += by; l.innerHTML = tables[at]; w.textContent = `Page ${at + 1} of 3`\n"
            "p.disabled = at == 0; n.disabled = at == 2 } go(0)</script>"
        )
    )
    text = "Archive {name}\nclick the button 'Archive' in the row of {name} then 'Changes saved' appears"
    status, out, reason = outcome(memory_of_text(text), desk, 'Archive "Oak bed"')
    assert (status, out, "more than once" in reason) == ("done" if saved else "stuck", saved, not saved)


@pytest.mark.parametrize(
    ("heading", "ticked", "saved"),
    [("", "", ["Oak bed"]), ("", "Oak box", []), ("In stock", "Oak box", ["Oak bed,Oak box"])],
    ids=["none", "selected", "data"],
)
def test_a_row_that_was_selected_already_is_not_taken_along(show, heading, ticked, saved):
    rows = "".join(
        f"<tr><td><input type=checkbox value='{name}' {'checked' * (name == ticked)}><td>{name}<td>open"
        for name in NAMES[:4]
    )
    save = "did([...document.querySelectorAll(`:checked`)].map(box => box.value).join())"
    desk = show(page(f"<table><tr><th>{heading}<th>Item<th>State{rows}</table><button onclick='{save}'>Apply</button>"))
    text = "Tick {name}\nset the checkbox in the row of {name} to 'on'\nclick the button 'Apply' then 'Changes saved' appears"
    assert outcome(memory_of_text(text), desk, 'Tick "Oak bed"')[:2] == ("done" if saved else "stuck", saved)


def test_of_two_fields_of_one_name_that_of_the_same_section_is_set(show, desk):
    def form(*sections):
        fields = "<h3>{0}</h3><p><label>Street <input></label><p><label>City <input id={0}></label>"
        save = "<p><button onclick='did([Billing.value, Shipping.value])'>Save</button>"
        return show(page("".join(map(fields.format, sections)) + save))

    box = form("Billing", "Shipping").evaluate("Shipping.getBoundingClientRect().toJSON()")
    memory = shown(desk, 'Ship to "Porto"', mw.Click(box["x"] + 9, box["y"] + 9), mw.Type("Porto"), "Save")
    assert outcome(memory, form("Shipping", "Billing"), 'Ship to "Oslo"')[:2] == ("done", [["", "Oslo"]])


@pytest.mark.parametrize(("wanted", "saved"), [("50", ["50"]), ("150", [])])
def test_a_number_that_its_field_changes_as_it_is_left_is_not_saved(show, wanted, saved):
    field = "<label>Count <input id=f onblur='value = Math.min(value, 100)'></label>"
    desk = show(page(f"{field}<p><button onclick='did(f.value)'>Save</button>"))
    text = "Order {count}\nset the field 'Count' to {count}\nclick the button 'Save' then 'Changes saved' appears"
    assert outcome(memory_of_text(text), desk, f"Order {wanted}")[:2] == ("done" if saved else "stuck", saved)


def test_what_a_field_sends_as_it_is_left_proves_the_click_that_follows(site, show):
    site.pages["/save"] = "ok"
    field = """<label>Count <input id=f onblur='fetch("/save", {method: "POST"}); out.push(value)'></label>"""
    desk = show(page(f"{field}<p><button>Close</button>"))
    text = "Order {count}\nset the field 'Count' to {count}\nclick the button 'Close' saves, then a POST succeeds"
    assert outcome(memory_of_text(text), desk, "Order 7")[:2] == ("done", ["7"])


@pytest.mark.parametrize(
    ("answer", "status"),
    [(table(NAMES[1:3]), "done"), ("<label>Password <input type=password></label>", "stuck")],
    ids=["list", "login"],
)
def test_a_row_that_is_gone_from_a_login_page_proves_nothing(site, show, answer, status):
    site.pages["/archive"] = answer
    desk = show(f"<form method=post action=/archive>{table(NAMES[:3])}</form>")
    text = "Archive {name}\nclick the button 'Archive' in the row of {name} then a POST succeeds and the row of {name} is gone"
    run = mw.Agent(memory_of_text(text), desk, approve=lambda _: True).run('Archive "Oak desk"')
    assert (run.status, "password" in run.reason) == (status, status == "stuck"), run.reason


def test_a_save_that_shows_no_request_is_proven_though_another_step_sends_one(site, show, desk):
    def form(answer):
        site.pages["/seen"] = "ok"
        save = f"""<button onclick="said.textContent = '{answer}'">Save</button><p id=said role=alert></p>"""
        close = """<button onclick='fetch("/seen", {method: "POST"})'>Close</button>"""
        return show(page(f"<p><label>Code <input></label>{save}{close}"))

    memory = shown(form("The part was saved"), 'Set "Alpha"', "Code", mw.Type("Alpha"), "Save", "Close")
    assert outcome(memory, form("The part was saved"), 'Set "Bravo"')[0] == "done"
    assert outcome(memory, form("That code is taken"), 'Set "Bravo"')[0] == "stuck"


def test_a_yes_is_given_only_to_the_question_that_was_shown(show, desk):
    def asking(question, width=400):
        ask = f"""<button onclick="q.textContent = '{question}'; d.showModal()">Archive</button>"""
        answers = "<button onclick='d.close(); did(f.value)'>Yes</button><button>No</button>"
        dialog = f"<dialog id=d style='width: {width}px'><h3>Confirm</h3><p id=q></p>{answers}</dialog>"
        return show(page(f"<p><label>Code <input id=f></label>{ask}{dialog}"))

    steps = "Code", mw.Type("Elm box"), "Archive", "Yes"
    memory, task = shown(asking("Put Elm box into the archive?"), 'Archive "Elm box"', *steps), 'Archive "Oak bed"'
    assert outcome(memory, asking("Put Oak bed into the archive?", 120), task)[:2] == ("done", ["Oak bed"])
    for other in ("Put Fir door into the archive?", "Oak bed is on order. Go on anyway?"):
        assert outcome(memory, asking(other), task)[:2] == ("stuck", [])


def test_a_toggle_button_that_is_pressed_already_is_left_so(show, desk):
    def star(state):
        turn = "ariaPressed = ariaPressed != `true`; did(ariaPressed)"
        return show(page(f"<button aria-pressed={state} onclick='{turn}'>Favourite</button>"))

    memory = shown(star("false"), "Favour it", "Favourite")
    assert outcome(memory, star("false"), "Favour it")[:2] == ("done", ["true"])
    assert outcome(memory, star("true"), "Favour it")[:2] == ("done", [])


def test_a_row_that_was_confirmed_but_is_not_listed_may_have_been_saved(show):
    desk = show(table(NAMES[:3]) + "<label>Title <input id=f></label><button onclick='did(f.value)'>Add</button>")
    text = "Add {title}\nset the field 'Title' to {title}\n"
    text += "click the button 'Add' then the 'State' in the row of {title} is there and 'Changes saved' appears"
    results = mw.Agent(memory_of_text(text), desk).run_each("Add {title}", [{"title": "Yew lamp"}])
    assert results.status.tolist() == ["unknown"], results.reason[0]


def test_columns_of_one_name_are_told_apart_by_their_groups(show, desk):
    def prices(*groups):
        head = "<tr><th rowspan=2>Item" + "".join(f"<th colspan=2>{group}" for group in groups)
        rows = "".join(
            f"<tr><td>{name}" + "".join(f"<td>{group[0]}{i}.50<td>EUR" for group in groups)
            for i, name in enumerate(NAMES[:3])
        )
        return show(
            page(f"<style>td {{ padding: 6px 16px }}</style><table>{head}<tr>{'<th>Price<th>Unit' * 2}{rows}</table>")
        )

    prices("Net", "Gross")
    memory = shown(desk, 'Price of "Oak bed"', on(desk, "G1.50", mw.Read, name="price"))
    run = mw.Agent(memory, prices("Gross", "Net")).run('Price of "Oak box"')
    assert run.values == {"price": "G2.50"} and "'Gross Price'" in str(mw.routine(memory, 'Price of "Oak box"'))


def test_the_evidence_of_a_save_outlasts_the_closing_of_its_form(show):
    desk = show(page("<p><button onclick='did(1)'>Save</button> <button onclick='this.remove()'>Close</button>"))
    text = "Save it\nclick the button 'Save' saves, then 'Changes saved' appears\n"
    text += "click the button 'Close' then the button 'Close' is gone"
    assert (
        "'Changes saved' appears; then the button 'Close' is gone" in outcome(memory_of_text(text), desk, "Save it")[2]
    )
