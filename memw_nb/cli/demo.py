"""Show the demo app's daily export once, map its states, and repeat it under another look."""

import argparse
from datetime import datetime
from pathlib import Path
from typing import Any

import memw_nb as mw

TASK = "export report"
PASSWORD = "demo-password"  # the demo app's published one
OTHER_LOOK = {"theme": "dark", "scale": 1.25, "position": (40, 30), "release": 2, "seed": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("memw-demo"), help="where results go (default: memw-demo)")


def main(options: argparse.Namespace) -> int:
    folder = _new_folder(options.out)
    with mw.Sandbox() as desk, mw.Memory(folder / "memory") as memory:
        _say("1/4 Showing the task once, in the light theme")
        session = _demonstrate(desk)
        _say(f"2/4 Encoding its {len(session)} steps into memory tokens")
        memory.add(session)
        _say("3/4 Repeating it in the dark theme, larger, moved, and in a new release")
        desk.reset(folder=folder, **OTHER_LOOK)
        run = mw.Agent(memory, desk).start(TASK, params={"password": PASSWORD, "path": "yesterday.xlsx"})
        while step := run.step():
            _say(f"      {step.words}: {step.why}")
        _say(f"    {run.status}: {run.reason}")
        run.save(folder / "run.html")
        _say("4/4 Discovering states")
        states = mw.discover(memory)
        states.plot().savefig(folder / "states.png", dpi=130)
        _say(f"    {len(states)} states: {', '.join(state.name for state in states)}")
    export = folder / "yesterday.xlsx"
    _say(f"The map: {folder / 'states.png'}\nThe run: {folder / 'run.html'}")
    _say(f"The agent's export: {export}" if export.exists() else "The agent exported nothing.")
    return 0 if run.status == "done" and export.exists() else 1


def _demonstrate(desk: Any) -> Any:
    script = [
        *("User name", mw.Type("auto_bot", name="user"), "Password", mw.Type(PASSWORD, name="password", secret=True)),
        *("Log in", "Reports", "Period", "Yesterday", "Export", "Excel"),
        *("Path", mw.Key("ctrl+a"), mw.Type("sales.xlsx", name="path"), "Save", "Exit"),
    ]
    with mw.record(desk, task=TASK, app="SalesDataProcessor") as recording:
        for line in script:
            _say(f"      click {line}" if isinstance(line, str) else f"      {line}")
            recording.click(line) if isinstance(line, str) else recording.do(line)
    return recording.session


def _new_folder(out: Path) -> Path:
    """What is there already stays: a second demo goes into a folder named by its time."""
    folder = out.expanduser().absolute()
    if folder.is_dir() and any(folder.iterdir()):
        folder /= datetime.now().strftime("%Y-%m-%d-%H%M%S")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _say(text: str) -> None:
    print(text, flush=True)
