"""Scrolling to a target that is out of view."""

from memw_nb.agent.sight import Sight
from memw_nb.agent.working import RunStep
from memw_nb.memory.episodes import Episode
from memw_nb.perception.boxes import height, holds
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at, token_at
from memw_nb.perception.tokens import Token
from memw_nb.sessions.actions import Click, Scroll

MOST_SCROLLS = 30


def scroll_towards(view: Episode, sight: Sight, tried: list[RunStep], was_scrolled_to: bool) -> Scroll | None:
    """Down until nothing moves, then up. None if there is nothing to scroll, or both ends have been reached."""
    scrolls = [step for step in tried if isinstance(step.action, Scroll)]
    ends = sum(not any(change.kind == "appeared" for change in step.changes) for step in scrolls)
    if ends >= 2 or len(scrolls) >= MOST_SCROLLS or not isinstance(view.action, Click):
        return None
    if scrolls and isinstance(first := scrolls[0].action, Scroll):
        return Scroll(first.x, first.y, -first.dy if ends else first.dy)
    shown = (view.action.x, view.action.y)
    target = control_at(view.before, shown)
    if target is None:
        return None
    x, y = sight.search(view.before).alignment.guesses(target.point)[0, 0]
    rows = _column(sight.screen, x, height(target.box))
    is_row = view.action.name or was_scrolled_to or target.flags & {"data", "content"}
    if is_row and len(rows) >= 3:
        return Scroll(*rows[len(rows) // 2].point, min(max(len(rows) // 4, 1), 5))
    pane = _front_box(sight.screen)
    if holds(pane, (x, y), -height(target.box)) and not was_scrolled_to:
        return None  # its place is in view, so it has gone, or has another label
    spot = _safe_spot(sight.screen, pane, x)
    return spot and Scroll(*spot, -3 if y < pane[1] else 3)


def _column(screen: Screen, x: float, size: float) -> list[Token]:
    texts = [t for t in screen.tokens if t.kind == "text" and not t.flags & {"behind", "title", "heading", "label"}]
    under = [t for t in texts if t.box[0] - 3 * size <= x <= t.box[2] + 3 * size]
    return max(([t for t in under if abs(t.box[0] - lead.box[0]) <= 2] for lead in under), key=len, default=[])


def _front_box(screen: Screen) -> tuple[int, int, int, int]:
    windows = [t for t in screen.tokens if t.kind == "window" and "notification" not in t.flags]
    front = screen.dialog or (windows[0] if len(windows) == 1 else None)
    return front.box if front else (0, 0, *screen.frame.size)


def _safe_spot(screen: Screen, pane: tuple[int, int, int, int], x: float) -> tuple[int, int] | None:
    """The wheel changes the value of a drop-down or a number under it."""
    column = int(min(max(x, pane[0] + 8), pane[2] - 8))
    spots = [(column, int(pane[1] + share * (pane[3] - pane[1]))) for share in (0.55, 0.65, 0.45, 0.75, 0.35)]
    return next((spot for spot in spots if (under := token_at(screen, spot)) is None or under.kind == "text"), None)
