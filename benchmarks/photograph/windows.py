"""Photograph desktop programs' tables and forms, with what their accessibility tree says of each picture."""

import os
from contextlib import ExitStack
from datetime import datetime
from itertools import cycle
from xml.sax.saxutils import quoteattr

import programs
import truth
from desktop import Look, Session
from office import office_profile
from programs import Program
from records import records
from servers import database

LOOKS = {
    "plain": Look(box=(20, 20, 1200, 720)),
    "dark": Look(dark=True, box=(90, 50, 1100, 660)),
    "zoomed": Look(scale=1.25, box=(4, 4, 1270, 760)),
}
FOCUSED = 2
"""A dialog is taken again with the focus in this many of its fields."""


def files(home, _):
    (home / "papers").mkdir()
    for i, row in enumerate(records("pcmanfm", 24)):
        name = [f"{row['code']} {row['city']}", f"{row['bin']} {row['name']}", f"{row['item']} {row['price']}"][i % 3]
        path = home / "papers" / (name.strip() + [".txt", ".csv", ".md", ".log"][i % 4])
        path.write_text("x" * abs(row["stock"]) * (1 if i % 2 else 97))
        os.utime(path, (moment := datetime.fromisoformat(f"{row['due']} {i:02}:{i * 7 % 60:02}").timestamp(), moment))
    return "papers"


def ledger(home, _):
    lines = ['<homebank v="1.4" d="050600">', '<properties title="Workshop" curr="1"/>']
    lines += ['<cur key="1" iso="EUR" name="Euro" symb="€" syprf="0" dchar="." gchar="," frac="2"/>']
    lines += ['<account key="1" pos="1" type="1" curr="1" name="Current" initial="0"/>']
    for i, row in enumerate(records("homebank", 22), 1):
        lines += [
            f'<pay key="{i}" name={quoteattr(row["name"])}/><cat key="{i}" name="{row["city"] or row["item"]} {i}"/>',
            f'<ope date="{row["due"].toordinal()}" amount="{row["price"]}" account="1" payee="{i}" category="{i}" '
            f'wording="{row["item"] if i % 4 else ""}" info="{row["code"] if i % 2 else row["bin"]}"/>',
        ]
    (home / "books.xhb").write_text("\n".join([*lines, "</homebank>"]), "utf-8")
    return "books.xhb"


def catalogue(home, _):
    entries = ['msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"']
    for i, row in enumerate(records("poedit")):
        source = f"{row['code']} {row[['name', 'item', 'bin'][i % 3]]}"
        text = row[["total", "city", "stock", "email", "note", "bin", "due"][i % 7]]
        entries.append("#, fuzzy\n" * (i % 6 == 4) + f'msgid "{source}"\nmsgstr "{text}"')
    (home / "de.po").write_text("\n\n".join(entries) + "\n", "utf-8")
    (home / ".config/poedit").mkdir(parents=True)
    (home / ".config/poedit/config").write_text("enable_spellchecking=0\n")  # or a banner asks for a dictionary
    return "de.po"


def letter(home, _):
    (home / "letter.txt").write_text("\n".join(row["item"] for row in records("writer", 8)), "utf-8")
    office_profile(home / ".config/libreoffice/4")
    return "letter.txt"


