"""OSWorld: traj.jsonl, with a screenshot from after each action."""

import re
from pathlib import Path
from typing import Any

from PIL import Image

from memw_nb.importers.input_state import InputState
from memw_nb.importers.pyautogui_calls import WAIT_SECONDS, apply_call, read_script
from memw_nb.importers.source import IMAGES, Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Wait
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session

_OPENINGS = ("RESET", "__INIT__", "INIT")


def is_log(file: Path, start: str) -> bool:
    return file.name.lower() == "traj.jsonl" or '"screenshot_file"' in start


def read(source: Source, file: Path) -> list[Session]:
    # A task that is run again is appended to the same log, and counts from the start.
    runs: list[list[tuple[str, dict[str, Any]]]] = []
    last = None
    for where, row in source.records(file):
        number = row["step_num"] if isinstance(row.get("step_num"), int) else None
        if not runs or (number is not None and last is not None and number <= 1 and number < last):
            runs.append([])
        runs[-1].append((where, row))
        last = last if number is None else number
    if not runs:
        source.note(file, "it has no rows")
    return [session for rows in runs for session in _read_run(source, file, rows, rows is runs[-1])]


def _read_run(source: Source, file: Path, rows: list[tuple[str, dict[str, Any]]], scored: bool) -> list[Session]:
    folder, timeline, success = file.parent, Timeline(source), None
    opening = _shot(source, folder, r"step_0+(_|$)|initial_state", str(rows[0][1].get("action_timestamp", "")))
    timeline.see(opening or _stand_in(source, folder, rows))
    previous = None
    for where, row in rows:
        number = row.get("step_num") if isinstance(row.get("step_num"), int) else None
        if number is not None and previous is not None and number > previous + 1:
            # A row is lost, so the latest screenshot is not the one from before this action.
            timeline.see(_shot(source, folder, rf"step_{number - 1}(_|$)"))
        previous = number
        if "action" not in row and "screenshot_file" not in row:
            if "instruction" not in row:
                source.note(where, f"not a step: {str(row.get('Error', 'it has no action'))[:100]}")
            continue
        with timeline.acting(where):
            if row.get("action") is not None or number != 0:
                success = False if _act(row["action"], timeline, where) == "FAIL" else success
        timeline.see(source.named_frame(folder, row.get("screenshot_file"), where))

    configs = [row for _, row in source.records(folder / "config.json")] if (folder / "config.json").exists() else []
    stated = [*configs, *(row for _, row in rows)]
    task = next((row[key] for key in ("instruction", "task") for row in stated if row.get(key)), None)
    if not task and (written := folder / "instruction.txt").exists():
        task = source.text(written)
    if scored and (result := folder / "result.txt").exists():
        with source.noting(f"{result}, line 1"):
            text = source.text(result).strip().lower()
            score = float({"true": "1", "false": "0"}.get(text, text))
            success = True if score >= 1 else False if score <= 0 else None
    return timeline.sessions(source.title(folder), task, configs[0].get("snapshot") if configs else None, success)


def _shot(source: Source, folder: Path, pattern: str, until: str | None = None) -> Frame | None:
    """The last screenshot whose name matches. Each run has its own opening one: `until` is when the run began."""
    shots = [file for file in source.files(folder, *IMAGES) if re.match(pattern, file.stem)]
    earlier = [file for file in shots if until is None or file.stem.removeprefix("step_0_") <= until]
    return source.frame(earlier[-1] if earlier else shots[0]) if shots else None


def _stand_in(source: Source, folder: Path, rows: list[tuple[str, dict[str, Any]]]) -> Frame | None:
    """A blank frame for before the first action, of which the usual runner keeps no picture."""
    where, row = rows[0]
    is_opening = row.get("step_num") == 0 or str(row.get("action")).upper() in (*_OPENINGS, "NONE")
    file = None if is_opening else source.find_image(folder, str(row.get("screenshot_file")), where)
    if file is None or (after := source.frame(file)) is None:
        return None
    source.note(where, "there is no screenshot from before this action, so a blank one stands there")
    return Frame(Image.new("RGB", after.size, "grey"))


def _act(action: Any, timeline: Timeline, where: str) -> str | None:
    """Follow an action in any of its spellings. Gives the word, if it is only one such as DONE."""
    if isinstance(action, list):
        return [None, *(_act(part, timeline, where) for part in action)][-1]
    if isinstance(action, dict):
        if code := action.get("command") or action.get("action"):
            return _act(code, timeline, where)
        if (kind := action["action_type"].upper()) not in ("DONE", "FAIL", "WAIT"):
            _act_structured(kind, action | (action.get("parameters") or {}), timeline.inputs)
            return None
        action = kind
    if not isinstance(action, str) or not action.strip():
        raise ValueError("the action is empty")
    word = re.sub(r"(?m)^\s*#.*$", "", action).strip("` \n").upper()
    if word == "WAIT":
        timeline.inputs.do(Wait(WAIT_SECONDS))
    elif word not in ("DONE", "FAIL", *_OPENINGS):
        read_script(action, timeline, where)
    return word


def _act_structured(kind: str, given: dict[str, Any], inputs: InputState) -> None:
    """OSWorld's computer_13 action space, which mostly has pyautogui's names."""
    if kind == "SCROLL":
        inputs.scroll(-given.get("dy", 0), given.get("dx", 0))
    else:
        apply_call(inputs, {"TYPING": "write", "PRESS": "hotkey"}.get(kind, kind), given)
