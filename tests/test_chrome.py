"""States follow a program's bars, menus and dialogs, and not its document. The screens are drawn, with their tokens."""

import io

import pytest
from PIL import Image, ImageDraw

import memw_nb as mw
from memw_nb.perception.tokenise import remember_tokens
from memw_nb.perception.tokens import Token

PEARS = ["Pears keep longest when they are picked hard", "and then stored in crates just above freezing", "Ladder"]
FERRY = ["The ferry leaves from the north quay today", "while the old pier is being mended by divers", "Tickets"]
NAMES = [f"{first} {last}" for first in ("Ada", "Farid", "Lily") for last in ("Okafor", "Haddad", "Park", "Berg")]
TOWNS = [
    "Bergen",
    "Lisbon",
    "Toronto",
    "Denver",
    "Hamburg",
    "Perth",
    "Lyon",
    "Austin",
    "Malmo",
    "Cork",
    "Lille",
    "Oslo",
]


class Drawing:
    def __init__(self, title, bar="File Edit View Insert Help"):
        self.image, self.tokens = Image.new("RGB", (800, 600), "#dddddd"), []
        self.pen = ImageDraw.Draw(self.image)
        self.write(title, 400 - 3 * len(title), 4)
        for i, word in enumerate(bar.split()):
            self.write(word, 10 + 70 * i, 30)

    def write(self, text, x, y, flags="", kind="text"):
        self.pen.text((x, y), text, "black")
        self.tokens.append(Token(kind, text, (x, y, x + 6 * len(text), y + 11), frozenset(flags.split())))
        return self

    def box(self, box, lines, pitch=24):
        """A white box with a text on each line. It hides what is under it."""
        self.pen.rectangle(box, "white", "grey")
        self.tokens = [t for t in self.tokens if not (box[0] < t.point[0] < box[2] and box[1] < t.point[1] < box[3])]
        for i, line in enumerate(lines):
            self.write(line, box[0] + 12, box[1] + 40 + pitch * i)
        return self

    def frame(self, jpeg=False):
        self.image.save(saved := io.BytesIO(), "JPEG" if jpeg else "PNG")
        frame = mw.Frame(Image.open(saved).convert("RGB"))
        remember_tokens(frame, tuple(sorted(self.tokens, key=lambda token: token.box[1::-1])))
        return frame


def editor(lines, program="Scribe"):
    return Drawing(f"{lines[-1] if lines else 'Untitled'} - {program}").box((100, 170, 700, 550), lines)


def page(heading, lines, *buttons):
    drawing = Drawing("Depot", "Orders Stock Staff Reports").box((100, 70, 700, 550), lines, pitch=40)
    for i, button in enumerate(buttons):
        drawing.write(button, 400 + 90 * i, 80, kind="button")
    return drawing.write(heading, 20, 54, "heading")


@pytest.mark.parametrize("jpeg", [False, True])
def test_documents_are_one_state_and_what_lies_over_them_another(jpeg):
    menu = (450, 200, 620, 360), ["Cut", "Copy", "Paste", "Comment"]
    drawings = [editor([]), editor(PEARS), editor(FERRY).write("Harbour news", 300, 180, "heading alert")]
    drawings += [editor(PEARS).box(*menu), editor(FERRY).box(*menu), editor(TOWNS, "Tabula")]
    states = mw.discover([drawing.frame(jpeg) for drawing in drawings])
    assert states.labels == [0, 0, 0, 1, 1, 2]
    assert [(state.program, state.screen) for state in states] == [("scribe", "scribe")] * 2 + [("tabula", "tabula")]
    assert states.identify(editor(NAMES).frame(jpeg)) is states[0]
    assert states.identify(editor(PEARS).box(menu[0], ["Spelling", "Thesaurus"]).frame(jpeg)) is None


def test_a_small_pop_over_makes_a_state_though_few_texts_differ():
    picker = editor([]).box((450, 150, 620, 250), ["More options..."]).write("Table", 460, 155)
    assert mw.discover([editor([]).frame(), picker.frame(), editor(PEARS).frame()]).labels == [0, 1, 0]


def test_a_document_neither_names_nor_defines_its_state():
    [state] = mw.discover([editor(PEARS).write("Orchard notes", 300, 180, "heading").frame()])
    assert (state.name, state.fixed) == ("scribe", ["File", "Edit", "View", "Insert", "Help"])


