"""Links: where a text that was typed, or copied and pasted, had been taken from."""

from dataclasses import replace
from itertools import pairwise

from memw_nb.perception.boxes import holds
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.labelled import read_value, value_at
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import token_at
from memw_nb.perception.text import figures, plain
from memw_nb.perception.tokens import text_of
from memw_nb.routines.examples import Example, Values, stands_in
from memw_nb.routines.readback import changed_texts
from memw_nb.routines.reads import IN_PLACE, ValueTarget
from memw_nb.routines.spellings import SPELLINGS
from memw_nb.sessions.actions import Click, Drag, Key, Read, Type

MOST_SOURCES, MOST_SCREENS = 4, 12
SHORTEST = 3
"""A shorter text stands on many screens by chance, so it takes several demonstrations to link it."""


def with_sources(task: str, steps: list[Example]) -> list[Example]:
    """The steps, each with the places where its text had stood. A copied value is read, and typed where it was pasted:
    the same double click would select only a part of another value."""
    steps = list(steps)
    for select, copy in list(pairwise(steps)):
        is_selecting = isinstance(select.action, Drag) or (isinstance(select.action, Click) and select.action.count > 1)
        if is_selecting and _is_shortcut(copy, "c") and select.control and select.control.kind == "text":
            steps = _without_clipboard(steps, select, copy)
    for i, step in enumerate(steps):
        text = step.action.text.strip() if isinstance(step.action, Type) and not step.action.name else ""
        was_typed = any(isinstance(each.action, Type) and text in each.action.text for each in steps[:i])
        if text and not (was_typed or step.sources or stands_in(text.casefold(), task.casefold())):
            screens = {each.before.frame.key: each for each in steps[max(i - MOST_SCREENS, 0) : i + 1][::-1]}
            step.sources = [source for each in screens.values() for source in _sources(each, text, step)][:MOST_SOURCES]
    return steps


def _is_shortcut(step: Example, letter: str) -> bool:
    parts = step.action.parts if isinstance(step.action, Key) else ()
    return len(parts) == 2 and parts[0] in ("ctrl", "command") and parts[1] == letter


def _without_clipboard(steps: list[Example], select: Example, copy: Example) -> list[Example]:
    pastes = []
    for step in steps[steps.index(copy) + 1 :]:
        if _is_shortcut(step, "c") or _is_shortcut(step, "x"):
            break
        pastes += [step] * _is_shortcut(step, "v")
    value = value_at(select.before, select.point)
    whole = read_value(select.before, value).text if value else ""
    texts = {
        text_of(t for t in changed_texts(step.before, step.after) if "value" in t.flags) if step.after else ""
        for step in pastes
    }
    if len(texts) != 1 or not (text := texts.pop()) or not stands_in(text, whole):
        return steps
    name = f"copied_{select.step.position}"
    new = {select: replace(select, action=Read(*select.point, name), after=select.before, taken=text)}
    new |= {paste: replace(paste, action=Type(text, name, secret=False)) for paste in pastes}
    return [new.get(step, step) for step in steps if step is not copy]


def _sources(at: Example, text: str, typing: Example) -> list[Example]:
    """Reads of the places on a step's screen that show a text: whole, in another spelling, or among other words."""
    screen, found = at.before, []
    for token in (t for t in open_to_clicks(screen) if t.kind == "text" and plain(text) in plain(t.text)):
        value = None if token.flags & {"menu", "title", "faint"} else value_at(screen, token.point)
        if value is None or (value.kind == "field" and _is_typed_into(screen, value.box, typing)):
            continue
        whole = read_value(screen, value).text
        spelling = next((spelling for spelling in SPELLINGS if spelling(whole) == text), None)
        if spelling or stands_in(text, whole):
            read = Example(at.step, Read(*token.point), screen, taken=whole if spelling else text)
            found.append((spelling is None, replace(read, spelling=spelling or str)))
    return [read for _, read in sorted(found, key=lambda pair: pair[0])]


def _is_typed_into(screen: Screen, box: tuple[int, int, int, int], typing: Example) -> bool:
    focused = (t for t in typing.before.tokens if t.kind == "field" and "focused" in t.flags)
    return any(holds(box, t.point) and (own := token_at(screen, t.point)) and own.text == t.text for t in focused)


def link_of(step: Example, values: Values, peers: list[Example]) -> tuple[Example, list[Example]] | None:
    """The read that explains a typed text, and its like in the other demonstrations. `peers` typed in its place."""
    texts = {each.action.text for each in (step, *peers) if isinstance(each.action, Type)}
    for source in (replace(source, values=values) for source in step.sources):
        target = ValueTarget(source)
        for query in target.queries():
            if len(texts) == 1:
                if (
                    query.is_firm
                    and len(target.shown) >= SHORTEST
                    and (figures(target.shown) or source.taken == target.whole)
                ):
                    return source, []
                continue
            others = ((replace(other, values=peer.values) for other in peer.sources) for peer in peers)
            alike = [own for some in others if (own := next((o for o in some if target.explains(query, o)), None))]
            if len(alike) >= max(len(peers) * 0.7, 1 + (query.side == IN_PLACE)):
                return source, alike
    return None
