"""Layers, controls and tables in the shapes that component libraries give them; and the whole of a page."""

import pytest
from sites import on, seen

import memw_nb as mw
from memw_nb.perception.finding import find_label, find_value
from memw_nb.perception.layers import layer_of, top_layer
from memw_nb.perception.pages import whole_scene
from memw_nb.perception.records import row_keys

pytestmark = pytest.mark.needs("chromium")
STYLE = """<style>table { width: 600px; table-layout: fixed; border-spacing: 0 } td, th { height: 36px; text-align: left }
.card { position: fixed; left: 200px; top: 60px; width: 200px; padding: 16px; background: white; box-shadow: 0 0 6px }
.dim { position: fixed; inset: 0; background: #0008 } .frame { border: 1px solid #888; width: 200px; padding: 6px }
</style>"""
HEADER = "<thead><tr><th>Name<th>Price<th></thead>"


def records(count):
    return [[f"Lot {1001 + i}", f"{7 * i}.25", "Edit"] for i in range(count)]


def body(count):
    rows = (
        f"<tr><td>{name}<td>{price}<td><button onclick='hit = {name[4:]}'>Edit</button>"
        for name, price, _ in records(count)
    )
    return f"<tbody>{''.join(rows)}</tbody>"


def texts(tokens):
    return sorted(token.text for token in tokens)


def content(table):
    return [cell.text for cell in table.header], [[reading.text for reading in row] for row in table.read()]


VEIL = "content: ''; position: fixed; inset: 0; background: #0008"
FORM = "<p>Change</p><input aria-label=Amount size=8><button>Keep</button>"


@pytest.mark.parametrize(
    ("layer", "kind"),
    [
        (f"<div class=dim><div role=dialog aria-modal=true style='height: 100%'><div class=card>{FORM}", "dialog"),
        (f"<div class=dim></div><div role=dialog class=card>{FORM}", "dialog"),
        (f"<div class=dim></div><div class=card>{FORM}", "dialog"),
        (
            f"<style>.dim {{ background: none; &::before {{ {VEIL} }} }}</style><div class=dim><div class=card>{FORM}",
            "dialog",
        ),
        (f"<div role=dialog class=card>{FORM}", "popover"),
        (f"<div class=card>{FORM}", "popover"),
    ],
)
def test_what_lies_on_top_is_in_no_row_behind_it(show, layer, kind):
    desk = show(f"""{STYLE}<button style="margin-left: 200px" onclick="over.hidden = false">Open</button>
    <table>{HEADER}{body(6)}</table><div id=over hidden>{layer}""")
    assert {"Open", "Lot 1001"} <= set(texts(top_layer(seen(desk))))
    desk.do(on(desk, "Open"))
    scene = seen(desk)
    assert texts(top_layer(scene)) == texts(top_layer(whole_scene(desk.whole_tree()))) == ["Amount", "Change", "Keep"]
    for token in top_layer(scene):
        assert (layer_of(scene, token).kind, layer_of(scene, token).title) == (kind, "Change")
        assert scene.layout.records_at(token.point) is None and row_keys(scene, token) == []
    cells = [cell for table in scene.layout.tables for row in table.rows for cell in row]
    assert not {token for cell in cells for token in cell.tokens} & set(top_layer(scene))


def test_a_banner_and_a_side_bar_do_not_take_the_input(show):
    desk = show(f"""{STYLE}<ul role=menu style="position: fixed; left: 0; top: 30px; bottom: 0; margin: 0; background: #eee">
    <li role=menuitem tabindex=0>Home<li role=menuitem tabindex=0>Orders</ul><button style="margin-left: 150px">Go</button>
    <div role=dialog class=card style="top: 300px">Cookies <button>Accept</button></div>""")
    desk.tree()
    desk.do(on(desk, "Orders"))
    assert texts(top_layer(seen(desk))) == ["Accept", "Cookies", "Go", "Home", "Orders"]


@pytest.mark.parametrize("role", ["role=alert", ""])
def test_a_message_is_never_behind(show, role):
    desk = show(f"""{STYLE}<p role=status>3 changed</p><table>{HEADER}{body(4)}</table><div class=dim></div>
    <div role=dialog aria-modal=true class=card><button onclick="document.body.append(toast.content)">Keep</button></div>
    <template id=toast><div {role} class=card style="top: 400px">Period closed</div></template>""")
    desk.do(on(desk, "Keep"))
    scene = seen(desk)
    flags = {t.text: t.flags & {"notification", "behind"} for t in scene.tokens if "message" in t.flags}
    assert flags == {"3 changed": set(), "Period closed": {"notification"}}
    assert texts(top_layer(scene)) == ["Keep"]
    assert layer_of(scene, scene.find("Period closed")).kind == "notification"


