"""The guard: which actions need a person's approval, and which have it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from memw_nb.agent.plan import shown_near
from memw_nb.agent.sight import Sight
from memw_nb.agent.wording import DECLINING, dialog_text, says
from memw_nb.memory.episodes import RUN, Episode
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at, control_key
from memw_nb.perception.text import figures, plain
from memw_nb.sessions.actions import Action, Click, Drag, Key, Open, Scroll, Type, Wait, action_to_dict

DESTRUCTIVE_KEYS = ({"delete"}, {"del"}, {"shift", "delete"}, {"command", "backspace"}, {"ctrl", "enter"})
HARMLESS_KEYS = {"esc", "escape", "tab", "shift", "left", "right", "up", "down"}
ENTER = {"enter", "return", "space"}


class Deed(NamedTuple):
    """With a state, the key of an approval."""

    control: str
    action: str
    numbers: tuple[str, ...] = ()
    """Those in the control's label, as they are written: to approve "Pay 10.50" is not to approve "Pay 1050"."""


def deed(action: Action, screen: Screen) -> Deed:
    if isinstance(action, Type):
        return Deed("", f"type {{{action.name}}}" if action.name and not _enters(action) else f"type {action.text!r}")
    if isinstance(action, Key):
        return Deed("", "press " + "+".join(action.parts))
    if isinstance(action, Open):
        return Deed("", str(action))
    if isinstance(action, Scroll | Wait):
        return Deed("", type(action).__name__.lower())
    ends = [(action.x, action.y), *([(action.to_x, action.to_y)] if isinstance(action, Drag) else [])]
    numbers = tuple(number for point in ends if (token := control_at(screen, point)) for number in figures(token.text))
    return Deed(" to ".join(control_key(screen, point) for point in ends), str(action).split()[0], numbers)


def _has_numbers(screen: Screen, done: Deed) -> bool:
    """A stored approval has its control's label in plain form only, and its screen has the label as it was written."""
    labels = [[t.text for t in screen.tokens if plain(t.text) == key] for key in done.control.split(" to ")]
    return all(len(set(map(str, map(figures, same)))) <= 1 for same in labels) and done.numbers == tuple(
        number for same in labels for label in same[:1] for number in figures(label)
    )


def _enters(action: Action) -> bool:
    if isinstance(action, Key):
        return bool(ENTER.intersection(action.parts))
    return isinstance(action, Type) and any(char in action.text for char in "\r\n")


def danger(action: Action, screen: Screen, words: Iterable[str]) -> str | None:
    """Why an action looks destructive."""
    words = list(words)
    asked = says(dialog_text(screen), words)
    if isinstance(action, Click | Drag):
        token = control_at(screen, (action.to_x, action.to_y) if isinstance(action, Drag) else (action.x, action.y))
        if token is None or token.kind == "field" or token.flags & {"title", "heading"}:
            return None
        if word := says(token.text, words):
            return f"{token.text!r} looks destructive ({word})"
        agrees = token.text and token.kind != "checkbox" and not says(token.text, DECLINING)
        return f"{token.text!r} answers a dialog that says {asked!r}" if asked and agrees else None
    if isinstance(action, Key) and set(action.parts) in DESTRUCTIVE_KEYS and words:
        return f"{action.keys} can delete or send"
    if not isinstance(action, Key | Type) or (isinstance(action, Key) and HARMLESS_KEYS.issuperset(action.parts)):
        return None
    has_field = any(token.kind == "field" and "behind" not in token.flags for token in screen.tokens)
    if asked and (_enters(action) or not has_field or (isinstance(action, Key) and "alt" in action.parts)):
        return f"keys can answer a dialog that says {asked!r}"
    chosen = [t for t in screen.tokens if t.kind == "button" or "highlighted" in t.flags]
    risky = next((t for t in chosen if not t.flags & {"behind", "disabled"} and says(t.text, words)), None)
    return f"it can press {risky.text!r}" if risky and _enters(action) else None


class Guard:
    def __init__(self, memory: Memory, words: Iterable[str], learn: bool, given: list[tuple[Screen, Deed]]) -> None:
        """`given` holds the approvals of an agent that does not write them to its memory."""
        self._memory, self._words, self._learn = memory, tuple(words), learn
        self._unsaved = given

    def objection(self, action: Action, sight: Sight, source: Episode | None, doubt: str | None) -> str | None:
        """Why an action needs approval; None if it needs none, or has it. `source` is the step that it follows."""
        reason = "; ".join(filter(None, [danger(action, sight.screen, self._words), doubt])) or None
        if isinstance(action, Open) and action.origin and action.origin not in self._origins():
            reason = f"{action.origin} was never opened in a demonstration"
        if source is None:
            source = self._copied_from(action)
        if reason is None and source is not None and not source.trusted and not isinstance(action, Wait):
            reason = f"it comes from a session of {source.task!r} that is not trusted"
        return None if reason is None or self._is_approved(action, sight, source) else reason

    def approve(self, action: Action, screen: Screen) -> None:
        done = deed(action, screen)
        if not self._learn:
            self._unsaved.append((screen, done))
        else:
            frame_id = self._memory._keep(screen.frame)
            with self._memory._store.writing() as db:
                db.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", (frame_id, *done[:2]))

    def _is_approved(self, action: Action, sight: Sight, source: Episode | None) -> bool:
        done, store = deed(action, sight.screen), self._memory._store

        def shows(step: Episode) -> bool:
            return (
                step.trusted and step.kind != RUN and step.action is not None and deed(step.action, step.before) == done
            )

        if source is not None and shows(source) and sight.fits(source.before):
            return True
        rows = store.rows("SELECT frame FROM approvals WHERE control = ? AND action = ?", *done[:2])
        screens = [screen for row in rows if _has_numbers(screen := store.screen(row[0]), done)]
        screens += [screen for screen, given in self._unsaved if given == done]
        return any(map(sight.is_same, screens)) or any(
            shows(step) and sight.is_same(step.before) for step in shown_near(self._memory, sight.screen)
        )

    def _origins(self) -> set[str | None]:
        steps = self._memory._episodes("trusted AND kind != ? AND json_extract(action, '$.kind') = 'open'", RUN)
        return {step.action.origin for step in steps if isinstance(step.action, Open)}

    def _copied_from(self, action: Action) -> Episode | None:
        """A policy may hand on a recalled action as it is."""
        if not self._memory._store.one("SELECT 1 FROM sessions WHERE NOT trusted LIMIT 1"):
            return None
        same = self._memory._episodes("NOT trusted AND action = ?", json.dumps(action_to_dict(action)))
        return next(iter(same), None)
