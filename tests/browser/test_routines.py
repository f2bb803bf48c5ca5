"""One demonstration serves for any record, and a run stops rather than touch a wrong one."""

import pytest
from office import NAMES, cards, page, shown, table
from sites import memory_of, on

import memw_nb as mw


@pytest.fixture(scope="module")
def archiving(desk):
    memories = {}

    def archiving(show, layout):
        if layout not in memories:
            memories[layout] = shown(show(layout(NAMES[:3])), 'Archive "Oak box"', "Archive")
        return memories[layout]

    return archiving


@pytest.mark.parametrize("layout", [table, cards])
@pytest.mark.parametrize(
    ("names", "done", "reason"),
    [
        (["Old Elm bed", "Elm bed 2", "Elm bed"], ["Elm bed"], ""),
        (["Old Elm bed", "Elm bed 2"], [], "'Elm bed' is not on the screen"),
        (["Elm bed", "Oak box", "Elm bed"], [], "more than once"),
        ([*NAMES[8:22], "Elm bed", *NAMES[22:]], ["Elm bed"], ""),
        (["Elm bed", *NAMES[8:22], "Elm bed"], [], "more than once"),
    ],
)
def test_a_parameter_picks_its_record(show, desk, archiving, layout, names, done, reason):
    memory = archiving(show, layout)
    run = mw.Agent(memory, show(layout(names)), learn=False).run('Archive "Elm bed"')
    assert (desk.evaluate("out"), run.status) == (done, "done" if done else "stuck"), run.reason
    assert reason in run.reason


def test_the_form_of_another_record_is_not_filled_in(show, site, desk):
    def form(name):
        return page(
            f"<h1>Change this product</h1><p><label>Name <input value='{name}'></label><p><label>Price <input id=p></label><p><button onclick='did(p.value)'>Save</button>"
        )

    listing = page(
        "<h1>All products in stock</h1><table><tr><th>Item<th>Action"
        + "".join(f"<tr><td>{name}<td><a href=/form>Edit</a>" for name in ("Elm bed", "Oak box"))
    )
    site.pages["/form"] = form("Oak box")
    agent = mw.Agent(shown(show(listing), 'Price "Oak box" at "5"', "Edit", "Price", mw.Type("5"), "Save"), desk)
    site.pages["/form"] = form("Elm bed 2")
    for start, reason in [
        ("/", "should hold 'Elm bed', but holds 'Elm bed 2'"),
        ("/form", "does not show 'Elm bed'"),
    ]:
        desk.open(site.url + start)
        run = agent.run('Price "Elm bed" at "7"')
        assert (run.status, desk.evaluate("out")) == ("stuck", []) and reason in run.reason


@pytest.mark.parametrize(
    ("cell", "today", "done"), [("<a href=#>{}</a>", "Suspend", []), ("{}", "Suspend", ["Elm bed"])]
)
def test_a_link_must_say_the_same_in_todays_row_and_a_plain_cell_need_not(show, desk, cell, today, done):
    def rows(*pairs):
        return page(
            "<table><tr><th>Item<th>State"
            + "".join(f"<tr><td>{name}<td onmousedown=\"did('{name}')\">{cell.format(state)}" for name, state in pairs)
        )

    memory = shown(
        show(rows(("Oak bed", "Suspend"), ("Oak desk", "Suspend"), ("Oak box", "Activate"))),
        'Switch "Oak box"',
        "Activate",
    )
    mw.Agent(memory, show(rows(("Fir bed", "Activate"), ("Elm bed", today)))).run('Switch "Elm bed"')
    assert desk.evaluate("out") == done


def test_a_routine_can_be_read(show, archiving):
    routine = mw.routine(archiving(show, table), 'Archive "Yew lamp"')
    assert (routine.params, list(routine.table().then)) == (["item"], ["'Changes saved' appears"])
    assert [line.split("   ")[0] for line in repr(routine).splitlines()] == [
        "Archive {item}",
        "1  click the button 'Archive' in the row of {item}",
    ]


