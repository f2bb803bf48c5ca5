"""Open menus and drop-down lists, from pixels."""

from collections.abc import Sequence

import numpy as np

from memw_nb.perception.boxes import Box, centre, height, holds, inside, same_row, union, width
from memw_nb.perception.columns import ALIGNED
from memw_nb.perception.edges import OUTLINE, Edges
from memw_nb.perception.parts import Part
from memw_nb.perception.text import is_shortcut

WIDEST, SEPARATOR, MOST_PITCH, INDENT = 45, 1.5, 3.6, 1.5
"""In heights of text: a menu's width, its separators, its step from item to item, and its offset from its opener."""
OPENER_GAP = 1.5
"""In heights of text, the widest gap between a list or a pop-over and the control that opened it."""


def mark_menus(edges: Edges, parts: list[Part], surfaces: Sequence[Box]) -> list[Part]:
    """Flag what is in a menu. Its rows are shaped like buttons and fields, but are texts."""
    for stack in stacks_of(surfaces, edges.unit):
        box = _with_borderless_rest(union(stack), parts, edges.unit)
        if opener := _begins_with_opener(stack, parts, edges.unit):
            box = (box[0], stack[0][3], *box[2:])
        held = [part for part in parts if holds(box, centre(part.ink or part.box))]
        is_column = sum("content" in part.flags for part in held) > len(held) / 2  # of a grid, under its filter
        if is_column or not _lists_choices(
            box, held, edges.unit, opener and _is_drop_down(stack[0], parts, edges.unit)
        ):
            continue
        has_shortcuts = sum(is_shortcut(part.text) for part in held) >= 2
        floats = width(box) <= WIDEST * edges.unit and (has_shortcuts or hides_a_line(edges, box))
        if opener and not any(part.kind == "field" and part.box == stack[0] for part in parts):
            for part in (part for part in parts if holds(stack[0], centre(part.box))):
                part.flags.add("value")
            parts = [*parts, Part("field", "", stack[0])]
        if opener or floats or _hangs_from_opener(box, held, parts, edges.unit):
            parts = [part for part in parts if part.kind != "field" or part not in held]
            for part in held:
                part.flags = part.flags - {"value", "label"} | {"menu"}
                if part.kind == "button":
                    part.kind, part.box, part.ink = "text", part.ink or part.box, None
    return parts


def stacks_of(surfaces: Sequence[Box], unit: float) -> list[list[Box]]:
    """A highlighted row and separators cut a menu into surfaces of one width."""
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
    """A list may be as wide as its drop-down, which then is the first of its surfaces."""
    if len(stack) < 2:
        return False
    first, second = (next((p for p in parts if p.box == box), Part("", "", box)) for box in stack[:2])
    if first.kind == "field" and first.flags & {"choice", "focused"} and not second.kind:
        return True
    touches = first.kind == "field" != second.kind and stack[1][1] - stack[0][3] <= ALIGNED
    return touches or [_is_drop_down(box, parts, unit) for box in stack[:2]] == [True, False]


def _is_drop_down(box: Box, parts: list[Part], unit: float) -> bool:
    """A low box with an arrow at its right end."""
    end = (int(box[2] - 2.5 * unit), *box[1:])
    return height(box) <= MOST_PITCH * unit and any(p.kind == "icon" and inside(p.box, end, ALIGNED) for p in parts)


def _texts(parts: Sequence[Part]) -> list[Box]:
    """Without shortcuts, and lone letters, which are misread arrows and icons."""
    return [p.ink or p.box for p in parts if p.kind in ("text", "button") and not p.shape and not is_shortcut(p.text)]


def _with_borderless_rest(box: Box, parts: list[Part], unit: float) -> Box:
    """A menu may have no border, and the colour of what is under it. Its shortcuts then show how far it goes."""
    keys = sorted(
        p.box for p in parts if p.kind == "text" and box[0] < p.box[0] < p.box[2] < box[2] and is_shortcut(p.text)
    )
    for key in sorted(keys, key=lambda key: key[1]):
        if 0 < key[3] - box[3] <= 3 * MOST_PITCH * unit and any(holds(box, centre(other)) for other in keys):
            box = (*box[:3], key[3] + ALIGNED)
    return box


def _lists_choices(box: Box, held: list[Part], unit: float, is_opened: bool) -> bool:
    """One text a row, close under each other, that fill the box and start on one line."""
    items = sorted(_texts(held), key=lambda item: item[1])
    if not items or (len(items) == 1 and not is_opened and not any(is_shortcut(part.text) for part in held)):
        return False
    if (
        len({part.text for part in held if part.text}) < len(items)
        or sum(p.kind == "button" for p in held) > 1 + len(items) / 2
    ):
        return False  # a button on each row of a table
    if any(part.kind == "field" and width(part.box) < width(box) - 2 * unit for part in held):
        return False
    lefts = np.array([item[0] for item in items])
    steps = np.diff([centre(item)[1] for item in items])
    in_line = (np.abs(lefts - np.median(lefts)) <= ALIGNED + 1).mean() >= 0.75
    return bool(in_line and (steps < unit).mean() <= 0.2 if len(steps) else True) and height(
        box
    ) <= MOST_PITCH * unit * (len(items) + 0.5)


def _hangs_from_opener(box: Box, held: list[Part], parts: list[Part], unit: float) -> bool:
    """It starts right under a control, or under a name in a menu bar."""
    for part in (part for part in parts if part not in held):
        left, _, right, bottom = part.box
        gap = OPENER_GAP if part.flags & {"choice", "focused"} else 0.5
        if part.kind in ("field", "button") and -ALIGNED <= box[1] - bottom <= gap * unit:
            if min(abs(left - box[0]), abs(right - box[2])) <= unit / 2:
                return True
        elif part.kind == "text" and 0 <= box[1] - bottom <= unit and 0 <= left - box[0] <= INDENT * unit:
            bar = [
                p for p in parts if p.kind == "text" and same_row(p.box, part.box) and abs(p.box[0] - left) < 20 * unit
            ]
            if (
                width(box) <= WIDEST * unit
                and len(bar) >= 3
                and any(is_shortcut(p.text) or "highlighted" in p.flags for p in (part, *held))
            ):
                return True
    return False


def hides_a_line(edges: Edges, box: Box) -> bool:
    """A line of the page runs into one side and out of the other."""
    left, top, right, bottom = box
    margin, reach = ALIGNED + 2, int(edges.unit)
    if left < margin + reach or right + margin + reach > edges.down.shape[1]:
        return False
    lines = edges.down[top + reach : bottom - reach] > OUTLINE
    before, after = lines[:, left - margin - reach : left - margin], lines[:, right + margin : right + margin + reach]
    return bool((before.all(1) & after.all(1) & ~lines[:, left + margin : left + margin + ALIGNED].any(1)).any())
