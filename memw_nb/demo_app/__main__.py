"""Run SalesDataProcessor as an ordinary window. The options are those of memw_nb.Sandbox, as JSON or as plain words:
--theme dark --position [40,30]. The variable SALES_DEMO_PASSWORD overrides the password."""

import json
import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from .controls import make
from .inspection import truth
from .look import Look, from_texts
from .pages import Program
from .theme import apply_theme, set_up

parser = ArgumentParser("python -m memw_nb.demo_app", description=__doc__)
for name in sorted(vars(Look()).keys() - {"password"}):
    parser.add_argument(f"--{name}", default=SUPPRESS)
parser.add_argument("--truth", type=Path, metavar="FILE", help="keep the true state in this JSON file, for tests")
truth_file = (options := vars(parser.parse_args())).pop("truth")
try:
    look = Look(**from_texts(options), password=os.environ.get("SALES_DEMO_PASSWORD") or Look.password)
except ValueError as error:
    parser.error(str(error))
if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
    sys.exit("There is no display. Set DISPLAY, or use memw_nb.Sandbox(), which needs none.")


def publish() -> None:
    (draft := truth_file.with_name(truth_file.name + ".tmp")).write_text(json.dumps(truth(window)))
    with suppress(PermissionError):  # on Windows, while a reader has it open
        draft.replace(truth_file)


os.environ["QT_SCALE_FACTOR"] = str(look.scale)
signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would hold back Ctrl+C
set_up(app := QApplication(["SalesDataProcessor"]))
apply_theme(app, look.theme)
(window := Program(look)).start(app.primaryScreen().availableSize())
if truth_file:
    make(QTimer, app, interval=100, timeout=publish).start()
    app.aboutToQuit.connect(publish)
sys.exit(app.exec())
