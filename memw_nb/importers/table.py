"""A CSV of actions, as people and spreadsheets write one."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from memw_nb.errors import FormatError, suggest
from memw_nb.importers.pyautogui_calls import WAIT_SECONDS, read_script
from memw_nb.importers.source import Source
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Click, Type, Wait
from memw_nb.sessions.delimited import as_typed, plain_heading, records

SUFFIXES = (".csv", ".tsv")
Row = dict[str, str]


def _spellings(**names: str) -> dict[str, str]:
    return {other: name for name, others in names.items() for other in [name.replace("_", ""), *others.split()]}


_COLUMNS = _spellings(
    image="screenshot file filename frame screen picture before path imagefile imagepath imagename screenshotfile",
    action="kind type event actiontype eventtype",
    x="x1 startx fromx",
    y="y1 starty fromy",
    to_x="x2 endx",
    to_y="y2 endy",
    text="value input",
    keys="key hotkey shortcut",
    dy="amount notches scroll",
    count="clicks",
    seconds="duration",
    step="index order",
    name="parameter param",
    **dict.fromkeys(("after", "dx", "button", "secret", "task", "app"), ""),
)
_KINDS = _spellings(
    click="leftclick tap",
    double_click="dblclick",
    type="write text input typewrite",
    key="keys press hotkey shortcut keypress",
    wait="sleep pause",
    done="end none",
    **dict.fromkeys(("triple_click", "right_click", "middle_click", "drag", "scroll", "scroll_up", "scroll_down"), ""),
)
_YES_NO = dict.fromkeys(("true", "yes", "y", "1", "x"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def read_rows(source: Source, file: Path) -> list[tuple[str, Row]] | None:
    """The rows that hold anything, each with its place. None if this is no table of actions."""
    found = records(file, source.text(file), lambda cells: "action" in _columns(cells))
    where, headings = next(found, ("", []))
    if not headings:
        source.note(f"{file}, line 1", "not read as actions: it needs a header with a column called action")
        return None
    columns = _columns(headings)
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise FormatError(f"{where}: two columns both mean {twice[0]!r}. Rename or remove one.")
    rows: list[tuple[str, Row]] = []
    for where, cells in found:
        # Spaces that follow every delimiter are layout; those of the text alone are meant.
        padded = all(cell.startswith(" ") for cell in cells[1:] if cell) or any(
            cell != cell.strip() for name, cell in zip(columns, cells, strict=False) if name != "text"
        )
        pairs = zip(columns, cells, strict=False)
        row = {name: cell if name == "text" and not padded else cell.strip() for name, cell in pairs if name}
        if any(cell.strip() for cell in cells[len(columns) :]):
            row["fault"] = "the row has more cells than the header: quote any text that holds the delimiter"
        repeats_header = [_COLUMNS.get(plain_heading(cell)) for cell in cells] == columns
        if any(map(str.strip, row.values())) and not repeats_header and not cells[0].startswith("# "):
            rows.append((where, {name: cell for name, cell in row.items() if cell}))
    if not rows:
        source.note(file, "it has a header, but no rows")
    return rows


def _columns(headings: Sequence[str]) -> list[str | None]:
    """What each heading means. Beside a column called "action", one called "type" is something else; and so on."""
    cells = [plain_heading(heading) for heading in headings]
    names = [_COLUMNS.get(cell) for cell in cells]
    own = {name for name, cell in zip(names, cells, strict=True) if name and plain_heading(name) == cell}
    return [None if n in own and plain_heading(n or "") != c else n for n, c in zip(names, cells, strict=True)]


def number(row: Row, column: str, default: float | None = None) -> float:
    if (cell := row.get(column)) is None:
        if default is None:
            raise ValueError(f"the column {column} needs a number")
        return default
    cell = normalize("NFKC", cell)
    if column != "seconds" and re.fullmatch(r"[1-9][.,]\d{3}", cell):
        raise ValueError(f"{column} is {cell!r}, which may be thousands or a fraction: write it without a separator")
    try:
        return float(re.sub(r"[\s']|px$", "", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"{column} is {cell!r}, which is not a number") from None


def act(row: Row, timeline: Timeline, where: str) -> None:
    inputs, action = timeline.inputs, row.get("action", "")
    if "fault" in row:
        raise ValueError(row["fault"])
    if "pyautogui." in action:
        return read_script(action, timeline, where)
    if not action and row.keys() & {"x", "y", "text", "keys"}:
        raise ValueError("the action is empty")
    match kind := _KINDS.get(plain_heading(action) or "done"):
        case "click" | "double_click" | "triple_click" | "right_click" | "middle_click":
            first = kind.partition("_")[0]
            button = first if first in ("right", "middle") else row.get("button", "left").lower()
            count = {"double": 2, "triple": 3}.get(first) or round(number(row, "count", 1))
            inputs.move(number(row, "x"), number(row, "y"))
            inputs.do(Click(*inputs.here(), button, count, name=row.get("name"), keys=row.get("keys")))
        case "drag":
            inputs.move(number(row, "x"), number(row, "y"))
            inputs.drag_to(number(row, "to_x"), number(row, "to_y"))
        case "scroll" | "scroll_up" | "scroll_down":
            dy = number(row, "dy", 1 if kind != "scroll" else 0 if "dx" in row else None)
            point = (number(row, "x"), number(row, "y")) if row.keys() & {"x", "y"} else ()
            inputs.scroll({"scroll_up": -abs(dy), "scroll_down": abs(dy)}.get(kind, dy), number(row, "dx", 0), *point)
        case "type":
            if (secret := _YES_NO.get(row.get("secret", "").casefold())) is None and "secret" in row:
                raise ValueError("the column secret takes yes or no")
            text = as_typed(row.get("text", "") if secret else row["text"]).replace("\r\n", "\n")
            inputs.do(Type(text, row.get("name", "password" if secret else None), secret))
        case "key":
            inputs.press(row.get("text", "").strip() if "text" in row and "keys" not in row else row["keys"])
        case "wait":
            inputs.do(Wait(number(row, "text" if "text" in row and "seconds" not in row else "seconds", WAIT_SECONDS)))
        case None:
            raise ValueError(f"{action[:60]!r} is not an action. {suggest(action, dict.fromkeys(_KINDS.values()))}")
    return None
