"""A step's pictures, for the review panel."""

from memw_nb.display import jpeg_url
from memw_nb.errors import FormatError
from memw_nb.sessions import marking
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Step


def picture(frame: Frame) -> dict[str, str]:
    try:
        return {"url": jpeg_url(frame.image, 1280)}
    except FormatError as error:
        return {"error": str(error)}


def close_up(step: Step) -> str:
    """As an address, or "" if the picture is lost."""
    try:
        return jpeg_url(marking.close_up(step.before, step.action, step.after), marking.CLOSE_UP[0])
    except FormatError:
        return ""
