"""What demonstrations chose by a rule is chosen by it again; what no rule explains stops the run."""

import pytest
from office import NAMES, Pixels, memory_of_text, page, recorded, shown
from sites import memory_of

import memw_nb as mw


def counter(start, most=99):
    change = f"n.textContent = Math.min(+n.textContent + {{}}, {most})"
    return page(
        f"<p>Guests <button onclick='{change.format(-1)}'>-</button> <b id=n style='margin: 20px'>{start}</b> "
        f"<button onclick='{change.format(1)}'>+</button><p><button onclick='did(n.textContent)'>Save</button>"
    )


@pytest.mark.parametrize(
    ("start", "most", "done", "reason"),
    [
        (3, 99, ["7"], ""),
        (7, 99, ["7"], ""),
        (3, 5, [], "no nearer to its goal: the 'Guests' is '7'"),
        (9, 99, [], "that goes down"),
    ],
)
def test_an_arrow_is_clicked_until_the_number_is_right(show, desk, start, most, done, reason):
    memory = shown(show(counter(2)), "Book for 4 guests", "+", "+", "Save")
    run = mw.Agent(memory, show(counter(start, most))).run("Book for 7 guests")
    assert (run.status, desk.evaluate("out")) == ("done" if done else "stuck", done), run.reason
    assert reason in run.reason


def test_arrow_keys_go_either_way(show, desk):
    form = "<p><label>Copies <input id=n type=number value={}></label><p><button onclick='did(n.value)'>Save</button>"
    memory = shown(show(page(form.format(1))), "Print 3 copies", "Copies", mw.Key("up"), mw.Key("up"), "Save")
    run = mw.Agent(memory, show(page(form.format(12)))).run("Print 8 copies")
    assert (run.status, desk.evaluate("out")) == ("done", ["8"]), run.reason


SUGGESTING = page(
    "<label>Item <input id=f oninput='suggest()'></label> <button onclick='did(f.value)'>Save</button>"
    "<ul id=u style='position: absolute; background: #eee' onclick='f.value = event.target.innerText; u.innerHTML = ``'>"
    f"</ul><script>suggest = () => u.innerHTML = {NAMES[:7]}.filter(n => n.startsWith(f.value))"
    ".map(n => `<li>${n}`).join('')</script>"
)


@pytest.mark.parametrize(("typed", "done"), [("Oak tr", ["Oak tray"]), ("Elm", ["Elm desk"]), ("Oak d", [])])
def test_the_one_suggestion_for_what_was_typed_is_chosen(show, desk, typed, done):
    memory = shown(show(SUGGESTING), 'Order "Oak la"', "Item", mw.Type("Oak la"), "Oak lamp", "Save")
    run = mw.Agent(memory, show(SUGGESTING)).run(f'Order "{typed}"')
    assert (run.status, desk.evaluate("out")) == ("done" if done else "stuck", done), run.reason


def test_another_suggestion_than_the_one_clicked_is_not_saved(show, desk):
    memory = shown(show(SUGGESTING), 'Order "Oak la"', "Item", mw.Type("Oak la"), "Oak lamp", "Save")
    slipping = SUGGESTING.replace("event.target.innerText", "u.lastChild.innerText")
    slipping = slipping.replace("n.startsWith(f.value)", "n.startsWith(f.value) || n == `Elm desk`")
    run = mw.Agent(memory, show(slipping)).run('Order "Oak tr"')
    assert (run.status, desk.evaluate("out")) == ("stuck", []) and "in place of 'Oak tray'" in run.reason


def test_a_password_is_not_typed_where_its_field_did_not_take_the_focus(show, desk):
    form = "<input id=o aria-label=Chat><p><label>Password <input type=password {}></label><button onclick=did(1)>Go</button>"
    memory = shown(show(page(form.format(""))), "enter", "Password", mw.Type("Zq81-canary", "password", True), "Go")
    run = mw.Agent(memory, show(page(form.format("onfocus='o.focus()'")))).run("enter", {"password": "Zq81-canary"})
    assert (run.status, desk.evaluate("o.value")) == ("stuck", "") and "did not take the focus" in run.reason


def test_a_control_is_chosen_by_its_sort(show, desk):
    sorts = {"textarea": "<textarea", "text": "<input", "radio": "<input type=radio"}
    form = page("".join(f"<p>{tag} onclick='did(`{sort}`)'></textarea>" for sort, tag in sorts.items()))
    (memory := mw.Memory()).add(mw.Routine("Take a {sort}\nclick the control {sort}   then 'Changes saved' appears"))
    for sort in sorts:
        run = mw.Agent(memory, show(form)).run(f"Take a {sort}")
        assert (run.status, desk.evaluate("out")) == ("done", [sort]), run.reason


