"""Between actions on pixels and moves on tokens."""

from collections.abc import Sequence
from dataclasses import replace

from memw_nb.agent.decisions import Decision, Done
from memw_nb.agent.guard import same_action
from memw_nb.latent.moments import Moment
from memw_nb.latent.trajectories import CLICKS, KINDS, TYPED, Move, Trajectory
from memw_nb.perception.boxes import area, holds
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at
from memw_nb.perception.tokens import Token
from memw_nb.sessions.actions import Action, Click, Key, Open, Scroll, Type, Wait, placeholder
from memw_nb.sessions.edits import PLACEHOLDER

NOTCHES, WAIT_SECONDS = 3, 1.0
_PRESSES = dict(zip(CLICKS, [("left", 1), ("left", 2), ("left", 3), ("right", 1)], strict=True))


def move_of(action: Action, screen: Screen) -> Move:
    match action:
        case Click():
            return Move(_kind(action), _target(screen, (action.x, action.y)), name=action.name)
        case Scroll() if action.dy:
            return Move("scroll down" if action.dy > 0 else "scroll up", _target(screen, (action.x, action.y)))
        case Type():
            enters = action.text.endswith("\n") and not action.name
            return Move(TYPED[enters], text=action.text[:-1] if enters else action.text, name=action.name)
        case Key():
            return Move("key", text="+".join(action.parts))
    return Move("wait" if isinstance(action, Wait) else "other")


def _kind(click: Click) -> str:
    kinds = (kind for kind, press in _PRESSES.items() if press == (click.button, click.count) and not click.keys)
    return next(kinds, "other")


def _target(screen: Screen, point: tuple[int, int]) -> Token | None:
    """A blank area counts as its window."""
    windows = [token for token in screen.tokens if token.kind == "window" and holds(token.box, point)]
    return (
        checkbox_at(screen, point) or control_at(screen, point) or min(windows, key=lambda t: area(t.box), default=None)
    )


def action_of(move: Move) -> Action | None:
    if move.target and move.kind in CLICKS:
        return Click(*move.target.point, *_PRESSES[move.kind], name=move.name)
    if move.target:
        return Scroll(*move.target.point, NOTCHES if move.kind == "scroll down" else -NOTCHES)
    if move.kind in TYPED:
        text = move.text + "\n" * (move.kind == "type and enter")
        return Type(text, move.name, secret=move.name is not None and text == placeholder(move.name))
    return Key(move.text) if move.kind == "key" else Wait(WAIT_SECONDS) if move.kind == "wait" else None


def decision_of(move: Move) -> Decision | None:
    return Done() if move.kind == "done" else action_of(move)


def is_known(action: Action) -> bool:
    """Whether the network has a move for it."""
    return isinstance(action, Type | Key) or (isinstance(action, Click) and _kind(action) != "other")


def codes_of(action: Action | None, screen: Screen, moment: Moment) -> list[int]:
    """Where an action, or "done", stands among the network's scores. Of a text or a key it judges only the kind."""
    move = move_of(action, screen) if action else Move("done")
    if move.kind in (*TYPED, "key"):
        kinds = [KINDS.index(kind) for kind in (TYPED if move.kind in TYPED else ["key"])]
        return [item * len(KINDS) + kind for item in range(len(moment.now())) for kind in kinds]
    # A box and its label are one control, and so are a link and its line.
    same = [t for t in screen.tokens if t is move.target or (action and same_action(_on(action, t), action, screen))]
    return moment.choices(move.kind, same, "")[0]


def _on(action: Action, token: Token) -> Action:
    return replace(action, x=token.point[0], y=token.point[1]) if isinstance(action, Click) else action


def trajectory_of(task: str, screens: Sequence[Screen], actions: Sequence[Action]) -> Trajectory:
    """Its parameters are those that its actions show."""
    pairs = list(zip(actions, screens, strict=False))
    shown = (pair for action, screen in pairs for pair in _parameters(action, screen))
    params = {name: placeholder(name) if value is None else value for name, value in shown}
    return Trajectory(task, params, [screen.tokens for screen in screens], [move_of(*pair) for pair in pairs])


def _parameters(action: Action | None, screen: Screen) -> list[tuple[str, str | None]]:
    """The names that an action carries, each with its value; None for a secret."""
    if isinstance(action, Type) and action.name:
        return [(action.name, None if action.secret else action.text)]
    if isinstance(action, Type | Open):
        return [(name, None) for name in PLACEHOLDER.findall(action.text if isinstance(action, Type) else action.url)]
    if isinstance(action, Click) and action.name:
        choice = control_at(screen, (action.x, action.y))
        return [(action.name, choice.text if choice else "")]
    return []
