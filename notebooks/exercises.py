"""The check that follows each exercise. Keep this file beside the notebooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

from IPython.display import display

RIGHT, NOT_YET = "Right.", "Not yet."


@contextmanager
def check(lesson_learnt: str) -> Iterator[None]:
    """Show `lesson_learnt` if the block's assertions hold, and else the first one's hint. Run All goes on."""
    try:
        yield
    except AssertionError as hint:
        _say(NOT_YET, str(hint), "#e69f00")
    except Exception as error:
        _say(NOT_YET, f"Trying your answer gave {type(error).__name__}: {error}", "#e69f00")
    else:
        _say(RIGHT, lesson_learnt, "#009e73")


def _say(verdict: str, text: str, colour: str) -> None:
    style = f"border-left:4px solid {colour};background:{colour}22;padding:6px 10px;white-space:pre-wrap"
    html = f'<div style="{style}"><b>{verdict}</b> {escape(text)}</div>'
    display({"text/plain": f"{verdict} {text}", "text/html": html}, raw=True)
