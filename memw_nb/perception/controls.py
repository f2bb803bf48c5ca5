"""Making buttons, fields and checkboxes of surfaces and what stands on them."""

from collections.abc import Callable
from itertools import compress, pairwise

import numpy as np
from scipy.spatial import KDTree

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
from memw_nb.perception.columns import ALIGNED, offset
from memw_nb.perception.edges import OUTLINE, Edges, usual_colour
from memw_nb.perception.parts import Part
from memw_nb.perception.pictures import is_closed, is_ticked
from memw_nb.perception.text import split_words

TALLEST_CONTROL = 9
"""In heights of text."""
FURTHEST_LABEL = 20
"""From its field, in heights of text."""
WALL = 2
"""The thickest line between two cells, in pixels. Controls stand further apart, as each has a border of its own."""
LEAST_GRID = 12
"""So many cells hold data. Fewer may lay out a form."""
LINE_GAP = 0.75
"""The most room, in heights of text, between two lines of one label."""


def add_controls(edges: Edges, parts: list[Part], surfaces: list[Box]) -> list[Part]:
    unit, taken = edges.unit, set[Part]()
    controls: list[Part] = []
    middles = np.array([centre(part.box) for part in parts]).reshape(-1, 2)

    def on(box: Box) -> list[Part]:
        return [parts[i] for i in np.flatnonzero(((middles >= box[:2]) & (middles < box[2:])).all(1))]

    cells, body = _grid_cells(surfaces, unit)
    for part in (part for cell in body for part in on(cell)) if len(body) >= LEAST_GRID else ():
        part.flags |= {"content"} if part.kind == "text" else set()
    for box in sorted(set(surfaces) - cells, key=lambda box: (area(box), box)):
        if height(box) > TALLEST_CONTROL * unit or any(inside(control.box, box, 1) for control in controls):
            continue
        content = [part for part in on(box) if part not in taken and inside(part.box, box, 3)]
        if button := _button(box, content, unit):
            taken.update(content)
            controls.append(button)
        elif _is_field(edges, box, content):
            controls.append(Part("field", "", box))
            for part in content:
                part.flags.add("value")
    free = [part for part in parts if part not in taken]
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


def _grid_cells(surfaces: list[Box], unit: float) -> tuple[set[Box], set[Box]]:
    """Boxes that stand wall to wall with a neighbour, and with a twin above or below; and those with a twin above."""
    low = [box for box in surfaces if height(box) <= TALLEST_CONTROL * unit]
    left, top, right, bottom = np.array(low).reshape(-1, 4).T

    def meets(own: tuple[np.ndarray, ...], others: tuple[np.ndarray, ...]) -> np.ndarray:
        return KDTree(np.column_stack(others)).query(np.column_stack(own), p=np.inf)[0] <= WALL

    in_row = meets((top, bottom, right), (top, bottom, left)) | meets((top, bottom, left), (top, bottom, right))
    # On a stripe of their own colour the walls do not show, so the twin may be a row further.
    skips = 0, bottom - top + 1
    under = np.any([meets((left, right, top - skip), (left, right, bottom)) for skip in skips], axis=0)
    over = np.any([meets((left, right, bottom + skip), (left, right, top)) for skip in skips], axis=0)
    cells, body = (set(compress(low, in_row & twinned)) for twinned in (under | over, under))
    return (cells, body) if len(cells) >= 4 else (set(), set())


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
    texts = sorted((part for part in content if part.kind == "text"), key=lambda part: part.box[1])
    if (
        len(texts) == 2
        and _wraps(texts[0], texts[1], unit)
        and abs(centre(texts[0].box)[0] - centre(texts[1].box)[0]) <= ALIGNED
    ):
        content, texts = [part for part in content if part not in texts], [_joined(texts)]
        content += texts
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


def _wraps(upper: Part, lower: Part, unit: float) -> bool:
    """Whether one text may be the next line of another. A capital begins something new."""
    gap, is_ended = lower.box[1] - upper.box[3], upper.text.endswith((":", "："))
    alike = (upper.flags ^ lower.flags) <= {"label", "data"} and not is_ended
    return (
        alike
        and not lower.text[0].isupper()
        and -1 <= gap <= LINE_GAP * unit
        and offset(upper.box, lower.box) <= ALIGNED
    )


def _joined(lines: list[Part]) -> Part:
    return Part("text", " ".join(line.text for line in lines), union(line.box for line in lines), lines[0].flags)


