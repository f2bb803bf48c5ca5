"""Correcting what the pixels suggest with what an accessibility tree knows."""

from collections.abc import Sequence

from memw_nb.perception.boxes import Box, area, centre, holds, inside, overlap, scaled, union
from memw_nb.perception.parts import Part
from memw_nb.perception.text import plain, shows
from memw_nb.perception.windows import assign_windows
from memw_nb.sessions.tree import Node, nearest

CONTROLS = ("button", "field", "checkbox", "icon")


def fuse_tree(parts: list[Part], tree: Sequence[Node], zoom: float) -> list[Part]:
    """The parts with the tree's roles, names, states and windows. A node that the pixels do not show is left out."""
    boxes = [scaled(node.box, 1 / zoom) for node in tree]
    tops = [i for i, node in enumerate(tree) if node.role in ("window", "menu")]
    windows = {i: Part("window", tree[i].name, boxes[i], set(tree[i].flags) & {"modal"}) for i in tops}
    windows = {i: window for i, window in windows.items() if tree[i].role == "window"}
    # Notifications belong to other programs, and a dialog may be drawn inside a page: trees miss both.
    kept = [p for p in parts if p.kind == "window" and not any(_alike(p.box, boxes[top]) for top in tops)]
    for part in parts:
        for window in windows.values():
            window.flags |= part.flags & {"notification"} if _alike(part.box, window.box) else set()
    parts = [part for part in parts if part.kind != "window"]
    for i, (node, owner) in enumerate(zip(tree, nearest(tree, "window", "menu"), strict=True)):
        covers = [boxes[top] for top in tops if owner is not None and top > owner]  # later ones lie on top
        covers += [window.box for window in kept if "notification" in window.flags]
        if i not in tops and area(boxes[i]) and not any(holds(box, centre(boxes[i])) for box in covers):
            parts = _fuse_node(parts, node, boxes[i])
    for part in parts:
        part.flags -= {"behind", "notification", "message"}
    assign_windows(parts, [*windows.values(), *kept])
    menus = [boxes[top] for top in tops if top not in windows]
    for part in (part for part in parts if any(holds(menu, centre(part.box)) for menu in menus)):
        part.flags = part.flags - {"behind"} | {"menu"}
    return [*parts, *windows.values(), *kept]


def _fuse_node(parts: list[Part], node: Node, box: Box) -> list[Part]:
    held = [part for part in parts if holds(box, centre(part.box)) and area(part.box) <= 1.5 * area(box)]
    texts = [part for part in held if part.kind in ("text", "button") and part.text]
    flags = set(node.flags)
    if len(texts) == 1 and node.role != "field" and plain(texts[0].text) == plain(node.name):
        texts[0].text = node.name
    if node.role not in CONTROLS or (not held and node.role != "field"):
        return parts
    if node.role == "field":
        for part in held:
            part.kind, part.box, part.ink = "text" if part.kind == "button" else part.kind, part.face, None
            part.flags.add("value")
        name = node.name or next((part.text for part in held if part.kind == "field"), "")  # GTK often ties no label
        return [p for p in parts if p.kind != "field" or p not in held] + [Part("field", name, box, flags)]
    if node.role == "checkbox":
        mark = min((part for part in held if part.shape), key=lambda part: part.box[0], default=None)
        tick = Part("checkbox", node.name, mark.box if mark else box, flags, shape=mark.shape if mark else b"")
        for part in texts:
            part.flags.add("label")
        return [part for part in parts if part is not mark] + [tick]
    if texts and node.name and not any(shows(node.name, part.text) for part in texts):
        return parts  # a drop-down that shows its value, or a control that something has covered
    face = min(texts or held, key=lambda part: part.box[0])
    ink = union(part.face for part in texts or [face])
    name = " ".join(part.text for part in texts) if len(texts) == 1 or not node.name else node.name
    fused = Part("button" if texts else "icon", name or node.name, box, flags, ink, face.shape if not texts else b"")
    fused.flags |= face.flags & {"highlighted"}
    return [part for part in parts if part not in held or not inside(part.box, box, 4)] + [fused]


def _alike(a: Box, b: Box) -> bool:
    return overlap(a, b) >= 0.7 * max(area(a), area(b))
