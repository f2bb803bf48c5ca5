"""Which panels are windows, which one is in front, and which are only notifications."""

import cv2
import numpy as np

from memw_nb.perception.boxes import Box, area, centre, grown, height, holds, inside, overlap, region, width
from memw_nb.perception.edges import OUTLINE, Edges, usual_colour
from memw_nb.perception.glyphs import strokes
from memw_nb.perception.parts import Part
from memw_nb.perception.text import plain


def add_windows(edges: Edges, parts: list[Part], panels: list[Box]) -> list[Part]:
    windows: list[Part] = []
    for box in panels:
        content = [part for part in parts if inside(part.box, box, 2)]
        window = _notification(edges, box, content) or _titled(edges, box, content) or _lit(edges, box, content)
        if window and not any(_same_window(window, other, edges.unit) for other in windows):
            windows.append(window)
    for window in windows:
        under = [other for other in windows if area(other.box) > area(window.box) and "notification" not in other.flags]
        if "notification" not in window.flags and any(
            overlap(window.box, o.box) > 0.5 * area(window.box) for o in under
        ):
            window.flags.add("modal")
    assign_windows(parts, windows)
    return parts + windows


def assign_windows(parts: list[Part], windows: list[Part]) -> None:
    """Give each part the smallest window round it, and mark what stands behind a dialog or in a notification."""
    dialog = min((window for window in windows if "modal" in window.flags), key=lambda w: area(w.box), default=None)
    for part in parts:
        around = [window for window in windows if holds(window.box, centre(part.box))]
        part.window = min(around, key=lambda window: area(window.box), default=None)
        if part.window and "notification" in part.window.flags:
            part.flags.add("notification")
        elif dialog and part.window is not dialog:
            part.flags.add("behind")


def _same_window(a: Part, b: Part, unit: float) -> bool:
    return max(abs(a.box[side] - b.box[side]) for side in range(3)) <= unit


def _surroundings(edges: Edges, box: Box, by: int) -> np.ndarray:
    ring = edges.pixels[region(grown(box, by))]
    return usual_colour(np.concatenate([ring[0], ring[-1], ring[:, 0], ring[:, -1]])[None])


def _notification(edges: Edges, box: Box, content: list[Part]) -> Part | None:
    """A small card of its own colour by the bottom or right edge of the screen, with a few words on it."""
    rows, columns = edges.pixels.shape[:2]
    unit = edges.unit
    words = sum(max(len(part.text.split()), len(part.text.encode()) // 8) for part in content if part.kind == "text")
    small = 12 * unit <= width(box) <= min(50 * unit, 0.45 * columns) and height(box) <= min(13 * unit, 0.25 * rows)
    by_the_edge = rows - box[3] < 0.08 * rows or (columns - box[2] < 0.04 * columns and box[1] < 0.12 * rows)
    if not (small and by_the_edge and 3 <= words <= 40 and len(content) <= 7 and width(box) > 1.5 * height(box)):
        return None
    if any(part.kind in ("field", "checkbox") for part in content):
        return None
    fill = usual_colour(edges.pixels[region(box)])
    if np.abs(fill - _surroundings(edges, box, int(unit))).max() < 20:
        return None
    return Part("window", min(content, key=lambda part: (part.kind != "text", part.box[1])).text, box, {"notification"})


def _titled(edges: Edges, box: Box, content: list[Part]) -> Part | None:
    """A panel under a bar that holds a title and a close button."""
    unit = edges.unit
    left, top, right, _ = box
    if height(box) < 6 * unit or width(box) < 12 * unit:
        return None
    rules = (edges.down[top + int(1.1 * unit) : top + int(4.6 * unit), left:right] > OUTLINE).mean(1) > 0.9
    for offset in np.flatnonzero(rules):
        bar = (left, top, right, top + int(1.1 * unit) + int(offset) + 1)
        in_bar = [part for part in content if inside(part.ink or part.box, bar, 2)]
        worded = [part for part in in_bar if part.kind in ("text", "button") and len(plain(part.text)) > 1]
        titles = [part for part in worded if right - (part.ink or part.box)[2] > 2 * unit]
        if titles and _has_close_button(edges, bar):
            title = min(titles, key=lambda part: (part.kind != "text", -width(part.box)))
            for part in in_bar:
                if part is title or (part in titles and part.kind == "text" and len(titles) <= 3):
                    part.kind, part.box, part.ink, part.flags = "text", part.ink or part.box, None, {"title"}
                elif part not in titles:
                    part.kind, part.text, part.flags = "icon", "", set()
                    part.shape = strokes(edges.pixels, part.ink or part.box)
            return Part(
                "window", " ".join(p.text for p in sorted(titles, key=lambda p: p.box) if "title" in p.flags), box
            )
        if in_bar:
            break
    return None


def _has_close_button(edges: Edges, bar: Box) -> bool:
    """A cross at the right end of the bar or, as on macOS, a red dot and a green one at the left."""
    reach = int(4 * edges.unit)
    end = cv2.cvtColor(edges.pixels[region((bar[2] - reach, bar[1], bar[2], bar[3]))], cv2.COLOR_RGB2GRAY)
    for size in range(6, min(int(1.5 * edges.unit), len(end) - 2)):
        cross = np.pad(np.maximum(np.eye(size), np.eye(size)[::-1]), 1).astype(np.float32)
        fit = cv2.matchTemplate(end.astype(np.float32), cv2.GaussianBlur(cross, (0, 0), 0.7), cv2.TM_CCOEFF_NORMED)
        if np.abs(fit).max() > 0.7:
            return True
    red, green, _ = edges.pixels[region((bar[0], bar[1], bar[0] + 2 * reach, bar[3]))].astype(int).T
    dot = 0.4 * edges.unit**2
    return bool(dot < (red - green > 120).sum() < 5 * dot and dot < (green - red > 90).sum() < 5 * dot)


def _lit(edges: Edges, box: Box, content: list[Part]) -> Part | None:
    """A dialog without a title bar, as on the web: a panel in the middle, over a page that has been dimmed."""
    rows, columns = edges.pixels.shape[:2]
    if not 0.02 < area(box) / (rows * columns) < 0.6 or len(content) < 2 or height(box) < 6 * edges.unit:
        return None
    if not holds(box, (columns / 2, centre(box)[1])):
        return None
    shown = np.ones((rows, columns), bool)
    shown[region(grown(box, 3))] = False
    outside, within = edges.pixels[::2, ::2][shown[::2, ::2]], edges.pixels[region(box)]
    has_page = edges.ink[shown].mean() > 0.004
    if has_page and np.percentile(outside[::3].max(1), 99.8) < 0.82 * np.percentile(within[::2, ::2].max(2), 99.5):
        title = min(content, key=lambda part: (part.kind != "text", part.box[1]))
        return Part("window", title.text, box, {"modal"})
    return None
