"""A web page as a desktop, and pages that differ every time."""

import random

import pytest

import memw_nb as mw
from memw_nb.perception.boxes import centre

pytestmark = pytest.mark.needs("chromium")
FORM = """<!doctype html><meta charset="utf-8"><body style="font: 16px sans-serif; padding: 20px; height: 2000px">
<h2>New order</h2><p><label>Customer <input id="name"></label><p><label>Code <input id="code" type="password"></label>
<p><label>Colour <select id="colour" onchange="changes++"><option>Crimson<option>Emerald<option>Violet</select></label>
<p><label><input type="checkbox" checked> Gift wrap</label>
<p><button onclick="document.querySelector('h2').textContent = 'Thank you for the order'">Confirm</button>
<script>changes = 0</script>"""
WORDS = ["Harbour", "Meadow", "Lantern", "Copper", "Willow", "Summit", "Orchard", "Pebble", "Falcon", "Thistle"]


@pytest.fixture(scope="module")
def browser():
    with mw.BrowserDesktop(size=(500, 400), scale=1.5, accessibility=True) as desk:
        yield desk


@pytest.fixture
def form(browser, tmp_path):
    (page := tmp_path / "订单 1.html").write_text(FORM, "utf-8")
    return browser.open(page)


def on(desk, name):
    return mw.Click(*centre(next(node.box for node in desk.tree() if node.name == name)))


def test_input_and_the_tree(form):
    assert form.screenshot().size == (750, 600)
    form.do(on(form, "Customer"))
    for action in (mw.Type("old"), mw.Key("ctrl+a"), mw.Type("Olá 报表 <a>\tcanary")):
        form.do(action)
    assert form.evaluate("['name', 'code'].map(id => document.getElementById(id).value)") == ["Olá 报表 <a>", "canary"]
    nodes = {node.name: (node.role, set(node.flags)) for node in form.tree()}
    assert nodes["Code"] == ("field", {"password", "focused"})
    assert (nodes["Gift wrap"], nodes["Confirm"]) == (("checkbox", {"ticked"}), ("button", set()))
    assert "canary" not in repr(form.tree())


def test_a_drop_down_list_shows_and_the_task_is_repeated_in_plain_words(form):
    with mw.record(form, 'Order emerald for "Acme"') as recording:
        recording.click("Customer")
        recording.do(mw.Type("Acme"))
        for label in ("Colour", "Emerald", "Confirm"):
            recording.click(label)
    memory = mw.Memory()
    memory.add(recording.session)
    form.open(form.evaluate("location.href"))
    run = mw.Agent(memory, form).run('Order violet for "Birch Dental"')
    assert run.status == "done", run.reason
    assert form.evaluate("[document.getElementById('name').value, colour.value, changes]") == [
        "Birch Dental",
        "Violet",
        1,
    ]


def test_scrolling(form, wait_until):
    form.do(mw.Scroll(300, 300, 4))
    wait_until(lambda: form.evaluate("scrollY") == 400)
    assert [(node.role, node.flags) for node in form.tree()] == [("page", ("more_above", "more_below"))]


def test_mistakes(form, monkeypatch):
    for mistake, cause in [
        (lambda: form.do(mw.Key("ctrl+nope")), "no key called 'nope'"),
        (lambda: form.do(mw.Click(800, 10)), "off the 750x600 screen"),
        (lambda: form.open("missing.html"), "is no file"),
        (lambda: form.evaluate("nope()"), "nope is not defined"),
    ]:
        with pytest.raises(mw.DesktopError, match=cause):
            mistake()
    monkeypatch.setenv("MEMW_BROWSER", "no-such-browser")
    with pytest.raises(mw.DesktopError, match="MEMW_BROWSER"):
        mw.BrowserDesktop()


def test_pages_that_differ_every_time(tmp_path):
    def page(seed):
        chance = random.Random(seed)
        labels, rows = chance.sample(WORDS, 3), []
        for label in labels:
            rows.append(
                f"<p>{' '.join(chance.sample(WORDS, 3)).lower()}<p style='margin-left:{chance.randrange(200)}px'>"
            )
            rows.append(f"<button onclick='document.body.textContent = `Chosen: {label}`'>{label}</button>")
        (tmp_path / "page.html").write_text(f"<body style='font: 15px sans-serif'>{''.join(rows)}")
        desk.open(tmp_path / "page.html")
        return chance.choice(labels)

    memory = mw.Memory()
    with mw.BrowserDesktop(size=(400, 300)) as desk:
        for seed in range(3):
            with mw.record(desk, f"Press the {(label := page(seed))} button") as recording:
                recording.click(label)
            memory.add(recording.session)
        for seed in (10, 11):
            run = mw.Agent(memory, desk).run(f"Press the {(label := page(seed))} button")
            assert (run.status, desk.evaluate("document.body.textContent")) == ("done", f"Chosen: {label}"), run.reason
        page(12)
        run = mw.Agent(memory, desk).run("Press the Zeppelin button")
        assert (run.status, run.steps) == ("stuck", [])


def test_the_panels_work_on_a_page(form):
    memory = mw.Memory()
    teacher = mw.teach(form, memory, task="confirm")
    teacher.do(on(form, "Confirm"))
    teacher.add()
    teacher.wait()
    form.open(form.evaluate("location.href"))
    panel = mw.control(mw.Agent(memory, form), "confirm")
    panel.resume()
    panel.wait()
    assert (panel.run.status, form.evaluate("document.querySelector('h2').textContent")[:9]) == ("done", "Thank you")
    teacher.close()
    panel.close()