def test_names_keep_two_documents_apart_and_a_third_is_neither():
    states = mw.discover([editor(PEARS).frame(), editor(FERRY).frame()], names=["pears", "ferry"])
    assert states.labels == [0, 1]
    assert states.identify(editor(TOWNS).frame()) is None


def test_a_list_is_content_but_its_heading_and_an_error_are_not():
    failed = page("Customers", NAMES).write("The import has failed", 400, 90, "alert")
    drawings = [page("Customers", NAMES[:9]), page("Customers", TOWNS[:9]), page("Suppliers", NAMES[:9]), failed]
    assert mw.discover([drawing.frame() for drawing in drawings]).labels == [0, 0, 1, 2]


def test_a_relabelled_button_makes_another_state_however_much_is_shared():
    def toolbox(last):
        drawing = page("Customers", NAMES[:9], "Import", last)
        for i, town in enumerate(TOWNS):
            drawing.write(town, 710, 80 + 30 * i, kind="button")
        return drawing.frame()

    assert mw.discover([toolbox("Save")]).identify(toolbox("Delete")) is None


def test_scrolling_stays_in_a_state():
    top = page("Customers", NAMES[:8], "Import", "Export", "Merge").frame()
    lower, far = page("Customers", NAMES[4:]).frame(), page("Customers", TOWNS[:9]).frame()
    assert mw.discover([top, lower]).labels == [0, 0]  # the rows that both show have moved together
    for action, labels in ((mw.Scroll(400, 300, 20), [0, 0]), (mw.Click(400, 300), [0, 1])):
        assert mw.discover(mw.Session("browse", [mw.Step(top, action, far)])).labels == labels


def test_a_dialog_that_fills_the_screen_is_of_the_program_that_opened_it():
    writing, other = editor(PEARS).frame(), editor(FERRY, "Tabula").frame()
    saving = Drawing("Save", "Name Folder").write("Cancel", 600, 520, kind="button").frame()
    steps = [mw.Step(other, mw.Key("alt+tab"), writing), mw.Step(writing, mw.Key("ctrl+s"), saving)]
    state = mw.discover(mw.Session("save", steps)).identify(saving)
    assert (state.program, state.screen, state.name) == ("scribe", "scribe", "save")


def site(lines, *side):
    """A web page: a card, and beside it a panel with the same three links."""
    drawing = Drawing("Depot", "Orders Stock Staff Reports").box((20, 70, 560, 560), lines, pitch=30)
    return drawing.box((580, 70, 790, 200), ["Open", "Recent", "Tools"]).box((580, 220, 790, 560), side)


def test_a_side_panel_follows_the_selection_but_a_box_over_the_page_makes_a_state():
    drawings = [site(PEARS * 2), site(FERRY * 2, "Shovel", "Kept in the barn", "Lent to Ada")]
    drawings.append(site(PEARS * 2).box((350, 300, 520, 420), ["Clone", "Export", "Fold"]))
    assert mw.discover([drawing.frame() for drawing in drawings]).labels == [0, 0, 1]


def test_a_menu_as_large_as_a_pane_is_no_content():
    menu = site(PEARS).box((220, 210, 510, 550), [])
    for i, town in enumerate(TOWNS):
        menu.write(f"Duplicate everything towards {town}", 232, 220 + 29 * i)
    assert mw.discover([site(PEARS).frame(), menu.frame()]).labels == [0, 1]


def test_a_form_that_pushes_a_text_down_is_no_scroll():
    text = [*PEARS, FERRY[0]]
    form = site([])
    for i, line in enumerate(text):
        form.write(line, 32, 310 + 30 * i)
    for i, tool in enumerate(["Add", "H1", "H2", "H3", "H4", "H5"], 1):
        form.write(tool, 40 * i, 80, kind="button")
    assert mw.discover([site(text).frame(), form.frame()]).labels == [0, 1]


def test_typing_a_paragraph_stays_in_a_state_unless_an_import_hides_a_step_in_it():
    empty, filled = page("Note", [], "Save").frame(), page("Note", ["Pears", "Crates", "Ladder"], "Save").frame()

    def last_label(*steps):
        return mw.discover(mw.Session("note", list(steps))).labels[-1]

    assert last_label(mw.Step(empty, mw.Type(PEARS[0]), filled)) == 0
    assert last_label(mw.Step(empty, mw.Type(PEARS[0] + "\n"), filled)) == 1
    assert last_label(mw.Step(empty, mw.Click(9, 9)), mw.Step(empty, mw.Type(PEARS[0]), filled)) == 1
