"""An action, drawn on its screen."""

from PIL import Image, ImageDraw

from memw_nb.sessions.actions import Action, Drag, Pointed, Scroll
from memw_nb.sessions.frame import Frame

MARK = (235, 30, 90)


def marked(frame: Frame, action: Action | None) -> Image.Image:
    """The screen with the place of a click, drag or scroll drawn on it."""
    image = frame.image
    if isinstance(action, Pointed):
        pen, size, x, y = ImageDraw.Draw(image), max(image.width // 55, 8), action.x, action.y
        ends = {
            Drag: lambda a: (a.to_x, a.to_y),
            Scroll: lambda a: (x + 3 * size * _sign(a.dx), y + 3 * size * _sign(a.dy)),
        }
        for colour, wide in (("white", size // 3 + 3), (MARK, size // 4)):
            edge = size + wide // 2
            pen.ellipse((x - edge, y - edge, x + edge, y + edge), outline=colour, width=wide)
            if type(action) in ends:
                end_x, end_y = ends[type(action)](action)
                pen.line((x, y, end_x, end_y), colour, wide)
                pen.ellipse((end_x - wide, end_y - wide, end_x + wide, end_y + wide), colour)
    return image


def _sign(value: int) -> int:
    return (value > 0) - (value < 0)
