"""A session as the step network knows it: tokens and moves, without pixels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memw_nb.agent.decisions import Decision, Done
from memw_nb.perception.boxes import area, holds
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import checkbox_at, control_at
from memw_nb.perception.tokens import Token
from memw_nb.sessions.actions import Action, Click, Key, Open, Scroll, Type, Wait, placeholder
from memw_nb.sessions.edits import PLACEHOLDER

CLICKS = ("click", "double-click", "triple-click", "right-click")
POINTED = (*CLICKS, "scroll down", "scroll up")
TYPED = ("type", "type and enter")
KINDS = (*POINTED, *TYPED, "key", "wait", "other", "done")
"""An "other" move, such as a drag, can be remembered but not made."""
OUTCOMES = ("goes on", "succeeded", "failed", "correction")
NOTCHES, WAIT_SECONDS = 3, 1.0
_PRESSES = dict(zip(CLICKS, [("left", 1), ("left", 2), ("left", 3), ("right", 1)], strict=True))

Tokens = tuple[Token, ...]


class Move(NamedTuple):
    kind: str
    target: Token | None = None
    text: str = ""
    """What is typed, or the keys."""
    name: str | None = None
    """The parameter that gave the text or the target."""


class Trajectory(NamedTuple):
    task: str
    params: Mapping[str, str]
    screens: list[Tokens]
    """One more than there are moves."""
    moves: list[Move]
    outcome: str


def move_of(action: Action, screen: Scene) -> Move:
    match action:
        case Click():
            press = (action.button, action.count) if not action.keys else None
            kind = next((kind for kind, own in _PRESSES.items() if own == press), "other")
            return Move(kind, _target(screen, (action.x, action.y)), name=action.name)
        case Scroll() if action.dy:
            return Move("scroll down" if action.dy > 0 else "scroll up", _target(screen, (action.x, action.y)))
        case Type():
            enters = action.text.endswith("\n") and not action.name
            return Move(TYPED[enters], text=action.text[:-1] if enters else action.text, name=action.name)
        case Key():
            return Move("key", text="+".join(action.parts))
    return Move("wait" if isinstance(action, Wait) else "other")


def _target(screen: Scene, point: tuple[int, int]) -> Token | None:
    """The token at a point. A blank area counts as its window."""
    windows = sorted(
        (t for t in screen.tokens if t.kind == "window" and holds(t.box, point)), key=lambda t: area(t.box)
    )
    return checkbox_at(screen, point) or control_at(screen, point) or next(iter(windows), None)


def decision_of(move: Move) -> Decision | None:
    if move.kind == "done":
        return Done()
    if move.target and move.kind in CLICKS:
        return Click(*move.target.point, *_PRESSES[move.kind], name=move.name)
    if move.target:
        return Scroll(*move.target.point, NOTCHES if move.kind == "scroll down" else -NOTCHES)
    if move.kind in TYPED:
        text = move.text + "\n" * (move.kind == "type and enter")
        return Type(text, move.name, secret=move.name is not None and text == placeholder(move.name))
    return Key(move.text) if move.kind == "key" else Wait(WAIT_SECONDS) if move.kind == "wait" else None


def trajectory_of(task: str, screens: Sequence[Scene], actions: Sequence[Action], outcome: str) -> Trajectory:
    """A trajectory of screens and actions, with the parameters that its actions name."""
    pairs = list(zip(actions, screens, strict=False))
    params = {name: value for pair in pairs for name, value in _parameters(*pair)}
    return Trajectory(task, params, [screen.tokens for screen in screens], [move_of(*pair) for pair in pairs], outcome)


def _parameters(action: Action, screen: Scene) -> list[tuple[str, str]]:
    """The names that an action carries, each with its value, or a secret's placeholder."""
    if isinstance(action, Type) and action.name:
        return [(action.name, placeholder(action.name) if action.secret else action.text)]
    if isinstance(action, Type | Open):
        return [
            (n, placeholder(n)) for n in PLACEHOLDER.findall(action.text if isinstance(action, Type) else action.url)
        ]
    if isinstance(action, Click) and action.name:
        choice = control_at(screen, (action.x, action.y))
        return [(action.name, choice.text if choice else "")]
    return []
