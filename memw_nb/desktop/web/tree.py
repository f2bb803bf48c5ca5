"""A page's tree, put together from its frames."""

import json
from pathlib import Path
from typing import Any

from playwright.async_api import Frame

from memw_nb.errors import DesktopError

MAX_NODES = 20_000
Row = dict[str, Any]
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_UNCOVERED = """(frame, points) => points.map(([x, y]) => frame.getRootNode().elementFromPoint(x, y) === frame)"""
_CONTAINERS = ("scroll", "table", "cell", "list", "item", "window", "menu")


async def read_tree(frame: Frame, scale: float) -> list[Row]:
    """What is in view, as rows for `tree_from_json`."""
    rows = await _rows_of(frame, None)
    for row in rows:
        _move(row, (0, 0), scale)
        row |= {key: [round(side) for side in row[key]] for key in ("box", "ink") if row.get(key)}
    return rows


async def _rows_of(frame: Frame, view: list[float] | None) -> list[Row]:
    # A frame that has not begun to load has no address, and would never answer.
    children = [child for child in frame.child_frames if child.url]
    elements = [await child.frame_element() for child in children]
    rows = json.loads(await frame.evaluate(_SCRIPT, [elements, view, MAX_NODES]))
    if rows is None:
        raise DesktopError(f"The page shows more than {MAX_NODES:,} things. Use a smaller size or accessibility=False.")
    for position, row in [(i, row) for i, row in enumerate(rows) if row["role"] == "frame"]:
        (x, y), zoom, box = row["origin"], row["zoom"], row["box"]
        shown = [(side - start) / zoom for side, start in zip(box, (x, y, x, y), strict=True)]
        inner = await _rows_of(children[row["frame"]], shown)
        if not inner:  # a PDF: left to OCR
            row["role"] = "picture"
            continue
        for each in inner:
            _move(each, (x, y), zoom)
        row |= {"role": "scroll" if inner[0]["flags"] else "frame", "flags": inner[0]["flags"]}
        middles = [[(left + right) / 2, (top + bottom) / 2] for left, top, right, bottom in (r["box"] for r in inner)]
        uncovered, positions = await elements[row["frame"]].evaluate(_UNCOVERED, middles), {0: position}
        for i, each in list(enumerate(inner))[1:]:
            if uncovered[i] or each["role"] in _CONTAINERS:
                positions[i] = len(rows)
                rows.append({**each, "parent": positions.get(each.get("parent", 0), position)})
    for element in elements:
        await element.dispose()
    return rows


def _move(row: Row, origin: tuple[float, float], zoom: float) -> None:
    for key in ("box", "ink"):
        if row.get(key):
            row[key] = [start + side * zoom for side, start in zip(row[key], origin * 2, strict=True)]
