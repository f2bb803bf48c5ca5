"""An example: one time that a step was done, with the values that the task's parameters had then."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from memw_nb.memory.episodes import Episode
from memw_nb.perception.boxes import distance
from memw_nb.perception.labelled import value_at
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at, tick_at, token_at, values_in
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import words_in
from memw_nb.routines.readback import completions, held_by
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Pointed, Read, Scroll, Type, Wait
from memw_nb.sessions.editing import PLACEHOLDER

Values = Mapping[str, str]


@dataclass(eq=False)
class Example:
    step: Episode
    action: Action
    after: Screen | None
    """None if it is not known, or belongs to an action that a person has since edited."""
    values: Values = field(default_factory=dict)
    """Those that count wherever they stand: in a row, in a label, or within a typed text."""
    stale: list[str] = field(default_factory=list)
    """What its screens show and is no part of their state: what was read, or what an action did before an edit."""
    spelling: Callable[[str], str] = str
    """How its value was written when it was typed."""
    pages: list["Example"] = field(default_factory=list)
    """The clicks that turned pages for it: until its target showed, or after its table was read."""
    sources: list["Example"] = field(default_factory=list)
    """Reads of the places where the text that it typed had stood."""
    taken: str | None = None
    """For such a read, the part of the text that was then typed."""
    needs: frozenset[str] = frozenset()
    """The names of the reads whose values it uses."""
    presses: list["Example"] = field(default_factory=list)
    goal: str = ""
    """For a stepper, the presses that it stands for, and the number that they ended on."""

    @property
    def before(self) -> Screen:
        return self.step.before

    @property
    def point(self) -> tuple[int, int]:
        return (self.action.x, self.action.y) if isinstance(self.action, Pointed) else (-1, -1)

    @cached_property
    def control(self) -> Token | None:
        """What it was aimed at. A checkbox's label stands for the box, if the click turned that: it may be a link."""
        if not isinstance(self.action, Pointed):
            return None
        if isinstance(self.action, Read):
            return value_at(self.before, self.point)
        control, box = control_at(self.before, self.point), checkbox_at(self.before, self.point)
        later = box and self.after and token_at(self.after, box.point)
        is_turned = (
            box
            and later
            and self.after
            and later.kind != "text"
            and tick_at(self.after, box.point) is not ("ticked" in box.flags)
        )
        return box if box and (is_turned or self.after is None) else self._lone_suggestion(control) or control

    def _lone_suggestion(self, control: Token | None) -> Token | None:
        """From pixels, a list of one completion passes for a field. Unlike a field, it closes at a click."""
        if not (control and control.kind == "field" and self.after and isinstance(self.action, Click)):
            return None
        held = values_in(self.before, control)
        if len(held) != 1 or not held_by(self.before, control) or held_by(self.after, control):
            return None
        typed = (t.text for t in self.before.tokens if t.kind in ("text", "button") and t.text in held[0].text)
        is_offered = any(held[0] in completions(self.before, text) for text in typed)
        return replace(held[0], flags=frozenset({"menu"})) if is_offered else None

    @property
    def label(self) -> str:
        return self.control.text if self.control else ""

    @cached_property
    def word(self) -> Token | None:
        """The single word of that control which it was aimed at."""
        words = words_in(self.before.pixels, self.control) if self.control else []
        return min(words, key=lambda word: distance(word.box, self.point), default=self.control)

    def mentioned(self, text: str) -> list[str]:
        """The parameters whose values stand in a text, as whole words."""
        return [name for name, value in self.values.items() if stands_in(value, text)]

    def fill(self, text: str, values: Values) -> str:
        """A text of this example's, with today's values for the ones that it had."""
        new = {self.values[name]: values[name] for name in self.mentioned(text) if name in values}
        return re.sub(_whole(new), lambda old: new[old[0]], text) if new else text


def stands_in(value: str, text: str) -> bool:
    return bool(value and re.search(_whole([value]), text))


def _whole(values: Iterable[str]) -> str:
    """No part of a longer word or number: 5 is not in 15, -5 or 5.25."""
    return rf"(?<![\w-])(?<!\d[.,])(?:{'|'.join(map(re.escape, sorted(values, key=len, reverse=True)))})(?!\w|[.,]\d)"


def examples_of(steps: list[Episode], values: Values | None = None) -> list[Example]:
    """An import may lack a step's action, or the screen after it."""
    later: list[Episode | None] = [*steps[1:], None]
    return [
        Example(step, step.action, step.after or (following.before if following else None), values or {})
        for step, following in zip(steps, later, strict=False)
        if step.action and not step.failed
    ]


def parameters(action: Action | None, screen: Screen) -> list[tuple[str, str | None]]:
    """The names that an action carries, each with its value; None for a secret."""
    if isinstance(action, Type) and action.name:
        return [(action.name, None if action.secret else action.text)]
    if isinstance(action, Type | Open):
        return [(name, None) for name in PLACEHOLDER.findall(action.text if isinstance(action, Type) else action.url)]
    if isinstance(action, Click) and action.name:
        choice = control_at(screen, (action.x, action.y))
        return [(action.name, choice.text if choice else "")]
    return []


def words_of(values: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word for value in values if value for word in split_words(value)[0])


def same_action(a: Action, b: Action, screen: Screen) -> bool:
    """Whether two actions do the same on a screen."""

    def same_target(first: tuple[int, int], second: tuple[int, int]) -> bool:
        one, other = (checkbox_at(screen, point) or control_at(screen, point) for point in (first, second))
        return one is other and (one is not None or max(abs(first[0] - second[0]), abs(first[1] - second[1])) <= 30)

    match a, b:
        case Click(), Click():
            return (a.button, a.count, a.keys) == (b.button, b.count, b.keys) and same_target((a.x, a.y), (b.x, b.y))
        case Hover(), Hover():
            return same_target((a.x, a.y), (b.x, b.y))
        case Read(), Read():
            return (a.name, a.table) == (b.name, b.table) and same_target((a.x, a.y), (b.x, b.y))
        case Open(), Open():
            return a == b
        case Drag(), Drag():
            return same_target((a.x, a.y), (b.x, b.y)) and same_target((a.to_x, a.to_y), (b.to_x, b.to_y))
        case Scroll(), Scroll():
            return bool((np.sign([a.dx, a.dy]) == np.sign([b.dx, b.dy])).all())
        case Type(), Type():
            return a.text == b.text
        case Key(), Key():
            return a.parts == b.parts
    return isinstance(a, Wait) and isinstance(b, Wait)
