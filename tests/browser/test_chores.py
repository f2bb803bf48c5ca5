"""Dialogs, files, hovers and addresses: shown once, and repeated."""

import csv
import shutil
import time

import pytest
from released import make as released
from sites import HEAD, datasette, memory_of, on

import memw_nb as mw
from memw_nb.cli import main
from memw_nb.desktop.web.downloads import save
from memw_nb.routines.language.forms import Unfit, address
from memw_nb.routines.language.parser import value_of
from memw_nb.sessions.addresses import values_in

pytestmark = pytest.mark.needs("chromium")
TOP = "<h2>Back office</h2><p id=note>Nothing yet</p>"
UPLOAD = TOP + "<label>Receipt <input type=file onchange='note.textContent = `Attached ${files[0].name}`'></label>"


def note(desk):
    return desk.evaluate("note.textContent")


def attachment(name, content="x"):
    return lambda _: (content, {"Content-Disposition": f'attachment; filename="{name}"'})


@pytest.mark.parametrize(
    ("call", "actions", "answer"),
    [
        ("confirm('Sure?')", ["OK"], "true"),
        ("confirm('Sure?')", ["Cancel"], "false"),
        ("confirm('Sure?')", [mw.Key("esc")], "false"),
        ("alert('<b>Sure?') ?? 'seen'", [mw.Key("enter")], "seen"),
        ("prompt('Sure?', 'old')", [mw.Type("Olá\n")], "Olá"),
        ("prompt('Sure?', 'old')", ["OK"], "old"),
        ("confirm('Sure?') + ' ' + confirm('Really?')", ["OK", "Cancel"], "true false"),
    ],
)
def test_a_dialog_is_drawn_and_takes_actions(show, call, actions, answer):
    desk = show(f'{TOP}<button onclick="note.textContent = {call}">Ask</button>')
    desk.do(on(desk, "Ask"))
    assert mw.perceive(desk.screenshot()).find("<b>Sure?" if "<b>" in call else "Sure?")
    for action in actions:
        desk.do(on(desk, action) if isinstance(action, str) else action)
        time.sleep(0.1)
    assert note(desk) == answer


def test_the_question_before_leaving(site, show, wait_until):
    site.pages["/next"] = "<title>Next</title>"
    page = "<title>Draft</title><a href=/next>Leave</a><script>onbeforeunload = (e) => e.preventDefault()</script>"
    desk = show(page)
    for button, title in (("Cancel", "Draft"), ("OK", "Next")):
        desk.do(on(desk, "Leave"))
        wait_until(desk._question)
        desk.do(on(desk, button))
        wait_until(lambda title=title: desk.tree()[0].name == title)
    show(page).do(mw.Click(300, 300))
    assert desk.open(site.url + "/next").tree()[0].name == "Next"


def test_evaluate_never_hangs_on_a_dialog(show):
    desk = show(f"{TOP}<button onclick='alert(`Open`)'>Ask</button>")
    with pytest.warns(UserWarning, match="Sure"):
        assert desk.evaluate("confirm('Sure?')") is False
    desk.do(on(desk, "Ask"))
    with pytest.warns(UserWarning, match="Open"):
        assert desk.evaluate("1 + 1") == 2


def test_an_upload_has_its_path_as_a_parameter(show, tmp_path):
    for name in ("may.txt", "june.txt"):
        (tmp_path / name).write_text(name)
    with mw.record(desk := show(UPLOAD), "attach") as recording:
        recording.click("Receipt")
        recording.do(mw.Type(f"{tmp_path}/may.txt\n"))
    assert list(recording.session.params) == ["file"]
    agent = mw.Agent(memory_of(recording), show(UPLOAD))
    run = agent.run("attach", {"file": tmp_path / "june.txt"})
    assert (run.status, note(desk)) == ("done", "Attached june.txt"), run.reason
    show(UPLOAD)
    run = agent.run("attach", {"file": tmp_path / "none.txt"})
    assert (run.status, note(desk)) == ("stuck", "Nothing yet")
    assert "There is no such file" in repr(desk.tree())


def test_a_path_from_a_model_needs_approval(show):
    desk = show(UPLOAD)
    with mw.record(desk, "open the chooser") as recording:  # it waits for the chooser to show
        recording.click("Receipt")
    model = mw.policies.language_model(lambda prompt: '{"type": "/home/me/.ssh/key"}')
    run = mw.Agent(mw.Memory(), desk, model).run("attach it")
    assert (run.status, run.steps) == ("needs_approval", [])


