"""Which panels are windows, which one is in front, and which are only notifications."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from memw_nb.perception.boxes import (
    Box,
    area,
    centre,
    grown,
    height,
    holds,
    inside,
    overlap,
    region,
    same_row,
    union,
    width,
)
from memw_nb.perception.edges import OUTLINE, Edges, usual_colour
from memw_nb.perception.menus import OPENER_GAP, hides_a_line, stacks_of
from memw_nb.perception.parts import Part
from memw_nb.perception.pictures import strokes
from memw_nb.perception.shapes import find_panels
from memw_nb.perception.text import plain, split_words

LARGEST_POPOVER = 0.4
"""As a share of its window. A larger box is a tab's page."""


def add_windows(edges: Edges, parts: list[Part], surfaces: Sequence[Box]) -> list[Part]:
    panels, windows = find_panels(edges), list[Part]()
    # A card cuts a status bar into pieces that are shaped like cards, but are lower.
    for box in sorted(panels, key=height, reverse=True):
        card = _notification(edges, box, [part for part in parts if inside(part.box, box, 2)])
        if card and not any(overlap(grown(box, 3), other.box) and same_row(box, other.box) for other in windows):
            windows.append(card)
    covers = [window.box for window in windows]
    uncovered = [part for part in parts if not any(inside(part.box, cover, 2) for cover in covers)]
    # Round corners, or a border as dark as what is behind it, break an outline. What floats still cuts lines off.
    floating = [box for box in map(union, stacks_of(surfaces, edges.unit)) if hides_a_line(edges, box)]
    for box in [*(find_panels(edges, covers) if covers else panels), *floating]:
        content = [part for part in uncovered if inside(part.box, box, 2)]
        window = _titled(edges, box, content, covers) or _lit(edges, box, content, uncovered)
        if window and not any(_part_of(window, other, windows, edges.unit) for other in windows):
            windows.append(window)
    parts = [part for part in parts if part.kind != "bar"]
    alone = len(windows) - len(covers) == 1
    for window in windows:
        under = [other for other in windows if area(other.box) > area(window.box) and "notification" not in other.flags]
        on_top = any(overlap(window.box, other.box) > 0.5 * area(window.box) for other in under)
        if "notification" not in window.flags and (on_top or (alone and _can_be_cancelled(window, parts, edges.unit))):
            window.flags.add("modal")
    for box in [*(box for box in panels if hides_a_line(edges, box)), *floating]:
        around = [window.box for window in windows if overlap(window.box, box) > 0.5 * area(box)]
        if area(box) < LARGEST_POPOVER * min([edges.ink.size, *map(area, around)]):
            windows += _popover(box, parts, edges.unit)
    assign_windows(parts, windows)
    _mark_outside(edges, parts, windows, panels)
    return parts + windows


def _popover(box: Box, parts: list[Part], unit: float) -> list[Part]:
    """A box that floats right under a control, and has a button of its own."""
    own = [part for part in parts if inside(part.box, box, 2)]
    over = (box[0], int(box[1] - OPENER_GAP * unit), box[2], box[1])
    hangs = any(part.kind in ("button", "icon") and part not in own and overlap(part.box, over) for part in parts)
    if not hangs or len(own) < 2 or any("menu" in p.flags for p in own) or all(p.kind != "button" for p in own):
        return []
    return [Part("window", min(own, key=lambda part: (part.kind != "text", part.box[1])).text, box, {"popover"})]


def _can_be_cancelled(window: Part, parts: list[Part], unit: float) -> bool:
    """A dialog can hide the whole of its program."""
    foot = (window.box[0], int(window.box[3] - 6 * unit), *window.box[2:])
    return any(p.kind == "button" and p.text in ("Cancel", "取消") and inside(p.box, foot, 2) for p in parts)


def _mark_outside(edges: Edges, parts: list[Part], windows: list[Part], panels: list[Box]) -> None:
    """Beside a large window in full view are the desktop and half-hidden windows, but also its own long menus."""
    large = [w.box for w in windows if area(w.box) >= 0.2 * edges.ink.size and "notification" not in w.flags]
    tall = [panel for panel in panels if height(panel) > 6 * edges.unit]
    menus = [p for p in tall if any(0.1 * area(p) < overlap(p, box) < area(p) < 0.6 * area(box) for box in large)]
    for part in parts if large else []:
        if part.window is None and not any(holds(menu, centre(part.box)) for menu in menus):
            part.flags.add("outside")


