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
from memw_nb.perception.parts import Part, texts_in
from memw_nb.perception.pictures import strokes
from memw_nb.perception.shapes import WALL
from memw_nb.perception.text import split_words

AFTER_BOX, ABOVE_FIELD, BEFORE_FIELD, FURTHEST_LABEL = 1.6, 1.8, 2, 20
"""In heights of text, the widest gaps to a label. One that is further before its field loses to one above it."""
TALLEST_FIELD, WIDE_BUTTON = 5, (14, 40)
"""In heights of text: a field of one line; and the widths at which the network takes a button for a bar."""
LINE_GAP = 0.75
"""The most room, in heights of text, between two lines of one label."""


def add_controls(detection: Detection, parts: list[Part]) -> list[Part]:
    """The parts and the controls. A button replaces what stands on it; what stands in a field is flagged "value"."""
    middles = np.array([centre(part.box) for part in parts]).reshape(-1, 2)

    def on(box: Box) -> list[Part]:
        return [parts[i] for i in np.flatnonzero(((middles >= box[:2]) & (middles < box[2:])).all(1))]

    for part in (part for cell in detection.cells for part in on(cell) if part.kind == "text"):
        part.flags.add("content")
    buttons = {control.box for control in detection.controls if control.kind == "button"}
    unit, pixels = detection.edges.unit, detection.edges.pixels
    low = [box for box in detection.surfaces if height(box) <= TALLEST_FIELD * unit and box not in detection.cells]
    cells = _cells_in_rows({box: texts_in(on(box)) for box in low if box not in buttons})
    controls, taken = list[Part](), set[Part]()
    wide = [box for box in low if WIDE_BUTTON[0] <= width(box) / unit <= WIDE_BUTTON[1] and len(texts_in(on(box))) == 1]
    bars = [Part("button", "", box) for box in wide if not any(overlap(box, c.box) for c in detection.controls)]
    for control in (control for control in (*detection.controls, *bars) if control.box not in cells):
        box, flags = control.box, set(control.flags)
        content = [part for part in on(box) if inside(part.box, box, 3)]
        if control.kind == "checkbox":
            controls.append(Part("checkbox", "", box, flags, shape=strokes(pixels, box)))
        elif (_can_be_button if control.kind == "button" else _is_flat_button)(control, content, unit):
            controls.append(_button(box, flags, content))
            taken.update(content)
        elif control.kind == "field" and _can_be_field(box, content, unit):
            # An empty field, or a white one with a pale hint, looks too much like a disabled one.
            can_tell = texts_in(content) and usual_colour(pixels[region(box)]).min() < 255
            controls.append(Part("field", "", box, flags if can_tell else flags - {"disabled"}))
            for part in content:
                part.flags.add("value")
    return [part for part in parts if part not in taken] + controls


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
    """False for a row of texts far apart, and for a tall box without a text area's grip in its corner: a card."""
    corner, texts = (box[2] - int(unit), box[3] - int(unit), *box[2:]), texts_in(content)
    if any(b.box[0] - a.box[2] > TALLEST_FIELD * unit for a in texts for b in texts):  # a status bar, or a row
        return False
    return height(box) <= TALLEST_FIELD * unit or any(p.kind == "icon" and inside(p.box, corner, 1) for p in content)


def _can_be_button(control: Part, content: list[Part], unit: float) -> bool:
    """Whether a label or a picture stands in its middle, which that of a list's chosen row does not."""
    if not 1 <= len(content) <= 3:
        return False
    ink = union(part.box for part in content)
    before, after = ink[0] - control.box[0], control.box[2] - ink[2]
    is_compact = width(ink) <= sum(width(part.box) for part in content) + 1.5 * unit
    is_level = len(texts_in(content)) < 2 or abs(centre(content[0].box)[0] - centre(ink)[0]) <= unit
    return is_compact and is_level and abs(before - after) <= max(0.8 * unit, 0.2 * (before + after))


def _is_flat_button(control: Part, content: list[Part], unit: float) -> bool:
    """Whether a field has one text in its very middle, and so is a button in the colour of the page."""
    if control.flags & {"focused", "choice"} or [p.kind for p in content] != ["text"]:
        return False
    before, after = content[0].box[0] - control.box[0], control.box[2] - content[0].box[2]
    return min(before, after) >= 0.7 * unit and abs(before - after) <= 2 * ALIGNED


def _button(box: Box, states: set[str], content: list[Part]) -> Part:
    own = texts_in(content)
    texts = sorted(own, key=lambda text: (sum(other.box[3] <= centre(text.box)[1] for other in own), text.box))
    face = _joined(texts) if texts[1:] else texts[0] if texts else max(content, key=lambda part: area(part.box))
    return Part("button" if texts else "icon", face.text, box, face.flags - {"faint"} | states, face.box, face.shape)


def _wraps(upper: Part, lower: Part, unit: float) -> bool:
    """Whether one text may be the next line of another. A colon ends a label, and a capital begins something new."""
    goes_on = not upper.text.endswith((":", "：")) and not lower.text[0].isupper()
    is_under = -1 <= lower.box[1] - upper.box[3] <= LINE_GAP * unit and offset(upper.box, lower.box) <= ALIGNED
    return goes_on and is_under and (upper.flags ^ lower.flags) <= {"label", "data"}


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
    texts = [text for text in texts_in(parts) if "value" not in text.flags]
    bare = [part for part in parts if part.kind in ("field", "checkbox") and not part.text]
    labels = _captions([p for p in bare if p.kind == "field"], [t for t in texts if "menu" not in t.flags], unit)
    for control in (control for control in bare if control not in labels):
        layer = [text for text in texts if ("menu" in text.flags) == ("menu" in control.flags)]
        labels |= {control: label} if (label := _label_of(control, layer, unit, ground_of)) else {}
    for control, label in labels.items():
        control.text = label.text
        label.flags.add("label")
    _join_wrapped(labels if ground_of else {}, parts, unit)


def _label_of(control: Part, texts: list[Part], unit: float, ground_of: Callable[[Box], int] | None) -> Part | None:
    left, top, right, bottom = box = control.box
    line = [text for text in texts if same_row(text.box, box)]
    if control.kind == "checkbox":
        return next((text for text in line if -1 <= text.box[0] - right <= AFTER_BOX * unit), None)
    before = [t for t in line if 0 <= left - t.box[2] <= FURTHEST_LABEL * unit]
    above = [t for t in texts if 0 <= top - t.box[3] <= ABOVE_FIELD * unit and abs(t.box[0] - left) <= unit]
    worded = [text for text in before + above if any(map(str.isalpha, text.text))]
    ground = ground_of and ground_of((left - 6, top, left - 4, bottom))
    own = [t for t in worded if (ground_of(t.box) == ground if ground_of else t.window is control.window)]
    before, above = ([t for t in side if t in (own or worded)] for side in (before, above))  # none behind a dialog
    near = [text for text in before if left - text.box[2] <= BEFORE_FIELD * unit] or above or before
    return min(near, key=lambda text: distance(text.box, (left, centre(box)[1])), default=None)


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