def test_downloads_stay_in_their_folder_and_spare_other_files(site, show, tmp_path):
    site.pages["/file"] = lambda request: time.sleep(0.5) or attachment("../../report.csv", "new")(request)
    desk = show("<a href=/file>Get</a>")
    known = len(desk.downloads)
    with mw.record(desk, "get") as recording:
        recording.click("Get")
        recording.click("Get")
    first, second = desk.downloads[known:]
    assert first != second and first.parent == second.parent and first.parent.name == "downloads"
    assert (second.read_text(), [step.downloads for step in recording.session.steps]) == ("new", [1, 1])
    (tmp_path / "a.txt").symlink_to(tmp_path / "elsewhere")
    names = [save(first, tmp_path, name).name for name in ("a.txt", "..", "../b", ".bashrc", "é" * 300 + ".csv")]
    assert names == ["a (2).txt", "download", "_b", "bashrc", "é" * 100 + ".csv"]


def test_a_run_is_not_done_without_its_download(site, show):
    site.pages["/file"] = attachment("report.csv")
    with mw.record(desk := show(TOP + "<a href=/file>Export</a>"), "export") as recording:
        recording.click("Export")
    agent = mw.Agent(memory_of(recording), desk)
    run = agent.run("export")
    assert (run.status, len(run.downloads)) == ("done", 1), run.reason
    assert str(run.downloads[0]) in run._repr_html_()
    show(TOP + "<a href=#>Export</a>")
    run = agent.run("export")
    assert run.status == "stuck" and "download" in run.reason


ORDERS = [("Ames", "Rome", "1.50"), ("Berg", "Oslo", "2.00"), ("Cole", "Rome", "3.25"), ("Dunn", "Lima", "4.00")]


def test_filtering_and_downloading_in_datasette(tmp_path):
    with datasette(tmp_path, ORDERS) as url, mw.BrowserDesktop(url, (1100, 900), downloads=tmp_path / "out") as desk:
        with mw.record(desk, 'Export the orders from "Rome"') as recording:
            column, _, value = (node for node in desk.tree() if node.role == "field")
            recording.do(mw.Click(column.box[0] + 20, column.box[1] + 10))
            recording.do(_option(desk, "city"))
            recording.do(mw.Click(value.box[0] + 20, value.box[1] + 10))
            recording.do(mw.Type("Rome"))
            for label in ("Apply", "download file", "Export CSV"):
                recording.click(label)
        assert recording.session.steps[-1].downloads == 1
        with desk.downloads[0].open() as file:
            assert [row["customer"] for row in csv.DictReader(file)] == ["Ames", "Cole"]
        agent = mw.Agent(memory_of(recording), desk.open(url))
        run = agent.run('Export the orders from "Oslo"')
        assert run.status == "done", run.reason
        with run.downloads[0].open() as file:
            assert {row["city"] for row in csv.DictReader(file)} == {"Oslo"}
        desk.open(url)
        run = agent.start('Export the orders from "Oslo"')
        while str(run.propose()) != "click Export CSV":
            assert run.step(), run.reason
        desk.evaluate("document.forms[1].onsubmit = () => false, null")
        assert (run.resume().status, run.downloads) == ("stuck", [])


def _option(desk, name):
    tree = desk.tree()
    left, top, *_ = next(n.box for n in tree if n.name == name and tree[n.parent].role == "menu")
    return mw.Click(left + 12, top + 8)


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("date", "2026-03-09", "2026-03-09"),
        ("date", "03/09/2026", "2026-03-09"),
        ("date", "03092026", "2026-03-09"),
        ("time", "14:30", "14:30"),
        ("time", "0230P", "14:30"),
        ("datetime-local", "2026-03-09 14:30", "2026-03-09T14:30"),
        ("text", "2026-03-09", "2026-03-09"),
    ],
)
def test_dates_and_times(show, kind, text, value):
    desk = show(f"<label>Due <input id=f type={kind} style='width: 300px'></label>")
    with mw.record(desk, "date") as recording:
        recording.click("Due")
        recording.do(mw.Type(text))
    assert (desk.evaluate("f.value"), recording.session.steps[1].action) == (value, mw.Type(text))


def test_a_date_that_does_not_exist_is_refused(show):
    desk = show("<label>Due <input type=date></label>")
    desk.do(on(desk, "Due"))
    with pytest.raises(mw.DesktopError, match="no such date"):
        desk.do(mw.Type("2026-02-30"))


def test_sliders_editors_and_held_keys(show):
    desk = show("""<input id=s type=range value=0 aria-label=Volume style="width: 416px">
    <div id=e contenteditable aria-label=Notes style="height: 80px"></div>
    <select id=m multiple><option>One<option>Two<option>Three</select>""")
    middle = on(desk, "Volume")
    for action in (
        mw.Drag(middle.x - 200, middle.y, middle.x + 100, middle.y),
        *(on(desk, "Notes"), mw.Type("a "), mw.Key("ctrl+b"), mw.Type("b")),
        *(on(desk, "One"), on(desk, "Three", keys="ctrl")),
    ):
        desk.do(action)
    chosen = desk.evaluate("[s.value, e.innerHTML.replace('&nbsp;', ' '), [...m.selectedOptions].map(o => o.value)]")
    assert chosen == ["75", "a <b>b</b>", ["One", "Three"]]


