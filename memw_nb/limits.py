"""Every limit on what a user brings. Input past one is refused before any work. docs/formats.md lists them."""

import json
from typing import Any

MB = 2**20

TYPED_CHARACTERS = 10_000
"""Of a typed text, a parameter, or a cell that fills one. Each is a key to be pressed, and read back."""
TASK_CHARACTERS = 20_000
ROUTINE_CHARACTERS, ROUTINE_DEPTH = 50_000, 10
"""Of a routine's text; and how deeply its blocks may be nested."""
ROUNDS = 1_000
"""Of one `until`."""
LISTED_VALUES = 1_000
"""In a task's wording; and the rows of a loop over a table."""
CELL_CHARACTERS = 131_072
"""Of any cell of a CSV file. It is the limit of Python's reader."""
ROWS, COLUMNS = 10_000, 200
ROWS_BYTES, ROWS_UNPACKED_BYTES = 10 * MB, 50 * MB
JSON_DEPTH = 100
PIXELS = 50_000_000
FILE_BYTES, IMPORT_BYTES, IMPORT_FILES = 256 * MB, 4096 * MB, 200_000
SCRIPT_CHARACTERS = 100_000
"""Of the pyautogui code of one logged action."""


def too_long(what: str, text: str, limit: int) -> str | None:
    """An error message if the text is past the limit, else None. It never quotes the text."""
    return f"{what} has {len(text):,} characters, and the limit is {limit:,}" if len(text) > limit else None


def parse_json(text: str | bytes) -> Any:
    """`json.loads`, with a ValueError for what is nested too deeply."""
    try:
        level = [value := json.loads(text)]
        for _ in range(JSON_DEPTH + 1):
            containers = (
                each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
            )
            if not (level := [item for items in containers for item in items]):
                return value
    except RecursionError:
        pass
    raise ValueError(f"its JSON is nested too deeply: the limit is {JSON_DEPTH} levels")
