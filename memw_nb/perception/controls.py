"""Making buttons, fields and checkboxes of surfaces and what stands on them."""

from collections.abc import Callable

import numpy as np

from memw_nb.perception.boxes import (
    Box,
    area,
    centre,
    distance,
    height,
    holds,
    inside,
    region,
    same_row,
    union,
    width,
)
from memw_nb.perception.edges import OUTLINE, Edges, usual_colour
from memw_nb.perception.parts import Part
from memw_nb.perception.pictures import is_closed, is_ticked
from memw_nb.perception.text import split_words


def add_controls(edges: Edges, parts: list[Part], surfaces: list[Box]) -> list[Part]:
    unit = edges.unit
    free = list(parts)
    controls: list[Part] = []
    grid = _grid_cells(surfaces, unit)
    for part in (part for part in parts if part.kind == "text") if grid else ():
        part.flags |= {"content"} if any(holds(cell, centre(part.box)) for cell in grid) else set()
    for box in sorted(surfaces, key=area):
        if box in grid or height(box) > 9 * unit or any(inside(control.box, box, 1) for control in controls):
            continue
        content = [part for part in free if holds(box, centre(part.box)) and inside(part.box, box, 3)]
        if button := _button(box, content, unit):
            free = [part for part in free if part not in content]
            controls.append(button)
        elif _is_field(edges, box, content):
            controls.append(Part("field", "", box))
            for part in content:
                part.flags.add("value")
    _complete_checkboxes(edges, free)
    return free + _without_cells(controls, free)


def _complete_checkboxes(edges: Edges, parts: list[Part]) -> None:
    """A tick can spoil a box's symmetry. A square of the same size, in line with an empty box, is one too."""
    empty = [part.box for part in parts if part.kind == "checkbox" and "ticked" not in part.flags]
    for part in (part for part in parts if part.kind == "icon") if empty else ():
        box = part.box
        alike = [b for b in empty if max(abs(width(b) - width(box)), abs(height(b) - height(box))) <= 1]
        near = [b for b in alike if abs(b[0] - box[0]) <= 1 and abs(b[1] - box[1]) <= 8 * edges.unit]
        if (near or any(abs(b[1] - box[1]) <= 1 for b in alike)) and is_closed(edges, box):
            part.kind = "checkbox"
            part.flags |= {"ticked"} if is_ticked(edges.pixels, box) else set()


def _grid_cells(surfaces: list[Box], unit: float) -> set[Box]:
    """Low boxes with a twin above and a neighbour beside them, as in a spreadsheet."""
    low = [box for box in surfaces if height(box) <= 2.6 * unit]
    bottoms = {(left, right, bottom + gap) for left, _, right, bottom in low for gap in range(-1, 2)}
    lefts, rights = ({(box[1], box[side] + gap) for box in low for gap in range(-1, 2)} for side in (0, 2))
    cells = {b for b in low if (b[0], b[2], b[1]) in bottoms and ((b[1], b[2]) in lefts or (b[1], b[0]) in rights)}
    return cells if len(cells) >= 12 else set()


def _without_cells(controls: list[Part], free: list[Part]) -> list[Part]:
    """Boxes of text that stand wall to wall are a table's cells, not fields; without any data, its headers."""
    held = {c: [p for p in free if p.text and holds(c.box, centre(p.box))] for c in controls if c.kind == "field"}
    filled = [field for field, texts in held.items() if len(texts) == 1]
    pairs = [(a, b) for a in filled for b in filled if abs(a.box[2] - b.box[0]) <= 3 and a.box[1::2] == b.box[1::2]]
    cells = {field for pair in pairs for field in pair}
    for cell in cells:
        text = held[cell][0]
        text.flags.discard("value")
        if not any(split_words(held[other][0].text)[1] for other in cells if other.box[1] == cell.box[1]):
            text.flags.add("label")
    return [control for control in controls if control not in cells]


