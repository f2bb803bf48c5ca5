"""A run's next action, recalled memories and steps as HTML. Every text is escaped."""

import uuid
from collections.abc import Sequence
from html import escape

import pandas as pd

from memw_nb.agent.history import Proposal, RunStep
from memw_nb.agent.loop import Loop
from memw_nb.display import jpeg_url
from memw_nb.errors import FormatError
from memw_nb.memory.hits import Hit, action_of, screen_of_hit
from memw_nb.perception.screen import Screen
from memw_nb.routines.language.routine import Routine, lines_of, outline
from memw_nb.routines.language.syntax import Do
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.markers import marked
from memw_nb.widgets.panel import line

MAX_STEPS, MAX_ROWS = 200, 50
THUMBNAIL_WIDTH = 240
BUTTONS = {
    "call run.accept()": "press Accept",
    "with run.correct(action)": "on the picture",
    "with run.skip()": "with Skip step",
    "call run.skip()": "press Skip step",
    "run.approve() clicks": "Approve clicks",
}
"""What a run's reason advises in a cell, and the same in the panel."""


def with_buttons(reason: str) -> str:
    for call, button in BUTTONS.items():
        reason = reason.replace(call, button)
    return reason


def words_of(move: Proposal | RunStep) -> str:
    """An action's words name a parameter; this adds what is typed for it."""
    words, action = move.words if isinstance(move, RunStep) else str(move), move.action
    if not isinstance(action, Type) or not action.name:
        return words
    return f"{words}, a secret" if action.secret else f"{words} = {action.text!r}"


def decision(title: str, move: Proposal | RunStep) -> str:
    why = move.why if move.why.startswith(f"{move.policy}(") else f"{move.policy}: {move.why}"
    return line(f"{title}: {words_of(move)}", "next") + line(why, "quiet")


def recalled(move: Proposal | RunStep | None) -> str:
    cards = "".join(_hit(hit, hit.id == move.source) for hit in move.recalled) if move else ""
    return f'{line("Recalled", "head")}<div class="memw-hits">{cards or line("Nothing is recalled.", "quiet")}</div>'


def _hit(hit: Hit, followed: bool) -> str:
    words = f"{'failed: ' if hit.failed else ''}{action_of(hit)}"
    title = f"{words}\n{hit.task}, step #{hit.id}" + ("\nThe action follows this memory." if followed else "")
    gauges = "".join(
        f'<div class="memw-row memw-quiet">{name}&nbsp;{share:.2f}<meter value="{share}"></meter></div>'
        for name, share in (("score", hit.score), ("value", hit.value))
    )
    return (
        f'<div class="{"memw-followed" if followed else ""}" title="{escape(title)}">'
        f'<img alt="" src="{_thumbnail(screen_of_hit(hit), hit.step.action, THUMBNAIL_WIDTH)}">'
        f"{line(words, 'line memw-fault' if hit.failed else 'line')}{gauges}</div>"
    )


def _thumbnail(screen: Screen, action: Action | None, width: int) -> str:
    try:
        return jpeg_url(screen.window_image(marked(screen.frame, action)), width)
    except FormatError:
        return ""


def expected(loop: Loop) -> str:
    """The demonstration's screen: after the step that is in doubt, or else before the one that is due."""
    if (due := loop.interpreter.due) is None or (event := loop.known.event_of(due)) is None:
        return ""
    after, name = event.after if loop.interpreter.place.head.sent else None, f"memw-{uuid.uuid4().hex}"
    title = f"Expected {'after' if after else 'before'}: {due}"
    picture = _thumbnail(after, None, 1280) if after else _thumbnail(event.before, event.acts[0].action, 1280)
    return (
        f'{line(title, "head memw-line")}<img popover id="{name}" alt="The expected screen" src="{picture}">'
        f'<button popovertarget="{name}" aria-label="Enlarge the expected screen"></button>'
    )


def place(loop: Loop, is_done: bool) -> str:
    """What has been read, what corrections have changed, and the routine from just before the line that is due."""
    own, todo = loop.interpreter.routine, () if is_done else loop.interpreter.place.todo
    readings = {n: repr(v) if isinstance(v, str) else v for n, v in loop.interpreter.place.readings.items()}
    read = "".join(f'<div class="memw-rows">{escape(n)} = {value_html(v, True)}</div>' for n, v in readings.items())
    changes = [row for row in own.diff(loop.known.routine).splitlines() if row[0] in "+-"]
    learnt = line("Learnt from your corrections", "head") + line("\n".join(changes), "code") if changes else ""
    at = next((each.line.number for each in todo if each.line.number), 0)
    return (read and line("Read", "head") + read) + routine(own, at) + learnt


def value_html(value: object, is_open: bool = False) -> str:
    """A text or a table that a run has read."""
    if isinstance(value, pd.DataFrame):
        table = value.head(MAX_ROWS).to_html(index=False, border=0)
        return f"<details{' open' * is_open}><summary>a table of {len(value)} rows</summary>{table}</details>"
    return "" if pd.isna(value) else f'<span title="{escape(str(value))}">{escape(str(value))}</span>'


def routine(shown: Routine, at: int = 0) -> str:
    """Its lines under their numbers. With `at`, that line is marked, and only the one before it is kept above it."""
    rows = list(outline(lines_of(shown)))
    first = next((i for i, (_, each) in enumerate(rows) if at and each and each.number == at - 1), 0)
    items = ""
    for text, each in rows[first : first + MAX_STEPS]:
        number, effect = each.number if each else 0, each.effect if isinstance(each, Do) else ""
        is_due = bool(at) and number == at
        items += _item(number, escape(text) + (line(effect, "quiet") if effect and (is_due or not at) else ""), is_due)
    return items and f'{line("Routine", "head")}<ol class="memw-routine">{items}</ol>'


def history(steps: Sequence[RunStep], shown: int | None) -> str:
    """A run's steps as HTML, the latest first so that it is in view, each with the number of its line."""
    items = ""
    for i, step in reversed(list(enumerate(steps))[-MAX_STEPS:]):
        marks = ' <span class="memw-tick">✓</span>' if step.verified else ""
        marks += ' <span class="memw-quiet">by you</span>' if step.policy == "person" else ""
        marks += line(step.fault, "fault") if step.fault else ""
        items += _item(step.line, escape(words_of(step)) + marks, i == shown, step.why)
    return line("Working memory", "head") + (f'<ol class="memw-history">{items}</ol>' if steps else "No steps yet.")


def _item(number: int | None, html: str, is_current: bool, title: str = "") -> str:
    value = f' value="{number}"' if number else ""
    return f'<li title="{escape(title)}"{value}{" aria-current=step" * is_current}>{html}</li>'
