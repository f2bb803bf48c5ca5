"""Whether two actions do the same on a screen."""

import numpy as np

from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Scroll, Type, Wait


def same_action(a: Action, b: Action, screen: Screen) -> bool:
    def same_target(first: tuple[int, int], second: tuple[int, int]) -> bool:
        one, other = (checkbox_at(screen, point) or control_at(screen, point) for point in (first, second))
        return one is other and (one is not None or max(abs(first[0] - second[0]), abs(first[1] - second[1])) <= 30)

    match a, b:
        case Click(), Click():
            return (a.button, a.count, a.keys) == (b.button, b.count, b.keys) and same_target((a.x, a.y), (b.x, b.y))
        case Hover(), Hover():
            return same_target((a.x, a.y), (b.x, b.y))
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
