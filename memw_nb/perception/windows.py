"""Which panels are windows, which one is in front, and which are only notifications."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, centre, grown, height, holds, inside, overlap, region, same_row, width
from memw_nb.perception.edges import OUTLINE, Edges, usual_colour
from memw_nb.perception.menus import OPENER_GAP, hides_a_line
from memw_nb.perception.parts import Part, texts_in, within
from memw_nb.perception.pictures import strokes
from memw_nb.perception.shapes import find_panels
from memw_nb.perception.text import plain, split_words

LEAST_WIDTH, LEAST_HEIGHT, BAR_HEIGHTS, CLOSE_BUTTON = 12, 6, (1.1, 4.6), 4
"""In heights of text: a window's size, the range of its title bar's height, and the corner that holds its cross."""
WIDEST_CARD, TALLEST_CARD, CARD_CONTRAST = 50, 13, 20
"""A notification's size in heights of text; and the step, of 255, from its colour to that of its surroundings."""
LARGE_WINDOW, LARGEST_DIALOG, LARGEST_POPOVER = 0.2, 0.6, 0.4
"""As shares of the screen, and the last of its window. A larger box than a pop-over is a tab's page."""
DIMMED, LIKE_A_CROSS = 0.82, 0.7
"""The most brightness that a page keeps behind a dialog; and the least correlation of a close button with a cross."""


def add_windows(edges: Edges, parts: list[Part], stacks: list[Box], menus: list[Box]) -> list[Part]:
    """The parts, each with its window, and the windows. `stacks` are the boxes round `menus.stacks_of`."""
    panels, cards, unit = find_panels(edges), list[Part](), edges.unit
    # A card cuts a status bar into pieces that are shaped like cards, but are lower.
    for box in sorted(panels, key=height, reverse=True):
        is_piece = any(overlap(grown(box, 3), card.box) and same_row(box, card.box) for card in cards)
        if not is_piece and _is_notification(edges, box, content := within(parts, box)):
            cards.append(_window(box, content, "notification"))
    covers, windows = [card.box for card in cards], [*cards]
    uncovered = [part for part in parts if not any(inside(part.box, cover, 2) for cover in covers)]
    # Round corners, or a border as dark as what is behind it, break an outline. What floats still cuts lines off.
    floating = [box for box in stacks if hides_a_line(edges, box)]
    for box in [*(find_panels(edges, covers) if covers else panels), *floating]:
        content, lit = within(uncovered, box), [w.box for w in windows if "modal" in w.flags and inside(box, w.box)]
        page = within(uncovered, lit[-1]) if lit else uncovered  # a dialog over a dialog dims that one too
        window = _titled(edges, box, content, covers) or _lit(edges, box, content, page)
        if window and not any(_part_of(window, other, windows, unit) for other in windows):
            windows.append(window)
    parts, frames = [part for part in parts if part.kind != "bar"], windows[len(cards) :]
    for window in frames:
        on_top = any(area(window.box) < min(area(w.box), 2 * overlap(window.box, w.box)) for w in frames)
        foot = (window.box[0], int(window.box[3] - LEAST_HEIGHT * unit), *window.box[2:])
        can_cancel = any(part.kind == "button" and part.text in ("Cancel", "取消") for part in within(parts, foot))
        if on_top or (can_cancel and len(frames) == 1):  # a dialog can hide the whole of its program
            window.flags.add("modal")
    for box in [*(box for box in panels if hides_a_line(edges, box)), *floating]:
        room = min([edges.ink.size, *(area(w.box) for w in windows if 2 * overlap(w.box, box) > area(box))])
        if area(box) < LARGEST_POPOVER * room and _is_popover(box, parts, unit):
            windows.append(_window(box, within(parts, box), "popover"))
    assign_windows(parts, windows, menus)
    _mark_outside(edges, parts, windows, panels)
    return parts + windows


def _window(box: Box, content: list[Part], flag: str) -> Part:
    """A window that has no title bar is called by its first text."""
    return Part("window", min(content, key=lambda part: (part.kind != "text", part.box[1])).text, box, {flag})


def _is_popover(box: Box, parts: list[Part], unit: float) -> bool:
    """Whether a floating box hangs right under a control, and has a button of its own."""
    own, over = within(parts, box), (box[0], int(box[1] - OPENER_GAP * unit), box[2], box[1])
    hangs = any(part.kind in ("button", "icon") and part not in own and overlap(part.box, over) for part in parts)
    return hangs and len(own) > 1 and any(p.kind == "button" for p in own) and all("menu" not in p.flags for p in own)


