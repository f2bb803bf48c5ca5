"""A page's layout, its exact values and its records: the same from its tree and from its pixels."""

import numpy as np
import pytest
from sites import memory_of, on

import memw_nb as mw
from memw_nb.perception.boxes import holds
from memw_nb.perception.layout import Layout

HEADER = ["Item", "Code", "Change", "Price"]
ROWS = [["Oak frame", "007", "-5", "10.50"], ["Café table", "012", "7", "1,234.00"], ["Wool rug", "", "0", "3.12"]]
STYLES = {
    "bare": "",
    "ruled": "td, th { border-bottom: 1px solid #ccc }",
    "grid": "td, th { border: 1px solid #888 } td:last-child { text-align: right }",
    "striped": "tr:nth-child(even) { background: #f4f4f4 } th { text-align: left }",
}


def table(rows, style="", header=HEADER):
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    css = f"table {{ border-collapse: collapse }} td, th {{ padding: 6px 16px }} {style}"
    return f"<style>{css}</style><h2>Stock</h2><table><tr>{''.join(f'<th>{name}' for name in header)}{body}</table>"


@pytest.fixture(params=["tree", "pixels"])
def see(request, desk, show):
    def see(body=None):
        if body is not None:
            show(body)
        return mw.perceive(mw.Frame(desk.screenshot(), desk.tree() if request.param == "tree" else None))

    return see


@pytest.mark.filterwarnings("ignore:.*in doubt")
@pytest.mark.parametrize("style", STYLES)
def test_a_table_comes_out_as_a_dataframe(see, style):
    screen = see(table(ROWS, STYLES[style]))
    [found] = screen.layout.tables
    data = found.to_dataframe()
    assert (list(data.columns), data.to_numpy().tolist()) == (HEADER, ROWS)
    assert [token for token in screen.tokens if token.kind in ("button", "field")] == []


def test_a_side_bar_that_is_level_with_the_rows_is_no_column(see):
    links = "".join(
        f"<div style='padding: 6px; margin: 0'>{name}</div>" for name in ("Users", "Groups", "Sites", "Logs")
    )
    bar = f"<div style='position: fixed; inset: 0; width: 100px; padding-top: 100px; border-right: 1px solid #ccc'>{links}"
    stock = table(ROWS, "h2 { display: none } table { position: fixed; top: 100px; left: 130px }")
    [found] = see(f"{bar}</div>{stock}").layout.tables
    assert [cell.text for cell in found.header] == HEADER


@pytest.mark.parametrize(
    ("header", "names"),
    [(["Item ▼", "↑ Price"], ["Item", "Price"]), (["Votes ↑", "Votes ↓"], ["Votes ↑", "Votes ↓"])],
)
def test_a_sorted_columns_arrow_is_no_part_of_its_name(show, desk, header, names):
    show(table([["4", "15"], ["16", "23"]], header=header))
    [found] = mw.perceive(mw.Frame(desk.screenshot(), desk.tree())).layout.tables
    assert list(found.to_dataframe().columns) == names


def test_years_can_be_a_header(see):
    [found] = see(table([["4", "15"], ["16", "23"], ["42", "8"]], header=["2024", "2025"])).layout.tables
    assert [cell.text for cell in found.header] == ["2024", "2025"]


def test_a_value_that_is_cut_off_is_reported(see):
    cut = "<div style='width: 68px; overflow: hidden; white-space: nowrap'>1234567890</div>"
    [found] = see(
        table([*ROWS, ["Ink", cut, "1", "2.00"]], "td, th { border: 1px solid #888; padding: 6px 0 6px 16px }")
    ).layout.tables
    with pytest.warns(UserWarning, match="in doubt"):
        assert (3, 1) in found.to_dataframe().attrs["doubtful"]


def test_cards_and_lists(see):
    card = "<div style='border: 1px solid #999; width: 260px; margin: 12px 0; padding: 10px'><b>{}</b><p>{}</p></div>"
    cards = "".join(card.format(*pair) for pair in [("Oak frame", "in stock"), ("Wool rug", "sold out")])
    layout = see(f"<div>{cards}</div><ul style='line-height: 1.6'><li>Rome<li>Oslo<li>Lima</ul>").layout
    assert [[item.text for item in each.items] for each in layout.lists] == [
        ["Oak frame in stock", "Wool rug sold out"],
        ["Rome", "Oslo", "Lima"],
    ]
    assert layout.tables == ()


