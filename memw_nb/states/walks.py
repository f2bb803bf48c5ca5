"""Each session as a walk over the distinct screens, which go by their positions in `Source.screens`."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from memw_nb.errors import suggest
from memw_nb.memory.steps import StoredStep
from memw_nb.sessions.actions import Action
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session


class Move(NamedTuple):
    before: int
    action: Action | None
    after: int | None
    seconds: float
    failed: bool
    value: float | None = None
    step_id: int | None = None


class Walk(NamedTuple):
    id: str
    task: str
    app: str | None
    moves: list[Move]

    @property
    def stops(self) -> list[tuple[int, Move]]:
        """Each screen in turn, with the step that left it or, where none did, reached it."""
        stops: list[tuple[int, Move]] = []
        for move in self.moves:
            if stops and stops[-1][1].action is None and stops[-1][0] == move.before:
                stops.pop()
            stops.append((move.before, move))
            if move.after is not None:
                stops.append((move.after, move._replace(action=None)))
        return stops


def walk_of_session(session: Session, position: Mapping[Frame, int]) -> Walk:
    moves = [
        Move(position[s.before], s.action, position[s.after] if s.after else None, s.seconds, session.success is False)
        for s in session.steps
    ]
    return Walk(session.id, session.task, session.app, moves)


def walks_of_steps(steps: list[StoredStep], position: Mapping[int, int]) -> list[Walk]:
    walks = {step.session: Walk(step.session, step.task, step.app, []) for step in steps}
    for s in sorted(steps, key=lambda step: step.position):
        move = Move(position[s.before_id], s.action, position.get(s.after_id or -1), s.seconds, s.failed, s.value, s.id)
        walks[s.session].moves.append(move)
    return list(walks.values())


def walk_names(walks: list[Walk]) -> list[str]:
    """Ids mean nothing to a reader, so a session goes by its task and a number: "export report #2"."""
    seen: Counter[str] = Counter()
    names = []
    for walk in walks:
        seen[walk.task] += 1
        names.append(f"{walk.task} #{seen[walk.task]}")
    return names


def find_walk(walks: list[Walk], session: Session | str) -> Walk:
    if not isinstance(session, Session | str):
        raise TypeError(f"Expected a session, its id or its name, not {type(session).__name__}")
    key, names = session.id if isinstance(session, Session) else session, walk_names(walks)
    for walk, name in zip(walks, names, strict=True):
        if key in (walk.id, name):
            return walk
    raise ValueError(f"There is no session {key!r} on this map. {suggest(key, names)}")