def _mark_outside(edges: Edges, parts: list[Part], windows: list[Part], panels: list[Box]) -> None:
    """Flag what stands beside a large window, on the desktop or a half-hidden window; but not its own long menus."""
    large = [w.box for w in windows if area(w.box) >= LARGE_WINDOW * edges.ink.size and "notification" not in w.flags]
    tall = [panel for panel in panels if height(panel) > LEAST_HEIGHT * edges.unit]
    menus = [p for p in tall if any(0.1 * area(p) < overlap(p, box) < area(p) < 0.6 * area(box) for box in large)]
    for part in parts if large else []:
        if part.window is None and not any(holds(menu, centre(part.box)) for menu in menus):
            part.flags.add("outside")


def assign_windows(parts: list[Part], windows: list[Part], menus: Sequence[Box] = ()) -> None:
    """Give each part the smallest window round it, and mark what stands behind a dialog or in a notification.

    A menu that begins in the dialog belongs to it, however far it sticks out.
    """
    dialog = min((window for window in windows if "modal" in window.flags), key=lambda w: area(w.box), default=None)
    # What the dialog merely cuts off also touches it, but neither begins nor ends well within it.
    menus = [m for m in menus if dialog and any(holds(dialog.box, (centre(m)[0], y), -8) for y in m[1::2])]
    for part in parts:
        around = [window for window in windows if holds(window.box, centre(part.box))]
        part.window = min(around, key=lambda window: area(window.box), default=None)
        if part.window and "notification" in part.window.flags:
            part.flags |= {"notification", "message"}
        elif "menu" in part.flags and any(holds(menu, centre(part.box)) for menu in menus):
            part.window = dialog
        elif dialog and part.window is not dialog and not (part.window and "popover" in part.window.flags):
            part.flags.add("behind")


def _part_of(a: Part, b: Part, windows: list[Part], unit: float) -> bool:
    """Whether `a` is the frame `b` again, or a pane under a banner: that has a close button too, but spans `b`."""
    near = [abs(a.box[side] - b.box[side]) <= unit for side in range(4)]
    is_main = not any(other is not b and inside(b.box, other.box) for other in windows)
    has_no_bar = "modal" in a.flags
    return all(near[:3]) or ((is_main or has_no_bar) and inside(a.box, b.box, 2) and near[0] and near[2])


def _rules_in(edges: Edges, box: Box) -> np.ndarray:
    """The rows, counted from a box's top, in which a line crosses it."""
    return np.flatnonzero((edges.down[region(box)] > OUTLINE).sum(1) > 0.9 * max(width(box), 0))


