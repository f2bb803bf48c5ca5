"""A run explains itself: in a notebook, as a table, and as one HTML page."""

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from memw_nb.agent.marking import marked
from memw_nb.agent.working import History, RunStep
from memw_nb.display import card, strip
from memw_nb.files import write_atomically
from memw_nb.sessions.frame import Frame

if TYPE_CHECKING:
    import pandas as pd


class Reported(Protocol):
    task: str
    status: str
    reason: str
    steps: History

    @property
    def downloads(self) -> list[Path]: ...


MOST_CARDS = 30
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>body {{font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em}}
section {{border-top: 1px solid #8886; padding: 0.8em 0}}
summary {{cursor: pointer}} img {{border: 1px solid #8886}}</style>
</head><body><h1>{title}</h1>{verdict}{sections}</body></html>
"""


def table(run: Reported) -> "pd.DataFrame":
    import pandas as pd

    columns, timings = ["words", "policy", "verified", "fault", "why"], ["look", "decide", "act", "wait"]
    rows = [[*(getattr(step, name) for name in columns), *map(step.timings.get, timings)] for step in run.steps]
    return pd.DataFrame(rows, columns=["action", *columns[1:], *timings])


def summary(run: Reported) -> str:
    cards = [
        card(marked(step.before, step.action), f"{i}. {step.words}", step.why, *filter(None, [step.fault]), width=180)
        for i, step in list(enumerate(run.steps))[-MOST_CARDS:]
    ]
    cards += [card(run.steps[-1].after.image, "the last screen", width=180)] if run.steps else []
    return _verdict(run) + strip(f"{run.task}: {len(run.steps)} steps", cards)


def save(run: Reported, path: Path, last: Frame | None) -> Path:
    sections = [_section(i, step) for i, step in enumerate(run.steps)]
    if last:
        sections.append(f"<section>{strip('The last screen', [card(last.image, width=640)])}</section>")
    page = PAGE.format(title=escape(run.task), verdict=_verdict(run), sections="".join(sections))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, page.encode(errors="replace"))
    return path


def _verdict(run: Reported) -> str:
    files = "".join(f"\nDownloaded: {path}" for path in run.downloads)
    return f'<p style="white-space:pre-wrap"><b>{escape(run.status)}</b>: {escape(run.reason + files)}</p>'


def _section(number: int, step: RunStep) -> str:
    outcome = {True: "as expected", False: f"not as expected: {step.fault}", None: "not checked"}[step.verified]
    screens = [
        card(marked(step.before, step.action), "Before", f"{step.policy}: {step.why}", width=480),
        card(step.after.image, f"After: {outcome}", " ".join(map(repr, step.changes[:6])), width=480),
    ]
    timings = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in step.timings.items())
    recalled = strip("", [hit._card(180) for hit in step.recalled])
    return (
        f"<section>{strip(f'{number}. {step.words}', screens)}<p>{timings}</p>"
        f"<details><summary>{len(step.recalled)} recalled</summary>{recalled}</details></section>"
    )
