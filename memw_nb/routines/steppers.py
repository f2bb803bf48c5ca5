"""A stepper: an arrow, on the screen or the keyboard, that is pressed until a number has the wanted value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby

from memw_nb.perception.boxes import distance
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import Token
from memw_nb.routines.examples import Example, Values, stands_in
from memw_nb.routines.observation import Observation
from memw_nb.routines.targets import Target
from memw_nb.sessions.actions import Action, Click, Key

MOST_PRESSES = 1_000
OPPOSITE = {"left": "right", "right": "left", "up": "down", "down": "up"}
NEAR = 12
"""How far a number may stand from the arrow that changes it, in heights of text."""


class CannotStep(Exception):
    """Why the number cannot be brought to its value."""


def number_in(text: str) -> Decimal | None:
    found = re.fullmatch(r"(-?\d+(?:\.\d+)?) ?[^\d\s.,:/-]{0,3}", text.strip().replace("\u2212", "-"))
    return Decimal(found[1]) if found else None


def _numbers(screen: Screen) -> dict[Token, Decimal]:
    texts = (token for token in open_to_clicks(screen) if token.kind == "text")
    return {token: number for token in texts if (number := number_in(token.text)) is not None}


def _change(step: Example) -> tuple[Token, Decimal, Decimal] | None:
    """The one number that a press changed, with its value before and after."""
    is_key = isinstance(step.action, Key) and step.action.keys in OPPOSITE
    is_arrow = isinstance(step.action, Click) and not any(map(str.isalnum, step.label if _is_worded(step) else ""))
    if not (is_key or is_arrow) or step.after is None:
        return None
    then, now, unit = _numbers(step.before), _numbers(step.after), step.before.phrases.unit
    changed = [
        (token, then[token], now[twin])
        for token in then
        for twin in now
        if distance(token.box, twin.point) <= unit / 2 and then[token] != now[twin]
        if is_key or distance(token.box, step.point) <= NEAR * unit
    ]
    return changed[0] if len(changed) == 1 else None


def _is_worded(step: Example) -> bool:
    return step.control is not None and step.control.kind in ("text", "button", "checkbox")


def with_steppers(steps: list[Example], named: Iterable[str]) -> list[Example]:
    """Presses that end on a number which one of the `named` texts gives become one step."""
    kept, changes = list[Example](), {step: _change(step) for step in steps}
    for is_press, own in groupby(steps, lambda step: changes[step] is not None):
        presses = list(own)
        end = changes[presses[-1]]
        if is_press and end and any(stands_in(str(end[2]), text) for text in named):
            presses = [replace(presses[0], after=presses[-1].after, presses=presses, goal=str(end[2]))]
        kept += presses
    return kept


@dataclass
class Stepper:
    example: Example
    peers: list[Example]

    @property
    def parameter(self) -> str | None:
        return next((name for name, value in self.example.values.items() if value == self.example.goal), None)

    def __str__(self) -> str:
        goal = f"{{{self.parameter}}}" if self.parameter else self.example.goal
        return f"press the arrow{' keys' if isinstance(self.example.action, Key) else 's'} until the number is {goal}"

    def next(self, seen: Observation, values: Values) -> tuple[Action, Token] | None:
        """The next press, and the number as it stands; None once that is right. Each press must bring it nearer."""
        wanted = values[self.parameter] if self.parameter else self.example.goal
        if (goal := number_in(wanted)) is None:
            raise CannotStep(f"{wanted!r} is not a number")
        (token, number), earlier = self._number(seen), seen.trail.turns
        if number == goal:
            return None
        last = number_in(earlier[-1].control.text) if earlier else None
        if len(earlier) >= MOST_PRESSES or (last is not None and abs(goal - last) <= abs(goal - number)):
            raise CannotStep(f"the number is {number}, and comes no nearer to {goal}")
        return self._press(seen, number < goal), replace(token, text=str(number))

    def _number(self, seen: Observation) -> tuple[Token, Decimal]:
        screen, numbers, change = seen.screen, _numbers(seen.screen), _change(self.example.presses[0])
        assert change is not None
        spot = (
            seen.trail.turns[-1].control.point
            if seen.trail.turns
            else tuple(seen.search(self.example.before).alignment.guesses(change[0].point)[0, 0])
        )
        near = [t for t in numbers if len(numbers) == 1 or distance(t.box, spot) <= screen.phrases.unit]
        reading = screen.read(near[0]) if len(near) == 1 else None
        if not (reading and reading.sure) or (number := number_in(reading.text)) is None:
            raise CannotStep("its number is not made out")
        return near[0], number

    def _press(self, seen: Observation, rises: bool) -> Action:
        presses = [press for each in (self.example, *self.peers) for press in each.presses]
        ways = {change[2] > change[1]: press for press in presses[::-1] if (change := _change(press))}
        press = ways.get(rises) or ways[not rises]
        if isinstance(press.action, Key):
            return press.action if rises in ways else Key(OPPOSITE[press.action.keys])
        found = Target(press).find(seen, {})
        if rises not in ways or found.obstacle or found.point is None:
            raise CannotStep(
                str(found) if rises in ways else f"no arrow was shown that goes {'up' if rises else 'down'}"
            )
        return Click(*found.point)