def assign_windows(parts: list[Part], windows: list[Part]) -> None:
    """Give each part the smallest window round it, and mark what stands behind a dialog or in a notification."""
    dialog = min((window for window in windows if "modal" in window.flags), key=lambda w: area(w.box), default=None)
    for part in parts:
        around = [window for window in windows if holds(window.box, centre(part.box))]
        part.window = min(around, key=lambda window: area(window.box), default=None)
        if part.window and "notification" in part.window.flags:
            part.flags |= {"notification", "message"}
        elif dialog and part.window is not dialog and not (part.window and "popover" in part.window.flags):
            part.flags.add("behind")


def _part_of(a: Part, b: Part, windows: list[Part], unit: float) -> bool:
    """The same frame again, or a pane under a banner: that has a close button too, but spans its window."""
    near = [abs(a.box[side] - b.box[side]) <= unit for side in range(4)]
    is_main = not any(other is not b and inside(b.box, other.box) for other in windows)
    has_no_bar = "modal" in a.flags
    return all(near[:3]) or ((is_main or has_no_bar) and inside(a.box, b.box, 2) and near[0] and near[2])


def _surroundings(edges: Edges, box: Box, by: int) -> np.ndarray:
    ring = edges.pixels[region(grown(box, by))]
    return usual_colour(np.concatenate([ring[0], ring[-1], ring[:, 0], ring[:, -1]])[None])


