"""A run changes the record and the field that it was asked to, with the value that it was given, or it stops."""

import json

import pytest
from office import NAMES, Pixels, memory_of_text, page, recorded, shown, table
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


SET = "Set {text}\nset the field 'Owner' to {text}\n"
SAVE = "click the button 'Save' then 'Changes saved' appears"


def owner(attributes="", before_saving=""):
    field = f"<label>Owner <input id=f {attributes}></label><p><button type=submit>Save</button>"
    return page(f'<form onsubmit="{before_saving}; did(f.value); return false">{field}</form>')


@pytest.mark.parametrize("becomes", ["Anna Lind", ""])
def test_a_text_that_its_field_changes_as_it_is_left_is_not_saved(show, becomes):
    desk = show(owner(f"onblur=\"value = '{becomes}'\""))
    assert outcome(memory_of_text(SET + SAVE), desk, 'Set "Anna"')[:2] == ("stuck", [])


@pytest.mark.parametrize("view", [lambda desk: desk, Pixels], ids=["tree", "pixels"])
def test_a_save_that_leaves_another_value_in_its_field_is_not_done(show, view):
    desk = view(show(owner(before_saving="f.value = f.value.slice(0, 9)")))
    agent = mw.Agent(memory_of_text(SET + "press enter then 'Changes saved' appears"), desk)
    [row] = agent.run_each("Set {text}", [{"text": "Oak shelf with doors"}]).itertuples()
    assert row.status == "unknown" and "now holds 'Oak shelf'" in row.reason


def test_a_form_that_goes_on_to_the_next_record_is_learnt_as_such(show, desk):
    onward = owner().replace("return false", "f.value += 1; return false")
    memory = shown(show(onward), 'Set "Alpha"', "Owner", mw.Type("Alpha"), "Save")
    assert "the field 'Owner' changes" in str(mw.routine(memory, 'Set "Bravo"'))
    assert outcome(memory, show(onward), 'Set "Bravo"')[:2] == ("done", ["Bravo"])


@pytest.mark.parametrize("step", ["set the field 'Owner' to {text}", "click the field 'Owner'\ntype {text}"])
@pytest.mark.parametrize("text", ["Gate 12\nNorth", "Gate 12\tNorth"])
def test_a_line_break_in_a_value_does_not_send_the_form(show, step, text):
    desk = show(owner())
    run = mw.Agent(memory_of_text(f"Set it\n{step}\n{SAVE}"), desk).run("Set it", params={"text": text})
    assert (run.status, desk.evaluate("[out, f.value]")) == ("stuck", [[], ""]) and "line break" in run.reason


def test_a_full_stop_that_a_field_drops_is_seen_from_pixels(show):
    desk = show(owner("oninput=\"value = value.replace('ann.', 'ann')\""))
    run = mw.Agent(memory_of_text(SET + SAVE), Pixels(desk)).run('Set "ann.lee@example.org"')
    assert (run.status, desk.evaluate("out")) == ("stuck", [])


def test_round_letters_in_a_low_field_are_no_password(show):
    desk = show("<style>* { font: 15px DejaVu Sans }</style>" + owner())
    typing = recorded(Pixels(desk), "Set it", on(desk, "Owner"), mw.Type("Bo Berg")).session.steps[-1].action
    assert typing == mw.Type("Bo Berg")


def test_texts_that_are_typed_with_tabs_between_them_must_reach_their_own_fields(show, desk):
    def form(*labels):
        fields = "".join(f"<p><label>{label} <input id={label}></label>" for label in labels)
        return show(page(f"{fields}<p><button onclick='did([Name.value, Town.value])'>Save</button>"))

    memory = shown(form("Name", "Town"), 'Add "Ann" of "Oslo"', "Name", mw.Type("Ann\tOslo"), "Save")
    assert outcome(memory, form("Name", "Town"), 'Add "Bo" of "Porto"')[:2] == ("done", [["Bo", "Porto"]])
    assert outcome(memory, form("Town", "Name"), 'Add "Bo" of "Porto"')[:2] == ("stuck", [])


def test_a_half_ticked_box_is_not_off(show):
    box = "<label><input id=f type=checkbox> Urgent</label><script>f.indeterminate = true</script>"
    desk = show(page(f"{box}<button onclick='did([f.indeterminate, f.checked])'>Save</button>"))
    memory = memory_of_text(f"Calm it\nset the checkbox 'Urgent' to 'off'\n{SAVE}")
    assert outcome(memory, desk, "Calm it")[:2] == ("done", [[False, False]])


