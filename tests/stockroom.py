"""A made-up program that answers at once: a table of parts, and a dialog to edit one. It has a whole tree."""

from collections import deque
from functools import cache, partial

from PIL import Image, ImageDraw, ImageFont

import memw_nb as mw
from memw_nb.sessions.step import Request
from memw_nb.sessions.tree import Node

SIZE, FONT = (560, 330), ImageFont.load_default(14)
PARTS = {"Oak shelf": "10.00", "Oak shelf 2": "101.00", "Elm bench": "75.50", "Yew box": "1010.00", "Ash tray": "3.25"}


@cache
def _letters(text):
    mask = Image.new("L", (int(FONT.getlength(text)) + 2, 18))
    ImageDraw.Draw(mask).text((1, 0), text, 255, FONT)
    return mask


class Stockroom:
    """`saved` lists what reached its server. That refuses a price of 0, and a locked part."""

    def __init__(self, parts=PARTS, corner=(130, 70), save="Save", popup=False, locked=()):
        self.parts = {name: {"Price": price, "Cost": "1.00", "In stock": False} for name, price in parts.items()}
        self.corner, self.save, self.popup, self.locked = corner, save, popup, locked
        self.saved, self.actions_done, self._requests = [], 0, deque(maxlen=50)
        self.reset()

    def reset(self):
        self.editing = self.focus = self.draft = None
        self.message, self._is_selected = "", False
        self._draw()

    def screenshot(self):
        return self._image

    def tree(self):
        return list(self._nodes)

    def wait_until_ready(self, seconds):
        return True

    def requests(self):
        return list(self._requests)

    def do(self, action):
        self.actions_done += 1
        self._requests.append([])
        if isinstance(action, mw.Click):
            self.focus, self._is_selected = None, False
            for (left, top, right, bottom), act in self._clicks:
                if left <= action.x < right and top <= action.y < bottom:
                    act()
        elif self.focus and action == mw.Key("ctrl+a"):
            self._is_selected = True
        elif self.focus and (isinstance(action, mw.Type) or action in (mw.Key("backspace"), mw.Key("delete"))):
            kept = "" if self._is_selected else self.draft[self.focus]
            self.draft[self.focus] = kept + action.text if isinstance(action, mw.Type) else kept[:-1]
            self._is_selected = False
        self._draw()

    def on(self, name, row=None):
        """A click on the last control of this name, or on the one in a part's row."""
        found = [node.box for node in self._nodes if node.name == name]
        beside = [node.box[1] for node in self._nodes if node.name == row]
        left, top, right, bottom = next(box for box in found[::-1] if not row or abs(box[1] - beside[0]) < 10)
        return mw.Click((left + right) // 2, (top + bottom) // 2)

    def _edit(self, name):
        self.editing, self.draft, self.message = name, dict(self.parts[name]), ""

    def _save(self):
        is_refused = self.draft["Price"] == "0" or self.editing in self.locked
        self._requests[-1].append(Request("POST", 422 if is_refused else 200, 0.0))
        self.message = "Error: it was not saved" if is_refused else "The part was saved"
        if not is_refused:
            self.parts[self.editing] = self.draft
            self.saved.append((self.editing, *self.draft.values()))
            self.editing = None

    def _draw(self):
        self._image = Image.new("RGB", SIZE, "white")
        self._pen, self._nodes, self._clicks = ImageDraw.Draw(self._image), [Node("page", "", (0, 0, *SIZE))], []
        self._flags = ("behind",) if self.editing or self.popup else ()
        self._text("Parts in the stockroom", 20, 10, 0, "heading")
        table = self._add("table", "", (20, 40, 420, 70 + 30 * len(self.parts)), 0)
        rows = [("Name", "Price", ""), *((name, part["Price"], None) for name, part in self.parts.items())]
        for down, row in enumerate(rows):
            for across, text in enumerate(row):
                x, y = 20 + 135 * across, 40 + 30 * down
                cell = self._add("cell", "", (x, y, x + 130, y + 30), table, *["header"][down:], cell=(down, across))
                if text is None:
                    self._button("Edit", x, y + 3, cell, partial(self._edit, row[0]))
                elif text:
                    self._text(text, x + 4, y + 6, cell)
        if self.popup:
            x, y, window = self._dialog("Software update")
            self._button("Later", x, y + 140, window, partial(setattr, self, "popup", False))
        elif self.editing:
            self._form(*self._dialog("Edit part"))
        if self.message:
            self._text(self.message, 20, 305, 0, "message")

    def _dialog(self, title):
        self._image.paste(self._image.point(lambda value: value * 2 // 3))
        self._flags, self._clicks, (x, y) = (), [], self.corner
        self._pen.rectangle(box := (x, y, x + 280, y + 190), "white", "black")
        window = self._add("window", title, box, 0, "modal")
        self._text(title, x + 15, y + 12, window, "heading")
        return x + 15, y + 12, window

    def _form(self, x, y, window):
        for label, top in (("Price", y + 30), ("Cost", y + 65)):
            box, has_focus = (x + 70, top, x + 240, top + 26), self.focus == label
            fill = "lightblue" if has_focus and self._is_selected else "white"
            self._pen.rectangle(box, fill, "blue" if has_focus else "gray")
            self._write(self.draft[label], x + 76, top + 4)
            ink = self._write(label, x, top + 4)
            self._add("field", label, box, window, *["focused"][:has_focus], value=self.draft[label], ink=ink)
            self._clicks.append((box, partial(setattr, self, "focus", label)))
        box, is_on = (x, y + 105, x + 16, y + 121), self.draft["In stock"]
        self._pen.rectangle(box, "blue" if is_on else "white", "gray")
        self._add(
            "checkbox", "In stock", box, window, *["ticked"][:is_on], ink=self._write("In stock", x + 24, y + 104)
        )
        self._clicks.append((box, partial(self.draft.update, {"In stock": not is_on})))
        self._button("Cancel", x, y + 140, window, self.reset)
        self._button(self.save, x + 120, y + 140, window, self._save)

    def _button(self, name, x, y, parent, act):
        self._pen.rectangle(box := (x, y, x + 100, y + 24), "whitesmoke", "gray")
        self._add("button", name, box, parent, ink=self._write(name, x + 10, y + 3))
        self._clicks.append((box, act))

    def _text(self, text, x, y, parent, *flags):
        self._add("text", text, self._write(text, x, y), parent, *flags)

    def _write(self, text, x, y):
        self._image.paste("black", (x, y), mask := _letters(text))
        return x, y, x + mask.width, y + mask.height

    def _add(self, role, name, box, parent, *flags, **more):
        self._nodes.append(Node(role, name, box, parent, (*flags, *self._flags), **more))
        return len(self._nodes) - 1


def demonstration(task='Set the price of "Elm bench" to "80.00"', name="Elm bench", desk=None, **entries):
    """An entry is a text to type, or for In_stock True. A pop-up is dismissed first."""
    desk = desk or Stockroom()
    with mw.record(desk, task) as recording:
        if desk.popup:
            recording.do(desk.on("Later"))
        recording.do(desk.on("Edit", name))
        for label, text in (entries or {"Price": "80.00"}).items():
            recording.do(desk.on(label.replace("_", " ")))
            if text is not True:
                recording.do(mw.Key("ctrl+a"))
                recording.do(text if isinstance(text, mw.Type) else mw.Type(text))
        recording.do(desk.on(desk.save))
    return recording.session
