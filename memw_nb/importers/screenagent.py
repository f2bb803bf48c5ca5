"""ScreenAgent: a JSON file a screenshot, which is from before its actions."""

from pathlib import Path
from typing import Any

from memw_nb.importers.input_state import InputState
from memw_nb.importers.pyautogui_calls import apply_call
from memw_nb.importers.source import Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Wait
from memw_nb.sessions.session import Session

# Where its names differ from pyautogui's.
_MOUSE = {"move": "moveTo", "drag": "dragTo", "down": "mouseDown", "up": "mouseUp"}
_MOUSE |= {"scroll_up": "scroll", "scroll_down": "scroll"}
_KEYBOARD = {"press": "hotkey", "down": "keyDown", "up": "keyUp"}


def is_log(start: str) -> bool:
    return '"saved_image_name"' in start


def read(source: Source, folder: Path, files: list[Path]) -> list[Session]:
    timeline, task = Timeline(source), None
    for file in files:
        if "_neg_" in file.name:  # a wrong answer, made up for training
            continue
        records = list(source.records(file))
        if not records:
            timeline.see(None)
        for where, record in records:
            if not isinstance(actions := record.get("actions"), list):
                source.note(where, "it has no list of actions")
                actions = []
            task = task or record.get("task_prompt_en") or record.get("task_prompt")
            timeline.see(source.named_frame(folder, record.get("saved_image_name"), where))
            with timeline.acting(where) as inputs:
                for number, action in enumerate(actions, 1):
                    with timeline.attempt(f"{where}, action {number}"):
                        _act(action, inputs)
    return timeline.sessions(source.title(folder), task)


def _act(action: dict[str, Any], inputs: InputState) -> None:
    match action["action_type"]:
        case "MouseAction":
            kind, position = action["mouse_action_type"].lower(), action.get("mouse_position")
            given: dict[str, Any] = {"x": float(position["width"]), "y": float(position["height"])} if position else {}
            if kind in ("scroll_up", "scroll_down"):
                given["clicks"] = float(action.get("scroll_repeat") or 1) * (1 if kind == "scroll_up" else -1)
            apply_call(inputs, _MOUSE.get(kind, kind), given | {"button": action.get("mouse_button")})
        case "KeyboardAction":
            kind = action.get("keyboard_action_type") or ("press" if action.get("keyboard_key") else "text")
            if kind in ("text", "input"):
                inputs.write(action.get("keyboard_input") or action["keyboard_text"])
            else:
                apply_call(inputs, _KEYBOARD.get(kind, kind), {"keys": action["keyboard_key"]})
        case "WaitAction":
            inputs.do(Wait(float(action.get("wait_time") or 0)))
        case other if other not in ("PlanAction", "EvaluateSubTaskAction"):
            raise ValueError(f"no action stands for {other!r}")