def test_a_text_that_no_rule_explains_is_not_typed_again(show, desk):
    def question(a):
        return show(
            page(f"<p>What is {a} times 3?<p><label>Answer <input></label> <button onclick=did(1)>Save</button>")
        )

    sums = [recorded(question(a), "Answer it", "Answer", mw.Type(str(3 * a)), "Save") for a in (4, 5, 6, 7)]
    run = mw.Agent(memory_of(*sums), question(8)).run("Answer it")
    assert (run.status, desk.evaluate("out")) == ("stuck", []) and "typed another text" in run.reason


def test_a_choice_that_no_rule_explains_is_not_guessed(show, desk):
    def offer(*names):
        return show(page("".join(f"<p><button onclick=\"did('{name}')\">{name}</button>" for name in names)))

    offers = [("Oak", "Ash", "Elm"), ("Bay", "Fir", "Yew"), ("Gum", "Teak", "Box"), ("Lime", "Pear", "Fig")]
    offers += [("Beech", "Pine", "Plum")]
    memory = memory_of(*(recorded(offer(*names), "Take the first by ABC", min(names)) for names in offers))
    run = mw.Agent(memory, offer("Palm", "Alder", "Cedar")).run("Take the first by ABC")
    assert (run.status, desk.evaluate("out")) == ("stuck", []) and "chose another control" in run.reason


def test_of_two_choices_that_the_screen_may_have_decided_neither_is_repeated(show, desk):
    def lamp(colour):
        buttons = "".join(f"<button onclick=\"did('{name}')\">{name}</button>" for name in ("Ship", "Hold"))
        return show(page(f"<p style='background: {colour}; height: 30px'></p>{buttons}"))

    memory = memory_of(recorded(lamp("green"), "Decide", "Ship"), recorded(lamp("red"), "Decide", "Hold"))
    run = mw.Agent(memory, lamp("green")).run("Decide")
    assert (run.status, desk.evaluate("out")) == ("stuck", []), run.reason


def test_the_tasks_own_words_on_the_screen_are_no_target(show, desk):
    def ticket(name):
        links = "".join(f"<p><a href=# onclick=\"did('{each}')\">{each}</a>" for each in ("Ann", "Bob"))
        return show(page(f"<p>Please hand this ticket over to<br>{name}</p>{links}"))

    memory = shown(ticket("Bob"), "Please hand this ticket over to Bob", "Bob")
    run = mw.Agent(memory, ticket("Eve")).run("Please hand this ticket over to Eve")
    assert (run.status, [step.words for step in run.steps]) == ("stuck", [])


def test_a_message_that_denies_the_one_shown_is_not_done(show):
    memory = shown(show(page("<button onclick=did(1)>Save</button>")), "Save", "Save")
    run = mw.Agent(memory, show(page("<button onclick=\"note.innerText = 'Changes not saved'\">Save</button>"))).run(
        "Save"
    )
    assert run.status == "stuck" and "'Changes saved' did not appear" in run.reason


