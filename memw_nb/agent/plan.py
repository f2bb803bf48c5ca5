"""What long-term memory holds about a task: its demonstrations, and what runs and corrections have added."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median

from memw_nb.agent.sketch import Sketch
from memw_nb.memory.episodes import CORRECTION, RUN, SHOWN, Episode
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words, control_at
from memw_nb.perception.text import split_words
from memw_nb.sessions.actions import Action, Click, Open, Type
from memw_nb.sessions.editing import PLACEHOLDER

FIRST, INSTEAD, OVERRIDES = "first", "instead", "overrides"
"""A correction comes before the step that was due, stands in where it cannot be done, or replaces it anyway."""
LEAST_VALUE, DOUBTFUL = 0.15, 0.3
NEARBY = 20
RECENT_REPEATS, NEAREST_REPEATS = 400, 2


@dataclass(eq=False)
class Cue:
    """A step that a person showed."""

    shown: Episode
    after: Screen | None
    repeats: list[Episode] = field(default_factory=list)
    """The times that the agent did it and saw it work: the same step under other looks."""
    corrections: list["Cue"] = field(default_factory=list)

    def views(self, screen: Screen) -> list[Episode]:
        """The step as shown, and as repeated on the screens most like this one; the likest first."""

        def unlikeness(view: Episode) -> tuple[bool, float]:
            return view.before.frame != screen.frame, -float(view.before.embedding @ screen.embedding)

        distinct = {view.before_id: view for view in self.repeats if view.before_id != self.shown.before_id}
        return sorted([self.shown, *sorted(distinct.values(), key=unlikeness)[:NEAREST_REPEATS]], key=unlikeness)

    @property
    def usual_seconds(self) -> float:
        return median(view.seconds for view in [self.shown, *self.repeats[-8:]])

    def __str__(self) -> str:
        return action_in_words(self.shown.action, self.shown.before) if self.shown.action else "nothing"


Route = list[Cue]


class Plan:
    def __init__(self, memory: Memory, demonstrations: list[list[Episode]]) -> None:
        self.routes = [route for steps in demonstrations if (route := _route(steps))]
        cues = {cue.shown.id: cue for route in self.routes for cue in route}
        for fix in _following(memory, cues, f"kind = '{CORRECTION}' AND value >= {LEAST_VALUE}"):
            cues[fix.id] = Cue(fix, fix.after)
            cues[fix.origin or 0].corrections.append(cues[fix.id])
        proven = f"kind = '{RUN}' AND outcome = 1 AND role IS NULL AND (trusted OR approved)"
        repeats = _following(memory, cues, proven)[-RECENT_REPEATS:]
        for repeat in repeats:
            cues[repeat.origin or 0].repeats.append(repeat)
        every = [*(cue for route in self.routes for cue in route), *cues.values()]  # a list repeats one step
        self.defaults = {name: value for cue in every for name, value in parameters(cue.shown.action, cue.shown.before)}
        """Each parameter's value as last shown; None for a secret."""
        values = [value for cue in every for _, value in parameters(cue.shown.action, cue.shown.before)]
        values += [step.action.text for step in repeats if isinstance(step.action, Type) and step.action.name]
        self.varying = words_of(values)
        self.sketch: Sketch | None = None
        """For a task whose screens differ too much from one time to the next for a route to be followed."""

    @classmethod
    def of_task(cls, memory: Memory, task: str) -> "Plan":
        steps = memory._episodes("task = ? AND kind = ? AND success IS NOT 0", task, SHOWN)
        plan = cls(memory, [list(group) for _, group in groupby(steps, key=lambda step: step.session)])
        plan.routes = [route for route in plan.routes if not _refuted(route)] or plan.routes
        return plan


def _refuted(route: Route) -> bool:
    """It has failed lately, and more often than it has worked. To join it where a sound route is stuck does harm."""
    ways = ([way.shown for way in [cue, *cue.corrections] if way.shown.role != FIRST] for cue in route)
    failing = any(all(way.value < DOUBTFUL and way.failures > way.successes for way in same) for same in ways)
    return failing and not any(cue.shown.pinned for cue in route)


def standing(route: Route) -> tuple[bool, float, bool, float]:
    """A route is as good as its weakest step. One that a person vouches for need not have been proved yet."""
    values = [max(way.shown.value for way in [cue, *cue.corrections] if way.shown.role != FIRST) for cue in route]
    weakest, trusted = min(values, default=0.5), all(cue.shown.trusted for cue in route)
    return any(cue.shown.pinned for cue in route), round(min(weakest, 0.5), 1), trusted, 0 if trusted else weakest


def _route(steps: list[Episode]) -> Route:
    """An import may lack a step's action, or the screen after it."""
    later: list[Episode | None] = [*steps[1:], None]
    return [
        Cue(step, step.after or (following.before if following else None))
        for step, following in zip(steps, later, strict=False)
        if step.action and not step.failed
    ]


def _following(memory: Memory, cues: dict[int, Cue], where: str) -> list[Episode]:
    return memory._episodes(f"{where} AND origin IN (SELECT value FROM json_each(?))", json.dumps(list(cues)))


def parameters(action: Action | None, screen: Screen) -> list[tuple[str, str | None]]:
    if isinstance(action, Type) and action.name:
        return [(action.name, None if action.secret else action.text)]
    if isinstance(action, Type):
        return [(name, None) for name in PLACEHOLDER.findall(action.text)]
    if isinstance(action, Open):
        return [(name, None) for name in PLACEHOLDER.findall(action.url)]
    if isinstance(action, Click) and action.name:
        choice = control_at(screen, (action.x, action.y))
        return [(action.name, choice.text if choice else "")]
    return []


def words_of(values: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word for value in values if value for word in split_words(value)[0])


def shown_near(memory: Memory, screen: Screen) -> list[Episode]:
    """What people did, in any task, on screens like this one. A run's step stands for the step that it repeated."""
    hits = memory.recall(screen, NEARBY)
    steps = [e for hit in hits for e in memory._episodes("session = ? AND position = ?", hit.session, hit.position)]
    origins = dict.fromkeys(step.origin for step in steps if step.kind == RUN and step.origin)
    steps += [root for origin in origins for root in memory._episodes("steps.id = ?", origin)]
    return [step for step in steps if step.kind != RUN]
