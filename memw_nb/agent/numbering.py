"""A screen with numbered controls, for a model that sees."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from memw_nb.perception.boxes import grown
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.markers import MARK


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
