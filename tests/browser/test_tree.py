"""The tree holds what a person could see, exactly, and nothing else."""

import pytest
from sites import Site, on

import memw_nb as mw
from memw_nb.perception import ocr

pytestmark = pytest.mark.needs("chromium")


def said(desk):
    return [node.name for node in desk.tree()[1:] if node.name]


def test_what_cannot_be_seen_is_left_out(show):
    desk = show(
        """<p>Seen</p><p hidden>a</p><p style="visibility: hidden">b</p><div style="opacity: 0"><p>c</p></div>
    <p style="color: white">d</p><p style="color: transparent">e</p><p style="font-size: 0">f</p>
    <p style="position: absolute; left: -999px">g</p><div style="height: 0; overflow: hidden"><p>h</p></div>
    <span style="position: absolute; width: 1px; height: 1px; overflow: hidden">i</span>
    <details><summary>More</summary>j</details><input type=hidden value=k>
    <div style="position: relative">l<button>m</button>
    <div style="position: absolute; inset: 0; background: #eee">Lid</div></div>
    <div style="position: relative">Under glass<div style="position: absolute; inset: 0"></div></div>
    <p style="pointer-events: none">Untouchable</p><p style="margin-top: 900px">n</p>""".replace(
            "Lid</div>", "Lid\n</div>"
        )
    )
    assert said(desk) == ["Seen", "More", "Lid", "Under glass", "Untouchable"]


def test_text_that_is_cut_off_says_so(show):
    desk = show(
        "<div style='width: 9.5ch; font: 16px monospace; overflow: hidden; white-space: pre'>Invoice 1001</div>"
    )
    assert [(node.name, node.flags) for node in desk.tree()[1:]] == [("Invoice 1", ("cut",))]


def test_values_states_and_cells(show):
    desk = show("""<label>Sum <input value="-007.50" disabled></label>
    <select aria-label=Kind><option>A<option selected>B</select>
    <div contenteditable aria-label=Notes>Some <b>bold</b> text</div><input type=range value=30 aria-label=Volume>
    <table><tr><th>Name<th colspan=2>Price
    <tr><td rowspan=2>Oak<td>1<td>2<tr><td>3<td><a href=#>Edit</a></table>
    <div style="height: 30px; overflow: auto"><p>Top<p>Middle<p>Bottom</div>""")
    tree = desk.tree()
    values = {node.name: node.value for node in tree if node.role == "field"}
    assert values == {"Sum": "-007.50", "Kind": "B", "Notes": "Some bold text", "Volume": "30"}
    assert next(node.flags for node in tree if node.name == "Sum") == ("disabled",)
    cells = {node.name: tree[node.parent].cell for node in tree[1:] if tree[node.parent].role == "cell"}
    assert cells == {
        "Name": (0, 0),
        "Price": (0, 1),
        "Oak": (1, 0),
        "1": (1, 1),
        "2": (1, 2),
        "3": (2, 1),
        "Edit": (2, 2),
    }
    assert [node.flags for node in tree if node.role == "scroll"] == [("more_below",)]


def test_through_frames_and_shadow_roots(show):
    with Site() as other:
        other.pages["/"] = "<button onclick='this.textContent = `Pressed`'>Far</button><p style='margin-top: 200px'>Low"
        desk = show(f"""<iframe src="{other.url.replace("127.0.0.1", "localhost")}" style="margin: 30px"></iframe>
        <div><template shadowrootmode=open><button>Shaded</button> <slot></slot></template>Slotted</div>""")
        assert sorted(said(desk)) == ["Far", "Shaded", "Slotted"]
        desk.do(on(desk, "Far"))
        assert "Pressed" in said(desk)


def test_only_pictures_are_read_by_ocr(show, monkeypatch):
    desk = show("""<p>Balance 00123</p><canvas id=c width=300 height=60></canvas>
    <script>with (c.getContext("2d")) { font = "18px DejaVu Sans"; fillText("Painted words", 10, 35) }</script>""")
    asked, read = [], ocr.read
    monkeypatch.setattr(ocr, "read", lambda pixels, boxes: asked.extend(boxes) or read(pixels, boxes))
    screen = mw.perceive(mw.Frame(desk.screenshot(), desk.tree()))
    assert [token.text for token in screen.tokens] == ["Balance 00123", "Painted words"]
    assert len(asked) == 1


def test_a_secret_is_in_no_stored_tree(show, tmp_path):
    desk = show("""<label>Password <input type=password id=p></label><p><label>Key <input id=k></label>
    <p><button onclick="document.title = out.textContent = `Hello ${p.value} and ${k.value}`">Go</button><p id=out>""")
    with mw.record(desk, "log in", path=tmp_path / "s") as recording:
        recording.click("Password")
        recording.do(mw.Type("canary-one"))
        recording.click("Key")
        recording.do(mw.Type("finch-22", name="key", secret=True))
        recording.click("Go")
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"Password" in written and b"canary" not in written and b"finch" not in written
    last = mw.perceive(recording.session.steps[-1].after.image)
    assert [token.text for token in last.tokens if "canary" in token.text or "finch" in token.text] == []


def test_fields_that_are_named_like_a_forms_own_properties(show):
    names = ["id", "children", "name", "title", "type", "value", "labels", "selected", "hidden", "style"]
    desk = show(
        "<h1>Booking</h1><form>" + "".join(f"<input name={name} aria-label={name}>" for name in names) + "</form>"
    )
    assert said(desk) == ["Booking", *names]


def test_an_icon_has_the_names_that_the_pages_code_gives_it(show):
    desk = show("<button><svg class='fa fa-trash' width=16 height=16><use href='#bin'/></svg></button>")
    assert [node.value for node in desk.tree() if node.role == "icon"] == ["fa fa-trash bin"]
