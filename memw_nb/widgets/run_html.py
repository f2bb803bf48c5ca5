"""A run's next action, recalled memories and steps as HTML. Every text is escaped."""

import uuid
from collections.abc import Sequence
from html import escape

from memw_nb.agent.working import RunStep
from memw_nb.display import jpeg_url
from memw_nb.errors import FormatError
from memw_nb.memory.hits import Hit, action_of
from memw_nb.perception.screen import Screen
from memw_nb.routines.interpreter import Interpreter
from memw_nb.routines.routine import Line
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.marking import marked
from memw_nb.widgets.parts import line

MAX_STEPS = 200
THUMBNAIL_WIDTH = 240


def with_value(words: str, action: Action | None) -> str:
    """An action's words name a parameter; this adds what will be typed for it."""
    if not isinstance(action, Type) or not action.name:
        return words
    return f"{words}, a secret" if action.secret else f"{words} = {action.text!r}"


def decision(title: str, policy: str, why: str) -> str:
    return line(title, "next") + line(why if why.startswith(f"{policy}(") else f"{policy}: {why}", "quiet")


def recalled(hits: Sequence[Hit], followed: int | None) -> str:
    cards = "".join(_hit(hit, hit.id == followed) for hit in hits) or line("Nothing is recalled.", "quiet")
    return f'{line("Recalled", "head")}<div class="memw-hits">{cards}</div>'


def _hit(hit: Hit, followed: bool) -> str:
    words = f"{'failed: ' if hit.failed else ''}{action_of(hit)}"
    title = f"{words}\n{hit.task}, step {hit.position}" + ("\nThe action follows this memory." if followed else "")
    gauges = "".join(
        f'<div class="memw-gauge">{name} {share:.2f}<i style="--memw-share:{share:.0%}"></i></div>'
        for name, share in (("score", hit.score), ("value", hit.value))
    )
    return (
        f'<div class="{"memw-followed" if followed else ""}" title="{escape(title)}">'
        f'<img alt="" src="{_thumbnail(hit._screen, hit.step.action, THUMBNAIL_WIDTH)}">'
        f"{line(words, 'line memw-fault' if hit.failed else 'line')}{gauges}</div>"
    )


def _thumbnail(screen: Screen, action: Action | None, width: int) -> str:
    try:
        return jpeg_url(screen.window_image(marked(screen.frame, action)), width)
    except FormatError:
        return ""


def expected(interpreter: Interpreter) -> str:
    """The demonstration's screen: after the step that is in doubt, or else before the one that is due."""
    if (due := interpreter.due) is None:
        return ""
    example, name = due.act.example, f"memw-{uuid.uuid4().hex}"
    after = example.after if interpreter.place.pending else None
    title = f"Expected {'after' if after else 'before'}: {due.act}"
    picture = _thumbnail(after, None, 1280) if after else _thumbnail(example.before, example.action, 1280)
    return (
        f'{line(title, "head memw-line")}<img popover id="{name}" alt="The expected screen" src="{picture}">'
        f'<button popovertarget="{name}" aria-label="Enlarge the expected screen"></button>'
    )


def place(interpreter: Interpreter, is_done: bool) -> str:
    """What has been read, and the routine from just before the step that is due."""
    learnt, due = interpreter.routine, None if is_done else interpreter.due
    lines = learnt.lines(interpreter.place.path or learnt.best_path)
    at = next((i for i, each in enumerate(lines) if due and each.step == due.act.shown.id), None)
    read = "".join(
        line(f"{name} = {repr(value) if isinstance(value, str) else f'a table of {len(value)} rows'}", "line")
        for name, value in interpreter.readings.items()
    )
    return (read and line("Read", "head") + read) + routine(lines, at, max((at or 0) - 1, 0), checks=False)


def routine(lines: list[Line], at: int | None = None, first: int = 0, checks: bool = True) -> str:
    items = "".join(
        f"<li{' aria-current=step' * (i == at)}>{escape(each.action)}"
        f"{line(f'then {each.then}', 'quiet') if each.then and (checks or i == at) else ''}</li>"
        for i, each in enumerate(lines[first : first + MAX_STEPS], first)
    )
    return items and f'{line("Routine", "head")}<ol class="memw-routine" start="{first + 1}">{items}</ol>'


def history(steps: Sequence[RunStep], shown: int | None) -> str:
    """The latest first, so that it is in view. Numbers are positions in `run.steps`."""
    items = "".join(_step(step, i == shown) for i, step in reversed(list(enumerate(steps))[-MAX_STEPS:]))
    listed = f'<ol class="memw-history" reversed start="{len(steps) - 1}">{items}</ol>'
    return line("Working memory", "head") + (listed if steps else line("No steps yet.", "quiet"))


def _step(step: RunStep, shown: bool) -> str:
    tick = ' <span class="memw-tick">✓</span>' if step.verified else ""
    who = ' <span class="memw-quiet">by you</span>' if step.policy == "person" else ""
    opening = f'<li title="{escape(step.why)}"{" aria-current=step" if shown else ""}>'
    fault = line(step.fault, "fault") if step.fault else ""
    return f"{opening}{escape(with_value(step.words, step.action))}{tick}{who}{fault}</li>"