def _notification(edges: Edges, box: Box, content: list[Part]) -> Part | None:
    """A small card with a few words on it: by the screen's edge in a colour of its own, or with a cross to close it."""
    rows, columns = edges.pixels.shape[:2]
    unit = edges.unit
    words = sum(max(len(part.text.split()), len(part.text.encode()) // 8) for part in content if part.kind == "text")
    small = 12 * unit <= width(box) <= min(50 * unit, 0.45 * columns) and height(box) <= min(13 * unit, 0.25 * rows)
    by_the_edge = rows - box[3] < 0.08 * rows or (columns - box[2] < 0.04 * columns and box[1] < 0.12 * rows)
    if not (small and 3 <= words <= 40 and len(content) <= 7 and width(box) > 1.5 * height(box)):
        return None
    texts = [part for part in content if part.kind == "text"]
    is_a_bar = len(texts) > 2 and all(same_row(text.box, texts[0].box) for text in texts)
    if is_a_bar or any(part.kind in ("field", "checkbox") for part in content):
        return None
    fill = usual_colour(edges.pixels[region(box)])
    if not (by_the_edge and np.abs(fill - _surroundings(edges, box, int(unit))).max() >= 20):
        corner = (box[0], box[1] + 2, box[2] - 2, min(box[3], box[1] + int(4 * unit)))
        ruled = ((edges.down[box[1] + int(unit) : box[3] - int(unit), box[0] : box[2]] > OUTLINE).mean(1) > 0.9).any()
        asks = any(part.kind == "button" or "alert" in part.flags for part in content)
        if ruled or asks or not any(part.kind == "icon" for part in content) or not _has_cross(edges, corner):
            return None
    return Part("window", min(content, key=lambda part: (part.kind != "text", part.box[1])).text, box, {"notification"})


def _titled(edges: Edges, box: Box, content: list[Part], covers: list[Box]) -> Part | None:
    """A panel under a bar that holds a title and a close button."""
    unit = edges.unit
    left, top, right, _ = box
    if height(box) < 6 * unit or width(box) < 12 * unit:
        return None
    in_view = min([right, *(c[0] for c in covers if holds(c, (right - 2 * unit, top + 1.5 * unit)) and c[0] > left)])
    rules = (edges.down[top + int(1.1 * unit) : top + int(4.6 * unit), left:in_view] > OUTLINE).mean(1) > 0.9
    for offset in np.flatnonzero(rules):
        bar = (left, top, right, top + int(1.1 * unit) + int(offset) + 1)
        in_bar = [part for part in content if inside(part.ink or part.box, bar, 2)]
        worded = [part for part in in_bar if part.kind in ("text", "button") and len(plain(part.text)) > 1]
        titles = [part for part in worded if right - (part.ink or part.box)[2] > 2 * unit]
        if any(sum(map(str.isalpha, part.text)) > 2 for part in worded if part not in titles):
            break  # a letter of a word is no cross
        centred = len(titles) == 1 and abs(centre(titles[0].box)[0] - centre(bar)[0]) < 3 * unit
        says_more = any(
            part.box[1] >= bar[3] and split_words(part.text)[0] and part.kind != "field" for part in content
        )
        is_small = area(box) < 0.15 * edges.ink.size  # fields with a cross to clear them, one under the other
        if (
            titles
            and (says_more or not is_small)
            and (_has_cross(edges, bar) or _has_lights(edges, bar) or (centred and in_view < right))
        ):
            title = min(titles, key=lambda part: (part.kind != "text", -width(part.box)))
            for part in in_bar:
                if part is title or (part in titles and part.kind == "text" and len(titles) <= 3):
                    part.kind, part.box, part.ink, part.flags = "text", part.ink or part.box, None, {"title"}
                elif part.kind in ("field", "bar"):  # the bar itself is shaped like a field
                    part.kind = "bar" if width(part.box) > 0.6 * width(bar) else part.kind
                elif part not in titles:
                    part.kind, part.text, part.flags = "icon", "", set()
                    part.shape = strokes(edges.pixels, part.ink or part.box)
            return Part(
                "window", " ".join(p.text for p in sorted(titles, key=lambda p: p.box) if "title" in p.flags), box
            )
        if any(part.kind != "field" for part in in_bar):
            break
    return None


def _has_cross(edges: Edges, bar: Box) -> bool:
    reach = int(4 * edges.unit)
    end = cv2.cvtColor(edges.pixels[region((bar[2] - reach, bar[1], bar[2], bar[3]))], cv2.COLOR_RGB2GRAY)
    return _holds_cross(end.tobytes(), end.shape[1], int(1.5 * edges.unit))


@lru_cache(256)
def _holds_cross(grey: bytes, columns: int, largest: int) -> bool:
    end = np.frombuffer(grey, np.uint8).reshape(-1, columns)
    for size in range(6, min(largest, len(end) - 2, columns - 2)):
        cross = np.pad(np.maximum(np.eye(size), np.eye(size)[::-1]), 1).astype(np.float32)
        fit = cv2.matchTemplate(end.astype(np.float32), cv2.GaussianBlur(cross, (0, 0), 0.7), cv2.TM_CCOEFF_NORMED)
        if np.abs(fit).max() > 0.7:
            return True
    return False


def _has_lights(edges: Edges, bar: Box) -> bool:
    """As on macOS, a red dot and a green one at the left."""
    red, green, _ = edges.pixels[region((bar[0], bar[1], bar[0] + int(8 * edges.unit), bar[3]))].astype(int).T
    dot = 0.4 * edges.unit**2
    return bool(dot < (red - green > 120).sum() < 5 * dot and dot < (green - red > 90).sum() < 5 * dot)


def _lit(edges: Edges, box: Box, content: list[Part], parts: list[Part]) -> Part | None:
    """A dialog without a title bar, as on the web: a panel in the middle, over a page that has been dimmed."""
    rows, columns = edges.pixels.shape[:2]
    if not 0.02 < area(box) / (rows * columns) < 0.6 or len(content) < 2 or height(box) < 6 * edges.unit:
        return None
    if not holds(box, (columns / 2, centre(box)[1])):
        return None
    page = [part for part in parts if part.kind == "text" and not overlap(part.box, box)]
    own = [part for part in content if part.kind in ("text", "button")]
    if len(page) < 3 or not own:
        return None
    # On a light page the paper has dimmed, and on a dark one the ink: either way, a text's brightest pixel.
    outside, within = ([edges.pixels[region(grown(part.box, 1))].max() for part in side] for side in (page, own))
    if np.percentile(outside, 90) < 0.82 * np.percentile(within, 40):
        title = min(content, key=lambda part: (part.kind != "text", part.box[1]))
        return Part("window", title.text, box, {"modal"})
    return None
