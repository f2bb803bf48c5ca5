"""AgentNet: a task a JSON object, with a screenshot from before each action."""

import re
from pathlib import Path
from typing import Any

from memw_nb.importers.pyautogui_calls import read_script
from memw_nb.importers.source import Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.session import Session

_TASKS = ("instruction", "user_task_description", "natural_language_task", "high_level_task_description", "actual_task")


def is_log(start: str) -> bool:
    return bool(re.search(r'"(traj|steps)"\s*:\s*\[\s*\{', start)) and '"image"' in start


def read(source: Source, file: Path) -> list[Session]:
    sessions = []
    for where, record in source.records(file):
        with source.noting(where):
            sessions += _read_task(source, file, where, record)
    return sessions


def _read_task(source: Source, file: Path, place: str, record: dict[str, Any]) -> list[Session]:
    timeline, success = Timeline(source), None
    rows = record["steps"] if "steps" in record else record["traj"]
    if not rows or not isinstance(rows, list):
        raise ValueError("the task has no list of steps")
    for number, row in enumerate(rows, 1):
        where = f"{place}, step {number}"
        if not isinstance(row, dict):
            source.note(where, "not a JSON object")
            timeline.see(None)
            continue
        timeline.see(source.named_frame(file.parent, row.get("image"), where))
        with timeline.acting(where):
            code = row["value"]["code"] if "value" in row else row["action"]
            if not code or not code.strip():
                raise ValueError("the action is empty")
            read_script(code, timeline, where)
            if ending := re.search(r"(?m)^\s*computer\.terminate\(.*?(success|fail)", code):
                success = ending[1] == "success"
    if isinstance(record.get("task_completed"), bool):
        success = record["task_completed"]
    about = record.get("meta_info")
    apps = (about.get("applications") or about.get("websites")) if isinstance(about, dict) else None
    task = next((record[key] for key in _TASKS if record.get(key)), None)
    name = str(record.get("task_id") or file.stem)
    return timeline.sessions(name, task, apps[0] if isinstance(apps, list) and apps else None, success)
