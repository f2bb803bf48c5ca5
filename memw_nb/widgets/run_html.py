"""A run's status, next action and steps as HTML. ipywidgets sanitises nothing, so every text is escaped here."""

from collections.abc import Sequence
from html import escape

from memw_nb.agent.working import Proposal, RunStep

MAX_STEPS = 200
_TEXT = "line-height:1.45;overflow-wrap:anywhere"
_FAINT = "color:var(--jp-ui-font-color2,#666)"
_BLUE, _GREEN, _AMBER, _RED, _GREY = "#1976d2", "#2e7d32", "#b45f06", "#c62828", "#687078"
_STATUS_COLOURS = {"running": _BLUE, "done": _GREEN, "needs_approval": _AMBER, "stuck": _AMBER, "error": _RED}


def heading(task: str, status: str) -> str:
    pill = f"background:{_STATUS_COLOURS.get(status, _GREY)};color:#fff;border-radius:10px;padding:2px 10px"
    words = escape(status.replace("_", " "))
    return f'<span role="status" style="{pill};margin-right:8px">{words}</span><b>{escape(task)}</b>'


def next_action(proposal: Proposal) -> str:
    what = f'<b style="font-size:15px">Next: {escape(str(proposal))}</b>'
    return f'<div style="{_TEXT}">{what}<div style="{_FAINT}">{escape(proposal.why)}</div></div>'


def notice(text: str, status: str) -> str:
    style = f"{_TEXT};border-left:3px solid {_STATUS_COLOURS.get(status, _GREY)};padding:4px 8px;background:#8882"
    role = "alert" if status == "error" else "note"
    return f'<div role="{role}" style="{style};margin-top:6px;white-space:pre-wrap">{escape(text)}</div>'


def step_list(steps: Sequence[RunStep]) -> str:
    """The latest first, so that it is in view. Numbers are positions in `run.steps`."""
    items = "".join(_step(step) for step in reversed(steps[-MAX_STEPS:]))
    return f'<ol reversed start="{len(steps) - 1}" style="{_TEXT};margin:0;padding-left:2.4em">{items}</ol>'


def _step(step: RunStep) -> str:
    tick = ' <span style="color:var(--jp-success-color1,green)">✓</span>' if step.verified else ""
    fault = f'<div style="color:var(--jp-error-color1,red)">{escape(step.fault)}</div>' if step.fault else ""
    return f'<li title="{escape(step.why)}">{escape(step.words)}{tick}{fault}</li>'
