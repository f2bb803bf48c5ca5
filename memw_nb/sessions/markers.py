"""Markers that show on a screenshot where an action pointed."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from memw_nb.sessions import screen_reader
from memw_nb.sessions.actions import Action, Drag, Pointed, Scroll
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Box

MARK = (235, 30, 90)
CLOSE_UP = 330, 135


def _target(frame: Frame, action: Pointed) -> Box | None:
    """The box of the label that an action is aimed at. None unless the screen has been read lately."""
    return None if isinstance(action, Drag | Scroll) else screen_reader.get().label_box_at(frame, (action.x, action.y))


def marked(frame: Frame, action: Action | None) -> Image.Image:
    """The screen with the place of a click, drag or scroll drawn on it."""
    image = frame.image
    if isinstance(action, Pointed):
        pen, size, x, y = ImageDraw.Draw(image), max(image.width // 55, 8), action.x, action.y
        box = _grown(label, size // 2) if (label := _target(frame, action)) else _grown((x, y, x, y), size)
        end = (action.to_x, action.to_y) if isinstance(action, Drag) else None
        if isinstance(action, Scroll):
            end = x + 3 * size * int(np.sign(action.dx)), y + 3 * size * int(np.sign(action.dy))
        for colour, wide in (("white", size // 3 + 3), (MARK, size // 4)):
            pen.rounded_rectangle(_grown(box, wide // 2), size, outline=colour, width=wide)
            if end:
                pen.line((x, y, *end), colour, wide)
                pen.ellipse(_grown((*end, *end), wide), colour)
    return image


def close_up(before: Frame, action: Action | None, after: Frame | None) -> Image.Image:
    """A thumbnail's crop: round the point of the action, or else round what it changed."""
    image = marked(before, action)
    if isinstance(action, Pointed):
        box = _target(before, action) or (action.x, action.y, action.x, action.y)
    else:
        earlier, image = image, after.image if after else image
        if earlier.size != image.size or not (changed := ImageChops.difference(earlier, image).getbbox()):
            return image
        box = changed
    x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
    width, height = map(min, CLOSE_UP, image.size)
    left, top = min(max(x - width // 2, 0), image.width - width), min(max(y - height // 2, 0), image.height - height)
    return image.crop((left, top, left + width, top + height))


def _grown(box: Box, by: int) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by
