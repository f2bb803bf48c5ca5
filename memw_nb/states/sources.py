"""What there is to discover states in: the distinct screens, and each session as a walk over them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from memw_nb.display import progress
from memw_nb.errors import MemwError, suggest
from memw_nb.importers.loader import load
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.schema import DATABASE
from memw_nb.memory.steps import StoredStep
from memw_nb.perception.encoders import Encoder, require_encoder
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.sessions.actions import Action, Scroll, Type
from memw_nb.sessions.frame import Frame, as_frame, packed
from memw_nb.sessions.session import Session
from memw_nb.states.panes import PROSE_WORDS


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


@dataclass
class Source:
    encoder: Encoder
    screens: list[Screen]
    """Each distinct screen once."""
    order: list[int]
    """For each frame as given, its position in `screens`."""
    names: list[str | None]
    walks: list[Walk]
    memory: Memory | None = None
    encoding: object = None
    """The memory's, when all these screens were last known to be in it."""
    files: list[str | None] = field(default_factory=list)
    """For each frame as given, the name of the file that it was imported from."""

    @property
    def moves(self) -> list[Move]:
        return [move for walk in self.walks for move in walk.moves]

    @property
    def stays(self) -> list[tuple[int, int]]:
        """The screens round each step that scrolled or typed a paragraph, unless an import has another step in it."""
        own = self.moves[:1] + [move for last, move in pairwise(self.moves) if last.after is not None]
        return [(m.before, m.after) for m in own if m.after is not None and _keeps_state(m.action)]

    def screen(self, picture: Any) -> Screen:
        if self.memory and self.memory.encoder.name == self.encoder.name and not Experience(self.memory).store.closed:
            return Experience(self.memory).screen(picture)
        return perceive(picture, self.encoder)

    def require_current(self) -> None:
        """Raise if frames have been erased from the memory since. A part of a state must not be renamed."""
        store = Experience(self.memory).store if self.memory else None
        if store and not store.closed and store.setting("encoding") != self.encoding:
            kept = {key for (key,) in store.rows("SELECT key FROM frames")}
            if any(screen.frame.key not in kept for screen in self.screens):
                raise MemwError("Screens of this map have since been blanked or deleted. Run the cell again.")
            self.encoding = store.setting("encoding")

    def save_names(self, positions: Iterable[int]) -> None:
        if self.memory:
            with (store := Experience(self.memory).store).writing():
                self.require_current()
                store.name_states((self.names[i], self.screens[i].frame.key) for i in positions)


def _keeps_state(action: Action | None) -> bool:
    is_paragraph = isinstance(action, Type) and action.text.isprintable() and len(action.text.split()) >= PROSE_WORDS
    return is_paragraph or isinstance(action, Scroll)


def gather(source: Any, names: Sequence[str | None] | None, encoder: Encoder | None) -> Source:
    if isinstance(source, str | os.PathLike):
        folder = Path(source).expanduser()
        source = Memory(folder) if (folder / DATABASE).exists() else load(folder)
    if isinstance(source, Image.Image) or not isinstance(source, Memory | Session | Iterable):
        raise TypeError("discover takes a memory, sessions, a folder's path, or a list of images")
    found = _from_memory(source, encoder) if isinstance(source, Memory) else _from_items(source, encoder)
    if names is not None:
        _take_names(found, list(names))
    return found


def _from_memory(memory: Memory, encoder: Encoder | None) -> Source:
    store, steps = Experience(memory).store, Experience(memory).steps_where()
    ids = list(dict.fromkeys(i for step in steps for i in (step.before_id, step.after_id) if i is not None))
    stored, position = store.screens(ids), {frame_id: i for i, frame_id in enumerate(ids)}
    screens = [stored[frame_id] for frame_id in ids]
    encoder = memory.encoder if encoder is None else require_encoder(encoder)
    if encoder.name != memory.encoder.name:
        for i in progress(range(len(screens)), "Encoding screens"):
            remember(screens[i], None)
            screens[i] = perceive(screens[i].frame, encoder)
    saved, walks = store.state_names(), walks_of_steps(steps, position)
    return Source(encoder, screens, list(range(len(ids))), [saved.get(i) for i in ids], walks, memory)


def _from_items(source: Any, encoder: Encoder | None) -> Source:
    items = [source] if isinstance(source, Session) else list(source)
    encoder = require_encoder(encoder)
    pictures = [picture for item in items for picture in (item.frames if isinstance(item, Session) else [item])]
    position: dict[Frame, int] = {}
    screens, order, files = [], [], []
    for picture in progress(pictures, "Encoding screens"):
        frame = picture.frame if isinstance(picture, Screen) else as_frame(picture)
        if frame not in position:
            screens.append(perceive(frame, encoder))
            position[packed(frame)] = len(position)
        order.append(position[frame])
        files.append(frame.file)
    walks = [walk_of_session(item, position) for item in items if isinstance(item, Session) and item.steps]
    return Source(encoder, screens, order, [None] * len(screens), list({w.id: w for w in walks}.values()), files=files)


def _take_names(found: Source, names: list[str | None]) -> None:
    if len(names) != len(found.order):
        raise ValueError(f"names has {len(names)} entries for {len(found.order)} frames; give None where none is known")
    given: dict[int, str] = {}
    for number, (i, name) in enumerate(zip(found.order, names, strict=True)):
        if name is not None and given.setdefault(i, require_name(name)) != name:
            raise ValueError(f"Frame {number} is named {name!r}, but the very same picture is also named {given[i]!r}")
    found.names = [given.get(i, name) for i, name in enumerate(found.names)]
    found.save_names(given)


def require_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"A state's name is a non-empty string, not {name!r}")
    return str(name)
