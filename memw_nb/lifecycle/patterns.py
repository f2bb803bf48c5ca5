"""What steps have in common: a state, an action by its function, and the state that follows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from memw_nb.memory.steps import StoredStep
from memw_nb.memory.store import Store
from memw_nb.perception.boxes import area, holds
from memw_nb.perception.targets import action_in_words, checkbox_at, control_at
from memw_nb.perception.text import figures, plain
from memw_nb.perception.tokens import Token
from memw_nb.sessions.actions import Action, Click, Drag, Hover
from memw_nb.states.groups import refine
from memw_nb.states.names import name_groups

REGIONS = ["top left", "top", "top right"], ["left", "centre", "right"], ["bottom left", "bottom", "bottom right"]


class Pattern(NamedTuple):
    app: str | None
    start: str
    deed: str
    """The action in words that are equal for equal actions."""
    end: str | None

    @property
    def trigger(self) -> tuple[str | None, str, str]:
        return self.app, self.start, self.deed


class Patterns:
    """The patterns of some steps. Their states come from matching alone: UMAP would take longer than all the rest."""

    def __init__(self, store: Store, steps: Iterable[StoredStep]) -> None:
        ids = sorted({i for step in steps for i in (step.before_id, step.after_id) if i is not None})
        named = store.state_names()
        screens = [store.screen(i) for i in ids]
        groups = refine(screens, np.zeros(len(ids), int), [named.get(i) for i in ids]) if ids else []
        pairs = zip(groups, name_groups(groups), strict=True)
        self._states = {ids[member]: name for group, name in pairs for member in group.members}
        self._deeds: dict[tuple[int, Action | None], str] = {}

    def of(self, step: StoredStep) -> Pattern:
        if (key := (step.before_id, step.action)) not in self._deeds:
            self._deeds[key] = _deed(step)
        end = None if step.after_id is None else self._states[step.after_id]
        return Pattern(step.app, self._states[step.before_id], self._deeds[key], end)


def control(step: StoredStep) -> Token | None:
    if not isinstance(step.action, Click | Hover | Drag):
        return None
    point = step.action.x, step.action.y
    return checkbox_at(step.before, point) or control_at(step.before, point)


def region(step: StoredStep) -> str | None:
    """The ninth of its window in which the control stands."""
    if not isinstance(action := step.action, Click | Hover | Drag):
        return None
    screen, token = step.before, control(step)
    x, y = token.point if token else (action.x, action.y)
    windows = [t.box for t in screen.tokens if t.kind == "window" and "behind" not in t.flags and holds(t.box, (x, y))]
    left, top, right, bottom = min(windows, key=area, default=(0, 0, *screen.frame.size))
    row, column = np.clip([3 * (y - top) / max(bottom - top, 1), 3 * (x - left) / max(right - left, 1)], 0, 2)
    return REGIONS[int(row)][int(column)]


def wording(step: StoredStep) -> str:
    """An action by its function: "clicking the button *Save*"."""
    action, token = step.action, control(step)
    verb, _, rest = (action_in_words(action, step.before) if action else "wait").partition(" ")
    verb = "dragging" if verb == "drag" else f"{verb.removesuffix('e')}ing"
    if not isinstance(action, Click | Hover | Drag):
        return f"{verb} {rest}".strip()
    if isinstance(action, Click) and action.name:
        return f"{verb} {{{action.name}}}"
    if token is None or not token.text:
        return f"{verb} {f'an unlabelled {token.kind}' if token else 'a blank area'}"
    return f"{verb} the {token.kind} *{token.text}*"


def _deed(step: StoredStep) -> str:
    """A key that is equal for equal actions. A labelled control keeps its key wherever it moves."""
    words, token = wording(step), control(step)
    if not isinstance(step.action, Click | Hover | Drag) or getattr(step.action, "name", None):
        return words
    if token and token.text:
        return " ".join([words.split()[0], plain(token.text), *figures(token.text)])
    return f"{words} {region(step)}"