@pytest.mark.parametrize(
    "select",
    [
        "<div class=frame><input role=combobox readonly style='width: 1px; opacity: 0'>$</div>",
        "<div class=frame><div style='opacity: 0; position: absolute'><input role=combobox readonly></div>$</div>",
        "<button role=combobox class=frame>$</button>",
        "<div class=frame><span role=combobox tabindex=0>$</span></div>",
    ],
)
def test_a_drawn_select_is_a_field_and_its_list_is_on_top(show, select):
    select = select.replace("$", "<span id=shown style='color: #aaa'>Choose</span>")
    desk = show(f"""{STYLE}<p>a<p>b<p>c<div class=dim></div><div role=dialog aria-modal=true class=card>
    <div><label>Kind</label><div onclick="list.hidden = false">{select}</div></div></div>
    <div id=list hidden style="position: absolute; left: 220px; top: 135px; background: white"><ul role=listbox
    onclick="shown.textContent = event.target.textContent; shown.style.color = 'black'; list.hidden = true">
    <li role=option>Office<li role=option>Garden<li role=option>Studio</ul></div>""")
    [field] = seen(desk).layout.fields
    assert (field.label, field.value, "choice" in field.control.flags) == ("Kind", "", True)
    desk.do(mw.Click(*field.control.point))
    scene = seen(desk)
    assert texts(top_layer(scene)) == ["Garden", "Office", "Studio"]
    assert layer_of(scene, scene.find("Studio")).kind == "menu"
    desk.do(mw.Click(*scene.find("Studio").point))
    assert [(field.label, field.value) for field in seen(desk).layout.fields] == [("Kind", "Studio")]


def test_kinds_of_control(show):
    desk = show("""<div><label>Town</label><div><input list=towns placeholder="Such as Oslo"></div></div>
    <input aria-label=Day type=date><input aria-label=Code aria-invalid=true><textarea aria-label=Notes></textarea>
    <p><label><input type=radio> Small</label><p><button role=switch aria-checked=true aria-label=Mail>·</button>
    <p><a href=# aria-current=page>Here</a>""")
    kinds = {"suggests", "date", "invalid", "multiline", "radio", "switch", "current", "choice"}
    assert {token.text: set(token.flags & kinds) for token in seen(desk).tokens if token.flags & kinds} == {
        "Town": {"suggests"},
        "Day": {"date"},
        "Code": {"invalid"},
        "Notes": {"multiline"},
        "Small": {"radio"},
        "·": {"switch"},
        "Here": {"current"},
    }


def grid(count):
    """Its rows stand in the document from the last to the first."""

    def row(cells, role, style=""):
        own = "".join(f"<div role={role} style='width: 200px'>{cell}</div>" for cell in cells)
        return f"<div role=row style='display: flex; height: 36px; {style}'>{own}</div>"

    rows = [
        row(
            [name, price, f"<button onclick='hit = {name[4:]}'>Edit</button>"],
            "gridcell",
            f"position: absolute; top: {36 * i}px",
        )
        for i, (name, price, _) in enumerate(records(count))
    ]
    return f"""<div role=grid>{row(["<button>Name</button>", "<a href=#>Price</a>", ""], "columnheader")}
    <div style="height: 200px; overflow: auto; position: relative">{"".join(rows[::-1])}</div></div>"""


TABLES = {
    "plain": lambda n: (
        f"<style>th {{ position: sticky; top: 0; background: white }}</style><table>{HEADER}{body(n)}</table>"
    ),
    "two": lambda n: (
        f"<table>{HEADER}</table><div style='height: 200px; overflow: auto'><table>{body(n)}</table></div>"
    ),
    "grid": grid,
}


@pytest.mark.parametrize("shape", TABLES)
def test_the_whole_of_a_table_and_the_way_to_a_far_row(show, shape):
    desk = show(f"{STYLE}<h1 style='position: fixed; right: 0; top: 0'>Lots</h1>{TABLES[shape](500)}<p>Below it</p>")
    [table] = seen(desk).layout.tables
    assert content(table)[0] == ["Name", "Price", ""] and content(table)[1][:4] == records(4)
    for name in ("Lot 1450", "Lot 1002"):
        scene = whole_scene(desk.whole_tree())
        [table] = scene.layout.tables
        assert content(table) == (["Name", "Price", ""], records(500))
        assert scene.layout.records_at(find_label(scene, "Below it")[0].point) is None
        assert not scene.layout.scroll_areas and not find_value(scene, "Lot 145")
        [found] = find_value(scene, name)
        row, _ = scene.layout.records_at(found.point)
        desk.do(mw.Click(*desk.reveal(*row[2].tokens[0].point)))
        assert desk.evaluate("hit") == int(name[4:])


