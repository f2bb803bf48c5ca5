"""Pairing a person's gestures with the screens around them, and leaving out what is not part of the task."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from memw_nb.desktop.protocol import InputEvent
from memw_nb.perception.boxes import holds
from memw_nb.recorder.gestures import Gesture, GestureReader, switches_windows
from memw_nb.recorder.hovers import Point, Stir, new_outlines, revealing
from memw_nb.recorder.watcher import differs
from memw_nb.sessions.actions import MODIFIERS, Action, Click, Drag, Hover, Key, Pointed, Scroll, Type
from memw_nb.sessions.tree import Node

LATE = 0.2
"""Seconds that an event is held back, so that an earlier one can overtake it."""
LATENCY = 0.015
"""A program may hear of an event this much sooner than the listener."""
PATIENCE, QUIET, LONGEST_WAIT = 0.7, 0.25, 4.0
AFTER_INPUT, MENU_DELAY, MOST_STIRS = 0.3, 1.0, 24
"""A change may be a hover's if it comes so many seconds after the last input, and within so many of a move."""


@dataclass(eq=False)
class View:
    """A stretch of time without input or a change on the screen."""

    since: float
    tree: list[Node] | None = None


@dataclass(eq=False, repr=False)
class Shot:
    time: float
    """When the screenshot was in hand: it shows nothing that happened later."""
    pixels: np.ndarray
    in_notebook: bool = False
    view: View = field(default_factory=lambda: View(0))
    pointer: Point | None = None


@dataclass(repr=False)
class Draft:
    """A step not yet searched for secrets. It replaces its gesture's earlier draft, or without an action removes it."""

    gesture: Gesture
    action: Action | None
    before: Shot
    after: Shot
    later: Shot
    seconds: float


