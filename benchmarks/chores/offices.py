"""The programs: how each starts with given rows, what it has saved, and how its tasks are shown.

A row is a tuple of texts, of which the first is its name.
"""

import json
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import web
from shops import KINDS

import memw_nb as mw


@dataclass
class Task:
    wording: str
    effect: Callable[[list, dict], list]
    """The rows that it should leave."""
    steps: list
    """Each is an action, an XPath to click, or a role and a name: the last such node of the tree is clicked."""
    picks: bool = True


class Shop(ExitStack):
    """A web program. It is started once, and gets a copy of its first database before each use."""

    def __init__(self, name, page, add, reprice, delete):
        super().__init__()
        self.name, self.page, self.database = name, page, None
        self.tasks = {
            "add": Task('Add "{fresh}" to "{kind}" at "{price}"',
                        lambda rows, v: [*rows, (v["fresh"], v["kind"], v["price"])], add, picks=False),
            "reprice": Task('Set the price of "{name}" to "{price}"',
                            lambda rows, v: [(n, k, v["price"] if n == v["name"] else p) for n, k, p in rows], reprice),
            "delete": Task('Delete "{name}"', lambda rows, v: [row for row in rows if row[0] != v["name"]], delete),
        }  # fmt: skip

    names = tuple(
        f"{stuff} {thing}"
        for stuff in ("Brass", "Copper", "Linen", "Glass", "Steel", "Wicker", "Marble", "Canvas")
        for thing in ("lamp", "basket", "hook", "tray", "clock", "mirror", "bucket", "ladder")
    )

    def details(self, rng):
        return {"kind": rng.choice(KINDS), "price": f"{rng.randrange(500, 90000) / 100:.2f}"}

    def start(self):
        folder, port = self.enter_context(tempfile.TemporaryDirectory()), web.free_port()
        command = [web.PYTHON, Path(__file__).resolve().with_name("shops.py"), self.name, str(port)]
        self.enter_context(web.serving(command, port, cwd=folder))
        self.url = f"http://127.0.0.1:{port}/{self.page}"
        self.database = self.enter_context(closing(sqlite3.connect(Path(folder, "site.db"))))
        self.blank = self.enter_context(closing(sqlite3.connect(":memory:")))
        self.database.backup(self.blank)

    def opened(self, rows, restyled):
        if not self.database:
            self.start()
        self.blank.backup(self.database)
        with self.database:
            self.database.executemany("insert into shop_item (name, kind, price) values (?, ?, ?)", rows)
        look = {"size": (1100, 720), "scale": 1.25, "dark": True} if restyled else {}
        return mw.BrowserDesktop(self.url, **look)

    def saved(self):
        return self.database.execute("select name, kind, price from shop_item").fetchall()


HEADER = r"""msgid ""
msgstr ""
"Project-Id-Version: Shop\n"
"Language: de\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
"""
VERBS = {"Open": "öffnen", "Print": "drucken", "Send": "senden", "Check": "prüfen", "Copy": "kopieren",
         "Show": "zeigen", "Find": "suchen", "Change": "ändern"}  # fmt: skip
NOUNS = {"invoice": "Rechnung", "order": "Auftrag", "report": "Bericht", "address": "Adresse", "receipt": "Beleg",
         "contract": "Vertrag", "offer": "Angebot", "letter": "Brief"}  # fmt: skip


