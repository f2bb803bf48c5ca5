"""Photograph web programs' tables and forms, with what their DOM says of each picture.

A screen is a path and its steps. A step is a selector to click, or a selector and the text to put in it.
"""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import truth
import web
from records import records

import memw_nb as mw

DRAWN = Path(__file__).with_name("drawn.js").read_text("utf-8")
TURNS = 2
VARY = """(turn) => {
  const controls = [...document.querySelectorAll("input, select, textarea, button")].filter((control) =>
    control.checkVisibility() && control.getBoundingClientRect().bottom < innerHeight);
  const look = (control) => ["color", "background", "border", "opacity"].map((key) => getComputedStyle(control)[key]);
  controls.forEach((control, i) => {
    Object.assign(control.style, { transition: "none" });
    Object.assign(control, { disabled: false, checked: i % 3 === turn });
    const enabled = look(control).join();
    control.disabled = i % 4 === turn + 1;
    control.disabled &&= look(control).join() !== enabled;
  });
  const fields = controls.filter((control) => control.matches("textarea:enabled, :read-write"));
  fields.at(turn ? -1 : 0)?.focus({ preventScroll: true });
  return fields.length > turn;
}"""
"""Pages seldom come with disabled or focused controls. This sets them, and the program's own style draws them.
A control whose style does not show that it is disabled stays enabled."""
LOOKS = {
    "plain": {},
    "small and dark": {"size": (1100, 720), "dark": True},
    "zoomed": {"size": (1200, 720), "scale": 1.25},
}
"""Screens take these in turn. A program with no dark theme stays light."""


@dataclass
class Site:
    tables: str
    """Selects the tables that hold data."""
    screens: dict[str, list]
    held_out: bool = False


def query(columns):
    return "workshop/query/?query_string=" + quote(f"select {columns} where account ~ 'Stock'")


def meta(*keys):
    return ", ".join(f"entry_meta('{key}') as {key}" for key in keys)


ISSUES = "issue?@columns=id,title,assignedto,status,priority&@sort=title&@pagesize=30"
SITES = {
    "django-admin": Site(
        "#result_list",
        {
            "orders": ["admin/shop/order/"],
            "products, two ticked": ["admin/shop/product/", "[value='38']", "[value='35']"],
            "orders by name": ["admin/shop/order/?o=2"],
            "an order, list open": ["admin/shop/order/3/change/", "#id_city"],
            "an order": ["admin/shop/order/8/change/"],
            "a product": ["admin/shop/product/5/change/"],
            "a user": ["admin/auth/user/1/change/"],
        },
    ),
    "sqlite-web": Site(
        "table.table",
        {
            "orders": ["orders/content/"],
            "parts": ["parts/content/"],
            "orders by name": ["orders/content/?ordering=3"],
            "a part": ["parts/content/?ordering=4", "a[href*=update]"],
            "structure": ["parts/"],
            "a new column, list open": ["parts/add-column/", ("[name=name]", "vat_2021"), "select"],
            "an order": ["orders/content/?ordering=-6", "a[href*=update]"],
        },
    ),
    "datasette": Site(
        "table.rows-and-columns",
        {
            "orders": ["shop/orders"],
            "parts, filtered": ["shop/parts?stock__gt=-5&bin__not=007"],
            "orders by name": ["shop/orders?_sort=name&total__not=10.50"],
            "parts, menu open": ["shop/parts", "th.col-bin svg"],
            "a query": ["shop?sql=" + quote("select code, total, city from orders where name != :n") + "&n=Zoë Li"],
            "parts, list open": ["shop/parts?_sort_desc=price", "select[name=_filter_column]"],
        },
    ),
    "roundup": Site(
        "table.list, table.history",
        {
            "issues": [ISSUES],
            "users": ["user"],
            "more issues": [ISSUES + "&@startwith=20"],
            "a user": ["user5"],
            "an issue, list open": ["issue4", "select[name=status]"],
            "another user": ["user9"],
            "search": ["issue?@template=search&@search_text=AB-1001"],
        },
    ),
    "fava": Site(
        "article table",
        {
            "payments": [query(f"date, payee, {meta('code', 'city')}, position")],
            "stock": [query(f"{meta('bin', 'stock', 'email')}, number, narration")],
            "balances": [query(f"date, {meta('code')}, number, balance")],
            "events": ["workshop/events/"],
            "options": ["workshop/options/"],
            "a new entry": ["workshop/events/#add-transaction", ("[placeholder=Payee]", "Inès O'Neill"),
                            ("[placeholder=Narration]", "Invoice 007"), ("[placeholder=Amount]", "-1,234.00 EUR")],
            "payments, list open": [query(f"date, payee, number, {meta('bin')}"), "[placeholder=Account]"],
        },
    ),
    "flask-admin": Site(
        "table.model-list",
        {
            "shipments": ["admin/shipment/"],
            "suppliers, two ticked": ["admin/supplier/", "input[value='2']", "input[value='5']"],
            "more shipments": ["admin/shipment/?page=1"],
            "suppliers, menu open": ["admin/supplier/?page=1", ".nav-tabs .dropdown-toggle"],
            "a shipment": ["admin/shipment/edit/?id=4"],
            "a supplier": ["admin/supplier/edit/?id=7"],
        },
        held_out=True,
    ),
    "wagtail": Site(
        "table.listing",
        {
            "orders": ["admin/snippets/shop/order/"],
            "products, two ticked": ["admin/snippets/shop/product/", "tr:nth-child(2) input", "tr:nth-child(4) input"],
            "more orders": ["admin/snippets/shop/order/?p=2"],
            "an order, list open": ["admin/snippets/shop/order/edit/3/", "#id_city"],
            "an order": ["admin/snippets/shop/order/edit/8/"],
            "a product": ["admin/snippets/shop/product/edit/5/"],
        },
    ),
    "tiddlywiki": Site(
        ".tc-tiddler-frame table",
        {  # a new query loads the page afresh
            "orders": ["?1#Orders"],
            "parts": ["?2#Parts"],
            "notes": ["?3#Notes"],
            "orders, menu open": ["?4#Orders", ".tc-tiddler-controls [aria-label=more]"],
            "an order": [f"?5#{records('tiddlywiki')[3]['code']}", ".tc-tiddler-controls [aria-label^=Edit]"],
            "control panel": ["?6#" + quote("$:/ControlPanel")],
        },
        held_out=True,
    ),
    "node-red": Site(
        "table.none",
        {
            **{f"a {sort} node": [f"?{sort}#node/{sort}/edit", "#node-input-name"]
               for sort in ("debug", "csv", "trigger", "range", "batch", "split", "sort", "delay")},
            "settings": ["?1", "#red-ui-header-button-sidemenu", "#menu-item-user-settings"],
        },
        held_out=True,
    ),
}  # fmt: skip


