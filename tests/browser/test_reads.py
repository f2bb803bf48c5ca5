"""Values and tables are read by what they belong to, exactly, or the run stops."""

import pytest
from office import NAMES, Pixels, memory_of_text, page, recorded, shown
from sites import datasette, memory_of, on

import memw_nb as mw

STYLE = "<style>td, th { padding: 4px 16px; text-align: left }</style>"


def reading(desk, text, name="it", **options):
    return lambda recording: recording.do(on(desk, text, mw.Read, name=name, **options))


def prices(rows, columns=("Item", "Code", "Price")):
    body = "".join("<tr>" + "".join(f"<td>{row[column]}" for column in columns) for row in rows)
    return f"{STYLE}<table><tr>{''.join(f'<th>{column}' for column in columns)}{body}</table>"


def stock(count, start=0):
    return [
        {"Item": NAMES[i % 30] + " set" * (i // 30), "Code": f"{i * 37:05}", "Price": f"{i * 7.31 - 20:.2f}"}
        for i in range(start, start + count)
    ]


def account(balance, lead=""):
    return page(f"{lead}<p>Owner: Ann Lee<p>Balance: {balance}<p>Limit: 900.00")


@pytest.mark.parametrize("balance", ["00123", "-3.12", "1,204.50 EUR"])
@pytest.mark.parametrize("view", [lambda desk: desk, Pixels], ids=["tree", "pixels"])
def test_a_value_is_found_by_its_label(show, desk, view, balance):
    show(account("41.70"))
    memory = shown(view(desk), "Look up the balance", lambda recording: recording.read("Balance", name="balance"))
    run = mw.Agent(memory, view(show(account(balance, "<p>Branch: Leeds<p>Since: 2019")))).run("Look up the balance")
    assert (run.status, run.values) == ("done", {"balance": balance}), run.reason


@pytest.mark.parametrize("today", ["<p>Owner: Ann Lee<p>Debt: 41.70<p>Limit: 900.00", "<p>Balance: 1<p>Balance: 2"])
def test_a_value_that_is_gone_or_there_twice_stops_the_run(show, today):
    memory = shown(show(account("41.70")), "Look", lambda recording: recording.read("Balance", name="balance"))
    run = mw.Agent(memory, show(page(today))).run("Look")
    assert (run.status, run.values) == ("stuck", {})


def test_a_cell_is_found_by_its_row_and_column(show, desk):
    memory = shown(show(page(prices(stock(4)))), 'Price of "Oak box"', reading(desk, "-5.38"))
    show(page(prices(stock(25)[::-1], ("Price", "Item", "Code"))))
    run = mw.Agent(memory, desk).run('Price of "Oak bed"')
    assert (run.status, run.values) == ("done", {"it": "-12.69"}), run.reason
    assert "read the 'Price' in the row of {item} as {it}" in repr(mw.routine(memory, 'Price of "Oak bed"'))


def invoice(total):
    return page(
        f"<h3>Invoice</h3><p>Customer: Ann Lee<p>Total: <b style='margin-left: 60px'>{total}</b><p><a href=/pay>Book it</a>"
    )


BOOKING = page("<h3>Booking</h3><p><label>Amount <input id=a></label><p><button onclick='did(a.value)'>Save</button>")


@pytest.mark.parametrize("how", ["named", "typed", "pasted"])
def test_what_stood_on_an_earlier_screen_is_typed_as_it_stands_today(show, site, desk, how):
    site.pages["/pay"] = BOOKING
    show(invoice("4170"))
    steps = {
        "named": [reading(desk, "4170", "total"), "Book it", "Amount", mw.Type("", name="total")],
        "typed": ["Book it", "Amount", mw.Type("4170")],
        "pasted": [on(desk, "4170", count=2), mw.Key("ctrl+c"), "Book it", "Amount", mw.Key("ctrl+v")],
    }
    memory = shown(desk, "Book the invoice", *steps[how], "Save")
    assert desk.evaluate("out") == ["4170"]
    run = mw.Agent(memory, show(invoice("-1,003.12"))).run("Book the invoice")
    assert (run.status, desk.evaluate("out")) == ("done", ["-1,003.12"]), run.reason
    assert mw.routine(memory, "Book the invoice").params == []


def test_a_value_that_was_read_picks_a_row(show, site, desk):
    rows = "".join(f"<tr><td>{n}<td><button onclick=\"did('{n}')\">Archive</button>" for n in NAMES[:4][::-1])
    site.pages["/pay"] = page(f"{STYLE}<table><tr><th>Item<th>Action{rows}</table>")
    show(invoice("Oak desk"))
    memory = shown(desk, "Archive it", reading(desk, "Oak desk"), "Book it", "Archive")
    run = mw.Agent(memory, show(invoice("Oak box"))).run("Archive it")
    assert (run.status, desk.evaluate("out")) == ("done", ["Oak box"]), run.reason


def test_an_address_that_was_read_needs_approval(show, site, desk):
    site.pages |= {"/aaa": BOOKING, "/bbb": BOOKING}
    memory = shown(show(invoice("aaa")), "Follow", reading(desk, "aaa"), mw.Open(f"{site.url}/aaa"))
    run = mw.Agent(memory, show(invoice("bbb"))).run("Follow")
    assert run.status == "needs_approval" and "/bbb" in run.reason and "was read from a screen" in run.reason


def paged(site, pages, end):
    for i, rows in enumerate(pages):
        onward = f"<a href=/{i + 1}>Next</a>" if pages[i + 1 :] else end
        site.pages[f"/{i}"] = page(f"{prices(rows)}<p>{onward}")
    return site.url + "/0"


@pytest.mark.parametrize("end", ["", "<button disabled>Next</button>", "<span style='color: #aaa'>Next</span>"])
def test_a_table_is_read_through_scrolling_and_paging(site, desk, end):
    desk.open(paged(site, [stock(4), stock(2, 4)], end))
    memory = shown(desk, "List", reading(desk, "Oak bed", table=True), "Next")
    pages = [stock(24), stock(3, 24) + stock(1, 26), stock(2, 40)]
    run = mw.Agent(memory, desk.open(paged(site, pages, end))).run("List")
    assert run.status == "done", run.reason
    assert run.values["it"].to_dict("records") == [row for rows in pages for row in rows]


def test_a_table_that_goes_on_where_none_was_shown_to_is_not_given_in_part(site, desk):
    memory = shown(desk.open(paged(site, [stock(4)], "")), "List", reading(desk, "Oak bed", table=True))
    run = mw.Agent(memory, desk.open(paged(site, [stock(4), stock(2, 4)], ""))).run("List")
    assert (run.status, run.values["it"].to_dict("records")) == ("done", stock(6))


def test_a_datasette_table_is_read_whole(tmp_path, desk):
    rows = [(f"{NAMES[i % 30]} {i // 30}", "Rome", f"{i * 1.25:07.2f}") for i in range(45)]
    with datasette(tmp_path, rows) as url, mw.BrowserDesktop(f"{url}?_size=3", size=(1000, 800)) as desk:
        recording = recorded(desk, "List", reading(desk, "Oak bed 0", table=True), "Next page")
        run = mw.Agent(memory_of(recording), desk.open(f"{url}?_size=20")).run("List")
    assert run.status == "done", run.reason
    assert list(map(tuple, run.values["it"].to_numpy()[:, 1:])) == rows
    assert run.values["it"].columns[0] == "id"


LAYOUTS = {
    "lines": "<p>Owner: Ann Lee<p>Balance: {}<p>Currency: EUR",
    "indented": "<dl><dt>Owner<dd>Ann Lee<dt>Balance<dd>{}<dt>Currency<dd>EUR</dl>",
    "stacked": "<div>Owner</div><div>Ann Lee</div><br><div>Balance</div><div>{}</div><br><div>Currency</div><div>EUR</div>",
}


def balance_on(desk):
    run = mw.Agent(memory_of_text("Look\nread the 'Balance' as {it}"), desk).run("Look")
    return run.values["it"] if run.status == "done" else None


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_next_label_is_not_read_for_an_empty_value(show, layout):
    assert [balance_on(show(page(layout.format(value)))) for value in ("41.70", "none", "")] == ["41.70", "none", None]


def test_a_value_under_its_label_is_read_with_all_its_lines(show):
    assert balance_on(show(page(LAYOUTS["stacked"].format("Gate 12<br>North yard")))) == "Gate 12 North yard"


@pytest.mark.parametrize(("later", "read"), [("9.10", "9.10"), ("Loading…", None)])
def test_a_value_that_is_still_to_come_is_waited_for(show, later, read):
    script = f"<script>setInterval(() => v.textContent = '{later}', 2500)</script>"
    assert balance_on(show(account("<span id=v>Loading…</span>") + script)) == read


def test_of_two_values_of_one_label_that_of_the_same_section_is_read(show, desk):
    def totals(**sections):
        section = "<h3>{}</h3><table><tr><td>Items<td>3<tr><td>Total<td>{}</table>"
        return show(page(STYLE + "".join(section.format(*pair) for pair in sections.items())))

    memory = shown(totals(Orders="10.00", Refunds="4.50"), "Look", reading(desk, "4.50"))
    assert mw.Agent(memory, totals(Refunds="7.75", Orders="22.00")).run("Look").values == {"it": "7.75"}


@pytest.mark.parametrize(
    ("answer", "read"),
    [("setTimeout(() => v.textContent = 8, 2000)", "8"), ("note.textContent = `No such account`", None), ("", "0.00")],
    ids=["late", "refused", "same"],
)
def test_the_last_records_value_is_not_read_for_this_one(show, desk, answer, read):
    def lookup(script):
        form = f"<label>Account <input></label><button onclick='{script}'>Look up</button>"
        return show(account("<span id=v>0.00</span>", form))

    steps = "Account", mw.Type("41822"), "Look up", lambda recording: recording.read("Balance", name="it")
    memory = shown(lookup("v.textContent = 41.75"), 'Balance of "41822"', *steps)
    run = mw.Agent(memory, lookup(answer)).run('Balance of "52960"')
    assert (run.status, run.values.get("it")) == ("done" if read else "stuck", read), run.reason
