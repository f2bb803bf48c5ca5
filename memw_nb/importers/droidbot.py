"""DroidBot: events/ name the states before and after them, and states/ hold the screenshots."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memw_nb.importers.input_state import InputState
from memw_nb.importers.source import Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Type
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session

GRAPH = "utg.js"
SCROLL_NOTCHES = 5
_DIRECTIONS = {"UP": (-1, 0), "DOWN": (1, 0), "LEFT": (0, -1), "RIGHT": (0, 1)}
_KEYS = {"BACK": "browserback", "HOME": "browserhome", "DEL": "backspace"}


@dataclass
class _State:
    tag: str
    frame: Frame
    scale: float
    """Pixels of the screenshot to one of the device."""


def is_at(source: Source, folder: Path) -> bool:
    return bool(_logs(source, folder, "event") or _logs(source, folder, "state"))


def _logs(source: Source, folder: Path, kind: str) -> list[Path]:
    return [file for file in source.files(folder / f"{kind}s", ".json") if file.name.startswith(f"{kind}_")]


def read(source: Source, folder: Path) -> list[Session]:
    states, app = _read_states(source, folder)
    timeline, shown = Timeline(source), set()
    for file in _logs(source, folder, "event"):
        for where, record in source.records(file):
            # A state may be saved many times, and look different: take the nearest in time.
            tag = file.stem.removeprefix("event_")
            starts, stops = (states.get(str(record.get(end)), []) for end in ("start_state", "stop_state"))
            if not starts:
                source.note(where, "the event is left out, as its start state was not saved")
                continue
            start = next((state for state in reversed(starts) if state.tag <= tag), starts[0])
            stop = next((state for state in stops if state.tag > tag), stops[-1] if stops else None)
            timeline.see(start.frame)
            with timeline.acting(where) as inputs:
                _act(record["event"], inputs, start.scale)
            timeline.see(stop.frame if stop else None)
            shown.add(start.frame)
            if stop is None:
                source.note(where, "the step has no screen after it, as its stop state was not saved")
    if not shown:
        for state in sorted((state for same in states.values() for state in same), key=lambda state: state.tag):
            timeline.see(state.frame, keep=True)
    name = source.title(folder)
    return timeline.sessions(name, f"explore {app or name}", app)


def _read_states(source: Source, folder: Path) -> tuple[dict[str, list[_State]], str | None]:
    """The states by their `state_str`, and the app that most of them show."""
    states, apps = defaultdict(list), Counter[str]()
    for file in _logs(source, folder, "state"):
        for where, record in source.records(file):
            with source.noting(where):
                tags = (file.stem.removeprefix("state_"), record.get("tag"))
                names = [f"{prefix}_{tag}" for tag in tags for prefix in ("screen", "screenshot")]
                name = next((name for name in names if source.find_image(file.parent, name, where)), names[0])
                if frame := source.named_frame(file.parent, name, where):
                    states[record["state_str"]].append(_State(tags[0], frame, _scale(record, frame)))
                apps[(record.get("foreground_activity") or "").partition("/")[0]] += 1
    return states, max(filter(None, apps), key=apps.__getitem__, default=None)


def _scale(state: dict[str, Any], frame: Frame) -> float:
    """The screenshot's pixels to one of the device. Stated sizes may be wrong, so it goes by the outermost view."""
    match state.get("views"):
        case [{"bounds": [[0, 0], [int(right), int(bottom)]]}, *_] if right > frame.size[0]:
            scale = frame.size[0] / right
            return scale if 0.85 < bottom * scale / frame.size[1] < 1.01 else 1
    return 1


def _act(event: dict[str, Any], inputs: InputState, scale: float) -> None:
    def point(prefix: str = "") -> tuple[int, int]:
        x, y = event.get(f"{prefix}x"), event.get(f"{prefix}y")
        if x is None or y is None:
            if not event.get(f"{prefix}view"):
                raise ValueError("the event has neither a point nor a view")
            (left, top), (right, bottom) = event[f"{prefix}view"]["bounds"]
            x, y = (left + right) / 2, (top + bottom) / 2
        return round(float(x) * scale), round(float(y) * scale)

    if not event:
        raise ValueError("the event is empty")
    match kind := event["event_type"].strip().lower():
        case "touch" | "select" | "unselect":
            inputs.click(*point())
        case "long_touch":
            inputs.click(*point(), "right")
        case "swipe" | "drag":
            inputs.move(*point("start_"))
            inputs.drag_to(*point("end_"))
        case "scroll":
            dy, dx = _DIRECTIONS[event.get("direction", "DOWN").upper()]
            inputs.pointer = point() if event.get("view") or event.get("x") is not None else None
            inputs.scroll(dy * SCROLL_NOTCHES, dx * SCROLL_NOTCHES)
        case "set_text":
            inputs.click(*point())
            secret = bool((event.get("view") or {}).get("is_password"))
            inputs.do(Type(event["text"], "password" if secret else None, secret))
        case "key":
            name = event["name"].upper().removeprefix("KEYCODE_").removeprefix("DPAD_")
            inputs.press(_KEYS.get(name, name.lower()))
        case _:
            raise ValueError(f"no action stands for an event of the type {kind!r}")
