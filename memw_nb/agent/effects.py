"""What a demonstrated step did to its screen, and whether today's screen shows the same."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from rapidfuzz.distance import Levenshtein

from memw_nb.agent.adapting import aim
from memw_nb.agent.plan import Cue
from memw_nb.agent.sight import Sight
from memw_nb.perception.boxes import distance, height, holds, same_row
from memw_nb.perception.finding import says
from memw_nb.perception.pictures import is_ticked
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at, token_at, values_in
from memw_nb.perception.text import contains, figures, is_cjk, plain, same_label, same_value, shows
from memw_nb.perception.tokens import Token, face
from memw_nb.sessions.actions import Action, Click, Type


def wanted_tick(cue: Cue) -> bool | None:
    """Whether the step left its checkbox ticked; None if it turned none."""
    action, before = cue.shown.action, cue.shown.before
    if not isinstance(action, Click) or cue.after is None or not (box := checkbox_at(before, (action.x, action.y))):
        return None
    # Once ticked, a box may pass for an icon; what stands in its place is still the box.
    stays = any(t.kind in ("checkbox", "icon") and distance(t.box, box.point) == 0 for t in cue.after.tokens)
    was = "ticked" in box.flags
    return not was if stays and tick_at(cue.after, Click(*box.point)) is (not was) else None


def tick_at(screen: Screen, action: Action | None) -> bool | None:
    """For a click that is known to turn a checkbox, even one that passes for an icon today."""
    if not isinstance(action, Click) or not (aimed := control_at(screen, (action.x, action.y))):
        return None
    if box := checkbox_at(screen, (action.x, action.y)):
        return "ticked" in box.flags
    beside = [t for t in screen.tokens if t.kind == "icon" and same_row(t.box, aimed.box) and t.box[0] <= aimed.box[0]]
    mark = next((t for t in beside if aimed.box[0] - t.box[2] <= 1.6 * height(t.box)), None)
    return is_ticked(screen.pixels, face(mark)) if mark else None


def echo(cue: Cue) -> Token | None:
    """Where the demonstration showed the text that was typed."""
    action = cue.shown.action
    if not isinstance(action, Type) or action.secret or cue.after is None:
        return None
    old = {(t.text, t.box[:2]) for t in cue.shown.before.tokens}
    new = [t for t in cue.after.tokens if t.kind in ("text", "button") and (t.text, t.box[:2]) not in old]
    found = [t for t in new if any(shows(t.text, piece) for piece in pieces(action.text))]
    return max(found, key=lambda token: ("value" in token.flags, "title" not in token.flags), default=None)


def pieces(typed: str) -> list[str]:
    """The parts of a typed text that OCR can be trusted to read."""
    parts = [part for part in re.split(r"[\t\n]|<secret:[^>]*>", typed) if sum(map(str.isalnum, part)) >= 2]
    return [p for p in parts if all(c.isascii() or is_cjk(c) or "LATIN" in unicodedata.name(c, "") for c in p)]


def reads_as(seen: str, typed: str) -> bool:
    """Whether a field holds a text and no more, allowing for a caret, and for a field too narrow for all of it."""
    a, b = plain(seen), plain(typed)
    if len(a) >= len(b) and figures(seen) != figures(typed):
        return False
    if Levenshtein.distance(a, b) <= (len(b) >= 4) + len(b) // 12 or a.removesuffix("l") == b:
        return True
    return 8 <= len(a) < len(b) and shows(typed[-len(seen) - 3 :], seen)


def is_on(screen: Screen, typed: str) -> bool:
    texts = [token.text for token in screen.tokens if token.kind in ("text", "button")]
    return any(contains(" ".join(texts), typed) for texts in (texts, _closer(screen, typed))) or any(
        8 <= len(plain(text)) < len(plain(typed)) and shows(typed, text) for text in texts
    )


def _closer(screen: Screen, typed: str) -> Iterator[str]:
    """A second reading of the texts that are like a typed one."""
    return (says(screen, t) for t in screen.tokens if t.kind in ("text", "button") and shows(t.text, typed))


def field_texts(cue: Cue, sight: Sight) -> tuple[str, str] | None:
    """What the field that a step types into held when it was shown, and holds now."""
    shown = echo(cue)
    field = shown and token_at(cue.shown.before, shown.point)
    if field is None or field.kind != "field":
        return None
    point = sight.search(cue.shown.before).find(field.point).point
    twin = point and next((t for t in sight.screen.tokens if t.kind == "field" and holds(t.box, point)), None)
    return (_held(cue.shown.before, field), _held(sight.screen, twin)) if twin else None


def _held(screen: Screen, field: Token) -> str:
    """Without a grey hint, or a caret read as a letter."""
    values = [t.text for t in values_in(screen, field) if "faint" not in t.flags and plain(t.text) != "l"]
    return " ".join(values)


def is_typed_already(cue: Cue, action: Type, sight: Sight) -> bool:
    if action.secret or pieces(action.text) != [action.text] or not (shown := echo(cue)):
        return False
    if texts := field_texts(cue, sight):
        return same_value(texts[1], action.text) and not same_value(texts[0], action.text)
    if any(plain(token.text) == plain(action.text) for token in cue.shown.before.tokens):
        return False
    x, y = sight.search(cue.after or cue.shown.before).alignment.guesses(shown.point)[0, 0]
    near = [t for t in sight.screen.tokens if distance(t.box, (x, y)) <= shown.box[2] - shown.box[0]]
    return any(same_value(token.text, action.text) and abs(token.point[1] - y) < 20 for token in near)


def is_chosen_already(opening: Cue, choosing: Cue, sight: Sight, params: Mapping[str, str]) -> bool:
    """Whether a drop-down already shows the option that these two clicks choose."""
    first, second = opening.shown.action, choosing.shown.action
    if not (isinstance(first, Click) and isinstance(second, Click) and choosing.after):
        return False
    option = control_at(choosing.shown.before, (second.x, second.y))
    if option is None or not same_label(_value_at(choosing.after, (first.x, first.y)), option.text):
        return False
    if same_label(_value_at(opening.shown.before, (first.x, first.y)), option.text):
        return False
    here = aim(opening.shown, sight, params).action
    wanted = params.get(second.name or "", option.text)
    return isinstance(here, Click) and same_value(_value_at(sight.screen, (here.x, here.y)), wanted, any_case=True)


def _value_at(screen: Screen, point: tuple[int, int]) -> str:
    token = token_at(screen, point)
    return _held(screen, token) if token and token.kind == "field" else ""


def trace(cue: Cue, later: Screen, params: Mapping[str, str]) -> str | None:
    """The text that a step enters today, if what it entered in the demonstration still showed on a later screen."""
    action = cue.shown.action
    if isinstance(action, Type) and not action.secret and pieces(action.text) == [action.text]:
        shown, wanted = action.text, params.get(action.name or "", action.text)
    elif isinstance(action, Click) and (option := control_at(cue.shown.before, (action.x, action.y))):
        # An option is chosen if it shows afterwards, but no longer where it was clicked.
        there = cue.after and token_at(cue.after, option.point)
        gone = cue.after is not None and not (there and same_label(there.text, option.text))
        chosen = cue.after and any("value" in t.flags and same_label(t.text, option.text) for t in cue.after.tokens)
        if option.kind == "field" or not ((gone and chosen) or action.name):
            return None
        shown, wanted = option.text, params.get(action.name or "", option.text)
    else:
        return None
    return wanted if len(plain(shown)) >= 3 and pieces(wanted) and is_on(later, shown) else None