def _join_wrapped(labels: dict[Part, Part], parts: list[Part], unit: float) -> None:
    """Give each control's label the lines above and below it that are no other control's."""
    free = [p for p in parts if p.kind == "text" and not p.flags & {"label", "value", "menu"}] if labels else []
    for control, label in labels.items():
        lines = [label]
        while line := next((p for p in free if _wraps(lines[-1], p, unit)), None):
            lines.append(free.pop(free.index(line)))
        while line := next((p for p in free if _wraps(p, lines[0], unit)), None):
            lines.insert(0, free.pop(free.index(line)))
        if len(lines) > 1:
            whole = _joined(lines)
            control.text, label.text, label.box = whole.text, whole.text, whole.box
            parts[:] = [part for part in parts if part is label or part not in lines]


def _is_field(edges: Edges, box: Box, content: list[Part]) -> bool:
    """A field is a long, low box of plain colour, with at most one text, and a border on both sides."""
    unit = edges.unit
    texts = [part for part in content if part.kind == "text"]
    corner = (box[2] - int(unit), box[3] - int(unit), *box[2:])
    is_text_area = any(part.kind == "icon" and inside(part.box, corner, 1) for part in content)  # its grip
    if is_text_area and width(box) > height(box):
        return True
    if not 1.2 * unit <= height(box) <= 4.2 * unit or width(box) < 1.8 * height(box):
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


def _has_empty_fellow(box: Part, parts: list[Part]) -> bool:
    """Alone, a filled square is more likely a picture than a ticked box."""
    empty = (p.box for p in parts if p.kind == "checkbox" and "ticked" not in p.flags)
    return any(
        abs(width(b) - width(box.box)) <= 1 and min(abs(b[0] - box.box[0]), abs(b[1] - box.box[1])) <= 1 for b in empty
    )


def label_controls(parts: list[Part], unit: float, ground_of: Callable[[Box], int] | None = None) -> None:
    """A checkbox is named by the text after it; a field by the text before it, or else above or under it.

    `ground_of` tells the surface under a box. Without it, the kinds come from a tree and are sure.
    """
    layers = {
        in_menu: [p for p in parts if p.kind == "text" and "value" not in p.flags and ("menu" in p.flags) == in_menu]
        for in_menu in (False, True)
    }
    labels = _captions([p for p in parts if p.kind == "field" and not p.text], layers[False], unit)
    for field, caption in labels.items():
        field.text = caption.text
        caption.flags.add("label")
    for part in parts:
        box, texts = part.box, layers["menu" in part.flags]
        if part.kind == "checkbox" and not part.text:
            after = [t for t in texts if same_row(t.box, box) and -1 <= t.box[0] - box[2] <= 1.6 * unit]
            if after:
                part.text, labels[part] = after[0].text, after[0]
                part.flags |= {"disabled"} if "faint" in after[0].flags else set()
                after[0].flags.add("label")
            elif "ticked" in part.flags and ground_of and not _has_empty_fellow(part, parts):
                part.kind = "icon"
                part.flags.discard("ticked")
        elif part.kind == "field" and not part.text:
            before = [t for t in texts if same_row(t.box, box) and 0 <= box[0] - t.box[2] <= FURTHEST_LABEL * unit]
            above = [t for t in texts if 0 <= box[1] - t.box[3] <= 1.8 * unit and abs(t.box[0] - box[0]) <= unit]
            before, above = ([t for t in side if any(map(str.isalpha, t.text))] for side in (before, above))
            ground = ground_of and ground_of((box[0] - 6, box[1], box[0] - 4, box[3]))
            own = [t for t in before + above if (ground_of(t.box) == ground if ground_of else t.window is part.window)]
            if own:  # not one behind a dialog
                before, above = ([t for t in side if t in own] for side in (before, above))
            near = [t for t in before if box[0] - t.box[2] <= 2 * unit] or above or before
            if near:
                label = min(near, key=lambda text: distance(text.box, (box[0], centre(box)[1])))
                part.text, labels[part] = label.text, label
                label.flags.add("label")
    _join_wrapped(labels if ground_of else {}, parts, unit)


def _captions(fields: list[Part], texts: list[Part], unit: float) -> dict[Part, Part]:
    """The labels of a form that has them under its fields: one text between each two, nearer to the upper."""
    fields, found = sorted(fields, key=lambda field: field.box[1]), {}
    for field in fields if len(fields) > 1 else ():
        box = field.box
        under = [t for t in texts if -1 <= t.box[1] - box[3] <= unit and abs(t.box[0] - box[0]) <= unit]
        if len(under) != 1 or any(same_row(t.box, box) for t in texts):
            return {}
        found[field] = under[0]
    for (upper, caption), (lower, _) in pairwise(found.items()):
        has_own = any(caption.box[3] <= t.box[1] < lower.box[1] for t in texts)
        if has_own or caption.box[1] - upper.box[3] >= lower.box[1] - caption.box[3]:
            return {}
    return found
