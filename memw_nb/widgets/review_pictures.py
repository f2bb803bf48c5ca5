"""A step's pictures, for the review panel."""

from PIL import ImageChops

from memw_nb.agent.marking import marked
from memw_nb.display import jpeg_url
from memw_nb.errors import FormatError
from memw_nb.sessions.actions import Pointed
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Step

CLOSE_UP = 330, 135


def picture(frame: Frame) -> dict[str, str]:
    try:
        return {"url": jpeg_url(frame.image, 1280)}
    except FormatError as error:
        return {"error": str(error)}


def close_up(step: Step) -> str:
    """Where the step pointed, or else what it changed: a whole screen says nothing at this size. "" if it is lost."""
    try:
        image = marked(step.before, step.action)
        if isinstance(step.action, Pointed):
            x, y = step.action.x, step.action.y
        else:
            before, image = image, step.after.image if step.after else image
            if before.size != image.size or not (changed := ImageChops.difference(before, image).getbbox()):
                return jpeg_url(image, CLOSE_UP[0])
            x, y = (changed[0] + changed[2]) // 2, (changed[1] + changed[3]) // 2
    except FormatError:
        return ""
    width, height = map(min, CLOSE_UP, image.size)
    left, top = min(max(x - width // 2, 0), image.width - width), min(max(y - height // 2, 0), image.height - height)
    return jpeg_url(image.crop((left, top, left + width, top + height)), CLOSE_UP[0])
