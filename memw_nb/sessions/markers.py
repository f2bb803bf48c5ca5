"""Markers that show on a screenshot where an action pointed."""

from collections.abc import Sequence

from PIL import Image, ImageChops, ImageDraw

from memw_nb.sessions.actions import Action, Click, Drag, Hover, Pointed, Read, Scroll
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.screen_reader import label_box_at

MARK = (235, 30, 90)
CLOSE_UP = 330, 135


def target_box(frame: Frame, action: Action | None) -> tuple[int, int, int, int] | None:
    """The label that an action is aimed at, for a ring to go round. None unless the screen has been read lately."""
    return label_box_at(frame, action.x, action.y) if isinstance(action, Click | Hover | Read) else None


def marked(frame: Frame, action: Action | None) -> Image.Image:
    """The screen with the place of a click, drag or scroll drawn on it."""
    image = frame.image
    if isinstance(action, Pointed):
        pen, size, x, y = ImageDraw.Draw(image), max(image.width // 55, 8), action.x, action.y
        box = _grown(label, size // 2) if (label := target_box(frame, action)) else _grown((x, y, x, y), size)
        ends = {
            Drag: lambda a: (a.to_x, a.to_y),
            Scroll: lambda a: (x + 3 * size * _sign(a.dx), y + 3 * size * _sign(a.dy)),
        }
        for colour, wide in (("white", size // 3 + 3), (MARK, size // 4)):
            pen.rounded_rectangle(_grown(box, wide // 2), size, outline=colour, width=wide)
            if type(action) in ends:
                end_x, end_y = ends[type(action)](action)
                pen.line((x, y, end_x, end_y), colour, wide)
                pen.ellipse((end_x - wide, end_y - wide, end_x + wide, end_y + wide), colour)
    return image


def close_up(before: Frame, action: Action | None, after: Frame | None) -> Image.Image:
    """A thumbnail's crop: round the point of the action, or else round what it changed."""
    image = marked(before, action)
    if isinstance(action, Pointed):
        box = target_box(before, action) or (action.x, action.y, action.x, action.y)
    else:
        earlier, image = image, after.image if after else image
        if earlier.size != image.size or not (changed := ImageChops.difference(earlier, image).getbbox()):
            return image
        box = changed
    x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
    width, height = map(min, CLOSE_UP, image.size)
    left, top = min(max(x - width // 2, 0), image.width - width), min(max(y - height // 2, 0), image.height - height)
    return image.crop((left, top, left + width, top + height))


def _grown(box: Sequence[int], by: int) -> tuple[int, int, int, int]:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def _sign(value: int) -> int:
    return (value > 0) - (value < 0)
