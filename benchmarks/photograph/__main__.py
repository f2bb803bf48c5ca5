"""Photograph real programs, with each picture's state and its controls' boxes, to test perception on.

usage: python benchmarks/photograph OUT_DIR [PROGRAM...] [--quick]

Writes OUT_DIR/PROGRAM/ with STATE.VARIANT.png (1280x800), frames.jsonl and, for a desktop program, controls.jsonl.
States are labelled by the steps that led to them, boxes by the accessibility tree. Run it again to resume.
The held-out program, gnumeric, is taken only when named.

Needs Playwright and tkinter in this Python, and Debian's xvfb openbox xdotool dbus-x11 at-spi2-core python3-pyatspi
fonts-dejavu adwaita-icon-theme gnome-themes-extra librsvg2-common adwaita-qt geany xournalpp featherpad
gnumeric chromium python3-venv. Roundup comes from PyPI, in an environment of its own (see --roundup):

    /usr/bin/python3 -m venv /tmp/photo-web && /tmp/photo-web/bin/pip install roundup
"""

import argparse
from pathlib import Path

import desktop
from programs import PROGRAMS


def main():
    usual = [*(name for name, program in PROGRAMS.items() if not program.held_out), "roundup"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"default: {' '.join(usual)}")
    parser.add_argument("--quick", action="store_true", help="two variants of each state")
    parser.add_argument("--roundup", type=Path, default=Path("/tmp/photo-web"), help="Roundup's virtual environment")
    args = parser.parse_intermixed_args()
    if unknown := set(args.programs) - {*PROGRAMS, "roundup"}:
        parser.error(f"unknown program {', '.join(sorted(unknown))}; choose from {', '.join(PROGRAMS)}, roundup")
    for name in args.programs or usual:
        if name == "roundup":
            import web  # only this one needs Playwright

            web.photograph(args.roundup, args.out / name, args.quick)
        else:
            desktop.photograph(PROGRAMS[name], args.out / name, args.quick)


if __name__ == "__main__":
    main()