def _is_notification(edges: Edges, box: Box, content: list[Part]) -> bool:
    """A small card with a few words on it: by the screen's edge in a colour of its own, or with a cross to close it."""
    (rows, columns), unit, texts = edges.ink.shape, edges.unit, texts_in(content)
    words = sum(max(len(part.text.split()), len(part.text.encode()) // 8) for part in texts)
    widest, tallest = min(WIDEST_CARD * unit, 0.45 * columns), min(TALLEST_CARD * unit, rows / 4, width(box) / 1.5)
    if not (LEAST_WIDTH * unit <= width(box) <= widest and height(box) <= tallest and 3 <= words <= 40):
        return False
    kinds, is_a_bar = {p.kind for p in content}, len(texts) > 2 and all(same_row(t.box, texts[0].box) for t in texts)
    if is_a_bar or len(content) > 7 or kinds & {"field", "checkbox"}:
        return False
    ring = edges.pixels[region(grown(box, int(unit)))]
    surroundings = usual_colour(np.concatenate([ring[0], ring[-1], ring[:, 0], ring[:, -1]])[None])
    by_the_edge = rows - box[3] < 0.08 * rows or (columns - box[2] < 0.04 * columns and box[1] < 0.12 * rows)
    if by_the_edge and np.abs(usual_colour(edges.pixels[region(box)]) - surroundings).max() >= CARD_CONTRAST:
        return True
    is_ruled = len(_rules_in(edges, (box[0], box[1] + int(unit), box[2], box[3] - int(unit))))
    asks = "button" in kinds or any("alert" in part.flags for part in content)
    corner = (box[0], box[1] + 2, box[2] - 2, min(box[3], box[1] + int(CLOSE_BUTTON * unit)))
    return not (is_ruled or asks) and "icon" in kinds and _has_cross(edges, corner)


def _titled(edges: Edges, box: Box, content: list[Part], covers: list[Box]) -> Part | None:
    """The window that a panel is, if it has a bar with a title and a close button. `covers` may hide that button."""
    unit, (left, top, right, _) = edges.unit, box
    if height(box) < LEAST_HEIGHT * unit or width(box) < LEAST_WIDTH * unit:
        return None
    in_view = min([right, *(c[0] for c in covers if holds(c, (right - 2 * unit, top + 1.5 * unit)) and c[0] > left)])
    first, last = (top + int(tall * unit) for tall in BAR_HEIGHTS)
    for rule in _rules_in(edges, (left, first, in_view, last)).tolist():
        bar = (left, top, right, first + rule + 1)
        in_bar = [part for part in content if inside(part.face, bar, 2)]
        worded = [part for part in in_bar if part.kind in ("text", "button") and len(plain(part.text)) > 1]
        titles = [part for part in worded if right - part.face[2] > 2 * unit]
        if any(sum(map(str.isalpha, part.text)) > 2 for part in worded if part not in titles):
            break  # a letter of a word is no cross
        centred = in_view < right and len(titles) == 1 and abs(centre(titles[0].box)[0] - centre(bar)[0]) < 3 * unit
        says_more = any(p.box[1] >= bar[3] and split_words(p.text)[0] and p.kind != "field" for p in content)
        is_form = not says_more and area(box) < 0.15 * edges.ink.size  # of fields with a cross to clear them
        if titles and not is_form and (centred or _has_cross(edges, bar) or _has_lights(edges, bar)):
            return Part("window", _take_title(edges, bar, in_bar, titles), box)
        if any(part.kind != "field" for part in in_bar):
            break
    return None


def _take_title(edges: Edges, bar: Box, in_bar: list[Part], titles: list[Part]) -> str:
    """Flag a title bar's texts and give them joined. Its stray letters become icons."""
    title = min(titles, key=lambda part: (part.kind != "text", -width(part.box)))
    for part in in_bar:
        if part is title or (part in titles and part.kind == "text" and len(titles) <= 3):
            part.make_text()
            part.flags = {"title"}
        elif part.kind in ("field", "bar"):  # the bar itself is shaped like a field
            part.kind = "bar" if width(part.box) > 0.6 * width(bar) else part.kind
        elif part not in titles:
            part.kind, part.text, part.flags, part.shape = "icon", "", set(), strokes(edges.pixels, part.face)
    return " ".join(part.text for part in sorted(titles, key=lambda part: part.box) if "title" in part.flags)


def _has_cross(edges: Edges, bar: Box) -> bool:
    end = edges.pixels[region((bar[2] - int(CLOSE_BUTTON * edges.unit), *bar[1:]))]
    return _holds_cross(cv2.cvtColor(end, cv2.COLOR_RGB2GRAY).tobytes(), end.shape[1], int(1.5 * edges.unit))


@lru_cache(256)
def _holds_cross(grey: bytes, columns: int, largest: int) -> bool:
    end = np.frombuffer(grey, np.uint8).reshape(-1, columns)
    for size in range(6, min(largest, len(end) - 2, columns - 2)):
        cross = np.pad(np.maximum(np.eye(size), np.eye(size)[::-1]), 1).astype(np.float32)
        fit = cv2.matchTemplate(end.astype(np.float32), cv2.GaussianBlur(cross, (0, 0), 0.7), cv2.TM_CCOEFF_NORMED)
        if np.abs(fit).max() > LIKE_A_CROSS:
            return True
    return False


def _has_lights(edges: Edges, bar: Box) -> bool:
    """Whether a bar has a red dot and a green one at the left, as on macOS."""
    red, green, _ = edges.pixels[region((bar[0], bar[1], bar[0] + int(8 * edges.unit), bar[3]))].astype(int).T
    dot = 0.4 * edges.unit**2
    return bool(dot < (red - green > 120).sum() < 5 * dot and dot < (green - red > 90).sum() < 5 * dot)


def _lit(edges: Edges, box: Box, content: list[Part], parts: list[Part]) -> Part | None:
    """The dialog that a panel is, if it stands in the middle of a page that has been dimmed, as on the web."""
    fits = 0.02 < area(box) / edges.ink.size < LARGEST_DIALOG and height(box) >= LEAST_HEIGHT * edges.unit
    if not (fits and box[0] <= edges.ink.shape[1] / 2 < box[2]) or len(content) < 2:
        return None
    page = [part for part in texts_in(parts) if not overlap(part.box, box) and "menu" not in part.flags]
    own = [part for part in content if part.kind in ("text", "button")]
    if len(page) < 3 or not own:
        return None
    # On a light page the paper has dimmed, and on a dark one the ink: either way, a text's brightest pixel.
    dim, lit = ([edges.pixels[region(grown(part.box, 1))].max() for part in side] for side in (page, own))
    return _window(box, content, "modal") if np.percentile(dim, 90) < DIMMED * np.percentile(lit, 40) else None
