"""Dismissing a pop-up the way that it was dismissed once, in any task and over any screen."""

from dataclasses import replace

from memw_nb.agent.plan import FIRST, LEAST_VALUE, shown_near
from memw_nb.agent.sight import Sight
from memw_nb.agent.wording import ACKNOWLEDGING, COMMITTING, DECLINING, DESTRUCTIVE, dialog_text, says
from memw_nb.memory.episodes import CORRECTION, Episode
from memw_nb.memory.memory import Memory
from memw_nb.perception.boxes import holds
from memw_nb.perception.locate import Search
from memw_nb.perception.matching import match
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at
from memw_nb.perception.tokens import Token
from memw_nb.sessions.actions import Action, Click, Key


def dismissal(memory: Memory, sight: Sight, window: Token) -> tuple[Episode, Action] | None:
    """A remembered step that closed this dialog or notification and did nothing more, aimed at today's screen."""
    here = only_window(sight.screen, window, sight.screen)
    for step in _candidates(memory, sight.screen):
        if (popup := closed_by(step)) is None or not _only_dismisses(step, popup):
            continue
        there = only_window(step.before, popup, sight.screen)
        if not match(there, here).same:
            continue
        if isinstance(step.action, Key):
            return step, step.action
        if isinstance(step.action, Click) and (point := Search(there, here).find((step.action.x, step.action.y)).point):
            return step, replace(step.action, x=point[0], y=point[1])
    return None


def closed_by(step: Episode) -> Token | None:
    """The dialog or notification that a step closed."""
    action, before, after = step.action, step.before, step.after
    if after is None or not isinstance(action, Click | Key):
        return None
    popups = [*notifications(before), *([before.dialog] if before.dialog else [])]
    aimed = [
        p for p in popups if (holds(p.box, (action.x, action.y)) if isinstance(action, Click) else "modal" in p.flags)
    ]
    return aimed[0] if aimed and aimed[0].text not in open_windows(after) else None


def open_windows(screen: Screen) -> list[str]:
    return [token.text for token in screen.tokens if token.kind == "window"]


def is_new_dialog(before: Screen, after: Screen) -> bool:
    return after.dialog is not None and (before.dialog is None or before.dialog.text != after.dialog.text)


def is_form(screen: Screen) -> bool:
    return any(token.kind == "field" and token.text and "behind" not in token.flags for token in screen.tokens)


def is_in_notification(screen: Screen, action: Action) -> bool:
    return isinstance(action, Click) and any(holds(n.box, (action.x, action.y)) for n in notifications(screen))


def notifications(screen: Screen) -> list[Token]:
    return [token for token in screen.tokens if token.kind == "window" and "notification" in token.flags]


def _only_dismisses(step: Episode, popup: Token) -> bool:
    """Save closes a dialog too, but was meant for its own task."""
    action, text = step.action, dialog_text(step.before)
    control = control_at(step.before, (action.x, action.y)) if isinstance(action, Click) else None
    label = control.text if control else ""
    if says(label, DESTRUCTIVE + COMMITTING):
        return False
    if (
        "notification" in popup.flags
        or says(label, DECLINING)
        or (isinstance(action, Key) and action.parts[0] in ("esc", "escape"))
    ):
        return True
    if (
        control is not None
        and control.kind == "icon"
        and control.box[1] - popup.box[1] < 0.3 * (popup.box[3] - popup.box[1])
    ):
        return True  # the cross in its corner
    vouched = step.kind == CORRECTION or says(label, ACKNOWLEDGING) is not None
    return vouched and not is_form(step.before) and not says(text, DESTRUCTIVE)


def _candidates(memory: Memory, screen: Screen) -> list[Episode]:
    corrections = memory._episodes("kind = ? AND role = ?", CORRECTION, FIRST)[::-1]
    steps = {step.id: step for step in corrections + shown_near(memory, screen)}
    return [step for step in steps.values() if not step.failed and step.value >= LEAST_VALUE]


def only_window(screen: Screen, window: Token, like: Screen) -> Screen:
    """A screen of one window's tokens, so that what is behind it does not count."""
    passing = "notification" in window.flags
    inside = [t for t in screen.tokens if t.kind != "window" and holds(window.box, t.point)]
    own = [replace(t, flags=t.flags - {"notification"}) for t in inside if ("notification" in t.flags) == passing]
    return Screen(screen.frame, tuple(own), like.embedding)
