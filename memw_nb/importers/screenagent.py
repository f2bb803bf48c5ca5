"""ScreenAgent: a JSON file a screenshot, which is from before its actions."""

from pathlib import Path
from typing import Any

from memw_nb.importers.input_state import Hands
from memw_nb.importers.source import Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Wait
from memw_nb.sessions.session import Session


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
            with timeline.acting(where) as hands:
                for number, action in enumerate(actions, 1):
                    with timeline.attempt(f"{where}, action {number}"):
                        _act(action, hands)
    return timeline.sessions(source.title(folder), task)


def _act(action: dict[str, Any], hands: Hands) -> None:
    match action["action_type"]:
        case "MouseAction":
            _use_mouse(action, hands)
        case "KeyboardAction":
            _use_keyboard(action, hands)
        case "WaitAction":
            hands.do(Wait(float(action.get("wait_time") or 0)))
        case "PlanAction" | "EvaluateSubTaskAction":
            pass
        case other:
            raise ValueError(f"no action stands for {other!r}")


def _use_mouse(action: dict[str, Any], hands: Hands) -> None:
    position, button = action.get("mouse_position"), action.get("mouse_button")
    x, y = (float(position["width"]), float(position["height"])) if position else (None, None)
    match kind := action["mouse_action_type"].lower():
        case "click" | "double_click":
            hands.click(x, y, button, 1 if kind == "click" else 2)
        case "move":
            hands.move(x, y)
        case "drag":
            hands.drag_to(x, y, button)
        case "down":
            hands.button_down(x, y)
        case "up":
            hands.button_up(x, y, button)
        case "scroll_up" | "scroll_down":
            notches = float(action.get("scroll_repeat") or 1)
            hands.scroll(notches if kind == "scroll_down" else -notches, 0, x, y)
        case _:
            raise ValueError(f"no action stands for the mouse's {kind!r}")


def _use_keyboard(action: dict[str, Any], hands: Hands) -> None:
    match kind := action.get("keyboard_action_type") or ("press" if action.get("keyboard_key") else "text"):
        case "text" | "input":
            hands.write(action.get("keyboard_input") or action["keyboard_text"])
        case "press":
            hands.press(action["keyboard_key"])
        case "down":
            hands.key_down(action["keyboard_key"])
        case "up":
            hands.key_up(action["keyboard_key"])
        case _:
            raise ValueError(f"no action stands for the keyboard's {kind!r}")