def test_an_icon_from_a_style_sheet_is_found_in_the_card_of_a_name(show, desk):
    def inbox(names):
        card = "<div class=mail style='cursor: pointer; padding: 8px'><b>{0}</b><p>Hello <i></i></div>"
        style = "<style>i::before { content: '\\2605'; font-style: normal } i { margin-left: 200px }</style>"
        star = "event.target.localName == 'i' && did(event.target.closest('.mail').firstChild.innerText)"
        cards = "".join(map(card.format, names))
        return show(page(f"{style}<div id=m><h3>Inbox</h3>{cards}</div><script>m.onclick = () => {star}</script>"))

    left, top, right, bottom = [node for node in inbox(["Ann", "Bob", "Cyd"]).tree() if node.role == "icon"][1].box
    memory = shown(desk, 'Star "Bob"', mw.Click((left + right) // 2, (top + bottom) // 2))
    run = mw.Agent(memory, inbox(["Dan", "Ann", "Eve"])).run('Star "Eve"')
    assert (run.status, desk.evaluate("out")) == ("done", ["Eve"]), run.reason


def search_form(labels, button, under=False):
    field = "<input id={0}><br>{1}" if under else "{1} <input id={0}>"
    fields = "".join(f"<p>{field.format('t' if 'Title' in label else 'a', label)}" for label in labels)
    return page(f"{fields}<p><button onclick='did([t.value, a.value])'>{button}</button>")


@pytest.mark.parametrize("under", [False, True])
def test_a_field_is_known_by_any_label_that_it_had(show, desk, under):
    forms = [
        (["Title", "Author"], "Search"),
        (["Author name", "Book Title"], "Submit"),
        (["Author", "Title"], "Look up"),
    ]
    sessions = []
    for i, (labels, button) in enumerate(forms):
        title, author = sorted(labels, key=lambda label: "Title" not in label)
        clicks = [lambda recording, label=label: recording.click(label) for label in (title, author)]
        steps = clicks[0], mw.Type(f"Tale {i}"), clicks[1], mw.Type(f"Poet {i}"), button
        sessions.append(recorded(show(search_form(labels, button)), f'Find "Tale {i}" by "Poet {i}"', *steps))
    today = show(search_form(["First author", "Full Title"], "Search", under))
    run = mw.Agent(memory_of(*sessions), today).run('Find "Emma" by "Austen"')
    assert (run.status, desk.evaluate("out")) == ("done", [["Emma", "Austen"]]), run.reason


def test_a_low_list_is_scrolled_without_passing_over_a_row(show, desk):
    def listing(names):
        links = "".join(f"<div style='height: 30px'><a href=# onclick=\"did('{n}')\">{n}</a></div>" for n in names)
        return show(page(f"<div style='height: 120px; width: 300px; overflow: auto'>{links}</div>"))

    memory = shown(listing(NAMES[:3]), 'Open "Oak bed"', "Oak bed")
    run = mw.Agent(memory, listing(NAMES[:20])).run(f'Open "{NAMES[5]}"')
    assert (run.status, desk.evaluate("out")) == ("done", [NAMES[5]]), run.reason


def test_completions_that_the_demonstration_did_not_meet_do_not_take_the_tab_key(show, desk):
    keys = "if (u.innerHTML && event.key == `Tab`) f.value = u.firstChild.innerText; u.innerHTML = ``"
    form = page(
        f"<input id=f aria-label=Item oninput='suggest()' onkeydown='{keys}'> <input aria-label=Bin>"
        "<button onclick='did(f.value)'>Save</button><div id=u style='position: absolute; background: #eee'></div>"
        f"<script>suggest = () => u.innerHTML = {NAMES[:7]}.filter(n => n.startsWith(f.value))"
        ".map(n => `<div>${n}</div>`).join('')</script>"
    )
    memory = shown(show(form), 'Order "Tin cup"', "Item", mw.Type("Tin cup"), mw.Key("tab"), mw.Type("7"), "Save")
    run = mw.Agent(memory, show(form)).run('Order "Oak"')
    assert (run.status, desk.evaluate("out")) == ("done", ["Oak"]), run.reason


def test_boxes_that_stand_in_several_columns_are_one_list(show, desk):
    cells = [f"<td><label><input type=checkbox onchange='did(`{name}`)'> {name}</label>" for name in NAMES[:9]]
    grid = page("<table>" + "".join("<tr>" + "".join(cells[i : i + 3]) for i in (0, 3, 6)) + "</table>")
    memory = shown(show(grid), f"Tick {NAMES[0]}, {NAMES[1]} and {NAMES[5]}", NAMES[0], NAMES[1], NAMES[5])
    run = mw.Agent(memory, show(grid)).run(f"Tick {NAMES[4]} and {NAMES[8]}")
    assert (run.status, desk.evaluate("out")) == ("done", [NAMES[4], NAMES[8]]), run.reason


def test_of_two_fields_without_labels_the_one_that_was_just_filled_is_not_filled_again(show, desk):
    def form(first, second):
        fields = "".join(f"<p><textarea style='width: 300px; height: {tall}px'></textarea>" for tall in (first, second))
        return show(
            page(
                f"{fields}<p><button onclick='did([...areas].map(e => e.value))'>Save</button>"
                "<script>areas = document.getElementsByTagName('textarea')</script>"
            )
        )

    boxes = form(30, 160).evaluate("[...areas].map(e => e.getBoundingClientRect().toJSON())")
    fields = [mw.Click(box["x"] + 150, box["y"] + box["height"] / 2) for box in boxes]
    memory = shown(desk, "Fill in", fields[0], mw.Type("one"), fields[1], mw.Type("two"), "Save")
    run = mw.Agent(memory, form(200, 30)).run("Fill in")
    assert (run.status, desk.evaluate("out")) in [("done", [["one", "two"]]), ("stuck", [])], run.reason


def test_from_pixels_an_option_that_is_chosen_already_is_left_so(site):
    def form(chosen):
        options = "".join(
            f"<option{' selected' * (name == chosen)}>{name}" for name in ("Open", "Paid", "Late", "Void")
        )
        return site.show(
            desk,
            page(
                f"<p><label>State <select id=f style='font: 15px DejaVu Sans; width: 110px'>{options}</select></label><p><button onclick='did(f.value)'>Save</button>"
            ),
        )

    with mw.BrowserDesktop(size=(700, 500), accessibility=False) as desk:
        box = form("Open").evaluate("f.getBoundingClientRect().toJSON()")
        with mw.record(desk, 'Mark it "Late"') as recording:
            recording.do(mw.Click(box["x"] + 20, box["y"] + box["height"] / 2))
            recording.click("Late")
            recording.click("Save")
        run = mw.Agent(memory_of(recording), form("Paid")).run('Mark it "Paid"')
        assert (run.status, desk.evaluate("out"), len(run.steps)) == ("done", ["Paid"], 1), run.reason


def test_what_each_wording_took_off_its_screen_is_not_typed_again_on_another(show, desk):
    def note(names):
        return show(
            page(
                f"<p>We have {', '.join(names)} in stock<p><label>Answer <input></label> <button onclick=did(1)>Save</button>"
            )
        )

    asked = ["cheapest", "dearest", "oldest", "newest"]
    told = [
        recorded(note(NAMES[i : i + 3]), f"Enter the name of the {what} item", "Answer", mw.Type(NAMES[i + 1]), "Save")
        for i, what in enumerate(asked)
    ]
    run = mw.Agent(memory_of(*told), note(NAMES[10:13])).run("Enter the name of the oldest item")
    assert (run.status, desk.evaluate("out")) == ("stuck", []), run.reason


def test_from_pixels_a_lone_suggestion_is_no_field_and_the_next_is_chosen_by_its_words(site):
    style = "position: absolute; left: 20px; width: 260px; box-sizing: border-box; font: 20px sans-serif"
    form = page(
        f"<input id=f oninput='suggest()' style='{style}; top: 60px; height: 34px'>"
        f"<div id=u hidden style='{style}; top: 98px; border: 1px solid #888; line-height: 34px; padding-left: 4px' "
        "onclick='f.value = event.target.innerText; f.blur(); u.hidden = true'></div>"
        "<button onclick='did(f.value); this.after(`Order saved`)' style='margin: 10px 20px 10px 320px'>Save</button><script>"
        "suggest = () => { u.hidden = false; u.innerHTML = ['Walnut', 'Maple', 'Mahogany', 'Magnolia']"
        ".filter(n => n.startsWith(f.value)).map(n => `<div>${n}</div>`).join('') }</script>"
    )
    with mw.BrowserDesktop(size=(700, 500), accessibility=False) as desk:
        steps = mw.Click(150, 77), mw.Type("Wal"), mw.Click(60, 116), lambda recording: recording.click("Save")
        memory = shown(site.show(desk, form), 'Order from "Wal" to "nut"', *steps)
        run = mw.Agent(memory, site.show(desk, form)).run('Order from "Ma" to "any"')
        assert (run.status, desk.evaluate("out")) == ("done", ["Mahogany"]), run.reason


def test_a_field_whose_text_goes_on_from_the_one_above_is_no_suggestion(site):
    style = "display: block; margin: 12px 20px; width: 260px; height: 28px; font: 20px sans-serif"
    form = page(f"<input value=Wal style='{style}'><input id=f value=Walnut style='{style}'>")
    with mw.BrowserDesktop(size=(700, 500), accessibility=False) as desk:
        box = site.show(desk, form).evaluate("f.getBoundingClientRect().toJSON()")
        memory = shown(desk, "Add to it", mw.Click(box["x"] + 200, box["y"] + 16), mw.Type("s"))
    assert "field" in str(mw.routine(memory, "Add to it")).splitlines()[1]


def test_a_click_that_clears_a_filled_form_saves(show):
    form = "<p><label>Payee <input id=a></label><p><label>Memo <input id=b></label><p>"
    form += "<button onclick=\"a.value = b.value = ''\">Add</button> <button onclick='did(1)'>Finish</button>"
    memory = shown(show(page(form)), "Book", "Payee", mw.Type("Ann"), "Memo", mw.Type("Rent"), "Add", "Finish")
    assert list(mw.routine(memory, "Book").table().saves) == [False, False, True, True]


def test_from_pixels_one_bare_text_under_a_drop_down_is_its_list(show):
    look = "font: 16px DejaVu Sans; padding: 5px; pointer-events: none"
    select = f"<select id=f style='{look}'><option><option>Archive all</select>"
    select = f"Action <span style='display: inline-block' onclick='own.hidden = false'>{select}</span>"
    option = "<p id=own hidden style='margin-left: 55px' onclick='f.selectedIndex = 1; hidden = true'>Archive all"
    desk = show(page(f"{select} <button onclick='did(f.value)'>Go</button>{option}"))
    text = "Act\nset the field 'Action' to 'Archive all'\nclick the button 'Go' then 'Changes saved' appears"
    run = mw.Agent(memory_of_text(text), Pixels(desk)).run("Act")
    assert (run.status, desk.evaluate("out")) == ("done", ["Archive all"]), run.reason
