"""Handlers: what clears a pop-up away, in any task and over any screen. And like dialogs of other programs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from memw_nb.memory.episodes import CORRECTION, SHOWN, Episode
from memw_nb.memory.experience import FIRST, LEAST_VALUE, Experience
from memw_nb.perception.boxes import holds
from memw_nb.perception.locate import Search
from memw_nb.perception.matching import match
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.acts import Act
from memw_nb.routines.examples import Example
from memw_nb.routines.observation import Observation
from memw_nb.routines.vocabulary import ACKNOWLEDGING, COMMITTING, DECLINING, DESTRUCTIVE, dialog_text, says
from memw_nb.sessions.actions import Action, Click, Key

LEAST_SHARED = 0.4
"""Of the words of two programs' dialogs, for them to be alike."""


def dismissal(experience: Experience, screen: Screen, window: Token) -> tuple[Act, Action] | None:
    """A remembered step that closed this dialog or notification and did nothing more, aimed at today's screen."""
    here = only_window(screen, window, screen)
    taught = [fix for fix in experience.corrections()[::-1] if fix.role == FIRST]
    for step in {step.id: step for step in taught + experience.shown_near(screen)}.values():
        popup = closed_by(step) if not step.failed and step.value >= LEAST_VALUE else None
        if popup is None or step.action is None or not _only_dismisses(step, popup):
            continue
        there, act = only_window(step.before, popup, screen), Act(Example(step, step.action, step.after))
        if not match(there, here).same:
            continue
        if isinstance(step.action, Key):
            return act, step.action
        if isinstance(step.action, Click) and (point := Search(there, here).find(act.example.point)):
            return act, replace(step.action, x=point[0], y=point[1])
    return None


def interrupts(handler: Act, screen: Screen, start: Screen) -> Click | None:
    """A demonstrated interruption: its button is here, with some of its words, and none of them was at the start."""
    control = handler.example.control
    shared = (handler.example.before.phrases.fixed & screen.phrases.fixed) - start.phrases.fixed
    button = control and len(shared) > 2 and not start.find(control.text) and screen.find(control.text)
    return Click(*button.point) if button else None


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


def clears_notification(step: Example) -> bool:
    """By its cross, or by a word such as "Dismiss". Another day has no such notification."""
    popup, control = closed_by(step.step), step.control
    if not (popup and control and step.after and "notification" in popup.flags):
        return False
    is_closer = says(control.text, DECLINING) if control.text else control.kind == "icon"
    return bool(is_closer) and match(step.before, step.after).same


def open_windows(screen: Screen) -> list[str]:
    return [token.text for token in screen.tokens if token.kind == "window"]


def is_new_dialog(before: Screen, after: Screen) -> bool:
    return after.dialog is not None and (before.dialog is None or before.dialog.text != after.dialog.text)


def is_form(screen: Screen) -> bool:
    return any(token.kind == "field" and token.text and "behind" not in token.flags for token in screen.tokens)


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


def only_window(screen: Screen, window: Token, like: Screen) -> Screen:
    """A screen of one window's tokens, so that what is behind it does not count."""
    passing = "notification" in window.flags
    inside = [t for t in screen.tokens if t.kind != "window" and holds(window.box, t.point)]
    own = [replace(t, flags=t.flags - {"notification"}) for t in inside if ("notification" in t.flags) == passing]
    return Screen(screen.frame, tuple(own), like.embedding)


class DialogObservation(Observation):
    """Sees only the dialog in front, and takes for the same any dialog of like title and like words."""

    def __init__(self, whole: Observation) -> None:
        super().__init__(self.view(whole.screen), whole.varying)
        self._title = _title_words(whole.screen)

    def view(self, remembered: Screen) -> Screen:
        return only_window(remembered, remembered.dialog, remembered) if remembered.dialog else remembered

    def is_same(self, remembered: Screen) -> bool:
        here, there = self.screen.phrases.fixed, self.view(remembered).phrases.fixed
        return bool(self._title & _title_words(remembered)) and len(here & there) >= LEAST_SHARED * len(here | there)

    def fits(self, remembered: Screen) -> bool:
        return self.is_same(remembered)


def like_dialogs(experience: Experience, dialog: DialogObservation, whole: Observation) -> Iterator[list[Episode]]:
    """The steps that a person took in a like dialog of another program, until it closed."""
    near = [step for step in experience.shown_near(whole.screen) if step.kind == SHOWN and dialog.is_same(step.before)]
    for session, first in {step.session: step for step in sorted(near, key=lambda s: -s.position)}.items():
        steps = experience.session(session)
        earlier = takewhile(lambda s: dialog.is_same(s.before), [s for s in steps if s.position < first.position][::-1])
        later = takewhile(lambda s: dialog.is_same(s.before), [s for s in steps if s.position >= first.position])
        stretch = [*list(earlier)[::-1], *later]
        closes = stretch[-1].after is not None and not dialog.is_same(stretch[-1].after)
        sound = all(step.action and not step.failed and step.value >= LEAST_VALUE for step in stretch)
        if closes and sound and not any(whole.fits(step.before) for step in stretch):
            yield stretch


def _title_words(screen: Screen) -> set[str]:
    return set(split_words(screen.dialog.text)[0]) if screen.dialog else set()
