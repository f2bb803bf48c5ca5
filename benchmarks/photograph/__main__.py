"""Photograph real programs, with the truth about each picture, to test perception on.

usage: python benchmarks/photograph OUT_DIR [PROGRAM...] [--quick]
       python benchmarks/photograph --tables OUT_DIR [PROGRAM...]

The first writes OUT_DIR/PROGRAM/ with STATE.VARIANT.png (1280x800), frames.jsonl and, for a desktop program,
controls.jsonl. States are labelled by the steps that led to them, boxes by the accessibility tree.
The held-out program, gnumeric, is taken only when named.

The second writes OUT_DIR/PROGRAM/NN.png, and NN.json with its tables' cells, its values, its controls and its open
menus, from the DOM or the accessibility tree. Held-out programs go to OUT_DIR/held-out/. The programs of the first, and
the generated screens that benchmarks/train_controls.py learns from (`forms`, `gtk_forms`, `qt_forms`), are taken only
when named. Run either again to resume.

Needs Playwright and tkinter in this Python, and Debian's xvfb openbox xdotool dbus-x11 at-spi2-core python3-pyatspi
fonts-dejavu adwaita-icon-theme gnome-themes-extra librsvg2-common adwaita-qt libgail-common geany xournalpp featherpad
gnumeric sqlitebrowser pcmanfm homebank poedit chromium python3-venv libreoffice-writer libreoffice-calc
libreoffice-gtk3. TiddlyWiki and Node-RED must be on the PATH (npm install -g tiddlywiki node-red@3). The other web
programs come from PyPI, and are served by the Python that SITES_PYTHON names, or else by this one:

    /usr/bin/python3 -m venv sites
    sites/bin/pip install roundup django sqlite-web datasette fava flask-admin flask-babel flask-sqlalchemy wagtail
    export SITES_PYTHON=sites/bin/python

The generators need Debian's python3-gi-cairo, and use the fonts and themes that are installed. The shipped weights saw
fonts-liberation2 fonts-cantarell fonts-roboto-unhinted fonts-open-sans fonts-inter fonts-urw-base35 arc-theme
greybird-gtk-theme breeze-gtk-theme numix-gtk-theme materia-gtk-theme yaru-theme-gtk.
"""

import argparse
from pathlib import Path

import desktop
import forms
import gtk_forms
import qt_forms
import sites
import truth
import web
import windows
from programs import PROGRAMS

GENERATORS = {"forms": forms, "gtk_forms": gtk_forms, "qt_forms": qt_forms}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    parser.add_argument("programs", nargs="*", metavar="PROGRAM")
    parser.add_argument("--quick", action="store_true", help="two variants of each state")
    parser.add_argument("--tables", action="store_true", help="tables and forms, with their cells and values")
    args = parser.parse_intermixed_args()
    known = PROGRAMS | {"roundup": sites.SITES["roundup"]}
    usual = [name for name, program in known.items() if not program.held_out]
    if args.tables:
        usual = sites.SITES | windows.PROGRAMS
        known = usual | PROGRAMS | GENERATORS
    if unknown := set(args.programs) - set(known):
        parser.error(f"unknown program {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    for name in args.programs or usual:
        if args.tables:
            held_out = name not in GENERATORS and known[name].held_out
            if not (folder := args.out / ("held-out" if held_out else "") / name).exists():
                source = GENERATORS.get(name) or (sites if name in sites.SITES else windows)
                truth.write(folder, held_out, source.shots(name))
        elif name == "roundup":
            web.photograph(args.out / name, args.quick)
        else:
            desktop.photograph(PROGRAMS[name], args.out / name, args.quick)


if __name__ == "__main__":
    main()
