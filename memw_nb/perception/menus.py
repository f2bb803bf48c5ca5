"""Open menus and drop-down lists, from pixels."""

from collections.abc import Sequence

import numpy as np

from memw_nb.perception.boxes import ALIGNED, Box, centre, height, holds, inside, same_row, union, width
from memw_nb.perception.edges import OUTLINE, Edges
from memw_nb.perception.parts import Part, texts_in
from memw_nb.perception.text import is_shortcut

WIDEST, SEPARATOR, MOST_PITCH, INDENT = 45, 1.5, 3.6, 1.5
"""In heights of text: a menu's width, its separators, its step from item to item, and its offset from its opener."""
OPENER_GAP = 1.5
"""In heights of text, the widest gap between a list or a pop-over and the control that opened it."""
ARROW, BAR_REACH = 2.5, 20
"""In heights of text: the end of a drop-down that holds its arrow, and how far a menu bar's other names stand."""


def mark_menus(edges: Edges, parts: list[Part], stacks: list[list[Box]]) -> list[Box]:
    """Flag the parts that are in a menu, and give the menus' boxes. Rows that passed for controls become texts."""
    menus, unit = [], edges.unit
    for stack in stacks:
        box = _with_borderless_rest(union(stack), parts, unit)
        if opener := _begins_with_opener(stack, parts, unit):
            box = (box[0], stack[0][3], *box[2:])
        held = [part for part in parts if holds(box, centre(part.face))]
        is_column = sum("content" in part.flags for part in held) > len(held) / 2  # of a grid, under its filter
        if is_column or not _lists_choices(box, held, unit, opener and _is_drop_down(stack[0], parts, unit)):
            continue
        has_shortcuts = sum(is_shortcut(part.text) for part in held) >= 2
        floats = width(box) <= WIDEST * unit and (has_shortcuts or hides_a_line(edges, box))
        if opener and not any(part.kind == "field" and part.box == stack[0] for part in parts):
            for part in (part for part in parts if holds(stack[0], centre(part.box))):
                part.flags.add("value")
            parts.append(Part("field", "", stack[0]))
        if opener or floats or _hangs_from_opener(box, held, parts, unit):
            menus.append(box)
            parts[:] = [part for part in parts if part.kind != "field" or part not in held]
            for part in held:
                part.flags = part.flags - {"value", "label"} | {"menu"}
                if part.kind == "button":
                    part.make_text()
    return menus


def stacks_of(surfaces: Sequence[Box], unit: float) -> list[list[Box]]:
    """Group surfaces of one width that stand under each other: a highlighted row and separators cut a menu so."""
    stacks: list[list[Box]] = []
    last: dict[tuple[int, int], list[Box]] = {}
    near = range(-ALIGNED, ALIGNED + 1)
    for box in sorted(surfaces, key=lambda box: box[1]):
        alike = (last.get((box[0] + a, box[2] + b)) for a in near for b in near)
        if own := next((stack for stack in alike if stack and box[1] - stack[-1][3] <= SEPARATOR * unit), None):
            own.append(box)
        else:
            stacks.append([box])
            last[box[0], box[2]] = stacks[-1]
    return stacks


def _begins_with_opener(stack: list[Box], parts: list[Part], unit: float) -> bool:
    """Whether a stack's first surface is a drop-down, and the rest a list of the same width."""
    if len(stack) < 2:
        return False
    first, second = (next((p for p in parts if p.box == box), Part("", "", box)) for box in stack[:2])
    if first.kind == "field" and first.flags & {"choice", "focused"} and not second.kind:
        return True
    touches = stack[1][1] - stack[0][3] <= ALIGNED
    if second.kind == "field" and not touches:  # the next field of a form
        return False
    has_arrow = [_is_drop_down(box, parts, unit) for box in stack[:2]]
    return has_arrow == [True, False] or (touches and first.kind == "field" != second.kind)


def _is_drop_down(box: Box, parts: list[Part], unit: float) -> bool:
    """Whether a box is low, and has an arrow at its right end and room before that."""
    end, is_low = (int(box[2] - ARROW * unit), *box[1:]), height(box) <= MOST_PITCH * unit < width(box)
    return is_low and any(part.kind == "icon" and inside(part.box, end, ALIGNED) for part in parts)


def _with_borderless_rest(box: Box, parts: list[Part], unit: float) -> Box:
    """The box, extended to the shortcuts under it: a menu may have no border, and the colour of the page."""
    keys = [p.box for p in texts_in(parts) if box[0] < p.box[0] < p.box[2] < box[2] and is_shortcut(p.text)]
    for key in sorted(keys, key=lambda key: key[1]):
        if 0 < key[3] - box[3] <= 3 * MOST_PITCH * unit and any(holds(box, centre(other)) for other in keys):
            box = (*box[:3], key[3] + ALIGNED)
    return box


def _lists_choices(box: Box, held: list[Part], unit: float, is_opened: bool) -> bool:
    """Whether a box is filled by different texts, one a row, that mostly start on one line."""
    worded = [part for part in held if part.kind in ("text", "button") and not part.shape]  # a lone letter is an arrow
    items = sorted((part.face for part in worded if not is_shortcut(part.text)), key=lambda item: item[1])
    if not items or (len(items) == 1 and not is_opened and not any(is_shortcut(part.text) for part in held)):
        return False
    repeats = len({part.text for part in held if part.text}) < len(items)
    is_table = repeats or sum(part.kind == "button" for part in held) > 1 + len(items) / 2
    is_form = any(part.kind == "field" and width(part.box) < width(box) - 2 * unit for part in held)
    lefts, steps = np.array(items)[:, 0], np.diff([centre(item)[1] for item in items])
    in_line = (np.abs(lefts - np.median(lefts)) <= ALIGNED + 1).mean() >= 0.75 and 5 * sum(steps < unit) <= len(steps)
    return bool(in_line) and not (is_table or is_form) and height(box) <= MOST_PITCH * unit * (len(items) + 0.5)


def _hangs_from_opener(box: Box, held: list[Part], parts: list[Part], unit: float) -> bool:
    """Whether a box starts right under a control, or under a name in a menu bar."""

    def opens(part: Part) -> bool:
        left, _, right, bottom = part.box
        if part.kind in ("field", "button"):
            gap = OPENER_GAP if part.flags & {"choice", "focused"} else 0.5
            is_flush = min(abs(left - box[0]), abs(right - box[2])) <= unit / 2
            return is_flush and -ALIGNED <= box[1] - bottom <= gap * unit
        if part.kind != "text" or not (0 <= box[1] - bottom <= unit and 0 <= left - box[0] <= INDENT * unit):
            return False
        bar = [p for p in texts_in(parts) if same_row(p.box, part.box) and abs(p.box[0] - left) < BAR_REACH * unit]
        is_marked = any(is_shortcut(p.text) or "highlighted" in p.flags for p in (part, *held))
        return is_marked and len(bar) >= 3 and width(box) <= WIDEST * unit

    return any(opens(part) for part in parts if part not in held)


def hides_a_line(edges: Edges, box: Box) -> bool:
    """Whether a line of the page runs into one side of a box and out of the other, so that the box floats."""
    left, top, right, bottom = box
    margin, reach = ALIGNED + 2, int(edges.unit)
    if left < margin + reach or right + margin + reach > edges.down.shape[1]:
        return False
    lines = edges.down[top + reach : bottom - reach] > OUTLINE
    before, after = lines[:, left - margin - reach : left - margin], lines[:, right + margin : right + margin + reach]
    return bool((before.all(1) & after.all(1) & ~lines[:, left + margin : left + margin + ALIGNED].any(1)).any())