def sheet(home, _):
    rows = ([row["item"], row["stock"], row["price"]] for row in records("calc", 8))
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    table = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    spaces = (f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    (home / "stock.fods").write_text(
        f'<?xml version="1.0"?><office:document {" ".join(spaces)} office:version="1.2" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet>'
        f"<table:table>{table}</table:table></office:spreadsheet></office:body></office:document>",
        "utf-8",
    )
    office_profile(home / ".config/libreoffice/4")
    return "stock.fods"


BROWSE, LEDGER = "tab:Browse Data", ["cell:Current", "main"]
PROGRAMS = {
    "sqlitebrowser": Program(
        ["sqlitebrowser"],
        lambda home, _: database(records("sqlitebrowser"), home / "shop.db"),
        {
            "main orders": [BROWSE],
            "main parts": [BROWSE, "combo_box:Table:", "key:Down", "key:Return"],
            "main orders, large": [BROWSE],
            "tools_menu": [BROWSE, "menu_item:Tools"],
            "main pragmas": ["tab:Edit Pragmas"],
            "preferences": ["menu_item:Edit", "menu_item:Preferences"],
        },
    ),
    "pcmanfm": Program(
        ["pcmanfm"],
        files,
        {
            "main files": ["key:ctrl+4"],
            "main files, all chosen": ["key:ctrl+4", "key:ctrl+a"],
            "main files, the last": ["key:ctrl+4", "key:End"],
            "file_menu": ["key:ctrl+4", "key:End", "key:Menu"],
            "preferences": ["menu_item:Edit", "key:Up", "key:Return"],
            "properties": ["key:ctrl+4", "key:End", "key:alt+Return"],
        },
    ),
    "homebank": Program(
        ["homebank"],
        ledger,
        {
            "main ledger": LEDGER,
            "main ledger, dark": LEDGER,
            "main ledger, large": LEDGER,
            "tools_menu": [*LEDGER, "menu_item:Tools"],
            "a payment": [*LEDGER, "cell:Ada"],
            "accounts": ["button:Account"],
        },
    ),
    "poedit": Program(
        ["poedit"],
        catalogue,
        {
            "main entries": [],
            "main entries, one chosen": ["cell:@"],
            "main entries, the last": ["cell:@", "key:End"],
            "view_menu": ["menu_item:View"],
            "properties": ["key:alt+Return"],
        },
        held_out=True,
    ),
    "writer": Program(
        ["env", "SAL_USE_VCLPLUGIN=gtk3", "soffice", "--writer", "--nologo", "--norestore"],
        letter,
        {
            "find and replace": ["key:ctrl+h"],
            "insert table": ["key:ctrl+F12"],
            "page style": ["key:alt+shift+p"],
            "print": ["key:ctrl+p"],
            "hyperlink": ["key:ctrl+k"],
            "fields": ["key:ctrl+F2"],
        },
        held_out=True,
    ),
    "calc": Program(
        ["env", "SAL_USE_VCLPLUGIN=gtk3", "soffice", "--calc", "--nologo", "--norestore"],
        sheet,
        {
            "number format": ["key:ctrl+1"],
            "alignment": ["key:ctrl+1", "tab:Alignment"],
            "borders": ["key:ctrl+1", "tab:Borders"],
            "sort": ["key:alt+d", "menu_item:Sort..."],
            "sort options": ["key:alt+d", "menu_item:Sort...", "tab:Options"],
            "paste special": ["key:ctrl+c", "key:Down", "key:ctrl+shift+v"],
            "validity": ["key:alt+d", "menu_item:Validity..."],
            "insert sheet": ["key:alt+s", "menu_item:Insert Sheet..."],
            "subtotals": ["key:alt+d", "menu_item:Subtotals...", "tab:Options"],
        },
        held_out=True,
    ),
}


def shots(name):
    program = (PROGRAMS | programs.PROGRAMS)[name]
    for (state, steps), (about, look) in zip(program.states.items(), cycle(LOOKS.items())):
        with ExitStack() as stack:
            session = Session(stack, program, look)
            for step in steps:
                session.step(step)
            picture, nodes = session.shoot("main" if state.startswith("main") else state)
            yield f"{state}; {about}", picture, (known := truth.of_window(nodes, look.scale))
            fields = [c["box"] for c in known["controls"] if c["kind"] == "field" and not c["flags"]]
            for left, top, _, bottom in fields[:FOCUSED] if not state.startswith("main") and not known["menus"] else ():
                session.xdo("mousemove", left + 25, (top + bottom) // 2, "sleep", 0.1, "click", 1)
                picture, nodes = session.shoot(state)
                yield (
                    f"{state}, a field focused; {about}",
                    picture,
                    truth.of_window(nodes, look.scale) | truth.ONLY_CONTROLS,
                )
