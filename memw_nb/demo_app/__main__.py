"""Run SalesDataProcessor as an ordinary window. The variable SALES_DEMO_PASSWORD overrides the password."""

import contextlib
import json
import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path

from .look import PAGES, Look


def _parse() -> tuple[Look, Path | None]:
    parser = ArgumentParser("python -m memw_nb.demo_app", description=__doc__, argument_default=SUPPRESS)
    add = parser.add_argument
    add("--seed", type=int, help="chooses the data")
    add("--theme", help="light or dark")
    add("--scale", type=float, help="from 0.75 to 2")
    add("--position", type=int, nargs=2, metavar=("X", "Y"))
    add("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"))
    add("--release", type=int, help="1, 2 or 3; later releases move things about")
    add("--relabel", nargs=2, action="append", metavar=("OLD", "NEW"), help="rename a button")
    add("--notification", nargs="?", const=True, metavar="BUTTON", help="in a corner, or over this button")
    add("--modal", choices=PAGES, help="the page on which an update dialog opens")
    add("--delay", type=float, help="seconds of loading")
    add("--start", choices=PAGES, help="the first page")
    add("--ticked", action="append", metavar="SETTING", help="a setting that is ticked at the start")
    add("--folder", help="where relative export paths lead")
    add("--truth", type=Path, metavar="FILE", help="keep the true state in this JSON file, for tests")
    options = vars(parser.parse_args())
    truth_file, options["relabel"] = options.pop("truth", None), dict(options.get("relabel", ()))
    try:
        return Look(**options, password=os.environ.get("SALES_DEMO_PASSWORD") or Look.password), truth_file
    except ValueError as error:
        parser.error(str(error))


def main() -> int:
    look, truth_file = _parse()
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        sys.exit("There is no display. Set DISPLAY, or use memw_nb.Sandbox(), which needs none.")
    os.environ["QT_SCALE_FACTOR"] = str(look.scale)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would hold back Ctrl+C

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from .inspection import truth
    from .pages import Program
    from .theme import apply_theme, set_up

    set_up(app := QApplication(["SalesDataProcessor"]))
    apply_theme(app, look.theme)
    (window := Program(look)).start(app.primaryScreen().availableSize())

    def publish() -> None:
        if truth_file:
            draft = truth_file.with_name(truth_file.name + ".tmp")
            draft.write_text(json.dumps(truth(window)))
            with contextlib.suppress(PermissionError):  # on Windows, while a reader has it open
                draft.replace(truth_file)

    timer = QTimer(interval=100)
    timer.timeout.connect(publish)
    timer.start()
    code = app.exec()
    publish()
    return code


sys.exit(main())
