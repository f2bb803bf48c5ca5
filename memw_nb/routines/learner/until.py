"""Repeats whose number the screen decided, as `until`: to a number, to a usable control, or to a record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from memw_nb.perception.boxes import same_row
from memw_nb.perception.targets import token_at
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.language import syntax
from memw_nb.routines.language.syntax import Block, Do, Line, Scope, Step, Target, Test, Value, named, names_in
from memw_nb.routines.language.vocabulary import headline
from memw_nb.routines.learner.events import Event
from memw_nb.routines.learner.expressions import Example, with_any_numbers
from memw_nb.routines.learner.ranking import step_for, target_for, value_for
from memw_nb.routines.learner.repeats import OPPOSITE, Change, number_changed
from memw_nb.routines.learner.tracks import Track
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.finder import find, kind_of, look_of
from memw_nb.sessions.actions import Read

Doing = Callable[[Step, Sequence[Example]], Do]
"""Makes the line of a step, from the events that it gives."""


def until_for(tracks: list[Track], do: Doing) -> Block | None:
    """The loop that gives each track's next events, which it then passes over."""
    return _counting(tracks, do) or _scrolling(tracks, do) or _clicking(tracks, do)


def _counting(tracks: list[Track], do: Doing) -> Block | None:
    """The loop of arrows that are pressed until a number is one of the values."""
    runs = {track: own for track in tracks if (own := _presses(track))}
    top = min((own[0][1].token.box for own in runs.values()), key=lambda box: box[1], default=(0, 0, 0, 0))
    # Where a number was right from the start, a demonstration has gone on to the next one.
    highest = {track: own for track, own in runs.items() if same_row(own[0][1].token.box, top)}
    return next((lines for own in (runs, highest) if own and (lines := _counting_to(own, do))), None)