def test_a_forms_fields_with_a_label_that_wraps(see):
    row = "<p style='display: flex; align-items: center'><label for={0} style='width: 150px'>{1}</label><input id={0} value='{2}'>"
    screen = see(
        row.format("a", "Name", "Oak frame")
        + row.format("b", "Price without any value added tax", "-010.50")
        + "<p><label><input type=checkbox> Active</label>"
    )
    fields = [(field.label, field.value) for field in screen.layout.fields]
    assert fields == [("Name", "Oak frame"), ("Price without any value added tax", "-010.50"), ("Active", False)]
    reading = screen.read(screen.find("Price without any value added tax"))
    assert (reading.text, reading.sure) == ("-010.50", True)
    with pytest.raises(ValueError, match="no box"):
        screen.read((900, 0, 950, 20))


@pytest.mark.parametrize("look", ["", "<style>:root { color-scheme: dark; zoom: 1.25 }</style>"])
def test_the_kinds_and_states_of_controls(see, look):
    screen = see(
        f"{look}<p><label>Town <input value=Oslo autofocus></label><p><label>Street <input value=High></label>"
        "<p><label>Size <select><option>Medium</select></label><p><label><input type=checkbox checked> Urgent</label>"
        "<p><label><input type=checkbox> Paid</label><p><label><input type=radio checked> By post</label>"
        "<p><button>Apply</button> <button disabled>Undo</button>"
    )
    states = {"ticked", "radio", "focused", "choice", "disabled"}
    assert {t.text: {t.kind, *t.flags & states} for t in screen.tokens if t.kind not in ("text", "icon")} == {
        "Town": {"field", "focused"},
        "Street": {"field"},
        "Size": {"field", "choice"},
        "Urgent": {"checkbox", "ticked"},
        "Paid": {"checkbox"},
        "By post": {"checkbox", "radio", "ticked"},
        "Apply": {"button"},
        "Undo": {"button", "disabled"},
    }


def test_a_list_that_floats_a_little_under_its_field_is_a_menu(see):
    box = "border: 1px solid #dcdfe6; border-radius: 4px; width: 240px; box-sizing: border-box"
    items = "".join(f"<div role=option style='padding: 8px 20px'>{name}</div>" for name in ("Office", "Garden", "Hall"))
    screen = see(
        f"<input autofocus style='{box}; padding: 8px; margin: 0'><div role=listbox style='{box}; position: absolute;"
        f"margin: 12px 0; box-shadow: 0 0 12px #0002'>{items}</div>"
    )
    assert [token.text for token in screen.tokens if "menu" in token.flags] == ["Office", "Garden", "Hall"]


@pytest.mark.parametrize("style", STYLES)
def test_headers_may_be_links(see, style):
    rows = [[f"<a href=#>{name}</a>", city] for name, city in [("Ada", "Rome"), ("Bo Lind", "Oslo"), ("Dev", "Cork")]]
    links = [f"<a href=# style='font-weight: normal'>{name}</a>" for name in ("Customer", "City")]
    [found] = see(table(rows, STYLES[style], links)).layout.tables
    assert [cell.text for cell in found.header] == ["Customer", "City"]


def test_an_open_list_is_a_layer_and_its_options_are_no_labels(see, desk):
    options = "".join(f"<option>{name}" for name in ("Kitchen", "Office", "Garden", "Hall"))
    see(
        f"<label>Kind <select style='font: inherit'>{options}</select></label><p style='margin: 44px 0 0 150px'><input>"
    )
    desk.do(on(desk, "Kind"))
    screen, option = see(), next(node for node in desk.tree() if node.name == "Garden")
    [menu] = screen.layout.layers
    assert menu.kind == "menu" and holds(menu.box, screen.find("Garden").point)
    assert holds(option.box, screen.find("Garden").point)
    assert "Garden" not in [field.label for field in screen.layout.fields]


def test_a_scroll_area_of_a_page(show, desk):
    show("<div style='height: 100px; width: 300px; overflow: auto'>" + "<p>Clause" * 20)
    [area] = mw.perceive(mw.Frame(desk.screenshot(), desk.tree())).layout.scroll_areas
    assert (area.box, area.more) == ((24, 24, 324, 124), {"below"})


def test_a_link_in_a_sentence_is_found_by_its_own_words(see, desk):
    screen = see("<p>By going on you accept the <a href=#>terms of use</a> and our prices.<p>Oak shelf 2")
    link = next(node for node in desk.tree() if node.name == "terms of use")
    assert holds(link.box, screen.find("terms of use").point)
    assert screen.find("Oak shelf") is None


