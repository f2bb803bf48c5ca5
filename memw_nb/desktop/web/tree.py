"""A page's tree, put together from its frames."""

import json
from pathlib import Path
from typing import Any

from playwright.async_api import Frame, Page

from memw_nb.desktop.web.whole_page import unfold
from memw_nb.errors import DesktopError

MAX_NODES, MAX_WHOLE_NODES = 20_000, 200_000
Row = dict[str, Any]
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_FIRST = f"(given) => ((window[Symbol.for('memw')] ?? {{}}).read = (\n{_SCRIPT}))(given)"
_AGAIN = "(given) => window[Symbol.for('memw')]?.read?.(given)"
_UNCOVERED = """(frame, points) => points.map(([x, y]) => frame.getRootNode().elementFromPoint(x, y) === frame)"""
_CONTAINERS = ("scroll", "table", "cell", "list", "item", "window", "menu")


async def read_tree(page: Page, scale: float, whole: bool = False) -> list[Row]:
    """Rows for `tree_from_json`: what is in view, or all of the top layer, each with its `source` for `reveal`."""
    rows = await _rows_of(page.main_frame, None, whole)
    for row in rows:
        _move(row, (0, 0), scale)
        row |= {key: [round(side) for side in row[key]] for key in ("box", "ink") if row.get(key)}
    return rows


async def _rows_of(frame: Frame, view: list[float] | None, whole: bool) -> list[Row]:
    # A frame that has not begun to load has no address, and would never answer.
    children = [child for child in frame.child_frames if child.url]
    elements = [await child.frame_element() for child in children]
    most = MAX_WHOLE_NODES if whole else MAX_NODES
    given = [elements, view, most, whole]
    rows = json.loads(await frame.evaluate(_AGAIN, given) or await frame.evaluate(_FIRST, given))
    if rows is None:
        raise DesktopError(f"The page shows more than {most:,} things. Use a smaller size or accessibility=False.")
    for position, row in enumerate(rows if whole else ()):
        row["source"] = frame, position
    for position, row in [(i, row) for i, row in enumerate(rows) if row["role"] == "frame"]:
        (x, y), zoom, box = row["origin"], row["zoom"], row["box"]
        shown = [(side - start) / zoom for side, start in zip(box, (x, y, x, y), strict=True)]
        inner = await _rows_of(children[row["child"]], shown, whole)
        if not inner:  # a PDF: left to OCR
            row["role"] = "picture"
            continue
        for each in inner:
            _move(each, (x, y), zoom)
        row |= {"role": "scroll" if inner[0]["flags"] else "frame", "flags": inner[0]["flags"]}
        middles = [[(left + right) / 2, (top + bottom) / 2] for left, top, right, bottom in (r["box"] for r in inner)]
        uncovered = [True] * len(inner) if whole else await elements[row["child"]].evaluate(_UNCOVERED, middles)
        positions = {0: position}
        for i, each in list(enumerate(inner))[1:]:
            if uncovered[i] or each["role"] in _CONTAINERS:
                positions[i] = len(rows)
                parent = positions.get(each.get("parent", 0), position)
                rows.append({**each, "parent": parent, "area": position, "extent": None})
    for element in elements:
        await element.dispose()
    if whole:
        unfold(rows)
    return rows


def _move(row: Row, origin: tuple[float, float], zoom: float) -> None:
    for key in ("box", "ink"):
        if row.get(key):
            row[key] = [start + side * zoom for side, start in zip(row[key], origin * 2, strict=True)]