def test_a_value_given_to_record_is_a_parameter_wherever_it_stands(show, desk, tmp_path):
    memory = shown(show(table(NAMES[:3])), "tidy", "Archive", params={"name": "Oak box"})
    [loaded] = mw.load(memory.sessions[0].save(tmp_path / "session"))
    assert (loaded.values, loaded.params) == ({"name": "Oak box"}, ["name"])
    run = mw.Agent(memory, show(table(NAMES[5:9]))).run("tidy", {"name": "Elm bed"})
    assert (run.status, desk.evaluate("out")) == ("done", ["Elm bed"]), run.reason
    with pytest.raises(ValueError, match="sounds like a secret"):
        mw.record(desk, "log in", params={"password": "x"})


def test_an_ordinal_counts_rows(show, desk):
    memory = shown(show(table(NAMES[:3])), "Archive the 3rd item", "Archive")
    run = mw.Agent(memory, show(table(NAMES[5:9]))).run("Archive the 2nd item")
    assert (run.status, desk.evaluate("out")) == ("done", [NAMES[6]]), run.reason


def test_more_demonstrations_take_nothing_away(show, desk):
    memory = mw.Memory()
    for names in (NAMES[:2], NAMES[2:6], NAMES[6:9]):
        memory.add(shown(show(table(names)), f'Archive "{names[-1]}"', "Archive").sessions, trusted=True)
    run = mw.Agent(memory, show(table(NAMES[8:]))).run('Archive "Yew lamp"')
    assert (run.status, desk.evaluate("out")) == ("done", ["Yew lamp"]), run.reason


def test_a_disabled_button_is_scrolled_into_being_enabled(show, desk):
    terms = "<div style='height: 150px; width: 400px; overflow: auto' onscroll='go.disabled = scrollTop + clientHeight < scrollHeight - 5'>{}</div><button id=go disabled onclick='did(1)'>Agree</button>"
    memory = shown(show(page(terms.format("<p>Clause" * 8))), "agree", mw.Scroll(200, 200, 10), "Agree")
    run = mw.Agent(memory, show(page(terms.format("<p>Clause" * 70)))).run("agree")
    assert (run.status, desk.evaluate("out")) == ("done", [1]), run.reason


@pytest.mark.parametrize("tree", [True, False])
def test_a_slider_reaches_the_same_value_at_another_width(site, tree):
    slider = "<label>Level <input id=s type=range max=10 value=0 style='width: {}px'></label><p><button onclick='did(s.value)'>Apply</button>"
    with mw.BrowserDesktop(size=(700, 300), accessibility=tree) as desk:
        left, top, wide, tall = site.show(desk, page(slider.format(200))).evaluate(
            "(b => [b.x, b.y, b.width, b.height])(s.getBoundingClientRect())"
        )
        with mw.record(desk, "level") as recording:
            recording.do(mw.Drag(left + 8, top + tall / 2, left + 8 + 0.7 * (wide - 16), top + tall / 2))
            recording.click("Apply")
        run = mw.Agent(memory_of(recording), site.show(desk, page(slider.format(480)))).run("level")
        assert (run.status, desk.evaluate("out")) == ("done", ["7"]), run.reason


BASKET = page(
    "<p>Basket: <b id=n>0</b><p><button onclick='out.push(1); n.textContent = out.length'>Add to basket</button><p><button onclick='did(2)'>Finish</button>"
)


class Interrupting:
    """Interrupts its first action, just after it or just before."""

    def __init__(self, desk, sends):
        self.screenshot, self.tree, self._desk, self._sends, self._armed = desk.screenshot, desk.tree, desk, sends, True

    def do(self, action):
        armed, self._armed = self._armed, False
        if self._sends or not armed:
            self._desk.do(action)
        if armed:
            raise KeyboardInterrupt