class Poedit(ExitStack):
    names = tuple(f"{verb} {noun}" for verb in VERBS for noun in NOUNS)

    def __init__(self):
        super().__init__()

        def edit(wording, text, action):
            def effect(rows, v):
                return [(name, text.format(**v) if name == v["name"] else old) for name, old in rows]

            return Task(wording, effect, [("text", "{name}"), ("field", ""), ALL, action, ("button", "Save")])

        self.tasks = {
            "translate": edit('Translate "{name}" as "{text}"', "{text}", mw.Type("{text}")),
            "clear": edit('Clear the translation of "{name}"', "", mw.Key("backspace")),
        }

    def details(self, rng):
        return {"text": f"{rng.choice([*NOUNS.values()])} {rng.choice([*VERBS.values()])}"}

    @contextmanager
    def opened(self, rows, restyled):
        entries, contexts = [HEADER], ["menu", "button"]
        for name, text in rows:  # gettext allows a source text twice only in different contexts
            context = f'msgctxt "{contexts.pop()}"\n' if sum(row[0] == name for row in rows) > 1 else ""
            entries.append(f'{context}msgid "{name}"\nmsgstr "{text}"\n')
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            self.file, settings = Path(home, "de.po"), Path(home, ".config", "poedit", "config")
            self.file.write_text("\n".join(entries), "utf-8")
            settings.parent.mkdir(parents=True)
            # The spelling checker would add a banner where there is no German dictionary.
            size = "[windows/mainwin]\nw=1150\nh=640\n" * restyled
            settings.write_text(f"enable_spellchecking=0\n{size}")
            env = {"HOME": home, "LC_ALL": "C.UTF-8", "LANGUAGE": "en", "GSETTINGS_BACKEND": "memory"}
            env |= {f"XDG_{kind}_HOME": str(settings.parents[1]) for kind in ("CONFIG", "DATA", "CACHE")}
            env |= {"GTK_THEME": "Adwaita" + ":dark" * restyled, "GDK_DPI_SCALE": "1.25" if restyled else "1"}
            with mw.VirtualDesktop((1400, 900) if restyled else (1280, 800), accessibility=True) as desk:
                desk.launch(["poedit", self.file.name], env=env, cwd=home)
                place(desk, ("text", rows[0][0]))
                yield desk

    def saved(self):
        """A translation that is marked as needing work is not used, so it counts as another text."""
        entries = self.file.read_text("utf-8").replace('"\n"', "").split("\n\n")[1:]
        found = (re.search(r'^msgid "(.*)"\nmsgstr "(.*)"', entry, re.MULTILINE) for entry in entries)
        return [(m[1], m[2] + " (fuzzy)" * ("#, fuzzy" in m.string)) for m in found if m]


def place(desk, target):
    """The middle of what a step names, once it is there."""

    def box():
        if isinstance(target, str):
            element = f"document.evaluate({json.dumps(target)}, document).iterateNext()"
            sides = desk.evaluate(f"{element}?.getBoundingClientRect().toJSON()")
            return sides and sides["width"] and [sides[side] for side in ("left", "top", "right", "bottom")]
        return next((node.box for node in reversed(desk.tree() or []) if (node.role, node.name) == target), None)

    left, top, right, bottom = web.wait_for(box, target)
    return round((left + right) / 2), round((top + bottom) / 2)


ALL, ROW = mw.Key("ctrl+a"), "//tr[td[normalize-space()='{name}']]"
NAME = ["//input[@name='name']", mw.Type("{fresh}")]
PRICE, TYPE_PRICE = "//input[@name='price']", mw.Type("{price}")
SAVE, SUBMIT = "//input[@value='Save']", "//footer//button[@type='submit']"
PROGRAMS = {
    "flask-admin": lambda: Shop(
        "flask-admin", "admin/item/",
        add=["//a[normalize-space()='Create']", *NAME, "//*[contains(@class, 'select2-container')]",
             "//li[normalize-space()='{kind}']", PRICE, TYPE_PRICE, SAVE],
        reprice=[ROW + "//a[@title='Edit Record']", PRICE, ALL, TYPE_PRICE, SAVE],
        delete=[ROW + "//button", ("button", "OK")],
    ),
    "wagtail": lambda: Shop(
        "wagtail", "admin/snippets/shop/item/",
        add=["//a[normalize-space()='Add item']", *NAME, "//select[@name='kind']", ("button", "{kind}"),
             PRICE, TYPE_PRICE, SUBMIT],
        reprice=["//td//a[normalize-space()='{name}']", PRICE, ALL, TYPE_PRICE, SUBMIT],
        delete=["//tr[.//a[normalize-space()='{name}']]//input", "//section//a[normalize-space()='Delete']",
                "//*[@type='submit'][contains(., 'Yes') or contains(@value, 'Yes')]"],
    ),
    "poedit": Poedit,
}  # fmt: skip
