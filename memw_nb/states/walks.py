"""Each session as a walk over the distinct screens."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memw_nb.errors import suggest
from memw_nb.memory.steps import StoredStep
from memw_nb.sessions.actions import Action
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session


class Stop(NamedTuple):
    """A screen, with what is known of the step that left it or, at a walk's end, reached it."""

    screen: int
    action: Action | None
    failed: bool
    value: float | None


class Walk(NamedTuple):
    id: str
    task: str
    app: str | None
    stops: list[Stop]


def walk_of_session(session: Session, position: Mapping[Frame, int]) -> Walk:
    steps = (
        (
            Stop(position[step.before], step.action, session.success is False, None),
            position[step.after] if step.after else None,
        )
        for step in session.steps
    )
    return Walk(session.id, session.task, session.app, _stops(steps))


def walks_of_episodes(episodes: list[StoredStep], position: Mapping[int, int]) -> list[Walk]:
    sessions: dict[str, list[StoredStep]] = defaultdict(list)
    for episode in episodes:
        sessions[episode.session].append(episode)
    walks = []
    for session, own in sessions.items():
        steps = (
            (Stop(position[e.before_id], e.action, e.failed, e.value), position.get(e.after_id or -1))
            for e in sorted(own, key=lambda e: e.position)
        )
        walks.append(Walk(session, own[0].task, own[0].app, _stops(steps)))
    return walks


def _stops(steps: Iterable[tuple[Stop, int | None]]) -> list[Stop]:
    stops: list[Stop] = []
    for before, after in steps:
        if stops and stops[-1].action is None and stops[-1].screen == before.screen:
            stops.pop()
        stops.append(before)
        if after is not None:
            stops.append(before._replace(screen=after, action=None))
    return stops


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
