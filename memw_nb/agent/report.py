"""A run explains itself: in a notebook, as a table, and as one HTML page."""

import io
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from memw_nb.agent.history import History, RunStep
from memw_nb.display import card, counted, strip
from memw_nb.errors import FormatError
from memw_nb.files import write_atomically
from memw_nb.memory.hits import captions_of
from memw_nb.sessions.actions import Action, Pointed
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.markers import close_up

if TYPE_CHECKING:
    import pandas as pd


class Reported(Protocol):
    task: str
    status: str
    reason: str
    steps: History

    @property
    def downloads(self) -> list[Path]: ...


MOST_CARDS, PICTURE_WIDTH = 30, 640
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>body {{font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em}}
section {{border-top: 1px solid #8886; padding: 0.8em 0}}
summary {{cursor: pointer}} div {{display: flex; gap: 10px}}
figure {{flex: 1; max-width: 640px; margin: 0; font-size: 12px}}
figure svg {{border: 1px solid #8886}} circle {{fill: none; stroke: #eb1e5a; stroke-width: 0.4%}}</style>
</head><body><svg width="0" height="0"><defs>{pictures}</defs></svg><h1>{title}</h1>{verdict}{sections}</body></html>
"""


def caption(step: RunStep) -> str:
    """A step in words, after the number of its line. A handler's step, and a policy's own, have none."""
    return f"{step.line}. {step.words}" if step.line else step.words


def table(run: Reported) -> "pd.DataFrame":
    import pandas as pd

    columns, timings = ["words", "policy", "verified", "fault", "why"], ["look", "decide", "act", "wait"]
    rows = [[*(getattr(step, name) for name in columns), *map(step.timings.get, timings)] for step in run.steps]
    frame = pd.DataFrame(rows, columns=["action", *columns[1:], *timings])
    frame.insert(0, "line", pd.array([step.line or None for step in run.steps], "Int64"))
    return frame


def summary(run: Reported) -> str:
    cards = [
        card(partial(close_up, s.before, s.action, s.after), caption(s), s.why, *filter(None, [s.fault]))
        for s in run.steps[-MOST_CARDS:]
    ]
    cards += [card(run.steps[-1].after, "the last screen", width=450)] if run.steps else []
    return _verdict(run) + strip(f"{run.task}: {counted(len(run.steps), 'step')}", cards)


def save(run: Reported, path: Path, last: Frame | None) -> Path:
    """Write a run as one HTML page, which has each distinct screen once."""
    shown = [
        frame for step in run.steps for frame in (step.before, step.after, *(h.step.before for h in step.recalled))
    ]
    frames = list(dict.fromkeys([*shown, *filter(None, [last])]))
    with ThreadPoolExecutor() as pool:
        pictures = "".join(pool.map(_definition, frames))
    sections = [_section(step) for step in run.steps]
    if last:
        sections.append(f"<section><b>The last screen</b>{_figure(last, None, '')}</section>")
    page = PAGE.format(title=escape(run.task), verdict=_verdict(run), pictures=pictures, sections="".join(sections))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, page.encode(errors="replace"))
    return path


def _definition(frame: Frame) -> str:
    try:
        image, data = frame.image, io.BytesIO()
    except FormatError as error:
        return f'<text id="s{escape(frame.key)}" y="40" font-size="30">{escape(str(error))}</text>'
    image.reduce(max(1, round(image.width / PICTURE_WIDTH))).save(data, "WEBP", quality=70, method=0)
    source, (width, height) = f"data:image/webp;base64,{b64encode(data.getvalue()).decode()}", frame.size
    return f'<image id="s{escape(frame.key)}" width="{width}" height="{height}" href="{source}"/>'


def _figure(frame: Frame, action: Action | None, words: str) -> str:
    radius = frame.size[0] // 40
    ring = f'<circle cx="{action.x}" cy="{action.y}" r="{radius}"/>' if isinstance(action, Pointed) else ""
    picture = '<svg viewBox="0 0 {} {}">'.format(*frame.size) + f'<use href="#s{escape(frame.key)}"/>{ring}</svg>'
    return f"<figure>{picture}<figcaption>{escape(words)}</figcaption></figure>"


def _verdict(run: Reported) -> str:
    files = "".join(f"\nDownloaded: {path}" for path in run.downloads)
    return f'<p style="white-space:pre-wrap"><b>{escape(run.status)}</b>: {escape(run.reason + files)}</p>'


def _section(step: RunStep) -> str:
    outcome = {True: "as expected", False: f"not as expected: {step.fault}", None: "not checked"}[step.verified]
    screens = _figure(step.before, step.action, f"Before. {step.policy}: {step.why}")
    screens += _figure(step.after, None, f"After: {outcome} {' '.join(map(repr, step.changes[:6]))}")
    timings = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in step.timings.items())
    recalled = "".join(_figure(hit.step.before, hit.step.action, ", ".join(captions_of(hit))) for hit in step.recalled)
    return (
        f"<section><b>{escape(caption(step))}</b><div>{screens}</div><p>{timings}</p>"
        f"<details><summary>{len(step.recalled)} recalled</summary><div>{recalled}</div></details></section>"
    )