def _counting_to(runs: dict[Track, list[tuple[Event, Change]]], do: Doing) -> Block | None:
    ends = [t.example(replace(own[-1][0], verb="type", text=str(own[-1][1].after))) for t, own in runs.items()]
    if not names_in(goal := value_for(ends)) or goal is None:
        return None
    reads = [t.example(_reading(e, change.token)) for t, own in runs.items() for e, change in (own[0], own[-1])]
    number, ways = target_for(reads), dict[bool, Line]()
    if number is None:
        return None
    for rises in (True, False):
        presses = [t.example(e) for t, own in runs.items() for e, c in own if (c.after > c.before) == rises]
        if presses and (step := step_for(presses[:: len(presses) // 4 + 1])):
            ways[rises] = do(step, presses)
    if not ways:
        return None
    for rises in {True, False} - ways.keys():
        shown = ways[not rises].step  # type: ignore[attr-defined]
        why = Value.of(f"no arrow was shown that goes {'up' if rises else 'down'}")
        ways[rises] = Do(replace(shown, detail=OPPOSITE[shown.detail]) if shown.detail else Step("stop", value=why))
    for track, own in runs.items():
        track.advance(len(own))
    choice = Block("if", (Test(number, syntax.BELOW, goal),), body=(ways[True],), otherwise=(ways[False],))
    return Block("until", (Test(number, syntax.IS, goal),), body=(choice,))


def _scrolling(tracks: list[Track], do: Doing) -> Block | None:
    """The loop of scrolls that go on until the next control is enabled."""
    runs = {track: track.leading(lambda event: event.verb == "scroll") for track in tracks}
    goals = [t.example(goal) for t, own in runs.items() if own and (goal := own[-1].following) and goal.is_click]
    if len(goals) < len(tracks) or not (target := target_for(goals)):
        return None
    scrolls = [track.example() for track in tracks]
    if all(track.holds(Test(target, syntax.ENABLED)) for track in tracks) and near.is_exact(scrolls[0].event.before):
        return None
    if (step := step_for(scrolls)) is None:
        return None
    for track, own in runs.items():
        track.advance(len(own))
    return Block("until", (Test(target, syntax.ENABLED),), body=(do(step, scrolls),))


def _clicking(tracks: list[Track], do: Doing) -> Block | None:
    """The loop of clicks on one control, or on one after another of its sort, until a value is there."""
    for test in _goals(tracks):
        runs = {track: _clicks_until(test, track) for track in tracks}
        clicks = [track.example(event) for track, own in runs.items() for event in own or ()]
        counts = {len(own or ()) for own in runs.values()}
        if None in runs.values() or not clicks or (len(counts) == 1 and (counts == {1} or not _is_one_list(clicks))):
            continue
        if target := target_for(clicks, by_place=False) or next(_next_targets(clicks), None):
            for track, own in runs.items():
                track.advance(len(own or ()))
            return Block("until", (test,), body=(do(Step("click", target), clicks),))
    return None


def _presses(track: Track) -> list[tuple[Event, Change]]:
    """A track's next events that each change the same number, with their changes."""
    own = [(event, change) for event in track.leading(number_changed) if (change := number_changed(event))]
    return list(takewhile(lambda pair: same_row(pair[1].token.box, own[0][1].token.box), own))


def _reading(event: Event, number: Token) -> Event:
    """A made-up read of the number that an arrow changes, from which its target is learnt."""
    token = token_at(event.before, number.point)
    act = replace(event.acts[0], action=Read(*number.point))
    return Event("read", [act], token, number.text, "number")


def _goals(tracks: list[Track]) -> Iterator[Test]:
    """The tests that could end a run of clicks: a control that a value names, or a value, is there."""

    def is_named(example: Example) -> bool:
        return example.event.is_aimed and bool(names_in(target_for([example], by_place=False)))

    runs = [track.leading(_is_plain_click) for track in tracks]
    if not any(runs):
        return
    ahead = [map(track.example, track.leading(bool)[: len(own) + 1]) for track, own in zip(tracks, runs, strict=True)]
    firsts = [example for own in ahead if (example := next(filter(is_named, own), None))]
    if len(firsts) == len(tracks) and (goal := target_for(firsts, by_place=False)) and names_in(goal):
        yield Test(goal.key or goal, syntax.THERE)
    for name in (name for name in tracks[0].atoms if tracks[1:] and name not in tracks[0].typed):
        ends = (
            Target("text", named(name), scopes=(Scope(syntax.NTH_ROW, Value.of(end)),)) for end in ("1st", syntax.LAST)
        )
        yield from (Test(named(name), syntax.THERE), *(Test(end, syntax.THERE) for end in ends))


def _is_plain_click(event: Event) -> bool:
    return event.verb == "click" and not event.saves


def _clicks_until(test: Test, track: Track) -> list[Event] | None:
    """The plain clicks after which a test first holds. None if anything else comes first."""
    clicks = track.leading(_is_plain_click)
    count = next((at for at in range(min(len(clicks) + 1, len(track.items))) if track.holds(test, at)), None)
    return None if count is None else clicks[:count]


def _next_targets(clicks: list[Example]) -> Iterator[Target]:
    """The targets with `the next` that give the clicks: by a label without its number, or by a picture."""
    control, screen = clicks[0].event.control, clicks[0].event.before
    if control is None:
        return
    kind, picture = kind_of(control), near.neighbour(control, "before", (t for t in screen.tokens if t.shape))
    options = [Target(kind, with_any_numbers(Value.of(control.text)), syntax.NEXT)] * bool(control.text)
    options += [
        Target(kind, nth=syntax.NEXT, look=look_of(token))
        for token in (control, picture)
        if token and len(token.shape) == 128
    ]
    for target in options:
        counted = (replace(target, nth=nth) for nth in range(1, 20))
        own = [replace(t, kind="icon") if t.look else t for t in counted]
        if all(any(_is_on_its_line(each, click) for each in own) for click in clicks):
            yield replace(own[0], nth=syntax.NEXT)


def _is_on_its_line(target: Target, click: Example) -> bool:
    tokens, control = find(target, click.event.before, click.env).tokens, click.event.control
    return any(token == control or (target.look and control and same_row(token.box, control.box)) for token in tokens)


def _is_one_list(clicks: list[Example]) -> bool:
    """Whether the clicks stayed on one screen. Those of a wizard lead from one to another."""
    headings = {headline(example.event.before) for example in clicks}
    return len({split_words(text)[0] for text in headings}) == 1