@pytest.mark.parametrize(("sends", "status", "done"), [(True, "done", [1, 2]), (False, "stuck", [])])
def test_an_interrupt_is_raised_and_nothing_is_sent_twice(show, desk, sends, status, done):
    agent = mw.Agent(shown(show(BASKET), "buy one", "Add to basket", "Finish"), Interrupting(show(BASKET), sends))
    with pytest.raises(KeyboardInterrupt):
        agent.run("buy one")
    assert agent.last_run.status == "paused"
    assert (agent.last_run.resume().status, desk.evaluate("out")) == (status, done), agent.last_run.reason


def test_a_slow_link_is_not_followed_again_after_an_interrupt(show, desk):
    def link(wait):
        opens = f"if (out.push(1) > {wait}) document.body.innerHTML = `<h1>Invoice 12</h1><p>Due within thirty days`"
        return show(page(f"<p><a href=# onclick='{opens}'>Details</a>"))

    agent = mw.Agent(shown(link(0), "open it", "Details"), Interrupting(link(1), True))
    with pytest.raises(KeyboardInterrupt):
        agent.run("open it")
    agent.last_run.resume()
    assert len(desk.evaluate("out")) == 1, agent.last_run.reason


def test_no_policy_repeats_an_interrupted_action(show, desk):
    agent = mw.Agent(mw.Memory(), Interrupting(show(BASKET), True), lambda _: on(desk, "Add to basket"))
    with pytest.raises(KeyboardInterrupt):
        agent.run("buy one")
    assert (agent.last_run.resume().status, desk.evaluate("out")) == ("stuck", [1])


def trip(city=""):
    return page(
        f"<p><label>City <input id=c {city}></label><p><label>Amount <input id=a></label><p><button onclick='did([c.value, a.value])'>Book</button>"
    )


def test_an_alarm_is_accepted_once_and_the_text_is_not_typed_again(show, desk):
    steps = "City", mw.Type("Rome", "city"), mw.Key("tab"), mw.Type("12", "amount"), "Book"
    agent = mw.Agent(shown(show(trip()), "book", *steps), desk)
    for note in ("Ready", "The screen has changed meanwhile"):
        show(trip("oninput='value = value.replace(`o`, `a`)'"))
        run = agent.run("book", {"city": "Oslo"})
        assert "should hold 'Oslo', but holds 'Osla'. If that is fine, call run.accept()" in run.reason
        desk.evaluate(f"note.textContent = {note!r}")
        assert (run.accept().status, desk.evaluate("out")) == ("done", [["Osla", "12"]]), run.reason


def test_a_step_can_be_skipped(show, desk):
    memory = shown(show(BASKET), "buy one", "Add to basket", "Finish")
    run = mw.Agent(memory, show(BASKET.replace("Add to basket", "Sold out"))).run("buy one")
    assert "'Add to basket' is not on the screen" in run.reason or "no step" in run.reason
    assert (run.skip().resume().status, desk.evaluate("out")) == ("done", [2]), run.reason


def test_a_copy_is_never_passed_over(show, site, desk):
    site.pages["/claim"] = page(
        "<h1>New claim for a refund</h1><label>Reference <input id=r></label><p><button onclick='did(r.value)'>File</button>"
    )
    source = page("<h1>Receipt of your order</h1><label>Code <input value=A17></label><p><a href=/claim>Claim</a>")
    steps = "Code", mw.Key("ctrl+a"), mw.Key("ctrl+c"), "Claim", "Reference", mw.Key("ctrl+v"), "File"
    run = mw.Agent(shown(show(source), "claim", *steps), show(source)).start("claim")
    run.step(), run.step()
    run.reject()
    desk.open(site.url + "/claim")
    assert (run.resume().status, desk.evaluate("out")) == ("stuck", [])


def test_a_swallowed_key_is_not_done(show, desk):
    grid = "<label>City <input onkeydown=\"if (event.key == 'Enter' && !{}) w.disabled = false; if (event.key == 'F2') w.disabled = true\"></label><p><button id=w disabled>Write changes</button>"
    memory = shown(show(page(grid.format(0))), "edit", "City", mw.Type("Rome"), mw.Key("enter"), mw.Key("f2"))
    run = mw.Agent(memory, show(page(grid.format(1)))).run("edit")
    assert run.status == "stuck" and "'Write changes' should have become enabled" in run.reason


