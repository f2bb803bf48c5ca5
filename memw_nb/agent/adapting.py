"""A remembered action, aimed at today's screen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from memw_nb.agent.sight import Sight
from memw_nb.memory.episodes import Episode
from memw_nb.perception.boxes import holds
from memw_nb.perception.targets import control_at, token_at
from memw_nb.perception.text import same_value
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Pointed, Scroll, Type


class Aim(NamedTuple):
    action: Action | None
    why: str
    """What it is aimed at, or why it cannot be done."""


def aim(view: Episode, sight: Sight, params: Mapping[str, str]) -> Aim:
    action, search = view.action, sight.search(view.before)
    if isinstance(action, Type) and action.name and not action.secret:
        return Aim(replace(action, text=params.get(action.name, action.text)), "")
    if not isinstance(action, Pointed):
        return Aim(action, "")
    shown = (action.x, action.y)
    was = control_at(view.before, shown)
    called = params.get(action.name) if isinstance(action, Click) and action.name else None
    point, why = search.find(shown, None if not called or (was and same_value(was.text, called)) else called)
    if isinstance(action, Scroll):  # the wheel turns a pane, whichever of its rows is under the pointer
        x, y = point or search.alignment.guesses(shown)[0, 0]
        on_screen = holds((0, 0, *sight.screen.frame.size), (x, y))
        return Aim(replace(action, x=x, y=y) if on_screen else None, why)
    if point is None:
        return Aim(None, why)
    now = token_at(sight.screen, point)
    if now and was and "disabled" in now.flags and was.kind == now.kind and "disabled" not in was.flags:
        return Aim(None, f"{why} is disabled")
    if isinstance(action, Click | Hover):
        return Aim(replace(action, x=point[0], y=point[1]), why)
    return _drag(action, point, view, sight)


def _drag(action: Drag, start: tuple[int, int], view: Episode, sight: Sight) -> Aim:
    """Onto the same control, if it ended on one; else as far as it went, at today's scale."""
    search, shown_end = sight.search(view.before), (action.to_x, action.to_y)
    onto = token_at(view.before, shown_end)
    if onto is not None and onto is not token_at(view.before, (action.x, action.y)):
        end, why = search.find(shown_end)
        return Aim(end and Drag(*start, *end), why)
    scale = search.alignment.scale
    x, y = round(start[0] + (action.to_x - action.x) * scale), round(start[1] + (action.to_y - action.y) * scale)
    if not holds((0, 0, *sight.screen.frame.size), (x, y)):
        return Aim(None, "the drag would end off the screen")
    return Aim(Drag(*start, x, y), "")
