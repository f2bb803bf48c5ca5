"""A pager is known by its numbers and arrows, from a tree and from pixels."""

import pytest
from sites import seen

import memw_nb as mw
from memw_nb.perception.boxes import holds
from memw_nb.perception.pagers import pager_of
from memw_nb.perception.pages import whole_scene

pytestmark = pytest.mark.needs("chromium")
TABLE = """<style>td, th { padding: 6px 40px 6px 0; text-align: left; border-bottom: 1px solid #ccc }
nav { display: flex; gap: 22px; align-items: center; margin-top: 30px } button { all: unset; padding: 6px 10px }
:disabled { color: #ccc } [aria-current] { background: #06c; color: white }</style>
<table><tr><th>Name<th>Stock<th>Shelf<tr><td>Oak<td>1<td>2<tr><td>Ash<td>2<td>3<tr><td>Elm<td>3<td>4</table>"""


def arrow(way, more=""):
    path = {"<": "M10 2 4 8 10 14", ">": "M5 2 11 8 5 14"}[way]
    return f"<button {more}><svg width=16 height=16><path d='{path}' fill=none stroke=currentColor stroke-width=2 /></svg></button>"


def numbers(present, count=5):
    marks = {present: "aria-current=page", present + 1: "id=next"}
    return "".join(f"<button {marks.get(n, '')}>{n}</button>" for n in range(1, count + 1))


PAGERS = {
    "numbers": (f"<span>Total 45</span>{arrow('<')}{numbers(2)}{arrow('>', 'id=next')}", 2, 45, True),
    "last": (f"{arrow('<')}{numbers(5)}{arrow('>', 'disabled')}<span>5 pages</span>", 5, None, False),
    "range": (f"<span>11-20 of 1,045</span>{arrow('<')}{arrow('>', 'id=next')}", 2, 1045, True),
    "range's end": (f"<span>41-45 of 45</span>{arrow('<')}{arrow('>')}", None, 45, False),
    "links": ("<span>1</span><a id=next href=#>2</a><a href=#>3</a><span>26 products</span>", 1, 26, True),
    "words": ("<a href=#>Previous</a><span>Page 2 of 7</span><a href=# id=next>Next</a>", 2, None, True),
    "more": ("<button id=next>Load more</button>", None, None, True),
}


@pytest.mark.parametrize("kind", PAGERS)
def test_pagers(show, kind):
    html, page, total, has_next = PAGERS[kind]
    desk = show(f"{TABLE}<nav>{html}</nav>")
    boxes = desk.evaluate(
        "[...document.querySelectorAll('#next')].map(e => e.getBoundingClientRect()).map(b => [b.x, b.y, b.right, b.bottom])"
    )
    for scene in (seen(desk), whole_scene(desk.whole_tree()), mw.perceive(desk.screenshot())):
        pager = pager_of(scene)
        assert (pager.page, pager.total, bool(pager.next)) == (page, total, has_next), scene.tokens
        assert not has_next or any(holds(box, pager.next.point) for box in boxes)
        assert bool(pager.previous) == (kind not in ("links", "more"))


@pytest.mark.parametrize(
    "html",
    [
        TABLE + "<p>Total 6</p><p>Delivered 1-10-2031</p><p>2 rows selected</p><select><option>10 rows</select>",
        "<p>Step 1 of 3</p><input aria-label=Name><p><button>Back</button> <button>Next</button>",
        "".join("<p>" + "".join(f"<button>{7 * week + day}</button>" for day in range(1, 8)) for week in range(4)),
    ],
)
def test_what_is_no_pager(show, html):
    assert pager_of(seen(show(html))) is None
