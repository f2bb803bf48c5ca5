"""Drawing on a screen: an action, or the numbers of its controls."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from memw_nb.perception.boxes import Box, area, grown, holds
from memw_nb.perception.tokenise import known_tokens
from memw_nb.perception.tokens import Token, face
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Pointed, Read, Scroll
from memw_nb.sessions.frame import Frame

MARK = (235, 30, 90)


def target_box(frame: Frame, action: Action | None) -> Box | None:
    """The label that an action is aimed at, for a ring to go round. None unless the screen has been read lately."""
    if not isinstance(action, Click | Hover | Read):
        return None
    point, limit = (action.x, action.y), frame.size[0] / 3
    under = [face(t) for t in known_tokens(frame) or () if t.kind in ("text", "button") and holds(t.box, point, 2)]
    box = min((box for box in under if box[2] - box[0] < limit), key=area, default=None)
    return box and (int(box[0]), int(box[1]), int(box[2]), int(box[3]))


def marked(frame: Frame, action: Action | None) -> Image.Image:
    """The screen with the place of a click, drag or scroll drawn on it."""
    image = frame.image
    if isinstance(action, Pointed):
        pen, size, x, y = ImageDraw.Draw(image), max(image.width // 55, 8), action.x, action.y
        box = grown(label, size // 2) if (label := target_box(frame, action)) else grown((x, y, x, y), size)
        ends = {
            Drag: lambda a: (a.to_x, a.to_y),
            Scroll: lambda a: (x + 3 * size * _sign(a.dx), y + 3 * size * _sign(a.dy)),
        }
        for colour, wide in (("white", size // 3 + 3), (MARK, size // 4)):
            pen.rounded_rectangle(grown(box, wide // 2), size, outline=colour, width=wide)
            if type(action) in ends:
                end_x, end_y = ends[type(action)](action)
                pen.line((x, y, end_x, end_y), colour, wide)
                pen.ellipse((end_x - wide, end_y - wide, end_x + wide, end_y + wide), colour)
    return image


def numbered(frame: Frame, controls: Sequence[Token], hidden: Sequence[Token]) -> Image.Image:
    """Each control in a box, with its number on the top left corner. The `hidden` ones are painted over."""
    image = frame.image
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(image.width // 110, 11))
    for token in hidden:
        pen.rectangle(grown(token.box, 2), "black")
    for number, token in enumerate(controls):
        left, top, *_ = box = grown(token.box, 2)
        corner = max(left, 0), max(top, pen.textbbox((0, 0), "0", font)[3])
        pen.rectangle(box, outline=MARK)
        pen.rectangle(pen.textbbox(corner, str(number), font, "lb", stroke_width=1), MARK)
        pen.text(corner, str(number), "white", font, "lb")
    return image


def _sign(value: int) -> int:
    return (value > 0) - (value < 0)