@pytest.mark.parametrize("title", ["{}", "Product: {}"])
def test_the_pane_beside_a_list_must_name_the_record_that_was_clicked(show, desk, title):
    def parts(works):
        pick = f'onclick="{"who.textContent = textContent" * works}"'
        links = "".join(f"<p><a href=# {pick}>{name}</a>" for name in NAMES[:3])
        pane = f"<p>{title.format('<span id=who>Oak desk</span>')}<p><label>Price <input id=f></label>"
        save = "<button onclick='did([who.textContent, f.value])'>Save</button>"
        return show(page(f"<div style='float: left; width: 200px; height: 300px'>{links}</div>{pane}{save}"))

    memory = shown(parts(True), 'Price "Oak bed" at "5"', "Oak bed", "Price", mw.Type("5"), "Save")
    assert outcome(memory, parts(True), 'Price "Oak box" at "7"')[:2] == ("done", [["Oak box", "7"]])
    assert outcome(memory, parts(False), 'Price "Oak box" at "7"')[:2] == ("stuck", [])


ARCHIVE = "Archive {name}\nclick the button 'Archive' %s {name} then 'Changes saved' appears"


@pytest.mark.parametrize(
    "written",
    ["<mark>Oak shelf</mark> 2", "Oak shelf<br>bracket", "Oak shelf..."],
    ids=["highlighted", "wrapped", "cut"],
)
def test_from_pixels_a_part_of_a_name_is_not_the_record(show, written):
    desk = show(table(NAMES[:3]).replace("<td>Oak bed", f"<td>{written}"))
    agent = mw.Agent(memory_of_text(ARCHIVE % "in the row of"), Pixels(desk))
    assert (agent.run('Archive "Oak shelf"').status, desk.evaluate("out")) == ("stuck", [])
    assert (agent.run('Archive "Oak box"').status, desk.evaluate("out")) == ("done", ["Oak box"])


def test_a_name_under_another_is_not_the_record(show, desk):
    def people(*pairs):
        html = staff(*((name, "") for name, _ in pairs))
        for name, manager in pairs:
            html = html.replace(f"<td>{name}", f"<td>{name}<br><small>{manager}</small>")
        return show(html)

    listed = ("Bob Ray", "Cy Cole"), ("Di Dunn", "Ed Eng"), ("Tom Fox", "Ann Lee")
    memory = shown(people(*listed), 'Archive "Bob Ray"', lambda recording: recording.do(mw.Click(*first_button(desk))))
    assert outcome(memory, people(*listed), 'Archive "Di Dunn"')[:2] == ("done", ["Di Dunn"])
    assert outcome(memory, people(*listed), 'Archive "Ann Lee"')[:2] == ("stuck", [])


def first_button(desk):
    box = desk.evaluate("document.querySelector('button').getBoundingClientRect().toJSON()")
    return box["x"] + 9, box["y"] + 9


def test_a_name_that_spans_two_rows_names_both(show):
    rows = "<tr><td rowspan=2>Oak bed<td>4<td>{0}<tr><td>5<td>{0}<tr><td>Oak box<td>6<td>{0}"
    html = page(
        "<table><tr><th>Item<th>Order<th>" + rows.format("<button onclick='did(1)'>Archive</button>") + "</table>"
    )
    memory = memory_of_text(ARCHIVE % "in the row of")
    assert outcome(memory, show(html), 'Archive "Oak bed"')[:2] == ("stuck", [])
    assert outcome(memory, show(html), 'Archive "Oak box"')[:2] == ("done", [1])


def test_a_record_without_its_button_does_not_take_the_next_ones(show):
    html = page("<h3>Oak bed</h3><p>Archived<h3>Oak box</h3><p>Open<p><button onclick='did(1)'>Archive</button>")
    memory = memory_of_text(ARCHIVE % "under")
    assert outcome(memory, show(html), 'Archive "Oak bed"')[:2] == ("stuck", [])
    assert outcome(memory, show(html), 'Archive "Oak box"')[:2] == ("done", [1])


def test_a_run_does_not_begin_under_another_tab_that_has_the_same_form(show, desk):
    def prices(own):
        tabs = (
            f"<button role=tab aria-selected={str(name == own).lower()}>{name}</button>" for name in ("Retail", "Trade")
        )
        return show("".join(tabs) + owner())

    memory = shown(prices("Retail"), 'Set "Alpha"', "Owner", mw.Type("Alpha"), "Save")
    assert outcome(memory, prices("Retail"), 'Set "Bravo"')[:2] == ("done", ["Bravo"])
    status, out, reason = outcome(memory, prices("Trade"), 'Set "Bravo"')
    assert (status, out, "under the tab 'Retail'" in reason) == ("stuck", [], True)
