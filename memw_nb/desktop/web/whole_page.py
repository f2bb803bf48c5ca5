"""Lay a page's scroll areas out at their full size, and scroll a point of that layout into view."""

from collections.abc import Sequence
from typing import Any

from playwright.async_api import Frame

Place = tuple[list[int], Frame, int]
"""A box of a whole tree, its frame, and its position among that frame's rows."""
PADDING, MARGIN = 24, 120
"""Pixels that may be blank at the end of a scroll area, and of a page. More is room for unrendered rows."""
_SPANNING = ("page", "scroll", "frame", "table", "list", "window", "menu")
_CENTRE = """([element, dx, dy]) => {
  if (!element.isConnected) return null;
  const point = () => (({ left, top }) => [left + dx, top + dy])(element.getBoundingClientRect());
  for (let at = element; at; at = at.assignedSlot ?? at.parentElement ?? at.parentNode?.host) {
    const style = getComputedStyle(at), isPage = at === document.documentElement, [x, y] = point();
    const box = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : at.getBoundingClientRect();
    const by = { left: x - box.left - box.width / 2, top: y - box.top - box.height / 2, behavior: "instant" };
    if (isPage) scrollBy(by);
    else if (at !== document.scrollingElement && /auto|scroll/.test(style.overflow)) at.scrollBy(by);
    if (style.position === "fixed") break;
  }
  return point();
}"""


def unfold(rows: list[dict[str, Any]]) -> None:
    """Move the boxes round each scroll area outwards, in place, to make room for all that the area holds."""
    areas = [i for i, row in enumerate(rows) if row.get("extent") or "origin" in row]
    held = {area: _descendants(rows, area, "area") for area in areas}
    for area in areas:
        boxes = [rows[i]["box"] for i in held[area] if rows[i]["role"] not in _SPANNING]
        if boxes and (extent := rows[area].get("extent")):
            blank = {
                "more_above": min(b[1] for b in boxes) - extent[1],
                "more_below": extent[3] - max(b[3] for b in boxes),
            }
            rows[area]["flags"] = [
                flag for flag in rows[area]["flags"] if blank.get(flag, 0) > (PADDING if area else MARGIN)
            ]
    for area in reversed(areas[1:]):
        for axis in (0, 1):
            start, end = rows[area]["box"][axis::2]
            sides = [start, end, *(side for i in held[area] for side in rows[i]["box"][axis::2])]
            before, after = start - min(sides), max(sides) - end
            # A header that is moved with its body stays over that body's columns.
            tables = {rows[i].get("parent") for i in held[area] if rows[i]["role"] == "cell"} if axis == 0 else set()
            moved = held[area].union(
                *(_descendants(rows, table, "parent") for table in tables if table is not None)
            ) - {area}
            for row in (row for i, row in enumerate(rows) if (before or after) and i not in moved):
                for box in filter(None, (row["box"], row.get("ink"))):
                    is_container = row["role"] in (*_SPANNING, "cell", "item")
                    for side in (axis, axis + 2) if is_container else ():
                        box[side] += _shift(box[side], start + 1, end - 1, before, after)
                    shift = 0 if is_container else _shift(sum(box[axis::2]) / 2, start + 1, end - 1, before, after)
                    box[axis::2] = [side + shift for side in box[axis::2]]


def _shift(place: float, start: float, end: float, before: float, after: float) -> float:
    return -before if place <= start else after if place >= end else 0


def _descendants(rows: list[dict[str, Any]], root: int, link: str) -> set[int]:
    found = {root}
    for i in range(root + 1, len(rows)):
        if rows[i].get(link) in found:
            found.add(i)
    return found - {root}


async def reveal(places: Sequence[Place], x: int, y: int) -> list[float] | None:
    """Scroll the smallest thing at a point to the middle of each area that it is in, and give its point then."""
    around = [place for place in places[1:] if place[0][0] <= x < place[0][2] and place[0][1] <= y < place[0][3]]
    if not around:
        return None
    _, frame, position = min(around, key=lambda place: (place[0][2] - place[0][0]) * (place[0][3] - place[0][1]))
    point = await frame.evaluate(f"(i) => ({_CENTRE})(window[Symbol.for('memw')].places[i])", position)
    while point and frame.parent_frame:
        element, frame = await frame.frame_element(), frame.parent_frame
        inset = await element.evaluate("(frame) => [frame.clientLeft, frame.clientTop]")
        point = await frame.evaluate(_CENTRE, [element, point[0] + inset[0], point[1] + inset[1]])
    return point
