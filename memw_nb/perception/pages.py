"""Tokens from a tree that holds all the text of its screen, as a web page's does. Only pictures are read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, centre, grown, height, holds, region, union
from memw_nb.perception.controls import label_controls
from memw_nb.perception.edges import INK, USUAL_UNIT
from memw_nb.perception.glyphs import colour_flags
from memw_nb.perception.parts import Part, finished
from memw_nb.perception.pictures import strokes
from memw_nb.perception.roles import mark_roles
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import undrawn_frame
from memw_nb.sessions.tree import Node, nearest

Pixels = np.ndarray | None
LEAST_DIMMED, LARGEST_DIALOG = 3, 0.7
"""A page has a dialog, whatever it calls it, if so many parts are dimmed and the rest take at most this share of it."""
LEADING = 0.15
"""The share of a line's height that is blank above its letters, and again below them."""


def whole_scene(tree: Sequence[Node]) -> Scene:
    """The tokens and the layout of a desktop's `whole_tree()`. It has no pixels, so pictures are not read."""
    return Scene(undrawn_frame(tree), finished(parts_of_page(None, tree, lambda _: ())), np.zeros(0, np.float32))


def parts_of_page(pixels: Pixels, tree: Sequence[Node], read: Callable[[np.ndarray], Sequence[Token]]) -> list[Part]:
    """`read` gives the tokens of a picture."""
    parts: list[Part] = []
    headed = {node.parent for node in tree if node.role == "cell" and "header" in node.flags}
    windows = {i: Part("window", n.name, n.box, set(n.flags)) for i, n in enumerate(tree) if n.role == "window"}
    around = zip(tree, *(nearest(tree, role) for role in ("cell", "menu", "window")), strict=True)
    for node, cell, menu, window in around:
        found = _parts_of_picture(pixels, node, read) if node.role == "picture" else _parts_of(pixels, node)
        for part in found:
            part.window = None if window is None else windows[window]
            if menu is not None:
                part.flags.add("menu")
            elif cell is not None and tree[cell].parent in headed and part.kind == "text":
                is_popover = part.window and not holds(part.window.box, centre(tree[cell].box))  # kept within the cell
                part.flags |= set() if is_popover else {"label" if "header" in tree[cell].flags else "data"}
        parts += found
    unit = float(np.median([float(height(part.box)) for part in parts if part.kind == "text"] or [USUAL_UNIT]))
    layers = _stack(parts, list(windows.values()), tree[0].box)
    for window in (None, *layers):
        label_controls([part for part in parts if part.window is window], unit)
    mark_roles(parts, unit)
    return parts + layers


def _parts_of(pixels: Pixels, node: Node) -> list[Part]:
    flags, inner = set(node.flags), grown(node.box, -3)
    if node.role == "text" or (node.role == "button" and "link" in flags):
        flags = flags - {"inline"} | ({"data"} if "inline" in flags else set())  # a link in a sentence names a thing
        return _text(pixels, node.name, node.ink or node.box, flags)
    if node.role == "button":
        written = _text(pixels, node.name, node.ink or inner, set())
        return [Part("button", node.name, node.box, flags | text.flags - {"faint"}, text.box) for text in written]
    if node.role == "icon":
        ink = _inked(pixels, node.ink or node.box)
        return [Part("icon", node.name, node.box, flags, ink, _strokes(pixels, ink))] if ink else []
    if node.role not in ("field", "checkbox"):
        return []
    shape = _strokes(pixels, node.box) if node.role == "checkbox" else b""
    label = _text(pixels, node.name, node.ink, flags & {"behind"} | {"label"}) if node.ink else []
    value = _text(pixels, node.value, inner, flags & {"behind"} | {"value"})
    return [Part(node.role, node.name, node.box, flags, shape=shape), *label, *value]


def _strokes(pixels: Pixels, box: Box) -> bytes:
    return b"" if pixels is None else strokes(pixels, box)


