"""Between actions on pixels and moves on tokens."""

from collections.abc import Mapping, Sequence

from memw_nb.agent.decisions import Decision, Done
from memw_nb.latent.columns import MENTION
from memw_nb.latent.trajectories import CLICKS, TYPED, Move, Trajectory
from memw_nb.latent.wording import Wording
from memw_nb.perception.boxes import area, holds
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import words_in
from memw_nb.routines.examples import parameters
from memw_nb.sessions.actions import Action, Click, Key, Scroll, Type, Wait, placeholder

NOTCHES, WAIT_SECONDS = 3, 1.0
_PRESSES = dict(zip(CLICKS, [("left", 1), ("left", 2), ("left", 3), ("right", 1)], strict=True))


def move_of(action: Action, screen: Screen) -> Move:
    match action:
        case Click():
            kind = next((kind for kind, press in _PRESSES.items() if press == (action.button, action.count)), "other")
            kind = "other" if action.keys else kind
            return Move(kind, _target(screen, (action.x, action.y)), name=action.name)
        case Scroll() if action.dy:
            return Move("scroll down" if action.dy > 0 else "scroll up", _target(screen, (action.x, action.y)))
        case Type():
            enters = action.text.endswith("\n") and not action.name
            return Move(TYPED[enters], text=action.text[:-1] if enters else action.text, name=action.name)
        case Key():
            return Move("key", text="+".join(action.parts))
    return Move("wait" if isinstance(action, Wait) else "other")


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


def decision_of(move: Move, screen: Screen, wording: Wording) -> Decision | None:
    if move.target and move.kind in CLICKS:
        move = move._replace(target=_narrowed(move.target, screen, wording))
    return Done() if move.kind == "done" else action_of(move)


def _narrowed(token: Token, screen: Screen, wording: Wording) -> Token:
    """Of a line, the word that the task quotes: it may be a link."""
    source, marks = wording.mention(token.text)
    if source and marks is not None and marks[MENTION.index("in part")] and marks[MENTION.index("quoted")]:
        return next((word for word in words_in(screen.pixels, token) if plain(word.text) == plain(source.text)), token)
    return token


def trajectory_of(
    task: str, screens: Sequence[Screen], actions: Sequence[Action], params: Mapping[str, str] | None = None
) -> Trajectory:
    """Its parameters, unless they are given, are those that its actions show."""
    pairs = list(zip(actions, screens, strict=False))
    if params is None:
        shown = (pair for action, screen in pairs for pair in parameters(action, screen))
        params = {name: placeholder(name) if value is None else value for name, value in shown}
    return Trajectory(task, params, [screen.tokens for screen in screens], [move_of(*pair) for pair in pairs])