class Timeline:
    """Takes screenshots and events as they come, and gives drafts. It holds only the screens that may yet be needed."""

    def __init__(self, first: Shot) -> None:
        first.view = View(first.time)
        self._shots = deque([first])
        self._reader = GestureReader()
        self._held_back: list[InputEvent] = []
        self._befores: dict[float, Shot] = {}
        self._drafted: tuple[float, Draft] | None = None
        self._last_of_program = first
        self._keys_in_notebook = first.in_notebook
        self._clicked_outside = False
        self._stirs: deque[tuple[Shot, Shot]] = deque(maxlen=MOST_STIRS)
        self._trail: deque[tuple[float, Point]] = deque(maxlen=2000)
        self._input_at, self._moved_at = -math.inf, -math.inf

    @property
    def latest(self) -> Shot:
        return self._shots[-1]

    @property
    def is_settled(self) -> bool:
        """Whether the screen has settled after every gesture so far."""
        waiting = self._reader.gestures
        return not self._held_back and (not waiting or self._has_settled(waiting[-1]))

    def advance(self, shot: Shot, events: list[InputEvent], flush: bool = False) -> list[Draft]:
        """Take a screenshot and the events since the last, and return new drafts. `flush` ends every open gesture."""
        last = self.latest
        if np.array_equal(last.pixels, shot.pixels):
            shot.pixels = last.pixels
        moved = shot.pixels is not last.pixels and differs(last.pixels, shot.pixels)
        shot.view = View(shot.time) if moved or events else last.view
        self._shots.append(shot)
        if shot.pointer:
            self._trail.append((shot.time, shot.pointer))
            self._moved_at = shot.time if last.pointer not in (None, shot.pointer) else self._moved_at
        if moved and shot.time - self._moved_at <= MENU_DELAY and not (last.in_notebook or shot.in_notebook):
            self._stirs.append((last, shot))
        if shot.in_notebook and not last.in_notebook:  # a window may be drawn before it is reported
            self._last_of_program = next((s for s in reversed(self._shots) if s.time < shot.time - LATE), last)
        self._held_back = sorted(self._held_back + events, key=lambda event: event.time)
        while self._held_back and (flush or self._held_back[0].time <= shot.time - LATE):
            self._read(self._held_back.pop(0))
        while len(self._shots) > 2 and self._shots[1].time < shot.time - 2 * LATE:
            self._shots.popleft()
        return list(self._drafts(flush))

    def _read(self, event: InputEvent) -> None:
        before = next((shot for shot in reversed(self._shots) if shot.time <= event.time - LATENCY), self._shots[0])
        reader = self._reader
        if event.kind == "key_down" and before.in_notebook != self._keys_in_notebook and not reader.busy:
            self._keys_in_notebook = before.in_notebook
            reader.close()
        if event.kind == "press" and not reader.busy:
            self._add_hovers(event)
        if event.key not in MODIFIERS:
            self._input_at = event.time
        self._befores.setdefault(event.time, before)
        pressed = reader.press and self._befores[reader.press.time]
        reader.feed(event)
        needed = [gesture.start for gesture in reader.gestures] + ([reader.press.time] if reader.press else [])
        self._befores = {time: self._befores.get(time, pressed or before) for time in needed}

    def _add_hovers(self, press: InputEvent) -> None:
        pairs = [(a, b) for a, b in self._stirs if self._input_at + AFTER_INPUT <= a.time and b.time <= press.time]
        stirs = [Stir(a.pixels, b.pixels, self._rests(a.time, min(b.time + 0.4, press.time))) for a, b in pairs]
        for position, point in revealing(stirs, (press.x, press.y)).items():
            before = pairs[position][0]
            self._reader.add(Hover(*point), before.time)
            self._befores[self._reader.gestures[-1].start] = before

    def _rests(self, since: float, until: float) -> list[Point]:
        """Where the pointer was, the longest stay first."""
        stays = Counter(point for time, point in reversed(self._trail) if since <= time <= until)
        return [point for point, _ in stays.most_common()]

    def _has_settled(self, gesture: Gesture) -> bool:
        now, since = self.latest, self.latest.time - gesture.end
        return since >= LONGEST_WAIT or (since >= PATIENCE and now.time - now.view.since >= QUIET)

    def _drafts(self, flush: bool) -> Iterator[Draft]:
        waiting, now = self._reader.gestures, self.latest
        while waiting:
            gesture, settled = waiting[0], self._has_settled(waiting[0])
            drafted = self._drafted is not None and self._drafted[0] == gesture.end
            if len(waiting) == 1 and not flush:
                # Written now in case of a crash, and again when the next gesture shows how it ended.
                if settled and not (drafted or self._held_back or self._reader.busy):
                    self._drafted = gesture.end, self._draft(gesture, now)
                    yield self._drafted[1]
                return
            if isinstance(gesture.action, Type) and not (settled or flush or drafted):
                return  # the program may not have drawn the text yet
            draft = self._draft(gesture, self._befores[waiting[1].start] if len(waiting) > 1 else now)
            if isinstance(action := gesture.action, Click | Drag):
                self._clicked_outside = not _is_on(draft.before, action)
            self._drafted = None
            waiting.pop(0)
            yield draft
        if flush:
            self._reader.close()

    def _draft(self, gesture: Gesture, after: Shot) -> Draft:
        before, earlier = self._befores[gesture.start], self._drafted
        seconds = round(max(0.0, after.view.since - gesture.end), 3)
        if earlier and earlier[0] == gesture.end:
            if after.in_notebook or (earlier[1].action is None and earlier[1].after.in_notebook):
                return earlier[1]
            seconds = earlier[1].seconds
        action = self._kept(gesture.action, before, after)
        if after.in_notebook and isinstance(action, Type | Scroll):
            after = self._last_of_program
        return Draft(gesture, action, before, after, after if self.latest.in_notebook else self.latest, seconds)

    def _kept(self, action: Action, before: Shot, after: Shot) -> Action | None:
        """The action, if it is part of the task."""
        if before.in_notebook or action == Type(""):
            return None
        if isinstance(action, Type | Key):
            elsewhere = self._clicked_outside and not differs(before.pixels, self.latest.pixels)
            return None if elsewhere or (after.in_notebook and switches_windows(action)) else action
        if not isinstance(action, Pointed) or not _is_on(before, action):
            return None
        # A click that closes the program brings the notebook up too, but what it hit is gone.
        if after.in_notebook and isinstance(action, Click | Drag) and _still_there(action, before, after):
            return None
        if isinstance(action, Drag):
            tall, wide = before.pixels.shape[:2]
            return replace(action, to_x=min(max(action.to_x, 0), wide - 1), to_y=min(max(action.to_y, 0), tall - 1))
        return action


def _is_on(shot: Shot, action: Pointed) -> bool:
    return holds((0, 0, shot.pixels.shape[1], shot.pixels.shape[0]), (action.x, action.y))


def _still_there(action: Click | Drag, before: Shot, after: Shot) -> bool:
    """Whether the outlines around a click remain. Colours do not count: a window changes them with the focus."""
    if before.pixels.shape != after.pixels.shape:
        return True
    gone, whole = new_outlines(after.pixels, before.pixels, (action.x - 20, action.y - 7, action.x + 20, action.y + 7))
    return gone <= max(10, 0.3 * whole)
