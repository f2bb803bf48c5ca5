"""`memw demo` and `memw notebooks`."""

from argparse import Namespace
from datetime import datetime
from functools import partial

import memw_nb as mw
from memw_nb.bundled import bundled
from memw_nb.errors import MemwError
from memw_nb.files import write_atomically

TASK, PASSWORD = "export report", "demo-password"  # the demo app's published one
say = partial(print, flush=True)


def demo(options: Namespace) -> int:
    """Show the demo app's daily export once, map its states, and repeat it under another look."""
    folder = options.out.absolute()
    if folder.is_dir() and any(folder.iterdir()):  # what is there already stays
        folder /= datetime.now().strftime("%Y-%m-%d-%H%M%S")
    folder.mkdir(parents=True, exist_ok=True)
    script = ["User name", mw.Type("auto_bot", name="user"), "Password", mw.Type(PASSWORD, "password", secret=True)]
    script += ["Log in", "Reports", "Period", "Yesterday", "Export", "Excel"]
    script += ["Path", mw.Key("ctrl+a"), mw.Type("sales.xlsx", name="path"), "Save", "Exit"]
    with mw.Sandbox() as desk, mw.Memory(folder / "memory") as memory:
        say("1/4 Showing the task once, in the light theme")
        with mw.record(desk, task=TASK, app="SalesDataProcessor") as recording:
            for line in script:
                say(f"      click {line}" if isinstance(line, str) else f"      {line}")
                recording.click(line) if isinstance(line, str) else recording.do(line)
        say(f"2/4 Encoding its {len(recording.session)} steps into memory tokens")
        memory.add(recording.session)
        say("3/4 Repeating it in the dark theme, larger, moved, and in a new release")
        desk.reset(folder=folder, theme="dark", scale=1.25, position=(40, 30), release=2, seed=1)
        run = mw.Agent(memory, desk).start(TASK, params={"password": PASSWORD, "path": "yesterday.xlsx"})
        while step := run.step():
            say(f"      {step.words}: {step.why}")
        say(f"    {run.status}: {run.reason}")
        run.save(folder / "run.html")
        say("4/4 Discovering states")
        (states := mw.discover(memory)).plot().savefig(folder / "states.png", dpi=130)
        say(f"    {len(states)} states: {', '.join(state.name for state in states)}")
    export = folder / "yesterday.xlsx"
    say(f"The map: {folder / 'states.png'}\nThe run: {folder / 'run.html'}")
    say(f"The agent's export: {export}" if export.exists() else "The agent exported nothing.")
    return 0 if run.status == "done" and export.exists() else 1


def notebooks(options: Namespace) -> int:
    """Copy the lessons into a folder. A file that is there already stays as it is."""
    if (folder := options.folder).is_file():
        raise MemwError(f"{folder} is a file. Name a folder for the lessons.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in sorted(bundled("notebooks").glob("[!.]*.*")):
        if (target := folder / file.name).exists() or target.is_symlink():
            say(f"Kept your {target}")
        elif file.is_file():
            write_atomically(target, file.read_bytes())
    say(f'Open the lessons with: jupyter lab "{folder}"')
    return 0