FORMATS = page(
    "<form id=f>"
    + "".join(f"<p><label><input type=radio name=k value={k}> {k}</label>" for k in ("PDF", "CSV", "Excel"))
    + "</form><button onclick=\"did(f.k.value); note.textContent += ' as ' + f.k.value\">Export</button> <button>Help</button>"
)


def test_an_edit_wins(show, desk):
    memory = shown(show(FORMATS), "export", "Excel", "Export")
    assert mw.Agent(memory, show(FORMATS)).run("export").status == "done"
    memory.edit(1, action=on(desk, "CSV"))
    run = mw.Agent(memory, show(FORMATS)).run("export")
    assert (run.status, desk.evaluate("out"), len(run.steps)) == ("done", ["CSV"], 2), run.reason


@pytest.mark.parametrize("misclick", ["Help", "PDF"])
def test_only_the_correction_that_helped_is_learnt(show, desk, misclick):
    renamed = FORMATS.replace(">Export<", ">Download<")
    agent = mw.Agent(shown(show(FORMATS), "export", "Excel", "Export"), show(renamed))
    run = agent.run("export")
    for label in (misclick, "Excel", "Download"):
        run.correct(on(desk, label))
    assert run.status == "done", run.reason
    show(renamed)
    assert [step.words for step in agent.run("export").steps] == ["click Excel", "click Download"]


@pytest.mark.parametrize("way", ["undo", "verdict", "reject", "correct"])
def test_a_wrong_correction_can_be_taken_back(show, desk, way):
    agent = mw.Agent(shown(show(FORMATS), "export", "Excel", "Export"), show(FORMATS))
    run = agent.start("export")
    run.correct(on(desk, "PDF"))
    assert run.resume().status == "done"
    show(FORMATS)
    later = agent.start("export")
    assert str(later.propose()) == "click PDF"
    {
        "undo": run.undo_correction,
        "verdict": lambda: run.verdict(False),
        "reject": later.reject,
        "correct": lambda: later.correct(on(desk, "Excel")),
    }[way]()
    show(FORMATS)
    assert (agent.run("export").status, desk.evaluate("out")) == ("done", ["Excel"])


def test_an_approval_for_one_row_covers_no_other(show, desk):
    def deleting(name, params):
        show(table(NAMES[:3], "Delete"))
        button = [node for node in desk.tree() if node.name == "Delete"][NAMES.index(name)]
        agent.policy = lambda _: mw.Click(button.box[0] + 9, button.box[1] + 9)
        return agent.start("tidy up", params)

    agent = mw.Agent(mw.Memory(), desk)
    for name, params, is_asked in [
        ("Oak desk", {}, True),
        ("Oak desk", {}, False),
        ("Oak bed", {}, True),
        ("Oak box", {"name": "Oak box"}, True),
        ("Oak bed", {"name": "Oak bed"}, False),
    ]:
        run = deleting(name, params)
        assert bool(run.propose().approval) == is_asked
        if is_asked and name != "Oak bed":
            run.approve()


@pytest.mark.parametrize(
    ("body", "label"),
    [
        (
            "<dialog id=d><p>These files will be permanently deleted.<p><button>Yes</button></dialog><script>d.showModal()</script>",
            "Yes",
        ),
        (
            "<dialog id=d><p>The draft will be overwritten.<p><button>OK</button></dialog><script>d.showModal()</script>",
            "OK",
        ),
        ("<button>Empty Recycle Bin</button>", "Empty Recycle Bin"),
        (
            "<button aria-label='Move to bin'><svg width=16 height=16><rect x=3 y=3 width=9 height=11 /></svg></button>",
            "Move to bin",
        ),
    ],
)
def test_the_guard_knows_these(show, desk, body, label):
    assert mw.Agent(mw.Memory(), show(page(body)), lambda _: on(desk, label)).run("x").status == "needs_approval"
