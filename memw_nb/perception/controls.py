"""Giving buttons, fields and checkboxes their texts: what stands on them, and their labels."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from memw_nb.perception.boxes import (
    ALIGNED,
    Box,
    area,
    centre,
    distance,
    height,
    inside,
    offset,
    overlap,
    region,
    same_row,
    union,
    width,
)
from memw_nb.perception.detection import Detection
from memw_nb.perception.edges import usual_colour
from memw_nb.perception.parts import Part
from memw_nb.perception.pictures import strokes
from memw_nb.perception.shapes import WALL
from memw_nb.perception.text import split_words

FURTHEST_LABEL = 20
"""From its field, in heights of text."""
TALLEST_FIELD, WIDE_BUTTON = 5, (14, 40)
"""In heights of text: a field of one line; and the widths at which the network takes a button for a bar."""
LINE_GAP = 0.75
"""The most room, in heights of text, between two lines of one label."""


def add_controls(detection: Detection, parts: list[Part]) -> list[Part]:
    """A button takes the place of what stands on it. What stands in a field is its value."""
    middles = np.array([centre(part.box) for part in parts]).reshape(-1, 2)

    def on(box: Box) -> list[Part]:
        return [parts[i] for i in np.flatnonzero(((middles >= box[:2]) & (middles < box[2:])).all(1))]

    for part in (part for cell in detection.cells for part in on(cell) if part.kind == "text"):
        part.flags.add("content")
    buttons = {control.box for control in detection.controls if control.kind == "button"}
    unit = detection.edges.unit
    low = [box for box in detection.surfaces if height(box) <= TALLEST_FIELD * unit and box not in detection.cells]
    cells = _cells_in_rows({box: _texts(on(box)) for box in low if box not in buttons})
    controls, taken = list[Part](), set[Part]()
    wide = [box for box in low if WIDE_BUTTON[0] <= width(box) / unit <= WIDE_BUTTON[1] and len(_texts(on(box))) == 1]
    bars = [Part("button", "", box) for box in wide if not any(overlap(box, c.box) for c in detection.controls)]
    for control in (control for control in (*detection.controls, *bars) if control.box not in cells):
        box, flags = control.box, set(control.flags)
        content = [part for part in on(box) if inside(part.box, box, 3)]
        if control.kind == "checkbox":
            controls.append(Part("checkbox", "", box, flags, shape=strokes(detection.edges.pixels, box)))
        elif _is_flat_button(control, content, unit) or (
            control.kind == "button" and _can_be_button(box, content, unit)
        ):
            controls.append(_button(box, flags, content))
            taken.update(content)
        elif control.kind == "field" and _can_be_field(box, content, unit):
            # An empty field, or a white one with a pale hint, looks too much like a disabled one.
            can_tell = _texts(content) and usual_colour(detection.edges.pixels[region(box)]).min() < 255
            controls.append(Part("field", "", box, flags if can_tell else flags - {"disabled"}))
            for part in content:
                part.flags.add("value")
    return [part for part in parts if part not in taken] + controls


def _texts(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.kind == "text"]


def _cells_in_rows(held: dict[Box, list[Part]]) -> set[Box]:
    """The boxes of one text each that stand wall to wall. A row of them without data is marked as a header."""
    filled = [box for box, texts in held.items() if len(texts) == 1]
    pairs = [(a, b) for a in filled for b in filled if abs(a[2] - b[0]) <= WALL + 1 and a[1::2] == b[1::2]]
    cells = {box for pair in pairs for box in pair}
    with_data = {cell[1] for cell in cells if split_words(held[cell][0].text)[1]}
    for cell in (cell for cell in cells if cell[1] not in with_data):
        held[cell][0].flags.add("label")
    return cells


def _can_be_field(box: Box, content: list[Part], unit: float) -> bool:
    """A tall box is more often a card or a list. A text area has a grip in its corner."""
    corner, texts = (box[2] - int(unit), box[3] - int(unit), *box[2:]), _texts(content)
    if any(b.box[0] - a.box[2] > TALLEST_FIELD * unit for a in texts for b in texts):  # a status bar, or a row
        return False
    return height(box) <= TALLEST_FIELD * unit or any(p.kind == "icon" and inside(p.box, corner, 1) for p in content)


def _can_be_button(box: Box, content: list[Part], unit: float) -> bool:
    """Its label or its picture stands in its middle, which that of a list's chosen row does not."""
    if not 1 <= len(content) <= 3:
        return False
    ink = union(part.box for part in content)
    before, after = ink[0] - box[0], box[2] - ink[2]
    is_compact = width(ink) <= sum(width(part.box) for part in content) + 1.5 * unit
    is_level = len(content) == 1 or len(_texts(content)) < 2 or abs(centre(content[0].box)[0] - centre(ink)[0]) <= unit
    return is_compact and is_level and abs(before - after) <= max(0.8 * unit, 0.2 * (before + after))


def _is_flat_button(control: Part, content: list[Part], unit: float) -> bool:
    """A wide button in the colour of the page passes for a field, but has one text in its very middle."""
    if control.kind != "field" or control.flags & {"focused", "choice"} or [p.kind for p in content] != ["text"]:
        return False
    before, after = content[0].box[0] - control.box[0], control.box[2] - content[0].box[2]
    return min(before, after) >= 0.7 * unit and abs(before - after) <= 2 * ALIGNED


def _button(box: Box, states: set[str], content: list[Part]) -> Part:
    own = _texts(content)
    texts = sorted(own, key=lambda text: (sum(other.box[3] <= centre(text.box)[1] for other in own), text.box))
    face = _joined(texts) if texts[1:] else texts[0] if texts else max(content, key=lambda part: area(part.box))
    return Part("button" if texts else "icon", face.text, box, face.flags - {"faint"} | states, face.box, face.shape)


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
                after[0].flags.add("label")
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