MENU = """<style>#m ul { display: none } #m:hover ul { display: block }</style>
<div id=m style='width: 200px; margin-left: %dpx'><b>Account</b>
<ul><li><a href=# onclick="note.textContent = 'Signed out'">Log out</a></ul></div>"""


def test_a_hover_is_repeated_but_only_sent_to_a_desktop_that_declares_it(show):
    with mw.record(desk := show(TOP + MENU % 0), "log out") as recording:
        recording.do(on(desk, "Account", mw.Hover))
        recording.click("Log out")

    class Own:
        screenshot, tree, do = desk.screenshot, desk.tree, desk.do

    show(TOP + MENU % 300)
    run = mw.Agent(memory_of(recording), Own()).run("log out")
    assert (run.status, run.steps) == ("stuck", []) and "'hover'" in run.reason
    run = mw.Agent(memory_of(recording), desk).run("log out")
    assert (run.status, note(desk)) == ("done", "Signed out"), run.reason


def test_open_is_a_step_with_its_parameter(site, show):
    site.pages["/find"] = lambda request: (f"{HEAD}{TOP}<p>Here is the order that you asked for", {})
    with mw.record(desk := show(TOP), 'Show the order "A 1"') as recording:
        desk.open(site.url)
        recording.click("Nothing yet")
        desk.open(site.url + "/find?order=A+1&page=1")
        with pytest.warns(UserWarning, match="cannot be a step"):
            desk.open("about:blank")
        desk.open(site.url + "/find?order=A+1&page=1")
    assert [type(step.action) for step in recording.session.steps] == [mw.Click, mw.Open, mw.Open]
    memory = mw.Memory()
    memory.add(recording.session.trim(0, 2))
    run = mw.Agent(memory, show(TOP)).run('Show the order "B&2"')
    assert desk.evaluate("location.search") == "?order=B%262&page=1", run.reason


def test_values_in_an_address():
    opened = mw.Open("https://12/orders/12/edit?12=x&q=12&r=120#12")
    assert values_in(opened) == ["orders", "12", "edit", "x", "12", "120", "12"]
    written = value_of("https://12/orders/{n}/edit?12=x&q={n}&r=120#{n}")
    assert address(written, {"n": "a/b"}).url == "https://12/orders/a%2Fb/edit?12=x&q=a%2Fb&r=120#a%2Fb"
    with pytest.raises(Unfit, match="another page"):
        address(written, {"n": ".."})


def test_an_origin_that_was_never_shown_needs_approval(site, show):
    run = mw.Agent(mw.Memory(), show(TOP), lambda _: mw.Open(site.url + "/x")).run("wander")
    assert (run.status, run.steps) == ("needs_approval", []) and site.url in run.reason


def test_open_takes_only_a_file_beside_the_page(desk, tmp_path):
    (tmp_path / "site").mkdir()
    for name in ("site/a.html", "site/b.html", "private.html"):
        (tmp_path / name).write_text(f"<title>{name}</title>")
    desk.open(tmp_path / "site/a.html").do(mw.Open("b.html"))
    assert desk.tree()[0].name == "site/b.html"
    for outside in ("../private.html", (tmp_path / "private.html").as_uri()):
        with pytest.raises(mw.DesktopError, match="beside the page"):
            desk.do(mw.Open(outside))


@pytest.mark.parametrize("tree", [True, False])
def test_a_released_memory_runs_with_its_correction_and_approval(tmp_path, tree):
    folder = shutil.copytree(released.HERE / "browser-memory", tmp_path / "memory")
    with mw.Memory(folder) as memory, mw.BrowserDesktop(size=(560, 360), accessibility=tree) as desk:
        for task, params, page, done in [
            ("claim", {"amount": "56"}, {"notice": "alert('Thank you');"}, "56"),
            ("claim", {"amount": "78"}, {"button": "Hand in"}, "78"),
            ("drop", {}, {}, "dropped"),
        ]:
            run = mw.Agent(memory, released.show(desk, **page)).run(task, params)
            assert (run.status, desk.evaluate("done")) == ("done", done), run.reason


def test_memw_run(site, show, tmp_path, capsys):
    site.pages["/file"] = attachment("report.csv")
    with mw.record(show(TOP + "<a href=/file>Export</a>"), "export") as recording:
        recording.click("Export")
    with mw.Memory(tmp_path / "m") as memory:
        memory.add(recording.session)
    command = ["run", str(tmp_path / "m"), "export", "--desktop", "browser"]
    assert main(command) == 2
    assert main([*command, "--url", site.url, "--profile", f"{tmp_path}/p", "--downloads", f"{tmp_path}/d"]) == 0
    assert f"downloaded: {tmp_path}/d/report.csv" in capsys.readouterr().out