def _text(pixels: Pixels, text: str, box: Box, flags: set[str]) -> list[Part]:
    ink = _inked(pixels, box) if text.strip() else None
    colours = colour_flags(pixels, ink, text) if ink and pixels is not None else set()
    return [Part("text", text, ink, flags | colours)] if ink else []


def _inked(pixels: Pixels, box: Box) -> Box | None:
    """The box drawn tight round what is in it, as edges would give it. None if nothing is."""
    if pixels is None:
        blank = int(LEADING * height(box))
        return box[0], box[1] + blank, box[2], box[3] - blank
    rows, columns = region(box)
    crop = pixels[rows, columns]
    if min(crop.shape[:2]) < 2:
        return None
    x, y, wide, tall = cv2.boundingRect(~cv2.inRange(cv2.absdiff(crop[:, 1:], crop[:, :-1]), (0,) * 3, (INK // 2,) * 3))
    left, top = columns.start + x, rows.start + y
    return (left, max(0, top - 1), left + wide + 1, top + tall) if wide else None


def _parts_of_picture(pixels: Pixels, node: Node, read: Callable[[np.ndarray], Sequence[Token]]) -> list[Part]:
    rows, columns = region(node.box)

    def moved(box: Box) -> Box:
        return box[0] + columns.start, box[1] + rows.start, box[2] + columns.start, box[3] + rows.start

    crop = None if pixels is None else np.ascontiguousarray(pixels[rows, columns])
    tokens = read(crop) if crop is not None and min(crop.shape[:2]) > 8 else ()
    behind = set(node.flags) & {"behind"}
    tokens = [token for token in tokens if token.kind != "window"]
    parts = [Part(t.kind, t.text, moved(t.box), {*t.flags, *behind}, t.ink and moved(t.ink), t.shape) for t in tokens]
    return parts or _parts_of(pixels, replace(node, role="icon"))


def _stack(parts: list[Part], windows: list[Part], page: Box) -> list[Part]:
    """Give the windows, and mark what is in a notification or behind the front dialog. "behind" came as "dimmed"."""
    for part in parts:
        if part.window is None and not part.flags & {"behind", "menu"}:  # such as a cross that a dialog's corner holds
            part.window = next((w for w in reversed(windows) if holds(w.box, centre(part.box))), None)
    modals = [window for window in windows if "modal" in window.flags]
    front = next((w for w in reversed(modals) if "behind" not in w.flags), None) or _lit_dialog(parts, windows, page)
    front = front or next(reversed(modals), None)
    windows = windows if front is None or front in windows else [*windows, front]
    for i, window in enumerate(windows):
        floats = window.flags & {"popover", "notification"} or (front and i > windows.index(front))
        is_lit = front in (None, window) or "notification" in window.flags or (floats and "behind" not in window.flags)
        window.flags = window.flags - {"behind"} if is_lit else window.flags | {"behind"}
        window.text = window.text or next((p.text for p in parts if p.window is window and p.kind == "text"), "")
    for part in parts:
        if part.window and "notification" in part.window.flags:
            part.flags.add("notification")
        is_lit = "behind" not in (part.window or part).flags and (part.window or "menu" in part.flags)
        part.flags -= {"behind"}
        part.flags |= {"behind"} if front and not is_lit and "message" not in part.flags else set()
    return windows


def _lit_dialog(parts: list[Part], windows: list[Part], page: Box) -> Part | None:
    """A page may dim all else round a box that it does not call a dialog, or not a modal one."""
    lit = [part for part in parts if not part.flags & {"behind", "menu"}]
    lit = [part for part in lit if not (part.window and "notification" in part.window.flags)] or lit
    if not lit or sum("behind" in part.flags for part in parts) < LEAST_DIMMED:
        return None
    if all(part.window for part in lit):
        dialog = next(window for window in windows if any(part.window is window for part in lit))
        dialog.flags = {"modal"}
        return dialog
    dialog = Part("window", "", grown(union(part.box for part in lit), 8), {"modal"})
    if area(dialog.box) >= LARGEST_DIALOG * area(page):
        return None
    for part in lit:
        part.window = part.window or dialog
    return dialog
