"""Tokens from a tree that holds all the text of its screen, as a web page's does. Only pictures are read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, centre, grown, height, holds, region, union
from memw_nb.perception.controls import label_controls
from memw_nb.perception.edges import INK, USUAL_UNIT
from memw_nb.perception.glyphs import colour_flags
from memw_nb.perception.parts import Part
from memw_nb.perception.pictures import strokes
from memw_nb.perception.roles import mark_roles
from memw_nb.perception.tokens import Token
from memw_nb.perception.windows import assign_windows
from memw_nb.sessions.tree import Node, ancestor


def parts_of_page(
    pixels: np.ndarray, tree: Sequence[Node], read: Callable[[np.ndarray], Sequence[Token]]
) -> list[Part]:
    """`read` gives the tokens of a picture."""
    parts: list[Part] = []
    headed = {node.parent for node in tree if node.role == "cell" and "header" in node.flags}
    for node in tree:
        found = _parts_of_picture(pixels, node, read) if node.role == "picture" else _parts_of(pixels, node)
        cell = None if (around := ancestor(tree, node, "cell")) is None else tree[around]
        for part in found if ancestor(tree, node, "menu") is not None else ():
            part.flags.add("menu")
        for part in found if cell and cell.parent in headed else ():
            part.flags |= {"label" if cell and "header" in cell.flags else "data"} if part.kind == "text" else set()
        parts += found
    unit = float(np.median([float(height(part.box)) for part in parts if part.kind == "text"] or [USUAL_UNIT]))
    windows = _windows(tree, parts)
    for part in parts:
        part.flags.discard("behind")
    assign_windows(parts, windows)
    label_controls(parts, unit)
    mark_roles(parts, unit)
    return parts + windows


def _parts_of(pixels: np.ndarray, node: Node) -> list[Part]:
    flags, inner = set(node.flags), grown(node.box, -3)
    if node.role == "text" or (node.role == "button" and "link" in flags):
        flags = flags - {"inline"} | ({"data"} if "inline" in flags else set())  # a link in a sentence names a thing
        return _text(pixels, node.name, node.ink or node.box, flags)
    if node.role == "button":
        written = _text(pixels, node.name, node.ink or inner, set())
        return [Part("button", node.name, node.box, flags | text.flags - {"faint"}, text.box) for text in written]
    if node.role == "icon":
        ink = _inked(pixels, node.ink or node.box)
        return [Part("icon", node.name, node.box, flags, ink, strokes(pixels, ink))] if ink else []
    if node.role not in ("field", "checkbox"):
        return []
    shape = strokes(pixels, node.box) if node.role == "checkbox" else b""
    label = _text(pixels, node.name, node.ink, flags & {"behind"} | {"label"}) if node.ink else []
    value = _text(pixels, node.value, inner, flags & {"behind"} | {"value"})
    return [Part(node.role, node.name, node.box, flags, shape=shape), *label, *value]


def _text(pixels: np.ndarray, text: str, box: Box, flags: set[str]) -> list[Part]:
    ink = _inked(pixels, box) if text.strip() else None
    return [Part("text", text, ink, flags | colour_flags(pixels, ink, text))] if ink else []


def _inked(pixels: np.ndarray, box: Box) -> Box | None:
    """The box drawn tight round what is in it, as edges would give it. None if nothing is."""
    rows, columns = region(box)
    crop = pixels[rows, columns]
    if min(crop.shape[:2]) < 2:
        return None
    x, y, wide, tall = cv2.boundingRect(~cv2.inRange(cv2.absdiff(crop[:, 1:], crop[:, :-1]), (0,) * 3, (INK // 2,) * 3))
    left, top = columns.start + x, rows.start + y
    return (left, max(0, top - 1), left + wide + 1, top + tall) if wide else None


def _parts_of_picture(pixels: np.ndarray, node: Node, read: Callable[[np.ndarray], Sequence[Token]]) -> list[Part]:
    rows, columns = region(node.box)

    def moved(box: Box) -> Box:
        return box[0] + columns.start, box[1] + rows.start, box[2] + columns.start, box[3] + rows.start

    tokens = read(np.ascontiguousarray(pixels[rows, columns])) if min(pixels[rows, columns].shape[:2]) > 8 else ()
    behind = set(node.flags) & {"behind"}
    parts = [
        Part(t.kind, t.text, moved(t.box), set(t.flags) | behind, t.ink and moved(t.ink), t.shape)
        for t in tokens
        if t.kind != "window"
    ]
    return parts or _parts_of(pixels, replace(node, role="icon"))


def _windows(tree: Sequence[Node], parts: list[Part]) -> list[Part]:
    """A page may dim all else round a box that it does not call a dialog, or not a modal one."""
    windows = [Part("window", n.name, n.box, set(n.flags) & {"modal"}) for n in tree if n.role == "window"]
    lit = [part for part in parts if "behind" not in part.flags]
    if 0 < len(lit) <= len(parts) - 3 and not any("modal" in window.flags for window in windows):
        box = grown(union(part.box for part in lit), 8)
        if area(box) < 0.7 * area(tree[0].box):
            windows = [Part("window", "", box, {"modal"})]
    for window in windows:
        texts = (part.text for part in lit if part.kind == "text" and holds(window.box, centre(part.box)))
        window.text = window.text or next(texts, "")
    return windows