def _button(box: Box, content: list[Part], unit: float) -> Part | None:
    """A button has one label, or one picture, in its middle."""
    texts = [part for part in content if part.kind == "text"]
    if not content or len(texts) > 1 or len(content) > 2 or width(box) > 40 * unit:
        return None
    ink = union(part.box for part in content)
    before, after = ink[0] - box[0], box[2] - ink[2]
    if abs(before - after) > max(0.6 * unit, 0.2 * (before + after)) or abs(centre(ink)[1] - centre(box)[1]) > unit:
        return None
    if width(ink) > sum(width(part.box) for part in content) + 1.5 * unit or (not texts and len(content) > 1):
        return None
    face = (texts or content)[0]
    if texts and any(width(p.box) > 1.3 * height(p.box) and p.box[0] > face.box[0] for p in content):
        return None  # an arrow after the text: a drop-down, whose text is its value
    flags = {"disabled" if flag == "faint" else flag for flag in face.flags} - {"ticked"}
    return Part("button" if texts else "icon", face.text, box, flags, face.box, face.shape)


def _is_field(edges: Edges, box: Box, content: list[Part]) -> bool:
    """A field is a long, low box of plain colour, with at most one text, and a border on both sides."""
    unit = edges.unit
    texts = [part for part in content if part.kind == "text"]
    if not 1.3 * unit <= height(box) <= 4.2 * unit or width(box) < 1.8 * height(box):
        return False
    if any(b.box[0] - a.box[2] > 2 * unit for a in texts for b in texts) or len(content) - len(texts) > 2:
        return False
    fill = usual_colour(edges.pixels[region(box)])
    if np.ptp(fill) > 40 or box[0] < 2 or box[2] > edges.pixels.shape[1] - 2:
        return False
    if any(not same_row(a.box, b.box) for a in texts for b in texts) or _rules_shared(edges, box, fill) >= (
        1 if texts else 2
    ):
        return False
    return not any("alert" in text.flags for text in texts)


def _rules_shared(edges: Edges, box: Box, fill: np.ndarray) -> int:
    """A row of a menu, or a cell, shares a rule with the next: the sides run on, with the same colour beyond it."""
    left, top, right, bottom = box
    shared = 0
    for first, last in ((top - 7, top - 3), (bottom + 3, bottom + 7)):
        if first >= 0 and last <= len(edges.pixels):
            sides = [edges.across[region((x - 3, first, x + 3, last))].max(1).min() for x in (left, right)]
            beyond = usual_colour(edges.pixels[first:last, left:right])
            shared += bool(min(sides) > OUTLINE and np.abs(beyond - fill).max() <= 3)
    return shared


def label_controls(parts: list[Part], unit: float, ground_of: Callable[[Box], int] | None = None) -> None:
    """A checkbox is named by the text after it; a field by the text before it, or else above it.

    `ground_of` tells the surface under a box. Without it, the kinds come from a tree and are sure.
    """
    layers = {
        in_menu: [p for p in parts if p.kind == "text" and "value" not in p.flags and ("menu" in p.flags) == in_menu]
        for in_menu in (False, True)
    }
    for part in parts:
        box, texts = part.box, layers["menu" in part.flags]
        if part.kind == "checkbox" and not part.text:
            after = [t for t in texts if same_row(t.box, box) and -1 <= t.box[0] - box[2] <= 1.6 * unit]
            if after:
                part.text = after[0].text
                part.flags |= {"disabled"} if "faint" in after[0].flags else set()
                after[0].flags.add("label")
            elif "ticked" in part.flags and ground_of:  # alone, a filled square is more likely a picture
                part.kind = "icon"
                part.flags.discard("ticked")
        elif part.kind == "field" and not part.text:
            before = [t for t in texts if same_row(t.box, box) and 0 <= box[0] - t.box[2] <= 14 * unit]
            above = [t for t in texts if 0 <= box[1] - t.box[3] <= 1.8 * unit and abs(t.box[0] - box[0]) <= unit]
            before, above = ([t for t in side if any(map(str.isalpha, t.text))] for side in (before, above))
            ground = ground_of and ground_of((box[0] - 6, box[1], box[0] - 4, box[3]))
            own = [t for t in before + above if (ground_of(t.box) == ground if ground_of else t.window is part.window)]
            if own:  # not one behind a dialog
                before, above = ([t for t in side if t in own] for side in (before, above))
            near = [t for t in before if box[0] - t.box[2] <= 2 * unit] or above or before
            if near:
                label = min(near, key=lambda text: distance(text.box, (box[0], centre(box)[1])))
                part.text = label.text
                label.flags.add("label")