def test_find_never_gives_another_record(see):
    screen = see(
        "".join(f"<p><a href=#>{name}</a>" for name in ("Invoice 1001", "Invoice 2020", "Christine Lee", "1050", "5"))
    )
    assert [screen.find(name) for name in ("Invoice 101", "Invoice 2021", "Christina Lee", "10.50", "-5")] == [None] * 5
    assert screen.find("invoice 1001").text == "Invoice 1001"


@pytest.mark.parametrize("control", ["<button>Archive</button>", "<input type=checkbox>"])
@pytest.mark.parametrize(
    ("shown", "today", "row"),
    [
        (["Alice Ames"], ["Zeb Young"], None),
        (["Alice Ames"], ["Zeb Young", "Alice Ames"], 1),
        (["101", "205", "377"], ["205", "1001", "377"], None),
        (["101", "205", "377"], ["205", "377", "101"], 2),
    ],
)
def test_locate_keeps_to_the_record(see, desk, control, shown, today, row):
    def controls(keys):
        screen = see(table([[key, "open", control] for key in keys], header=["Record", "State", ""]))
        return screen, [node.box for node in desk.tree() if node.role in ("button", "checkbox")]

    (demo, [(left, top, right, bottom), *_]), (screen, boxes) = controls(shown), controls(today)
    point = mw.locate(demo, ((left + right) // 2, (top + bottom) // 2), screen)
    assert point is None if row is None else holds(boxes[row], point)


def test_what_a_field_holds_does_not_name_its_row(see, desk):
    def boxes(*values):
        rows = (
            f"<p><span style='display: inline-block; width: 90px'>{name}</span><input type=checkbox aria-label=Change> <input value='{value}'>"
            for name, value in zip(("Name", "Price"), values, strict=True)
        )
        return see("".join(rows)), [node.box for node in desk.tree() if node.role == "checkbox"][1]

    (demo, (left, top, *_)), (screen, box) = boxes("Oak frame", "134.29"), boxes("Elm bed", "7.50")
    assert holds(box, mw.locate(demo, (left + 6, top + 6), screen))


def test_a_tie_is_an_error_that_lists_both(show):
    with mw.record(
        show("<p><button>Edit</button><p><button>Edit</button><h2>Save</h2><button>Save</button>"), "t"
    ) as recording:
        with pytest.raises(mw.MemwError, match=r"2 things .* \[BUTTON Edit .*\[BUTTON Edit "):
            recording.click("Edit")
        recording.click("Save")
    assert len(recording.session.steps) == 1


def test_an_approval_covers_its_own_amount_only(show, desk):
    memory, asked = mw.Memory(), []
    memory.add(memory_of(shown := pay(show, "10.50")).sessions)
    for amount, questions in [("10.50", 1), ("10.50", 1), ("1050", 2)]:
        page = show(f"<h2>Billing</h2><p>Settle what is open on this account.<p><button>Send {amount}</button>")
        agent = mw.Agent(
            memory,
            page,
            policy=lambda _, amount=amount: on(desk, f"Send {amount}"),
            approve=lambda p: asked.append(p) or True,
        )
        agent.start(shown.session.task).step()
        assert len(asked) == questions


def pay(show, amount):
    with mw.record(show(f"<button>Look at {amount}</button>"), "pay") as recording:
        recording.click(f"Look at {amount}")
    return recording


def test_a_changed_number_is_a_change(see):
    before, after = see("<h2>Books</h2><p>Invoice 2020"), see("<h2>Books</h2><p>Invoice 2021")
    assert list(map(repr, before.changes_to(after))) == ["[APPEARED Invoice 2021]", "[VANISHED Invoice 2020]"]


def test_stages_can_be_replaced(show):
    image = show(table(ROWS)).screenshot()

    def shouted(detection):
        parts = mw.Stages().read(detection)
        for part in parts:
            part.text = part.text.upper()
        return parts

    screen = mw.perceive(image, stages=mw.Stages(read=shouted, lay_out=lambda frame, tokens: Layout()))
    assert (screen.find("Stock").text, screen.layout.tables) == ("STOCK", ())
    assert mw.perceive(image).find("Stock").text == "Stock"
    drawn = mw.perceive(np.asarray(image)).show().axes[0]
    assert "table: 3 rows and a header" in [text.get_text() for text in drawn.texts]
