"""Keys, and the list that we draw for a native select."""

import time

import pytest
from sites import on

import memw_nb as mw

pytestmark = pytest.mark.needs("chromium")
SELECT = "<select id=kind aria-label=Kind><option>Office<option>Garden<option>Studio</select>"


def test_shift_gives_the_upper_character_of_a_key(show):
    desk = show("<input id=field autofocus>")
    desk.wait_until_ready(20)
    for keys in ("shift+a", "b", "shift+1", "shift+/"):
        desk.do(mw.Key(keys))
    assert desk.evaluate("field.value") == "Ab!?"


def test_nothing_under_a_list_hears_of_a_choice(show):
    desk = show(f"{SELECT}<div style='height: 200px'></div>")
    desk.do(on(desk, "Kind"))
    desk.evaluate(
        "heard = []; for (const k of ['pointerdown', 'pointerup', 'click']) addEventListener(k, e => heard.push(k))"
    )
    desk.do(on(desk, "Studio"))
    assert desk.evaluate("[kind.value, heard]") == ["Studio", []]


def test_a_list_in_a_dialog_of_a_shadow_root(show):
    desk = show(f"""<div id=host><template shadowrootmode=open><dialog><slot></slot></dialog></template>{SELECT}</div>
    <script>host.shadowRoot.querySelector("dialog").showModal()</script>""")
    desk.do(on(desk, "Kind"))
    desk.do(on(desk, "Studio"))
    assert desk.evaluate("kind.value") == "Studio"


def test_a_list_offers_only_what_the_page_does(show):
    desk = show("""<style>.old { display: none }</style><select id=kind aria-label=Kind><option>Office<option class=old>Attic
    <optgroup class=old><option>Cellar</optgroup><optgroup disabled><option>Garden</optgroup></select>""")
    desk.do(on(desk, "Kind"))
    assert [node.name for node in desk.tree() if node.role == "button"] == ["Office", "Garden"]
    desk.do(on(desk, "Garden"))
    assert desk.evaluate("kind.value") == "Office"


@pytest.mark.parametrize("part", ["", "::before"])
def test_a_click_reaches_an_icon_whose_hover_picture_has_yet_to_load(site, show, part):
    svg = "<svg xmlns='http://www.w3.org/2000/svg' width='20' height='20'><circle cx='9' cy='9' r='9'/></svg>"
    site.pages["/plain.svg"] = lambda _: (svg, {"Content-Type": "image/svg+xml"})
    site.pages["/lit.svg"] = lambda _: time.sleep(0.2) or (svg, {"Content-Type": "image/svg+xml"})
    desk = show(f"""<style>span{part} {{ content: url(/plain.svg) }} span:hover{part} {{ content: url(/lit.svg) }}</style>
    <span title=Like onclick="clicks++"></span><script>clicks = 0</script>""")
    desk.do(on(desk, "Like"))
    assert desk.evaluate("clicks") == 1