def roundup_commands():
    for i, row in enumerate(records("roundup")):
        if i < 24:
            yield (
                f'create user username={row["code"]} realname="{row["name"]}" address={i}{row["email"]} roles=User '
                f'phone={row["bin"]}-{row["code"][3:]} organisation="{row["city"] or row["item"]}"'
            )
        title = f"{row['item']} {row['total']} {row['note']}".strip()
        yield f'create issue title="{title}" priority={i % 5 + 1} status={i % 7 + 1} assignedto={3 + i % 24}'
    yield from ("commit", "exit")


def perform(desk, step, scale):
    selector, text = (step, None) if isinstance(step, str) else step
    element = f"document.querySelector({json.dumps(selector)})"
    script = f"{element}?.scrollIntoViewIfNeeded(), {element}?.getBoundingClientRect().toJSON()"
    box = web.wait_for(lambda: desk.evaluate(script), selector, seconds=10)
    desk.do(mw.Click(round((box["x"] + box["width"] / 2) * scale), round((box["y"] + box["height"] / 2) * scale)))
    if text:
        desk.do(mw.Type(text))


def shoot(desk, site):
    """A picture and its truth, once the page is the same before and after the picture."""

    def steady():
        drawn, tree = desk.evaluate(f"({DRAWN})({json.dumps(site.tables)})"), desk.tree()
        time.sleep(0.6)
        picture = desk.screenshot()
        return tree == desk.tree() and (picture, truth.of_page(tree, drawn))

    time.sleep(1)
    return web.wait_for(steady, "a page that stands still")


def shots(name):
    site = SITES[name]
    with web.tracker(roundup_commands()) if name == "roundup" else web.served(name) as url:
        for i, (look, options) in enumerate(LOOKS.items()):
            with mw.BrowserDesktop(**options) as desk:
                scale = options.get("scale", 1)
                if name == "roundup":
                    desk.open(url)
                    for step in (
                        ("[name=__login_name]", "admin"),
                        ("[type=password]", web.PASSWORD),
                        "[value=Login][type=submit]",
                    ):
                        perform(desk, step, scale)
                    web.wait_for(lambda: any(node.name == "Logout" for node in desk.tree()), "the login")
                for what, (path, *steps) in list(site.screens.items())[i :: len(LOOKS)]:
                    desk.open(url + path)
                    for step in steps:
                        perform(desk, step, scale)
                    yield f"{what}; {look}", *shoot(desk, site)
                    for turn in range(TURNS) if "open" not in what else ():
                        if desk.evaluate(f"({VARY})({turn})"):
                            picture, known = shoot(desk, site)
                            yield f"{what}, states varied; {look}", picture, known | truth.ONLY_CONTROLS
