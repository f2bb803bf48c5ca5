"""Photograph a desktop program on a private X display, started afresh for each look."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import labels
from PIL import ImageGrab
from programs import DATA, Program

TOAST = [965, 705, 300, 80]
HERE = Path(__file__).resolve().parent


@dataclass
class Look:
    data: int = 0
    dark: bool = False
    box: tuple[int, int, int, int] = (120, 60, 900, 620)
    scale: float = 1
    toast: bool = False


LOOKS = {
    "base": Look(),
    "content": Look(data=1),
    "dark": Look(dark=True),
    "moved": Look(box=(330, 130, 900, 620)),
    "resized": Look(box=(20, 20, 1200, 720)),
    "scaled": Look(scale=1.25),
    "toast": Look(toast=True),
    "combined": Look(data=2, dark=True, box=(240, 40, 1000, 700), scale=1.25, toast=True),
}


@contextmanager
def running(command, how=signal.SIGTERM, **options):
    """A process in a group of its own, which ends with the block."""
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, how)


def wait_for(probe, what, seconds=25):
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.2)
    return result


class Session:
    """A running program, with its own display, bus and home."""

    def __init__(self, stack: ExitStack, program: Program, look: Look):
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        home = Path(scratch, "demo")
        home.mkdir()
        theme, points = "Adwaita-dark" if look.dark else "Adwaita", 10 * look.scale
        (home / ".gtkrc-2.0").write_text(f'gtk-theme-name="{theme}"\ngtk-font-name="Sans {points}"\n')
        self.look = look
        self.env = {
            "PATH": os.defpath,
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": scratch,
            "GSETTINGS_BACKEND": "memory",
            "GTK_THEME": "Adwaita:dark" if look.dark else "Adwaita",
            "GTK_MODULES": "gail:atk-bridge",  # for GTK 2
            "GDK_DPI_SCALE": str(look.scale),
            "QT_STYLE_OVERRIDE": "adwaita-dark" if look.dark else "adwaita",
            "QT_FONT_DPI": str(round(96 * look.scale)),
            "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
        }

        def start(*command, **options):
            options.setdefault("stdout", subprocess.DEVNULL)
            return stack.enter_context(running(command, env=self.env, cwd=home, **options))

        def announced(*command):
            return start(*command, stdout=subprocess.PIPE).stdout.readline().strip()

        screen = ("-screen", "0", "1280x800x24", "-dpi", "96", "-nolisten", "tcp", "-noreset")
        self.env["DISPLAY"] = ":" + announced("Xvfb", "-displayfd", "1", *screen)
        self.env["DBUS_SESSION_BUS_ADDRESS"] = announced("dbus-daemon", "--session", "--nofork", "--print-address")
        start("openbox")
        self.tree()  # starts the accessibility bus, which Qt looks for only once
        # Killed outright, or an editor would stay to offer saving.
        start(*program.command, program.document(home, DATA[look.data]), how=signal.SIGKILL)
        wait_for(self.active, "the window")
        self.settle()
        self.place()
        if look.toast:
            start(sys.executable, str(HERE / "toast.py"), *map(str, TOAST), stdout=subprocess.PIPE).stdout.readline()
        time.sleep(program.greeting)
        self.settle()

    def place(self):
        """Make the active window the main one, in the look's box."""
        self.main = self.active()
        x, y, width, height = self.look.box
        self.xdo("windowsize", self.main, width, height, "windowmove", self.main, x, y)

    def run(self, *command):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=60, check=False)
        return done.stdout.strip()

    def xdo(self, *args):
        return self.run("xdotool", *map(str, args))

    def active(self):
        return self.xdo("getactivewindow")

    def tree(self, *options):
        return json.loads(self.run("/usr/bin/python3", str(HERE / "tree.py"), *options) or "[]")

    def grab(self):
        return ImageGrab.grab(xdisplay=self.env["DISPLAY"])

    def settle(self):
        """Wait, for 3 s at most, until two pictures in a row are the same."""
        before = None
        for _ in range(12):
            time.sleep(0.25)
            if before == (before := self.grab().tobytes()):
                return

    def step(self, step):
        kind, _, text = step.partition(":")
        if kind in ("key", "type"):
            self.xdo(kind, text)
        elif kind == "main":
            wait_for(lambda: self.active() not in ("", self.main), "a new window")
            self.settle()
            self.place()
        elif kind == "cell":
            cells = (cell for node in self.tree("--cells") for cell in node.get("cells", ()))
            x, y, width, height = next(cell["box"] for cell in cells if text in cell["text"])
            self.xdo("mousemove", x + width // 2, y + height // 2, "sleep", 0.1, "click", "--repeat", 2, 1)
        else:

            def matches():
                found = labels.controls(self.tree()).values()
                return [c["box"] for c in found if c["role"] == kind and labels.plain(c["name"]) == labels.plain(text)]

            x, y, width, height = wait_for(matches, step, seconds=10)[0]
            self.xdo("mousemove", x + width // 2, y + height // 2, "sleep", 0.1, "click", 1)
        self.settle()

    def shoot(self, state):
        """The picture and its tree, once the kind of layer that the state's name promises is on top."""
        menu = state.endswith("_menu")
        self.xdo("mousemove", 1279, 400)
        wait_for(lambda: (self.active() == self.main) == (menu or state == "main"), f"the window of {state}")
        self.settle()

        def ready():
            nodes = self.tree("--cells")
            top = labels.top_layer(nodes)
            return top and bool(top[0]["parents"]) == menu and nodes

        nodes = wait_for(ready, f"the tree of {state}", seconds=10)
        return self.grab(), nodes

    def back(self):
        self.xdo("key", "Escape", "sleep", 0.15, "key", "Escape")
        wait_for(lambda: self.active() == self.main, "the main window")
        self.settle()


def photograph(program: Program, folder: Path, quick: bool):
    """Take the looks that are missing. Each one's trees, in .trees/, are written last and mark it as done."""
    (folder / ".trees").mkdir(parents=True, exist_ok=True)
    trees = {name: folder / ".trees" / f"{name}.json" for name in LOOKS}
    for name in ("base", "combined") if quick else LOOKS:
        if trees[name].exists():
            continue
        look, shots = LOOKS[name], {}
        with ExitStack() as stack:
            session = Session(stack, program, look)
            for state, steps in program.states.items():
                if shots:
                    session.back()
                for step in steps:
                    session.step(step)
                picture, nodes = session.shoot(state)
                picture.save(folder / f"{state}.{name}.png", compress_level=3)
                shots[state] = {"nodes": nodes, "toast": TOAST if look.toast else None}
        partial = trees[name].with_suffix(".part")
        partial.write_text(json.dumps(shots))
        partial.replace(trees[name])
        print(f"{folder.name}: {name}", flush=True)
    done = {name: json.loads(path.read_text()) for name, path in trees.items() if path.exists()}
    shots = {(state, name): shot for name, states in done.items() for state, shot in states.items()}
    labels.write_frames(folder, shots)
    labels.write_rows(folder / "controls.jsonl", labels.cases(shots))
