"""What a click was aimed at."""

from collections.abc import Iterable

import numpy as np

from memw_nb.perception.boxes import Point, area, distance, height, holds, same_row
from memw_nb.perception.pictures import is_ticked
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import is_shortcut, plain, same_label
from memw_nb.perception.tokens import Token, face
from memw_nb.sessions.actions import Action, Pointed, Read, Scroll, Type
from memw_nb.sessions.tree import FILE_CHOOSER


def token_at(screen: Scene, point: Point) -> Token | None:
    """The control under a point. A field counts, not the value in it."""
    under = [token for token in screen.tokens if token.kind != "window" and holds(token.box, point, 2)]
    under = [token for token in under if "notification" in token.flags] or under
    fields = [token for token in under if token.kind == "field"]
    rest = [token for token in under if token.kind != "field" and not (fields and token.kind == "text")]
    return min(rest or fields, key=lambda token: (distance(token.box, point), area(token.box)), default=None)


def values_in(screen: Scene, field: Token) -> list[Token]:
    return [token for token in screen.tokens if token.kind == "text" and holds(field.box, token.point)]


def row_label(screen: Scene, point: Point) -> Token | None:
    """The text that names the row a point is in: a menu item is clicked as well beside its label as on it."""
    pixels, row = screen.pixels, []
    for token in screen.tokens:
        reach = 0.6 * height(token.box)
        if token.kind == "text" and token.box[1] - reach <= point[1] < token.box[3] + reach:
            end = min(max(point[0], token.box[0] - 3), token.box[2] + 2)
            if holds(token.box, point, reach) or abs(clear_run(pixels, point, end) - end) <= 2:
                row.append(token)
    named = [token for token in row if not is_shortcut(token.text)] or row
    return min(named, key=lambda t: distance(t.box, point) * (1 if t.box[0] < point[0] else 3), default=None)


def clear_run(pixels: np.ndarray, start: Point, to_x: float) -> float:
    """How far one gets from a point towards `to_x` before the colour changes."""
    x, y = int(np.clip(start[0], 0, pixels.shape[1] - 1)), int(np.clip(start[1], 0, len(pixels) - 1))
    end = int(np.clip(to_x, 0, pixels.shape[1] - 1))
    way = 1 if end >= x else -1
    path = pixels[y, np.arange(x, end + way, way)].astype(np.int16)
    steps = np.flatnonzero(np.abs(np.diff(path, axis=0)).max(1) > 9)
    return float(x + way * steps[0]) if len(steps) else float(end)


def control_at(screen: Scene, point: Point) -> Token | None:
    """The token that a click on this point is about: the one under it, else its row's label."""
    return token_at(screen, point) or row_label(screen, point)


def checkbox_at(screen: Scene, point: Point) -> Token | None:
    """The checkbox that a click on this point turns, be it on the box or on its label."""
    token = control_at(screen, point)
    if token is None or token.kind == "checkbox":
        return token
    beside = [t for t in screen.tokens if t.kind == "checkbox" and t.text == token.text and same_row(t.box, token.box)]
    return beside[0] if beside and token.text else None


def tick_at(screen: Scene, point: tuple[int, int]) -> bool | None:
    """Whether the checkbox that a click turns is ticked, even one that was taken for an icon. None if none is there."""
    if not (aimed := control_at(screen, point)):
        return None
    if box := checkbox_at(screen, point):
        return "ticked" in box.flags
    beside = [t for t in screen.tokens if t.kind == "icon" and same_row(t.box, aimed.box) and t.box[0] <= aimed.box[0]]
    mark = next((t for t in beside if aimed.box[0] - t.box[2] <= 1.6 * height(t.box)), None)
    return is_ticked(screen.pixels, face(mark)) if mark else None


def in_file_chooser(tokens: Iterable[Token]) -> bool:
    return any(same_label(token.text, FILE_CHOOSER) and "behind" not in token.flags for token in tokens)


def describe(token: Token | None) -> str:
    if token is None:
        return "a blank area"
    return f"the {token.kind} {token.text!r}" if token.text else f"an unlabelled {token.kind}"


def control_key(screen: Scene, point: Point) -> str:
    """What an approval calls the control at a point: its label in plain form, or its rank among those without one."""
    token = control_at(screen, point)
    if token is None or token.text:
        return plain(token.text) if token else "blank"
    fellows = [t for t in screen.tokens if t.kind == token.kind and not t.text and "notification" not in t.flags]
    earlier = [t for t in fellows if t.box[3] <= token.box[1] or (t.box[1] < token.box[3] and t.box[0] < token.box[0])]
    return f"{token.kind} {len(earlier)}"


def action_in_words(action: Action, screen: Scene) -> str:
    """An action by what it is aimed at, not by its pixels: "click Export"."""
    if isinstance(action, Type) and action.name:
        return f"type {{{action.name}}}"
    if isinstance(action, Read):
        return f"read {'the table ' * action.table}{{{action.name}}}"
    if not isinstance(action, Pointed):
        return str(action)
    if isinstance(action, Scroll):
        return f"scroll {'down' if action.dy > 0 else 'up' if action.dy else 'sideways'}"
    token = control_at(screen, (action.x, action.y))
    return f"{str(action).split()[0]} {token.text if token and token.text else describe(token)}"