def test_rows_that_are_not_rendered_leave_more_to_scroll_to(show):
    desk = show(
        f"{STYLE}<div style='height: 200px; overflow: auto'><table>{body(9)}</table><div style='height: 900px'>"
    )
    assert [area.more for area in whole_scene(desk.whole_tree()).layout.scroll_areas] == [{"below"}]


def test_a_fixed_column_in_a_table_of_its_own(show):
    names = "".join(f"<tr><td>{name}" for name, *_ in records(3))
    desk = show(f"""{STYLE}<div style="position: relative"><table>{HEADER}{body(3)}</table>
    <table style="position: absolute; top: 0; width: 200px; background: white"><thead><tr><th>Name</thead>{names}</table>""")
    assert [content(table) for table in seen(desk).layout.tables] == [(["Name", "Price", ""], records(3))]


def test_revealing_within_a_frame(site, show):
    site.pages["/inner"] = f"{STYLE}<table>{body(60)}</table>"
    desk = show("<p style='height: 900px'>Top</p><iframe src=/inner width=660></iframe><p>Below it")
    scene = whole_scene(desk.whole_tree())
    row, rows = scene.layout.records_at(find_value(scene, "Lot 1050")[0].point)
    desk.do(mw.Click(*desk.reveal(*row[2].tokens[0].point)))
    assert (len(rows), desk.evaluate("frames[0].hit")) == (60, 1050)


def test_a_label_that_floats_in_a_field_is_not_its_value(show):
    desk = show(f"""{STYLE}<label class=frame style="display: block; position: relative; padding: 0">
    <input value=Oslo style="border: 0; padding: 24px 6px 6px"><small style="position: absolute; left: 6px">Town</small></label>""")
    scene = seen(desk)
    [field] = scene.layout.fields
    assert (field.label, field.value, scene.read(field.control).text) == ("Town", "Oslo", "Oslo")


def test_a_field_is_named_by_the_text_before_it_and_an_editor_by_its_column(show):
    desk = show("""<div><div>Town</div><input placeholder="Such as Oslo"></div>
    <table><tr><th>Name<th>Price<tr><td>Oak<td>Ask<tr><td>Ash<td><input value=7></table>""")
    assert [(field.label, field.value) for field in seen(desk).layout.fields] == [("Town", ""), ("Price", "7")]


@pytest.mark.parametrize("pair", ["<div>{}</div><div>{}</div>", "<div><b>{}:</b> {}</div>"])
def test_cards_with_labels_are_a_table(show, pair):
    rows = [[name, "Office", price, "Edit"] for name, price, _ in records(30)]
    cards = (
        f"<div><h4>{n}</h4>{pair.format('Kind', k)}{pair.format('Price', p)}<button>Edit</button></div>"
        for n, k, p, _ in rows
    )
    desk = show(f"<div style='display: grid; grid: auto / 1fr 1fr 1fr'>{''.join(cards)}</div>")
    assert [content(table) for table in whole_scene(desk.whole_tree()).layout.tables] == [
        (["", "Kind", "Price", ""], rows)
    ]


@pytest.mark.parametrize(
    ("layer", "kind"),
    [
        ("<div class=dim></div><div class=card style='border-radius: 16px; left: 230px'>", "dialog"),
        ("<div class=card style='top: 50px; box-shadow: none; border: 1px solid #888'>", "popover"),
    ],
)
def test_layers_from_pixels(show, layer, kind):
    desk = show(f"""{STYLE}<style>td {{ border-top: 1px solid #999 }}</style><button style="margin-left: 200px">Open</button>
    <table>{HEADER}{body(8)}</table>{layer}<p>Change the price</p><p><button>Keep</button></p>""")
    scene = mw.perceive(desk.screenshot())
    assert texts(token for token in top_layer(scene) if token.text) == ["Change the price", "Keep"]
    assert layer_of(scene, scene.find("Keep")).kind == kind and row_keys(scene, scene.find("Keep")) == []


def test_a_whole_tree_leaves_out_what_cannot_be_scrolled_to(show):
    desk = show("""<a href=# style="position: absolute; top: -99px">Skip</a><p style="margin-bottom: 900px">Top</p>
    <nav style="position: fixed; top: 0; left: 100%">Shut</nav><div style="height: 0; overflow: hidden">Folded</div>
    <div style="overflow: auto"><p style="text-indent: -999px">Aside</div><p>End""")
    assert texts(whole_scene(desk.whole_tree()).tokens) == ["End", "Top"]
