"""From a step and the present screen to actions."""

from dataclasses import replace
from itertools import product

from memw_nb.perception.boxes import holds
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.forms import Values, address, fill
from memw_nb.routines.language.syntax import Step, Value, names_in
from memw_nb.routines.queries.pickers import track_at
from memw_nb.routines.queries.surroundings import is_exact
from memw_nb.routines.runtime.driver import Driver, Move, Moves, Stuck
from memw_nb.routines.runtime.entries import require_typable
from memw_nb.routines.runtime.search import locate
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Scroll, Type, placeholder

_WAYS = {"down": (1, 0), "up": (-1, 0), "right": (0, 1), "left": (0, -1)}


def keys_for(value: Value, values: Values) -> Type:
    """The action that types a value. A lone slot gives it its name, and a secret stays a placeholder."""
    text, name = fill(value, values), value.slot.names[0] if value.slot else None
    return Type(text, name, secret=name is not None and text == placeholder(name))


def move_for(driver: Driver, step: Step) -> Moves[Move]:
    """Find a step's target, and give its one action, not yet sent. It is not for `set`, `read` and `wait`."""
    values = driver.env.values
    action: Action
    if step.verb == "type" and is_exact(driver.screen):
        focused = (token for token in driver.screen.tokens if token.kind == "field" and "focused" in token.flags)
        for field, name in product(focused, names_in(step.value)):
            require_typable(driver.screen, field, values.get(name, "").rstrip())  # a last Enter may be meant
    if step.target is None:
        action = (
            Key(step.detail)
            if step.value is None
            else (address if step.verb == "open" else keys_for)(step.value, values)
        )
        return Move(action, "it is due")
    token = yield from locate(driver, step.target, may_be_disabled=step.verb in ("scroll", "hover"))
    end = (yield from locate(driver, step.end)) if step.end else None
    action = _aimed(step, token, end, driver.screen)
    if (
        isinstance(action, Click)
        and step.target.label
        and step.target.label.slot
        and not step.target.label.slot.is_wildcard
    ):
        action = replace(action, name=step.target.label.slot.names[0])
    if not all(holds((0, 0, *driver.screen.frame.size), each.point) for each in (token, end) if each):
        raise Stuck(f"{driver.words(step.target)} lies outside the screen")
    return Move(action, f"found {driver.words(step.target)}")


def _aimed(step: Step, token: Token, end: Token | None, screen: Scene) -> Action:
    x, y = token.point
    if step.is_click:
        keys, _, how = step.verb.rpartition("+")
        button = next((name for name in ("right", "middle") if name in how), "left")
        return Click(x, y, button, 2 if "double" in how else 3 if "triple" in how else 1, keys=keys or None)
    if step.verb == "scroll":
        way, notches = step.detail.split()
        return Scroll(x, y, *(int(notches) * sign for sign in _WAYS[way]))
    if step.verb == "hover" or end:
        return Drag(x, y, *end.point) if end else Hover(x, y)
    if (track := track_at(screen, token.point)) is None:
        raise Stuck(f"{step.target} is on no slider's track")
    return Drag(x, track[2], round(track[0] + min(float(step.detail), 100) / 100 * (track[1] - track[0])), track[2])
