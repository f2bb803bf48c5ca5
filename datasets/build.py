"""Record the example sessions again, and encode them: python datasets/build.py. With --encode, only encode them."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

import memw_nb as mw
from memw_nb.perception.tokenise import TOKENS_VERSION
from memw_nb.perception.tokens import tokens_to_json
from memw_nb.sessions.frame import packed

HERE = Path(__file__).parent
SMALL, LARGE = {"scale": 0.85, "position": (420, 230)}, {"scale": 1.25, "position": (40, 30)}
DARK, LEFT = {"theme": "dark"}, {"position": (30, 150)}
TICKS = ["Include tax in totals", "Back up every night"]


class Take(NamedTuple):
    task: str
    script: list[Any]
    """A label to click, a label with its parameter's name, or an action."""
    look: dict[str, Any]
    success: bool = True


def log_in(user: str, password: str = "demo-password") -> list[Any]:
    return ["User name", mw.Type(user, "user"), "Password", mw.Type(password, "password", secret=True), "Log in"]


def export(user: str, period: str, path: str) -> list[Any]:
    report = ["Reports", "Period", (period, "period"), "Export", "Excel"]
    return [*log_in(user), *report, "Path", mw.Type(path, "path"), "Save"]


def move(customer: str, city: str) -> list[Any]:
    return [(customer, "customer"), "Edit", "City", mw.Key("ctrl+a"), mw.Type(city, "city")]


def delete(customer: str) -> list[Any]:
    return ["Customers", (customer, "customer"), "Delete"]


TAKES = [
    Take("export report", [*export("auto_bot", "Yesterday", "sales.xlsx"), "Exit"], {}),
    Take("move customer", ["Customers", *move("Cedar Hotels", "Madrid"), "Save"], {}),
    Take("change settings", ["Settings", *TICKS, "Apply"], {}),
    Take("delete customer", [*delete("Cedar Hotels"), "Delete"], {}),
    Take("export report", [*export("ops", "Last week", "week.xlsx"), "Exit"], DARK | LEFT),
    Take("move customer", ["Customers", *move("Acme Supplies", "Oslo"), "Save"], DARK | LARGE),
    Take("change settings", ["Settings", *TICKS, "Apply"], DARK | SMALL | {"release": 2}),
    Take("delete customer", [*delete("Acme Supplies"), "Delete"], DARK | {"release": 3}),
    Take("export report", log_in("ada", "wrong-guess"), DARK | SMALL, success=False),
    Take("export report", [*export("ada", "Last month", "month.xlsx"), "Exit"], LARGE | {"release": 2}),
    Take("move customer", ["Customers", *move("Acme Supplies", "Lisbon"), "Save"], LEFT | {"release": 3}),
    Take("change settings", ["Settings", "Remind me later", *TICKS, "Dashboard"], {"modal": "settings"}, success=False),
    Take("delete customer", [*delete("Cedar Hotels"), "Cancel"], SMALL | {"release": 2}, success=False),
    Take("export report", export("ops", "Yesterday", "missing/sales.xlsx"), SMALL | {"release": 3}, success=False),
    Take(
        "move customer",
        ["Customers", "Remind me later", *move("Cedar Hotels", "Rome"), "Cancel"],
        DARK | LEFT | {"modal": "customers"},
        success=False,
    ),
    Take("change settings", ["Settings", *TICKS, "Apply"], LARGE | {"release": 3, "notification": True}),
    Take("delete customer", [*delete("Acme Supplies"), "Delete"], LEFT | {"release": 2}),
    Take("export report", [*export("auto_bot", "Last week", "report.xlsx"), "Exit"], DARK | LARGE | {"release": 3}),
    Take("move customer", ["Customers", *move("Cedar Hotels", "Cape Town"), "Save"], DARK | SMALL | {"release": 2}),
    Take("export report", log_in("ops", "wrong-guess"), LEFT | {"release": 2}, success=False),
]


def record(desk: Any, number: int, take: Take) -> tuple[Any, list[dict[str, Any]]]:
    """A session, and the truth about each of its frames."""
    desk.reset(seed=number, start="login" if take.task == "export report" else "dashboard", **take.look)
    states = [desk.truth()["state"]]
    with mw.record(desk, take.task, app="SalesDataProcessor") as recording:
        for line in take.script:
            if isinstance(line, str | tuple):
                label, name = (line, None) if isinstance(line, str) else line
                recording.click(label, name=name)
            else:
                recording.do(line)
            states.append(desk.truth()["state"])
    session = in_256_colours(recording.session)
    session.id, session.success = f"{number:02}-{take.task.replace(' ', '-')}", take.success
    look = {name: take.look.get(name, usual) for name, usual in {"theme": "light", "scale": 1.0, "release": 1}.items()}
    frames = [session.steps[0].before, *(step.after for step in session.steps)]
    return session, [{"key": frame.key, "state": state, **look} for frame, state in zip(frames, states, strict=True)]


def as_numbers(frame: Any) -> np.ndarray:
    return np.asarray(frame.image).astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)


def in_256_colours(session: Any) -> Any:
    """Less than half the bytes. A session has one palette, so that what a step left alone stays the same."""
    codes, counts = np.unique([as_numbers(frame) for frame in session.frames], return_counts=True)
    colours = np.stack([codes >> 16, codes >> 8 & 255, codes & 255], axis=1)
    nearest, errors = np.zeros_like(colours), np.full(len(codes), np.inf)
    for _ in range(256):  # the colour that is missed most, so flat areas keep theirs exactly
        chosen = colours[(errors * counts**0.5).argmax()]
        distances = ((colours - chosen) ** 2).sum(axis=1)
        nearest[distances < errors], errors = chosen, np.minimum(errors, distances)
    table = nearest.astype(np.uint8)
    return session._repainted(
        lambda frame: packed(mw.Frame(Image.fromarray(table[codes.searchsorted(as_numbers(frame))])))
    )


def save_with_palette(file: Path) -> None:
    frame = mw.Frame(Image.open(file))
    pixels = as_numbers(frame)
    codes = np.unique(pixels)
    image = Image.fromarray(codes.searchsorted(pixels).astype(np.uint8))
    image.putpalette(b"".join(int(code).to_bytes(3) for code in codes))
    image.save(file, optimize=True)


def write(folder: Path, sessions: list[Any], truth: list[dict[str, Any]]) -> None:
    for session in sessions:
        session.save(folder / "sessions" / session.id)
    for file in folder.glob("sessions/*/frames/*.png"):
        save_with_palette(file)
    pd.DataFrame(truth).drop_duplicates("key").to_csv(folder / "truth.csv", index=False)
    encode(folder, sessions)


def encode(folder: Path, sessions: list[Any]) -> None:
    with mw.Memory() as memory:
        memory.add(sessions)
        states = mw.discover(memory)
        screens = [mw.perceive(frame) for frame in states.frames]
        np.savez_compressed(
            folder / "encoded.npz",
            encoder=memory.encoder.name,
            tokens_version=TOKENS_VERSION,
            keys=[frame.key for frame in states.frames],
            tokens=np.frombuffer("\n".join(tokens_to_json(screen.tokens) for screen in screens).encode(), np.uint8),
            embeddings=[screen.embedding for screen in screens],
            points=states.points,
            labels=states.labels,
        )
    print(states)


def main() -> None:
    sessions, truth = [], []
    with mw.Sandbox() as desk:
        for number, take in enumerate(TAKES, 1):
            session, rows = record(desk, number, take)
            print(session.id, flush=True)
            sessions.append(session)
            truth += rows
    with tempfile.TemporaryDirectory() as scratch:  # so that a failure leaves the old data
        write(Path(scratch), sessions, truth)
        shutil.rmtree(HERE / "sessions", ignore_errors=True)
        for made in Path(scratch).iterdir():
            shutil.move(made, HERE / made.name)


if __name__ == "__main__":
    encode(HERE, mw.datasets.sessions()) if "--encode" in sys.argv else main()
